"""Stress² and its gradient, exactly: distances, regression and gradient in float64."""

from mdsflow.core.compiling.jit import inlined, kernel
from mdsflow.core.compiling.simd import TILE, WIDTH, broadcast, four_sums, load, prefetch_tile, sqrt, store, sum_lanes
from mdsflow.core.compiling.simd_type import Vector
from mdsflow.core.types import Array
from mdsflow.solver.curves import regress_on_curves
from mdsflow.solver.isotonic import regress_on_order
from mdsflow.solver.packed_pair import first_object, second_object
from mdsflow.solver.state import AXIS_GROUP, PairData, Workspace

TINY_SQUARE = 1e-200  # added to every d², so that points which coincide divide by no zero

_CACHED_PAIRS = 1_000_000  # with more, fetching them ahead saves an eighth of the time
_PAIRS_AHEAD = 512


@inlined
def exact_stress(data: PairData, work: Workspace) -> tuple[float, float]:
    """Return S² = Σ w (d - d*)² / Σ w d² and its denominator, and set the gradient.

    The disparities are a projection of d, so the gradient needs no derivative of the regression:
    ∂S²/∂xᵢ = 2 / Σ w d² · Σⱼ w (1 - S² - d*/d) (xᵢ - xⱼ).
    """
    n, t = data.n, work.t
    points, gradient = work.grouped_points, work.grouped_gradient
    objects, d, w = work.objects, work.d, work.weight
    outgrows_cache = data.pairs > _CACHED_PAIRS

    # Pairs come in order of δ, so points are read at random. Grouping axes makes each read one vector.
    group_size = AXIS_GROUP * n
    for axis in range(t):
        first = axis // AXIS_GROUP * group_size + axis % AXIS_GROUP
        for i in range(n):
            points[first + AXIS_GROUP * i] = work.x[axis * work.stride + i]
            gradient[first + AXIS_GROUP * i] = 0.0

    # Distances, four pairs at a time so that they share one square root.
    norms = broadcast(0.0, 4)
    for at in range(0, data.pairs, 4):
        if outgrows_cache and at % TILE == 0:
            prefetch_tile(objects, at + _PAIRS_AHEAD)
            prefetch_tile(d, at + _PAIRS_AHEAD)
        squares = _four_squared_distances(points, objects, at, 0) + TINY_SQUARE
        for group in range(group_size, t * n, group_size):
            squares += _four_squared_distances(points, objects, at, group)
        store(d, at, sqrt(squares))
        norms += squares * load(w, at, 4) if data.weighted else squares
    norm = sum_lanes(norms)

    if data.curves.active_sets:
        raw_stress = regress_on_curves(data.curves, work.moments, work.fitted_terms, d, work.ratio, w, data.weighted)
    else:
        raw_stress = regress_on_order(data.ties, work.isotonic, d, work.ratio, w, data.weighted, objects, data.pairs)
    stress2 = raw_stress / norm

    for group in range(0, t * n, group_size):
        for at in range(data.pairs):
            if outgrows_cache and at % TILE == 0:
                prefetch_tile(objects, at + _PAIRS_AHEAD)
                prefetch_tile(work.ratio, at + _PAIRS_AHEAD)
            at_i = group + AXIS_GROUP * first_object(objects[at])
            at_j = group + AXIS_GROUP * second_object(objects[at])
            factor = 1 - stress2 - work.ratio[at]
            if data.weighted:
                factor *= w[at]
            term = (load(points, at_i, AXIS_GROUP) - load(points, at_j, AXIS_GROUP)) * factor
            store(gradient, at_i, load(gradient, at_i, AXIS_GROUP) + term)
            store(gradient, at_j, load(gradient, at_j, AXIS_GROUP) - term)
    for axis in range(t):
        first = axis // AXIS_GROUP * group_size + axis % AXIS_GROUP
        for i in range(n):
            work.gradient[axis * work.stride + i] = gradient[first + AXIS_GROUP * i] * (2 / norm)
    store(work.gradient, t * work.stride, broadcast(0.0, WIDTH))  # the surrogate's coefficients play no part
    return stress2, norm


@kernel
def _four_squared_distances(points: Array, objects: Array, at: int, group: int) -> Vector:
    """Return what one group of axes adds to d² for four pairs."""
    a = _difference(points, objects[at], group)
    b = _difference(points, objects[at + 1], group)
    c = _difference(points, objects[at + 2], group)
    d = _difference(points, objects[at + 3], group)
    return four_sums(a * a, b * b, c * c, d * d)


@kernel
def _difference(points: Array, pair: int, group: int) -> Vector:
    at_i = group + AXIS_GROUP * first_object(pair)
    at_j = group + AXIS_GROUP * second_object(pair)
    return load(points, at_i, AXIS_GROUP) - load(points, at_j, AXIS_GROUP)
