"""The pairs laid out for the surrogate: float32 tiles of 8 by 8 over the lower triangle.

Each pair holds a score u, and the surrogate takes its disparity to be a polynomial in u. For a metric
model u is δ. For the ordinal model it is close to the normal score of the pair's rank, which makes
the fit the same for any monotone transformation of δ, however skewed. Under primary ties a pair
holds the scores of both ends of its tie, and any d between the two disparities fits.
"""

import math
from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import entry, kernel
from mdsflow.core.compiling.simd import TILE, WIDTH, aligned_zeros
from mdsflow.core.types import Array, Model
from mdsflow.solver.pairs import Ranking

ABSENT = 2.0  # the score of a missing pair, of the padding, and above the last tie, which has no upper bound
TERMS = 6  # of the polynomial

_POWERS = {"ratio": [1], "interval": [0, 1], "spline": [0, 1, 2, 3, 4, 5], "ordinal": [0, 1, 2, 3, 4, 5]}
_SAMPLE = 2048  # at most this many scores are used to make the polynomials orthonormal
_MANY_TIES = 0.01  # where two random pairs are less often tied, one score serves a whole tie
_RANK_CUTOFF = 1e-3  # a polynomial with a smaller relative singular value is too weak for float32
_INITIAL_SLOPE = 1.4  # an ordinal fit starts from d* ∝ 1 + 1.4 u, roughly the distances in a compact cloud
_WIDTH_BITS = WIDTH.bit_length() - 1


class Tiles(NamedTuple):
    """Scores and weights by tile, and the polynomials that the surrogate chooses among."""

    padded_n: int  # n rounded up to whole tiles
    has_intervals: bool  # whether ties are large enough to need `high`
    low: Array  # the score, or that of the tie's lower end
    high: Array  # that of the tie's upper end
    weight: Array
    basis: Array  # (WIDTH, WIDTH): coefficients -> powers of u; the polynomials are orthonormal over the pairs
    initial_coefficients: Array
    constant_coefficients: Array  # of d* = 1; zeros under `ratio`, which has no intercept


def tiles_of(ranking: Ranking, n: int, model: Model, *, primary: bool) -> Tiles:
    """Lay out a ranking."""
    pairs = ranking.delta.size
    ordinal = model == "ordinal"
    tie_shares = (ranking.ties[:, 1] - ranking.ties[:, 0]) / pairs
    has_intervals = ordinal and primary and float(np.square(tie_shares).sum()) > _MANY_TIES

    tile_rows = math.ceil(n / WIDTH)
    size = tile_rows * (tile_rows + 1) // 2 * TILE
    low = aligned_zeros(size, np.float32)
    low[:] = ABSENT
    high = aligned_zeros(size if has_intervals else 0, np.float32)
    weight = aligned_zeros(size if ranking.weight.size else 0, np.float32)
    step = math.ceil(pairs / _SAMPLE)
    sample = np.empty(math.ceil(pairs / step))
    _lay_out(ranking, ordinal, low, high, weight, step, sample)

    basis, initial, constant = _polynomials(sample, ranking.weight[::step], model)
    return Tiles(tile_rows * WIDTH, has_intervals, low, high, weight, basis, initial, constant)


def no_tiles(n: int) -> Tiles:
    """Return what stands in for the tiles where the surrogate is not used."""
    empty = np.empty(0, np.float32)
    basis = np.zeros((WIDTH, WIDTH))
    return Tiles(math.ceil(n / WIDTH) * WIDTH, False, empty, empty, empty, basis, np.zeros(WIDTH), np.zeros(WIDTH))


def _polynomials(scores: Array, weight: Array, model: Model) -> tuple[Array, Array, Array]:
    """Return the model's polynomials, orthonormal over these scores, and the initial and constant coefficients."""
    powers = _POWERS[model]
    root_weight = np.sqrt(weight) if weight.size else np.ones(scores.size)
    root_weight /= np.sqrt(root_weight @ root_weight)
    design = np.vander(scores, powers[-1] + 1, increasing=True)[:, powers] * root_weight[:, None]
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    rank = int((singular > _RANK_CUTOFF * singular[0]).sum())
    basis = np.zeros((WIDTH, WIDTH))
    basis[powers, :rank] = right[:rank].T / singular[:rank]

    line = 1 + _INITIAL_SLOPE * scores if model == "ordinal" else scores
    coefficients = np.zeros(WIDTH)
    coefficients[:rank] = (line * root_weight) @ left[:, :rank]
    constant = np.zeros(WIDTH)
    if 0 in powers:
        constant[:rank] = root_weight @ left[:, :rank]
    return basis, coefficients / (np.linalg.norm(coefficients) or 1), constant


@kernel
def rank_score(share: float) -> float:
    """Return Tukey's lambda quantile for λ = 1/4: nearly normal, but bounded by -1 and 1."""
    return np.sqrt(np.sqrt(share)) - np.sqrt(np.sqrt(1 - share))


@kernel
def tile_index(i: int | np.int64, j: int | np.int64) -> int:
    """Return where the pair of objects i > j stands. Shifts and masks, since signed division is slower."""
    tile_row = i >> _WIDTH_BITS
    tile = (tile_row * (tile_row + 1) >> 1) + (j >> _WIDTH_BITS)
    return int(tile * TILE + (i & (WIDTH - 1)) * WIDTH + (j & (WIDTH - 1)))


@entry
def _lay_out(ranking: Ranking, ordinal: bool, low: Array, high: Array, weight: Array, step: int, sample: Array) -> None:
    """Fill in the tiles, a tie or an untied pair at a time, and sample every `step`th score."""
    pairs = ranking.delta.size
    start = tie = sampled = 0
    while start < pairs:
        stop = start + 1
        if tie < len(ranking.ties) and ranking.ties[tie, 0] == start:
            stop = ranking.ties[tie, 1]
            tie += 1
        if not ordinal:
            lower = upper = ranking.delta[start] / ranking.delta[pairs - 1]
        elif high.size:
            lower = rank_score((start + 0.5) / pairs)
            upper = rank_score((stop - 0.5) / pairs) if stop < pairs else ABSENT
        else:
            lower = upper = rank_score((start + stop) / 2 / pairs)
        for at in range(start, stop):
            index = tile_index(np.int64(ranking.objects[at, 1]), np.int64(ranking.objects[at, 0]))
            low[index] = lower
            if high.size:
                high[index] = upper
            if weight.size:
                weight[index] = ranking.weight[at]
        while sampled * step < stop:
            sample[sampled] = lower
            sampled += 1
        start = stop
