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
    from pyarrow.parquet import FileMetaData

SUFFIXES = (".parquet", ".pq")

_BYTES_PER_NUMBER = 24  # in the DataFrame, among the cells that have no role yet, and in the table
_BYTES_PER_TEXT = 100  # beside its letters: a string, and its place among a column's words


def read_parquet(path: Path) -> "pd.DataFrame":
    """Return a file's columns, with the index that pandas stored. A column of vectors becomes one for each place."""
    parquet = require_extra("pyarrow.parquet", "parquet", "Reading a Parquet file")
    arrow = require_extra("pyarrow", "parquet", "Reading a Parquet file")
    require_file(path)
    with decoding("a sound Parquet file"):
        with path.open("rb") as stream, parquet.ParquetFile(stream, pre_buffer=False) as file:
            _require_size(file.metadata)
            table = _with_plain_numbers(file.read(use_threads=False))
        frame = table.to_pandas(memory_pool=arrow.system_memory_pool(), use_threads=False)
    del table
    arrow.default_memory_pool().release_unused()  # Arrow's own pool would keep as much as the table takes
    if frame.empty:
        raise InputError("it is empty.")
    return frame


def _require_size(footer: "FileMetaData") -> None:
    """Refuse a file by what its footer says that it holds."""
    needed = 0
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.physical_type == "BYTE_ARRAY":
                needed += _BYTES_PER_TEXT * chunk.num_values + 2 * chunk.total_uncompressed_size
            else:
                needed += _BYTES_PER_NUMBER * chunk.num_values
    limits.require_memory(needed, f"Its {footer.num_rows:,} rows")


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
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    return bool(is_list and (types.is_floating(kind.value_type) or types.is_integer(kind.value_type)))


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
