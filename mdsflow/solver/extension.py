"""Extending a map to many more objects: each is placed alone against anchors that stay still, in float32.

Positions are in units of the map's root mean square radius.
"""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import entry, kernel
from mdsflow.core.compiling.pointers import as_pointers
from mdsflow.core.types import Array
from mdsflow.solver.fitted_curve import Curve
from mdsflow.solver.point import Anchors, anchors_at, descend_point

_CELLS = 4096
_FIELDS = 4  # of a cell
_INTERCEPT, _SLOPE, _TIE, _TOP_OF_TIE = range(_FIELDS)
_LEAST_VALUE = 2.0**-20  # as a share of the curve's greatest δ. All under it share one cell
_GREATEST_VALUE = 1e6  # a farther object is held there, so that no float32 overflows
_BESIDE = 0.99  # a start lies beside its anchor, since on it the gradient has no direction

# A descent ends with a step well under the error that a place has from its few anchors, which falls with stress.
_LAST_STEP = 1e-3
_LAST_STEP_A_STRESS = 0.01
_LEAST_LAST_STEP = 1e-6  # about what float32 can resolve
_MOST_STEPS = 400  # a thin axis of an exact map needs hundreds


class Lookup(NamedTuple):
    """A curve cut into cells by the leading bits of a float32, so that finding a δ's cell needs no search."""

    offset: float  # a δ's value is (δ - offset) times the scale
    scale: float
    least: int  # the bits of the value at which cell 1 begins
    shift: int
    cells: Array  # for each, the line of the disparities, and the value and greatest disparity of any tie in it


def lookup_of(curve: Curve) -> Lookup:
    """Cut a curve into cells. The offset spreads out dissimilarities that are all nearly alike."""
    offset = max(2 * curve.delta[0] - curve.delta[-1], 0.0)
    scale = 1 / (curve.delta[-1] - offset)
    values = ((curve.delta - offset) * scale).astype(np.float32)
    bits = values.view(np.int32)
    least = int(bits[values > _LEAST_VALUE][0])
    shift = ((int(bits[-1]) - least) // (_CELLS - 2)).bit_length()
    edges = np.r_[0, (least + (np.arange(_CELLS - 1) << shift)).astype(np.int32).view(np.float32).astype(float)]
    edges = np.r_[edges, 2 * edges[-1]]
    low, _ = curve.bounds(edges / scale + offset)

    cells = np.full((_CELLS, _FIELDS), np.nan)
    cells[:, _SLOPE] = np.diff(low) / np.diff(edges)
    cells[:, _INTERCEPT] = low[:-1] - cells[:, _SLOPE] * edges[:-1]
    widths = curve.high - curve.low
    ties = np.argsort(widths, kind="stable")[np.count_nonzero(widths == 0) :]  # of two in a cell, the wider stays
    at = np.clip(((bits[ties] - least) >> shift) + 1, 0, _CELLS - 1)
    cells[at, _INTERCEPT] = curve.low[ties] - cells[at, _SLOPE] * values[ties]
    cells[at, _TIE] = values[ties]
    cells[at, _TOP_OF_TIE] = curve.high[ties]
    return Lookup(float(offset), float(scale), least, shift, cells.astype(np.float32).ravel())


def place_block(points: Array, stress: float, lookup: Lookup, delta: Array) -> Array:
    """Return a position for each row of δ to some points. It descends from beside the least dissimilar of them."""
    positions = np.full((len(delta), points.shape[1]), np.nan, np.float32)
    last_step = min(max(_LAST_STEP_A_STRESS * stress, _LEAST_LAST_STEP), _LAST_STEP)
    anchors = anchors_at(points, stress, np.float32)
    _descend_rows(anchors, lookup, np.ascontiguousarray(delta), positions, last_step, _MOST_STEPS)
    return positions


def step_block(points: Array, stress: float, lookup: Lookup, delta: Array, positions: Array) -> Array:
    """Return the Guttman step from each of some positions, given its row of δ to the points."""
    moved = positions.astype(np.float32)
    _descend_rows(anchors_at(points, stress, np.float32), lookup, np.ascontiguousarray(delta), moved, 0.0, 1)
    return moved - positions


@entry
def _descend_rows(
    anchors: Anchors, lookup: Lookup, delta: Array, positions: Array, last_step: float, most_steps: int
) -> None:
    """Move each position downhill. One that is NaN starts beside its nearest anchor."""
    rows, count = delta.shape
    anchors, lookup = as_pointers(anchors), as_pointers(lookup)
    delta, positions = as_pointers(delta), as_pointers(positions)
    t = anchors.t
    for row in range(rows):
        nearest = _look_up(anchors, lookup, delta, row * count, count)
        for axis in range(t):
            start = positions[row * t + axis]
            if np.isnan(start):
                start = _BESIDE * anchors.points[axis * anchors.stride + nearest]
            anchors.position[axis] = start
        descend_point(anchors, last_step, most_steps)
        for axis in range(t):
            positions[row * t + axis] = anchors.position[axis]


@kernel
def _look_up(anchors: Anchors, lookup: Lookup, delta: Array, first: int, count: int) -> int:
    """Give the anchors one row's disparities and weights, and return the least dissimilar of them."""
    cells = lookup.cells
    nearest = 0
    least = np.inf
    for anchor in range(count):
        dissimilarity = delta[first + anchor]
        if np.isnan(dissimilarity):
            anchors.weight[anchor] = 0
            continue
        if dissimilarity < least:
            least = dissimilarity
            nearest = anchor
        value = np.float32(min((dissimilarity - lookup.offset) * lookup.scale, _GREATEST_VALUE))
        bits = int(np.float32(value).view(np.int32))
        cell = _FIELDS * min(max(((bits - lookup.least) >> lookup.shift) + 1, 0), _CELLS - 1)
        low = cells[cell + _INTERCEPT] + cells[cell + _SLOPE] * value
        anchors.low[anchor] = low
        anchors.high[anchor] = cells[cell + _TOP_OF_TIE] if value == cells[cell + _TIE] else low
        anchors.weight[anchor] = 1
    return nearest
