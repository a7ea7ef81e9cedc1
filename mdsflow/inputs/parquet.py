"""Parquet files, as DataFrames."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core import limits
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.extras import require_extra
from mdsflow.core.types import Array
from mdsflow.inputs.files import decoding, require_file
from mdsflow.inputs.labels import numbered

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

SUFFIXES = (".parquet", ".pq")

_BYTES_PER_NUMBER = 24  # in the DataFrame, among the cells that have no role yet, and in the table
_BYTES_PER_TEXT = 100  # beside its letters: a string, and its place among a column's words
_COPIES_OF_LETTERS = 2  # Arrow's and Python's
_BATCH_ROWS = 1024  # 32 MiB of the longest embeddings in use, which have 4,096 numbers


def read_parquet(path: Path) -> "pd.DataFrame":
    """Return a file's columns, with the index that pandas stored. A column of vectors becomes one for each place."""
    parquet = require_extra("pyarrow.parquet", "parquet", "Reading a Parquet file")
    arrow = require_extra("pyarrow", "parquet", "Reading a Parquet file")
    require_file(path)
    with decoding("a sound Parquet file"):
        with path.open("rb") as stream, parquet.ParquetFile(stream, pre_buffer=False) as file:
            table = _with_plain_numbers(_read_within_limit(file))
        frame = table.to_pandas(memory_pool=arrow.system_memory_pool(), use_threads=False)
    del table
    arrow.default_memory_pool().release_unused()  # Arrow's own pool would keep as much as the table takes
    if frame.empty:
        raise InputError("it is empty.")
    return frame


def _read_within_limit(file: "ParquetFile") -> "pa.Table":
    """Refuse a file by the size that its footer declares, and by the length of its lists as they are read.

    The footer's entries for single columns would give that length, but pyarrow aborts the process at a damaged one.
    """
    import pyarrow as pa

    footer = file.metadata
    what = f"Its {footer.num_rows:,} rows"
    limit = limits.memory_limit()
    cells = footer.num_rows * sum(map(_bytes_per_value, file.schema_arrow.types))
    unpacked = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
    limits.require_memory(max(cells, _COPIES_OF_LETTERS * unpacked), what, limit)

    lists = [column for column, kind in enumerate(file.schema_arrow.types) if _is_list(kind)]
    if not lists:
        return file.read(use_threads=False)
    batches = []
    rows = 0
    listed = 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        batches.append(batch)
        rows += batch.num_rows
        items = (batch.column(column).flatten() for column in lists)
        listed += sum(len(values) * _bytes_per_value(values.type) for values in items)
        limits.require_memory(cells + listed * footer.num_rows / rows, what, limit)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _bytes_per_value(kind: "pa.DataType") -> int:
    from pyarrow import types

    return _BYTES_PER_NUMBER if types.is_primitive(kind) or types.is_decimal(kind) else _BYTES_PER_TEXT


def _is_list(kind: "pa.DataType") -> bool:
    from pyarrow import types

    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def _with_plain_numbers(table: "pa.Table") -> "pa.Table":
    """Return a table with floats for its decimals, and with its vectors of numbers spread over columns."""
    import pyarrow as pa

    names = []
    columns: list[pa.Array | pa.ChunkedArray] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if _holds_vectors(column):
            vectors = _vectors(column, name)
            names += [f"{name}_{place}" for place in numbered(vectors.shape[1])]
            columns += map(pa.array, vectors.T)
        else:
            names.append(name)
            columns.append(column.cast(pa.float64()) if pa.types.is_decimal(column.type) else column)
    return pa.Table.from_arrays(columns, names, metadata=table.schema.metadata)


def _holds_vectors(column: "pa.ChunkedArray") -> bool:
    from pyarrow import types

    kind = column.type
    return bool(_is_list(kind) and (types.is_floating(kind.value_type) or types.is_integer(kind.value_type)))


def _vectors(column: "pa.ChunkedArray", name: str) -> Array:
    """Return a column of lists as rows."""
    from pyarrow import compute

    lengths = compute.list_value_length(column).fill_null(0).to_numpy()
    uneven = np.flatnonzero(lengths != lengths[:1])
    if uneven.size:
        raise InputError(
            f"column {quoted([name])} has {lengths[0]} numbers in its first row and {lengths[uneven[0]]} in row "
            f"number {uneven[0] + 1}. Give all its rows as many, or drop it."
        )
    return compute.list_flatten(column).to_numpy().reshape(len(lengths), lengths.max(initial=0))
