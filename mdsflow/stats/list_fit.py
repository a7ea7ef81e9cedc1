"""Fits of all objects to a sparse list of pairs, in time and memory that grow with the pairs.

The solver's search visits all pairs, so here a good first map takes its place, and the exact descent does the rest.
Shortest paths give one where the pairs are near neighbours, and classical scaling where they are drawn at random.
A start descends from both and keeps the better, but gives one up that is far behind after some steps.
"""

from collections.abc import Iterator
from threading import Lock

import numpy as np
from scipy.sparse import coo_array

from mdsflow.core.condensed import many_distances
from mdsflow.core.pair_list import PairList
from mdsflow.core.types import Array, Fits, Method
from mdsflow.solver.descent import EXACT_FIT
from mdsflow.solver.listed_pairs import rank_listed
from mdsflow.solver.packed_pair import unpacked
from mdsflow.solver.problem import on_principal_axes, root_mean_square, scale_to_delta
from mdsflow.solver.shortest_paths import LANDMARKS, graph_of, landmark_map, path_lengths
from mdsflow.solver.starts import run_starts, stress_in
from mdsflow.solver.state import pair_data_of, workspace_for
from mdsflow.solver.stopping import raise_if_stopped
from mdsflow.stats.pair_ranks import ObjectPairs, mid_ranks, sum_by_object
from mdsflow.stats.sampling import Stream, random_numbers

# From trials on planted lists of 25,000 objects, which benchmarks/lists.py repeats.
_TRIAL_STEPS = 10  # from each first map
_FAR_BEHIND = 2.0  # times the stress of the other
_WIDEST = 2.5  # standard deviations. Unclipped, an axis may single out a few objects
_STEPS_WITHOUT_AXIS = 30
_WORTH_ANOTHER_AXIS = 0.02  # the share of stress that the last new axis gained
_POWER_STEPS = 30  # of the classical scaling
_SPARE_AXES = 2  # that it carries along, so that it converges sooner
_LANDMARKS_OF_A_START = 40  # but for start 0, which has all
_FLAT_AXIS = 1e-6  # the spread, beside that of the map, that lets a descent use an axis on which the map is flat


class ListProblem:
    """A list's pairs, made ready for the kernels. Threads may share one."""

    def __init__(self, pairs: PairList, method: Method) -> None:
        self.method = method
        self.ranking = rank_listed(pairs.first, pairs.second, pairs.values, pairs.n)
        self.data = pair_data_of(self.ranking, pairs.n, method, with_tiles=False)
        self._rms = root_mean_square(self.ranking)
        self._products = _inner_products(ObjectPairs(pairs.n, pairs.first, pairs.second), pairs.values)
        self._landmarks = random_numbers(method.seed, Stream.LANDMARKS).permutation(pairs.n)[:LANDMARKS]
        self._paths: dict[bool, Array] = {}
        self._lock = Lock()

    def fit(self, t: int, start: int, stop: Array, initial: Array | None = None) -> Fits:
        """Fit one start. Start 0 begins at the `initial` map if there is one, and nowhere else."""
        rng = random_numbers(self.method.seed, Stream.LIST_START, t, start)
        if start == 0 and initial is not None:
            fits = self._descend(_spread_out(on_principal_axes(initial, t), rng), stop)
        else:
            fits = self._from_first_maps(t, start, rng, stop)
        scale_to_delta(fits, self._rms, self.method)
        return fits._replace(start=np.array([start]))

    def _from_first_maps(self, t: int, start: int, rng: np.random.Generator, stop: Array) -> Fits:
        def trial(points: Array) -> Fits:
            return self._descend(_spread_out(points, rng), stop, _TRIAL_STEPS)

        by_paths = min(map(trial, self._path_maps(t, start, rng, stop)), key=lambda end: end.stress[0])
        classical = trial(_leading_axes(self._products, t, rng, stop))
        ends = []
        if by_paths.stress[0] <= _FAR_BEHIND * classical.stress[0]:
            ends.append(self._descend(by_paths.coordinates[0], stop))
        if classical.stress[0] <= _FAR_BEHIND * by_paths.stress[0]:
            ends.append(self._with_thin_axes(self._descend(classical.coordinates[0], stop), rng, stop))
        return min(ends, key=lambda end: end.stress[0])

    def _with_thin_axes(self, fits: Fits, rng: np.random.Generator, stop: Array) -> Fits:
        """Replace the last axis by a classical scaling of what the others leave unexplained, while that gains.

        In the first map a thin axis is lost in the noise that the gaps make of the wide ones, and no descent finds it.
        """
        n, t = fits.coordinates[0].shape
        if t == 1:
            return fits
        for _ in range(t):
            others = self._descend(fits.coordinates[0, :, :-1], stop, _STEPS_WITHOUT_AXIS).coordinates[0]
            work = workspace_for(self.data, t - 1, stop)
            stress_in(work, self.data, self.method, others)
            i, j = unpacked(work.objects[: self.data.pairs]).T
            unexplained = many_distances(others, i, j) ** 2 * (work.ratio[: self.data.pairs] ** 2 - 1)  # d*² - d²
            del work
            axis = _leading_axes(_inner_products(ObjectPairs(n, i, j), unexplained), 1, rng, stop)
            axis *= np.sqrt(unexplained.std()) / (2 * axis.std() or 1)
            other = self._descend(np.c_[others, axis - axis.mean()], stop)
            gain = 1 - other.stress[0] / (fits.stress[0] or 1)
            fits = min(fits, other, key=lambda end: end.stress[0])
            if gain < _WORTH_ANOTHER_AXIS or fits.status[0] == EXACT_FIT:
                break
        return fits

    def _descend(self, points: Array, stop: Array, most_steps: int | None = None) -> Fits:
        """Descend exactly from a centred map."""
        steps = min(self.method.max_iterations, most_steps or self.method.max_iterations)
        work = workspace_for(self.data, points.shape[1], stop)
        return run_starts(self.data, work, self.method._replace(max_iterations=steps), [0], attempts=0, initial=points)

    def _path_maps(self, t: int, start: int, rng: np.random.Generator, stop: Array) -> Iterator[Array]:
        """Yield a landmark Isomap that adds up δ. Only `ratio` says that this is right, so others also add ranks."""
        chosen = rng.permutation(self._landmarks.size)[:_LANDMARKS_OF_A_START] if start else slice(None)
        for by_rank in [False] if self.method.model == "ratio" else [False, True]:
            paths = self._paths_by(by_rank=by_rank, stop=stop)
            yield landmark_map(paths[:, chosen], self._landmarks[chosen], t, self.method.seed, start, stop)

    def _paths_by(self, *, by_rank: bool, stop: Array) -> Array:
        """Return each object's shortest path to each landmark. All starts and dimensionalities share them."""
        with self._lock:
            if by_rank not in self._paths:
                graph = graph_of(self.ranking, self.data.n)
                lengths = graph.length_by_rank if by_rank else graph.length_by_value
                self._paths[by_rank] = path_lengths(graph.objects, lengths, self.data.n, self._landmarks, stop)
            return self._paths[by_rank]


def _leading_axes(products: coo_array, t: int, rng: np.random.Generator, stop: Array) -> Array:
    """Return a classical scaling of the known inner products, by subspace iteration from a random map.

    Random gaps alone spread the eigenvalues over ±2 / sqrt(partners). The shift by that much keeps the
    negative ones from leading.
    """

    def times(axes: Array) -> Array:
        raise_if_stopped(stop)
        return np.asarray(products @ axes + products.T @ axes)

    n = products.shape[0]
    partners = np.maximum(np.bincount(products.row, minlength=n) + np.bincount(products.col, minlength=n), 1)[:, None]
    shift = 2 / np.sqrt(partners.mean())
    bound = _WIDEST / np.sqrt(n)
    axes = rng.standard_normal((n, t + _SPARE_AXES))
    for _ in range(_POWER_STEPS):
        axes = times(axes) / partners + shift * axes
        axes = np.linalg.qr(axes - axes.mean(axis=0)).Q.clip(-bound, bound)
    values, turn = np.linalg.eigh(axes.T @ times(axes))
    return np.asarray(axes @ (turn * np.sqrt(np.abs(values)))[:, ::-1][:, :t])


def _inner_products(pairs: ObjectPairs, values: Array) -> coo_array:
    """Return the double-centred ranks of some pairs' values, negated and with a variance of 1. Each is in one cell."""
    ranks = mid_ranks(values)
    remoteness = sum_by_object(ranks, pairs) / np.maximum(sum_by_object(np.ones(ranks.size), pairs), 1)
    products = remoteness[pairs.i] + remoteness[pairs.j] - ranks
    products /= products.std() or 1
    return coo_array((products, (pairs.i, pairs.j)), shape=(pairs.objects, pairs.objects))


def _spread_out(points: Array, rng: np.random.Generator) -> Array:
    """Return a centred map of size about 1, on which no axis is flat."""
    points = points / (points.std() or 1)
    flat = points.std(axis=0) < _FLAT_AXIS
    points[:, flat] += _FLAT_AXIS * rng.standard_normal((len(points), np.count_nonzero(flat)))
    return np.asarray(points - points.mean(axis=0))
