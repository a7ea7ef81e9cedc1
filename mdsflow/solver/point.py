"""The descent of one point among anchors that stay still, in float32 or float64.

Stress-1 is S² = Σ w (d - d*)² / Σ w d². With the other points and the regression held still, its
gradient for one point is that of Σ w (d - d*)² - S² Σ w d², so that is what the point minimises.
Without the second term every point would land nearer the middle than the map's own points did.

Lengths are in units of the map's root mean square radius.
"""

import math
from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import entry, kernel
from mdsflow.core.compiling.pointers import as_pointers
from mdsflow.core.compiling.simd import (
    TILE,
    aligned_zeros,
    broadcast,
    inverse_sqrt,
    load,
    maximum,
    minimum,
    store,
    sum_lanes,
)
from mdsflow.core.types import Array

SQUARE_FLOOR = 1e-18  # keeps d*/d finite where two points coincide
_MOMENTUM = 0.8


class Anchors(NamedTuple):
    """The points that stay still, and one more point's pairs with them. Each array is padded with no weight."""

    t: int
    stride: int
    stress2: float
    points: Array  # axis by axis
    low: Array  # the least disparity of each pair
    high: Array  # the greatest, which differs only within a tie
    weight: Array
    position: Array  # of the one point
    velocity: Array
    pulls: Array  # a tile for each axis, in which the step gathers


def anchors_at(points: Array, stress: float, dtype: type) -> Anchors:
    """Lay out a map's points, with room for one more point's pairs."""
    count, t = points.shape
    stride = math.ceil(count / TILE) * TILE
    axes = aligned_zeros(t * stride, dtype)
    axes.reshape(t, stride)[:, :count] = points.T
    low, high, weight = aligned_zeros(3 * stride, dtype).reshape(3, stride)
    position, velocity = np.zeros((2, t), dtype)
    return Anchors(t, stride, stress**2, axes, low, high, weight, position, velocity, aligned_zeros(t * TILE, dtype))


@entry
def descend_each(anchors: Anchors, positions: Array, weights: Array, last_step: float, most_steps: int) -> None:
    """Move each row of `positions` downhill, under its own row of weights."""
    pointers = as_pointers(anchors)
    for row in range(len(positions)):
        for anchor in range(weights.shape[1]):
            pointers.weight[anchor] = weights[row, anchor]
        for axis in range(anchors.t):
            pointers.position[axis] = positions[row, axis]
        descend_point(pointers, last_step, most_steps)
        for axis in range(anchors.t):
            positions[row, axis] = pointers.position[axis]


@kernel
def descend_point(anchors: Anchors, last_step: float, most_steps: int) -> None:
    """Take Guttman steps, with momentum that is dropped when it points uphill.

    The step is Σ w (1 - d* / ((1 - S²) d)) (a - x) / Σ w over the anchors a. A negative disparity pulls
    harder than its weight, and takes its place in Σ w so that the step stays safe.
    """
    t, stride, points = anchors.t, anchors.stride, anchors.points
    position, velocity, pulls = anchors.position, anchors.velocity, anchors.pulls
    zeros = load(anchors.weight, 0, TILE) * 0.0
    expansion = 1 / (1 - anchors.stress2)
    for axis in range(t):
        velocity[axis] = 0
    for _ in range(most_steps):
        totals = zeros
        for axis in range(t):
            store(pulls, axis * TILE, zeros)
        for at in range(0, stride, TILE):
            squares = zeros + SQUARE_FLOOR
            for axis in range(t):
                difference = load(points, axis * stride + at, TILE) - broadcast(position[axis], TILE)
                squares += difference * difference
            inverse_d = inverse_sqrt(squares)
            d = squares * inverse_d
            disparity = minimum(maximum(d, load(anchors.low, at, TILE)), load(anchors.high, at, TILE))
            w = load(anchors.weight, at, TILE)
            pull = w - w * disparity * inverse_d * expansion
            totals += maximum(w, pull)
            for axis in range(t):
                difference = load(points, axis * stride + at, TILE) - broadcast(position[axis], TILE)
                store(pulls, axis * TILE, load(pulls, axis * TILE, TILE) + pull * difference)
        total = sum_lanes(totals)
        if not total > 0:
            break

        longest = along = 0.0
        for axis in range(t):
            step = sum_lanes(load(pulls, axis * TILE, TILE)) / total
            pulls[axis * TILE] = step
            longest = max(longest, abs(step))
            along += step * velocity[axis]
        if longest < last_step:
            break
        momentum = _MOMENTUM if along > 0 else 0.0
        for axis in range(t):
            velocity[axis] = pulls[axis * TILE] + momentum * velocity[axis]
            position[axis] += velocity[axis]
