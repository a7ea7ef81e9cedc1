"""Files written outside the store. None replaces an input, or a file that mdsflow did not write."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from mdsflow.core.errors import InputError, quoted
from mdsflow.store.disk import write_file

MANIFEST = ".mdsflow-export.json"

# How a file of ours begins.
REPORT = rb"<!doctype html>.*? \xc2\xb7 mdsflow</title>"
PLACES = rb'"object"(,"MDS\d+")+,"stress"\n'
_EXPORTED = {  # by name or by suffix, of the files that were exported without a manifest
    "coordinates.csv": rb'"object"(,"MDS\d+")*\n',
    "species.csv": rb'"species"(,"MDS\d+")*\n',
    "variables.csv": rb'"variable"(,"level","r2","p"(,"MDS\d+")+)?\n',
    "scree.csv": rb'"dimensions","stress","status","best_start",',
    "object_stress.csv": rb'"object","share"\n',
    "runs.csv": rb'"name","id","objects","distance",',
    "agreement.csv": rb'"first","second","dimensions","correlation"\n',
    "ordination.txt": rb"Eigvals\t\d+\n",
    "summary.json": rb'\{\n "id": [^\n]*\n "name": [^\n]*\n "exported_dimensions": ',
    ".html": REPORT,
    ".svg": rb'<svg [^>]*class="marks"',
    ".pdf": rb"%PDF.*/Producer \(svg2pdf\)",
    ".png": rb"\x89PNG.{33}pHYs\0\0,K\0\0,K",  # 288 pixels an inch
}
_WRITTEN_LAST = ("summary.json", "index.html")  # by the export of a run, and of a batch
_COPYING = 10  # seconds by which a copy may reorder the times of an export's files
_LARGEST_READ = 64 << 20  # bytes searched for a beginning


def require_output(path: Path, inputs: Iterable[Path], beginning: bytes) -> None:
    """Refuse to write one file over an input, or over anything but an empty file or an earlier output of its kind."""
    _require_folder(path.parent)
    if not path.exists():
        return
    _require_not_input(path, inputs)
    if not path.is_file() or (path.stat().st_size > 0 and not _begins(path, beginning)):
        raise InputError(
            f"{path} is already there, and this command did not write it. Name another file, or delete it."
        )


class ExportFolder:
    """A folder in which an export replaces only what an earlier export wrote, unchanged since.

    Its manifest holds the checksums of those files. An export without one, as version 0.1.0 wrote
    them, is known by how each file begins and by being no newer than its summary.
    """

    def __init__(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        self.path = folder
        self._inputs = tuple(inputs)

    def require_room(self, names: Iterable[str]) -> None:
        """Refuse to write these files if one would replace something else."""
        _require_folder(self.path)
        present = [self.path / name for name in names if (self.path / name).exists()]
        for path in present:
            _require_not_input(path, self._inputs)
        if foreign := [path.name for path in present if not self._was_exported(path)]:
            raise InputError(
                f"an export to {self.path} would overwrite {quoted(foreign)}, which no export wrote as it stands now. "
                "Choose another folder, or move what is in the way."
            )

    def write(self, files: Mapping[str, str | bytes], outdated: Iterable[str] = ()) -> list[Path]:
        """Write files in order, and return them. Others under `outdated` are removed, if exported and no input."""
        self.require_room(files)
        contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}

        # The manifest comes first and allows the old contents and the new, so a killed export can be done again.
        manifest: dict[str, list[str]] = {}
        for path in self.path.glob("*"):
            if self._was_exported(path):
                manifest[path.name] = [_checksum(path.read_bytes())]
        for name, content in contents.items():
            manifest[name] = sorted({*manifest.get(name, []), _checksum(content)})
        write_file(self.path / MANIFEST, json.dumps(manifest, indent=0, sort_keys=True))
        for name in outdated:
            if name in manifest and name not in contents and not _input_at(self.path / name, self._inputs):
                (self.path / name).unlink(missing_ok=True)
        for name, content in contents.items():
            write_file(self.path / name, content)
        return [self.path / name for name in contents]

    def _was_exported(self, path: Path) -> bool:
        if not path.is_file():
            return False
        if self._manifest is not None:
            return path.name in self._manifest and _checksum(path.read_bytes()) in self._manifest[path.name]
        return path.stat().st_mtime <= self._finished_at + _COPYING and _looks_exported(path)

    @cached_property
    def _manifest(self) -> dict[str, list[str]] | None:
        try:
            return dict(json.loads((self.path / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    @cached_property
    def _finished_at(self) -> float:
        """When an export without a manifest ended, if there is one."""
        last = [self.path / name for name in _WRITTEN_LAST]
        times = [path.stat().st_mtime for path in last if path.is_file() and _looks_exported(path)]
        return max(times, default=-float("inf"))


def _require_folder(folder: Path) -> None:
    for place in folder, *folder.parents:
        if place.exists() and not place.is_dir():
            raise InputError(f"{place} is a file, where a folder is needed.")


def _require_not_input(path: Path, inputs: Iterable[Path]) -> None:
    if source := _input_at(path, inputs):
        raise InputError(f"writing {path} would overwrite the input {source.name}. Choose another place.")


def _input_at(path: Path, inputs: Iterable[Path]) -> Path | None:
    """Return the input that is this very file, under whatever name."""
    return next((source for source in inputs if source.exists() and path.samefile(source)), None)


def _looks_exported(path: Path) -> bool:
    beginning = _EXPORTED.get(path.name) or _EXPORTED.get(path.suffix)
    return beginning is not None and _begins(path, beginning)


def _begins(path: Path, beginning: bytes) -> bool:
    with path.open("rb") as file:
        return re.match(beginning, file.read(_LARGEST_READ), re.DOTALL) is not None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
