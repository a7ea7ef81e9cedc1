"""Whether a table's objects are its rows or its columns."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mdsflow.config.settings import Input
from mdsflow.core.errors import quoted
from mdsflow.distances.transforms import takes_abundances
from mdsflow.inputs import headings
from mdsflow.inputs.guesses import Guess, SettingNeededError
from mdsflow.inputs.raw_table import RawTable
from mdsflow.inputs.table_labels import is_mostly_distinct

_LEAST_SHARE_OF_TRAITS = 1 / 3  # of the headings, since many traits have names that are not known here


class KnownLabels(NamedTuple):
    """Labels from outside the table: the metadata's, or those of a map that the table is placed on."""

    objects: Collection[str] = frozenset()
    variables: Collection[str] = frozenset()


NOTHING_KNOWN = KnownLabels()


def find_orientation(
    raw: RawTable, label_columns: Sequence[int], preset: str | None, settings: Input, known: KnownLabels
) -> str:
    """Return "rows" or "columns". `label_columns` are those that may label the rows."""
    if settings.objects:
        return settings.objects
    if not raw.has_header:
        return "rows"
    others = set(label_columns)
    header = [raw.names[column] for column in raw.number_columns if column not in others]
    sides = [raw.text(0) if column == 0 else raw.levels(column) for column in label_columns]
    if told := _told_by_known_labels(header, sides, known) or preset:
        return told
    is_matrix = bool(sides) and set(sides[0]) == set(header)
    if settings.distance is None or is_matrix:
        return "rows"
    return _told_by_names(raw, header, dict(zip(label_columns, sides, strict=True)), settings)


def _told_by_known_labels(header: list[str], sides: list[list[str]], known: KnownLabels) -> str | None:
    def in_header(labels: Collection[str]) -> int:
        return len({name for name in header if name in labels})

    def in_rows(labels: Collection[str]) -> int:
        return max((len({cell for cell in side if cell in labels}) for side in sides), default=0)

    for_rows = in_rows(known.objects) + in_header(known.variables)
    for_columns = in_header(known.objects) + in_rows(known.variables)
    if for_rows == for_columns:
        return None
    if for_rows and for_columns and all(name.isdigit() for name in header):  # numbers match by chance
        return None
    return "rows" if for_rows > for_columns else "columns"


def _told_by_names(raw: RawTable, header: list[str], sides: dict[int, list[str]], settings: Input) -> str:
    side_headings = [raw.names[column] for column in sides]
    distinct = {raw.names[column]: cells for column, cells in sides.items() if is_mostly_distinct(cells)}
    if any(headings.says(name, headings.GROUPS) for name in raw.descriptions) and not headings.name_variables(header):
        return "columns"  # a row gives each column's treatment
    if headings.name_variables(header) or any(map(headings.name_samples, distinct.values())):
        return "rows"
    has_variants = any(map(headings.name_sequence_variants, distinct.values()))
    # A corner that says "Sample" may head the header, and stand above the species.
    of_objects = [cells for column, cells in sides.items() if headings.says(raw.names[column], headings.OBJECTS)]
    if not has_variants and not all(map(headings.name_variables, of_objects)):
        return "rows"
    if settings.distance == "gower" and len(raw.word_columns) > 1:  # a table of traits
        return "rows"

    is_of_abundances = takes_abundances(settings)
    has_lineage = any(headings.says(name, headings.LINEAGES) for name in side_headings)
    has_lineage |= any(cells[0].count(";") > 1 for cells in sides.values())
    has_ranks = sum(headings.says(name, headings.RANKS) for name in side_headings) > 1
    has_variable_heading = any(headings.says(name, headings.VARIABLES) for name in distinct)
    if has_variants or any(headings.says(name, headings.SURE_VARIABLES) for name in distinct):
        return "columns"
    if has_variable_heading or has_lineage or has_ranks:
        # Species are also mapped by their traits, and compounds by their properties.
        measured = sum(headings.says(name, headings.MEASUREMENTS) for name in header)
        if measured >= _LEAST_SHARE_OF_TRAITS * len(header):
            return "rows"
        if is_of_abundances or headings.name_samples(header):
            return "columns"
        if headings.are_numbered(header):
            raise _rows_or_columns(header, sides)
    elif is_of_abundances and sides:
        rows_are_variables = any(map(headings.name_variables, distinct.values()))
        if headings.name_samples(header) and rows_are_variables:
            return "columns"
        if headings.name_samples(header) or rows_are_variables:
            raise _rows_or_columns(header, sides)
    return "rows"


def _rows_or_columns(header: list[str], sides: dict[int, list[str]]) -> SettingNeededError:
    guess = Guess("objects", "columns", "the columns look like samples")
    rows = max(sides.values(), key=lambda cells: len(set(cells)))
    return SettingNeededError(
        f"the columns ({quoted(header, 3)}) look like the samples, and the rows ({quoted(rows, 3)}) like variables. "
        f"Map the columns {guess.advice}, or the rows with `objects: rows`.",
        guess,
    )
