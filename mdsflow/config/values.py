"""The types of value that a setting can have, and how each is read from what users write.

A converter takes the text of a YAML scalar or a flag, a list of such texts, or a Python value.
PyYAML's own typing is not used: it reads `1:6` as 66, `1e-6` as text, `no` as false and `007` as 7.
"""

import codecs
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from mdsflow.core import limits, sampled
from mdsflow.core.errors import InputError, quoted, suggestion

_LONGEST_NAME = 200
_LEAST_BYTES = 1 << 20  # a smaller size is a number whose unit was forgotten
_DIMENSIONS_HINT = "Write 3, 1-6 or [2, 3, 5]."
# One slash is enough, since `Path` drops the second. One letter is not: that is a drive of Windows.
_URL = re.compile(r"\s*([a-z][a-z0-9+.-]+)(::[a-z0-9+.:-]+)?:[/\\]", re.IGNORECASE)

Value_co = TypeVar("Value_co", covariant=True)


class ValueType(NamedTuple, Generic[Value_co]):
    """How a value is read, and how it is described."""

    convert: Callable[[object], Value_co]
    annotation: str  # of the argument in Python
    words: tuple[str, ...] = ()  # the valid values, where they are few
    is_list: bool = False


def text(value: object) -> str:
    """Return one value as text."""
    if isinstance(value, list | tuple | Mapping):
        raise InputError("one value is expected, not several.")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def texts(value: object) -> tuple[str, ...]:
    """Return a list, or one value as a list of one."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(text, value))
    return (text(value),)


def path(value: object) -> Path:
    """Return a path on this machine, with `~` expanded."""
    typed = text(value)
    if "\0" in typed:
        raise InputError(f"{quoted([typed])} is not a path.")
    if url := _URL.match(typed):  # the rest of it may hold a password, and is not shown
        raise InputError(f"a URL ({url[1]}://) is not supported. Name a file or a folder that this machine can open.")
    return Path(os.path.expanduser(typed))  # noqa: PTH111 - Path.expanduser raises for `~nobody`


def word_among(valid: Iterable[str], value: object) -> str:
    """Return the valid word that was meant, whatever its case, hyphens and spaces."""
    words = {_letters(word): word for word in valid}
    typed = text(value)
    if _letters(typed) not in words:
        raise InputError(f"{quoted([value])} is not known. {suggestion(typed, words.values())}")
    return words[_letters(typed)]


def one_of(*words: str) -> ValueType[str]:
    """Return the type of one of these words."""
    return ValueType(lambda value: word_among(words, value), "str", words)


def several_of(*words: str) -> ValueType[tuple[str, ...]]:
    """Return the type of a sequence of these words, written as a list or with commas. `none` is the empty one."""

    def convert(value: object) -> tuple[str, ...]:
        typed = [word for item in texts(value) for word in item.split(",")]
        return () if typed == ["none"] else tuple(word_among(words, word) for word in typed)

    return ValueType(convert, "str | Sequence[str]", words, is_list=True)


def integer(least: int, most: int) -> ValueType[int]:
    """Return the type of a whole number in a range."""
    return ValueType(lambda value: _integer(value, least, most), "int")


def positive(below: float = math.inf) -> ValueType[float]:
    """Return the type of a number above 0 and below a bound."""

    def convert(value: object) -> float:
        number = _float_or_nan(value)
        if not 0 < number < below:
            bound = f" and below {below:g}" if below < math.inf else ""
            raise InputError(f"{quoted([value])} is not a number above 0{bound}.")
        return number

    return ValueType(convert, "float")


def _float_or_nan(value: object) -> float:
    try:
        return float(text(value))
    except ValueError:
        return math.nan


def _number(value: object) -> float:
    number = _float_or_nan(value)
    if not math.isfinite(number):
        raise InputError(f"{quoted([value])} is not a number.")
    return number


def _letters(word: str) -> str:
    return re.sub(r"[-_ ]", "", word.lower())


def _integer(value: object, least: int, most: int) -> int:
    typed = text(value).strip().replace("_", "")
    if not re.fullmatch(r"\+?[0-9]{1,20}", typed) or not least <= int(typed) <= most:
        raise InputError(f"{quoted([value])} is not a whole number from {least:,} to {most:,}.")
    return int(typed)


def _sample(value: object) -> int | str:
    if isinstance(value, str) and _letters(value) == "all":
        return "all"
    try:
        return _integer(value, sampled.FEWEST_SAMPLED, limits.OBJECTS)
    except InputError as error:
        raise InputError(f"{error} Or write `all`.") from None


def _name(value: object) -> str:
    typed = text(value).strip()
    if not 0 < len(typed) <= _LONGEST_NAME or not typed.isprintable():
        raise InputError(f"a name is one line of 1 to {_LONGEST_NAME} characters.")
    return typed


def _boolean(value: object) -> bool:
    return word_among(["true", "false", "yes", "no", "on", "off"], value) in ("true", "yes", "on")


def _dimensions(value: object) -> tuple[int, ...]:
    """Return the dimensionalities of `1-6`, `3`, `2,3,5` or a list, in ascending order."""
    if isinstance(value, range):
        value = value[: limits.DIMENSIONS + 1]  # enough to be refused, however long it is
    found: set[int] = set()
    for item in texts(value):
        for part in item.strip("[] ").split(","):
            found.update(_range_of(part))
    if not found:
        raise InputError(f"at least one is needed. {_DIMENSIONS_HINT}")
    return tuple(sorted(found))


def _range_of(part: str) -> range:
    ends = re.split(r"\.\.|to|[-:\N{EN DASH}]", part)
    if len(ends) <= 2 and all(end.strip() for end in ends):
        first = _integer(ends[0], 1, limits.DIMENSIONS)
        last = _integer(ends[-1], 1, limits.DIMENSIONS)
        if first <= last:
            return range(first, last + 1)
    raise InputError(f"{quoted([part])} is not a number or a rising range. {_DIMENSIONS_HINT}")


def _size(value: object) -> int:
    """Return the bytes of a size such as `8GB` or `512 MiB`."""
    from dask.utils import parse_bytes

    try:
        count = int(parse_bytes(text(value)))
    except (ValueError, OverflowError):
        count = 0
    if count < _LEAST_BYTES:
        raise InputError(f"{quoted([value])} is not a size such as 8GB or 512MiB.")
    return count


def _encoding(value: object) -> str:
    try:
        "".encode(text(value))  # `lookup` alone also knows codecs that are not for text
        return codecs.lookup(text(value)).name
    except (LookupError, ValueError):
        raise InputError(f"{quoted([value])} is not an encoding. Try utf-8, cp1250 or shift_jis.") from None


def _options(value: object) -> dict[str, object]:
    """Return keyword arguments for another library, with whole numbers and true or false typed in every mapping."""
    if not isinstance(value, Mapping):
        raise InputError("`key: value` lines are expected.")
    return {key: _typed(item) for key, item in value.items()}


def _typed(item: object) -> object:
    if isinstance(item, Mapping):
        return _options(item)
    if not isinstance(item, str):
        return item
    if item.lower() in ("true", "false"):
        return item.lower() == "true"
    return int(item) if re.fullmatch(r"0|[1-9][0-9]{0,17}", item) else item


TEXT = ValueType(text, "str")
TEXTS = ValueType(texts, "str | Sequence[str]", is_list=True)
PATH = ValueType(path, "str | Path")
NAME = ValueType(_name, "str")
NUMBER = ValueType(_number, "float")
BOOLEAN = ValueType(_boolean, "bool")
DIMENSIONS = ValueType(_dimensions, "int | str | Iterable[int]")
SAMPLE = ValueType(_sample, "int | str")
SIZE = ValueType(_size, "int | str")
ENCODING = ValueType(_encoding, "str")
OPTIONS = ValueType(_options, "Mapping[str, object]")
