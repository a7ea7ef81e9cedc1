"""The errors that mdsflow raises on purpose. Each names the thing, the cause and the way out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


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
    names = [f'"{_printable(str(label))}"' for label in labels]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def suggestion(typed: str, valid: Iterable[str]) -> str:
    """Return a sentence with the nearest valid spelling, or else with all of them."""
    valid = list(valid)
    if nearest := get_close_matches(typed[:100].lower(), valid, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from: {', '.join(valid[:40])}."


def _printable(text: str) -> str:
    """Shorten a user's text, and keep its control characters away from the terminal."""
    text = text if len(text) <= 80 else text[:77] + "..."
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
