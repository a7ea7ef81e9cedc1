"""The source of pairs of a sparse list."""

from functools import cached_property

import numpy as np

from mdsflow.core.pair_list import PairList
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.checks import NO_KNOWN_PAIR, require_one_group, require_varied
from mdsflow.distances.sources import LargeMatrixSource, MatrixSource


class ListSource(LargeMatrixSource):
    """Checked dissimilarities of the few pairs that are known."""

    def __init__(self, pairs: PairList, labels: tuple[str, ...]) -> None:
        self.labels = labels
        self.pairs = pairs

    def block(self, rows: Array, columns: Array) -> Array:
        objects = np.union1d(rows, columns)
        return self.subset(objects).block(objects.searchsorted(rows), objects.searchsorted(columns))

    def subset(self, objects: Array) -> MatrixSource:
        labels = tuple(self.labels[place] for place in objects)
        return MatrixSource(Dissimilarities(np.asarray(self.pairs.among(objects)), labels))

    @cached_property
    def known_pairs(self) -> int:
        return self.pairs.values.size

    @property
    def may_lack_pairs(self) -> bool:
        return True

    @property
    def nbytes(self) -> int:
        return self.pairs.nbytes

    def require_mappable(self) -> None:
        """Refuse pairs that fix no map: in unlinked groups, or all the same."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        pairs = self.pairs
        links = coo_array((np.ones(pairs.values.size, bool), (pairs.first, pairs.second)), shape=(pairs.n, pairs.n))
        _, group = connected_components(links, directed=False)
        members = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
        require_one_group([part.tolist() for part in members], self.labels, NO_KNOWN_PAIR)
        require_varied(pairs.values)

    def _held_whole(self) -> MatrixSource:
        return MatrixSource(Dissimilarities(np.asarray(self.pairs), self.labels))
