"""A DataFrame as a file would be: cells by column for a table, and rows of text for a list of pairs."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.limits import require_objects
from mdsflow.inputs.cells import parse_number
from mdsflow.inputs.grid import Grid, SheetGrid, as_typed
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.raw_table import RawTable
from mdsflow.inputs.shapes import Square

if TYPE_CHECKING:
    import pandas as pd

# Numbers are converted in blocks of rows, so that no further copy of a large table is made.
_BLOCK_CELLS = 1 << 19
_FEWEST_BLOCK_ROWS = 1000  # pandas spends time on each column of each block


def has_default_labels(axis: "pd.Index") -> bool:
    """Tell whether an axis only counts from 0, as it does when pandas was given no labels."""
    return type(axis).__name__ == "RangeIndex" and (axis.start, axis.step) == (0, 1)


def frame_of_array(rows: Any) -> "pd.DataFrame":
    """Return an array, or a list of rows, with no labels."""
    import pandas as pd

    try:
        return pd.DataFrame(rows)
    except (TypeError, ValueError) as error:
        raise InputError(f"a table is needed ({error}).") from None


def raw_table_of_frame(frame: "pd.DataFrame") -> RawTable:
    """Return a DataFrame's cells. Its index, if it has labels there, is the first column."""
    has_index = not has_default_labels(frame.index)
    has_header = not has_default_labels(frame.columns)
    first = 1 if has_index else 0
    names = [str(name) for name in frame.columns] if has_header else list(numbered(frame.shape[1]))
    kinds = [dtype.kind for dtype in frame.dtypes]

    def read_text(columns: Sequence[int]) -> dict[int, list[str]]:
        return {
            column: as_text(frame.iloc[:, column - first]) if column >= first else list(map(str, frame.index.tolist()))
            for column in columns
        }

    values = np.full((len(frame), first + len(names)), np.nan)
    numeric = np.flatnonzero([kind in "fiub" for kind in kinds])
    step = max(_BLOCK_CELLS // max(len(names), 1), _FEWEST_BLOCK_ROWS)
    for start in range(0, len(frame), step):
        rows = slice(start, start + step)
        values[rows, numeric + first] = frame.iloc[rows].iloc[:, numeric].to_numpy(float, na_value=np.nan)
    words = {}
    for column, cells in read_text(sorted(set(range(values.shape[1])) - set(numeric + first))).items():
        is_categorical = column >= first and frame.dtypes.iloc[column - first].name == "category"
        parsed = {cell: None if is_categorical and cell else parse_number(cell, ".") for cell in set(cells)}
        values[:, column] = np.array([parsed[cell] for cell in cells], float)
        if found := {row: cell for row, cell in enumerate(cells) if parsed[cell] is None}:
            words[column] = found
    return RawTable(
        names=[str(frame.index.name or ""), *names] if has_index else names,
        values=values,
        words=words,
        read_text=read_text,
        has_header=has_header,
        has_index=has_index,
        booleans=frozenset(first + column for column, kind in enumerate(kinds) if kind == "b"),
    )


def square_of_frame(frame: "pd.DataFrame") -> Square | None:
    """Return a square of numbers, whose labels are the index or a first column of text, or None for anything else."""
    if frame.shape[1] == len(frame) + 1 and frame.dtypes.iloc[0].kind == "O":
        frame = frame.iloc[:, 1:].set_axis(as_text(frame.iloc[:, 0]))
    if frame.shape[1] != len(frame) or any(dtype.kind not in "fiub" for dtype in frame.dtypes):
        return None
    require_objects(len(frame))
    rows, columns = (() if has_default_labels(axis) else tuple(map(str, axis)) for axis in frame.axes)
    return Square(frame.to_numpy(float, na_value=np.nan), rows or columns or numbered(len(frame)), columns)


def grid_of_frame(frame: "pd.DataFrame") -> Grid:
    """Return a DataFrame's header, if it has one, and its rows. An index of whole numbers is left out."""
    if frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)

    def rows() -> Iterator[list[object]]:
        if not has_default_labels(frame.columns):
            yield list(frame.columns)
        for start in range(0, len(frame), _FEWEST_BLOCK_ROWS):  # so that cells become text only as they are asked for
            block = frame.iloc[start : start + _FEWEST_BLOCK_ROWS]
            yield from block.astype(object).where(block.notna(), "").to_numpy().tolist()

    return SheetGrid(rows, "point")


def categories_of(frame: "pd.DataFrame") -> tuple[str, ...]:
    """Return the names of the columns that pandas holds as categories."""
    return tuple(str(name) for name, dtype in frame.dtypes.items() if dtype.name == "category")


def as_text(column: "pd.Series") -> list[str]:
    """Return a column's cells as they would be typed. A missing one is empty."""
    if column.dtype.kind == "M":
        column = column.astype(str).where(column.notna())  # dates lose a time of midnight
    if column.dtype == object:  # whose cells may not be hashable, or be equal though they read differently
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)
        return ["" if is_missing else as_typed(cell) for cell, is_missing in cells]
    codes, distinct = column.factorize()
    texts = np.array([*map(as_typed, distinct.tolist()), ""], object)  # a missing cell has the code -1
    return texts[codes].tolist()
