"""Centre a map, turn it to its principal axes and fix their signs."""

import math

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.compiling.simd import WIDTH, load, store
from mdsflow.solver.state import Workspace
from mdsflow.solver.vectors import dot

_ROUNDING_ERROR = 1e-13  # relative to two axes' sums of squares
_SYMMETRIC = 1e-4  # an axis whose squared skewness is less has no longer tail
_OFF_CENTRE = 0.0123  # a squared standard score; not a round number, so that no regular grid lies on it


@kernel
def centre(work: Workspace) -> None:
    """Move the map's centroid to the origin."""
    x, n = work.x, work.n
    for axis in range(0, work.t * work.stride, work.stride):
        total = 0.0
        for i in range(n):
            total += x[axis + i]
        for i in range(n):
            x[axis + i] -= total / n


@kernel
def turn_to_principal_axes(work: Workspace, sweeps: int) -> None:
    """Centre the map, and rotate pairs of axes until they are uncorrelated (Jacobi's method), the widest first."""
    x, stride = work.x, work.stride
    centre(work)
    for _ in range(sweeps):
        converged = True
        for a in range(0, work.t * stride, stride):
            for b in range(a + stride, work.t * stride, stride):
                aa = dot(x, a, x, a, stride)
                bb = dot(x, b, x, b, stride)
                ab = dot(x, a, x, b, stride)
                if abs(ab) <= _ROUNDING_ERROR * (aa + bb) and aa >= bb * (1 - _ROUNDING_ERROR):
                    continue
                converged = False

                # The leading eigenvector of [[aa, ab], [ab, bb]], in the form that has no cancellation.
                larger = abs(aa - bb) + math.sqrt((aa - bb) ** 2 + 4 * ab * ab)
                if aa >= bb:
                    cos, sin = larger, 2 * ab
                else:
                    cos, sin = 2 * ab, larger
                length = math.sqrt(cos * cos + sin * sin)
                cos, sin = cos / length, sin / length
                for i in range(0, stride, WIDTH):
                    on_a, on_b = load(x, a + i, WIDTH), load(x, b + i, WIDTH)
                    store(x, a + i, on_a * cos + on_b * sin)
                    store(x, b + i, on_b * cos - on_a * sin)
        if converged:
            break


@kernel
def fix_signs(work: Workspace) -> None:
    """Point each axis towards its longer tail or, if it has none, its first object off the centre."""
    x, n = work.x, work.n
    for axis in range(0, work.t * work.stride, work.stride):
        squares = cubes = 0.0
        for i in range(axis, axis + n):
            squares += x[i] * x[i]
            cubes += x[i] * x[i] * x[i]
        direction = cubes
        if cubes * cubes * n < _SYMMETRIC * squares * squares * squares:
            for i in range(axis, axis + n):
                if x[i] * x[i] * n > _OFF_CENTRE * squares:
                    direction = x[i]
                    break
        if direction < 0:
            for i in range(axis, axis + n):
                x[i] = -x[i]
