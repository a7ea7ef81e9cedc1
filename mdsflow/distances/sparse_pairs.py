"""Sums over the pairs of two sparse blocks of rows, which visit only the variables that both rows have."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.tables import with_cells_changed
from mdsflow.core.types import Array
from mdsflow.distances.catalogue import Distance
from mdsflow.distances.row_pairs import CANCELLING, Learnt, RowPairs, totals

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CLOSE_CELLS = 1 << 21  # of the pairs that are computed term by term at a time
# Set by hand: from about a second of dense work, and where a twentieth of the cells are filled, these sums are quicker.
_MUCH_WORK = 10**9  # pairs times variables
_FEW_FILLED = 0.05


class SparsePairs(RowPairs):
    """Each row of one `csr_array` with each row of another. Neither has gaps."""

    def has_gaps(self) -> bool:
        return False

    def metric(self, name: str, **options: Array) -> Array:
        return _METRICS[name](self.first, self.second)

    def city_block(self) -> Array:
        return self.metric("cityblock")


def between_dense_rows(distance: Distance, first: Array, second: Array, learnt: Learnt) -> Array:
    """Do as `Distance.between`, by way of sparse blocks if they are large and nearly all zeros."""
    is_worthwhile = distance.takes_sparse and len(first) * second.size >= _MUCH_WORK
    if not is_worthwhile or not all(map(_is_nearly_empty, (first, second))):
        return distance.between(first, second, learnt)
    from scipy.sparse import csr_array

    return between_sparse_rows(distance, csr_array(first), csr_array(second), learnt)


def between_sparse_rows(distance: Distance, first: "csr_array", second: "csr_array", learnt: Learnt) -> Array:
    """Do as `Distance.between`, for a distance that `takes_sparse`."""
    with np.errstate(all="ignore"):
        prepared = (with_cells_changed(rows, distance.prepare, learnt) for rows in (first, second))
        return distance.formula(SparsePairs(*prepared), learnt)


def _is_nearly_empty(rows: Array) -> bool:
    return bool(np.count_nonzero(rows) <= _FEW_FILLED * rows.size and not np.isnan(rows).any())


def _products(first: "csr_array", second: "csr_array") -> Array:
    return (first @ second.T).toarray()


def _squared_euclidean(first: "csr_array", second: "csr_array") -> Array:
    apart = np.add.outer(totals(first**2), totals(second**2))
    return _exact_where_close(apart - 2 * _products(first, second), apart, first, second, lambda gap: gap**2)


def _city_block(first: "csr_array", second: "csr_array") -> Array:
    from mdsflow.distances.city_block import city_block

    return _exact_where_close(city_block(first, second), totals(abs(second)), first, second, abs)


def _exact_where_close(
    sums: Array, sizes: Array, first: "csr_array", second: "csr_array", term: "Callable[[csr_array], csr_array]"
) -> Array:
    """Mend Σ term(x - y), which came from subtracting numbers of these sizes, term by term where those cancelled."""
    i, j = np.nonzero(sums < CANCELLING * sizes)
    step = max(_CLOSE_CELLS // (np.diff(first.indptr).max() + 1), 1)
    for start in range(0, i.size, step):
        rows, columns = i[start : start + step], j[start : start + step]
        sums[rows, columns] = totals(term(first[rows] - second[columns]))
    return sums


def _euclidean(first: "csr_array", second: "csr_array") -> Array:
    return np.sqrt(_squared_euclidean(first, second))


def _cosine(first: "csr_array", second: "csr_array") -> Array:
    lengths = np.sqrt(np.outer(totals(first**2), totals(second**2)))
    return np.clip(1 - _products(first, second) / lengths, 0, 2)


def _correlation(first: "csr_array", second: "csr_array") -> Array:
    variables = first.shape[1]
    x, y = totals(first), totals(second)
    covariance = _products(first, second) - np.outer(x, y) / variables
    variances = np.outer(totals(first**2) - x**2 / variables, totals(second**2) - y**2 / variables)
    return np.clip(1 - covariance / np.sqrt(variances), 0, 2)


def _dice(first: "csr_array", second: "csr_array") -> Array:
    both = np.add.outer(totals(first), totals(second))
    return (both - 2 * _products(first, second)) / both


_METRICS = {  # by SciPy's names
    "cityblock": _city_block,
    "correlation": _correlation,
    "cosine": _cosine,
    "dice": _dice,
    "euclidean": _euclidean,
    "minkowski": _euclidean,
    "sqeuclidean": _squared_euclidean,
}
