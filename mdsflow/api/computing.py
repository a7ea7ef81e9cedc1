"""From plans to finished Datasets: the part that `sweep` and `run` share."""

import json
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING

from mdsflow.api.definition import RunDefinition
from mdsflow.api.events import Listener
from mdsflow.core.blas import one_blas_thread
from mdsflow.runtime.runner import Assignment, FinishedTask, Runner
from mdsflow.runtime.threads import Threads
from mdsflow.store.checkpoints import Checkpoints
from mdsflow.tasks.job import Job
from mdsflow.tasks.kinds import KINDS, must_compile
from mdsflow.tasks.plan import Plan
from mdsflow.tasks.schedule import WHOLE, Schedule, Shard
from mdsflow.tasks.work import CompletedWork

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client


class Computation:
    """One run on its way."""

    def __init__(
        self, definition: RunDefinition, plan: Plan, checkpoints: Checkpoints | None = None, shard: Shard = WHOLE
    ) -> None:
        data = definition.fitted
        self.definition = definition
        self.checkpoints = checkpoints
        self.job = Job(data.source, data.snapshot.initial, definition.sweep.method, plan.memory, data.population)
        self.schedule = Schedule(plan, checkpoints.load() if checkpoints else CompletedWork(), shard)

    def release(self, workers: int) -> list[Assignment]:
        """Return the tasks that have become ready."""
        return [Assignment(self.job, task) for task in self.schedule.release(workers)]

    def take(self, finished: FinishedTask) -> None:
        """Take a task's rows."""
        self.schedule.finish(finished.task, finished.rows)
        if self.checkpoints:
            self.checkpoints.add(finished.task.group, finished.rows)
            if self.schedule.is_finished:
                self.checkpoints.save()

    def result(self) -> "xr.Dataset":
        """Return the Dataset, once nothing is missing."""
        from mdsflow.results.assembly import assemble
        from mdsflow.results.choice import with_choice
        from mdsflow.results.explanation import with_full_metadata, with_metadata, with_species
        from mdsflow.results.full_maps import with_full_maps
        from mdsflow.results.group_tests import with_group_tests
        from mdsflow.results.hints import with_hints
        from mdsflow.results.lists import with_whole_maps
        from mdsflow.results.origin import with_input
        from mdsflow.results.raters import with_raters
        from mdsflow.results.regions import with_regions
        from mdsflow.results.target import with_target
        from mdsflow.results.worst_pairs import with_worst_pairs

        data, sweep = self.definition.fitted, self.definition.sweep
        tests = self.definition.group_tests
        with one_blas_thread():
            result, collapses = assemble(self.job, self.schedule, data.shown)
            result = result.assign_attrs(settings=json.dumps(self.definition.settings))
            if raters := data.snapshot.parsed.raters:
                result = with_raters(result, raters, self.schedule)
            if data.shown is not None:
                result = with_whole_maps(result, data.source.labels, data.shown, self.schedule, collapses)
            result = with_worst_pairs(result, data.source)
            if data.population:
                result = with_full_maps(result, data.population, self.schedule, sweep.method)
            if sweep.select:
                result = with_hints(with_choice(result, self.schedule, sweep, collapses), data.snapshot.parsed)
            result = with_regions(result, self.schedule)
            result = with_target(result, self.definition.data.target)
            if data.covariates:
                result = with_metadata(result, data.covariates)
            if "full_map" in result and self.definition.data.covariates:
                result = with_full_metadata(result, self.definition.data.covariates)
            if data.covariates and tests and tests.terms:
                result = with_group_tests(
                    result,
                    data.source,
                    data.snapshot.parsed,
                    data.covariates,
                    tests.terms,
                    tests.by,
                    tests.permutations,
                )
            if data.snapshot.parsed.kind == "table":
                result = with_species(result, data.snapshot.parsed)
        return with_input(result, data.snapshot, self.definition.data.snapshot.parsed)


def runner_for(client: "Client | None", workers: int | None, memory: int) -> Runner:
    """Return a client's workers, or else threads."""
    if client is None:
        return Threads(workers, memory)
    from mdsflow.runtime.cluster import Distributed

    return Distributed(client)


def compute(
    computations: Sequence[Computation], runner: Runner, listener: Listener
) -> Generator[Computation, None, None]:
    """Run all that is missing on shared workers, and yield each computation when it is finished.

    However this ends, every finished task is saved.
    """
    running = {item.job: item for item in computations if not item.schedule.is_finished}
    yield from (item for item in computations if item.job not in running)
    if not running:
        return

    if must_compile():
        listener.note("Compiling the solver for this processor, which takes some seconds. Later runs reuse it.")
    schedules = [item.schedule for item in running.values()]
    listener.begin(
        sum(item.fits_to_compute for item in schedules),
        sum(item.seconds for item in schedules),
        at_most=any(item.may_need_fewer for item in schedules),
    )
    unsaved: set[Checkpoints] = set()  # a large batch has few at a time
    try:
        with runner.session(list(running)) as session:
            session.submit([task for item in running.values() for task in item.release(runner.workers)])
            while running:
                finished = session.next_finished()
                if finished:
                    computation = running[finished.job]
                    if computation.checkpoints:
                        unsaved.add(computation.checkpoints)
                    computation.take(finished)
                    _tell_progress(finished, computation.schedule.plan, listener)
                    if ready := computation.release(runner.workers):
                        session.submit(ready)
                    if computation.schedule.is_finished:
                        yield running.pop(finished.job)
                for checkpoints in unsaved:
                    checkpoints.save_if_due()
                unsaved = {checkpoints for checkpoints in unsaved if checkpoints.has_unsaved}
    finally:
        listener.end()
        for checkpoints in unsaved:
            checkpoints.save()


def _tell_progress(finished: FinishedTask, plan: Plan, listener: Listener) -> None:
    group, items = finished.task.group, len(finished.task.items)
    listener.advance(items if KINDS[group.kind].is_fit else 0, plan.seconds(group.kind, group.t, items))
