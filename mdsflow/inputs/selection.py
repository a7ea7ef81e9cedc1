"""Choosing objects by their metadata."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from mdsflow.config.conditions import wanted_values
from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.core.types import Array, Covariates

_LEVELS_NAMED = 12


def select(conditions: Sequence[str], covariates: Covariates | None) -> tuple[Array, tuple[str, ...]]:
    """Return which objects meet the conditions on every column, and those conditions as the metadata spell them."""
    if covariates is None:
        raise InputError("`where` needs metadata, and the data hold none. Name their file with `metadata`.")
    wanted: dict[str, set[str]] = {}
    for typed, values in wanted_values(conditions).items():
        column = _column(typed, covariates.columns)
        for value in values:
            wanted.setdefault(column, set()).update(_levels(value, column, covariates))
    meets = [[cell in levels for cell in covariates.columns[column]] for column, levels in wanted.items()]
    spelt = sorted(f"{column}={level}" for column, levels in wanted.items() for level in levels)
    return np.all(meets, axis=0), tuple(spelt)


def _column(typed: str, columns: Collection[str]) -> str:
    """Return the column that was meant. The keys of a YAML file have lost their case and their hyphens."""
    if typed in columns:
        return typed
    alike = [column for column in columns if _plain(column) == _plain(typed)]
    if not alike:
        raise InputError(f"`where` names {quoted([typed])}, which is not in the metadata. {suggestion(typed, columns)}")
    if len(alike) > 1:
        raise InputError(f"`where` names {quoted([typed])}, which may be {quoted(alike)}. Write `{alike[0]}=value`.")
    return alike[0]


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _levels(value: str, column: str, covariates: Covariates) -> list[str]:
    """Return the cells that a value stands for. A flag's list has commas, and so may a cell."""
    cells = set(covariates.columns[column]) - {""}
    levels = []
    for level in [value] if value in cells else map(str.strip, value.split(",")):
        if column in covariates.numeric:
            with suppress(ValueError):
                level = repr(float(level)).removesuffix(".0")  # as the metadata hold numbers
        if level not in cells:
            raise InputError(
                f"`where` asks for {quoted([level])} in {quoted([column])}, which no object has. "
                f"Choose from {quoted(sorted(cells), _LEVELS_NAMED) or 'another column, since this one is empty'}."
            )
        levels.append(level)
    return levels
