"""One fit from start to finish: warm up, relocate, descend on the sketch, descend exactly."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array, Fits
from mdsflow.solver.axes import fix_signs, turn_to_principal_axes
from mdsflow.solver.chance import next_bits, uniform
from mdsflow.solver.descent import EXACT_FIT, ZERO, descend
from mdsflow.solver.isotonic import forget
from mdsflow.solver.jit import entry, inlined, kernel
from mdsflow.solver.lanes import filled, load, store
from mdsflow.solver.pointers import bare, is_set
from mdsflow.solver.relocation import relocate
from mdsflow.solver.sketch import sketch_pass
from mdsflow.solver.state import Data, Work
from mdsflow.solver.vectors import add, dot, scaled_copy

# Chosen for the share of starts that reach the best known minima (benchmarks/minima.py).
_WARM_UP = 24  # rounds, on average
_BLUR = 1.2  # on average, at first; the mean d² is 1
_MOMENTUM = 0.9
_STRIDE = 2.5  # in Guttman steps
_LOOSE = 5e-3  # the tolerance between rounds of relocation


class Effort(NamedTuple):
    """How hard a fit looks for its minimum."""

    seed: np.uint64
    tolerance: float
    sketch_tolerance: float
    limit: int  # iterations of one attempt
    attempts: int  # the best is kept; with none, the given map is only scored
    relocations: int  # rounds, at most
    strain: float  # see `relocate`
    leeway: float


@entry
def fit_starts(data: Data, work: Work, effort: Effort, given: Array, fits: Fits) -> None:
    """Fill in the fits of `fits.start`, with maps centred, on principal axes and of mean d² = 1.

    Start 0 begins at the `given` map, unless that is empty. A start's random numbers come from the
    seed, the dimensionality and its own number alone.
    """
    starts, has_given = fits.start.size, given.size > 0
    data, work, given, fits = bare(data), bare(work), bare(given), bare(fits)
    n, t, side = data.n, work.t, work.side
    for row in range(starts):
        if is_set(work.stop):
            return
        work.random[0] = effort.seed + np.uint64(t << 32 | fits.start[row])
        work.random[0] = next_bits(work.random)
        _reset(data, work)
        from_given = has_given and fits.start[row] == 0
        for axis in range(t if from_given else 0):
            for i in range(n):
                work.x[axis * side + i] = given[i * t + axis]
        stress, size, fits.iterations[row], fits.status[row] = _fit(data, work, effort, from_given)

        turn_to_principal_axes(work, n, 30)
        fix_signs(work, n)
        fits.stress[row], unit = np.sqrt(stress), np.sqrt(data.pairs / size)
        for axis in range(t):
            for i in range(n):
                fits.coordinates[(row * n + i) * t + axis] = work.x[axis * side + i] * unit


@kernel
def _reset(data: Data, work: Work) -> None:
    """Undo what the last fit did to the order of ties and to the regression's memory."""
    forget(data.order, work.memory, data.pairs)
    for tie in range(data.order.small_count):
        for at in range(data.order.small[2 * tie], data.order.small[2 * tie + 1]):
            work.ends[at] = data.ends[at]
            if data.weighted:
                work.weight[at] = data.weight[at]
    for at in range(0, work.size, 8):
        store(work.x, at, filled(0.0, 8))


@inlined
def _fit(data: Data, work: Work, effort: Effort, given: bool) -> tuple[float, float, int, int]:
    """Leave the best map of all attempts in x. Return its S², Σ w d², iterations and status.

    A given map gets one attempt more, so that the fit is never worse than where it began: it is
    scored as it is, and if the search does no better it descends without the sketch.
    """
    best, best_size, best_iterations, best_status = np.inf, 1.0, 0, 0
    last, searched = effort.attempts - 1 + given, False
    for attempt in range(-1 if given else 0, last + 1):
        iterations, known, age, limit = 0, 0, 0, effort.limit
        if attempt < 0:
            limit = 0
        elif given and attempt == last:
            if searched:
                break
            scaled_copy(work.x, work.best, 1.0, work.size)
        elif attempt % 3:
            _shake(data, work)
        else:
            _begin(data, work, effort, given and attempt == 0)
            iterations, known, age = _sketch(data, work, effort)
        stress, size, taken, status, _ = descend(data, work, True, effort.tolerance, limit - iterations, known, age)
        if stress <= best or (given and attempt == last):
            best, best_size, best_iterations, best_status = stress, size, iterations + taken, status
            searched = attempt >= 0
            scaled_copy(work.best, work.x, 1.0, work.size)
        if stress < ZERO**2 or effort.attempts == 0 or is_set(work.stop):
            break
    scaled_copy(work.x, work.best, 1.0, work.size)
    return best, best_size, best_iterations, best_status


@kernel
def _shake(data: Data, work: Work) -> None:
    """Start near the best map so far. With few pairs, exact minima lie too close for the sketch."""
    scaled_copy(work.x, work.best, 1.0, work.size)
    radius = np.sqrt(dot(work.x, 0, work.x, 0, work.t * work.side) / (data.n * work.t))
    reach = radius * 0.6 * (1 + uniform(work.random)) * min(1.0, 15 / data.n)
    for axis in range(0, work.t * work.side, work.side):
        for i in range(axis, axis + data.n):
            work.x[i] += reach * uniform(work.random)


@inlined
def _begin(data: Data, work: Work, effort: Effort, given: bool) -> None:
    """Scatter the points and warm them up, or nudge a given map off its saddle points.

    The warm-up takes Guttman steps with momentum towards a fixed curve, on distances blurred by a
    falling amount. Blur lets points pass through one another. Its height and length differ from
    start to start, because no one choice suits all data.
    """
    x, velocity, t, side = work.x, work.direction, work.t, work.side
    for axis in range(0, t * side, side):
        noise = 0.1 if not given else 0.01 if dot(x, axis, x, axis, side) == 0 else 1e-6
        for i in range(axis, axis + data.n):
            x[i] = x[i] * given + noise * uniform(work.random)
    store(x, t * side, load(data.tiles.opening, 0, 8))
    scaled_copy(velocity, x, 0.0, work.size)
    height = _BLUR * (1 + uniform(work.random))
    rounds = 0 if given else int(_WARM_UP * (1 + 0.7 * uniform(work.random)))
    for left in range(rounds - 1, -1, -1):
        if is_set(work.stop):
            return
        sketch_pass(data, work, height * (left / rounds) ** 2, 0.0, False)
        for axis in range(0, t * side, side):
            for i in range(0, side, 8):
                pull = load(work.gradient, axis + i, 8) * load(work.ease, i, 8)
                store(velocity, axis + i, load(velocity, axis + i, 8) * _MOMENTUM - pull * _STRIDE)
        add(x, velocity, 0, 1.0, work.size)
    turn_to_principal_axes(work, data.n, 2)


@inlined
def _sketch(data: Data, work: Work, effort: Effort) -> tuple[int, int, int]:
    """Descend on the sketch, loosely while points still relocate.

    Return the iterations in all, the length of the history, and the iterations of the last descent.
    """
    iterations, known, rounds = 0, 0, effort.relocations
    while True:
        tolerance, limit = _LOOSE if rounds else effort.sketch_tolerance, (effort.limit - iterations) // 4
        stress, _, taken, status, known = descend(data, work, False, tolerance, limit, known, 0)
        iterations += taken
        if rounds == 0 or status == EXACT_FIT:
            return iterations, known, taken
        if relocate(data, work, stress, effort.strain, effort.leeway / data.n):
            rounds, known = rounds - 1, 0
        else:
            rounds = 0
