"""Comparing maps, up to shifting, scaling, turning and mirroring."""

from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.types import Array

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

SAME_MAP = 0.05  # a residual relative to the map's size; vegan's RMSE loosens as n grows


def count_same_maps(maps: Array, best: int) -> int:
    """Count the centred maps that match the best one."""
    maps = maps / np.abs(maps[best]).max()
    sizes = np.sqrt(np.einsum("sia,sia->s", maps, maps))
    products = np.matmul(maps.transpose(0, 2, 1), maps[best]) / (sizes * sizes[best])[:, None, None]
    # Maps stand on their principal axes, so most that match do so without turning.
    least = np.sqrt(1 - SAME_MAP**2)
    matched = np.abs(np.einsum("saa->sa", products)).sum(axis=1) > least
    return int(matched.sum() + (np.linalg.svd(products[~matched], compute_uv=False).sum(axis=1) > least).sum())


def correlation_of(one: Array, other: Array) -> float:
    """Return the Procrustes correlation of two centred maps of the same objects."""
    one, other = one / np.abs(one).max(), other / np.abs(other).max()
    return float(np.linalg.norm(one.T @ other, "nuc") / (np.linalg.norm(one) * np.linalg.norm(other)))


def compare_maps(target: "pd.DataFrame", other: "pd.DataFrame") -> "xr.Dataset":
    """Lay `other` over `target` on the objects that they share."""
    import xarray as xr

    shared = target.index.intersection(other.index, sort=False)
    if len(shared) < 3:
        raise InputError(f"the maps share {len(shared)} objects, and three are needed. They are matched by label.")
    width = max(target.shape[1], other.shape[1])
    x, y = (
        np.pad(frame.loc[shared].to_numpy(float), ((0, 0), (0, width - frame.shape[1]))) for frame in (target, other)
    )
    if not (np.isfinite(x).all() and np.isfinite(y).all() and np.ptp(x, axis=0).any() and np.ptp(y, axis=0).any()):
        raise InputError("a map has coordinates that are not finite, or all its objects in one place.")
    centre = x.mean(axis=0)
    x, y = x - centre, y - y.mean(axis=0)
    left, strengths, right = np.linalg.svd(y.T @ x)
    scale = strengths.sum() / np.square(y).sum()
    aligned = scale * y @ left @ right
    moved = np.linalg.norm(aligned - x, axis=1)
    residual, order = np.sqrt(np.square(moved).sum() / np.square(x).sum()), np.argsort(-moved, kind="stable")
    return xr.Dataset(
        {
            "moved": ("object", moved[order], {"description": "The distance between an object's two places."}),
            "target": (("object", "component"), (x + centre)[order]),
            "aligned": (("object", "component"), (aligned + centre)[order]),
            "rotation": (("from_component", "component"), left @ right),
            "scale": scale,
            "sum_of_squares": np.square(moved).sum(),
            "residual": (
                (),
                residual,
                {"description": "The root of the sum of squares, relative to the target's size."},
            ),
            "correlation": correlation_of(x, y),
        },
        coords={"object": shared.to_numpy(object)[order], "component": np.arange(1, width + 1)},
    )
