"""The map's layers. They read the rows of `map_data`, and the fields and parameters that `maps` adds."""

from mdsflow.report.outlines import FEWEST_IN_ELLIPSE
from mdsflow.report.theme import GREY, INK, MAP_FONT_SIZE, POINT_EDGE, VERMILION, Spec, calculated

MOST_LABELS = 120  # objects in view, shared among the panels; with more, only those that are highlighted are labelled
SPECIES_COLOUR = "#6b3d1e"

_MOST_TEXTS = 200  # however many labels a search matches, so that typing stays quick
_FEW_POINTS = 150  # up to here points are large and nearly opaque
_MANY_POINTS = 1500  # past here they are dots
_FROM_START = {"x2": {"field": "x0"}, "y2": {"field": "y0"}}
_ALONG_EDGE = {"x": {"field": "edgeX"}, "y": {"field": "edgeY"}, "order": {"field": "angle"}}
_HEADING = {"expr": "atan2((datum.x - datum.x0) / xPerPixel, (datum.y - datum.y0) / yPerPixel) * 180 / PI"}


def outline_layers(color: Spec, radius: float) -> list[Spec]:
    """Return the groups' ellipses, hulls and spiders, of which the parameter `outline` shows one kind."""
    hulls = {
        "name": "hulls",
        "transform": [
            _grouped_objects("hull"),
            {"calculate": "indexof(hullCorners[datum.panel], datum.index)", "as": "corner"},
            {"filter": "datum.corner >= 0"},
        ],
        "mark": {
            "type": "line",
            "strokeWidth": 1.2,
            "interpolate": "linear-closed",
            "strokeJoin": "round",
            "clip": True,
        },
        "encoding": {"color": color, "order": {"field": "corner"}},
    }
    centroid = [{"op": "mean", "field": "x", "as": "x0"}, {"op": "mean", "field": "y", "as": "y0"}]
    spiders = {
        "name": "spiders",
        "transform": [_grouped_objects("spider"), {"joinaggregate": centroid, "groupby": ["panel", "value"]}],
        "mark": {"type": "rule", "strokeWidth": 0.7, "strokeOpacity": 0.7, "clip": True},
        "encoding": {"color": color, **_FROM_START},
    }
    return [_ellipse_layer(color, radius), hulls, spiders]


def region_layer(color: Spec) -> Spec:
    """Return the regions, of all objects or of the one that is `pointed` at. On two of more axes it is their shadow."""
    across, up = "[panelAxes[datum.panel][0]]", "[panelAxes[datum.panel][1]]"
    shape = "datum.region[view]"
    return {
        "name": "regions",
        "transform": [
            {"filter": f"datum.region && isArray({shape}) && (regions || datum.index == pointed)"},
            *_ellipse_edge(shape + across + across, shape + across + up, shape + up + up, radius=1, corners=48),
        ],
        "mark": {
            "type": "line",
            "filled": True,
            "fillOpacity": 0.13,
            "stroke": GREY,
            "strokeWidth": {"expr": "datum.index == pointed || isLine ? 1.6 : 0.5"},
            "invalid": None,
            "clip": True,
        },
        "encoding": {"color": color, "detail": {"field": "index"}, **_ALONG_EDGE},
    }


def path_layers(color: Spec, joins_means: bool) -> list[Spec]:
    """Return the steps of the paths, and a head halfway along each. A step between two colours is grey.

    Paths of means have no points on them, so they are bolder.
    """
    line = {"strokeWidth": 2.2, "strokeCap": "round"} if joins_means else {"strokeWidth": 1, "strokeOpacity": 0.7}
    only_steps = {"filter": "datum.kind == 'step'"}
    steps = {
        "name": "steps",
        "transform": [only_steps],
        "mark": {"type": "rule", **line, "invalid": None, "clip": True},
        "encoding": {"color": color, **_FROM_START},
    }
    heads = {
        "name": "step_heads",
        "transform": [
            only_steps,
            *calculated(halfwayX="(datum.x + datum.x0) / 2", halfwayY="(datum.y + datum.y0) / 2"),
        ],
        "mark": _head(size=130 if joins_means else 70, invalid=None),
        "encoding": {"color": color, "x": {"field": "halfwayX"}, "y": {"field": "halfwayY"}},
    }
    return [steps, heads]


def target_layers() -> list[Spec]:
    """Return a line from each object to its place in the target, and a hollow square there."""
    only_target = [{"filter": "datum.kind == 'target'"}]
    lines = {"type": "rule", "color": GREY, "strokeWidth": 1, "clip": True}
    squares = {"type": "point", "shape": "square", "size": 45, "stroke": GREY, "fill": "white", "opacity": 1}
    return [
        {"name": "target_lines", "transform": only_target, "mark": lines, "encoding": _FROM_START},
        {"name": "target_places", "transform": only_target, "mark": squares | {"strokeWidth": 1.2, "clip": True}},
    ]


def point_layer(objects: int, encoding: Spec) -> Spec:
    """Return the objects' points. While some are highlighted, the others fade."""
    size, opacity = _size_and_opacity(objects)
    faded = {"test": "length(highlight) > 0 && !datum.found", "value": 0.2}
    return {
        "name": "points",
        "transform": [{"filter": "datum.kind == 'object'"}],
        "mark": {
            "type": "point",
            "filled": True,
            "size": size,
            "clip": True,
            "invalid": None,  # keep the objects whose value is missing
            "stroke": "white",
            "strokeWidth": POINT_EDGE,
        },
        "encoding": {**encoding, "opacity": {"condition": faded, "value": opacity}},
    }


def highlight_layer() -> Spec:
    """Return a ring around each object that is highlighted."""
    return {
        "name": "rings",
        "transform": [{"filter": "datum.found"}],
        "mark": {"type": "point", "size": 220, "stroke": VERMILION, "strokeWidth": 2, "clip": True},
    }


def arrow_layers() -> list[Spec]:
    """Return the arrows' shafts and their heads."""
    only_arrows = [{"filter": "datum.kind == 'arrow'"}]
    shafts = {
        "name": "shafts",
        "transform": only_arrows,
        "mark": {"type": "rule", "color": INK, "strokeWidth": 1.2, "clip": True},
        "encoding": _FROM_START,
    }
    return [shafts, {"name": "heads", "transform": only_arrows, "mark": _head(size=55, color=INK)}]


def species_layer() -> Spec:
    """Return a thin cross for each species, which no group's shape resembles."""
    mark = {"type": "point", "shape": "M-1,0H1M0,-1V1", "stroke": SPECIES_COLOUR, "strokeWidth": 1, "size": 36}
    return {
        "name": "crosses",
        "transform": [{"filter": "datum.kind == 'species'"}],
        "mark": mark | {"opacity": 1, "clip": True},
    }


def label_layer(panels: int) -> Spec:
    """Return the labels, each on its point. The page and `label_placement` move them apart, or hide them."""
    priority = "datum.found ? 0 : 1 + indexof(['arrow', 'species', 'object'], datum.kind)"
    return {
        "name": "names",
        "transform": [
            {"filter": "isValid(datum.label) && inrange(datum.x, domain('x')) && inrange(datum.y, domain('y'))"},
            {"joinaggregate": [{"op": "count", "as": "inView"}], "groupby": ["kind", "panel"]},
            {"filter": f"datum.kind != 'object' || datum.found || (labels && datum.inView <= {MOST_LABELS // panels})"},
            {"calculate": priority, "as": "priority"},
            {"window": [{"op": "row_number", "as": "rank"}], "sort": [{"field": "priority"}], "groupby": ["panel"]},
            {"filter": f"datum.rank <= {_MOST_TEXTS}"},
        ],
        "mark": {
            "type": "text",
            "fontSize": MAP_FONT_SIZE,
            "color": {"expr": f"datum.kind == 'species' ? '{SPECIES_COLOUR}' : '{INK}'"},
            "fontWeight": {"expr": "datum.kind == 'arrow' || datum.found ? 'bold' : 'normal'"},
            "fontStyle": {"expr": "datum.kind == 'species' ? 'italic' : 'normal'"},
        },
        "encoding": {"text": {"field": "label"}},
    }


def _grouped_objects(outline: str) -> Spec:
    """Return the filter that keeps the objects with a group, if this outline is shown."""
    return {"filter": f"outline == '{outline}' && !isLine && datum.kind == 'object' && datum.isGrouped"}


def _ellipse_layer(color: Spec, radius: float) -> Spec:
    """Return an ellipse around each group's centroid, `radius` standard deviations out, as vegan's `ordiellipse`."""
    moments = [
        {"op": "count", "field": "x", "as": "n"},
        {"op": "mean", "field": "x", "as": "x"},
        {"op": "mean", "field": "y", "as": "y"},
        {"op": "mean", "field": "xy", "as": "meanXY"},
        {"op": "variance", "field": "x", "as": "varianceX"},
        {"op": "variance", "field": "y", "as": "varianceY"},
    ]
    covariance = "(datum.meanXY - datum.x * datum.y) * datum.n / (datum.n - 1)"
    return {
        "name": "ellipses",
        "transform": [
            _grouped_objects("ellipse"),
            *calculated(xy="datum.x * datum.y"),
            {"aggregate": moments, "groupby": ["panel", "value"]},
            {"filter": f"datum.n >= {FEWEST_IN_ELLIPSE}"},
            *_ellipse_edge("datum.varianceX", covariance, "datum.varianceY", radius, corners=96),
        ],
        "mark": {"type": "line", "strokeWidth": 1.3, "clip": True},
        "encoding": {"color": color, **_ALONG_EDGE},
    }


def _ellipse_edge(variance_x: str, covariance: str, variance_y: str, radius: float, corners: int) -> list[Spec]:
    """Return the transforms from a row at `x` and `y` to rows on an ellipse, `radius` standard deviations out."""
    # The Cholesky factor L of the covariance matrix maps the unit circle onto the ellipse.
    return [
        *calculated(
            L11=f"sqrt({variance_x})",
            L21=f"datum.L11 > 0 ? {covariance} / datum.L11 : 0",
            L22=f"sqrt(max({variance_y} - pow(datum.L21, 2), 0))",
            angle=f"sequence(0, 2 * PI + 0.01, 2 * PI / {corners})",
        ),
        {"flatten": ["angle"]},
        *calculated(
            edgeX=f"datum.x + {radius} * datum.L11 * cos(datum.angle)",
            edgeY=f"datum.y + {radius} * (datum.L21 * cos(datum.angle) + datum.L22 * sin(datum.angle))",
        ),
    ]


def _head(**properties: object) -> Spec:
    """Return the mark of an arrowhead, which points away from its row's start."""
    mark = {"type": "point", "shape": "M0,-1L.65,1H-.65Z", "filled": True, "opacity": 1, "clip": True}
    return mark | {"angle": _HEADING} | properties


def _size_and_opacity(objects: int) -> tuple[int, float]:
    if objects <= _FEW_POINTS:
        return 80, 0.9
    if objects <= _MANY_POINTS:
        return 32, 0.75
    return 12, 0.7
