"""Bytes to text."""

from mdsflow.core.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # nearly any bytes pass for the last


def encoding_of(raw: bytes, stated: str | None = None) -> str:
    """Return which of the three encodings in wide use these bytes are in, unless one is stated.

    A detector left to choose among all encodings garbles the few accents in a file of digits.
    """
    from charset_normalizer import from_bytes

    if stated:
        return stated
    matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    possible = {name for match in matches for name in match.could_be_from_charset}
    if not possible:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252. Set `encoding`.")
    return min(possible, key=_ENCODINGS.index)
