"""The figures on how well one map fits: the Shepard diagram and stress by object.

Each holds the data of several dimensionalities, and its `view` parameter picks one by index.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.types import Array
from mdsflow.report.text import shortened
from mdsflow.report.theme import (
    BLUE,
    VERMILION,
    Spec,
    calculated,
    chart,
    inline_data,
    parameters,
    quantitative,
    rounded,
)
from mdsflow.results.stacks import is_stack
from mdsflow.results.variables import labels_of

if TYPE_CHECKING:
    import xarray as xr

MOST_BARS = 20  # the objects that fit worst

_MANY_PAIRS = 500  # past here the dots are small and faint
_SHEPARD_DIGITS = 4  # finer than a pixel
_BAR_STEP = 16  # pixels
_LABEL_LIMIT = 190  # pixels


def shepard_figure(result: "xr.Dataset", views: Sequence[int]) -> Spec:
    """Return the sampled pairs' distances against their dissimilarities, and the fitted curve."""
    fits = result[["shepard_distance", "shepard_disparity"]].sel(dimensions=list(views))
    delta = result["shepard_dissimilarity"].to_numpy()
    disparities = np.sort(fits["shepard_disparity"].to_numpy(), axis=1)  # so that the curve rises within ties too
    data = inline_data(
        delta=rounded(delta),
        distances=rounded(fits["shepard_distance"].to_numpy().T, _SHEPARD_DIGITS),
        disparities=rounded(disparities.T, _SHEPARD_DIGITS),
        rank=range(delta.size),
    )
    dot_style = {"size": 12, "opacity": 0.35} if delta.size > _MANY_PAIRS else {"size": 24, "opacity": 0.6}
    dots = {
        "mark": {"type": "circle", "color": BLUE, **dot_style},
        "encoding": {"y": quantitative("distance", "Distance in the map")},
    }
    interpolation = "step-after" if result.attrs["model"] == "ordinal" else "linear"
    curve = {
        "mark": {"type": "line", "color": VERMILION, "interpolate": interpolation},
        "encoding": {"y": quantitative("disparity", "Distance in the map"), "order": {"field": "rank"}},
    }
    title = "Mean dissimilarity" if is_stack(result) else "Dissimilarity"
    return chart(
        width=420,
        height=320,
        data=data,
        params=parameters({"view": 0}),
        transform=calculated(distance="datum.distances[view]", disparity="datum.disparities[view]"),
        encoding={"x": quantitative("delta", title, scale={"zero": False}, axis={"tickCount": 6})},
        layer=[dots, curve],
    )


def object_stress_figure(result: "xr.Dataset", views: Sequence[int]) -> Spec:
    """Return the objects with the largest shares of the squared residuals, worst first."""
    shares = result["object_stress"].sel(dimensions=list(views)).to_numpy()
    across = quantitative("share", "Share of stress", axis={"format": "~%", "tickCount": 5})
    tooltip = [{"field": "label", "title": "object"}, quantitative("share", format=".1%")]
    return bar_figure(labels_of(result), shares, MOST_BARS, across, tooltip)


def bar_figure(labels: Sequence[str], values: Array, most: int, across: Spec, tooltip: list[Spec]) -> Spec:
    """Return a bar for each of the largest values, of which each view has a row. `across` names their field."""
    bars: list[Spec] = []
    for view, of_view in enumerate(values):
        for worst in np.argsort(-of_view, kind="stable")[:most]:
            value = round(float(of_view[worst]), 6)
            bars.append({"bar": len(bars), "view": view, "label": labels[worst], across["field"]: value})

    axis_labels = [shortened(bar["label"], _LABEL_LIMIT) for bar in bars]
    axis = {"labelExpr": "axisLabels[datum.value]", "labelLimit": 0, "ticks": False, "labelPadding": 6}
    return chart(
        width=360,
        height=_BAR_STEP * min(len(labels), most),
        data={"values": bars},
        params=parameters({"view": 0, "axisLabels": axis_labels}),
        transform=[{"filter": "datum.view == view"}],
        mark={"type": "bar", "color": BLUE, "height": {"band": 0.7}},
        encoding={
            "y": {"field": "bar", "type": "ordinal", "title": None, "axis": axis},
            "x": across,
            "tooltip": tooltip,
        },
    )
