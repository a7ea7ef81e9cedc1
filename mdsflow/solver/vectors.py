"""Level-1 BLAS on slices of float64 arrays. Each `size` is a multiple of WIDTH."""

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.compiling.simd import WIDTH, broadcast, load, store, sum_lanes
from mdsflow.core.types import Array


@kernel
def dot(left: Array, left_at: int, right: Array, right_at: int, size: int) -> float:
    """Return `left[left_at:][:size] @ right[right_at:][:size]`."""
    sums = broadcast(0.0, WIDTH)
    for at in range(0, size, WIDTH):
        sums += load(left, left_at + at, WIDTH) * load(right, right_at + at, WIDTH)
    return sum_lanes(sums)


@kernel
def add_scaled(target: Array, source: Array, source_at: int, factor: float, size: int) -> None:
    """Do `target[:size] += factor * source[source_at:][:size]`."""
    for at in range(0, size, WIDTH):
        store(target, at, load(target, at, WIDTH) + load(source, source_at + at, WIDTH) * factor)


@kernel
def copy_scaled(target: Array, source: Array, factor: float, size: int) -> None:
    """Do `target[:size] = factor * source[:size]`."""
    for at in range(0, size, WIDTH):
        store(target, at, load(source, at, WIDTH) * factor)
