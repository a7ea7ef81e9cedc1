"""Rows from the workers, gathered into the Dataset."""

import numpy as np
import xarray as xr

from mdsflow.core.types import STATUSES
from mdsflow.distances.stacks import StackSource
from mdsflow.results.variables import declared, words
from mdsflow.stats.best_start import best_start
from mdsflow.stats.collapse import Collapse, ShepardSample, find_collapse
from mdsflow.stats.pair_ranks import mid_ranks, unit_length
from mdsflow.stats.procrustes import count_same_maps
from mdsflow.tasks.costs import ProblemSize
from mdsflow.tasks.job import Job
from mdsflow.tasks.schedule import Schedule
from mdsflow.tasks.work import Rows

# A start has reached the best stress if it is within this share of it, plus the stress of an exact fit.
_NEAR_BEST = 1.001
_EXACT = 1e-5


def assemble(job: Job, schedule: Schedule) -> tuple[xr.Dataset, dict[int, Collapse]]:
    """Return every fit with what can be said of the best in each dimensionality, and how any of those collapsed."""
    size = schedule.plan.size
    dimensions = list(schedule.plan.counts["fit"])
    starts = schedule.plan.counts["fit"][dimensions[0]]

    embedding = np.full((len(dimensions), starts, size.n, max(dimensions)), np.nan)
    by_dimensions = []
    collapses = {}
    for place, t in enumerate(dimensions):
        fits = schedule.rows("fit", t)
        residuals = {name: column[0] for name, column in schedule.rows("residuals", t).items()}
        embedding[place, ..., :t] = fits["coordinates"]
        best = best_start(fits["stress"], fits["status"])
        sample = ShepardSample(residuals["i"], residuals["j"], residuals["dissimilarity"], residuals["distance"])
        if collapse := find_collapse(fits["coordinates"][best], sample):
            collapses[t] = collapse
        by_dimensions.append(_described(fits, best, residuals, collapse, size))

    values = {name: np.array([row[name] for row in by_dimensions]) for name in by_dimensions[0]}
    values |= {"embedding": embedding, "shepard_dissimilarity": residuals["dissimilarity"]}
    coords = {
        "dimensions": dimensions,
        "start": np.arange(starts),
        "object": words(job.source.labels),
        "component": np.arange(1, max(dimensions) + 1),
    }
    attrs = job.method._asdict() | {
        "pairs": size.pairs,
        "weighted": int(size.weighted),
        "first_start": "classical" if job.initial is None else "given",
    }
    if not isinstance(job.source, StackSource):
        del attrs["combine"]
    return xr.Dataset(declared(values), coords, attrs), collapses


def _described(
    fits: Rows, best: int, residuals: Rows, collapse: Collapse | None, size: ProblemSize
) -> dict[str, object]:
    """Return the variables of one dimensionality."""
    maps, stress = fits["coordinates"], fits["stress"]
    spearman = unit_length(mid_ranks(residuals["dissimilarity"])) @ unit_length(mid_ranks(residuals["distance"]))
    return {
        "stress": stress,
        "iterations": fits["iterations"],
        "status": words(STATUSES)[fits["status"]],
        "best_start": best,
        "reached_best": np.count_nonzero(stress <= _NEAR_BEST * stress[best] + _EXACT),
        "same_map": count_same_maps(maps, best),
        "underdetermined": not size.is_determined(maps.shape[-1]),
        "collapsed": collapse is not None,
        "clump": np.full(size.n, -1) if collapse is None else collapse.clump,
        "object_stress": residuals["object_stress"],
        "rank_error": 1 - max(float(spearman), 0.0) ** 2,
        "shepard_distance": residuals["distance"],
        "shepard_disparity": residuals["disparity"],
    }
