"""How many dimensions a stack supports: the rule of `table_rule`, on halves of the raters and with its own weights."""

from collections.abc import Sequence

import numpy as np

from mdsflow.core.types import Array
from mdsflow.stats import table_rule
from mdsflow.stats.support import STRONG_LEVEL, Structure, Support

WEIGHTS = np.array([-4.5, 1.51, 6.1, 0.69])  # of `score_terms`, fitted by benchmarks/calibrate.py
_LEAST_ERROR = 0.01  # keeps the logarithm of a line's error finite; set by hand


def structure_of(stress: Array, signal: Array, splits: table_rule.Splits) -> tuple[float, Structure]:
    """Return p and its grade. Raters who plainly agree are never refused: on few objects, stress has little power."""
    p, structure = table_rule.structure_of(stress, signal, splits)
    if structure == "none" and np.mean(signal >= signal[0]) <= STRONG_LEVEL:
        return p, "weak"
    return p, structure


def score_terms(curves: table_rule.Curves) -> Array:
    """Return a table's terms, and one against leaving a line that already predicts the other half closely.

    Given a second dimension, both halves bend such a line into the same arch.
    """
    terms = table_rule.score_terms(curves)
    line_error = np.full(len(terms), np.log(1 - curves.agreement[0] + _LEAST_ERROR))
    line_error[0] = 0
    return np.column_stack([terms, line_error])


def support_for(splits: table_rule.Splits, swept: Sequence[int], most_determined: int) -> Support:
    """Return the best guess. Even one rater's matrix can hold any dimensionality, so their number sets no limit."""
    return table_rule.support_for(splits, None, swept, most_determined, lambda curves: score_terms(curves) @ WEIGHTS)
