"""Reports and exports of results."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mdsflow.core.errors import InputError
from mdsflow.report.figures import FORMATS, figure_names, figure_of, svg_as, view_of
from mdsflow.results.summary import summary_of
from mdsflow.results.tables import as_csv, as_ordination, tables_of
from mdsflow.results.variables import chosen_dimensions
from mdsflow.store.disk import write_file
from mdsflow.store.layout import StoredRun
from mdsflow.store.publishing import open_result

_TABLES = ("coordinates", "scree", "object_stress", "variables", "species", "runs", "agreement")


def write_report(run: StoredRun, result: Any = None, path: Path | None = None) -> Path:
    """Build a run's report from its result, which is read from the store unless it is at hand."""
    from mdsflow.report.page import report_page

    write_file(
        path or run.report, report_page(open_result(run.result) if result is None else result, run.record()["name"])
    )
    return path or run.report


def export_result(result: Any, folder: Path, dimensions: int | None, title: str) -> list[Path]:
    """Write tables, figures, the report and a summary, under names that do not depend on the verdict.

    Where no map is recommended and none is asked for, the tables of the map have no rows.
    """
    from mdsflow.report.page import report_page

    refused = dimensions is None and result.attrs.get("recommended_dimensions") == 0
    t = chosen_dimensions(result, view_of(result) if dimensions is None else dimensions)
    tables = tables_of(result, 0 if refused else t)
    summary = {"id": result.attrs.get("id"), "name": title, "exported_dimensions": 0 if refused else t} | summary_of(
        result
    )
    files: dict[str, str | bytes] = {f"{name}.csv": as_csv(table) for name, table in tables.items()}
    files |= {"ordination.txt": as_ordination(tables["coordinates"]), "report.html": report_page(result, title)}
    for name in figure_names(result):
        svg = figure_of(result, name, t).render("svg")
        files |= {f"{name}.{kind}": svg_as(svg, kind) for kind in FORMATS}
    files["summary.json"] = json.dumps(summary, indent=1)  # last, so that it marks a whole export
    for name, content in files.items():
        write_file(folder / name, content)
    return [folder / name for name in files]


def require_apart(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse an export that would overwrite an input."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: the export's place must be a folder.")
    for path in inputs:
        if path.name.lower() in [f"{name}.csv" for name in _TABLES] and path.resolve().parent == folder.resolve():
            raise InputError(f"an export to {folder} would overwrite the input {path.name}. Choose another folder.")
