"""`diff`: what differs between two runs' input and settings, and what that did to the result."""

from typing import TYPE_CHECKING, TypedDict

import numpy as np

from mdsflow.api.data import RunData
from mdsflow.api.definition import RunDefinition
from mdsflow.api.stored import stored_definition
from mdsflow.config.location import Location
from mdsflow.core.condensed import among
from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.records import flat_settings, stress_by_dimensions
from mdsflow.core.types import Array, Covariates, Parsed
from mdsflow.results.difference import InputDifference, input_difference, match_labels
from mdsflow.results.procrustes import compare_maps
from mdsflow.results.tables import map_frame
from mdsflow.results.variables import all_labels, fitted_dimensions, labels_of, whole_map
from mdsflow.store.finding import find_whole_run
from mdsflow.store.layout import StoredRun
from mdsflow.store.publishing import open_zarr

if TYPE_CHECKING:
    import pandas as pd

_UNMOVED = 1e-4  # a Procrustes residual under which no object is said to have moved
_MOST_MOVED = 3


class MapDifference(TypedDict):
    """The best maps in one dimensionality. Here and below, a list holds the old value and the new."""

    dimensions: int
    stress: list[float | None]
    procrustes_residual: float | None
    moved_most: list[str]


class DataDifference(InputDifference):
    """The cells that differ, and which other inputs do."""

    also_changed: list[str]


class Difference(TypedDict):
    """All that differs."""

    runs: list[str]
    input: DataDifference
    settings: dict[str, list[object]]
    recommended_dimensions: list[int | None]
    verdict: list[str | None]
    maps: list[MapDifference]


def difference(old_reference: str, new_reference: str, location: Location) -> Difference:
    """Compare two runs."""
    runs = [find_whole_run(reference, location) for reference in (old_reference, new_reference)]
    old, new = map(stored_definition, runs)
    cells = input_difference(old.data.snapshot.parsed, new.data.snapshot.parsed)
    records = [run.record() for run in runs]
    return Difference(
        runs=[run.id for run in runs],
        input={**cells, "also_changed": _also_changed(old.data, new.data)},
        settings=_changed_settings(old, new),
        recommended_dimensions=[record["recommended_dimensions"] for record in records],
        verdict=[record["verdict"] for record in records],
        maps=_changed_maps(runs),
    )


def _also_changed(old: RunData, new: RunData) -> list[str]:
    """Name the other inputs that differ. Objects that only one run has are no difference in those."""
    before, after = old.snapshot.parsed, new.snapshot.parsed
    objects = match_labels(before.labels, after.labels)
    changed = []
    if not np.array_equal(_weights_among(old, objects.old_indices), _weights_among(new, objects.new_indices)):
        changed.append("weights")
    if not np.array_equal(_initial_of(old, objects.old_indices), _initial_of(new, objects.new_indices)):
        changed.append("initial")
    if fingerprint(*before.tree or ()) != fingerprint(*after.tree or ()):
        changed.append("tree")
    if old.input.rank == new.input.rank and _taxa_differ(before, after):
        changed.append("taxonomy")
    if _metadata_of(old, objects.old_indices) != _metadata_of(new, objects.new_indices):
        changed.append("metadata")
    return changed


def _weights_among(data: RunData, objects: Array) -> Array:
    weights = data.snapshot.weights
    if weights is None or not objects.size:
        return np.empty(0)
    return among(weights, objects, len(data.snapshot.parsed.labels))


def _initial_of(data: RunData, objects: Array) -> Array:
    return np.empty(0) if data.snapshot.initial is None else data.snapshot.initial[objects]


def _metadata_of(data: RunData, objects: Array) -> Covariates | None:
    if data.covariates is None:
        return None
    columns = {name: [cells[place] for place in objects] for name, cells in data.covariates.columns.items()}
    return data.covariates._replace(columns=columns, unmatched_objects=(), remarks=())


def _taxa_differ(old: Parsed, new: Parsed) -> bool:
    """Tell whether only one table has a taxonomy, or a variable that both kept has another lineage."""
    if not (old.lineages and new.lineages):
        return old.lineages != new.lineages
    before, after = map(_lineage_of_features, (old, new))
    return any(before[feature] != after[feature] for feature in before.keys() & after.keys())


def _lineage_of_features(table: Parsed) -> dict[str, str]:
    lineages = dict(zip(table.columns, table.lineages, strict=True))
    return lineages | {feature: lineages.get(column, column) for feature, column in table.features if column}


def _changed_settings(old: RunDefinition, new: RunDefinition) -> dict[str, list[object]]:
    before, after = flat_settings(old.settings), flat_settings(new.settings)
    keys = sorted(before.keys() | after.keys())
    return {key: [before.get(key), after.get(key)] for key in keys if before.get(key) != after.get(key)}


def _changed_maps(runs: list[StoredRun]) -> list[MapDifference]:
    stresses = [stress_by_dimensions(run.record()) for run in runs]
    old, new = map(_labelled_maps, runs)
    rows = []
    for t in sorted(old.keys() | new.keys()):
        row = MapDifference(
            dimensions=t, stress=[stress.get(t) for stress in stresses], procrustes_residual=None, moved_most=[]
        )
        if t in old and t in new and len(old[t].index.intersection(new[t].index)) > 2:
            compared = compare_maps(old[t], new[t])
            row["procrustes_residual"] = float(compared["residual"])
            if compared["residual"] > _UNMOVED:
                row["moved_most"] = labels_of(compared)[:_MOST_MOVED]
        rows.append(row)
    return rows


def _labelled_maps(run: StoredRun) -> "dict[int, pd.DataFrame]":
    result = open_zarr(run)
    labels = all_labels(result)
    return {t: map_frame(whole_map(result, t), labels) for t in fitted_dimensions(result)}
