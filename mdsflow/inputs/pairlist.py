"""A grid as a list of pairs: two labels and a number on each line."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_objects
from mdsflow.core.types import Array
from mdsflow.inputs.cells import parse_number
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.guesses import GUESS_TABLE, TABLE_HINT, Guess, SettingNeededError
from mdsflow.inputs.labels import near_spellings, one_spelling
from mdsflow.inputs.listed import square_of_cells
from mdsflow.inputs.pair_columns import PairColumns, is_pair
from mdsflow.inputs.shapes import Square

LIST_OF_PAIRS = "list of pairs"


class Pairs(NamedTuple):
    """The labels in order of first mention, and arrays with an element for each pair."""

    labels: tuple[str, ...]
    first: Array  # positions in `labels`
    second: Array
    values: Array
    lines: Array


def read_pairs(grid: Grid, columns: PairColumns, *, declared: bool) -> Square:
    """Return the matrix of a list of pairs. `declared` means that the settings say it is one."""
    pairs = collect_pairs(_three_cells(grid, columns), grid.decimal)
    require_plain_list(pairs, declared=declared)
    return square_of_pairs(pairs, columns)


def require_plain_list(pairs: Pairs, *, declared: bool) -> None:
    """Refuse too few or too many objects and, unless the list is declared, labels that cast doubt on it."""
    require_objects(len(pairs.labels), is_table=True)
    if not declared:
        _require_one_set_of_objects(pairs)
        _require_one_spelling(pairs)


def square_of_pairs(pairs: Pairs, columns: PairColumns) -> Square:
    """Return the matrix of some pairs, none of which may have two values."""
    n = len(pairs.labels)
    known = np.flatnonzero(~np.isnan(pairs.values))
    cells = pairs.first[known] * n + pairs.second[known]
    order = np.argsort(cells, kind="stable")
    known = known[order]  # by cell, and then by line
    recurs = np.diff(cells[order], append=-1) == 0
    del cells, order
    conflicts = np.flatnonzero(recurs & (pairs.values[known] != pairs.values[np.roll(known, -1)]))
    if conflicts.size:
        earliest = conflicts[known[conflicts].argmin()]
        pair, later = known[earliest : earliest + 2]
        i = pairs.first[pair]
        j = pairs.second[pair]
        raise InputError(
            f"line {pairs.lines[pair]}: the pair {quoted([pairs.labels[i], pairs.labels[j]])} is given again "
            f"further on, as {pairs.values[later]:g} after {pairs.values[pair]:g}. Keep one."
        )
    known = known[~recurs]
    square = square_of_cells(pairs.first[known], pairs.second[known], pairs.values[known], pairs.labels, LIST_OF_PAIRS)
    if columns.seems_similarity:
        square = square._replace(sign_of_similarities=f"their heading is {quoted([columns.heading])}")
    return square


def _three_cells(grid: Grid, columns: PairColumns) -> Iterator[Record]:
    """Yield the two labels and the value of each line under the headings."""

    def three_cells(records: Iterable[Record]) -> Iterator[Record]:
        for line, cells in records:
            if line > columns.header_line:
                yield line, [cells[column] for column in wanted if column < len(cells)]

    wanted = columns.first, columns.second, columns.value
    head = list(three_cells(grid.head))
    return dropwhile(lambda record: _is_heading(*record, head, grid), three_cells(grid.records()))


def collect_pairs(records: Iterable[Record], decimal: str | None) -> Pairs:
    """Return the pairs of lines that each hold two labels and a value."""
    position_of: dict[str, int] = {}
    first = array("q")
    second = array("q")
    values = array("d")
    lines = array("q")
    for line, cells in records:
        if len(cells) < 3 or not (cells[0] and cells[1]):
            raise InputError(f"line {line}: two labels and a number are expected.")
        value = parse_number(cells[2], decimal)
        if value is None:
            raise InputError(f"line {line}, pair {quoted(cells[:2])}: {quoted([cells[2]])} is not a number.")
        first.append(position_of.setdefault(cells[0], len(position_of)))
        second.append(position_of.setdefault(cells[1], len(position_of)))
        values.append(value)
        lines.append(line)
    spellings = one_spelling(position_of).values()
    merged = {label: position for position, label in enumerate(dict.fromkeys(spellings))}
    positions = np.array([merged[label] for label in spellings], int)
    return Pairs(tuple(merged), positions[first], positions[second], np.asarray(values), np.asarray(lines))


def _require_one_set_of_objects(pairs: Pairs) -> None:
    if not np.intersect1d(pairs.first, pairs.second).size:
        if np.unique(pairs.first).size == pairs.first.size:
            raise SettingNeededError(
                f"not square, and no label recurs as in a list of pairs. {TABLE_HINT}", GUESS_TABLE
            )
        raise SettingNeededError(
            "no label stands in both of the first two columns. If they are samples and species, set `kind: long` and "
            "name a `distance`. If they are pairs of objects, set `kind: pairs`.",
            GUESS_TABLE,
        )


def _require_one_spelling(pairs: Pairs) -> None:
    """Refuse two spellings of one label. Two that are paired with each other are two objects."""
    for earlier, later in near_spellings(pairs.labels):
        if not _are_paired(pairs, earlier, later):
            raise SettingNeededError(
                f"{quoted([pairs.labels[earlier], pairs.labels[later]])} may be one object. Spell them alike, or set "
                "`kind: pairs` if they are two.",
                Guess("kind", "pairs", "labels that are spelt nearly alike are two objects"),
            )


def _are_paired(pairs: Pairs, i: int, j: int) -> bool:
    forward = (pairs.first == i) & (pairs.second == j)
    backward = (pairs.first == j) & (pairs.second == i)
    return bool((forward | backward).any())


def _is_heading(line: int, cells: list[str], head: list[Record], grid: Grid) -> bool:
    """Tell a title or a header from a first pair with a typo, whose labels would recur."""
    later_cells = {cell for other_line, other_cells in head if other_line > line for cell in other_cells}
    if cells and cells[0].startswith("#") and cells[0] not in later_cells:
        return True
    labels_recur = any(cell in later_cells for cell in cells[:2] if cell)
    return not is_pair(cells, grid) and not labels_recur
