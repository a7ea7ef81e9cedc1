"""The merged cells of an OpenDocument sheet, which calamine does not give."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mdsflow.core.errors import InputError
from mdsflow.inputs.files import archive_of

CellRange = tuple[tuple[int, int], tuple[int, int]]  # the row and the column of its first cell and of its last

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")


def merged_ranges(path: Path, sheet: str, height: int) -> list[CellRange]:
    """Return the ranges that start in a sheet's first `height` rows."""
    ranges = []
    top = 0
    try:
        for row in _rows(path, sheet):
            below = min(top + _count(row, "rows-repeated"), height)
            for left, rows, columns in _spans(row):
                ranges += [((line, left), (line + rows - 1, left + columns - 1)) for line in range(top, below)]
            top = below
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"not a workbook that can be read ({error}).") from None
    return ranges


def _rows(path: Path, sheet: str) -> Iterator[ElementTree.Element]:
    """Yield a sheet's rows, and keep none in memory."""
    with archive_of(path) as archive, archive.open("content.xml") as xml:
        name = None
        for event, element in ElementTree.iterparse(xml, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                if name == sheet:
                    return
                name = element.get(f"{_TABLE}name")
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if name == sheet:
                    yield element
                element.clear()


def _spans(row: ElementTree.Element) -> Iterator[tuple[int, int, int]]:
    """Yield each merged cell's column, and how many rows and columns it spans."""
    column = 0
    for cell in row:
        if cell.tag not in _CELLS:
            continue
        rows = _count(cell, "rows-spanned")
        columns = _count(cell, "columns-spanned")
        repeats = _count(cell, "columns-repeated")
        if rows * columns > 1 and len(cell):  # an empty cell has nothing to fill its range with
            for left in range(column, column + repeats):
                yield left, rows, columns
        column += repeats


def _count(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))
