"""From a matrix or a table as it was written to the `Parsed` values that count."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import labels_at, object_count, pair_count
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_objects
from mdsflow.core.tables import in_held_form, is_sparse
from mdsflow.core.types import Array, Parsed
from mdsflow.core.wording import counted
from mdsflow.inputs.blanks import resolve_blanks
from mdsflow.inputs.cells import MISSING
from mdsflow.inputs.guesses import GUESS_TABLE, TABLE_HINT, Guess, SettingNeededError
from mdsflow.inputs.labels import positions_kept, require_labels
from mdsflow.inputs.presets import clades_of_one_rank, unstratified
from mdsflow.inputs.shapes import Square, Table
from mdsflow.inputs.symmetry import merge_triangles
from mdsflow.inputs.totals import require_no_margins

_DIAGONAL_TOLERANCE = 1e-6  # of the largest value; leaves room for single precision

# A matrix is taken for similarities if in this share of a sample of rows, the diagonal holds the largest value.
_SELF_SIMILAR_SHARE = 0.8
_SELF_SIMILAR_SAMPLE = 200

_TOP_CLADES = ("k__", "d__", "sk__")  # with which a lineage opens


class ParsedTable(NamedTuple):
    """A table's values, and what was set aside."""

    parsed: Parsed
    notes: list[str]
    metadata: dict[str, list[str]]  # a cell for each object
    taxonomy: dict[str, list[str]]  # a cell for each variable


def parse_square(square: Square, settings: Input) -> tuple[Parsed, list[str]]:
    """Return a matrix's condensed values, and notes on what was done to get them."""
    parsed, notes = condense_square(square, settings)
    if parsed.kind == "similarities":
        return parsed, notes
    parsed, negative_notes = without_negatives(parsed, settings)
    return parsed, notes + negative_notes


def condense_square(square: Square, settings: Input) -> tuple[Parsed, list[str]]:
    """Do all of `parse_square` but what it does about negative dissimilarities."""
    require_labels(square.labels)
    if settings.greatest is not None:  # which only similarities have
        settings = replace(settings, kind="similarities")
    values = square.values
    labels = square.labels
    notes = []
    header_differs = bool(square.columns) and Counter(square.columns) != Counter(labels)
    if square.columns and not header_differs and square.columns != labels:
        column_of = {name: column for column, name in enumerate(square.columns)}
        values = values[:, [column_of[label] for label in labels]]
        notes.append("columns aligned by name")
    if settings.exclude:
        kept = positions_kept(labels, settings.exclude)
        values = values[np.ix_(kept, kept)]
        labels = tuple(labels[position] for position in kept)
    require_objects(len(labels))
    require_no_margins(values, labels)

    diagonal = np.array(values.diagonal(), float)
    are_similarities = settings.kind == "similarities"
    if not are_similarities and not settings.diagonal and _looks_like_similarities(values, diagonal):
        raise SettingNeededError(
            "these look like similarities: each object is most like itself, with the largest value on the diagonal. "
            "Add `kind: similarities` under `input`.",
            Guess("kind", "similarities", "told from the file"),
        )
    is_open = settings.kind in (None, "pairs") and not settings.diagonal
    if square.sign_of_similarities and is_open and not (diagonal == 0).any():
        raise SettingNeededError(
            f"these look like similarities: {square.sign_of_similarities}. Add `kind: similarities` under `input`, "
            "or `kind: dissimilarities` if they are not.",
            Guess("kind", "similarities", "told from the file"),
        )
    # Unless its header repeats its rows' labels, a square may be a table with as many variables as objects.
    may_be_table = settings.kind is None and (header_differs or not square.columns)
    condensed, merge_notes = merge_triangles(
        values, labels, settings, other_header=square.columns if header_differs else (), may_be_table=may_be_table
    )
    notes += merge_notes

    if are_similarities:
        parsed = Parsed("similarities", labels, condensed, greatest=_greatest_similarity(diagonal, condensed))
        parsed = _on_scale(parsed, square.greatest if settings.greatest is None else settings.greatest)
    else:
        parsed = Parsed("dissimilarities", labels, condensed)
        notes += _check_diagonal(diagonal, parsed, settings, may_be_table=may_be_table)
    if header_differs:
        notes.append("labels from the rows, as the header differs")
    return parsed, notes


def parse_table(table: Table, settings: Input) -> ParsedTable:
    """Return a table with its objects in rows, less those that are excluded."""
    if (settings.objects or table.objects) == "columns":
        table = table.transposed()
    require_labels(table.rows)
    if settings.exclude:
        table = table.with_rows(positions_kept(table.rows, settings.exclude))
    notes = list(table.notes)
    if functions := unstratified(table.columns):
        notes.append(f"without {counted(len(table.columns) - len(functions), 'share')} of single taxa")
        table = table.transposed().with_rows(functions).transposed()
    elif clades := clades_of_one_rank(table.columns):
        notes.append(f"without {counted(len(table.columns) - len(clades), 'clade')} of other ranks")
        table = table.transposed().with_rows(clades).transposed()
    if not table.columns:
        raise InputError("the table has no variables.")
    if not table.rows:
        raise InputError("the table has no objects.")
    values = in_held_form(table.values) if is_sparse(table.values) else np.ascontiguousarray(table.values)
    parsed = Parsed("table", table.rows, values, table.columns, table.levels)
    if table.gaps_are_blank is not None or settings.blanks:
        parsed, blank_notes = resolve_blanks(parsed, settings, gaps_are_blank=bool(table.gaps_are_blank))
        notes += blank_notes
    taxonomy = {
        name: ["" if cell in MISSING else cell for cell in cells] for name, cells in table.about_columns.items()
    }
    if any(name.startswith(_TOP_CLADES) for name in table.columns[:3]):
        taxonomy = {"lineage": list(table.columns)} | taxonomy
    return ParsedTable(parsed, notes, dict(table.about_rows), taxonomy)


def without_negatives(parsed: Parsed, settings: Input) -> tuple[Parsed, list[str]]:
    """Refuse negative dissimilarities, unless `negatives` says what to do with them."""
    if not np.fmin.reduce(parsed.values, axis=None, initial=0) < 0:
        return parsed, []
    negative = (parsed.values < 0) & np.isfinite(parsed.values)
    count = np.count_nonzero(negative)
    if not count:
        return parsed, []
    values = counted(int(count), "negative value")
    if settings.negatives == "keep":
        return parsed, [f"{values} kept, so a fit first adds {-parsed.values[negative].min():g} to all"]
    if settings.negatives == "zero":
        return parsed._replace(values=np.where(negative, 0.0, parsed.values)), [f"{values} set to 0"]
    first = int(negative.argmax())
    guess = Guess("negatives", "zero", "an estimate may fall below 0")
    raise SettingNeededError(
        f"the dissimilarity between {quoted(labels_at(first, parsed.labels))} is negative: {parsed.values[first]:g}. "
        f"If it is an estimate, such as Fst, set such values to 0 {guess.advice}, or keep their order with "
        "`negatives: keep`. Otherwise correct it.",
        guess,
    )


def objects_of_condensed(size: int) -> int:
    """Return how many objects a condensed array has."""
    n = object_count(size)
    if pair_count(n) != size:
        raise InputError(f"{size:,} values are not the pairs of any number of objects, so this is no condensed matrix.")
    require_objects(n)
    return n


def _looks_like_similarities(values: Array, diagonal: Array) -> bool:
    rows = np.flatnonzero(diagonal > 0)
    if 2 * rows.size <= diagonal.size:
        return False
    peaks_on_diagonal = [diagonal[row] >= np.nanmax(values[row]) for row in rows[:_SELF_SIMILAR_SAMPLE]]
    return bool(np.mean(peaks_on_diagonal) >= _SELF_SIMILAR_SHARE)


def _greatest_similarity(diagonal: Array, condensed: Array) -> float:
    """Return the largest value, or at least 1 if the diagonal is empty or zero."""
    greatest = float(np.fmax(np.fmax.reduce(diagonal), np.fmax.reduce(condensed)))
    has_diagonal = np.nan_to_num(diagonal).any()
    return greatest if has_diagonal else max(greatest, 1.0)


def _on_scale(similarities: Parsed, greatest: float | None) -> Parsed:
    """Return similarities with the top of their scale, if that is stated. None may be above it."""
    if greatest is None:
        return similarities
    above = np.flatnonzero(similarities.values > greatest)
    if above.size:
        raise InputError(
            f"the similarity between {quoted(labels_at(above[0], similarities.labels))} is "
            f"{similarities.values[above[0]]:g}, which is above `greatest` ({greatest:g}). Correct one of them."
        )
    return similarities._replace(greatest=greatest)


def _check_diagonal(diagonal: Array, parsed: Parsed, settings: Input, *, may_be_table: bool) -> list[str]:
    """Refuse a diagonal of dissimilarities that is not zero, or return a note if the settings let it pass."""
    largest = float(np.fmax.reduce(np.abs(parsed.values), initial=0))
    nonzero = np.flatnonzero(np.abs(diagonal) > _DIAGONAL_TOLERANCE * largest)
    if not nonzero.size:
        return []
    if settings.diagonal or settings.symmetrize:
        return ["diagonal ignored"]
    first = nonzero[0]
    raise SettingNeededError(
        f"{quoted([parsed.labels[first]])} is {diagonal[first]:g} from itself, not 0. "
        f"To ignore the diagonal, add `diagonal: true` under `input`. {TABLE_HINT}",
        GUESS_TABLE if may_be_table else Guess("diagonal", True, "it is not 0, and is ignored"),
    )
