"""What the figures share: colours, type and the shape of a Vega-Lite specification."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from mdsflow.core.types import Array

# A Vega-Lite specification, or a part of one: JSON whose schema is Vega-Lite's.
Spec: TypeAlias = dict[str, Any]

# Okabe and Ito's colours, which readers with any common colour blindness tell apart.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
INK = "#1c1c1c"
GREY = "#8c8c8c"

POINT_EDGE = 0.4  # the width of the white line around a point
MAP_FONT_SIZE = 11  # of the labels beside points
GUIDE_FONT_SIZE = 12  # of the labels on axes and in legends

_CONFIG = {
    "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": GUIDE_FONT_SIZE,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
        "gridColor": "#ececec",
        "titlePadding": 8,
    },
    "legend": {
        "labelFontSize": GUIDE_FONT_SIZE,
        "titleFontSize": GUIDE_FONT_SIZE,
        "orient": "top",
        "symbolOpacity": 1,
        "symbolSize": 80,
        "labelLimit": 0,  # none is cut
    },
    "aria": False,
}
_MOST_DECIMALS = 20  # NumPy rounds by a power of ten, and far larger ones are inexact or overflow


def chart(width: int, height: int, **parts: object) -> Spec:
    """Return a whole specification in this theme."""
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "width": width,
        "height": height,
        "config": _CONFIG,
        **parts,
    }


def quantitative(field: str, title: str | None = None, **properties: object) -> Spec:
    """Return the encoding of a quantity."""
    encoding: Spec = {"field": field, "type": "quantitative"}
    if title:
        encoding["title"] = title
    return encoding | properties


def parameters(values: Spec) -> list[Spec]:
    """Return the `params` that give these values to expressions, by name."""
    return [{"name": name, "value": value} for name, value in values.items()]


def calculated(**expressions: str) -> list[Spec]:
    """Return the transforms that give each row these fields, in turn."""
    return [{"calculate": expression, "as": field} for field, expression in expressions.items()]


def inline_data(**columns: Iterable[object]) -> Spec:
    """Return the `data` that holds these columns."""
    return {"values": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]}


def rounded(values: Array, digits: int = 5) -> list[Any]:
    """Return nested lists, rounded to some digits of the largest value so that the page stays small. NaN is None."""
    values = np.asarray(values, float)
    largest = np.fmax.reduce(np.abs(values), axis=None, initial=0)
    decimals = digits - 1 - int(np.floor(np.log10(largest or 1)))
    if abs(decimals) < _MOST_DECIMALS:
        values = values.round(decimals)
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    return cells.tolist()
