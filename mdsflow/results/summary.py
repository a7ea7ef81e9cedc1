"""A result in a few plain values, for the run's record, the terminal and the report."""

import math
from typing import TYPE_CHECKING, cast

from mdsflow.core.records import ScreeRow, Summary
from mdsflow.results.advice import advice_for
from mdsflow.results.figure_settings import view_of
from mdsflow.results.regions import least_sure, region_dimensions, why_no_regions
from mdsflow.results.variables import is_of_list, labels_of, object_count, of_best_starts, stored_settings

if TYPE_CHECKING:
    import xarray as xr

_SCREE_COLUMNS = (
    "full_stress",
    "full_stress_error",
    "best_start",
    "reached_best",
    "same_map",
    "underdetermined",
    "collapsed",
    "held_out_error",
    "held_out_uncertainty",
    "half_agreement",
    "choice_probability",
)


def summary_of(result: "xr.Dataset") -> Summary:
    """Return the answer, a row for each dimensionality, and any advice."""
    scree = _scree(result)
    plausible = result.attrs.get("plausible_dimensions")
    rules = {}
    if "rule_choice" in result:
        rules = dict(zip(labels_of(result, "rule"), result["rule_choice"].to_numpy().tolist(), strict=True))
    summary = Summary(
        recommended_dimensions=result.attrs.get("recommended_dimensions"),
        plausible_dimensions=plausible and [int(t) for t in plausible],
        verdict=result.attrs.get("verdict"),
        reason=result.attrs.get("reason"),
        permutation_p=result.attrs.get("permutation_p"),
        objects=object_count(result),
        sample=result.sizes["object"] if "full_map" in result else None,
        starts=result.sizes["start"],
        scree=scree,
        rules=rules,
        advice=advice_for(result, scree),
    )
    if is_of_list(result):
        summary["listed"] = True
    with_regions = region_dimensions(result)
    if summary["recommended_dimensions"] in with_regions:
        summary["least_sure"] = list(least_sure(result, result.attrs["recommended_dimensions"]))
    elif not with_regions and stored_settings(result).get("resamples"):
        summary["why_no_regions"] = why_no_regions(result, view_of(result))
    return summary


def _scree(result: "xr.Dataset") -> list[ScreeRow]:
    columns = {
        "dimensions": result["dimensions"].to_numpy(),
        "stress": of_best_starts(result, "stress"),
        "status": of_best_starts(result, "status"),
    }
    columns |= {name: result[name].to_numpy() for name in _SCREE_COLUMNS if name in result}
    if is_of_list(result):  # whose `stress` is that of all objects already
        del columns["full_stress"], columns["full_stress_error"]
    if "null_stress" in result:
        columns["null_stress"] = result["null_stress"].to_numpy().mean(axis=1)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [cast(ScreeRow, dict(zip(columns, map(_for_json, row), strict=True))) for row in rows]


def _for_json(value: object) -> object:
    return None if isinstance(value, float) and math.isnan(value) else value
