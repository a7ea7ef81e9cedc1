"""Publishing a result as an immutable Zarr, and opening it again."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from mdsflow.core.errors import MdsflowError
from mdsflow.core.records import RunRecord
from mdsflow.store.disk import write_folder
from mdsflow.store.layout import MANIFEST, RECORD, RESULT, StoredRun
from mdsflow.store.staging import publish_in_steps

if TYPE_CHECKING:
    import xarray as xr

    from mdsflow.core.types import Array


class StoredVariable(NamedTuple):
    """What a result's metadata say of one variable."""

    over: tuple[str, ...]
    shape: tuple[int, ...]
    data_type: str  # as Zarr names it
    description: str


def publish(run: StoredRun, result: "xr.Dataset", record: RunRecord) -> bool:
    """Store a run, with the manifest of its files last. Return False if another process was first: theirs stays."""
    from mdsflow.store.zarr_files import zarr_files

    files = {f"{RESULT}/{name}": content for name, content in zarr_files(result).items()}
    files[RECORD] = json.dumps(record, indent=1).encode()
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())}
    files[MANIFEST] = json.dumps(checksums, indent=0).encode()
    # A copy of a bucket may hold a killed publisher's remains.
    if run.store.backend.is_disk and not run.store.has(run.staged_key):
        return write_folder(Path(run.address), files)
    return publish_in_steps(run, files)


def open_zarr(run: StoredRun) -> "xr.Dataset":
    """Open the result of a run that is known to be whole. Values are read when they are used."""
    import xarray as xr

    from mdsflow.store.zarr_store import ResultStore

    backend = run.store.backend
    source = run.result_address if backend.is_disk else ResultStore(backend, f"{run.key}/{RESULT}")
    try:
        return xr.open_dataset(source, engine="zarr", consolidated=True, zarr_format=3)  # type: ignore[arg-type]
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise MdsflowError(f"{run.result_address} cannot be opened ({error}). {run.how_to_restore}") from None


def load_zarr(run: StoredRun) -> "xr.Dataset":
    """Read all of a whole run's result. Zarr would give NaN or 0 for what `clean` deletes meanwhile."""
    result = open_zarr(run).load()
    if not run.store.has(run.manifest_key):
        raise run.deleted_error()
    return result


def variables_of(run: StoredRun) -> dict[str, StoredVariable]:
    """Return the variables of a whole run, from its consolidated metadata alone."""
    group = cast(dict[str, Any], run.store.read_json(f"{run.key}/{RESULT}/zarr.json"))
    return {
        name: StoredVariable(
            tuple(array["dimension_names"]),
            tuple(array["shape"]),
            array["data_type"],
            array["attributes"].get("description", ""),
        )
        for name, array in group["consolidated_metadata"]["metadata"].items()
    }


def read_variable(run: StoredRun, name: str, index: tuple[int, ...] = ()) -> "Array":
    """Read one variable of a whole run, or a part of it. This takes a small share of the time of `open_zarr`."""
    import numpy as np
    import zarr

    from mdsflow.store.zarr_store import ResultStore

    folder = ResultStore(run.store.backend, f"{run.key}/{RESULT}/{name}")
    try:
        return np.asarray(zarr.open_array(folder, mode="r", zarr_format=3)[index])
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise MdsflowError(f"{run.result_address} cannot be read ({error}). {run.how_to_restore}") from None
