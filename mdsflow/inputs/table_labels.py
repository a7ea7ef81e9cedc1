"""Which columns label a table's rows."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from mdsflow.core.errors import quoted
from mdsflow.inputs import headings
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.guesses import Guess, SettingNeededError
from mdsflow.inputs.labels import duplicates_in, has_duplicates, numbered
from mdsflow.inputs.raw_table import RawTable

HEADING_OF_LABELS = re.compile(  # of the first column
    r"#.*|(.*[ _.-])?(ids?|names?|labels?|no\.?|number|code)|unnamed: 0|row\.?names"
    r"|(sample|site|plot|station|object|subject|otu|asv|species|taxon|releve|quadrat|index|row|case|item)s?(id|name|no)?",
    re.IGNORECASE,
)
SHORTEST_TELLING_RUN = 5  # fewer numbers may well rise, or count from 1, by chance

_HEADING_OF_ROW_NUMBERS = re.compile(r"|unnamed: 0|\.\.\.1", re.IGNORECASE)  # as R and pandas write them
_FRACTION_OR_NEGATIVE = re.compile(r"-?\d*[.,]\d+.*|-\d+")
_ZERO_PADDED = re.compile(r"0\d")
_LEAST_SHARE_DISTINCT = 2 / 3  # with more, a column holds labels of which some recur by mistake, and not groups
_MOST_CANDIDATES = 200  # of the numeric columns at each end, whose headings are looked at


def joined_labels(raw: RawTable, columns: Sequence[int]) -> tuple[str, ...]:
    """Return each row's cells in these columns, joined by underscores. With no columns, number the rows."""
    if not columns:
        return numbered(raw.height)
    if len(columns) == 1:
        return tuple(raw.text(columns[0]))
    return tuple("_".join(filter(None, cells)) for cells in zip(*raw.texts(columns).values(), strict=True))


def is_mostly_distinct(cells: Sequence[str]) -> bool:
    """Tell labels, even with a few repeats, from the levels of a category."""
    return len(set(cells) - {""}) > _LEAST_SHARE_DISTINCT * len(cells)


def candidate_columns(raw: RawTable) -> list[int]:
    """Return the columns that may hold labels: the first, those of words, and those with a heading such as "plot"."""
    numbers = raw.number_columns
    near_ends = {*numbers[:_MOST_CANDIDATES], *numbers[-_MOST_CANDIDATES:]}
    headed = [column for column in near_ends if headings.says(raw.names[column], headings.IDENTIFIERS)]
    return sorted({0, *raw.word_columns, *headed})


def first_column_is_no_data(raw: RawTable) -> bool:
    """Tell whether the first column's heading or its words show that it holds labels or groups."""
    heading = raw.names[0]
    if raw.has_header and (not heading or HEADING_OF_LABELS.fullmatch(heading)):
        return True
    if raw.has_index or headings.says(heading, headings.OBJECTS, headings.VARIABLES):
        return True
    return 0 in raw.word_columns


def counts_rows(raw: RawTable) -> bool:
    """Tell whether the first column holds the row numbers that R and pandas add, which say nothing."""
    numbers = raw.values[:, 0]
    return bool(_HEADING_OF_ROW_NUMBERS.fullmatch(raw.names[0])) and bool((numbers == np.floor(numbers)).all())


def labels_of_objects(
    raw: RawTable, picked: Collection[int] | None, known: Collection[str], *, words_are_data: bool
) -> list[int]:
    """Return the column that labels the rows, where those are objects, or none if they are to be numbered.

    `picked` are the columns of data, if those are set, and `known` the labels that the metadata have.
    """
    candidates = candidate_columns(raw)
    if picked is not None:
        candidates = [column for column in candidates if column not in picked or column in raw.word_columns]
    if words_are_data:
        candidates = [column for column in candidates if _is_no_category(raw, column, picked)]
    first_cells = raw.text(0)
    first_is_labels = 0 in candidates and (picked is not None or _may_be_labels(raw, first_cells))
    others = [column for column in candidates if column and _tells_rows_apart(raw.levels(column))]
    first_is_sound = first_is_labels and _tells_rows_apart(first_cells)

    if known and not (first_is_sound and any(cell in known for cell in first_cells)):
        for column in others:
            if any(cell in known for cell in raw.text(column)):
                return [column]
    headed = [column for column in others if headings.says(raw.names[column], headings.IDENTIFIERS)]
    unheaded = [column for column in others if not headings.says(raw.names[column], headings.REMARKS, headings.DESIGN)]
    if first_is_sound:
        named = [column for column in [*headed, *unheaded] if column in raw.word_columns]
        is_better_named = counts_rows(raw) and not words_are_data and named and (headed or named[0] == 1)
        return named[:1] if is_better_named else [0]
    if headed or unheaded:
        return [*headed, *unheaded][:1]
    if first_is_labels:
        _refuse_repeated_labels(raw, first_cells, candidates)
    elif 0 in candidates and raw.lines and _may_be_whole_labels(first_cells):
        raise _labels_or_variable(raw, first_cells)
    return []


def labels_of_variables(raw: RawTable, picked: Collection[int] | None) -> list[int]:
    """Return the column that labels the rows, where those are variables. Their labels may repeat."""
    columns = [column for column in raw.word_columns if not headings.says(raw.names[column], headings.REMARKS)]
    first_cells = raw.text(0)
    if (picked is not None and 0 not in picked) or _may_be_labels(raw, first_cells):
        if not columns or (is_mostly_distinct(first_cells) and not counts_rows(raw)):
            return [0]
        if counts_rows(raw) and not headings.says(raw.names[columns[0]], headings.VARIABLES, headings.RANKS):
            return [0]
    if columns:
        return [max(columns, key=lambda column: len(set(raw.words[column].values())))]
    if picked is None and raw.lines and _may_be_whole_labels(first_cells):
        raise _labels_or_variable(raw, first_cells)
    return []


def _is_no_category(raw: RawTable, column: int, picked: Collection[int] | None) -> bool:
    """Tell whether a column may hold labels, where a column of words would otherwise be data."""
    if picked is not None:
        return column not in picked or (column == 0 and not raw.names[0])
    return column == 0 or headings.says(raw.names[column], headings.IDENTIFIERS)


def _tells_rows_apart(cells: Sequence[str]) -> bool:
    return "" not in cells and not has_duplicates(cells)


def _may_be_labels(raw: RawTable, first_cells: Sequence[str]) -> bool:
    if first_column_is_no_data(raw):
        return True
    if not raw.lines or not _may_be_whole_labels(first_cells):
        return False
    is_counter = raw.height >= SHORTEST_TELLING_RUN and tuple(first_cells) == numbered(raw.height)
    return 0 in raw.words or is_counter or any(_ZERO_PADDED.match(cell) for cell in first_cells)


def _may_be_whole_labels(cells: Sequence[str]) -> bool:
    return _tells_rows_apart(cells) and not any(_FRACTION_OR_NEGATIVE.fullmatch(cell) for cell in cells)


def _labels_or_variable(raw: RawTable, cells: Sequence[str]) -> SettingNeededError:
    as_labels, as_variable = ("both", "header") if raw.has_header else ("rows", "none")
    choices = [(as_labels, "labels"), (as_variable, "a variable")]
    if not (np.diff(raw.values[:, 0]) > 0).all():
        choices.reverse()
    (likelier, meaning), (other, other_meaning) = choices
    return SettingNeededError(
        f"the first column ({quoted(cells, 3)}) may be labels or a variable. "
        f"Add `labels: {likelier}` under `input` for {meaning}, or `labels: {other}` for {other_meaning}.",
        Guess("labels", likelier, f"the first column may be {meaning}"),
    )


def _refuse_repeated_labels(raw: RawTable, cells: Sequence[str], candidates: Sequence[int]) -> None:
    """Refuse a first column that nearly tells the rows apart. One that names groups is left to be metadata."""
    heading = raw.names[0]
    names_groups = headings.says(heading, headings.DESIGN) and not headings.says(heading, headings.IDENTIFIERS)
    if not raw.has_index and (names_groups or not is_mostly_distinct(cells)):
        return
    if repeated := duplicates_in(filter(None, cells)):
        fault = f"duplicate label: {quoted(repeated[:1])} names more than one object."
    else:
        fault = f"object number {cells.index('') + 1} has no label."
    selector = Selector(raw.names, has_index=raw.has_index)
    for column in candidates[1:]:
        if _tells_rows_apart(joined_labels(raw, [0, column])):
            guess = Guess("id", (selector.item_for(0), selector.item_for(column)), "one column's labels repeat")
            raise SettingNeededError(f"{fault} Correct it, or label the objects by two columns {guess.advice}.", guess)
    guess = Guess("labels", "header" if raw.has_header else "none", "the rows are numbered, as their labels repeat")
    raise SettingNeededError(f"{fault} Correct it, or number the rows {guess.advice}.", guess)
