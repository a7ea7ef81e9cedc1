"""How well sparse lists of planted points are mapped, and whether their dimensionality is found.

    python benchmarks/lists.py 25000 [MODEL ...]

Recovery is the rank correlation of the map's distances with the true ones, on random pairs.
"""

import sys
from itertools import product

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from scipy.stats import spearmanr

import mdsflow

WIDTHS = {"uniform": [1, 1, 1], "normal": [1, 0.6, 0.3]}  # of the axes
NOISE = 0.05  # the standard deviation of log δ


def planted_list(points, form, partners, rng, noise=NOISE):
    """Return the noisy distances from each point to its nearest neighbours, or to random partners."""
    n = len(points)
    i = np.repeat(np.arange(n), partners)
    if form == "neighbours":
        j = KDTree(points).query(points, partners + 1)[1][:, 1:].ravel()
    else:
        j = (i + rng.integers(1, n, i.size)) % n
    i, j = np.divmod(np.unique(np.minimum(i, j) * n + np.maximum(i, j)), n)
    delta = np.linalg.norm(points[i] - points[j], axis=1) * np.exp(noise * rng.standard_normal(i.size))
    return coo_array((delta, (i, j)), shape=(n, n))


def recovery(found, points, rng):
    i, j = rng.integers(len(points), size=(2, 100_000))
    return spearmanr(np.linalg.norm(found[i] - found[j], axis=1), np.linalg.norm(points[i] - points[j], axis=1))[0]


def main(objects, *models):
    rng = np.random.default_rng(0)
    lists = [("neighbours", 12), ("partners", 20)]
    for model, (form, partners), t, shape in product(models or ["ordinal"], lists, (2, 3), WIDTHS):
        points = getattr(rng, shape)(size=(int(objects), t)) * WIDTHS[shape][:t]
        pairs = planted_list(points, form, partners, rng)
        result = mdsflow.sweep(pairs, "1-4", 2, kind="dissimilarities", model=model, workers=1)
        errors = " ".join(f"{error:.4f}" for error in result["held_out_error"].values)
        print(
            f"{model}, {partners} {form}, {shape} in {t}: chose {result.recommended_dimensions} ({result.verdict}), "
            f"recovery {recovery(mdsflow.best(result, t).to_numpy(), points, rng):.4f}, held-out errors {errors}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
