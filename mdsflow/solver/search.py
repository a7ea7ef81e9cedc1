"""One fit from start to finish: warm up, descend on the surrogate, relocate, descend exactly."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import entry, inlined, kernel
from mdsflow.core.compiling.pointers import as_pointers, is_set
from mdsflow.core.compiling.simd import WIDTH, broadcast, load, store
from mdsflow.core.types import Array, Fits
from mdsflow.solver.axes import fix_signs, turn_to_principal_axes
from mdsflow.solver.descent import CONVERGED, EXACT_FIT, ZERO_STRESS, Descent, descend
from mdsflow.solver.isotonic import reset_isotonic
from mdsflow.solver.relocation import relocate
from mdsflow.solver.splitmix import next_bits, uniform
from mdsflow.solver.state import PairData, Workspace
from mdsflow.solver.surrogate import surrogate_pass
from mdsflow.solver.tile_sample import draw_sample
from mdsflow.solver.vectors import add_scaled, copy_scaled, dot

# Chosen for the share of starts that reach the best known minima (benchmarks/minima.py).
# Lengths are in units in which the mean d² is 1.
_RANDOM_RANGE = 0.1  # of a random start's coordinates
_WARM_UP_STEPS = 24  # on average
_WARM_UP_VARIATION = 0.7  # the share by which a start's number of steps may differ
_SMOOTHING = 1.2  # added to d² at first, on average
_MOMENTUM = 0.9
_OVER_RELAXATION = 2.5  # in Guttman steps
_RELOCATION_TOLERANCE = 5e-3  # of the descents between rounds of relocation
_FEW_MOVED = 0.02  # if no greater share of the points relocates, the L-BFGS history still holds
_FLAT_CURVE = 0.1  # the variance of d* over that of the residuals. Under this, the search begins again on all pairs
_RESTART_EVERY = 3  # attempts; those between perturb the best map
_PERTURBATION = 0.6  # on average, in standard deviations of a coordinate
_PERTURBED_OBJECTS = 15  # with more, the perturbation shrinks in proportion

_JITTER = 1e-6  # takes an initial map off a saddle point
_FLAT_AXIS_JITTER = 0.01  # for an axis on which it is all zero
_SURROGATE_BUDGET = 4  # a descent on the surrogate may use one in this many of the iterations left
_ROUGH_SWEEPS = 2  # of Jacobi's method: enough for the preconditioner
_FINAL_SWEEPS = 30  # far more than it needs to converge
_SCORE_INITIAL = -1  # the number of the attempt that only scores the initial map


class Stage(NamedTuple):
    """One part of the search on the surrogate."""

    tile_step: int  # it visits one tile of pairs in this many; with 0 the stage is left out
    relocation_rounds: int  # at most
    tolerance: float  # of its last descent


class SearchSettings(NamedTuple):
    """How hard a fit looks for its minimum."""

    seed: np.uint64
    tolerance: float
    least_exact_gain: float  # as a share of S²
    max_iterations: int  # of one attempt; with none, the initial map is only scored
    attempts: int  # the best is kept; with none, the initial map only descends exactly
    stages: tuple[Stage, Stage, Stage]  # a sparse sample of the pairs, a denser one, and all
    stages_without_sample: tuple[Stage, Stage, Stage]
    relocation_threshold: float  # see `relocate`
    relocation_slack: float  # times n


@entry
def fit_starts(
    data: PairData, work: Workspace, settings: SearchSettings, initial: Array, initial_start: int, fits: Fits
) -> None:
    """Fill in the fits of `fits.start`, with maps centred, on principal axes and of mean d² = 1.

    The start numbered `initial_start` begins at the `initial` map, unless that is empty. A start's
    random numbers come from the seed, the dimensionality and its own number alone.
    """
    starts = fits.start.size
    has_initial = initial.size > 0
    data, work = as_pointers(data), as_pointers(work)
    initial, fits = as_pointers(initial), as_pointers(fits)
    n, t, stride = data.n, work.t, work.stride
    for row in range(starts):
        if is_set(work.stop):
            return
        work.random[0] = settings.seed + np.uint64(t << 32 | fits.start[row])
        work.random[0] = next_bits(work.random)
        reset_fit(data, work)
        from_initial = has_initial and fits.start[row] == initial_start
        if from_initial:
            for axis in range(t):
                for i in range(n):
                    work.x[axis * stride + i] = initial[i * t + axis]

        best = _best_attempt(data, work, settings, from_initial)

        turn_to_principal_axes(work, _FINAL_SWEEPS)
        fix_signs(work)
        fits.stress[row] = np.sqrt(best.stress2)
        fits.iterations[row] = best.iterations
        fits.status[row] = best.status
        scale = np.sqrt(data.pairs / best.norm)
        for axis in range(t):
            for i in range(n):
                fits.coordinates[(row * n + i) * t + axis] = work.x[axis * stride + i] * scale


@kernel
def reset_fit(data: PairData, work: Workspace) -> None:
    """Undo what the last fit did to the map, the order of ties and the regression's state."""
    reset_isotonic(data.ties, work.isotonic, data.pairs)
    if data.ties.small_count:
        for at in range(data.pairs):
            work.objects[at] = data.objects[at]
            if data.weighted:
                work.weight[at] = data.weight[at]
    for at in range(0, work.size, WIDTH):
        store(work.x, at, broadcast(0.0, WIDTH))


@inlined
def _best_attempt(data: PairData, work: Workspace, settings: SearchSettings, from_initial: bool) -> Descent:
    """Leave the best map of all attempts in x, and return how its attempt ended.

    An initial map gets two attempts more, so that the fit is never worse than where it began. The first
    scores it as it is. The last, made only if the search did no better, descends from it without the surrogate.
    """
    best = Descent(np.inf, 1.0, 0, CONVERGED, 0)
    search_improved = False
    extra = 1 if from_initial else 0
    for attempt in range(-extra, settings.attempts + extra):
        is_fallback = attempt == settings.attempts
        limit = settings.max_iterations
        iterations = history = last_iterations = 0
        if attempt == _SCORE_INITIAL:
            limit = 0
        elif is_fallback:
            if search_improved:
                break
            copy_scaled(work.x, work.best_x, 1.0, work.size)
        elif attempt % _RESTART_EVERY != 0:
            _perturb_best(work)
        else:
            keep_map = from_initial and attempt == 0
            for stages in settings.stages, settings.stages_without_sample:
                if keep_map:
                    copy_scaled(work.x, work.best_x, 1.0, work.size)
                draw_sample(work.sample, stages[0].tile_step, work.stride // WIDTH, work.random)
                _initialise(data, work, keep_map)
                iterations, last = _descend_on_surrogate(data, work, settings, stages)
                history, last_iterations = last.history, last.iterations
                if stages[0].tile_step == 1 or not _has_flat_curve(data, work, last.stress2):
                    break

        limit -= iterations
        end = descend(data, work, True, settings.tolerance, settings.least_exact_gain, limit, history, last_iterations)
        if end.stress2 <= best.stress2 or is_fallback:
            best = Descent(end.stress2, end.norm, iterations + end.iterations, end.status, end.history)
            search_improved = attempt != _SCORE_INITIAL
            copy_scaled(work.best_x, work.x, 1.0, work.size)
        if end.stress2 < ZERO_STRESS**2 or settings.max_iterations == 0 or is_set(work.stop):
            break
    copy_scaled(work.x, work.best_x, 1.0, work.size)
    return best


@inlined
def _has_flat_curve(data: PairData, work: Workspace, stress2: float) -> bool:
    """Tell whether the surrogate's disparities hardly vary, as on noise.

    Constant disparities are a saddle point, near which a map fitted to a sample of such pairs stays.
    """
    at = work.t * work.stride
    mean_square = dot(work.x, at, work.x, at, WIDTH)  # of d*, since the polynomials are orthonormal
    mean = dot(work.x, at, data.tiles.constant_coefficients, 0, WIDTH)
    return mean_square - mean * mean < _FLAT_CURVE * stress2 * mean_square


@kernel
def _perturb_best(work: Workspace) -> None:
    """Start near the best map so far. With few pairs, exact minima lie too close for the surrogate to tell apart."""
    copy_scaled(work.x, work.best_x, 1.0, work.size)
    deviation = np.sqrt(dot(work.x, 0, work.x, 0, work.t * work.stride) / (work.n * work.t))
    amplitude = deviation * _PERTURBATION * (1 + uniform(work.random)) * min(1.0, _PERTURBED_OBJECTS / work.n)
    for axis in range(0, work.t * work.stride, work.stride):
        for i in range(axis, axis + work.n):
            work.x[i] += amplitude * uniform(work.random)


@inlined
def _initialise(data: PairData, work: Workspace, keep_map: bool) -> None:
    """Scatter the points and warm them up, or jitter the map that is there.

    The warm-up is distance smoothing: Guttman steps with momentum towards fixed disparities, with a
    falling amount added to every d², which lets points pass through one another. The amount and
    the number of steps differ from start to start, because no one choice suits all data.
    """
    x, t, stride = work.x, work.t, work.stride
    for axis in range(0, t * stride, stride):
        if keep_map:
            is_flat = dot(x, axis, x, axis, stride) == 0
            jitter = _FLAT_AXIS_JITTER if is_flat else _JITTER
            for i in range(axis, axis + data.n):
                x[i] += jitter * uniform(work.random)
        else:
            for i in range(axis, axis + data.n):
                x[i] = _RANDOM_RANGE * uniform(work.random)
    store(x, t * stride, load(data.tiles.initial_coefficients, 0, WIDTH))

    velocity = work.direction
    copy_scaled(velocity, x, 0.0, work.size)
    smoothing = _SMOOTHING * (1 + uniform(work.random))
    steps = 0 if keep_map else int(_WARM_UP_STEPS * (1 + _WARM_UP_VARIATION * uniform(work.random)))
    for steps_left in range(steps - 1, -1, -1):
        if is_set(work.stop):
            return
        surrogate_pass(data, work, smoothing * (steps_left / steps) ** 2, None)
        for axis in range(0, t * stride, stride):
            for i in range(0, stride, WIDTH):
                at = axis + i
                guttman_step = load(work.gradient, at, WIDTH) * load(work.step_size, i, WIDTH)
                store(velocity, at, load(velocity, at, WIDTH) * _MOMENTUM - guttman_step * _OVER_RELAXATION)
        add_scaled(x, velocity, 0, 1.0, work.size)
    turn_to_principal_axes(work, _ROUGH_SWEEPS)


@inlined
def _descend_on_surrogate(
    data: PairData, work: Workspace, settings: SearchSettings, stages: tuple[Stage, Stage, Stage]
) -> tuple[int, Descent]:
    """Descend on the surrogate in each stage, loosely while points still relocate.

    Return the iterations in all, and how the last descent ended.
    """
    iterations = history = 0
    end = Descent(np.inf, 1.0, 0, CONVERGED, 0)
    for stage in stages:
        if stage.tile_step == 0:
            continue
        if stage.tile_step != work.sample.step[0]:
            draw_sample(work.sample, stage.tile_step, work.stride // WIDTH, work.random)
        rounds_left = stage.relocation_rounds
        while True:
            tolerance = _RELOCATION_TOLERANCE if rounds_left else stage.tolerance
            limit = (settings.max_iterations - iterations) // _SURROGATE_BUDGET
            end = descend(data, work, False, tolerance, 0.0, limit, history, 0)
            iterations += end.iterations
            history = end.history
            if rounds_left == 0 or end.status == EXACT_FIT:
                break
            moved = relocate(data, work, end.stress2, settings.relocation_threshold, settings.relocation_slack / data.n)
            rounds_left = rounds_left - 1 if moved else 0
            if moved > _FEW_MOVED * data.n:
                history = 0
    return iterations, end
