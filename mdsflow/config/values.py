"""Converters from what users write to what a setting holds.

Each takes the text of a YAML scalar or a flag, a list of such texts, or a Python value. PyYAML's
own typing is not used: it reads `1:6` as 66, `1e-6` as text, `no` as false and `007` as 7.
"""

import codecs
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from mdsflow.core import limits
from mdsflow.core.errors import InputError, quoted, suggestion

Converter = Callable[[Any], Any]


def text(value: object) -> str:
    """Return one value as text."""
    if isinstance(value, list | tuple | Mapping):
        raise InputError("one value is expected, not several.")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def texts(value: Any) -> tuple[str, ...]:
    """Return a list, or one value as a list of one."""
    return tuple(map(text, value)) if isinstance(value, Iterable) and not isinstance(value, str) else (text(value),)


def path(value: object) -> Path:
    """Return a path, with `~` expanded."""
    if "\0" in (name := text(value)):
        raise InputError(f"{quoted([name])} is not a path.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path.expanduser raises for `~nobody`


def name(value: object) -> str:
    """Return a name for a run."""
    if not 0 < len(typed := text(value).strip()) <= 200 or not typed.isprintable():
        raise InputError("a name is one line of 1 to 200 characters.")
    return typed


def choice(valid: Iterable[str]) -> Converter:
    """Return a converter to one of these words, whatever its case, hyphens and spaces."""
    words = {re.sub(r"[-_ ]", "", word): word for word in valid}

    def convert(value: object) -> str:
        if word := words.get(re.sub(r"[-_ ]", "", text(value).lower())):
            return word
        raise InputError(f"{quoted([value])} is not known. {suggestion(text(value), words.values())}")

    return convert


def choices(valid: Iterable[str]) -> Converter:
    """Return a converter to a sequence of these words, written as a list or with commas."""
    one = choice(valid)
    return lambda value: tuple(one(word) for item in texts(value) for word in item.split(","))


def boolean(value: object) -> bool:
    """Return true or false."""
    return choice(["true", "false", "yes", "no", "on", "off"])(value) in ("true", "yes", "on")


def integer(least: int, most: int) -> Converter:
    """Return a converter to a whole number in a range."""

    def convert(value: object) -> int:
        typed = text(value).strip().replace("_", "")
        if not re.fullmatch(r"\+?[0-9]{1,20}", typed) or not least <= int(typed) <= most:
            raise InputError(f"{quoted([value])} is not a whole number from {least:,} to {most:,}.")
        return int(typed)

    return convert


def positive(most: float = math.inf) -> Converter:
    """Return a converter to a number above 0 and below a bound."""

    def convert(value: object) -> float:
        try:
            number = float(text(value))
        except ValueError:
            number = math.nan
        if not 0 < number < most:
            raise InputError(f"{quoted([value])} is not a number above 0{f' and below {most:g}' * (most < math.inf)}.")
        return number

    return convert


def dimensions(value: Any) -> tuple[int, ...]:
    """Return the dimensionalities of `1-6`, `3`, `2,3,5` or a list, in ascending order."""
    one, found = integer(1, limits.DIMENSIONS), set[int]()
    for item in texts(value[: limits.DIMENSIONS + 1] if isinstance(value, range) else value):
        for part in item.strip("[] ").split(","):
            ends = re.split(r"\.\.|to|[-:\N{EN DASH}]", part)
            if len(ends) > 2 or not all(map(str.strip, ends)) or one(ends[0]) > one(ends[-1]):
                raise InputError(f"{quoted([part])} is not a number or a rising range. Write 3, 1-6 or [2, 3, 5].")
            found.update(range(one(ends[0]), one(ends[-1]) + 1))
    if not found:
        raise InputError("at least one is needed. Write 3, 1-6 or [2, 3, 5].")
    return tuple(sorted(found))


def size(value: object) -> int:
    """Return the bytes of a size such as `8GB` or `512 MiB`."""
    from dask.utils import parse_bytes

    try:
        if (count := int(parse_bytes(text(value)))) >= 1 << 20:
            return count
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{quoted([value])} is not a size such as 8GB or 512MiB.")


def encoding(value: object) -> str:
    """Return the name of a text encoding."""
    try:
        "".encode(text(value))
        return codecs.lookup(text(value)).name
    except (LookupError, ValueError):
        raise InputError(f"{quoted([value])} is not an encoding. Try utf-8, cp1250 or shift_jis.") from None


def options(value: object) -> dict[str, Any]:
    """Return keyword arguments for another library, with whole numbers and true or false typed."""
    if not isinstance(value, Mapping):
        raise InputError("`key: value` lines are expected.")

    def typed(item: Any) -> Any:
        if isinstance(item, str) and re.fullmatch(r"[1-9][0-9]{0,17}", item):
            return int(item)
        return {"true": True, "false": False}.get(item, item) if isinstance(item, str) else item

    return {key: typed(item) for key, item in value.items()}
