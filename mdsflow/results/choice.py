"""The recommended dimensionality and its verdict."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from mdsflow.config.settings import Sweep
from mdsflow.results import reasons
from mdsflow.results.evidence import with_evidence
from mdsflow.results.schema import declared, words
from mdsflow.stats.collapse import Collapse
from mdsflow.stats.support import Support
from mdsflow.tasks.choosing import Judged, considered_dimensions, judgement, scree_answers
from mdsflow.tasks.schedule import Schedule


class Choice(NamedTuple):
    """An answer."""

    dimensions: int  # 0 if no map is recommended
    plausible: tuple[int, int]
    verdict: str
    reason: str


def with_choice(result: xr.Dataset, schedule: Schedule, sweep: Sweep, collapses: dict[int, Collapse]) -> xr.Dataset:
    """Return the result with the evidence, each rule's answer and the verdict."""
    evidence = judgement(schedule)
    if evidence:
        result = with_evidence(result, schedule, evidence)
    answers = scree_answers(schedule)
    considered = considered_dimensions(schedule, evidence)
    if len(sweep.dimensions) == 1:
        choice = _fixed(result, considered)
    elif evidence is None:
        choice = _from_too_few_objects(result, considered, answers, sweep)
    elif sweep.rule == "evidence":
        choice = _by_evidence(result, evidence)
    else:
        choice = _by_scree_rule(result, considered, evidence, answers, sweep)
    choice = _refusal(result, considered, evidence, collapses) or choice

    by_evidence = evidence.support.dimensions if evidence else 0
    if by_evidence and _refusal(result, by_evidence, evidence, collapses):
        by_evidence = 0
    answers = {"evidence": by_evidence} | answers
    result = result.assign(declared({"rule_choice": np.array(list(answers.values()))}))
    return result.assign_coords(rule=words(list(answers))).assign_attrs(
        recommended_dimensions=choice.dimensions,
        plausible_dimensions=list(choice.plausible),
        considered_dimensions=considered,
        verdict=choice.verdict,
        reason=choice.reason,
        deciding_rule=sweep.rule,
        threshold=sweep.threshold,
    )


def _refusal(result: xr.Dataset, t: int, evidence: Judged | None, collapses: dict[int, Collapse]) -> Choice | None:
    """Return why no map is recommended, if the one in t dimensions should not be. This comes before all else."""
    if t in collapses:
        return Choice(0, (0, 0), "degenerate", reasons.collapsed(result, t, collapses[t]))
    if evidence and evidence.structure == "none":
        return Choice(0, (0, 0), "no_structure", reasons.no_structure(result))
    return None


def _fixed(result: xr.Dataset, t: int) -> Choice:
    sentences = ["Only this dimensionality was fitted, so none was chosen.", reasons.fit_of(result, t)]
    return Choice(t, (t, t), "fixed", " ".join(sentences))


def _from_too_few_objects(result: xr.Dataset, t: int, answers: dict[str, int], sweep: Sweep) -> Choice:
    """Let the scree decide. Nothing tells the true dimensionality, so all that the objects can span is plausible."""
    rule = "step" if sweep.rule == "evidence" else sweep.rule
    sentences = [
        f"{result.attrs['pairs']:,} pairs are too few to test a map, so the scree decides.",
        reasons.scree_rule(rule, answers[rule], sweep.threshold),
        reasons.fit_of(result, t),
    ]
    return Choice(t, (1, result.sizes["object"] - 1), "too_few_objects", " ".join(sentences))


def _by_evidence(result: xr.Dataset, evidence: Judged) -> Choice:
    support = evidence.support
    verdict = _verdict(evidence)
    sentences = [reasons.fit_of(result, support.dimensions), reasons.for_verdict(result, verdict, evidence)]
    return Choice(support.dimensions, support.plausible, verdict, " ".join(sentences))


def _verdict(evidence: Judged) -> str:
    support = evidence.support
    if evidence.structure == "weak":
        return "uncertain"
    if support.clear:
        return "clear"
    if support.limit == "end_of_sweep":
        return "beyond_sweep"
    return "diminishing_returns" if support.diminishing_returns else "uncertain"


def _by_scree_rule(result: xr.Dataset, t: int, evidence: Judged, answers: dict[str, int], sweep: Sweep) -> Choice:
    """Let a familiar rule decide. Its answer is `clear` only if the evidence makes the same one clear."""
    most = int(result["dimensions"][~result["underdetermined"]][-1])
    ran_out = not answers[sweep.rule] or (t == most and sweep.rule != "threshold")
    if t == evidence.support.dimensions and _verdict(evidence) == "clear":
        verdict = "clear"
    elif ran_out and most == sweep.dimensions[-1]:
        verdict = "beyond_sweep"
    else:
        verdict = "uncertain"
    sentences = [
        reasons.scree_rule(sweep.rule, answers[sweep.rule], sweep.threshold),
        reasons.fit_of(result, t),
        reasons.beside_the_evidence(t, evidence.support),
    ]
    if t == evidence.support.dimensions and verdict != "clear":
        sentences.append(reasons.for_verdict(result, _verdict(evidence), evidence))
    return Choice(t, _widened(evidence.support, t), verdict, " ".join(sentences))


def _widened(support: Support, t: int) -> tuple[int, int]:
    fewest, most = support.plausible
    return min(fewest, t), max(most, t)
