"""Refusals that a setting would lift, with the reader's best guess at it."""

import json
import re
from typing import NamedTuple

from mdsflow.core.errors import InputError

_NEEDS_NO_QUOTES = re.compile(r"(?!(null|Null|NULL)$)\w[\w ./+-]*")  # in YAML


class Guess(NamedTuple):
    """The likeliest value of a setting that a file leaves open."""

    setting: str  # a key of `input`
    value: object  # as `Input` holds it
    reason: str  # a few words, which `init` writes beside the value

    @property
    def line(self) -> str:
        """The line of YAML, in backticks. Its value also serves as the flag's."""
        items = self.value if isinstance(self.value, tuple) else (self.value,)
        texts = [_as_yaml(item) for item in items]
        value = texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
        return f"`{self.setting}: {value}`"

    @property
    def advice(self) -> str:
        """The end of a sentence that tells the user to set it."""
        return f"with {self.line} under `input`"


def _as_yaml(value: object) -> str:
    if isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False)


class SettingNeededError(InputError):
    """The file cannot be read until a setting decides how. A run refuses it; `init` fills in the guesses."""

    def __init__(self, message: str, *guesses: Guess) -> None:
        super().__init__(message)
        self.guesses = guesses


class CombineNeededError(InputError):
    """The file holds several matrices, and only `combine` can say that they are raters'."""


GUESS_TABLE = Guess("kind", "table", "told from the file")
TABLE_HINT = "If it is a table of objects by variables, name a `distance`, such as `braycurtis` or `euclidean`."
_LIST_HINT = "If it is a list of pairs whose labels are numbers, name the two labels and the value with `columns`."
_COLUMNS_OF_LIST = range(3, 31)


def not_square(rows: int, columns: int, question: str = "") -> SettingNeededError:
    """Return the refusal of an array that is no matrix, and may be a table or, if it is narrow, a list of pairs."""
    sentences = [f"not square: {rows:,} rows have {columns:,} values each.", question, TABLE_HINT]
    if columns in _COLUMNS_OF_LIST and rows > columns + 1:
        sentences.append(_LIST_HINT)
    return SettingNeededError(" ".join(filter(None, sentences)), GUESS_TABLE)
