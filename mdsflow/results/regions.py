"""Each object's 95% region: adding it to a result, and reading it back."""

from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core import resampling
from mdsflow.core.errors import listed
from mdsflow.core.types import Array
from mdsflow.core.wording import counted, in_dimensions
from mdsflow.distances.catalogue import DISTANCES
from mdsflow.results.origin import recipe_in
from mdsflow.results.schema import declared
from mdsflow.results.stacks import units_of
from mdsflow.results.variables import best_maps, labels_of
from mdsflow.stats.regions import regions_of, squared_radius, times_drawn

if TYPE_CHECKING:
    import xarray as xr

    from mdsflow.tasks.schedule import Schedule

_NAMED = 5  # objects whose place is least sure


def with_regions(result: "xr.Dataset", schedule: "Schedule") -> "xr.Dataset":
    """Return the result with the regions of the maps that were refitted. A collapsed map has none."""
    size, method = schedule.plan.size, schedule.plan.sweep.method
    result = result.assign_attrs(resamples=size.resamples)
    if not size.resamples:
        return result
    rows = schedule.rows("resample", 0)
    dimensions = rows["dimensions"][0].tolist()
    times = times_drawn(size.units, method.seed, size.resamples)
    maps = best_maps(result)
    found = {}
    for t, refits in zip(dimensions, np.split(rows["points"], np.cumsum(dimensions)[:-1], axis=2), strict=True):
        if min(size.units, size.resamples) >= resampling.least_for(t) and not _has_collapsed(result, t):
            found[t] = regions_of(maps[t], refits, times, method, of_raters=size.raters > 0)
    if not found:
        return result

    axes = result.sizes["component"]
    covariance = np.full((len(maps), size.n, axes, axes), np.nan)
    for place, t in enumerate(maps):
        if t in found:
            covariance[place, :, :t, :t] = found[t].covariance
    return result.assign(declared({"region_covariance": covariance})).assign_attrs(
        region_dimensions=list(found),
        region_degrees_of_freedom=[float(regions.degrees_of_freedom) for regions in found.values()],
    )


def region_dimensions(result: "xr.Dataset") -> list[int]:
    """Return the dimensionalities that have regions."""
    return list(result.attrs["region_dimensions"]) if "region_covariance" in result else []


def covariances(result: "xr.Dataset", t: int) -> Array:
    """Return the regions in one of the `region_dimensions`, over (object, axis, axis)."""
    return result["region_covariance"].sel(dimensions=t).to_numpy()[:, :t, :t]


def region_radii(result: "xr.Dataset", t: int) -> Array:
    """Return the root mean square of the half-axes of each object's region."""
    return np.asarray(np.sqrt(squared_radius(t) * np.trace(covariances(result, t), axis1=1, axis2=2) / t))


def least_sure(result: "xr.Dataset", t: int) -> dict[str, float]:
    """Return the few objects with the largest regions, and the radius of each. They are at most half of all."""
    radii, labels = region_radii(result, t), labels_of(result)
    largest = np.argsort(-radii, kind="stable")[: min(_NAMED, len(labels) // 2)]
    return {labels[place]: float(radii[place]) for place in largest}


def why_no_regions(result: "xr.Dataset", t: int) -> str:
    """Say why the map in t dimensions has no regions, and how to get them if there is a way."""
    units, unit = units_of(result)
    distance = recipe_in(result).distance
    resamples = result.attrs.get("resamples", 0)
    least = max(resampling.LEAST_UNITS, resampling.least_for(t))
    if unit == "variable" and not distance:
        return (
            "A single matrix has no variables or raters to draw, so its objects have no regions. "
            "The table that it was computed from would have them, as would a matrix for each rater."
        )
    if distance and not DISTANCES[distance].splittable:
        return (
            f"The {DISTANCES[distance].title} distance gives all directions among the variables the same weight, "
            "so a draw of them is no sample of it, and there are no regions. With `distance: seuclidean` there are."
        )
    if 0 < units < least:
        return f"Regions in {in_dimensions(t)} need at least {least} {unit}s to draw from, and the data have {units}."
    if _has_collapsed(result, t):
        return f"The map in {in_dimensions(t)} has collapsed, so its objects have no regions."
    if resamples < resampling.least_for(t):
        made = counted(resamples, "resample") if resamples else "no resamples"
        return f"This run made {made}, so there are no regions. Run with `resamples: {resampling.USUAL_RESAMPLES}`."
    others = region_dimensions(result)
    here = f", here {listed(others)}" if others else ""
    return (
        f"Regions are made for the recommended dimensionality and for two{here}. "
        f"For those in {in_dimensions(t)}, run with `dimensions: {t}`."
    )


def _has_collapsed(result: "xr.Dataset", t: int) -> bool:
    return bool(result["collapsed"].sel(dimensions=t))
