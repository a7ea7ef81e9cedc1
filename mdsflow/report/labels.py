"""Labels that do not overlap, for a map of fixed size.

On the page Vega's own label layout does this as the reader zooms. That needs a browser's canvas.
"""

from typing import Any

import numpy as np

from mdsflow.report.maps import MARGIN, MOST_LABELS
from mdsflow.report.theme import FONT_SIZE, Spec

_SIDES = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_GAP = 6  # pixels from a point's centre


def with_placed_labels(spec: Spec) -> Spec:
    """Give the map the shape of its points, and each label the first side of its point that is free."""
    setting = {param["name"]: param.get("value") for param in spec["params"]}
    axes, hidden = (
        [setting["xAxis"], setting["yAxis"]],
        {"arrow": not setting["arrows"], "species": not setting["species"]},
    )
    items = [item for item in spec["data"]["values"] if item["at"][0] and not hidden.get(item["kind"])]
    low, high = np.array(setting["low"][0])[axes], np.array(setting["high"][0])[axes]
    spans = np.maximum(high - low, 1e-300)
    size = np.array([spec["width"], round(spec["width"] * np.clip(spans[1] / spans[0], 0.35, 1))])
    points = np.array([[*item["at"][0], 0] for item in items])[:, axes]
    pixels = size / 2 + (points - (low + high) / 2) * [1, -1] / (MARGIN * (spans / size).max())

    taken = np.hstack([pixels, np.full_like(pixels, _GAP - 1.5)])  # centres and half sizes
    objects = sum(item["kind"] == "object" for item in items)
    for place in [*range(objects, len(items)), *range(objects * (setting["labels"] and objects <= MOST_LABELS))]:
        half = np.array([_width(items[place]) / 2 + 1, FONT_SIZE / 2])
        centres = pixels[place] + _SIDES * (half + _GAP / np.sqrt(np.abs(_SIDES).sum(axis=1, keepdims=True)))
        overlaps = (np.abs(centres[:, None] - taken[:, :2]) < half + taken[:, 2:] - 0.2).all(axis=2)
        overlaps[:, place] = False
        # An arrow or a species is no use unnamed, so its label may cover points, but as few as it can.
        cost = overlaps[:, : len(items)].sum(axis=1) + 1e6 * (
            overlaps[:, len(items) :].any(axis=1) | ((centres < half) | (centres > size - half)).any(axis=1)
        )
        if cost.min() < (1 if place < objects else 1e6):
            taken = np.vstack([taken, [*centres[cost.argmin()], *half]])
            items[place]["offset"] = (centres[cost.argmin()] - pixels[place]).round(1).tolist()

    *layers, names = spec["layer"]
    mark = names["mark"] | {"dx": {"expr": "datum.offset[0]"}, "dy": {"expr": "datum.offset[1]"}}
    text = names | {"transform": [{"filter": "isArray(datum.offset)"}], "mark": mark}
    halo = text | {
        "name": "halos",
        "mark": mark | {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round", "opacity": 0.8},
    }
    return spec | {"height": int(size[1]), "layer": [*layers, *[halo] * (objects > MOST_LABELS), text]}


def _width(item: dict[str, Any]) -> float:
    """Estimate a label's width in Helvetica."""
    ems = sum(
        0.29
        if letter in "iljtfrI.,:;'!|() -"
        else 0.88
        if letter in "mwMW" or letter > "\u2e80"
        else 0.7
        if letter.isupper()
        else 0.56
        for letter in item["label"]
    )
    return float(FONT_SIZE * ems * (1.08 if item["kind"] == "arrow" else 1))
