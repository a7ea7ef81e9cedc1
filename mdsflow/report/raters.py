"""The figures of a stack's raters: their weights on the axes, and their stress."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.types import Array
from mdsflow.report.goodness_of_fit import bar_figure
from mdsflow.report.label_placement import Viewport, label_layers, place_labels
from mdsflow.report.text import shortened
from mdsflow.report.theme import (
    BLUE,
    GREY,
    INK,
    MAP_FONT_SIZE,
    Spec,
    calculated,
    chart,
    inline_data,
    parameters,
    quantitative,
    rounded,
)
from mdsflow.results.tables import raters_frame
from mdsflow.results.variables import labels_of

if TYPE_CHECKING:
    import xarray as xr

_MOST_ROWS = 500  # of the page's table
_MOST_BARS = 30  # more raters are a dot each
_MOST_NAMED = 20  # raters in a plot of weights
_NAMED_AMONG_MANY = 8  # those furthest from equal weights
_PANEL = 360  # pixels each way
_PANEL_COLUMNS = 2
_MARGIN = 0.2  # of the weights' range, which leaves room for names
_LEAST_SPAN = 0.5  # so that nearly equal weights look it
_NAME_WIDTH = 90  # pixels


def page_section(result: "xr.Dataset", views: Sequence[int]) -> Spec:
    """Return what the page says of the raters: each view's table, worst first, and the limits of the figures."""
    frames = (raters_frame(result, t).nlargest(_MOST_ROWS, "stress") for t in views)
    return {
        "count": result.sizes["rater"],
        "tables": [frame.itertuples() for frame in frames],
        "most_rows": _MOST_ROWS,
        "most_bars": _MOST_BARS,
        "most_named": _MOST_NAMED,
        "named_among_many": _NAMED_AMONG_MANY,
    }


def rater_stress_figure(result: "xr.Dataset", views: Sequence[int]) -> Spec:
    """Return every rater's stress, worst first. The `view` parameter picks a dimensionality by index."""
    labels = labels_of(result, "rater")
    stresses = result["rater_stress"].sel(dimensions=list(views)).to_numpy()
    tooltip = [{"field": "label", "title": "rater"}, quantitative("stress", format=".3f")]
    if len(labels) <= _MOST_BARS:
        across = quantitative("stress", "Stress", axis={"tickCount": 5})
        return bar_figure(labels, stresses, _MOST_BARS, across, tooltip)

    ranks = 1 + np.argsort(np.argsort(-stresses, axis=1, kind="stable"), axis=1)
    return chart(
        width=360,
        height=280,
        data=inline_data(label=labels, stresses=rounded(stresses.T), ranks=ranks.T.tolist()),
        params=parameters({"view": 0}),
        transform=calculated(stress="datum.stresses[view]", rank="datum.ranks[view]"),
        mark={"type": "circle", "color": BLUE, "size": 24},
        encoding={
            "x": quantitative("rank", "Raters, worst first", scale={"nice": False}, axis={"tickCount": 5}),
            "y": quantitative("stress", "Stress"),
            "tooltip": tooltip,
        },
    )


def rater_weights_figure(result: "xr.Dataset", t: int, size: int | None = None) -> Spec:
    """Return the raters' weights in two or more dimensions, with a panel for each two axes in turn."""
    weights = result["rater_weight"].sel(dimensions=t).to_numpy()[:, :t]
    labels = labels_of(result, "rater")
    pairs = [(min(axis, t - 2), min(axis + 1, t - 1)) for axis in range(0, t, 2)]
    panels = [_panel(weights[:, pair], labels, pair, size or _PANEL) for pair in pairs]
    for number, panel in enumerate(panels):
        for layer in panel["layer"]:
            if "name" in layer:
                layer["name"] += str(number)  # Vega-Lite draws the same data in layers of one name
    spec = chart(0, 0, concat=panels, columns=_PANEL_COLUMNS)
    return {key: part for key, part in spec.items() if key not in ("width", "height")}


def _panel(weights: Array, labels: list[str], axes: tuple[int, int], size: int) -> Spec:
    """Return the weights on two axes, on equal scales, and the line of equal weights."""
    titles = [f"Weight on INDSCAL {axis + 1}" for axis in axes]
    margin = _MARGIN * max(float(np.ptp(weights)), _LEAST_SPAN)
    ends = [max(float(weights.min()) - margin, 0), float(weights.max()) + margin]
    is_few = len(labels) <= _MOST_NAMED
    rows = [
        {"rater": label, "x": x, "y": y, "panel": 0} for label, (x, y) in zip(labels, rounded(weights), strict=True)
    ]
    unequal_first = np.argsort(-np.abs(weights[:, 0] - weights[:, 1]), kind="stable")
    named = unequal_first if is_few else unequal_first[:_NAMED_AMONG_MANY]
    viewport = Viewport((ends[0], ends[1], ends[0], ends[1]), (size, size), equal_axes=True)
    for rater, name in _names(weights, labels, named, viewport).items():
        rows[rater] |= name

    diagonal = {
        "data": inline_data(x=ends, y=ends),
        "mark": {"type": "line", "color": GREY, "strokeDash": [4, 4], "strokeWidth": 1},
    }
    tooltip = [quantitative(field, title, format=".2f") for field, title in zip("xy", titles, strict=True)]
    points = {
        "name": "weights",
        "mark": {"type": "circle", "color": BLUE, "size": 55 if is_few else 24, "opacity": 0.8 if is_few else 0.4},
        "encoding": {"tooltip": [{"field": "rater"}, *tooltip]},
    }
    names = {
        "mark": {"type": "text", "fontSize": MAP_FONT_SIZE, "color": INK},
        "encoding": {"text": {"field": "label"}},
    }
    position = {"scale": {"domain": ends, "nice": False, "zero": False}, "axis": {"tickCount": 5, "grid": False}}
    return {
        "width": size,
        "height": size,
        "data": {"values": rows},
        "encoding": {field: quantitative(field, title, **position) for field, title in zip("xy", titles, strict=True)},
        "layer": [diagonal, points, *label_layers(names, with_halo=False)],
    }


def _names(weights: Array, labels: list[str], named: Array, viewport: Viewport) -> dict[int, Spec]:
    """Return the name and its offset for each of these raters that finds room. A name may stand off, on a line."""
    rows: list[Spec] = [
        {"kind": "rater", "label": shortened(labels[rater], _NAME_WIDTH), "at": [weights[rater]]} for rater in named
    ]
    # The others are only in the way, as objects that go unnamed are.
    rows += [{"kind": "object", "label": "", "at": [own]} for own in np.delete(weights, named, axis=0)]
    offsets = place_labels(rows, (0, 1), viewport, highlight=(), most_objects=0)
    return {int(named[row]): {"label": rows[row]["label"], "offsets": [offset]} for row, offset in offsets.items()}
