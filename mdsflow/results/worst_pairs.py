"""Adding to a result the pairs whose distances in each map are furthest from what their dissimilarities call for."""

import numpy as np
import xarray as xr

from mdsflow.core.condensed import condensed_index, many_distances
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.list_source import ListSource
from mdsflow.distances.sources import PairSource
from mdsflow.results.schema import declared, words
from mdsflow.results.variables import best_maps, whole_map
from mdsflow.solver.fitted_curve import curve_of

FULLY_SEARCHED = 300  # objects. With more, as many pairs are searched: those of the objects that fit worst

_WORST_PAIRS = 10


def with_worst_pairs(result: xr.Dataset, source: PairSource) -> xr.Dataset:
    """Return the result with the pairs that add most to the stress of each best map, worst first."""
    labels = words(source.labels)
    count = min(_WORST_PAIRS, result.attrs["pairs"])

    found: dict[str, list[Array]] = {}
    for t, of_objects in best_maps(result).items():
        fit = result.sel(dimensions=t)
        points = whole_map(result, t) if isinstance(source, ListSource) else of_objects
        first, second, delta, weights = _candidates(source, fit["object_stress"].to_numpy())
        unit = np.abs(points).max()  # so that no square overflows
        distance = unit * many_distances(points / unit, first, second)
        disparity = _disparities(fit, delta, distance)
        squares = np.square((distance - disparity) / unit)
        if weights is not None:
            squares *= weights
        worst = np.argpartition(-squares, count - 1)[:count]
        worst = worst[np.argsort(-squares[worst], kind="stable")]
        columns = {
            "worst_first": labels[first[worst]],
            "worst_second": labels[second[worst]],
            "worst_dissimilarity": delta[worst],
            "worst_distance": distance[worst],
            "worst_disparity": disparity[worst],
        }
        for name, column in columns.items():
            found.setdefault(name, []).append(column)
    return result.assign(declared({name: np.array(rows) for name, rows in found.items()}))


def _candidates(source: PairSource, object_stress: Array) -> tuple[Array, Array, Array, Array | None]:
    """Return the two objects, δ and any weight of the known pairs that are searched. Of a sparse list, all are."""
    if isinstance(source, ListSource):
        return source.pairs.first, source.pairs.second, source.pairs.values, None
    pairs = source.all_pairs()
    first, second = _searched_pairs(object_stress)
    places = condensed_index(first, second, len(pairs.labels))
    weights = None if pairs.weights is None else pairs.weights[places]
    known = Dissimilarities(pairs.delta[places], pairs.labels, weights).known()
    return first[known], second[known], pairs.delta[places[known]], None if weights is None else weights[known]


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
