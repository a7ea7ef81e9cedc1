"""What the figures share: colours, type and the shape of a Vega-Lite specification."""

from typing import Any

import numpy as np

from mdsflow.core.types import Array

Spec = dict[str, Any]

# Okabe and Ito's colours, which readers with any common colour blindness tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
INK, GREY = "#1c1c1c", "#8c8c8c"
CATEGORIES = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK]
SHAPES = ["circle", "triangle-up", "square", "diamond", "triangle-down", "cross"]
FONT_SIZE = 11

_CONFIG = {
    "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
        "gridColor": "#ececec",
        "titlePadding": 8,
    },
    "legend": {"labelFontSize": 12, "titleFontSize": 12, "orient": "top", "labelLimit": 240, "symbolOpacity": 1},
    "aria": False,
}


def figure(width: int, height: Any, **parts: Any) -> Spec:
    """Return a specification in the house style."""
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "width": width,
        "height": height,
        "config": _CONFIG,
    } | parts


def number(field: str, title: str | None = None, **more: Any) -> Spec:
    """Return the encoding of a quantity."""
    return {"field": field, "type": "quantitative"} | ({"title": title} if title else {}) | more


def short(values: Array, digits: int = 5) -> Any:
    """Return nested lists, rounded to some digits of the largest value so that the page stays small."""
    values = np.asarray(values, float)
    largest = np.fmax.reduce(np.abs(values), axis=None, initial=0)
    places = digits - 1 - int(np.floor(np.log10(largest or 1)))
    rounded = values.round(places) if abs(places) < 20 else values
    return np.where(np.isnan(rounded), None, rounded).tolist()  # type: ignore[call-overload]


def rows(**columns: Any) -> Spec:
    """Return inline data from columns."""
    return {"values": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]}
