"""Where things lie in a store, and its runs and names."""

import hashlib
import json
import re
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import cast

from mdsflow.core.errors import InputError, MdsflowError, quoted
from mdsflow.core.records import RunRecord
from mdsflow.core.versions import STORE_FORMAT
from mdsflow.store.backend import PARTIAL, AccessError, Backend, Entry

MARKER = "mdsflow-store.json"
RESULT = "result.zarr"
RECORD = "run.json"
MANIFEST = "checksums.json"  # a run is published when this exists
STAGED = f"{PARTIAL}run.zip"  # all of a run's files, while they are being published in a bucket

_NAME_DIGITS = 24
_CHEAP_TO_HASH = 1 << 20  # bytes. A larger file is a chunk, whose own checksum is tested when it is read.


def snapshot_key(snapshot: str) -> str:
    """Return the key of a parsed input."""
    return f"inputs/{snapshot}.npz"


def checkpoints_key(problem: str) -> str:
    """Return the key of the folder of a problem's fits."""
    return f"fits/{problem}"


class Store:
    """Runs, with the inputs and the fits that they share."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.address = backend.address()
        found = self.read_json(MARKER).get("format") if self.exists() else STORE_FORMAT
        if found != STORE_FORMAT:
            raise InputError(
                f"{self.address}: the store has format {found}, and this mdsflow reads {STORE_FORMAT}. Upgrade mdsflow."
            )

    def exists(self) -> bool:
        """Tell whether anything was ever stored here."""
        return self.has(MARKER)

    def create(self) -> None:
        """Mark the place as a store."""
        self.backend.create(MARKER, json.dumps({"format": STORE_FORMAT}).encode())

    def require(self) -> "Store":
        """Refuse a place that is no store."""
        if not self.exists():
            raise InputError(f"{self.address} is not a store of runs. Name one with --store.")
        return self

    def has(self, key: str) -> bool:
        """Tell whether a file is there."""
        return self.backend.has(key)

    def cluster_folder(self) -> Path:
        """Return the folder of worker jobs' logs and TLS keys. It is on a disk, wherever the store is."""
        return Path(self.backend.address("cluster") if self.backend.is_disk else "mdsflow-cluster")

    def matching(self, folder: str, pattern: str) -> list[Entry]:
        """Return a folder's entries whose names fit a pattern. Anything else there is not ours."""
        return [entry for entry in self.backend.list(folder) if re.fullmatch(pattern, entry.name)]

    def read_json(self, key: str) -> dict[str, object]:
        """Return one of the store's own small files."""
        try:
            with self.backend.read(key) as file:
                return dict(json.load(file))
        except (OSError, ValueError, TypeError) as error:
            raise MdsflowError(
                f"{self.backend.address(key)} is damaged or cannot be read ({error}). "
                "If the store is a copy, copy it again. `mdsflow verify` checks the store."
            ) from None

    def run(self, run_id: str) -> "StoredRun":
        """Return a run, which need not exist yet."""
        return StoredRun(self, run_id)

    def run_folders(self) -> list["StoredRun"]:
        """Return all runs of which there is anything, even if they were never published."""
        return [self.run(entry.name) for entry in self.matching("runs", "[0-9a-f]{16}")]

    def runs(self) -> list["StoredRun"]:
        """Return all runs that were published, whole or not."""
        folders = self.run_folders()
        return list(compress(folders, self.backend.each(StoredRun.was_published, folders)))

    def names(self) -> dict[str, str]:
        """Return the id that each name points to."""
        keys = [entry.key for entry in self.matching("names", r"[0-9a-f]+\.json")]
        return {str(pointer["name"]): str(pointer["id"]) for pointer in self.backend.each(self.read_json, keys)}

    def points(self, name: str, run_id: str) -> bool:
        """Tell whether a name stands for a run."""
        key = _name_key(name)
        return self.has(key) and self.read_json(key) == {"name": name, "id": run_id}

    def point(self, name: str, run_id: str) -> None:
        """Make a name stand for a run."""
        self.backend.create(_name_key(name), json.dumps({"name": name, "id": run_id}).encode(), replace=True)


@dataclass(frozen=True)
class StoredRun:
    """One run's place in a store. Its files never change once it is published."""

    store: Store
    id: str

    @property
    def key(self) -> str:
        """The folder of the result, its record and their manifest."""
        return f"runs/{self.id}"

    @property
    def manifest_key(self) -> str:
        """The file that is written last, and deleted first."""
        return f"{self.key}/{MANIFEST}"

    @property
    def staged_key(self) -> str:
        """The archive from which the files are published in a bucket."""
        return f"{self.key}/{STAGED}"

    @property
    def report_key(self) -> str:
        """The page, which can be built again."""
        return f"reports/{self.id}.html"

    @property
    def address(self) -> str:
        """Where the run's folder is."""
        return self.store.backend.address(self.key)

    @property
    def result_address(self) -> str:
        """Where the Zarr dataset is."""
        return self.store.backend.address(f"{self.key}/{RESULT}")

    @property
    def report_address(self) -> str:
        """Where the page is."""
        return self.store.backend.address(self.report_key)

    @property
    def how_to_restore(self) -> str:
        """What to do if the run is damaged."""
        return (
            f"If the store is a copy, copy it again. Otherwise move {self.address} out of the store and run it again, "
            "which reuses the fits in its checkpoints."
        )

    def record(self) -> RunRecord:
        """Return the settings, the origin and a summary."""
        record = self.read_unless_deleted(RECORD)
        if record is None:
            raise self.deleted_error()
        return cast(RunRecord, record)

    def deleted_error(self) -> MdsflowError:
        """Return the error for a run that `clean` has deleted since it was found."""
        return MdsflowError(f"the run {self.id} was deleted while it was read. `mdsflow runs` lists the others.")

    def read_unless_deleted(self, name: str) -> dict[str, object] | None:
        """Return one of the run's JSON files, or None if `clean` has deleted the run since it was listed."""
        try:
            return self.store.read_json(f"{self.key}/{name}")
        except MdsflowError:
            if self.was_published():
                raise
            return None

    def was_published(self) -> bool:
        """Tell a run, even one that a bad copy has robbed of its manifest, from nothing and from remains.

        A killed publisher's remains include its archive. Those of a killed `clean`, which are possible only
        in a bucket, have no name. Any other files without a manifest are part of a copy.
        """
        backend = self.store.backend
        if backend.has(self.manifest_key):
            return True
        keys = {entry.key for entry in backend.list(self.key, deep=not backend.is_disk)}
        if self.manifest_key in keys:
            return True
        if not keys or self.staged_key in keys:
            return False
        return backend.is_disk or self.id in self.store.names().values()

    def is_published(self) -> bool:
        """Tell whether the run is there, and refuse one that is there only in part."""
        if not self.was_published():
            return False
        try:
            self.require_whole()
        except AccessError:
            raise
        except (MdsflowError, FileNotFoundError):
            if self.was_published():
                raise
            return False  # `clean` has just deleted it
        return True

    def delete(self) -> None:
        """Remove the run, so that it never looks published and damaged."""
        if not self.store.backend.is_disk:
            self.store.backend.delete(self.manifest_key)
        self.store.backend.delete(self.key)

    def require_whole(self) -> None:
        """Refuse a run whose files are not all there. Zarr would read an absent chunk as NaN or 0."""
        if faulty := self.faulty_files(_CHEAP_TO_HASH):
            raise MdsflowError(
                f"the run {self.id} is not whole: {quoted(faulty, 3)} {'is' if len(faulty) == 1 else 'are'} missing or "
                f"damaged. {self.how_to_restore}"
            )

    def faulty_files(self, largest_hashed: float) -> list[str]:
        """Return the files that are absent or, up to a size, not as they were published."""
        if not self.store.has(self.manifest_key):
            return [MANIFEST]
        sizes = {entry.key: entry.size for entry in self.store.backend.list(self.key, deep=True)}
        checksums = self.store.read_json(self.manifest_key)

        def is_faulty(name: str) -> bool:
            key = f"{self.key}/{name}"
            return key not in sizes or (sizes[key] <= largest_hashed and self._checksum(key) != checksums[name])

        return list(compress(checksums, self.store.backend.each(is_faulty, checksums)))

    def _checksum(self, key: str) -> str:
        with self.store.backend.read(key) as file:
            return hashlib.sha256(file.read()).hexdigest()


def _name_key(name: str) -> str:
    """Name the file by hash, so that any text is a safe name."""
    return f"names/{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:_NAME_DIGITS]}.json"
