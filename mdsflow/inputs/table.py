"""Giving each column of a table its role: labels, data, a total, or something that describes the rows.

Files and DataFrames both come here as a `RawTable`. Settings decide first, then the format's preset, then the cells.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, listed, quoted
from mdsflow.core.types import Array
from mdsflow.distances.transforms import takes_abundances
from mdsflow.inputs import headings, table_labels
from mdsflow.inputs.abundances import find_suspects, likeliest_data
from mdsflow.inputs.cells import BLANKS, MISSING
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.guesses import Guess, SettingNeededError
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.layout import LABELLINGS
from mdsflow.inputs.long_table import read_long, refuse_if_long
from mdsflow.inputs.orientation import KnownLabels, find_orientation
from mdsflow.inputs.presets import Preset, preset_of
from mdsflow.inputs.raw_table import RawTable, stand_for_amounts
from mdsflow.inputs.shapes import Table
from mdsflow.inputs.site_rows import with_site_rows_aside
from mdsflow.inputs.totals import summary_rows, total_columns, totals_beside

_SUSPECTS_TO_NAME = 4
_ID_COLUMNS = 3  # at each end of the numbers, where a taxon's number in a database may stand


class _Roles(NamedTuple):
    """Columns by role. Those in none of them are dropped."""

    labels: list[int]
    data: list[int]
    aside: list[int]
    totals: list[int]


def read_table(raw: RawTable, settings: Input, known: KnownLabels) -> Table:
    """Return a table's data, and what is set aside. Under Gower's distance, a column of words holds categories."""
    if settings.kind == "long":
        return read_long(raw, settings)
    summaries = summary_rows(raw)
    raw = raw.with_rows([row for row in range(raw.height) if row not in summaries])
    preset = preset_of(raw.names)
    selector = Selector(raw.names, has_index=raw.has_index)
    picked = sorted(selector.select("columns", settings.columns)) if settings.columns else None
    if picked is None and settings.kind is None:
        refuse_if_long(raw, settings)

    labels = _stated_labels(raw, settings, preset, selector)
    sides = labels if settings.id and labels else _possible_labels(raw)
    objects = find_orientation(raw, sides, preset.objects, settings, known)
    words_are_data = settings.distance == "gower" and objects == "rows"
    if labels is None and objects == "rows":
        in_data = None if picked is None else set(picked)
        labels = table_labels.labels_of_objects(raw, in_data, known.objects, words_are_data=words_are_data)
    elif labels is None:
        labels = table_labels.labels_of_variables(raw, picked)
    row_labels = table_labels.joined_labels(raw, labels)

    if picked is None and preset.data:
        roles = _roles_of(raw, labels, list(preset.data), preset)
    else:
        roles = _find_roles(raw, labels, picked, preset, objects, settings, words_are_data=words_are_data)
    categories = [column for column in raw.word_columns if column in roles.data] if words_are_data else []
    raw.require_numbers(set(roles.data).difference(categories), row_labels if labels else ())
    names = [(preset.data or {}).get(column, raw.names[column]) for column in roles.data]
    if picked is None and not preset.data and not all(name in known.variables for name in names or [""]):
        _require_only_data(raw, roles, objects, settings, selector)

    values, levels = _values_of(raw, roles.data, categories)
    described = {name: [cells[column] for column in roles.data] for name, cells in raw.descriptions.items()}
    table = Table(
        values=values,
        rows=row_labels,
        columns=tuple(names) if raw.has_header else numbered(len(names)),
        objects=objects,
        levels=levels,
        about_rows=raw.named_texts(roles.aside),
        about_columns={name: cells for name, cells in described.items() if len(set(cells)) > 1},
        notes=_notes_on_dropped(raw, roles, preset, list(summaries.values()), described),
        gaps_are_blank=_gaps_are_blank(raw, roles.data, values, settings),
    )
    if objects == "columns" and takes_abundances(settings):
        return with_site_rows_aside(table, known.variables)
    return table


def _notes_on_dropped(
    raw: RawTable, roles: _Roles, preset: Preset, summary_names: list[str], described: dict[str, list[str]]
) -> tuple[str, ...]:
    notes = []
    if totals := dict.fromkeys([*summary_names, *(raw.names[column] for column in roles.totals)]):
        notes.append(f"without the totals in {quoted(totals)}")
    empty = set(np.flatnonzero(raw.number_counts == 0).tolist()).difference(raw.words, roles.data, roles.labels)
    if names := [raw.names[column] for column in sorted(empty) if raw.names[column]]:
        notes.append(f"without the empty {quoted(names)}")
    notes += [f"without the row {quoted([name])}" for name, cells in described.items() if len(set(cells)) == 1]
    if preset.cutoff is not None:
        notes.append(f"OTUs of the label {quoted(raw.text(preset.cutoff)[:1])}")
    return tuple(notes)


def picked_from(table: Table, settings: Input) -> Table:
    """Return the columns that `columns` names, of a table that holds only data."""
    picked = picked_columns(table.columns, settings)
    return table.transposed().with_rows(picked).transposed() if settings.columns else table


def picked_columns(names: Sequence[str], settings: Input) -> list[int]:
    """Return the positions that `columns` names, or else all, in a table that holds only data."""
    if settings.id or settings.kind == "long":
        raise InputError(f"`{'id' if settings.id else 'kind: long'}` needs columns of labels, and this table has none.")
    if not settings.columns:
        return list(range(len(names)))
    return sorted(Selector(names).select("columns", settings.columns))


def _stated_labels(raw: RawTable, settings: Input, preset: Preset, selector: Selector) -> list[int] | None:
    if settings.id:
        return selector.select("id", settings.id)
    if settings.labels:
        return [0] if LABELLINGS[settings.labels].has_row_labels else []
    return None if preset.labels is None else [preset.labels]


def _possible_labels(raw: RawTable) -> list[int]:
    columns = table_labels.candidate_columns(raw)
    return columns if table_labels.first_column_is_no_data(raw) else columns[1:]


def _find_roles(
    raw: RawTable,
    labels: list[int],
    picked: list[int] | None,
    preset: Preset,
    objects: str,
    settings: Input,
    *,
    words_are_data: bool,
) -> _Roles:
    """Return the roles where the data are the columns that are picked, or else all, less those that cannot be."""
    not_data = {*labels, *preset.dropped}
    if not words_are_data:
        not_data.update(column for column in raw.word_columns if not _is_meant_as_data(raw, column, settings, picked))
    if picked is None:
        not_data.update(_empty_columns(raw, objects, keep_named=words_are_data or settings.blanks == "zero"))
        first_names_groups = not words_are_data or table_labels.counts_rows(raw) or raw.has_index
        is_stated_data = settings.labels in ("header", "none") and not raw.has_index
        if table_labels.first_column_is_no_data(raw) and first_names_groups and not is_stated_data:
            not_data.add(0)
        if objects == "columns":
            ends = {*raw.number_columns[:_ID_COLUMNS], *raw.number_columns[-_ID_COLUMNS:]}
            not_data.update(column for column in ends if headings.says(raw.names[column], headings.TAXON_NUMBERS))
    data = [column for column in picked or range(len(raw.names)) if column not in not_data]

    totals = total_columns(raw, data, even_unnamed=picked is None and takes_abundances(settings))
    totals = [column for column in totals if raw.names[column] not in settings.columns]
    data = [column for column in data if column not in totals]
    if picked is not None:
        totals += totals_beside(raw, data)
    return _roles_of(raw, labels, data, preset, totals)


def _roles_of(raw: RawTable, labels: list[int], data: list[int], preset: Preset, totals: Sequence[int] = ()) -> _Roles:
    """Set aside all other columns that say something. Columns that label the rows together are metadata too."""
    used = {*data, *totals, *preset.dropped}
    if len(labels) == 1:
        used.update(labels)
    if table_labels.counts_rows(raw):
        used.add(0)
    aside = [column for column in sorted({*raw.word_columns, *raw.number_columns}) if column not in used]
    return _Roles(labels, data, aside, list(totals))


def _is_meant_as_data(raw: RawTable, column: int, settings: Input, picked: list[int] | None) -> bool:
    """Tell whether a column of words is picked by its name, or in a range while it holds amounts such as "+"."""
    if picked is None:
        return False
    return raw.names[column] in settings.columns or (column in picked and _holds_amounts(raw, column))


def _holds_amounts(raw: RawTable, column: int) -> bool:
    """Tell whether a column with more words than numbers may still be one of data."""
    if headings.says(raw.names[column], headings.DESIGN, headings.REMARKS, headings.RANKS, headings.TAXON_NUMBERS):
        return False
    return stand_for_amounts(raw.words[column].values()) or bool((raw.values[:, column] == 0).any())


def _empty_columns(raw: RawTable, objects: str, *, keep_named: bool) -> list[int]:
    """Return the empty columns that are no data. One that names a sample is left for the checks on samples."""
    empty = [column for column in np.flatnonzero(raw.number_counts == 0).tolist() if column not in raw.words]
    if keep_named:
        return [column for column in empty if not raw.names[column]]
    kinds = headings.REMARKS, headings.RANKS, headings.LINEAGES
    if objects == "columns":
        return [column for column in empty if not raw.names[column] or headings.says(raw.names[column], *kinds)]
    return empty


def _require_only_data(raw: RawTable, roles: _Roles, objects: str, settings: Input, selector: Selector) -> None:
    """Refuse, until `columns` is set, where columns may have been given the wrong role."""
    words = [column for column in roles.aside if column in raw.word_columns]
    fewest = 2 if takes_abundances(settings) else 1
    if words and len(roles.data) < fewest:
        example = next(iter(raw.words[words[-1]].values()))
        raise InputError(
            f"column {quoted([raw.names[words[-1]]])} holds text, such as {quoted([example])}, and "
            f"{'only one column holds' if roles.data else 'no column holds'} numbers. "
            "Write numbers for the words, or use `distance: gower`, which takes categories."
        )
    suspects = find_suspects(raw, roles.data, words, objects, settings)
    amounts = [column for column in words if column and _holds_amounts(raw, column)]
    if not suspects and not amounts:
        return
    guess = Guess(
        "columns", selector.items_for(likeliest_data(raw, roles.data, list(suspects))), "the others seem no data"
    )
    rest = f"which makes the others {'metadata' if objects == 'rows' else 'taxonomy'}"
    if amounts:
        row, word = next(iter(raw.words[amounts[0]].items()))
        raise SettingNeededError(
            f"{raw.place(row)}, column {quoted([raw.names[amounts[0]]])}: {quoted([word])} is not a number. If the "
            f"column holds data, write numbers in it. Otherwise name the data {guess.advice}, {rest}.",
            guess,
        )
    reasons = [f"{quoted([raw.names[column]])} {why}" for column, why in suspects.items()]
    if len(reasons) > _SUSPECTS_TO_NAME:
        reasons[_SUSPECTS_TO_NAME:] = [f"the like holds for {len(reasons) - _SUSPECTS_TO_NAME:,} more"]
    raise SettingNeededError(
        f"not all its numbers seem to be data: {listed(reasons)}. Name the data {guess.advice}, {rest}. "
        "If all are data, name them all.",
        guess,
    )


def _values_of(
    raw: RawTable, data: list[int], categories: list[int]
) -> tuple[Array, tuple[tuple[str, tuple[str, ...]], ...]]:
    """Return the numbers, with a code for each category's cell, and the levels that the codes stand for."""
    are_neighbours = bool(data) and data[-1] - data[0] + 1 == len(data)
    if are_neighbours and not categories:
        return raw.values[:, data[0] : data[-1] + 1], ()
    values = raw.values[:, data]
    all_levels = []
    for column in categories:
        cells = raw.levels(column)
        levels = tuple(sorted(set(cells) - {""}))
        code_of = {level: float(code) for code, level in enumerate(levels)}
        position = data.index(column)
        values[:, position] = [code_of.get(cell, np.nan) for cell in cells]
        all_levels.append((raw.names[column] if raw.has_header else str(position + 1), levels))
    return values, tuple(all_levels)


def _gaps_are_blank(raw: RawTable, data: list[int], values: Array, settings: Input) -> bool:
    """Tell whether the gaps are blanks or dashes, and none says "NA". It is looked up only where it matters."""
    with_gaps = [column for column in data if raw.number_counts[column] < raw.height]
    if not with_gaps or settings.blanks or (values == 0).any():
        return True
    written = MISSING - BLANKS
    return all(written.isdisjoint(cells) for cells in raw.texts(with_gaps).values())
