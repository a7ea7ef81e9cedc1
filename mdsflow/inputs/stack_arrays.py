"""An array in three dimensions as a stack of raters' matrices."""

from collections.abc import Sequence

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.types import Array
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.shapes import Square, Stack
from mdsflow.inputs.stack_parsing import require_room

_RATERS_FIRST = 0  # as in NumPy
_RATERS_LAST = 2  # as in R and MATLAB


def stack_of_array(values: Array, axes: Sequence[tuple[str, ...]] = ((), (), ())) -> Stack:
    """Return the matrices of an array whose first or last axis is the raters. `axes` has any labels of each axis."""
    axis = _axis_of_raters(values, axes)
    matrices = np.moveaxis(values, axis, 0)
    rows, columns = (labels for place, labels in enumerate(axes[:3]) if place != axis)
    raters, n, _ = matrices.shape
    require_room(raters, n)
    labels = rows or columns or numbered(n)
    squares = [Square(matrix, labels, columns) for matrix in matrices]
    return Stack(axes[axis] or numbered(raters), squares, "array")


def _axis_of_raters(values: Array, axes: Sequence[tuple[str, ...]]) -> int:
    first, middle, last = values.shape
    if not values.size or middle not in (first, last):
        raise InputError(f"the shape is {values.shape}, and a stack of matrices is raters by objects by objects.")
    if first != last:
        return _RATERS_FIRST if middle == last else _RATERS_LAST
    # There are as many raters as objects.
    if axes[1] and set(axes[0]) != set(axes[2]):
        return _RATERS_LAST if set(axes[0]) == set(axes[1]) else _RATERS_FIRST
    require_room(first, first)
    if _has_even_diagonal(values[:, :, 0]) and not _has_even_diagonal(values[0]):
        return _RATERS_LAST
    return _RATERS_FIRST


def _has_even_diagonal(matrix: Array) -> bool:
    return np.unique(matrix.diagonal()).size == 1
