"""Finding what a store can do without, and deleting it while runs go on."""

import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

from mdsflow.store.backend import PARTIAL, Entry
from mdsflow.store.batches import batches_in, superseded_batches
from mdsflow.store.checkpoints import Checkpoints
from mdsflow.store.claims import Claim, claimed, claims_in
from mdsflow.store.latest import FOLDER, survey
from mdsflow.store.layout import STAGED, Store, StoredRun, snapshot_key

# Seconds. A run's unfinished files are kept by its claim; this spares the page that `report` is writing.
_SETTLED = 3600


class Leftover(NamedTuple):
    """Something that could be deleted."""

    key: str
    why: str
    size: int


class Scope(NamedTuple):
    """What to list beside damage and the remains of killed runs."""

    superseded: bool  # the runs that a later one has replaced, and the batches that list them
    checkpoints: bool


def leftovers_in(store: Store, scope: Scope, only: Collection[str] | None = None) -> list[Leftover]:
    """List what no run needs, in an order in which it is safe to delete. `only` narrows the search to some keys.

    The order of the reads matters. A run claims, writes, publishes, is named, and then ends its claim.
    So whatever was listed before the claims were read is claimed, or shows in the survey made after.
    """
    folders = store.run_folders()
    snapshots = store.matching("inputs", r"[0-9a-f]{32}\.npz")
    problems = store.matching("fits", "[0-9a-f]{32}")
    checkpoints = list(_checkpoints(store, problems, every=scope.checkpoints))
    unfinished = list(_unfinished(store, problems))
    batches = batches_in(store) if scope.superseded else []

    claims = claims_in(store)
    running = runs_in_progress(claims)

    def is_free(key: str) -> bool:
        return (only is None or key in only) and not any(claim.covers(key) for claim in running)

    runs = survey(store)
    published = {run_id: store.run(run_id) for run_id in runs.records}
    replaced = runs.superseded if scope.superseded else set()
    free = [run for run in folders if is_free(run.key)]
    superseded = [run for run in free if run.id in replaced]
    kept = [run for run in published.values() if run not in superseded]
    needed = {snapshot_key(runs.records[run.id]["snapshot"]) for run in kept}

    found = list(_remains(store, [run for run in free if run.id not in published], kept))
    reports = {entry.key: entry for entry in store.backend.list("reports")}
    for run in superseded:
        found.append(Leftover(run.key, "superseded", _size_under(store, run.key)))
        if run.report_key in reports:
            found.append(Leftover(run.report_key, "superseded", reports[run.report_key].size))
    for batch in superseded_batches(batches, {run.id for run in kept}):
        found.append(Leftover(batch.key, "superseded", _size_under(store, batch.key)))
    found += [Leftover(file.key, "input of no run", file.size) for file in snapshots if file.key not in needed]
    found += checkpoints
    if not running:
        found += unfinished
    found += [Leftover(claim.key, "left by a killed run", 0) for claim in claims if claim.is_abandoned]
    return [leftover for leftover in found if is_free(leftover.key)]


def delete_leftovers(store: Store, scope: Scope) -> list[Leftover]:
    """Delete what no run needs, and return it. A run that started meanwhile keeps what it needs."""
    keys = {leftover.key for leftover in leftovers_in(store, scope)}
    if not keys:
        return []
    with claimed(store, "delete", keys):
        leftovers = leftovers_in(store, scope, only=keys)
        runs = {run.key: run for run in store.run_folders()}
        for leftover in leftovers:
            if leftover.key in runs:
                runs[leftover.key].delete()
        # The runs go first, so that none outlives its input.
        store.backend.each(store.backend.delete, [leftover.key for leftover in leftovers if leftover.key not in runs])
    return leftovers


def runs_in_progress(claims: list[Claim]) -> list[Claim]:
    """Return the claims of the runs that may still be going on."""
    return [claim for claim in claims if claim.purpose == "use" and not claim.is_abandoned]


def _checkpoints(store: Store, problems: list[Entry], *, every: bool) -> Iterator[Leftover]:
    for problem in problems:
        checkpoints = Checkpoints(store, problem.name)
        if every:
            yield from (Leftover(file.key, "checkpoint", file.size) for file in checkpoints.files())
        else:
            yield from (Leftover(file.key, "damaged checkpoint", file.size) for file in checkpoints.damaged())


def _remains(store: Store, unpublished: list[StoredRun], published: list[StoredRun]) -> Iterator[Leftover]:
    """Yield what killed publishers left in a bucket: files without a manifest, and archives beside one."""
    for run in unpublished:
        if size := _size_under(store, run.key):
            yield Leftover(run.key, "left by a killed run", size)
    for entries in store.backend.each(lambda run: store.backend.list(run.key), published):
        yield from (
            Leftover(entry.key, "left by a killed run", entry.size) for entry in entries if entry.name == STAGED
        )


def _unfinished(store: Store, problems: list[Entry]) -> Iterator[Leftover]:
    for folder in "runs", "inputs", "reports", "names", FOLDER, *(problem.key for problem in problems):
        for entry in store.backend.list(folder):
            if entry.name.startswith(PARTIAL) and entry.modified < time.time() - _SETTLED:
                yield Leftover(entry.key, "left by a killed run", entry.size + _size_under(store, entry.key))


def _size_under(store: Store, folder: str) -> int:
    return sum(file.size for file in store.backend.list(folder, deep=True))
