"""Rows and columns that sum up the others, and would count as data."""

import re
from collections.abc import Sequence

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.types import Array
from mdsflow.core.wording import how_to_exclude
from mdsflow.inputs import headings
from mdsflow.inputs.raw_table import RawTable

_ROUNDING = 0.01  # of a total, whose parts may have been rounded after it was taken
_FEWEST_PARTS = 3  # and as many sums, before a total is told without its name
_MOST_SUMMARY_ROWS = 5
_NAMES_A_TOTAL = re.compile(rf"(.* )?({headings.TOTALS.pattern})( .*)?")
_NAMES_A_MEAN = re.compile(r"mean|average|avg")
_NAMES_A_RICHNESS = re.compile(r"(.* )?richness|(no|number) (of )?(species|taxa)|frequency|occurrences?")


def summary_rows(raw: RawTable) -> dict[int, str]:
    """Return the rows at the bottom or the top that are totals or means of the others, and any subtotals, by name."""
    columns = [column for column in raw.number_columns if column]
    if not columns or raw.height < _FEWEST_PARTS:
        return {}
    first_cells = raw.text(0)

    def name_of(row: int) -> str:
        words = (raw.words[column][row] for column in sorted(raw.words) if row in raw.words[column])
        return next(words, first_cells[row])

    def is_named(row: int) -> bool:
        return headings.says(name_of(row), _NAMES_A_TOTAL, _NAMES_A_MEAN, _NAMES_A_RICHNESS) or not name_of(row)

    stop = raw.height
    while stop > max(2, raw.height - _MOST_SUMMARY_ROWS) and is_named(stop - 1):
        stop -= 1
    start = 1 if headings.says(name_of(0), _NAMES_A_TOTAL) else 0
    found = _subtotals(raw, first_cells, columns, start)
    for row in [*range(start), *range(stop, raw.height)]:
        if _summarizes(name_of(row), raw.values[row, columns], raw.values[start:stop, columns]):
            found[row] = name_of(row) or raw.place(row)
    return found


def _subtotals(raw: RawTable, names: Sequence[str], columns: list[int], start: int) -> dict[int, str]:
    """Return the rows such as "Wet Total", which a spreadsheet puts under each group, that are the group's sum.

    Some group must have several rows. Otherwise they are samples such as "A total", each much like "A active".
    """
    found = {}
    largest_group = 0
    for row in [row for row, name in enumerate(names) if name.endswith(("total", "Total", "TOTAL"))]:
        group = raw.values[start:row, columns]
        if group.size and _summarizes("", raw.values[row, columns], group):
            found[row] = names[row]
            largest_group = max(largest_group, len(group))
        start = row + 1
    return found if largest_group > 1 else {}


def require_no_margins(values: Array, labels: Sequence[str]) -> None:
    """Refuse a matrix whose last row or column is named as the total or the mean of the others, and is that."""
    name = labels[-1]
    if headings.says(name, headings.TOTALS):
        counts = [1]
    elif headings.says(name, _NAMES_A_MEAN):
        counts = [len(labels) - 1, len(labels) - 2]  # a mean may leave out the diagonal
    else:
        return
    for matrix in values, values.T:
        stated = matrix[-1, :-1]
        sums = np.nansum(matrix[:-1, :-1], axis=0)
        for count in counts:
            if _is_close(stated, sums / count, _ROUNDING).all():
                raise InputError(
                    f"{quoted([name])} sums up the other objects, and would be mapped as one. {how_to_exclude([name])}."
                )


def total_columns(raw: RawTable, data: Sequence[int], *, even_unnamed: bool) -> list[int]:
    """Return the column at either end of the data that is the sum of the rest, if there is one."""
    if len(data) < _FEWEST_PARTS:
        return []
    for column, parts in (data[-1], data[:-1]), (data[0], data[1:]):
        is_named = headings.says(raw.names[column], _NAMES_A_TOTAL)
        if not (is_named or even_unnamed):
            continue
        tolerance = _ROUNDING if is_named else 0
        totals = raw.values[:, column]
        # A few rows rule out nearly every column, without a pass over the table.
        if not _is_close(totals[:_FEWEST_PARTS], np.nansum(raw.values[:_FEWEST_PARTS, parts], axis=1), tolerance).all():
            continue
        block = np.nan_to_num(raw.values[:, parts])
        is_telling = np.count_nonzero(block.any(axis=0)) >= _FEWEST_PARTS and raw.height > _FEWEST_PARTS
        if (is_named or is_telling) and _is_close(totals, block.sum(axis=1), tolerance).all():
            return [column]
    return []


def totals_beside(raw: RawTable, data: list[int]) -> list[int]:
    """Return the columns next to the data that are headed as no more than a total, and are their sum."""
    beside = [column for column in raw.number_columns if data and column in (data[0] - 1, data[-1] + 1)]
    named = [column for column in beside if headings.says(raw.names[column], headings.TOTALS)]
    return [column for column in named if total_columns(raw, [*data, column], even_unnamed=False) == [column]]


def _summarizes(name: str, row: Array, others: Array) -> bool:
    """Tell whether most of a row's numbers are what its name says. Columns of site variables need not be."""
    filled = ~np.isnan(row) & ~np.isnan(others).all(axis=0)
    if not filled.any():
        return False
    row = row[filled]
    others = others[:, filled]
    if headings.says(name, _NAMES_A_MEAN):
        agrees = _is_close(row, np.nanmean(others, axis=0), 10 * _ROUNDING)
    elif headings.says(name, _NAMES_A_RICHNESS):
        agrees = row == np.count_nonzero(others > 0, axis=0)
    elif headings.says(name, headings.TOTALS):  # it may have been taken before some rows were removed
        agrees = (row >= np.nanmax(others, axis=0)) | _is_close(row, np.nansum(others, axis=0), _ROUNDING)
    else:
        agrees = _is_close(row, np.nansum(others, axis=0), _ROUNDING)
    telling = (row != 0) | ~agrees
    return bool(2 * np.count_nonzero(agrees & telling) > np.count_nonzero(telling))


def _is_close(stated: Array, computed: Array, tolerance: float) -> Array:
    return np.isclose(np.nan_to_num(stated), computed, rtol=max(tolerance, 1e-9), atol=0)
