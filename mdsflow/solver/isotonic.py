"""Isotonic regression of d on the order of δ, with primary or secondary ties.

Under secondary ties a tie is one block. Under primary ties its pairs may be taken in any order,
and ascending d is the best. A small tie is sorted. A large one is not: its disparities are d clipped
to two thresholds, so it enters the regression as three blocks (below, between and above them),
until the thresholds converge.
"""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.compiling.simd import (
    WIDTH,
    broadcast,
    first_lanes,
    load,
    maximum,
    min_lanes,
    minimum,
    store_where,
    sum_lanes,
    where,
)
from mdsflow.core.types import Array
from mdsflow.solver.pava import Blocks, empty_blocks, push_block, push_pairs
from mdsflow.solver.small_ties import LARGE_TIE, TieCopy, sort_ties, tie_copy

_MAX_WARM_START = 1 << 20  # blocks remembered for the next regression
_MAX_RANGE = 1 << 18  # pairs pushed at a time, which bounds the memory that their candidates touch
_MAX_NEWTON_STEPS = 200  # a safeguard: the thresholds converge in a few
_THRESHOLD_TOLERANCE = 1e-10  # relative

# The fields of a large tie in `IsotonicState.limits`.
_FIELDS = 4
_LOW, _HIGH, _LEAST, _GREATEST = range(_FIELDS)


class TieGroups(NamedTuple):
    """The ties of a ranking, as the regression treats them."""

    primary: bool
    small: Array  # (start, stop) of each tie that is sorted
    small_count: int
    large: Array  # (start, stop) of each other tie, then an empty one after the last pair
    large_count: int
    clipped_count: int  # the ties that are clipped: all the large ones if primary, or else none


class IsotonicState(NamedTuple):
    """What one fit's regressions work in, and hand from one to the next."""

    blocks: Blocks
    merged: Blocks  # blocks of blocks, pooled across clipped ties
    warm_start: Array  # where the last regression's blocks stopped
    first_block: Array  # for each clipped tie, the first of its three blocks
    limits: Array  # for each clipped tie: lower and upper threshold, least and greatest d
    tie_copy: TieCopy


def group_ties(ties: Array, pairs: int, *, primary: bool) -> TieGroups:
    """Split the ties into those that are sorted and the rest."""
    is_small = (ties[:, 1] - ties[:, 0] < LARGE_TIE) & primary
    large = np.concatenate([ties[~is_small], [[pairs, pairs]]], dtype=np.int32)
    large_count = len(large) - 1
    return TieGroups(primary, ties[is_small], int(is_small.sum()), large, large_count, large_count if primary else 0)


def isotonic_state_for(ties: TieGroups, pairs: int) -> IsotonicState:
    """Reserve room for the worst case, in which no pair is pooled. Little of it is ever touched."""
    clipped = ties.clipped_count
    clipped_pairs = int(np.diff(ties.large[:clipped]).sum())
    most_blocks = pairs - clipped_pairs + 3 * clipped + 2
    return IsotonicState(
        blocks=empty_blocks(most_blocks),
        merged=empty_blocks(most_blocks if clipped else 0),
        warm_start=np.zeros(min(pairs, _MAX_WARM_START) + 1, np.int32),
        first_block=np.zeros(clipped + 1, np.int32),
        limits=np.zeros(_FIELDS * clipped),
        tie_copy=tie_copy(),
    )


@kernel
def reset_isotonic(ties: TieGroups, state: IsotonicState, pairs: int) -> None:
    """Drop what the last fit left, so that no fit depends on the one before it."""
    state.warm_start[0] = pairs
    for tie in range(ties.clipped_count):
        state.limits[_FIELDS * tie + _LOW] = np.nan
        state.limits[_FIELDS * tie + _HIGH] = np.nan


@kernel
def regress_on_order(
    ties: TieGroups, state: IsotonicState, d: Array, ratio: Array, w: Array, weighted: bool, objects: Array, pairs: int
) -> float:
    """Set each `ratio` to d*/d, and return Σ w (d - d*)². Small ties are reordered in place."""
    sort_ties(ties.small, ties.small_count, state.tie_copy, d, w, weighted, objects, state.warm_start[0] == pairs)

    # With no last regression to start from, a coarse one comes first, which splits no short range of pairs.
    blocks = state.blocks
    top = 0
    passes = 2 if state.warm_start[0] == pairs else 1
    for passes_left in range(passes, 0, -1):
        is_final = passes_left == 1
        longest = _MAX_RANGE if is_final else WIDTH + int(pairs ** (1 / 3) / 2)
        top = floor = start = old_block = 0
        for tie in range(ties.large_count + 1):
            tie_start = ties.large[2 * tie]
            tie_stop = ties.large[2 * tie + 1]
            while start < tie_start:
                while state.warm_start[old_block] <= start:
                    old_block += 1
                stop = min(state.warm_start[old_block], tie_start, start + longest)
                top = push_pairs(blocks, floor, top, d, w, weighted, start, stop, is_final)
                start = stop
            if tie < ties.clipped_count:
                # Reserve its three blocks, and pool nothing across them yet. The last stands for all its pairs.
                state.first_block[tie] = top + 1
                blocks.stop[top + 1] = start
                blocks.stop[top + 2] = start
                blocks.stop[top + 3] = tie_stop
                top += 3
                floor = top
            elif tie < ties.large_count:
                top = push_pairs(blocks, floor, top, d, w, weighted, start, tie_stop, False)
            start = tie_stop
        remembered = min(top, _MAX_WARM_START)
        for block in range(remembered):
            state.warm_start[block] = blocks.stop[block + 1]
        state.warm_start[remembered] = pairs
    state.first_block[ties.clipped_count] = top + 1  # a sentinel
    if ties.clipped_count:
        _solve_clipped_ties(ties, state, top, d, w, weighted)

    raw_stress = broadcast(0.0, WIDTH)
    tie = 0
    for block in range(1, top + 1):
        start, stop = blocks.stop[block - 1], blocks.stop[block]
        low = high = blocks.total[block] / blocks.weight[block]
        if block == state.first_block[tie] + 2:
            low = state.limits[_FIELDS * tie + _LOW]
            high = state.limits[_FIELDS * tie + _HIGH]
            tie += 1
        for at in range(start, stop, WIDTH):
            inside = first_lanes(stop - at)
            distance = load(d, at, WIDTH)
            disparity = minimum(maximum(distance, low), high)
            residual = where(inside, distance - disparity, 0.0)
            raw_stress += residual * residual * load(w, at, WIDTH) if weighted else residual * residual
            store_where(inside, ratio, at, disparity / distance)
    return sum_lanes(raw_stress)


@kernel
def _solve_clipped_ties(ties: TieGroups, state: IsotonicState, top: int, d: Array, w: Array, weighted: bool) -> None:
    """Find each clipped tie's thresholds, and give every block its final mean.

    The thresholds are the fitted values of a tie's outer blocks, and the blocks are cut at the thresholds.
    Alternating the two is Newton's method on a piecewise quadratic, and ends at the exact answer.
    """
    blocks, merged, limits = state.blocks, state.merged, state.limits
    for tie in range(ties.clipped_count):
        start, stop = ties.large[2 * tie], ties.large[2 * tie + 1]
        least = greatest = load(d, stop - WIDTH, WIDTH)
        for at in range(start, stop - WIDTH, WIDTH):
            least = minimum(least, load(d, at, WIDTH))
            greatest = maximum(greatest, load(d, at, WIDTH))
        row = _FIELDS * tie
        limits[row + _LEAST] = min_lanes(least)
        limits[row + _GREATEST] = -min_lanes(0.0 - greatest)
        low, high = limits[row + _LOW], limits[row + _HIGH]
        if np.isnan(low):
            low = high = (limits[row + _LEAST] + limits[row + _GREATEST]) / 2
        _split_tie(ties, state, tie, low, high, d, w, weighted)

    for _ in range(_MAX_NEWTON_STEPS):
        merged_top = 0
        for block in range(1, top + 1):
            merged_top = push_block(merged, 0, merged_top, block, blocks.total[block], blocks.weight[block])
        changed = False
        at = 1
        for tie in range(ties.clipped_count):
            while merged.stop[at] < state.first_block[tie]:
                at += 1
            low = merged.total[at] / merged.weight[at]
            while merged.stop[at] < state.first_block[tie] + 2:
                at += 1
            high = merged.total[at] / merged.weight[at]
            row = _FIELDS * tie
            if abs(low - limits[row + _LOW]) + abs(high - limits[row + _HIGH]) > _THRESHOLD_TOLERANCE * high:
                changed |= _split_tie(ties, state, tie, low, high, d, w, weighted)
        if not changed:
            break

    for at in range(1, merged_top + 1):
        for block in range(merged.stop[at - 1] + 1, merged.stop[at] + 1):
            blocks.total[block] = merged.total[at]
            blocks.weight[block] = merged.weight[at]


@kernel
def _split_tie(
    ties: TieGroups, state: IsotonicState, tie: int, low: float, high: float, d: Array, w: Array, weighted: bool
) -> bool:
    """Cut a clipped tie at two thresholds into its three blocks, and tell whether these changed."""
    row = _FIELDS * tie
    state.limits[row + _LOW] = low
    state.limits[row + _HIGH] = high
    # The outer blocks hold at least the extremes, so that no overlap with a neighbour goes unseen.
    low = max(low, state.limits[row + _LEAST])
    high = min(high, state.limits[row + _GREATEST])

    below = between = above = broadcast(0.0, WIDTH)
    below_weight = between_weight = above_weight = broadcast(0.0, WIDTH)
    stop = ties.large[2 * tie + 1]
    for at in range(ties.large[2 * tie], stop, WIDTH):
        distance = load(d, at, WIDTH)
        w_all = where(first_lanes(stop - at), load(w, at, WIDTH) if weighted else broadcast(1.0, WIDTH), 0.0)
        w_over_low = where(low < distance, w_all, 0.0)
        w_between = where(distance < high, w_over_low, 0.0)
        w_below = w_all - w_over_low
        w_above = w_over_low - w_between
        below += w_below * distance
        between += w_between * distance
        above += w_above * distance
        below_weight += w_below
        between_weight += w_between
        above_weight += w_above

    blocks = state.blocks
    first = state.first_block[tie]
    changed = blocks.weight[first] != sum_lanes(below_weight) or blocks.weight[first + 2] != sum_lanes(above_weight)
    blocks.total[first], blocks.weight[first] = sum_lanes(below), sum_lanes(below_weight)
    blocks.total[first + 1], blocks.weight[first + 1] = sum_lanes(between), sum_lanes(between_weight)
    blocks.total[first + 2], blocks.weight[first + 2] = sum_lanes(above), sum_lanes(above_weight)
    return bool(changed)
