"""A grid as a list of pairs: two labels and a number on each line."""

import re
import unicodedata
from array import array
from itertools import dropwhile

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_memory, require_objects
from mdsflow.core.types import Array
from mdsflow.inputs.cells import number
from mdsflow.inputs.grid import Grid
from mdsflow.inputs.shapes import Square


def looks_like_pairs(grid: Grid) -> bool:
    """Tell whether the grid opens with two columns of recurring labels and then one of numbers."""
    skip = _row_numbers(grid)
    rows = [cells[skip:] for _, cells in grid.head if _is_pair(cells[skip:], grid)]
    rows = rows[1:] if len(rows) > 3 and not rows[0][0] else rows
    if len(rows) < 3 or len(rows) < len(grid.head) * 0.6 - 1 or len({len(cells) for cells in rows}) > 2:
        return False
    first, second = [cells[0] for cells in rows], [cells[1] for cells in rows]
    if 2 * sum(number(cell, grid.decimal) is None for cell in second) > len(rows):
        return True
    # Labels that are numbers: three columns cannot be a matrix if there are more than four rows.
    narrow = all(not any(cells[3:]) for cells in rows) and len(rows) > 4
    whole = all(re.fullmatch(r"[^.,]+", cell) for cell in first + second)
    recur = len(set(first)) < len(rows) or len(set(second)) < len(rows)
    return narrow and whole and recur and len(set(zip(first, second, strict=True))) > 0.8 * len(rows)


def read_pairs(grid: Grid, *, declared: bool) -> Square:
    """Return the matrix of a list of pairs. Objects are in order of first mention."""
    skip, places = _row_numbers(grid), dict[str, int]()
    ends, lines, values = array("q"), array("q"), array("d")
    for line, row in dropwhile(lambda record: _is_heading(record[0], record[1][skip:], grid), grid.records()):
        cells = row[skip:]
        if len(cells) < 3 or not (cells[0] and cells[1]):
            raise InputError(f"line {line}: two labels and a number are expected.")
        if (value := number(cells[2], grid.decimal)) is None:
            raise InputError(f"line {line}, pair {quoted(cells[:2])}: {quoted([cells[2]])} is not a number.")
        ends.extend((places.setdefault(cells[0], len(places)), places.setdefault(cells[1], len(places))))
        lines.append(line)
        values.append(value)
    labels, (i, j), found = tuple(places), np.array(ends, np.int64).reshape(-1, 2).T, np.array(values)
    require_objects(n := len(labels))
    if not declared and not np.intersect1d(i, j).size:
        raise InputError(
            "no label stands in both of the first two columns. If these are pairs of objects, set `kind: pairs`. "
            "If they are samples and species, make a table with a row for each sample."
        )
    if not declared:
        _require_distinct(labels, i, j)
    require_memory(20 * n * n, f"The matrix of its {n:,} objects")
    square = np.full((n, n), np.nan)
    known = np.flatnonzero(~np.isnan(found))
    square[i[known], j[known]] = found[known]
    for at in known[square[i[known], j[known]] != found[known]][:1]:
        raise InputError(
            f"line {lines[at]}: the pair {quoted([labels[i[at]], labels[j[at]]])} is given again further on, "
            f"as {square[i[at], j[at]]:g} after {found[at]:g}. Keep one."
        )
    return Square(square, labels, layout="list of pairs")


def _require_distinct(labels: tuple[str, ...], i: Array, j: Array) -> None:
    """Refuse two spellings of one label. Two that are paired with each other are two objects."""
    seen: dict[str, int] = {}
    for place, label in enumerate(labels):
        twin = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().removesuffix("."), place)
        if twin != place and not (((i == twin) & (j == place)) | ((i == place) & (j == twin))).any():
            raise InputError(
                f"{quoted([labels[twin], label])} may be one object. Spell them alike, or set `kind: pairs` if "
                "they are two."
            )


def _is_pair(cells: list[str], grid: Grid) -> bool:
    return len(cells) >= 3 and bool(cells[1]) and number(cells[2], grid.decimal) is not None


def _is_heading(line: int, cells: list[str], grid: Grid) -> bool:
    """Tell a title or a header from a first pair with a typo, whose labels would recur."""
    others = {cell for other, row in grid.head if other > line for cell in row[:3]}
    if cells[:1] and cells[0].startswith("#") and cells[0] not in others:
        return True
    return not _is_pair(cells, grid) and not (set(cells[:2]) - {""}) & others


def _row_numbers(grid: Grid) -> int:
    """Return 1 if the first column only counts the lines, as R and pandas write by default."""
    header, last = grid.head[0][1], grid.head[-1][1]
    return int(
        len(last) == 4
        and last[0].isdigit()
        and (not header[0] or len(header) == 3)
        and number(header[-1], None) is None
        and len(grid.head) > 2
        and (number(last[2], None) is None or len(grid.head) > 5)
    )
