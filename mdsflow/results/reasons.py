"""The sentences that give the reason for an answer. Each figure in them is of the map that is delivered."""

import math

import xarray as xr

from mdsflow.core.wording import as_span, how_to_exclude, in_dimensions, with_error
from mdsflow.results.stacks import halved_units, is_indscal, is_stack
from mdsflow.results.variables import all_labels, best_stress, is_of_list, labels_of, starts_were_sampled
from mdsflow.stats import list_rule, scree_rules
from mdsflow.stats.collapse import Collapse, describe_collapse
from mdsflow.stats.support import WEAK_LEVEL, Support
from mdsflow.stats.table_rule import CLEAR_AGREEMENT
from mdsflow.tasks.choosing import Judged

_NEARLY_ZERO = 0.01  # a stress that a reader takes for a perfect map
_FEW_PAIRS = 40  # below this, an ordinal map of random values often reaches such a stress


def fit_of(result: xr.Dataset, t: int) -> str:
    """Say how well the best map in t dimensions fits."""
    stress = best_stress(result, t)
    opening = f"The map in {in_dimensions(t)} has a stress of {stress:.4f}"
    if is_indscal(result):
        opening += " over the raters"
    if starts_were_sampled(result):
        full, error = (float(result[name].sel(dimensions=t)) for name in ("full_stress", "full_stress_error"))
        opening = (
            f"The map of all objects in {in_dimensions(t)} has a stress of {with_error(full, error)}. "
            f"The sample's own has {stress:.4f}"
        )
    if result["underdetermined"].sel(dimensions=t):
        return f"{opening}, which is meaningless: so few objects fit this many dimensions well whatever their values."
    has_few_pairs = result.attrs["pairs"] < _FEW_PAIRS and not is_indscal(result)
    if stress < _NEARLY_ZERO and result.attrs["model"] == "ordinal" and has_few_pairs:
        return f"{opening}, which may be meaningless: so few objects can reach it by chance."
    explained = _percent(1 - float(result["rank_error"].sel(dimensions=t)))
    if result.sizes["pair"] < result.attrs["pairs"]:
        explained = f"about {explained}"
    ranked = "the pairs' means" if is_stack(result) else "the pairs"
    if is_of_list(result):
        ranked = "the known pairs"
    return f"{opening}, and its distances account for {explained} of the variance in the ranks of {ranked}."


def for_verdict(result: xr.Dataset, verdict: str, evidence: Judged) -> str:
    """Say what the evidence shows, for a verdict that recommends a map."""
    support = evidence.support
    if verdict == "clear":
        return _why_clear(result, support)
    if verdict == "beyond_sweep":
        return "That is the most that was fitted, and more may be needed."
    if is_of_list(result):
        return _why_from_held_out(result, evidence)
    if verdict == "diminishing_returns":
        predicted = f"the other half of the {halved_units(result)}" if "half_agreement" in result else "held-out pairs"
        return f"Further dimensions still predict {predicted} a little better. {_plausible(support)}"
    return f"{_why_uncertain(result, evidence)} {_plausible(support)}"


def scree_rule(rule: str, answer: int, threshold: float) -> str:
    """Say how a familiar rule came to its answer, which is 0 if it has none."""
    if not answer:
        return f"Stress never falls under {threshold:g}, so the threshold rule takes the most dimensions."
    return {
        "elbow": "The elbow rule takes the point farthest under the scree's chord.",
        "step": f"The step rule goes on while stress falls by {scree_rules.STEP} or more.",
        "threshold": f"The threshold rule takes the first stress under {threshold:g}.",
    }[rule]


def beside_the_evidence(t: int, support: Support) -> str:
    """Say whether the evidence agrees with a familiar rule."""
    if t == support.dimensions:
        return "The evidence has the same best guess."
    return f"The evidence would choose {support.dimensions}."


def collapsed(result: xr.Dataset, t: int, collapse: Collapse) -> str:
    """Say how a map collapsed, and what to do about it."""
    labels = all_labels(result) if is_of_list(result) else labels_of(result)
    stress = best_stress(result, t)
    what = describe_collapse(collapse, labels)
    way_out = "Map each group on its own, with `exclude` under `input`"
    if collapse.apart.size:
        way_out = how_to_exclude([labels[place] for place in collapse.apart])
    if collapse.ratio_helps and result.attrs["model"] != "ratio":
        way_out += ", or use `model: ratio`"
    subject = "The sample's map" if starts_were_sampled(result) else "The map"
    return f"{subject} in {in_dimensions(t)} collapses, so its stress of {stress:.4f} means nothing: {what}. {way_out}."


def no_structure(result: xr.Dataset) -> str:
    """Say that the test found no structure."""
    if is_of_list(result):
        return f"No map predicts {1 - list_rule.NO_STRUCTURE:.0%} of the variance in the ranks of held-out pairs."
    p = f"(p = {result.attrs['permutation_p']:.2f})"
    if result.attrs["permutation_null"] == "variables":
        return f"The variables share no pattern that shuffling each on its own would not give {p}."
    if result.attrs["permutation_null"] == "raters":
        return f"The raters share no map that shuffling each one's values would not give {p}."
    if is_stack(result):
        return f"The raters' mean dissimilarities fit about as well when shuffled {p}."
    return f"Shuffled dissimilarities fit about as well {p}."


def _why_clear(result: xr.Dataset, support: Support) -> str:
    t = support.dimensions
    if support.limit == "exact_fit":
        unexplained = "next to nothing that the raters share" if is_stack(result) else "next to nothing"
        return f"It leaves {unexplained} for a further dimension to explain."
    if "half_agreement" not in result:
        return "A further dimension adds too little to be told from noise."
    agreement = float(result["half_agreement"].sel(dimensions=t))
    return (
        f"A map made from half of the {halved_units(result)} predicts the other half (r = {agreement:.2f}), "
        f"and the two halves do not share a further dimension."
    )


def _why_from_held_out(result: xr.Dataset, evidence: Judged) -> str:
    support = evidence.support
    error = float(result["held_out_error"].sel(dimensions=support.dimensions))
    sentence = f"For held-out pairs that is {_percent(1 - error)}."
    if error > list_rule.POOR:
        return f"{sentence} The data may have more dimensions than so few pairs can show."
    if support.limit:
        return f"{sentence} {_why_uncertain(result, evidence)}"
    return f"{sentence} A further dimension predicts them little better, if at all."


def _why_uncertain(result: xr.Dataset, evidence: Judged) -> str:
    """Name each condition of `clear` that fails. The probabilities show only one, and can be high without the rest."""
    support = evidence.support
    sentences = []
    if evidence.structure == "weak":
        sentences += [_why_weak(result), "The probabilities take it for granted that there is a map to find."]
    if support.limit in ("too_few_pairs", "too_few_variables"):
        lacking = "pairs" if support.limit == "too_few_pairs" else "variables"
        so = ", so no probability rules them out" if support.probability else ""
        sentences.append(f"There are too few {lacking} to judge more dimensions{so}.")
    if support.limit == "not_swept":
        sentences.append("The sweep lacks a dimensionality next to this one, which a clear answer needs.")
    if "half_agreement" in result and result["half_agreement"].sel(dimensions=support.dimensions) < CLEAR_AGREEMENT:
        sentences.append(
            f"One half of the {halved_units(result)} predicts the other only faintly (r under {CLEAR_AGREEMENT}), "
            "so a further dimension could hide in the noise, whatever the probabilities say."
        )
    return " ".join(sentences) or "This is the best guess, but it is not probable enough to be clear."


def _why_weak(result: xr.Dataset) -> str:
    p = result.attrs["permutation_p"]
    if p > WEAK_LEVEL and result.attrs["permutation_null"] == "raters":
        return f"The structure is weak: the raters agree, but shuffled values map about as well (p = {p:.2f})."
    if p > WEAK_LEVEL:
        return f"The structure is weak: it shows in all the data, but not in the test against shuffles (p = {p:.2f})."
    return f"The structure is weak (p = {p:.2f})."


def _plausible(support: Support) -> str:
    fewest, most = support.plausible
    if fewest == most:
        return "No other dimensionality has much support."
    return f"{as_span(fewest, most)} dimensions are plausible."


def _percent(share: float) -> str:
    """Round down, so that only an exact fit reads 100%."""
    return f"{math.floor(100 * max(share, 0) + 1e-6)}%"
