"""The known pairs in order of dissimilarity, and which of them are tied."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.condensed import condensed_index
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.solver.jit import entry, frozen
from mdsflow.solver.stopping import NEVER, unless_stopped

_MAGNITUDE = (1 << 63) - 1


class Ranking(NamedTuple):
    """Known pairs, from the least dissimilar to the most."""

    ends: Array  # uint16 (pairs, 2): the two objects, lower index first; padded by 8
    delta: Array  # float64
    weight: Array  # float64 with a mean of 1; empty where all are equal
    ties: Array  # int32 (runs, 2): where each run of two or more tied values starts and stops


def rank_pairs(source: Dissimilarities, stop: Array = NEVER) -> Ranking:
    """Sort a condensed array's pairs, leaving out those that are missing or have no weight.

    NumPy sorts plain integers ten times faster than it finds an order, so each pair is packed
    into one: the leading bits of δ above its two objects. `_unpack` settles the trailing bits.
    Tied pairs come diagonal by diagonal, so that neighbours do not wait on one object's gradient.
    """
    delta, weights, known, n = source.delta, source.weights, source.known(), len(source.labels)
    keys, bits = np.empty(np.count_nonzero(known), np.int64), frozen(delta.view(np.int64))
    least, shift = _pack(bits, known, n, keys)
    del known
    unless_stopped(stop)
    keys.sort()
    unless_stopped(stop)
    ends = np.zeros((keys.size + 8, 2), np.uint16)
    _unpack(bits, n, least, shift, keys, ends.view(np.uint32).reshape(-1))
    unless_stopped(stop)
    ordered = keys.view(np.float64)
    weight = np.empty(0)
    if weights is not None:
        weight = weights[condensed_index(ends[:-8, 0], ends[:-8, 1], n)]
        weight = weight / weight.max()
        weight = weight / weight.mean() if weight.min() < 1 else np.empty(0)
    return Ranking(ends, ordered, weight, tie_runs(ordered))


def tie_runs(ordered: Array) -> Array:
    """Return the runs of ascending values that agree to 12 significant digits.

    Values a few rounding errors apart are tied too, even where they round to different sides.
    """
    tied = np.zeros(ordered.size + 1, bool)
    for start in range(1, ordered.size, 1 << 15):
        stop = min(start + (1 << 15), ordered.size)
        lower, upper = ordered[start - 1 : stop - 1], ordered[start:stop]
        tied[start:stop] = same = lower >= upper * (1 - 4e-15)
        if (near := np.flatnonzero(same != (lower >= upper * (1 - 1e-11)))).size:
            decade = 10 ** np.floor(np.log10(upper[near]))
            tied[start + near] = np.rint(lower[near] / decade * 1e11) == np.rint(upper[near] / decade * 1e11)
    edges = np.flatnonzero(tied[1:] != tied[:-1]).astype(np.int32).reshape(-1, 2)
    edges[:, 1] += 1
    return edges


@entry
def _pack(bits: Array, known: Array, n: int, keys: Array) -> tuple[int, int]:
    """Fill in the keys, which spend 31 bits on the range of δ. Return its start and their scale."""
    # The bits of a float that is not negative sort as the float does, once -0 has lost its sign.
    least, greatest = _MAGNITUDE, 0
    for at in range(bits.size):
        value = bits[at] & _MAGNITUDE if known[at] else 0
        least, greatest = min(least, value if value else least), max(greatest, value)
    shift = 0
    while (greatest - least) >> shift >= (1 << 31) - 1:
        shift += 1
    at = count = 0
    for i in range(n):
        for j in range(i + 1, n):
            if known[at]:
                value = bits[at] & _MAGNITUDE
                keys[count] = (((value - least) >> shift) + 1 if value else 0) << 32 | (j - i) << 16 | i
                count += 1
            at += 1
    return least, shift


@entry
def _unpack(bits: Array, n: int, least: int, shift: int, keys: Array, ends: Array) -> None:
    """Move the objects to `ends` and the bits of δ to `keys`, and finish the sort."""
    for at in range(keys.size):
        i = keys[at] & 0xFFFF
        j = i + (keys[at] >> 16 & 0xFFFF)
        ends[at], keys[at] = j << 16 | i, i * (2 * n - i - 3) // 2 + j - 1
    for at in range(keys.size):  # a loop of its own, so that its cache misses overlap
        keys[at] = bits[keys[at]] & _MAGNITUDE
    start = 0
    for stop in range(1, keys.size + 1):
        if stop < keys.size and (keys[stop] - least) >> shift == (keys[start] - least) >> shift:
            continue
        # Shell's sort: insertion for the usual short run, and bounded for a long one.
        gap = stop - start
        while gap > 1:
            gap = 1 if gap < 24 else gap * 3 // 8 | 1
            for at in range(start + gap, stop):
                key, pair, to = keys[at], ends[at], at
                while to - gap >= start and keys[to - gap] > key:
                    keys[to], ends[to] = keys[to - gap], ends[to - gap]
                    to -= gap
                keys[to], ends[to] = key, pair
        start = stop
