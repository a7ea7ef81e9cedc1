"""Matrices that stand one under another, with a column that names each row's rater."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core import limits
from mdsflow.core.errors import InputError, quoted
from mdsflow.inputs.cells import is_word, parse_row
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.grid import Grid, GridPart, Record
from mdsflow.inputs.labels import has_duplicates, require_labels
from mdsflow.inputs.matrix import read_matrix
from mdsflow.inputs.rater_column import RaterColumn, columns_about_raters, rated_records, with_columns
from mdsflow.inputs.shapes import Square, Stack
from mdsflow.inputs.stack_parsing import of_rater, require_room

_BYTES_PER_CELL = 80  # as text in a list, and as a number
_RATERS_TRIED = 3  # for a sound matrix, so that a fault in the first is reported as that


def holds_matrices(grid: Grid, found: RaterColumn, top: dict[str, list[Record]], settings: Input) -> bool:
    """Tell whether the first rows are those of several matrices, and not a table's or those of one matrix."""
    label_column = find_label_column(top, found)
    if label_column is not None:
        labels = [cells[label_column] for records in top.values() for _, cells in records if label_column < len(cells)]
        return has_duplicates(labels)
    columns = _data_columns(top, found, None, settings)
    for records in islice(top.values(), _RATERS_TRIED):
        with suppress(InputError):
            diagonal = _square(records, grid, found, columns, settings).values.diagonal()
            if len(top) > 1 and np.unique(diagonal).size == 1:
                return True
    return False


def read_rated_matrices(grid: Grid, found: RaterColumn, settings: Input) -> Stack:
    """Return each rater's matrix, whose rows have labels or else stand in the order of the columns."""
    rows = _rows_by_rater(grid, found)
    label_column = find_label_column(rows, found)
    columns = _data_columns(rows, found, label_column, settings)
    require_room(len(rows), len(columns))
    squares = []
    for rater, records in rows.items():
        with of_rater(rater):
            if label_column is None:
                squares.append(_square(records, grid, found, columns, settings))
            else:
                squares.append(_square_by_label(records, grid, found, label_column, columns))
    read = {found.column, label_column, *columns}
    unread = [name for column, name in enumerate(found.names) if name and column not in read]
    notes = (f"{quoted(unread)} not read",) if unread and found.header_line else ()
    return Stack(tuple(rows), squares, "stacked matrices", notes)


def _rows_by_rater(grid: Grid, found: RaterColumn) -> dict[str, list[Record]]:
    rows: dict[str, list[Record]] = {}
    cells_left = limits.memory_limit() // _BYTES_PER_CELL
    for rater, (line, cells) in rated_records(grid, found):
        rows.setdefault(rater, []).append((line, cells))
        limits.require_stack(len(rows), min(len(rows[rater]), len(found.names)))
        cells_left -= len(cells)
        if cells_left < 0:
            raise MemoryError
    return rows


def find_label_column(rows: dict[str, list[Record]], found: RaterColumn) -> int | None:
    """Return the column most of whose cells are headings."""
    if not found.header_line:
        return None
    records = max(rows.values(), key=len)
    names = set(found.names) - {""}
    for column in range(len(found.names)):
        cells = {cells[column] for _, cells in records if column < len(cells)}
        is_object = found.names[column].isdecimal()  # whose ratings may be such numbers too
        if column != found.column and not is_object and 2 * len(cells & names) > max(len(records), 2):
            return column
    return None


def _data_columns(
    rows: dict[str, list[Record]], found: RaterColumn, label_column: int | None, settings: Input
) -> list[int]:
    if settings.columns:
        named = Selector(found.names).select("columns", settings.columns)
        return [column for column in named if column not in (found.column, label_column)]
    if not found.header_line:
        width = max(len(cells) for records in rows.values() for _, cells in records)
        return [column for column in range(width) if column != found.column]
    first_rows = [records[0][1] for records in rows.values()]
    unread = {found.column, label_column}
    for column in columns_about_raters(rows, found):
        if any(column < len(cells) and cells[column] for cells in first_rows):  # or it is a triangle's empty column
            unread.add(column)
    return [column for column, name in enumerate(found.names) if name and column not in unread]


def _square(records: list[Record], grid: Grid, found: RaterColumn, columns: Sequence[int], settings: Input) -> Square:
    """Read one rater's rows as a file of their own."""
    if found.header_line:
        records = [(found.header_line, found.names), *records]
        first_cells = [cells[0] for _, cells in with_columns(records[1:], columns) if cells]
        if 2 * sum(is_word(cell, grid.decimal) for cell in first_cells) <= len(first_cells):
            settings = replace(settings, labels=settings.labels or "header")
    return read_matrix(GridPart(with_columns(records, columns), grid).rows(), settings)


def _square_by_label(
    records: list[Record], grid: Grid, found: RaterColumn, label_column: int, columns: Sequence[int]
) -> Square:
    """Put each row where its label says. A rater may lack rows, and have them in any order."""
    labels = tuple(found.names[column] for column in columns)
    require_labels(labels)
    position_of = {label: position for position, label in enumerate(labels)}
    matrix = np.full((len(labels), len(labels)), np.nan)
    line_of: dict[str, int] = {}
    for line, cells in records:
        label = cells[label_column] if label_column < len(cells) else ""
        if label not in position_of:
            raise InputError(f"line {line}: the row {quoted([label])} has no column. Spell it as the header does.")
        if line_of.setdefault(label, line) != line:
            raise InputError(f"the lines {line_of[label]} and {line} are both the row of {quoted([label])}. Keep one.")
        if any(cells[len(found.names) :]):
            raise InputError(f"line {line} has more cells than the header.")
        own = [label, *(cells[column] for column in columns if column < len(cells))]
        row = parse_row(line, own, grid.decimal, keep_cells=False)
        for cell, word in row.words.items():
            if cell:
                raise InputError(f"line {line}, column {quoted([labels[cell - 1]])}: {quoted([word])} is not a number.")
        position = position_of[label]
        count = row.values.size - 1
        if count not in (len(labels), position, position + 1):  # only a lower triangle's rows end early
            raise InputError(f"line {line} ({quoted([label])}) has {count} values where {len(labels)} are expected.")
        matrix[position, :count] = row.values[1:]
    return Square(matrix, labels, labels)
