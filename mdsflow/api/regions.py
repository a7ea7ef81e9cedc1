"""`regions`: how sure each object's place is."""

from typing import TYPE_CHECKING

from mdsflow.api.stored import one_result
from mdsflow.core.errors import InputError
from mdsflow.results.regions import covariances, region_dimensions, why_no_regions
from mdsflow.results.variables import chosen_dimensions

if TYPE_CHECKING:
    import xarray as xr


def regions(result: "xr.Dataset", dimensions: int | None = None) -> "xr.DataArray":
    """Return each object's 95% region, as a covariance C over `object`, `component` and `other_component`.

    A place that lies e from the object's own in `best` is within the region if e' C⁻¹ e is under the 95% point of
    chi-squared with `dimensions` degrees of freedom. Only a table or a stack of raters has regions.

    Parameters
    ----------
    result
        A result, or one run of a batch.
    dimensions
        The recommended dimensionality, as by default, or 2.

    Examples
    --------
    >>> result = mdsflow.run("configs/data/survey.csv", distance="braycurtis", dimensions=2)
    >>> mdsflow.regions(result).shape
    (40, 2, 2)
    """
    import xarray as xr

    result = one_result(result)
    t = chosen_dimensions(result, dimensions)
    if t not in region_dimensions(result):
        raise InputError(why_no_regions(result, t))
    axes = list(range(1, t + 1))
    coords = {"object": result["object"].to_numpy(), "component": axes, "other_component": axes}
    return xr.DataArray(covariances(result, t).copy(), coords, tuple(coords), name="region_covariance")
