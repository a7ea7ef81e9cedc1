"""Centre a map, turn it to its principal axes and fix their signs."""

import math

from mdsflow.solver.jit import kernel
from mdsflow.solver.lanes import load, store
from mdsflow.solver.state import Work
from mdsflow.solver.vectors import dot


@kernel
def turn_to_principal_axes(work: Work, n: int, sweeps: int) -> None:
    """Rotate pairs of axes until they are uncorrelated (Jacobi's method), the widest first."""
    x, side = work.x, work.side
    for axis in range(0, work.t * side, side):
        mean = 0.0
        for i in range(n):
            mean += x[axis + i]
        for i in range(n):
            x[axis + i] -= mean / n
    for _ in range(sweeps):
        settled = True
        for a in range(0, work.t * side, side):
            for b in range(a + side, work.t * side, side):
                aa, bb, ab = dot(x, a, x, a, side), dot(x, b, x, b, side), dot(x, a, x, b, side)
                if abs(ab) <= 1e-13 * (aa + bb) and aa >= bb * (1 - 1e-13):
                    continue
                settled = False
                reach = abs(aa - bb) + math.sqrt((aa - bb) ** 2 + 4 * ab * ab)
                cos, sin = (reach, 2 * ab) if aa >= bb else (2 * ab, reach)
                length = math.sqrt(cos * cos + sin * sin)
                cos, sin = cos / length, sin / length
                for i in range(0, side, 8):
                    first, second = load(x, a + i, 8), load(x, b + i, 8)
                    store(x, a + i, first * cos + second * sin)
                    store(x, b + i, second * cos - first * sin)
        if settled:
            break


@kernel
def fix_signs(work: Work, n: int) -> None:
    """Point each axis towards its longer tail or, if it has none, its first object off the centre."""
    x = work.x
    for axis in range(0, work.t * work.side, work.side):
        squares = cubes = 0.0
        for i in range(axis, axis + n):
            squares += x[i] * x[i]
            cubes += x[i] * x[i] * x[i]
        lead = cubes
        if cubes * cubes * n < 1e-4 * squares * squares * squares:
            for i in range(axis + n - 1, axis - 1, -1):
                if x[i] * x[i] * n > 0.0123 * squares:
                    lead = x[i]
        if lead < 0:
            for i in range(axis, axis + n):
                x[i] = -x[i]
