"""A store's folders, and finding runs in it."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mdsflow.core.errors import InputError, MdsflowError, quoted, suggestion
from mdsflow.core.versions import STORE_FORMAT
from mdsflow.store.disk import write_file

_MARKER = "mdsflow-store.json"
RESULT, RECORD, CHECKSUMS = "result.zarr", "run.json", "checksums.json"


@dataclass(frozen=True)
class Store:
    """A folder of runs, with the inputs and the fits that they share."""

    root: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "root", self.root.absolute())
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"{self.root}: the store must be a folder.")
        if self.exists() and (found := read_json(self.root / _MARKER).get("format")) != STORE_FORMAT:
            raise InputError(
                f"{self.root}: the store has format {found}, and this mdsflow reads {STORE_FORMAT}. Upgrade mdsflow."
            )

    def exists(self) -> bool:
        """Tell whether anything was ever stored here."""
        return (self.root / _MARKER).exists()

    def create(self) -> None:
        """Mark the folder as a store."""
        if not self.exists():
            write_file(self.root / _MARKER, json.dumps({"format": STORE_FORMAT}))

    def require(self) -> "Store":
        """Refuse a folder that is no store."""
        if not self.exists():
            raise InputError(f"{self.root} is not a store of runs. Name one with --store.")
        return self

    def snapshot(self, key: str) -> Path:
        """Return the file of a parsed input."""
        return self.root / "inputs" / f"{key}.npz"

    def checkpoints(self, problem: str) -> Path:
        """Return the folder of a problem's fits."""
        return self.root / "fits" / problem

    def run(self, run_id: str) -> "StoredRun":
        """Return a run, which need not exist yet."""
        return StoredRun(self, run_id)

    def runs(self) -> list["StoredRun"]:
        """Return all published runs."""
        return [
            self.run(folder.name)
            for folder in sorted(self.root.glob("runs/[0-9a-f]*"))
            if re.fullmatch(r"[0-9a-f]{16}", folder.name)
        ]

    def names(self) -> dict[str, str]:
        """Return the id that each name points to."""
        pointers = (read_json(path) for path in self.root.glob("names/[0-9a-f]*.json"))
        return {pointer["name"]: pointer["id"] for pointer in pointers}

    def point(self, name: str, run_id: str) -> None:
        """Make a name stand for a run. Its file is named by hash, so that any text is a safe name."""
        path, pointer = (
            self.root / "names" / f"{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:24]}.json",
            {"name": name, "id": run_id},
        )
        if not path.exists() or read_json(path) != pointer:
            write_file(path, json.dumps(pointer))


@dataclass(frozen=True)
class StoredRun:
    """One run's place in a store. Its folder never changes once it is there."""

    store: Store
    id: str

    @property
    def folder(self) -> Path:
        """The result, its record and their checksums."""
        return self.store.root / "runs" / self.id

    @property
    def result(self) -> Path:
        """The Zarr dataset."""
        return self.folder / RESULT

    @property
    def report(self) -> Path:
        """The page, which can be built again."""
        return self.store.root / "reports" / f"{self.id}.html"

    def record(self) -> dict[str, Any]:
        """Return the settings, the origin and a summary."""
        return read_json(self.folder / RECORD)


def find_run(reference: str | Path, root: Path) -> StoredRun:
    """Return the run at a path, or the one in the store with this name or this start of an id."""
    path = Path(reference).absolute()
    for folder in path, path.parent, path.parent.parent / "runs" / path.stem:
        if (
            len(str(reference)) < 1000
            and len(path.name) < 250
            and path.exists()
            and (folder / RECORD).is_file()
            and folder.parent.name == "runs"
        ):
            return Store(folder.parent.parent).run(folder.name)
    store, wanted = Store(root).require(), str(reference)
    names = store.names()
    if wanted in names:
        matches = [run for run in [store.run(names[wanted])] if run.folder.exists()]
    else:
        matches = [run for run in store.runs() if wanted and run.id.startswith(wanted.lower())]
    if len(matches) > 1:
        raise InputError(f"{quoted([wanted])} starts the ids of several runs: {quoted(run.id for run in matches)}.")
    if not matches:
        hint = suggestion(wanted, names) if names and wanted not in names else "`mdsflow runs` lists them."
        raise InputError(f"{store.root} has no run {quoted([wanted])}. {hint}")
    return matches[0]


def read_json(path: Path) -> dict[str, Any]:
    """Return one of the store's own small files."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise MdsflowError(
            f"{path} is damaged or cannot be read ({error}). `mdsflow verify` checks the store."
        ) from None
