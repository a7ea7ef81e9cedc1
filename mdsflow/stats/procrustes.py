"""Procrustes analysis: comparing maps of the same objects, up to shifting, scaling, rotating and mirroring."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array

# Maps are the same if their residual is under this share of their size. vegan's RMSE loosens as n grows.
SAME_MAP_RESIDUAL = 0.05


class Alignment(NamedTuple):
    """One map laid over a target by least squares."""

    points: Array  # the map after rotating and scaling
    rotation: Array  # orthogonal, so it may also mirror
    scale: float


def align(target: Array, other: Array) -> Alignment:
    """Rotate and scale `other` to lie as near as it can to `target`. Both are centred, and of one shape."""
    left, singular_values, right = np.linalg.svd(other.T @ target)
    scale = singular_values.sum() / np.square(other).sum()
    return Alignment(scale * other @ left @ right, left @ right, scale)


def correlation_of(one: Array, other: Array) -> float:
    """Return the Procrustes correlation of two centred maps."""
    one = one / np.abs(one).max()
    other = other / np.abs(other).max()
    return float(np.linalg.norm(one.T @ other, "nuc") / (np.linalg.norm(one) * np.linalg.norm(other)))


def count_same_maps(maps: Array, best: int) -> int:
    """Count the centred maps, an array over (start, object, axis), that match the best one."""
    least_correlation = np.sqrt(1 - SAME_MAP_RESIDUAL**2)
    maps = maps / np.abs(maps[best]).max()
    norms = np.sqrt(np.einsum("sia,sia->s", maps, maps))
    cross_products = np.matmul(maps.transpose(0, 2, 1), maps[best]) / (norms * norms[best])[:, None, None]

    # The correlation lies between the sum of the diagonal's sizes and that of the rows' lengths.
    # Maps stand on their principal axes, so these bounds are close, and few maps need an SVD.
    diagonals = np.einsum("saa->sa", cross_products)
    match_mirrored = np.abs(diagonals).sum(axis=1) > least_correlation
    may_match = np.linalg.norm(cross_products, axis=2).sum(axis=1) > least_correlation
    singular_values = np.linalg.svd(cross_products[may_match & ~match_mirrored], compute_uv=False)
    match_rotated = singular_values.sum(axis=1) > least_correlation
    return int(match_mirrored.sum() + match_rotated.sum())
