"""The tasks of a sparse list of pairs, whose every start fits all objects."""

from typing import TYPE_CHECKING, cast

import numpy as np

from mdsflow.core.pair_list import PairList
from mdsflow.core.types import Array, Fits
from mdsflow.distances.list_source import ListSource
from mdsflow.stats.list_rule import held_out_errors, split_pairs
from mdsflow.tasks.job import Job
from mdsflow.tasks.work import Task

if TYPE_CHECKING:
    from mdsflow.solver.residuals import Residuals
    from mdsflow.stats.list_fit import ListProblem


def fit_starts(job: Job, task: Task, stop: Array) -> Fits:
    """Fit some starts."""
    problem = _problem(job)
    fits = [problem.fit(task.group.t, start, stop, job.initial) for start in task.items]
    return Fits(*map(np.concatenate, zip(*fits, strict=True)))


def residuals_of(job: Job, points: Array, shepard_pairs: int) -> "Residuals":
    """Find where a map's stress comes from."""
    from mdsflow.stats.list_residuals import ListScorer

    return ListScorer(_pairs(job), job.method, _problem(job).data).residuals(points, shepard_pairs)


def predict_held_out(job: Job, task: Task, stop: Array) -> tuple[Array]:
    """Fit a start without the held-out pairs, and return its errors on those."""
    from mdsflow.stats.list_fit import ListProblem

    fitted, held_out = job.shared("split list", lambda: split_pairs(_pairs(job), job.method.seed))
    problem = job.shared("list without held-out pairs", lambda: ListProblem(fitted, job.method))
    fits = [problem.fit(task.group.t, start, stop) for start in task.items]
    return (np.array([held_out_errors(fit.coordinates[0], held_out) for fit in fits]),)


def _pairs(job: Job) -> PairList:
    return cast(ListSource, job.source).pairs


def _problem(job: Job) -> "ListProblem":
    from mdsflow.stats.list_fit import ListProblem

    return job.shared("list", lambda: ListProblem(_pairs(job), job.method))
