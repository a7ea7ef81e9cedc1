"""Cross-validation over pairs: fit nine tenths of them, and predict the ranks of the rest from the map.

Errors are shares of the variance of the ranks of δ. Held-out stress would be the wrong score: it
falls with every dimension even on noise. Ranks serve every model, and outliers cannot sway them.
"""

import numpy as np

from mdsflow.core import evidence
from mdsflow.core.condensed import map_distances
from mdsflow.core.types import Array, Dissimilarities, Method
from mdsflow.solver.problem import fit, prepare
from mdsflow.stats.sampling import Stream, random_numbers
from mdsflow.stats.scored_pairs import scored_pairs, standardised

_SCORED_PAIRS = 10_000  # of each fold, which gives its error to about 1%
_CURVE_PAIRS = 3_000  # to which the curve from distances to ranks is fitted
_CURVE_TERMS = 6
_RIDGE = 1e-9  # keeps the curve finite where the distances take few values


class Folds:
    """The folds of a sample. Every dimensionality gets the same."""

    def __init__(self, sample: Dissimilarities, method: Method) -> None:
        self._sample = sample
        self._method = method
        # The known pairs in random order. Fold f holds out every tenth from place f.
        self._order = random_numbers(method.seed, Stream.FOLDS).permutation(np.flatnonzero(sample.known()))
        self._scored = scored_pairs(sample, self._order[: evidence.FOLDS * _SCORED_PAIRS])

    def error(self, t: int, fold: int, stop: Array) -> Array:
        """Return one fold's held-out error in t dimensions, in a few slices of its pairs."""
        points = self._map_without(fold, t, stop)
        pairs = self._scored
        ranks = standardised(pairs.rank, pairs.weight)
        is_held_out = np.arange(ranks.size) % evidence.FOLDS == fold
        training = np.flatnonzero(~is_held_out)[:_CURVE_PAIRS]
        seen = map_distances(points, pairs.i[training], pairs.j[training])
        unseen = map_distances(points, pairs.i[is_held_out], pairs.j[is_held_out])

        ordered = np.sort(seen)
        curve = _least_squares(_powers(ordered, seen), ranks[training], pairs.weight[training])
        errors = np.square(ranks[is_held_out] - _powers(ordered, unseen) @ curve) * pairs.weight[is_held_out]
        return np.array([errors[part :: evidence.SLICES].mean() for part in range(evidence.SLICES)])

    def _map_without(self, fold: int, t: int, stop: Array) -> Array:
        delta = self._sample.delta.copy()
        delta[self._order[fold :: evidence.FOLDS]] = np.nan
        starts = [1, 2, 3] if len(self._sample.labels) <= evidence.FEW_OBJECTS else [0, 1]
        fits = fit(prepare(self._sample._replace(delta=delta), self._method, stop), t, starts, stop, attempts=1)
        points = fits.coordinates[fits.stress.argmin()]
        return points / np.abs(points).max()


def _powers(ordered: Array, distances: Array) -> Array:
    """Return the terms of a polynomial in each distance's rank among the ordered ones."""
    below, up_to = np.searchsorted(ordered, distances), np.searchsorted(ordered, distances, "right")
    share_below = (below + up_to) / (2 * ordered.size)  # ties count half
    return np.vander(2 * share_below - 1, _CURVE_TERMS, increasing=True)


def _least_squares(powers: Array, ranks: Array, weight: Array) -> Array:
    weighted = powers.T * weight
    return np.linalg.solve(weighted @ powers + _RIDGE * len(powers) * np.eye(_CURVE_TERMS), weighted @ ranks)
