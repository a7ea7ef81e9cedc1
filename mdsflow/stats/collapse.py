"""Maps that reach a low stress by collapsing.

Where groups are fully separate, or one object is far from all the rest, the monotone curve can become a step.
Distances within the groups then shrink towards 0, and stress with them, whatever the data within them say.
Tight clumps alone are no collapse: replicates belong together, and many clumps still make a map.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mdsflow.core.condensed import pair_count
from mdsflow.core.errors import quoted
from mdsflow.core.types import Array

# Set by hand, between the collapsed and the sound cases of tests/test_collapse.py.
_LEAST_SQUEEZE = 4.0
_LEAST_GAP = 2.5  # between the clumps' centres, in units of the widest clump's radius
_ONE_POINT = 0.02  # of the distance between clumps: about the width of a marker in a figure
_MANY_PAIRS = 0.25  # the share that must lie within clumps, if there are clumps enough to make a map
_FEW_OBJECTS = 0.25  # up to this share of the objects "stand apart"; more are groups of their own
_MOSTLY_TIED = 0.8  # of the pairs between clumps
_MOST_CLUMPS = 50
_LISTED_GROUPS = 8


class ShepardSample(NamedTuple):
    """Pairs evenly spaced in the order of δ, from the least to the greatest."""

    i: Array
    j: Array
    delta: Array
    distance: Array


class Collapse(NamedTuple):
    """How a map collapsed."""

    clump: Array  # of each object, numbered from the largest
    spread: float  # the map's typical distance within clumps, over that between them
    squeeze: float  # how many times larger that ratio is in the data; about 1 if the data are as extreme

    @property
    def on_points(self) -> bool:
        """Whether each clump looks like one point."""
        return self.spread < _ONE_POINT

    @property
    def squeezed(self) -> bool:
        """Whether the model drew the clumps much tighter than the data warrant."""
        return self.squeeze >= _LEAST_SQUEEZE

    @property
    def ratio_helps(self) -> bool:
        """Whether a map without the squeeze would be sound. Beside a very distant object the rest stay one point."""
        stays_one_point = self.apart.size > 0 and self.spread * self.squeeze < _ONE_POINT
        return self.squeezed and not stays_one_point

    @property
    def apart(self) -> Array:
        """The objects that stand apart from all the rest."""
        return standing_apart(self.clump)


def standing_apart(clump: Array) -> Array:
    """Return the few objects outside the largest clump, or none if they are many."""
    outside = np.flatnonzero(clump > 0)
    return outside if outside.size <= _FEW_OBJECTS * clump.size else outside[:0]


def find_collapse(points: Array, sample: ShepardSample, *, is_sparse: bool = False) -> Collapse | None:
    """Return how a map collapsed, or None if it is sound. It serves every model, `ratio` too.

    Of several nested collapses the finest is returned, so that all outliers are named at once.
    The pairs of a sparse list may all be near neighbours, and so do not tell how wide a clump is.
    """
    found = None
    for clump in _partitions(points):
        within = clump[sample.i] == clump[sample.j]
        if within.all() or not sample.delta[within].any():  # duplicates belong on one point
            continue
        spread = _within_to_between(sample.distance, within)
        squeeze = _within_to_between(sample.delta, within) / max(spread, np.finfo(float).eps)
        if is_sparse:
            spread = _spread_over_all_pairs(points, clump)
        collapse = Collapse(_largest_first(clump), spread, squeeze)
        dwarfed = collapse.on_points and collapse.apart.size > 0
        if dwarfed or (collapse.squeezed and _little_is_left(clump, within, sample.delta, points.shape[1])):
            found = collapse
    return found


def describe_collapse(collapse: Collapse, labels: Sequence[str]) -> str:
    """Return a clause that says what happened to which objects."""
    squeezed = f"drawn {collapse.squeeze:.0f} times closer together than their dissimilarities warrant"
    apart = [labels[place] for place in collapse.apart]
    if apart:
        verb = "stands" if len(apart) == 1 else "stand"
        fate = "fall on one point" if collapse.on_points else f"are {squeezed}"
        return f"{quoted(apart, 20)} {verb} far from the other {len(labels) - len(apart):,} objects, which {fate}"

    count = int(collapse.clump.max()) + 1
    groups = [
        quoted([labels[place] for place in np.flatnonzero(collapse.clump == number).tolist()], 8)
        for number in range(min(count, _LISTED_GROUPS))
    ]
    if count > _LISTED_GROUPS:
        groups.append("and more")
    if collapse.on_points:
        return f"the objects fall on {count} points, one for each of these groups: {'; '.join(groups)}"
    return f"the objects of each of these {count} groups are {squeezed}: {'; '.join(groups)}"


def _partitions(points: Array) -> Iterator[Array]:
    """Yield each way in which the map falls into clumps, the coarsest first.

    This is farthest-first traversal: the object farthest from all centres becomes the next centre. Once every
    clump has its centre, the distance to the farthest object drops sharply.
    """
    points = points / (np.abs(points).max() or 1)
    to_centre = np.linalg.norm(points - points[0], axis=1)
    clump = np.zeros(len(points), np.int64)
    point_radius = _ONE_POINT * to_centre.max()
    for number in range(1, min(_MOST_CLUMPS, len(points) - 1)):
        separation = to_centre.max()
        if separation == 0:
            return
        to_newest = np.linalg.norm(points - points[to_centre.argmax()], axis=1)
        clump = np.where(to_newest < to_centre, number, clump)
        to_centre = np.minimum(to_centre, to_newest)
        radius = to_centre.max()
        # Outliers at every scale leave no gap, so the first partition into points counts too.
        if separation >= _LEAST_GAP * radius or radius < point_radius <= separation:
            yield clump


def _within_to_between(values: Array, within: Array) -> float:
    """Return the ratio of the root mean squares."""
    squares = np.square(values / values.max())
    return float(np.sqrt(squares[within].mean() / max(squares[~within].mean(), np.finfo(float).eps)))


def _spread_over_all_pairs(points: Array, clump: Array) -> float:
    """Return `_within_to_between` of all the map's distances. Among m points, Σ d² is m times their sum of squares."""
    points = points / np.abs(points).max()
    members = [points[clump == number] for number in np.unique(clump)]
    pairs = sum(pair_count(len(part)) for part in members)
    squares = sum(len(part) ** 2 * part.var(axis=0).sum() for part in members)
    between = (len(points) ** 2 * points.var(axis=0).sum() - squares) / (pair_count(len(points)) - pairs)
    return float(np.sqrt(squares / pairs / between))


def _little_is_left(clump: Array, within: Array, delta: Array, t: int) -> bool:
    """Tell whether the pairs between clumps are too few, or too alike, for the map to rest on them.

    Up to t + 2 points in t dimensions can give nearly any order of their distances.
    """
    _, ties = np.unique(delta[~within], return_counts=True)
    too_few_clumps = clump.max() + 1 <= t + 2
    return bool(within.mean() >= _MANY_PAIRS or too_few_clumps or ties.max() >= _MOSTLY_TIED * ties.sum())


def _largest_first(clump: Array) -> Array:
    by_size = np.argsort(-np.bincount(clump), kind="stable")
    return np.argsort(by_size)[clump]
