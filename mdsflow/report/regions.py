"""The objects' regions on the map, on the page and in the methods."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.core.evidence import FEW_OBJECTS
from mdsflow.core.resampling import ORDINAL_EXCESS
from mdsflow.core.types import Array
from mdsflow.core.wording import counted
from mdsflow.report.theme import Spec, rounded
from mdsflow.results.regions import covariances, least_sure, region_dimensions, region_radii, why_no_regions
from mdsflow.results.stacks import is_indscal, units_of
from mdsflow.stats.regions import squared_radius

if TYPE_CHECKING:
    import xarray as xr

_DIGITS = 8  # of the largest region's squared size, which leaves two or more to one a thousand times narrower


class RegionsOfView(NamedTuple):
    """What the page says of one map's regions."""

    why_none: str
    least_sure: dict[str, float]  # the radius, by label
    median_radius: float


def page_views(result: "xr.Dataset", views: Sequence[int]) -> list[RegionsOfView]:
    """Return the objects whose place is least sure in each view, or why it has no regions."""
    return [
        RegionsOfView("", least_sure(result, t), float(np.median(region_radii(result, t))))
        if t in region_dimensions(result)
        else RegionsOfView(why_no_regions(result, t), {}, 0.0)
        for t in views
    ]


def with_region_shapes(rows: list[Spec], result: "xr.Dataset", views: Sequence[int]) -> list[Spec]:
    """Give the first rows, those of `object`, their `region` in each view: an S for which e' S⁻¹ e is 1 on its edge."""
    if not set(views) & set(region_dimensions(result)):
        return rows
    shapes = [_shapes(result, t) if t in region_dimensions(result) else [None] * result.sizes["object"] for t in views]
    for row, region in zip(rows, zip(*shapes, strict=True), strict=False):
        row["region"] = region
    return rows


def region_extents(result: "xr.Dataset", maps: Sequence[Array]) -> list[list[list[float]]]:
    """Return for each map the lowest and the highest coordinates that its regions reach."""
    extents = []
    for points in maps:
        t = points.shape[1]
        corners = np.empty((0, t))
        if t in region_dimensions(result):
            reach = np.sqrt(squared_radius(t) * np.diagonal(covariances(result, t), axis1=1, axis2=2))
            centres = points[: len(reach)]
            corners = np.array([(centres - reach).min(axis=0), (centres + reach).max(axis=0)])
        if t == 1:
            corners = np.column_stack([corners, np.zeros(len(corners))])  # on the line of the first object
        extents.append(rounded(corners))
    return extents


def region_note(result: "xr.Dataset", t: int) -> str:
    """Return the caption of the regions of the map in t dimensions, if it has any."""
    if t not in region_dimensions(result):
        return ""
    subject = "Bars" if t == 1 else "Shaded"
    outline = "the outline of " if t > 2 else ""
    return f"{subject}: {outline}each object's 95% region, from resampled {units_of(result)[1]}s"


def regions_sentences(result: "xr.Dataset", t: int, *, drawn: bool) -> list[str]:
    """Return how the regions of the map in t dimensions were found, if it has any, and whether the figure has them."""
    if t not in region_dimensions(result):
        return []
    units, unit = units_of(result)
    freedom = result.attrs["region_degrees_of_freedom"][result.attrs["region_dimensions"].index(t)]
    fit = "refitted from the map"
    if is_indscal(result):
        fit += " and the raters' weights, and shifted and scaled onto the map without rotation"
    elif result.sizes["object"] <= FEW_OBJECTS:
        fit += " and from two random starts, and the best fit was aligned to the map by Procrustes analysis"
    else:
        fit += " and aligned to it by Procrustes analysis"
    spread = "covariance" if unit == "rater" else "mean squared error"
    if unit == "rater" and result.attrs["model"] == "ordinal" and not is_indscal(result):
        spread += f" (divided by {ORDINAL_EXCESS}, as calibrated for ordinal maps of a mean)"
    shapes = {1: "intervals", 2: "ellipses"}.get(t, "ellipsoids")
    in_figure = "but is not shown on the map"
    if drawn:
        in_figure = "and is shown on the map as a bar" if t == 1 else "and is shaded on the map"
    return [
        f"A 95% region was computed for each object, {in_figure}.",
        f"To find it, the {counted(units, unit)} were drawn with replacement "
        f"{result.attrs['resamples']:,} times. Each draw was {fit}.",
        f"The regions are {shapes} from the {spread} of the aligned places, at the 95% point of Hotelling's T² "
        f"with {freedom:.0f} effective degrees of freedom.",
    ]


def _shapes(result: "xr.Dataset", t: int) -> list[object]:
    shapes = squared_radius(t) * covariances(result, t)
    if t == 1:
        shapes = np.pad(shapes, ((0, 0), (0, 1), (0, 1)))  # flat, on the object's own line
    return rounded(shapes, _DIGITS)
