"""The tasks that take a sample's best maps to all objects. One block serves every dimensionality, to share its δ."""

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from mdsflow.config.settings import Sweep
from mdsflow.core import sampled
from mdsflow.core.radius import radius_of
from mdsflow.core.types import Array
from mdsflow.stats.best_start import best_start
from mdsflow.stats.population import AnchorMap, Population, anchor_map, placed_block, refining_pairs
from mdsflow.tasks.costs import ProblemSize, placing_seconds
from mdsflow.tasks.job import Job
from mdsflow.tasks.work import Task

if TYPE_CHECKING:
    from mdsflow.tasks.schedule import Schedule


def sample_map(schedule: "Schedule", dimensions: list[int]) -> AnchorMap:
    """Return the sample's best map in one dimensionality, with its regression."""
    (t,) = dimensions
    fits, residuals = schedule.rows("fit", t), schedule.rows("residuals", t)
    best = best_start(fits["stress"], fits["status"])
    points = fits["coordinates"][best]
    radius = radius_of(points)
    stress = np.array(fits["stress"][best])
    delta, disparity = residuals["dissimilarity"][0], residuals["disparity"][0]
    return AnchorMap(points / radius, stress, delta, disparity / radius, limits=np.empty(0), correction=np.empty(0))


def anchor_maps(schedule: "Schedule", dimensions: list[int]) -> tuple[Array, ...]:
    """Return the fields of the anchors' map in each dimensionality, one map after another."""
    return tuple(schedule.rows("anchors", t)[field][0] for t in dimensions for field in AnchorMap._fields)


def settle_anchors(job: Job, task: Task, _stop: Array) -> tuple[Array, ...]:
    """Find the anchors' map and its correction in one dimensionality."""
    population = cast(Population, job.population)
    blocks = job.shared("refining pairs", lambda: refining_pairs(population))
    return tuple(field[None] for field in anchor_map(population, AnchorMap(*task.given), blocks))


def place_blocks(job: Job, task: Task, stop: Array) -> tuple[Array]:
    """Place some blocks of objects in every dimensionality."""
    fields = len(AnchorMap._fields)
    maps = [AnchorMap(*task.given[first : first + fields]) for first in range(0, len(task.given), fields)]
    return (np.array([placed_block(cast(Population, job.population), maps, block, stop) for block in task.items]),)


def block_counts(size: ProblemSize, _sweep: Sweep) -> dict[int, int]:
    """Return how many blocks hold all objects."""
    return {0: math.ceil(size.population / sampled.BLOCK_OBJECTS)} if size.population else {}


def anchors_seconds(size: ProblemSize, _t: int) -> float:
    """Estimate the refining in one dimensionality. Its steps cost about four placings."""
    return 4 * placing_seconds(min(size.population, sampled.REFINED_OBJECTS), sampled.REFINING_PARTNERS)


def block_seconds(size: ProblemSize, _t: int) -> float:
    """Estimate one block."""
    objects = min(size.population, sampled.BLOCK_OBJECTS)
    return size.maps * placing_seconds(objects, sampled.anchor_count(size.n, size.population))
