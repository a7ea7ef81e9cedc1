"""The rows of the map's data: objects, arrows for fitted numbers, species, the steps of paths, and a target.

Each row has a `kind`, and under `at` its coordinates in each view, or None where a view lacks it. An
arrow, a step or a target's line starts at `from`. An object or a step has the codes of its `metadata`, and the `panel`
in which alone it is drawn. In one dimension the second coordinate counts lines of the plot, upwards.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.report.columns import Column
from mdsflow.report.theme import Spec, rounded
from mdsflow.results.variables import labels_of

if TYPE_CHECKING:
    import xarray as xr

SIGNIFICANCE_LEVEL = 0.05  # a number with a larger p gets no arrow

_MOST_ARROWS = 10
_ARROW_REACH = 0.85  # the share of the way to the edge of the points, which leaves room for a label
_LEAST_ROOM = 0.02  # as a share of the map's radius, so that a flat axis does not shrink the arrows to nothing


class Step(NamedTuple):
    """A stretch of a path, from the mean of some objects to the mean of others."""

    start: list[int]
    end: list[int]


def object_rows(labels: Sequence[str], maps: Sequence[Array], codes: Array, panels: Array) -> list[Spec]:
    """Return every object, with its position in each of the maps."""
    positions = []
    for points in maps:
        view = rounded(points)
        if points.shape[1] == 1:
            view = _on_lines(view, -_ranks_within(points[:, 0], panels))
        positions.append(view)
    rows = zip(labels, zip(*positions, strict=True), codes.tolist(), panels.tolist(), strict=True)
    return [
        {"kind": "object", "index": index, "label": label, "at": at, "metadata": metadata, "panel": panel}
        for index, (label, at, metadata, panel) in enumerate(rows)
    ]


def arrow_rows(result: "xr.Dataset", maps: Sequence[Array]) -> list[Spec]:
    """Return the numbers that follow any of the maps, with their arrow in each."""
    if "metadata" not in result:
        return []
    arrows = [_arrows(result, points) for points in maps]
    names = labels_of(result, "variable")
    rows = []
    for variable in sorted(set().union(*arrows)):
        starts, tips = zip(*(view.get(variable, (None, None)) for view in arrows), strict=True)
        rows.append({"kind": "arrow", "label": names[variable], "from": starts, "at": tips})
    return rows


def species_rows(result: "xr.Dataset", views: Sequence[int], count: int, panels: Array) -> list[Spec]:
    """Return the most abundant species, with their position in each of these dimensionalities."""
    if "species_position" not in result:
        return []
    totals = result["species_total"].to_numpy()
    shown = [species for species in np.argsort(-totals, kind="stable")[:count] if totals[species] > 0]
    positions = []
    for t in views:
        points = result["species_position"].sel(dimensions=t).to_numpy()[shown, :t]
        view = rounded(points)
        if t == 1:
            first_line = np.bincount(panels).max() + 1  # under the objects
            view = _on_lines(view, -first_line - _ranks_within(points[:, 0], np.zeros(len(shown), int)))
        positions.append(view)
    names = labels_of(result, "species")
    return [
        {"kind": "species", "label": names[species], "at": at}
        for species, at in zip(shown, zip(*positions, strict=True), strict=True)
    ]


def target_rows(result: "xr.Dataset", views: Sequence[int], objects: Sequence[Spec]) -> list[Spec]:
    """Return the target's place for each of these objects' rows that has one, and a line to it from the object."""
    if "target_place" not in result:
        return []
    row_of = {label: row for row, label in enumerate(labels_of(result, "target_object"))}
    placed = [own for own in objects if own["label"] in row_of]
    positions = []
    for view, t in enumerate(views):
        places = result["target_place"].sel(dimensions=t).to_numpy()[[row_of[own["label"]] for own in placed], :t]
        position = rounded(places)
        if t == 1:
            position = _on_lines(position, np.array([own["at"][view][1] for own in placed]))
        positions.append(position)
    return [
        {"kind": "target", "from": own["at"], "at": at, "panel": own["panel"]}
        for own, at in zip(placed, zip(*positions, strict=True), strict=True)
    ]


def path_steps(path: Column, order: Column | None, facet: Column | None) -> list[Step]:
    """Return the steps of each group's path. Objects that tie in `order` are one stop, at their mean.

    A path stays within a panel, unless the panels are its stops. Each then shows the step that led to it.
    """
    objects = path.codes.size
    known = path.known if order is None else path.known & order.known
    times = np.arange(objects) if order is None else order.codes
    panels = np.zeros(objects, int) if facet is None or facet is order else facet.codes
    paths: dict[tuple[int, int], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index in np.flatnonzero(known).tolist():
        paths[path.codes[index], panels[index]][times[index]].append(index)
    return [Step(stops[start], stops[end]) for stops in paths.values() for start, end in pairwise(sorted(stops))]


def step_rows(steps: Sequence[Step], maps: Sequence[Array], codes: Array, panels: Array) -> list[Spec]:
    """Return the steps. One has a value of the metadata, and so its colour, where all its objects share it."""

    def mean_positions(stops: list[list[int]]) -> list[tuple[object, ...]]:
        views: list[Sequence[object]] = []
        for points in maps:
            means = rounded(np.array([points[members].mean(axis=0) for members in stops]))
            views.append(means if points.shape[1] > 1 else [None] * len(stops))
        return list(zip(*views, strict=True))

    starts = mean_positions([step.start for step in steps])
    ends = mean_positions([step.end for step in steps])
    rows = []
    for step, start, end in zip(steps, starts, ends, strict=True):
        own = codes[step.start + step.end]
        shared = [values[0] if len(set(values)) == 1 else None for values in own.T.tolist()]
        rows.append({"kind": "step", "from": start, "at": end, "metadata": shared, "panel": int(panels[step.end[0]])})
    return rows


def _arrows(result: "xr.Dataset", points: Array) -> dict[int, tuple[object, object]]:
    """Return the start and the tip of the best-fitting numbers' arrows, in proportion to r and among the points."""
    t = points.shape[1]
    fit = result[["variable_direction", "variable_r2", "variable_p", "collapsed"]].sel(dimensions=t)
    significant = result["variable_is_numeric"].to_numpy() & (fit["variable_p"].to_numpy() <= SIGNIFICANCE_LEVEL)
    r2 = np.where(significant, fit["variable_r2"].to_numpy(), 0)
    shown = [variable for variable in np.argsort(-r2)[:_MOST_ARROWS].tolist() if r2[variable] > 0]
    vectors = fit["variable_direction"].to_numpy()[shown, :t] * np.sqrt(r2[shown, None])
    if fit["collapsed"] or not vectors.any():
        return {}

    room = np.where(vectors > 0, points.max(axis=0), -points.min(axis=0)) + _LEAST_ROOM * np.abs(points).max()
    tips = rounded(_ARROW_REACH * vectors / np.max(np.abs(vectors) / room))
    starts = rounded(np.zeros_like(vectors))
    if t == 1:
        lines = np.arange(len(shown), 0, -1) + 1  # above the objects
        starts, tips = _on_lines(starts, lines), _on_lines(tips, lines)
    return dict(zip(shown, zip(starts, tips, strict=True), strict=True))


def _ranks_within(values: Array, panels: Array) -> Array:
    """Return each value's rank among those of its panel, from 0."""
    order = np.lexsort((values, panels))
    ranks = np.empty(values.size, int)
    ranks[order] = np.arange(values.size) - np.searchsorted(panels[order], panels[order])
    return ranks


def _on_lines(positions: list[list[float]], lines: Array) -> list[list[float]]:
    return [[x, line] for (x,), line in zip(positions, lines.tolist(), strict=True)]
