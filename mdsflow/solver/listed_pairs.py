"""A map's residuals on a list of its pairs, under the model's own regression."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.simd import WIDTH
from mdsflow.core.types import Array, Method
from mdsflow.solver.packed_pair import object_type, unpacked
from mdsflow.solver.pairs import Ranking
from mdsflow.solver.starts import stress_in
from mdsflow.solver.state import PairData, pair_data_of, workspace_for
from mdsflow.solver.stopping import NEVER
from mdsflow.solver.ties import tie_runs


class ListedPairs(NamedTuple):
    """Some pairs, made ready to score any map of their objects."""

    data: PairData
    method: Method

    def squares(self, points: Array) -> tuple[Array, Array, Array]:
        """Return each pair's first object, its (d - d*)² and its d², on a common scale."""
        work = workspace_for(self.data, points.shape[1], NEVER)
        stress_in(work, self.data, self.method, points)
        first, second = unpacked(work.objects[: self.data.pairs]).T
        axes = points.T / np.abs(points).max()
        squares = sum(np.square(axis[first] - axis[second]) for axis in axes)
        return first, squares * np.square(1 - work.ratio[: self.data.pairs]), np.asarray(squares)


def listed_pairs(first: Array, second: Array, delta: Array, n: int, method: Method) -> ListedPairs:
    """Prepare some pairs among n objects."""
    return ListedPairs(pair_data_of(rank_listed(first, second, delta, n), n, method, with_tiles=False), method)


def rank_listed(first: Array, second: Array, delta: Array, n: int) -> Ranking:
    """Sort some pairs among n objects."""
    order = np.argsort(delta)
    objects = np.zeros((order.size + WIDTH, 2), object_type(n))
    objects[:-WIDTH, 0] = first[order]
    objects[:-WIDTH, 1] = second[order]
    ordered = delta[order]
    return Ranking(objects, ordered, np.empty(0), tie_runs(ordered))
