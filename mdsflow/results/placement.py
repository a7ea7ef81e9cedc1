"""Putting new objects on a result's map without moving it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.condensed import condensed_index
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.types import Array
from mdsflow.core.wording import in_dimensions
from mdsflow.results.origin import weights_in
from mdsflow.results.tables import map_frame
from mdsflow.results.variables import best_maps, best_stress, labels_of
from mdsflow.solver.fitted_curve import curve_of
from mdsflow.solver.placing import FittedMap, place_points

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


def place_on(result: "xr.Dataset", t: int, delta: Array, labels: Sequence[str]) -> "pd.DataFrame":
    """Return each new object's coordinates and stress, given its row of δ to the old objects."""
    old = {label: position for position, label in enumerate(labels_of(result))}
    namesakes = np.array([old.get(label, -1) for label in labels])
    points, stresses = place_points(_fitted_map(result, t), delta, namesakes)
    if unplaced := [label for label, stress in zip(labels, stresses, strict=True) if np.isnan(stress)]:
        raise InputError(
            f"{quoted(unplaced)}: a place in {in_dimensions(t)} needs dissimilarities to {t + 1} old objects. "
            "Give more of them."
        )
    return map_frame(points, labels).assign(stress=stresses)


def _fitted_map(result: "xr.Dataset", t: int) -> FittedMap:
    points = best_maps(result)[t]
    stress = best_stress(result, t)
    disparity = result["shepard_disparity"].sel(dimensions=t).to_numpy()
    curve = curve_of(result["shepard_dissimilarity"].to_numpy(), disparity)
    fitted = FittedMap(points, stress, curve, computed="table" in result)
    weights = weights_in(result)
    if weights is None:
        return fitted
    objects = np.arange(len(points))
    return fitted._replace(weights_of=lambda old: weights[condensed_index(np.array(old), objects, objects.size)])
