"""How often the choice of dimensionality is right, on seeds and families that nothing was fitted to.

Usage: python benchmarks/choice.py [tables] [matrices] [stacks] [real] [cost]

Every case goes through `mdsflow.sweep` with its default dimensions. It takes 4 starts and not 20, since the
evidence does not read the starts.
"""

import runpy
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import matrix_families
import numpy as np
import pandas as pd
import stack_families
import table_families
from common import row, run_parts, timed
from reference import SHARED
from scipy.spatial.distance import pdist

import mdsflow

FIRST_SEED = 1000  # calibrate.py, and all other tuning, stayed under it
STARTS = 4
UNSEEN_MATRICES = {
    "Unseen tables, as matrices": ("spectra", "uneven depths", "votes", "questionnaires", "mixed communities"),
    "Unseen noise on pairs": ("ratings", "heavy tails", "shells", "missing pairs", "extreme noise", "weighted pairs"),
}
REAL = {
    "dune": {"distance": "braycurtis"},
    "mite": {"distance": "braycurtis"},
    "sipoo": {"distance": "jaccard"},
    "dietswap": {"distance": "braycurtis", "transform": "proportions"},
    "atlas1006": {"distance": "braycurtis", "transform": "proportions"},
    "digits": {"distance": "euclidean"},
    "ekman": {},
    "morse": {},
    "kinship": {},
    "eurodist": {},
    "wish_similarities": {"kind": "similarities"},
    "lawler_similarities": {"kind": "similarities"},
}


def outcome(truth, data, **settings):
    result = mdsflow.sweep(data, starts=STARTS, workers=1, resamples=0, **settings)
    fewest, most = result.plausible_dimensions
    return {
        "truth": truth,
        "exact": result.recommended_dimensions == truth,
        "step": result.rule_choice.sel(rule="step").item() == truth,
        "clear": result.verdict == "clear",
        "holds": fewest <= truth <= most,
        "span": most - fewest + 1,
    }


def table_outcomes(family, seed):
    if family == "planted":
        planted = runpy.run_path(str(SHARED / "tools/planted_tables.py"))
        cases = [*planted["cases"](seed), *planted["structureless"](seed)]
    else:
        one = {family: table_families.UNSEEN[family]}
        cases = [*table_families.cases(one, seed), *table_families.structureless(one, seed)]
    return [outcome(case.dimensions, case.table, distance=case.distance) for case in cases]


def matrix_outcomes(family, seed):
    return [outcome(case.dimensions, case.delta, weights=case.weights) for case in matrix_families.cases(family, seed)]


def stack_outcomes(family, seed, combine):
    one = {family: stack_families.UNSEEN[family]}
    cases = [*stack_families.cases(one, seed), *stack_families.structureless(one, seed)]
    return [outcome(case.dimensions, case.stack, combine=combine) for case in cases]


def score(title, outcomes_of, families, seeds):
    with ProcessPoolExecutor() as pool:
        parts = [pool.submit(outcomes_of, family, FIRST_SEED + seed) for family in families for seed in range(seeds)]
        found = pd.DataFrame([case for part in parts for case in part.result()])
    real, noise = found[found.truth > 0], found[found.truth == 0]
    row(
        title,
        len(real),
        f"{real.exact.mean():.0%}",
        f"{real.step.mean():.0%}",
        f"{real.clear.mean():.0%}",
        f"{found.exact[found.clear].mean():.1%}",
        f"{real.holds.mean():.0%}",
        f"{real.span.mean():.2f}",
        f"{noise.exact.sum()} of {len(noise)}" if len(noise) else "",
    )


def heading():
    row("Input", "Cases", "Exact", "Step rule", "`clear`", "Of those, right", "In the range", "Span", "Noise refused")


def tables(_folder):
    heading()
    score("Planted tables", table_outcomes, ["planted"], seeds=3)
    score("Unseen tables", table_outcomes, table_families.UNSEEN, seeds=2)


def matrices(_folder):
    heading()
    score("Planted tables, as matrices", matrix_outcomes, ["planted tables"], seeds=3)
    score("Planted noise on pairs", matrix_outcomes, ["planted", "structureless"], seeds=4)
    for title, families in UNSEEN_MATRICES.items():
        score(title, matrix_outcomes, families, seeds=1)


def stacks(_folder):
    heading()
    for combine in "mean", "indscal":
        score(f"Unseen stacks, `{combine}`", partial(stack_outcomes, combine=combine), stack_families.UNSEEN, seeds=1)


def real_answer(name, seed):
    frame = pd.read_csv(SHARED / "data" / f"{name}.csv", index_col=0)
    result = mdsflow.sweep(
        frame, starts=20 if len(frame) < 1000 else 1, seed=seed, workers=1, resamples=0, **REAL[name]
    )
    return f"{result.recommended_dimensions} `{result.verdict}`"


def real(_folder):
    row("Data", "Answers on ten seeds")
    with ProcessPoolExecutor() as pool:
        for name in REAL:
            answers = Counter(pool.map(partial(real_answer, name), range(10)))
            row(name, ", ".join(f"{answer} ({count})" for answer, count in answers.most_common()))


def cost(_folder):
    rng = np.random.default_rng(0)
    row("Objects", "Input", "`select` off, s", "Default, s")
    for n in 20, 70, 200, 350, 600, 2000:
        means = 20 * np.exp(-np.square(rng.random((n, 1, 3)) - rng.random((100, 3))).sum(axis=2) / 0.3)
        table = rng.poisson(means)
        inputs = {"table": (table, {"distance": "braycurtis"}), "matrix": (pdist(table, "braycurtis"), {})}
        for kind, (data, settings) in inputs.items():
            mdsflow.sweep(data, 2, 1, **settings)
            seconds = [timed(mdsflow.sweep, data, select=select, **settings)[0] for select in (False, True)]
            row(f"{n:,}", kind, *(f"{part:.2f}" for part in seconds))


if __name__ == "__main__":
    run_parts(tables, matrices, stacks, real, cost)
