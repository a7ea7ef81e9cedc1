"""What a map draws of a result: its objects, their density, their metadata, its panels and its paths."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.config.figure import USUAL_SPECIES, FigureSettings
from mdsflow.core.types import Array
from mdsflow.report import captions
from mdsflow.report.colouring import Styling, colouring_of
from mdsflow.report.columns import Column, columns_of
from mdsflow.report.density import density_of
from mdsflow.report.drawn_objects import thinned, with_highlighted
from mdsflow.report.map_data import arrow_rows, object_rows, path_steps, species_rows, step_rows, target_rows
from mdsflow.report.outlines import ellipse_extent, groups_of, usual_outline
from mdsflow.report.regions import with_region_shapes
from mdsflow.report.theme import Spec, rounded
from mdsflow.results.variables import best_maps, labels_of

if TYPE_CHECKING:
    import xarray as xr

_MOST_PAIRED_AXES = 10  # 45 panels
_MOST_PAIRED_POINTS = 10_000  # in all those panels. 75,000 took 15 s to export, and made a PDF of 50 MB


class MapContent:
    """What is drawn of a result's best maps in some dimensionalities.

    With `every_pair`, there is a panel for each pair of axes, and otherwise one for each value under `facet`.
    With `columns`, the other metadata are left out.
    """

    def __init__(
        self,
        result: "xr.Dataset",
        views: Sequence[int],
        settings: FigureSettings,
        *,
        every_pair: bool = False,
        columns: Sequence[str] | None = None,
    ) -> None:
        objects = result.sizes["object"]
        most = _MOST_PAIRED_POINTS // len(_axis_pairs(views[0])) if every_pair else objects
        if objects > most:
            result = thinned(result, most, settings.highlight)
            settings = replace(settings, path=None, order=None)  # a path needs every object of its group
        self.result = result
        self.views = views
        self.settings = settings
        self.every_pair = every_pair
        self.sample_size = min(objects, most)  # objects that follow these are drawn for their highlight alone
        drawn = with_highlighted(result, settings.highlight)
        self.labels = labels_of(drawn)
        every_map = best_maps(drawn)
        self.maps = [every_map[t] for t in views]
        self.columns = columns_of(drawn, settings.levels, columns)
        self.facet = None if every_pair else self.column(settings.facet)
        self.panels = self.facet.codes if self.facet else np.zeros(len(self.labels), int)

        self.density = None
        if "full_map" in result and not every_pair and not self.facet:
            self.density = density_of(result, views, len(self.labels))
        total = result.sizes.get("full_object", objects)
        self.sample_note = captions.sample_note(self.sample_size, len(self.labels), total, self.density is not None)

        path = self.column(settings.path)
        order = self.column(settings.order)
        self.steps = path_steps(path, order, self.facet) if path else []
        self.joins_means = any(len(step.start) + len(step.end) > 2 for step in self.steps)
        self.path_note = captions.path_note(path, order, self.joins_means) if path and self.steps else ""

    def column(self, name: str | None) -> Column | None:
        """Return the column that a setting names, if it names one."""
        return self.columns[name] if name else None

    @property
    def panel_axes(self) -> list[tuple[int, int]]:
        """The axes across and up in each panel of the first view, counted from 0."""
        if self.every_pair:
            return _axis_pairs(self.views[0])
        across, up = (1, 2) if self.views[0] == 1 else self.settings.axes
        return [(across - 1, up - 1)] * (len(self.facet.labels) if self.facet else 1)

    @property
    def outline(self) -> str:
        """The outline that is asked for, or else the usual one."""
        return self.settings.outline or usual_outline(self.column(self.settings.color))

    def groups(self, column: Column | None) -> list[Array]:
        """Return the members of each outline. An object outside the sample would bias it, and is left out."""
        groups = [members[members < self.sample_size] for members in groups_of(column, self.panels)]
        return [members for members in groups if members.size]

    def rows(self) -> list[Spec]:
        """Return all that can be drawn."""
        codes = np.array([column.codes for column in self.columns.values()], int).reshape(-1, self.panels.size).T
        objects = object_rows(self.labels, self.maps, codes, self.panels)
        return [
            *with_region_shapes(objects, self.result, self.views),
            *target_rows(self.result, self.views, objects),
            *arrow_rows(self.result, self.maps),
            *species_rows(self.result, self.views, self.settings.species or USUAL_SPECIES, self.panels),
            *step_rows(self.steps, self.maps, codes, self.panels),
        ]

    def colouring(self, column: Column | None) -> Styling:
        """Return the colouring by a column, with the extent of its ellipses in each view and its notes."""
        groups = self.groups(column)
        coverage = self.settings.coverage
        own_parameters, encoding = colouring_of(column)
        more = {
            "ellipseExtents": [rounded(ellipse_extent(points, groups, coverage)) for points in self.maps],
            "outlineNotes": captions.outline_notes(column, groups, coverage),
            "colorNote": captions.colour_note(self.result, column),
        }
        return Styling(own_parameters | more, encoding)


def _axis_pairs(t: int) -> list[tuple[int, int]]:
    return list(combinations(range(min(t, _MOST_PAIRED_AXES)), 2))
