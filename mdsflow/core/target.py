"""The coordinates that a theory gives the objects."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import DIMENSIONS
from mdsflow.core.types import Array

_FEWEST_SHARED = 3  # any two points can be laid exactly over any other two


class Target(NamedTuple):
    """A table of coordinates that a map is turned to."""

    name: str  # for captions
    labels: tuple[str, ...]
    points: Array

    def among(self, objects: Collection[str]) -> "Target":
        """Return the rows that give one of these objects a place. Refuse a table that cannot fix a map's direction."""
        if self.points.shape[1] > DIMENSIONS:
            raise InputError(f"it has {self.points.shape[1]:,} columns of coordinates, and the limit is {DIMENSIONS}.")
        wanted = set(objects)
        is_named = np.array([label in wanted for label in self.labels], bool)
        kept = np.flatnonzero(is_named & np.isfinite(self.points).all(axis=1))
        if kept.size < _FEWEST_SHARED:
            raise InputError(
                f"it places {kept.size} of the map's objects, and three are needed. Its rows are "
                f"{quoted(self.labels, 3)}, and are matched by label to {quoted(list(objects), 3)}. "
                "Give each a number in every column."
            )
        if not np.ptp(self.points[kept], axis=0).any():
            raise InputError("it has all the map's objects in one place. Give them coordinates that differ.")
        return Target(self.name, tuple(self.labels[row] for row in kept), self.points[kept])
