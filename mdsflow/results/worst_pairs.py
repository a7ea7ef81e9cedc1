"""Adding to a result the pairs whose distances in each map are furthest from what their dissimilarities call for."""

import numpy as np
import xarray as xr

from mdsflow.core.condensed import condensed_index
from mdsflow.core.types import Array
from mdsflow.distances.sources import PairSource
from mdsflow.results.variables import best_maps, declared, labels_of, words
from mdsflow.solver.fitted_curve import curve_of

FULLY_SEARCHED = 300  # objects. With more, as many pairs are searched: those of the objects that fit worst

_WORST_PAIRS = 10


def with_worst_pairs(result: xr.Dataset, source: PairSource) -> xr.Dataset:
    """Return the result with the pairs that add most to the stress of each best map, worst first."""
    pairs = source.all_pairs()
    n = len(pairs.labels)
    labels = words(labels_of(result))
    is_known = pairs.known()
    count = min(_WORST_PAIRS, result.attrs["pairs"])

    found: dict[str, list[Array]] = {}
    for t, points in best_maps(result).items():
        fit = result.sel(dimensions=t)
        first, second = _searched_pairs(fit["object_stress"].to_numpy())
        places = condensed_index(first, second, n)
        first, second, places = (indices[is_known[places]] for indices in (first, second, places))
        distance = np.linalg.norm(points[first] - points[second], axis=1)
        disparity = _disparities(fit, pairs.delta[places], distance)
        squares = np.square(distance - disparity)
        if pairs.weights is not None:
            squares *= pairs.weights[places]
        worst = np.argpartition(-squares, count - 1)[:count]
        worst = worst[np.argsort(-squares[worst], kind="stable")]
        columns = {
            "worst_first": labels[first[worst]],
            "worst_second": labels[second[worst]],
            "worst_dissimilarity": pairs.delta[places[worst]],
            "worst_distance": distance[worst],
            "worst_disparity": disparity[worst],
        }
        for name, column in columns.items():
            found.setdefault(name, []).append(column)
    return result.assign(declared({name: np.array(rows) for name, rows in found.items()}))


def _searched_pairs(object_stress: Array) -> tuple[Array, Array]:
    """Return each pair once that has one of the worst-fitting objects, with the earlier object first."""
    n = object_stress.size
    order = np.argsort(-object_stress, kind="stable")
    rows, columns = np.triu_indices(min(max(FULLY_SEARCHED**2 // n, _WORST_PAIRS), n), 1, n)
    return np.minimum(order[rows], order[columns]), np.maximum(order[rows], order[columns])


def _disparities(fit: xr.Dataset, delta: Array, distance: Array) -> Array:
    """Read disparities off the Shepard diagram's curve, which is exact where the diagram has every pair.

    Under primary ties one δ has a range of disparities, and a pair's is the nearest to its distance.
    """
    curve = curve_of(fit["shepard_dissimilarity"].to_numpy(), fit["shepard_disparity"].to_numpy())
    return np.clip(distance, *curve.bounds(delta))
