"""The figures on how well one map fits: the Shepard diagram and stress by object.

Each holds the data of several dimensionalities, and its `view` parameter picks one by place.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdsflow.report.theme import BLUE, VERMILION, Spec, figure, number, rows, short
from mdsflow.results.variables import labels_of

WORST = 20


def shepard_figure(result: Any, views: Sequence[int]) -> Spec:
    """Return the sampled pairs' distances against their dissimilarities, and the fitted curve."""
    fits = result[["shepard_distance", "shepard_disparity"]].sel(dimensions=list(views))
    delta = result["shepard_dissimilarity"].to_numpy()
    data = rows(
        delta=short(delta),
        distances=short(fits["shepard_distance"].to_numpy().T, 4),
        disparities=short(np.sort(fits["shepard_disparity"].to_numpy(), axis=1).T, 4),  # in order within ties too
        rank=range(delta.size),
    )
    dots = {
        "type": "circle",
        "color": BLUE,
        "size": 12 if delta.size > 500 else 24,
        "opacity": 0.35 if delta.size > 500 else 0.6,
    }
    curve = {
        "type": "line",
        "color": VERMILION,
        "interpolate": "step-after" if result.attrs["model"] == "ordinal" else "linear",
    }
    return figure(
        420,
        320,
        data=data,
        params=[{"name": "view", "value": 0}],
        transform=[
            {"calculate": "datum.distances[view]", "as": "distance"},
            {"calculate": "datum.disparities[view]", "as": "disparity"},
        ],
        encoding={"x": number("delta", "Dissimilarity", scale={"zero": False}, axis={"tickCount": 6})},
        layer=[
            {"mark": dots, "encoding": {"y": number("distance", "Distance in the map")}},
            {"mark": curve, "encoding": {"y": number("disparity", "Distance in the map"), "order": {"field": "rank"}}},
        ],
    )


def object_stress_figure(result: Any, views: Sequence[int]) -> Spec:
    """Return the objects with the largest shares of the squared residuals, worst first."""
    labels, values = labels_of(result), []
    for view, t in enumerate(views):
        shares = result["object_stress"].sel(dimensions=t).to_numpy()
        values += [
            {"view": view, "label": labels[i], "share": round(float(shares[i]), 6)}
            for i in np.argsort(-shares, kind="stable")[:WORST]
        ]
    return figure(
        360,
        16 * min(len(labels), WORST),
        data={"values": values},
        params=[{"name": "view", "value": 0}],
        transform=[{"filter": "datum.view == view"}],
        mark={"type": "bar", "color": BLUE, "height": {"band": 0.7}},
        encoding={
            "y": {
                "field": "label",
                "type": "nominal",
                "sort": None,
                "title": None,
                "axis": {"labelLimit": 190, "ticks": False, "labelPadding": 6},
            },
            "x": number("share", "Share of stress", axis={"format": "~%", "tickCount": 5}),
            "tooltip": [{"field": "label", "title": "object"}, number("share", format=".1%")],
        },
    )
