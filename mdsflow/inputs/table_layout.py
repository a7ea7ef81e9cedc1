"""A grid as a `RawTable`: which rows are titles, which is the header, and which describe the columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError
from mdsflow.core.types import Array
from mdsflow.inputs import headings
from mdsflow.inputs.cells import Row, parse_number
from mdsflow.inputs.grid import HEAD_ROWS, Grid
from mdsflow.inputs.guesses import Guess, SettingNeededError
from mdsflow.inputs.labels import has_duplicates, numbered
from mdsflow.inputs.layout import LABELLINGS, count_titles, header_cells, most_common, require_width
from mdsflow.inputs.presets import rows_of_first_cutoff
from mdsflow.inputs.raw_table import RawTable, stand_for_amounts
from mdsflow.inputs.table_labels import HEADING_OF_LABELS, SHORTEST_TELLING_RUN

_FOOTNOTE = re.compile(r"[*#`].*|\w+: .+|(\S+ ){4}.*")  # marked, or "Source: ...", or a sentence
_MOST_HEADER_ROWS = 10
_MARKS_OF_PRESENCE = frozenset("xX+\N{CHECK MARK}")


def raw_table_of(grid: Grid, settings: Input) -> RawTable:
    """Return the cells under a grid's titles and header."""
    rows = _without_comments(grid.rows())
    top = _top_row(rows)
    has_header = LABELLINGS[settings.labels].has_header if settings.labels else _has_header(rows[top:])
    header = None
    describing: list[Row] = []
    body = rows[top:]
    if has_header:
        header, describing, body = _split_header(rows, top)
        body = rows_of_first_cutoff(header_cells(header), body)
    if not body:
        raise InputError("there are no rows under the header.")

    names = _names(header, body)
    values, words = _cells(body, len(names))
    _count_marks_of_presence(values, words)
    first_cells = body[0].cells or ()
    return RawTable(
        names=names,
        values=values,
        words=words,
        read_text=partial(_read_text, grid, body),
        has_header=has_header,
        lines=[row.line for row in body],
        booleans=frozenset(column for column, cell in enumerate(first_cells) if cell.lower() in ("true", "false")),
        descriptions=_descriptions(grid, describing, len(names)),
    )


def _without_comments(rows: list[Row]) -> list[Row]:
    """Leave out comments, and notes under the table."""
    rows = [row for row in rows if row.width > 1 or not row.first_cell.startswith("#")] or rows
    end = len(rows)
    while end and rows[end - 1].width == 1 and _FOOTNOTE.fullmatch(rows[end - 1].first_cell):
        end -= 1
    return rows[:end] if end and rows[end - 1].width > 1 else rows


def _top_row(rows: list[Row]) -> int:
    """Count the titles. A header is none, though columns of words may make the row under it look like one."""
    if all(row.width == 1 for row in rows):  # every row would pass for a title
        return 0
    top = count_titles(rows)
    width = max(row.width for row in rows)
    for position, row in enumerate(rows[:top]):
        names_all = row.width == width and len(row.words) >= width - 1 and not has_duplicates(list(row.words.values()))
        below = rows[position + 1]
        if names_all and not row.first_cell.startswith("#"):
            has_only_corner = _heads_labels(row.first_cell) and not _heads_labels(below.first_cell)
            if (has_only_corner and below.starts_with_word) or _is_like_body(below, rows[position + 2 :]):
                return position
    return top


def _is_like_body(row: Row, rest: list[Row]) -> bool:
    """Tell whether a row has numbers where the rows below it have, and no sign of a header that is made of numbers."""
    has_corner = _heads_labels(row.first_cell) or (not row.first_cell and any(other.starts_with_word for other in rest))
    if not rest or has_corner:
        return False
    return _words_recur(row, rest) or not _is_of_words(row, _number_columns(rest))


def _words_recur(row: Row, rest: list[Row]) -> bool:
    """Tell whether any of a row's words stands again further down its column, as a heading would not."""
    return any(other.words.get(column) == word for other in rest[:HEAD_ROWS] for column, word in row.words.items())


def _heads_labels(cell: str) -> bool:
    return bool(HEADING_OF_LABELS.fullmatch(cell)) or headings.says(cell, headings.OBJECTS, headings.VARIABLES)


def _number_columns(rows: list[Row]) -> set[int]:
    """Return the columns after the first in which the rows, to judge by some, hold more numbers than words."""
    sample = rows[:HEAD_ROWS]
    balance = np.zeros(max((row.values.size for row in sample), default=0), int)
    for row in sample:
        balance[: row.values.size] += ~np.isnan(row.values)
        balance[list(row.words)] -= 1
    return set(np.flatnonzero(balance > 0).tolist()) - {0}


def _is_of_words(row: Row, number_columns: set[int]) -> bool:
    """Tell whether a row has more words than numbers in the columns that hold numbers."""
    word_count = len(number_columns.intersection(row.words))
    if not word_count:
        return False
    return word_count > len(number_columns.intersection(np.flatnonzero(~np.isnan(row.values)).tolist()))


def _has_header(rows: list[Row]) -> bool:
    first = rows[0]
    rest = rows[1:] or rows
    if not first.first_cell or _lacks_corner(first, rest) or _heads_labels(first.first_cell):
        return True
    if first.starts_with_word and not any(row.starts_with_word for row in rest):
        return True
    words_recur = _words_recur(first, rest)
    if first.is_mostly_words:
        return not words_recur or _is_of_words(first, _number_columns(rest)) or not _number_columns(rest)
    if _is_of_words(first, _number_columns(rest)):
        return True
    # Rising numbers may name the columns, as years and wavelengths do.
    numbers = np.delete(first.values[: first.width], [0, *first.words])
    rises = first.width >= SHORTEST_TELLING_RUN and bool((np.diff(numbers) > 0).all())
    if not words_recur and (rises or first.words_after_first):
        has_labels = any(row.starts_with_word for row in rest)
        with_header, without = ("both", "rows") if has_labels else ("header", "none")
        if rises or _is_followed_by_categories(first, rest[0]):
            raise SettingNeededError(
                f"line {first.line} may be a header or the first object. Add `labels: {with_header}` under `input` "
                f"if it is a header, and otherwise `labels: {without}`.",
                Guess("labels", with_header, "the first line may be a header"),
            )
    return False


def _is_followed_by_categories(first: Row, below: Row) -> bool:
    """Tell whether a row's word stands above a column of other words, as a heading does."""
    return any(column in below.words for column in first.words if column)


def _lacks_corner(header: Row, body: list[Row]) -> bool:
    """Tell whether the header is one cell short, as R's `write.table` writes it."""
    return header.width == most_common(row.width for row in body) - 1 and header.values.size < body[0].values.size


def _split_header(rows: list[Row], top: int) -> tuple[Row, list[Row], list[Row]]:
    """Return the header, the other rows of words above and below the body, and the body.

    Those rows give each column's group or unit. They repeat their words, and the header does not.
    """
    number_columns = _number_columns(rows[top + 1 :])

    def describes(row: Row) -> bool:
        words = [word for column, word in row.words.items() if column in number_columns]
        if not row.first_cell and np.isnan(row.values).all():  # such as units for some columns
            return True
        return 2 * len(words) > len(number_columns) > 1 and not stand_for_amounts(words)

    def is_distinct(row: Row) -> bool:
        cells = header_cells(row)
        names = [cells[column] if column < len(cells) else "" for column in number_columns]
        return "" not in names and not has_duplicates(names)

    start = top
    while start and describes(rows[start - 1]) and not rows[start - 1].first_cell.startswith("# "):
        start -= 1
    stop = top + 1
    while stop < min(len(rows), top + _MOST_HEADER_ROWS) and describes(rows[stop]):
        stop += 1
    end = len(rows)
    while end > stop and describes(rows[end - 1]) and len(set(rows[end - 1].words.values())) > 2:
        end -= 1

    header = rows[top]
    if stop - start > 1:
        candidates = [row for row in [header, *rows[start:stop]] if not headings.says(row.first_cell, headings.UNITS)]
        header = next(filter(is_distinct, candidates), header)
    # A title's own commas may split it into as many cells, but they do not repeat.
    above = [row for row in rows[start:top] if not is_distinct(row)]
    describing = [row for row in [*above, *rows[top:stop], *rows[end:]] if row is not header]
    return header, describing, rows[stop:end]


def _names(header: Row | None, body: list[Row]) -> list[str]:
    usual_width = most_common(row.width for row in body)
    if header is None:
        return list(numbered(usual_width))
    cells = header_cells(header)
    if len(cells) >= usual_width:
        longer = [row for row in body if row.width > len(cells)]
        if not longer:
            return cells
        is_short_of_all = all(row.values.size == header.values.size + 1 for row in body)
        if cells[0] and is_short_of_all:
            return ["", *cells]
        has_remarks = all(
            row.width <= header.values.size and np.isnan(row.values[len(cells) :]).all() for row in longer
        )
        return cells + [""] * (header.values.size - len(cells)) if has_remarks else cells
    if len(cells) == usual_width - 1:
        # A header that ends in a blank has a last column with no heading, unless it is only padded.
        has_corner = header.values.size >= usual_width and (
            not cells[0] or _heads_labels(cells[0]) or len(cells) in body[0].words
        )
        return [*cells, ""] if has_corner else ["", *cells]
    raise InputError(f"line {header.line}: the header has {len(cells)} cells, and the rows below have {usual_width}.")


def _cells(body: list[Row], width: int) -> tuple[Array, dict[int, dict[int, str]]]:
    """Return the numbers and the words. A row may stop short only of columns that hold no numbers, such as remarks."""
    if all(row.values.size == width for row in body):
        values = np.array([row.values for row in body])
    else:
        values = np.full((len(body), width), np.nan)
        for position, row in enumerate(body):
            values[position, : row.values.size] = row.values[:width]
    words: dict[int, dict[int, str]] = defaultdict(dict)
    for position, row in enumerate(body):
        for column, word in row.words.items():
            words[column][position] = word
    for row in body:
        lacks_numbers = row.values.size < width and not np.isnan(values[:, row.values.size :]).all()
        if row.width > width or lacks_numbers:
            require_width(row, 1 if row.starts_with_word else 0, width)
    if all(row.values.size < width for row in body):  # no row reaches the header's last cell
        require_width(body[0], 1 if body[0].starts_with_word else 0, width)
    return values, dict(words)


def _count_marks_of_presence(values: Array, words: dict[int, dict[int, str]]) -> None:
    """Turn the marks of a checklist into 1. Beside other numbers, as on a scale of cover, they stay words."""
    marked = [column for column, cells in words.items() if _MARKS_OF_PRESENCE.issuperset(cells.values())]
    if len(marked) < 2 or np.nan_to_num(values[:, 1:]).any():
        return
    if len({mark.lower() for column in marked for mark in words[column].values()}) == 1:
        for column in marked:
            values[list(words.pop(column)), column] = 1


def _read_text(grid: Grid, rows: list[Row], columns: Sequence[int]) -> dict[int, list[str]]:
    """Return some columns' cells as typed, but with decimal points."""
    if list(columns) == [0]:
        return {0: [row.first_cell for row in rows]}
    lines = {row.line for row in rows}
    texts: dict[int, list[str]] = {column: [] for column in columns}
    for line, cells in grid.records():
        if line in lines:
            for column, text in texts.items():
                text.append(_with_point(cells[column], grid.decimal) if column < len(cells) else "")
    if 0 in texts:
        texts[0] = [row.first_cell for row in rows]
    return texts


def _with_point(cell: str, decimal: str | None) -> str:
    if decimal == "." or "," not in cell:
        return cell
    number = parse_number(cell, decimal)
    return cell if number is None else repr(number)


def _descriptions(grid: Grid, rows: list[Row], width: int) -> dict[str, list[str]]:
    """Return rows of words by their first cell, or by their line."""
    if not rows:
        return {}
    rows = sorted(rows, key=lambda row: row.line)
    texts = _read_text(grid, rows, range(width))
    return {
        row.first_cell or f"line {row.line}": [texts[column][position] for column in range(width)]
        for position, row in enumerate(rows)
    }
