"""Which labels and cells differ between two inputs."""

from collections.abc import Sequence
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from mdsflow.core.condensed import among, objects_at
from mdsflow.core.mapped import is_mapped
from mdsflow.core.pair_list import PairList, is_listed
from mdsflow.core.tables import is_sparse
from mdsflow.core.types import Array, Parsed

_MOST_LISTED = 50  # changed cells; the rest are only counted


class ChangedCell(TypedDict):
    """A cell's old value and its new one. None is a gap."""

    rater: NotRequired[str]
    row: str
    column: str
    old: float | None
    new: float | None


class InputDifference(TypedDict):
    """What differs between two inputs."""

    cells_changed: int | None
    cells: list[ChangedCell]
    objects_removed: list[str]
    objects_added: list[str]
    variables_removed: list[str]
    variables_added: list[str]
    raters_removed: NotRequired[list[str]]  # if either input has several
    raters_added: NotRequired[list[str]]


class LabelMatch(NamedTuple):
    """An old and a new list of labels, set side by side."""

    removed: list[str]
    added: list[str]
    shared: list[str]
    old_indices: Array  # of the shared labels
    new_indices: Array


def input_difference(old: Parsed, new: Parsed) -> InputDifference:
    """Compare two inputs by label: what was removed and added, how many cells changed, and the first of them.

    `cells_changed` is None where the cells cannot be compared.
    """
    objects = match_labels(old.labels, new.labels)
    variables = match_labels(old.columns, new.columns)
    raters = match_labels(old.raters, new.raters)
    count = None
    cells: list[ChangedCell] = []
    are_held = not is_mapped(old.values) and not is_mapped(new.values)
    if are_held and old.kind == new.kind and len(objects.shared) > 1:
        if raters.shared:
            count, cells = _changed_ratings(old, new, objects, raters)
        elif not (old.raters or new.raters):
            count, cells = _changed_cells(old, new, objects, variables)
    difference: InputDifference = {
        "cells_changed": count,
        "cells": cells,
        "objects_removed": objects.removed,
        "objects_added": objects.added,
        "variables_removed": variables.removed,
        "variables_added": variables.added,
    }
    if old.raters or new.raters:
        difference["raters_removed"] = raters.removed
        difference["raters_added"] = raters.added
    return difference


def match_labels(old: Sequence[str], new: Sequence[str]) -> LabelMatch:
    """Return the labels that only one list has, and where each list has the others."""
    if old == new and len(set(old)) == len(old):  # variables may share a name
        return LabelMatch([], [], list(old), np.arange(len(old)), np.arange(len(old)))
    old_index = {label: index for index, label in enumerate(old)}
    new_index = {label: index for index, label in enumerate(new)}
    shared = [label for label in old_index if label in new_index]
    return LabelMatch(
        removed=[label for label in old_index if label not in new_index],
        added=[label for label in new_index if label not in old_index],
        shared=shared,
        old_indices=np.array([old_index[label] for label in shared], int),
        new_indices=np.array([new_index[label] for label in shared], int),
    )


def _changed_cells(
    old: Parsed, new: Parsed, objects: LabelMatch, variables: LabelMatch
) -> tuple[int, list[ChangedCell]]:
    """Return how many of the shared cells changed, and the first of them."""
    if is_sparse(old.values) or is_sparse(new.values):
        return _changed_sparse_cells(old, new, objects, variables)
    if is_listed(old.values) or is_listed(new.values):
        return _changed_listed_pairs(old, new, objects)
    before = _shared_cells(old, objects.old_indices, variables.old_indices)
    after = _shared_cells(new, objects.new_indices, variables.new_indices)
    both_missing = np.isnan(before) & np.isnan(after)
    changed = np.flatnonzero((before != after) & ~both_missing)

    listed = changed[:_MOST_LISTED]
    if old.kind == "table":
        column_labels = variables.shared
        rows, columns = np.unravel_index(listed, (len(objects.shared), len(column_labels)))
    else:
        column_labels = objects.shared
        rows, columns = objects_at(listed, len(objects.shared))
    return changed.size, [
        _changed_cell(objects.shared[row], column_labels[column], before[cell], after[cell])
        for cell, row, column in zip(listed, rows, columns, strict=True)
    ]


def _changed_ratings(
    old: Parsed, new: Parsed, objects: LabelMatch, raters: LabelMatch
) -> tuple[int, list[ChangedCell]]:
    """Do as `_changed_cells` for each rater whom both stacks have."""
    total = 0
    listed: list[ChangedCell] = []
    for rater, old_row, new_row in zip(raters.shared, raters.old_indices, raters.new_indices, strict=True):
        before = old._replace(values=old.values[old_row], raters=())
        after = new._replace(values=new.values[new_row], raters=())
        count, cells = _changed_cells(before, after, objects, match_labels((), ()))
        total += count
        listed += [{"rater": rater, **cell} for cell in cells[: _MOST_LISTED - len(listed)]]
    return total, listed


def _changed_sparse_cells(
    old: Parsed, new: Parsed, objects: LabelMatch, variables: LabelMatch
) -> tuple[int, list[ChangedCell]]:
    """Do as `_changed_cells`, and visit only the cells that are not 0."""
    from scipy.sparse import csr_array

    before = csr_array(old.values)[objects.old_indices][:, variables.old_indices].sorted_indices()
    after = csr_array(new.values)[objects.new_indices][:, variables.new_indices].sorted_indices()
    both_missing = (before != before).multiply(after != after)  # only NaN differs from itself
    rows, columns = ((before != after) > both_missing).nonzero()
    return rows.size, [
        _changed_cell(objects.shared[row], variables.shared[column], before[row, column], after[row, column])
        for row, column in zip(rows[:_MOST_LISTED], columns, strict=False)
    ]


def _changed_listed_pairs(old: Parsed, new: Parsed, objects: LabelMatch) -> tuple[int, list[ChangedCell]]:
    """Do as `_changed_cells`, and visit only the pairs that either input knows."""
    lists = _as_list(old).among(objects.old_indices), _as_list(new).among(objects.new_indices)
    places = np.union1d(*(pairs.places for pairs in lists))
    before, after = np.full((2, places.size), np.nan)
    for values, pairs in zip((before, after), lists, strict=True):
        values[np.searchsorted(places, pairs.places)] = pairs.values
    changed = np.flatnonzero(before != after)
    listed = changed[:_MOST_LISTED]
    return changed.size, [
        _changed_cell(objects.shared[row], objects.shared[column], before[cell], after[cell])
        for cell, row, column in zip(listed, *objects_at(places[listed], len(objects.shared)), strict=True)
    ]


def _as_list(matrix: Parsed) -> PairList:
    if is_listed(matrix.values):
        return matrix.values
    known = np.flatnonzero(~np.isnan(matrix.values))
    return PairList(len(matrix.labels), *objects_at(known, len(matrix.labels)), matrix.values[known])


def _changed_cell(row: str, column: str, old: float, new: float) -> ChangedCell:
    return {"row": row, "column": column, "old": _json_number(old), "new": _json_number(new)}


def _shared_cells(parsed: Parsed, objects: Array, variables: Array) -> Array:
    """Return the cells of some objects and variables as a vector: row by row for a table, condensed for a matrix."""
    if parsed.kind == "table":
        rows, columns = parsed.values.shape
        if np.array_equal(objects, np.arange(rows)) and np.array_equal(variables, np.arange(columns)):
            return parsed.values.ravel()  # no copy
        return parsed.values[np.ix_(objects, variables)].ravel()
    return among(parsed.values, objects, len(parsed.labels))


def _json_number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
