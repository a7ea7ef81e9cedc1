"""The known pairs in order of dissimilarity, and which of them are tied."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import entry, frozen
from mdsflow.core.compiling.simd import WIDTH
from mdsflow.core.condensed import condensed_index
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.solver.stopping import NEVER, raise_if_stopped
from mdsflow.solver.ties import tie_runs

# Kernels read a pair as one uint32, whose low half is its first object.
INDEX_BITS = 16
INDEX_MASK = (1 << INDEX_BITS) - 1

_WITHOUT_SIGN = (1 << 63) - 1
_LARGEST_KEY = (1 << 31) - 1  # of the part of a sort key that stands for δ
_SHORT_RUN = 24  # below this, insertion sort


class Ranking(NamedTuple):
    """Known pairs, from the least dissimilar to the most."""

    objects: Array  # unsigned (pairs, 2): the two objects, lower index first; padded by WIDTH rows
    delta: Array  # float64
    weight: Array  # float64 with a mean of 1; empty where all are equal
    ties: Array  # int32 (runs, 2): where each run of two or more tied values starts and stops


def rank_pairs(source: Dissimilarities, stop: Array = NEVER) -> Ranking:
    """Sort a condensed array's pairs, leaving out those that are missing or have no weight.

    NumPy's `sort` of integers is ten times faster than its `argsort`, so each pair is packed into
    one integer: the leading bits of δ above its two objects. `_unpack` sorts by the trailing bits.
    Tied pairs come diagonal by diagonal, so that consecutive pairs update different objects' gradients.
    """
    n = len(source.labels)
    known = source.known()
    delta_bits = frozen(source.delta.view(np.int64))
    keys = np.empty(np.count_nonzero(known), np.int64)
    least, shift = _pack(delta_bits, known, n, keys)
    del known
    raise_if_stopped(stop)
    keys.sort()
    raise_if_stopped(stop)
    objects = np.zeros((keys.size + WIDTH, 2), np.uint16)
    _unpack(delta_bits, n, least, shift, keys, objects.view(np.uint32).reshape(-1))
    raise_if_stopped(stop)
    delta = keys.view(np.float64)

    weight = np.empty(0)
    if source.weights is not None:
        weight = source.weights[condensed_index(objects[:-WIDTH, 0], objects[:-WIDTH, 1], n)]
        weight = weight / weight.max()
        weight = weight / weight.mean() if weight.min() < 1 else np.empty(0)
    return Ranking(objects, delta, weight, tie_runs(delta))


@entry
def _pack(delta_bits: Array, known: Array, n: int, keys: Array) -> tuple[int, int]:
    """Fill in the sort keys. Return the offset and the shift that fit the positive δ into 31 bits."""
    # The bits of a float that is not negative sort as the float does, once -0 has lost its sign.
    least = _WITHOUT_SIGN
    greatest = 0
    for at in range(delta_bits.size):
        value = delta_bits[at] & _WITHOUT_SIGN if known[at] else 0
        least = min(least, value if value else least)  # a select and no branch, so that the loop is vectorised
        greatest = max(greatest, value)
    shift = 0
    while (greatest - least) >> shift >= _LARGEST_KEY:
        shift += 1

    at = count = 0
    for i in range(n):
        for j in range(i + 1, n):
            if known[at]:
                value = delta_bits[at] & _WITHOUT_SIGN
                leading = ((value - least) >> shift) + 1 if value else 0
                keys[count] = leading << 2 * INDEX_BITS | (j - i) << INDEX_BITS | i
                count += 1
            at += 1
    return least, shift


@entry
def _unpack(delta_bits: Array, n: int, least: int, shift: int, keys: Array, objects: Array) -> None:
    """Move each key's pair to `objects`, replace the key by the bits of δ, and finish the sort."""
    for at in range(keys.size):
        i = keys[at] & INDEX_MASK
        j = i + (keys[at] >> INDEX_BITS & INDEX_MASK)
        objects[at] = j << INDEX_BITS | i
        keys[at] = i * (2 * n - i - 3) // 2 + j - 1  # the condensed index
    for at in range(keys.size):  # a loop of its own, so that its cache misses overlap
        keys[at] = delta_bits[keys[at]] & _WITHOUT_SIGN

    # Shell's sort of each run with equal leading bits: insertion for the usual short run, bounded for a long one.
    start = 0
    for stop in range(1, keys.size + 1):
        if stop < keys.size and (keys[stop] - least) >> shift == (keys[start] - least) >> shift:
            continue
        gap = stop - start
        while gap > 1:
            gap = 1 if gap < _SHORT_RUN else gap * 3 // 8 | 1
            for at in range(start + gap, stop):
                key, pair = keys[at], objects[at]
                to = at
                while to - gap >= start and keys[to - gap] > key:
                    keys[to], objects[to] = keys[to - gap], objects[to - gap]
                    to -= gap
                keys[to], objects[to] = key, pair
        start = stop
