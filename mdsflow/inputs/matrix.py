"""A grid as a square matrix or a triangle, with or without diagonal and labels.

Every layout is tried, and the one with the least penalty is taken. A tie between different matrices
is refused. If the layout taken still has a fault, that is the error.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_objects
from mdsflow.inputs.cells import Row
from mdsflow.inputs.grid import HEAD_ROWS
from mdsflow.inputs.guesses import Guess, SettingNeededError, not_square
from mdsflow.inputs.labels import has_duplicates
from mdsflow.inputs.layout import LABELLINGS, count_titles, most_common, require_numbers, require_width
from mdsflow.inputs.matrix_layout import SHAPES, MatrixLayout, RowSummary
from mdsflow.inputs.matrix_penalty import penalty
from mdsflow.inputs.shapes import Square


def read_matrix(rows: list[Row], settings: Input) -> Square:
    """Return the one matrix that a grid can be."""
    rows = [row for row in rows if row.width > 1 or not row.first_cell.startswith("# ")]
    if rows and _is_far_from_square(rows):
        raise _not_square(rows)
    layouts = list(_possible_layouts(rows, settings))
    if not layouts:  # there is at most a header
        require_objects(min(len(rows), 1))
    penalties = [penalty(layout, settings) for layout in layouts]
    least = min(penalties)
    best, *tied = (layout for layout, value in zip(layouts, penalties, strict=True) if value == least)

    _require_rows_fit(best, rows)
    _require_header_fits(best)
    _require_only_numbers(best)
    for other in tied:
        if other.labels != best.labels and other.header_fits() and not other.misfits.any():
            raise _ambiguous(best, other)
    require_objects(best.n)
    columns = best.column_labels if len(best.column_labels) == best.n else []
    return Square(best.to_matrix(), tuple(best.labels), tuple(columns))


def _is_far_from_square(rows: list[Row]) -> bool:
    """Tell whether no titles could explain the shape, so that trying each layout would waste time."""
    width = max(row.width for row in rows)
    return abs(len(rows) - width) > len(rows) / 2 + HEAD_ROWS


def _possible_layouts(rows: list[Row], settings: Input) -> Iterator[MatrixLayout]:
    if not rows:
        return
    summary = RowSummary.of(rows)
    labellings = [LABELLINGS[settings.labels]] if settings.labels else list(LABELLINGS.values())
    shapes = [shape for shape in SHAPES if shape.part == "square" or settings.diagonal in (None, shape.has_diagonal)]
    for title_count, labelling, shape in product(_possible_title_counts(rows), labellings, shapes):
        body_start = title_count + labelling.header_rows
        if body_start < len(rows):
            yield MatrixLayout(
                titles=rows[:title_count],
                header=rows[title_count] if labelling.has_header else None,
                body=rows[body_start:],
                summary=summary.from_row(body_start),
                labelling=labelling,
                shape=shape,
            )


def _possible_title_counts(rows: list[Row]) -> list[int]:
    """Return how many rows may be titles, the likeliest number first."""
    likeliest = count_titles(rows)
    # The last two titles may instead be a triangle's header and its first label.
    counts = [count for count in (likeliest, likeliest - 1, likeliest - 2) if count >= 0]
    # The next row may be a title too, if it cannot be the header of the rows below it.
    row, *below = rows[likeliest:]
    if below and row.starts_with_word and row.is_mostly_words:
        names_none_below = {other.first_cell for other in below}.isdisjoint(row.cells or ())
        if below[0].is_mostly_words or (below[0].starts_with_word and names_none_below):
            counts.append(likeliest + 1)
    elif below and below[0].is_mostly_words and has_duplicates(list(row.words.values())):  # the columns' groups
        counts.append(likeliest + 1)
    return counts


def _require_rows_fit(layout: MatrixLayout, rows: list[Row]) -> None:
    """Refuse a rectangle as not square, and anything else for its first row that does not fit."""
    misfits = np.flatnonzero(layout.misfits)
    if not misfits.size:
        return
    body = rows[count_titles(rows) + 1 :] or rows
    usual_width = most_common(row.width for row in body)
    regular_rows = sum(row.width == usual_width for row in body)
    if regular_rows == len(body) or min(regular_rows, misfits.size) > len(body) / 2:
        raise _not_square(rows)
    row = layout.body[misfits[0]]
    require_width(row, layout.labelling.label_columns, int(layout.placement.stop[misfits[0]]))
    raise InputError(f"line {row.line} has a label or a value out of place.")


def _require_header_fits(layout: MatrixLayout) -> None:
    if layout.header_fits():
        return
    if layout.header is None:
        raise InputError("one object has no row, and there is no header to give its label.")
    raise InputError(
        f"the header names {len(layout.column_labels)} objects, but there are rows for {layout.n}. "
        "Is the file cut short?"
    )


def _require_only_numbers(layout: MatrixLayout) -> None:
    label_columns = layout.labelling.label_columns
    columns = layout.column_labels if len(layout.column_labels) == layout.n else layout.labels
    for row, first_column, start in zip(
        layout.body, layout.placement.first_column, layout.placement.start, strict=True
    ):
        words_for_values = row.words_after_first if label_columns else len(row.words)
        if words_for_values:
            padding = [""] * (start - label_columns)
            require_numbers([row], label_columns, padding + columns[first_column:])


def _not_square(rows: list[Row]) -> SettingNeededError:
    top, *body = rows[count_titles(rows) :]
    value_count = most_common(row.width for row in body or [top])
    has_row_labels = not top.first_cell or any(row.starts_with_word for row in body)
    if has_row_labels:
        value_count -= 1
    has_header = not top.first_cell or top.is_mostly_words
    row_count = len(body) if has_header else len(body) + 1
    question = "Is the file cut short?" if row_count < value_count else "Are there rows too many?"
    return not_square(row_count, value_count, question)


def _ambiguous(one: MatrixLayout, other: MatrixLayout) -> SettingNeededError:
    reason = "the file may also be read otherwise"
    if one.labelling == other.labelling:
        choices = [Guess("diagonal", layout.shape.has_diagonal, reason) for layout in (one, other)]
    else:
        name_of = {labelling: name for name, labelling in LABELLINGS.items()}
        choices = [Guess("labels", name_of[layout.labelling], reason) for layout in (one, other)]
    return SettingNeededError(
        f"this may be read with the objects {quoted(one.labels, 3)} or with {quoted(other.labels, 3)}. "
        f"Say which with {choices[0].line} or {choices[1].line} under `input`.",
        choices[0],
    )
