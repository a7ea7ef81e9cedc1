"""The output of EMBOSS `distmat`: an upper triangle, with each name and its number at the end of its row."""

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.limits import require_objects
from mdsflow.inputs.cells import numbers_of
from mdsflow.inputs.files import Lines
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.shapes import Square

_MISSING = ("nan", "-nan")


def read_distmat(lines: Lines) -> Square:
    """Read the rows under the line that numbers the columns."""
    rows = (cells for line in lines() if (cells := line.split()))
    n = next((len(cells) for cells in rows if tuple(cells) == numbered(len(cells))), 0)
    require_objects(n)
    values = np.full((n, n), np.nan)
    labels = []
    for row, cells in zip(range(n), rows, strict=False):
        name = cells[n - row : -1]
        if not name or cells[-1] != str(row + 1):
            raise InputError(f"row {row + 1} does not have {n - row} values, a name and its number.")
        labels.append(" ".join(name))
        values[row, row:] = numbers_of(cells[: n - row], labels[-1], _MISSING)
    if len(labels) < n:
        raise InputError(
            f"the header numbers {n} objects, but there are rows for {len(labels)}. Is the file cut short?"
        )
    return Square(values, tuple(labels), layout="EMBOSS matrix")
