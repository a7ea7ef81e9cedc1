"""Giving up early. A `stop` is one byte that another thread may set; kernels look at it between steps."""

import numpy as np

from mdsflow.core.types import Array

NEVER = np.zeros(1, np.uint8)


def unless_stopped(stop: Array) -> None:
    """Raise InterruptedError if the byte is set."""
    if stop[0]:
        raise InterruptedError
