"""A map's regression as a function, which gives a disparity for any δ."""

from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.solver.ties import tied_to_previous


class Curve(NamedTuple):
    """The least and the greatest disparity at each of some ascending values of δ.

    The two differ only where tied values may have different disparities.
    """

    delta: Array
    low: Array
    high: Array

    def bounds(self, delta: Array) -> tuple[Array, Array]:
        """Interpolate. Past its ends the curve goes on straight: down to the origin, and up at its overall slope."""
        first, last = self.delta[0], self.delta[-1]
        slope = (self.high[-1] - self.low[0]) / (last - first) if last > first else self.high[-1] / last
        shift = slope * np.maximum(delta - last, 0)
        if first > 0:
            shift -= max(self.low[0], 0) * np.maximum(1 - delta / first, 0)
        return np.interp(delta, self.delta, self.low) + shift, np.interp(delta, self.delta, self.high) + shift

    def in_units_of(self, length: float) -> "Curve":
        """Return the curve of the map divided by a length."""
        return self._replace(low=self.low / length, high=self.high / length)


def curve_of(delta: Array, disparity: Array) -> Curve:
    """Read a regression off its Shepard diagram, whose δ ascend."""
    starts = np.flatnonzero(~tied_to_previous(delta)[:-1])
    return Curve(delta[starts], np.minimum.reduceat(disparity, starts), np.maximum.reduceat(disparity, starts))
