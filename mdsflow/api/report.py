"""`report`: a run's page, in the store or elsewhere."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mdsflow.api.figure import as_shown, target_files
from mdsflow.api.stored import files_of, in_store
from mdsflow.config.location import Location
from mdsflow.store.disk import write_file
from mdsflow.store.finding import find_whole_run
from mdsflow.store.layout import StoredRun
from mdsflow.store.outputs import REPORT, require_output
from mdsflow.store.publishing import load_zarr

if TYPE_CHECKING:
    import xarray as xr


class Report(NamedTuple):
    """Where a run's page was written."""

    id: str
    report: str


def rebuild_report(reference: str, location: Location, output: Path | None, figure: Mapping[str, object]) -> Report:
    """Build a run's report again, in the store unless another file is named. `figure` overrides the run's own."""
    run = find_whole_run(reference, location)
    if output is None:
        store_report(run, None, figure)
        return Report(run.id, run.report_address)
    require_output(output, (*files_of(run.record()), *target_files(figure)), REPORT)
    write_file(output, _page(run, None, figure))
    return Report(run.id, str(output))


def store_report(
    run: StoredRun, result: "xr.Dataset | None" = None, figure: Mapping[str, object] | None = None
) -> None:
    """Put a run's report in the store, where it keeps its link to an index. The result is read unless it is at hand."""
    from mdsflow.report.rendering import index_link_in, with_index_link

    page = _page(run, result, figure)
    if run.store.has(run.report_key):
        page = with_index_link(page, index_link_in(_stored_page(run)))
    run.store.backend.create(run.report_key, page.encode(), replace=True)


def link_report(run: StoredRun, index_key: str) -> None:
    """Make a stored report lead to the index of the batch that last asked for it."""
    from mdsflow.report.rendering import with_index_link

    if run.store.has(run.report_key):
        page = _stored_page(run)
        linked = with_index_link(page, f"../{index_key}")
        if linked != page:
            run.store.backend.create(run.report_key, linked.encode(), replace=True)


def _stored_page(run: StoredRun) -> str:
    with run.store.backend.read(run.report_key) as file:
        return file.read().decode(errors="replace")


def _page(run: StoredRun, result: "xr.Dataset | None", figure: Mapping[str, object] | None) -> str:
    from mdsflow.report.page import report_page

    if result is None:
        result = load_zarr(run)
    shown, settings = as_shown(result, figure)
    return report_page(in_store(shown, run), run.record()["name"], settings)
