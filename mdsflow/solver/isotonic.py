"""Monotone regression of d on the order of δ, by pooling adjacent violators.

Under primary ties the pairs of a tie may be taken in any order, and ascending d is the best. A
small tie is sorted. A large one is not: its disparities are d held between two thresholds, so it
enters the regression as three lumps (below, between and above them), until the thresholds settle.
"""

from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.solver.jit import kernel
from mdsflow.solver.lanes import (
    bits,
    filled,
    first,
    lane,
    load,
    lowest_bit,
    maximum,
    minimum,
    running_sum,
    smallest,
    store_where,
    total,
    where,
)

LARGE_TIE = 48
_HINTS = 1 << 20
_STRETCH = 1 << 18  # pairs pooled at a time, which bounds the room that their dips take
_ROUNDS = 200


class Order(NamedTuple):
    """The ties of a ranking, as the regression treats them."""

    primary: bool
    small: Array  # (start, stop) of each tie that is sorted
    small_count: int
    large: Array  # (start, stop) of each tie that is lumped, then an empty one at the end
    large_count: int


class Pools(NamedTuple):
    """A stack of pools. Pool p covers stop[p - 1] to stop[p]; pool 0 is empty."""

    stop: Array
    amount: Array  # Σ w d
    mass: Array  # Σ w


class Memory(NamedTuple):
    """What one fit's regressions work in, and hand from one to the next."""

    pools: Pools
    merged: Pools  # pools of pools, around large ties
    hint: Array  # where the last regression's pools stopped
    slot: Array  # for each large tie, the first of its three pools
    band: Array  # for each large tie: lower and upper threshold, least and greatest d


def order_of(ties: Array, count: int, *, primary: bool) -> Order:
    """Split the ties of `count` pairs into those to sort and those to lump."""
    small = (ties[:, 1] - ties[:, 0] < LARGE_TIE) & primary
    large = np.concatenate([ties[~small], [[count, count]]], dtype=np.int32)
    return Order(primary, ties[small], int(small.sum()), large, len(large) - 1)


def memory_for(order: Order, count: int) -> Memory:
    """Reserve room for the worst case, in which no pair is pooled. Little of it is ever touched."""
    lumped = order.large_count * order.primary
    room = count + 2 + 3 * lumped - int(np.diff(order.large[:lumped]).sum())

    def pools(size: int) -> Pools:
        return Pools(np.zeros(size, np.int32), np.zeros(size), np.zeros(size))

    hint = np.zeros(min(count, _HINTS) + 1, np.int32)
    return Memory(pools(room), pools(room if lumped else 0), hint, np.zeros(lumped + 1, np.int32), np.zeros(4 * lumped))


@kernel
def forget(order: Order, memory: Memory, count: int) -> None:
    """Drop what the last fit left, so that no fit depends on the one before it."""
    memory.hint[0] = count
    for tie in range(order.large_count * order.primary):
        memory.band[4 * tie] = memory.band[4 * tie + 1] = np.nan


@kernel
def regress_on_order(
    order: Order, memory: Memory, d: Array, ratio: Array, w: Array, weighted: bool, ends: Array, count: int
) -> float:
    """Set each `ratio` to d*/d, and return Σ w (d - d*)². Small ties are reordered in place."""
    for tie in range(order.small_count):
        start = order.small[2 * tie]
        for at in range(start + 1, order.small[2 * tie + 1]):
            key, pair, weight, to = d[at], ends[at], w[at] if weighted else 1.0, at
            while to > start and d[to - 1] > key:
                d[to], ends[to] = d[to - 1], ends[to - 1]
                if weighted:
                    w[to], w[to - 1] = w[to - 1], weight
                to -= 1
            d[to], ends[to] = key, pair

    # With no last regression to go by, a coarse one that splits no run of pairs gives the hints.
    pools, lumped, top = memory.pools, order.large_count * order.primary, 0
    for coarse in range(int(memory.hint[0] == count), -1, -1):
        top, floor, start, hint = 0, 0, 0, 0
        reach = 8 + int(count ** (1 / 3) / 2) if coarse else _STRETCH
        for tie in range(order.large_count + 1):
            while start < order.large[2 * tie]:
                while memory.hint[hint] <= start:
                    hint += 1
                stop = min(memory.hint[hint], order.large[2 * tie], start + reach)
                top = _pool(pools, floor, top, d, w, weighted, start, stop, not coarse)
                start = stop
            stop = order.large[2 * tie + 1]
            if stop > start and order.primary:
                memory.slot[tie] = top + 1
                top = floor = top + 3
                pools.stop[top - 2], pools.stop[top - 1], pools.stop[top] = start, start, stop
            elif stop > start:
                top = _pool(pools, floor, top, d, w, weighted, start, stop, False)
            start = stop
        hints = min(top, _HINTS)
        for pool in range(hints):
            memory.hint[pool] = pools.stop[pool + 1]
        memory.hint[hints] = count
    memory.slot[lumped] = top + 1
    if lumped:
        _settle_large_ties(order, memory, top, d, w, weighted)

    misfit, tie = filled(0.0, 8), 0
    for pool in range(1, top + 1):
        start, stop = pools.stop[pool - 1], pools.stop[pool]
        low = high = pools.amount[pool] / pools.mass[pool]
        if pool == memory.slot[tie] + 2:
            low, high = memory.band[4 * tie], memory.band[4 * tie + 1]
            tie += 1
        for at in range(start, stop, 8):
            distance, inside = load(d, at, 8), first(stop - at)
            disparity = minimum(maximum(distance, low), high)
            residual = where(inside, distance - disparity, 0.0)
            misfit += residual * residual * load(w, at, 8) if weighted else residual * residual
            store_where(inside, ratio, at, disparity / distance)
    return total(misfit)


@kernel
def _pool(
    pools: Pools, floor: int, top: int, d: Array, w: Array, weighted: bool, start: int, stop: int, split: bool
) -> int:
    """Add the pairs from start to stop to the stack, and return its new top.

    The regression is the slope of the lower hull of the running sum of d. A corner of that hull
    lies under the chord of any stretch around it. The stretch is a pool of the last regression,
    so few points dip under its chord; they are found eight at a time, and only they are pushed.
    """
    if stop - start == 1:
        mass = w[start] if weighted else 1.0
        return _push(pools, floor, top, stop, mass * d[start], mass)
    amounts, masses = filled(0.0, 8), filled(0.0, 8)
    for at in range(start, stop, 8):
        share = where(first(stop - at), load(w, at, 8) if weighted else filled(1.0, 8), 0.0)
        amounts += share * load(d, at, 8)
        masses += share
    whole = total(masses) if weighted else stop - start
    mean = total(amounts) / whole

    # The dips wait above the top of the stack, as (stop, depth, mass so far).
    dip, mass, last = 0.0, 0.0, top + 1
    for at in range(start, stop - 1 if split else start, 8):
        distance, share = load(d, at, 8), load(w, at, 8) if weighted else filled(1.0, 8)
        dips, masses = running_sum(share * (distance - mean)), running_sum(share)
        found = bits(dips < -dip) & bits(distance < load(d, at + 1, 8)) & bits(first(stop - 1 - at))
        while found:
            place = lowest_bit(found)
            pools.stop[last], pools.amount[last] = at + place + 1, dip + lane(dips, place)
            pools.mass[last] = mass + lane(masses, place)
            last, found = last + 1, found & (found - 1)
        dip, mass = dip + lane(dips, 7), mass + lane(masses, 7)
    pools.stop[last], pools.amount[last], pools.mass[last] = stop, 0.0, whole
    if last > top + 16:
        last = _keep_records(pools, top + 1, last)

    dip = mass = 0.0
    for piece in range(top + 1, last + 1):
        rise, run = pools.amount[piece] - dip, pools.mass[piece] - mass
        dip, mass = pools.amount[piece], pools.mass[piece]
        top = _push(pools, floor, top, pools.stop[piece], rise + mean * run, run)
    return top


@kernel
def _keep_records(pools: Pools, start: int, last: int) -> int:
    """Thin a long list of dips: a corner is lower than all before it or than all after it."""
    lowest = np.inf
    for piece in range(last, start - 1, -1):
        pools.stop[piece] *= -1 if pools.amount[piece] < lowest else 1
        lowest = min(lowest, pools.amount[piece])
    lowest, kept = 0.0, start
    for piece in range(start, last + 1):
        stop, dip = pools.stop[piece], pools.amount[piece]
        pools.stop[kept], pools.amount[kept], pools.mass[kept] = abs(stop), dip, pools.mass[piece]
        kept += (stop < 0) | (dip < lowest)
        lowest = min(lowest, dip)
    return kept - 1


@kernel
def _push(pools: Pools, floor: int, top: int, stop: int, amount: float, mass: float) -> int:
    """Push a pool, merged with those above `floor` that are no lower. An empty one always merges."""
    while top > floor and (mass == 0 or pools.amount[top] * mass >= amount * pools.mass[top]):
        amount += pools.amount[top]
        mass += pools.mass[top]
        top -= 1
    pools.stop[top + 1], pools.amount[top + 1], pools.mass[top + 1] = stop, amount, mass
    return top + 1


@kernel
def _settle_large_ties(order: Order, memory: Memory, top: int, d: Array, w: Array, weighted: bool) -> None:
    """Find each large tie's thresholds, and give every pool its final level.

    The thresholds are the levels of a tie's outer lumps, and the lumps are cut at the thresholds.
    Alternating the two is Newton's method on a piecewise quadratic, and ends at the exact answer.
    """
    pools, merged, band = memory.pools, memory.merged, memory.band
    for tie in range(order.large_count):
        start, stop = order.large[2 * tie], order.large[2 * tie + 1]
        least = greatest = load(d, stop - 8, 8)
        for at in range(start, stop - 8, 8):
            least, greatest = minimum(least, load(d, at, 8)), maximum(greatest, load(d, at, 8))
        band[4 * tie + 2], band[4 * tie + 3] = smallest(least), -smallest(0.0 - greatest)
        low, high = band[4 * tie], band[4 * tie + 1]
        if np.isnan(low):
            low = high = (band[4 * tie + 2] + band[4 * tie + 3]) / 2
        _lump(order, memory, tie, low, high, d, w, weighted)

    for _ in range(_ROUNDS):
        height = 0
        for pool in range(1, top + 1):
            height = _push(merged, 0, height, pool, pools.amount[pool], pools.mass[pool])
        moved, at = False, 1
        for tie in range(order.large_count):
            while merged.stop[at] < memory.slot[tie]:
                at += 1
            low = merged.amount[at] / merged.mass[at]
            while merged.stop[at] < memory.slot[tie] + 2:
                at += 1
            high = merged.amount[at] / merged.mass[at]
            if abs(low - band[4 * tie]) + abs(high - band[4 * tie + 1]) > 1e-10 * high:
                moved |= _lump(order, memory, tie, low, high, d, w, weighted)
        if not moved:
            break
    for at in range(1, height + 1):
        for pool in range(merged.stop[at - 1] + 1, merged.stop[at] + 1):
            pools.amount[pool], pools.mass[pool] = merged.amount[at], merged.mass[at]


@kernel
def _lump(order: Order, memory: Memory, tie: int, low: float, high: float, d: Array, w: Array, weighted: bool) -> bool:
    """Cut a large tie at two thresholds into three lumps, and tell whether these changed."""
    band, pools, slot = memory.band, memory.pools, memory.slot[tie]
    start, stop = order.large[2 * tie], order.large[2 * tie + 1]
    band[4 * tie], band[4 * tie + 1] = low, high
    # The outer lumps hold at least the extremes, so that no overlap with a neighbour goes unseen.
    least, greatest = band[4 * tie + 2], band[4 * tie + 3]
    low, high = max(low, least), min(high, greatest)
    below = below_mass = between = between_mass = above = above_mass = filled(0.0, 8)
    for at in range(start, stop, 8):
        distance = load(d, at, 8)
        share = where(first(stop - at), load(w, at, 8) if weighted else filled(1.0, 8), 0.0)
        rest = where(low < distance, share, 0.0)
        middle = where(distance < high, rest, 0.0)
        below, below_mass = below + (share - rest) * distance, below_mass + (share - rest)
        between, between_mass = between + middle * distance, between_mass + middle
        above, above_mass = above + (rest - middle) * distance, above_mass + (rest - middle)
    changed = pools.mass[slot] != total(below_mass) or pools.mass[slot + 2] != total(above_mass)
    pools.amount[slot], pools.mass[slot] = total(below), total(below_mass)
    pools.amount[slot + 1], pools.mass[slot + 1] = total(between), total(between_mass)
    pools.amount[slot + 2], pools.mass[slot + 2] = total(above), total(above_mass)
    return bool(changed)
