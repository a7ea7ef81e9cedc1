"""The tasks of a stack of raters: INDSCAL's fits, and how well the best map fits each rater."""

from typing import TYPE_CHECKING, cast

import numpy as np

from mdsflow.core.types import Array
from mdsflow.distances.stacks import StackSource
from mdsflow.stats.best_start import best_start
from mdsflow.tasks.job import Job
from mdsflow.tasks.work import Task

if TYPE_CHECKING:
    from mdsflow.solver.indscal import RaterProblems
    from mdsflow.stats.table_rule import Splits
    from mdsflow.tasks.schedule import Schedule


def rater_problems(job: Job, stop: Array) -> "RaterProblems":
    """Return each rater's pairs, prepared once for all the job's tasks."""
    from mdsflow.solver.indscal import prepare_raters

    stack = cast(StackSource, job.source).stack
    mean = job.source.all_pairs()._replace(initial=job.initial)
    return job.shared("raters", lambda: prepare_raters(mean, stack, job.method, stop))


def fit_with_weights(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Fit some starts by INDSCAL."""
    from mdsflow.solver.indscal import fit_indscal

    fits, weights = fit_indscal(rater_problems(job, stop), task.group.t, task.items, stop)
    return fits.stress, fits.iterations, fits.status, fits.coordinates, weights


def split_raters(job: Job, task: Task, stop: Array) -> list["Splits"]:
    """Map two halves of the raters in every dimensionality up to the group's."""
    from mdsflow.stats.stack_evidence import split_once

    source = cast(StackSource, job.source)
    return [split_once(source, task.group.t, item, job.method.seed, stop) for item in task.items]


def shuffle_within_raters(job: Job, task: Task, objects: int, stop: Array) -> list[tuple[float, float]]:
    """Make some items of the test for structure, on so many objects."""
    from mdsflow.stats.stack_evidence import permutation_test, tested_sample

    seed = job.method.seed
    sample = job.shared("tested raters", lambda: tested_sample(cast(StackSource, job.source), objects, seed))
    return [permutation_test(sample, task.group.t, item, seed, stop) for item in task.items]


def best_map_and_weights(schedule: "Schedule", dimensions: list[int]) -> tuple[Array, Array]:
    """Return the best map in one dimensionality, and its raters' weights. Under `mean` there are none."""
    fits = schedule.rows("fit", dimensions[0])
    best = best_start(fits["stress"], fits["status"])
    return fits["coordinates"][best], fits["rater_weight"][best]


def score_raters(job: Job, task: Task, stop: Array) -> tuple[Array, Array]:
    """Return each rater's stress, and each object's share of the sum of their squares."""
    from mdsflow.solver.residuals import residuals_of
    from mdsflow.solver.stopping import raise_if_stopped

    points, weights = task.given
    stresses = []
    object_stress = np.zeros(len(points))
    for place, rater in enumerate(rater_problems(job, stop).raters):
        raise_if_stopped(stop)
        found = residuals_of(rater, points * weights[place] if weights.size else points, sample=0)
        stresses.append(found.stress)
        object_stress += found.share * found.stress**2
    return np.array([stresses]), object_stress[None] / (object_stress.sum() or 1)
