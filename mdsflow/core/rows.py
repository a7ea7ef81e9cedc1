"""Finished items, gathered by cell."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mdsflow.core.types import Array, Cell, Rows


class Ledger:
    """Rows as they arrive: in any order, and some perhaps twice."""

    def __init__(self) -> None:
        self._parts: defaultdict[Cell, list[Rows]] = defaultdict(list)

    def __bool__(self) -> bool:
        return any(self._parts.values())

    def __iter__(self) -> Iterator[Cell]:
        return iter([cell for cell, parts in self._parts.items() if parts])

    def add(self, cell: Cell, rows: Rows) -> None:
        """Take in some rows."""
        self._parts[cell].append(rows)

    def missing(self, cell: Cell, count: int) -> Array:
        """Return which of a cell's first `count` items are not here."""
        absent = np.ones(count, bool)
        for rows in self._parts[cell]:
            absent[rows["item"][rows["item"] < count]] = False
        return np.flatnonzero(absent)

    def rows(self, cell: Cell, count: int | None = None) -> Rows:
        """Return a cell's rows in order of item, each once; with a count, only that many."""
        parts = self._parts[cell]
        first = np.unique(np.concatenate([rows["item"] for rows in parts]), return_index=True)[1][:count]
        return {name: np.concatenate([rows[name] for rows in parts])[first] for name in parts[0]}
