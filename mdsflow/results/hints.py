"""Signs that the input is not what was meant, added to the answer."""

import numpy as np
import xarray as xr

from mdsflow.core.types import Array, Parsed
from mdsflow.distances.catalogue import DISTANCES
from mdsflow.results.origin import holds_amounts, recipe_in
from mdsflow.results.variables import best_maps

# Set by hand.
_FOLLOWS = 0.9  # the correlation of an axis with the totals, or with their logarithms
_UNEQUAL = 1.5  # the greatest total over the least
_EQUALISING = {"proportions", "wisconsin", "presence"}


def with_hints(result: xr.Dataset, parsed: Parsed) -> xr.Dataset:
    """Return a result that has its answer and its settings, with a sentence for each sign."""
    sentences = [result.attrs["reason"]]
    if parsed.kind != "dissimilarities":
        result.attrs.pop("looks_like_similarities", None)
    if result.attrs.get("looks_like_similarities"):
        sentences.append("Large values seem to mean alike: if these are similarities, set `kind: similarities`.")
    if _totals_count(result, parsed):
        axis, correlation = _closest_axis(best_maps(result)[result.considered_dimensions], parsed.values.sum(axis=1))
        if correlation >= _FOLLOWS:
            result = result.assign_attrs(totals_correlation=correlation)
            sentences.append(
                f"Axis {axis + 1} follows the objects' totals (r = {correlation:.3f}): if those are of no interest, "
                "as sequencing depth is, set `transform: proportions`."
            )
    return result.assign_attrs(reason=" ".join(sentences))


def _totals_count(result: xr.Dataset, parsed: Parsed) -> bool:
    """Tell whether the table holds amounts whose unequal totals enter the distances."""
    if not holds_amounts(parsed):
        return False
    recipe = recipe_in(result)
    distance = DISTANCES[str(recipe.distance)]
    if distance.normalize or _EQUALISING.intersection(recipe.transform):
        return False
    are_counts = distance.of_species or np.array_equal(parsed.values, parsed.values.round())
    totals = parsed.values.sum(axis=1)
    return bool(are_counts and totals.min() > 0 and totals.max() >= _UNEQUAL * totals.min())


def _closest_axis(points: Array, totals: Array) -> tuple[int, float]:
    """Return the axis that follows the totals most closely, and the size of the correlation."""
    with np.errstate(invalid="ignore", divide="ignore"):  # an axis may be flat
        correlations = np.corrcoef(points.T, np.stack([totals, np.log(totals)]))[:-2, -2:]
    closest = np.nan_to_num(np.abs(correlations)).max(axis=1)
    return int(closest.argmax()), float(closest.max())
