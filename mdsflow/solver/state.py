"""What the kernels read (`PairData`) and what one thread's fits write (`Workspace`)."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.simd import STRIP, WIDTH, aligned_zeros
from mdsflow.core.types import Array, Method
from mdsflow.solver.curves import MAX_TERMS, NO_CURVES, Curves, curves_of
from mdsflow.solver.isotonic import IsotonicState, TieGroups, group_ties, isotonic_state_for
from mdsflow.solver.packed_pair import packed
from mdsflow.solver.pairs import Ranking
from mdsflow.solver.tile_sample import TileSample, all_tiles
from mdsflow.solver.tiles import Tiles, no_tiles, tiles_of

HISTORY = 5  # steps that L-BFGS remembers
HISTORY_SLOTS = HISTORY + 1  # a ring buffer, with one slot for the step under way
AXIS_GROUP = 4  # the exact objective reads this many axes of a point as one vector

_COEFFICIENT_STEP = 0.3  # for the surrogate's polynomial, over the number of pairs
_MANY_PAIRS = 50_000  # from here d*/d overwrites d. For fewer, that stalls on the stores of short blocks


class PairData(NamedTuple):
    """One problem's pairs, shared by all its fits. Arrays over pairs are in order of δ, and padded by WIDTH."""

    n: int
    pairs: int  # that are known
    weighted: bool
    objects: Array  # both objects of each pair, packed into one integer
    weight: Array  # with a mean of 1; only padding if not weighted
    weight_sums: Array  # Σ w over each object's pairs
    ties: TieGroups
    curves: Curves
    tiles: Tiles


class Lbfgs(NamedTuple):
    """The history of a descent, and its preconditioner. The symbols are Nocedal and Wright's."""

    s: Array  # for each slot, a change of x
    y: Array  # and the change of the gradient
    rho: Array  # 1 / sᵀy
    alpha: Array  # from the first loop of the recursion to the second
    inverse_variance: Array  # of each axis; then one more value, the map's total variance


class SurrogateBuffers(NamedTuple):
    """The float32 arrays of the surrogate and of relocation."""

    points: Array
    gradient: Array
    axis_strips: Array  # a strip for each axis: the differences between its points, or one candidate in each row
    partial_sums: Array  # a strip for each axis, in which terms of the gradient gather
    polynomial: Array  # its coefficient for each power of u
    moments: Array  # Σ w (d - d*) uᵏ, a vector for each k
    point_stress: Array  # Σ w (d - d*)² over each object's pairs
    candidates: Array  # WIDTH positions for the one object being relocated
    losses: Array  # its part of stress at each of them
    low: Array  # the bounds of that object's disparities
    high: Array
    weight: Array  # and the weights of its pairs


class Workspace(NamedTuple):
    """A map and the room to improve it.

    The unknowns x are t axes of `stride` coordinates each, and then coefficients: those of the surrogate's
    polynomial, or INDSCAL's weights.
    """

    n: int
    t: int
    stride: int  # n, padded with zeros to whole vectors
    size: int  # of x
    x: Array
    gradient: Array
    direction: Array
    best_x: Array
    step_size: Array  # of each object in a Guttman transform: about 1 / Σ w
    coefficient_step_size: float
    lbfgs: Lbfgs
    grouped_points: Array  # the coordinates again, with AXIS_GROUP axes of each object side by side
    grouped_gradient: Array
    objects: Array  # the data's, or a copy where ties are reordered
    weight: Array  # likewise
    d: Array
    ratio: Array  # d*/d; for many pairs, the same array as d
    moments: Array  # of a metric model's regression
    fitted_terms: Array
    isotonic: IsotonicState
    surrogate: SurrogateBuffers
    sample: TileSample
    random: Array  # the generator's state
    stop: Array  # one byte: give up when it is set


def pair_data_of(ranking: Ranking, n: int, method: Method, *, with_tiles: bool = True) -> PairData:
    """Lay out ranked pairs for the kernels. Without tiles, which cover all pairs, a map can only be scored."""
    pairs = ranking.delta.size
    weighted = ranking.weight.size > 0
    ordinal = method.model == "ordinal"
    primary = method.ties == "primary"
    if weighted or pairs < n * (n - 1) // 2:
        weight_sums = np.zeros(n)
        for objects in ranking.objects[:pairs].T:
            weight_sums += np.bincount(objects, ranking.weight if weighted else None, n)
    else:
        weight_sums = np.full(n, n - 1.0)
    return PairData(
        n=n,
        pairs=pairs,
        weighted=weighted,
        objects=packed(ranking.objects),
        weight=np.concatenate([ranking.weight, np.zeros(WIDTH)]),
        weight_sums=weight_sums,
        ties=group_ties(ranking.ties if ordinal else ranking.ties[:0], pairs, primary=primary),
        curves=NO_CURVES if ordinal else curves_of(ranking, method.model),
        tiles=tiles_of(ranking, n, method.model, primary=primary) if with_tiles else no_tiles(n),
    )


def workspace_for(data: PairData, t: int, stop: Array, d: Array | None = None, coefficients: int = WIDTH) -> Workspace:
    """Allocate all that fits in t dimensions need. `d` may be that of an earlier workspace for these pairs."""
    stride = data.tiles.padded_n
    size = t * stride + math.ceil(coefficients / WIDTH) * WIDTH
    x, gradient, direction, best_x = aligned_zeros(4 * size).reshape(4, size)
    s, y = aligned_zeros(2 * HISTORY_SLOTS * size).reshape(2, -1)
    grouped_size = data.n * AXIS_GROUP * math.ceil(t / AXIS_GROUP)
    grouped_points, grouped_gradient = aligned_zeros(2 * grouped_size).reshape(2, -1)
    step_size = aligned_zeros(stride)
    np.divide(1 - 1 / data.n, data.weight_sums, out=step_size[: data.n], where=data.weight_sums > 0)
    if d is None:
        d = aligned_zeros(data.pairs + WIDTH)
    reorders_ties = data.ties.small_count > 0
    return Workspace(
        n=data.n,
        t=t,
        stride=stride,
        size=size,
        x=x,
        gradient=gradient,
        direction=direction,
        best_x=best_x,
        step_size=step_size,
        coefficient_step_size=_COEFFICIENT_STEP / data.pairs,
        lbfgs=Lbfgs(s, y, np.zeros(HISTORY_SLOTS), np.zeros(HISTORY_SLOTS), np.zeros(t + 1)),
        grouped_points=grouped_points,
        grouped_gradient=grouped_gradient,
        objects=data.objects.copy() if reorders_ties else data.objects,
        weight=data.weight.copy() if reorders_ties else data.weight,
        d=d,
        ratio=aligned_zeros(d.size) if d.size < _MANY_PAIRS else d,
        moments=np.zeros(MAX_TERMS),
        fitted_terms=np.zeros(MAX_TERMS),
        isotonic=isotonic_state_for(data.ties, 0 if data.curves.active_sets else data.pairs),
        surrogate=_surrogate_buffers(stride, t),
        sample=all_tiles(stride // WIDTH),
        random=np.zeros(1, np.uint64),
        stop=stop,
    )


def _surrogate_buffers(stride: int, t: int) -> SurrogateBuffers:
    """Cut all from one allocation, since for a few objects a dozen take as long as the fit. Each is whole vectors."""
    sizes = {
        "points": t * stride,
        "gradient": t * stride,
        "axis_strips": t * STRIP,
        "partial_sums": t * STRIP,
        "polynomial": WIDTH,
        "moments": WIDTH * WIDTH,
        "point_stress": stride,
        "candidates": t * WIDTH,
        "losses": WIDTH,
        "low": stride,
        "high": stride,
        "weight": stride,
    }
    memory = aligned_zeros(sum(sizes.values()), np.float32)
    parts = zip(sizes.items(), accumulate(sizes.values()), strict=True)
    return SurrogateBuffers(**{name: memory[stop - size : stop] for (name, size), stop in parts})
