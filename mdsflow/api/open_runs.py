"""`open_run` and `open_runs`: stored results as Datasets."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from mdsflow.api.combined import combined
from mdsflow.api.events import LOG
from mdsflow.api.stored import open_result
from mdsflow.api.study import current_runs, study_in
from mdsflow.config.document import is_yaml
from mdsflow.config.settings import Resources
from mdsflow.core.records import Asked
from mdsflow.store.finding import find_whole_run
from mdsflow.store.latest import NamedRun, asked_in, survey
from mdsflow.store.layout import StoredRun

if TYPE_CHECKING:
    import xarray as xr


def open_run(run: str | Path, store: str | Path = Resources.store) -> "xr.Dataset":
    """Open a stored result. Values are read when they are used.

    Parameters
    ----------
    run
        A name, the start of an id, or the path of a result or a report.
    store
        The folder, or `s3://bucket/prefix`, in which names and ids are looked up.

    Examples
    --------
    >>> _ = mdsflow.run("configs/cities.yaml", store="results")
    >>> mdsflow.open_run("cities").sizes["object"]
    22
    """
    return open_result(find_whole_run(run, store))


def open_runs(runs: str | Path | Iterable[str | Path] | None = None, store: str | Path | None = None) -> "xr.Dataset":
    """Open many results as one Dataset with a `run` dimension. What a run lacks, such as an object, is NaN.

    Every function that takes a result also takes one run of these. Along `run` lie the answer, `best_stress`,
    `input.path` and each setting that varies, under its dotted key.

    Parameters
    ----------
    runs
        Names, starts of ids, or paths; or a YAML file, for just the runs that it asks for. Those that the store lacks
        are named in the attribute `not_computed`. Unset, all runs that are not superseded.
    store
        The folder, or `s3://bucket/prefix`, in which names and ids are looked up.
        Unset, it is the YAML file's store, or else `results`.

    Examples
    --------
    >>> _ = mdsflow.run("configs/cities.yaml", store="results", model=["ordinal", "ratio"])
    >>> batch = mdsflow.open_runs()
    >>> batch.run.values.tolist()
    ['cities-ordinal', 'cities-ratio']
    >>> mdsflow.best(batch.sel(run="cities-ratio")).shape
    (22, 3)
    """
    if isinstance(runs, str | Path) and is_yaml(runs):
        study = study_in(runs, store, LOG)
        return combined(study.runs).assign_attrs(not_computed=study.not_computed)
    if runs is None:
        found = current_runs(store)
        for named in found:
            named.run.require_whole()
    else:
        references = [runs] if isinstance(runs, str | Path) else runs
        found = _as_asked({str(name): find_whole_run(name, store or Resources.store) for name in references})
    return combined(found)


def _as_asked(runs: Mapping[str, StoredRun]) -> list[NamedRun]:
    """Give each run the settings that its name or label stands for, and otherwise those of its record."""
    stores = {run.store.address: run.store for run in runs.values()}
    asked: dict[tuple[str, str], Asked] = {}
    for store in stores.values():
        asked |= {(named.name, named.run.address): named.asked for named in survey(store).labelled}
    return [NamedRun(name, run, asked.get((name, run.address)) or asked_in(run.record())) for name, run in runs.items()]
