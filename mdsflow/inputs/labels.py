"""The labels of objects: making, checking and excluding them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from mdsflow.core.errors import InputError, quoted, suggestion

_LABELS_TO_SUGGEST_FROM = 2000  # the search for a near spelling is slow


def numbered(n: int) -> tuple[str, ...]:
    """Return the labels of objects that have none."""
    return tuple(map(str, range(1, n + 1)))


def has_duplicates(labels: Sequence[str]) -> bool:
    """Tell whether any label is given twice."""
    return len(set(labels)) < len(labels)


def duplicates_in(labels: Iterable[str]) -> list[str]:
    """Return the labels that are given more than once."""
    return [label for label, count in Counter(labels).items() if count > 1]


def one_spelling(labels: Iterable[str]) -> dict[str, str]:
    """Return each label's first spelling, since Unicode has two ways to write an accent."""
    first: dict[str, str] = {}
    return {label: first.setdefault(unicodedata.normalize("NFC", label), label) for label in labels}


def near_spellings(labels: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the positions of any two labels that differ only in case, in width or by a final period."""
    first_seen: dict[str, int] = {}
    for position, label in enumerate(labels):
        earlier = first_seen.setdefault(unicodedata.normalize("NFKC", label).casefold().removesuffix("."), position)
        if earlier != position:
            yield earlier, position


def require_labels(labels: Sequence[str]) -> None:
    """Refuse a label that is empty, given twice, or not Unicode text."""
    try:
        "".join(labels).encode()
    except UnicodeEncodeError as error:
        broken = next(label for label in labels if error.object[error.start] in label)
        raise InputError(f"the label {broken!a} holds half of a character, which no file can store. Mend it.") from None
    if "" in labels:
        raise InputError(f"object number {labels.index('') + 1} has no label.")
    if has_duplicates(labels):
        duplicates = duplicates_in(labels)
        verb = "names" if len(duplicates) == 1 else "each name"
        raise InputError(f"duplicate label: {quoted(duplicates)} {verb} more than one object.")


def positions_kept(labels: Sequence[str], exclude: Sequence[str]) -> list[int]:
    """Return the positions of the labels that `exclude` does not name."""
    present = set(labels)
    excluded: set[str] = set()
    for item in exclude:
        # A flag's list has commas, and so may a label.
        parts = [item] if item in present else item.split(",")
        excluded.update(part.strip() for part in parts)
    unknown = sorted(excluded - present)
    if unknown:
        hint = suggestion(unknown[0], labels[:_LABELS_TO_SUGGEST_FROM])
        raise InputError(f"`exclude` names {quoted(unknown[:1])}, which is not among the objects. {hint}")
    return [position for position, label in enumerate(labels) if label not in excluded]
