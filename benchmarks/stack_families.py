"""Stacks of known dimensionality, a matrix for each rater, and structureless counterparts.

`FITTING` is what the weights of `mdsflow.stats.stack_rule` were fitted to. `IN_VIEW` guided the choice of its terms.
Nothing was fitted or tuned to `UNSEEN`.
With k = 0, each rater's dissimilarities are independent of every other's.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from table_families import Floats, _between, _scores

Family = Callable[[Generator, int, int, int], Floats]  # from objects, raters and dimensions to raters by pairs

SIZES = {(8, 11): 2, (12, 15): 3, (16, 21): 4, (22, 30): 4}  # ranges of objects, and the most dimensions of each
RATERS = ((5, 12), (13, 100))


class Case(NamedTuple):
    """A stack of raters by objects by objects, and its true dimensionality."""

    name: str
    dimensions: int
    stack: Floats


def cases(families: dict[str, Family], seed: int, dimensions: tuple[int, ...] = (1, 2, 3, 4)) -> Iterator[Case]:
    """Yield a case for each family, range of objects, range of raters and dimensionality."""
    for (name, family), objects, raters, k in product(families.items(), SIZES, RATERS, dimensions):
        if k > SIZES[objects]:
            continue
        rng = np.random.default_rng([seed, crc32(name.encode()), objects[0], raters[0], k])
        n = int(rng.integers(objects[0], objects[1] + 1))
        count = round(_between(rng, *raters))
        stack = np.array([squareform(delta, checks=False) for delta in family(rng, n, count, k)])
        yield Case(f"{name} n={n} raters={count}", k, stack)


def structureless(families: dict[str, Family], seed: int) -> Iterator[Case]:
    """Yield a stack of noise for each family, range of objects and range of raters."""
    return cases(families, seed, (0,))


def _distances(rng: Generator, points: Floats, weights: Floats) -> Floats:
    """Return each rater's distances, with a mean of 1. With no axes they are drawn at random."""
    n, k = points.shape
    if k == 0:
        return rng.gamma(6, 1 / 6, (len(weights), n * (n - 1) // 2))
    distances = np.array([pdist(points * own) for own in weights])
    return distances / distances.mean(axis=1, keepdims=True)


def _noise(rng: Generator, shape: tuple[int, ...], low: float, high: float) -> Floats:
    """Return normal errors, of a size that differs among stacks, and among the raters of one."""
    return rng.standard_normal(shape) * _between(rng, low, high) * rng.lognormal(0, 0.3, (shape[0], 1))


def _own_scales(rng: Generator, delta: Floats) -> Floats:
    """Give each rater a curve, a unit and an origin."""
    each = (len(delta), 1)
    curved = np.maximum(delta, 0) ** rng.lognormal(0, 0.3, each)
    return curved * rng.lognormal(0, 0.5, each) + rng.uniform(0, 1, each)


def _with_gaps(rng: Generator, delta: Floats, share: float) -> Floats:
    """Drop pairs at random, but leave each to at least one rater."""
    missing = rng.random(delta.shape) < share
    missing[rng.integers(len(delta), size=delta.shape[1]), np.arange(delta.shape[1])] = False
    return np.where(missing, np.nan, delta)


# Families that the weights were fitted to.


def weighted_axes(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """The model of INDSCAL, with errors in proportion to the distances."""
    distances = _distances(rng, _scores(rng, n, k), rng.uniform(0.2, 1, (raters, k)))
    return distances * np.exp(_noise(rng, distances.shape, 0.05, 0.35))


def rating_scales(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Ratings in 5 to 9 steps, which each rater spaces in a way of their own."""
    distances = _distances(rng, rng.random((n, k)), rng.lognormal(0, 0.3, (raters, k)))
    felt = _own_scales(rng, distances + _noise(rng, distances.shape, 0.1, 0.45))
    felt -= felt.min(axis=1, keepdims=True)
    return 1 + np.round(felt / felt.max(axis=1, keepdims=True) * rng.integers(4, 9))


def minority(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """The last axis matters to a fifth to two fifths of the raters, and to at least two."""
    weights = rng.uniform(0.5, 1, (raters, k))
    if k > 1:
        weights[max(round(raters * rng.uniform(0.2, 0.4)), 2) :, -1] *= rng.uniform(0, 0.2)
    distances = _distances(rng, rng.standard_normal((n, k)), weights)
    return _own_scales(rng, distances + _noise(rng, distances.shape, 0.05, 0.25))


def incomplete(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Each rater lacks up to half of the pairs."""
    distances = _distances(rng, _scores(rng, n, k), rng.lognormal(0, 0.35, (raters, k)))
    delta = _own_scales(rng, distances + _noise(rng, distances.shape, 0.05, 0.3))
    return _with_gaps(rng, delta, rng.uniform(0.1, 0.5))


def specialists(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Most raters go by one or two of the axes, and with little error."""
    shares = rng.dirichlet(np.full(k, 0.7), raters) if k else np.empty((raters, 0))
    distances = _distances(rng, rng.uniform(-1, 1, (n, k)), np.sqrt(shares))
    return np.abs(distances + _noise(rng, distances.shape, 0.01, 0.2))


FITTING: dict[str, Family] = {
    "weighted axes": weighted_axes,
    "rating scales": rating_scales,
    "minority": minority,
    "incomplete": incomplete,
    "specialists": specialists,
}


# Families that were in view when the terms were chosen. No weight was fitted to them.


def arrangements(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Each rater misplaces the objects, in their own axes and in two more, so that the errors are geometry."""
    points = np.pad(_scores(rng, n, k), ((0, 0), (0, 2)))
    weights = np.pad(rng.uniform(0.4, 1.2, (raters, k)), ((0, 0), (0, 2)))
    error = _between(rng, 0.1, 0.4)
    return np.array([pdist(points * own + rng.normal(0, error, points.shape)) for own in weights])


def rankings(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Raters put the pairs in order, under errors with heavy tails."""
    distances = _distances(rng, _scores(rng, n, k), rng.gamma(5, 0.2, (raters, k)))
    return rankdata(distances + rng.standard_t(3, distances.shape) * _between(rng, 0.05, 0.25), axis=1)


def careless(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Sliders from 0 to 100 that saturate, on which a fifth of the raters answer at random."""
    distances = _distances(rng, rng.random((n, k)), rng.uniform(0.4, 1, (raters, k)))
    felt = np.maximum(distances + _noise(rng, distances.shape, 0.08, 0.3), 0)
    delta = np.round(100 * (1 - np.exp(-felt * rng.uniform(0.6, 1.6, (raters, 1)))))
    delta[: raters // 5] = rng.integers(0, 101, delta[: raters // 5].shape)
    return delta


def schools(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Each school of raters favours one axis, and each rater was not shown up to a quarter of the objects."""
    weights = np.full((raters, k), rng.uniform(0.2, 0.5))
    if k:
        weights[np.arange(raters), np.arange(raters) % k] = 1
    distances = _distances(rng, rng.standard_normal((n, k)), weights)
    delta = distances * np.exp(_noise(rng, distances.shape, 0.08, 0.3)) * rng.uniform(3, 10, (raters, 1))
    unseen = rng.random((raters, n)) < rng.uniform(0, 0.25)
    unseen[0] = False
    i, j = np.triu_indices(n, 1)
    return np.where(unseen[:, i] | unseen[:, j], np.nan, delta)


def shells(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Objects on a circle or a sphere, as colours are, rated from 1 to 7."""
    points = rng.standard_normal((n, k))
    if k > 1:
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    distances = _distances(rng, points, rng.uniform(0.3, 1, (raters, k)))
    felt = 3.5 * (distances + _noise(rng, distances.shape, 0.08, 0.35)) + rng.normal(0.5, 0.5, (raters, 1))
    return np.clip(np.round(felt), 1, 7)


IN_VIEW: dict[str, Family] = {
    "arrangements": arrangements,
    "rankings": rankings,
    "careless": careless,
    "schools": schools,
    "shells": shells,
}


# Families that nothing was fitted or tuned to.


def categories(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Objects in loose groups at the corners of a simplex, judged by magnitude estimation."""
    corners = np.linalg.svd(np.eye(k + 1) - 1 / (k + 1))[0][:, :k]
    points = corners[np.arange(n) % (k + 1)] + rng.normal(0, 0.2, (n, k))
    distances = _distances(rng, points, rng.lognormal(0, 0.4, (raters, k)))
    felt = distances ** rng.uniform(0.6, 1.3, (raters, 1)) * np.exp(_noise(rng, distances.shape, 0.1, 0.4))
    return felt * rng.choice([1, 10, 100], (raters, 1))


def likenesses(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Similarities that decay exponentially with distance, rated from 0 to 20 and reversed."""
    distances = _distances(rng, rng.uniform(-1, 1, (n, k)), rng.beta(3, 2, (raters, k)))
    alike = np.exp(-distances * rng.uniform(0.7, 1.5, (raters, 1))) + _noise(rng, distances.shape, 0.03, 0.12)
    return 20 - np.clip(np.round(20 * alike), 0, 20)


def booklets(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """Each rater gets one of three booklets with two thirds of the pairs."""
    distances = _distances(rng, _scores(rng, n, k), rng.uniform(0.3, 1.3, (raters, k)))
    delta = np.abs(distances + _noise(rng, distances.shape, 0.08, 0.3)) + rng.uniform(0, 2, (raters, 1))
    left_out = rng.permutation(delta.shape[1]) % 3 == np.arange(raters)[:, None] % 3
    return np.where(left_out, np.nan, delta)


def experts(rng: Generator, n: int, raters: int, k: int) -> Floats:
    """A third of the raters use all axes with care. The rest are noisy, and use each further axis half as much."""
    is_expert = np.arange(raters)[:, None] % 3 == 0
    weights = np.where(is_expert, 1, 0.5 ** np.arange(k)) * rng.uniform(0.7, 1.3, (raters, k))
    distances = _distances(rng, rng.standard_normal((n, k)), weights)
    return np.abs(distances + _noise(rng, distances.shape, 0.05, 0.2) * np.where(is_expert, 1, 2))


UNSEEN: dict[str, Family] = {
    "categories": categories,
    "likenesses": likenesses,
    "booklets": booklets,
    "experts": experts,
}
