"""A grid as a list of pairs: two labels and a number on each line."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import dropwhile

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_objects
from mdsflow.inputs.cells import parse_number
from mdsflow.inputs.grid import Grid, Record
from mdsflow.inputs.guesses import GUESS_TABLE, TABLE_HINT, Guess, SettingNeededError
from mdsflow.inputs.labels import near_spellings, one_spelling
from mdsflow.inputs.listed import square_of_cells
from mdsflow.inputs.pair_columns import PairColumns, asks_for_pairs, is_pair
from mdsflow.inputs.shapes import Square
from mdsflow.inputs.trials import Pairs, mean_of_trials

LIST_OF_PAIRS = "list of pairs"


def read_pairs(grid: Grid, columns: PairColumns, settings: Input) -> Square:
    """Return the matrix of a list of pairs."""
    pairs = collect_pairs(_three_cells(grid, columns), grid.decimal)
    require_plain_list(pairs, settings)
    pairs, notes = mean_of_trials(pairs, grid, columns, settings)
    return square_of_pairs(pairs, columns)._replace(notes=notes)


def require_plain_list(pairs: Pairs, settings: Input) -> None:
    """Refuse too few or too many objects and, unless the list is declared, labels that cast doubt on it."""
    require_objects(len(pairs.labels), is_table=True)
    if not asks_for_pairs(settings):
        _require_one_set_of_objects(pairs)
        _require_one_spelling(pairs)


def square_of_pairs(pairs: Pairs, columns: PairColumns) -> Square:
    """Return the matrix of some pairs, after `mean_of_trials`."""
    known = ~np.isnan(pairs.values)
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
