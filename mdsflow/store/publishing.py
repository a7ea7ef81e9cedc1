"""Publishing a result as an immutable Zarr, and opening it again."""

import hashlib
import json
import os
import shutil
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mdsflow.core.errors import MdsflowError
from mdsflow.store.disk import beside, writing
from mdsflow.store.layout import CHECKSUMS, RECORD, RESULT, StoredRun, read_json

if TYPE_CHECKING:
    import xarray as xr

_CHUNK = 8 << 20  # bytes


def publish(run: StoredRun, result: "xr.Dataset", record: dict[str, Any]) -> None:
    """Write a run beside its place and rename it in. If another process was first, theirs stays."""
    with writing(run.folder):
        partial = beside(run.folder)
        try:
            _write_zarr(result, partial / RESULT)
            (partial / RECORD).write_text(json.dumps(record, indent=1), encoding="utf-8")
            (partial / CHECKSUMS).write_text(json.dumps(checksums(partial), indent=0), encoding="utf-8")
            for path in filter(Path.is_file, partial.rglob("*")):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            partial.rename(run.folder)
        except OSError:
            if not (run.folder / RECORD).exists():
                raise
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def open_result(path: Path) -> "xr.Dataset":
    """Open a stored result. Values are read when they are used."""
    import xarray as xr

    try:
        return xr.open_dataset(path, engine="zarr", consolidated=True)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise MdsflowError(f"{path} cannot be opened ({error}). `mdsflow verify` checks the store.") from None


def checksums(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of each of a run's files."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / CHECKSUMS)
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def changed_files(run: StoredRun) -> list[str]:
    """Return the files of a run that are not as they were published."""
    found, stated = checksums(run.folder), read_json(run.folder / CHECKSUMS)
    return [name for name in sorted(stated) if found.get(name) != stated[name]]


def _write_zarr(result: "xr.Dataset", path: Path) -> None:
    from zarr.codecs import Crc32cCodec, ZstdCodec

    encoding: dict[Any, dict[str, Any]] = {}
    for name, variable in result.variables.items():
        sizes = {dimension: max(size, 1) for dimension, size in variable.sizes.items()}
        if name == "embedding":
            sizes |= {"dimensions": 1, "start": min(sizes["start"], _CHUNK // variable[0, 0].nbytes + 1)}
        encoding[name] = {"chunks": tuple(sizes.values()), "compressors": (ZstdCodec(level=1), Crc32cCodec())}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")
        result.to_zarr(path, mode="w-", zarr_format=3, consolidated=True, encoding=encoding)
