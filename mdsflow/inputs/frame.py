"""What the layouts share: finding the body under any titles, and naming what is wrong in it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from mdsflow.core.errors import InputError, quoted
from mdsflow.inputs.cells import Row
from mdsflow.inputs.grid import HEAD


def usual(values: Iterable[int]) -> int:
    """Return the most common value; of several, the one seen last."""
    return Counter(reversed(list(values))).most_common(1)[0][0]


def title_count(rows: Sequence[Row]) -> int:
    """Count the comments and lines of text above the header, or above the first row if there is none."""
    width = max(row.size for row in rows)
    for top, (row, below) in enumerate(pairwise(rows[:HEAD])):
        heads = (below.is_wordy and not rows[-1].is_wordy) or not below.lead or below.lead.startswith("#")
        short = row.size == 1 or (2 * row.size <= width and (row.is_wordy or heads))
        above_header = heads and below.size >= width - 1 and (row.is_wordy or row.size < below.size)
        phrase = row.size <= 3 and row.lead.count(" ") > 1 and " " not in below.lead + rows[-1].lead
        if not row.lead and row.size == width and below.lead:
            return top  # a header with a blank corner
        if row.lead.lower() in ("#sampleid", "#sample id", "#otu id", "#otuid") or below.lead.lower() == "#q2:types":
            return top
        if not row.words or not (short or phrase or above_header or (row.lead.startswith("#") and heads)):
            return top
    return 0


def label_options(labels: str | None) -> list[tuple[bool, bool]]:
    """Return the cases of (a header, labelled rows) that the `labels` setting leaves open."""
    options = {"both": (True, True), "rows": (False, True), "header": (True, False), "none": (False, False)}
    return [options[labels]] if labels else list(options.values())


def names_in(header: Row) -> list[str]:
    """Return a header's cells as typed."""
    if header.cells is None:
        raise InputError(f"line {header.line}: too many lines stand above the header.")
    return header.cells[: header.size]


def require_width(row: Row, skip: int, width: int) -> None:
    """Refuse a row with too many or too few cells."""
    if not row.size <= width <= row.values.size:
        found, whose = row.size if row.size > width else row.values.size, f" ({quoted([row.lead])})" * skip
        raise InputError(f"line {row.line}{whose} has {found - skip} values where {width - skip} are expected.")


def require_numbers(body: Sequence[Row], skip: int, names: Sequence[str], allowed: Iterable[int] = ()) -> None:
    """Refuse the first word that stands where a number should."""
    allowed = set(allowed)
    for row in body:
        for column, word in row.words.items():
            if column >= skip and column - skip not in allowed:
                where = quoted([names[column - skip]]) if column - skip < len(names) else column - skip + 1
                raise InputError(
                    f"line {row.line}{f', row {quoted([row.lead])}' * skip}, column {where}: {quoted([word])} is "
                    "not a number."
                )


def numbered(n: int) -> tuple[str, ...]:
    """Return the labels of objects that have none."""
    return tuple(str(count) for count in range(1, n + 1))
