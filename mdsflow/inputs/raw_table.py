"""A table's cells by column, from a file or a DataFrame, before any column has a role."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.types import Array

# Words that stand for an amount: a cover code, a mark of presence, a bound, or a number with a unit or a typo.
_AMOUNT = re.compile(
    r"[+*?.xr\N{CHECK MARK}]+|2[abm]|tr(ace)?\.?|present|absent|n\.?d\.?|b\.?d\.?l?\.?|lo[dq]|#.*[!?]"
    r"|[<>~\N{LESS-THAN OR EQUAL TO}\N{GREATER-THAN OR EQUAL TO}].*|[$€£]? ?\d+([.,]\d+)* ?[%*+?]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class RawTable:
    """The rows under a header. Columns are counted from 0, with any labels among them."""

    names: list[str]  # the headings, or positions from 1 if there is no header
    values: Array  # NaN for missing values and words
    words: dict[int, dict[int, str]]  # by column and then row, the cells that are neither numbers nor missing
    read_text: Callable[[Sequence[int]], dict[int, list[str]]]  # some columns' cells as typed; may read the file again
    has_header: bool = True
    lines: Sequence[int] = ()  # each row's line in the file; a DataFrame has none
    has_index: bool = False  # the first column is a DataFrame's index, which has no position
    booleans: frozenset[int] = frozenset()  # the columns of true and false
    descriptions: dict[str, list[str]] = field(default_factory=dict)  # rows of words, with a cell for each column

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self.values)

    @cached_property
    def number_counts(self) -> Array:
        """How many numbers each column holds."""
        return self.height - np.count_nonzero(np.isnan(self.values), axis=0)

    @cached_property
    def word_columns(self) -> list[int]:
        """The columns with more words than numbers."""
        return sorted(column for column, words in self.words.items() if len(words) > self.number_counts[column])

    @cached_property
    def number_columns(self) -> list[int]:
        """The other columns that are not empty."""
        return sorted(set(np.flatnonzero(self.number_counts).tolist()) - set(self.word_columns))

    def levels(self, column: int) -> list[str]:
        """Return a column's words, and its numbers in one spelling. Missing cells are empty."""
        words = self.words.get(column, {})
        if len(words) == self.height:
            return list(words.values())
        return [words.get(row) or spelled(value) for row, value in enumerate(self.values[:, column].tolist())]

    def texts(self, columns: Iterable[int]) -> dict[int, list[str]]:
        """Return some columns' cells as typed."""
        columns = list(columns)
        with_other_cells = [column for column in columns if len(self.words.get(column, ())) < self.height]
        typed = self.read_text(with_other_cells) if with_other_cells else {}
        return {column: typed[column] if column in typed else self.levels(column) for column in columns}

    def text(self, column: int) -> list[str]:
        """Return a column's cells as typed."""
        return self.texts([column])[column]

    def named_texts(self, columns: Iterable[int]) -> dict[str, list[str]]:
        """Return some columns' cells by heading. One with no heading of its own is called by its position."""
        named: dict[str, list[str]] = {}
        for column, cells in self.texts(columns).items():
            name = self.names[column] if self.has_header else ""
            if not name or name in named:
                name = f"{name or 'column'} {column if self.has_index else column + 1}"
            named[name] = cells
        return named

    def with_rows(self, kept: Sequence[int]) -> "RawTable":
        """Return the table of some rows."""
        if len(kept) == self.height:
            return self
        new_row = {row: position for position, row in enumerate(kept)}
        words = {
            column: {new_row[row]: word for row, word in cells.items() if row in new_row}
            for column, cells in self.words.items()
        }

        def read_text(columns: Sequence[int]) -> dict[int, list[str]]:
            return {column: [cells[row] for row in kept] for column, cells in self.read_text(columns).items()}

        return replace(
            self,
            values=self.values[list(kept)],
            words={column: cells for column, cells in words.items() if cells},
            read_text=read_text,
            lines=[self.lines[row] for row in kept] if self.lines else (),
        )

    def place(self, row: int) -> str:
        """Return where a row stands, for a message."""
        return f"line {self.lines[row]}" if self.lines else f"row number {row + 1}"

    def require_numbers(self, columns: Iterable[int], labels: Sequence[str] = ()) -> None:
        """Refuse the first word in these columns."""
        first_words = [(min(self.words[column]), column) for column in columns if column in self.words]
        if not first_words:
            return
        row, column = min(first_words)
        place = self.place(row)
        if labels:
            place += f", row {quoted([labels[row]])}"
        word = self.words[column][row]
        raise InputError(f"{place}, column {quoted([self.names[column]])}: {quoted([word])} is not a number.")


def stand_for_amounts(words: Iterable[str]) -> bool:
    """Tell whether most of these words are like "+", "<0.1" or "12%", which are data though not numbers."""
    are_amounts = [bool(_AMOUNT.fullmatch(word)) for word in words]
    return 2 * sum(are_amounts) > len(are_amounts)


def spelled(value: float) -> str:
    """Return a number as text, which is empty if it is missing."""
    return f"{value:.15g}" if value == value else ""  # NaN differs from itself
