"""Fitting resamples from the best maps. Each refit is a pure function of its arguments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdsflow.core.evidence import FEW_OBJECTS
from mdsflow.core.radius import radius_of
from mdsflow.core.types import Array, Method
from mdsflow.distances.sources import PairSource
from mdsflow.solver.indscal import Indscal, RaterProblems
from mdsflow.solver.pairs import rank_pairs
from mdsflow.solver.starts import run_starts
from mdsflow.solver.state import PairData, pair_data_of, workspace_for
from mdsflow.stats.best_start import best_start
from mdsflow.stats.regions import drawn_units

# Other data may have their best map in another minimum. Refits that never left the first one held the truth
# as seldom as 80% of the time in benchmarks/regions.py, for 15 objects under `ratio`.
_RANDOM_STARTS = 2


class BestMap(NamedTuple):
    """Where the refits in one dimensionality begin."""

    points: Array
    weights: Array  # of each rater under INDSCAL, and otherwise empty


def refits_of(
    source: PairSource,
    maps: Sequence[BestMap],
    method: Method,
    items: Sequence[int],
    stop: Array,
    raters: RaterProblems | None = None,
) -> list[Array]:
    """Return each map's refits, over (resample, object, axis), with a radius near 1. With `raters`, by INDSCAL.

    An object is NaN where a draw leaves it too few pairs to hold it, as when none of its species is drawn.
    """
    n = len(source.labels)
    starts = [best.points / (np.sqrt(2) * radius_of(best.points)) for best in maps]  # the solver's mean d² of 1
    # Half precision is finer than the solver's tolerance, and these maps would otherwise be most of a small store.
    refits = [np.full((len(items), *points.shape), np.nan, np.float16) for points in starts]
    indscals = [Indscal(raters, points.shape[1], stop) for points in starts] if raters else []
    for row, item in enumerate(items):
        units = drawn_units(source.variables, method.seed, item)
        ranking = rank_pairs(source.draw(units).all_pairs(), stop)
        if ranking.delta.size == 0 or ranking.delta[0] == ranking.delta[-1]:
            continue
        if indscals:
            times = np.bincount(units, minlength=source.variables)
            found = [
                own.refit(*best, times).points / radius_of(best.points)
                for own, best in zip(indscals, maps, strict=True)
            ]
        else:
            data = pair_data_of(ranking, n, method)
            found = [_searched(data, points, method, item, stop) for points in starts]
        partners = np.bincount(ranking.objects[: ranking.delta.size].ravel(), minlength=n)
        for refit, points in zip(refits, found, strict=True):
            is_held = partners >= points.shape[1]
            refit[row, is_held] = points[is_held]
    return refits


def _searched(data: PairData, points: Array, method: Method, item: int, stop: Array) -> Array:
    """Return the fit from a map or, among few objects, that of a random start if it is better."""
    others = _RANDOM_STARTS if data.n <= FEW_OBJECTS else 0
    starts = [0, *range(1 + item * others, 1 + (item + 1) * others)]
    fits = run_starts(data, workspace_for(data, points.shape[1], stop), method, starts, attempts=1, initial=points)
    return np.asarray(fits.coordinates[best_start(fits.stress, fits.status)])
