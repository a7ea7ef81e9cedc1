"""A metadata file as columns of text, with what QIIME 2's directives say about them."""

from collections.abc import Collection
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.inputs.cells import parse_row
from mdsflow.inputs.frames import as_text, has_default_labels
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.layout import QIIME_MISSING_ROW, QIIME_TYPES_ROW, count_titles, most_common

if TYPE_CHECKING:
    import pandas as pd

# The terms of the scheme `INSDC:missing`. QIIME 2's other schemes have none.
_INSDC_MISSING = frozenset({"not applicable", "missing", "not collected", "not provided", "restricted access"})


class MetadataColumn(NamedTuple):
    """A column as text."""

    cells: list[str]
    declared: str = ""  # "categorical" or "numeric", if its source says
    decimal: str | None = "."


def read_columns(grid: Grid, labels: Collection[str]) -> dict[str, MetadataColumn]:
    """Return all columns by name. A row that opens with `#` is a comment, unless that is one of the labels."""
    records = islice(grid.records(), _header_position(grid), None)
    _, header = next(records)
    lines = []
    rows = []
    comments = []
    for line, cells in records:
        if cells[0].startswith("#") and cells[0] not in labels:
            comments.append((line, cells))
        else:
            lines.append(line)
            rows.append(tuple(cells))  # the garbage collector would go through a million lists again and again
    if not rows:
        raise InputError("there are no rows under the header.")
    widths = list(map(len, rows))
    is_one_cell_short = len(header) == most_common(widths) - 1
    if header[0] and is_one_cell_short and any(row[-1] for row in rows):
        header = ["", *header]  # R's write.table gives the labels no heading
    for place in np.flatnonzero(np.array(widths) != len(header)).tolist():
        row = rows[place]
        if any(row[len(header) :]):
            raise InputError(f"line {lines[place]} ({quoted(row[:1])}) has more cells than the header.")
        rows[place] = row + ("",) * (len(header) - len(row))

    types = _directive(QIIME_TYPES_ROW, comments)
    schemes = _directive(QIIME_MISSING_ROW, comments)
    columns: dict[str, MetadataColumn] = {}
    for position, name in enumerate(header):
        if name in columns:
            raise InputError(f"the column {quoted([name])} is there twice.")
        cells = list(map(itemgetter(position), rows))
        if schemes.get(position) == "insdc:missing":
            cells = ["" if cell in _INSDC_MISSING else cell for cell in cells]
        if name or any(cells):
            columns[name or f"column {position + 1}"] = MetadataColumn(cells, types.get(position, ""), grid.decimal)
    return columns


def columns_of_frame(frame: "pd.DataFrame") -> dict[str, MetadataColumn]:
    """Return the columns of a file that has types, after any index. Those that are not numeric are categories."""
    columns = {}
    if not has_default_labels(frame.index):
        columns[""] = MetadataColumn(list(map(str, frame.index.tolist())))
    for name, column in frame.items():
        if str(name) in columns:
            raise InputError(f"the column {quoted([name])} is there twice.")
        columns[str(name)] = MetadataColumn(as_text(column), "" if column.dtype.kind in "fiu" else "categorical")
    return columns


def _directive(name: str, records: list[Record]) -> dict[int, str]:
    """Return what one of QIIME 2's directives says of each column, in lower case."""
    for _, cells in records:
        if cells[0].lower() == name:
            return {position: cell.lower() for position, cell in enumerate(cells) if position}
    return {}


def _header_position(grid: Grid) -> int:
    """Count the rows above the header. A full row of words is the header, even if another follows with the units."""
    head = [parse_row(line, cells, grid.decimal, keep_cells=False) for line, cells in grid.head]
    width = max(row.width for row in head)
    title_count = count_titles(head)
    for position, row in enumerate(head[:title_count]):
        if width > 1 and len(row.words) == width and not row.first_cell.startswith("#"):
            return position
    row, *below = head[title_count:]
    heads_groups = width > 2 and len(row.words) < width - 1 and np.isnan(row.values).all()
    if heads_groups and below and len(below[0].words) == width:  # a row that names groups of columns
        return title_count + 1
    return title_count
