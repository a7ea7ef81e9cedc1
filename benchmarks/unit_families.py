"""Fixed objects, measured on variables or by raters that can be drawn afresh.

The correction in `mdsflow.stats.regions` and the starts of a refit were chosen on `TUNING`.
Nothing was tuned on `UNSEEN`.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from mdsflow.config.settings import Input
from mdsflow.core.types import Parsed, Tree
from mdsflow.distances.convert import source_of
from mdsflow.distances.sources import PairSource
from mdsflow.distances.stacks import StackSource

Floats = NDArray[np.float64]
Family = Callable[[Generator, Floats], PairSource]  # from the objects' true places, of unit variance, to fresh data


def counts(species: int, distance: str = "braycurtis", transform: tuple[str, ...] = (), spread: float = 0.8) -> Family:
    """Poisson counts of species with bell-shaped responses, whose log abundances have this spread."""

    def family(rng: Generator, places: Floats) -> PairSource:
        return _table(rng.poisson(_responses(rng, places, species, spread)), distance, transform)

    return family


def overdispersed(species: int, distance: str, transform: tuple[str, ...] = ()) -> Family:
    """Negative binomial counts, of which a fifth go unrecorded."""

    def family(rng: Generator, places: Floats) -> PairSource:
        means = _responses(rng, places, species, 1.0)
        recorded = rng.random(means.shape) > 0.2
        return _table(rng.negative_binomial(3, 3 / (3 + means)) * recorded, distance, transform)

    return family


def reads(taxa: int, distance: str, transform: tuple[str, ...] = ()) -> Family:
    """2,000 reads of each object, among taxa whose log abundances are linear in its place."""

    def family(rng: Generator, places: Floats) -> PairSource:
        shares = np.exp(rng.normal(0, 1, taxa) + 0.8 * _scales(rng, places, taxa, 0.5))
        return _table(rng.multinomial(2000, shares / shares.sum(axis=1, keepdims=True)), distance, transform)

    return family


def ratings(items: int, distance: str = "euclidean", noise: float = 0.6) -> Family:
    """Seven-point scales, each along a random direction."""

    def family(rng: Generator, places: Floats) -> PairSource:
        return _table(np.clip(np.round(4 + 1.2 * _scales(rng, places, items, noise)), 1, 7), distance)

    return family


def measurements(variables: int, distance: str, gaps: float = 0.0) -> Family:
    """Noise with heavy tails, in unequal units, with this share of the cells empty."""

    def family(rng: Generator, places: Floats) -> PairSource:
        table = _scales(rng, places, variables, 0) + 0.4 * rng.standard_t(4, (len(places), variables))
        table[rng.random(table.shape) < gaps] = np.nan
        return _table(table * rng.lognormal(0, 0.3, variables), distance)

    return family


def tips(species: int, distance: str, heritable: float = 0.0) -> Family:
    """Counts of the tips of a random tree. A `heritable` share of the variance of their optima follows the tree."""

    def family(rng: Generator, places: Floats) -> PairSource:
        tree = _random_tree(rng, species)
        steps = rng.standard_normal((len(tree.labels), places.shape[1])) * np.sqrt(tree.lengths)[:, None]
        for node, parent in enumerate(tree.parents[1:], 1):
            steps[node] += steps[parent]
        inherited = steps[[bool(label) for label in tree.labels]]
        inherited = (inherited - inherited.mean(axis=0)) / inherited.std(axis=0)
        optima = np.sqrt(heritable) * inherited + np.sqrt(1 - heritable) * rng.standard_normal(inherited.shape)
        return _table(rng.poisson(0.3 * _responses(rng, places, species, 0.8, 1.3 * optima)), distance, tree=tree)

    return family


def raters(count: int, noise: float = 0.2, stretch: float = 0.25) -> Family:
    """Raters who stretch the axes, and judge each pair with a proportional error."""

    def family(rng: Generator, places: Floats) -> PairSource:
        stack = _stretched(rng, places, count, stretch)
        return _stack(stack * rng.lognormal(0, noise, stack.shape), len(places))

    return family


def misplacing_raters(count: int, gaps: float = 0.0) -> Family:
    """Raters who each misplace the objects, some far more than others, answer from 1 to 9, and skip some pairs."""

    def family(rng: Generator, places: Floats) -> PairSource:
        errors = 0.3 * rng.lognormal(0, 0.4, (count, 1, 1)) * rng.standard_normal((count, *places.shape))
        stack = np.array([pdist(places + error) for error in errors])
        stack = np.clip(np.round(1 + 3.5 * stack / stack.mean() + rng.normal(0, 0.6, stack.shape)), 1, 9)
        stack[rng.random(stack.shape) < gaps] = np.nan
        return _stack(stack, len(places))

    return family


def sorters(count: int) -> Family:
    """Raters who sort the objects into three to six piles."""

    def family(rng: Generator, places: Floats) -> PairSource:
        stack = []
        for _ in range(count):
            seen = places + rng.normal(0, 0.4, places.shape)
            centres = rng.standard_normal((rng.integers(3, 7), 1, places.shape[1]))
            piles = np.square(seen - centres).sum(axis=2).argmin(axis=0)
            stack.append(pdist(piles[:, None], "hamming"))
        return _stack(np.array(stack), len(places))

    return family


def _responses(rng: Generator, places: Floats, species: int, spread: float, optima: Floats | None = None) -> Floats:
    if optima is None:
        optima = rng.uniform(-2.3, 2.3, (species, places.shape[1]))
    squares = np.square(places[:, None] - optima).sum(axis=2)
    return rng.lognormal(2.5, spread, species) * np.exp(-squares / (1.5 * places.shape[1]))


def _scales(rng: Generator, places: Floats, count: int, noise: float) -> Floats:
    n, t = places.shape
    return places @ rng.standard_normal((t, count)) / np.sqrt(t) + noise * rng.standard_normal((n, count))


def _stretched(rng: Generator, places: Floats, count: int, stretch: float) -> Floats:
    return np.array([pdist(places * weights) for weights in rng.lognormal(0, stretch, (count, places.shape[1]))])


def _random_tree(rng: Generator, tip_count: int) -> Tree:
    parents, labels = [], []
    waiting = [(-1, tip_count)]
    while waiting:
        parent, below = waiting.pop()
        node = len(parents)
        parents.append(parent)
        labels.append(f"t{node}" if below == 1 else "")
        if below > 1:
            left = int(rng.integers(1, below))
            waiting += [(node, left), (node, below - left)]
    return Tree(np.array(parents), np.r_[0, rng.exponential(1, len(parents) - 1)], tuple(labels))


def _names(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _table(values: Floats, distance: str, transform: tuple[str, ...] = (), tree: Tree | None = None) -> PairSource:
    columns = tuple(filter(None, tree.labels)) if tree else _names(values.shape[1])
    parsed = Parsed("table", _names(len(values)), values.astype(float), columns, tree=tree)
    return source_of(parsed, Input(path=Path(), distance=distance, transform=transform))


def _stack(stack: Floats, objects: int) -> PairSource:
    return StackSource(_names(objects), _names(len(stack)), stack)


TUNING = {
    "counts, 30 species": counts(30),
    "counts, 60 species": counts(60),
    "counts, 60, uneven": counts(60, spread=1.3),
    "counts, 60, sqrt": counts(60, transform=("sqrt",)),
    "counts, 150 species": counts(150),
    "reads, 80, proportions": reads(80, "braycurtis", ("proportions",)),
    "overdispersed, 50, Hellinger": overdispersed(50, "hellinger"),
    "reads, 200, Jensen-Shannon": reads(200, "jensenshannon"),
    "ratings, 12 items": ratings(12),
    "ratings, 25 items": ratings(25),
    "ratings, 60 items": ratings(60),
    "10 raters": raters(10),
    "20 raters": raters(20),
    "30 raters": raters(30),
    "10 raters, alike": raters(10, 0.3, 0),
    "30 raters, alike": raters(30, 0.3, 0),
}
UNSEEN = {
    "overdispersed, 50, Wisconsin": overdispersed(50, "braycurtis", ("sqrt", "wisconsin")),
    "presence, 80, Jaccard": overdispersed(80, "jaccard"),
    "overdispersed, 40, Bray-Curtis": overdispersed(40, "braycurtis"),
    "ratings, 20, Manhattan": ratings(20, "cityblock", 1.0),
    "ratings, 40, correlation": ratings(40, "correlation"),
    "measurements, 15, Gower, gaps": measurements(15, "gower", 0.1),
    "measurements, 7": measurements(7, "seuclidean"),
    "12 raters, 1 to 9": misplacing_raters(12),
    "25 raters, 1 to 9, gaps": misplacing_raters(25, 0.3),
    "30 sorters": sorters(30),
    "5 raters": raters(5),
    "100 tips, weighted UniFrac": tips(100, "weighted_unifrac"),
    "100 tips, UniFrac": tips(100, "unifrac"),
    "100 related tips, weighted UniFrac": tips(100, "weighted_unifrac", 0.7),
    "100 related tips, UniFrac": tips(100, "unifrac", 0.7),
}
