"""INDSCAL's objective and its descent.

Rater k sees the common map X with each axis a stretched by a weight cₖₐ, and has a regression of their own.
The objective is the mean of the raters' S². Each of these is the exact objective on that rater's own map.
"""

from typing import NamedTuple

from mdsflow.core.compiling.jit import entry, inlined
from mdsflow.core.compiling.pointers import as_pointers, load_record, store_record
from mdsflow.core.compiling.simd import WIDTH, broadcast, load, store
from mdsflow.core.types import Array
from mdsflow.solver.axes import centre, fix_signs
from mdsflow.solver.descent import descent_on
from mdsflow.solver.objective import exact_stress
from mdsflow.solver.search import reset_fit
from mdsflow.solver.state import PairData, Workspace
from mdsflow.solver.vectors import dot


class Raters(NamedTuple):
    """What the objective reads. In its workspace the weights follow the coordinates, rater by rater."""

    size: int  # their number
    records: Array  # the pairs and the workspace of each rater, as `enter_rater` wrote them
    share: Array  # of each rater in the mean
    mean: PairData  # of the mean matrix


@entry
def enter_rater(records: Array, rater: int, data: PairData, work: Workspace) -> None:
    """Record where one rater's arrays are. The caller keeps them alive."""
    store_record(as_pointers(records), rater, (as_pointers(data), as_pointers(work)))


@inlined
def _mean_stress2(raters: Raters, work: Workspace, _exact: bool, _last_stress2: float) -> tuple[float, float]:
    """Return the mean S², and the mean Σ w d² as if every rater had all pairs, and set the gradient.

    With Gₖ the gradient in rater k's own map, ∂/∂X sums Gₖ cₖ over the raters, and ∂/∂cₖ sums Gₖ X over the objects.
    """
    t, stride = work.t, work.stride
    for at in range(0, work.size, WIDTH):
        store(work.gradient, at, broadcast(0.0, WIDTH))
    stress2 = norm = 0.0
    for rater in range(raters.size):
        share = raters.share[rater]
        if share == 0:
            continue
        data, own = load_record(raters.records, rater, (raters.mean, work))
        weights = t * stride + rater * t
        for axis in range(t):
            for at in range(axis * stride, (axis + 1) * stride, WIDTH):
                store(own.x, at, load(work.x, at, WIDTH) * work.x[weights + axis])

        own_stress2, own_norm = exact_stress(data, own)
        stress2 += share * own_stress2
        norm += share * own_norm * raters.mean.pairs / data.pairs

        for axis in range(t):
            first = axis * stride
            work.gradient[weights + axis] = share * dot(own.gradient, first, work.x, first, stride)
            factor = share * work.x[weights + axis]
            for at in range(first, first + stride, WIDTH):
                store(work.gradient, at, load(work.gradient, at, WIDTH) + load(own.gradient, at, WIDTH) * factor)
    return stress2, norm


_descend = descent_on(_mean_stress2)


@entry
def descend_with_weights(
    raters: Raters, work: Workspace, tolerance: float, limit: int, fixes_signs: bool
) -> tuple[float, int, int]:
    """Descend from the map and the weights in the workspace, and centre the map. Return S², iterations and status."""
    raters, work = as_pointers(raters), as_pointers(work)
    for rater in range(raters.size):
        data, own = load_record(raters.records, rater, (raters.mean, work))
        reset_fit(data, own)
    end = _descend(raters, work, True, tolerance, 0.0, limit, 0, 0)
    centre(work)
    if fixes_signs:
        fix_signs(work)
    return end.stress2, end.iterations, end.status
