"""Splitting a table's variables into halves, and shuffling each of them.

A table's noise is in its cells, so it is real geometry among the objects: held-out pairs reward a
map for fitting it, and shuffled dissimilarities are no null. Two halves of the variables share
the structure and not the noise.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mdsflow.core.condensed import among
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.sources import PairSource
from mdsflow.stats.pair_ranks import ObjectPairs, less_remoteness, mid_ranks, pairs_of, sum_by_object, unit_length
from mdsflow.stats.sampling import Stream, random_numbers

SPLIT_OBJECTS = 100  # each split draws its own

# Set by hand on the fitting families of benchmarks/choice.
LEAST_VARIABLES = 7  # with fewer, the default sweep reaches an exact fit, and a half cannot hold four dimensions
DOMINANT_VARIABLES = 3
DOMINANT_CORRELATION = 0.98  # of their distances' ranks with those of the whole table, both shuffled
_SHUFFLED_VARIABLES = 1_000
LEAST_OBJECTS = 6  # fewer leave next to nothing once each object's remoteness is removed
_SPREAD_JITTER = 0.1  # variables within about 10% in spread change partners from split to split
_CLOSED_VARIANCE = 0.01  # of the totals, as a share of what independent variables would give them
_FARTHEST = 10.0  # median distances; an outlier beyond would swamp the rest, and a cap of 5 let uneven noise through
_TRIAL_SPLITS = 5  # of which all but one must leave objects enough


class SplitTable(NamedTuple):
    """A transformed table, ready to be split and shuffled. Threads may share one."""

    values: Array  # objects by the variables that vary, from the greatest spread to the least
    columns: Array  # where those variables stand in the whole table
    spread: Array
    measure: Callable[[Array, Array], Array]  # as `Cells.measure`
    total: float | None  # what every row adds up to, if the rows are shares of a whole
    needs_total: bool  # whether the distance is undefined for a row of zeros

    @property
    def objects(self) -> int:
        """The number of rows."""
        return len(self.values)

    @property
    def variables(self) -> int:
        """The number of variables that vary."""
        return self.columns.size


class Halves(NamedTuple):
    """The two halves' dissimilarities, among the objects that both can place."""

    pairs: ObjectPairs
    deltas: list[Array]  # NaN where none of a half's raters judged a pair

    @property
    def objects(self) -> int:
        return self.pairs.objects

    def in_common(self) -> "Halves":
        """Return the halves on the pairs that both have."""
        known = ~np.isnan(self.deltas[0] + self.deltas[1])
        pairs = ObjectPairs(self.objects, self.pairs.i[known], self.pairs.j[known])
        return Halves(pairs, [delta[known] for delta in self.deltas])


def split_table_of(source: PairSource) -> SplitTable | None:
    """Make a table ready to be split, or return None if it must be judged as a matrix.

    A map of a few variables shows those variables, correlated or not. The same holds if a few outweigh
    the rest, as when measurements in unlike units are not standardised.
    """
    cells = None if source.weighted else source.cells()  # halves would pass over the pairs' weights
    if cells is None:
        return None
    varying = np.flatnonzero(np.fmax.reduce(cells.values) > np.fmin.reduce(cells.values))
    if varying.size < LEAST_VARIABLES or len(cells.values) < LEAST_OBJECTS:
        return None
    spread = np.nanstd(cells.values[:, varying], axis=0)
    order = np.argsort(-spread, kind="stable")
    values = cells.values[:, varying[order]]
    table = SplitTable(values, varying[order], spread[order], cells.measure, _common_total(values), cells.needs_total)
    if dominance(table) >= DOMINANT_CORRELATION:
        return None
    sample = shuffling_sample(table, SPLIT_OBJECTS, seed=0)
    return table if splits_succeed(lambda rng: split(sample, rng)) else None


def splits_succeed(split: Callable[[np.random.Generator], Halves | None]) -> bool:
    """Tell whether halves can place the objects. Those of very sparse data leave nearly all without a place."""
    rng = np.random.default_rng(0)
    return sum(split(rng) is None for _ in range(_TRIAL_SPLITS)) <= 1


def dominance(table: SplitTable) -> float:
    """Return how closely the few variables of greatest spread give the order of all distances.

    The table is shuffled first, since a few variables can also speak for the rest by being correlated
    with them. The seed is fixed, so that all runs of a table are judged in the same way.
    """
    sample = shuffled(shuffling_sample(table, SPLIT_OBJECTS, seed=0), np.random.default_rng(0))
    whole = sample._replace(total=None)
    found = _distances([whole, _with_variables(whole, slice(DOMINANT_VARIABLES))])
    if found is None:
        return 0.0
    _, (from_all, from_few) = found
    return float(unit_length(mid_ranks(from_all)) @ unit_length(mid_ranks(from_few)))


def split(table: SplitTable, rng: np.random.Generator) -> Halves | None:
    """Pair the variables by spread, and deal one of each pair to each half. Return None if that leaves too little."""
    order = np.argsort(-table.spread * rng.lognormal(0, _SPREAD_JITTER, table.variables))
    tosses = rng.integers(2, size=(table.variables + 1) // 2)
    sides = np.column_stack([tosses, 1 - tosses]).ravel()[: table.variables]
    parts = [_with_variables(table, np.sort(order[sides == side])) for side in (0, 1)]
    found = _distances(parts)
    return None if found is None else Halves(*found)


def shared_signal(halves: Halves) -> float:
    """Return the rank correlation of the halves' dissimilarities, in standard errors of chance. It needs no map.

    Remoteness is removed from the squares, where the noise of two objects adds up, and so it goes entirely.
    """
    halves = halves.in_common()
    relative = (delta / np.median(delta[delta > 0]) for delta in halves.deltas)
    squares = (np.square(np.minimum(delta, _FARTHEST)) for delta in relative)
    first, second = (unit_length(mid_ranks(less_remoteness(square, halves.pairs))) for square in squares)
    degrees_of_freedom = halves.pairs.i.size - halves.objects
    return float(first @ second * np.sqrt(degrees_of_freedom))


def sampled(table: SplitTable, most: int, rng: np.random.Generator) -> SplitTable:
    if table.objects <= most:
        return table
    return table._replace(values=table.values[rng.choice(table.objects, most, replace=False)])


def shuffling_sample(table: SplitTable, objects: int, seed: int) -> SplitTable:
    """Return the same objects for every item, with the variables of greatest spread, which no shuffle changes."""
    widest = _with_variables(table, slice(_SHUFFLED_VARIABLES))
    return sampled(widest, objects, random_numbers(seed, Stream.TABLE_SAMPLE))


def shuffled(table: SplitTable, rng: np.random.Generator) -> SplitTable:
    return table._replace(values=rng.permuted(table.values, axis=0))


def dissimilarities_of(table: SplitTable) -> Dissimilarities | None:
    found = _distances([table])
    if found is None:
        return None
    pairs, (delta,) = found
    return Dissimilarities(delta, ("",) * pairs.objects)


def _common_total(values: Array) -> float | None:
    """Return the total of the rows if they are proportions, percentages or rarefied counts, rounded or not."""
    if not np.all(values >= 0):
        return None
    totals = values.sum(axis=1)
    is_closed = totals.var() < _CLOSED_VARIANCE * values.var(axis=0).sum()
    return float(totals.mean()) if is_closed else None


def _with_variables(table: SplitTable, chosen: Array | slice) -> SplitTable:
    return table._replace(values=table.values[:, chosen], columns=table.columns[chosen], spread=table.spread[chosen])


def _distances(parts: list[SplitTable]) -> tuple[ObjectPairs, list[Array]] | None:
    """Return each part's distances among the objects that every part can place.

    An object is left out if it is empty in a part, or has no defined distance there. Any other
    undefined distance takes the median. Return None if too few objects are left, or nothing differs.
    """
    filled = np.all([_filled_rows(part) for part in parts], axis=0)
    n = int(filled.sum())
    if n < LEAST_OBJECTS:
        return None
    with np.errstate(all="ignore"):
        deltas = [part.measure(_closed(part.values[filled], part.total), part.columns) for part in parts]

    pairs = pairs_of(n)
    if not all(np.isfinite(delta).all() for delta in deltas):
        placed = np.flatnonzero(np.all([sum_by_object(np.isfinite(delta), pairs) > 0 for delta in deltas], axis=0))
        if placed.size < LEAST_OBJECTS:
            return None
        deltas = [_gaps_filled(among(delta, placed, n)) for delta in deltas]
        pairs = pairs_of(placed.size)
    return (pairs, deltas) if all(np.ptp(delta) > 0 for delta in deltas) else None


def _filled_rows(table: SplitTable) -> Array:
    if table.needs_total or table.total is not None:
        return np.asarray(table.values.any(axis=1))
    return np.ones(table.objects, dtype=bool)


def _closed(values: Array, total: float | None) -> Array:
    """Bring shares back to their total. Otherwise what one half gains the other loses, and noise is shared."""
    if total is None:
        return values
    return values / values.sum(axis=1, keepdims=True) * total


def _gaps_filled(delta: Array) -> Array:
    known = np.isfinite(delta)
    return np.where(known, delta, np.median(delta[known]) if known.any() else 0.0)
