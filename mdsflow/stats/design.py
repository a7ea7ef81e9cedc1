"""The terms of a linear model: from their names to columns, and from columns to orthonormal bases.

The notation is R's, but a term is only ever matched against the names of columns.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from mdsflow.core.columns import column_named
from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.core.types import Array

Term: TypeAlias = tuple[str, ...]  # the variables that interact; a main effect has one
Variables: TypeAlias = Mapping[str, Array]  # floats for a number, and integers from 0 for a category

_OPERATOR = re.compile(r"([+*/:])")
_MOST_TERMS = 127  # seven variables, fully crossed
_MOST_OPERATORS = 200
_RANK_TOLERANCE = 1e-7  # a column of length 1 is aliased if the others leave less of it, as in R's `qr`


def parse_terms(texts: Sequence[str], columns: Collection[str]) -> list[Term]:
    """Return the terms that `a`, `a:b`, `a*b`, `a/b` and `a + b` stand for.

    As in R, each counts once, and main effects come before interactions.
    """
    terms = _distinct([term for text in texts for term in _expand(text, columns)])
    if not terms:
        raise InputError(f"`terms` is empty. Name at least one column of the metadata, such as {quoted(columns, 3)}.")
    return sorted(terms, key=len)


def marginal_terms(terms: Sequence[Term]) -> list[Term]:
    """Return the terms that are part of no interaction in the model. Only they have a marginal test."""
    return [term for term in terms if not any(set(term) < set(other) for other in terms)]


def is_category(values: Array) -> bool:
    """Tell whether a variable's values stand for levels."""
    return values.dtype.kind != "f"


def term_columns(term: Term, variables: Variables) -> Array:
    """Return a term's columns, centred and of length 1: the product of its numbers, in each cell of its categories."""
    n = len(variables[term[0]])
    cell = np.zeros(n, int)
    product = np.ones(n)
    for values in (variables[name] for name in term):
        if is_category(values):
            cell = np.unique(cell * (values.max() + 1) + values, return_inverse=True)[1]
        elif values.any():
            product = product * (values / np.abs(values).max())
        else:
            product = np.zeros(n)
    columns = np.zeros((n, cell.max() + 1))
    columns[np.arange(n), cell] = product
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    columns -= columns.mean(axis=0)
    return np.asarray(columns / np.linalg.norm(columns, axis=0))


def bases_in_turn(blocks: Sequence[Array]) -> list[Array]:
    """Return for each block of columns an orthonormal basis of what it adds to those before it."""
    spanned = np.empty((len(blocks[0]), 0))
    bases = []
    for block in blocks:
        rest = block - spanned @ (spanned.T @ block)
        rest -= spanned @ (spanned.T @ rest)  # a second pass removes what rounding left of the first
        directions, lengths, _ = np.linalg.svd(rest, full_matrices=False)
        bases.append(directions[:, lengths > _RANK_TOLERANCE])
        spanned = np.hstack([spanned, bases[-1]])
    return bases


def _expand(text: str, columns: Collection[str]) -> list[Term]:
    """Return the terms of one text. `:` binds most tightly, then `*` and `/` from the left, then `+`."""
    interactions: list[tuple[str, Term]] = []
    for operator, name in _tokens(text, columns):
        if operator == ":":
            before, term = interactions.pop()
            interactions.append((before, _joined(term, (name,))))
        else:
            interactions.append((operator, (name,)))

    summands: list[list[Term]] = []
    for operator, term in interactions:
        if operator == "+":
            summands.append([term])
        elif operator == "*":
            summands[-1] = _distinct([*summands[-1], term, *(_joined(left, term) for left in summands[-1])])
        else:
            summands[-1].append(_joined(*summands[-1], term))
    return [term for summand in summands for term in summand]


def _tokens(text: str, columns: Collection[str]) -> list[tuple[str, str]]:
    """Return each column that a text names, with the operator before it. The longest name that fits is taken."""
    pieces = ["+", *_OPERATOR.split(text)]  # operators and names alternate
    if len(pieces) > 2 * _MOST_OPERATORS:
        raise InputError(f"the term {quoted([text])} has too many parts. The limit is {_MOST_OPERATORS}.")
    tokens = []
    start = 1
    while start < len(pieces):
        for end in range(len(pieces), start, -2):
            name = column_named("".join(pieces[start:end]), columns)
            if name is not None:
                break
        else:
            typed = pieces[start].strip()
            where = "" if typed == text else f" in the term {quoted([text])}"
            raise InputError(f"{quoted([typed])}{where} is not a column of the metadata. {suggestion(typed, columns)}")
        tokens.append((pieces[start - 1], name))
        start = end + 1
    return tokens


def _joined(*terms: Term) -> Term:
    return tuple(dict.fromkeys(name for term in terms for name in term))


def _distinct(terms: Sequence[Term]) -> list[Term]:
    first: dict[frozenset[str], Term] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    if len(first) > _MOST_TERMS:
        raise InputError(f"the model has more than {_MOST_TERMS} terms. Name the interactions that matter, as `a:b`.")
    return list(first.values())
