"""Adding to a result what explains its maps: fitted metadata (vegan's `envfit`) and species scores (`wascores`)."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from mdsflow.core.types import Array, Covariates, Parsed
from mdsflow.results.levels import is_identifier
from mdsflow.results.origin import holds_amounts
from mdsflow.results.schema import EXPLANATION, declared, words
from mdsflow.results.variables import best_maps
from mdsflow.stats.envfit import fit_factor, fit_vector, vector_direction

_FEWEST_OBJECTS = 3  # any variable fits two objects exactly
_SPECIES_VARIABLES = ("species", "species_total", "species_position")
_METADATA_VARIABLES = tuple(
    name for name in (*EXPLANATION, "variable", "full_metadata") if name not in _SPECIES_VARIABLES
)


def with_metadata(result: xr.Dataset, covariates: Covariates) -> xr.Dataset:
    """Return the result with the metadata, and each variable's fit to the best map of each dimensionality."""
    names = list(covariates.columns)
    testable = [name for name in names if _is_testable(covariates, name)]
    values = {
        "metadata": words(list(covariates.columns.values())).T,
        "variable_is_numeric": np.isin(names, covariates.numeric),
        **_variable_fits(result, covariates, testable),
        **_level_centroids(result, covariates, [name for name in testable if name not in covariates.numeric]),
    }
    return (
        result.drop_vars(_METADATA_VARIABLES, errors="ignore")
        .assign(declared(values))
        .assign_coords(variable=words(names))
        .assign_attrs(
            color=covariates.color or "",
            strata=covariates.strata or "",
            objects_without_metadata=list(covariates.unmatched_objects),
        )
    )


def with_full_metadata(result: xr.Dataset, covariates: Covariates) -> xr.Dataset:
    """Return the result with the metadata of all objects."""
    result = result.assign(declared({"full_metadata": words(list(covariates.columns.values())).T}))
    return result.assign_attrs(objects_without_metadata=list(covariates.unmatched_objects))


def with_species(result: xr.Dataset, table: Parsed) -> xr.Dataset:
    """Return the result with each column's weighted-average position, if the table holds amounts.

    The table's rows are in the order of the result's objects.
    """
    if not holds_amounts(table):
        return result
    values = {
        "species_total": table.values.sum(axis=0),
        "species_position": _weighted_averages(result, table.values.T),
    }
    return (
        result.drop_vars(_SPECIES_VARIABLES, errors="ignore")
        .assign(declared(values))
        .assign_coords(species=words(table.names or table.columns))
    )


def _known_values(covariates: Covariates, name: str) -> tuple[Array, Array]:
    """Return which objects have both a value of this variable and a stratum, and those objects' values."""
    cells = np.array(covariates.columns[name])
    known = cells != ""
    if covariates.strata is not None:
        known &= np.array(covariates.columns[covariates.strata]) != ""
    if name in covariates.numeric:
        return known, cells[known].astype(float)
    return known, cells[known]


def _is_testable(covariates: Covariates, name: str) -> bool:
    """Tell whether a variable varies among enough objects, and is neither a name for each nor the strata."""
    _, values = _known_values(covariates, name)
    varies = np.unique(values).size > 1 and values.size >= _FEWEST_OBJECTS
    return varies and name != covariates.strata and not is_identifier(covariates, name)


def _variable_fits(result: xr.Dataset, covariates: Covariates, testable: Sequence[str]) -> dict[str, Array]:
    """Return r², p and direction for each dimensionality and variable. They are NaN where there is no fit."""
    maps = best_maps(result)
    seed = result.attrs["seed"]
    shape = (len(maps), len(covariates.columns))
    r2 = np.full(shape, np.nan)
    p = np.full(shape, np.nan)
    directions = np.full((*shape, result.sizes["component"]), np.nan)

    for column, name in enumerate(covariates.columns):
        if name not in testable:
            continue
        known, values = _known_values(covariates, name)
        known_maps = [points[known] for points in maps.values()]
        strata = None if covariates.strata is None else np.array(covariates.columns[covariates.strata])[known]
        if name in covariates.numeric:
            fit = fit_vector(known_maps, values, strata, seed)
            for row, points in enumerate(known_maps):
                directions[row, column, : points.shape[1]] = vector_direction(points, values)
        else:
            fit = fit_factor(known_maps, values, strata, seed)
        r2[:, column] = fit.r2
        p[:, column] = fit.p
    return {"variable_r2": r2, "variable_p": p, "variable_direction": directions}


def _level_centroids(result: xr.Dataset, covariates: Covariates, factors: Sequence[str]) -> dict[str, Array]:
    """Return every level of these factors, with its centroid in each map."""
    if not factors:
        return {}
    level_variables = []
    level_names = []
    members = []
    for name in factors:
        known, values = _known_values(covariates, name)
        cells = np.array(covariates.columns[name])
        for level in np.unique(values):
            level_variables.append(name)
            level_names.append(str(level))
            members.append(known & (cells == level))
    return {
        "level_variable": words(level_variables),
        "level_name": words(level_names),
        "level_centroid": _weighted_averages(result, np.array(members, float)),
    }


def _weighted_averages(result: xr.Dataset, weights: Array) -> Array:
    """Return, for each dimensionality and each row of weights, the objects' weighted mean position."""
    positions = np.full((result.sizes["dimensions"], len(weights), result.sizes["component"]), np.nan)
    with np.errstate(invalid="ignore"):  # a species that occurs nowhere has no position
        for row, (t, points) in enumerate(best_maps(result).items()):
            positions[row, :, :t] = weights @ points / weights.sum(axis=1, keepdims=True)
    return positions
