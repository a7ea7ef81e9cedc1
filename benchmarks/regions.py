"""How often the 95% regions hold the truth.

The objects are fixed, and the variables or raters are drawn afresh 20 times. The truth is the mean of the 20 aligned
maps. Each figure is the share of all regions that hold it. The objects of one map err together, so its
standard error is about 2%.

Usage: python benchmarks/regions.py [tuning] [unseen] [indscal] [lines]
"""

import sys
from itertools import product
from zlib import crc32

import numpy as np
from common import row
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import linear_sum_assignment
from scipy.stats import chi2
from unit_families import TUNING, UNSEEN, raters

from mdsflow.core.resampling import USUAL_RESAMPLES
from mdsflow.core.types import Method
from mdsflow.distances.stacks import StackSource
from mdsflow.solver.indscal import fit_indscal, prepare_raters
from mdsflow.solver.problem import fit, prepare
from mdsflow.solver.stopping import NEVER
from mdsflow.stats.refits import BestMap, refits_of
from mdsflow.stats.regions import regions_of, times_drawn

REPLICATES = 20
STARTS = range(8)
OBJECTS = {1: 20, 2: 15, 3: 25}  # by dimensionality
SEED = 18


def map_and_regions(source, t, method):
    """Return the best map and its covariances, as a run with `resamples: 200` finds them."""
    problems = None
    if method.combine == "indscal":
        problems = prepare_raters(source.all_pairs(), source.stack, method)
        fits, weights = fit_indscal(problems, t, STARTS)
    else:
        fits, weights = fit(prepare(source.all_pairs(), method), t, STARTS), np.empty((len(STARTS), 0))
    best = BestMap(fits.coordinates[fits.stress.argmin()], weights[fits.stress.argmin()])
    (refits,) = refits_of(source, [best], method, range(USUAL_RESAMPLES), NEVER, problems)
    times = times_drawn(source.variables, method.seed, USUAL_RESAMPLES)
    regions = regions_of(best.points, refits, times, method, of_raters=isinstance(source, StackSource))
    return best.points, regions.covariance


def laid_over(target, points, may_rotate):
    """Return the points scaled, and either rotated or with their axes only matched and mirrored."""
    if may_rotate:
        points = points @ orthogonal_procrustes(points, target)[0]
    else:
        points = points[:, linear_sum_assignment(np.abs(target.T @ points), maximize=True)[1]]
        points = points * np.sign((points * target).sum(axis=0))
    return points * (points * target).sum() / np.square(points).sum()


def coverage(family, n, t, method, rng):
    places = rng.uniform(-1.7, 1.7, (n, t)) * np.linspace(1, 0.75, t)
    runs = [map_and_regions(family(rng, places), t, method._replace(seed=seed)) for seed in range(REPLICATES)]
    may_rotate = method.combine != "indscal"
    truth = runs[0][0]
    for _ in range(3):
        truth = np.mean([laid_over(truth, points, may_rotate) for points, _ in runs], axis=0)
    held = []
    for points, covariance in runs:
        error = laid_over(points, truth, may_rotate) - points
        held.append(np.einsum("ia,iab,ib->i", error, np.linalg.inv(covariance), error) < chi2.ppf(0.95, t))
    return np.mean(held)


def table(families, dimensions=(2, 3), combine="mean"):
    columns = list(product(("ordinal", "ratio"), dimensions))
    row("Data", *(f"{model}, {t}" for model, t in columns))
    row(*["---"] * (len(columns) + 1))
    for name, family in families.items():
        cells = []
        for model, t in columns:
            rng = np.random.default_rng([SEED, crc32(f"{name} {model}".encode()), t])
            share = coverage(family, OBJECTS[t], t, Method(model, combine=combine), rng)
            cells.append(f"{100 * share:.1f}")
        row(name, *cells)
    print()


PARTS = {
    "tuning": lambda: table(TUNING),
    "unseen": lambda: table(UNSEEN),
    "indscal": lambda: table({f"{count} raters, INDSCAL": raters(count) for count in (10, 30)}, combine="indscal"),
    "lines": lambda: table(
        {name: TUNING[name] for name in ("counts, 60 species", "ratings, 25 items", "20 raters")}, [1]
    ),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
