"""Snapshots: a run's input as it was parsed and prepared, shared by all runs on it.

Of a matrix that stays in its file, a snapshot has the place and the hash.
"""

import json
from typing import cast

import numpy as np

from mdsflow.core.errors import MdsflowError
from mdsflow.core.mapped import MappedMatrix, is_mapped
from mdsflow.core.mapped_file import MappedFile
from mdsflow.core.tables import arrays_of, from_arrays
from mdsflow.core.types import Array, Parsed, Snapshot, Tree
from mdsflow.store.layout import Store, snapshot_key
from mdsflow.store.npz import read_arrays, write_arrays

_QUICK_TO_COMPRESS = 1 << 18  # bytes, which take some milliseconds


def has_snapshot(store: Store, name: str) -> bool:
    """Tell whether an input is stored and whole, and any file that it refers to is untouched."""
    arrays = read_arrays(store, snapshot_key(name))
    if arrays is None:
        return False
    return "mapped" not in arrays or cast(MappedFile, _mapped_matrix(arrays).file).is_untouched()


def save_snapshot(store: Store, name: str, snapshot: Snapshot) -> None:
    """Store an input, unless it is there and whole."""
    if has_snapshot(store, name):
        return
    tree = snapshot.parsed.tree
    values = snapshot.parsed.values
    described = json.dumps(snapshot.parsed._asdict() | {"values": None, "tree": tree.labels if tree else None})
    arrays = {
        "parsed": np.frombuffer(described.encode(), np.uint8),
        **(_reference_to(values) if is_mapped(values) else arrays_of(values)),
        "weights": snapshot.weights,
        "initial": snapshot.initial,
        "tree_parents": tree.parents if tree else None,
        "tree_lengths": tree.lengths if tree else None,
    }
    present = {key: array for key, array in arrays.items() if array is not None}
    is_small = sum(array.nbytes for array in present.values()) < _QUICK_TO_COMPRESS
    write_arrays(store, snapshot_key(name), present, compressed=is_small)


def load_snapshot(store: Store, name: str) -> Snapshot:
    """Return a stored input."""
    arrays = read_arrays(store, snapshot_key(name))
    if arrays is None:
        raise MdsflowError(
            f"the snapshot {store.backend.address(snapshot_key(name))} is missing or damaged. "
            "If the store is a copy, copy it again. Running again from the data file also restores it."
        )
    fields = json.loads(arrays["parsed"].tobytes())
    values = _mapped_matrix(arrays) if "mapped" in arrays else from_arrays(arrays)
    fields.update({key: _with_tuples(value) for key, value in fields.items()}, values=values)
    if "tree_parents" in arrays:
        fields["tree"] = Tree(arrays["tree_parents"], arrays["tree_lengths"], fields["tree"])
    return Snapshot(Parsed(**fields), arrays.get("weights"), arrays.get("initial"))


def _reference_to(matrix: MappedMatrix) -> dict[str, Array]:
    fields = [matrix.file, matrix.rule, matrix.signed, matrix.zero_negatives, matrix.checked_digest()]
    return {"mapped": np.frombuffer(json.dumps(fields).encode(), np.uint8), "objects": matrix.objects}


def _mapped_matrix(arrays: dict[str, Array]) -> MappedMatrix:
    (path, offset, dtype, shape, order, modified), *fields = json.loads(arrays["mapped"].tobytes())
    return MappedMatrix(MappedFile(path, offset, dtype, tuple(shape), order, modified), arrays["objects"], *fields)


def _with_tuples(value: object) -> object:
    """Return a value from JSON with tuples for its lists."""
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
