"""Formulas for measurements and ratings, which may have gaps or different units.

A variable that does not vary gets an infinite spread, and so no weight.
"""

import numpy as np

from mdsflow.core.blas import one_blas_thread
from mdsflow.core.errors import InputError
from mdsflow.core.limits import require_memory
from mdsflow.core.types import Array
from mdsflow.distances.row_pairs import Learnt, RowPairs

_EIGEN_COPIES = 6  # square arrays that are alive at once while NumPy decomposes and inverts one


def euclidean(pairs: RowPairs, _: Learnt) -> Array:
    """Sum over the variables that both objects have, and scale the sum up to all variables, as R's `dist` does."""
    if not pairs.has_gaps():
        return pairs.metric("euclidean")

    def scaled_up(row: Array, partners: Array) -> Array:
        squares = np.square(partners - row)
        shared = np.count_nonzero(~np.isnan(squares), axis=1)
        return np.sqrt(np.nansum(squares, axis=1) * row.size / shared)

    return pairs.row_by_row(scaled_up)


def correlation(pairs: RowPairs, _: Learnt) -> Array:
    """Return 1 - r over the variables that both objects have. It is NaN if either is constant over those."""
    if not pairs.has_gaps():
        return pairs.metric("correlation")

    def one_minus_r(row: Array, partners: Array) -> Array:
        shared = ~np.isnan(partners) & ~np.isnan(row)
        x = _centred(np.broadcast_to(row, partners.shape), shared)
        y = _centred(partners, shared)
        return np.clip(1 - np.vecdot(x, y) / np.sqrt(np.vecdot(x, x)) / np.sqrt(np.vecdot(y, y)), 0, 2)

    return pairs.row_by_row(one_minus_r)


def _centred(rows: Array, shared: Array) -> Array:
    """Centre each row on its shared cells, and put 0 in the others."""
    # Taking one of its own values away first leaves exact zeros of a constant row.
    first = np.take_along_axis(rows, shared.argmax(axis=1, keepdims=True), axis=1)
    shifted = np.where(shared, rows - first, 0)
    return np.where(shared, shifted - shifted.sum(axis=1, keepdims=True) / shared.sum(axis=1, keepdims=True), 0)


def as_scores(rows: Array) -> Array:
    return (rows - np.nanmean(rows, axis=1, keepdims=True)) / np.nanstd(rows, axis=1, keepdims=True)


def learn_variances(table: Array, categorical: Array) -> Learnt:
    return {"variance": np.where(np.ptp(table, axis=0) > 0, table.var(axis=0, ddof=1), np.inf)}


def standardized_euclidean(pairs: RowPairs, learnt: Learnt) -> Array:
    return pairs.metric("seuclidean", V=learnt["variance"])


def learn_ranges(table: Array, categorical: Array) -> Learnt:
    ranges = np.fmax.reduce(table) - np.fmin.reduce(table)
    return {"range": np.where(categorical | ~(ranges > 0), 1, ranges), "categorical": categorical}


def by_range(rows: Array, learnt: Learnt) -> Array:
    return rows / learnt["range"]


def gower(pairs: RowPairs, learnt: Learnt) -> Array:
    """Average over the variables that both objects have: differences by range, or mismatches."""
    categorical = learnt["categorical"]

    def mean_difference(row: Array, partners: Array) -> Array:
        differences = np.abs(partners - row)
        differences[:, categorical] = np.minimum(differences[:, categorical], 1)
        return np.nansum(differences, axis=1) / np.count_nonzero(~np.isnan(differences), axis=1)

    return pairs.row_by_row(mean_difference)


@one_blas_thread()
def learn_covariance(table: Array, categorical: Array) -> Learnt:
    """Learn the inverse of the covariance matrix or, where that is larger than the table, the axes that whiten it."""
    n, variables = table.shape
    needed = _EIGEN_COPIES * 8 * min(n, variables) ** 2 + 4 * table.nbytes
    require_memory(needed, f"`mahalanobis` on {n:,} objects by {variables:,} variables")
    spread = np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), np.inf)
    scaled = table / spread
    if not np.isfinite(scaled).all():
        raise InputError("a variable's values are too small for `mahalanobis` to square. Give it another unit.")
    if variables < n:
        return {"spread": spread, "inverse": np.linalg.pinv(np.atleast_2d(np.cov(scaled.T)), hermitian=True)}
    # For the centred table X = U S V', X X' has the eigenvalues S², and V / S = X' U / S² whitens.
    centred = scaled - scaled.mean(axis=0)
    squares, vectors = np.linalg.eigh(centred @ centred.T)
    kept = squares > squares[-1] * variables * np.finfo(float).eps
    return {"spread": spread, "axes": centred.T @ (vectors[:, kept] / squares[kept]) * np.sqrt(n - 1)}


@one_blas_thread()
def by_covariance(rows: Array, learnt: Learnt) -> Array:
    scaled = rows / learnt["spread"]
    return scaled @ learnt["axes"] if "axes" in learnt else scaled


def mahalanobis(pairs: RowPairs, learnt: Learnt) -> Array:
    if "axes" in learnt:
        return pairs.metric("euclidean")
    return pairs.metric("mahalanobis", VI=learnt["inverse"])


def require_spare_objects(table: Array, learnt: Learnt) -> None:
    """Refuse n different objects that span n - 1 dimensions: whitening makes a regular simplex of them."""
    n, variables = table.shape
    if variables < n - 1:
        return
    rank = learnt["axes"].shape[1] if "axes" in learnt else np.linalg.matrix_rank(learnt["inverse"], hermitian=True)
    different = len({row.tobytes() for row in table})
    if rank >= different - 1:
        outcome = "are all equal" if different == n else "tell only which objects are identical"
        raise InputError(
            f"with {variables:,} variables and only {n:,} objects, the Mahalanobis distances {outcome}, so they "
            "hold nothing to map. Use `distance: seuclidean`, which also puts the variables on one scale, or keep "
            "far fewer variables than objects."
        )
