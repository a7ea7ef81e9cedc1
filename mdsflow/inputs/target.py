"""Reading the table of coordinates that a map is turned to."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mdsflow.config import values
from mdsflow.core.errors import InputError, located
from mdsflow.core.target import Target
from mdsflow.core.types import Parsed
from mdsflow.inputs.arrays import table_of
from mdsflow.inputs.loading import read_coordinates

if TYPE_CHECKING:
    from mdsflow.inputs.arrays import Data


def target_of(given: "str | Path | Data", labels: Sequence[str]) -> Target | None:
    """Return the places that a file or a table in memory gives these objects. `none`, or no text, is no target."""
    if not isinstance(given, str | Path):
        with located("target"):
            return _target("the target", table_of(given, labels)).among(labels)
    if isinstance(given, str) and given.lower() in ("", "none"):
        return None
    with located("target"):
        path = values.path(given)
        table = read_coordinates(path, labels, "a target")
        with located(path):
            return _target(path.name, table).among(labels)


def _target(name: str, table: Parsed) -> Target:
    if table.levels:
        raise InputError(f"the column {table.levels[0][0]} holds words, and coordinates are numbers. Leave it out.")
    return Target(name, table.labels, table.values)
