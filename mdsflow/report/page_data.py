"""What the page's scripts draw from."""

from dataclasses import replace
from typing import TYPE_CHECKING

from mdsflow.config.figure import USUAL_SPECIES, FigureSettings
from mdsflow.report import map_frame
from mdsflow.report.colouring import is_gradient, line_colour, shaping_of
from mdsflow.report.columns import Column
from mdsflow.report.goodness_of_fit import object_stress_figure, shepard_figure
from mdsflow.report.map_content import MapContent
from mdsflow.report.maps import map_figure
from mdsflow.report.methods import Methods
from mdsflow.report.offered_columns import offered_columns
from mdsflow.report.outlines import usual_outline
from mdsflow.report.raters import rater_stress_figure, rater_weights_figure
from mdsflow.report.scree import choice_figures
from mdsflow.report.text import valid_text
from mdsflow.report.theme import Spec
from mdsflow.results.figure_settings import MOST_SHAPES, figure_settings
from mdsflow.results.stacks import is_indscal, is_stack
from mdsflow.results.variables import fitted_dimensions

if TYPE_CHECKING:
    import xarray as xr


def script_data(result: "xr.Dataset", settings: FigureSettings) -> Spec:
    """Return the figures with every view, each column's styles, and the settings that the controls start from."""
    views = fitted_dimensions(result)
    content = MapContent(
        result, views, replace(settings, color=None, shape=None), columns=offered_columns(result, settings)
    )
    columns = [None, *content.columns.values()]
    figures = {name: draw(result) for name, draw in choice_figures(result).items()}
    figures["map"] = map_figure(content)
    figures["shepard"] = shepard_figure(result, views)
    figures["object_stress"] = object_stress_figure(result, views)
    if is_stack(result):
        figures["rater_stress"] = rater_stress_figure(result, views)
    if is_indscal(result):
        figures |= {f"rater_weights_{t}": rater_weights_figure(result, t) | {"columns": 1} for t in views if t > 1}
    methods = Methods(result)
    shown = {
        "figures": figures,
        "views": views,
        "methods": [methods.paragraph(t) for t in views],
        "methodsWithRegions": [methods.paragraph(t, draws_regions=True) for t in views],
        "columns": [_column_data(content, column) for column in columns],
        "densityExtents": content.density.extents if content.density else None,
        "isSampled": "full_map" in result,
        "frame": {
            "margin": map_frame.MARGIN,
            "lineHeight": map_frame.LINE_HEIGHT,
            "mostLines": map_frame.MOST_LINES,
            "panelColumns": map_frame.panel_columns(content),
        },
    }
    # What goes back into settings keeps every character, even one that no figure can show.
    exact = {
        "run": result.attrs.get("id", "RUN"),
        "store": result.attrs.get("store"),
        "settings": settings.plain(),
        "runSettings": figure_settings(result).plain(),
        "defaults": FigureSettings().plain(),
        "speciesCount": settings.species or USUAL_SPECIES,
        "columnNames": ["", *content.columns],
        "objectNames": content.labels,
    }
    return valid_text(shown) | exact


def can_shape(column: Column) -> bool:
    """Tell whether a column has few enough values for each to get a shape."""
    return len(column.levels) <= MOST_SHAPES


def _column_data(content: MapContent, column: Column | None) -> Spec:
    colouring = content.colouring(column)
    return {
        "labels": column.labels if column else [],
        "hasGroups": column is not None and not is_gradient(column),
        "usualOutline": usual_outline(column),
        "colouring": colouring._asdict(),
        "lineColour": line_colour(colouring),
        "shaping": shaping_of(column if column and can_shape(column) else None)._asdict(),
    }
