"""Fit the weights of the rules for the dimensionality, and show what their thresholds do on the same cases.

Usage: python benchmarks/calibrate.py [tables] [matrices] [stacks]

Each part prints its weights beside the shipped ones. The cases' evidence takes some minutes.
"""

import runpy
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import matrix_families
import numpy as np
import stack_families
import table_families
from common import run_parts
from reference import SHARED
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from threadpoolctl import threadpool_limits

from mdsflow.config.settings import Input, Sweep
from mdsflow.core import evidence
from mdsflow.distances.convert import source_of
from mdsflow.distances.stacks import StackSource
from mdsflow.inputs.arrays import snapshot_of
from mdsflow.solver.stopping import NEVER
from mdsflow.stats import halves, matrix_rule, rater_halves, stack_evidence, stack_rule, table_rule
from mdsflow.stats.matrix_evidence import geometry_of, map_evidence
from mdsflow.stats.sampling import sample_of
from mdsflow.stats.table_evidence import split_once

FIRST_SEED = 100
SWEPT = Sweep.dimensions

# How many seeds of each family are fitted to.
TABLES = {"planted": 3, "fitting": 6}
NOISE_TABLES = {"planted noise": 1, "fitting noise": 2}
PAIR_NOISE = {"planted": 10, "few objects, pairs": 6, "many objects, pairs": 1}
TABLE_NOISE = {
    "planted tables": 3,
    "few objects, tables": 4,
    "many objects, tables": 1,
    "few columns": 2,
    "raw counts": 4,
    "unequal factors": 6,
    "uneven noise": 8,
}
BOTH_KINDS = {"long tail": 6}
STACKS = dict.fromkeys(stack_families.FITTING, 3)
NEWTON_STEPS = 30
RIDGE = 1e-3  # only keeps Newton's method stable


class TableCase(NamedTuple):
    truth: int
    splits: table_rule.Splits
    variables: int
    dominance: float


class StackCase(NamedTuple):
    truth: int
    splits: table_rule.Splits


class MatrixCase(NamedTuple):
    truth: int
    evidence: matrix_rule.Evidence


def gathered(cases_of, families):
    """Return the evidence of so many seeds of each family."""
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=[1]) as pool:
        parts = [pool.submit(cases_of, name, FIRST_SEED + seed) for name in families for seed in range(families[name])]
        return [case for part in parts for case in part.result()]


def source(data, distance=None, weights=None):
    settings = Input(path=SHARED, distance=distance)
    snapshot = snapshot_of(data, settings, weights)
    return source_of(snapshot.parsed, settings, snapshot.weights)


def table_cases(family, seed):
    planted = runpy.run_path(str(SHARED / "tools/planted_tables.py"))
    cases = {
        "planted": planted["cases"](seed),
        "planted noise": planted["structureless"](seed),
        "fitting": table_families.cases(table_families.FITTING, seed),
        "fitting noise": table_families.structureless(table_families.FITTING, seed),
    }
    found = []
    for case in cases[family]:
        if table := halves.split_table_of(source(case.table, case.distance)):
            objects = min(table.objects, halves.SPLIT_OBJECTS)
            most = evidence.half_dimensions(objects, SWEPT[-1])
            count = evidence.split_count(table.objects, objects, table.variables)
            rows = [split_once(table, most, item, seed, NEVER) for item in range(count)]
            splits = table_rule.Splits(*map(np.array, zip(*rows, strict=True)))
            found.append(TableCase(case.dimensions, splits, table.variables, halves.dominance(table)))
    return found


def fit_halves(cases, rule):
    """Return the weights of greatest likelihood for a rule on halves."""
    terms = [rule.score_terms(table_rule.mean_curves(case.splits)) for case in cases]
    # Where an exact fit ends the search short of the truth, the weights make no difference.
    reachable = [(term, case.truth) for term, case in zip(terms, cases, strict=True) if case.truth <= len(term)]

    def surprise(weights):
        return np.mean([logsumexp(term @ weights) - term[truth - 1] @ weights for term, truth in reachable])

    return minimize(surprise, np.zeros(rule.WEIGHTS.size)).x.round(2)


def tables(_folder):
    cases = gathered(table_cases, TABLES)
    print(f"From {len(cases)} tables: {fit_halves(cases, table_rule)}; shipped: {table_rule.WEIGHTS}")
    answers = [table_rule.support_for(case.splits, case.variables, SWEPT, most_determined=100) for case in cases]
    show_promises(answers, cases)
    noise = [case.splits.shared_signal.mean() for case in gathered(table_cases, NOISE_TABLES)]
    print(f"  OVERRULING_SIGNAL: 97% of {len(noise)} tables of noise are under {np.quantile(noise, 0.97):.1f}")
    print(f"  DOMINANT_CORRELATION: the fitting tables reach {max(case.dominance for case in cases):.3f}")


def stack_cases(family, seed):
    found = []
    for case in stack_families.cases({family: stack_families.FITTING[family]}, seed):
        raters, n, _ = case.stack.shape
        stack = StackSource(("",) * n, ("",) * raters, case.stack[:, *np.triu_indices(n, 1)])
        if rater_halves.can_split(stack):
            most = evidence.half_dimensions(n, SWEPT[-1])
            count = evidence.split_count(n, n, raters, of_raters=True)
            rows = [stack_evidence.split_once(stack, most, item, seed, NEVER) for item in range(count)]
            found.append(StackCase(case.dimensions, table_rule.Splits(*map(np.array, zip(*rows, strict=True)))))
    return found


def stacks(_folder):
    cases = gathered(stack_cases, STACKS)
    print(f"From {len(cases)} stacks: {fit_halves(cases, stack_rule)}; shipped: {stack_rule.WEIGHTS}")
    show_promises([stack_rule.support_for(case.splits, SWEPT, most_determined=100) for case in cases], cases)


def matrix_cases(family, seed):
    found = []
    for case in matrix_families.cases(family, seed):
        sample = sample_of(source(case.delta, weights=case.weights), evidence.MATRIX_OBJECTS, seed=0)
        n = len(sample.labels)
        maps = {t: map_evidence(sample, t) for t in SWEPT if t < n}
        found.append(
            MatrixCase(case.dimensions, matrix_rule.Evidence(n, sample.known().sum(), geometry_of(sample), maps))
        )
    return found


def logistic_regression(terms, outcomes):
    """Return the coefficients of greatest likelihood, to two decimals."""
    weights = np.zeros(terms.shape[1])
    for _ in range(NEWTON_STEPS):
        chance = expit(terms @ weights)
        information = (terms.T * chance * (1 - chance)) @ terms + RIDGE * np.eye(weights.size)
        weights += np.linalg.solve(information, terms.T @ (outcomes - chance) - RIDGE * weights)
    return tuple(weights.round(2).tolist())


def fit_steps(cases, terms_of):
    """Fit one score to each case's real steps and its first false one. Exact fits need no score."""
    terms, is_real = [], []
    for truth, found in cases:
        for low, high in pairwise(matrix_rule.candidates_of(found)[0]):
            if low <= truth and not matrix_rule.fits_exactly(found, high):
                terms.append(terms_of(found, low, high))
                is_real.append(high <= truth)
    return logistic_regression(np.array(terms), np.array(is_real, float))


def matrices(_folder):
    of_pairs, of_tables, of_both = (gathered(matrix_cases, kind) for kind in (PAIR_NOISE, TABLE_NOISE, BOTH_KINDS))
    geometry = np.array([matrix_rule.from_table_terms(case.evidence.geometry) for case in of_pairs + of_tables])
    weights = matrix_rule.Weights(
        pair_noise=fit_steps(of_pairs + of_both, matrix_rule.pair_noise_terms),
        table_noise=fit_steps(of_tables + of_both, matrix_rule.table_noise_terms),
        from_table=logistic_regression(geometry, np.repeat([0.0, 1.0], [len(of_pairs), len(of_tables)])),
    )
    print(f"From {len(of_pairs + of_tables + of_both)} matrices: {weights}\nShipped: {matrix_rule.WEIGHTS}")
    flat = {t: np.zeros(evidence.FOLDS) for t in SWEPT}  # the folds tell only `diminishing_returns` from `uncertain`
    for cases in of_pairs, of_tables:
        show_promises([matrix_rule.support_for(case.evidence, flat, weights) for case in cases], cases)


def show_promises(answers, cases):
    """Print what the shipped thresholds give, and what other probabilities for `clear` would."""
    truth = np.array([case.truth for case in cases])
    right = np.array([answer.dimensions for answer in answers]) == truth
    clear = np.array([answer.clear for answer in answers])
    fewest, most = np.array([answer.plausible for answer in answers]).T
    print(f"  {len(cases)} cases: {clear.mean():.1%} are clear, and {right[clear].mean():.1%} of those are right")
    print(f"    the range holds {np.mean((fewest <= truth) & (truth <= most)):.1%} of the truths")
    probability = np.array([answer.probability.get(answer.dimensions, 0) for answer in answers])
    for level in 0.8, 0.85, 0.9, 0.95:
        above = probability >= level
        print(f"    {above.mean():.1%} have a probability of {level} or more, and {right[above].mean():.1%} are right")


if __name__ == "__main__":
    run_parts(tables, matrices, stacks)
