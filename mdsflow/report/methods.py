"""A methods paragraph to paste into a paper."""

import json
from typing import TYPE_CHECKING

from mdsflow.core.condensed import pair_count
from mdsflow.core.wording import as_range, counted, in_dimensions, with_error
from mdsflow.distances.catalogue import DISTANCES
from mdsflow.distances.description import describe_recipe
from mdsflow.report.choice_methods import choice_sentences
from mdsflow.report.group_tests import tests_sentences
from mdsflow.report.regions import regions_sentences
from mdsflow.results.origin import greatest_similarity_in, recipe_in
from mdsflow.results.stacks import is_indscal, is_stack
from mdsflow.results.tables import variables_frame
from mdsflow.results.variables import (
    best_stress,
    delivered_stress,
    fitted_dimensions,
    is_of_list,
    object_count,
    starts_were_sampled,
)
from mdsflow.stats.permutations import PERMUTATIONS

if TYPE_CHECKING:
    import xarray as xr

_MODELS = {
    "ordinal": "non-metric multidimensional scaling (monotone regression, {ties} treatment of ties)",
    "interval": "metric multidimensional scaling (interval model)",
    "ratio": "metric multidimensional scaling (ratio model)",
    "spline": "multidimensional scaling with a monotone spline (degree 2, two interior knots)",
}


class Methods:
    """A result's paragraphs. A page has two for each dimensionality, so what they share is written once."""

    def __init__(self, result: "xr.Dataset") -> None:
        self._result = result
        self._opening = _sweep_sentences(result)
        self._tests = tests_sentences(result)

    def paragraph(self, t: int, *, draws_regions: bool = False) -> str:
        """Return what was done, in the past tense, to go with the map in t dimensions."""
        result = self._result
        sentences = [*self._opening, *_shown_map(result, t), *regions_sentences(result, t, drawn=draws_regions)]
        if "target_place" in result:
            sentences.append(_target(result, t))
        sentences += self._tests
        if "metadata" in result and len(variables_frame(result, t)):
            sentences.append(_fitted_variables(result))
        return " ".join(sentences)


def _sweep_sentences(result: "xr.Dataset") -> list[str]:
    """Return how the data were prepared, the maps fitted and the dimensionality chosen."""
    sentences = [*describe_recipe(recipe_in(result), greatest_similarity_in(result)), _model(result), _starts(result)]
    if starts_were_sampled(result):
        sentences.append(
            f"The starts competed on a random sample of {result.sizes['object']:,} of the {object_count(result):,} "
            "objects. The best maps were refined on more objects, and every object was then placed on them. The stress "
            "of all objects was estimated from random pairs, and is given with its standard error. "
            "All other statistics are those of the sample."
        )
    pairs = pair_count(result.sizes["object"])
    missing = pairs - result.attrs["pairs"]
    if is_of_list(result):
        sentences.append(f"All objects were fitted to the {result.attrs['pairs']:,} known pairs.")
    elif missing:
        which = "Pairs for which no rater's value counted" if is_stack(result) else "Missing pairs"
        where = " in the sample" if "full_map" in result else ""
        sentences.append(f"{which} ({missing:,} of {pairs:,}{where}) were left out of the fit.")
    if "verdict" in result.attrs:
        sentences += choice_sentences(result)
    return sentences


def _model(result: "xr.Dataset") -> str:
    attrs = result.attrs
    model = _MODELS[attrs["model"]].format(ties=attrs["ties"])
    version = json.loads(attrs.get("versions", "{}")).get("mdsflow", "")
    stress = "weighted stress-1" if attrs["weighted"] else "stress-1"
    subject = _dissimilarities(result)
    if is_indscal(result):
        return (
            f"{subject}, from {counted(result.sizes['rater'], 'rater')}, were mapped by {model} in mdsflow {version}. "
            "The raters shared one map, and each had a weight on every axis and a regression of their own (INDSCAL). "
            f"The fit minimised the root mean square of their Kruskal's {stress}, and the axes were not rotated."
        )
    if is_stack(result):
        subject += f", averaged over {counted(result.sizes['rater'], 'rater')},"
    return f"{subject} were mapped by {model} in mdsflow {version}, minimising Kruskal's {stress}."


def _dissimilarities(result: "xr.Dataset") -> str:
    """Return the subject of the sentence on the model."""
    distance = recipe_in(result).distance
    opening = DISTANCES[distance].title if distance else "the"
    return f"{opening[0].upper()}{opening[1:]} dissimilarities between {object_count(result):,} objects"


def _starts(result: "xr.Dataset") -> str:
    dimensions = fitted_dimensions(result)
    swept = f"{as_range(dimensions)} dimensions" if len(dimensions) > 1 else in_dimensions(dimensions[0])
    starts = "classical scaling" if result.attrs["first_start"] == "classical" else "a given configuration"
    if is_of_list(result):
        starts = counted(result.sizes["start"], "start")
        if result.attrs["first_start"] == "given":
            starts += ", the first a given configuration and any other"
        else:
            starts += ", each"
        starts += f" the better of a landmark Isomap and a classical scaling of ranks (seed {result.attrs['seed']})"
    elif result.sizes["start"] > 1:
        starts += f" and {counted(result.sizes['start'] - 1, 'random start')} (seed {result.attrs['seed']})"
    if is_indscal(result):
        starts += ", each first fitted to the raters' mean"
    return f"Maps were fitted in {swept} from {starts}."


def _shown_map(result: "xr.Dataset", t: int) -> list[str]:
    """Return which map was recommended, and describe the one in t dimensions."""
    recommended = result.attrs.get("recommended_dimensions")
    sentences = []
    if recommended == 0 and result.attrs["verdict"] == "degenerate":
        sentences.append("No map was recommended, because it collapsed into a degenerate solution.")
    elif recommended == 0:
        sentences.append("No map was recommended, because the data showed no structure.")
    elif recommended not in (None, t) and result.attrs["verdict"] != "fixed":
        sentences.append(f"The choice fell on {in_dimensions(recommended)} (stress {_stress(result, recommended)}).")

    subject = "The retained map" if t == recommended else "The map shown"
    found_by = int(result["same_map"].sel(dimensions=t))
    found = f"was found by {found_by:,} of {result.sizes['start']:,} starts"
    described = f"{subject} had {in_dimensions(t)} and a stress of {_stress(result, t)}"
    if starts_were_sampled(result):
        of_sample = best_stress(result, t)
        sentences.append(f"{described}. The sample's own map had a stress of {of_sample:.4f}, and {found}.")
    else:
        sentences.append(f"{described}, and {found}.")
    if result["collapsed"].sel(dimensions=t):
        sentences.append("That map had collapsed, so its low stress means nothing.")
    elif result["underdetermined"].sel(dimensions=t):
        sentences.append("There were too few pairs to fix that many dimensions.")
    if t > 2:
        sentences.append(f"The map is drawn two axes at a time, and its stress is that of all {t} together.")
    if is_stack(result):
        own = result["rater_stress"].sel(dimensions=t)
        sentences.append(f"The raters' own stresses ran from {float(own.min()):.4f} to {float(own.max()):.4f}.")
    if t > 2 and 2 in result["dimensions"]:
        sentences.append(f"The best map in 2 dimensions had a stress of {_stress(result, 2)}.")
    return sentences


def _target(result: "xr.Dataset", t: int) -> str:
    turned = "The map was rotated to a target configuration"
    if is_indscal(result):
        turned = "A target configuration was rotated to the map"
    correlation = float(result["target_correlation"].sel(dimensions=t))
    return f"{turned} by Procrustes analysis of {result.sizes['target_object']:,} objects (r = {correlation:.3f})."


def _stress(result: "xr.Dataset", t: int) -> str:
    stress = delivered_stress(result, t)
    if starts_were_sampled(result):
        return f"{with_error(stress, float(result['full_stress_error'].sel(dimensions=t)))} over all objects"
    return f"{stress:.4f}"


def _fitted_variables(result: "xr.Dataset") -> str:
    permutations = f"{PERMUTATIONS} permutations"
    if result.attrs["strata"]:
        permutations += f", restricted by {result.attrs['strata']}"
    where = "the sample's places on the map" if "full_map" in result else "the map"
    if is_of_list(result):
        where = f"the places of a random {result.sizes['object']:,} objects on the map"
    return f"Variables were fitted to {where} as vectors or centroids (envfit) and tested with {permutations}."
