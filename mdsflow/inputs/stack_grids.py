"""Whether a grid holds several raters, and in which layout."""

from itertools import groupby, islice

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError
from mdsflow.inputs.blocks import read_blocks
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.pair_headings import pairs_in
from mdsflow.inputs.rater_column import RaterColumn, by_rater, find_rater_column, rated_records
from mdsflow.inputs.rater_matrices import find_label_column, holds_matrices, read_rated_matrices
from mdsflow.inputs.rater_pairs import find_rated_pair_columns, read_rated_pairs
from mdsflow.inputs.rater_rows import read_rater_rows, read_unnamed_rater_rows
from mdsflow.inputs.shapes import Square, Stack

_CELLS_SEARCHED = 200_000  # at the top, for the layout
_RATERS_FOLLOWED = 3


def read_with_rater_column(grid: Grid, settings: Input) -> Stack | None:
    """Return the raters' matrices if `rater` is set, or if a heading and the cells under it both suggest raters."""
    found = find_rater_column(grid, settings)
    if found is None:
        return None
    named = Selector(found.names).select("columns", settings.columns)
    if found.column in named and len(named) == 3:  # it holds a pair's labels, as BLAST's "subject" does
        if settings.rater:
            raise InputError("`columns` names the column of raters. For a list, name two labels and the value.")
        return None
    if found.header_line and not _heads_rows(grid, found) and (stack := read_rater_rows(grid, found, settings)):
        return stack
    try:
        top = _first_rows(grid, found)
    except InputError:
        if settings.rater or settings.is_stack:
            raise
        return None
    if not top:
        return None
    may_be_list = len(named) in (0, 3) and find_label_column(top, found) is None
    if may_be_list and (columns := find_rated_pair_columns(grid, found, top, settings)):
        return read_rated_pairs(grid, found, columns, settings)
    if holds_matrices(grid, found, top, settings):
        return read_rated_matrices(grid, found, settings)
    if not settings.rater:
        return None
    try:
        return read_rated_matrices(grid, found, settings)
    except InputError as error:
        raise InputError(
            f"{error}\nIf it is a list of pairs, name the two labels and the value with `columns` under `input`."
        ) from None


def _first_rows(grid: Grid, found: RaterColumn) -> dict[str, list[Record]]:
    """Return by rater the top rows or, if raters take turns there, the rows of a few raters from further on too."""
    count = _CELLS_SEARCHED // len(found.names)
    records = list(islice(rated_records(grid, found), count))
    top = by_rater(records)
    turns = sum(1 for _ in groupby(rater for rater, _ in records))
    if len(records) < count or turns == len(top):
        return top
    followed = set(islice(top, _RATERS_FOLLOWED))
    return by_rater(islice(((rater, row) for rater, row in rated_records(grid, found) if rater in followed), count))


def _heads_rows(grid: Grid, found: RaterColumn) -> bool:
    """Tell whether the headings label the rows too, as in a matrix whose objects have names like "A-B"."""
    _, cells = grid.head[-1]
    is_header = len(grid.head) == 1
    return not is_header and not set(found.names).isdisjoint(filter(None, cells))


def read_without_rater_column(grid: Grid, settings: Input) -> Stack | None:
    """Return the raters' matrices of a grid that is neither one matrix nor one list of pairs, if it has any."""
    return read_unnamed_rater_rows(grid, settings) or read_blocks(grid, settings)


def may_be_rater_rows(square: Square, settings: Input) -> bool:
    """Tell whether a square that is no matrix of pairs may be one only because there are as many raters as pairs."""
    if settings.symmetrize or not square.columns or np.unique(square.values.diagonal()).size == 1:
        return False
    if not pairs_in(dict(enumerate(square.columns))):
        return False
    is_greater = square.values > square.values.T
    return bool(np.triu(is_greater).any() and np.tril(is_greater).any())
