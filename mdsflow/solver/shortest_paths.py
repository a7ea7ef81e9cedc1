"""A starting map for sparse pairs: landmark Isomap.

Shortest paths through the known pairs stand in for the missing distances. Those among a few random
landmarks get a ratio fit, and every object is then placed by its paths to the landmarks. Time and
memory grow with n, not n², and each start has its own landmarks, so that starts still differ.
"""

from typing import NamedTuple

import numpy as np

from mdsflow.core.condensed import chunks
from mdsflow.core.types import Array, Dissimilarities, Method
from mdsflow.solver.pairs import Ranking, rank_pairs
from mdsflow.solver.starts import run_starts
from mdsflow.solver.state import pair_data_of, workspace_for
from mdsflow.solver.stopping import raise_if_stopped

LANDMARKS = 64  # on planted neighbour graphs, 40 did about as well as all objects
_LANDMARK_ATTEMPTS = 4
_PLACING_STEPS = 15
_PLACED_AT_ONCE = 512  # objects, whose arrays then stay in the cache
_PATHS_AT_ONCE = 4_000_000  # bounds SciPy's arrays, and the wait after Ctrl-C
_FLAT_AXIS = 1e-6  # of the landmarks' widest. Nothing is placed along a flatter one
_ENOUGH_EDGES = 32  # for one object; where both ends of a pair have more, it may be left out of the graph
_SHORTEST_EDGE = 1e-6  # as a share of the longest, so that duplicates are linked and no fit is of zeros alone


class Graph(NamedTuple):
    """Known pairs as edges, with two choices of length. Both are positive and at most 1."""

    objects: Array  # (edges, 2)
    length_by_value: Array  # in proportion to δ
    length_by_rank: Array  # the same for any monotone transformation of δ


def graph_of(ranking: Ranking, n: int) -> Graph:
    """Return the graph of the known pairs, thinned at random where it is dense."""
    pairs = ranking.delta.size
    degrees = np.zeros(n, np.int64)
    for chunk in chunks(0, pairs):
        degrees += np.bincount(ranking.objects[chunk].ravel(), minlength=n)

    random = np.random.default_rng(0)
    parts = []
    for chunk in chunks(0, pairs):
        lesser_degree = degrees[ranking.objects[chunk]].min(axis=1)
        is_kept = random.random(lesser_degree.size) * lesser_degree < _ENOUGH_EDGES
        parts.append(chunk.start + np.flatnonzero(is_kept))
    edges = np.concatenate(parts)

    delta = ranking.delta[edges]
    mid_ranks = (np.searchsorted(ranking.delta, delta) + np.searchsorted(ranking.delta, delta, "right")) / 2
    return Graph(
        objects=ranking.objects[edges].astype(np.int32),
        length_by_value=np.maximum(delta / (ranking.delta[-1] or 1), _SHORTEST_EDGE),
        length_by_rank=np.sqrt(mid_ranks / pairs),  # in a plane, the pairs shorter than r grow in number as r²
    )


def shortest_path_map(graph: Graph, n: int, t: int, method: Method, start: int, stop: Array) -> Array:
    """Return one start's map of the shortest paths, in no particular units.

    Only the ratio model says that δ can be added along a path. The other models add lengths made
    from ranks, but their start 0 tries δ too.
    """
    lengths = graph.length_by_value if method.model == "ratio" or start == 0 else graph.length_by_rank
    landmarks = np.random.default_rng([method.seed, t, start]).permutation(n)[:LANDMARKS]
    paths = path_lengths(graph.objects, lengths, n, landmarks, stop)
    return landmark_map(paths, landmarks, t, method.seed, start, stop)


def landmark_map(paths: Array, landmarks: Array, t: int, seed: int, start: int, stop: Array) -> Array:
    """Return a centred map of all objects, from each one's shortest path to each landmark."""
    among_landmarks = paths[landmarks][np.triu_indices(landmarks.size, 1)].astype(float)
    ranking = rank_pairs(Dissimilarities(among_landmarks, ("",) * landmarks.size))
    ratio = Method("ratio", seed=seed)
    data = pair_data_of(ranking, landmarks.size, ratio)
    fits = run_starts(data, workspace_for(data, t, stop), ratio, [start], _LANDMARK_ATTEMPTS)
    unit = np.sqrt(np.mean(among_landmarks**2))
    parts = (paths[first : first + _PLACED_AT_ONCE] for first in range(0, len(paths), _PLACED_AT_ONCE))
    points = np.concatenate([_place(part / unit, fits.coordinates[0]) for part in parts])
    return points - points.mean(axis=0)


def path_lengths(edges: Array, lengths: Array, n: int, landmarks: Array, stop: Array) -> Array:
    """Return each object's shortest path to each landmark. Where there is none, it counts as the longest."""
    # Imported here, because it is slow to import and complete data never need it.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra, reverse_cuthill_mckee

    adjacency = csr_array((lengths, (edges[:, 0], edges[:, 1])), shape=(n, n))
    adjacency += adjacency.T
    # With neighbours numbered alike, the search waits far less for memory.
    order = reverse_cuthill_mckee(adjacency, symmetric_mode=True)
    adjacency = adjacency[order][:, order]
    place = np.argsort(order)

    paths = np.empty((n, landmarks.size), np.float32)
    step = max(_PATHS_AT_ONCE // n, 1)
    for first in range(0, landmarks.size, step):
        raise_if_stopped(stop)
        some = slice(first, first + step)
        paths[:, some] = dijkstra(adjacency, indices=place[landmarks[some]]).T[place]
    is_reached = np.isfinite(paths)
    paths[~is_reached] = paths.max(where=is_reached, initial=1)
    return paths


def _place(targets: Array, landmarks: Array) -> Array:
    """Place each object at about its target distances from centred landmarks: by trilateration, then Guttman steps.

    Both are continuous in the targets, so that neighbours stay together. From the nearest landmark they would not.
    """
    landmark_squares = np.square(landmarks).sum(axis=1)
    points = (landmark_squares - np.square(targets)) @ np.linalg.pinv(landmarks, _FLAT_AXIS).T / 2
    for _ in range(_PLACING_STEPS):
        squares = np.square(points).sum(axis=1)[:, None] + landmark_squares - 2 * points @ landmarks.T
        ratio = targets / np.sqrt(np.maximum(squares, _SHORTEST_EDGE**2))
        points = (points * ratio.sum(axis=1)[:, None] - ratio @ landmarks) / len(landmarks)
    return points
