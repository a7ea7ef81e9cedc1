"""How many dimensions a stack supports: the rule of `table_rule`, on halves of the raters and with its own weights."""

from collections.abc import Sequence

import numpy as np

from mdsflow.core.types import Array
from mdsflow.stats import table_rule
from mdsflow.stats.support import STRONG_LEVEL, Structure, Support

WEIGHTS = np.array([-2.26, 0.54, 13.39, 0.59])  # of `score_terms`, fitted by benchmarks/calibrate.py
_FULL_GAIN = 0.02  # in agreement, from about which a match counts in full; 0.01 fits alike
_LEAST_ERROR = 0.01  # keeps the logarithm of a line's error finite; set by hand


def structure_of(stress: Array, signal: Array, splits: table_rule.Splits) -> tuple[float, Structure]:
    """Return p and its grade. Raters who plainly agree are never refused: on few objects, stress has little power."""
    p, structure = table_rule.structure_of(stress, signal, splits)
    if structure == "none" and np.mean(signal >= signal[0]) <= STRONG_LEVEL:
        return p, "weak"
    return p, structure


def score_terms(curves: table_rule.Curves) -> Array:
    """Return a table's terms, guarded against dimensions that only bend both maps alike.

    A mean of many raters is precise, and not quite Euclidean, so that even a slight bend recurs. A match therefore
    counts only as far as the dimension also gains. A last term is against leaving a line that already predicts the
    other half closely: given a second dimension, both halves bend it into the same arch.
    """
    count, gain, match = table_rule.score_terms(curves).T
    gained = np.tanh(np.maximum(np.diff(curves.agreement), 0) / _FULL_GAIN)
    match = np.r_[0, np.cumsum(np.diff(match) * gained)]
    line_error = np.full(count.size, np.log(1 - curves.agreement[0] + _LEAST_ERROR))
    line_error[0] = 0
    return np.column_stack([count, gain, match, line_error])


def support_for(splits: table_rule.Splits, swept: Sequence[int], most_determined: int) -> Support:
    """Return the best guess. Even one rater's matrix can hold any dimensionality, so their number sets no limit."""
    return table_rule.support_for(splits, None, swept, most_determined, lambda curves: score_terms(curves) @ WEIGHTS)
