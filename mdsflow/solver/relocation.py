"""Move single points to a better position than gradient steps can reach.

Most local minima differ from the best map in a few points that sit on the wrong side of the rest,
and in one dimension no point can pass another at all. With the others held still, a point's part
of stress is a function in t dimensions. Eight candidate positions descend it at once, one in each
SIMD lane: the present position, its mirror image, and three random positions with theirs.
"""

import numpy as np

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.compiling.pointers import is_set
from mdsflow.core.compiling.simd import (
    TILE,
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
    points, axis_tiles = buffers.points, buffers.axis_tiles
    candidates, partial_sums = buffers.candidates, buffers.partial_sums
    zero_tile = broadcast(np.float32(0), TILE)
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

        # Descend Σⱼ w ((d - d*)² - S² d²). A tile has a row for each candidate and a column for each other object.
        losses = zero_tile
        for steps_left in range(_STEPS, -1, -1):
            for axis in range(t):
                store(axis_tiles, axis * TILE, as_column(load(candidates, axis * WIDTH, WIDTH)))
                store(partial_sums, axis * TILE, zero_tile)
            for j in others:
                squares = zero_tile + TINY_SQUARE_32
                for axis in range(t):
                    fixed = as_row(load(points, axis * stride + j, WIDTH))
                    difference = load(axis_tiles, axis * TILE, TILE) - fixed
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
                    fixed = as_row(load(points, axis * stride + j, WIDTH))
                    difference = load(axis_tiles, axis * TILE, TILE) - fixed
                    store(partial_sums, axis * TILE, load(partial_sums, axis * TILE, TILE) + factor * difference)
            for axis in range(t):
                step = row_sums(load(partial_sums, axis * TILE, TILE)) * (_OVER_RELAXATION * work.step_size[i])
                store(candidates, axis * WIDTH, load(candidates, axis * WIDTH, WIDTH) - step)
        loss = partial_sums  # free now, and reused for each candidate's loss
        store(loss, 0, row_sums(losses))

        best = 0
        least_loss = loss[0] + slack * buffers.point_stress[i]
        for candidate in range(1, WIDTH):
            move = 0.0
            for axis in range(t):
                move += (candidates[axis * WIDTH + candidate] - candidates[axis * WIDTH]) ** 2
            if loss[candidate] < least_loss and move > least_move:
                best = candidate
                least_loss = loss[candidate]
        if best != 0:
            moved += 1
            for axis in range(t):
                work.x[axis * stride + i] = points[axis * stride + i] = candidates[axis * WIDTH + best]
    return moved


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
