"""What the kernels read (`Data`) and what one thread's fits write (`Work`)."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.solver.curves import MOST_TERMS, Curves
from mdsflow.solver.isotonic import Memory, Order, memory_for
from mdsflow.solver.lanes import EDGE, aligned
from mdsflow.solver.tiles import Scratch, Tiles, scratch_for

HISTORY = 5


class Data(NamedTuple):
    """One problem, shared by all its fits. Arrays over pairs are padded by 8."""

    n: int
    pairs: int
    weighted: bool
    ends: Array  # uint32: both objects of each pair, 16 bits each
    weight: Array
    load: Array  # Σ w over each object's pairs
    order: Order
    curves: Curves
    tiles: Tiles


class Work(NamedTuple):
    """A map and the room to improve it.

    The unknowns x are t axes of `side` coordinates each, then 8 coefficients of the sketch's curve.
    """

    n: int
    t: int
    side: int
    size: int
    x: Array
    gradient: Array
    ease: Array  # each object's Guttman step: about 1 / Σ w
    curve_ease: float
    direction: Array
    steps: Array  # the last HISTORY changes of x
    changes: Array  # and of the gradient
    factors: Array
    thinness: Array  # of each axis, then the map's variance
    best: Array
    points: Array  # x again, with four axes of each object side by side
    forces: Array
    ends: Array  # the data's, or a copy where ties are reordered
    weight: Array
    d: Array
    ratio: Array  # d*/d; for many pairs, the same array as d
    moments: Array
    memory: Memory
    scratch: Scratch
    random: Array
    stop: Array  # one byte: give up when it is set


def work_for(data: Data, t: int, stop: Array) -> Work:
    """Allocate all that fits in t dimensions need."""
    side, reordered = data.tiles.side, data.order.small_count > 0
    size = t * side + EDGE
    x, gradient, direction, thinness, best = aligned(5 * size).reshape(5, size)
    steps, changes = aligned(2 * (HISTORY + 1) * size).reshape(2, -1)
    points, forces = aligned(2 * data.n * 4 * -(-t // 4)).reshape(2, -1)
    ease, d = aligned(side), aligned(data.pairs + 8)
    np.divide(1 - 1 / data.n, data.load, out=ease[: data.n], where=data.load > 0)
    return Work(
        n=data.n,
        t=t,
        side=side,
        size=size,
        x=x,
        gradient=gradient,
        ease=ease,
        curve_ease=0.3 / data.pairs,
        direction=direction,
        steps=steps,
        changes=changes,
        factors=np.zeros(2 * (HISTORY + 1)),
        thinness=thinness,
        best=best,
        points=points,
        forces=forces,
        ends=data.ends.copy() if reordered else data.ends,
        weight=data.weight.copy() if reordered else data.weight,
        d=d,
        ratio=aligned(d.size) if d.size < 50_000 else d,  # in place, short pools wait on each other's stores
        moments=np.zeros(2 * MOST_TERMS),
        memory=memory_for(data.order, 0 if data.curves.faces else data.pairs),
        scratch=scratch_for(side, t),
        random=np.zeros(1, np.uint64),
        stop=stop,
    )
