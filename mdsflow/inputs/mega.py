"""MEGA's distance files: commands, a line for each name, and a triangle."""

import re

import numpy as np

from mdsflow.core.condensed import pair_count
from mdsflow.core.errors import InputError
from mdsflow.core.limits import require_objects
from mdsflow.inputs.cells import numbers_of
from mdsflow.inputs.files import Lines
from mdsflow.inputs.shapes import Square

_COMMENT = re.compile(r"\[[^\]]*\]")  # row numbers and standard errors are written as comments
_COMMAND = re.compile(r"^[ \t]*(![^;]*;|title\b.*)", re.MULTILINE | re.IGNORECASE)
_NAME = re.compile(r"^[ \t]*#(.*?)(?:[ _]?\{.*\})?[ \t]*$", re.MULTILINE)  # a group may follow in braces
_MISSING = ("?", "n/c")


def read_mega(lines: Lines) -> Square:
    """Read a lower or an upper triangle, whose lines may be broken anywhere."""
    text = _COMMENT.sub(" ", "\n".join(lines()))
    commands = re.sub(r"\s", "", " ".join(_COMMAND.findall(text)).lower())
    if re.search(r"datatype=(?!distance)", commands):
        raise InputError("this MEGA file holds sequences, not distances. Compute the distances first.")
    text = _COMMAND.sub("", text)
    _, *labels = _NAME.findall(text)  # the first is "#mega"
    cells = _NAME.sub("", text).split()
    n = len(labels)
    require_objects(n)
    if len(cells) != pair_count(n):
        raise InputError(f"it names {n} taxa, which have {pair_count(n):,} pairs, but it holds {len(cells):,} values.")

    values = np.full((n, n), np.nan)
    start = 0
    for row, label in enumerate(labels):
        span = range(row + 1, n) if "dataformat=upper" in commands else range(row)
        values[row, span.start : span.stop] = numbers_of(cells[start : start + len(span)], label, _MISSING)
        start += len(span)
    return Square(values, tuple(labels), layout="MEGA matrix")
