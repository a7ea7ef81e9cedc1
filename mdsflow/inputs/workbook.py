"""A workbook's sheet as a grid."""

import re
import zipfile
from pathlib import Path

from mdsflow.core import limits
from mdsflow.core.errors import InputError, quoted
from mdsflow.inputs.files import archive_of
from mdsflow.inputs.grid import Grid

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def sheet_grid(path: Path, sheet: str | None, decimal: str | None) -> Grid:
    """Return the named sheet, or the only one that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        _require_size(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = book.sheet_names
            wanted = [name for name in names if sheet is None or name.strip().lower() == sheet.strip().lower()]
            filled = [
                found for name in wanted if (found := book.get_sheet_by_name(name, load_merged_cells=False)).height
            ]
            if not wanted or len(filled) > 1:
                problem = f"there is no sheet {quoted([sheet])}" if sheet else "there are several sheets"
                raise InputError(f"{problem}. Name one of {quoted(names, 20)} with `sheet`.")
            rows = filled[0].to_python(skip_empty_area=False) if filled else []
    except CalamineError as error:
        raise InputError(f"not a workbook that can be read ({error}).") from None
    return Grid(
        lambda: ((line, [_as_typed(cell) for cell in row]) for line, row in enumerate(rows, 1)), decimal or "point"
    )


def _as_typed(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).strip().splitlines())


def _require_size(path: Path) -> None:
    """Refuse a sheet that spans too many cells: the reader makes room for all, filled or not."""
    with archive_of(path) as archive:
        for name in archive.namelist():
            if not re.search(r"worksheets/[^/]*\.xml$", name):
                continue
            columns = rows = 0
            with archive.open(name) as file:
                while block := file.read(1 << 24):
                    found = re.findall(rb"""c r=["']([A-Z]{1,3})(\d{1,9})["'][^>/]*>""", block)
                    letters = max(
                        {column for column, _ in found}, key=lambda column: (len(column), column), default=b""
                    )
                    columns = max(columns, sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])))
                    rows = max(rows, 0, *map(int, {row for _, row in found}))
                    if rows * columns > limits.SHEET_CELLS:
                        raise InputError(
                            f"a sheet spans {rows:,} rows and {columns:,} columns, and the limit is "
                            f"{limits.SHEET_CELLS:,} cells. Save it as CSV."
                        )
