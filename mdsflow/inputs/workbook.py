"""A workbook's sheet as a grid."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from mdsflow.core import limits
from mdsflow.core.errors import InputError, quoted
from mdsflow.inputs import ods
from mdsflow.inputs.files import archive_of
from mdsflow.inputs.grid import Grid, SheetGrid
from mdsflow.inputs.guesses import Guess, SettingNeededError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_SHEETS_TO_NAME = 20
_BLOCK_BYTES = 1 << 24
_SHEET_XML = re.compile(r"worksheets/[^/]*\.xml$")
_FILLED_CELL = re.compile(rb"""c r=["']([A-Z]{1,3})(\d{1,9})["'][^>/]*>""")  # its column's letters, and its row


def sheet_grid(path: Path, sheet: str | None, decimal: str | None) -> Grid:
    """Return the named sheet, or the only visible one that is not empty."""
    with _opened(path) as book:
        found = _find_sheet(book, sheet, path)
        rows = [] if found is None else _rows_of(found, path)
    return SheetGrid(partial(iter, rows), decimal or "point")


def sheet_grids(path: Path, decimal: str | None) -> dict[str, Grid]:
    """Return by name each visible sheet that is not empty."""
    with _opened(path) as book:
        sheets = (_load_sheet(book, name, path) for name in _visible_sheets(book))
        rows = {sheet.name: _rows_of(sheet, path) for sheet in sheets if sheet.height}
    return {name: SheetGrid(partial(iter, cells), decimal or "point") for name, cells in rows.items()}


@contextmanager
def _opened(path: Path) -> Iterator["CalamineWorkbook"]:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        _require_sheet_sizes(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except CalamineError as error:
        raise InputError(f"not a workbook that can be read ({error}).") from None


def _is_ods(path: Path) -> bool:
    """Tell it by its content, as calamine does."""
    if not zipfile.is_zipfile(path):
        return False
    with archive_of(path) as archive:
        return "content.xml" in archive.namelist()


def _load_sheet(book: "CalamineWorkbook", name: str, path: Path) -> "CalamineSheet":
    return book.get_sheet_by_name(name, load_merged_cells=not _is_ods(path))


def _rows_of(sheet: "CalamineSheet", path: Path) -> Sequence[Sequence[object]]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    _refuse_error_cells(rows, sheet.name)
    ranges = ods.merged_ranges(path, sheet.name, len(rows)) if _is_ods(path) else sheet.merged_cell_ranges
    _fill_merged_cells(rows, ranges)
    return rows


def _visible_sheets(book: "CalamineWorkbook") -> list[str]:
    from python_calamine import SheetVisibleEnum

    return [entry.name for entry in book.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]


def _find_sheet(book: "CalamineWorkbook", sheet: str | None, path: Path) -> "CalamineSheet | None":
    """Return the named sheet, even if it is hidden, or else the only visible one that is not empty."""
    visible = _visible_sheets(book)
    wanted = visible
    if sheet is not None:
        wanted = [name for name in book.sheet_names if name.strip().lower() == sheet.strip().lower()]
        if not wanted:
            raise InputError(
                f"there is no sheet {quoted([sheet])}. Name one of {quoted(visible, _SHEETS_TO_NAME)} with `sheet`."
            )
    sheets = (_load_sheet(book, name, path) for name in wanted)
    filled = [found for found in sheets if found.height]
    if len(filled) > 1:
        guess = Guess("sheet", max(filled, key=lambda found: found.height * found.width).name, "the largest sheet")
        raise SettingNeededError(
            f"there are several sheets. Name one of {quoted(visible, _SHEETS_TO_NAME)} with `sheet`. "
            f"The largest is {guess.line}. If each is a rater's, set `combine` instead.",
            guess,
        )
    return filled[0] if filled else None


def _refuse_error_cells(rows: list[list[object]], sheet: str) -> None:
    from python_calamine import CellError

    for line, row in enumerate(rows, 1):
        if CellError in map(type, row):
            column, cell = next((column, cell) for column, cell in enumerate(row) if isinstance(cell, CellError))
            raise InputError(
                f"sheet {quoted([sheet])}, cell {_column_letters(column + 1)}{line} holds the error "
                f"{cell.value}. Correct it, or empty the cell."
            )


def _fill_merged_cells(rows: list[list[object]], ranges: list[ods.CellRange]) -> None:
    """Give each cell of a merged range the value that it shows. A title, which is alone in its row, stays one cell."""
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        is_title = right > left and sum(cell != "" for cell in rows[top]) == 1
        if not is_title:
            value = rows[top][left]
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [value] * len(row[left : right + 1])


def _column_letters(number: int) -> str:
    """Return A for 1, Z for 26, AA for 27, and so on."""
    letters = ""
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return letters


def _require_sheet_sizes(path: Path) -> None:
    """Refuse a sheet that spans too many cells: the reader makes room for all, filled or not."""
    with archive_of(path) as archive:
        for name in archive.namelist():
            if _SHEET_XML.search(name):
                with archive.open(name) as xml:
                    _require_sheet_size(xml)


def _require_sheet_size(xml: IO[bytes]) -> None:
    columns = 0
    rows = 0
    while block := xml.read(_BLOCK_BYTES):
        cells = _FILLED_CELL.findall(block)
        column_letters = {letters for letters, _ in cells}
        row_digits = {digits for _, digits in cells}
        columns = max([columns, *map(_column_number, column_letters)])
        rows = max([rows, *map(int, row_digits)])
        if rows * columns > limits.SHEET_CELLS:
            raise InputError(
                f"a sheet spans {rows:,} rows and {columns:,} columns, and the limit is "
                f"{limits.SHEET_CELLS:,} cells. Save it as CSV."
            )


def _column_number(letters: bytes) -> int:
    """Return 1 for A, 26 for Z, 27 for AA, and so on."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
