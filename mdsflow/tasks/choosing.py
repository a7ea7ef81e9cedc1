"""Which dimensionality the finished rows point to. Later tasks ask this, and `results.choice` explains it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.stats import list_rule, matrix_rule, scree_rules, stack_rule, table_rule
from mdsflow.stats.support import Structure, Support
from mdsflow.tasks.work import Rows

if TYPE_CHECKING:
    from mdsflow.tasks.schedule import Schedule

# The kinds whose rows the choice reads.
CHOOSING_KINDS = ("fit", "fold", "split", "table_test", "trial_map", "geometry", "matrix_test", "held_out")


class Judged(NamedTuple):
    """What the evidence says."""

    structure: Structure
    support: Support
    p: float  # of the test for structure, which a sparse list does not have


def judgement(schedule: "Schedule") -> Judged | None:
    """Return what the evidence says. With too few pairs, or with `select` off, there is none."""
    if not _has_evidence(schedule):
        return None
    if schedule.plan.size.is_listed:
        return _from_held_out_pairs(schedule)
    found = _from_halves(schedule) if schedule.plan.size.variables else _from_trial_maps(schedule)
    return found._replace(support=found.support._replace(clear=found.support.clear and found.structure == "strong"))


def considered_dimensions(schedule: "Schedule", judged: Judged | None) -> int:
    """Return the dimensionality that the deciding rule takes, whether or not its map is fit to be recommended."""
    sweep = schedule.plan.sweep
    if len(sweep.dimensions) == 1:
        return sweep.dimensions[0]
    if judged and sweep.rule == "evidence":
        return judged.support.dimensions
    rule = "step" if sweep.rule == "evidence" else sweep.rule
    return scree_answers(schedule)[rule] or candidates(schedule)[-1]


def scree_answers(schedule: "Schedule") -> dict[str, int]:
    """Return what each familiar rule names, or 0."""
    dimensions = candidates(schedule)
    stress = np.array([schedule.rows("fit", t)["stress"].min() for t in dimensions])
    places = {
        "elbow": scree_rules.elbow(np.array(dimensions), stress),
        "step": scree_rules.step(stress),
        "threshold": scree_rules.threshold(stress, schedule.plan.sweep.threshold),
    }
    return {rule: 0 if place is None else dimensions[place] for rule, place in places.items()}


def candidates(schedule: "Schedule") -> list[int]:
    """Return the dimensionalities that a familiar rule may name. Beside evidence, only those with pairs enough."""
    size, dimensions = schedule.plan.size, schedule.plan.sweep.dimensions
    if not _has_evidence(schedule):
        return list(dimensions)
    return [t for t in dimensions if size.is_determined(t)]


def fold_slices(schedule: "Schedule") -> Array:
    """Return the errors on held-out pairs, over (dimensions, fold, slice). A list has one fold."""
    kind = "held_out" if schedule.plan.size.is_listed else "fold"
    return np.array([schedule.rows(kind, t)["error"] for t in schedule.plan.sweep.dimensions])


def held_out_error(slices: Array) -> tuple[Array, Array]:
    """Return the mean error in each dimensionality, and its standard error."""
    return slices.mean(axis=(1, 2)), slices.std(axis=(1, 2), ddof=1) / np.sqrt(slices[0].size)


def only_group(schedule: "Schedule", kind: str) -> Rows:
    """Return the rows of a kind that works in one dimensionality."""
    (t,) = schedule.plan.counts[kind]
    return schedule.rows(kind, t)


def _has_evidence(schedule: "Schedule") -> bool:
    return any(schedule.plan.counts[kind] for kind in ("split", "trial_map", "held_out"))


def _from_held_out_pairs(schedule: "Schedule") -> Judged:
    errors, _ = held_out_error(fold_slices(schedule))
    support = list_rule.support_for(schedule.plan.sweep.dimensions, errors, schedule.plan.size.most_determined)
    return Judged("none" if errors.min() > list_rule.NO_STRUCTURE else "strong", support, p=np.nan)


def _from_halves(schedule: "Schedule") -> Judged:
    size = schedule.plan.size
    rows = only_group(schedule, "split")
    splits = table_rule.Splits(*(rows[name] for name in table_rule.Splits._fields))
    test = only_group(schedule, "table_test")
    swept = schedule.plan.sweep.dimensions
    if size.raters:
        p, structure = stack_rule.structure_of(test["stress"], test["signal"], splits)
        support = stack_rule.support_for(splits, swept, size.most_determined)
    else:
        p, structure = table_rule.structure_of(test["stress"], test["signal"], splits)
        support = table_rule.support_for(splits, size.variables, swept, size.most_determined)
    return Judged(structure, support, p)


def _from_trial_maps(schedule: "Schedule") -> Judged:
    maps = {}
    for t in schedule.plan.sweep.dimensions:
        rows = schedule.rows("trial_map", t)
        maps[t] = matrix_rule.MapEvidence(*(rows[name].item() for name in matrix_rule.MapEvidence._fields))
    sample = {name: column.item() for name, column in only_group(schedule, "geometry").items()}
    geometry = matrix_rule.Geometry(sample["margin"], sample["complete_objects"])
    slices = fold_slices(schedule)
    fold_error = dict(zip(maps, slices.mean(axis=2), strict=True))
    support = matrix_rule.support_for(
        matrix_rule.Evidence(sample["objects"], sample["pairs"], geometry, maps), fold_error
    )
    stress = only_group(schedule, "matrix_test")["stress"]
    p = float(np.mean(stress <= stress[0]))
    return Judged(matrix_rule.structure_of(p, *held_out_error(slices)), support, p)
