"""Numeric columns that are plainly no abundances, and would spoil every distance if they counted as species.

Size alone is never a sign, since a dominant species may outnumber all others a thousandfold.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import quoted
from mdsflow.core.types import Array
from mdsflow.distances.transforms import takes_abundances
from mdsflow.inputs import headings
from mdsflow.inputs.column_selector import runs_of
from mdsflow.inputs.raw_table import RawTable

# These were set by looking at public tables, and not fitted.
_COLUMNS_AT_EACH_END = 150  # site variables stand before or after the species
_ROWS_LOOKED_AT = 200  # for what the whole table is like
_YEARS = (1900, 2040)
_DATES = (19000101, 20401231)  # written as 20190614
_FEWEST_IN_PATTERN = 8  # rows; fewer may count 1, 2, 3 by chance
_LEAST_SHARE_OF_ZEROS = 0.2  # in a table that is taken for counts by its cells alone
_MOST_ZEROS_IN_MEASUREMENT = 0.2
_FEWEST_COLUMNS_OF_SPECIES = 3
_FEWEST_IN_NAMING_SCHEME = 4


def find_suspects(
    raw: RawTable, data: list[int], words: Sequence[int], objects: str, settings: Input
) -> dict[int, str]:
    """Return the columns of `data` that seem to be none, each with the reason. `words` are the columns set aside."""
    if settings.distance in (None, "gower") or len(data) < 2:
        return {}
    ends = sorted({*data[:_COLUMNS_AT_EACH_END], *data[-_COLUMNS_AT_EACH_END:]})
    if objects == "columns":
        suspects = _by_heading(raw, ends, headings.PROPERTIES, "is headed like no sample")
        return suspects if len(suspects) < len(data) and (words or takes_abundances(settings)) else {}

    design = _by_heading(raw, ends, headings.DESIGN, "is headed like a part of the design")
    measured = _by_heading(raw, ends, headings.MEASUREMENTS, "is headed like a measurement")
    measured = {column: why for column, why in measured.items() if not np.isin(raw.values[:, column], (0, 1)).all()}
    fractions = _fractions_among_counts(raw, ends, design | measured)
    rest = [column for column in ends if column not in design | measured | fractions]
    rest_are_counts = len(rest) >= _FEWEST_COLUMNS_OF_SPECIES and _are_sparse_counts(raw.values[:_ROWS_LOOKED_AT, rest])
    if not (takes_abundances(settings) or words or rest_are_counts):
        return {}

    design |= _by_values(raw, ends)
    suspects = dict(design)
    # The distances for abundances are also taken on tables that hold only measurements.
    is_of_measurements = not rest_are_counts and not words and 2 * len(measured) > len(ends)
    if (takes_abundances(settings) and not is_of_measurements) or (words and rest_are_counts):
        suspects = _apart_from_species(raw, data, words) | fractions | _summaries(raw, data) | measured | suspects
        suspects |= _negative_throughout(raw, ends)
        if words:
            suspects = _named_unlike_species(raw, ends) | suspects
    if len(suspects) == len(data):  # there are no species, so the measurements are the data
        suspects = design
    return dict(sorted(suspects.items())) if len(suspects) < len(data) else {}


def likeliest_data(raw: RawTable, data: Sequence[int], suspects: Sequence[int]) -> list[int]:
    """Return the longest run of columns between the suspects, and any other run that is as full of zeros."""
    left_out = set(suspects)
    runs = runs_of([column for column in data if column not in left_out])
    longest = max(reversed(runs), key=len)
    least_zeros = _share_of_zeros(raw.values[:_ROWS_LOOKED_AT, longest]) / 2
    alike = [run for run in runs if _share_of_zeros(raw.values[:_ROWS_LOOKED_AT, run]) >= least_zeros]
    return [column for run in alike for column in run]


def _by_heading(raw: RawTable, columns: list[int], kind: re.Pattern[str], why: str) -> dict[int, str]:
    """Return the columns with a heading of this kind. A word that most headings share says nothing."""
    words = {column: headings.words_of(raw.names[column]).split() for column in columns}
    counts = Counter(word for heading in words.values() for word in set(heading))
    shared = {word for word, count in counts.items() if count > 1 and 2 * count > len(columns)}
    own_words = {column: " ".join(word for word in words[column] if word not in shared) for column in columns}
    return {column: why for column in columns if kind.fullmatch(own_words[column])}


def _by_values(raw: RawTable, columns: list[int]) -> dict[int, str]:
    suspects = {}
    block = raw.values[:, columns]
    least = np.fmin.reduce(block)
    greatest = np.fmax.reduce(block)
    for (first, last), why in (_YEARS, "holds years"), (_DATES, "holds dates"):
        for position in np.flatnonzero((least >= first) & (greatest <= last)):
            if _is_calendar(block[:, position]):
                suspects[columns[position]] = why
    for position in np.flatnonzero((least == 1) & (greatest > 1)):
        if _counts_up(block[:, position]):
            suspects[columns[position]] = "counts up from 1"
    if 2 * len(raw.booleans) < len(columns):
        suspects |= dict.fromkeys(raw.booleans.intersection(columns), "holds true and false")
    return suspects


def _negative_throughout(raw: RawTable, columns: list[int]) -> dict[int, str]:
    """Return the columns that are mostly negative, such as a longitude, if they are few and no other is ever so."""
    counts = np.count_nonzero(raw.values[:, columns] < 0, axis=0)
    negative = np.flatnonzero(counts)
    if 2 * negative.size >= len(columns) or (2 * counts[negative] <= raw.height).any():
        return {}
    return {columns[position]: "holds negative numbers" for position in negative}


def _is_calendar(values: Array) -> bool:
    """Tell years or dates from counts of that size, which would seldom repeat or go up by one."""
    values = values[~np.isnan(values)]
    repeats = 3 * np.unique(values).size <= 2 * values.size
    return values.size > 2 and _are_whole(values) and (repeats or bool((np.diff(values) == 1).all()))


def _counts_up(values: Array) -> bool:
    """Tell whether numbers go 1, 2, 3, 1, 2, 3 or 1, 1, 2, 2, 3, 3, as those of replicates and blocks do."""
    if values.size < _FEWEST_IN_PATTERN or not _are_whole(values) or np.nanmax(values) > values.size:
        return False
    levels = int(np.nanmax(values))
    rows = np.arange(values.size)
    repeats = int(np.argmax(values != 1))
    return (
        repeats > 0 and values.size % (repeats * levels) == 0 and bool((values == rows // repeats % levels + 1).all())
    )


def _fractions_among_counts(raw: RawTable, columns: list[int], known: dict[int, str]) -> dict[int, str]:
    """Return the columns of fractions, if those are few, hold hardly a zero, and stand beside whole numbers."""
    columns = [column for column in columns if column not in known]
    block = np.nan_to_num(raw.values[:_ROWS_LOOKED_AT, columns], posinf=0, neginf=0)
    has_fractions = (block % 1 != 0).any(axis=0)
    is_measured = ((2 * block % 1 != 0).mean(axis=0) > 0.5) & ((block == 0).mean(axis=0) <= _MOST_ZEROS_IN_MEASUREMENT)
    whole = block[:, ~has_fractions]
    species_count = int(np.count_nonzero(whole.any(axis=0)))
    if species_count < max(_FEWEST_COLUMNS_OF_SPECIES, int(has_fractions.sum())):
        return {}
    if (has_fractions & ((block == 0).mean(axis=0) > 0.5)).any():  # a rare species has fractions too
        return {}
    return {columns[position]: "holds fractions beside counts" for position in np.flatnonzero(is_measured)}


def _summaries(raw: RawTable, data: list[int]) -> dict[int, str]:
    """Return a first or last column that counts the species in the others."""
    if raw.height < _FEWEST_IN_PATTERN or len(data) <= _FEWEST_COLUMNS_OF_SPECIES:
        return {}
    block = raw.values[:_ROWS_LOOKED_AT, data]
    others_present = np.count_nonzero(block > 0, axis=1) - 1
    return {
        data[end]: "counts the species in the other columns"
        for end in (0, -1)
        if np.ptp(others_present) and (block[:, end] == others_present).all()
    }


def _apart_from_species(raw: RawTable, data: list[int], words: Sequence[int]) -> dict[int, str]:
    """Return the few numeric columns that a column of words parts from the many."""
    sides: dict[int, list[int]] = {}
    for column, side in zip(data, np.searchsorted(sorted(words), data).tolist(), strict=True):
        sides.setdefault(side, []).append(column)
    longest = max(sides.values(), key=len)
    least_zeros = _share_of_zeros(raw.values[:_ROWS_LOOKED_AT, longest]) / 2
    apart: dict[int, str] = {}
    for side in sides.values():
        if side is not longest and _share_of_zeros(raw.values[:_ROWS_LOOKED_AT, side]) <= least_zeros:
            between = min(word for word in words if word > min(side[-1], longest[-1]))
            why = f"is parted from the rest where column {quoted([raw.names[between]])} holds text"
            apart |= dict.fromkeys(side, why)
    return apart


def _named_unlike_species(raw: RawTable, columns: list[int]) -> dict[int, str]:
    """Return the columns with no 0 that stand beside many sparse ones named like "OTU7" or "Poa annua"."""
    species = [column for column in columns if headings.names_variable(raw.names[column])]
    if len(species) < max(_FEWEST_IN_NAMING_SCHEME, len(columns) / 2):
        return {}
    if _share_of_zeros(raw.values[:_ROWS_LOOKED_AT, species]) < _LEAST_SHARE_OF_ZEROS:
        return {}
    outside = [column for column in columns if not species[0] <= column <= species[-1]]
    single_words = [column for column in outside if not re.search(r"[ _.][a-z]", raw.names[column])]
    why = "is named unlike the species, and is never 0"
    return {column: why for column in single_words if _share_of_zeros(raw.values[:, column]) == 0}


def _are_whole(values: Array) -> bool:
    return bool((np.isnan(values) | (values == np.floor(values))).all())


def _share_of_zeros(values: Array) -> float:
    return float(np.mean(np.isnan(values) | (values == 0)))


def _are_sparse_counts(values: Array) -> bool:
    """Tell whether these are whole numbers with many zeros, and not only marks of presence."""
    is_counted = _are_whole(values) and not (values < 0).any() and bool((values > 1).any())
    return is_counted and float(np.mean(values == 0)) >= _LEAST_SHARE_OF_ZEROS
