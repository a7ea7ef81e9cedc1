"""Labels that do not overlap, for a map of fixed size.

On the page Vega's own label layout does this as the reader zooms. That needs a browser's canvas.
A box here is a row of four: its centre and its half sizes, in pixels.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.report.map_layers import MOST_LABELS
from mdsflow.report.text import text_width
from mdsflow.report.theme import GREY, MAP_FONT_SIZE, Spec

# Where a label may stand, best first: right, left, above, below, and then the corners.
_SIDES = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_GAP = 6  # from a point's centre to its label
_RING_GAP = 10  # the same for a point that is highlighted
_FAR_GAPS = (16, 28, 42, 60, 80)  # tried for a label that must be shown. A line then leads to it
_FAR_COST = 0.01  # of a pixel of that line, where covering a point costs 1: the longest line costs less
_POINT_RADIUS = 4.5
_SHAFT_BOXES = 60  # small boxes along an arrow, which keep labels off it
_OVERLAP_TOLERANCE = 0.2  # boxes that only touch do not overlap
_BOLD_WIDTH = 1.08  # over the width of the same text in the regular weight


class Viewport(NamedTuple):
    """The part of a map that a frame shows."""

    limits: tuple[float, float, float, float]  # left, right, bottom and top
    size: tuple[int, int]  # in pixels
    equal_axes: bool

    def pixels(self, points: Array) -> Array:
        """Return where the map's scales will put some points, from the top left corner."""
        ends = np.reshape(self.limits, (2, 2))
        size = np.array(self.size)
        units_per_pixel = np.ptp(ends, axis=1) / size
        if self.equal_axes:
            units_per_pixel = units_per_pixel.max()
        return size / 2 + (points - ends.mean(axis=1)) * [1, -1] / units_per_pixel


def place_labels(
    rows: Sequence[Spec], axes: tuple[int, int], viewport: Viewport, highlight: Collection[str], most_objects: int
) -> dict[int, list[float]]:
    """Place the labels of one panel's rows in turn. Among more than `most_objects`, only highlighted ones are named.

    Return, for each that found room, the offset of its centre from its point, and that of the end of its line.
    Labels keep off arrows and a target's squares where they can.
    """
    frame = np.array(viewport.size)
    pixels = viewport.pixels(np.array([row["at"][0] for row in rows])[:, axes])
    is_target = np.array([row["kind"] == "target" for row in rows])
    in_view = np.flatnonzero(((pixels >= 0) & (pixels <= frame)).all(axis=1) & ~is_target).tolist()
    objects = [index for index in in_view if rows[index]["kind"] == "object"]
    found = [index for index in objects if rows[index]["label"] in highlight][:MOST_LABELS]
    # An arrow, a species or a ring is no use unnamed, so its label may stand further off, or cover points.
    needed = [*found, *(index for index in in_view if rows[index]["kind"] != "object")]
    optional = []
    if len(objects) <= most_objects:
        optional = [index for index in objects if index not in found]

    point_boxes = np.hstack([pixels, np.full_like(pixels, _POINT_RADIUS)])
    avoided_boxes = np.vstack([_shaft_boxes(rows, axes, viewport), point_boxes[is_target]])
    label_boxes = np.empty((0, 4))
    offsets = {}
    for index in [*needed, *optional]:
        near = _RING_GAP if index in found else _GAP
        gaps = np.repeat([near, *_FAR_GAPS] if index in needed else [near], len(_SIDES))
        sides = np.tile(_SIDES, (gaps.size // len(_SIDES), 1))
        corners = sides * (gaps / np.linalg.norm(sides, axis=1))[:, None]
        half_size = _half_size(rows[index]["label"], is_bold=index in found or rows[index]["kind"] == "arrow")
        centres = pixels[index] + corners + sides * half_size

        allowed = ~_overlaps(centres, half_size, label_boxes).any(axis=1)
        allowed &= ((centres >= half_size) & (centres <= frame - half_size)).all(axis=1)
        is_other_point = ~is_target & (np.arange(len(rows)) != index)
        points_covered = _overlaps(centres, half_size, point_boxes[is_other_point]).sum(axis=1)
        if index not in needed:
            allowed &= points_covered == 0
        if allowed.any():
            cost = points_covered + _overlaps(centres, half_size, avoided_boxes).any(axis=1) + _FAR_COST * gaps
            best = np.where(allowed, cost, np.inf).argmin()
            label_boxes = np.vstack([label_boxes, [*centres[best], *half_size]])
            line_end = corners[best] if gaps[best] > near else np.zeros(2)
            offsets[index] = np.round([*(centres[best] - pixels[index]), *line_end], 1).tolist()
    return offsets


def label_layers(labels: Spec, with_halo: bool) -> list[Spec]:
    """Return the labels moved by their `offsets`, and the lines to them. A halo keeps them legible over many marks."""
    placed = [
        {"calculate": "datum.offsets && datum.offsets[datum.panel]", "as": "offset"},
        {"filter": "isArray(datum.offset)"},
    ]
    line_end = {"x2Offset": {"expr": "datum.offset[2]"}, "y2Offset": {"expr": "datum.offset[3]"}}
    lines = {
        "name": "leaders",
        "transform": [*placed, {"filter": "datum.offset[2] || datum.offset[3]"}],
        "mark": {"type": "rule", "color": GREY, "strokeWidth": 0.5, **line_end},
        "encoding": {"x2": {"field": "x"}, "y2": {"field": "y"}},
    }
    mark = labels["mark"] | {"dx": {"expr": "datum.offset[0]"}, "dy": {"expr": "datum.offset[1]"}}
    moved = labels | {"transform": placed, "mark": mark}
    if not with_halo:
        return [lines, moved]
    halo = mark | {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round", "opacity": 0.8}
    return [lines, moved | {"name": "halos", "mark": halo}, moved]


def _shaft_boxes(rows: Sequence[Spec], axes: tuple[int, int], viewport: Viewport) -> Array:
    boxes = [np.empty((0, 4))]
    for row in rows:
        if row["kind"] == "arrow":
            shaft = viewport.pixels(np.linspace(row["from"][0], row["at"][0], _SHAFT_BOXES)[:, axes])
            boxes.append(np.hstack([shaft, np.ones_like(shaft)]))
    return np.vstack(boxes)


def _half_size(label: str, is_bold: bool) -> Array:
    width = text_width(label, MAP_FONT_SIZE)
    if is_bold:
        width *= _BOLD_WIDTH
    return np.array([width / 2 + 1, MAP_FONT_SIZE / 2])


def _overlaps(centres: Array, half_size: Array, boxes: Array) -> Array:
    """Tell for each candidate centre (row) and each box (column) whether a label there would overlap it."""
    separation = np.abs(centres[:, None] - boxes[:, :2])
    return (separation < half_size + boxes[:, 2:] - _OVERLAP_TOLERANCE).all(axis=2)
