"""Regression of d on δ for the metric models: ratio, interval and spline.

Each is a sum of a few basis functions whose coefficients may not be negative, an interval model's
intercept excepted. Every basis function is quadratic on each segment of the sorted δ.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.solver.jit import kernel
from mdsflow.solver.lanes import filled, first, load, store_where, total, where
from mdsflow.solver.pairs import Ranking

MOST_TERMS = 9  # 1, v and v² on each of at most three segments


class Curves(NamedTuple):
    """A family of curves, ready for least squares on the moments Σ w d vᵏ of each segment."""

    position: Array  # v: where each δ lies in its segment, from 0 to 1; padded by 8
    stop: Array  # segment s covers the pairs from stop[s] to stop[s + 1]
    segments: int
    faces: int  # ways to hold some coefficients at 0; none for the ordinal model
    solve: Array  # (faces, terms, terms): moments -> the best curve's terms on that face
    check: Array  # (faces, terms, terms): moments -> the coefficients that must not be negative


NO_CURVES = Curves(np.empty(0), np.empty(0, np.int64), 0, 0, np.empty((0, 0, 0)), np.empty((0, 0, 0)))


def curves_of(ranking: Ranking, model: str) -> Curves:
    """Prepare a metric model's regression for these pairs."""
    knots, basis, signed = _basis(ranking, model)
    stop = np.searchsorted(ranking.delta, knots)
    stop[0], stop[-1] = 0, ranking.delta.size
    terms = basis.shape[1]
    position, gram = np.zeros(ranking.delta.size + 8), np.zeros((terms, terms))
    for segment in range(knots.size - 1):
        block = slice(3 * segment, 3 * segment + 3)
        for start in range(stop[segment], stop[segment + 1], 1 << 16):
            part = slice(start, min(start + (1 << 16), stop[segment + 1]))
            position[part] = (ranking.delta[part] - knots[segment]) / (knots[segment + 1] - knots[segment] or 1)
            powers = np.stack([np.ones(part.stop - start), position[part], position[part] ** 2])
            gram[block, block] += (powers * ranking.weight[part] if ranking.weight.size else powers) @ powers.T

    faces = [np.array(kept) for kept in product(*([True, False] if sign else [True] for sign in signed)) if any(kept)]
    solve, check = np.zeros((2, len(faces), terms, terms))
    for face, kept in enumerate(faces):
        functions = basis[kept]
        coefficients = np.linalg.pinv(functions @ gram @ functions.T, 1e-14, hermitian=True) @ functions
        solve[face] = functions.T @ coefficients
        check[face, : kept.sum()] = coefficients * signed[kept, None]
    return Curves(position, stop, knots.size - 1, len(faces), solve, check)


def _basis(ranking: Ranking, model: str) -> tuple[Array, Array, Array]:
    """Return the knots, each basis function's terms, and which coefficients must not be negative."""
    least, greatest = ranking.delta[0], ranking.delta[-1]
    if model == "ratio":
        return np.array([0, greatest]), np.array([[0.0, 1, 0]]), np.array([True])
    if model == "interval" or least == greatest:
        return np.array([least, greatest]), np.eye(2, 3), np.array([False, True])
    # An intercept and I-splines of degree 2: the integrals of a hat function at each knot.
    starts_run = np.zeros(ranking.delta.size + 1, np.int8)
    starts_run[ranking.ties[:, 0] + 1] = 1
    starts_run[ranking.ties[:, 1]] -= 1
    distinct = ranking.delta[np.cumsum(starts_run[:-1], dtype=np.int8) == 0]
    knots = np.quantile(distinct, [0, 1 / 3, 2 / 3, 1], overwrite_input=True, method="weibull")  # as R's smacof
    widths = np.diff(knots)
    basis = np.zeros((5, 3, 3))
    basis[0, :, 0] = 1
    for segment, width in enumerate(widths):
        falling, rising = basis[segment + 1], basis[segment + 2]
        falling[segment, 1:] = width, -width / 2
        rising[segment, 2] = width / 2
        falling[segment + 1 :, 0] += width / 2
        rising[segment + 1 :, 0] += width / 2
    basis /= np.maximum(basis[:, -1].sum(axis=1), np.finfo(float).tiny)[:, None, None]
    return knots, basis.reshape(5, MOST_TERMS), np.ones(5, bool)


@kernel
def regress_on_curves(curves: Curves, scratch: Array, d: Array, ratio: Array, w: Array, weighted: bool) -> float:
    """Set each `ratio` to d*/d, and return Σ w (d - d*)². `scratch` holds 2 * MOST_TERMS values."""
    terms = 3 * curves.segments
    for segment in range(curves.segments):
        constant = linear = square = filled(0.0, 8)
        stop = curves.stop[segment + 1]
        for at in range(curves.stop[segment], stop, 8):
            v, amount = load(curves.position, at, 8), where(first(stop - at), load(d, at, 8), 0.0)
            if weighted:
                amount *= load(w, at, 8)
            constant, linear, square = constant + amount, linear + amount * v, square + amount * v * v
        scratch[3 * segment], scratch[3 * segment + 1] = total(constant), total(linear)
        scratch[3 * segment + 2] = total(square)

    # The answer is the face that explains the most among those with no negative coefficient.
    best, most = 0, -1.0
    for face in range(curves.faces):
        explained = 0.0
        for row in range(face * terms, (face + 1) * terms):
            term = coefficient = 0.0
            for column in range(terms):
                term += curves.solve[row * terms + column] * scratch[column]
                coefficient += curves.check[row * terms + column] * scratch[column]
            explained += term * scratch[row - face * terms] if coefficient >= 0 else -np.inf
        if explained > most:
            best, most = face, explained
    for row in range(terms):
        term = 0.0
        for column in range(terms):
            term += curves.solve[(best * terms + row) * terms + column] * scratch[column]
        scratch[terms + row] = term

    misfit = filled(0.0, 8)
    for segment in range(curves.segments):
        term, stop = terms + 3 * segment, curves.stop[segment + 1]
        for at in range(curves.stop[segment], stop, 8):
            v, distance, inside = load(curves.position, at, 8), load(d, at, 8), first(stop - at)
            disparity = scratch[term] + v * (scratch[term + 1] + v * scratch[term + 2])
            residual = where(inside, distance - disparity, 0.0)
            misfit += residual * residual * load(w, at, 8) if weighted else residual * residual
            store_where(inside, ratio, at, disparity / distance)
    return total(misfit)
