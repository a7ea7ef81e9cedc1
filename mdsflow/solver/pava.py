"""The pool-adjacent-violators algorithm (PAVA), on a stack of blocks of consecutive pairs."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.compiling.simd import (
    WIDTH,
    bitmask,
    broadcast,
    cumulative_sum,
    first_lanes,
    lane,
    load,
    lowest_bit,
    sum_lanes,
    where,
)
from mdsflow.core.types import Array

_MANY_CANDIDATES = 16  # with more, pruning them is quicker than pushing them


class Blocks(NamedTuple):
    """A stack of blocks, each fitted by its mean d. Block b covers stop[b - 1] to stop[b]; block 0 is empty."""

    stop: Array
    total: Array  # Σ w d
    weight: Array  # Σ w


def empty_blocks(size: int) -> Blocks:
    """Allocate a stack."""
    return Blocks(np.zeros(size, np.int32), np.zeros(size), np.zeros(size))


@kernel
def push_block(blocks: Blocks, floor: int, top: int, stop: int, total: float, weight: float) -> int:
    """Push a block, pooled with those above `floor` whose mean is no lower. Return the stack's new top.

    An empty block is always pooled.
    """
    while top > floor and (weight == 0 or blocks.total[top] * weight >= total * blocks.weight[top]):
        total += blocks.total[top]
        weight += blocks.weight[top]
        top -= 1
    top += 1
    blocks.stop[top] = stop
    blocks.total[top] = total
    blocks.weight[top] = weight
    return top


@kernel
def push_pairs(
    blocks: Blocks, floor: int, top: int, d: Array, w: Array, weighted: bool, start: int, stop: int, may_split: bool
) -> int:
    """Push the pairs from start to stop, as one block unless they `may_split`. Return the stack's new top.

    The regression is the slope of the greatest convex minorant of the cumulative sum of w d. A vertex
    of the minorant lies under the chord of any range around it. This range was a block of the last
    regression, so few points lie under its chord. These candidates are found a vector at a time,
    and only the pieces between them are pushed.
    """
    if stop - start == 1:
        weight = w[start] if weighted else 1.0
        return push_block(blocks, floor, top, stop, weight * d[start], weight)

    totals = weights = broadcast(0.0, WIDTH)
    for at in range(start, stop, WIDTH):
        pair_weight = where(first_lanes(stop - at), load(w, at, WIDTH) if weighted else broadcast(1.0, WIDTH), 0.0)
        totals += pair_weight * load(d, at, WIDTH)
        weights += pair_weight
    range_weight = sum_lanes(weights) if weighted else stop - start
    mean = sum_lanes(totals) / range_weight

    # Candidates are kept above the top of the stack. For them `total` is the height over the chord,
    # Σ w (d - mean), and both it and `weight` are cumulative from `start`.
    last = top + 1
    if may_split:
        height = weight = 0.0
        for at in range(start, stop - 1, WIDTH):
            distance = load(d, at, WIDTH)
            pair_weight = load(w, at, WIDTH) if weighted else broadcast(1.0, WIDTH)
            heights = cumulative_sum(pair_weight * (distance - mean))
            weights = cumulative_sum(pair_weight)
            under_chord = bitmask(heights < -height)
            rising = bitmask(distance < load(d, at + 1, WIDTH))
            candidates = under_chord & rising & bitmask(first_lanes(stop - 1 - at))
            while candidates:
                offset = lowest_bit(candidates)
                blocks.stop[last] = at + offset + 1
                blocks.total[last] = height + lane(heights, offset)
                blocks.weight[last] = weight + lane(weights, offset)
                last += 1
                candidates &= candidates - 1  # clears the lowest bit
            height += lane(heights, WIDTH - 1)
            weight += lane(weights, WIDTH - 1)
    blocks.stop[last] = stop
    blocks.total[last] = 0.0
    blocks.weight[last] = range_weight
    if last > top + _MANY_CANDIDATES:
        last = _prune_candidates(blocks, top + 1, last)

    height = weight = 0.0
    for candidate in range(top + 1, last + 1):
        rise = blocks.total[candidate] - height
        piece_weight = blocks.weight[candidate] - weight
        height = blocks.total[candidate]
        weight = blocks.weight[candidate]
        top = push_block(blocks, floor, top, blocks.stop[candidate], rise + mean * piece_weight, piece_weight)
    return top


@kernel
def _prune_candidates(blocks: Blocks, first: int, last: int) -> int:
    """Keep the candidates that are lower than all before or all after them, as a vertex is. Return the last kept.

    Neither loop branches, since the outcomes cannot be predicted. The first marks by negating `stop`.
    """
    lowest = np.inf
    for candidate in range(last, first - 1, -1):
        blocks.stop[candidate] *= -1 if blocks.total[candidate] < lowest else 1
        lowest = min(lowest, blocks.total[candidate])
    lowest = 0.0
    to = first
    for candidate in range(first, last + 1):
        marked_stop = blocks.stop[candidate]
        height = blocks.total[candidate]
        blocks.stop[to] = abs(marked_stop)
        blocks.total[to] = height
        blocks.weight[to] = blocks.weight[candidate]
        is_kept = (marked_stop < 0) | (height < lowest)
        to += int(is_kept)
        lowest = min(lowest, height)
    return to - 1
