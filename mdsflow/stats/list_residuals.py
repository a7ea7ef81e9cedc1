"""Where the stress of a sparse list's map comes from."""

import numpy as np

from mdsflow.core.condensed import many_distances
from mdsflow.core.pair_list import PairList
from mdsflow.core.types import Array, Method
from mdsflow.solver.listed_pairs import listed_pairs
from mdsflow.solver.packed_pair import unpacked
from mdsflow.solver.residuals import Residuals
from mdsflow.solver.starts import stress_in
from mdsflow.solver.state import PairData, workspace_for
from mdsflow.solver.stopping import NEVER


class ListScorer:
    """Scores any map on all the known pairs."""

    def __init__(self, pairs: PairList, method: Method, data: PairData | None = None) -> None:
        self._pairs = pairs
        self._method = method
        self._data = data or listed_pairs(pairs.first, pairs.second, pairs.values, pairs.n, method).data

    def stress_of(self, points: Array) -> float:
        """Return a map's stress-1."""
        return stress_in(workspace_for(self._data, points.shape[1], NEVER), self._data, self._method, points)

    def residuals(self, points: Array, sample: int) -> Residuals:
        """Score a map, and keep at most `sample` pairs, evenly spaced in the order of δ."""
        data = self._data
        work = workspace_for(data, points.shape[1], NEVER)
        stress = stress_in(work, data, self._method, points)
        i, j = unpacked(work.objects[: data.pairs]).T
        unit = np.abs(points).max()
        points = points / unit
        distance = many_distances(points, i, j)
        disparity = distance * work.ratio[: data.pairs]
        squares = np.square(distance - disparity)
        share = (np.bincount(i, squares, data.n) + np.bincount(j, squares, data.n)) / (2 * squares.sum() or 1)

        kept = np.linspace(0, data.pairs - 1, min(sample, data.pairs)).round().astype(np.int64)
        delta = self._pairs.values_at(i[kept], j[kept])
        return Residuals(stress, share, i[kept], j[kept], delta, unit * distance[kept], unit * disparity[kept])
