"""The report, as one HTML file that needs no network."""

import base64
import gzip
import json
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

from jinja2.utils import htmlsafe_json_dumps

from mdsflow.config.figure import OUTLINES, FigureSettings
from mdsflow.core.commands import command_for
from mdsflow.core.records import Summary
from mdsflow.core.wording import (
    headline,
)
from mdsflow.report.bundle import script_bundle
from mdsflow.report.columns import columns_of
from mdsflow.report.goodness_of_fit import MOST_BARS
from mdsflow.report.group_tests import page_tables
from mdsflow.report.page_data import can_shape, script_data
from mdsflow.report.raters import page_section
from mdsflow.report.regions import page_views
from mdsflow.report.rendering import render
from mdsflow.report.scree import MOST_DOTS
from mdsflow.report.theme import Spec
from mdsflow.results.figure_settings import figure_settings, shown_dimensions
from mdsflow.results.stacks import is_indscal, is_stack, units_of
from mdsflow.results.summary import summary_of
from mdsflow.results.tables import variables_frame, worst_pairs_frame
from mdsflow.results.variables import fitted_dimensions, is_of_list, starts_were_sampled, stored_settings
from mdsflow.results.worst_pairs import FULLY_SEARCHED

if TYPE_CHECKING:
    import xarray as xr

_SCRIPTS = ("geometry.js", "settings.js", "saving.js", "pointer.js", "map.js", "report.js")  # they share one scope
_MOST_PLAIN_DATA = 4_000_000  # characters. More are compressed, which keeps 20,000 objects under 10 MB


class _VariableRow(NamedTuple):
    """A row of the table of fitted variables."""

    name: str
    is_numeric: bool
    r2: float
    p: float


def report_page(result: "xr.Dataset", title: str, figure: FigureSettings | None = None) -> str:
    """Return the report of a result. Its map starts as `figure` has it, or else as the result's run asked."""
    figure = figure or figure_settings(result)
    views = fitted_dimensions(result)
    summary = summary_of(result)
    templates = files(__package__).joinpath("templates")
    data = script_data(result, figure)
    columns = columns_of(result, figure.levels, data["columnNames"])
    return render(
        "report.html",
        title=title,
        headline=headline(summary["recommended_dimensions"], summary["verdict"]),
        summary=summary,
        starts_were_sampled=starts_were_sampled(result),
        is_of_list=is_of_list(result),
        attrs=result.attrs,
        sizes=result.sizes,
        views=views,
        shown=shown_dimensions(result, figure),
        figure=figure,
        outlines=OUTLINES,
        columns=list(columns),
        columns_left_out=result.sizes.get("variable", 0) - len(columns),
        shape_columns=[name for name, column in columns.items() if can_shape(column)],
        variables=[_variable_rows(result, t) for t in views] if "metadata" in result else [],
        tests=page_tables(result),
        worst_pairs=[worst_pairs_frame(result, t).itertuples() for t in views] if "worst_first" in result else [],
        raters=page_section(result, views) if is_stack(result) else None,
        regions=page_views(result, views),
        unit=units_of(result)[1],
        is_indscal=is_indscal(result),
        settings=stored_settings(result),
        versions=json.loads(result.attrs.get("versions", "{}")),
        fully_searched=FULLY_SEARCHED,
        most_dots=MOST_DOTS,
        most_bars=MOST_BARS,
        steps=_next_steps(result, summary),
        bundle=script_bundle(),
        script="\n".join(templates.joinpath(name).read_text(encoding="utf-8") for name in _SCRIPTS),
        data=data,
        **_embedded(data),
    )


def _embedded(data: Spec) -> dict[str, str]:
    """Return the scripts' data as JSON that is safe in a script element or, if that is long, as gzip in base 64."""
    text = htmlsafe_json_dumps(data, separators=(",", ":"))
    if len(text) <= _MOST_PLAIN_DATA:
        return {"data_type": "application/json", "data_text": text}
    compressed = gzip.compress(text.encode(), compresslevel=6, mtime=0)
    return {"data_type": "application/gzip", "data_text": base64.b64encode(compressed).decode()}


def _next_steps(result: "xr.Dataset", summary: Summary) -> list[tuple[str, str]]:
    """Return each piece of advice with its command. A result that does not know its store has no commands."""
    if "store" not in result.attrs:
        return []
    return [(advice["why"], command_for(advice, result.id, result.attrs["store"])) for advice in summary["advice"]]


def _variable_rows(result: "xr.Dataset", t: int) -> list[_VariableRow]:
    """Return the variables that were fitted to the map in t dimensions, strongest first."""
    frame = variables_frame(result, t)
    rows = {name: _VariableRow(name, not level, r2, p) for name, level, r2, p, *_ in frame.itertuples()}
    return sorted(rows.values(), key=lambda row: row.r2, reverse=True)
