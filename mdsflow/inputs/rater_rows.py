"""A row for each rater, with a column for each pair."""

from collections.abc import Sequence

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_stack
from mdsflow.core.types import Array
from mdsflow.inputs import headings
from mdsflow.inputs.cells import is_word, parse_row
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.labels import has_duplicates, numbered
from mdsflow.inputs.layout import require_width
from mdsflow.inputs.pair_columns import names_similarity
from mdsflow.inputs.pair_headings import Pair, labels_of, pair_with_new_label, pairs_in
from mdsflow.inputs.rater_column import RaterColumn, rated_records
from mdsflow.inputs.shapes import Square, Stack
from mdsflow.inputs.stack_parsing import require_room

_LAYOUT = "a column for each pair"
_FEWEST_COLUMNS = 3


def read_rater_rows(grid: Grid, found: RaterColumn, settings: Input) -> Stack | None:
    """Return the raters' matrices if the header names pairs."""
    pairs = _pair_columns(found.names, found.column, settings)
    if not pairs:
        return None
    raters = []
    rows: list[Array] = []
    n = len(labels_of(pairs))
    for rater, record in rated_records(grid, found):
        if not rows and _is_further_header(record[1], grid, pairs):
            continue
        raters.append(rater)
        require_stack(len(raters), n)
        rows.append(_values(record, grid, found.names, pairs))
    return _stack(tuple(raters), rows, found.names, pairs, found.column)


def read_unnamed_rater_rows(grid: Grid, settings: Input) -> Stack | None:
    """Read such rows with no heading that says "rater". Another column names them, if its cells differ."""
    headers = [(line, cells) for line, cells in grid.head if sum(map(bool, cells)) >= _FEWEST_COLUMNS]
    if not headers:
        return None
    header_line, names = headers[0]
    if any(len(cells) == len(names) + 1 and cells[-1] for _, cells in headers):
        names = ["", *names]  # R's write.table gives row names no heading
    pairs = _pair_columns(names, None, settings)
    if not pairs or not (settings.is_stack or _leave_no_doubt(pairs, names)):
        return None
    n = len(labels_of(pairs))
    column = _naming_column(names, pairs)
    raters = []
    rows: list[Array] = []
    for line, cells in grid.records():
        if line <= header_line or (not rows and _is_further_header(cells, grid, pairs)):
            continue
        require_stack(len(rows) + 1, n)
        rows.append(_values((line, cells), grid, names, pairs))
        raters.append(cells[column] if column is not None and column < len(cells) else "")
    if not set(raters).isdisjoint(names[column] for column in pairs):  # a matrix, whose objects are named as pairs
        return None
    if "" in raters or has_duplicates(raters):
        return _stack(numbered(len(rows)), rows, names, pairs, None)
    return _stack(tuple(raters), rows, names, pairs, column)


def _naming_column(names: Sequence[str], pairs: dict[int, Pair]) -> int | None:
    """Return a column of ids, or else the first that is no pair. A survey tool writes times before its ids."""
    others = [column for column in range(len(names)) if column not in pairs]
    of_ids = [column for column in others if not names[column] or headings.says(names[column], headings.IDENTIFIERS)]
    return next(iter(of_ids or others), None)


def _is_further_header(cells: Sequence[str], grid: Grid, pairs: dict[int, Pair]) -> bool:
    """Tell whether a row has other words for every pair, as a survey tool writes its questions under the header."""
    words = {cell for column, cell in enumerate(cells) if column in pairs and is_word(cell, grid.decimal)}
    return len(words) == len(pairs)


def _leave_no_doubt(pairs: dict[int, Pair], names: Sequence[str]) -> bool:
    """Tell whether most columns are pairs, none in both orders. Those of a table may name a grid's cells, as "2_1"."""
    reversed_pairs = {(second, first) for first, second in pairs.values()}
    return 2 * len(pairs) > len(names) and reversed_pairs.isdisjoint(pairs.values())


def _pair_columns(names: Sequence[str], rater: int | None, settings: Input) -> dict[int, Pair]:
    """Return the two labels of each column that holds a pair."""
    columns = Selector(names).select("columns", settings.columns) if settings.columns else range(len(names))
    worded = {column: names[column] for column in columns if column != rater and is_word(names[column], None)}
    pairs = pairs_in(worded)
    if not pairs:
        return {}
    further = {}
    for column in sorted(worded.keys() - pairs.keys()):
        pair = pair_with_new_label(names[column], pairs, worded)
        if pair and not settings.columns:
            raise InputError(
                f"the heading {quoted([names[column]])} looks like a pair, but one of its labels is in no other. "
                "Correct it, or name the columns that hold pairs with `columns` under `input`."
            )
        if pair:
            further[column] = pair
        elif settings.columns:
            raise InputError(f"`columns` names {quoted([names[column]])}, which is not a pair of labels. Leave it out.")
    pairs = dict(sorted((pairs | further).items()))
    _require_each_pair_once(pairs, names)
    return pairs


def _require_each_pair_once(pairs: dict[int, Pair], names: Sequence[str]) -> None:
    first_column: dict[Pair, int] = {}
    for column, pair in pairs.items():
        if first_column.setdefault(pair, column) != column:
            raise InputError(
                f"the pair {quoted([names[column]])} heads the columns {first_column[pair] + 1} and {column + 1}. "
                "Keep one."
            )


def _values(record: Record, grid: Grid, names: Sequence[str], pairs: dict[int, Pair]) -> Array:
    line, cells = record
    row = parse_row(line, cells, grid.decimal, keep_cells=False)
    require_width(row, 0, len(names))
    for column, word in row.words.items():
        if column in pairs:
            raise InputError(f"line {line}, column {quoted([names[column]])}: {quoted([word])} is not a number.")
    return row.values[list(pairs)]


def _stack(
    raters: tuple[str, ...], rows: list[Array], names: Sequence[str], pairs: dict[int, Pair], rater_column: int | None
) -> Stack:
    if not rows:
        raise InputError("the header names pairs, and no rater's row stands under it.")
    labels = labels_of(pairs)
    position_of = {label: position for position, label in enumerate(labels)}
    first, second = np.array([[position_of[label] for label in pair] for pair in pairs.values()]).T
    require_room(len(raters), len(labels))
    matrices = np.full((len(raters), len(labels), len(labels)), np.nan)
    matrices[:, first, second] = rows
    unread = [name for column, name in enumerate(names) if name and column not in pairs and column != rater_column]
    notes = (f"{quoted(unread)} not read",) if unread else ()
    openings = {headings.words_of(names[column]).partition(" ")[0] for column in pairs}
    sign = ""
    if len(openings) == 1 and all(map(names_similarity, openings)):
        sign = f"their headings open with {quoted(openings)}"
    squares = [Square(matrix, labels, labels, sign_of_similarities=sign) for matrix in matrices]
    return Stack(raters, squares, _LAYOUT, notes)
