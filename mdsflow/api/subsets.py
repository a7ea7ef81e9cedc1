"""A run's input and metadata, for some of its objects."""

import numpy as np

from mdsflow.core.condensed import among
from mdsflow.core.subset import parsed_among
from mdsflow.core.tables import FEWER_VARIABLES, dense
from mdsflow.core.types import Array, Covariates, Snapshot


def snapshot_among(snapshot: Snapshot, kept: Array) -> Snapshot:
    """Return the input of the objects at these positions."""
    n = len(snapshot.parsed.labels)
    return snapshot._replace(
        parsed=parsed_among(snapshot.parsed, kept),
        weights=None if snapshot.weights is None else among(snapshot.weights, kept, n),
        initial=None if snapshot.initial is None else snapshot.initial[kept],
    )


def made_dense(snapshot: Snapshot, remedy: str = FEWER_VARIABLES) -> Snapshot:
    """Return the input with its values in a NumPy array. If they are in one, that is the same snapshot."""
    if isinstance(snapshot.parsed.values, np.ndarray):
        return snapshot
    return snapshot._replace(parsed=snapshot.parsed._replace(values=dense(snapshot.parsed.values, remedy)))


def covariates_among(covariates: Covariates, kept: Array, labels: tuple[str, ...]) -> Covariates:
    """Return the metadata of the objects at these positions, which have these labels."""
    columns = {name: [cells[place] for place in kept] for name, cells in covariates.columns.items()}
    present = set(labels)
    unmatched = tuple(label for label in covariates.unmatched_objects if label in present)
    return covariates._replace(columns=columns, unmatched_objects=unmatched)
