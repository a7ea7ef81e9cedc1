"""The column that tells raters apart, and the rows of each rater."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.inputs import headings
from mdsflow.inputs.cells import is_word
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.layout import most_common

RATER = (
    r"(rater|participant|subject|subj|judge|assessor|panell?ist|respondent|observer|listener|annotator|ppt|proband"
    r"|vp|sujet|sujeto|participante)s?"
)
_RATER_HEADING = re.compile(RATER + r"( ?(id|name|no|nr|num|number|code))?")
_FEWEST_HEADINGS = 3  # a row with fewer is a title


class RaterColumn(NamedTuple):
    """A grid's header, and the place of the raters' names in it."""

    header_line: int  # 0 if there is no header
    names: list[str]
    column: int


def find_rater_column(grid: Grid, settings: Input) -> RaterColumn | None:
    """Return the column that `rater` names or, if that is unset, the one whose heading says so."""
    width = most_common(len(cells) for _, cells in grid.head)
    header_line = 0
    names = list(numbered(width))
    for line, cells in grid.head:
        filled = list(filter(None, cells))
        if len(filled) < _FEWEST_HEADINGS:
            continue
        padded = ["", *cells] if len(cells) == width - 1 else cells  # R's write.table gives row names no heading
        column = _named_column(padded, settings.rater) if settings.rater else headed_column(padded)
        if column is not None:
            return RaterColumn(line, padded, column)
        if not all(is_word(cell, grid.decimal) for cell in filled):
            break
        header_line = line
        names = padded
    if not settings.rater:
        return None
    columns = Selector(names).select("rater", [settings.rater])
    if len(columns) > 1:
        raise InputError(f"`rater` names {len(columns):,} columns. Name the one that tells the raters apart.")
    return RaterColumn(header_line, names, columns[0])


def _named_column(names: Sequence[str], rater: str) -> int | None:
    if rater.isdecimal():  # a position, which a first row of numbers may also hold
        return None
    return next((column for column, name in enumerate(names) if name.lower() == rater.lower()), None)


def headed_column(names: Sequence[str]) -> int | None:
    """Return the one column whose heading says that it names raters."""
    worded = [(column, name) for column, name in enumerate(names) if name[:1].isalpha()]
    columns = [column for column, name in worded if headings.says(name, _RATER_HEADING)]
    if len(columns) > 1:  # raters may judge subjects
        columns = [column for column in columns if not headings.words_of(names[column]).startswith("subj")]
    return columns[0] if len(columns) == 1 else None


def rated_records(grid: Grid, found: RaterColumn) -> Iterator[tuple[str, Record]]:
    """Yield each row under the header, with its rater. A name that is written once holds for the rows below it."""
    heading = found.names[found.column]
    rater = ""
    is_written_once = True
    spellings: dict[str, str] = {}  # Unicode has two ways to write an accent
    for line, cells in grid.records():
        if line <= found.header_line or _is_note(cells, found):
            continue
        cell = cells[found.column] if found.column < len(cells) else ""
        if found.header_line and cell == heading and cell:
            _require_same_header(line, cells, found)
            continue
        if cell:
            name = spellings.setdefault(unicodedata.normalize("NFC", cell), cell)
            is_written_once = name != rater
            rater = name
        elif not (rater and is_written_once):
            raise InputError(f"line {line} has no rater in the column {quoted([heading])}. Fill it in.")
        yield rater, (line, cells)


def _is_note(cells: Sequence[str], found: RaterColumn) -> bool:
    return cells[0].startswith("#") and len(cells) < len(found.names) and not any(cells[1:])


def _require_same_header(line: int, cells: Sequence[str], found: RaterColumn) -> None:
    if list(filter(None, cells)) != list(filter(None, found.names)):
        raise InputError(
            f"line {line} is a header that differs from the one on line {found.header_line}. "
            "Give all raters the same columns, in the same order."
        )


def by_rater(records: Iterable[tuple[str, Record]]) -> dict[str, list[Record]]:
    """Return each rater's rows."""
    rows: dict[str, list[Record]] = {}
    for rater, record in records:
        rows.setdefault(rater, []).append(record)
    return rows


def columns_about_raters(rows: dict[str, list[Record]], found: RaterColumn) -> list[int]:
    """Return the further columns that hold one value for each rater, such as a group or an age."""
    return [
        column
        for column in range(len(found.names))
        if column != found.column and all(_has_one_value(records, column) for records in rows.values())
    ]


def _has_one_value(records: Sequence[Record], column: int) -> bool:
    cells = {cells[column] if column < len(cells) else "" for _, cells in records}
    return len(cells) == 1


def with_columns(records: Iterable[Record], columns: Sequence[int]) -> list[Record]:
    """Return some columns of some rows."""
    return [(line, [cells[column] for column in columns if column < len(cells)]) for line, cells in records]
