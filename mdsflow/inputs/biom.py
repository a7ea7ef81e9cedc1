"""BIOM tables: version 1 (JSON) and version 2 (HDF5). Features are their rows, and samples their columns."""

import io
import json

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.extras import require_extra
from mdsflow.core.limits import require_memory
from mdsflow.core.types import Array
from mdsflow.inputs.files import Opener, decoding
from mdsflow.inputs.shapes import Table
from mdsflow.inputs.sparse import compressed_rows

_HDF5_SIGNATURE = b"\x89HDF"
_BYTES_PER_STORED_ITEM = 32  # the item, and the indices made from it


def read_biom(opener: Opener) -> Table:
    """Return the table of either version."""
    with opener() as file:
        raw = file.read()
    with decoding("a sound BIOM table"):
        if raw.startswith(_HDF5_SIGNATURE):
            return _from_hdf5(raw)
        return _from_json(raw)


def _from_json(raw: bytes) -> Table:
    table = json.loads(raw)
    features = tuple(str(row["id"]) for row in table["rows"])
    samples = tuple(str(column["id"]) for column in table["columns"])
    if list(table["shape"]) != [len(features), len(samples)]:
        raise InputError(
            f"it declares the shape {table['shape']}, but names {len(features)} rows and {len(samples)} columns."
        )
    described = [row.get("metadata") or {} for row in table["rows"]]
    keys = dict.fromkeys(key for metadata in described for key in metadata)
    taxonomy = {key: [_as_text(metadata.get(key)) for metadata in described] for key in keys}
    if table["matrix_type"] == "dense":
        values = np.array(table["data"], float).reshape(table["shape"])
        return Table(values, features, samples, "columns", about_rows=taxonomy)
    rows, columns, counts = np.array(table["data"], float).reshape(-1, 3).T
    return _from_sparse(features, samples, rows.astype(int), columns.astype(int), counts)._replace(about_rows=taxonomy)


def _from_hdf5(raw: bytes) -> Table:
    h5py = require_extra("h5py", "biom", "Reading a BIOM 2 table")
    with h5py.File(io.BytesIO(raw), "r") as file:
        ids = [file["observation/ids"], file["sample/ids"]]
        compressed_columns = [file[f"sample/matrix/{name}"] for name in ("indices", "indptr", "data")]
        described = dict(file.get("observation/metadata", {}))
        item_count = sum(dataset.size for dataset in [*ids, *compressed_columns, *described.values()])
        require_memory(_BYTES_PER_STORED_ITEM * item_count, "Its arrays")
        features, samples = (tuple(dataset.asstr("utf-8")[:]) for dataset in ids)
        rows, column_starts, counts = (dataset[:] for dataset in compressed_columns)
        taxonomy = {key: list(map(_as_text, dataset[:].tolist())) for key, dataset in described.items()}
    taxonomy = {key: cells for key, cells in taxonomy.items() if len(cells) == len(features)}
    columns = np.searchsorted(column_starts, np.arange(rows.size), "right") - 1
    return _from_sparse(features, samples, rows, columns, counts)._replace(about_rows=taxonomy)


def _as_text(value: object) -> str:
    """Return a feature's metadata as one cell. A lineage is stored as a list of its ranks."""
    if isinstance(value, list):
        return "; ".join(filter(None, map(_as_text, value)))
    if isinstance(value, bytes):
        return value.decode()
    return "" if value is None else str(value)


def _from_sparse(
    features: tuple[str, ...], samples: tuple[str, ...], rows: Array, columns: Array, counts: Array
) -> Table:
    from scipy.sparse import coo_array

    by_sample = coo_array((counts, (columns, rows)), shape=(len(samples), len(features)))  # as it will be used
    return Table(compressed_rows(by_sample, range(len(features))).T, features, samples, "columns")
