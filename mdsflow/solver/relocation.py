"""Move single points to a better place than gradient steps can reach.

Most local minima differ from the best map in a few points that sit on the wrong side of the rest,
and in one dimension no point can pass another at all. With the others held still, a point's share
of stress is a function in t dimensions. Eight probes descend it at once: one from where the point
is, seven from random places.
"""

import numpy as np

from mdsflow.solver.chance import uniform
from mdsflow.solver.jit import kernel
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
    store,
    where,
)
from mdsflow.solver.pointers import is_set
from mdsflow.solver.sketch import polynomial
from mdsflow.solver.state import Data, Work
from mdsflow.solver.tiles import ABSENT, slot_of
from mdsflow.solver.vectors import dot

_STEPS = 3
_STRIDE = 2.0  # in Guttman steps: the most that never overshoots


@kernel
def relocate(data: Data, work: Work, stress: float, strain: float, leeway: float) -> int:
    """Probe for each point whose misfit is over `strain` times the mean. Return how many moved.

    The last sketch pass must have blamed the objects. A point moves where its share is less than
    1 + `leeway` times what it is now, since the others have adapted to its old place.
    """
    scratch, t, side, n = work.scratch, work.t, work.side, data.n
    points, probes, strip = scratch.points, scratch.probes, scratch.strip
    radius = np.sqrt(dot(work.x, 0, work.x, 0, t * side) / n)
    zero, mean, moved = filled(np.float32(0), TILE), 0.0, 0
    for i in range(n):
        mean += scratch.blame[i] / n
    for i in range(n):
        if scratch.blame[i] < strain * mean or is_set(work.stop):
            continue
        _disparities_of(data, work, i)
        for axis in range(t):
            probes[axis * EDGE], probes[axis * EDGE + 1] = points[axis * side + i], -points[axis * side + i]
            for probe in range(2, EDGE, 2):
                probes[axis * EDGE + probe] = 2 * radius * uniform(work.random)
                probes[axis * EDGE + probe + 1] = -probes[axis * EDGE + probe]
        for steps_left in range(_STEPS, -1, -1):
            shares = zero
            for axis in range(t):
                store(strip, axis * TILE, zero)
            for j in range(0, side, EDGE):
                squares = zero + 1e-20
                for axis in range(t):
                    gap = across(load(probes, axis * EDGE, 8)) - down(load(points, axis * side + j, 8))
                    squares += gap * gap
                inverse, w = inverse_sqrt(squares), down(load(scratch.weight, j, 8))
                d = squares * inverse
                residual = d - minimum(maximum(d, down(load(scratch.low, j, 8))), down(load(scratch.high, j, 8)))
                shares += w * (residual * residual - squares * stress)
                strength = w * (residual * inverse - stress)
                for axis in range(t if steps_left else 0):
                    gap = across(load(probes, axis * EDGE, 8)) - down(load(points, axis * side + j, 8))
                    store(strip, axis * TILE, load(strip, axis * TILE, TILE) + strength * gap)
            for axis in range(t):
                step = column_sums(load(strip, axis * TILE, TILE)) * (_STRIDE * work.ease[i])
                store(probes, axis * EDGE, load(probes, axis * EDGE, 8) - step)
        store(strip, 0, column_sums(shares))

        best, least = 0, strip[0] + leeway * scratch.blame[i]
        for probe in range(1, EDGE):
            away = 0.0
            for axis in range(t):
                away += (probes[axis * EDGE + probe] - probes[axis * EDGE]) ** 2
            if strip[probe] < least and away > (0.1 if t > 1 else 1e-8) * radius * radius:
                best, least = probe, strip[probe]
        if best:
            moved += 1
            for axis in range(t):
                work.x[axis * side + i] = points[axis * side + i] = probes[axis * EDGE + best]
    return moved


@kernel
def _disparities_of(data: Data, work: Work, i: int) -> None:
    """Set the scratch rows to the weights and the bounds of the sketch's disparities of object i."""
    tiles, scratch = data.tiles, work.scratch
    for j in range(work.side):
        slot = slot_of(max(i, j), min(i, j))
        scratch.low[j] = tiles.low[slot]
        scratch.high[j] = tiles.high[slot] if tiles.banded else tiles.low[slot]
        scratch.weight[j] = tiles.weight[slot] if data.weighted else np.float32(tiles.low[slot] < ABSENT)
    for j in range(0, work.side, 8):
        store(scratch.low, j, polynomial(scratch.curve, load(scratch.low, j, 8)))
        high = load(scratch.high, j, 8)
        store(scratch.high, j, where(high < ABSENT, polynomial(scratch.curve, high), np.inf))
