"""What ends a command of several runs: their tables, and the page that shows them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mdsflow.api.agreement import agreements_of
from mdsflow.api.events import Listener
from mdsflow.api.report import link_report
from mdsflow.api.run_tables import records_of, rows_as_csv, run_rows, scree_rows
from mdsflow.api.study import study_in
from mdsflow.config.location import Location
from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.paths import shareable_message
from mdsflow.core.records import Agreement
from mdsflow.store.batches import FOLDER, PAGE, RUNS
from mdsflow.store.claims import in_use
from mdsflow.store.latest import NamedRun
from mdsflow.store.outputs import ExportFolder

_SCREES = "screes.csv"
_AGREEMENT = "agreement.csv"
INDEX_FILES = (RUNS, _SCREES, _AGREEMENT, PAGE)

_LONGEST_FOLDER = 100  # characters
_KEY_DIGITS = 16


class Index(NamedTuple):
    """Where a batch's files lie in its store."""

    table: str
    page: str | None


def folders_for(names: Sequence[str]) -> dict[str, str]:
    """Return a safe and distinct folder name for each run's export."""
    folders = [re.sub(r"[^\w.-]+", "_", name).strip(".")[-_LONGEST_FOLDER:] or "run" for name in names]
    while True:  # a numbered folder may be another run's own
        counts = Counter(name.lower() for name in (*folders, *INDEX_FILES))
        shared = [place for place, folder in enumerate(folders) if counts[folder.lower()] > 1]
        if not shared:
            return dict(zip(names, folders, strict=True))
        for place in shared:
            folders[place] += f"-{place + 1}"


def index_study(file: str | Path, store: Location | None, listener: Listener) -> Index:
    """Write the tables and the index page of the stored runs that a YAML file asks for. No run's page is built."""
    study = study_in(file, store, listener)
    lacking = [*study.faults, *(f"{name} is not yet computed." for name in study.not_computed)]
    return write_index(study.name, study.runs, lacking, export=None, with_page=True)


def write_index(
    title: str, runs: Sequence[NamedRun], faults: Sequence[str], export: ExportFolder | None, *, with_page: bool
) -> Index:
    """Write a batch's tables to the store, and perhaps its page. An export gets both."""
    from mdsflow.report.index import IndexedRun, index_page

    records = records_of(runs)
    agreements = agreements_of(runs, records)
    tables = {
        RUNS: rows_as_csv(run_rows(runs, records)),
        _SCREES: rows_as_csv(scree_rows(runs, records)),
        _AGREEMENT: rows_as_csv((agreement._asdict() for agreement in agreements), Agreement._fields),
    }

    def page(links: Sequence[str | None]) -> dict[str, str]:
        described = zip(runs, records, links, strict=True)
        indexed = [IndexedRun(named.name, named.asked, record, link) for named, record, link in described]
        return {PAGE: index_page(title, indexed, agreements, list(map(shareable_message, faults)))}

    store = runs[0].run.store
    backend = store.backend
    folder = f"{FOLDER}/{fingerprint([(named.name, named.run.id) for named in runs])[:_KEY_DIGITS]}"
    files = dict(tables)
    reported = {entry.key for entry in backend.list("reports")} if with_page else set()
    if with_page:
        files |= page([f"../../{run.report_key}" if run.report_key in reported else None for _, run, _ in runs])
    with in_use(store, [folder]):
        for name, text in files.items():
            backend.create(f"{folder}/{name}", text.encode(), replace=True)
    for _, run, _ in runs:
        if run.report_key in reported:
            link_report(run, f"{folder}/{PAGE}")
    if export:
        folders = folders_for([named.name for named in runs])
        export.write(tables | page([f"{name}/report.html" for name in folders.values()]))
    return Index(backend.address(f"{folder}/{RUNS}"), backend.address(f"{folder}/{PAGE}") if with_page else None)
