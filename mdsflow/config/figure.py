"""The settings under `figure`: what the map shows."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mdsflow.config import values
from mdsflow.config.declaration import declare, from_arguments
from mdsflow.config.values import BOOLEAN, PATH, TEXT, TEXTS, ValueType, integer, one_of, positive
from mdsflow.core import limits
from mdsflow.core.errors import InputError, quoted

USUAL_SPECIES = 15  # how many `species: true` draws
OUTLINES = ("ellipse", "hull", "spider", "none")

_MOST_SPECIES = 1000
_PIXELS = integer(20, 5000)  # a PNG has four times as many each way


def _items(value: object) -> list[str]:
    """Return the items of a list, or of a text such as `1,3`."""
    return [part for item in values.texts(value) for part in re.split(r"[,\s]+", item.strip("[] "))]


def _axes(value: object) -> tuple[int, ...]:
    items = _items(value)
    if len(items) != 2:
        raise InputError("two numbers are needed, as in 1,3.")
    return tuple(map(integer(1, limits.DIMENSIONS).convert, items))


def _limits(value: object) -> tuple[float, ...] | None:
    if not any(_items(value)):
        return None
    try:
        left, right, bottom, top = map(float, _items(value))
    except ValueError:
        raise InputError("four numbers are needed: left, right, bottom and top.") from None
    if not (0 < right - left < math.inf and 0 < top - bottom < math.inf):
        raise InputError(f"in {quoted([value])}, left must be less than right, and bottom less than top.")
    return left, right, bottom, top


def _species(value: object) -> int:
    """Return a count, for which true and false may stand."""
    if not values.text(value).isalpha():
        return integer(0, _MOST_SPECIES).convert(value)
    return USUAL_SPECIES if BOOLEAN.convert(value) else 0


@dataclass(frozen=True, kw_only=True)
class FigureSettings:
    """What the map shows. None of these changes a fit."""

    dimensions: int | None = declare(
        None, integer(1, limits.DIMENSIONS), "The map's dimensionality, if not the recommended one."
    )
    axes: tuple[int, int] = declare(
        (1, 2), ValueType(_axes, "str | Sequence[int]"), "The axes to draw across and up, counted from 1."
    )
    color: str | None = declare(None, TEXT, "The column of the metadata that colours the map.")
    shape: str | None = declare(None, TEXT, "The column that gives the points their shapes.")
    facet: str | None = declare(None, TEXT, "The column whose values each get a panel of the same map.")
    path: str | None = declare(None, TEXT, "The column whose groups are each joined by a path, such as a subject.")
    order: str | None = declare(
        None, TEXT, "The column that a path follows, such as time. Unset, the order of the rows."
    )
    outline: str | None = declare(
        None, one_of(*OUTLINES), "What marks each group under `color`. Unset, ellipses if there are at most 12 groups."
    )
    coverage: float = declare(0.95, positive(1), "The share of a normally distributed group that its ellipse holds.")
    levels: tuple[str, ...] = declare((), TEXTS, "Categories in the order that legends, panels and paths give them.")
    species: int = declare(
        0, ValueType(_species, "int | bool"), f"How many of the most abundant species to draw; true is {USUAL_SPECIES}."
    )
    labels: bool = declare(True, BOOLEAN, "Name the objects, if at most 120 are in view.")
    arrows: bool = declare(True, BOOLEAN, "Draw the numbers in the metadata that follow the map.")
    regions: bool = declare(False, BOOLEAN, "Shade each object's 95% region, if the map has regions.")
    highlight: tuple[str, ...] = declare((), TEXTS, "Labels of objects to ring and name, while the others fade.")
    target: Path | None = declare(
        None, PATH, "A table of coordinates, joined by label, to turn the map to and to draw with it."
    )
    limits: tuple[float, float, float, float] | None = declare(
        None, ValueType(_limits, "str | Sequence[float]"), "The part of the map to show: left, right, bottom, top."
    )
    width: int | None = declare(None, _PIXELS, "The width of the frame, or of each panel, in points (72 an inch).")
    height: int | None = declare(None, _PIXELS, "Its height. Unset, it follows the shape of the map.")
    panel_columns: int | None = declare(None, integer(1, 100), "How many panels stand side by side.")

    def plain(self) -> dict[str, object]:
        """Return the settings as JSON holds them."""
        return asdict(self) | {"target": self.target and str(self.target)}

    def stated(self) -> dict[str, object]:
        """Return the settings that differ from their defaults."""
        defaults = asdict(FigureSettings())
        return {key: value for key, value in self.plain().items() if value != defaults[key]}

    def overridden(self, arguments: Mapping[str, object]) -> "FigureSettings":
        """Return these settings with flags or arguments laid over them. What only suited the old view is dropped."""
        read = from_arguments(FigureSettings, arguments)
        changes = {key: getattr(read, key) for key, value in arguments.items() if value is not None}
        kept = self
        if changes.get("dimensions", self.dimensions) != self.dimensions:
            kept = replace(kept, axes=FigureSettings.axes, limits=None)
        if changes.get("axes", self.axes) != self.axes:
            kept = replace(kept, limits=None)
        if changes.get("path") == "":
            kept = replace(kept, order=None)
        return replace(kept, **changes)
