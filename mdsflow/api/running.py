"""The main job: check every run, compute what is missing, publish and report."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from mdsflow.api.computing import Computation, compute, job_for
from mdsflow.api.events import Listener
from mdsflow.api.reporting import write_report
from mdsflow.api.study import Study, read_study
from mdsflow.api.sweeping import runner_for
from mdsflow.config.experiment import Experiment, Request
from mdsflow.core.errors import InputError, located
from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.limits import memory_limit
from mdsflow.core.types import Dissimilarities
from mdsflow.core.versions import STORE_FORMAT, library_versions
from mdsflow.planning.plan import WHOLE, Plan, Shard, plan_for
from mdsflow.report.bundle import start_building
from mdsflow.results.summary import summary_of
from mdsflow.runtime.job import one_blas_thread
from mdsflow.runtime.runner import Runner
from mdsflow.store.arrays import Checkpoints, save_snapshot
from mdsflow.store.layout import Store, StoredRun
from mdsflow.store.publishing import publish


class Outcome(NamedTuple):
    """What became of one run. The counts cover the grid of dimensions by starts."""

    name: str
    run: StoredRun
    computed: int
    reused: int


@dataclass
class Checked:
    """A run whose input is sound. In a large batch its data are let go, and read again in its turn."""

    request: Request | None
    name: str
    run: StoredRun
    fits: int
    plan: Plan | None  # None if the run is published
    problem_key: str
    held: tuple[Study, Dissimilarities | None] | None


@dataclass
class Intake:
    """Checks runs one by one, and keeps all the faults."""

    store: Store
    memory: int
    listener: Listener
    sound: list[Checked] = field(default_factory=list)
    faults: dict[str, None] = field(default_factory=dict)
    _last: tuple[Study, Dissimilarities | None] | None = None
    _held_bytes: int = 0

    def read(self, request: Request) -> None:
        """Read and check one run."""
        try:
            self.add(read_study(request, self._last[0] if self._last else None), request)
        except InputError as error:
            self.faults[str(error)] = None

    def add(self, study: Study, request: Request | None = None) -> None:
        """Check one run. A published one needs no dissimilarities."""
        same_input = self._last is not None and self._last[0].snapshot is study.snapshot
        source, run, plan = self._last[1] if self._last and same_input else None, self.store.run(study.id), None
        if not run.folder.exists():
            source = source or study.source()
            plan = plan_for(source, study.sweep)
            with located(study.input.path):
                plan.memory.workers_within(self.memory, 1)
        if not same_input:
            self._announce(study)
            self._held_bytes += study.snapshot.parsed.values.nbytes + (source.delta.nbytes if source else 0)
        self._last = study, source
        held = self._last if self._held_bytes < self.memory / 4 or not self.sound or request is None else None
        fits = len(study.sweep.dimensions) * study.sweep.starts
        self.sound.append(Checked(request, study.name, run, fits, plan, study.problem_key, held))

    def _announce(self, study: Study) -> None:
        self.listener.note(study.understood)
        for remark in study.covariates.remarks if study.covariates else ():
            self.listener.warn(remark)


def intake_of(experiment: Experiment, listener: Listener) -> Intake:
    """Check all of an experiment's runs. Nothing is written."""
    resources = experiment.resources
    intake = Intake(Store(resources.store), resources.memory or memory_limit(), listener)
    for request in experiment.requests:
        intake.read(request)
    return intake


def require_no_faults(intake: Intake) -> None:
    """Report all faults together."""
    if faults := list(intake.faults):
        hint = ["`--keep-going` runs the sound ones."] if intake.sound else []
        raise InputError("\n".join([f"{len(faults)} inputs have faults:"] * (len(faults) > 1) + faults + hint))


def execute(
    intake: Intake, experiment: Experiment, shard: Shard | None = None, client: Any = None
) -> Iterator[Outcome]:
    """Yield each sound run as it is published; with a shard, as its part of the fits is saved."""
    if intake.sound:
        intake.store.create()
    for checked in intake.sound:
        if checked.plan is None:
            if checked.held:
                save_snapshot(intake.store.snapshot(checked.held[0].snapshot_key), checked.held[0].snapshot)
            yield _finished(checked, 0, None)
    with ExitStack() as stack:
        runner = _runner_on_demand(experiment, intake.store, client, stack, intake.listener)
        for wave in _waves([checked for checked in intake.sound if checked.plan], intake.memory):
            yield from _run_wave(wave, intake, runner, shard)


def _runner_on_demand(
    experiment: Experiment, store: Store, client: Any, stack: ExitStack, listener: Listener
) -> Callable[[], Runner]:
    @cache
    def runner() -> Runner:
        scheduler, cluster = experiment.resources.scheduler, experiment.cluster
        if client is None and (scheduler or cluster):
            from mdsflow.runtime.cluster import connected, started

            found = stack.enter_context(
                started(cluster, store.root / "cluster") if cluster else connected(str(scheduler))
            )
            if not found.has_workers():
                listener.note("Waiting for the cluster's workers.")
            return found
        return runner_for(experiment.resources.workers, client)

    return runner


def _waves(runs: Sequence[Checked], memory: int) -> Iterator[list[Checked]]:
    """Group runs so that those on the workers together fit in memory, and share no problem."""
    waves: list[tuple[list[Checked], list[int]]] = []
    for checked in runs:
        size = checked.plan.memory.shared + 3 * checked.plan.memory.result if checked.plan else 0
        if (
            not waves
            or sum(waves[-1][1]) + size > memory / 8
            or any(other.problem_key == checked.problem_key for other in waves[-1][0])
        ):
            waves.append(([], []))
        waves[-1][0].append(checked)
        waves[-1][1].append(size)
    return (wave for wave, _ in waves)


def _run_wave(
    wave: list[Checked], intake: Intake, runner: Callable[[], Runner], shard: Shard | None
) -> Iterator[Outcome]:
    studies, computations = [], []
    for checked in wave:
        study, source = checked.held or (read_study(checked.request), None)  # type: ignore[arg-type]
        if study.id != checked.run.id:
            raise InputError(f"{study.input.path} changed while the batch was running. Run again.")
        source, checked.held = source or study.source(), None
        checkpoints = Checkpoints(intake.store.checkpoints(study.problem_key))
        ledger = checkpoints.load()
        plan = plan_for(source, study.sweep).less(ledger, shard or WHOLE)
        save_snapshot(intake.store.snapshot(study.snapshot_key), study.snapshot)
        studies.append(study)
        computations.append(
            Computation(job_for(source, study.sweep, plan, intake.memory), study.sweep, plan, ledger, checkpoints)
        )

    if not shard:
        start_building()
    busy = any(item.plan.seconds for item in computations)
    for place in compute(computations, runner() if busy else runner_for(1, None), intake.listener):
        checked, item = wave[place], computations[place]
        if shard:
            present = sum(
                count - item.ledger.missing(cell, count).size
                for cell, count in item.plan.wanted.items()
                if cell.kind == "fit"
            )
            yield Outcome(checked.name, checked.run, item.plan.fits_missing, present - item.plan.fits_missing)
        else:
            yield _finished(checked, item.plan.fits_missing, _publish(studies[place], item, checked.run))


def _publish(study: Study, computation: Computation, run: StoredRun) -> Any:
    from mdsflow.results.explanation import with_metadata, with_species

    result, versions = computation.result(), library_versions()
    with one_blas_thread():
        result = with_metadata(result, study.covariates) if study.covariates else result
        result = with_species(result, study.snapshot.parsed) if study.snapshot.parsed.kind == "table" else result
    result.attrs |= {"format_version": STORE_FORMAT, "id": run.id, "data_hash": study.data_hash}
    result.attrs |= {"settings": json.dumps(study.settings), "versions": json.dumps(versions)}
    record = {
        "format": STORE_FORMAT,
        "id": run.id,
        "name": study.name,
        "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "source": str(study.input.path.absolute()),
        "understood": study.understood,
        "data_hash": study.data_hash,
        "labels_hash": fingerprint(sorted(study.snapshot.parsed.labels))[:32],
        "snapshot": study.snapshot_key,
        "problem": study.problem_key,
        "settings": study.settings,
        "versions": versions,
    }
    publish(run, result, record | summary_of(result))
    return result


def _finished(checked: Checked, computed: int, result: Any) -> Outcome:
    if not checked.run.report.exists():
        write_report(checked.run, result)
    checked.run.store.point(checked.name, checked.run.id)
    return Outcome(checked.name, checked.run, computed, checked.fits - computed)
