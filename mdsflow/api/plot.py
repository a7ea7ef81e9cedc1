"""`plot`: one of the report's figures."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from mdsflow.api.figure import as_shown
from mdsflow.api.signatures import takes
from mdsflow.api.stored import one_result
from mdsflow.config.settings import FIGURE_SETTINGS
from mdsflow.report.figures import Figure, figure_of

if TYPE_CHECKING:
    import xarray as xr

    from mdsflow.api.keywords import PlotKeywords
    from mdsflow.inputs.arrays import Data


@takes(FIGURE_SETTINGS)
def plot(
    result: "xr.Dataset",
    figure: str = "map",
    dimensions: int | None = None,
    *,
    ellipses: bool | None = None,
    target: "str | Path | Data | None" = None,
    **settings: Unpack["PlotKeywords"],
) -> Figure:
    """Return a figure that shows itself in a notebook, and that `save` writes as SVG, PDF or PNG.

    Parameters
    ----------
    result
        A result, or one run of a batch.
    figure
        One of `map`, `scree`, `evidence`, `held_out`, `shepard` and `object_stress`. Above 2 dimensions
        there is also `map_axes`, with every pair of axes. Beside a map that is not in 2, `map_2d` is the best fit in 2.
        A stack has `rater_stress`, and under `indscal` also `rater_weights`.
    ellipses
        Short for an `outline` of `ellipse`, or of `none`.
    target
        Coordinates to turn the map to, joined by label: a file, a DataFrame or a DataArray.
        `"none"` drops the run's own.
    **settings
        The keys of `figure`, which override those of the result's run.

    Examples
    --------
    >>> result = mdsflow.sweep(mdsflow.read("configs/data/cities.csv"))
    >>> mdsflow.plot(result, "map", axes=(1, 3)).save("map.svg")
    """
    result = one_result(result)
    overrides: dict[str, object] = {"dimensions": dimensions, "target": target, **settings}
    if ellipses is not None and overrides.get("outline") is None:
        overrides["outline"] = "ellipse" if ellipses else "none"
    result, chosen = as_shown(result, overrides)
    return figure_of(result, figure, chosen, chosen.width if overrides.get("width") else None)
