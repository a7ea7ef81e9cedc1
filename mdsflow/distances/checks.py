"""What dissimilarities must be before anything is fitted."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core import limits
from mdsflow.core.condensed import condensed_index, labels_at
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.types import Array

if TYPE_CHECKING:
    from mdsflow.distances.sources import PairSource

_ROUNDING = 1e-12  # values that differ by a smaller share are equal but for floating-point error
_LISTED = 10  # the most groups, and labels of each, that a message names

NO_KNOWN_PAIR = "with no known pair between them, so no map can relate them"


def require_values(values: Array, labels: Sequence[str], noun: str, *, signed: bool = False) -> None:
    """Refuse the first infinite or negative value of a condensed array."""
    least, greatest = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.isinf(least) or np.isinf(greatest) or (least < 0 and not signed):
        bad = np.isinf(values) if signed else np.isinf(values) | (values < 0)
        position = int(bad.argmax())
        pair = quoted(labels_at(position, labels))
        fault = "infinite" if np.isinf(values[position]) else "negative"
        raise InputError(
            f"the {noun} between {pair} is {fault}: {values[position]:g}. Correct it, or leave it empty if unknown."
        )


def require_squarable(values: Array, noun: str, *, may_be_tiny: bool = False) -> None:
    """Refuse values whose squares would overflow, or all vanish. The solver needs no such limit."""
    least = np.fmin.reduce(values, axis=None, initial=0)
    greatest = np.fmax.reduce(values, axis=None, initial=0)
    largest = float(max(-least, greatest))
    if largest > limits.LARGEST_VALUE or (0 < largest < limits.SMALLEST_UNIT and not may_be_tiny):
        raise InputError(
            f"the largest of {noun} has a size of {largest:g}, and it must lie between {limits.SMALLEST_UNIT:g} and "
            f"{limits.LARGEST_VALUE:g}. Correct it, or give the data another unit."
        )


def require_mappable(source: "PairSource") -> None:
    """Refuse dissimilarities that fix no map: in unlinked groups, or all the same."""
    pairs = source.all_pairs()
    known = pairs.known()
    if not known.all():
        require_connected(known, pairs.labels, NO_KNOWN_PAIR)
    require_varied(pairs.delta if pairs.weights is None else pairs.delta[known])


def require_varied(delta: Array) -> None:
    """Refuse dissimilarities that are all the same."""
    least, greatest = np.fmin.reduce(delta), np.fmax.reduce(delta)
    if np.isnan(least):
        raise InputError("all the dissimilarities are missing.")
    if least >= greatest * (1 - _ROUNDING):
        raise InputError(f"all the dissimilarities are equal ({greatest:g}), so they hold nothing to map.")


def require_connected(linked: Array, labels: Sequence[str], why: str) -> None:
    """Refuse objects that the linked pairs part into groups, and name the groups."""
    require_one_group(_connected_groups(linked, len(labels)), labels, why)


def require_one_group(groups: list[list[int]], labels: Sequence[str], why: str) -> None:
    """Refuse several groups of objects, and name the smallest."""
    groups = sorted(groups, key=len)
    if len(groups) > 1:
        listed = "".join(f"\n  {quoted((labels[i] for i in group), _LISTED)}" for group in groups[:_LISTED])
        raise InputError(
            f"the objects fall into {len(groups):,} groups {why}:{listed}\n"
            "Map each apart, with `exclude` under `input`."
        )


def _connected_groups(linked: Array, n: int) -> list[list[int]]:
    """Return the connected components of a condensed adjacency array, by breadth-first search."""
    groups = []
    unreached = np.arange(n)
    while unreached.size:
        group = [unreached[0]]
        unreached = unreached[1:]
        for member in group:  # which grows as it is walked
            if not unreached.size:
                break
            joins = linked[condensed_index(member, unreached, n)]
            group.extend(unreached[joins])
            unreached = unreached[~joins]
        groups.append(sorted(group))
    return groups
