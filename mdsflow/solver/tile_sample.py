"""A random sample of the tiles, on which a fit of many objects finds its way before it visits all pairs.

The tiles are grouped in squares of `step` by `step`, and one wrapped diagonal of each square is taken.
So every object meets equally many others. The diagonals must be random: under a regular pattern the
objects fall into a few classes with no pair inside any, and an ordinal map collapses onto these.
"""

from typing import NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.types import Array
from mdsflow.solver.splitmix import next_bits


class TileSample(NamedTuple):
    """Which tiles the surrogate and relocation visit."""

    step: Array  # one power of two: they visit one tile in this many
    keys: Array  # random bits for each row of tiles; those of a square's first row and column choose its diagonal


def all_tiles(rows: int) -> TileSample:
    """Allocate a sample, which at first leaves nothing out."""
    return TileSample(np.ones(1, np.int64), np.zeros(rows, np.int64))


@kernel
def draw_sample(sample: TileSample, step: int, rows: int, random: Array) -> None:
    """Choose one tile in `step`. With a step above 1, the pairs must have no weights."""
    sample.step[0] = step
    if step > 1:
        for row in range(0, rows, step):
            sample.keys[row] = next_bits(random)


@kernel
def sampled_column(keys: Array, step: int, row: int, first_column: int) -> int:
    """Return the column that a row of tiles takes from the square that begins at `first_column`."""
    diagonal = keys[row & -step] * keys[first_column] >> 32  # the high bits of a product are the well mixed ones
    return int(first_column + ((row + diagonal) & (step - 1)))
