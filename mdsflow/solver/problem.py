"""The solver's face: prepare a problem once, then fit any of its starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdsflow.core import evidence
from mdsflow.core.types import Array, Dissimilarities, Fits, Method
from mdsflow.solver.classical import classical_scaling
from mdsflow.solver.curves import NO_CURVES, curves_of
from mdsflow.solver.isotonic import order_of
from mdsflow.solver.pairs import Ranking, rank_pairs
from mdsflow.solver.search import Effort, fit_starts
from mdsflow.solver.state import Data, Work, work_for
from mdsflow.solver.stopping import NEVER, unless_stopped
from mdsflow.solver.tiles import tiles_of


@dataclass(frozen=True)
class Problem:
    """Dissimilarities made ready for the kernels. Threads may share one."""

    source: Dissimilarities
    method: Method
    data: Data
    rms: float  # of δ, weighted


def prepare(source: Dissimilarities, method: Method, stop: Array = NEVER) -> Problem:
    """Sort and lay out the pairs."""
    n, primary = len(source.labels), method.ties == "primary"
    unless_stopped(stop)
    ranking = rank_pairs(source, stop)
    unless_stopped(stop)
    count, weighted = ranking.delta.size, ranking.weight.size > 0
    load = np.full(n, n - 1.0)
    if weighted or count < source.delta.size:
        load = np.zeros(n)
        for ends in ranking.ends[:count].T:
            load += np.bincount(ends, ranking.weight if weighted else None, n)
    ordinal = method.model == "ordinal"
    data = Data(
        n=n,
        pairs=count,
        weighted=weighted,
        ends=ranking.ends.view(np.uint32)[:, 0],
        weight=np.concatenate([ranking.weight, np.zeros(8)]),
        load=load,
        order=order_of(ranking.ties if ordinal else ranking.ties[:0], count, primary=primary),
        curves=NO_CURVES if ordinal else curves_of(ranking, method.model),
        tiles=tiles_of(ranking, n, method.model, primary=primary),
    )
    return Problem(source, method, data, _root_mean_square(ranking))


def fit(problem: Problem, t: int, starts: Sequence[int], stop: Array = NEVER, attempts: int | None = None) -> Fits:
    """Fit these starts in t dimensions. Each result is the same whatever the other starts are.

    Setting `stop[0]` from another thread ends the call early, with InterruptedError.
    """
    unless_stopped(stop)
    fits = _blank_fits(starts, problem.data.n, t)
    given = _first_map(problem, t, stop) if 0 in fits.start else np.empty((0, t))
    fit_starts(problem.data, work_for(problem.data, t, stop), _effort(problem, t, attempts), given, fits)
    unless_stopped(stop)
    # The ratio model's map is the least squares fit to δ, which is a little smaller than δ.
    shrink = np.sqrt(1 - fits.stress[:, None, None] ** 2) if problem.method.model == "ratio" else 1
    np.multiply(fits.coordinates, problem.rms * shrink, out=fits.coordinates)
    return fits


def evaluate(problem: Problem, points: Array) -> tuple[float, Work]:
    """Return a map's stress, and the work arrays with its gradient and each pair's d*/d.

    The gradient is that of stress² for the map scaled to a largest coordinate of 1.
    """
    t, points = points.shape[1], points - points.mean(axis=0)
    work, fits = work_for(problem.data, t, NEVER), _blank_fits([0], problem.data.n, t)
    fit_starts(problem.data, work, _effort(problem, t, 0), np.ascontiguousarray(points / np.abs(points).max()), fits)
    return float(fits.stress[0]), work


def _blank_fits(starts: Sequence[int], n: int, t: int) -> Fits:
    count = len(starts)
    return Fits(
        start=np.array(starts, np.int64),
        stress=np.empty(count),
        iterations=np.empty(count, np.int32),
        status=np.empty(count, np.int8),
        coordinates=np.empty((count, n, t)),
    )


def _first_map(problem: Problem, t: int, stop: Array) -> Array:
    """Return start 0: the user's map on its first t principal axes, or classical scaling."""
    if (initial := problem.source.initial) is None:
        points = classical_scaling(problem.source, t, problem.rms, stop)
    else:
        axes, lengths, _ = np.linalg.svd(initial - initial.mean(axis=0), full_matrices=False)
        lengths = np.where(lengths > 1e-12 * lengths[0], lengths / lengths[0], 0)
        points = (axes * lengths)[:, :t]
    points = np.pad(points, ((0, 0), (0, t - points.shape[1])))
    return np.ascontiguousarray(points / np.sqrt(2 * np.square(points).sum() / len(points)))


def _effort(problem: Problem, t: int, attempts: int | None) -> Effort:
    """Choose the search. In one dimension every point is probed, since no step lets two pass."""
    method, line = problem.method, t == 1
    exact_sketch = method.model in ("ratio", "interval")
    return Effort(
        seed=np.random.SeedSequence(method.seed).generate_state(1, np.uint64)[0],
        tolerance=float(method.tolerance),
        sketch_tolerance=max(method.tolerance * (1 if exact_sketch else 10), 1e-6),
        limit=method.max_iterations,
        attempts=evidence.attempts(problem.data.pairs, t) if attempts is None else attempts,
        relocations=12 if line else 4,
        strain=0.0 if line else 1.3,
        leeway=0.0 if line else 2.5,
    )


def _root_mean_square(ranking: Ranking) -> float:
    """Work in parts and in units of the largest δ, so that nothing overflows or is copied whole."""
    largest, squares = ranking.delta[-1], 0.0
    for start in range(0, ranking.delta.size, 1 << 16):
        part = slice(start, start + (1 << 16))
        values = np.square(ranking.delta[part] / largest)
        squares += (values * ranking.weight[part] if ranking.weight.size else values).sum()
    return float(largest * np.sqrt(squares / ranking.delta.size))
