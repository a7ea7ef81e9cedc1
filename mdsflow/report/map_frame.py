"""A map for a file: its limits, its size, its hulls and its labels. On the page, `map.js` finds these."""

import math

import numpy as np

from mdsflow.config.figure import FigureSettings
from mdsflow.core.types import Array
from mdsflow.report.label_placement import Viewport, label_layers, place_labels
from mdsflow.report.map_content import MapContent
from mdsflow.report.map_layers import MOST_LABELS
from mdsflow.report.maps import frame_of, map_figure
from mdsflow.report.outlines import hull_corners
from mdsflow.report.theme import Spec

MARGIN = 0.06  # around what is drawn, as a share of its extent
LINE_HEIGHT = 14  # pixels for each object of a map in one dimension
MOST_LINES = MOST_LABELS + 50  # with room for arrows and species. More are drawn closer, and not named

_WIDTH = 560
_WIDTH_OF_PANELS = 720  # of a row of them
_LEAST_PANEL_WIDTH = 170
_ASPECTS = (0.35, 1)  # the least and the most height over width


def framed_map(content: MapContent) -> Spec:
    """Return the map of one view, ready to render."""
    spec = map_figure(content)
    settings = content.settings
    values = {param["name"]: param.get("value") for param in spec["params"]}
    shown = {"object": True, "target": True, "arrow": values["arrows"], "species": values["species"], "step": True}
    rows = [row for row in spec["data"]["values"] if row["at"][0] and shown[row["kind"]]]
    is_line = content.views[0] == 1
    panel_axes = content.panel_axes

    points = np.array([row["at"][0] for row in rows], float)
    if content.outline == "ellipse" and not is_line:
        points = np.vstack([points, values["ellipseExtents"][0]])
    if settings.regions:
        points = np.vstack([points, *values["regionExtents"][0]])
    if content.density:
        points = np.vstack([points, content.density.extents[0]])
    limits = settings.limits or _limits(points, panel_axes, is_line)
    columns = panel_columns(content)
    viewport = Viewport(limits, _size(settings, limits, columns, is_line), equal_axes=not is_line)

    changes: Spec = {"limits": limits, "panelColumns": columns}
    if content.outline == "hull" and not is_line:
        groups = content.groups(content.column(settings.color))
        corners = {axes: hull_corners(content.maps[0][:, axes], groups) for axes in set(panel_axes)}
        changes["hullCorners"] = [corners[axes] for axes in panel_axes]
    for param in spec["params"]:
        if param["name"] in changes:
            param["value"] = changes[param["name"]]

    _add_label_offsets(rows, content, viewport)
    frame = frame_of(spec)
    *layers, labels = frame["layer"]
    has_lines = bool(content.steps) or content.outline != "none" or settings.regions
    crowded = content.panels.size > MOST_LABELS or has_lines
    frame["layer"] = [*layers, *label_layers(labels, with_halo=crowded)]
    if not settings.limits:  # nothing then leaves the frame, and clipping slows a PNG down
        for layer in layers:
            layer["mark"].pop("clip")
    frame["width"], frame["height"] = viewport.size
    if len(panel_axes) > 1:
        spec["columns"] = columns
    spec["data"] = {"values": rows}
    return spec


def panel_columns(content: MapContent) -> int:
    """Return how many panels stand side by side. Unless that is stated, up to three in a row, and then a square."""
    panels = len(content.panel_axes)
    usual = panels if panels <= 3 else math.ceil(math.sqrt(panels))
    return min(content.settings.panel_columns or usual, panels)


def _add_label_offsets(rows: list[Spec], content: MapContent, viewport: Viewport) -> None:
    """Give each row whose label finds room its `offsets`, with one for each panel."""
    settings, panel_axes = content.settings, content.panel_axes
    marks = [row for row in rows if row["kind"] != "step"]
    most_objects = MOST_LABELS // len(panel_axes) if settings.labels else 0
    for panel, axes in enumerate(panel_axes):
        own = [row for row in marks if content.every_pair or row.get("panel", panel) == panel]
        for index, offset in place_labels(own, axes, viewport, set(settings.highlight), most_objects).items():
            own[index].setdefault("offsets", [None] * len(panel_axes))[panel] = offset


def _limits(points: Array, panel_axes: list[tuple[int, int]], is_line: bool) -> tuple[float, float, float, float]:
    """Return the left, right, bottom and top that hold these points in every panel."""
    across, up = (points[:, list(axes)] for axes in zip(*panel_axes, strict=True))
    x_margin = MARGIN * (np.ptp(across) or np.ptp(up) or 1)
    y_margin = MARGIN * (np.ptp(up) or np.ptp(across) or 1)
    if is_line:
        y_margin = max(1, np.ptp(up) / MOST_LINES)
    left, right = across.min() - x_margin, across.max() + x_margin
    return float(left), float(right), float(up.min() - y_margin), float(up.max() + y_margin)


def _size(settings: FigureSettings, limits: tuple[float, ...], columns: int, is_line: bool) -> tuple[int, int]:
    """Return a frame's width and height. Unless it is stated, the height follows the limits."""
    left, right, bottom, top = limits
    usual_width = _WIDTH if columns == 1 else max(_WIDTH_OF_PANELS // columns, _LEAST_PANEL_WIDTH)
    width = settings.width or usual_width
    if not is_line:
        height = width * np.clip((top - bottom) / (right - left), *_ASPECTS)
    elif top - bottom <= MOST_LINES:
        height = LINE_HEIGHT * (top - bottom)
    else:
        height = width
    return width, settings.height or max(round(height), LINE_HEIGHT)
