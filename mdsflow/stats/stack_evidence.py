"""The extra fits that `stack_rule` judges a stack of raters by. Each is a pure function of its arguments."""

import numpy as np

from mdsflow.core.types import Array
from mdsflow.distances.stacks import StackSource
from mdsflow.stats import rater_halves
from mdsflow.stats.halves import SPLIT_OBJECTS
from mdsflow.stats.matrix_tests import shuffled_rank_stress
from mdsflow.stats.sampling import Stream, random_numbers
from mdsflow.stats.table_evidence import compare_halves, mean_signal
from mdsflow.stats.table_rule import Splits


def split_once(source: StackSource, most: int, item: int, seed: int, stop: Array) -> Splits:
    """Split the raters, and map each half's mean in 1 to `most` dimensions.

    The maps take a spline whatever the run's model. It follows a rating scale as a monotone curve does, and
    leaves a map of a dozen objects less free to wander.
    """
    rng = random_numbers(seed, Stream.SPLIT, item)
    sample = rater_halves.standardised_sample(source, SPLIT_OBJECTS, rng)
    return compare_halves(rater_halves.split(sample, rng), most, "spline", rng, stop)


def tested_sample(source: StackSource, objects: int, seed: int) -> StackSource:
    """Return the standardised raters on the objects that every item of the test sees."""
    return rater_halves.standardised_sample(source, objects, random_numbers(seed, Stream.TABLE_SAMPLE))


def permutation_test(sample: StackSource, t: int, item: int, seed: int, stop: Array) -> tuple[float, float]:
    """Return the mean's stress and the halves' shared signal after a shuffle within raters. Item 0 is not shuffled.

    The stress is that of a matrix's test, which has more power on few objects than a table's.
    """
    rng = random_numbers(seed, Stream.TABLE_SHUFFLE, item)
    if item > 0:
        sample = sample.shuffled(rng)
    signal = mean_signal(lambda: rater_halves.split(sample, rng), item)
    mean = rater_halves.mean_dissimilarities(sample)
    if not (mean.delta > 0).any():
        return np.nan, signal
    return shuffled_rank_stress(mean, t, 0, seed, stop), signal
