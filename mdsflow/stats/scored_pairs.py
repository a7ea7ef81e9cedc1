"""A matrix's known pairs, with the ranks of their dissimilarities."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from mdsflow.core.condensed import objects_at
from mdsflow.core.types import Array, Dissimilarities

NEGLIGIBLE = 1e-9  # keeps ratios finite where a fit is exact
_TIE_DIGITS = 12  # values that agree this far are tied, as in the solver


class ScoredPairs(NamedTuple):
    """The known pairs of a sample."""

    objects: int
    place: Array  # in the condensed array
    i: Array
    j: Array
    weight: Array  # of mean 1
    rank: Array  # of δ, between 0 and 1
    score: Array  # the normal score of that rank, standardised


def scored_pairs(sample: Dissimilarities, place: Array | None = None) -> ScoredPairs:
    """Return the known pairs, or only those at some places of the condensed array."""
    n = len(sample.labels)
    if place is None:
        place = np.flatnonzero(sample.known())
    weight = np.ones(place.size) if sample.weights is None else sample.weights[place] / sample.weights[place].mean()
    fraction, exponent = np.frexp(sample.delta[place])
    _, tie, counts = np.unique(np.ldexp(fraction.round(_TIE_DIGITS), exponent), return_inverse=True, return_counts=True)
    rank = (counts.cumsum() - counts / 2)[tie] / place.size
    i, j = objects_at(place, n)
    return ScoredPairs(n, place, i, j, weight, rank, standardised(ndtri(rank), weight))


def standardised(values: Array, weight: Array) -> Array:
    """Give values a weighted mean of 0 and a variance of 1. The weights have a mean of 1."""
    centred = values - np.mean(weight * values)
    return centred / (np.sqrt(np.mean(weight * centred**2)) or 1)


def as_condensed(sample: Dissimilarities, pairs: ScoredPairs, values: Array) -> Array:
    """Return a condensed array with these values at the known pairs."""
    condensed = np.full(sample.delta.size, np.nan)
    condensed[pairs.place] = values
    return condensed


def double_centred(pairs: ScoredPairs, values: Array) -> Array:
    """Take each object's own effect out of values of mean 0, and change their sign, as classical scaling does."""
    ends = np.concatenate([pairs.i, pairs.j])
    partners = np.bincount(ends, minlength=pairs.objects)
    object_effect = np.bincount(ends, np.tile(values, 2), pairs.objects) / np.maximum(partners - 1, 1)
    return object_effect[pairs.i] + object_effect[pairs.j] - values
