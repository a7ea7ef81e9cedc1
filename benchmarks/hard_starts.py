"""How often the solver finds the true map from nearest neighbours alone, and under strong weights.

Usage: python benchmarks/hard_starts.py [neighbours] [bands] [weights]
"""

from itertools import product

import numpy as np
import reference
from common import row, run_parts
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr

from mdsflow.core.condensed import object_count
from mdsflow.core.types import Dissimilarities, Method
from mdsflow.solver.problem import fit, prepare

MODELS = ["ordinal", "interval", "ratio", "spline"]


def problem_of(delta, model="ordinal", weights=None, initial=None):
    labels = tuple(map(str, range(object_count(delta.size))))
    return prepare(Dissimilarities(delta, labels, weights, initial), Method(model))


def are_neighbours(points, k):
    """Tell for each pair whether either object is among the other's k nearest."""
    nearest = np.argsort(squareform(pdist(points)), axis=1, kind="stable")[:, : k + 1]
    linked = np.zeros((len(points), len(points)), bool)
    np.put_along_axis(linked, nearest, True, axis=1)
    return squareform(linked | linked.T, checks=False)


def measured(points, rng, noise=0.03):
    distances = pdist(points)
    return distances * np.exp(noise * rng.standard_normal(distances.size))


def neighbours_only(points, k, rng, noise=0.03):
    return np.where(are_neighbours(points, k), measured(points, rng, noise), np.nan)


def recovery(problem, truth, starts=range(3)):
    """Return the rank correlation of the best map's distances with the true ones."""
    fits = fit(problem, truth.shape[1], starts)
    return spearmanr(pdist(fits.coordinates[fits.stress.argmin()]), pdist(truth)).statistic


def as_good_as_the_truth(model, power, rng, starts):
    """Tell for each start whether it fits noisy planar data, weighted by a power of 1/δ, as well as the true map."""
    truth = rng.random((100, 2))
    delta = measured(truth, rng, 0.1)
    weights = delta**-power
    fits = fit(problem_of(delta, model, weights), 2, range(starts))
    return fits.stress <= reference.stress(delta, truth, model, "primary", weights)


def neighbours(_):
    row("Model", "Cases", "Rank correlation over 0.99", "Lowest")
    for model in MODELS:
        rng = np.random.default_rng(100)  # the same cases for each model, and not those of the tests
        found = []
        for n, t, noise, _ in product([100, 150, 200, 300, 500], [2, 3], [0, 0.05], range(2)):
            truth = rng.random((n, t))
            delta = neighbours_only(truth, rng.integers(8, 21), rng, noise)
            found.append(recovery(problem_of(delta, model), truth, range(4)))
        row(model, len(found), np.sum(np.array(found) > 0.99), f"{min(found):.4f}")


def bands(_):
    """Try shapes that are not convex, with the default starts. Nothing was tuned to these."""
    row("Shape", "Cases", "Rank correlation over 0.99", "Lowest")
    rng = np.random.default_rng(102)
    for name, turn, width in ("Ring", 1, 0.5), ("Horseshoe", 0.7, 0.5), ("Thin horseshoe", 0.7, 0.15):
        found = []
        for n in [200, 500] * 5:
            angle = rng.permutation(np.linspace(0, 2 * np.pi * turn, n))  # evenly, so that no gap parts the band
            truth = rng.uniform(1, 1 + width, (n, 1)) * np.c_[np.cos(angle), np.sin(angle)]
            found.append(recovery(problem_of(neighbours_only(truth, 12, rng)), truth, range(20)))
        row(name, len(found), np.sum(np.array(found) > 0.99), f"{min(found):.4f}")


def weights(_):
    row("Model", "Starts", "As good as the true map")
    for model in MODELS:
        rng = np.random.default_rng(101)
        found = np.array([as_good_as_the_truth(model, power, rng, 20) for power in [2, 3] * 4])
        row(model, found.size, found.sum())


if __name__ == "__main__":
    run_parts(neighbours, bands, weights)
