"""The one iteration loop: L-BFGS on stress², for every model, on the sketch and then exactly."""

import math

from mdsflow.core.types import STATUSES
from mdsflow.solver.jit import kernel
from mdsflow.solver.lanes import filled, load, store, total
from mdsflow.solver.objective import exact_stress
from mdsflow.solver.pointers import is_set
from mdsflow.solver.sketch import sketch_stress
from mdsflow.solver.state import HISTORY, Data, Work
from mdsflow.solver.vectors import add, dot, scaled_copy

CONVERGED, EXACT_FIT, ITERATION_LIMIT = range(len(STATUSES))
_EXACT = 1e-5  # a fit that ends below this stress is exact; the sketch can do little better
ZERO = 1e-8  # below this, the exact descent does not go on
_SLOTS = HISTORY + 1


@kernel
def descend(
    data: Data, work: Work, exact: bool, tolerance: float, limit: int, known: int, age: int
) -> tuple[float, float, int, int, int]:
    """Move the map downhill. Return S², Σ w d², the iterations taken, why they stopped, and `known`.

    `known` counts the steps in the history. The exact descent inherits the sketch's, whose
    curvature is nearly its own, and its `age` in steps, which count a fifth as much.
    It stops when the last fall in S² and the next expected one are
    both negligible.
    """
    x, gradient, direction, size = work.x, work.gradient, work.direction, work.size
    stress = spread = fall = slope = step = 0.0
    iterations, searching = 0, False
    _measure_axes(work)
    while not is_set(work.stop):
        if exact:
            trial, squares = exact_stress(data, work)
        else:
            trial, squares = sketch_stress(data, work, stress)
        slot = known % _SLOTS
        if searching and not trial <= stress + 1e-4 * step * slope:
            # Too far: go back to the low point of a parabola, or give up where none is lower.
            shorter = step * max(0.1, min(0.5, step * slope / (2 * (stress + step * slope - trial))))
            if shorter < 1e-6:
                add(x, direction, 0, -step, size)
                if known == 0 or not exact:
                    return stress, spread, iterations, _why_stopped(stress), known
                known, searching = 0, False
            else:
                add(x, direction, 0, shorter - step, size)
                step = shorter
            continue

        if searching:
            iterations, fall = iterations + 1, stress - trial
            for at in range(0, size, 8):
                store(work.steps, slot * size + at, load(direction, at, 8) * step)
                store(work.changes, slot * size + at, load(gradient, at, 8) - load(work.changes, slot * size + at, 8))
            curvature = dot(work.steps, slot * size, work.changes, slot * size, size)
            work.factors[slot] = 1 / curvature
            known += curvature > -1e-8 * step * slope
        stress, spread = trial, squares
        if stress < (ZERO if exact else _EXACT) ** 2:
            return stress, spread, iterations, EXACT_FIT, known

        _choose_direction(work, known, spread / 2)
        slope = dot(gradient, 0, direction, 0, size)
        negligible = _negligible(stress, tolerance, age / 5 + (iterations if exact else iterations / 5))
        if not slope < 0 or (max(-slope, fall / 4) < negligible and (searching or known > 0)):
            return stress, spread, iterations, _why_stopped(stress), known
        if iterations >= limit:
            return stress, spread, iterations, ITERATION_LIMIT, known
        for at in range(0, size, 8):
            store(work.changes, known % _SLOTS * size + at, load(gradient, at, 8))
        step, searching = 1.0, True
        add(x, direction, 0, step, size)
    return stress, spread, iterations, ITERATION_LIMIT, known


@kernel
def _negligible(stress: float, tolerance: float, iterations: float) -> float:
    """Return the fall in S² that is not worth another step. It depends neither on n nor on units.

    It is a share of S², plus a little for maps that creep towards an exact fit. The share grows
    with the iterations, because a descent that is still going is crossing a plain: on 1,000 objects
    of noise, hundreds of further steps gained under 0.1%.
    """
    root = math.sqrt(stress)
    weariness = (iterations / 3) ** 2 * min(20 * root, 1.0)  # a close fit is worth more patience
    return tolerance * (stress * (1 + weariness) + 0.01 * root * (1 + (iterations / 10) ** 2))


@kernel
def _why_stopped(stress: float) -> int:
    return EXACT_FIT if stress < _EXACT**2 else CONVERGED


@kernel
def _choose_direction(work: Work, known: int, scale: float) -> None:
    """Apply the two-loop recursion. With no history, `scale` makes it about one Guttman transform."""
    direction, factors, size, oldest = work.direction, work.factors, work.size, max(known - HISTORY, 0)
    scaled_copy(direction, work.gradient, -1.0, size)
    for age in range(known - 1, oldest - 1, -1):
        slot = age % _SLOTS
        factors[_SLOTS + slot] = dot(work.steps, slot * size, direction, 0, size) * factors[slot]
        add(direction, work.changes, slot * size, -factors[_SLOTS + slot], size)
    latest = (known + _SLOTS - 1) % _SLOTS
    length = _precondition(work, latest * size)
    scaled_copy(direction, direction, 1 / (factors[latest] * length) if known else scale / work.t, size)
    for age in range(oldest, known):
        slot = age % _SLOTS
        share = dot(work.changes, slot * size, direction, 0, size) * factors[slot]
        add(direction, work.steps, slot * size, factors[_SLOTS + slot] - share, size)


@kernel
def _measure_axes(work: Work) -> None:
    """Note the map's variance, and the inverse of each axis's, bounded for axes that are flat."""
    squares = dot(work.x, 0, work.x, 0, work.t * work.side)
    work.thinness[work.t] = squares / work.n
    for axis in range(work.t):
        at = axis * work.side
        work.thinness[axis] = work.n / (dot(work.x, at, work.x, at, work.side) + 0.04 * squares)


@kernel
def _precondition(work: Work, change_at: int) -> float:
    """Multiply the direction by H, a guess at the inverse Hessian. Return yᵀ H y for one change y.

    A point is held only along the lines to the others, so its block of the Hessian is about
    (x xᵀ + C) / (|x|² + tr C), where C is the map's covariance: diagonal, on principal axes.
    The inverse lets thin axes, and outer points that slide sideways, take longer steps.
    """
    x, direction, side, coordinates = work.x, work.direction, work.side, work.t * work.side
    inverse, trace = work.thinness, work.thinness[work.t]
    change, ease = load(work.changes, change_at + coordinates, 8), filled(work.curve_ease, 8)
    store(direction, coordinates, load(direction, coordinates, 8) * ease)
    lengths = change * change * ease
    for i in range(0, side, 8):
        squares, outlying = filled(trace, 8), filled(1.0, 8)
        along = change_along = change_squares = filled(0.0, 8)
        for axis in range(work.t):
            at = axis * side + i
            point, change = load(x, at, 8), load(work.changes, change_at + at, 8)
            squares += point * point
            outlying += point * point * inverse[axis]
            along += point * inverse[axis] * load(direction, at, 8)
            change_along += point * inverse[axis] * change
            change_squares += change * change * inverse[axis]
        ease, outlying = squares * load(work.ease, i, 8), 1.0 / outlying
        lengths += ease * (change_squares - change_along * change_along * outlying)
        for axis in range(work.t):
            at = axis * side + i
            store(direction, at, (load(direction, at, 8) - load(x, at, 8) * along * outlying) * ease * inverse[axis])
    return total(lengths)
