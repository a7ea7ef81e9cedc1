"""Putting each small tie in order of d, as the regression under primary ties needs."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.compiling.simd import WIDTH, broadcast, load, store, where
from mdsflow.core.types import Array

LARGE_TIE = 48  # pairs; a smaller tie is sorted
_FEWEST_COUNTED = 5  # pairs; a smaller tie is always sorted by insertion


class TieCopy(NamedTuple):
    """One tie's pairs while they are moved."""

    rank: Array
    d: Array
    weight: Array
    objects: Array


def tie_copy() -> TieCopy:
    """Allocate room for the largest tie that is sorted."""
    rank, d, weight = np.zeros((3, LARGE_TIE + WIDTH))
    return TieCopy(rank, d, weight, np.zeros(LARGE_TIE, np.uint64))


@kernel
def sort_ties(
    ties: Array, count: int, copy: TieCopy, d: Array, w: Array, weighted: bool, objects: Array, is_first: bool
) -> None:
    """Sort the pairs of each tie in place. Those with equal d keep their order.

    A regression leaves each tie nearly in order for the next, which suits insertion. Before the first the order is
    random, and counting takes a third of the time.
    """
    for tie in range(count):
        start, stop = ties[2 * tie], ties[2 * tie + 1]
        if is_first and stop - start >= _FEWEST_COUNTED:
            _sort_by_counting(start, stop - start, copy, d, w, weighted, objects)
        else:
            _sort_by_insertion(start, stop, d, w, weighted, objects)


@kernel
def _sort_by_insertion(start: int, stop: int, d: Array, w: Array, weighted: bool, objects: Array) -> None:
    for at in range(start + 1, stop):
        key, pair = d[at], objects[at]
        weight = w[at] if weighted else 1.0
        to = at
        while to > start and d[to - 1] > key:
            d[to], objects[to] = d[to - 1], objects[to - 1]
            if weighted:
                w[to], w[to - 1] = w[to - 1], weight
            to -= 1
        d[to], objects[to] = key, pair


@kernel
def _sort_by_counting(start: int, size: int, copy: TieCopy, d: Array, w: Array, weighted: bool, objects: Array) -> None:
    """Move each pair to its rank, the number of lesser d. Counting those has no branch that could be mispredicted."""
    for first in range(0, size, WIDTH):
        keys = load(d, start + first, WIDTH)
        rank = broadcast(0.0, WIDTH)
        for other in range(start, start + size):
            rank = where(d[other] < keys, rank + 1, rank)
        store(copy.rank, first, rank)
        store(copy.d, first, keys)
        if weighted:
            store(copy.weight, first, load(w, start + first, WIDTH))
    for at in range(size):
        copy.objects[at] = objects[start + at]

    taken = 0  # a bit for each place, since equal d have one rank
    for at in range(size):
        to = int(copy.rank[at])
        while taken >> to & 1:
            to += 1
        taken |= 1 << to
        d[start + to], objects[start + to] = copy.d[at], copy.objects[at]
        if weighted:
            w[start + to] = copy.weight[at]
