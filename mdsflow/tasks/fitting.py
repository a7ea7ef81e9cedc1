"""The main tasks: fitting the starts, and finding the residuals of the best."""

from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.types import Array
from mdsflow.distances.list_source import ListSource
from mdsflow.tasks import lists, raters
from mdsflow.tasks.job import Job
from mdsflow.tasks.work import Task, columns_of

if TYPE_CHECKING:
    from mdsflow.solver.problem import Problem
    from mdsflow.tasks.schedule import Schedule

_SHEPARD_PAIRS = 2_500


def fit_starts(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Fit some starts."""
    from mdsflow.solver.problem import fit

    if job.method.combine == "indscal":
        return raters.fit_with_weights(job, task, stop)
    if isinstance(job.source, ListSource):
        fits = lists.fit_starts(job, task, stop)
    else:
        fits = fit(_problem(job, stop), task.group.t, task.items, stop)
    return fits.stress, fits.iterations, fits.status, fits.coordinates, np.empty((len(task.items), 0))


def best_map(schedule: "Schedule", dimensions: list[int]) -> tuple[Array]:
    """Return the best map in one dimensionality."""
    points, _ = raters.best_map_and_weights(schedule, dimensions)
    return (points,)


def find_residuals(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Find where the best map's stress comes from."""
    from mdsflow.solver.residuals import residuals_of

    if isinstance(job.source, ListSource):
        found = lists.residuals_of(job, task.given[0], _SHEPARD_PAIRS)
    else:
        found = residuals_of(_problem(job, stop), task.given[0], _SHEPARD_PAIRS)
    return columns_of([(found.share, found.i, found.j, found.delta, found.distance, found.disparity)])


def _problem(job: Job, stop: Array) -> "Problem":
    from mdsflow.solver.problem import prepare

    return job.shared(
        "problem", lambda: prepare(job.source.all_pairs()._replace(initial=job.initial), job.method, stop)
    )
