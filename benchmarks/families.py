"""Families of dissimilarities whose true dimensionality is known.

Most have 45 cases a seed: 20, 40 or 80 objects, 1 to 5 dimensions, and three levels of noise.
"""

import runpy
from itertools import product
from typing import NamedTuple

import numpy as np
from reference import SHARED
from scipy.spatial.distance import pdist, squareform

OWN = (
    "ratings",
    "heavy tails",
    "shells",
    "missing pairs",
    "ratio model",
    "interval model",
    "many objects",
    "extreme noise",
)
FAMILIES = ("planted", "structureless", *OWN)


class Case(NamedTuple):
    dimensions: int
    delta: np.ndarray
    model: str = "ordinal"


def cases(family, seed):
    """Yield one seed's cases of a family."""
    if family not in OWN:
        planted = runpy.run_path(str(SHARED / "tools/planted.py"))["cases" if family == "planted" else family]
        yield from (Case(case.dimensions, squareform(case.matrix)) for case in planted(seed))
        return
    rng = np.random.default_rng([seed, OWN.index(family)])
    sizes = (130, 300) if family == "many objects" else (20, 40, 80)
    noises = (0, 0.02, 0.35) if family == "extreme noise" else (0.05, 0.15, 0.25)
    for n, k, noise in product(sizes, range(1 + (family == "shells"), 6), noises):
        points = rng.random((n, k)) if rng.random() < 0.5 else rng.standard_normal((n, k))
        if family == "shells":
            points = rng.standard_normal((n, k))
            points *= rng.uniform(0.8, 1, (n, 1)) / np.linalg.norm(points, axis=1, keepdims=True)
        if family == "many objects":
            points *= np.linspace(1, 0.5, k)
        d = pdist(points)
        d /= d.mean()
        errors = noise * rng.standard_normal(d.size)
        if family == "heavy tails":  # Student's t with 3 degrees of freedom, at the same variance
            errors = noise * rng.standard_t(3, d.size) / np.sqrt(3)
        delta = d * np.exp(errors) if rng.random() < 0.5 else np.abs(d + errors)
        if family == "ratings":  # a scale from 1 to 7
            delta = np.clip(np.ceil(7 * delta / np.quantile(delta, 0.97)), 1, 7)
        if family == "missing pairs":
            delta[rng.random(d.size) < 0.15] = np.nan
        if family == "interval model":
            delta += 0.5
        yield Case(k, delta, family.removesuffix(" model") if family.endswith(" model") else "ordinal")
