"""Where a map's stress comes from: by object, and for a sample of pairs."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.condensed import condensed_index
from mdsflow.core.types import Array
from mdsflow.solver.jit import entry
from mdsflow.solver.objective import FLOOR
from mdsflow.solver.problem import Problem, evaluate


class Residuals(NamedTuple):
    """One map, examined. The sample is evenly spaced in the order of δ."""

    stress: float
    share: Array  # of Σ w (d - d*)², by object
    delta: Array
    distance: Array
    disparity: Array


def residuals_of(problem: Problem, points: Array, sample: int) -> Residuals:
    """Score a map, and keep at most `sample` of its pairs."""
    data, points = problem.data, points - points.mean(axis=0)
    unit = np.abs(points).max()
    points = np.ascontiguousarray(points / unit)
    stress, work = evaluate(problem, points)
    misfit = np.zeros(data.n)
    _blame(work.ends[: data.pairs], work.weight if data.weighted else np.empty(0), work.ratio, points, misfit)

    ranks = np.linspace(0, data.pairs - 1, min(sample, data.pairs)).round().astype(np.int64)
    ends = work.ends[ranks].view(np.uint16).reshape(-1, 2)
    distance = unit * np.sqrt(np.square(points[ends[:, 0]] - points[ends[:, 1]]).sum(axis=1) + FLOOR)
    delta = problem.source.delta[condensed_index(ends[:, 0], ends[:, 1], data.n)]
    return Residuals(stress, misfit / (misfit.sum() or 1), delta, distance, distance * work.ratio[ranks])


@entry
def _blame(ends: Array, weight: Array, ratio: Array, points: Array, misfit: Array) -> None:
    for at in range(ends.size):
        i, j, square = ends[at] & 0xFFFF, ends[at] >> 16, FLOOR
        for axis in range(points.shape[1]):
            square += (points[i, axis] - points[j, axis]) ** 2
        share = square * (1 - ratio[at]) ** 2 * (weight[at] if weight.size else 1.0)
        misfit[i] += share
        misfit[j] += share
