"""What the result of a sparse list has of all its objects. Its `object` is a sample of them, which figures draw."""

from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.types import Array
from mdsflow.results.schema import declared, words
from mdsflow.results.variables import fitted_dimensions, of_best_starts
from mdsflow.stats.collapse import Collapse
from mdsflow.tasks.schedule import Schedule

if TYPE_CHECKING:
    import xarray as xr


def with_whole_maps(
    result: "xr.Dataset", labels: tuple[str, ...], shown: Array, schedule: Schedule, collapses: dict[int, Collapse]
) -> "xr.Dataset":
    """Return the result with every object's place on each best map, and its clump if that collapsed."""
    full = np.full((result.sizes["dimensions"], len(labels), result.sizes["component"]), np.nan)
    clump = np.full(full.shape[:2], -1, np.int8)
    best = result["best_start"].to_numpy()
    for place, t in enumerate(fitted_dimensions(result)):
        full[place, :, :t] = schedule.rows("fit", t)["coordinates"][best[place]]
        if t in collapses:
            clump[place] = collapses[t].clump
    values = {
        "full_map": full,
        "full_stress": of_best_starts(result, "stress"),
        "full_stress_error": np.zeros(best.size),
        "full_clump": clump,
        "sample_map": full[:, shown],
    }
    return result.assign(declared(values)).assign_coords(full_object=words(labels)).assign_attrs(listed=1)


def showing(result: "xr.Dataset", places: Array) -> "xr.Dataset":
    """Return a result whose `object` is these of all objects. It keeps only their places and metadata."""
    chosen = result.isel(full_object=places)
    values = {"sample_map": chosen["full_map"].to_numpy()}
    if "full_metadata" in result:
        values["metadata"] = chosen["full_metadata"].to_numpy()
    return result.drop_dims("object").assign(declared(values)).assign_coords(object=chosen["full_object"].to_numpy())
