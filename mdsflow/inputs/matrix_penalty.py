"""How much speaks against one way to read a grid as a matrix.

The unit is one fault, such as a row of the wrong length. The other penalties are not fitted: they rank
weaker and stronger signs so that the files in `tests/test_layouts.py` read rightly. Each is a multiple
of 1/32, so that sums are exact and a tie is a true tie.
"""

import re
from collections.abc import Sequence

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.inputs.labels import has_duplicates
from mdsflow.inputs.matrix_layout import MatrixLayout

_DECIMALS_AS_LABELS = 1.5  # outweighs a fault, so that a typo among values does not turn them into labels
_NUMBER_IN_CORNER = 1.25
_FAULT = 1.0
_UNLIKELY_DIAGONAL = 0.75  # less than a fault, since a diagonal need not be zero
_UNUSED_BLANK_CORNER = 0.5
_DECIMALS_AS_CONFIRMED_LABELS = 0.125
_ROW_WITHOUT_VALUES = 0.0625
_TITLE_OF_SEVERAL_CELLS = 0.03125  # only breaks ties, in favour of reading more of the file

_SAMPLE = 60  # labels or diagonal cells that are looked at
_DECIMAL = re.compile(r"-?\d*[.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+")
_USUAL_SELF_SIMILARITIES = (1, 100)


def penalty(layout: MatrixLayout, settings: Input) -> float:
    """Add up what speaks against a layout. What the settings state is not doubted."""
    total = _FAULT * _count_faults(layout)
    total += _ROW_WITHOUT_VALUES * _count_rows_without_values(layout)
    total += _TITLE_OF_SEVERAL_CELLS * sum(title.width > 1 for title in layout.titles)
    if settings.labels is None:
        total += _labelling_penalty(layout)
    if settings.diagonal is None and layout.shape.has_diagonal != _edge_looks_like_diagonal(layout, settings):
        total += _UNLIKELY_DIAGONAL
    return total


def _count_faults(layout: MatrixLayout) -> int:
    """Count what would have the file refused, if this layout were taken."""
    has_words_for_values = layout.summary.has_later_words
    if not layout.labelling.has_row_labels:
        has_words_for_values = has_words_for_values | layout.summary.starts_with_word
    faults = int(np.count_nonzero(layout.misfits) + np.count_nonzero(has_words_for_values))
    if not layout.header_fits():
        faults += 1
    if has_duplicates(layout.labels):
        faults += 1
    return faults


def _count_rows_without_values(layout: MatrixLayout) -> int:
    """Count the rows that should hold a value off the diagonal, and hold none."""
    _, _, start, stop = layout.placement
    diagonal_cells = 1 if layout.shape.has_diagonal else 0
    return int(np.count_nonzero((stop - start > diagonal_cells) & (layout.summary.filled_stop <= start)))


def _labelling_penalty(layout: MatrixLayout) -> float:
    total = 0.0
    for labels in layout.row_labels, layout.column_labels:
        if _look_like_values(labels):
            total += _DECIMALS_AS_CONFIRMED_LABELS if _header_confirms_labels(layout) else _DECIMALS_AS_LABELS
    if _has_number_in_corner(layout):
        total += _NUMBER_IN_CORNER
    if _has_unused_blank_corner(layout):
        total += _UNUSED_BLANK_CORNER
    return total


def _look_like_values(labels: Sequence[str]) -> bool:
    """Tell whether over a third of the labels are decimal fractions."""
    sample = labels[:_SAMPLE]
    decimals = sum(bool(_DECIMAL.fullmatch(label)) for label in sample)
    return 3 * decimals > len(sample)


def _header_confirms_labels(layout: MatrixLayout) -> bool:
    """Tell whether the header has a blank corner, or repeats the rows' labels."""
    if layout.header is None:
        return False
    if not layout.header.first_cell:
        return True
    unmatched = set(layout.column_labels) ^ set(layout.row_labels)
    allowed = 2 if layout.shape.omits_empty_row else 0  # one object has no row, and another no column
    return bool(layout.column_labels) and len(unmatched) <= allowed


def _has_number_in_corner(layout: MatrixLayout) -> bool:
    if layout.header is None or not layout.labelling.has_row_labels:
        return False
    has_corner = len(layout.column_labels) < layout.header.width
    return has_corner and not np.isnan(layout.header.values[0])


def _has_unused_blank_corner(layout: MatrixLayout) -> bool:
    """Tell whether a square with no header opens with a blank, though its diagonal ends in a number."""
    if layout.header is not None or layout.shape.part != "square" or layout.body[0].first_cell:
        return False
    last = layout.body[-1]
    return last.width == layout.n and not np.isnan(last.values[last.width - 1])


def _edge_looks_like_diagonal(layout: MatrixLayout, settings: Input) -> bool:
    """Tell whether the values on the diagonal, or next to it if the shape has none, look like a diagonal."""
    matrix_row, _, start, stop = layout.placement
    edge_cells = {"square": start + matrix_row, "lower": stop - 1, "upper": start}[layout.shape.part]
    rows = zip(layout.body[:_SAMPLE], edge_cells, stop > start, strict=False)
    edge = np.array([row.values[cell] for row, cell, has_values in rows if has_values and cell < row.values.size])

    is_constant = edge.size > 2 and bool((edge == edge[0]).all())
    if is_constant and (edge[0] in _USUAL_SELF_SIMILARITIES or settings.kind == "similarities"):
        return True
    if layout.shape.has_diagonal:
        edge = np.nan_to_num(edge)  # a diagonal may be left blank
    return 2 * int(np.count_nonzero(edge)) < edge.size
