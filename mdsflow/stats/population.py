"""From the map of a sample to the map of all objects.

Every object is placed against the same anchors, so that equal objects get equal places and no block depends on
another. The anchors are few, which leaves a smooth error in the map's shape. To measure it, a larger set of
objects is placed and then refined together. How those move is regressed on their δ to some anchors, and every
object's place is corrected by that regression.

Placing against the refined positions instead is worse: anchors cancel most of their own sampling error only
where they sit at their own optimum.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.core import sampled
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.types import Array
from mdsflow.core.wording import how_to_exclude
from mdsflow.distances.sources import PairSource
from mdsflow.stats.procrustes import align
from mdsflow.stats.sampling import Stream, random_numbers

if TYPE_CHECKING:
    from mdsflow.solver.extension import Lookup

_REFINING_BLOCKS = 32
_MOMENTUM = 0.7
_LANDMARKS = 64  # the anchors whose δ predict the correction
_RIDGE = 1e-3  # of that regression, as a share of each predictor's variance


class Population(NamedTuple):
    """All the objects of a sampled run."""

    source: PairSource
    drawn: Array  # the sample, in the order of the data, and then the others that are refined
    sample_size: int
    seed: int

    @property
    def sample(self) -> Array:
        """The objects on which the starts compete."""
        return self.drawn[: self.sample_size]

    @property
    def anchors(self) -> Array:
        """The objects against which every one is placed."""
        return self.drawn[: sampled.anchor_count(self.sample_size, len(self.source.labels))]


class AnchorMap(NamedTuple):
    """A map of the sample or of the anchors, in units of the sample's root mean square radius."""

    points: Array
    stress: Array  # one number
    dissimilarity: Array  # of its Shepard diagram
    disparity: Array
    limits: Array  # the least, the mean and the greatest of each landmark's δ
    correction: Array  # the slope on each of those, and last the intercept

    def lookup(self) -> "Lookup":
        """Return its regression, ready for placing."""
        from mdsflow.solver.extension import lookup_of
        from mdsflow.solver.fitted_curve import curve_of

        return lookup_of(curve_of(self.dissimilarity, self.disparity))


class Partners(NamedTuple):
    """Some objects, and their δ to others. Both count within `drawn`."""

    rows: Array
    partners: Array
    delta: Array


def drawn_objects(n: int, sample_size: int, seed: int) -> Array:
    """Return the `drawn` of a population."""
    order = random_numbers(seed, Stream.POPULATION).permutation(n)[: max(sample_size, sampled.REFINED_OBJECTS)]
    order[:sample_size].sort()
    return order


def require_anchored(population: Population, most_dimensions: int) -> None:
    """Refuse objects that have too few known pairs with the anchors to fix a place."""
    source, anchors = population.source, population.anchors
    doubtful = np.arange(len(source.labels)) if source.may_lack_pairs else np.empty(0, int)
    for partners in anchors[: 2 * most_dimensions + 2], anchors:  # a few settle it for nearly all
        known = [np.isfinite(source.block(rows, partners)).sum(axis=1) for rows in _in_blocks(doubtful)]
        doubtful = doubtful[np.concatenate([np.empty(0), *known]) <= most_dimensions]
    if labels := [source.labels[place] for place in doubtful]:
        raise InputError(
            f"{quoted(labels)}: too few dissimilarities to the sample are known to give a place. "
            f"Set `sample: all`, or leave such objects out.\n{how_to_exclude(labels)}."
        )


def refining_pairs(population: Population) -> list[Partners]:
    """Return blocks of the refined objects, each with its own random partners. A large sample needs none."""
    source, drawn = population.source, population.drawn
    if drawn.size == population.anchors.size:
        return []
    rng = random_numbers(population.seed, Stream.PARTNERS)
    blocks = []
    for rows in np.array_split(rng.permutation(drawn.size), _REFINING_BLOCKS):
        partners = rng.permutation(drawn.size)[: sampled.REFINING_PARTNERS]
        blocks.append(Partners(rows, partners, source.block(drawn[rows], drawn[partners])))
    return blocks


def anchor_map(population: Population, of_sample: AnchorMap, blocks: Sequence[Partners]) -> AnchorMap:
    """Return the map of the anchors, with its correction."""
    from mdsflow.solver.extension import place_block

    source, anchors, size = population.source, population.anchors, population.sample_size
    fitted, lookup = of_sample, of_sample.lookup()
    stress = float(fitted.stress)
    if size < anchors.size:
        among = Partners(np.arange(anchors.size), np.arange(anchors.size), source.block(anchors, anchors))
        points = np.vstack([fitted.points, place_block(fitted.points, stress, lookup, among.delta[size:, :size])])
        fitted = fitted._replace(points=_refined(points, stress, lookup, [among], sampled.SETTLING_STEPS))
    if not blocks:
        return fitted

    deltas = (source.block(rows, anchors) for rows in _in_blocks(population.drawn))
    parts = [(place_block(fitted.points, stress, lookup, delta), _to_landmarks(delta).copy()) for delta in deltas]
    placed, landmarks = map(np.vstack, zip(*parts, strict=True))
    refined = _refined(placed, stress, lookup, blocks, sampled.CORRECTING_STEPS)
    centred = placed - placed.mean(axis=0)
    moves = align(centred, refined - refined.mean(axis=0)).points - centred
    limits = np.array([np.nanmin(landmarks, axis=0), np.nanmean(landmarks, axis=0), np.nanmax(landmarks, axis=0)])
    predictors = _predictors(landmarks, limits)
    products = predictors.T @ predictors
    products += _RIDGE * np.diag(products.diagonal())
    return fitted._replace(limits=limits, correction=np.linalg.lstsq(products, predictors.T @ moves)[0])


def placed_block(population: Population, maps: Sequence[AnchorMap], block: int, stop: Array) -> Array:
    """Return a block of objects' positions on the anchors' maps, side by side. The last is padded with NaN."""
    from mdsflow.solver.extension import place_block
    from mdsflow.solver.stopping import raise_if_stopped

    source = population.source
    lookups = [fitted.lookup() for fitted in maps]
    first = block * sampled.BLOCK_OBJECTS
    positions = np.full((sampled.BLOCK_OBJECTS, sum(fitted.points.shape[1] for fitted in maps)), np.nan, np.float32)
    for rows in _in_blocks(np.arange(first, min(first + sampled.BLOCK_OBJECTS, len(source.labels)))):
        raise_if_stopped(stop)
        delta = source.block(rows, population.anchors)
        places = []
        for fitted, lookup in zip(maps, lookups, strict=True):
            placed = place_block(fitted.points, float(fitted.stress), lookup, delta)
            if fitted.correction.size:
                placed += _predictors(_to_landmarks(delta), fitted.limits) @ fitted.correction
            places.append(placed)
        positions[rows - first] = np.hstack(places)
    return positions


def _refined(points: Array, stress: float, lookup: "Lookup", blocks: Sequence[Partners], steps: int) -> Array:
    """Return the points after Guttman steps with momentum, which all take at once."""
    from mdsflow.solver.extension import step_block

    points = points.astype(np.float32)
    velocity = np.zeros_like(points)
    for _ in range(steps):
        velocity *= _MOMENTUM
        for rows, partners, delta in blocks:
            velocity[rows] += step_block(points[partners], stress, lookup, delta, points[rows])
        points += velocity
    return points


def _to_landmarks(to_anchors: Array) -> Array:
    return to_anchors[:, :: math.ceil(to_anchors.shape[1] / _LANDMARKS)]


def _predictors(to_landmarks: Array, limits: Array) -> Array:
    """Return δ to the landmarks, centred and scaled, and a constant. None goes past the range of the regression."""
    least, mean, greatest = limits
    scaled = (np.clip(to_landmarks, least, greatest) - mean) / greatest.max()
    return np.c_[np.nan_to_num(scaled), np.ones(len(scaled))]


def _in_blocks(objects: Array) -> list[Array]:
    return [objects[start : start + sampled.ROWS_AT_ONCE] for start in range(0, objects.size, sampled.ROWS_AT_ONCE)]
