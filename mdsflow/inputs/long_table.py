"""A long table: a row for each object, variable and value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, listed, quoted
from mdsflow.core.limits import require_memory
from mdsflow.core.types import Array
from mdsflow.distances.transforms import takes_abundances
from mdsflow.inputs import headings
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.guesses import Guess, SettingNeededError
from mdsflow.inputs.labels import near_spellings, one_spelling
from mdsflow.inputs.raw_table import RawTable
from mdsflow.inputs.shapes import Table
from mdsflow.inputs.table_labels import counts_rows, joined_labels

_BYTES_PER_CELL = 32  # the sums, the numbers of rows, and two copies
_MOST_COLUMNS = 60  # a table with more is not suspected of being long
_MOST_MEASURES = 4  # nor is one with more columns of numbers, besides those of the design
_MOST_REPEATED = 0.2  # of the pairs of object and variable, in a table that is suspected of it


class _Columns(NamedTuple):
    """Where a long table has its three parts."""

    objects: list[int]
    variable: int
    value: int | None  # None if each row counts as 1


class _Coded(NamedTuple):
    """Labels in order of first mention, and each row's position among them."""

    labels: tuple[str, ...]
    codes: Array


def read_long(raw: RawTable, settings: Input) -> Table:
    """Return the table of objects by variables. Columns that are constant within either describe it."""
    selector = Selector(raw.names, has_index=raw.has_index)
    columns = _find_columns(raw, settings, selector)
    objects = _coded(raw, columns.objects)
    variables = _coded(raw, [columns.variable])
    values = np.ones(raw.height)
    if columns.value is not None:
        raw.require_numbers([columns.value])
        values = raw.values[:, columns.value]
    shape = len(objects.labels), len(variables.labels)
    require_memory(_BYTES_PER_CELL * shape[0] * shape[1], f"Its {shape[0]:,} by {shape[1]:,} table")

    cells = np.ravel_multi_index((objects.codes, variables.codes), shape)
    row_counts = np.bincount(cells, minlength=shape[0] * shape[1])
    table = np.bincount(cells, values, minlength=row_counts.size)
    are_counts = takes_abundances(settings) or columns.value is None or _is_headed_as_counts(raw, columns)
    notes = [f"from {raw.height:,} rows"]
    for labels in objects.labels, variables.labels:
        notes += _check_spellings(labels, _guess_at(columns, selector), settings)
    if row_counts.max() > 1 and columns.value is not None:
        if not (settings.id and are_counts):
            raise _repeated(raw, columns, objects, variables, cells, selector, are_counts=are_counts)
        notes.append(f"{np.count_nonzero(row_counts > 1):,} repeated records added up")
    if settings.blanks == "missing" or not are_counts:
        table[row_counts == 0] = np.nan

    used = {columns.variable, columns.value, *(columns.objects if len(columns.objects) == 1 else ())}
    others = raw.named_texts(column for column in _filled_columns(raw) if column not in used)
    about_objects = _constant_within(objects, others)
    about_variables = _constant_within(variables, {name: others[name] for name in others if name not in about_objects})
    if unused := [name for name in others if name not in about_objects and name not in about_variables]:
        notes.append(f"without {quoted(unused)}")
    return Table(
        values=table.reshape(shape),
        rows=objects.labels,
        columns=variables.labels,
        about_rows=about_objects,
        about_columns=about_variables,
        notes=tuple(notes),
        gaps_are_blank=False,
    )


def refuse_if_long(raw: RawTable, settings: Input) -> None:
    """Refuse a table whose one column of values is labelled by two others, until `kind` says what it is."""
    if settings.distance == "gower" or len(raw.names) > _MOST_COLUMNS:
        return
    columns = _likeliest_columns(raw, [])
    if columns is None or columns.value is None:
        return
    filled = _filled_columns(raw)
    measures = [column for column in filled if column in raw.number_columns]
    measures = [column for column in measures if not headings.says(raw.names[column], headings.DESIGN)]
    has_labels = any(len(set(raw.words[column].values())) == raw.height for column in raw.word_columns)
    if len(measures) > (1 if has_labels else _MOST_MEASURES):
        return
    has_value_heading = headings.says(raw.names[columns.value], headings.VALUES)
    if not (has_value_heading and _is_headed_as_variable(raw, columns.variable)):
        pairs = set(zip(raw.levels(columns.objects[0]), raw.levels(columns.variable), strict=True))
        pairs_repeat = len(pairs) < (1 - _MOST_REPEATED) * raw.height
        if has_labels or len(measures) > 1 or (pairs_repeat and not takes_abundances(settings)):
            return
    guesses = [Guess("kind", "long", "a row for each object and variable")]
    if len(filled) > len(_Columns._fields):
        selector = Selector(raw.names, has_index=raw.has_index)
        guesses.append(_guess_at(columns, selector))
        ids = _telling_ids(raw, columns)
        if len(ids) > 1 and not settings.id:
            guesses.append(Guess("id", tuple(map(selector.item_for, ids)), "these tell the objects apart"))
    keys = quoted([raw.names[columns.objects[0]], raw.names[columns.variable]])
    raise SettingNeededError(
        f"this looks like a long table, with a row for each {keys}. "
        f"Add {listed(guess.line for guess in guesses)} under `input`, "
        "or `kind: table` if each row is an object.",
        *guesses,
    )


def _filled_columns(raw: RawTable) -> list[int]:
    columns = sorted({*raw.word_columns, *raw.number_columns})
    return columns[1:] if counts_rows(raw) and len(set(raw.values[:, 0])) == raw.height else columns


def _is_headed_as_variable(raw: RawTable, column: int) -> bool:
    return headings.says(raw.names[column], headings.VARIABLES)


def _is_headed_as_counts(raw: RawTable, columns: _Columns) -> bool:
    return columns.value is not None and headings.says(raw.names[columns.value], headings.COUNTS)


def _find_columns(raw: RawTable, settings: Input, selector: Selector) -> _Columns:
    ids = selector.select("id", settings.id)
    if settings.columns:
        named = selector.select("columns", settings.columns)
        if len(named) == len(_Columns._fields):
            return _Columns(list(dict.fromkeys([*ids, named[0]])), named[1], named[2])
        if len(named) == 2 and ids and named[0] not in ids:
            return _Columns(ids, named[0], named[1])
        if len(named) == 2 and named[1] in raw.word_columns:
            return _Columns(ids or named[:1], named[1], None)
        raise InputError(
            f"`columns` names {len(named):,} columns, and a long table needs three: "
            "the object, the variable and the value."
        )
    columns = _likeliest_columns(raw, ids)
    others = [column for column in _filled_columns(raw) if column not in ids]
    if columns is None:
        if len(others) == (2 if ids else 3):
            return _Columns(ids or others[:1], others[-2], others[-1])
        raise InputError("name the columns of the object, the variable and the value with `columns` under `input`.")
    unexplained = [column for column in others if column not in (*columns.objects, columns.variable, columns.value)]
    rival_kinds = headings.OBJECTS, headings.VALUES
    is_headed = (
        (bool(ids) or headings.says(raw.names[columns.objects[0]], headings.IDENTIFIERS))
        and _is_headed_as_variable(raw, columns.variable)
        and columns.value is not None
        and headings.says(raw.names[columns.value], headings.VALUES)
        and not any(headings.says(raw.names[column], *rival_kinds) for column in unexplained)
    )
    if unexplained and not is_headed:
        guess = _guess_at(columns, selector)
        raise SettingNeededError(f"name the columns of the object, the variable and the value {guess.advice}.", guess)
    return columns


def _likeliest_columns(raw: RawTable, ids: list[int]) -> _Columns | None:
    """Tell the three parts by their headings, or else by their order. Objects and variables must both recur."""
    filled = [column for column in _filled_columns(raw) if column not in ids]
    kinds = headings.DESIGN, headings.IDENTIFIERS, headings.VARIABLES
    keys = [column for column in filled if column in raw.word_columns or headings.says(raw.names[column], *kinds)]
    numbers = [column for column in filled if column not in keys]
    level_counts = {column: len(set(raw.levels(column))) for column in keys}
    keys = [column for column in keys if 1 < level_counts[column] < raw.height]
    keys = [column for column in keys if not headings.says(raw.names[column], headings.REMARKS)]
    if len(keys) < (1 if ids else 2):
        return None

    def most_levels(columns: Sequence[int]) -> int:
        return max(columns, key=lambda column: level_counts[column])

    headed = [column for column in keys if _is_headed_as_variable(raw, column)]
    unheaded = [column for column in keys if not headings.says(raw.names[column], headings.DESIGN)]
    variable = most_levels(headed) if headed else (unheaded or keys)[-1]
    keys.remove(variable)
    samples = [column for column in keys if headings.says(raw.names[column], headings.IDENTIFIERS)]
    values = [column for column in numbers if headings.says(raw.names[column], headings.VALUES)] or numbers[-1:]
    return _Columns(ids or [most_levels(samples or keys)], variable, values[0] if values else None)


def _guess_at(columns: _Columns, selector: Selector) -> Guess:
    parts = [column for column in (columns.objects[0], columns.variable, columns.value) if column is not None]
    return Guess("columns", tuple(map(selector.item_for, parts)), "the object, the variable and the value")


def _coded(raw: RawTable, columns: Sequence[int]) -> _Coded:
    cells = joined_labels(raw, columns)
    if "" in cells:
        raise InputError(f"{raw.place(cells.index(''))}: {quoted([raw.names[columns[0]]])} is empty.")
    spelling = one_spelling(dict.fromkeys(cells))
    code_of: dict[str, int] = {}
    codes = np.array([code_of.setdefault(spelling[cell], len(code_of)) for cell in cells])
    return _Coded(tuple(code_of), codes)


def _check_spellings(labels: Sequence[str], columns: Guess, settings: Input) -> list[str]:
    """Refuse two spellings of what may be one label, or return a note if `columns` is set."""
    positions = next(near_spellings(labels), None)
    if positions is None:
        return []
    both = quoted(labels[position] for position in positions)
    if settings.columns:
        return [f"{both} kept apart"]
    raise SettingNeededError(
        f"{both} may be the same. Spell them alike, or take all labels as they are {columns.advice}.", columns
    )


def _constant_within(groups: _Coded, columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return the columns that have one cell for each group, with that cell."""
    _, first_rows = np.unique(groups.codes, return_index=True)
    found = {}
    for name, cells in columns.items():
        firsts = [cells[row] for row in first_rows]
        if all(cell == firsts[code] for cell, code in zip(cells, groups.codes.tolist(), strict=True)):
            found[name] = firsts
    return found


def _telling_ids(raw: RawTable, columns: _Columns) -> list[int]:
    """Return the objects' columns, and any others of the design that tell apart rows for one object and variable."""
    ids = list(columns.objects)
    keys: list[object] = list(zip(*(raw.levels(column) for column in [*ids, columns.variable]), strict=True))
    for column in _filled_columns(raw):
        is_key = column in raw.word_columns or headings.says(raw.names[column], headings.DESIGN)
        if is_key and column not in (*ids, columns.variable, columns.value):
            levels = raw.levels(column)
            longer: list[object] = list(zip(keys, levels, strict=True))
            is_remark = headings.says(raw.names[column], headings.REMARKS, headings.RANKS)
            if len(set(longer)) > len(set(keys)) and len(set(levels)) < raw.height and not is_remark:
                ids.append(column)
                keys = longer
    return ids


def _repeated(
    raw: RawTable,
    columns: _Columns,
    objects: _Coded,
    variables: _Coded,
    cells: Array,
    selector: Selector,
    *,
    are_counts: bool,
) -> InputError:
    """Return the refusal of two rows for one cell, with any further columns that would tell their objects apart."""
    row = int(np.flatnonzero(np.bincount(cells)[cells] > 1)[0])
    pair = quoted([objects.labels[objects.codes[row]], variables.labels[variables.codes[row]]])
    fault = f"{raw.place(row)}: the pair {pair} is given again further on."
    same = Guess("id", tuple(map(selector.item_for, columns.objects)), "repeated records are added up")

    ids = _telling_ids(raw, columns)
    if len(ids) > len(columns.objects):
        guess = Guess("id", tuple(map(selector.item_for, ids)), "these tell the objects apart")
        or_add = f" To add such rows up instead, name only the object, with {same.line}." if are_counts else ""
        return SettingNeededError(f"{fault} Tell the objects apart {guess.advice}.{or_add}", guess)
    if are_counts:
        return SettingNeededError(f"{fault} Keep one, or add such rows up by naming the object {same.advice}.", same)
    return InputError(f"{fault} Keep one.")
