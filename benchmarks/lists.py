"""How well sparse lists of 25,000 objects are mapped, and their dimensionality chosen.

Usage: python benchmarks/lists.py [tuned] [unseen]

The fit and the rule were tuned on the first kinds of points, and not on the others. Recovery is the rank correlation
of the map's distances with the true ones, on random pairs.
"""

import numpy as np
from common import row, run_parts
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from scipy.stats import spearmanr

import mdsflow

OBJECTS = 25_000
LISTS = ("neighbours", 12), ("partners", 20)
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


def measure(kinds, rng):
    """Print a row for each kind of points. The least stress is that of a descent from the true map."""
    row("Points", *(f"{partners} {form}: chosen | Recovery | Stress over its least" for form, partners in LISTS))
    for name, points in kinds.items():
        t, cells = points.shape[1], []
        for form, partners in LISTS:
            pairs = planted_list(points, form, partners, rng)
            result = mdsflow.sweep(pairs, range(1, t + 3), kind="pairs")
            least = mdsflow.sweep(pairs, t, 1, kind="pairs", initial=points, select=False).stress.item()
            found = recovery(mdsflow.best(result, t).to_numpy(), points, rng)
            stress = result.full_stress.sel(dimensions=t).item()
            cells += [result.recommended_dimensions, f"{found:.4f}", f"{stress / least:.2f}"]
        row(f"{name} in {t}", *cells)


def tuned(_):
    rng = np.random.default_rng(0)
    for t in 2, 3:
        normal = rng.standard_normal((OBJECTS, t)) * [1, 0.6, 0.3][:t]
        measure({"Uniform": rng.random((OBJECTS, t)), "Normal": normal}, rng)


def unseen(_):
    rng = np.random.default_rng(7)
    centres = 8 * rng.random((5, 3))
    angle, radius = rng.uniform(0, 2 * np.pi, OBJECTS), rng.uniform(1, 1.5, (OBJECTS, 1))
    kinds = {
        "Overlapping clusters": centres[rng.integers(5, size=OBJECTS)] + rng.standard_normal((OBJECTS, 3)),
        "Heavy tails": rng.standard_t(5, (OBJECTS, 2)),
        "Exponential": rng.exponential(size=(OBJECTS, 3)),
        "A simplex": rng.dirichlet(np.ones(5), OBJECTS)[:, :4],
        "A ring": radius * np.c_[np.cos(angle), np.sin(angle)],
        "A horseshoe": radius * np.c_[np.cos(0.7 * angle), np.sin(0.7 * angle)],
    }
    measure(kinds, rng)


if __name__ == "__main__":
    run_parts(tuned, unseen)
