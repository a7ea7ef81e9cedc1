"""A grid as a table of objects and variables."""

import re
from collections.abc import Sequence

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.inputs.cells import Row
from mdsflow.inputs.frame import label_options, names_in, numbered, require_numbers, require_width, title_count, usual
from mdsflow.inputs.shapes import Table

_NAMES_LABELS = re.compile(
    r"#.*|(.*[ _.-])?(ids?|names?|labels?|no\.?|number|code)|unnamed: 0|row\.?names"
    r"|(sample|site|plot|station|object|subject|otu|asv|species|taxon|releve|quadrat|index|row|case|item)s?(id|name|no)?",
    re.IGNORECASE,
)
_FEATURES_IN_ROWS = re.compile(r"#(otu|feature) ?id", re.IGNORECASE)  # as `biom convert` writes


def read_table(rows: list[Row], settings: Input) -> Table:
    """Return a grid's table. Under Gower's distance, a column of words holds categories."""
    rows = [row for row in rows if row.size > 1 or not row.lead.startswith("#")] or rows
    rows = rows[title_count(rows) if max(row.size for row in rows) > 1 else 0 :]
    has_header, labelled = label_options(settings.labels)[0] if settings.labels else _find_labels(rows)
    body, skip = rows[has_header:], int(labelled)
    if not body:
        raise InputError("there are no rows under the header.")
    names = names_in(rows[0]) if has_header else []
    width = max(usual(row.size for row in body), len(names))
    if names and len(names) < width - skip:
        raise InputError(f"line {rows[0].line}: the header has {len(names)} cells, and the rows below have {width}.")
    for row in body:
        require_width(row, skip, width)
    names = names[len(names) - width + skip :] if names else list(numbered(width - skip))

    from_biom = has_header and bool(_FEATURES_IN_ROWS.fullmatch(rows[0].lead))
    wordy = [
        column for column in _word_columns(body, skip) if settings.distance == "gower" and settings.objects != "columns"
    ]
    dropped = [len(names) - 1] if from_biom and names[-1].lower() in ("taxonomy", "consensus lineage") else []
    for column in set(_word_columns(body, skip)) - {*wordy, *dropped}:
        raise InputError(
            f"column {quoted([names[column]])} holds text, such as {quoted(_words_in(body, column + skip)[:1])}. "
            "Move it to a `metadata` file, or use `distance: gower`, which takes categories."
        )
    require_numbers(body, skip, names, wordy + dropped)

    values, levels = np.stack([row.values[skip : width - len(dropped)] for row in body]), []
    for column in wordy:
        cells = [row.words.get(column + skip) or _as_word(row.values[column + skip]) for row in body]
        words = {word: code for code, word in enumerate(sorted(set(cells) - {""}))}
        values[:, column] = [words.get(cell, np.nan) for cell in cells]
        levels.append((names[column], tuple(words)))
    labels = tuple(row.lead for row in body) if labelled else numbered(len(body))
    return Table(values, labels, tuple(names[: values.shape[1]]), "columns" if from_biom else "rows", tuple(levels))


def _find_labels(rows: list[Row]) -> tuple[bool, bool]:
    """Tell whether there is a header and whether rows are labelled."""
    first, rest = rows[0], rows[1:] or rows
    if not first.lead or (
        first.size == usual(row.size for row in rest) - 1 and first.values.size < rest[0].values.size
    ):
        return True, True
    named = bool(_NAMES_LABELS.fullmatch(first.lead))
    has_header = first.is_wordy or named or (0 in first.words and not any(0 in row.words for row in rest))
    if not has_header and len(first.words) < 2 and first.size > 4 and (np.diff(first.values[1 : first.size]) > 0).all():
        raise InputError(
            f"line {first.line} may be a header or the first object. Say which with `labels` under `input`: "
            "`both` or `header` for a header, otherwise `rows` or `none`."
        )
    body = rows[has_header:]
    leads = [row.lead for row in body]
    if named or 2 * sum(0 in row.words for row in body) > len(body):
        return has_header, True
    if len(set(leads)) < len(leads) or any(re.fullmatch(r"-?\d*[.,]\d+.*|-\d+", lead) for lead in leads):
        return has_header, False
    if any(0 in row.words or re.match(r"0\d", row.lead) for row in body) or (
        len(leads) > 4 and tuple(leads) == numbered(len(leads))
    ):
        return has_header, True
    ways = "`labels: both` or `labels: header`" if has_header else "`labels: rows` or `labels: none`"
    raise InputError(
        f"the first column ({quoted(leads, 3)}) may be labels or a variable. Say which with {ways} under `input`."
    )


def _word_columns(body: Sequence[Row], skip: int) -> list[int]:
    """Return the columns with more words than numbers."""
    columns = sorted({column for row in body for column in row.words if column >= skip})
    return [
        column - skip
        for column in columns
        if len(_words_in(body, column)) > sum(not np.isnan(row.values[column]) for row in body)
    ]


def _words_in(body: Sequence[Row], column: int) -> list[str]:
    return [row.words[column] for row in body if column in row.words]


def _as_word(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.15g}"
