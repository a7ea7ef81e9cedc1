"""Arithmetic on condensed arrays: the upper triangle of a square matrix, row after row."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import SupportsIndex

import numpy as np

from mdsflow.core.types import Array

_CHUNK = 1 << 16  # pairs that NumPy handles at a time, so that its temporary arrays stay small


def chunks(start: int, stop: int) -> Iterator[slice]:
    """Cut a range of pairs into slices of bounded size."""
    for at in range(start, stop, _CHUNK):
        yield slice(at, min(at + _CHUNK, stop))


def pair_count(n: int) -> int:
    """Return the length of the condensed array of n objects."""
    return n * (n - 1) // 2


def object_count(pairs: int) -> int:
    """Return the most objects that have no more than this many pairs."""
    return (1 + math.isqrt(1 + 8 * pairs)) // 2


def condensed_index(i: Array, j: Array, n: int) -> Array:
    """Return where the pairs of objects i and j stand, whichever is the lower."""
    low = np.minimum(i, j).astype(np.int64)
    high = np.maximum(i, j)
    return low * (2 * n - low - 3) // 2 + high - 1


def objects_at(index: Array | int, n: int) -> tuple[Array, Array]:
    """Return the two objects of each place in a condensed array."""
    rows = np.arange(n - 1)
    starts = condensed_index(rows, rows + 1, n)
    i = np.searchsorted(starts, index, side="right") - 1
    return i, index - starts[i] + i + 1


def labels_at(index: SupportsIndex, labels: Sequence[str]) -> list[str]:
    """Return the labels of the two objects at one place in a condensed array."""
    return [labels[int(place)] for place in objects_at(operator.index(index), len(labels))]


def among(values: Array, kept: Array, n: int) -> Array:
    """Return the condensed array of some of the objects, in the order given. A stack has one in each row."""
    rows = [values[..., condensed_index(i, kept[place + 1 :], n)] for place, i in enumerate(kept)]
    return np.concatenate(rows, axis=-1)


def condense(square: Array) -> Array:
    """Return the upper triangle of a square array, as float64."""
    return np.concatenate([row[i + 1 :] for i, row in enumerate(square)], dtype=np.float64)


def expand(values: Array, n: int) -> Array:
    """Return the symmetric square array, with a zero diagonal."""
    square = np.zeros((n, n))
    start = 0
    for i in range(n - 1):
        square[i, i + 1 :] = square[i + 1 :, i] = values[start : start + n - i - 1]
        start += n - i - 1
    return square


def map_distances(points: Array, i: Array, j: Array) -> Array:
    """Return the distances between the points i and j of a map."""
    return np.sqrt(np.square(points[i] - points[j]).sum(axis=-1))


def many_distances(points: Array, i: Array, j: Array) -> Array:
    """Return the same for a long list of pairs, with temporary arrays of bounded size."""
    return np.concatenate([map_distances(points, i[chunk], j[chunk]) for chunk in chunks(0, i.size)])


def mean_of_raters(stack: Array) -> Array:
    """Return each pair's mean over the raters who judged it, or NaN if none did."""
    known = ~np.isnan(stack)
    count = known.sum(axis=0)
    return np.divide(stack.sum(axis=0, where=known), count, out=np.full(count.shape, np.nan), where=count > 0)
