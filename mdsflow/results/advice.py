"""What to do next: at least one step for every verdict."""

from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.limits import DIMENSIONS, STARTS
from mdsflow.core.records import Advice, ScreeRow
from mdsflow.core.wording import as_range, in_dimensions
from mdsflow.results.figure_settings import view_of
from mdsflow.results.origin import recipe_in
from mdsflow.results.variables import all_labels, is_of_list, labels_of
from mdsflow.stats.collapse import standing_apart

if TYPE_CHECKING:
    import xarray as xr

_FURTHER_DIMENSIONS = 4  # that an extended sweep adds
_MORE_STARTS = 5  # times as many
_USUAL_STARTS = 20
_ENOUGH_STARTS = 500  # a minimum that only one of so many finds will not be confirmed by more
_MORE_ITERATIONS = 10  # times as many
_USUAL_ITERATIONS = 1000


def advice_for(result: "xr.Dataset", scree: list[ScreeRow]) -> list[Advice]:
    """Return the steps, with those that mend the input first."""
    verdict = result.attrs.get("verdict")
    advice = _on_the_input(result)
    if verdict is None:
        return advice + _on_the_search(result, scree)
    if verdict == "degenerate":
        return advice + _on_a_collapse(result)
    fitted = [row["dimensions"] for row in scree]
    if verdict == "no_structure":
        return [*advice, _export("To look at a map all the same", "--dimensions", str(view_of(result)))]
    advice += _on_the_sweep(result, fitted)
    advice += _on_the_search(result, [row for row in scree if row["dimensions"] == result.recommended_dimensions])
    return advice if verdict == "beyond_sweep" and advice else [*advice, _export("To export the map and its tables")]


def _again(why: str, flag: str, value: str | list[str]) -> Advice:
    return Advice(why=why, flag=flag, value=value)


def _export(why: str, flag: str = "", value: str = "") -> Advice:
    return Advice(why=why, command="export", flag=flag, value=value)


def _on_the_input(result: "xr.Dataset") -> list[Advice]:
    advice = []
    if result.attrs.get("looks_like_similarities"):
        advice.append(_again("If large values mean alike", "--kind", "similarities"))
    if "totals_correlation" in result.attrs:
        steps = ",".join(["proportions", *recipe_in(result).transform])
        advice.append(_again("If the totals are of no interest, as sequencing depth is", "--transform", steps))
    return advice


def _on_a_collapse(result: "xr.Dataset") -> list[Advice]:
    first_collapsed = result["dimensions"].to_numpy()[result["collapsed"].to_numpy().argmax()]
    t = result.attrs.get("considered_dimensions", first_collapsed)
    clump = result.get("full_clump", result["clump"]).sel(dimensions=t).to_numpy()
    left_out = standing_apart(clump)
    why = "To map the others"
    if not left_out.size:
        if result.attrs["model"] != "ratio":
            return [_again("To fit the values, and not only their order", "--model", "ratio")]
        left_out = np.flatnonzero(clump > 0)
        why = "To map the largest group alone"
    labels = all_labels(result) if is_of_list(result) else labels_of(result)
    return [_again(why, "--exclude", [*recipe_in(result).exclude, *(labels[place] for place in left_out)])]


def _on_the_sweep(result: "xr.Dataset", fitted: list[int]) -> list[Advice]:
    """Advise the dimensionalities that are plausible, or that lie beside the answer, and were not fitted."""
    verdict, t = result.attrs["verdict"], result.attrs["recommended_dimensions"]
    if verdict in ("clear", "fixed", "too_few_objects"):
        return []
    fewest, most = result.attrs.get("plausible_dimensions", (t, t))
    if verdict == "beyond_sweep":
        most = max(most, t + _FURTHER_DIMENSIONS)
    elif result["underdetermined"].any():  # from there on, no fit can be judged
        most = min(most, fitted[int(result["underdetermined"].to_numpy().argmax())])
    else:
        most = max(most, t + 1)
    most = min(most, result.sizes["object"] - 1, DIMENSIONS)
    wanted = sorted({*fitted, *range(max(min(fewest, t - 1), 1), most + 1)})
    return [_again("To extend the sweep", "--dimensions", as_range(wanted))] if wanted != fitted else []


def _on_the_search(result: "xr.Dataset", rows: list[ScreeRow]) -> list[Advice]:
    """Advise more effort on these dimensionalities, where it can help."""
    # Where the fit is exact or not to be trusted, many maps are as good.
    rows = [row for row in rows if not (row["underdetermined"] or row["collapsed"] or row["status"] == "exact_fit")]
    advice = []
    starts = result.sizes["start"]
    unconfirmed = [row["dimensions"] for row in rows if max(row["same_map"], row["reached_best"]) < 2]
    if unconfirmed and starts < _ENOUGH_STARTS:
        why = f"No second start found the best map in {in_dimensions(unconfirmed[0])}. To add starts"
        advice.append(_again(why, "--starts", str(min(max(_MORE_STARTS * starts, _USUAL_STARTS), STARTS))))
    if any(row["status"] == "iteration_limit" for row in rows):
        limit = max(_MORE_ITERATIONS * result.attrs["max_iterations"], _USUAL_ITERATIONS)
        why = "A best fit stopped at the iteration limit. To let it finish"
        advice.append(_again(why, "--max-iterations", str(limit)))
    return advice
