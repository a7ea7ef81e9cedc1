"""Rows from the workers, gathered into the Dataset."""

import numpy as np
import xarray as xr

from mdsflow.core.types import STATUSES, Array
from mdsflow.distances.stacks import StackSource
from mdsflow.results.schema import declared, words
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


def assemble(job: Job, schedule: Schedule, shown: Array | None = None) -> tuple[xr.Dataset, dict[int, Collapse]]:
    """Return every fit with what can be said of the best in each dimensionality, and how any of those collapsed.

    With `shown`, the result's `object` is only those of the fitted objects.
    """
    size = schedule.plan.size
    objects = slice(None) if shown is None else shown
    labels = words(job.source.labels)[objects]
    dimensions = list(schedule.plan.counts["fit"])
    starts = schedule.plan.counts["fit"][dimensions[0]]

    embedding = np.full((len(dimensions), starts, labels.size, max(dimensions)), np.nan)
    by_dimensions = []
    collapses = {}
    for place, t in enumerate(dimensions):
        fits = schedule.rows("fit", t)
        residuals = {name: column[0] for name, column in schedule.rows("residuals", t).items()}
        embedding[place, ..., :t] = fits["coordinates"][:, objects]
        best = best_start(fits["stress"], fits["status"])
        sample = ShepardSample(residuals["i"], residuals["j"], residuals["dissimilarity"], residuals["distance"])
        if collapse := find_collapse(fits["coordinates"][best], sample, is_sparse=size.is_listed):
            collapses[t] = collapse
        by_dimensions.append(_described(fits, best, residuals, collapse, size))

    values = {name: np.array([row[name] for row in by_dimensions]) for name in by_dimensions[0]}
    values |= {"embedding": embedding, "shepard_dissimilarity": residuals["dissimilarity"]}
    if shown is not None:
        shares = values["object_stress"][:, shown]
        totals = shares.sum(axis=1, keepdims=True)
        values |= {"clump": values["clump"][:, shown], "object_stress": shares / np.where(totals > 0, totals, 1)}
    coords = {
        "dimensions": dimensions,
        "start": np.arange(starts),
        "object": labels,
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
