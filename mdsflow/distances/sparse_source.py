"""The source of pairs of a sparse table, which makes dense only the rows that are asked for."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from mdsflow.core.condensed import condense
from mdsflow.core.tables import stored_cells
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.cells import Cells
from mdsflow.distances.checks import require_values
from mdsflow.distances.sources import TableSource, weights_among
from mdsflow.distances.sparse_pairs import between_sparse_rows

_DENSE_CELLS = 1 << 23  # of each of two blocks of rows, for a distance that needs them dense
_MOST_AT_ONCE = 4_096  # objects of a subset whose distances come from one block


class SparseTableSource(TableSource):
    """Distances between the rows of a sparse table. A subset is dense, and so is whatever needs the whole."""

    def subset(self, objects: Array) -> TableSource:
        labels = tuple(self.labels[place] for place in objects)
        weights = weights_among(self.weights, objects, len(self.labels))
        source = TableSource(labels, self.table.rows(objects), self.learnt, weights)
        if not self._sums_filled_cells or objects.size > _MOST_AT_ONCE:
            return source
        delta = condense(self.block(objects, objects))
        if np.isnan(delta).any():  # the dense formula tells why
            return source
        require_values(delta, labels, "dissimilarity")
        return replace(source, _delta=delta)

    def all_pairs(self) -> Dissimilarities:
        return self._whole.all_pairs()

    def draw(self, variables: Array) -> TableSource:
        return self._whole.draw(variables)

    def cells(self) -> Cells | None:
        return self._whole.cells()

    def shuffled(self, rng: np.random.Generator) -> TableSource:
        return self._whole.shuffled(rng)

    @cached_property
    def _whole(self) -> TableSource:
        return self.subset(np.arange(len(self.labels)))

    @cached_property
    def _sums_filled_cells(self) -> bool:
        """Whether the formula can take the rows as they are stored."""
        is_unshifted = self.table.shift is None or self.distance.ignores_shift
        return self.distance.takes_sparse and is_unshifted and not np.isnan(stored_cells(self.table.values)).any()

    def _between(self, rows: Array, columns: Array) -> Array:
        if self._sums_filled_cells:
            return between_sparse_rows(self.distance, self.table.values[rows], self.table.values[columns], self.learnt)
        step = max(_DENSE_CELLS // self.variables, 1)
        delta = np.empty((rows.size, columns.size))
        for i in range(0, rows.size, step):
            for j in range(0, columns.size, step):
                delta[i : i + step, j : j + step] = super()._between(rows[i : i + step], columns[j : j + step])
        return delta
