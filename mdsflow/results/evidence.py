"""The evidence on the dimensionality, as variables of the Dataset."""

import numpy as np
import xarray as xr

from mdsflow.core import evidence
from mdsflow.core.types import Array
from mdsflow.results.schema import declared
from mdsflow.results.stacks import halved_units
from mdsflow.results.variables import fitted_dimensions
from mdsflow.tasks.choosing import Judged, fold_slices, held_out_error, only_group
from mdsflow.tasks.schedule import Schedule

_LEAST_PROBABILITY = 1e-300  # keeps the score finite


def with_evidence(result: xr.Dataset, schedule: Schedule, judged: Judged) -> xr.Dataset:
    """Return the result with the evidence that was judged."""
    if schedule.plan.size.is_listed:
        return _with_folds(result, schedule).assign_attrs(trial_objects=schedule.plan.size.n)
    if schedule.plan.counts["fold"]:
        result = _with_folds(result, schedule)
    if schedule.plan.counts["shuffle"]:
        null_stress = np.array([schedule.rows("shuffle", t)["stress"] for t in fitted_dimensions(result)])
        result = result.assign(declared({"null_stress": null_stress}))
    if schedule.plan.counts["geometry"]:
        is_reversed = only_group(schedule, "geometry")["looks_like_similarities"].item()
        result = result.assign_attrs(looks_like_similarities=int(is_reversed))
    with_trials = _with_halves if schedule.plan.size.variables else _with_trial_maps
    result = with_trials(result, schedule, judged.p)

    probability = np.array([judged.support.probability.get(t, 0.0) for t in fitted_dimensions(result)])
    values = {"choice_probability": probability, "choice_score": -np.log(probability + _LEAST_PROBABILITY)}
    return result.assign(declared(values))


def _with_folds(result: xr.Dataset, schedule: Schedule) -> xr.Dataset:
    size = schedule.plan.size
    slices = fold_slices(schedule)
    error, uncertainty = held_out_error(slices)
    values = {
        "fold_error": slices.mean(axis=2),
        "held_out_error": error,
        "held_out_uncertainty": uncertainty,
    }
    objects = evidence.sample_size(size.n, size.pairs, evidence.FOLD_OBJECTS)
    return result.assign(declared(values)).assign_attrs(trial_objects=objects)


def _with_halves(result: xr.Dataset, schedule: Schedule, p: float) -> xr.Dataset:
    splits = only_group(schedule, "split")
    values = {
        "half_agreement": _mean_over_splits(splits["agreement"], result),
        "half_replication": _mean_over_splits(splits["replication"], result),
    }
    result = result.assign(declared(values)).assign_attrs(splits=len(splits["agreement"]))
    return _with_test(result, schedule, only_group(schedule, "table_test")["stress"], p, halved_units(result))


def _with_trial_maps(result: xr.Dataset, schedule: Schedule, p: float) -> xr.Dataset:
    widths = np.sqrt([schedule.rows("trial_map", t)["last_axis_to_mean"].item() for t in fitted_dimensions(result)])
    result = result.assign(declared({"last_axis_width": widths}))
    return _with_test(result, schedule, only_group(schedule, "matrix_test")["stress"], p, "pairs")


def _with_test(result: xr.Dataset, schedule: Schedule, stress: Array, p: float, shuffled: str) -> xr.Dataset:
    size = schedule.plan.size
    (t,) = schedule.plan.counts["table_test"] or schedule.plan.counts["matrix_test"]
    return result.assign(declared({"permutation_stress": stress[1:]})).assign_attrs(
        permutation_p=p,
        permutation_observed=float(stress[0]),
        permutation_null=shuffled,
        permutation_dimensions=t,
        permutation_objects=evidence.tested_objects(size.n, size.pairs, of_table=size.variables > 0),
    )


def _mean_over_splits(values: Array, result: xr.Dataset) -> Array:
    """Return the mean in each swept dimensionality, or NaN where no split could be judged."""
    means = xr.DataArray(values, dims=("split", "dimensions")).mean("split")
    return means.assign_coords(dimensions=np.arange(1, values.shape[1] + 1)).reindex_like(result["dimensions"]).data
