"""How many dimensions a stack supports: the rule of `table_rule`, on halves of the raters and with its own weights.

A rater's errors are mostly in single pairs. They bend the two halves' maps less alike than a table's noise does,
and so the gain in agreement counts for more.
"""

from collections.abc import Sequence

import numpy as np

from mdsflow.core.types import Array
from mdsflow.stats import table_rule
from mdsflow.stats.support import STRONG_LEVEL, Structure, Support

WEIGHTS = np.array([-4.01, 1.69, 3.4])  # of `table_rule.score_terms`, fitted by benchmarks/calibrate.py


def structure_of(stress: Array, signal: Array, splits: table_rule.Splits) -> tuple[float, Structure]:
    """Return p and its grade. Raters who plainly agree are never refused: on few objects, stress has little power."""
    p, structure = table_rule.structure_of(stress, signal, splits)
    if structure == "none" and np.mean(signal >= signal[0]) <= STRONG_LEVEL:
        return p, "weak"
    return p, structure


def support_for(splits: table_rule.Splits, swept: Sequence[int], most_determined: int) -> Support:
    """Return the best guess. Even one rater's matrix can hold any dimensionality, so their number sets no limit."""
    return table_rule.support_for(splits, None, swept, most_determined, WEIGHTS)
