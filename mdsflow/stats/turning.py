"""Turning a map to a target that may have other dimensions, and laying the target over it."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.stats.procrustes import correlation_of


class Turn(NamedTuple):
    """How a map and a target meet. The map keeps its centre and its units."""

    rotation: Array  # orthogonal: the map times this is the turned map
    places: Array  # of the target, shifted and scaled to lie over the turned map
    correlation: float  # of Procrustes, with zeros on the axes that either lacks


def turn_to(target: Array, points: Array, *, may_rotate: bool) -> Turn:
    """Match a map with a target that has the same rows, by least squares.

    A target with more axes is seen from the side that is most like the map. If the map may not rotate, the target does.
    """
    t = points.shape[1]
    centre = points.mean(axis=0)
    centred = points - centre
    target = target / np.abs(target).max()
    target = target - target.mean(axis=0)
    if not centred.any():  # a collapsed map can have all these objects on one point
        return Turn(np.eye(t), points, 0.0)

    into_target, overlap = _nearest_orthogonal(centred.T @ target)
    places = centre + overlap / np.square(target).sum() * target @ into_target.T
    rotation = _completed(into_target, centred) if may_rotate else np.eye(t)
    return Turn(rotation, places @ rotation, correlation_of(centred, target))


def _nearest_orthogonal(matrix: Array) -> tuple[Array, float]:
    """Return the nearest matrix with orthonormal rows or columns, and the sum of the singular values."""
    left, singular_values, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right, float(singular_values.sum())


def _completed(into_target: Array, centred: Array) -> Array:
    """Return the rotation whose axes are the target's first ones. Any further axes are principal axes."""
    t, target_axes = into_target.shape
    if target_axes >= t:
        return _nearest_orthogonal(into_target[:, :t])[0]
    free = np.linalg.svd(into_target)[0][:, target_axes:]
    spread = centred @ free / np.abs(centred).max()
    further = free @ np.linalg.eigh(spread.T @ spread)[1][:, ::-1]
    largest = np.abs(further).argmax(axis=0)
    further *= np.sign(further[largest, np.arange(largest.size)])  # each points as the axis that it is nearest to
    return np.hstack([into_target, further])
