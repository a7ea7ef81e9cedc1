"""Units of work, and the results of those that are finished."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from mdsflow.core.types import Array

# Finished items of one group: arrays with a row for each, and the items' numbers under "item".
Rows: TypeAlias = dict[str, Array]


class TaskGroup(NamedTuple):
    """One kind of task in one dimensionality. Its items are numbered from 0."""

    kind: str
    t: int
    stamp: str  # a hash of the kind's version and of what the group was given, so that no stale row is reused


class Task(NamedTuple):
    """Some items of one group."""

    group: TaskGroup
    items: tuple[int, ...]
    given: tuple[Array, ...] = ()  # what it needs from the kinds that it waited for


def columns_of(rows: Iterable[Iterable[object]]) -> tuple[Array, ...]:
    """Return a task's columns, from the values of each of its items."""
    return tuple(np.array(column) for column in zip(*rows, strict=True))


class CompletedWork:
    """Rows as they arrive: in any order, and some perhaps twice."""

    def __init__(self) -> None:
        self._parts: defaultdict[TaskGroup, list[Rows]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._parts)

    def __iter__(self) -> Iterator[TaskGroup]:
        return iter(self._parts)

    def add(self, group: TaskGroup, rows: Rows) -> None:
        """Take in some rows."""
        self._parts[group].append(rows)

    def missing(self, group: TaskGroup, count: int) -> Array:
        """Return which of a group's first `count` items are not here."""
        absent = np.ones(count, bool)
        for rows in self._parts.get(group, []):
            items = rows["item"]
            absent[items[items < count]] = False
        return np.flatnonzero(absent)

    def rows(self, group: TaskGroup, count: int | None = None) -> Rows:
        """Return a group's rows in order of item, each once; with a count, only that many."""
        parts = self._parts[group]
        items = np.concatenate([rows["item"] for rows in parts])
        _, first = np.unique(items, return_index=True)
        return {name: np.concatenate([rows[name] for rows in parts])[first[:count]] for name in parts[0]}
