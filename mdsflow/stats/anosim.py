"""ANOSIM (Clarke 1993), as vegan's `anosim` computes it."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.condensed import condense, expand, pair_count
from mdsflow.core.types import Array
from mdsflow.stats.pair_ranks import mid_ranks
from mdsflow.stats.permutations import Permutations, is_between_strata, p_values, permuted_objects
from mdsflow.stats.permuted_sums import block_sums, within_group_sums


class Anosim(NamedTuple):
    """R is the mean rank between groups less that within them, over half the number of pairs."""

    r: float
    p: float


def anosim(delta: Array, codes: Array, plan: Permutations) -> Anosim:
    """Test whether the square `delta` ranks lower within groups. There are several, and one has two objects."""
    n = codes.size
    pairs = pair_count(n)
    ranks = expand(mid_ranks(condense(delta)), n)
    sizes = np.bincount(codes)
    ones = np.ones(sizes.size)

    if plan.strata is not None and is_between_strata(codes, plan.strata):
        # Whole strata exchange their groups, so the number of pairs within groups changes too.
        _, first, stratum, counts = np.unique(plan.strata, return_index=True, return_inverse=True, return_counts=True)
        free = plan._replace(strata=None)
        squares = block_sums(ranks, stratum), np.outer(counts, counts) - np.diag(counts.astype(float))
        rank_sum, within = (
            within_group_sums(square, codes[first], ones, permuted_objects(first.size, free)) / 2 for square in squares
        )
        is_untestable = first.size == sizes.size  # each group is one stratum
    else:
        rank_sum = within_group_sums(ranks, codes, ones, permuted_objects(n, plan)) / 2
        within = (sizes * (sizes - 1) // 2).sum()
        is_untestable = False

    # The centred ranks sum to 0, so those between groups sum to minus those within.
    r = (-rank_sum / (pairs - within) - rank_sum / within) / (pairs / 2)
    return Anosim(float(r[0]), np.nan if is_untestable else float(p_values(r)))
