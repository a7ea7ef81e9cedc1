"""The pairs laid out for the sketch: float32 tiles of 8 by 8 over the lower triangle.

Each pair holds a score u, and the sketch takes its disparity to be a polynomial in u. For a metric
model u is δ. For the ordinal model it is close to the normal score of the pair's rank, which makes
the fit the same for any monotone transformation of δ, however skewed. Under primary ties a pair
holds the scores of both ends of its tie, and any d between the two disparities fits.
"""

from typing import Any, NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.solver.jit import entry, kernel
from mdsflow.solver.lanes import EDGE, TILE, aligned
from mdsflow.solver.pairs import Ranking

ABSENT = 2.0  # the score of a missing pair, of the padding, and above the last tie, which has no ceiling
TERMS = 6
_SAMPLE = 2048
_POWERS = {"ratio": [1], "interval": [0, 1], "spline": [0, 1, 2, 3, 4, 5], "ordinal": [0, 1, 2, 3, 4, 5]}


class Tiles(NamedTuple):
    """Scores and weights by tile, and the curves that the sketch chooses among."""

    side: int  # n rounded up to whole tiles
    banded: bool  # whether ties are large enough to need `high`
    low: Array
    high: Array
    weight: Array
    basis: Array  # (8, 8): coefficients -> powers of u; the curves are orthonormal over the pairs
    opening: Array  # the coefficients that a fit starts from


class Scratch(NamedTuple):
    """The sketch's float32 working arrays."""

    points: Array
    forces: Array
    strip: Array  # a tile of forces for each axis, summed along one strip of tiles
    curve: Array
    moments: Array
    blame: Array  # Σ w (d - d*)² over each object's pairs
    probes: Array  # 8 trial places for one object
    low: Array  # that object's disparities and weights
    high: Array
    weight: Array


def scratch_for(side: int, t: int) -> Scratch:
    """Allocate for a map in t dimensions."""
    sizes = t * side, t * side, t * TILE, EDGE, EDGE * TILE, side, t * EDGE, side, side, side
    return Scratch(*(aligned(size, np.float32) for size in sizes))


def tiles_of(ranking: Ranking, n: int, model: str, *, primary: bool) -> Tiles:
    """Lay out a ranking."""
    count, strips, ordinal = ranking.delta.size, -(-n // EDGE), model == "ordinal"
    size = strips * (strips + 1) // 2 * TILE
    shares = (ranking.ties[:, 1] - ranking.ties[:, 0]) / count
    banded = ordinal and primary and float(np.square(shares).sum()) > 0.01
    low, high, weight = (aligned(size * used, np.float32) for used in (True, banded, ranking.weight.size > 0))
    low[:] = ABSENT
    stride = -(-count // _SAMPLE)
    sample = np.empty(-(-count // stride))
    _lay_out(ranking, ordinal, low, high, weight, stride, sample)

    powers = _POWERS[model]
    roots = np.sqrt(ranking.weight[::stride]) if ranking.weight.size else np.ones(sample.size)
    roots /= np.sqrt(roots @ roots)
    curves, spread, turn = np.linalg.svd(np.vander(sample, powers[-1] + 1, True)[:, powers] * roots[:, None], False)
    rank = int((spread > 1e-3 * spread[0]).sum())
    basis, opening = np.zeros((EDGE, EDGE)), np.zeros(EDGE)
    basis[powers, :rank] = turn[:rank].T / spread[:rank]
    opening[:rank] = ((1 + 1.4 * sample if ordinal else sample) * roots) @ curves[:, :rank]
    return Tiles(strips * EDGE, banded, low, high, weight, basis, opening / (np.linalg.norm(opening) or 1))


@kernel
def rank_score(share: Any) -> Any:
    """Return Tukey's lambda quantile for λ = 1/4: nearly normal, but bounded by -1 and 1."""
    return np.sqrt(np.sqrt(share)) - np.sqrt(np.sqrt(1 - share))


@kernel
def slot_of(i: Any, j: Any) -> int:
    """Return where the pair of objects i > j stands."""
    strip = i >> 3
    return ((strip * (strip + 1) >> 1) + (j >> 3)) * TILE + (i & 7) * EDGE + (j & 7)


@entry
def _lay_out(
    ranking: Ranking, ordinal: bool, low: Array, high: Array, weight: Array, stride: int, sample: Array
) -> None:
    count, start, tie, sampled = ranking.delta.size, 0, 0, 0
    while start < count:
        stop = start + 1
        if tie < len(ranking.ties) and ranking.ties[tie, 0] == start:
            stop = ranking.ties[tie, 1]
            tie += 1
        if not ordinal:
            lower = upper = ranking.delta[start] / ranking.delta[count - 1]
        elif high.size:
            lower, upper = (
                rank_score((start + 0.5) / count),
                rank_score((stop - 0.5) / count) if stop < count else ABSENT,
            )
        else:
            lower = upper = rank_score((start + stop) / 2 / count)
        for at in range(start, stop):
            slot = slot_of(np.int64(ranking.ends[at, 1]), np.int64(ranking.ends[at, 0]))
            low[slot] = lower
            if high.size:
                high[slot] = upper
            if weight.size:
                weight[slot] = ranking.weight[at]
        while sampled * stride < stop:
            sample[sampled] = lower
            sampled += 1
        start = stop
