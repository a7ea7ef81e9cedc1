"""Checking a list of pairs that is so sparse, and of so many objects, that no matrix is made of it."""

from dataclasses import replace
from typing import cast

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core import limits, sampled
from mdsflow.core.condensed import condensed_index, expand, pair_count
from mdsflow.core.errors import InputError
from mdsflow.core.pair_list import PairList
from mdsflow.core.types import Array, Parsed
from mdsflow.core.wording import counted
from mdsflow.inputs.labels import positions_kept, require_labels
from mdsflow.inputs.parsing import parse_square
from mdsflow.inputs.shapes import Square
from mdsflow.inputs.symmetry import merge_mirror_images

_BYTES_PER_CELL = 20  # the matrix, its two triangles and their comparison
_SPREAD_PAIRS = 150  # from whose objects the look of similarities is told


def square_of_cells(rows: Array, columns: Array, values: Array, labels: tuple[str, ...], layout: str) -> Square:
    """Return the matrix of some cells, none of which has two values. A large and sparse one stays a list."""
    n = len(labels)
    if n > sampled.SAMPLE_ABOVE and values.size < sampled.LEAST_KNOWN * pair_count(n):
        return Square(values, labels, layout=layout, cells=(rows, columns))
    limits.require_objects(n)
    limits.require_memory(_BYTES_PER_CELL * n * n, f"The matrix of its {n:,} objects")
    matrix = np.full((n, n), np.nan)
    matrix[rows, columns] = values
    return Square(matrix, labels, layout=layout)


def parse_listed(square: Square, settings: Input) -> tuple[Parsed, list[str]]:
    """Do as `parse_square`, whose checks are given only the objects with the extreme values, and a few others."""
    require_labels(square.labels)
    if settings.greatest is not None:  # which only similarities have
        settings = replace(settings, kind="similarities")
    if settings.exclude:
        square = _among(square, positions_kept(square.labels, settings.exclude))
    labels = square.labels
    limits.require_objects(len(labels), is_table=True)
    pairs, notes = _merged(square, settings)

    rows, columns = square.cells
    diagonal = np.full(len(labels), np.nan)
    diagonal[rows[rows == columns]] = square.values[rows == columns]
    chosen = _objects_to_check(pairs, diagonal)
    cells = expand(np.asarray(pairs.among(chosen)), chosen.size)
    np.fill_diagonal(cells, diagonal[chosen])
    few = square._replace(values=cells, labels=tuple(labels[place] for place in chosen), cells=())
    checked, _ = parse_square(few, replace(settings, exclude=()))

    if checked.kind == "dissimilarities":
        if np.nan_to_num(diagonal).any():
            notes.append("diagonal ignored")
        pairs = _without_negatives(pairs, settings, notes)
    return checked._replace(labels=labels, values=cast(Array, pairs)), notes


def _among(square: Square, kept: list[int]) -> Square:
    position = np.full(len(square.labels), -1)
    position[kept] = np.arange(len(kept))
    rows, columns = (position[objects] for objects in square.cells)
    stays = (rows >= 0) & (columns >= 0)
    labels = tuple(square.labels[place] for place in kept)
    return square._replace(values=square.values[stays], labels=labels, cells=(rows[stays], columns[stays]))


def _merged(square: Square, settings: Input) -> tuple[PairList, list[str]]:
    """Return each pair once, from its one or two cells."""
    labels = square.labels
    is_pair = (square.cells[0] != square.cells[1]) & ~np.isnan(square.values)
    if not is_pair.any():
        raise InputError("all the dissimilarities are missing.")
    rows, columns, values = (array[is_pair] for array in (*square.cells, square.values))
    places = condensed_index(rows, columns, len(labels))
    _, one_cell, pair = np.unique(places, return_index=True, return_inverse=True)
    del places
    first = np.minimum(rows[one_cell], columns[one_cell]).astype(np.int32)
    second = np.maximum(rows[one_cell], columns[one_cell]).astype(np.int32)
    triangles = np.full((2, first.size), np.nan)
    triangles[(rows > columns).astype(np.int8), pair] = values
    upper, lower = triangles
    merged, notes = merge_mirror_images(upper, lower, lambda at: [labels[first[at]], labels[second[at]]], settings)
    return PairList(len(labels), first, second, merged.copy()), notes  # a copy, which frees the other triangle


def _objects_to_check(pairs: PairList, diagonal: Array) -> Array:
    spread = slice(None, None, pairs.values.size // _SPREAD_PAIRS + 1)
    own = np.nan_to_num(diagonal)
    extremes = [own.argmin(), own.argmax(), (diagonal == 0).argmax(), *range(limits.FEWEST_OBJECTS)]
    return np.unique(np.concatenate([pairs.first[spread], pairs.second[spread], pairs.extreme_objects(), extremes]))


def _without_negatives(pairs: PairList, settings: Input, notes: list[str]) -> PairList:
    negative = (pairs.values < 0) & np.isfinite(pairs.values)
    if not negative.any():
        return pairs
    values = counted(int(negative.sum()), "negative value")
    if settings.negatives == "zero":
        notes.append(f"{values} set to 0")
        return replace(pairs, values=np.where(negative, 0.0, pairs.values))
    notes.append(f"{values} kept, so a fit first adds {-pairs.values[negative].min():g} to all")
    return pairs
