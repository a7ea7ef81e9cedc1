"""Pairs that a list gives more than once, as it does for repeated trials."""

from typing import NamedTuple

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import quoted
from mdsflow.core.types import Array
from mdsflow.core.wording import counted
from mdsflow.inputs.cells import is_word
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.grid import Grid
from mdsflow.inputs.guesses import Guess, SettingNeededError
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.pair_columns import PairColumns


class Pairs(NamedTuple):
    """The labels in order of first mention, and arrays with an element for each line of a list."""

    labels: tuple[str, ...]
    first: Array  # positions in `labels`
    second: Array
    values: Array
    lines: Array


def mean_of_trials(
    pairs: Pairs, grid: Grid, columns: PairColumns, settings: Input, raters: Array | None = None
) -> tuple[Pairs, tuple[str, ...]]:
    """Give each line the mean of its rater's values for its pair, and return a note if any differed.

    `raters` numbers each line's rater. A list that repeats no pair in the same order is one of a matrix's
    cells, and its two orders are left to `symmetrize`. So are they wherever that is set.
    """
    known = np.flatnonzero(~np.isnan(pairs.values))
    values = pairs.values[known]
    first = pairs.first[known]
    second = pairs.second[known]
    n = len(pairs.labels)
    offset = 0 if raters is None else raters[known] * n * n
    cells = offset + first * n + second
    if np.diff(np.sort(cells)).all():  # which takes less memory to find out than grouping does
        return pairs, ()
    trials = _trials_of(cells, values)
    differ = trials.least < trials.greatest
    if not differ.any():
        return pairs, ()
    if not settings.columns:
        example = trials.pair[differ[trials.pair].argmax()]
        _require_alike(
            set(pairs.lines[known[trials.pair == example]].tolist()), grid, columns, has_raters=raters is not None
        )
    if settings.symmetrize is None:
        trials = _trials_of(offset + np.minimum(first, second) * n + np.maximum(first, second), values)

    are_signed = settings.kind == "similarities" or settings.greatest is not None or bool(settings.negatives)
    averaged = pairs.values.copy()
    averaged[known] = _means(trials, values, signed=are_signed)[trials.pair]
    note = f"{counted(int(np.count_nonzero(trials.size > 1)), 'repeated pair')} averaged"
    return pairs._replace(values=averaged), (note,)


class _Trials(NamedTuple):
    """Lines grouped by their pair."""

    pair: Array  # for each line, its place in the arrays below
    size: Array
    least: Array
    greatest: Array


def _trials_of(keys: Array, values: Array) -> _Trials:
    _, pair, size = np.unique(keys, return_inverse=True, return_counts=True)
    least = np.full(len(size), np.inf)
    greatest = np.full(len(size), -np.inf)
    np.minimum.at(least, pair, values)
    np.maximum.at(greatest, pair, values)
    return _Trials(pair, size, least, greatest)


def _means(trials: _Trials, values: Array, *, signed: bool) -> Array:
    """Return each pair's mean. A value that cannot be right is kept, so that it reaches the later checks."""
    means = np.bincount(trials.pair, values) / trials.size
    is_impossible = np.isneginf(trials.least) if signed else trials.least < 0
    return np.where(is_impossible | (trials.least == trials.greatest), trials.least, means)


def _require_alike(lines: set[int], grid: Grid, columns: PairColumns, *, has_raters: bool) -> None:
    """Refuse one pair's lines if a column of words, such as a condition, shows that they may be no trials."""
    header: list[str] = []
    rows = []
    for line, cells in grid.records():
        if line == columns.header_line:
            header = cells
        elif line in lines:
            rows.append(cells)
            if len(rows) == len(lines):
                break
    width = min(map(len, rows))
    names = [""] * (width - len(header)) + header if header else numbered(width)
    item_for = Selector(names).item_for
    used = columns.first, columns.second, columns.value
    for column in range(width):
        words = dict.fromkeys(cells[column] for cells in rows if is_word(cells[column], grid.decimal))
        if len(words) > 1 and column not in used:
            average = Guess("columns", tuple(map(item_for, used)), "a pair's repeated values are averaged")
            rater = Guess("rater", item_for(column), "it tells a pair's values apart")
            or_raters = "" if has_raters else f" If that column names raters, say so {rater.advice}."
            raise SettingNeededError(
                f"line {min(lines)}: the pair {quoted([rows[0][columns.first], rows[0][columns.second]])} is given "
                f"again with another value, for {quoted(words, 3)} in the column {quoted([names[column]])}.{or_raters} "
                f"Keep the lines of one, or take the mean of all {average.advice}.",
                average if has_raters else rater,
            )
