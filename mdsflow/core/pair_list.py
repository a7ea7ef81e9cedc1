"""The known pairs of many objects, held as a list."""

from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from mdsflow.core import limits
from mdsflow.core.condensed import condensed_index, pair_count
from mdsflow.core.errors import InputError
from mdsflow.core.types import Array


@dataclass(frozen=True, eq=False)
class PairList:
    """Pairs in condensed order, each once and with a value. `np.asarray` gives the condensed array."""

    n: int
    first: Array  # int32, below `second`
    second: Array
    values: Array

    @property
    def nbytes(self) -> int:
        """The bytes that are held."""
        return int(self.first.nbytes + self.second.nbytes + self.values.nbytes)

    @property
    def places(self) -> Array:
        """Where each pair would stand in a condensed array."""
        return condensed_index(self.first, self.second, self.n)

    def values_at(self, i: Array, j: Array) -> Array:
        """Return the values of some pairs that are in the list."""
        return self.values[np.searchsorted(self.places, condensed_index(i, j, self.n))]

    def only(self, kept: Array) -> "PairList":
        """Return the pairs that a mask keeps, of the same objects."""
        return PairList(self.n, self.first[kept], self.second[kept], self.values[kept])

    def among(self, objects: Array) -> "PairList":
        """Return the pairs among some objects, which are numbered in the order given."""
        position = np.full(self.n, -1, np.int32)
        position[objects] = np.arange(objects.size)
        i, j = position[self.first], position[self.second]
        kept = np.flatnonzero((i >= 0) & (j >= 0))
        kept = kept[np.argsort(condensed_index(i[kept], j[kept], objects.size))]
        i, j = i[kept], j[kept]
        return PairList(objects.size, np.minimum(i, j), np.maximum(i, j), self.values[kept])

    def extreme_objects(self) -> Array:
        """Return the objects of the least pair and of the greatest."""
        pairs = [self.values.argmin(), self.values.argmax()]
        return np.union1d(self.first[pairs], self.second[pairs])

    def arrays(self) -> dict[str, Array]:
        """Return the arrays that hold the list, by name."""
        return {"values": self.values, "first": self.first, "second": self.second, "n": np.array(self.n)}

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        if self.n > limits.OBJECTS:
            raise InputError(
                f"this needs an array over all pairs, of at most {limits.OBJECTS:,} objects, and there are {self.n:,}."
            )
        limits.require_memory(8 * pair_count(self.n), f"The pairs of {self.n:,} objects")
        condensed = np.full(pair_count(self.n), np.nan)
        condensed[self.places] = self.values
        return condensed


def is_listed(values: object) -> TypeGuard[PairList]:
    """Tell values that are held as a list of pairs."""
    return isinstance(values, PairList)
