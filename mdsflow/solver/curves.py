"""Regression of d on δ for the metric models: ratio, interval and spline.

Each is a sum of a few basis functions whose coefficients may not be negative, an interval model's
intercept excepted. Every basis function is quadratic on each segment of the sorted δ.

With at most five coefficients, non-negative least squares can try every active set: every way of
holding some coefficients at 0. Each one's solution is a linear map of the moments, found beforehand.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.compiling.simd import WIDTH, broadcast, first_lanes, load, store_where, sum_lanes, where
from mdsflow.core.condensed import chunks
from mdsflow.core.types import Array, Model
from mdsflow.solver.pairs import Ranking
from mdsflow.solver.ties import tied_to_previous

_POWERS = 3  # a segment's terms are 1, v and v²
_SPLINE_SEGMENTS = 3
MAX_TERMS = _POWERS * _SPLINE_SEGMENTS
_SINGULAR = 1e-14  # smaller eigenvalues of the normal equations, relative to the largest, are rounding error


class Curves(NamedTuple):
    """A family of curves, ready for least squares on the moments Σ w d vᵏ of each segment."""

    position: Array  # v: where each δ lies in its segment, from 0 to 1; padded by WIDTH
    bounds: Array  # segment s covers the pairs from bounds[s] to bounds[s + 1]
    segments: int
    active_sets: int  # none for the ordinal model
    to_terms: Array  # (active sets, terms, terms): moments -> the best curve's terms
    to_coefficients: Array  # (active sets, terms, terms): moments -> its coefficients that must not be negative


NO_CURVES = Curves(np.empty(0), np.empty(0, np.int64), 0, 0, np.empty((0, 0, 0)), np.empty((0, 0, 0)))


def curves_of(ranking: Ranking, model: Model) -> Curves:
    """Prepare a metric model's regression for these pairs."""
    knots, basis, non_negative = _basis(ranking, model)
    segments = knots.size - 1
    terms = basis.shape[1]
    bounds = np.searchsorted(ranking.delta, knots)
    bounds[0] = 0
    bounds[-1] = ranking.delta.size

    position = np.zeros(ranking.delta.size + WIDTH)
    gram = np.zeros((terms, terms))
    for segment in range(segments):
        block = slice(_POWERS * segment, _POWERS * (segment + 1))
        length = knots[segment + 1] - knots[segment] or 1
        for chunk in chunks(bounds[segment], bounds[segment + 1]):
            v = (ranking.delta[chunk] - knots[segment]) / length
            position[chunk] = v
            powers = np.stack([np.ones(v.size), v, v**2])
            weighted_powers = powers * ranking.weight[chunk] if ranking.weight.size else powers
            gram[block, block] += weighted_powers @ powers.T

    choices = [[True, False] if constrained else [True] for constrained in non_negative]
    free_sets = [np.array(free) for free in product(*choices) if any(free)]
    to_terms, to_coefficients = np.zeros((2, len(free_sets), terms, terms))
    for index, free in enumerate(free_sets):
        functions = basis[free]
        coefficients = np.linalg.pinv(functions @ gram @ functions.T, _SINGULAR, hermitian=True) @ functions
        to_terms[index] = functions.T @ coefficients
        to_coefficients[index, : free.sum()] = np.where(non_negative[free, None], coefficients, 0)
    return Curves(position, bounds, segments, len(free_sets), to_terms, to_coefficients)


def _basis(ranking: Ranking, model: Model) -> tuple[Array, Array, Array]:
    """Return the knots, each basis function's terms, and which coefficients must not be negative."""
    least, greatest = ranking.delta[0], ranking.delta[-1]
    if model == "ratio":
        return np.array([0, greatest]), np.array([[0.0, 1, 0]]), np.array([True])
    if model == "interval" or least == greatest:
        return np.array([least, greatest]), np.eye(2, _POWERS), np.array([False, True])

    # An intercept and I-splines of degree 2: the integrals of a hat function at each knot.
    knots = _spline_knots(ranking)
    functions = 1 + knots.size
    basis = np.zeros((functions, _SPLINE_SEGMENTS, _POWERS))
    basis[0, :, 0] = 1
    for segment, width in enumerate(np.diff(knots)):
        falling, rising = basis[segment + 1], basis[segment + 2]  # the two hats that cover this segment
        falling[segment, 1:] = width, -width / 2
        rising[segment, 2] = width / 2
        falling[segment + 1 :, 0] += width / 2
        rising[segment + 1 :, 0] += width / 2
    final_values = basis[:, -1].sum(axis=1)
    basis /= np.maximum(final_values, np.finfo(float).tiny)[:, None, None]
    return knots, basis.reshape(functions, MAX_TERMS), np.ones(functions, bool)


def _spline_knots(ranking: Ranking) -> Array:
    """Return the ends and the thirds of the distinct δ, as R's smacof does."""
    distinct = ranking.delta[~tied_to_previous(ranking.delta)[:-1]]
    return np.quantile(distinct, [0, 1 / 3, 2 / 3, 1], overwrite_input=True, method="weibull")


@kernel
def regress_on_curves(
    curves: Curves, moments: Array, fitted: Array, d: Array, ratio: Array, w: Array, weighted: bool
) -> float:
    """Set each `ratio` to d*/d, and return Σ w (d - d*)². `moments` and `fitted` are room for MAX_TERMS values."""
    terms = _POWERS * curves.segments
    for segment in range(curves.segments):
        constant = linear = square = broadcast(0.0, WIDTH)
        stop = curves.bounds[segment + 1]
        for at in range(curves.bounds[segment], stop, WIDTH):
            v = load(curves.position, at, WIDTH)
            wd = where(first_lanes(stop - at), load(d, at, WIDTH), 0.0)
            if weighted:
                wd *= load(w, at, WIDTH)
            constant += wd
            linear += wd * v
            square += wd * v * v
        moments[_POWERS * segment] = sum_lanes(constant)
        moments[_POWERS * segment + 1] = sum_lanes(linear)
        moments[_POWERS * segment + 2] = sum_lanes(square)

    # The solution is that of the active set which explains the most with no negative coefficient.
    best = 0
    most_explained = -1.0
    for active_set in range(curves.active_sets):
        explained = 0.0
        for row in range(terms):
            row_start = (active_set * terms + row) * terms
            term = coefficient = 0.0
            for column in range(terms):
                term += curves.to_terms[row_start + column] * moments[column]
                coefficient += curves.to_coefficients[row_start + column] * moments[column]
            explained += term * moments[row] if coefficient >= 0 else -np.inf
        if explained > most_explained:
            best = active_set
            most_explained = explained
    for row in range(terms):
        term = 0.0
        for column in range(terms):
            term += curves.to_terms[(best * terms + row) * terms + column] * moments[column]
        fitted[row] = term

    raw_stress = broadcast(0.0, WIDTH)
    for segment in range(curves.segments):
        first = _POWERS * segment
        stop = curves.bounds[segment + 1]
        for at in range(curves.bounds[segment], stop, WIDTH):
            inside = first_lanes(stop - at)
            v = load(curves.position, at, WIDTH)
            distance = load(d, at, WIDTH)
            disparity = fitted[first] + v * (fitted[first + 1] + v * fitted[first + 2])
            residual = where(inside, distance - disparity, 0.0)
            raw_stress += residual * residual * load(w, at, WIDTH) if weighted else residual * residual
            store_where(inside, ratio, at, disparity / distance)
    return sum_lanes(raw_stress)
