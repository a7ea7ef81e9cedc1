"""From the maps of resamples to each object's region."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.resampling import COVERAGE, ORDINAL_EXCESS
from mdsflow.core.types import Array, Method
from mdsflow.stats.sampling import Stream, random_numbers

_INFLUENCE_DRAWS = 1_000  # the most from which the units' influence is estimated, which bounds its memory
_UNITS_AT_ONCE = 2_000


class Regions(NamedTuple):
    """The regions of one map."""

    covariance: Array  # over (object, axis, axis)
    degrees_of_freedom: float


def drawn_units(units: int, seed: int, item: int) -> Array:
    """Return the variables or raters of one resample: as many as there are, drawn with replacement."""
    return random_numbers(seed, Stream.RESAMPLE, item).integers(units, size=units)


def times_drawn(units: int, seed: int, resamples: int) -> Array:
    """Return how often each of the first resamples holds each unit."""
    items = range(min(resamples, _INFLUENCE_DRAWS))
    return np.array([np.bincount(drawn_units(units, seed, item), minlength=units).astype(np.uint8) for item in items])


def squared_radius(t: int) -> float:
    """Return the value of e' C⁻¹ e on the edge of a region in t dimensions: chi-squared's 95% point."""
    from scipy.special import chdtri

    return float(chdtri(t, 1 - COVERAGE))


def regions_of(points: Array, refits: Array, times: Array, method: Method, *, of_raters: bool) -> Regions:
    """Return the regions around a centred map, from its refits over (resample, object, axis) and `times_drawn`.

    Each rater sees the whole map, so their errors average out, and the refits' covariance is enough. A variable
    sees it from one side, so a map of some is biased, and there errors are measured from the map itself.
    A refit that lacks an object says only that it lies somewhere among the others.
    """
    is_indscal = method.combine == "indscal"
    size = np.abs(points).max()
    points = points / size
    errors = aligned(points, refits, may_rotate=not is_indscal) - points
    is_lacking = np.isnan(errors[..., 0])
    errors[is_lacking] = 0
    if of_raters:
        errors -= errors.mean(axis=0)
    anywhere = points[:, :, None] * points[:, None] + points.T @ points / len(points)
    mean_square = _sums_of_products(errors) / len(errors) + is_lacking.mean(axis=0)[:, None, None] * anywhere

    units = times.shape[1]
    freedom = _degrees_of_freedom(errors[: len(times)], times)
    widening = units / (units - 1) * _hotelling(points.shape[1], freedom) / squared_radius(points.shape[1])
    if of_raters and method.model == "ordinal" and not is_indscal:
        widening /= ORDINAL_EXCESS
    return Regions(mean_square * widening * size**2, freedom)


def aligned(target: Array, maps: Array, *, may_rotate: bool) -> Array:
    """Shift, scale and perhaps rotate each map onto the target, by least squares over its objects that are not NaN."""
    is_placed = ~np.isnan(maps[..., :1])
    placed = np.maximum(is_placed.sum(axis=1, keepdims=True), 1)
    maps = np.where(is_placed, maps, 0).astype(float)
    maps = (maps - maps.sum(axis=1, keepdims=True) / placed) * is_placed
    if may_rotate:
        left, _, right = np.linalg.svd(maps.transpose(0, 2, 1) @ target)
        maps = maps @ (left @ right)
    with np.errstate(invalid="ignore"):  # a map with no objects stays NaN
        scale = np.einsum("ria,ia->r", maps, target) / np.einsum("ria,ria->r", maps, maps)
    centre = (target * is_placed).sum(axis=1, keepdims=True) / placed
    return np.where(is_placed, maps * scale[:, None, None] + centre, np.nan)


def _sums_of_products(errors: Array) -> Array:
    return errors.transpose(1, 2, 0) @ errors.transpose(1, 0, 2)


def _degrees_of_freedom(errors: Array, times: Array) -> float:
    """Return Satterthwaite's degrees of freedom of the covariances: few, if a few units do most to move each object.

    A unit's influence on an object is the slope of the object's place on how often the unit was drawn. Its squared
    length h, in the metric of the covariance, is its leverage. For m normal units, Σ h² is about t (t + 2) / m.
    """
    draws, units = times.shape
    t = errors.shape[2]
    errors = errors - errors.mean(axis=0)
    variances, axes = np.linalg.eigh(_sums_of_products(errors) / (draws - 1))
    varies = variances > np.finfo(float).eps * variances[:, -1:]
    deviations = np.sqrt(np.where(varies, variances, np.inf))
    whitened = (errors.transpose(1, 0, 2) @ (axes / deviations[:, None])).transpose(0, 2, 1)

    squares = 0.0
    for first in range(0, units, _UNITS_AT_ONCE):
        influence = whitened @ times[:, first : first + _UNITS_AT_ONCE].astype(float) / (draws - 1)
        leverage = np.square(influence).sum(axis=1)
        squares += np.square(leverage).sum(axis=1).mean()
    by_chance = units / (draws - 1) ** 2  # what units with no influence would show
    inverse = max(squares / (t * (t + 2)) - by_chance, 1 / (min(units, draws) - 1))
    return max(1 / inverse, t + 1)


def _hotelling(t: int, freedom: float) -> float:
    """Return the 95% point of Hotelling's T²."""
    from scipy.special import fdtri

    return float(freedom * t / (freedom - t + 1) * fdtri(t, freedom - t + 1, COVERAGE))
