"""The task that refits draws of the variables or raters. One draw serves every dimensionality, to share its δ."""

from typing import TYPE_CHECKING

import numpy as np

from mdsflow.config.settings import Sweep
from mdsflow.core import resampling
from mdsflow.core.records import nearest_to_two
from mdsflow.core.types import Array
from mdsflow.distances.sources import PairSource, TableSource
from mdsflow.tasks.choosing import considered_dimensions, judgement
from mdsflow.tasks.job import Job
from mdsflow.tasks.raters import best_map_and_weights, rater_problems
from mdsflow.tasks.work import Task

if TYPE_CHECKING:
    from mdsflow.tasks.schedule import Schedule


def resample_count(source: PairSource, sweep: Sweep, objects: int) -> int:
    """Return how many resamples a run makes of so many objects, of which the source may be a sample."""
    is_whitened = isinstance(source, TableSource) and not source.distance.splittable
    if source.variables < resampling.LEAST_UNITS or is_whitened:
        return 0
    if sweep.resamples is not None:
        return sweep.resamples
    return resampling.USUAL_RESAMPLES if sweep.select and objects <= resampling.MOST_USUAL_OBJECTS else 0


def maps_to_refit(schedule: "Schedule", _dimensions: list[int]) -> tuple[Array, ...]:
    """Return the best map and its raters' weights in the chosen dimensionality and in two, one after another.

    Where none is chosen, the fitted one nearest to two is shown, and so it is taken.
    """
    sweep = schedule.plan.sweep
    judged = judgement(schedule)
    if sweep.select and not (judged and judged.structure == "none"):
        chosen = considered_dimensions(schedule, judged)
    else:
        chosen = nearest_to_two(sweep.dimensions)
    wanted = [t for t in sweep.dimensions if t in (chosen, 2)]
    return tuple(part for t in wanted for part in best_map_and_weights(schedule, [t]))


def refit_draws(job: Job, task: Task, stop: Array) -> tuple[Array, Array]:
    """Return the dimensionalities of some resamples, and their maps side by side."""
    from mdsflow.stats.refits import BestMap, refits_of

    maps = [BestMap(*parts) for parts in zip(task.given[::2], task.given[1::2], strict=True)]
    raters = rater_problems(job, stop) if job.method.combine == "indscal" else None
    refits = refits_of(job.source, maps, job.method, task.items, stop, raters)
    dimensions = np.tile([best.points.shape[1] for best in maps], (len(task.items), 1))
    return dimensions, np.concatenate(refits, axis=2)
