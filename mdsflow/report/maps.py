"""The map, on equal axes.

One specification holds the best maps of several dimensionalities. Its parameters pick the one in
view, the two axes and what is laid over it, so the page and the exported figure share all of it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdsflow.core.types import Array
from mdsflow.report.theme import BLUE, CATEGORIES, FONT_SIZE, GREY, INK, SHAPES, VERMILION, Spec, figure, number, short
from mdsflow.results.variables import best_maps, labels_of

MOST_LABELS = 120  # objects in view; with more, only search hits are labelled
MOST_OUTLINES = 12  # groups
MOST_SPECIES = 15
MOST_ARROWS = 10
MARGIN = 1.2  # the frame's size over the extent of the points
_SIGNIFICANT = 0.05


def map_figure(result: Any, views: Sequence[int], color: str | None, axes: tuple[int, int] = (0, 1)) -> Spec:
    """Return the map of the first of these dimensionalities."""
    every = best_maps(result)
    maps, labels = [every[t] for t in views], labels_of(result)
    metadata = result["metadata"].to_numpy().tolist() if "metadata" in result else [[]] * len(labels)
    places = zip(*map(short, maps), strict=True)
    items = [
        {"kind": "object", "label": label, "at": at, "meta": cells}
        for label, at, cells in zip(labels, places, metadata, strict=True)
    ]
    items += _arrows(result, views, maps) + _species(result, views)

    def extreme(pick: Any) -> list[list[float]]:
        return [[*short(pick(points, axis=0)), 0] for points in maps]

    def axis(name: str, size: str) -> Spec:
        centre = f"(low[view][{name}Axis] + high[view][{name}Axis]) / 2"
        scale = {
            "domain": [{"expr": f"{centre} {sign} perPixel * {size} / 2"} for sign in "-+"],
            "nice": False,
            "zero": False,
        }
        return number(
            name,
            scale=scale,
            axis={
                "title": {"expr": f"{name}Axis < length(low[view]) - 1 ? 'MDS ' + ({name}Axis + 1) : ''"},
                "tickCount": {"expr": f"{size} / 70"},
                "grid": False,
                "labelFlush": False,
            },
        )

    spans = ", ".join(
        f"(high[view][{name}Axis] - low[view][{name}Axis]) / {size}" for name, size in (("x", "width"), ("y", "height"))
    )
    settings = {
        "view": 0,
        "xAxis": axes[0],
        "yAxis": axes[1],
        "search": "",
        "outlines": True,
        "arrows": True,
        "species": False,
        "labels": True,
    }
    settings |= {"low": extreme(np.min), "high": extreme(np.max)}
    colouring = colouring_of(result, color)
    tint = {key: colouring[key] for key in ("color", "shape") if key in colouring}
    objects, size = (
        {"filter": "datum.kind == 'object'"},
        80 if len(labels) <= 150 else 28 if len(labels) <= 1500 else 12,
    )
    spec = figure(
        560,
        420,
        data={"values": items},
        params=[
            *({"name": name, "value": value} for name, value in settings.items()),
            {"name": "column", "value": colouring["column"]},
            {"name": "grouped", "value": colouring["grouped"]},
            {"name": "perPixel", "expr": f"{MARGIN} * (max({spans}) || 1)"},
        ],
        transform=[
            {
                "filter": "isArray(datum.at[view]) && (datum.kind != 'arrow' || arrows) && (datum.kind != "
                "'species' || species)"
            },
            {"calculate": "datum.at[view][xAxis] || 0", "as": "x"},
            {"calculate": "datum.at[view][yAxis] || 0", "as": "y"},
            {
                "calculate": "datum.meta && column >= 0 && datum.meta[column] !== '' ? datum.meta[column] : null",
                "as": "value",
            },
            {"calculate": "length(search) > 0 && indexof(lower(datum.label), lower(search)) >= 0", "as": "found"},
        ],
        encoding={"x": axis("x", "width"), "y": axis("y", "height")},
        layer=[
            _outlines(tint["color"]),
            {
                "name": "points",
                "transform": [objects],
                "mark": {
                    "type": "point",
                    "filled": True,
                    "size": size,
                    "clip": True,
                    "invalid": None,
                    "stroke": "white",
                    "strokeWidth": 0.4,
                },
                "encoding": tint
                | {
                    "opacity": {
                        "condition": {"test": "length(search) > 0 && !datum.found", "value": 0.2},
                        "value": 0.9 if size == 80 else 0.7,
                    },
                    "tooltip": [
                        {"field": "label", "title": "object"},
                        number("x", format=".4~g"),
                        number("y", format=".4~g"),
                        *[{"field": "value"}] * ("metadata" in result),
                    ],
                },
            },
            {
                "transform": [{"filter": "datum.found"}],
                "mark": {"type": "point", "size": 220, "stroke": VERMILION, "strokeWidth": 2, "clip": True},
            },
            *_overlays(),
            _labels(),
        ],
    )
    return spec | {"config": spec["config"] | {"view": {"stroke": GREY}}}


def colouring_of(result: Any, color: str | None) -> Spec:
    """Return the parameters and encodings that colour the map by a column of the metadata."""
    if not color:
        return {"column": -1, "grouped": False, "color": {"value": BLUE}}
    column = labels_of(result, "variable").index(color)
    if result["variable_is_numeric"].to_numpy()[column]:
        values = [float(cell) for cell in result["metadata"].to_numpy()[:, column] if cell]
        scale = {"scheme": "viridis", "domain": [min(values), max(values)]}
        gradient = number(
            "value", color, scale=scale, legend={"type": "gradient", "gradientLength": 160, "titleLimit": 300}
        )
        return {
            "column": column,
            "grouped": False,
            "color": gradient | {"condition": {"test": "datum.value === null", "value": "#cfcfcf"}},
        }
    levels = sorted(set(result["metadata"].to_numpy()[:, column]) - {""})
    legend = {
        "columns": max(480 // (40 + 7 * min(max(map(len, levels), default=0), 34)), 1),
        "symbolLimit": 24,
        "titleLimit": 300,
    }
    category = {"field": "value", "type": "nominal", "title": color, "legend": legend}
    return {
        "column": column,
        "grouped": len(levels) <= MOST_OUTLINES,
        "color": category
        | {
            "scale": {"domain": levels, "range": CATEGORIES},
            "condition": {"test": "datum.value === null", "value": "#cfcfcf"},
        },
        "shape": category
        | {
            "scale": {"domain": levels, "range": SHAPES},
            "condition": {"test": "datum.value === null", "value": "circle"},
        },
    }


def _outlines(color: Spec) -> Spec:
    """Return an ellipse around each group's centroid, one standard deviation out, as vegan's `ordiellipse`."""
    moments = [
        ("count", "x", "n"),
        ("mean", "x", "mx"),
        ("mean", "y", "my"),
        ("variance", "x", "vx"),
        ("variance", "y", "vy"),
        ("mean", "xy", "mxy"),
    ]
    return {
        "transform": [
            {"filter": "outlines && grouped && datum.value !== null"},
            {"calculate": "datum.x * datum.y", "as": "xy"},
            {
                "aggregate": [{"op": op, "field": field, "as": name} for op, field, name in moments],
                "groupby": ["value"],
            },
            {"filter": "datum.n > 2 && datum.vx > 0"},
            {"calculate": "(datum.mxy - datum.mx * datum.my) * datum.n / (datum.n - 1) / sqrt(datum.vx)", "as": "lean"},
            {"calculate": "sequence(0, 2 * PI + 0.01, PI / 32)", "as": "angle"},
            {"flatten": ["angle"]},
            {"calculate": "datum.mx + sqrt(datum.vx) * cos(datum.angle)", "as": "x"},
            {
                "calculate": "datum.my + datum.lean * cos(datum.angle) + sqrt(max(datum.vy - pow(datum.lean, 2), "
                "0)) * sin(datum.angle)",
                "as": "y",
            },
        ],
        "mark": {"type": "line", "strokeWidth": 1.3, "clip": True},
        "encoding": {"color": color, "order": {"field": "angle"}},
    }


def _overlays() -> list[Spec]:
    arrows = {"filter": "datum.kind == 'arrow'"}
    head = {"type": "point", "shape": "triangle", "filled": True, "color": INK, "size": 55, "opacity": 1, "clip": True}
    return [
        {
            "transform": [arrows],
            "mark": {"type": "rule", "color": INK, "strokeWidth": 1.2, "clip": True},
            "encoding": {"x2": {"datum": 0}, "y2": {"datum": 0}},
        },
        {"transform": [arrows], "mark": head | {"angle": {"expr": "atan2(datum.x, datum.y) * 180 / PI"}}},
        {
            "transform": [{"filter": "datum.kind == 'species'"}],
            "mark": {"type": "point", "shape": "cross", "filled": True, "color": GREY, "size": 36, "clip": True},
        },
    ]


def _labels() -> Spec:
    """Return the text layer. The page and `labels.py` each move the texts apart, or hide them."""
    return {
        "name": "names",
        "transform": [
            {"filter": "inrange(datum.x, domain('x')) && inrange(datum.y, domain('y'))"},
            {"joinaggregate": [{"op": "count", "as": "crowd"}]},
            {
                "filter": f"datum.kind != 'object' || datum.found || (labels && datum.crowd <= {MOST_LABELS} + "
                f"{MOST_ARROWS + MOST_SPECIES})"
            },
            {
                "calculate": "datum.found ? 0 : datum.kind == 'arrow' ? 1 : datum.kind == 'species' ? 2 : 3",
                "as": "priority",
            },
            {"window": [{"op": "row_number", "as": "turn"}], "sort": [{"field": "priority"}]},
            {"filter": "datum.turn <= 200"},
        ],
        "mark": {
            "type": "text",
            "fontSize": FONT_SIZE,
            "color": INK,
            "fontWeight": {"expr": "datum.kind == 'arrow' || datum.found ? 'bold' : 'normal'"},
            "fontStyle": {"expr": "datum.kind == 'species' ? 'italic' : 'normal'"},
        },
        "encoding": {"text": {"field": "label"}},
    }


def _arrows(result: Any, views: Sequence[int], maps: list[Array]) -> list[Spec]:
    """Return the numbers that follow each map, with lengths in proportion to r and inside the points' box."""
    if "metadata" not in result:
        return []
    fits = result[["variable_direction", "variable_r2", "variable_p"]].sel(dimensions=list(views))
    r2 = np.where(
        result["variable_is_numeric"].to_numpy() & (fits["variable_p"].to_numpy() <= _SIGNIFICANT),
        fits["variable_r2"],
        0,
    )
    tips: list[dict[int, list[float]]] = []
    for points, strengths, directions in zip(maps, r2, fits["variable_direction"].to_numpy(), strict=True):
        shown = [place for place in np.argsort(-strengths)[:MOST_ARROWS] if strengths[place] > 0]
        vectors = directions[shown, : points.shape[1]] * np.sqrt(strengths[shown, None])
        room = np.where(vectors > 0, points.max(axis=0), -points.min(axis=0)) + 0.02 * np.abs(points).max()
        tips.append(
            dict(zip(shown, short(0.85 * vectors / np.max(np.abs(vectors) / room, initial=1e-300)), strict=True))
        )
    names = labels_of(result, "variable")
    return [
        {"kind": "arrow", "label": names[place], "at": [view.get(place) for view in tips]}
        for place in sorted(set().union(*tips))
    ]


def _species(result: Any, views: Sequence[int]) -> list[Spec]:
    if "species_position" not in result:
        return []
    totals, names = result["species_total"].to_numpy(), labels_of(result, "species")
    common = [place for place in np.argsort(-totals, kind="stable")[:MOST_SPECIES] if totals[place] > 0]
    positions = result["species_position"].sel(dimensions=list(views)).to_numpy()
    return [
        {
            "kind": "species",
            "label": names[place],
            "at": [short(view[place, :t]) for t, view in zip(views, positions, strict=True)],
        }
        for place in common
    ]
