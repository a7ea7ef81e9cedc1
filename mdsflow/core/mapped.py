"""A square or condensed matrix that stays in its file, and is read a part at a time."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeGuard

import numpy as np

from mdsflow.core import limits
from mdsflow.core.condensed import condensed_index, object_count, pair_count
from mdsflow.core.errors import InputError, MdsflowError
from mdsflow.core.mapped_file import HOW_TO_RESTORE, MappedFile
from mdsflow.core.mirror import merged_cells
from mdsflow.core.types import Array

_SIDE = 1024  # of a tile, whose rows are then at least a page each
_ROWS = 256  # of a block, that are read through one mapping


class Survey(NamedTuple):
    """What one pass over all pairs finds."""

    digest: str  # of their values
    least: float
    missing: int
    is_symmetric: bool  # exactly, so that either cell of a pair will do
    extreme_objects: Array  # of the least pair, the greatest, and the one whose two cells differ most


@dataclass(frozen=True, eq=False)
class MappedMatrix:
    """The pairs of some objects of a file's matrix. `np.asarray` reads them all, as a condensed array."""

    file: "MappedFile | Array"  # or a memory map that cannot be opened again by its name
    objects: Array  # their rows in the file, in ascending order
    rule: str | None = None  # of `symmetrize`
    signed: bool = False  # whether a value may be negative
    zero_negatives: bool = False
    digest: str | None = None  # that the values must have, if the file was read before

    @property
    def nbytes(self) -> int:
        """The bytes that are held in memory."""
        return int(self.objects.nbytes)

    def cells(self) -> Array:
        """Return the array as it is in the file."""
        return self.file.open() if isinstance(self.file, MappedFile) else self.file

    def among(self, kept: Array) -> "MappedMatrix":
        """Return the matrix of the objects at some ascending positions."""
        self.checked_digest()
        return replace(self, objects=self.objects[kept], digest=None)

    def checked_digest(self) -> str:
        """Return the hash of the values. Refuse a file whose values are no longer those of the stored run."""
        if isinstance(self.file, MappedFile) and self.digest and self.digest != self.survey.digest:
            raise MdsflowError(f"the matrix {self.file.path} has changed since the run. {HOW_TO_RESTORE}")
        return self.survey.digest

    def block(self, rows: Array, columns: Array) -> Array:
        """Return the values between two lists of objects, with NaN between an object and itself."""
        values = np.empty((rows.size, columns.size))
        for start in range(0, rows.size, _ROWS):
            i, j = self.objects[rows[start : start + _ROWS]], self.objects[columns, None]
            values[start : start + _ROWS] = np.where(i == j, np.nan, self._values_at(i, j)).T
        return values

    def condensed(self, objects: Array) -> Array:
        """Return the pairs of some objects, in the order given."""
        n = objects.size
        if n > limits.OBJECTS:
            raise InputError(
                f"this needs all pairs in memory, of at most {limits.OBJECTS:,} objects, and there are {n:,}. "
                "So large a matrix can only be mapped by a sample."
            )
        limits.require_memory(8 * pair_count(n), f"The pairs of {n:,} objects")
        values = np.empty(pair_count(n))
        filled = 0
        for start in range(0, n, _ROWS):
            for offset, row in enumerate(self.block(objects[start : start + _ROWS], objects[start:])):
                later = row[offset + 1 :]
                values[filled : filled + later.size] = later
                filled += later.size
        return values

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return self.condensed(np.arange(self.objects.size))

    @cached_property
    def survey(self) -> Survey:
        """Read every pair once."""
        digest = hashlib.sha256()
        missing = 0
        least = np.inf
        is_symmetric = True
        lowest, highest, most_unequal = _Greatest(), _Greatest(), _Greatest()
        for rows, columns, above, below in self.tiles():
            is_pair = rows[:, None] < columns
            values = above
            if below is not above and not _are_equal(above, below):
                is_symmetric = False
                values = merged_cells(above, below, self.rule, signed=self.signed)
                with np.errstate(invalid="ignore"):
                    most_unequal.take(np.abs(above - below), rows, columns)
            values = self._clipped(values if is_pair.all() else np.where(is_pair, values, np.nan))
            digest.update(values.dtype.str.encode())
            digest.update(np.ascontiguousarray(values).data)
            missing += int(np.count_nonzero(np.isnan(values) & is_pair))
            least = np.fmin.reduce(values, axis=None, initial=least)
            lowest.take(-values, rows, columns)
            highest.take(values, rows, columns)
        extreme = np.searchsorted(self.objects, [*lowest.pair, *highest.pair, *most_unequal.pair])
        return Survey(digest.hexdigest(), float(least), missing, is_symmetric, np.unique(extreme))

    def tiles(self) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Yield the tiles on and above the diagonal: their rows and columns in the file, cells, and mirror images."""
        parts = np.split(self.objects, np.flatnonzero(np.diff(self.objects // _SIDE)) + 1)
        for place, rows in enumerate(parts):
            for columns in parts[place:]:
                cells = self.cells()
                above = _tile(cells, rows, columns)
                yield rows, columns, above, above if cells.ndim == 1 else _tile(cells, columns, rows).T

    def _values_at(self, i: Array, j: Array) -> Array:
        cells = self.cells()
        if cells.ndim == 1:
            return self._clipped(cells[condensed_index(i, j, object_count(cells.size))].astype(float))
        if self.survey.is_symmetric:  # so all blocks against the same columns read the same few rows of the file
            return self._clipped((cells[i, j] if cells.flags.f_contiguous else cells[j, i]).astype(float))
        low, high = np.minimum(i, j), np.maximum(i, j)
        above, below = cells[low, high].astype(float), cells[high, low].astype(float)
        return self._clipped(merged_cells(above, below, self.rule, signed=self.signed))

    def _clipped(self, values: Array) -> Array:
        return np.where((values < 0) & np.isfinite(values), 0, values) if self.zero_negatives else values


def is_mapped(values: object) -> TypeGuard[MappedMatrix]:
    """Tell values that are left in their file."""
    return isinstance(values, MappedMatrix)


class _Greatest:
    """The pair with the greatest value in the tiles so far."""

    def __init__(self) -> None:
        self.value = -np.inf
        self.pair: tuple[int, ...] = ()

    def take(self, tile: Array, rows: Array, columns: Array) -> None:
        greatest = np.fmax.reduce(tile, axis=None)
        if greatest > self.value:
            row, column = divmod(int((tile == greatest).argmax()), columns.size)
            self.value = greatest
            self.pair = rows[row], columns[column]


def _tile(cells: Array, rows: Array, columns: Array) -> Array:
    """Copy the cells of some near rows and near columns. Below its diagonal, a condensed array gives zeros."""
    first, stop = columns[0], columns[-1] + 1
    dtype = np.result_type(cells.dtype, np.float32)
    if cells.ndim == 2:
        tile = cells[rows, first:stop].astype(dtype, copy=False)
    else:
        tile = np.zeros((rows.size, stop - first), dtype)
        widths = np.maximum(stop - np.maximum(rows + 1, first), 0)
        starts = condensed_index(rows, stop - widths, object_count(cells.size))
        for row, start, width in zip(tile, starts.tolist(), widths.tolist(), strict=True):
            row[row.size - width :] = cells[start : start + width]
    return tile if columns.size == stop - first else tile[:, columns - first]


def _are_equal(above: Array, below: Array) -> bool:
    return np.array_equal(above, below) or np.array_equal(above, below, equal_nan=True)  # the first is quicker
