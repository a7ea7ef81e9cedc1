"""Sums over stretches of float64 arrays whose length is a multiple of 8."""

from mdsflow.core.types import Array
from mdsflow.solver.jit import kernel
from mdsflow.solver.lanes import filled, load, store, total


@kernel
def dot(left: Array, left_at: int, right: Array, right_at: int, size: int) -> float:
    """Return the inner product of two stretches."""
    sums = filled(0.0, 8)
    for at in range(0, size, 8):
        sums += load(left, left_at + at, 8) * load(right, right_at + at, 8)
    return total(sums)


@kernel
def add(target: Array, source: Array, source_at: int, factor: float, size: int) -> None:
    """Add a multiple of a stretch of `source` to `target`."""
    for at in range(0, size, 8):
        store(target, at, load(target, at, 8) + load(source, source_at + at, 8) * factor)


@kernel
def scaled_copy(target: Array, source: Array, factor: float, size: int) -> None:
    """Set `target` to a multiple of `source`."""
    for at in range(0, size, 8):
        store(target, at, load(source, at, 8) * factor)
