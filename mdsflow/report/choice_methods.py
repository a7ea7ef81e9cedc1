"""The sentences of the methods paragraph on how the dimensionality was chosen."""

from typing import TYPE_CHECKING

from mdsflow.core import evidence
from mdsflow.core.wording import as_span, in_dimensions
from mdsflow.results.stacks import halved_units, is_stack
from mdsflow.results.variables import is_of_list, starts_were_sampled
from mdsflow.stats.halves import SPLIT_OBJECTS
from mdsflow.stats.list_rule import HELD_OUT_SHARE
from mdsflow.stats.scree_rules import STEP

if TYPE_CHECKING:
    import xarray as xr

_RULES = {
    "elbow": "at the elbow of the scree plot",
    "step": f"as the first after which stress fell by less than {STEP}",
    "threshold": "as the first with a stress under {threshold:g}",
}


def choice_sentences(result: "xr.Dataset") -> list[str]:
    """Return how the dimensionality was chosen, and how the data were tested for structure."""
    sentences = [_choice(result)]
    if result.attrs["verdict"] in ("uncertain", "diminishing_returns") and "plausible_dimensions" in result.attrs:
        fewest, most = result.attrs["plausible_dimensions"]
        if fewest < most:
            sentences.append(f"The evidence left {as_span(fewest, most)} dimensions plausible.")
    if "permutation_p" in result.attrs:
        sentences.append(_structure_test(result))
    return sentences


def _choice(result: "xr.Dataset") -> str:
    attrs = result.attrs
    if result.sizes["dimensions"] == 1:
        return "The dimensionality was fixed in advance."
    chosen = "The dimensionality was chosen"
    if starts_were_sampled(result):
        chosen += " on the sample"
    has_evidence = "held_out_error" in result or "half_agreement" in result
    if attrs["deciding_rule"] != "evidence" or not has_evidence:
        rule = _RULES.get(attrs["deciding_rule"], _RULES["step"])
        return f"{chosen} {rule.format(**attrs)}."
    if is_stack(result) and "half_agreement" not in result:
        chosen += ", from the raters' mean matrix,"
    return f"{chosen} by {_evidence(result)}."


def _evidence(result: "xr.Dataset") -> str:
    n = result.sizes["object"]
    if is_of_list(result):
        return f"how well maps predicted the ranks of a held-out {HELD_OUT_SHARE:.0%} of the known pairs"
    if "half_agreement" in result:
        each = f", each on {SPLIT_OBJECTS} objects drawn at random" if n > SPLIT_OBJECTS else ""
        return (
            f"splitting the {halved_units(result)} into halves ({result.attrs['splits']} times{each}) and asking which "
            "dimensions recurred in both halves' maps and improved the prediction of one half from the other"
        )
    if "choice_probability" in result:
        sampled = evidence.sample_size(n, result.attrs["pairs"], evidence.MATRIX_OBJECTS)
        return (
            "asking of each added dimension whether it lowered stress, removed pattern from the residuals and spread "
            f"the objects more than noise does in simulated data{_among(sampled, n)}"
        )
    # The rule of a result that holds no probabilities.
    folds = f"{result.sizes['fold']} folds of {1 / evidence.FOLDS:.0%} each{_among(result.attrs['trial_objects'], n)}"
    also = ", together with the fit to all ranks, penalised for free coordinates" if "rank_error" in result else ""
    return f"how well maps predicted the ranks of held-out pairs ({folds}){also}"


def _structure_test(result: "xr.Dataset") -> str:
    attrs = result.attrs
    whose = "The sample's stress" if "full_map" in result else "Stress"
    stress = f"{whose} in {in_dimensions(attrs['permutation_dimensions'])}"
    permutations = f"{result.sizes['permutation']:,} permutations"
    outcome = f"{_among(attrs['permutation_objects'], result.sizes['object'])} (p = {attrs['permutation_p']:.2g})."
    if attrs.get("permutation_null") == "variables":
        subject = f"{stress} and the correlation between halves of the variables"
        return f"{subject} were compared with those of {permutations} within each variable{outcome}"
    if attrs.get("permutation_null") in ("pairs", "raters"):
        ranks = "the ranks of the raters' mean" if is_stack(result) else "the ranks"
        stress += f", of an interval fit to {ranks},"
    if attrs.get("permutation_null") == "raters":
        subject = f"{stress} and the correlation between halves of the raters"
        return f"{subject} were compared with those of {permutations} within each rater{outcome}"
    return f"{stress} was compared with that of {permutations} of the dissimilarities{outcome}"


def _among(sampled: int, n: int) -> str:
    return f", among {sampled:,} objects drawn at random" if sampled < n else ""
