"""Checking a memory-mapped matrix of so many objects that it is left in its file."""

from dataclasses import replace
from typing import cast

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core import limits, sampled
from mdsflow.core.condensed import expand, object_count, pair_count
from mdsflow.core.mapped import MappedMatrix
from mdsflow.core.mapped_file import file_of
from mdsflow.core.mirror import ONLY_LOWER, ONLY_UPPER
from mdsflow.core.types import Array, Parsed
from mdsflow.inputs.labels import numbered, positions_kept
from mdsflow.inputs.parsing import parse_square
from mdsflow.inputs.shapes import Square

_SPREAD_OBJECTS = 300  # from which the rounding of the values, and the look of similarities, are told


def square_to_map(values: object) -> Square | None:
    """Return a square or condensed memory map as it is, if it has so many objects that it is usually sampled."""
    if not isinstance(values, np.memmap) or values.dtype.kind not in "fiu" or values.ndim not in (1, 2):
        return None
    n = len(values) if values.ndim == 2 else object_count(values.size)
    if n <= sampled.SAMPLE_ABOVE or values.shape not in ((n, n), (pair_count(n),)):
        return None
    layout = "memory-mapped matrix" if values.ndim == 2 else "memory-mapped condensed array"
    return Square(values, numbered(n), layout=layout, is_mapped=True)


def parse_mapped(square: Square, settings: Input) -> tuple[Parsed, list[str]]:
    """Do as `parse_square`, whose checks are given only the objects with the extreme values, and a few others."""
    objects = np.array(positions_kept(square.labels, settings.exclude), int)
    limits.require_objects(objects.size, is_table=True)
    labels = tuple(square.labels[place] for place in objects)
    are_similarities = settings.kind == "similarities" or settings.greatest is not None
    file = file_of(cast(np.memmap, square.values)) or square.values
    matrix = MappedMatrix(
        file,
        objects,
        settings.symmetrize,
        signed=are_similarities or bool(settings.negatives),
        zero_negatives=settings.negatives == "zero" and not are_similarities,
    )
    if matrix.rule is None and square.values.ndim == 2:
        matrix = replace(matrix, rule=_only_triangle(matrix))

    chosen = _objects_to_check(matrix)
    few = Square(_cells_among(matrix, chosen), tuple(labels[place] for place in chosen))
    checked, _ = parse_square(few, replace(settings, exclude=()))
    parsed = checked._replace(labels=labels, values=cast(Array, matrix))
    return parsed, _notes(matrix, parsed, settings)


def _only_triangle(matrix: MappedMatrix) -> str | None:
    """Return the rule that takes one triangle alone, if the other is padded with zeros."""
    has_upper = has_lower = False
    for rows, columns, above, below in matrix.tiles():
        is_pair = rows[:, None] < columns
        has_upper |= bool(above.any(where=is_pair))
        has_lower |= bool(below.any(where=is_pair))
        if has_upper and has_lower:
            return None
    return ONLY_UPPER if has_upper else ONLY_LOWER


def _objects_to_check(matrix: MappedMatrix) -> Array:
    n = matrix.objects.size
    chosen = [np.arange(0, n, n // _SPREAD_OBJECTS + 1), matrix.survey.extreme_objects]
    if matrix.cells().ndim == 2:
        parts = np.array_split(matrix.objects, n // _SPREAD_OBJECTS + 1)
        diagonal = np.nan_to_num(np.concatenate([matrix.cells()[part, part] for part in parts]))
        chosen.append(np.array([diagonal.argmin(), diagonal.argmax()]))
    return np.unique(np.concatenate(chosen))


def _cells_among(matrix: MappedMatrix, chosen: Array) -> Array:
    """Return the square of some objects, as the file has it."""
    if matrix.cells().ndim == 1:
        return expand(matrix.condensed(chosen), chosen.size)
    places = matrix.objects[chosen]
    return np.array([matrix.cells()[row, places] for row in places], float)


def _notes(matrix: MappedMatrix, parsed: Parsed, settings: Input) -> list[str]:
    notes = []
    if settings.symmetrize and not matrix.survey.is_symmetric:
        notes.append(f"asymmetric pairs merged by {settings.symmetrize}")
    elif not matrix.rule and not matrix.survey.is_symmetric:
        notes.append("each pair's known cells averaged")
    if matrix.zero_negatives:
        notes.append("any negative values set to 0")
    elif parsed.kind == "dissimilarities" and matrix.survey.least < 0:
        notes.append(f"negative values kept, so a fit first adds {-matrix.survey.least:g} to all")
    return notes
