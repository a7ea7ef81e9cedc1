"""The streams of random numbers, and the samples of objects behind the choice of dimensionality."""

from enum import IntEnum

import numpy as np

from mdsflow.core.evidence import sample_size
from mdsflow.core.types import Dissimilarities
from mdsflow.distances.sources import PairSource


class Stream(IntEnum):
    """What random numbers are drawn for. Each purpose has its own, so that none changes with another."""

    MATRIX_SAMPLE = 0
    FOLDS = 1
    MATRIX_SHUFFLE = 2
    SPLIT = 10
    TABLE_SAMPLE = 11
    TABLE_SHUFFLE = 12
    POPULATION = 20
    PARTNERS = 21
    FULL_STRESS = 22
    LANDMARKS = 23
    LIST_START = 24
    RESAMPLE = 30


def random_numbers(seed: int, stream: Stream, *item: int) -> np.random.Generator:
    """Return the generator of one purpose, or of one of its items."""
    return np.random.default_rng([seed, stream, *item])


def sample_of(source: PairSource, most: int, seed: int) -> Dissimilarities:
    """Return the pairs of a random sample of the objects, or of all if they are few or the sample's are all equal."""
    n = len(source.labels)
    size = sample_size(n, source.known_pairs, most)
    if size < n:
        sample = source.subset(random_numbers(seed, Stream.MATRIX_SAMPLE).permutation(n)[:size]).all_pairs()
        if np.ptp(sample.delta[sample.known()]) > 0:
            return sample
    return source.all_pairs()
