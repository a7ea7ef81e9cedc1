"""Stress² and its gradient, exactly: steps 3 to 5 of the procedure, in float64."""

from typing import Any

from mdsflow.core.types import Array
from mdsflow.solver.curves import regress_on_curves
from mdsflow.solver.isotonic import regress_on_order
from mdsflow.solver.jit import inlined, kernel
from mdsflow.solver.lanes import filled, load, quartet_sums, sqrt, store, total
from mdsflow.solver.state import Data, Work

FLOOR = 1e-200  # added to every d², so that points which coincide divide by no zero


@inlined
def exact_stress(data: Data, work: Work) -> tuple[float, float]:
    """Return S² = Σ w (d - d*)² / Σ w d² and its denominator, and set the gradient.

    The disparities are a projection of d, so the gradient needs no derivative of the regression:
    ∂S²/∂xᵢ = 2 / Σ w d² · Σⱼ w (1 - S² - d*/d) (xᵢ - xⱼ).
    """
    points, forces, ends, d, w, n = work.points, work.forces, work.ends, work.d, work.weight, data.n
    for axis in range(work.t):
        for i in range(n):
            at = (axis & -4) * n + 4 * i + (axis & 3)
            points[at], forces[at] = work.x[axis * work.side + i], 0.0

    # Four axes of a point are one vector, and four pairs share one square root.
    sizes = filled(0.0, 4)
    for at in range(0, data.pairs, 4):
        squares = _squares(points, ends, at, 0) + FLOOR
        for axes in range(4 * n, work.t * n, 4 * n):
            squares += _squares(points, ends, at, axes)
        store(d, at, sqrt(squares))
        sizes += squares * load(w, at, 4) if data.weighted else squares
    size = total(sizes)

    if data.curves.faces:
        stress = regress_on_curves(data.curves, work.moments, d, work.ratio, w, data.weighted) / size
    else:
        stress = regress_on_order(data.order, work.memory, d, work.ratio, w, data.weighted, ends, data.pairs) / size

    for axes in range(0, work.t * n, 4 * n):
        for at in range(data.pairs):
            i, j, strength = axes + 4 * (ends[at] & 0xFFFF), axes + 4 * (ends[at] >> 16), 1 - stress - work.ratio[at]
            force = (load(points, i, 4) - load(points, j, 4)) * (strength * w[at] if data.weighted else strength)
            store(forces, i, load(forces, i, 4) + force)
            store(forces, j, load(forces, j, 4) - force)
    for axis in range(work.t):
        for i in range(n):
            work.gradient[axis * work.side + i] = forces[(axis & -4) * n + 4 * i + (axis & 3)] * (2 / size)
    store(work.gradient, work.t * work.side, filled(0.0, 8))
    return stress, size


@kernel
def _squares(points: Array, ends: Array, at: int, axes: int) -> Any:
    """Return what four axes add to d² for four pairs."""
    a, b = _gap(points, ends[at], axes), _gap(points, ends[at + 1], axes)
    c, d = _gap(points, ends[at + 2], axes), _gap(points, ends[at + 3], axes)
    return quartet_sums(a * a, b * b, c * c, d * d)


@kernel
def _gap(points: Array, pair: int, axes: int) -> Any:
    return load(points, axes + 4 * (pair & 0xFFFF), 4) - load(points, axes + 4 * (pair >> 16), 4)
