"""A grid from text whose cells are parted by tabs, semicolons, commas, bars or spaces."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.types import Array
from mdsflow.inputs.cells import MISSING, Row, parse_number, parse_row
from mdsflow.inputs.files import Lines
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.separator import SEPARATORS, find_separator

_NumberedLine = tuple[int, str]

_BATCH_CHARACTERS = 1 << 20  # enough to hide the cost of a call to pandas
_PLACEHOLDER = "NA"  # holds a first cell's place among the numbers, which saves copying each row

# A quoted cell may hold line breaks. These bound the harm that a stray quote does.
_MOST_BREAKS_IN_ROW = 20
_LONGEST_OPEN_CELL = 2000
_ENDS_IN_OPEN_QUOTE = {mark: re.compile(rf'(^|{re.escape(mark)}) *"([^"]|"")*$') for mark in SEPARATORS}

_FIRST_CELL = {mark: re.compile(rf'("[^"]*"|[^"{mark}]*)[{mark}]') for mark in SEPARATORS}


class TextGrid(Grid):
    """The cells of a text file."""

    def __init__(self, lines: Lines, decimal: str | None) -> None:
        self._lines = lines
        self.separator = find_separator(lines())
        super().__init__(decimal)

    def _all_records(self) -> Iterator[Record]:
        for line, text in self._numbered_lines():
            yield line, self._split(line, text)

    def _numbered_lines(self) -> Iterator[_NumberedLine]:
        """Yield the lines that are not empty, joined where a quoted cell holds a line break."""
        lines = enumerate(self._lines(), 1)
        for line, text in lines:
            breaks = 0
            while '"' in text and breaks < _MOST_BREAKS_IN_ROW and self._ends_in_open_quote(text):
                _, continuation = next(lines, (0, '"'))  # the end of the file closes the quote
                text += " " + continuation
                breaks += 1
            is_comment = self.separator == " " and text.startswith("# ")  # its words would look like a header
            if text and not is_comment:
                yield line, text

    def _ends_in_open_quote(self, text: str) -> bool:
        if text.count('"') % 2 == 0:
            return False
        return bool(_ENDS_IN_OPEN_QUOTE[self.separator].search(text[-_LONGEST_OPEN_CELL:]))

    def _split(self, line: int, text: str) -> list[str]:
        if '"' not in text:
            if self.separator == " ":
                return text.split()
            return list(map(str.strip, text.split(self.separator)))
        if self.separator == " ":
            text = text.strip()
        try:
            cells = next(csv.reader([text], delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"line {line}: {error}.") from None
        return [cell.strip() for cell in cells]

    def _parse_rows(self) -> Iterator[Row]:
        """Convert the head cell by cell, and the rest in batches."""
        for line, cells in self.head:
            yield parse_row(line, cells, self.decimal, keep_cells=True)
        last_line_of_head, _ = self.head[-1]
        for batch in self._batches_after(last_line_of_head):
            try:
                rows = self._parse_in_bulk(batch)
            except ValueError:
                rows = self._parse_cell_by_cell(batch)
            yield from rows

    def _batches_after(self, last_line: int) -> Iterator[list[_NumberedLine]]:
        batch: list[_NumberedLine] = []
        characters = 0
        for line, text in self._numbered_lines():
            if line <= last_line:
                continue
            batch.append((line, text))
            characters += len(text)
            if characters > _BATCH_CHARACTERS:
                yield batch
                batch = []
                characters = 0
        if batch:
            yield batch

    def _parse_cell_by_cell(self, batch: list[_NumberedLine]) -> list[Row]:
        rows = []
        for line, text in batch:
            cells = self._without_margin(self._split(line, text))
            if any(cells):
                rows.append(parse_row(line, cells, self.decimal, keep_cells=False))
        return rows

    def _parse_in_bulk(self, batch: list[_NumberedLine]) -> list[Row]:
        """Convert lines that hold only plain numbers after their first cell. Raise ValueError for any others."""
        if self._margin:
            raise ValueError("the lines have a margin")
        first_cells, remainders = zip(*(self._split_first_cell(text) for _, text in batch), strict=True)
        numbers = _parse_with_pandas(remainders, self.separator, self.decimal)

        rows = []
        for (line, _), first_cell, remainder, values in zip(batch, first_cells, remainders, numbers, strict=True):
            filled = remainder.rstrip(self.separator + " ")
            if filled:
                trailing_blanks = remainder.count(self.separator, len(filled))
            elif first_cell:
                trailing_blanks = values.size - 1
            else:
                continue
            first_value = parse_number(first_cell, self.decimal)
            words = {}
            if first_value is None:
                words[0] = first_cell
            else:
                values[0] = first_value
            rows.append(Row(line, first_cell, values, words, values.size - trailing_blanks, None))
        return rows

    def _split_first_cell(self, text: str) -> tuple[str, str]:
        """Return a line's first cell and the rest of its text. Raise ValueError if the rest needs a CSV parser."""
        if self.separator == " " and ("  " in text or text != text.strip()):
            if '"' in text:
                raise ValueError("a run of spaces may be inside quotes")
            text = " ".join(text.split())
        match = _FIRST_CELL[self.separator].match(text)
        if not match:
            raise ValueError("the line has one cell, or a stray quote")
        remainder = text[match.end() :]
        if '"' in remainder:
            raise ValueError("a later cell is quoted")
        return match[1].strip().strip('"').strip(), remainder


def _parse_with_pandas(lines: tuple[str, ...], separator: str, decimal: str | None) -> list[Array]:
    """Return each line's numbers after a NaN that stands for its first cell, or raise ValueError.

    pandas reads one long column fastest, so it is told that the separator ends a line.
    """
    import pandas as pd

    cells = [part for text in lines for part in (_PLACEHOLDER, text)]
    cells.append(_PLACEHOLDER)  # or pandas would drop a final blank
    joined = separator.join(cells).encode("ascii")
    column = pd.read_csv(
        io.BytesIO(joined),
        sep="\x1f",  # a character that tables do not hold
        lineterminator=separator,
        names=["cell"],
        index_col=False,
        dtype=np.float64,
        decimal=decimal or ".",
        na_values=MISSING,
        keep_default_na=False,
        skip_blank_lines=False,
        low_memory=False,
        **_exact_floats(pd.__version__),
    )["cell"].to_numpy(copy=True)

    ends_cell = np.frombuffer(joined, np.uint8) == ord(separator)  # NumPy counts faster than `str.count`
    numbers = []
    character = 0
    cell = 0
    for text in lines:
        length = len(_PLACEHOLDER) + len(text) + 2  # with a separator after each
        count = int(np.count_nonzero(ends_cell[character : character + length]))
        numbers.append(column[cell : cell + count])
        character += length
        cell += count
    if cell != column.size - 1:
        raise ValueError("pandas found another number of cells")
    return numbers


def _exact_floats(pandas_version: str) -> dict[str, str]:
    """Return the options with which pandas parses floats exactly. Since 3.1 it needs none, and warns of them."""
    major, minor = map(int, pandas_version.split(".")[:2])
    return {"float_precision": "round_trip"} if (major, minor) < (3, 1) else {}
