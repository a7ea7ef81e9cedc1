"""The report and a batch's index, each as one HTML file that needs no network."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from mdsflow.core.evidence import FEW_OBJECTS
from mdsflow.core.wording import headline, in_dimensions
from mdsflow.report.bundle import script_bundle
from mdsflow.report.figures import doubt_about, view_of
from mdsflow.report.fit import WORST, object_stress_figure, shepard_figure
from mdsflow.report.maps import colouring_of, map_figure
from mdsflow.report.methods import methods_paragraph
from mdsflow.report.scree import MOST_DOTS, held_out_figure, scree_figure
from mdsflow.results.summary import summary_of
from mdsflow.results.variables import metadata_columns


def report_page(result: Any, title: str) -> str:
    """Return the report of a result."""
    views, summary = result["dimensions"].to_numpy().tolist(), summary_of(result)
    columns = metadata_columns(result)
    figures = {
        "scree": scree_figure(result),
        **({"held_out": held_out_figure(result)} if "held_out_error" in result else {}),
        "map": map_figure(result, views, None),
        "shepard": shepard_figure(result, views),
        "object_stress": object_stress_figure(result, views),
    }
    return _render(
        "report.html",
        title=title,
        headline=headline(summary["recommended_dimensions"], summary["verdict"]),
        summary=summary,
        attrs=result.attrs,
        sizes=result.sizes,
        views=views,
        shown=view_of(result),
        columns=columns,
        variables=_variable_rows(result, columns),
        methods=methods_paragraph(result),
        settings=json.loads(result.attrs.get("settings", "{}")),
        versions=json.loads(result.attrs.get("versions", "{}")),
        most_dots=MOST_DOTS,
        worst=WORST,
        few=FEW_OBJECTS,
        bundle=script_bundle(),
        script=files(__package__).joinpath("templates/report.js").read_text(encoding="utf-8"),
        data={
            "figures": figures,
            "views": views,
            "doubts": [doubt_about(result, t) for t in views],
            "colourings": [colouring_of(result, column) for column in [None, *columns]],
        },
    )


def index_page(
    title: str, runs: Sequence[Mapping[str, Any]], agreements: Sequence[Mapping[str, Any]], faults: Sequence[str]
) -> str:
    """Return the page that lists a batch's runs."""
    return _render("index.html", title=title, runs=runs, agreements=agreements, faults=faults)


def _variable_rows(result: Any, columns: list[str]) -> list[list[tuple[str, bool, float, float]]]:
    """Return for each dimensionality the variables that could be tested, strongest first."""
    if not columns:
        return []
    numeric = result["variable_is_numeric"].to_numpy().tolist()
    fits = zip(result["variable_r2"].to_numpy().tolist(), result["variable_p"].to_numpy().tolist(), strict=True)
    return [
        sorted((row for row in zip(columns, numeric, r2, p, strict=True) if row[2] >= 0), key=lambda row: -row[2])
        for r2, p in fits
    ]


def _render(template: str, **values: Any) -> str:
    return str(_environment().get_template(template).render(**values))


@cache
def _environment() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["in_dimensions"] = in_dimensions
    return environment
