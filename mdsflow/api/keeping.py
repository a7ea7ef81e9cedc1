"""Looking after a store: comparing and verifying runs."""

from typing import Any

import numpy as np

from mdsflow.api.study import stored_study
from mdsflow.core.errors import MdsflowError
from mdsflow.results.difference import input_difference
from mdsflow.results.procrustes import compare_maps
from mdsflow.results.tables import map_frame
from mdsflow.results.variables import best_maps, labels_of, stored_covariates
from mdsflow.store.arrays import checkpoint_files, read_arrays
from mdsflow.store.layout import StoredRun
from mdsflow.store.publishing import changed_files, open_result

_AGREEMENT = 1e-9


def difference(old: StoredRun, new: StoredRun) -> dict[str, Any]:
    """Return what differs between two runs' input and settings, and what that did to the result."""
    studies, records = [stored_study(run) for run in (old, new)], [run.record() for run in (old, new)]
    results = [open_result(run.result) for run in (old, new)]
    a, b = (study.settings | study.settings["input"] for study in studies)
    settings = {
        key: [a.get(key), b.get(key)] for key in sorted((a.keys() | b.keys()) - {"input"}) if a.get(key) != b.get(key)
    }
    one, other = (study.snapshot for study in studies)
    also = [name for name in ("weights", "initial") if not np.array_equal(getattr(one, name), getattr(other, name))]
    also += ["metadata"] * (stored_covariates(results[0]) != stored_covariates(results[1]))

    stresses = [{row["dimensions"]: row["stress"] for row in record["scree"]} for record in records]
    maps, rows = [best_maps(result) for result in results], []
    for t in sorted(stresses[0].keys() | stresses[1].keys()):
        rows.append(
            {
                "dimensions": t,
                "stress": [found.get(t) for found in stresses],
                "procrustes_residual": None,
                "moved_most": [],
            }
        )
        if all(t in found for found in maps) and len(set(one.parsed.labels) & set(other.parsed.labels)) > 2:
            compared = compare_maps(
                *(map_frame(found[t], labels_of(result)) for found, result in zip(maps, results, strict=True))
            )
            moved = labels_of(compared)[:3] if compared["residual"] > 1e-4 else []
            rows[-1] |= {"procrustes_residual": float(compared["residual"]), "moved_most": moved}
    return {
        "runs": [old.id, new.id],
        "input": input_difference(one.parsed, other.parsed) | {"also_changed": also},
        "settings": settings,
        **{key: [record[key] for record in records] for key in ("recommended_dimensions", "verdict")},
        "maps": rows,
    }


def verification(run: StoredRun) -> dict[str, Any]:
    """Check a run's files against their checksums, and rescore every stress from the snapshot."""
    faults, rescored, worst = [], 0, 0.0
    try:
        faults += [f"{run.folder / name} is not as it was published." for name in changed_files(run)]
        if not faults:
            rescored, worst = _rescore(run)
            damaged = [
                path
                for path in checkpoint_files(run.store.checkpoints(run.record()["problem"]))
                if read_arrays(path) is None
            ]
            faults += [
                f"the checkpoint {path} is damaged. The result does not need it, and `mdsflow clean` removes it."
                for path in damaged
            ]
    except (MdsflowError, OSError) as error:
        faults.append(str(error))
    if not worst <= _AGREEMENT:
        faults.append(f"a stored stress differs from that of its coordinates by {worst:.2g}.")
    return {"id": run.id, "ok": not faults, "fits_rescored": rescored, "largest_difference": worst, "faults": faults}


def _rescore(run: StoredRun) -> tuple[int, float]:
    from mdsflow.solver.problem import evaluate, prepare

    study, result = stored_study(run), open_result(run.result)
    if study.snapshot_key != run.record()["snapshot"]:
        raise MdsflowError(
            f"the snapshot {run.store.snapshot(run.record()['snapshot'])} holds other values than the run's."
        )
    problem, gaps = prepare(study.source(), study.sweep.method), []
    for t in study.sweep.dimensions:
        fits = result[["embedding", "stress"]].sel(dimensions=t)
        for points, stress in zip(fits["embedding"].to_numpy()[..., :t], fits["stress"].to_numpy(), strict=True):
            gaps.append(abs(evaluate(problem, points)[0] - stress))
    return len(gaps), float(np.max(gaps))
