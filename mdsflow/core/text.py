"""Bytes to text."""

from mdsflow.core.errors import InputError


def encoding_of(raw: bytes, stated: str | None = None) -> str:
    """Return which of the three encodings in wide use these bytes are in, unless one is stated.

    A detector left to choose among all encodings garbles the few accents in a file of digits.
    """
    from charset_normalizer import from_bytes

    if stated:
        return stated
    if (match := from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()) is None:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252.")
    return match.encoding
