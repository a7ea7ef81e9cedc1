"""The main job, for runs that are checked: compute what is missing, publish, report and name."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, cast

from mdsflow.api.computing import Computation, compute, runner_for
from mdsflow.api.definition import RunDefinition
from mdsflow.api.events import Listener, Outcome
from mdsflow.api.report import store_report
from mdsflow.api.validation import ValidRun
from mdsflow.config.settings import Cluster, Resources
from mdsflow.core.records import Origin, RunRecord
from mdsflow.core.versions import STORE_FORMAT, library_versions
from mdsflow.report.bundle import start_building
from mdsflow.results.summary import summary_of
from mdsflow.results.tables import tests_summary
from mdsflow.runtime.runner import Runner
from mdsflow.store.checkpoints import Checkpoints
from mdsflow.store.claims import in_use
from mdsflow.store.finding import store_at
from mdsflow.store.latest import is_latest, make_latest, request_key
from mdsflow.store.publishing import publish
from mdsflow.store.snapshots import has_snapshot, save_snapshot
from mdsflow.tasks.plan import Plan
from mdsflow.tasks.schedule import WHOLE, Shard

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

_WAVE_SHARE = 1 / 8  # of memory, for the inputs and results of the runs that are on the workers together


class Execution:
    """Where one command's runs are computed and kept."""

    def __init__(
        self,
        resources: Resources,
        listener: Listener,
        *,
        cluster: Cluster | None = None,
        client: "Client | None" = None,
        shard: Shard | None = None,
    ) -> None:
        self.resources = resources
        self.listener = listener
        self.shard = shard
        self.store = store_at(resources.store)
        self._cluster = cluster
        self._client = client
        self._memory = resources.memory_limit
        self._open = ExitStack()

    def outcomes(self, runs: Sequence[ValidRun]) -> Generator[Outcome, None, None]:
        """Yield each run as it is published; with a shard, as its part of the fits is saved."""
        to_write = []
        for run in runs:
            if self._needs_nothing(run):
                yield self._outcome(run, computed=0)
            else:
                to_write.append(run)
        if not to_write:
            return

        self.store.create()
        with in_use(self.store, {key for run in to_write for key in run.keys}), self._open:
            to_compute: dict[str, list[ValidRun]] = {}  # by id, which several requests may come to
            for run in to_write:
                if run.place.id not in to_compute and run.place.is_published():  # only a claim makes the answer last
                    yield self._completed(run)
                else:
                    to_compute.setdefault(run.place.id, []).append(run)
            firsts = [first for first, *_ in to_compute.values()]
            for wave in self._waves([(run, run.plan or run.definition().plan()) for run in firsts]):
                for outcome in self._compute(wave):
                    yield outcome
                    yield from (self._shared(outcome, run) for run in to_compute[outcome.id][1:])

    def _needs_nothing(self, run: ValidRun) -> bool:
        """Tell whether a run is stored, reported and named. `clean` leaves such a run alone."""
        return (
            run.plan is None
            and self.store.points(run.name, run.place.id)
            and is_latest(run.named)
            and not self._lacks_report(run)
            and has_snapshot(self.store, run.snapshot)
        )

    def _lacks_report(self, run: ValidRun) -> bool:
        return self.resources.reports and not self.store.has(run.place.report_key)

    def _shared(self, first: Outcome, run: ValidRun) -> Outcome:
        """Return the outcome of a request that comes to the same run as an earlier one."""
        if self.shard:
            return first._replace(name=run.name, computed=0, reused=first.computed + first.reused)
        return self._reported_and_named(run, None, computed=0)

    def _completed(self, run: ValidRun) -> Outcome:
        """Give a published run whatever else it lacks."""
        if not has_snapshot(self.store, run.snapshot):
            save_snapshot(self.store, run.snapshot, run.definition().data.snapshot)
        return self._reported_and_named(run, None, computed=0)

    def _waves(self, runs: Sequence[tuple[ValidRun, Plan]]) -> Iterator[list[tuple[ValidRun, Plan]]]:
        """Group runs so that those on the workers together fit in memory, and share no problem."""
        of_problem = defaultdict(list)
        for run, plan in runs:
            of_problem[run.problem].append((run, plan))
        for turn in zip_longest(*of_problem.values()):
            wave: list[tuple[ValidRun, Plan]] = []
            used = 0
            for run, plan in filter(None, turn):
                size = plan.memory.shared + plan.memory.result
                if wave and used + size > _WAVE_SHARE * self._memory:
                    yield wave
                    wave = []
                    used = 0
                wave.append((run, plan))
                used += size
            yield wave

    def _compute(self, wave: list[tuple[ValidRun, Plan]]) -> Iterator[Outcome]:
        runs: dict[Computation, ValidRun] = {}
        for run, plan in wave:
            definition = run.definition()
            save_snapshot(self.store, run.snapshot, definition.data.snapshot)
            runs[Computation(definition, plan, Checkpoints(self.store, run.problem), self.shard or WHOLE)] = run
        if self.resources.reports and not self.shard:
            start_building()

        # No cluster is started only to look at maps that are already fitted.
        has_fits = any(computation.schedule.fits_to_compute for computation in runs)
        runner = self._runner if has_fits else runner_for(None, self.resources.workers, self._memory)
        with closing(compute(list(runs), runner, self.listener)) as finished:
            for computation in finished:
                run, schedule = runs[computation], computation.schedule
                if self.shard:
                    yield Outcome(
                        run.name, run.place.id, self.store.address, schedule.starts_to_compute, schedule.starts_present
                    )
                else:
                    result = _published(run, computation)
                    if result is not None and computation.checkpoints and not self.resources.reports:
                        computation.checkpoints.compact(schedule.fits(), run.place)
                    yield self._reported_and_named(run, result, schedule.starts_to_compute)

    @cached_property
    def _runner(self) -> Runner:
        """The workers, which are started or reached when they are first needed."""
        scheduler = self.resources.scheduler
        if self._client is not None or not (self._cluster or scheduler):
            return runner_for(self._client, self.resources.workers, self._memory)
        from mdsflow.runtime.cluster import connected
        from mdsflow.runtime.jobqueue import started

        if self._cluster:
            runner = self._open.enter_context(started(self._cluster, self.store.cluster_folder()))
        else:
            runner = self._open.enter_context(connected(str(scheduler)))
        if not runner.has_workers():
            self.listener.note("Waiting for the cluster's workers.")
        return runner

    def _reported_and_named(self, run: ValidRun, result: "xr.Dataset | None", computed: int) -> Outcome:
        if self._lacks_report(run):
            store_report(run.place, result)
        make_latest(run.named)
        if not self.store.points(run.name, run.place.id):
            self.store.point(run.name, run.place.id)
        return self._outcome(run, computed)

    def _outcome(self, run: ValidRun, computed: int) -> Outcome:
        place = run.place
        has_report = self.resources.reports or self.store.has(place.report_key)
        return Outcome(
            run.name,
            place.id,
            self.store.address,
            computed,
            run.starts - computed,
            place.record(),
            place.result_address,
            place.report_address if has_report else None,
        )


def _published(run: ValidRun, computation: Computation) -> "xr.Dataset | None":
    """Publish a finished computation, and return its result, unless another process's came first."""
    origin = _origin(run, computation.definition)
    result = computation.result().assign_attrs(
        format_version=origin["format"],
        id=origin["id"],
        data_hash=origin["data_hash"],
        versions=json.dumps(origin["versions"]),
    )
    record = {**origin, **summary_of(result), "tests": tests_summary(result)}
    is_first = publish(run.place, result, cast(RunRecord, record))
    return result if is_first else None


def _origin(run: ValidRun, definition: RunDefinition) -> Origin:
    data = definition.data
    return Origin(
        format=STORE_FORMAT,
        id=definition.id,
        name=run.name,
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        source=str(data.input.path.absolute()),
        files=[str(path.absolute()) for path in data.files],
        understood=data.understood,
        data_hash=data.data_hash,
        labels_hash=data.labels_hash,
        snapshot=data.snapshot_name,
        problem=definition.problem,
        settings=definition.settings,
        asked=run.asked,
        request=request_key(run.named),
        versions=library_versions(),
    )
