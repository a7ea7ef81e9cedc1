"""A cheap surrogate for stress, which brings a map close to its minimum.

The disparities are a polynomial in each pair's score u (see `tiles`), and its coefficients are
unknowns beside the coordinates. One float32 pass over the tiles gives the value and the gradient.
"""

import numpy as np

from mdsflow.core.compiling.jit import inlined, kernel
from mdsflow.core.compiling.simd import (
    STRIP,
    STRIP_ROWS,
    TILE,
    WIDTH,
    as_column,
    as_row,
    broadcast,
    column_sums,
    inverse_sqrt,
    load,
    maximum,
    minimum,
    prefetch_tile,
    row_sums,
    store,
    sum_lanes,
    where,
)
from mdsflow.core.compiling.simd_type import Vector
from mdsflow.core.types import Array
from mdsflow.solver.state import PairData, Workspace
from mdsflow.solver.tile_sample import sampled_column
from mdsflow.solver.tiles import ABSENT, TERMS, tile_index

TINY_SQUARE_32 = 1e-20  # added to every float32 d², so that points which coincide divide by no zero
TILES_AHEAD = 8  # are fetched while one is worked on


@inlined
def surrogate_stress(data: PairData, work: Workspace, guess: float) -> tuple[float, float]:
    """Return the surrogate's S² and Σ w d², and set the gradient.

    The gradient needs S² before the pass has found it, so the pass takes a guess. The error lies
    along x where all pairs weigh the same, and is removed; otherwise it vanishes as the descent converges.
    """
    raw_stress, norm = surrogate_pass(data, work, 0.0, guess)
    stress2 = raw_stress / norm
    x, gradient = work.x, work.gradient
    coordinates = work.t * work.stride

    squares = broadcast(0.0, WIDTH)
    for at in range(0, coordinates, WIDTH):
        squares += load(x, at, WIDTH) * load(x, at, WIDTH)
    correction = 2 * (stress2 - guess) / sum_lanes(squares)
    for at in range(0, coordinates, WIDTH):
        store(gradient, at, load(gradient, at, WIDTH) * (2 / norm) - load(x, at, WIDTH) * correction)

    by_coefficient = broadcast(0.0, WIDTH)
    for power in range(TERMS):
        moment = sum_lanes(load(work.surrogate.moments, power * WIDTH, WIDTH))
        by_coefficient -= load(data.tiles.basis, power * WIDTH, WIDTH) * moment
    store(gradient, coordinates, by_coefficient * (2 / norm))
    return stress2, norm


@kernel
def surrogate_pass(data: PairData, work: Workspace, smoothing: float, stress2: float | None) -> tuple[float, float]:
    """Return Σ w (d - d*)² and Σ w d², and set the gradient to Σⱼ w (1 - S² - d*/d) (xᵢ - xⱼ).

    `smoothing` is added to every d². The pass also sums the moments Σ w (d - d*) uᵏ and the stress per point.
    With no `stress2` it finds only the gradient for S² = 0, and the polynomial must be a line. Numba compiles
    that case apart, without the other's branches.
    It is one long function so that a strip stays in registers from its distances to its gradient.
    """
    tiles, buffers = data.tiles, work.surrogate
    t, stride = work.t, work.stride
    points, gradient, partial_sums = buffers.points, buffers.gradient, buffers.partial_sums
    polynomial, moments, point_stress = buffers.polynomial, buffers.moments, buffers.point_stress
    differences = buffers.axis_strips
    zero_vector = broadcast(np.float32(0), WIDTH)
    zero_strip = broadcast(np.float32(0), STRIP)
    for at in range(0, t * stride, WIDTH):
        store(points, at, load(work.x, at, WIDTH))
        store(gradient, at, zero_vector)
    for at in range(0, stride, WIDTH):
        store(point_stress, at, zero_vector)
    for power in range(TERMS):
        polynomial[power] = sum_lanes(load(tiles.basis, power * WIDTH, WIDTH) * load(work.x, t * stride, WIDTH))
        store(moments, power * WIDTH, zero_vector)

    tile_step = work.sample.step[0]
    present = zero_strip + tile_step  # the weight of a known pair, which stands for those that are skipped
    raw_stress = norm = 0.0
    for i in range(0, data.n, STRIP_ROWS):
        # Sums for the objects from i on gather in whole strips, since summing along rows is slow.
        row_stress = row_norm = zero_strip
        for axis in range(t):
            store(partial_sums, axis * STRIP, zero_strip)
        row = i // WIDTH
        row_start = tile_index(i, 0)
        for first_column in range(0, row + 1, tile_step):
            column = sampled_column(work.sample.keys, tile_step, row, first_column)
            if column > row:
                break
            j = column * WIDTH
            strip = row_start + column * TILE

            # Waiting for a tile from memory takes longer than its arithmetic, above all for a sample's.
            column_ahead = first_column + TILES_AHEAD * tile_step
            if column_ahead <= row:
                ahead = row_start + sampled_column(work.sample.keys, tile_step, row, column_ahead) * TILE
                prefetch_tile(tiles.low, ahead)
                if tiles.has_intervals:
                    prefetch_tile(tiles.high, ahead)

            # Distances.
            squares = zero_strip + (smoothing + TINY_SQUARE_32)
            for axis in range(t):
                at_i, at_j = axis * stride + i, axis * stride + j
                difference = as_column(load(points, at_i, STRIP_ROWS)) - as_row(load(points, at_j, WIDTH))
                squares += difference * difference
                store(differences, axis * STRIP, difference)
            inverse_d = inverse_sqrt(squares)
            d = squares * inverse_d

            # Disparities. Within a tie's interval d* is d, and u becomes the score of the end that binds.
            u = load(tiles.low, strip, STRIP)
            w = load(tiles.weight, strip, STRIP) if data.weighted else where(u < ABSENT, present, 0)
            disparity = u * polynomial[1] + polynomial[0] if stress2 is None else disparity_at(polynomial, u)
            if tiles.has_intervals:
                high = load(tiles.high, strip, STRIP)
                upper = high * polynomial[1] + polynomial[0] if stress2 is None else disparity_at(polynomial, high)
                upper = where(high < ABSENT, upper, np.inf)
                disparity = maximum(d, disparity)
                u = where(upper < disparity, high, u)
                disparity = minimum(disparity, upper)
            residual = w * (d - disparity)
            factor = residual * inverse_d

            # Stress, and the moments that give its gradient in the polynomial.
            if stress2 is not None:
                factor -= w * stress2
                pair_stress = residual * (d - disparity)
                row_stress += pair_stress
                store(point_stress, j, load(point_stress, j, WIDTH) + column_sums(pair_stress))
                row_norm += w * squares
                for at in range(0, TERMS * WIDTH, WIDTH):
                    store(moments, at, load(moments, at, WIDTH) + column_sums(residual))
                    residual *= u

            # The gradient in the coordinates.
            for axis in range(t):
                at_j = axis * stride + j
                term = factor * load(differences, axis * STRIP, STRIP)
                store(partial_sums, axis * STRIP, load(partial_sums, axis * STRIP, STRIP) + term)
                store(gradient, at_j, load(gradient, at_j, WIDTH) - column_sums(term))
        for axis in range(t):
            at_i = axis * stride + i
            store(gradient, at_i, load(gradient, at_i, STRIP_ROWS) + row_sums(load(partial_sums, axis * STRIP, STRIP)))
        if stress2 is not None:
            store(point_stress, i, load(point_stress, i, STRIP_ROWS) + row_sums(row_stress))
            raw_stress += sum_lanes(row_sums(row_stress))
            norm += sum_lanes(row_norm)
    for at in range(0, t * stride, WIDTH):
        store(work.gradient, at, load(gradient, at, WIDTH))
    return raw_stress, norm


@kernel
def disparity_at(c: Array, u: Vector) -> Vector:
    """Return the polynomial with coefficients c at each score, by Horner's rule."""
    return c[0] + u * (c[1] + u * (c[2] + u * (c[3] + u * (c[4] + u * c[5]))))
