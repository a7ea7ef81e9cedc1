"""Ranks of the values on all the pairs of some objects, made ready to be correlated."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.condensed import pair_count
from mdsflow.core.types import Array

_ROUNDING = 1e-6  # centred ranks shorter than this are rounding error


class ObjectPairs(NamedTuple):
    """The two objects of each pair, in condensed order. Some pairs may be left out."""

    objects: int
    i: Array
    j: Array


def pairs_of(n: int) -> ObjectPairs:
    return ObjectPairs(n, *np.triu_indices(n, 1))


def sum_by_object(values: Array, pairs: ObjectPairs) -> Array:
    sums = np.bincount(pairs.i, values, pairs.objects) + np.bincount(pairs.j, values, pairs.objects)
    return sums.astype(np.float64, copy=False)


def mid_ranks(values: Array) -> Array:
    """Return ranks about their mean. Ties share theirs."""
    _, tie, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts + values.size) / 2)[tie]


def unit_length(ranks: Array) -> Array:
    """Scale centred ranks to length 1, so that a dot product is a correlation."""
    length = np.linalg.norm(ranks)
    return ranks / length if length > _ROUNDING else np.zeros_like(ranks)


def less_remoteness(values: Array, pairs: ObjectPairs) -> Array:
    """Take from each pair what is due to its two objects being far from all others: Székely and Rizzo's U-centring.

    A noisy object is remote in both halves, which says nothing about which objects are alike.
    """
    values = values - values.mean()
    partners: int | Array = pairs.objects - 1
    if values.size < pair_count(pairs.objects):
        partners = sum_by_object(np.ones(values.size), pairs)
    remoteness = sum_by_object(values, pairs) / (partners - 1)
    return values - remoteness[pairs.i] - remoteness[pairs.j]


def centred_ranks(values: Array, pairs: ObjectPairs) -> Array:
    """Rank first, since an ordinal map keeps only the order of the dissimilarities."""
    return unit_length(less_remoteness(mid_ranks(values), pairs))
