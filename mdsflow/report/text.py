"""Users' text in a figure: what Vega and SVG cannot take, and how wide it is.

Vega keeps keys and literals in plain JavaScript objects, where "constructor" and "__proto__" are taken.
So in every figure, users' text goes in only as data or as a parameter, and no scale or grouping is
keyed by it. A scale gets a number, and `labelExpr` looks up its text.
"""

import re
from typing import TypeVar, cast

from mdsflow.report.theme import GUIDE_FONT_SIZE

Json = TypeVar("Json")

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029]")  # all but tab and line ends
_NOT_A_CHARACTER = re.compile(r"[\ud800-\udfff\ufffe\uffff]")
_ASTRAL = re.compile(r"[\U00010000-\U0010ffff]")  # emoji and others that JavaScript holds as two units
_TAKEN_NAME = re.compile(  # the properties of Object.prototype
    r"constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf|__\w+__"
)

# Widths in ems by class of letter: Helvetica's, and Noto's for ideographs and emoji.
_NARROW_LETTERS = "iljtfrI.,:;'!|() -"
_WIDE_LETTERS = "mwMW"
_FIRST_IDEOGRAPH = "\u2e80"
_NARROW_WIDTH = 0.29
_USUAL_WIDTH = 0.56
_CAPITAL_WIDTH = 0.7
_WIDE_WIDTH = 0.88
_IDEOGRAPH_WIDTH = 1.0
_EMOJI_WIDTH = 1.25


def valid_text(value: Json) -> Json:
    """Return text, or a specification, without the characters that XML cannot hold or no font shows.

    vl-convert aborts the whole process on some of them.
    """
    if isinstance(value, str):
        spaced = _CONTROL.sub(" ", value)
        return cast(Json, _NOT_A_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", spaced))
    if isinstance(value, dict):
        return cast(Json, {key: valid_text(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return cast(Json, [valid_text(item) for item in value])
    return value


def with_safe_titles(value: Json, *, is_title: bool = False) -> Json:
    """Return part of a specification in which no title is one of JavaScript's taken names, on which Vega fails.

    Such a title gets a space at its end, which is not drawn.
    """
    if isinstance(value, str) and is_title and _TAKEN_NAME.fullmatch(value):
        return cast(Json, f"{value} ")
    if isinstance(value, dict):
        has_text = {"title", "text", "subtitle"} if is_title else {"title"}
        return cast(Json, {key: with_safe_titles(item, is_title=key in has_text) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return cast(Json, [with_safe_titles(item, is_title=is_title) for item in value])
    return value


def wrapped(text: str, width: float) -> str | list[str]:
    """Return a text whole, as lines of about `width` pixels if it needs several. A long word is broken."""
    lines = [""]
    for word in re.findall(r"\S*\s*", text):
        pieces = [word] if text_width(word, GUIDE_FONT_SIZE) <= width else list(word)
        for piece in pieces:
            if lines[-1] and text_width(lines[-1] + piece.rstrip(), GUIDE_FONT_SIZE) > width:
                lines.append("")
            lines[-1] += piece
    return lines if len(lines) > 1 else text


def shortened(text: str, width: float) -> str:
    """Return a text of about `width` pixels at most. Its middle goes, since names often differ only at the end.

    Vega would cut the end, and cut an emoji in half.
    """
    full_width = text_width(text, GUIDE_FONT_SIZE)
    if full_width <= width:
        return text
    kept = max(int(len(text) * width / full_width) // 2 - 1, 1)
    return f"{text[:kept]}\N{HORIZONTAL ELLIPSIS}{text[-kept:]}"


def text_width(text: str, font_size: float) -> float:
    """Estimate a text's width in pixels."""
    return font_size * sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in _NARROW_LETTERS:
        return _NARROW_WIDTH
    if letter in _WIDE_LETTERS:
        return _WIDE_WIDTH
    if _ASTRAL.match(letter):
        return _EMOJI_WIDTH
    if letter >= _FIRST_IDEOGRAPH:
        return _IDEOGRAPH_WIDTH
    return _CAPITAL_WIDTH if letter.isupper() else _USUAL_WIDTH
