"""One value for each pair, from a matrix's two cells for it."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import condense, labels_at
from mdsflow.core.errors import quoted
from mdsflow.core.mirror import merged_cells
from mdsflow.core.types import Array
from mdsflow.inputs.guesses import GUESS_TABLE, TABLE_HINT, Guess, SettingNeededError

_PairAt: TypeAlias = Callable[[int], Sequence[str]]

_COLUMNS_PER_BLOCK = 128  # transposed at once, so that memory is read in runs

# Telling how a file's numbers were rounded.
_SAMPLE_SIZE = 20_000
_UNROUNDED_DECIMALS = 12  # numbers that need this many count as not rounded
_EQUALITY_TOLERANCE = 1e-13  # relative; a little above the error of double precision
_MOST_STEPS_IN_RATING_SCALE = 20
_UNIT_MARGIN = 1.001  # a difference of one unit may come out a little larger in binary
_SINGLE_PRECISION_ERROR = 1e-6  # of the largest value


def merge_triangles(
    values: Array, labels: Sequence[str], settings: Input, *, other_header: Sequence[str], may_be_table: bool
) -> tuple[Array, list[str]]:
    """Return the condensed values, and any note on the merge. A cell whose mirror image is empty stands for both.

    `other_header` is the header if it differs from the labels. It and `may_be_table` shape only the refusal.
    """
    upper, lower = condense(values), _condense_transposed(values)
    remark = _remark_on_header(other_header, labels)
    return merge_mirror_images(
        upper, lower, lambda at: labels_at(at, labels), settings, remark=remark, may_be_table=may_be_table
    )


def merge_mirror_images(
    upper: Array,
    lower: Array,
    pair_at: _PairAt,
    settings: Input,
    *,
    remark: str = "",
    may_be_table: bool = False,
) -> tuple[Array, list[str]]:
    """Do the same for each pair's cell above the diagonal and below it. `pair_at` gives a pair's labels."""
    rule = settings.symmetrize
    differing = np.flatnonzero(upper != lower)
    if not differing.size:
        return upper, []
    if rule is None:  # one triangle may be padded with zeros
        if not upper.any() and not np.isnan(lower).all():
            return lower, []
        if not lower.any() and not np.isnan(upper).all():
            return upper, []

    above = upper[differing]
    below = lower[differing]
    notes = _note_on_single_cells(differing[np.isnan(above) != np.isnan(below)], upper, lower, pair_at)
    unequal = np.flatnonzero(np.isfinite(above) & np.isfinite(below) & (above != below))
    if unequal.size and rule:
        notes.append(f"{unequal.size:,} asymmetric pairs merged by {rule}")
    elif unequal.size:
        worst = _worst_beyond_rounding(above[unequal], below[unequal], upper)
        if worst is not None:
            pair = unequal[worst]
            row, column = pair_at(differing[pair])
            raise SettingNeededError(
                f"not symmetric: row {quoted([row])}, column {quoted([column])} is {above[pair]:g}, and its mirror "
                f"image is {below[pair]:g}.{remark} "
                f"To average such pairs, add `symmetrize: mean` under `input`. {TABLE_HINT}",
                GUESS_TABLE if may_be_table else Guess("symmetrize", "mean", "a pair's two cells differ"),
            )
        notes.append(f"{unequal.size:,} asymmetric pairs averaged, within rounding")

    signed = settings.kind == "similarities" or bool(settings.negatives)
    upper[differing] = merged_cells(above, below, rule, signed=signed)
    return upper, notes


def _note_on_single_cells(
    single: Array, upper: Array, lower: Array, pair_at: Callable[[int], Sequence[str]]
) -> list[str]:
    """Name the pairs with one known cell, unless no pair has two, as in a triangle."""
    if not single.size or (np.isnan(upper) | np.isnan(lower)).all():
        return []
    pair = quoted(pair_at(single[0]))
    if single.size == 1:
        return [f"the one known cell used for {pair}"]
    return [f"the one known cell used for {single.size:,} pairs (the first is {pair})"]


def _condense_transposed(values: Array) -> Array:
    """Return `condense(values.T)`, but faster."""
    columns = []
    for start in range(0, len(values), _COLUMNS_PER_BLOCK):
        block = np.array(values[start:, start : start + _COLUMNS_PER_BLOCK].T, float, order="C")
        columns += [column[offset + 1 :] for offset, column in enumerate(block)]
    return np.concatenate(columns)


def _remark_on_header(header: Sequence[str], labels: Sequence[str]) -> str:
    unmatched = sorted(set(header) - set(labels))
    return f" The header has {quoted(unmatched, 3)}, which no row has." if unmatched else ""


def _worst_beyond_rounding(above: Array, below: Array, all_values: Array) -> int | None:
    """Return the pair whose cells differ most, of those that differ by more than rounding."""
    differences = np.abs(above - below)
    magnitudes = np.maximum(np.abs(above), np.abs(below))
    beyond = np.flatnonzero(differences > _rounding_error(magnitudes, all_values))
    if not beyond.size:
        return None
    return int(beyond[differences[beyond].argmax()])


def _rounding_error(magnitudes: Array, all_values: Array) -> Array:
    """Return one unit in the last place that the file gives, for values of these magnitudes.

    Files have a fixed number of decimals or of significant digits. A unit that is a large share of
    the largest value is the step of a rating scale, not rounding.
    """
    sample = np.abs(all_values[:: all_values.size // _SAMPLE_SIZE + 1])
    sample = sample[np.isfinite(sample) & (sample > 0)]
    sample = np.append(sample, magnitudes[0])  # so that it is never empty
    largest = sample.max()

    with np.errstate(over="ignore", invalid="ignore"):
        decimals = _count_decimals(sample)
        unit_by_decimals = 10.0**-decimals if decimals < _UNROUNDED_DECIMALS else 0.0
        mantissa_decimals = _count_decimals(sample / _power_of_ten(sample))
        unit_by_digits = _power_of_ten(magnitudes) * 10.0**-mantissa_decimals
        unit = np.maximum(unit_by_decimals, unit_by_digits)
    unit = np.where(unit <= largest / _MOST_STEPS_IN_RATING_SCALE, unit, 0)
    return _UNIT_MARGIN * unit + _SINGLE_PRECISION_ERROR * largest


def _count_decimals(numbers: Array) -> int:
    for decimals in range(_UNROUNDED_DECIMALS):
        if np.allclose(numbers.round(decimals), numbers, rtol=_EQUALITY_TOLERANCE, atol=0):
            return decimals
    return _UNROUNDED_DECIMALS


def _power_of_ten(numbers: Array) -> Array:
    """Return the greatest power of ten that is at most each number."""
    return 10 ** np.floor(np.log10(numbers))
