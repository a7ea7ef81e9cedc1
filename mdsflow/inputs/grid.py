"""A text file or a sheet as rows of cells, before anything is known of its layout."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from mdsflow.core import limits
from mdsflow.core.errors import InputError
from mdsflow.inputs.cells import MISSING, Row, decimal_mark, number, row_of

Record = tuple[int, list[str]]  # a line's number and its cells

HEAD = 40  # lines that the separator, the decimal mark and any header are told from
_BATCH = 1 << 20  # characters
_OPEN_QUOTE = {mark: re.compile(rf'(^|{re.escape(mark)}) *"([^"]|"")*$') for mark in "\t;,| "}


class Grid:
    """Rows of cells, with no empty rows and no empty columns on the left."""

    separator = ""

    def __init__(self, records: Callable[[], Iterable[Record]], decimal: str | None) -> None:
        self._records, self._margin = records, 0
        head = list(islice(self.records(), HEAD))
        if not head:
            raise InputError("it is empty.")
        filled = [[column for column, cell in enumerate(cells) if cell] for _, cells in head]
        self._margin = min((columns[0] for columns in filled if len(columns) > 1), default=0)
        self.head = [(line, self._inside(cells)) for line, cells in head]
        body = self.head[1:] or self.head
        self.decimal = decimal_mark((cell for _, cells in body for cell in cells[1:400]), decimal, self.separator)

    def records(self) -> Iterator[Record]:
        """Yield each row's cells as text."""
        return ((line, self._inside(cells)) for line, cells in self._records() if any(cells))

    def rows(self) -> list[Row]:
        """Return all rows, converted to numbers."""
        rows, room = [], limits.memory_limit() // 3
        for row in self._rows():
            rows.append(row)
            if (room := room - 400 - row.values.nbytes - 100 * len(row.words)) < 0:
                raise MemoryError
        return rows

    def _rows(self) -> Iterator[Row]:
        for count, (line, cells) in enumerate(self.records()):
            yield row_of(line, cells, self.decimal, keep=count < HEAD)

    def _inside(self, cells: list[str]) -> list[str]:
        return cells if any(cells[: self._margin]) else cells[self._margin :]


class TextGrid(Grid):
    """Cells parted by tabs, semicolons, commas, bars or spaces."""

    def __init__(self, lines: Callable[[], Iterator[str]], decimal: str | None) -> None:
        self.lines = lines
        self.separator = _separator([line[:4000] for line in islice(filter(str.strip, lines()), HEAD)])
        super().__init__(lambda: ((line, self._split(line, text)) for line, text in self._texts()), decimal)

    def _texts(self) -> Iterator[tuple[int, str]]:
        """Yield numbered lines, joined where a quoted cell holds a line break."""
        lines = enumerate(self.lines(), 1)
        for line, text in lines:
            for _ in range(20):
                if '"' not in text or text.count('"') % 2 == 0 or not _OPEN_QUOTE[self.separator].search(text[-2000:]):
                    break
                text += " " + next(lines, (0, '"'))[1]
            if text and not (self.separator == " " and text.startswith("# ")):  # a comment would look like a header
                yield line, text

    def _split(self, line: int, text: str) -> list[str]:
        if '"' not in text:
            return text.split() if self.separator == " " else [cell.strip() for cell in text.split(self.separator)]
        try:
            text = text.strip() if self.separator == " " else text
            return [cell.strip() for cell in next(csv.reader([text], delimiter=self.separator, skipinitialspace=True))]
        except csv.Error as error:
            raise InputError(f"line {line}: {error}.") from None

    def _rows(self) -> Iterator[Row]:
        """Convert the head cell by cell, and the rest in batches."""
        yield from (row_of(line, cells, self.decimal, keep=True) for line, cells in self.head)
        batch: list[tuple[int, str]] = []
        letters = 0
        for line, text in self._texts():
            if line > self.head[-1][0]:
                batch.append((line, text))
                if (letters := letters + len(text)) > _BATCH:
                    yield from self._convert(batch)
                    batch, letters = [], 0
        yield from self._convert(batch)

    def _convert(self, batch: list[tuple[int, str]]) -> list[Row]:
        try:
            return self._convert_numbers(batch) if batch else []
        except ValueError:  # a word among the numbers
            split = ((line, self._inside(self._split(line, text))) for line, text in batch)
            return [row_of(line, cells, self.decimal, keep=False) for line, cells in split if any(cells)]

    def _convert_numbers(self, batch: list[tuple[int, str]]) -> list[Row]:
        """Give pandas all cells but each line's first as one column, which it reads fastest."""
        import pandas as pd

        mark, lead_and_mark = self.separator, re.compile(rf'("[^"]*"|[^"{self.separator}]*)[{self.separator}]')
        lines, leads, rests = [], [], []
        for line, text in batch:
            if mark == " " and ("  " in text or text != text.strip()):
                text = " ".join(text.split()) if '"' not in text else ""
            if self._margin or not (match := lead_and_mark.match(text)) or '"' in (rest := text[match.end() :]):
                raise ValueError
            lines.append(line)
            leads.append(match[1].strip().strip('"').strip())
            rests.append(rest)
        cells = np.frombuffer(joined := mark.join([*rests, "0"]).encode("ascii"), np.uint8) == ord(mark)
        values = pd.read_csv(
            io.BytesIO(joined),
            sep="\x1f",
            lineterminator=mark,
            names=["cell"],
            index_col=False,
            dtype=np.float64,
            decimal=self.decimal or ".",
            na_values=MISSING,
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
        )["cell"].to_numpy()

        rows, letter, cell = [], 0, 0
        for line, lead, rest in zip(lines, leads, rests, strict=True):
            count, first = int(np.count_nonzero(cells[letter : letter + len(rest) + 1])), number(lead, self.decimal)
            filled = rest.rstrip(mark + " ")
            size = 1 + count - rest.count(mark, len(filled)) - (not filled)
            if lead or filled:
                row = np.concatenate([np.array([first], float), values[cell : cell + count]])
                rows.append(Row(line, lead, row, {0: lead} if first is None else {}, size, None))
            letter, cell = letter + len(rest) + 1, cell + count
        if cell != values.size - 1:
            raise ValueError
        return rows


def _separator(lines: list[str]) -> str:
    """Return the separator that leaves the fewest numbers stuck inside other cells."""
    lines = [re.sub(r'"([^"]*)"', lambda match: "0" if _is_number(match[1]) else "x", line) for line in lines]
    lines = ([line for line in lines if not line.startswith("#")] or lines)[-20:]
    share = {mark: sum(mark in line for line in lines) / max(len(lines), 1) for mark in "\t;,|"}
    marks = sorted((mark for mark in share if share[mark]), key=lambda mark: share[mark] < 0.5)
    # Spaces also part the words of labels, so they count only alone, or between plain numbers.
    between_numbers = any(
        len(cells := line.split(" ")[:-1]) > 1 and all(map(_is_number, filter(None, cells[1:]))) for line in lines
    )
    marks += [" "] * (between_numbers or max(share.values()) < 0.5)

    def stuck(mark: str) -> int:
        words = (cell for line in lines for cell in map(str.strip, line.split(mark)) if not _is_number(cell))
        return sum(_is_number(piece) for word in words for piece in re.split(r"[\t;,| ]", word))

    everywhere = [
        mark
        for mark in marks
        if mark != " " and len({line.count(mark) for line in lines[-5:]}) == 1 and share[mark] > 0.5
    ]
    return min(everywhere if everywhere and not between_numbers and len(lines) > 5 else marks, key=stuck)


def _is_number(cell: str) -> bool:
    return cell not in MISSING and number(cell, None) is not None
