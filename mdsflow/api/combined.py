"""Many stored results as one lazy Dataset.

Opening each with xarray and concatenating takes minutes for a large study. So the layout is taken from the runs'
metadata, and each variable is a Dask array with one block for each run.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.api.run_tables import records_of, settings_columns
from mdsflow.core.errors import InputError
from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.records import RunRecord, row_of, stress_by_dimensions
from mdsflow.core.types import Array
from mdsflow.results.schema import GROUP_TESTS, words
from mdsflow.store.latest import NamedRun
from mdsflow.store.layout import StoredRun
from mdsflow.store.publishing import StoredVariable, read_variable, variables_of

if TYPE_CHECKING:
    import xarray as xr

_COMMON = ("dimensions", "start", "object", "component")  # the dimensions along which runs are aligned
_TEST_ROWS = sorted({dimension for variable in GROUP_TESTS.values() for dimension in variable.over})


class _Part(NamedTuple):
    """One run's share of the whole."""

    run: StoredRun
    variables: dict[str, StoredVariable]
    places: dict[str, Array]  # of its labels among those of all runs, by dimension


def combined(runs: Sequence[NamedRun]) -> "xr.Dataset":
    """Return whole runs as one Dataset. What a run lacks is NaN."""
    import pandas as pd
    import xarray as xr

    if not runs:
        raise InputError("there are no runs to open.")
    each = runs[0].run.store.backend.each
    records = records_of(runs)
    one_on_each_input = {_objects_key(record): named.run for named, record in zip(runs, records, strict=True)}
    objects = each(lambda run: read_variable(run, "object").tolist(), one_on_each_input.values())
    objects_in = dict(zip(one_on_each_input, objects, strict=True))

    labels = [_labels(record, objects_in[_objects_key(record)]) for record in records]
    axes = {name: pd.Index(_union([own[name] for own in labels])) for name in _COMMON}
    parts = []
    for named, stored, own in zip(runs, each(lambda named: variables_of(named.run), runs), labels, strict=True):
        places = {name: axis.get_indexer(own[name]) for name, axis in axes.items()}
        parts.append(_Part(named.run, stored, places | _test_rows(stored)))
    sizes = {name: len(axis) for name, axis in axes.items()}
    sizes |= {name: max(len(part.places[name]) for part in parts) for name in _TEST_ROWS}
    found = {name: variable for part in parts for name, variable in part.variables.items() if name not in _COMMON}
    variables = {
        name: _stacked(name, variable, parts, sizes)
        for name, variable in found.items()
        if set(variable.over) <= set(sizes)
    }
    coordinates = {name: axis.to_numpy() for name, axis in axes.items()}
    along_run = {key: ("run", cells) for key, cells in _described(runs, records).items()}
    return xr.Dataset(variables, {**coordinates, **along_run})


def _objects_key(record: RunRecord) -> str:
    """Return what is the same for runs with the same `object`. Each sampled run may have its own."""
    return record["id"] if record.get("sample") else record["snapshot"]


def _labels(record: RunRecord, objects: list[str]) -> dict[str, Sequence[int | str]]:
    dimensions = list(stress_by_dimensions(record))
    components = range(1, max(dimensions) + 1)
    return dict(zip(_COMMON, (dimensions, range(record["starts"]), objects, components), strict=True))


def _test_rows(variables: Mapping[str, StoredVariable]) -> dict[str, Array]:
    """Return the places of a run's rows in the tables of tests. These have no labels, so they keep their order."""
    counts = {variable.over: variable.shape[0] for variable in variables.values() if variable.shape}
    return {name: np.arange(counts.get((name,), 0)) for name in _TEST_ROWS}


def _union(labels: list[Sequence[int | str]]) -> list[int | str]:
    """Return the labels in their order if all runs have the same, and otherwise all of them, sorted."""
    if all(own == labels[0] for own in labels):
        return list(labels[0])
    return sorted(set().union(*labels))


def _stacked(name: str, variable: StoredVariable, parts: Sequence[_Part], sizes: Mapping[str, int]) -> "xr.Variable":
    import dask.array
    import xarray as xr

    shape = tuple(sizes[dimension] for dimension in variable.over)
    dtype = np.dtype(object if variable.data_type == "string" else variable.data_type)
    has_gaps = any(name not in part.variables or part.variables[name].shape != shape for part in parts)
    if has_gaps and dtype.kind != "O":
        dtype = np.dtype(float)

    token = f"{name}-{fingerprint([part.run.address for part in parts])}"
    graph = {}
    for number, part in enumerate(parts):
        places = [part.places[dimension] for dimension in variable.over]
        block = partial(_block, part.run if name in part.variables else None, name, places, shape, dtype)
        graph[token, number, *(0 for _ in shape)] = (block,)
    chunks = ((1,) * len(parts), *((size,) for size in shape))
    array = dask.array.Array(graph, token, chunks, meta=np.empty((0,) * len(chunks), dtype))
    return xr.Variable(("run", *variable.over), array, {"description": variable.description})


def _block(
    run: StoredRun | None, name: str, places: list[Array], shape: tuple[int, ...], dtype: np.dtype[np.generic]
) -> Array:
    """Read one run's values into their places."""
    block = np.full(shape, np.nan if dtype.kind in "fO" else 0, dtype)
    if run:
        block[np.ix_(*places)] = read_variable(run, name)
    return block[np.newaxis]


def _described(runs: Sequence[NamedRun], records: Sequence[RunRecord]) -> dict[str, Array]:
    """Return the coordinates along `run`."""
    rows = [dict(row_of(named.name, record)) for named, record in zip(runs, records, strict=True)]
    coordinates = {
        "run": words([named.name for named in runs]),
        "path": words([named.run.result_address for named in runs]),
        "best_stress": np.array([row["stress"] for row in rows], float),
    }
    for key in "id", "distance", "model", "verdict":
        coordinates[key] = words([row[key] or "" for row in rows])
    for key in "seed", "objects", "recommended_dimensions", "stress_dimensions":
        coordinates[key] = np.array([row[key] or 0 for row in rows])
    return coordinates | {key: _coordinate(cells) for key, cells in settings_columns(runs).items()}


def _coordinate(cells: list[object]) -> Array:
    """Return a setting's values. Where it is unset, text is empty and a number is NaN."""
    if any(isinstance(cell, str) for cell in cells):
        return words([cell or "" for cell in cells])
    return np.array(cells, float if None in cells else None)
