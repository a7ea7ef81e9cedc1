"""Reading all that a run takes from files: the data, weights and a starting map."""

from collections.abc import Collection, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import among, labels_at, pair_count
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.mapped import is_mapped
from mdsflow.core.pair_list import is_listed
from mdsflow.core.types import Array, Parsed
from mdsflow.core.wording import counted
from mdsflow.distances.checks import require_values
from mdsflow.inputs.files import reading
from mdsflow.inputs.formats import read_file
from mdsflow.inputs.guesses import GUESS_TABLE, SettingNeededError
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.listed import parse_listed
from mdsflow.inputs.mapped import parse_mapped
from mdsflow.inputs.misplaced import asks_for_table, require_one_kind
from mdsflow.inputs.orientation import KnownLabels
from mdsflow.inputs.parsing import parse_square, parse_table
from mdsflow.inputs.shapes import Content, Square, Stack, Table
from mdsflow.inputs.stack_files import read_stack
from mdsflow.inputs.stack_parsing import parse_stack, without_summaries

_SETTINGS_OF_TABLES = ("distance", "transform", "pseudocount", "id", "blanks", "objects")
_NAMED = 3  # columns or pairs, in the line on how a file was read
_SIMILARITY_FORMULAS = {"subtract": "{} - s", "sqrt": "sqrt({} - s)", "log": "log({} / s)", "reciprocal": "{} / s - 1"}


class DataFile(NamedTuple):
    """A data file's values, and how they were read."""

    parsed: Parsed
    notes: list[str]  # what it holds, then what was done to it
    metadata: dict[str, list[str]]  # set aside, with a cell for each object, which is empty where missing
    taxonomy: dict[str, list[str]]  # set aside, with a cell for each variable
    categories: tuple[str, ...] = ()  # the metadata that the file declares to be categories

    def summary(self, settings: Input) -> str:
        """Return one line on how the file was read, and on how the settings make dissimilarities of it."""
        parsed = self.parsed
        notes = list(self.notes)
        if parsed.kind == "table":
            notes += settings.transform
            notes.append(f"{settings.distance or 'no'} distance")
            if parsed.labels == parsed.columns and parsed.labels != numbered(len(parsed.labels)):
                notes.append("though it looks like a matrix already")
        else:
            if parsed.kind == "similarities":
                formula = _SIMILARITY_FORMULAS[settings.similarity].format(f"{parsed.greatest:g}")
                notes.append(f"converted by {formula}")
            notes += _note_on_missing_pairs(parsed)
        if settings.stepacross:
            notes.append("stepped across")
        if settings.exclude:
            notes.append(f"without {quoted(settings.exclude, 3)}")
        return f"{settings.path.name}: {', '.join(notes)}."


def _note_on_missing_pairs(parsed: Parsed) -> list[str]:
    if is_listed(parsed.values):
        return [f"{parsed.values.values.size:,} of {pair_count(len(parsed.labels)):,} pairs known"]
    if is_mapped(parsed.values):
        gaps = parsed.values.survey.missing
        return [f"{gaps:,} of {pair_count(len(parsed.labels)):,} pairs missing"] if gaps else []
    missing = np.isnan(parsed.values)
    count = np.count_nonzero(missing)
    if not count:
        return []
    if parsed.raters:
        lacking = quoted(compress(parsed.raters, map(np.any, missing)), _NAMED)
        notes = [f"{count:,} of {missing.size:,} values missing (of {lacking})"]
        if unrated := np.count_nonzero(missing.all(axis=0)):
            notes.append(f"{counted(int(unrated), 'pair')} with no rater")
        return notes
    pairs = [quoted(labels_at(position, parsed.labels)) for position in np.flatnonzero(missing)[:_NAMED]]
    if count > _NAMED:
        pairs.append("...")
    return [f"{count:,} of {missing.size:,} pairs missing ({'; '.join(pairs)})"]


def read_data(settings: Input, known_labels: Sequence[str] = (), known_variables: Sequence[str] = ()) -> DataFile:
    """Read the matrix or the table that the settings name.

    Labels that are known from elsewhere, such as the metadata's, tell where a table has its objects.
    """
    with reading(settings.path):
        require_one_kind(settings)
        known = KnownLabels(frozenset(known_labels), frozenset(known_variables))
        content = read_stack(settings) if settings.is_stack else read_file(settings, known)
        return parse_content(content, settings)


def parse_content(content: Content, settings: Input) -> DataFile:
    """Return the values that count of a matrix, a stack or a table, from a file or from memory."""
    content = _as_asked(content, settings)
    if isinstance(content, Table):
        return _table_file(content, settings)

    misplaced = [key for key in _SETTINGS_OF_TABLES if getattr(settings, key)]
    if misplaced:
        raise SettingNeededError(
            f"`{misplaced[0]}` is for a table, and this was read as a {content.layout} with no `distance`.",
            GUESS_TABLE,
        )
    if asks_for_table(settings):
        raise InputError(f"`kind` is {settings.kind}, and this was read as a {content.layout}. Leave it out.")
    if isinstance(content, Stack):
        parsed, notes = parse_stack(content, settings)
        holds = f"{len(parsed.raters):,} raters' {parsed.kind} between {len(parsed.labels):,} objects"
        holds += f" ({content.layout})"
        named = [f"raters {_first_to_last(parsed.raters)}", f"objects {_first_to_last(parsed.labels)}"]
        return DataFile(parsed, [holds, *named, *notes], {}, {})
    parsed, notes = _parse_matrix(content, settings)
    holds = f"{content.layout} of {parsed.kind} between {len(parsed.labels):,} objects"
    rows = places_of(parsed.labels, content.labels)
    metadata = {name: [cells[row] for row in rows] for name, cells in content.about_rows.items()}
    return DataFile(parsed, [holds, *_set_aside("metadata", metadata), *content.notes, *notes], metadata, {})


def _as_asked(content: Content, settings: Input) -> Content:
    """Refuse what `combine` or `rater` cannot be meant for. A stack of one rater is a matrix."""
    if isinstance(content, Stack):
        if asks_for_table(settings):
            raise InputError("this is a stack of matrices, and a `distance` is for a table. Leave it out.")
        content = without_summaries(content)
        if len(content.raters) > 1:
            return content
        content = content.squares[0]._replace(notes=content.notes + content.squares[0].notes)
    if settings.is_stack:
        holds = "a table" if isinstance(content, Table) else "one matrix"
        raise InputError(
            f"`combine` is for several raters, and this holds {holds}. Leave it out, or name the column that tells "
            "the raters apart with `rater` under `input`."
        )
    return content


def _parse_matrix(square: Square, settings: Input) -> tuple[Parsed, list[str]]:
    if square.cells:
        return parse_listed(square, settings)
    return parse_mapped(square, settings) if square.is_mapped else parse_square(square, settings)


def _set_aside(role: str, columns: Collection[str]) -> list[str]:
    return [f"{quoted(columns, 2 * _NAMED)} set aside as {role}"] if columns else []


def _table_file(content: Table, settings: Input) -> DataFile:
    parsed, notes, metadata, taxonomy = parse_table(content, settings)
    objects = f"{len(parsed.labels):,} objects (in {settings.objects or content.objects})"
    holds = [
        f"table of {objects} by {len(parsed.columns):,} variables",
        f"objects {_first_to_last(parsed.labels)}",
        f"variables {_first_to_last(parsed.columns)}",
    ]
    holds += _set_aside("metadata", metadata) + _set_aside("taxonomy", taxonomy)
    return DataFile(parsed, holds + notes, metadata, taxonomy, content.categories)


def _first_to_last(labels: Sequence[str]) -> str:
    return quoted(labels) if len(labels) == 1 else f"{quoted(labels[:1])} to {quoted(labels[-1:])}"


def read_weights(path: Path, labels: Sequence[str]) -> Array:
    """Return a weight for each pair of these objects. A pair that the file leaves empty has none."""
    with reading(path):
        content = read_file(Input(path=path))
        if not isinstance(content, Square):
            raise InputError("weights are a matrix or a list of pairs.")
        weights, _ = _parse_matrix(content, Input(path=path, diagonal=True, negatives="keep"))
        return weights_for(weights, labels)


def weights_for(weights: Parsed, labels: Sequence[str]) -> Array:
    """Return checked weights in the order of these labels."""
    positions = places_of(labels, weights.labels)
    values = np.asarray(weights.values)
    require_values(values, weights.labels, "weight")
    is_in_order = values.size == pair_count(len(labels)) and np.array_equal(positions, np.arange(len(labels)))
    if not is_in_order:
        values = among(values, positions, len(weights.labels))
    return np.nan_to_num(values)


def read_initial(path: Path, labels: Sequence[str]) -> Array:
    """Return a starting map with a row for each of these objects."""
    table = read_coordinates(path, labels, "a starting map")
    with reading(path):
        return initial_for(table, labels)


def read_coordinates(path: Path, labels: Sequence[str], what: str) -> Parsed:
    """Return a table of coordinates, whose rows these labels help to find."""
    with reading(path):
        settings = Input(path=path, kind="table")
        content = read_file(settings, KnownLabels(frozenset(labels)))
        if not isinstance(content, Table):
            raise InputError(f"{what} is a table with a row of coordinates for each object.")
        return parse_table(content, settings).parsed


def initial_for(table: Parsed, labels: Sequence[str]) -> Array:
    """Return a checked starting map in the order of these labels."""
    points = table.values[places_of(labels, table.labels)]
    not_finite = ~np.isfinite(points).all(axis=1)
    if not_finite.any():
        raise InputError(f"the starting map has no finite place for {quoted(np.array(labels)[not_finite])}.")
    if not np.ptp(points, axis=0).any():
        raise InputError("the starting map has all objects in one place.")
    return np.asarray(points)


def places_of(wanted: Sequence[str], present: Sequence[str]) -> Array:
    """Return where each wanted label is. If one side has only the labels 1 to n, go by position."""
    position_of = {label: position for position, label in enumerate(present)}
    absent = [label for label in wanted if label not in position_of]
    if not absent:
        return np.array([position_of[label] for label in wanted])
    n = len(wanted)
    one_side_is_numbered = numbered(n) in (tuple(present), tuple(wanted))
    if one_side_is_numbered and len(present) == n and len(absent) == n:
        return np.arange(n)
    raise InputError(f"it has nothing for {quoted(absent)}.")
