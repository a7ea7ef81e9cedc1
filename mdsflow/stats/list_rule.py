"""The dimensionality of a sparse list: the fewest whose map predicts held-out pairs about as well as any."""

from collections.abc import Sequence

import numpy as np

from mdsflow.core.condensed import map_distances
from mdsflow.core.pair_list import PairList
from mdsflow.core.types import Array
from mdsflow.stats.pair_ranks import mid_ranks, unit_length
from mdsflow.stats.sampling import Stream, random_numbers
from mdsflow.stats.support import Limit, Support

HELD_OUT_SHARE = 0.05
POOR = 0.5  # an error that planted lists stay under, unless they have more dimensions than their pairs fix
NO_STRUCTURE = 0.99  # an error above which a map predicts nothing

_SLICES = 10  # of the held-out pairs, whose spread gives the standard error
# benchmarks/lists.py shows how these do on planted lists.
_AS_GOOD = 0.1  # times e (1 - e), by which an error may exceed the least, e
_NEGLIGIBLE = 0.002  # is added to that, for lists that some map fits exactly


def split_pairs(pairs: PairList, seed: int) -> tuple[PairList, PairList]:
    """Return the pairs to fit, and those that are held out."""
    is_held_out = random_numbers(seed, Stream.FOLDS).random(pairs.values.size) < HELD_OUT_SHARE
    return pairs.only(~is_held_out), pairs.only(is_held_out)


def held_out_errors(points: Array, pairs: PairList) -> Array:
    """Return for each slice of some pairs the share of the variance of their ranks that a map's distances leave."""
    distances = map_distances(points / np.abs(points).max(), pairs.first, pairs.second)
    slices = [slice(first, None, _SLICES) for first in range(_SLICES)]
    spearman = [unit_length(mid_ranks(pairs.values[part])) @ unit_length(mid_ranks(distances[part])) for part in slices]
    return 1 - np.maximum(spearman, 0) ** 2


def support_for(dimensions: Sequence[int], errors: Array, most_determined: int) -> Support:
    """Choose among the dimensionalities that there are pairs enough for. The rule calls no answer clear."""
    judged = [t for t in dimensions if t <= most_determined]
    errors = errors[: len(judged)]
    least = errors.min()
    t = judged[int(np.argmax(errors <= least + _AS_GOOD * least * (1 - least) + _NEGLIGIBLE))]
    limit: Limit | None = None
    if t == most_determined:
        limit = "too_few_pairs"
    elif t == dimensions[-1]:
        limit = "end_of_sweep"
    elif t + 1 not in dimensions or (t > 1 and t - 1 not in dimensions):
        limit = "not_swept"
    plausible = t, judged[int(errors.argmin())]
    return Support(t, plausible, clear=False, diminishing_returns=False, limit=limit, probability={})
