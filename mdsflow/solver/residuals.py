"""Where a map's stress comes from: by object, and for a sample of pairs."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import entry
from mdsflow.core.condensed import condensed_index
from mdsflow.core.types import Array
from mdsflow.solver.objective import TINY_SQUARE
from mdsflow.solver.pairs import INDEX_BITS, INDEX_MASK
from mdsflow.solver.problem import Problem, evaluate


class Residuals(NamedTuple):
    """One map's stress, its stress per point, and a sample of its pairs. These are evenly spaced in the order of δ."""

    stress: float
    share: Array  # of Σ w (d - d*)², by object
    i: Array  # the two objects of each pair
    j: Array
    delta: Array
    distance: Array
    disparity: Array


def residuals_of(problem: Problem, points: Array, sample: int) -> Residuals:
    """Score a map, and keep at most `sample` of its pairs."""
    data = problem.data
    points = points - points.mean(axis=0)
    unit = np.abs(points).max()
    points = np.ascontiguousarray(points / unit)
    stress, work = evaluate(problem, points)
    weight = work.weight if data.weighted else np.empty(0)
    point_stress = np.zeros(data.n)
    _sum_stress_per_point(work.objects[: data.pairs], weight, work.ratio, points, point_stress)
    share = point_stress / (point_stress.sum() or 1)

    ranks = np.linspace(0, data.pairs - 1, min(sample, data.pairs)).round().astype(np.int64)
    i, j = work.objects[ranks].view(np.uint16).reshape(-1, 2).T
    distance = unit * np.sqrt(np.square(points[i] - points[j]).sum(axis=1) + TINY_SQUARE)
    delta = problem.source.delta[condensed_index(i, j, data.n)]
    return Residuals(stress, share, i, j, delta, distance, distance * work.ratio[ranks])


@entry
def _sum_stress_per_point(objects: Array, weight: Array, ratio: Array, points: Array, point_stress: Array) -> None:
    """Add each pair's w (d - d*)² to both its objects. `ratio` is d*/d."""
    for at in range(objects.size):
        i = objects[at] & INDEX_MASK
        j = objects[at] >> INDEX_BITS
        square = TINY_SQUARE
        for axis in range(points.shape[1]):
            square += (points[i, axis] - points[j, axis]) ** 2
        pair_stress = square * (1 - ratio[at]) ** 2
        if weight.size:
            pair_stress *= weight[at]
        point_stress[i] += pair_stress
        point_stress[j] += pair_stress
