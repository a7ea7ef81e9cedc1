"""Changes to a stored run's input that need no file: fewer objects, another transform, or similarities."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mdsflow.api.data import RunData
from mdsflow.api.settings import input_of
from mdsflow.api.subsets import covariates_among, snapshot_among
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import FEWEST_OBJECTS
from mdsflow.core.mapped import is_mapped
from mdsflow.core.tables import arrays_of
from mdsflow.inputs.labels import positions_kept


def amended(data: RunData, changes: Mapping[str, object]) -> RunData:
    """Return a run's data with the settings `kind`, `transform` or `exclude` changed."""
    asked = input_of(data.input.path, changes)
    if "kind" in changes and asked.kind != data.snapshot.parsed.kind:
        data = _as_similarities(data, asked.kind)
    if "transform" in changes:
        if data.snapshot.parsed.kind != "table":
            raise InputError("`transform` is for a table, and this run is of a matrix.")
        change = f"the transform {', '.join(asked.transform)}" if asked.transform else "no transform"
        data = _noted(data, change, transform=asked.transform)
    if further := [label for label in asked.exclude if label not in data.input.exclude]:
        data = _without(data, further)
    return data


def _noted(data: RunData, change: str, **settings: object) -> RunData:
    """Return the data with some settings changed, and say so on the line that tells how they were read."""
    understood = f"{data.understood} Repeated with {change}."
    return replace(data, input=replace(data.input, **settings), understood=understood)  # type: ignore[arg-type]


def _as_similarities(data: RunData, kind: str | None) -> RunData:
    parsed = data.snapshot.parsed
    if (parsed.kind, kind) != ("dissimilarities", "similarities"):
        raise InputError("only dissimilarities can be repeated as another `kind`, `similarities`. Run from the file.")
    if is_mapped(parsed.values):
        raise InputError("the store holds no copy of so large a matrix. Run from its file, with `kind: similarities`.")
    greatest = max(float(np.nanmax(arrays_of(parsed.values)["values"])), 1.0)  # as for a file with no diagonal
    snapshot = data.snapshot._replace(parsed=parsed._replace(kind="similarities", greatest=greatest))
    return _noted(replace(data, snapshot=snapshot), "its values as similarities", kind="similarities")


def _without(data: RunData, labels: list[str]) -> RunData:
    kept = np.array(positions_kept(data.snapshot.parsed.labels, labels), int)
    if kept.size < FEWEST_OBJECTS:
        raise InputError(f"`exclude` leaves {kept.size} objects, and a map needs three.")
    snapshot = snapshot_among(data.snapshot, kept)
    covariates = covariates_among(data.covariates, kept, snapshot.parsed.labels) if data.covariates else None
    data = replace(data, snapshot=snapshot, covariates=covariates)
    return _noted(data, f"{quoted(labels, 3)} left out", exclude=(*data.input.exclude, *labels))
