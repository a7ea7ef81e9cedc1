"""The folders of batches' tables and indexes, and which of them later runs have made out of date."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mdsflow.store.backend import Entry
from mdsflow.store.layout import Store

FOLDER = "batches"
RUNS = "runs.csv"
PAGE = "index.html"


class Batch(NamedTuple):
    """What one command of several runs wrote."""

    key: str  # of its folder
    run_ids: frozenset[str]
    has_page: bool
    written: float  # when a command last asked for it


def batches_in(store: Store) -> list[Batch]:
    """Return the batches whose table of runs can be read. Of any other folder nothing is known."""

    def read(folder: Entry) -> Batch | None:
        files = {entry.name: entry for entry in store.backend.list(folder.key)}
        run_ids = _run_ids(store, f"{folder.key}/{RUNS}") if RUNS in files else None
        return Batch(folder.key, run_ids, PAGE in files, files[RUNS].modified) if run_ids else None

    return [batch for batch in store.backend.each(read, store.matching(FOLDER, "[0-9a-f]{16}")) if batch]


def superseded_batches(batches: Sequence[Batch], kept_ids: Collection[str]) -> list[Batch]:
    """Return the batches that list a run which is not kept, and whose other runs are all in later batches.

    A report leads to the last index that listed it, so no kept report leads to one of these.
    """
    in_later_tables: set[str] = set()
    in_later_pages: set[str] = set()
    superseded = []
    for batch in sorted(batches, key=lambda batch: batch.written, reverse=True):
        kept = batch.run_ids.intersection(kept_ids)
        if kept != batch.run_ids and kept <= (in_later_pages if batch.has_page else in_later_tables):
            superseded.append(batch)
            continue
        in_later_tables |= batch.run_ids
        if batch.has_page:
            in_later_pages |= batch.run_ids
    return superseded


def _run_ids(store: Store, key: str) -> frozenset[str] | None:
    try:
        with store.backend.read(key) as file:
            rows = csv.DictReader(io.StringIO(file.read().decode(), newline=""))
            run_ids = frozenset(row.get("id") or "" for row in rows)
    except (FileNotFoundError, UnicodeDecodeError, csv.Error):
        return None
    return run_ids if all(re.fullmatch("[0-9a-f]{16}", run_id) for run_id in run_ids) else None
