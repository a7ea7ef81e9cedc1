"""BIOM tables: version 1 (JSON) and version 2 (HDF5). Samples are their columns."""

import io
import json
from typing import Any

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.extras import require_extra
from mdsflow.core.limits import require_memory
from mdsflow.core.types import Array
from mdsflow.inputs.files import Opener
from mdsflow.inputs.shapes import Table


def read_biom(opener: Opener) -> Table:
    """Return the table of either version."""
    with opener() as file:
        raw = file.read()
    try:
        return _from_hdf5(raw) if raw.startswith(b"\x89HDF") else _from_json(json.loads(raw))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, RecursionError, OSError) as error:
        raise InputError(f"not a sound BIOM table ({type(error).__name__}: {error}).") from None


def _from_json(table: Any) -> Table:
    features, samples = (tuple(str(item["id"]) for item in table[axis]) for axis in ("rows", "columns"))
    if list(table["shape"]) != [len(features), len(samples)]:
        raise InputError(
            f"it declares the shape {table['shape']}, but names {len(features)} rows and {len(samples)} columns."
        )
    if table["matrix_type"] == "dense":
        return Table(np.array(table["data"], float).reshape(table["shape"]), features, samples, "columns")
    rows, columns, counts = np.array(table["data"], float).reshape(-1, 3).T
    return _from_cells(features, samples, rows.astype(int), columns.astype(int), counts)


def _from_hdf5(raw: bytes) -> Table:
    h5py = require_extra("h5py", "biom", "Reading a BIOM 2 table")
    with h5py.File(io.BytesIO(raw), "r") as file:
        parts = [file[name] for name in ("observation/ids", "sample/ids")]
        parts += [file[f"sample/matrix/{name}"] for name in ("indices", "indptr", "data")]
        require_memory(sum(32 * part.size for part in parts), "Its arrays")
        features, samples = (tuple(part.asstr("utf-8")[:]) for part in parts[:2])
        rows, starts, counts = (part[:] for part in parts[2:])
    return _from_cells(features, samples, rows, np.searchsorted(starts, np.arange(rows.size), "right") - 1, counts)


def _from_cells(
    features: tuple[str, ...], samples: tuple[str, ...], rows: Array, columns: Array, counts: Array
) -> Table:
    require_memory(24 * len(features) * len(samples), f"Its {len(features):,} by {len(samples):,} table")
    values = np.zeros((len(samples), len(features)))
    np.add.at(values.reshape(-1), np.ravel_multi_index((columns, rows), values.shape), counts)
    return Table(values.T, features, samples, "columns")
