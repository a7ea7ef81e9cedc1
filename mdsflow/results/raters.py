"""Adding to the result of a stack what it says of each rater."""

import numpy as np
import xarray as xr

from mdsflow.results.schema import declared, words
from mdsflow.results.variables import fitted_dimensions
from mdsflow.tasks.schedule import Schedule


def with_raters(result: xr.Dataset, raters: tuple[str, ...], schedule: Schedule) -> xr.Dataset:
    """Return the result with each rater's stress, and under INDSCAL their weights."""
    dimensions = fitted_dimensions(result)
    scores = [schedule.rows("raters", t) for t in dimensions]
    values = {"rater_stress": np.concatenate([rows["stress"] for rows in scores])}
    if result.attrs["combine"] == "indscal":
        weights = np.full((len(dimensions), result.sizes["start"], len(raters), max(dimensions)), np.nan)
        for place, t in enumerate(dimensions):
            weights[place, ..., :t] = schedule.rows("fit", t)["rater_weight"]
        values |= {
            "start_rater_weight": weights,
            "rater_weight": weights[np.arange(len(dimensions)), result["best_start"].to_numpy()],
            "object_stress": np.concatenate([rows["object_stress"] for rows in scores]),
        }
    return result.assign(declared(values)).assign_coords(rater=words(raters))
