"""A table's values in either form: a NumPy array, or SciPy's `csr_array` if the table is large and mostly zeros.

The form follows from the values and not from the file, so that equal tables get one hash and one result.
A sparse table is in double precision, with sorted indices, no duplicates and no stored zeros.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, cast

import numpy as np

from mdsflow.core import limits
from mdsflow.core.errors import InputError
from mdsflow.core.pair_list import PairList, is_listed
from mdsflow.core.types import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ByColumn: TypeAlias = dict[str, Array]  # statistics by name, each with a value for every column

TABLE_COPIES = 4  # the parsed table, and a step's input, intermediate and output
MOST_DENSE_CELLS = 1 << 25  # 256 MiB, up to which every table is dense
_MOST_FILLED = 0.25  # the share of cells at which a sparse table takes 3/8 of the dense one's memory
_BLOCK_CELLS = 1 << 21  # made dense at a time

FEWER_VARIABLES = "Keep fewer variables with `columns` or `min_prevalence`, or map the first principal components."


def is_sparse(values: object) -> "TypeGuard[csr_array]":
    """Tell one of SciPy's sparse arrays or matrices, without importing SciPy."""
    return hasattr(values, "tocsr")


def stays_sparse(rows: int, columns: int, filled: int) -> bool:
    """Tell whether a table with so many cells that are not 0 is held sparse."""
    return rows * columns > MOST_DENSE_CELLS and filled <= _MOST_FILLED * rows * columns


def in_held_form(values: Array) -> Array:
    """Return a table as sparse or as dense, whichever its values call for."""
    rows, columns = values.shape
    if not stays_sparse(rows, columns, int(np.count_nonzero(stored_cells(values)))):
        return dense(values)
    return values.tocsr() if is_sparse(values) else _stacked(values[part] for part in _slices(rows, columns))


def dense(values: Array, remedy: str = FEWER_VARIABLES) -> Array:
    """Return a table as a NumPy array, unless there would be no room to work on it."""
    if not is_sparse(values):
        return np.ascontiguousarray(values)
    rows, columns = values.shape
    require_dense_room(rows, columns, remedy)
    return values.toarray(order="C")


def require_dense_room(rows: int, columns: int, remedy: str) -> None:
    """Refuse a table that could not be worked on once it is dense."""
    try:
        limits.require_memory(TABLE_COPIES * 8 * rows * columns, f"As a dense table, {rows:,} by {columns:,} cells")
    except InputError as error:
        raise InputError(f"{error} {remedy}") from None


def stored_cells(values: Array) -> Array:
    """Return all of a dense table's cells, or those of a sparse one that are not 0."""
    return np.asarray(values.data) if is_sparse(values) else values


def with_stored_cells(values: Array, cells: Array) -> Array:
    """Return a table with others in the place of its `stored_cells`."""
    if not is_sparse(values):
        return cells
    has_zeros = not cells.all()  # removing those changes the indices, which are otherwise shared
    table = type(values)((cells, values.indices, values.indptr), shape=values.shape, copy=has_zeros)
    if has_zeros:
        table.eliminate_zeros()
    return table


def arrays_of(values: Array) -> dict[str, Array]:
    """Return the NumPy arrays that hold some values, by name."""
    if is_listed(values):
        return values.arrays()
    if not is_sparse(values):
        return {"values": values}
    return {"values": values.data, "indices": values.indices, "indptr": values.indptr, "shape": np.array(values.shape)}


def from_arrays(arrays: dict[str, Array]) -> Array:
    """Return the values whose `arrays_of` are among these."""
    if "first" in arrays:
        return cast(Array, PairList(int(arrays["n"]), arrays["first"], arrays["second"], arrays["values"]))
    if "indptr" not in arrays:
        return arrays["values"]
    from scipy.sparse import csr_array

    return csr_array((arrays["values"], arrays["indices"], arrays["indptr"]), shape=tuple(arrays["shape"]))


def bytes_of(values: Array) -> int:
    """Return the memory that some values take."""
    return sum(array.nbytes for array in arrays_of(values).values())


def dense_blocks(values: Array) -> Iterator[tuple[slice, Array]]:
    """Yield a sparse table's rows as dense blocks, each with its place. A dense table is one block."""
    if not is_sparse(values):
        yield slice(0, len(values)), values
        return
    for part in _slices(*values.shape):
        yield part, values[part].toarray()


def first_cell(values: Array, is_wanted: Callable[[Array], Array]) -> tuple[int, int] | None:
    """Return the row and the column of the first cell that passes a test, if any does."""
    if is_sparse(values) and not is_wanted(np.zeros(1)).any():
        wanted = is_wanted(stored_cells(values))
        if not wanted.any():
            return None
        place = wanted.argmax()
        return int(np.searchsorted(values.indptr, place, "right")) - 1, int(values.indices[place])
    for part, block in dense_blocks(values):
        wanted = is_wanted(block)
        if wanted.any():
            row, column = divmod(int(wanted.argmax()), block.shape[1])
            return part.start + row, column
    return None


def of_each_row(values: Array, statistic: Callable[[Array], Array]) -> Array:
    """Return a statistic of each row that depends neither on the cells' order nor on how many of them are 0."""
    if not is_sparse(values):
        return statistic(values)
    return np.concatenate([statistic(cells) for cells, _, _ in _packed_blocks(values)])


def of_each_column(values: Array, statistics: Callable[[Array, slice], ByColumn]) -> ByColumn:
    """Return statistics of each column on its own. The function gets a dense block of columns, and its place."""
    rows, columns = values.shape
    if not is_sparse(values):
        return statistics(values, slice(columns))
    if not statistics(values[:2].toarray(), slice(columns)):  # there are none, which saves a pass
        return {}
    by_column = values.tocsc()
    found = [statistics(by_column[:, part].toarray(), part) for part in _slices(columns, rows)]
    return {name: np.concatenate([block[name] for block in found]) for name in found[0]}


def with_cells_changed(values: Array, change: Callable[[Array, ByColumn], Array], by_column: ByColumn) -> Array:
    """Change each row by a function that leaves 0 as it is, and knows a cell's column only through `by_column`."""
    if not is_sparse(values):
        return change(values, by_column)
    changed = np.empty(values.nnz)
    start = 0
    for cells, columns, is_stored in _packed_blocks(values):
        block = change(cells, {name: statistic[columns] for name, statistic in by_column.items()})[is_stored]
        changed[start : start + block.size] = block
        start += block.size
    return with_stored_cells(values, changed)


def with_rows_changed(values: Array, change: Callable[[Array], Array]) -> Array:
    """Change each row by any function of dense rows. A sparse table stays sparse."""
    if not is_sparse(values):
        return change(values)
    return _stacked(change(block) for _, block in dense_blocks(values))


def _packed_blocks(table: "csr_array") -> Iterator[tuple[Array, Array, Array]]:
    """Yield blocks of rows with their stored cells moved to the left, the cells' columns, and which are stored.

    A row ends in a 0 if it has any.
    """
    counts = np.diff(table.indptr)
    rows, variables = table.shape
    for part in _slices(rows, counts.max(initial=0) + 1):
        is_stored = np.arange(min(counts[part].max() + 1, variables)) < counts[part, None]
        stored = slice(table.indptr[part.start], table.indptr[part.stop])
        cells = np.zeros(is_stored.shape)
        cells[is_stored] = table.data[stored]
        columns = np.zeros(is_stored.shape, table.indices.dtype)
        columns[is_stored] = table.indices[stored]
        yield cells, columns, is_stored


def _slices(count: int, width: int) -> list[slice]:
    """Part so many rows of one width into blocks."""
    step = max(_BLOCK_CELLS // width, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def _stacked(blocks: Iterator[Array]) -> "csr_array":
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(block) for block in blocks], format="csr")
