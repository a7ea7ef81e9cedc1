"""Random numbers for kernels: SplitMix64, whose whole state is one integer."""

import numpy as np

from mdsflow.core.compiling.jit import kernel
from mdsflow.core.types import Array


@kernel
def next_bits(state: Array) -> np.uint64:
    """Return 64 random bits."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def uniform(state: Array) -> float:
    """Return a number between -1 and 1."""
    return float(np.int64(next_bits(state))) * 2.0**-63
