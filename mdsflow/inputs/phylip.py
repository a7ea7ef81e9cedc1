"""Matrices that open with their number of objects: PHYLIP, mothur and `mash triangle`."""

import re

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_objects
from mdsflow.inputs.cells import number
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.shapes import Square


def declared_size(grid: Grid) -> int | None:
    """Return the count on the first line, unless that line is the tip of a triangle of numbers."""
    rows = [[cell for cell in cells if cell] for _, cells in grid.head[:4]]
    if len(rows) < 2 or len(rows[0]) != 1 or not re.fullmatch(r"[0-9]{1,12}", rows[0][0]) or not grid.head[1][1][0]:
        return None
    named = number(rows[1][0], grid.decimal) is None and not (
        len(rows[1]) == 2 and len(rows[-1]) == len(rows) and rows[0][0][0] == "0"
    )
    on_diagonal = rows[0][0] != "0" and all(number(row[-1], grid.decimal) == 0 for row in rows[1:])
    follows_tip = len(rows[1]) == 2 and number(rows[1][1], grid.decimal) != 0
    return int(rows[0][0]) if (named and not follows_tip) or on_diagonal or len(rows[1]) != 2 else None


def read_phylip(grid: Grid, n: int) -> Square:
    """Read a square or a triangle whose rows may wrap and whose names may hold spaces."""
    require_objects(n)
    records = _unwrapped(grid, n)
    if len(records) != n:
        raise InputError(
            f"the first line declares {n} objects, but there are rows for {len(records)}. Is the file cut short?"
        )

    # Names may end in numbers, so the shape is the fullest one that both end rows have room for.
    ends = [_trailing_numbers(cells, grid) for _, cells in (records[0], records[-1])]
    zero = ends[0] > 0 and number(records[0][1][-1], grid.decimal) == 0
    rows = np.arange(n)
    if ends[0] >= n - 1 and ends[0] > 1:
        firsts = 0 * rows if ends[1] > 2 or ends[1] == n else rows + (ends[0] < n or ends[1] == 0)
        lasts = n + 0 * rows
    else:
        firsts, lasts = 0 * rows, rows + zero

    values, labels = np.full((n, n), np.nan), []
    for i, ((line, cells), first, last) in enumerate(zip(records, firsts, lasts, strict=True)):
        name, numbers = cells[: len(cells) - (last - first)], cells[len(cells) - (last - first) :]
        overrun = (
            len(name) > 1
            and number(name[-1], grid.decimal) is not None
            and (not name[-1].isdigit() or grid.separator != " ")
        )
        if len(cells) <= last - first or overrun:
            raise InputError(
                f"line {line} ({quoted(cells[:1])}) has {len(cells) - 1} values where {last - first} are expected."
            )
        labels.append(" ".join(name))
        found = [number(cell, grid.decimal) for cell in numbers]
        if None in found:
            column = found.index(None)
            raise InputError(
                f"line {line}, row {quoted(labels[-1:])}, column {first + column + 1}: "
                f"{quoted([numbers[column]])} is not a number."
            )
        values[i, first:last] = found
    return Square(values, tuple(labels), layout="PHYLIP matrix")


def _unwrapped(grid: Grid, n: int) -> list[Record]:
    """Join each row's lines. A line goes on with the row above if it opens with a decimal."""
    lines = [(line, [cell for cell in cells if cell]) for line, cells in grid.records()][1:]
    if len(lines) <= n:
        return lines
    records: list[Record] = []
    for line, cells in lines:
        if records and "." in cells[0] and number(cells[0], grid.decimal) is not None:
            records[-1][1].extend(cells)
        else:
            records.append((line, cells))
    return records


def _trailing_numbers(cells: list[str], grid: Grid) -> int:
    """Count the cells after a name, allowing for one typo among them."""
    words = [place for place, cell in enumerate(cells) if number(cell, grid.decimal) is None]
    name = next((place for place, word in enumerate(words) if word != place), len(words))
    return len(cells) - max(name, 1)
