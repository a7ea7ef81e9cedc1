"""INDSCAL: one map for several raters, each with a weight on every axis and a regression of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.pointers import RECORD_BYTES
from mdsflow.core.compiling.simd import WIDTH, aligned_zeros
from mdsflow.core.condensed import mean_of_raters
from mdsflow.core.types import Array, Dissimilarities, Fits, Method
from mdsflow.solver.indscal_kernels import Raters, descend_with_weights, enter_rater
from mdsflow.solver.problem import Problem, fit, prepare, prepare_exact
from mdsflow.solver.state import workspace_for
from mdsflow.solver.stopping import NEVER, raise_if_stopped

# Empirical, on helm and planted stacks.
_WEIGHT_STEP = 4.0  # times the raters and the axes, over the pairs
_TOLERANCE_SHARE = 0.01  # of `tolerance`: turning the axes gains little in each step, and they must end right


@dataclass(frozen=True)
class RaterProblems:
    """Each rater's pairs made ready for the kernels. Threads may share one."""

    raters: tuple[Problem, ...]
    mean: Problem  # of the raters' δ, each brought to the scale of the plain mean, so that none outweighs the rest


class WeightedMap(NamedTuple):
    """One fit. A rater's own map is `points * weights[rater]`."""

    stress: float  # the root mean square of the raters'
    iterations: int
    status: int
    points: Array
    weights: Array


def prepare_raters(mean: Dissimilarities, stack: Array, method: Method, stop: Array = NEVER) -> RaterProblems:
    """Sort the pairs of each rater, who has a row of the stack. The mean matrix brings labels and weights."""
    raters = tuple(prepare_exact(mean._replace(delta=delta), method, stop) for delta in stack)
    balanced = mean_of_raters(stack / np.array([[rater.rms] for rater in raters]))
    balanced *= np.nanmean(mean.delta) / np.nanmean(balanced)
    return RaterProblems(raters, prepare(mean._replace(delta=balanced), method, stop))


class Indscal:
    """One thread's room for fits in t dimensions."""

    def __init__(self, problems: RaterProblems, t: int, stop: Array = NEVER) -> None:
        mean, count = problems.mean.data, len(problems.raters)
        self._problems = problems
        self._work = workspace_for(mean, t, stop, aligned_zeros(WIDTH), coefficients=count * t)._replace(
            coefficient_step_size=_WEIGHT_STEP * count * t / mean.pairs
        )
        self._points = self._work.x[: t * self._work.stride].reshape(t, -1)[:, : mean.n].T
        self._weights = self._work.x[t * self._work.stride :][: count * t].reshape(count, t)

        d = aligned_zeros(mean.pairs + WIDTH)  # raters are scored in turn, so one array serves all
        self._own_work = [workspace_for(rater.data, t, stop, d) for rater in problems.raters]
        self._raters = Raters(count, aligned_zeros(count * RECORD_BYTES, np.uint8), np.empty(count), mean)
        for place, (rater, work) in enumerate(zip(problems.raters, self._own_work, strict=True)):
            enter_rater(self._raters.records, place, rater.data, work)

    def fit(self, start: int, points: Array) -> WeightedMap:
        """Fit one start from its map of the mean matrix, which every start but 0 first turns at random."""
        t = self._work.t
        if start != 0:
            rng = np.random.default_rng([self._problems.mean.method.seed, t, start])
            points = points @ np.linalg.qr(rng.standard_normal((t, t)))[0]
        found = self._descend(points, 1.0, fixes_signs=True)
        order = np.argsort(-np.square(found.points).sum(axis=0), kind="stable")
        return found._replace(points=found.points[:, order], weights=found.weights[:, order])

    def refit(self, points: Array, weights: Array, times_drawn: Array) -> WeightedMap:
        """Descend from a fit with each rater counted so many times. The axes keep their order and their signs."""
        return self._descend(points, weights, times_drawn)

    def stress_of(self, points: Array, weights: Array) -> float:
        """Return the stress of a map with its weights."""
        return self._descend(points, weights, limit=0).stress

    def _descend(
        self,
        points: Array,
        weights: Array | float,
        times_drawn: Array | None = None,
        limit: int | None = None,
        *,
        fixes_signs: bool = False,
    ) -> WeightedMap:
        mean, share = self._problems.mean, self._raters.share
        share[:] = 1 if times_drawn is None else times_drawn
        share /= share.sum()
        points = points - points.mean(axis=0)
        points = points / np.abs(points).max()
        self._work.x[:] = 0
        self._points[:] = points / _rms_distance(points)
        self._weights[:] = weights
        stress2, iterations, status = descend_with_weights(
            self._raters,
            self._work,
            mean.method.tolerance * _TOLERANCE_SHARE,
            mean.method.max_iterations if limit is None else limit,
            fixes_signs,
        )
        raise_if_stopped(self._work.stop)
        points, weights = _in_standard_form(self._points, self._weights, share)
        return WeightedMap(float(np.sqrt(stress2)), iterations, status, points * mean.rms, weights)


def fit_indscal(problems: RaterProblems, t: int, starts: Sequence[int], stop: Array = NEVER) -> tuple[Fits, Array]:
    """Fit these starts in t dimensions. Return them, and their weights over (start, rater, axis)."""
    mean_maps = fit(problems.mean, t, starts, stop).coordinates
    indscal = Indscal(problems, t, stop)
    found = [indscal.fit(start, points) for start, points in zip(starts, mean_maps, strict=True)]
    stress, iterations, status, points, weights = map(np.array, zip(*found, strict=True))
    return Fits(np.array(starts), stress, iterations.astype(np.int32), status.astype(np.int8), points), weights


def _in_standard_form(points: Array, weights: Array, share: Array) -> tuple[Array, Array]:
    """Settle the scales that stress leaves open.

    The common map and every rater's own get a mean d² of 1, and each axis's weights a mean square of 1.
    """
    lengths = np.linalg.norm(points, axis=0)
    own_variance = np.square(weights * lengths)
    own_variance /= own_variance.sum(axis=1, keepdims=True)
    common_variance = share @ own_variance
    is_used = common_variance > 0
    weights = np.sqrt(np.divide(own_variance, common_variance, out=np.ones(weights.shape), where=is_used))
    points = points * np.divide(np.sqrt(common_variance), lengths, out=np.zeros(lengths.size), where=is_used)
    return points / _rms_distance(points), weights


def _rms_distance(centred: Array) -> float:
    return float(np.sqrt(2 * np.square(centred).sum() / (len(centred) - 1)))
