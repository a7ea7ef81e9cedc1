"""Whether a grid is a list of pairs, and which of its columns hold the two labels and the value."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations, groupby, islice
from typing import NamedTuple

from mdsflow.config.settings import Input
from mdsflow.core.errors import quoted
from mdsflow.inputs import headings
from mdsflow.inputs.cells import MISSING, is_word
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.guesses import GUESS_TABLE, TABLE_HINT, Guess, SettingNeededError
from mdsflow.inputs.labels import has_duplicates, numbered
from mdsflow.inputs.layout import most_common

# Signs of a list of pairs in a grid's head. They leave room for titles, typos and a few repeated pairs.
_FEWEST_PAIRS = 3
_LEAST_SHARE_OF_PAIRS = 0.6  # of the rows
_MOST_ROW_WIDTHS = 2
_LEAST_SHARE_DISTINCT = 0.8  # of the pairs, where labels are numbers
_MOST_ROWS_OF_NARROW_MATRIX = 4  # three columns, under a header
_MOST_COLUMNS = 30
_ROWS_SEARCHED = 5000  # for a label that stands in two columns

_DISSIMILARITY = re.compile(r".*(dist|dissim|diverg).*|(.* )?(d|delta|fst|bray|braycurtis|unifrac|km|snps?)( .*)?")
_SIMILARITY = re.compile(r"(.* )?(similarity|sim|ani|aai|p?ident|identity|containment|correlation|corr?)( .*)?")
_EITHER = re.compile(r"(.* )?(jaccard|value|rating|score|response|weight)")
_ANCILLARY = re.compile(
    r"(.* )?(trial|order|rank|n|count|se|sd|err|error|ci|lower|upper|p|q|pval|pvalue|evalue|hashes|rt|rater)( .*)?"
)


class PairColumns(NamedTuple):
    """Where a list has each pair's labels and value."""

    first: int = 0
    second: int = 1
    value: int = 2
    header_line: int = 0  # 0 if there is no header
    heading: str = ""  # of the value
    seems_similarity: bool = False


def asks_for_pairs(settings: Input) -> bool:
    """Tell whether the settings say that data which are no table are a list of pairs."""
    return settings.kind == "pairs" or bool(settings.columns)


def find_pair_columns(
    grid: Grid, settings: Input, *, item_for: Callable[[int], str] | None = None, opens_with_labels: bool = False
) -> PairColumns | None:
    """Return the columns of a list of pairs, or None if neither the settings nor the cells say that it is one.

    For a part of a file, `item_for` tells how `columns` would name each column in the whole.
    """
    header_line, names = _header(grid, settings)
    selector = Selector(names)
    if settings.columns:
        named = selector.select("columns", settings.columns)
        if len(named) != 3:
            raise SettingNeededError(
                f"`columns` names {len(named):,} columns, and a list of pairs needs two of labels and one of values. "
                f"{TABLE_HINT}",
                GUESS_TABLE,
            )
        first, second, value = named
        return _described(first, second, value, header_line, names)

    start = _first_label_column(grid, names if header_line else grid.head[0][1], settings)
    labels = (start, start + 1) if _opens_with_pairs(grid, start, has_header=bool(header_line)) else None
    has_further_columns = len(names) - start > 3
    if header_line and has_further_columns and not _may_be_long_list(grid, start, header_line, names):
        labels = None  # a table may also open with two columns of words
    if header_line and len(names) <= _MOST_COLUMNS and (has_further_columns or labels is None):
        labels = _columns_that_share_labels(grid, header_line, names) or labels
        labels = labels or _sides_with_numbers(grid, header_line, names)
    if opens_with_labels:
        labels = 0, 1
    if labels is None and settings.kind != "pairs":
        return None
    first, second = labels or (start, start + 1)
    if not header_line:
        return PairColumns(first, second, second + 1)
    body = [cells for line, cells in grid.head if line > header_line]
    numbers = [column for column in range(start, len(names)) if _holds_numbers(body, column, grid)]
    numbers = [column for column in numbers if column not in (first, second)] or [second + 1]
    value, is_sure = _likeliest_value(numbers, names)
    columns = _described(first, second, value, header_line, names)
    if not is_sure:
        raise _which_value(columns, [names[column] for column in numbers], item_for or selector.item_for, settings)
    return columns


def _header(grid: Grid, settings: Input) -> tuple[int, list[str]]:
    """Return the last line of words above the first that holds a number, and its cells. Or else 0 and positions."""
    width = most_common(len(cells) for _, cells in grid.head)
    found: Record = 0, list(numbered(width))
    if settings.labels in ("rows", "none"):
        return found
    for position, (line, cells) in enumerate(grid.head):
        filled = [cell for cell in cells if cell]
        if len(filled) < 3:
            continue
        if not all(is_word(cell, grid.decimal) for cell in filled):
            break
        later_cells = {cell for _, below in grid.head[position + 1 :] for cell in below[:_MOST_COLUMNS]}
        names_value = any(headings.says(cell, _DISSIMILARITY, _SIMILARITY, _EITHER) for cell in filled[2:_MOST_COLUMNS])
        if later_cells.intersection(filled[:2]) and not names_value:  # a first pair with a typo
            break
        found = line, [""] * (width - len(cells)) + cells  # R's write.table gives row numbers no heading
    return found


def _described(first: int, second: int, value: int, header_line: int, names: Sequence[str]) -> PairColumns:
    heading = names[value] if header_line and value < len(names) else ""
    # Jaccard's index is a similarity in the lists that give other similarities beside it.
    is_among_similarities = headings.words_of(heading) == "jaccard" and any(map(names_similarity, names))
    return PairColumns(first, second, value, header_line, heading, names_similarity(heading) or is_among_similarities)


def names_similarity(heading: str) -> bool:
    """Tell whether a heading says that large values mean alike."""
    return headings.says(heading, _SIMILARITY) and not headings.says(heading, _DISSIMILARITY) and "1" not in heading


def _holds_numbers(rows: list[list[str]], column: int, grid: Grid) -> bool:
    cells = [cells[column] for cells in rows if column < len(cells) and cells[column]]
    return 2 * sum(is_word(cell, grid.decimal) for cell in cells) < len(cells)


def _likeliest_value(numbers: list[int], names: Sequence[str]) -> tuple[int, bool]:
    """Return the column of values, and whether the headings leave no doubt of it."""
    if len(numbers) == 1:
        return numbers[0], True
    others = [column for column in numbers if not headings.says(names[column], _ANCILLARY, headings.DESIGN)] or numbers
    distances = [column for column in others if headings.says(names[column], _DISSIMILARITY)]
    if distances:
        return distances[0], len(distances) == 1
    either = [column for column in others if headings.says(names[column], _EITHER)]
    similarities = [column for column in others if headings.says(names[column], _SIMILARITY)]
    named = either + similarities or others
    return named[0], len(named) == 1


def _which_value(
    columns: PairColumns, rivals: list[str], item_for: Callable[[int], str], settings: Input
) -> SettingNeededError:
    items = tuple(map(item_for, (columns.first, columns.second, columns.value)))
    guesses = [Guess("columns", items, "a pair's two labels, and its value")]
    if columns.seems_similarity and settings.kind is None:
        guesses.append(Guess("kind", "similarities", "told from the header"))
    return SettingNeededError(
        f"this is a list of pairs, and its values may be those in any of {quoted(rivals)}. Name the two labels and "
        f"the value with {' and '.join(guess.line for guess in guesses)} under `input`.",
        *guesses,
    )


def _columns_that_share_labels(grid: Grid, header_line: int, names: Sequence[str]) -> tuple[int, int] | None:
    """Return the first two columns that name the same objects, and tell nearly all rows apart unless those are trials.

    They hold words, or else stand first in a list whose header names a column of distances.
    """
    top = [cells for line, cells in grid.head if line > header_line]
    columns = [column for column in range(len(names)) if not _holds_numbers(top, column, grid)]
    names_value = any(headings.says(name, _DISSIMILARITY, _SIMILARITY) for name in names[2:] if len(name) > 1)
    if not columns and names_value and len(top) > len(names):
        columns = [0, 1]
    if len(columns) < 2:
        return None
    body = (cells for line, cells in grid.records() if line > header_line and len(cells) > columns[-1])
    rows = list(islice(body, _ROWS_SEARCHED))
    cells = {column: [row[column] for row in rows] for column in columns}
    may_be_trials = any(headings.says(name, _DISSIMILARITY, _SIMILARITY, _EITHER) for name in names[2:])
    repeating = None
    for first, second in combinations(columns, 2):
        are_distinct = len(set(zip(cells[first], cells[second], strict=True))) > _LEAST_SHARE_DISTINCT * len(rows)
        if are_distinct and has_duplicates(cells[first]) and set(cells[first]) & set(cells[second]) - {""}:
            return first, second
        if may_be_trials and not repeating and _pair_one_set(cells[first], cells[second], grid):
            repeating = first, second
    return repeating


def _sides_with_numbers(grid: Grid, header_line: int, names: Sequence[str]) -> tuple[int, int] | None:
    """Return the columns of whole numbers that are headed as a pair's two sides, if a third is headed as its value."""
    sides = headings.columns_of_sides(names)
    others = [name for column, name in enumerate(names) if column not in sides]
    if not sides or not any(headings.says(name, _DISSIMILARITY, _SIMILARITY, _EITHER) for name in others):
        return None
    first, second = sides
    rows = [cells for line, cells in grid.head if line > header_line and len(cells) > second]
    are_whole = all(cells[column].isdecimal() for cells in rows for column in sides)
    return (first, second) if are_whole and len(rows) > len(names) else None


def _pair_one_set(first: list[str], second: list[str], grid: Grid) -> bool:
    """Tell whether two columns of words pair the objects of one set with each other, however often."""
    labels = {*first, *second}
    are_words = all(is_word(label, grid.decimal) for label in labels)
    are_shared = len(set(first) ^ set(second)) <= 2  # in a triangle, one object is never first and one never second
    pairs = {frozenset(pair) for pair in zip(first, second, strict=True) if pair[0] != pair[1]}
    return are_words and are_shared and len(pairs) >= max(len(labels), _FEWEST_PAIRS)


def _may_be_long_list(grid: Grid, start: int, header_line: int, names: Sequence[str]) -> bool:
    """Tell by its header, or by the order of its first rows, whether a grid may be pairs whose labels recur later."""
    if any(headings.says(name, _DISSIMILARITY, _SIMILARITY) for name in names[:_MOST_COLUMNS] if len(name) > 1):
        return True
    rows = [cells for line, cells in grid.head if line > header_line and len(cells) > start + 1]
    first = [cells[start] for cells in rows]
    second = [cells[start + 1] for cells in rows]
    are_distinct = len(set(zip(first, second, strict=True))) == len(rows)
    return are_distinct and (not set(first).isdisjoint(second) or _is_loop(first, second) or _is_loop(second, first))


def _opens_with_pairs(grid: Grid, start: int, *, has_header: bool) -> bool:
    """Tell whether the grid opens with two columns of recurring labels and then one of numbers."""
    rows = [cells[start:] for _, cells in grid.head if is_pair(cells[start : start + 3], grid)]
    if len(rows) > _FEWEST_PAIRS and not rows[0][0]:  # a header with a blank corner
        rows = rows[1:]
    if len(rows) < max(_FEWEST_PAIRS, _LEAST_SHARE_OF_PAIRS * len(grid.head) - 1):
        return False
    if len({len(cells) for cells in rows}) > _MOST_ROW_WIDTHS:
        return False
    first = [cells[0] for cells in rows]
    second = [cells[1] for cells in rows]
    if 2 * sum(is_word(cell, grid.decimal) for cell in second) > len(rows):
        return True

    # The labels would be numbers, so it takes more to rule out a matrix or a table.
    distinct_pairs = len(set(zip(first, second, strict=True)))
    has_three_columns = not any(any(cells[3:]) for cells in rows)
    too_long_for_matrix = len(rows) > _MOST_ROWS_OF_NARROW_MATRIX
    labels_are_whole = all(re.fullmatch(r"[^.,]+", cell) for cell in first + second)
    labels_recur = has_duplicates(first) or has_duplicates(second)
    if has_three_columns and too_long_for_matrix and labels_are_whole and labels_recur:
        return distinct_pairs > _LEAST_SHARE_DISTINCT * len(rows)
    # Otherwise they must be in the order of a loop over the pairs, which no table is by chance.
    cannot_be_square = len(rows) > len(rows[0]) or (has_header and has_three_columns and first[0] != "0")
    if not cannot_be_square or distinct_pairs < len(rows) or not MISSING.isdisjoint(first + second):
        return False
    return _is_loop(first, second) or _is_loop(second, first)


def _is_loop(outer: list[str], inner: list[str]) -> bool:
    """Tell whether each outer label has one run of rows, and each run's partners are among another's, or hold them."""
    runs = [{label for _, label in run} for _, run in groupby(zip(outer, inner, strict=True), key=lambda pair: pair[0])]
    if len(runs) != len(set(outer)) or len(runs) == len(outer):
        return False
    longest = max(runs, key=len)
    own = set(outer)
    return all(run <= longest | own for run in runs) and (len(runs) == 1 or bool(own.intersection(inner)))


def is_pair(cells: Sequence[str], grid: Grid) -> bool:
    """Tell whether three cells may be two labels and a value."""
    return len(cells) == 3 and bool(cells[1]) and not is_word(cells[2], grid.decimal)


def _first_label_column(grid: Grid, header: Sequence[str], settings: Input) -> int:
    """Return 1 if the first column only counts the lines, as R and pandas write by default, and otherwise 0."""
    _, last = grid.head[-1]
    if len(grid.head) <= 2 or len(last) < 4 or not last[0].isdigit():
        return 0
    count_has_no_heading = not header[0] or len(header) == len(last) - 1
    value_has_heading = is_word(header[-1], None)
    is_too_long = len(last) == 4 and len(grid.head) - 1 > _MOST_ROWS_OF_NARROW_MATRIX
    is_no_matrix = settings.kind == "pairs" or is_word(last[2], None) or is_too_long
    return 1 if count_has_no_heading and value_has_heading and is_no_matrix else 0
