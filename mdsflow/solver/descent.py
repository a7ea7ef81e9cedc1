"""The one iteration loop: L-BFGS on S², for every model, on the surrogate or exactly, and for INDSCAL."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from mdsflow.core.compiling.jit import inlined, kernel
from mdsflow.core.compiling.pointers import is_set
from mdsflow.core.compiling.simd import WIDTH, broadcast, load, store, sum_lanes
from mdsflow.core.types import STATUSES
from mdsflow.solver.objective import exact_stress
from mdsflow.solver.state import HISTORY, HISTORY_SLOTS, PairData, Workspace
from mdsflow.solver.surrogate import surrogate_stress
from mdsflow.solver.vectors import add_scaled, copy_scaled, dot

Data = TypeVar("Data")

CONVERGED, EXACT_FIT, ITERATION_LIMIT = range(len(STATUSES))
_EXACT_STRESS = 1e-5  # a fit that ends below this is exact; float32 lets the surrogate do little better
ZERO_STRESS = 1e-8  # below this, the exact descent does not go on

# The backtracking line search, with the textbook constants.
_ARMIJO = 1e-4  # a step must gain this share of what the slope promises
_LEAST_BACKTRACK = 0.1  # a rejected step is cut to between these shares of its length
_MOST_BACKTRACK = 0.5
_SHORTEST_STEP = 1e-6
_LEAST_CURVATURE = 1e-8  # relative to the slope; a step with less does not enter the history

# The stopping rule. These are empirical: benchmarks/minima.py shows what a change costs.
_LAST_GAIN_DISCOUNT = 4  # the last step may have gained this many times the negligible amount
_SURROGATE_DISCOUNT = 5  # this many iterations on the surrogate count as one exact iteration
_PATIENCE = 3  # iterations after which the tolerance has doubled
_CLOSE_FIT_FACTOR = 20  # under a stress of 1/20 it grows more slowly, in proportion
_NEAR_ZERO_SHARE = 0.01  # of S, added to S² for maps that creep towards an exact fit
_NEAR_ZERO_PATIENCE = 10
_EXACT_FIT_FACTOR = 2_000  # on the least gain. An exact fit still goes on if it converges fast, but not if it creeps

_RIDGE = 0.04  # share of the total variance added to each axis's, so that a flat axis takes bounded steps


class Descent(NamedTuple):
    """How a descent ended."""

    stress2: float
    norm: float  # Σ w d²
    iterations: int
    status: int
    history: int  # steps that have entered the L-BFGS history


def descent_on(
    objective: Callable[[Data, Workspace, bool, float], tuple[float, float]],
) -> Callable[[Data, Workspace, bool, float, float, int, int, int], Descent]:
    """Return the loop for one objective, so that each is compiled only where it is used.

    An objective takes the data, the workspace, whether to be exact, and the last S². It sets the gradient,
    and returns S² and Σ w d².
    """

    @kernel
    def descend(
        data: Data,
        work: Workspace,
        exact: bool,
        tolerance: float,
        least_gain: float,
        limit: int,
        history: int,
        earlier_iterations: int,
    ) -> Descent:
        """Move the map downhill until the last gain in S² and the next expected one are both negligible.

        A gain under the share `least_gain` of S² is always negligible. The exact descent inherits the
        surrogate's `history`, whose curvature is nearly its own, and counts its `earlier_iterations` in
        the stopping rule. Each turn of the loop evaluates one map, so that the objectives are compiled
        in one place only.
        """
        x, gradient, direction, size = work.x, work.gradient, work.direction, work.size
        lbfgs = work.lbfgs
        stress2 = norm = gain = slope = step = 0.0
        iterations = 0
        has_stepped = False  # whether x is a trial step from the map that has `stress2`
        _measure_variances(work)
        while not is_set(work.stop):
            trial_stress2, trial_norm = objective(data, work, exact, stress2)

            meets_armijo = trial_stress2 <= stress2 + _ARMIJO * step * slope  # false for NaN too
            if has_stepped and not meets_armijo:
                # Backtrack to the minimum of the parabola through both values and the slope.
                share = step * slope / (2 * (stress2 + step * slope - trial_stress2))
                shorter = step * max(_LEAST_BACKTRACK, min(_MOST_BACKTRACK, share))
                if shorter < _SHORTEST_STEP:
                    # Nothing is lower along this direction. The exact descent tries once more, with no history.
                    add_scaled(x, direction, 0, -step, size)
                    if history == 0 or not exact:
                        return Descent(stress2, norm, iterations, _final_status(stress2), history)
                    history = 0
                    has_stepped = False
                else:
                    add_scaled(x, direction, 0, shorter - step, size)
                    step = shorter
                continue

            if has_stepped:
                # Accept the step. Its slot of y holds the previous gradient until now.
                iterations += 1
                gain = stress2 - trial_stress2
                slot = history % HISTORY_SLOTS
                row = slot * size
                for at in range(0, size, WIDTH):
                    store(lbfgs.s, row + at, load(direction, at, WIDTH) * step)
                    store(lbfgs.y, row + at, load(gradient, at, WIDTH) - load(lbfgs.y, row + at, WIDTH))
                curvature = dot(lbfgs.s, row, lbfgs.y, row, size)
                lbfgs.rho[slot] = 1 / curvature
                if curvature > -_LEAST_CURVATURE * step * slope:
                    history += 1
            stress2, norm = trial_stress2, trial_norm
            if stress2 < (ZERO_STRESS if exact else _EXACT_STRESS) ** 2:
                return Descent(stress2, norm, iterations, EXACT_FIT, history)

            _two_loop_recursion(work, history, norm / 2)
            slope = dot(gradient, 0, direction, 0, size)
            counted = iterations if exact else iterations / _SURROGATE_DISCOUNT
            negligible = _negligible_gain(stress2, tolerance, earlier_iterations / _SURROGATE_DISCOUNT + counted)
            least_share = least_gain * _EXACT_FIT_FACTOR if stress2 < _EXACT_STRESS**2 else least_gain
            negligible = max(negligible, least_share * stress2)
            is_downhill = slope < 0
            has_converged = max(-slope, gain / _LAST_GAIN_DISCOUNT) < negligible and (has_stepped or history > 0)
            if has_converged or not is_downhill:
                return Descent(stress2, norm, iterations, _final_status(stress2), history)
            if iterations >= limit:
                break

            row = history % HISTORY_SLOTS * size
            for at in range(0, size, WIDTH):
                store(lbfgs.y, row + at, load(gradient, at, WIDTH))
            step = 1.0
            has_stepped = True
            add_scaled(x, direction, 0, step, size)
        return Descent(stress2, norm, iterations, ITERATION_LIMIT, history)

    return descend


@inlined
def _stress_of_one_matrix(data: PairData, work: Workspace, exact: bool, last_stress2: float) -> tuple[float, float]:
    if exact:
        return exact_stress(data, work)
    return surrogate_stress(data, work, last_stress2)


descend = descent_on(_stress_of_one_matrix)


@kernel
def _negligible_gain(stress2: float, tolerance: float, iterations: float) -> float:
    """Return the fall in S² that is not worth another step. It depends neither on n nor on units.

    It is a share of S², plus a little for maps that creep towards an exact fit. The share grows
    with the iterations, because a long descent is on a plateau: on 1,000 objects of noise, hundreds
    of further steps gained under 0.1%.
    """
    stress = math.sqrt(stress2)
    growth = (iterations / _PATIENCE) ** 2 * min(_CLOSE_FIT_FACTOR * stress, 1.0)
    near_zero = _NEAR_ZERO_SHARE * stress * (1 + (iterations / _NEAR_ZERO_PATIENCE) ** 2)
    return tolerance * (stress2 * (1 + growth) + near_zero)


@kernel
def _final_status(stress2: float) -> int:
    return EXACT_FIT if stress2 < _EXACT_STRESS**2 else CONVERGED


@kernel
def _two_loop_recursion(work: Workspace, history: int, first_scale: float) -> None:
    """Set the L-BFGS direction. With no history, `first_scale` makes it about one Guttman transform."""
    direction, lbfgs, size = work.direction, work.lbfgs, work.size
    oldest = max(history - HISTORY, 0)
    copy_scaled(direction, work.gradient, -1.0, size)
    for step in range(history - 1, oldest - 1, -1):
        slot = step % HISTORY_SLOTS
        lbfgs.alpha[slot] = dot(lbfgs.s, slot * size, direction, 0, size) * lbfgs.rho[slot]
        add_scaled(direction, lbfgs.y, slot * size, -lbfgs.alpha[slot], size)

    # The initial inverse Hessian is the preconditioner H, scaled by sᵀy / yᵀHy of the latest step.
    latest = (history + HISTORY_SLOTS - 1) % HISTORY_SLOTS
    y_h_y = _precondition(work, latest * size)
    scale = 1 / (lbfgs.rho[latest] * y_h_y) if history else first_scale / work.t
    copy_scaled(direction, direction, scale, size)

    for step in range(oldest, history):
        slot = step % HISTORY_SLOTS
        beta = dot(lbfgs.y, slot * size, direction, 0, size) * lbfgs.rho[slot]
        add_scaled(direction, lbfgs.s, slot * size, lbfgs.alpha[slot] - beta, size)


@kernel
def _measure_variances(work: Workspace) -> None:
    """Give the preconditioner the inverse of each axis's variance, and the map's total variance."""
    inverse_variance = work.lbfgs.inverse_variance
    squares = dot(work.x, 0, work.x, 0, work.t * work.stride)
    inverse_variance[work.t] = squares / work.n
    for axis in range(work.t):
        at = axis * work.stride
        inverse_variance[axis] = work.n / (dot(work.x, at, work.x, at, work.stride) + _RIDGE * squares)


@kernel
def _precondition(work: Workspace, y_row: int) -> float:
    """Multiply the direction v by H, an approximate inverse Hessian. Return yᵀHy for one y of the history.

    A point is held only along the lines to the others, so its block of the Hessian is about
    Σw (x xᵀ + C) / (|x|² + tr C), where C is the map's covariance: diagonal, on principal axes.
    By the Sherman-Morrison formula, H v = (|x|² + tr C) / Σw · C⁻¹ (v - x · xᵀC⁻¹v / (1 + xᵀC⁻¹x)).
    So thin axes, and outer points that move sideways, take longer steps.
    """
    direction, stride = work.direction, work.stride
    c_inverse = work.lbfgs.inverse_variance
    trace = c_inverse[work.t]

    # For the coefficients, which follow the coordinates, H is a constant.
    scale = broadcast(work.coefficient_step_size, WIDTH)
    y_h_y = broadcast(0.0, WIDTH)
    for at in range(work.t * stride, work.size, WIDTH):
        y = load(work.lbfgs.y, y_row + at, WIDTH)
        store(direction, at, load(direction, at, WIDTH) * scale)
        y_h_y += y * y * scale

    for i in range(0, stride, WIDTH):
        squares = broadcast(trace, WIDTH)  # |x|² + tr C
        denominator = broadcast(1.0, WIDTH)  # 1 + xᵀC⁻¹x
        x_v = x_y = y_y = broadcast(0.0, WIDTH)  # inner products under C⁻¹
        for axis in range(work.t):
            at = axis * stride + i
            x = load(work.x, at, WIDTH)
            y = load(work.lbfgs.y, y_row + at, WIDTH)
            squares += x * x
            denominator += x * x * c_inverse[axis]
            x_v += x * c_inverse[axis] * load(direction, at, WIDTH)
            x_y += x * c_inverse[axis] * y
            y_y += y * y * c_inverse[axis]
        scale = squares * load(work.step_size, i, WIDTH)
        reciprocal = 1.0 / denominator
        y_h_y += scale * (y_y - x_y * x_y * reciprocal)
        for axis in range(work.t):
            at = axis * stride + i
            corrected = load(direction, at, WIDTH) - load(work.x, at, WIDTH) * x_v * reciprocal
            store(direction, at, corrected * scale * c_inverse[axis])
    return sum_lanes(y_h_y)
