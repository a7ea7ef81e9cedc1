"""The metadata as the map reads them: each column's values in order, and each object's place among them."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.results.levels import ordered_levels
from mdsflow.results.variables import metadata_columns

if TYPE_CHECKING:
    import xarray as xr

MISSING_LABEL = "(missing)"


class Column(NamedTuple):
    """One column of the metadata."""

    name: str
    position: int  # among the columns
    is_numeric: bool
    levels: list[str]
    codes: Array  # each object's place among the levels. A missing value comes after the last

    @property
    def known(self) -> Array:
        """Which objects have a value."""
        return self.codes < len(self.levels)

    @property
    def labels(self) -> list[str]:
        """What each code that occurs is called."""
        return self.levels if self.known.all() else [*self.levels, MISSING_LABEL]


def columns_of(result: "xr.Dataset", first: Sequence[str], only: Collection[str] | None = None) -> dict[str, Column]:
    """Return the columns by name, or only some. In a category, the levels under `first` come first."""
    if "metadata" not in result:
        return {}
    table = result["metadata"].to_numpy()
    numeric = result["variable_is_numeric"].to_numpy().tolist()
    columns: dict[str, Column] = {}
    for position, name in enumerate(metadata_columns(result)):
        if only is not None and name not in only:
            continue
        cells = table[:, position].tolist()
        levels = ordered_levels(cells, () if numeric[position] else first)
        places = {level: place for place, level in enumerate(levels)}
        codes = np.array([places.get(cell, len(levels)) for cell in cells])
        columns[name] = Column(name, len(columns), numeric[position], levels, codes)
    return columns
