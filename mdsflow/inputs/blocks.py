"""Matrices that stand one under another, parted by empty rows, titles or headers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_stack
from mdsflow.inputs import headings
from mdsflow.inputs.cells import MISSING, is_word, parse_number
from mdsflow.inputs.grid import HEAD_ROWS, Grid, GridPart, Record
from mdsflow.inputs.guesses import CombineNeededError
from mdsflow.inputs.labels import has_duplicates, numbered, require_labels
from mdsflow.inputs.matrix import read_matrix
from mdsflow.inputs.phylip import declared_size, read_phylip
from mdsflow.inputs.rater_column import RATER
from mdsflow.inputs.shapes import Square, Stack
from mdsflow.inputs.stack_parsing import of_rater

_RATER_TITLE = re.compile(rf"(.* )?{RATER}(\d+| .*)?|[prs] ?\d+")


class _Block(NamedTuple):
    """A matrix, and what stands above it or in its corner."""

    title: str
    square: Square


def read_blocks(grid: Grid, settings: Input) -> Stack | None:
    """Return the matrices of a grid, or None unless it opens with two."""
    parts = _parts(grid)
    opening = list(islice(parts, 2))
    if len(opening) < 2:
        return None
    lack_row_labels = settings.labels is None and _lack_row_labels(opening, grid)
    blocks: list[_Block] = []
    for part in chain(opening, parts):
        try:
            with of_rater(_title(part, grid) or str(len(blocks) + 1)):
                blocks.append(_read_block(part, grid, settings, lacks_row_labels=lack_row_labels))
        except InputError:
            if len(blocks) < (1 if settings.is_stack else 2):
                return None
            raise
        require_stack(len(blocks), len(blocks[-1].square.labels))

    titles = [block.title for block in blocks]
    are_named = all(titles) and not has_duplicates(titles)
    are_raters = len(set(titles)) == 1 or not any(titles[1:])
    if not (settings.is_stack or are_raters or all(headings.says(title, _RATER_TITLE) for title in titles)):
        raise CombineNeededError(
            f"it holds {len(blocks):,} matrices, titled {quoted(filter(None, titles), 3)}. If each is a rater's, add "
            "`combine: mean` or `combine: indscal` at the top level. Otherwise keep one."
        )
    raters = tuple(titles) if are_named else numbered(len(blocks))
    return Stack(raters, [block.square for block in blocks], "stacked matrices")


def _lack_row_labels(parts: list[list[Record]], grid: Grid) -> bool:
    """Tell whether the rows of two matrices open with different numbers, which as labels they would not."""
    first, second = ({cells[0] for _, cells in part if not _is_text(cells, grid)} for part in parts)
    if any(is_word(cell, grid.decimal) or not cell for cell in first | second):
        return False
    return not (first <= second or second <= first)


def _is_text(cells: list[str], grid: Grid) -> bool:
    return all(is_word(cell, grid.decimal) for cell in cells if cell)


def _parts(grid: Grid) -> Iterator[list[Record]]:
    """Yield the rows of each matrix with the text above it. Give up on a part that is too long to be a matrix."""
    part: list[Record] = []
    texts: set[str] = set()  # the cells of the part's titles and header that have labelled no row yet
    has_numbers = False
    width = 0
    for line, cells in grid.records():
        filled = list(filter(None, cells))
        is_text = _is_text(cells, grid)
        if has_numbers:
            is_awaited = cells[0] in texts and not is_text
            follows_gap = line > part[-1][0] + 1 and not is_awaited
            is_empty_row = len(filled) == 1 and (filled[0] in texts or _lacks_last_label(part, grid))  # of a triangle
            opens_again = cells == part[0][1] and len(part) > 2 and (not cells[0] or len(filled) == 1)
            label_recurs = is_word(cells[0], grid.decimal) and any(cells[0] == above[0] for _, above in part[:2])
            if follows_gap or opens_again or label_recurs or (is_text and not is_empty_row):
                yield part
                part = []
                texts = set()
                has_numbers = False
                width = 0
        part.append((line, cells))
        if is_text and len(filled) > 1:
            texts.update(filled)
        elif not is_text:
            texts.discard(cells[0])
        has_numbers = has_numbers or not is_text
        width = max(width, len(cells))
        if len(part) > width + HEAD_ROWS:
            has_numbers = True
            break
    if has_numbers:
        yield part


def _lacks_last_label(part: list[Record], grid: Grid) -> bool:
    """Tell whether rows end as those of a labelled upper triangle do, with two values and then one."""
    counts = [sum(not is_word(cell, grid.decimal) for cell in cells[1:] if cell) for _, cells in part[-2:]]
    _, last = part[-1]
    has_diagonal = all(_may_be_diagonal(cell, grid) for cell in last[1:])
    return counts == [2, 1] and is_word(last[0], grid.decimal) and not has_diagonal


def _title(part: list[Record], grid: Grid) -> str:
    """Return the line above a matrix that names a rater, or else the last."""
    texts = [" ".join(filter(None, cells)).lstrip("# ") for _, cells in part[: _count_titles(part, grid)]]
    naming = [text for text in texts if headings.says(text, _RATER_TITLE)]
    return (naming or texts or [""])[-1]


def _count_titles(part: list[Record], grid: Grid) -> int:
    """Count the lines of text above a matrix that are neither its header nor its first label."""
    rows = [list(filter(None, cells)) for _, cells in part]
    for count, (row, below) in enumerate(pairwise(rows)):
        if len(row) > 2 or not is_word(row[0], grid.decimal):
            return count
        if len(row) == 1 and _is_second_row_of_triangle(below, grid):
            return count
        if len(row) == 2 and not is_word(row[1], grid.decimal) and not headings.says(row[0], _RATER_TITLE):
            return count
    return len(rows) - 1


def _is_second_row_of_triangle(cells: list[str], grid: Grid) -> bool:
    """Tell whether a row's filled cells are a label and one value, which is not that of a diagonal."""
    if len(cells) != 2 or not is_word(cells[0], grid.decimal) or is_word(cells[1], grid.decimal):
        return False
    return not _may_be_diagonal(cells[1], grid)


def _may_be_diagonal(cell: str, grid: Grid) -> bool:
    return cell in MISSING or parse_number(cell, grid.decimal) == 0


def _read_block(part: list[Record], grid: Grid, settings: Input, *, lacks_row_labels: bool) -> _Block:
    title = _title(part, grid)
    body = GridPart(part[_count_titles(part, grid) :], grid)
    _, header = body.head[0]
    if lacks_row_labels:
        settings = replace(settings, labels="header" if _is_text(header, grid) else "none")
    has_names = any(is_word(cells[0], grid.decimal) for _, cells in body.head)  # or a count may be a triangle's tip
    n = declared_size(body) if settings.labels is None and has_names else None
    square = read_matrix(body.rows(), settings) if n is None else read_phylip(body, n)
    require_labels(square.labels)
    if not title and square.columns and header[0] not in square.labels:
        title = header[0]
    return _Block(title, square)
