"""Checkpoints and snapshots: immutable `.npz` files, with no pickle. The zip's CRCs catch damage."""

import json
import time
import uuid
from pathlib import Path

import numpy as np

from mdsflow.core.errors import MdsflowError
from mdsflow.core.rows import Ledger
from mdsflow.core.types import Array, Cell, Parsed, Rows, Snapshot
from mdsflow.store.disk import atomic

_INTERVAL = 1.0  # seconds between checkpoints


class Checkpoints:
    """A problem's finished fits. Files have unique names, so writers need no lock."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._unsaved, self._saved_at = folder, Ledger(), time.monotonic()

    def load(self) -> Ledger:
        """Return all that is saved. A damaged file counts as absent."""
        ledger = Ledger()
        for path in checkpoint_files(self._folder):
            cells: dict[Cell, Rows] = {}
            for key, values in (read_arrays(path) or {}).items():
                kind, t, column = key.split(".")
                cells.setdefault(Cell(kind, int(t)), {})[column] = values
            for cell, rows in cells.items():
                ledger.add(cell, rows)
        return ledger

    def add(self, cell: Cell, rows: Rows) -> None:
        """Take rows into the next checkpoint."""
        self._unsaved.add(cell, rows)

    def save(self, *, if_due: bool = False) -> None:
        """Write what was added since the last checkpoint."""
        if self._unsaved and not (if_due and time.monotonic() < self._saved_at + _INTERVAL):
            arrays = {
                f"{cell.kind}.{cell.t}.{column}": values
                for cell in self._unsaved
                for column, values in self._unsaved.rows(cell).items()
            }
            _write_arrays(self._folder / f"{uuid.uuid4().hex}.npz", arrays)
            self._unsaved, self._saved_at = Ledger(), time.monotonic()


def checkpoint_files(folder: Path) -> list[Path]:
    """Return the finished files of a problem's folder."""
    return sorted(folder.glob("[0-9a-f]*.npz"))


def save_snapshot(path: Path, snapshot: Snapshot) -> None:
    """Store an input, unless it is there and whole."""
    if read_arrays(path) is None:
        described = json.dumps(snapshot.parsed._replace(values=None)._asdict()).encode()  # type: ignore[arg-type]
        arrays = {"parsed": np.frombuffer(described, np.uint8), "values": snapshot.parsed.values}
        _write_arrays(
            path,
            arrays | {name: array for name in ("weights", "initial") if (array := getattr(snapshot, name)) is not None},
        )


def load_snapshot(path: Path) -> Snapshot:
    """Return a stored input."""
    if (arrays := read_arrays(path)) is None:
        raise MdsflowError(f"the snapshot {path} is missing or damaged. Running again from the data file restores it.")
    parsed = Parsed(**json.loads(arrays["parsed"].tobytes()))
    levels = tuple((column, tuple(words)) for column, words in parsed.levels)
    parsed = parsed._replace(
        labels=tuple(parsed.labels), values=arrays["values"], columns=tuple(parsed.columns), levels=levels
    )
    return Snapshot(parsed, arrays.get("weights"), arrays.get("initial"))


def read_arrays(path: Path) -> dict[str, Array] | None:
    """Return a file's arrays, or None if it is absent or damaged."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            found = dict(arrays)
            return found if found.pop("names").tolist() == list(found) else None
    except MemoryError:
        raise
    except Exception:  # damage to a zip or to an array's header surfaces as any of a dozen errors
        return None


def _write_arrays(path: Path, arrays: dict[str, Array]) -> None:
    with atomic(path) as file:
        # The list of names lets a reader tell when the zip's directory has lost some.
        np.savez(file, allow_pickle=False, names=np.array(list(arrays)), **arrays)
