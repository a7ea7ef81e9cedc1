"""Putting new objects on a map without moving it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.types import Array
from mdsflow.results.tables import map_frame
from mdsflow.results.variables import best_maps

if TYPE_CHECKING:
    import pandas as pd

_PROBES = 8
_STEPS = 2000


def place_on(result: Any, t: int, delta: Array, labels: Sequence[str]) -> "pd.DataFrame":
    """Return each new object's coordinates and stress, given its row of δ to the old objects.

    The best map's own curve turns δ into disparities. Each object is then fitted alone, so that
    its place does not depend on the others that come with it.
    """
    points = best_maps(result)[t]
    for i, j in np.argwhere(np.isinf(delta) | (delta < 0))[:1]:
        old = result["object"].to_numpy()[j]
        raise InputError(
            f"the dissimilarity between {quoted([labels[i], old])} is {delta[i, j]:g}; it must be finite and not "
            "negative."
        )
    if (scarce := np.count_nonzero(~np.isnan(delta), axis=1) <= t).any():
        raise InputError(
            f"{quoted(np.array(labels)[scarce])}: a place in {t} dimensions needs dissimilarities to {t + 1} old "
            "objects."
        )
    unit = np.abs(points).max()
    low, high = _disparity_bounds(result, t, delta)
    places = np.array([_place(points / unit, *bounds) for bounds in zip(low / unit, high / unit, strict=True)]).reshape(
        -1, t + 1
    )
    return map_frame(places[:, :t] * unit, labels).assign(stress=places[:, t])


def _disparity_bounds(result: Any, t: int, delta: Array) -> tuple[Array, Array]:
    """Read the least and the greatest distance that fits each δ off the Shepard diagram."""
    known, fitted = result["shepard_dissimilarity"].to_numpy(), result["shepard_disparity"].sel(dimensions=t).to_numpy()
    first = np.flatnonzero(np.r_[True, np.diff(known) > 1e-11 * known[1:]])
    levels, low, high = known[first], np.minimum.reduceat(fitted, first), np.maximum.reduceat(fitted, first)
    if result.attrs["model"] == "ratio":
        return (scaled := delta * high[-1] / levels[-1]), scaled
    # Past its ends the curve goes on straight: down to the origin, and up at its overall slope.
    slope = (high[-1] - low[0]) / (levels[-1] - levels[0]) if levels.size > 1 else high[-1] / levels[-1]
    beyond = slope * np.maximum(delta - levels[-1], 0)
    below = np.where(delta < levels[0], max(low[0], 0) * (1 - delta / (levels[0] or 1)), 0)
    return np.interp(delta, levels, low) + beyond - below, np.interp(delta, levels, high) + beyond - below


def _place(points: Array, low: Array, high: Array) -> Array:
    """Descend from several places by Guttman steps with momentum. Return the best place and its stress."""
    known = ~np.isnan(low)
    points, low, high = points[known], low[known], high[known]
    centred, squares = (
        points - points.mean(axis=0),
        np.square(points).sum(axis=1) - np.square(np.maximum(low + high, 0) / 2),
    )
    lateration = np.linalg.lstsq(2 * centred, squares - squares.mean(), rcond=1e-7)[0]
    nearest = points[np.argsort(low, kind="stable")[: _PROBES // 2]]
    probes = np.vstack([lateration, 0.9 * nearest + 0.1 * nearest.mean(axis=0), -nearest[:3]])
    velocity, lengths = np.zeros_like(probes), np.square(points).sum(axis=1)
    for _ in range(_STEPS):
        d = np.sqrt(np.maximum(np.square(probes).sum(axis=1, keepdims=True) + lengths - 2 * probes @ points.T, 1e-18))
        strength = 1 - np.clip(d, low, high) / d
        step = (strength @ points - strength.sum(axis=1, keepdims=True) * probes) / len(points)
        if np.abs(step).max() < 1e-8:
            break
        velocity = step + 0.8 * velocity * ((step * velocity).sum(axis=1, keepdims=True) > 0)
        probes = probes + velocity
    d = np.linalg.norm(probes[:, None] - points, axis=2)
    misfit = np.square(d - np.clip(d, low, high)).sum(axis=1)
    best = misfit.argmin()
    return np.r_[probes[best], np.sqrt(misfit[best] / np.square(d[best]).sum())]
