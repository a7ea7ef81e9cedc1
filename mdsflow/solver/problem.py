"""The solver's interface: prepare a problem once, then fit any of its starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mdsflow.core import evidence
from mdsflow.core.condensed import chunks
from mdsflow.core.types import Array, Dissimilarities, Fits, Method
from mdsflow.solver.classical import classical_scaling
from mdsflow.solver.continuation import EasierProblems, easier_problems, fit_in_stages, refine
from mdsflow.solver.descent import EXACT_FIT
from mdsflow.solver.pairs import Ranking, rank_pairs
from mdsflow.solver.starts import run_starts, stress_in
from mdsflow.solver.state import PairData, Workspace, pair_data_of, workspace_for
from mdsflow.solver.stopping import NEVER, raise_if_stopped

_FLAT_AXIS = 1e-12  # an axis of the user's map that is this much shorter than the first is rounding error


@dataclass(frozen=True)
class Problem:
    """Dissimilarities made ready for the kernels. Threads may share one."""

    source: Dissimilarities
    method: Method
    data: PairData
    rms: float  # of δ, weighted
    easier: EasierProblems
    # The distances of finished fits. Fresh memory for them can cost as much as an exact step.
    spare_arrays: list[Array] = field(default_factory=list)


def prepare(source: Dissimilarities, method: Method, stop: Array = NEVER) -> Problem:
    """Sort and lay out the pairs."""
    raise_if_stopped(stop)
    ranking = rank_pairs(source, stop)
    raise_if_stopped(stop)
    data = pair_data_of(ranking, len(source.labels), method)
    return Problem(source, method, data, root_mean_square(ranking), easier_problems(ranking, data, method))


def prepare_exact(source: Dissimilarities, method: Method, stop: Array = NEVER) -> Problem:
    """Sort the pairs for exact steps alone. A map can then be scored or descended from, but not searched for."""
    ranking = rank_pairs(source, stop)
    data = pair_data_of(ranking, len(source.labels), method, with_tiles=False)
    return Problem(source, method, data, root_mean_square(ranking), EasierProblems(None, None))


def fit(problem: Problem, t: int, starts: Sequence[int], stop: Array = NEVER, attempts: int | None = None) -> Fits:
    """Fit these starts in t dimensions. Each result is the same whatever the other starts are.

    Setting `stop[0]` from another thread ends the call early, with InterruptedError.
    """
    raise_if_stopped(stop)
    data, method = problem.data, problem.method
    if attempts is None:
        attempts = evidence.attempts(data.pairs, t)
    first_map = _first_map(problem, t, stop) if 0 in starts else None
    work = _workspace(problem, t, stop)
    fits = run_starts(data, work, method, starts, attempts, first_map)
    if problem.easier.graph is None and problem.easier.unweighted is None:
        problem.spare_arrays.append(work.d)
    else:
        del work  # second fits need the memory
        _keep_better_second_fits(problem, fits, stop)

    scale_to_delta(fits, problem.rms, method)
    return fits


def scale_to_delta(fits: Fits, rms: float, method: Method) -> None:
    """Bring maps with a mean d² of 1 to the units of δ, in place."""
    scale: float | Array = rms
    if method.model == "ratio":
        # Its map is the least squares fit to δ, which is a little smaller than δ.
        scale = rms * np.sqrt(1 - fits.stress[:, None, None] ** 2)
    np.multiply(fits.coordinates, scale, out=fits.coordinates)


def on_principal_axes(points: Array, t: int) -> Array:
    """Return a user's map on its first t principal axes, of which the first has a length of 1."""
    axes, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    lengths = np.where(lengths > _FLAT_AXIS * lengths[0], lengths / lengths[0], 0)
    return _with_axes((axes * lengths)[:, :t], t)


def evaluate(problem: Problem, points: Array) -> tuple[float, Workspace]:
    """Return a map's stress, and the workspace with its gradient and each pair's d*/d.

    The gradient is that of stress² for the map scaled to a largest coordinate of 1.
    """
    work = _workspace(problem, points.shape[1], NEVER)
    return stress_in(work, problem.data, problem.method, points), work


def stresses_of(problem: Problem, maps: Array) -> list[float]:
    """Return the stress of each map in an array over (start, object, axis)."""
    work = _workspace(problem, maps.shape[2], NEVER)
    return [stress_in(work, problem.data, problem.method, points) for points in maps]


def _workspace(problem: Problem, t: int, stop: Array) -> Workspace:
    try:
        d = problem.spare_arrays.pop()  # atomic, so no two threads get the same one
    except IndexError:
        d = None
    return workspace_for(problem.data, t, stop, d)


def _keep_better_second_fits(problem: Problem, fits: Fits, stop: Array) -> None:
    for row, start in enumerate(fits.start.tolist()):
        other = _second_fit(problem, fits.coordinates.shape[-1], start, stop)
        # Between two exact fits stress cannot choose, and the ordinary one is the likelier to be folded.
        if other is not None and (other.stress[0] < fits.stress[row] or other.status[0] == EXACT_FIT):
            for column, other_column in zip(fits, other, strict=True):
                column[row] = other_column[0]


def _second_fit(problem: Problem, t: int, start: int, stop: Array) -> Fits | None:
    """Return the fit that a start makes beside its ordinary one, if pairs are sparse or weights uneven."""
    if start != 0 or problem.source.initial is None:
        return fit_in_stages(problem.data, problem.easier, problem.method, t, start, stop)
    # Start 0 is the user's map, and begins nowhere else.
    if problem.easier.graph is None:
        return None
    return refine(problem.data, problem.method, _first_map(problem, t, stop), start, stop)


def _first_map(problem: Problem, t: int, stop: Array) -> Array:
    """Return start 0, with a mean d² of about 1: the user's map on its first t principal axes, or classical scaling."""
    initial = problem.source.initial
    if initial is None:
        points = _with_axes(classical_scaling(problem.source, t, problem.rms, stop), t)
    else:
        points = on_principal_axes(initial, t)
    return points / np.sqrt(2 * np.square(points).sum() / len(points))


def _with_axes(points: Array, t: int) -> Array:
    return np.pad(points, ((0, 0), (0, t - points.shape[1])))


def root_mean_square(ranking: Ranking) -> float:
    """Return that of δ. It works in chunks and in units of the largest, so nothing overflows or is copied whole."""
    largest = ranking.delta[-1] or 1
    total = 0.0
    for chunk in chunks(0, ranking.delta.size):
        squares = np.square(ranking.delta[chunk] / largest)
        if ranking.weight.size:
            squares *= ranking.weight[chunk]
        total += squares.sum()
    return float(largest * np.sqrt(total / ranking.delta.size))
