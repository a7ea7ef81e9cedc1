"""Splitting a stack's raters into halves, each of which gives a mean matrix.

Two halves of the raters share the structure and not the errors, as two halves of a table's variables do.
"""

import numpy as np

from mdsflow.core.condensed import mean_of_raters
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.stacks import StackSource
from mdsflow.stats.halves import LEAST_OBJECTS, SPLIT_OBJECTS, Halves, splits_succeed
from mdsflow.stats.pair_ranks import pairs_of, sum_by_object
from mdsflow.stats.sampling import Stream, random_numbers

LEAST_RATERS = 4  # with fewer, a half is one rater, whose own axes and errors cannot be told apart
_LEAST_PARTNERS = 3  # that both halves must give an object, which is otherwise all but free to move
_LEAST_SHARE_PLACED = 0.5  # of the objects; a smaller part does not speak for the map


def can_split(source: StackSource) -> bool:
    """Tell whether a stack is judged by halves of its raters. If not, its mean is judged as a matrix."""
    if source.weighted or len(source.labels) < LEAST_OBJECTS:  # halves would pass over the pairs' weights
        return False
    sample = standardised_sample(source, SPLIT_OBJECTS, random_numbers(0, Stream.TABLE_SAMPLE))
    return len(sample.raters) >= LEAST_RATERS and splits_succeed(lambda rng: split(sample, rng))


def standardised_sample(source: StackSource, most: int, rng: np.random.Generator) -> StackSource:
    """Return the raters on at most so many objects, each with a mean of 0 and a variance of 1.

    It then matters little how they use the scale. A rater whose values are all equal says nothing, and is left out.
    """
    n = len(source.labels)
    if n > most:
        source = source.subset(rng.choice(n, most, replace=False))
    stack = np.where(source.all_pairs().known(), source.stack, np.nan)
    varying = np.flatnonzero(np.fmax.reduce(stack, axis=1) > np.fmin.reduce(stack, axis=1))
    stack = stack[varying]
    stack /= np.fmax.reduce(np.abs(stack), axis=1, keepdims=True)  # so that no square overflows
    stack -= np.nanmean(stack, axis=1, keepdims=True)
    stack /= np.nanstd(stack, axis=1, keepdims=True)
    return StackSource(source.labels, tuple(source.raters[place] for place in varying), stack)


def mean_dissimilarities(source: StackSource) -> Dissimilarities:
    """Return the mean of standardised raters, raised so that its least value is 0."""
    return Dissimilarities(_from_zero(source.all_pairs().delta), source.labels)


def split(source: StackSource, rng: np.random.Generator) -> Halves | None:
    """Deal standardised raters to two halves at random. Return None if the halves share too little."""
    n = len(source.labels)
    order = rng.permutation(len(source.raters))
    deltas = [mean_of_raters(source.stack[order[side::2]]) for side in (0, 1)]
    placed = _placed_objects(~np.isnan(deltas[0] + deltas[1]), n)
    count = int(placed.sum())
    if count < max(LEAST_OBJECTS, _LEAST_SHARE_PLACED * n):
        return None
    pairs = pairs_of(n)
    deltas = [_from_zero(delta[placed[pairs.i] & placed[pairs.j]]) for delta in deltas]
    halves = Halves(pairs_of(count), deltas)
    return halves if all(np.ptp(delta) > 0 for delta in halves.in_common().deltas) else None


def _from_zero(delta: Array) -> Array:
    return np.asarray(delta - np.fmin.reduce(delta))


def _placed_objects(known: Array, n: int) -> Array:
    """Tell which objects are in the largest group that these pairs link, each to several others."""
    placed = np.ones(n, bool)
    if known.all():
        return placed

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = pairs_of(n)
    while (loose := placed & (sum_by_object(known, pairs) < _LEAST_PARTNERS)).any():
        placed &= ~loose
        known = known & placed[pairs.i] & placed[pairs.j]
    links = coo_array((known[known], (pairs.i[known], pairs.j[known])), shape=(n, n))
    _, group = connected_components(links, directed=False)
    return np.asarray(placed & (group == np.bincount(group).argmax()))
