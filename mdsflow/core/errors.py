"""The errors that mdsflow raises on purpose. Each names the thing, the cause and the way out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_LONGEST_TEXT = 80  # characters of a user's text in a message
_MOST_CHOICES = 40


class MdsflowError(Exception):
    """An expected failure, such as a full disk or a cluster that does not answer."""

    exit_status = 1


class InputError(MdsflowError, ValueError):
    """Bad data or settings."""

    exit_status = 2


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the name of a file, or of a place in it, before any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def quoted(labels: Iterable[object], most: int = 6) -> str:
    """Return a few labels as they would stand in a sentence."""
    labels = list(labels)
    names = [f'"{_printable(str(label))}"' for label in labels[:most]]
    if len(labels) > most:
        return f"{', '.join(names)} and {len(labels) - most:,} more"
    return listed(names)


def listed(items: Iterable[object]) -> str:
    """Return "a", "a and b" or "a, b and c"."""
    texts = [str(item) for item in items]
    if len(texts) < 2:
        return "".join(texts)
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def suggestion(typed: str, valid: Iterable[str]) -> str:
    """Return a sentence with the nearest valid spelling, or else with the choices. They may be a user's text."""
    valid = [_printable(choice) for choice in valid]
    typed = typed[:_LONGEST_TEXT].lower()
    by_lower_case = {choice.lower(): choice for choice in valid}
    nearest = get_close_matches(typed, by_lower_case, n=1)
    nearest = nearest or [choice for choice in by_lower_case if typed and choice.startswith(typed)]
    if len(nearest) == 1:
        return f"Did you mean `{by_lower_case[nearest[0]]}`?"
    others = f" and {len(valid) - _MOST_CHOICES:,} more" if len(valid) > _MOST_CHOICES else ""
    return f"Choose from: {', '.join(valid[:_MOST_CHOICES])}{others}."


def _printable(text: str) -> str:
    """Shorten a user's text, and keep its control characters away from the terminal."""
    if len(text) > _LONGEST_TEXT:
        text = text[: _LONGEST_TEXT - 3] + "..."
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
