"""One value from a square matrix's two cells for a pair."""

import numpy as np

from mdsflow.core.types import Array

# Rules beside those of `symmetrize`, for a triangle whose other half is only padded with zeros.
ONLY_UPPER = "only upper"
ONLY_LOWER = "only lower"


def merged_cells(above: Array, below: Array, rule: str | None, *, signed: bool) -> Array:
    """Merge cells with their mirror images by a rule of `symmetrize`. One whose image is empty stands for both.

    A cell that cannot be right is kept, so that it reaches the later checks and does not vanish in the merge.
    """
    if rule in (ONLY_UPPER, ONLY_LOWER):
        return above if rule == ONLY_UPPER else below
    above = np.where(np.isnan(above), below, above)
    below = np.where(np.isnan(below), above, below)
    merged = _by_rule(above, below, rule)
    for cells in above, below:
        impossible = np.isinf(cells)
        if not signed:
            impossible |= cells < 0
        merged = np.where(impossible, cells, merged)
    return merged


def _by_rule(above: Array, below: Array, rule: str | None) -> Array:
    if rule == "upper":
        return above
    if rule == "lower":
        return below
    if rule == "min":
        return np.minimum(above, below)
    if rule == "max":
        return np.maximum(above, below)
    with np.errstate(invalid="ignore"):
        return np.where(above == below, above, above / 2 + below / 2)  # halved first, so as not to overflow
