"""A cheap stand-in for stress, which brings a map close to its minimum.

The disparities are a polynomial in each pair's score (see `tiles`), and its coefficients are
unknowns beside the coordinates. One float32 pass over the tiles gives the value and the gradient.
"""

from typing import Any

import numpy as np

from mdsflow.core.types import Array
from mdsflow.solver.jit import inlined, kernel
from mdsflow.solver.lanes import (
    EDGE,
    TILE,
    across,
    column_sums,
    down,
    filled,
    inverse_sqrt,
    load,
    maximum,
    minimum,
    row_sums,
    store,
    total,
    where,
)
from mdsflow.solver.state import Data, Work
from mdsflow.solver.tiles import ABSENT, TERMS


@inlined
def sketch_stress(data: Data, work: Work, guess: float) -> tuple[float, float]:
    """Return the sketch's S² and Σ w d², and set the gradient.

    The gradient needs S² before the pass has found it, so the pass takes a guess. The error lies
    along x where all pairs weigh the same, and is removed; otherwise it dies with the steps.
    """
    misfit, size = sketch_pass(data, work, 0.0, guess, True)
    x, gradient, coordinates = work.x, work.gradient, work.t * work.side
    stress, spread = misfit / size, filled(0.0, 8)
    for at in range(0, coordinates, 8):
        spread += load(x, at, 8) * load(x, at, 8)
    radial = 2 * (stress - guess) / total(spread)
    for at in range(0, coordinates, 8):
        store(gradient, at, load(gradient, at, 8) * (2 / size) - load(x, at, 8) * radial)
    slope = filled(0.0, 8)
    for power in range(TERMS):
        slope -= load(data.tiles.basis, power * EDGE, 8) * total(load(work.scratch.moments, power * EDGE, 8))
    store(gradient, coordinates, slope * (2 / size))
    return stress, size


@kernel
def sketch_pass(data: Data, work: Work, blur: float, shrink: float, learn: bool) -> tuple[float, float]:
    """Return Σ w (d - d*)² and Σ w d², and set the gradient to Σⱼ w (1 - shrink - d*/d) (xᵢ - xⱼ).

    `blur` is added to every d². With `learn`, also sum the moments Σ w (d - d*) uᵏ and each
    object's blame. Without it the curve must be a line, and only the gradient is found.
    """
    tiles, t, side = data.tiles, work.t, work.side
    points, forces, strip, curve, moments, blame = (
        work.scratch.points,
        work.scratch.forces,
        work.scratch.strip,
        work.scratch.curve,
        work.scratch.moments,
        work.scratch.blame,
    )
    zero = filled(np.float32(0), TILE)
    for at in range(0, t * side, 8):
        store(points, at, load(work.x, at, 8))
        store(forces, at, filled(np.float32(0), 8))
    for power in range(TERMS):
        curve[power] = total(load(tiles.basis, power * EDGE, 8) * load(work.x, t * side, 8))
        store(moments, power * EDGE, filled(np.float32(0), 8))

    misfit, size, at = 0.0, 0.0, 0
    for i in range(0, side, EDGE):
        misfits = sizes = zero
        store(blame, i, filled(np.float32(0), 8))
        for axis in range(t):
            store(strip, axis * TILE, zero)
        for j in range(0, i + EDGE, EDGE):
            squares = zero + (blur + 1e-20)
            for axis in range(0, t * side, side):
                gap = down(load(points, axis + i, 8)) - across(load(points, axis + j, 8))
                squares += gap * gap
            inverse = inverse_sqrt(squares)
            d, u = squares * inverse, load(tiles.low, at, TILE)
            w = load(tiles.weight, at, TILE) if data.weighted else where(u < ABSENT, zero + 1, 0)
            disparity = polynomial(curve, u) if learn else u * curve[1] + curve[0]
            if tiles.banded:
                high = load(tiles.high, at, TILE)
                ceiling = polynomial(curve, high) if learn else high * curve[1] + curve[0]
                disparity, ceiling = maximum(d, disparity), where(high < ABSENT, ceiling, np.inf)
                u, disparity = where(ceiling < disparity, high, u), minimum(disparity, ceiling)
            residual = w * (d - disparity)
            strength = residual * inverse - w * shrink
            if learn:
                misfit_here = residual * (d - disparity)
                misfits += misfit_here
                store(blame, j, load(blame, j, 8) + column_sums(misfit_here))
                sizes += w * squares
                for power in range(0, TERMS * EDGE, EDGE):
                    store(moments, power, load(moments, power, 8) + column_sums(residual))
                    residual *= u
            for axis in range(t):
                row, column = axis * side + i, axis * side + j
                force = strength * (down(load(points, row, 8)) - across(load(points, column, 8)))
                store(strip, axis * TILE, load(strip, axis * TILE, TILE) + force)
                store(forces, column, load(forces, column, 8) - column_sums(force))
            at += TILE
        for axis in range(t):
            row = axis * side + i
            store(forces, row, load(forces, row, 8) + row_sums(load(strip, axis * TILE, TILE)))
        store(blame, i, load(blame, i, 8) + row_sums(misfits))
        misfit += total(row_sums(misfits))
        size += total(sizes)
    for at in range(0, t * side, 8):
        store(work.gradient, at, load(forces, at, 8))
    return misfit, size


@kernel
def polynomial(curve: Array, u: Any) -> Any:
    """Return the sketch's disparity for each score."""
    return curve[0] + u * (curve[1] + u * (curve[2] + u * (curve[3] + u * (curve[4] + u * curve[5]))))
