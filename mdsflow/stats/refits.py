"""Fitting resamples from the best maps. Each refit is a pure function of its arguments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdsflow.core.radius import radius_of
from mdsflow.core.types import Array, Method
from mdsflow.distances.sources import PairSource
from mdsflow.solver.indscal import Indscal, RaterProblems
from mdsflow.solver.pairs import rank_pairs
from mdsflow.solver.starts import run_starts
from mdsflow.solver.state import PairData, pair_data_of, workspace_for
from mdsflow.stats.regions import drawn_units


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
    """Return each map's refits, over (resample, object, axis), in no particular scale. With `raters`, by INDSCAL.

    An object is NaN where a draw leaves it too few pairs to hold it, as when none of its species is drawn.
    """
    n = len(source.labels)
    starts = [best.points / (np.sqrt(2) * radius_of(best.points)) for best in maps]  # the solver's mean d² of 1
    refits = [np.full((len(items), *points.shape), np.nan) for points in starts]
    indscals = [Indscal(raters, points.shape[1], stop) for points in starts] if raters else []
    has_line = any(points.shape[1] == 1 for points in starts)
    for row, item in enumerate(items):
        units = drawn_units(source.variables, method.seed, item)
        ranking = rank_pairs(source.draw(units).all_pairs(), stop)
        if ranking.delta.size == 0 or ranking.delta[0] == ranking.delta[-1]:
            continue
        if indscals:
            times = np.bincount(units, minlength=source.variables)
            found = [own.refit(*best, times).points for own, best in zip(indscals, maps, strict=True)]
        else:
            data = pair_data_of(ranking, n, method, with_tiles=has_line)
            found = [_descended(data, points, method, stop) for points in starts]
        partners = np.bincount(ranking.objects[: ranking.delta.size].ravel(), minlength=n)
        for refit, points in zip(refits, found, strict=True):
            is_held = partners >= points.shape[1]
            refit[row, is_held] = points[is_held]
    return refits


def _descended(data: PairData, points: Array, method: Method, stop: Array) -> Array:
    """Descend from a map. On a line no step lets two points pass, so there the whole search is needed."""
    t = points.shape[1]
    attempts = 1 if t == 1 else 0
    return np.asarray(run_starts(data, workspace_for(data, t, stop), method, [0], attempts, points).coordinates[0])
