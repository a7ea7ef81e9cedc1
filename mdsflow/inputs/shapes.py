"""What a reader returns. `parsing` turns each into the same `Parsed`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from mdsflow.core.types import Array


class Square(NamedTuple):
    """An n by n matrix, with NaN in the cells that the file leaves out."""

    values: Array
    labels: tuple[str, ...]
    columns: tuple[str, ...] = ()  # the header, which may differ from the row labels
    layout: str = "matrix"  # what messages call it
    sign_of_similarities: str = ""  # why its format or its header suggests similarities, if it does
    greatest: float | None = None  # the top of their scale, if the format has one
    about_rows: Mapping[str, list[str]] = {}  # columns that are set aside, with a cell for each label
    notes: tuple[str, ...] = ()  # on what its reader did
    is_mapped: bool = False  # the values are left in their file, and may then be condensed
    cells: tuple[Array, ...] = ()  # the row and the column of each value, if `values` only lists those that are known


class Stack(NamedTuple):
    """A matrix for each rater. They need not have the same objects."""

    raters: tuple[str, ...]
    squares: Sequence[Square]
    layout: str  # what messages call it
    notes: tuple[str, ...] = ()  # on what its reader did, or left out


class Table(NamedTuple):
    """Rows by columns, as they stand in the file."""

    values: Array
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    objects: str = "rows"  # or "columns": where the format puts them
    levels: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each categorical column's name and levels
    about_rows: Mapping[str, list[str]] = {}  # columns that are set aside, with a cell for each row
    about_columns: Mapping[str, list[str]] = {}  # rows that are set aside, with a cell for each column
    notes: tuple[str, ...] = ()  # on what else was left out
    gaps_are_blank: bool | None = None  # and not marked as unknown; None for an array, whose gaps stay as they are
    categories: tuple[str, ...] = ()  # those of the columns set aside that are categories, even if of numbers

    def transposed(self) -> "Table":
        """Return the table with its rows and columns swapped."""
        return self._replace(
            values=self.values.T,
            rows=self.columns,
            columns=self.rows,
            about_rows=self.about_columns,
            about_columns=self.about_rows,
        )

    def with_rows(self, kept: list[int]) -> "Table":
        """Return the table of some rows."""
        return self._replace(
            values=self.values[kept],
            rows=tuple(self.rows[row] for row in kept),
            about_rows={name: [cells[row] for row in kept] for name, cells in self.about_rows.items()},
        )


Content: TypeAlias = Square | Stack | Table
