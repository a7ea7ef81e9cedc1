"""`export`: a result's tables, figures, report and summary in a folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

from mdsflow.api.definition import RunDefinition
from mdsflow.api.events import LOG, Listener
from mdsflow.api.figure import as_shown, target_files
from mdsflow.api.signatures import takes
from mdsflow.api.stored import files_of, in_store, one_result
from mdsflow.config import values
from mdsflow.config.location import Location
from mdsflow.config.settings import FIGURE_SETTINGS
from mdsflow.report.figures import FORMATS, figure_names, figure_of, font_warning, svg_as
from mdsflow.report.scree import CHOICE_FIGURES
from mdsflow.report.text import valid_text
from mdsflow.results.figure_settings import shown_dimensions
from mdsflow.results.summary import summary_of
from mdsflow.results.tables import tables_of, tests_summary
from mdsflow.results.text_files import as_csv, as_ordination
from mdsflow.store.finding import find_whole_run
from mdsflow.store.outputs import ExportFolder
from mdsflow.store.publishing import load_zarr

if TYPE_CHECKING:
    import xarray as xr

    from mdsflow.api.keywords import ExportKeywords
    from mdsflow.inputs.arrays import Data

_TEST_FILES = [f"{name}.csv" for name in ("permanova", "pairwise", "dispersion", "spread", "anosim", "simper")]
_RATER_FILES = ["raters.csv", *(f"rater_{name}.{kind}" for name in ("stress", "weights") for kind in FORMATS)]
_FURTHER_MAPS = [f"{name}.{kind}" for name in ("map_axes", "map_2d") for kind in FORMATS]
# The files that only some exports have. Those of an earlier export would not go with the new ones.
_OPTIONAL_FILES = [
    *(f"{name}.csv" for name in ("variables", "species", "regions", "target_places", "worst_pairs")),
    *(f"{name}.{kind}" for name in CHOICE_FIGURES for kind in FORMATS),
    *_TEST_FILES,
    *_RATER_FILES,
    *_FURTHER_MAPS,
]


class Export(NamedTuple):
    """What was written of a stored run."""

    id: str
    folder: str
    files: list[str]


@takes(FIGURE_SETTINGS)
def export(
    result: "xr.Dataset",
    folder: str | Path,
    dimensions: int | None = None,
    *,
    target: "str | Path | Data | None" = None,
    **settings: Unpack["ExportKeywords"],
) -> list[Path]:
    """Write what `mdsflow export` writes, and return the files.

    Parameters
    ----------
    result
        A result, or one run of a batch.
    folder
        Where to write. Only files that an earlier export wrote are replaced.
    target
        Coordinates to turn the map to, as for `plot`. The tables turn with it.
    **settings
        The keys of `figure`, which override those of the result's run.

    Examples
    --------
    >>> result = mdsflow.sweep(mdsflow.read("configs/data/cities.csv"), 2)
    >>> mdsflow.export(result, "figures")[0].as_posix()
    'figures/coordinates.csv'
    """
    path = values.path(folder)
    figure = {"dimensions": dimensions, "target": target, **settings}
    return export_result(one_result(result), ExportFolder(path, target_files(figure)), figure, path.resolve().name, LOG)


def export_run(
    reference: str, location: Location, folder: Path | None, figure: Mapping[str, object], listener: Listener
) -> Export:
    """Export a stored run. `figure` overrides its own."""
    run = find_whole_run(reference, location)
    record = run.record()
    target = ExportFolder(folder or Path(f"export-{run.id}"), (*files_of(record), *target_files(figure)))
    files = export_result(in_store(load_zarr(run), run), target, figure, record["name"], listener)
    return Export(run.id, str(target.path), [str(file) for file in files])


def export_names(definition: RunDefinition) -> list[str]:
    """Return the files that a run's export may hold, before anything is fitted."""
    parsed = definition.data.snapshot.parsed
    tables = ["coordinates", "scree", "object_stress", "worst_pairs"]
    if definition.data.target:
        tables.append("target_places")
    if definition.data.covariates:
        tables.append("variables")
    if parsed.kind == "table":
        tables.append("species")
    if parsed.kind == "table" or parsed.raters:
        tables.append("regions")
    figures = [*(CHOICE_FIGURES if definition.sweep.select else ["scree"]), "map", "shepard", "object_stress"]
    return [
        *(_RATER_FILES if parsed.raters else []),
        *(f"{name}.csv" for name in tables),
        *(f"{name}.{kind}" for name in figures for kind in FORMATS),
        *(_TEST_FILES if definition.group_tests else []),
        *(_FURTHER_MAPS if len(definition.sweep.dimensions) > 1 or max(definition.sweep.dimensions) > 2 else []),
        *("ordination.txt", "methods.txt", "report.html", "summary.json"),
    ]


def export_result(
    result: "xr.Dataset",
    folder: ExportFolder,
    figure: Mapping[str, object],
    title: str,
    listener: Listener,
    *,
    in_batch: bool = False,
) -> list[Path]:
    """Write tables, figures, the methods, the report and a summary. `figure` overrides the run's own.

    Where no map is recommended and none is asked for, the tables of the map have no rows.
    """
    from mdsflow.report.methods import Methods
    from mdsflow.report.page import report_page
    from mdsflow.report.rendering import with_index_link

    result, settings = as_shown(result, figure)
    drawn = shown_dimensions(result, settings)
    has_no_map = settings.dimensions is None and result.attrs.get("recommended_dimensions") == 0
    exported = 0 if has_no_map else drawn

    tables = tables_of(result, exported)
    files: dict[str, str | bytes] = {f"{name}.csv": as_csv(table) for name, table in tables.items()}
    files["ordination.txt"] = as_ordination(tables["coordinates"])
    files["methods.txt"] = valid_text(Methods(result).paragraph(drawn, draws_regions=settings.regions)) + "\n"
    files["report.html"] = with_index_link(report_page(result, title, settings), "../index.html" if in_batch else "")
    undrawable = []
    for name in figure_names(result, drawn):
        drawing = figure_of(result, name, settings)
        undrawable += drawing.undrawable()
        svg = drawing.render("svg")
        files |= {f"{name}.{kind}": svg_as(svg, kind) for kind in FORMATS}
    if undrawable:
        listener.warn(font_warning(undrawable))
    summary = {"id": result.attrs.get("id"), "name": title, "exported_dimensions": exported, **summary_of(result)}
    summary |= {"tests": tests_summary(result), "figure": settings.stated()}
    files["summary.json"] = json.dumps(summary, indent=1)  # last, so that it marks a whole export
    return folder.write(files, outdated=_OPTIONAL_FILES)
