"""A result in a few plain values, for the run's record, the terminal and the report."""

from typing import Any, NamedTuple

import numpy as np

from mdsflow.core.limits import DIMENSIONS, STARTS
from mdsflow.core.wording import as_range, in_dimensions
from mdsflow.results.variables import labels_of


class Advice(NamedTuple):
    """A reason to run again, and the flag to do it with."""

    why: str
    flag: str
    value: str


def summary_of(result: Any) -> dict[str, Any]:
    """Return the answer, a row for each dimensionality, and any advice."""
    best = np.arange(result.sizes["dimensions"]), result["best_start"].to_numpy()
    columns = {"dimensions": result["dimensions"].to_numpy(), "stress": result["stress"].to_numpy()[best]}
    columns["status"] = result["status"].to_numpy()[best]
    for name in (
        "best_start",
        "reached_best",
        "same_map",
        "underdetermined",
        "collapsed",
        "held_out_error",
        "held_out_uncertainty",
    ):
        columns |= {name: result[name].to_numpy()} if name in result else {}
    columns |= {"null_stress": result["null_stress"].to_numpy().mean(axis=1)} if "null_stress" in result else {}
    scree = [
        dict(zip(columns, row, strict=True))
        for row in zip(*(column.tolist() for column in columns.values()), strict=True)
    ]
    rules = (
        zip(labels_of(result, "rule"), result["rule_choice"].to_numpy().tolist(), strict=True)
        if "rule_choice" in result
        else []
    )
    return {key: result.attrs.get(key) for key in ("recommended_dimensions", "verdict", "reason", "permutation_p")} | {
        "objects": result.sizes["object"],
        "starts": result.sizes["start"],
        "scree": scree,
        "rules": dict(rules),
        "advice": [advice._asdict() for advice in _advice(result, scree)],
    }


def _advice(result: Any, scree: list[dict[str, Any]]) -> list[Advice]:
    advice, fitted, starts = [], [row["dimensions"] for row in scree], result.sizes["start"]
    if result.attrs.get("verdict") == "beyond_sweep":
        further = range(fitted[-1] + 1, min(fitted[-1] + 4, result.sizes["object"] - 1, DIMENSIONS) + 1)
        advice += [Advice("To extend the sweep", "--dimensions", as_range([*fitted, *further]))] * bool(further)
    # Where the fit is exact or not to be trusted, many maps are as good, and more starts cannot help.
    sound = [row for row in scree if not (row["underdetermined"] or row["collapsed"] or row["status"] == "exact_fit")]
    if lonely := [row["dimensions"] for row in sound if row["same_map"] < 2]:
        where = (
            in_dimensions(lonely[0])
            if len(lonely) == 1
            else f"{', '.join(map(str, lonely[:-1]))} and {lonely[-1]} dimensions"
        )
        advice.append(
            Advice(
                f"No second start found the best map in {where}. To add starts",
                "--starts",
                str(min(max(5 * starts, 20), STARTS)),
            )
        )
    if any(row["status"] == "iteration_limit" for row in sound):
        limit = max(10 * result.attrs["max_iterations"], 1000)
        advice.append(
            Advice("A best fit stopped at the iteration limit. To let it finish", "--max-iterations", str(limit))
        )
    return advice
