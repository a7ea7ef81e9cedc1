"""Reading back what a store holds of one run."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, cast

from mdsflow.api.data import RunData
from mdsflow.api.definition import RunDefinition
from mdsflow.config.declaration import Group
from mdsflow.config.figure import FigureSettings
from mdsflow.config.group_tests import GroupTests
from mdsflow.config.settings import Input, Sweep
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.paths import shareable
from mdsflow.core.records import RunRecord, flat_settings
from mdsflow.results.origin import holds_input, with_input
from mdsflow.results.target import stored_target
from mdsflow.results.variables import labels_of, stored_covariates
from mdsflow.store.finding import find_whole_run
from mdsflow.store.layout import StoredRun, snapshot_key
from mdsflow.store.publishing import open_zarr
from mdsflow.store.snapshots import load_snapshot

if TYPE_CHECKING:
    import xarray as xr


def open_result(run: StoredRun) -> "xr.Dataset":
    """Open a whole run's result. One that was stored without its table gets it from the snapshot."""
    result = open_zarr(run)
    record = run.record()
    kind = str(flat_settings(record["settings"])["kind"])
    if not holds_input(result, kind) and run.store.has(snapshot_key(record["snapshot"])):
        return with_input(result, load_snapshot(run.store, record["snapshot"]))
    return result


def in_store(result: "xr.Dataset", run: StoredRun) -> "xr.Dataset":
    """Return a result with the place of its store, for the commands on its page. No stored result holds that."""
    store = run.store
    return result.assign_attrs(store=shareable(store.address) if store.backend.is_disk else store.address)


def stored_definition(run: StoredRun) -> RunDefinition:
    """Return a whole run's data and settings, from the store alone."""
    record = run.record()
    sweep = {"sample": "all"} | record["settings"]  # a run that does not say was fitted to all pairs
    recipe = cast(dict[str, object], sweep.pop("input"))
    tests = cast(dict[str, object] | None, sweep.pop("tests", None))
    figure = cast(dict[str, object], sweep.pop("figure", {}))
    result = open_zarr(run)
    data = RunData(
        input=_from_json(Input, recipe | {"path": Path(record["source"])}),
        snapshot=load_snapshot(run.store, record["snapshot"]),
        covariates=stored_covariates(result),
        understood=record["understood"],
        files=files_of(record),
        target=stored_target(result),
    )
    return RunDefinition(
        data,
        _from_json(Sweep, sweep),
        _from_json(GroupTests, tests) if tests else None,
        _from_json(FigureSettings, figure),
    )


def files_of(record: RunRecord) -> tuple[Path, ...]:
    """Return the files that a run was read from, as far as its record names them."""
    return tuple(map(Path, record.get("files", [record["source"]])))


def one_result(dataset: "xr.Dataset") -> "xr.Dataset":
    """Return a result as it is, and one run of a batch as its own result.

    A batch holds only what its runs have in common, padded with NaN, and the path of each.
    """
    if not hasattr(dataset, "data_vars"):
        raise InputError(f"a result of `sweep`, `run` or `open_run` is needed, not a {type(dataset).__name__}.")
    if "run" not in dataset.coords:
        return dataset
    if dataset["run"].size != 1:
        names = labels_of(dataset, "run")
        raise InputError(f"this is a batch of {len(names)} runs. Take one, as with `.sel(run={quoted(names[:1])})`.")
    result = open_result(find_whole_run(dataset["path"].to_numpy().item(), Path()))
    axes = [name for name in ("dimensions", "object") if name in dataset.coords]
    selected = {name: result[name].isin(dataset[name]).to_numpy() for name in axes}
    return result.isel({name: kept for name, kept in selected.items() if not kept.all()})


def _from_json(group: type[Group], settings: Mapping[str, object]) -> Group:
    return group(**{key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()})
