"""Which dissimilarities are tied: those that agree to 12 significant digits."""

import numpy as np

from mdsflow.core.condensed import chunks
from mdsflow.core.types import Array

_ROUNDING_ERROR = 4e-15  # relative; values this close are always tied
_TIE_SCALE = 1e11  # makes 12 significant digits a whole number


def tied_to_previous(ordered: Array) -> Array:
    """Tell for each ascending value whether it is tied to the one before, and add one False at the end.

    Values a few rounding errors apart are tied too, even where they round to different sides.
    """
    is_tied = np.zeros(ordered.size + 1, bool)
    for chunk in chunks(1, ordered.size):
        lower = ordered[chunk.start - 1 : chunk.stop - 1]
        upper = ordered[chunk]
        tied = lower >= upper * (1 - _ROUNDING_ERROR)
        undecided = np.flatnonzero(tied != (lower >= upper * (1 - 1 / _TIE_SCALE)))
        if undecided.size:
            decade = 10 ** np.floor(np.log10(upper[undecided]))
            lower_digits = np.rint(lower[undecided] / decade * _TIE_SCALE)
            upper_digits = np.rint(upper[undecided] / decade * _TIE_SCALE)
            tied[undecided] = lower_digits == upper_digits
        is_tied[chunk] = tied
    return is_tied


def tie_runs(ordered: Array) -> Array:
    """Return where each run of two or more tied values starts and stops."""
    is_tied = tied_to_previous(ordered)
    runs = np.flatnonzero(is_tied[1:] != is_tied[:-1]).astype(np.int32).reshape(-1, 2)
    runs[:, 1] += 1
    return runs
