"""`verify`: checking runs against their checksums, and rescoring every stress from the snapshot."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from mdsflow.api.definition import RunDefinition
from mdsflow.api.stored import stored_definition
from mdsflow.config.location import Location
from mdsflow.core.errors import MdsflowError
from mdsflow.core.limits import memory_limit
from mdsflow.core.types import Array
from mdsflow.distances.list_source import ListSource
from mdsflow.distances.stacks import StackSource
from mdsflow.results.variables import delivered_stress, whole_map
from mdsflow.runtime.threads import local_workers
from mdsflow.store.backend import AccessError
from mdsflow.store.checkpoints import Checkpoints
from mdsflow.store.finding import find_run, store_at
from mdsflow.store.layout import StoredRun, snapshot_key
from mdsflow.store.publishing import open_zarr

if TYPE_CHECKING:
    import xarray as xr

_AGREEMENT = 1e-9  # between a stored stress and its coordinates', on any processor


class Verification(NamedTuple):
    """What was found of one run."""

    id: str
    ok: bool
    fits_rescored: int
    largest_difference: float
    faults: list[str]


def verify(references: Sequence[str], location: Location) -> Iterator[Verification]:
    """Check these runs, or else all that are there or that a name points to."""
    runs = [find_run(reference, location) for reference in references]
    if not runs:
        store = store_at(location).require()
        runs = [store.run(run_id) for run_id in sorted({run.id for run in store.runs()} | {*store.names().values()})]
    return map(_verified, runs)


def _verified(run: StoredRun) -> Verification:
    differences: list[float] = []
    try:
        faults = _file_faults(run)
        if not faults:
            differences = _rescored(run)
            faults = _checkpoint_faults(run)
    except AccessError:
        raise
    except (MdsflowError, OSError) as error:
        faults = [str(error)]
    largest = float(np.max(differences, initial=0))
    if math.isnan(largest) or largest > _AGREEMENT:
        faults.append(f"a stored stress differs from that of its coordinates by {largest:.2g}. {run.how_to_restore}")
    return Verification(run.id, not faults, len(differences), largest, faults)


def _file_faults(run: StoredRun) -> list[str]:
    faults = [f"{run.address}/{name} is missing, or not as it was published." for name in run.faulty_files(math.inf)]
    if faults:
        faults.append(run.how_to_restore)
    return faults


def _checkpoint_faults(run: StoredRun) -> list[str]:
    return [
        f"the checkpoint {run.store.backend.address(file.key)} is damaged. "
        "The result does not need it, and `mdsflow clean` removes it."
        for file in Checkpoints(run.store, run.record()["problem"]).damaged()
    ]


def _rescored(run: StoredRun) -> list[float]:
    """Return for every fit how far its stored stress is from that of its coordinates."""
    from mdsflow.stats.full_stress import RandomPairs

    definition = stored_definition(run)
    snapshot = run.record()["snapshot"]
    if definition.data.snapshot_name != snapshot:
        address = run.store.backend.address(snapshot_key(snapshot))
        raise MdsflowError(f"the snapshot {address} holds other values than the run's. Delete it, and run again.")
    result = open_zarr(run)
    if isinstance(definition.fitted.source, ListSource):
        return _of_whole_maps(definition.fitted.source, definition, result)
    rescore = _indscal_stresses if definition.sweep.combine == "indscal" else _stresses
    differences = np.abs(rescore(definition, result) - result["stress"].to_numpy()).ravel().tolist()
    if definition.fitted.population:
        pairs = RandomPairs(definition.data.source, definition.sweep.method)
        for t in definition.sweep.dimensions:
            differences.append(abs(pairs.stress_of(whole_map(result, t))[0] - delivered_stress(result, t)))
    return differences


def _of_whole_maps(source: ListSource, definition: RunDefinition, result: "xr.Dataset") -> list[float]:
    """Rescore the best start of each dimensionality. Of the others, a list's result has only the sample's places."""
    from mdsflow.stats.list_residuals import ListScorer

    scorer = ListScorer(source.pairs, definition.sweep.method)
    differences = []
    for t in definition.sweep.dimensions:
        fit = result.sel(dimensions=t)
        stored = np.array([fit["full_stress"], fit["stress"][int(fit["best_start"])]])
        differences.append(float(np.abs(scorer.stress_of(whole_map(result, t)) - stored).max()))
    return differences


def _stresses(definition: RunDefinition, result: "xr.Dataset") -> list[list[float]]:
    from mdsflow.solver.problem import prepare_exact, stresses_of

    problem = prepare_exact(definition.fitted.source.all_pairs(), definition.sweep.method)
    maps = [_of_all_starts(result, "embedding", t) for t in definition.sweep.dimensions]
    with ThreadPoolExecutor(min(local_workers(), definition.plan().memory.fits_within(memory_limit()))) as threads:
        return list(threads.map(partial(stresses_of, problem), maps))


def _indscal_stresses(definition: RunDefinition, result: "xr.Dataset") -> list[list[float]]:
    from mdsflow.solver.indscal import Indscal, prepare_raters

    source = cast(StackSource, definition.fitted.source)
    problems = prepare_raters(source.all_pairs(), source.stack, definition.sweep.method)
    stresses = []
    for t in definition.sweep.dimensions:
        maps, weights = _of_all_starts(result, "embedding", t), _of_all_starts(result, "start_rater_weight", t)
        stresses.append(list(map(Indscal(problems, t).stress_of, maps, weights)))
    return stresses


def _of_all_starts(result: "xr.Dataset", name: str, t: int) -> Array:
    return result[name].sel(dimensions=t).to_numpy()[..., :t]
