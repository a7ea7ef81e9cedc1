"""Tables as text that other programs read."""

import csv
import re
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.types import Array

if TYPE_CHECKING:
    import pandas as pd

_SURROGATE = re.compile(r"[\ud800-\udfff]")  # half of a character, which UTF-8 cannot hold


def as_csv(frame: "pd.DataFrame") -> str:
    """Return a table in which no text can run as a spreadsheet's formula."""
    escaped = frame.reset_index()
    for position, dtype in enumerate(escaped.dtypes):
        if dtype != np.float64:
            cells = escaped.iloc[:, [position]].astype(object)
            escaped.isetitem(position, cells.map(lambda cell: _escape_formula(cell) if isinstance(cell, str) else cell))
    return _encodable(escaped.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"))


def as_ordination(coordinates: "pd.DataFrame") -> str:
    """Return a map in scikit-bio's ordination format. An axis's eigenvalue is its sum of squares.

    The map's axes share out no variance of the data, so each one's proportion explained is NaN. Emperor then
    shows none, while it fails if that section is empty. It also needs two axes, and shows nothing if one is flat,
    so a single axis is given twice.
    """
    points = coordinates.to_numpy()
    if points.shape[1] == 1:
        points = np.hstack([points, points])
    objects, axes = points.shape
    eigenvalues = np.square(points).sum(axis=0)
    labels = (label.replace("\t", " ").replace("\r", " ").replace("\n", " ") for label in coordinates.index.tolist())
    columns = [map(repr, axis) for axis in points.T.tolist()]
    sites = "".join("\t".join(cells) + "\n" for cells in zip(labels, *columns, strict=True))
    sections = [
        f"Eigvals\t{axes}\n{_number_line(eigenvalues)}",
        f"Proportion explained\t{axes}\n{_number_line(np.full(axes, np.nan))}",
        "Species\t0\t0\n",
        f"Site\t{objects}\t{axes}\n{sites}",
        "Biplot\t0\t0\n",
        "Site constraints\t0\t0\n",
    ]
    return _encodable("\n".join(sections))


def _number_line(values: Array) -> str:
    """Return numbers in full precision as one line, or nothing if there are none."""
    if not values.size:
        return ""
    return "\t".join(map(repr, values.tolist())) + "\n"


def _escape_formula(text: str) -> str:
    """Put an apostrophe before text that opens as a formula does. A plain number is left alone."""
    opens_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    if opens_formula and not re.fullmatch(r"[-+]\d+\.?\d*", text):
        return f"'{text}"
    return text


def _encodable(text: str) -> str:
    return _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
