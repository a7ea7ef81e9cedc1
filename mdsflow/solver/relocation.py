"""Move single points to a better position than gradient steps can reach.

Most local minima differ from the best map in a few points that sit on the wrong side of the rest,
and in one dimension no point can pass another at all. With the others held still, a point's part
of stress is a function in t dimensions. Eight candidate positions descend it at once, one in each
SIMD lane: the present position, its mirror image, and three random positions with theirs.
"""

import numpy as np

from mdsflow.core.compiling.jit import inlined, kernel
from mdsflow.core.compiling.pointers import is_set
from mdsflow.core.compiling.simd import (
    STRIP,
    STRIP_ROWS,
    WIDTH,
    as_column,
    as_row,
    broadcast,
    inverse_sqrt,
    load,
    maximum,
    minimum,
    prefetch_tile,
    row_sums,
    store,
    where,
)
from mdsflow.core.types import Array
from mdsflow.solver.splitmix import uniform
from mdsflow.solver.state import PairData, Workspace
from mdsflow.solver.surrogate import TILES_AHEAD, TINY_SQUARE_32, disparity_at
from mdsflow.solver.tile_sample import sampled_column
from mdsflow.solver.tiles import ABSENT, tile_index
from mdsflow.solver.vectors import dot

_STEPS = 3  # that each candidate takes
_OVER_RELAXATION = 2.0  # in Guttman steps: the most that never overshoots
_SEARCH_RANGE = 2  # random coordinates lie within this many of the map's radii
# A move's least squared length, in squared radii. The descent makes shorter ones itself, except on a line.
_LEAST_MOVE = 0.1
_LEAST_MOVE_ON_A_LINE = 1e-8


@kernel
def relocate(data: PairData, work: Workspace, stress2: float, threshold: float, slack: float) -> int:
    """Try to move each point whose stress is at least `threshold` times the mean. Return how many moved.

    The last surrogate pass must have summed the stress per point. A move may raise the point's stress by the
    share `slack`, since the others have adapted to its old position.
    """
    n, t, stride = data.n, work.t, work.stride
    buffers = work.surrogate
    points, candidates, losses = buffers.points, buffers.candidates, buffers.losses
    radius = np.sqrt(dot(work.x, 0, work.x, 0, t * stride) / n)
    least_move = (_LEAST_MOVE if t > 1 else _LEAST_MOVE_ON_A_LINE) * radius * radius
    mean_stress = 0.0
    for i in range(n):
        mean_stress += buffers.point_stress[i] / n

    tile_step = work.sample.step[0]
    moved = 0
    for i in range(n):
        if buffers.point_stress[i] < threshold * mean_stress or is_set(work.stop):
            continue
        first_column = sampled_column(work.sample.keys, tile_step, i // WIDTH, 0)
        others = range(first_column * WIDTH, stride, tile_step * WIDTH)
        _gather_pairs(data, work, i, others)
        for axis in range(t):
            first = axis * WIDTH
            candidates[first] = points[axis * stride + i]
            candidates[first + 1] = -candidates[first]
            for at in range(first + 2, first + WIDTH, 2):
                candidates[at] = _SEARCH_RANGE * radius * uniform(work.random)
                candidates[at + 1] = -candidates[at]

        for first in range(0, WIDTH, STRIP_ROWS):
            _descend_candidates(work, first, others, stress2, _OVER_RELAXATION * work.step_size[i])

        best = 0
        least_loss = losses[0] + slack * buffers.point_stress[i]
        for candidate in range(1, WIDTH):
            move = 0.0
            for axis in range(t):
                move += (candidates[axis * WIDTH + candidate] - candidates[axis * WIDTH]) ** 2
            if losses[candidate] < least_loss and move > least_move:
                best = candidate
                least_loss = losses[candidate]
        if best != 0:
            moved += 1
            for axis in range(t):
                work.x[axis * stride + i] = points[axis * stride + i] = candidates[axis * WIDTH + best]
    return moved


@inlined
def _descend_candidates(work: Workspace, first: int, others: range, stress2: float, step_size: float) -> None:
    """Move a strip of candidates down Σⱼ w ((d - d*)² - S² d²), and set their `losses` to where that ends.

    The strip has a row for each candidate from `first` on, and a column for each other object.
    """
    t, stride, buffers = work.t, work.stride, work.surrogate
    points, candidates = buffers.points, buffers.candidates
    positions, partial_sums = buffers.axis_strips, buffers.partial_sums
    losses = zero_strip = broadcast(np.float32(0), STRIP)
    for steps_left in range(_STEPS, -1, -1):
        for axis in range(t):
            store(positions, axis * STRIP, as_column(load(candidates, axis * WIDTH + first, STRIP_ROWS)))
            store(partial_sums, axis * STRIP, zero_strip)
        for j in others:
            squares = zero_strip + TINY_SQUARE_32
            for axis in range(t):
                difference = load(positions, axis * STRIP, STRIP) - as_row(load(points, axis * stride + j, WIDTH))
                squares += difference * difference
            inverse_d = inverse_sqrt(squares)
            d = squares * inverse_d
            w = as_row(load(buffers.weight, j, WIDTH))
            low = as_row(load(buffers.low, j, WIDTH))
            high = as_row(load(buffers.high, j, WIDTH))
            residual = d - minimum(maximum(d, low), high)
            if steps_left == 0:  # the last round only scores
                losses += w * (residual * residual - squares * stress2)
                continue
            factor = w * (residual * inverse_d - stress2)
            for axis in range(t):
                difference = load(positions, axis * STRIP, STRIP) - as_row(load(points, axis * stride + j, WIDTH))
                store(partial_sums, axis * STRIP, load(partial_sums, axis * STRIP, STRIP) + factor * difference)
        for axis in range(t):
            at = axis * WIDTH + first
            step = row_sums(load(partial_sums, axis * STRIP, STRIP)) * step_size
            store(candidates, at, load(candidates, at, STRIP_ROWS) - step)
    store(buffers.losses, first, row_sums(losses))


@kernel
def _gather_pairs(data: PairData, work: Workspace, i: int, others: range) -> None:
    """Fill the buffers with the weights of object i's pairs, and the bounds of their disparities."""
    tiles, buffers = data.tiles, work.surrogate
    step = work.sample.step[0] * WIDTH
    _gather_row(tiles.low, i, others, step, buffers.low)
    if tiles.has_intervals:
        _gather_row(tiles.high, i, others, step, buffers.high)
    if data.weighted:
        _gather_row(tiles.weight, i, others, step, buffers.weight)
    present = broadcast(np.float32(work.sample.step[0]), WIDTH)
    for j in others:
        u = load(buffers.low, j, WIDTH)
        low = high = disparity_at(buffers.polynomial, u)
        if tiles.has_intervals:
            upper = load(buffers.high, j, WIDTH)
            high = where(upper < ABSENT, disparity_at(buffers.polynomial, upper), np.inf)
        store(buffers.low, j, low)
        store(buffers.high, j, high)
        if not data.weighted:
            store(buffers.weight, j, where(u < ABSENT, present, 0))


@kernel
def _gather_row(tiled: Array, i: int, others: range, step: int, row: Array) -> None:
    """Copy object i's values from the tiles, for WIDTH objects from each of `others` on."""
    for j in others:
        if j + WIDTH <= i:  # a row of a tile
            store(row, j, load(tiled, tile_index(i, j), WIDTH))
        elif j > i:  # a column
            top = tile_index(j, i)
            prefetch_tile(tiled, tile_index(j + TILES_AHEAD * step, i & -WIDTH))
            for offset in range(WIDTH):
                row[j + offset] = tiled[top + offset * WIDTH]
        else:  # a tile on the diagonal holds part of each
            for other in range(j, j + WIDTH):
                row[other] = tiled[tile_index(max(i, other), min(i, other))]
