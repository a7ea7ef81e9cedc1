"""Formulas for counts and their shares. With no negative values, Σ |x - y| = Σ x + Σ y - 2 Σ min(x, y)."""

import numpy as np

from mdsflow.core.types import Array
from mdsflow.distances.row_pairs import Learnt, RowPairs, totals


def bray_curtis(pairs: RowPairs, _: Learnt) -> Array:
    return np.minimum(pairs.city_block() / pairs.sum_of(totals), 1)


def ruzicka(pairs: RowPairs, _: Learnt) -> Array:
    apart = pairs.city_block()
    return np.minimum(2 * apart / (pairs.sum_of(totals) + apart), 1)


def kulczynski(pairs: RowPairs, _: Learnt) -> Array:
    apart = pairs.city_block()
    similarity = (pairs.sum_of(totals) - apart) / 4 * pairs.sum_of(lambda rows: 1 / totals(rows))
    return np.where(apart == 0, 0, np.clip(1 - similarity, 0, 1))


def horn(pairs: RowPairs, _: Learnt) -> Array:
    return pairs.metric("sqeuclidean") / pairs.sum_of(lambda rows: totals(rows**2))


def jensen_shannon(pairs: RowPairs, _: Learnt) -> Array:
    # For equal rows SciPy may take the root of a rounding error below zero.
    return np.nan_to_num(pairs.metric("jensenshannon"))


def shares(rows: Array, _: Learnt) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)


def root_shares(rows: Array, learnt: Learnt) -> Array:
    return np.sqrt(shares(rows, learnt))


def unit_length(rows: Array, _: Learnt) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def centred_logarithms(rows: Array, _: Learnt) -> Array:
    logarithms = np.log(rows)
    return logarithms - logarithms.mean(axis=1, keepdims=True)


def presence(rows: Array, _: Learnt) -> Array:
    return rows != 0


def presence_as_count(rows: Array, _: Learnt) -> Array:
    return as_presence(rows)


def by_total(rows: Array) -> Array:
    return rows / np.abs(rows).sum(axis=1, keepdims=True)


def by_geometric_mean(rows: Array) -> Array:
    return rows / np.exp(np.log(rows).mean(axis=1, keepdims=True))


def as_presence(rows: Array) -> Array:
    return (rows != 0).astype(float)
