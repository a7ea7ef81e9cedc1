"""Fit easier problems first, where pairs are sparse or weights are uneven.

If only near pairs count, nothing holds far objects apart, and an ordinary start ends with the map
folded over itself. So each start also goes from a map of shortest paths (if pairs are sparse),
through a fit without weights (if they are uneven), to the problem itself.
"""

from typing import NamedTuple

import numpy as np

from mdsflow.core.evidence import SPARSE_SHARE
from mdsflow.core.types import Array, Fits, Method
from mdsflow.solver.pairs import Ranking
from mdsflow.solver.shortest_paths import Graph, graph_of, shortest_path_map
from mdsflow.solver.starts import run_starts
from mdsflow.solver.state import PairData, pair_data_of, workspace_for

# Ordinary starts need no help above this, on planted maps with their far pairs light.
_UNEVEN = 0.75  # Kish's effective number of pairs, (Σ w)² / Σ w², as a share of those known


class EasierProblems(NamedTuple):
    """The stages that come before a hard problem. An ordinary one has neither."""

    graph: Graph | None
    unweighted: PairData | None


def easier_problems(ranking: Ranking, data: PairData, method: Method) -> EasierProblems:
    """Prepare the stages that these pairs need."""
    unweighted = None
    if data.weighted and data.pairs / (ranking.weight @ ranking.weight) < _UNEVEN:
        unweighted = pair_data_of(ranking._replace(weight=np.empty(0)), data.n, method)
        # The large arrays do not depend on the weights, so one copy of each is kept.
        unweighted = unweighted._replace(
            ties=data.ties,
            curves=unweighted.curves._replace(position=data.curves.position),
            tiles=unweighted.tiles._replace(low=data.tiles.low, high=data.tiles.high),
        )
    graph = None
    if data.pairs < SPARSE_SHARE * data.n * (data.n - 1) / 2:
        graph = graph_of(ranking, data.n)
    return EasierProblems(graph, unweighted)


def fit_in_stages(
    data: PairData, easier: EasierProblems, method: Method, t: int, start: int, stop: Array
) -> Fits | None:
    """Fit one start by way of the easier problems. Return None if there are none."""
    if easier.graph is not None:
        points = shortest_path_map(easier.graph, data.n, t, method, start, stop)
        if easier.unweighted is not None:
            points = refine(easier.unweighted, method, points, start, stop).coordinates[0]
    elif easier.unweighted is not None:
        work = workspace_for(easier.unweighted, t, stop)
        points = run_starts(easier.unweighted, work, method, [start], attempts=1).coordinates[0]
        del work  # a fit holds one workspace at a time
    else:
        return None
    return refine(data, method, points, start, stop)


def refine(data: PairData, method: Method, points: Array, start: int, stop: Array) -> Fits:
    """Fit from a centred map whose overall shape is right.

    An exact descent comes first: it keeps that shape, and leaves the map at the scale that the
    surrogate expects. The usual search then relocates stray points, and is kept only if it does better.
    """
    work = workspace_for(data, points.shape[1], stop)
    descended = run_starts(data, work, method, [start], attempts=0, initial=points, initial_start=start)
    fits = run_starts(data, work, method, [start], attempts=1, initial=descended.coordinates[0], initial_start=start)
    # The search may have had nothing left to do, so report the longer of the two.
    return fits._replace(iterations=np.maximum(fits.iterations, descended.iterations))
