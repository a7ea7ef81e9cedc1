"""Cells as people type them: numbers, missing values and words."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.types import Array
from mdsflow.inputs.guesses import Guess, SettingNeededError

_MISSING_WORDS = ("NA", "N/A", "#N/A", "NaN", "None", "null")
BLANKS = frozenset({"", "-", "\N{EN DASH}", "\N{EM DASH}"})
MISSING = BLANKS | {spelling for word in _MISSING_WORDS for spelling in (word, word.lower(), word.upper())}

_PLAIN_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE | re.ASCII)
_PLAIN_CHARACTERS = re.compile(r"[-+.0-9eE]*")
_NUMBER_WITH_ANY_MARKS = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
# A whole number whose thousands are set off by this mark, a space or an apostrophe, as 1,234,567 is.
_THOUSANDS_BY = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark} \u00a0\u202f']\d{{3}})+") for mark in ",."}
_SPACE_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)[ \u00a0\u202f'](?=\d{3}(?!\d))")
_BOOLEANS = {"true": 1.0, "false": 0.0}


class Row(NamedTuple):
    """A line of a grid that is not empty."""

    line: int  # its number in the file, from 1
    first_cell: str  # as typed
    values: Array  # of all cells; NaN for missing values and words
    words: dict[int, str]  # by column, the cells that are neither numbers nor missing
    width: int  # the number of cells up to the last that is not blank
    cells: list[str] | None  # as typed; kept only for the top rows

    @property
    def starts_with_word(self) -> bool:
        """Whether the first cell is a word."""
        return 0 in self.words

    @property
    def words_after_first(self) -> int:
        """How many of the other cells are words."""
        return len(self.words) - 1 if self.starts_with_word else len(self.words)

    @property
    def is_mostly_words(self) -> bool:
        """Whether words outnumber numbers after the first cell, as in a header or a title."""
        return self.words_after_first > int(np.count_nonzero(~np.isnan(self.values[1:])))


def parse_number(cell: str, decimal: str | None) -> float | None:
    """Return a cell's number, NaN if it is missing, or None for a word. With no decimal mark, take either."""
    if decimal != "," and _PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    if cell in MISSING:
        return math.nan
    if decimal != "," and cell[0].isalpha():  # a short way for labels, of which there may be millions
        return _BOOLEANS.get(cell.lower())
    if decimal is None:
        cell = _SPACE_BETWEEN_THOUSANDS.sub("", cell).replace(",", ".")
    else:
        whole, mark, fraction = cell.partition(decimal)
        thousands_mark = "." if decimal == "," else ","
        if _THOUSANDS_BY[thousands_mark].fullmatch(whole):
            whole = re.sub(r"[^-+\d]", "", whole)
        if "." in whole:  # neither the decimal mark nor between thousands
            return None
        cell = f"{whole}.{fraction}" if mark else whole
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if _PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    return _BOOLEANS.get(cell.lower())


def is_word(cell: str, decimal: str | None) -> bool:
    """Tell whether a cell is neither a number nor missing."""
    return parse_number(cell, decimal) is None


def parse_row(line: int, cells: list[str], decimal: str | None, *, keep_cells: bool) -> Row:
    """Convert a line's cells."""
    numbers = [parse_number(cells[0], decimal), *_parse_numbers(cells[1:], decimal)]
    words = {column: cells[column] for column, value in enumerate(numbers) if value is None}
    width = next(column + 1 for column in reversed(range(len(cells))) if cells[column])
    return Row(line, cells[0], np.array(numbers, float), words, width, cells if keep_cells else None)


def numbers_of(cells: list[str], label: str, missing: tuple[str, ...]) -> list[float | None]:
    """Return the numbers in an object's row, or refuse its first word."""
    numbers = [math.nan if cell.lower() in missing else parse_number(cell, None) for cell in cells]
    if None in numbers:
        raise InputError(f"row {quoted([label])}: {quoted([cells[numbers.index(None)]])} is not a number.")
    return numbers


def decimal_mark(cells: Iterable[str], stated: str | None, separator: str) -> str | None:
    """Tell the decimal mark from some cells, and refuse where 1,234 might be either number."""
    if stated:
        return "," if stated == "comma" else "."
    cells = list(cells)
    if "," not in "".join(cells) and any(_is_decimal_with_point(cell) for cell in cells):
        return "."  # as below, but without a look at every cell
    numbers = [cell for cell in cells if _NUMBER_WITH_ANY_MARKS.fullmatch(cell)]
    with_point = [cell for cell in numbers if "." in cell]
    with_comma = [cell for cell in numbers if "," in cell]
    sure_points = sum(_must_be_decimal(".", cell) for cell in with_point)
    sure_commas = sum(_must_be_decimal(",", cell) for cell in with_comma)
    if sure_points or sure_commas:
        return "," if sure_commas > sure_points else "."

    # Semicolons go with decimal commas, unless a plain 950 suggests that 1,234 is a whole number too.
    has_hundreds = any(re.fullmatch(r"[1-9]\d\d", cell) for cell in numbers)
    commas_are_doubtful = separator != ";" or (bool(with_comma) and has_hundreds)
    doubtful = with_comma if commas_are_doubtful else with_point
    ambiguous = [cell for cell in doubtful if cell[-4:-3] in ".,"]  # a mark before the last three digits
    if ambiguous:
        guess = Guess("decimal", "point" if commas_are_doubtful else "comma", "the other mark sets off thousands")
        raise SettingNeededError(
            f"{quoted(ambiguous[:1])} may have a decimal mark or a thousands separator. For thousands, add "
            f"{guess.line} under `input`: the decimal mark is named by `decimal: comma` or `decimal: point`.",
            guess,
        )
    if with_comma:
        return ","
    return "." if with_point else None


def _parse_numbers(cells: list[str], decimal: str | None) -> Sequence[float | None]:
    """Return `parse_number` of each cell, faster where all are plain numbers."""
    if decimal != "," and _PLAIN_CHARACTERS.fullmatch("".join(cells)):
        with suppress(ValueError):  # a blank or a typo
            return list(map(float, cells))
    numbers = {cell: parse_number(cell, decimal) for cell in set(cells)}  # counts repeat
    return [numbers[cell] for cell in cells]


def _is_decimal_with_point(cell: str) -> bool:
    return "." in cell and bool(_NUMBER_WITH_ANY_MARKS.fullmatch(cell)) and _must_be_decimal(".", cell)


def _must_be_decimal(mark: str, cell: str) -> bool:
    """Tell whether a mark in a number cannot be there to set off thousands."""
    last_mark = max(".,", key=cell.rfind)
    return cell.count(mark) == 1 and mark == last_mark and not _THOUSANDS_BY[mark].fullmatch(cell)
