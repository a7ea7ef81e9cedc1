"""A result with the figure that flags or arguments ask for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from mdsflow.config import values
from mdsflow.config.figure import FigureSettings
from mdsflow.inputs.target import target_of
from mdsflow.results.figure_settings import figure_settings
from mdsflow.results.target import turned, with_target
from mdsflow.results.variables import all_labels

if TYPE_CHECKING:
    import xarray as xr

    from mdsflow.inputs.arrays import Data


def as_shown(result: "xr.Dataset", overrides: Mapping[str, object] | None) -> tuple["xr.Dataset", FigureSettings]:
    """Return a result turned to its target, and its figure's settings. The overrides may bring another target."""
    overrides = dict(overrides or {})
    files = target_files(overrides)
    given = cast("str | Path | Data | None", overrides.pop("target", None))
    settings = figure_settings(result, overrides)
    if given is not None:
        target = target_of(given, all_labels(result))
        result = with_target(result, target)
        file = files[0] if target and files else None
        if file and file.is_absolute():
            file = Path(file.name)  # pages hold no absolute paths
        settings = replace(settings, target=file)
    return turned(result), settings


def target_files(overrides: Mapping[str, object]) -> tuple[Path, ...]:
    """Return the file that the overrides name as the target, if they name one. No output may replace it."""
    given = overrides.get("target")
    return (values.path(given),) if isinstance(given, str | Path) and given else ()
