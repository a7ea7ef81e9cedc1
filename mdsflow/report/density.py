"""The density of all objects of a sampled run, which the map draws in grey under the sample's points.

Each pair of axes has a grid over the bulk of the objects, so that an outlier does not coarsen it. Objects beyond
the grid are dots. Cells and dots are both boxes, written as "left right bottom top shade" in the grid's units.
"""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.report.theme import Spec, calculated
from mdsflow.results.variables import whole_map

if TYPE_CHECKING:
    import xarray as xr

GREYS = ("#dcdcdc", "#d0d0d0", "#c4c4c4", "#b8b8b8", "#acacac", "#a0a0a0")  # the palest still shows a lone cell

_MOST_CELLS_ACROSS = 96  # about 5 pixels each in a map of the usual size
_MOST_CELLS = 400_000  # in all grids of a page, which bounds its size. Dimensions 1 to 6 stay within it
_TAIL = 0.001  # the share of the objects at each end of an axis that are not its bulk
_PADDING = 0.25  # around the bulk, as a share of its extent. A normal axis then has its grid to 4.6 deviations
_DOT_RESOLUTION = 1024  # places across the whole map, of which each has one dot at most
_CELLS_PER_DOT = 8  # a grid has this many times the cells that it may have dots
_DOT_GREY = "#6e6e6e"  # dark enough for one dot to be noticed
_DOT_SHADE = len(GREYS)
_DOT_RADIUS = 2  # pixels
_CELL_OVERLAP = 0.35  # pixels, which close the seams between cells


class Density(NamedTuple):
    """The density in some dimensionalities."""

    planes: list[Spec]  # for each view and pair of axes, the grid's origin, its step and its boxes
    extents: list[list[list[float]]]  # for each view, the least and the greatest coordinates of all objects


class _Axis(NamedTuple):
    """One axis of a map, cut into cells."""

    values: Array
    origin: float
    step: float
    cells: Array  # each object's cell, or -1 beyond the grid


def density_of(result: "xr.Dataset", views: Sequence[int], lines: int) -> Density:
    """Return the density of each view. That of one dimension is bands, as tall as this many lines of objects."""
    pairs = sum(math.comb(t, 2) for t in views)
    side = min(_MOST_CELLS_ACROSS, math.isqrt(_MOST_CELLS // max(pairs, 1)))
    density = Density([], [])
    for view, t in enumerate(views):
        points = whole_map(result, t)
        axes = [_axis(values, side) for values in points.T]
        corners = [[float(axis.values.min()) for axis in axes], [float(axis.values.max()) for axis in axes]]
        if t == 1:
            density.planes.append({"view": view, "axes": [0, 1], **_bands(axes[0], side, lines)})
            corners = [[x, 0] for (x,) in corners]
        else:
            for across, up in combinations_with_replacement(range(t), 2):  # the controls allow one axis twice
                density.planes.append({"view": view, "axes": [across, up], **_plane(axes[across], axes[up], side)})
        density.extents.append(corners)
    return density


def density_layer(density: Density) -> Spec:
    """Return the layer that draws the plane in view, either way round."""
    across, up = "panelAxes[0][0]", "panelAxes[0][1]"
    in_view = f"datum.view == view && datum.axes[0] == min({across}, {up}) && datum.axes[1] == max({across}, {up})"

    def edge(axis: str, end: int) -> str:
        return f"datum.origin[{axis}] + datum.step[{axis}] * toNumber(datum.box[2 * {axis} + {end}])"

    fields = {
        "box": "split(datum.text, ' ')",
        "across": f"{across} > {up} ? 1 : 0",
        "up": "1 - datum.across",
        "x": edge("datum.across", 0),
        "x1": edge("datum.across", 1),
        "y": edge("datum.up", 0),
        "y1": edge("datum.up", 1),
    }
    # A box is widened and not stroked, since a PNG or PDF leaves out the stroke of a box without an area.
    margin = f"(datum.box[0] == datum.box[1] ? {_DOT_RADIUS} : {_CELL_OVERLAP})"
    return {
        "name": "density",
        "data": {"values": density.planes},
        "transform": [
            {"filter": in_view},
            {"calculate": "split(datum.boxes, ',')", "as": "texts"},
            {"flatten": ["texts"], "as": ["text"]},
            *calculated(**fields),
        ],
        "mark": {
            "type": "rect",
            "fill": {"expr": f"{[*GREYS, _DOT_GREY]}[toNumber(datum.box[4])]"},
            "xOffset": {"expr": f"-{margin}"},
            "x2Offset": {"expr": margin},
            "yOffset": {"expr": margin},
            "y2Offset": {"expr": f"-{margin}"},
            "clip": True,
        },
        "encoding": {"x2": {"field": "x1"}, "y2": {"field": "y1"}},
    }


def _axis(values: Array, side: int) -> _Axis:
    values = np.ascontiguousarray(values)
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
    padding = _PADDING * (high - low)
    low = max(low - padding, values.min())
    high = min(high + padding, values.max())
    step = (high - low) / side
    cells = np.full(values.size, -1, np.int32)
    within = (values >= low) & (values <= high)
    if step > 0:  # otherwise the axis is flat, and all objects are dots
        cells[within] = np.minimum((values[within] - low) / step, side - 1)
    return _Axis(values, float(low), float(step or np.ptp(values) or 1), cells)


def _plane(across: _Axis, up: _Axis, side: int) -> Spec:
    within = (across.cells >= 0) & (up.cells >= 0)
    counts = np.bincount((up.cells * side + across.cells)[within], minlength=side * side).reshape(side, side)
    dots = _dots([across, up], np.flatnonzero(~within), side)
    boxes = [*_cell_boxes(counts), *(f"{x} {x} {y} {y} {_DOT_SHADE}" for x, y in dots)]
    return {"origin": [across.origin, up.origin], "step": [across.step, up.step], "boxes": ",".join(boxes)}


def _bands(axis: _Axis, side: int, lines: int) -> Spec:
    within = axis.cells >= 0
    counts = np.bincount(axis.cells[within], minlength=side)
    dots = _dots([axis], np.flatnonzero(~within), side)
    boxes = [*_cell_boxes(counts[None]), *(f"{x} {x} 0 1 0" for (x,) in dots)]
    return {"origin": [axis.origin, 0.5 - lines], "step": [axis.step, lines], "boxes": ",".join(boxes)}


def _cell_boxes(counts: Array) -> list[str]:
    """Return a box for each run of cells with one shade. Shades are even steps in the logarithm of the count."""
    levels = len(GREYS) * np.log(np.maximum(counts, 1)) / np.log(counts.max() + 2)
    shades = np.where(counts > 0, levels.astype(int), -1)
    boxes = []
    for row, cells in enumerate(shades):
        starts = [0, *(np.flatnonzero(np.diff(cells)) + 1).tolist()]
        for start, stop in zip(starts, [*starts[1:], cells.size], strict=True):
            if cells[start] >= 0:
                boxes.append(f"{start} {stop} {row} {row + 1} {cells[start]}")
    return boxes


def _dots(axes: Sequence[_Axis], objects: Array, side: int) -> list[list[float]]:
    """Return the places of these objects in the grid's units. Near ones share a dot, so a lone one keeps its own."""
    if not objects.size:
        return []
    places = np.column_stack([(axis.values[objects] - axis.origin) / axis.step for axis in axes])
    shares = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1)
    most = max(side * side // _CELLS_PER_DOT, 1)
    resolution = _DOT_RESOLUTION
    while True:
        cells = np.minimum(shares * resolution, resolution - 1).astype(int)
        _, kept = np.unique(np.ravel_multi_index(tuple(cells.T), [resolution] * len(axes)), return_index=True)
        if kept.size <= most:
            return places[kept].round(3).tolist()
        resolution //= 2
