"""Cells as people type them: numbers, gaps and words."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.types import Array

MISSING = frozenset(
    {"", "-", "\N{EN DASH}", "\N{EM DASH}"}
    | {case(word) for word in ("NA", "N/A", "#N/A", "NaN", "None", "null") for case in (str, str.lower, str.upper)}
)
_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE | re.ASCII)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark} \u00a0\u202f']\d{{3}})+") for mark in ",."}
_TRUTH = {"true": 1.0, "false": 0.0}


class Row(NamedTuple):
    """A line of a grid that is not empty."""

    line: int
    lead: str  # the first cell, as typed
    values: Array  # of all cells; NaN for gaps and words
    words: dict[int, str]  # the cells that are neither numbers nor gaps
    size: int  # cells up to the last that is not blank
    cells: list[str] | None  # as typed; kept for the top rows

    @property
    def is_wordy(self) -> bool:
        """Whether words outnumber numbers after the first cell, as in a header or a title."""
        return len(self.words) - (0 in self.words) > int(np.count_nonzero(~np.isnan(self.values[1:])))


def number(cell: str, decimal: str | None) -> float | None:
    """Return a cell's number, NaN for a gap, or None for a word. With no decimal mark, take either."""
    if decimal != "," and _PLAIN.fullmatch(cell):
        return float(cell)
    if cell in MISSING:
        return math.nan
    if decimal is None:
        cell = re.sub(r"(?<=\d)[ \u00a0\u202f'](?=\d{3}(?!\d))", "", cell).replace(",", ".")
    else:
        whole, mark, rest = cell.partition(decimal)
        if _GROUPED["." if decimal == "," else ","].fullmatch(whole):
            whole = re.sub(r"[^-+\d]", "", whole)
        cell = whole + "." * len(mark) + rest if "." not in whole else cell + "?"
    cell = cell.replace("\N{MINUS SIGN}", "-")
    return float(cell) if _PLAIN.fullmatch(cell) else _TRUTH.get(cell.lower())


def row_of(line: int, cells: list[str], decimal: str | None, *, keep: bool) -> Row:
    """Convert a line's cells one by one."""
    numbers = [number(cell, decimal) for cell in cells]
    words = {column: cells[column] for column, value in enumerate(numbers) if value is None}
    size = next(column + 1 for column in reversed(range(len(cells))) if cells[column])
    return Row(line, cells[0], np.array(numbers, float), words, size, cells if keep else None)


def decimal_mark(cells: Iterable[str], stated: str | None, separator: str) -> str | None:
    """Tell the decimal mark from some cells, and refuse where 1,234 might be either number."""
    if stated:
        return "," if stated == "comma" else "."
    numbers = [cell for cell in cells if re.fullmatch(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?", cell)]
    marked = {mark: [cell for cell in numbers if mark in cell] for mark in ".,"}
    sure = {
        mark: sum(
            cell.count(mark) == 1 and max(".,", key=cell.rfind) == mark and not _GROUPED[mark].fullmatch(cell)
            for cell in found
        )
        for mark, found in marked.items()
    }
    if any(sure.values()):
        return max(sure, key=sure.__getitem__)
    hundreds = any(re.fullmatch(r"[1-9]\d\d", cell) for cell in numbers)
    doubtful = marked[","] if separator != ";" or hundreds else []
    doubtful = doubtful or (marked["."] if separator == ";" else [])
    if doubtful := [cell for cell in doubtful if cell[-4:-3] in ".,"]:
        raise InputError(
            f"{quoted(doubtful[:1])} may have a decimal mark or a thousands separator. "
            "Name the decimal mark with `decimal: comma` or `decimal: point` under `input`."
        )
    return "," if marked[","] else "." if marked["."] else None
