"""Checkpoints: the rows of finished tasks, in files that never change."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import compress

import numpy as np

from mdsflow.core.errors import MdsflowError
from mdsflow.core.types import Array
from mdsflow.store.backend import AccessError, Entry
from mdsflow.store.layout import Store, StoredRun, checkpoints_key
from mdsflow.store.npz import read_arrays, write_arrays
from mdsflow.store.publishing import read_variable
from mdsflow.tasks.work import CompletedWork, Rows, TaskGroup

_INTERVAL = 1.0  # seconds that finished work waits for a checkpoint, and so the most that a kill can lose
_IN_RESULT = "coordinates_in"  # the id of the run whose embedding holds a group's coordinates, in place of them


class Checkpoints:
    """A problem's finished tasks. Files have unique names, so writers need no lock."""

    def __init__(self, store: Store, problem: str) -> None:
        self._store = store
        self._folder = checkpoints_key(problem)
        self._unsaved = CompletedWork()
        self._due = 0.0
        self._written: list[str] = []

    def files(self) -> list[Entry]:
        """Return the finished files."""
        return self._store.matching(self._folder, r"[0-9a-f]+\.npz")

    def damaged(self) -> list[Entry]:
        """Return the files whose bytes are damaged. One that another process has just deleted is not."""

        def is_damaged(file: Entry) -> bool:
            return read_arrays(self._store, file.key) is None and self._store.has(file.key)

        files = self.files()
        return list(compress(files, self._store.backend.each(is_damaged, files)))

    def load(self) -> CompletedWork:
        """Return all that is saved. A damaged file counts as absent."""
        completed = CompletedWork()
        maps_of = cache(lambda run_id: _maps_of(self._store.run(run_id)))
        for arrays in self._store.backend.each(lambda file: read_arrays(self._store, file.key), self.files()):
            for group, rows in _groups_in(arrays or {}):
                if _IN_RESULT in rows:
                    maps = maps_of(str(rows.pop(_IN_RESULT)))
                    if group.t not in maps:
                        continue
                    rows["coordinates"] = maps[group.t]
                completed.add(group, rows)
        return completed

    def add(self, group: TaskGroup, rows: Rows) -> None:
        """Take rows into the next checkpoint."""
        if not self._unsaved:
            self._due = time.monotonic() + _INTERVAL
        self._unsaved.add(group, rows)

    @property
    def has_unsaved(self) -> bool:
        """Whether rows were added since the last checkpoint."""
        return bool(self._unsaved)

    def save_if_due(self) -> None:
        """Save, unless all that is unsaved is recent."""
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """Write what was added since the last checkpoint."""
        if not self._unsaved:
            return
        self._written.append(self._write({group: self._unsaved.rows(group) for group in self._unsaved}))
        self._unsaved = CompletedWork()

    def compact(self, fits: Mapping[TaskGroup, Rows], run: StoredRun) -> None:
        """Replace the files written here by one, which leaves the coordinates to the run just published of them."""
        if not self._written:
            return
        groups = {group: dict(rows) for group, rows in fits.items()}
        for group, rows in groups.items():
            if group.kind == "fit":
                del rows["coordinates"]
                rows[_IN_RESULT] = np.array(run.id)
        self._write(groups, compressed=True)  # what is left is mostly the headers of small arrays
        self._store.backend.each(self._store.backend.delete, self._written)
        self._written = []

    def _write(self, groups: Mapping[TaskGroup, Rows], *, compressed: bool = False) -> str:
        arrays: Rows = {}
        for group, rows in groups.items():
            columns = rows | {"stamp": np.array(group.stamp)}
            arrays |= {f"{group.kind}.{group.t}.{column}": values for column, values in columns.items()}
        key = f"{self._folder}/{uuid.uuid4().hex}.npz"
        write_arrays(self._store, key, arrays, compressed=compressed)
        return key


def _groups_in(arrays: Mapping[str, Array]) -> Iterator[tuple[TaskGroup, Rows]]:
    """Yield the groups of one file, whose arrays are named `kind.t.column`."""
    groups: defaultdict[tuple[str, str], Rows] = defaultdict(dict)
    for name, values in arrays.items():
        kind, t, column = name.split(".")
        groups[kind, t][column] = values
    for (kind, t), rows in groups.items():
        yield TaskGroup(kind, int(t), str(rows.pop("stamp"))), rows


def _maps_of(run: StoredRun) -> dict[int, Array]:
    """Return a run's coordinates for every start, by dimensionality. A run that is gone or damaged has none."""
    try:
        if not run.is_published():
            return {}
        dimensions = [row["dimensions"] for row in run.record()["scree"]]
        embedding = read_variable(run, "embedding")
    except AccessError:
        raise
    except MdsflowError:
        return {}
    maps = {t: embedding[row, ..., :t] for row, t in enumerate(dimensions)}
    return {t: points for t, points in maps.items() if not np.isnan(points).any()}  # `clean` may have just begun
