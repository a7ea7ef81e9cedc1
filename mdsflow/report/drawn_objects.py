"""The objects that a map of many draws as points: a sample, and after it any others that are highlighted."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.results.lists import showing
from mdsflow.results.variables import labels_of, sampled_places

if TYPE_CHECKING:
    import xarray as xr


def thinned(result: "xr.Dataset", most: int, highlight: Sequence[str]) -> "xr.Dataset":
    """Return a result whose `object` is a random `most` of its own, followed by the others that are highlighted."""
    sample = np.sort(np.random.default_rng(0).choice(result.sizes["object"], most, replace=False))
    highlighted = np.flatnonzero(result.indexes["object"].isin(highlight))
    return result.isel(object=np.r_[sample, np.setdiff1d(highlighted, sample)])


def with_highlighted(result: "xr.Dataset", highlight: Sequence[str]) -> "xr.Dataset":
    """Return a result whose `object` has these too. If any is new, only their places and metadata are kept."""
    others = sorted(set(highlight) - set(labels_of(result)))
    if not others or "full_map" not in result:
        return result
    places = np.r_[sampled_places(result), result.indexes["full_object"].get_indexer(others)]
    return showing(result, places)
