"""A text file or a sheet as rows of cells, before anything is known of its layout."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from mdsflow.core import limits
from mdsflow.core.errors import InputError
from mdsflow.inputs.cells import Row, decimal_mark, parse_row

HEAD_ROWS = 40  # the separator, the decimal mark and any header are told from this many
_HEAD_COLUMNS = 400  # and the decimal mark from this many

# What a `Row` takes beside its values, roughly.
_BYTES_PER_ROW = 400
_BYTES_PER_WORD = 100
_COPIES_OF_VALUES = 3  # the rows, the matrix or table made of them, and its checked form

_DECIMAL_SETTINGS: dict[str | None, str] = {".": "point", ",": "comma"}

Record = tuple[int, list[str]]  # a line's number, and its cells as text


class Grid(ABC):
    """Rows of cells, with no empty rows and no empty columns on the left."""

    separator = ""  # a sheet has none

    def __init__(self, decimal: str | None) -> None:
        """Read the head. `decimal` is the setting of that name."""
        head = list(islice(((line, cells) for line, cells in self._all_records() if any(cells)), HEAD_ROWS))
        if not head:
            raise InputError("it is empty.")
        self._margin = _empty_columns_on_left(head)
        self.head = [(line, self._without_margin(cells)) for line, cells in head]
        body = self.head[1:] or self.head
        sample = (cell for _, cells in body for cell in cells[1:_HEAD_COLUMNS])
        self.decimal = decimal_mark(sample, decimal, self.separator)

    def records(self) -> Iterator[Record]:
        """Yield each row's cells as text."""
        for line, cells in self._all_records():
            if any(cells):
                yield line, self._without_margin(cells)

    def rows(self) -> list[Row]:
        """Return all rows, converted to numbers."""
        rows = []
        bytes_left = limits.memory_limit() // _COPIES_OF_VALUES
        for row in self._parse_rows():
            rows.append(row)
            bytes_left -= _BYTES_PER_ROW + row.values.nbytes + _BYTES_PER_WORD * len(row.words)
            if bytes_left < 0:
                raise MemoryError
        return rows

    @abstractmethod
    def _all_records(self) -> Iterator[Record]:
        """Yield every row from the top, with any empty rows and columns."""

    def _parse_rows(self) -> Iterator[Row]:
        for count, (line, cells) in enumerate(self.records()):
            yield parse_row(line, cells, self.decimal, keep_cells=count < HEAD_ROWS)

    def _without_margin(self, cells: list[str]) -> list[str]:
        if not self._margin or any(cells[: self._margin]):  # a title may stand in the margin
            return cells
        return cells[self._margin :]


class SheetGrid(Grid):
    """Cells that are already apart, and typed: a workbook's or a DataFrame's."""

    def __init__(self, rows: Callable[[], Iterable[Sequence[object]]], decimal: str) -> None:
        """Each call of `rows` starts again at the top."""
        self._rows = rows
        super().__init__(decimal)

    def _all_records(self) -> Iterator[Record]:
        for line, row in enumerate(self._rows(), 1):
            yield line, [as_typed(cell) for cell in row]


class GridPart(Grid):
    """Some rows and columns of another grid, which keep the numbers of their lines."""

    def __init__(self, records: Sequence[Record], whole: Grid) -> None:
        self._records = records
        self.separator = whole.separator
        super().__init__(_DECIMAL_SETTINGS.get(whole.decimal))

    def _all_records(self) -> Iterator[Record]:
        return iter(self._records)


def as_typed(cell: object) -> str:
    """Return a cell as one line of text, and a whole number with no decimals."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return " ".join(str(cell).strip().splitlines())


def _empty_columns_on_left(head: list[Record]) -> int:
    """Count them in the rows with several cells filled, since a row with one may be a title."""
    filled_columns = [[column for column, cell in enumerate(cells) if cell] for _, cells in head]
    return min((columns[0] for columns in filled_columns if len(columns) > 1), default=0)
