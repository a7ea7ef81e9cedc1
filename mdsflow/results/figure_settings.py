"""A figure's settings, held against the data that they are to show."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mdsflow.config.declaration import from_arguments
from mdsflow.config.figure import FigureSettings
from mdsflow.core.columns import column_named
from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.core.records import nearest_to_two
from mdsflow.core.types import Covariates
from mdsflow.results.regions import region_dimensions, why_no_regions
from mdsflow.results.variables import (
    all_labels,
    chosen_dimensions,
    fitted_dimensions,
    stored_covariates,
    stored_settings,
)

if TYPE_CHECKING:
    import xarray as xr

MOST_SHAPES = 12  # that a reader tells apart at the size of a point
MOST_PANELS = 60

_LARGEST_SQUARE = 3000  # points each way. Its PNG takes over half a gigabyte to draw
_MOST_COMPARED = 20_000  # labels among which a like one is looked for, one by one
_COLUMN_KEYS = ("color", "shape", "facet", "path", "order")


def view_of(result: "xr.Dataset") -> int:
    """Return the dimensionality to show first: the recommended one, or else the nearest to 2."""
    recommended = result.attrs.get("recommended_dimensions")
    if recommended:
        return int(recommended)
    return nearest_to_two(fitted_dimensions(result))


def shown_dimensions(result: "xr.Dataset", settings: FigureSettings) -> int:
    """Return the dimensionality of the map that these settings show."""
    return chosen_dimensions(result, settings.dimensions or view_of(result))


def figure_settings(result: "xr.Dataset", overrides: Mapping[str, object] | None = None) -> FigureSettings:
    """Return the figure that a result's run asked for, with flags or arguments laid over it."""
    stated = stored_settings(result).get("figure", {})
    settings = from_arguments(FigureSettings, {"color": result.attrs.get("color")} | stated)
    if not overrides:
        return settings
    settings = settings.overridden(overrides)
    t = shown_dimensions(result, settings)
    _require_axes(settings.axes, t)
    if settings.regions and overrides.get("regions") is not None and t not in region_dimensions(result):
        raise InputError(why_no_regions(result, t))
    if "full_map" in result:
        _refuse_paths(settings)
    return _matched(settings, stored_covariates(result), all_labels(result) if settings.highlight else [])


def checked_figure(
    settings: FigureSettings,
    covariates: Covariates | None,
    labels: Sequence[str],
    fitted: Sequence[int],
    is_sampled: bool,
) -> FigureSettings:
    """Return a run's figure with its names as the data spell them. Refuse one that could not be drawn once fitted."""
    if settings.dimensions is None:
        if max(settings.axes) > 2:
            raise InputError(
                "`axes` past the second need the figure's `dimensions` too (as a flag, --figure-dimensions), "
                "since the recommended map may not have them."
            )
    elif settings.dimensions not in fitted:
        raise InputError(
            f"the figure's `dimensions` is {settings.dimensions}, and the sweep fits {', '.join(map(str, fitted))}. "
            "Choose one of those, or add it to the sweep's `dimensions`."
        )
    else:
        _require_axes(settings.axes, settings.dimensions)
    if is_sampled:
        _refuse_paths(settings)
    return _matched(settings, covariates, labels)


def _refuse_paths(settings: FigureSettings) -> None:
    if settings.path and settings.path.lower() != "none":
        raise InputError(
            "`path` joins every object of a group, and the map of a sampled run draws only the sample's. "
            "Leave `path` out, or fit all objects with `sample: all`."
        )


def _require_axes(axes: tuple[int, int], t: int) -> None:
    last = max(t, 2)  # the plot of one dimension has the objects' order as its second axis
    if max(axes) > last:
        raise InputError(f"`axes` are two numbers from 1 to {last}. For more, raise the figure's `dimensions`.")


def _matched(settings: FigureSettings, covariates: Covariates | None, labels: Sequence[str]) -> FigureSettings:
    """Return the settings with columns and levels as the metadata spell them."""
    columns = covariates.columns if covariates else {}
    for key in _COLUMN_KEYS:
        if name := getattr(settings, key):
            spelled: dict[str, object] = {key: _column(key, name, columns)}
            settings = replace(settings, **spelled)  # type: ignore[arg-type]
    if settings.order and not settings.path:
        raise InputError("`order` is the column that a path follows. Name the groups to join with `path`.")
    if settings.shape:
        _require_few_values("shape", settings.shape, columns, MOST_SHAPES)
    if settings.facet:
        _require_few_values("facet", settings.facet, columns, MOST_PANELS)
    _require_size(settings, len(set(columns[settings.facet])) if settings.facet else 1)

    highlight = tuple(filter(None, settings.highlight))
    if unknown := sorted(set(highlight) - set(labels)):
        advice = suggestion(unknown[0], labels) if len(labels) <= _MOST_COMPARED else "Spell it as the input does."
        raise InputError(f"`highlight` names {quoted(unknown)}, and no object is so named. {advice}")
    return replace(settings, highlight=highlight, levels=_levels(settings.levels, columns))


def _column(key: str, name: str, columns: Collection[str]) -> str:
    """Return the column that a setting names, whatever its case. `none` is no column, unless one is so named."""
    column = column_named(name, columns)
    if column is not None:
        return column
    if name.lower() == "none":
        return ""
    advice = suggestion(name, columns) if columns else "Add metadata under `metadata`, or with `mdsflow.explain`."
    raise InputError(f"the metadata have no column {quoted([name])}, which `{key}` names. {advice}")


def _require_few_values(key: str, name: str, columns: Mapping[str, list[str]], most: int) -> None:
    count = len(set(columns[name]) - {""})
    if count > most:
        raise InputError(
            f"`{key}` shows at most {most} values, and {quoted([name])} has {count:,}. Show it with `color` or `path`."
        )


def _require_size(settings: FigureSettings, panels: int) -> None:
    width = settings.width or 0
    if panels * width * (settings.height or width) > _LARGEST_SQUARE**2:
        raise InputError(
            f"the figure would be larger than {_LARGEST_SQUARE:,} by {_LARGEST_SQUARE:,} points, which is the limit. "
            "Lower its `width` or `height`: they are of each panel, at 72 points an inch."
        )


def _levels(typed: Sequence[str], columns: Mapping[str, list[str]]) -> tuple[str, ...]:
    """Return the levels that were named. One text may hold several, with commas."""
    if not any(typed):
        return ()
    known = {cell for cells in columns.values() for cell in cells} - {""}
    levels: list[str] = []
    for item in typed:
        levels += [item] if item in known else [part.strip() for part in item.split(",")]
    for level in levels:
        if level not in known:
            advice = suggestion(level, sorted(known)) if known else "This run has no metadata."
            raise InputError(f"`levels` names {quoted([level])}, which no column of the metadata holds. {advice}")
    return tuple(levels)
