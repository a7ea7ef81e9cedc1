"""Permutations for tests of significance, free or restricted by strata."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array

PERMUTATIONS = 999  # vegan's default
SIGNIFICANCE = 0.05  # the customary level
_MOST_FOR_PAIRS = 9999  # enough for the 435 pairs that a run may compare
_BATCH_VALUES = 1 << 21  # permuted values held at a time: 16 MB
_TIE_TOLERANCE = 1e-8  # statistics this close differ only by rounding
_NO_SQUARES = 1e-12  # a smaller share of the total sum of squares is rounding error


class Permutations(NamedTuple):
    """How a test permutes its objects."""

    strata: Array | None = None  # for each object, its stratum
    draws: int = PERMUTATIONS
    seed: int = 0

    def among(self, objects: Array) -> "Permutations":
        """Return the plan for some of the objects."""
        return self if self.strata is None else self._replace(strata=self.strata[objects])


def permuted_codes(codes: Array, strata: Array | None, seed: int, count: int = PERMUTATIONS) -> Iterator[Array]:
    """Yield batches with a row for each arrangement: first the observed `codes`, then `count` permutations.

    `codes` holds an integer for each object, such as its category or its own index. With `strata`,
    codes move only within their stratum. But a variable that is constant within every stratum has
    the strata as its units, so whole strata exchange their codes.
    """
    random = np.random.default_rng(seed)
    stratum = np.zeros(codes.size, int) if strata is None else np.unique(strata, return_inverse=True)[1]
    stratum_codes = np.zeros(stratum.max() + 1, int)
    stratum_codes[stratum] = codes
    constant_within_strata = (stratum_codes[stratum] == codes).all()

    yield codes[None]
    batch_size = _BATCH_VALUES // codes.size + 1
    for done in range(0, count, batch_size):
        rows = min(batch_size, count - done)
        if stratum_codes.size == 1:
            yield _freely(codes, rows, random)
        elif constant_within_strata:
            yield _freely(stratum_codes, rows, random)[:, stratum]
        else:
            yield _within_strata(codes, stratum, rows, random)


def permuted_objects(n: int, plan: Permutations) -> Iterator[Array]:
    """Yield batches with a row for each order of n objects: first their own, then the permutations."""
    return permuted_codes(np.arange(n), plan.strata, plan.seed, plan.draws)


def is_between_strata(values: Array, strata: Array | None) -> bool:
    """Tell whether there are several strata, and the values (a row for each object) are constant within each."""
    if strata is None:
        return False
    _, first, stratum = np.unique(strata, return_index=True, return_inverse=True)
    return first.size > 1 and np.array_equal(values[first][stratum], values)


def f_ratios(explained: Array, df: Array | int, residual: Array, residual_df: Array | int, total: float) -> Array:
    """Return F from sums of squares. It is infinite where nothing is left over, and NaN where it is undefined."""
    explained, residual = (np.where(np.abs(ss) <= _NO_SQUARES * total, 0.0, ss) for ss in (explained, residual))
    with np.errstate(divide="ignore", invalid="ignore"):
        return (explained / df) / (residual / residual_df)


def p_values_of_f(ratios: Array) -> Array:
    """Return `p_values` of F ratios, or NaN where the observed one is undefined."""
    # The arc tangent keeps their order, and lets large ratios tie although their rounding errors are large too.
    return np.where(np.isnan(ratios[0]), np.nan, p_values(np.arctan(ratios)))


def holm(p: Array) -> Array:
    """Return p-values adjusted by Holm's step-down method. NaN is no test, and does not count."""
    tests = np.count_nonzero(~np.isnan(p))
    order = np.argsort(p, kind="stable")[:tests]
    adjusted = np.full(p.size, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(tests, 0, -1)), 1)
    return adjusted


def permutations_for_pairs(asked: int, pairs: int) -> int:
    """Return how often to permute each of so many pairs, so that an adjusted p can be significant.

    Fewer than the usual number are a quick look, and stay as they are.
    """
    needed = round(pairs / SIGNIFICANCE)  # arrangements, with the observed one
    if asked < PERMUTATIONS or needed <= asked + 1:
        return asked
    in_thousands = 1000 * math.ceil(needed / 1000) - 1
    return max(asked, min(in_thousands, _MOST_FOR_PAIRS))


def p_values(statistics: Array) -> Array:
    """Return for each column the share of rows that are at least as large as the first, the observed one."""
    return np.mean(statistics >= statistics[0] - _TIE_TOLERANCE, axis=0)


def _freely(codes: Array, rows: int, random: np.random.Generator) -> Array:
    return random.permuted(np.tile(codes, (rows, 1)), axis=1)


def _within_strata(codes: Array, stratum: Array, rows: int, random: np.random.Generator) -> Array:
    # A random fraction added to each stratum's number sorts the objects by stratum, and at random within it.
    shuffled_order = np.argsort(stratum + random.random((rows, codes.size)), axis=1)
    permuted = np.empty((rows, codes.size), int)
    permuted[:, np.argsort(stratum, kind="stable")] = codes[shuffled_order]
    return permuted
