"""The map, on equal axes.

One specification holds the best maps of several dimensionalities, its views. Its parameters pick the
view, the axes, the part in sight and what is laid over it, so the page and the exported figure share
all of it. `map_frame` sets the size and the limits for a file, and `map.js` for the screen.
"""

import numpy as np

from mdsflow.report import captions, map_layers, regions
from mdsflow.report.colouring import is_gradient, line_colour, shaping_of
from mdsflow.report.columns import MISSING_LABEL, Column
from mdsflow.report.density import density_layer
from mdsflow.report.map_content import MapContent
from mdsflow.report.map_data import SIGNIFICANCE_LEVEL
from mdsflow.report.outlines import ellipse_radius
from mdsflow.report.text import wrapped
from mdsflow.report.theme import GREY, GUIDE_FONT_SIZE, INK, Spec, calculated, chart, parameters, quantitative

_PIXELS_PER_TICK = 70
_PANEL_TITLE_WIDTH = 200  # pixels
_ONE_LINE_WIDTH = 500  # pixels from which the notes on outlines and arrows share a line
_ARROW_NOTE = f"Arrows: envfit, p ≤ {SIGNIFICANCE_LEVEL}"


def map_figure(content: MapContent) -> Spec:
    """Return the map with its first view in sight. Its size and its `limits` have yet to be set."""
    settings = content.settings
    color = content.column(settings.color)
    shape = content.column(settings.shape)
    if color and shape is color and not is_gradient(color):
        shape = None  # the colouring has shapes of its own, in one legend
    colouring, shaping = content.colouring(color), shaping_of(shape)
    rows = content.rows()

    panel_count = len(content.panel_axes)
    size = "child_{}" if panel_count > 1 else "{}"  # as Vega-Lite names the signals of a frame's size
    objects_in_panel = int(np.bincount(content.panels).max())
    layers = [
        *([density_layer(content.density)] if content.density else []),
        *([map_layers.region_layer(line_colour(colouring))] if "region" in rows[0] else []),
        *map_layers.outline_layers(line_colour(colouring), ellipse_radius(settings.coverage)),
        *(map_layers.path_layers(line_colour(colouring), content.joins_means) if content.steps else []),
        *(map_layers.target_layers() if "target_place" in content.result else []),
        map_layers.point_layer(objects_in_panel * panel_count, colouring.encoding | shaping.encoding),
        map_layers.highlight_layer(),
        *map_layers.arrow_layers(),
        map_layers.species_layer(),
        map_layers.label_layer(panel_count),
    ]
    panel = "parent.panel" if panel_count > 1 else "0"
    encoding = {"x": _across(size.format("width"), panel), "y": _up(size.format("height"), panel)}
    region_extents = regions.region_extents(content.result, content.maps)
    spec = chart(
        0,
        0,
        title=_title(),
        data={"values": rows},
        params=[
            *parameters(_control_values(content) | _caption_values(content, rows)),
            *parameters({"sampleSize": content.sample_size, "regionExtents": region_extents}),
            *parameters(colouring.parameters | shaping.parameters),
            *_scale_parameters(size.format("width"), size.format("height")),
        ],
        transform=_derived_fields(content.every_pair),
    )
    legend = spec["config"]["legend"] | {"orient": "bottom", "offset": 12, "layout": {"direction": "vertical"}}
    spec["config"] = spec["config"] | {"view": {"stroke": GREY}, "legend": legend}
    frame = {"encoding": encoding, "layer": layers}
    return spec | frame if panel_count == 1 else _in_panels(spec, frame, content.facet)


def frame_of(spec: Spec) -> Spec:
    """Return the part of a map's specification that has its size and its layers."""
    return spec.get("spec", spec)


def _in_panels(spec: Spec, frame: Spec, facet: Column | None) -> Spec:
    size = {key: spec.pop(key) for key in ("width", "height")}
    header: Spec = {"labelExpr": "''", "labelFontSize": 0, "labelPadding": 0}  # each panel's axes name it
    if facet:
        spec["params"] += parameters({"panelTitles": [_panel_title(facet, label) for label in facet.labels]})
        header = {
            "labelExpr": "panelTitles[datum.value]",
            "labelFontSize": GUIDE_FONT_SIZE,
            "labelFontWeight": "bold",
            "labelPadding": 4,
        }
    return spec | {
        "facet": {"field": "panel", "type": "ordinal", "title": None, "header": header},
        "spec": size | frame,
        "spacing": 12,
        "resolve": {"axis": {"x": "independent", "y": "independent"}},
    }


def _panel_title(facet: Column, label: str) -> str | list[str]:
    """Return a panel's value, with the column's name where the value alone would say nothing."""
    speaks_for_itself = label != MISSING_LABEL and any(map(str.isalpha, label)) and not facet.is_numeric
    return wrapped(label if speaks_for_itself else f"{facet.name} {label}", _PANEL_TITLE_WIDTH)


def _control_values(content: MapContent) -> Spec:
    """Return the parameters that the page's controls set."""
    settings = content.settings
    return {
        "view": 0,
        "panelAxes": content.panel_axes,
        "panelColumns": 1,
        "limits": None,
        "outline": content.outline,
        "hullCorners": [],
        "highlight": list(settings.highlight),
        "labels": settings.labels,
        "arrows": settings.arrows,
        "species": settings.species > 0,
        "paths": True,
        "regions": settings.regions,
        "pointed": -1,  # the index of the object under the pointer
    }


def _caption_values(content: MapContent, rows: list[Spec]) -> Spec:
    result, views = content.result, content.views
    arrows = [row for row in rows if row["kind"] == "arrow"]
    return {
        "views": list(views),
        "method": captions.method_name(result),
        "doubts": [captions.doubt_about(result, t) for t in views],
        "headings": [captions.heading(result, t) for t in views],
        "arrowNotes": [_ARROW_NOTE if any(row["at"][view] for row in arrows) else "" for view in range(len(views))],
        "regionNotes": [regions.region_note(result, t) for t in views],
        "targetNotes": [captions.target_note(result, t) for t in views],
        "pathNote": content.path_note,
        "sampleNote": content.sample_note,
    }


def _title() -> Spec:
    """Return any doubt about the map as its title, and under that a line for each note that applies."""
    outline = "(!isLine && outlineNotes[outline] || '')"
    arrows = "(arrows && arrowNotes[view] || '')"
    between = f"({outline} && {arrows} ? (figureWidth < {_ONE_LINE_WIDTH} ? '\\n' : '. ') : '')"
    notes = [
        "targetNotes[view]",
        "colorNote",
        f"{outline} + {between} + {arrows}",
        "regions && regionNotes[view]",
        "paths && !isLine && pathNote",
        "sampleNote",
    ]
    lines = "headings[view]" + "".join(f" + (({note}) ? '\\n' + ({note}) : '')" for note in notes)
    return {
        "text": {"expr": "doubts[view]"},
        "subtitle": {"expr": f"split({lines}, '\\n')"},
        "anchor": "start",
        "frame": "group",
        "fontSize": 13,
        "subtitleFontSize": GUIDE_FONT_SIZE,
        "subtitleLineHeight": 15,
        "subtitleColor": INK,
        "offset": 6,
    }


def _scale_parameters(width: str, height: str) -> list[Spec]:
    """Return the units in a pixel at which the `limits` fit. But for one dimension, both axes have the same."""
    across = f"(limits[1] - limits[0]) / {width}"
    up = f"(limits[3] - limits[2]) / {height}"
    expressions = {
        "isLine": "views[view] == 1",
        "xPerPixel": f"isLine ? {across} : max({across}, {up})",
        "yPerPixel": f"isLine ? {up} : xPerPixel",
        "figureWidth": f"panelColumns * {width}",
    }
    return [{"name": name, "expr": expression} for name, expression in expressions.items()]


def _derived_fields(every_pair: bool) -> list[Spec]:
    """Keep the rows in view, once for each of their panels. Give each its place, and the `value` that colours it."""
    every_panel = "sequence(0, length(panelAxes))"
    panels = every_panel if every_pair else f"isValid(datum.panel) ? [datum.panel] : {every_panel}"
    fields = {
        "x": "datum.at[view][panelAxes[datum.panel][0]]",
        "y": "datum.at[view][panelAxes[datum.panel][1]]",
        "x0": "datum.from ? datum.from[view][panelAxes[datum.panel][0]] : null",
        "y0": "datum.from ? datum.from[view][panelAxes[datum.panel][1]] : null",
        "code": "datum.metadata && colorColumn >= 0 ? datum.metadata[colorColumn] : null",
        "value": "numbers && isValid(datum.code) ? numbers[datum.code] : datum.code",
        "isGrouped": "isValid(datum.code) && datum.code < groups && datum.index < sampleSize",
        "shapeCode": "datum.metadata && shapeColumn >= 0 ? toString(datum.metadata[shapeColumn]) : null",
        "found": "datum.kind == 'object' && indexof(highlight, datum.label) >= 0",
    }
    shown = "{object: true, target: true, arrow: arrows, species: species, step: paths}"
    return [
        {"filter": f"isArray(datum.at[view]) && {shown}[datum.kind]"},
        {"calculate": panels, "as": "panels"},
        {"flatten": ["panels"], "as": ["panel"]},
        *calculated(**fields),
    ]


def _across(width: str, panel: str) -> Spec:
    return _position("x", 0, width, {"title": {"expr": f"method + ' ' + (panelAxes[{panel}][0] + 1)"}})


def _up(height: str, panel: str) -> Spec:
    """Return the vertical axis. In one dimension it only spreads the objects out, and has no numbers."""
    axis = {
        "title": {"expr": f"isLine ? 'Objects in order' : method + ' ' + (panelAxes[{panel}][1] + 1)"},
        "labelExpr": "isLine ? '' : datum.label",
        "tickSize": {"expr": "isLine ? 0 : 5"},
    }
    return _position("y", 2, height, axis)


def _position(channel: str, first_limit: int, size: str, axis: Spec) -> Spec:
    """Return the encoding of x or y, centred on the `limits` and as long as the frame's width or height."""
    centre = f"(limits[{first_limit}] + limits[{first_limit + 1}]) / 2"
    half_extent = f"{channel}PerPixel * {size} / 2"
    return quantitative(
        channel,
        scale={
            "domain": [{"expr": f"{centre} - {half_extent}"}, {"expr": f"{centre} + {half_extent}"}],
            "nice": False,
            "zero": False,
        },
        axis=axis | {"tickCount": {"expr": f"max({size} / {_PIXELS_PER_TICK}, 3)"}, "grid": False, "labelFlush": False},
    )
