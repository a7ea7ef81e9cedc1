"""The extra fits that `table_rule` judges a table by. Each is a pure function of its arguments."""

from collections.abc import Callable

import numpy as np

from mdsflow.core.evidence import LOOSE_TOLERANCE
from mdsflow.core.types import Array, Dissimilarities, Method, Model
from mdsflow.solver.problem import Problem, fit, prepare
from mdsflow.stats import halves
from mdsflow.stats.halves import Halves, SplitTable
from mdsflow.stats.pair_ranks import ObjectPairs, centred_ranks
from mdsflow.stats.sampling import Stream, random_numbers
from mdsflow.stats.table_rule import Splits

_OBSERVED_SPLITS = 12  # averaged for the test's observed signal
_FLAT_AXIS = 1e-6  # as a share of the longest
_SPARE_OBJECTS = 3  # that a half's map needs beyond its dimensions


def split_once(table: SplitTable, most: int, item: int, seed: int, stop: Array) -> Splits:
    """Split the variables, and map each half in 1 to `most` dimensions.

    The maps are ordinal whatever the run's model, which keeps one calibration true for all models.
    """
    rng = random_numbers(seed, Stream.SPLIT, item)
    parts = halves.split(halves.sampled(table, halves.SPLIT_OBJECTS, rng), rng)
    return compare_halves(parts, most, "ordinal", rng, stop)


def compare_halves(parts: Halves | None, most: int, model: Model, rng: np.random.Generator, stop: Array) -> Splits:
    """Map each half in 1 to `most` dimensions, and hold its map against the other's map and dissimilarities."""
    agreement, own_agreement, replication = np.full((3, most), np.nan)
    if parts is None:
        return Splits(agreement, own_agreement, replication, np.array(0.0))

    method = Method(model, "primary", int(rng.integers(1 << 31)), LOOSE_TOLERANCE)
    problems = [prepare(Dissimilarities(delta, ("",) * parts.objects), method, stop) for delta in parts.deltas]
    pairs, deltas = parts.in_common()
    targets = [centred_ranks(delta, pairs) for delta in deltas]
    for t in range(1, min(most, parts.objects - _SPARE_OBJECTS) + 1):
        maps = [_best_map(problem, t, stop) for problem in problems]
        mapped = [centred_ranks(_squared_distances(points, pairs), pairs) for points in maps]
        agreement[t - 1] = (mapped[0] @ targets[1] + mapped[1] @ targets[0]) / 2
        own_agreement[t - 1] = (mapped[0] @ targets[0] + mapped[1] @ targets[1]) / 2
        replication[t - 1] = _least_canonical_correlation(*maps)
    return Splits(agreement, own_agreement, replication, np.array(halves.shared_signal(parts)))


def permutation_test(sample: SplitTable, t: int, item: int, method: Method, stop: Array) -> tuple[float, float]:
    """Return the stress and the halves' shared signal after a shuffle within variables. Item 0 is not shuffled.

    Stress alone is fooled when some objects are noisier than others, as shallow samples are: they
    lie far from all the rest, and a map fits that well. The shared signal is not.
    """
    rng = random_numbers(method.seed, Stream.TABLE_SHUFFLE, item)
    if item > 0:
        sample = halves.shuffled(sample, rng)
    signal = mean_signal(lambda: halves.split(sample, rng), item)
    return quick_stress(halves.dissimilarities_of(sample), t, method, stop), signal


def mean_signal(split: Callable[[], Halves | None], item: int) -> float:
    """Return the shared signal of one item of the test.

    Item 0 averages it over several splits, which steadies it and makes the test a little conservative.
    """
    splits = [split() for _ in range(1 if item > 0 else _OBSERVED_SPLITS)]
    return float(np.mean([0.0 if parts is None else halves.shared_signal(parts) for parts in splits]))


def shuffled_distances(table: SplitTable, most_objects: int, item: int, seed: int) -> Dissimilarities | None:
    """Return the distances of a sample after one shuffle within variables, for the scree's null."""
    sample = halves.sampled(table, most_objects, random_numbers(seed, Stream.TABLE_SAMPLE))
    return halves.dissimilarities_of(halves.shuffled(sample, random_numbers(seed, Stream.TABLE_SHUFFLE, item + 1)))


def quick_stress(pairs: Dissimilarities | None, t: int, method: Method, stop: Array) -> float:
    """Return the stress of one quick fit, or NaN if there was nothing to map."""
    if pairs is None:
        return np.nan
    problem = prepare(pairs, method._replace(tolerance=LOOSE_TOLERANCE), stop)
    return float(fit(problem, t, [1], stop, attempts=1).stress[0])


def _best_map(problem: Problem, t: int, stop: Array) -> Array:
    """Return the better of two random starts in one or two dimensions, where local minima are common, or else one."""
    fits = fit(problem, t, [1, 2] if t <= 2 else [1], stop, attempts=1)
    points = fits.coordinates[fits.stress.argmin()]
    return points / np.abs(points).max()


def _squared_distances(points: Array, pairs: ObjectPairs) -> Array:
    """Go by inner products, which is several times faster than gathering each pair's coordinates."""
    products = points @ points.T
    squares = products.diagonal()
    return squares[pairs.i] + squares[pairs.j] - 2 * products[pairs.i, pairs.j]


def _least_canonical_correlation(first: Array, second: Array) -> float:
    """Return how well two centred maps match along their least alike direction, or 0 if one is flat."""
    bases = []
    for points in first, second:
        basis, lengths, _ = np.linalg.svd(points, full_matrices=False)
        if lengths[-1] < _FLAT_AXIS * lengths[0]:
            return 0.0
        bases.append(basis)
    return float(np.linalg.svd(bases[0].T @ bases[1], compute_uv=False)[-1])
