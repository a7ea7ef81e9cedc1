"""Snapshots: a run's input as it was parsed and prepared, shared by all runs on it."""

import json

import numpy as np

from mdsflow.core.errors import MdsflowError
from mdsflow.core.tables import arrays_of, from_arrays
from mdsflow.core.types import Parsed, Snapshot, Tree
from mdsflow.store.layout import Store, snapshot_key
from mdsflow.store.npz import read_arrays, write_arrays

_QUICK_TO_COMPRESS = 1 << 18  # bytes, which take some milliseconds


def has_snapshot(store: Store, name: str) -> bool:
    """Tell whether an input is stored and whole."""
    return read_arrays(store, snapshot_key(name)) is not None


def save_snapshot(store: Store, name: str, snapshot: Snapshot) -> None:
    """Store an input, unless it is there and whole."""
    if has_snapshot(store, name):
        return
    tree = snapshot.parsed.tree
    described = json.dumps(snapshot.parsed._asdict() | {"values": None, "tree": tree.labels if tree else None})
    arrays = {
        "parsed": np.frombuffer(described.encode(), np.uint8),
        **arrays_of(snapshot.parsed.values),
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
    fields.update({key: _with_tuples(value) for key, value in fields.items()}, values=from_arrays(arrays))
    if "tree_parents" in arrays:
        fields["tree"] = Tree(arrays["tree_parents"], arrays["tree_lengths"], fields["tree"])
    return Snapshot(Parsed(**fields), arrays.get("weights"), arrays.get("initial"))


def _with_tuples(value: object) -> object:
    """Return a value from JSON with tuples for its lists."""
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
