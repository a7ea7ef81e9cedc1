"""Sums over pairs of rows, so that one formula serves two blocks of rows and all the pairs of a table."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from mdsflow.core.blas import one_blas_thread
from mdsflow.core.types import Array

# What a distance has learnt from the table that is mapped, by name: the ranges of its variables, say.
Learnt: TypeAlias = dict[str, Array]

_SMALL_WORK = 1_000_000  # objects² times variables. Under it, NumPy sums all resamples sooner than a kernel compiles
# Up to these, gathering all pairs at once is quicker than a loop over the rows.
_FEW_ROWS = 100
_CACHED_WORK = 30_000  # rows times cells
_ROWS_PER_PRODUCT = 128  # enough for BLAS to run at full speed, and little is computed below the diagonal
_MANY_PAIRS = 100_000  # from here a block's Euclidean distances come from one matrix product, ten times faster
CANCELLING = 1e-5  # a d² under this share of the rows' squared lengths would keep fewer than ten digits


class RowPairs(NamedTuple):
    """Each row of `first` with each row of `second`, or with no `second`, all the pairs of `first`.

    A value for each pair is a rectangular array in the one case, and a condensed array in the other.
    """

    first: Array
    second: Array | None = None

    def each(self, function: Callable[..., Array], *arguments: Array) -> "RowPairs":
        """Return the same pairs, with a function applied to each block of rows."""
        return RowPairs(*(function(rows, *arguments) for rows in self if rows is not None))

    def has_gaps(self) -> bool:
        """Tell whether any cell is empty."""
        return any(np.isnan(rows).any() for rows in self if rows is not None)

    @one_blas_thread()
    def products(self, weights: Array) -> Array:
        """Return Σ w x y, by matrix products."""
        weighted = self.first * weights
        if self.second is not None:
            return weighted @ self.second.T
        values = []
        for start in range(0, len(weighted), _ROWS_PER_PRODUCT):
            block = weighted[start : start + _ROWS_PER_PRODUCT] @ self.first[start:].T
            values += [row[offset + 1 :] for offset, row in enumerate(block)]
        return np.concatenate(values)

    def metric(self, name: str, **options: Array) -> Array:
        """Return one of SciPy's distances."""
        if name == "euclidean" and self.second is not None and len(self.first) * len(self.second) >= _MANY_PAIRS:
            return _euclidean_by_products(self.first, self.second)
        from scipy.spatial.distance import cdist, pdist

        if self.second is None:
            return pdist(np.ascontiguousarray(self.first), name, **options)
        return cdist(self.first, self.second, name, **options)

    def row_by_row(self, function: Callable[[Array, Array], Array]) -> Array:
        """Return the values of a function of one row and all its partners."""
        if self.second is None:
            return np.concatenate([function(row, self.first[i + 1 :]) for i, row in enumerate(self.first)])
        values = [function(row, self.second) for row in self.first]
        return np.reshape(values, (len(self.first), len(self.second)))

    def sum_of(self, statistic: Callable[[Array], Array]) -> Array:
        """Return f(x) + f(y), where `statistic` gives f for each row of a block."""
        if self.second is not None:
            return np.add.outer(statistic(self.first), statistic(self.second))
        values = statistic(self.first)
        if len(values) > _FEW_ROWS:
            return RowPairs(values).row_by_row(np.add)
        i, j = _both_rows(len(values))
        return values[i] + values[j]

    def city_block(self) -> Array:
        """Return Σ |x - y|, to within a rounding error of the rows' totals."""
        work = len(self.first) * (self.first if self.second is None else self.second).size
        if self.second is None and work < _CACHED_WORK:
            i, j = _both_rows(len(self.first))
            return np.abs(self.first[j] - self.first[i]).sum(axis=1)
        if work < _SMALL_WORK:
            return self.row_by_row(lambda row, partners: np.abs(partners - row).sum(axis=1))
        from mdsflow.distances.city_block import city_block

        return city_block(*self)


def totals(rows: Array) -> Array:
    """Return the sum of each row."""
    return rows.sum(axis=1)


def _both_rows(n: int) -> tuple[Array, ...]:
    """Return the two rows of each pair, in condensed order. `np.triu_indices` takes several times as long."""
    rows = np.arange(n)
    return np.nonzero(rows[:, None] < rows)


@one_blas_thread()
def _euclidean_by_products(first: Array, second: Array) -> Array:
    """Return the root of |x|² + |y|² - 2 x·y. Pairs so close that these terms cancel are computed term by term."""
    centre = second.mean(axis=0)
    x, y = first - centre, second - centre
    x_squares, y_squares = np.vecdot(x, x), np.vecdot(y, y)
    squares = np.column_stack([-2 * x, x_squares, np.ones(len(x))]) @ np.column_stack([y, np.ones(len(y)), y_squares]).T
    # Where two rows are close their lengths are alike, so that of one will do.
    for row in np.flatnonzero(squares.min(axis=1) <= CANCELLING * x_squares):
        close = squares[row] <= CANCELLING * x_squares[row]
        squares[row, close] = np.square(second[close] - first[row]).sum(axis=1)
    return np.sqrt(squares, out=squares)
