"""`plan`: what `run` would compute, and its costs. Nothing is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mdsflow.api.events import Listener
from mdsflow.api.settings import experiment_of
from mdsflow.api.validation import ValidRun, refusal, validate
from mdsflow.config.experiment import Experiment
from mdsflow.runtime.threads import local_workers
from mdsflow.store.checkpoints import Checkpoints
from mdsflow.tasks.schedule import Schedule

_FLOAT = 8  # bytes
_REPORT_BYTES = 1_500_000


class Estimate(NamedTuple):
    """What one run would take. The counts cover the grid of dimensions by starts."""

    name: str
    id: str
    published: bool
    fits_wanted: int
    fits_present: int
    fits_to_compute: int = 0
    workers: int = 0
    seconds: float = 0.0
    memory_bytes: int = 0
    disk_bytes: int = 0


def estimates(source: str | Path, overrides: Mapping[str, object], listener: Listener) -> list[Estimate]:
    """Return what each run of an experiment would take."""
    experiment = experiment_of(source, overrides)
    runs, faults = validate(experiment, listener)
    if faults:
        raise refusal(faults, some_are_sound=bool(runs))
    rows: list[Estimate] = []
    planned = set()
    for run in runs:
        row = _estimate(run, experiment)
        if run.place.id in planned:  # an earlier request comes to the same run
            row = Estimate(row.name, row.id, row.published, row.fits_wanted, fits_present=row.fits_wanted)
        planned.add(run.place.id)
        rows.append(row)
    return rows


def _estimate(run: ValidRun, experiment: Experiment) -> Estimate:
    if run.plan is None:
        return Estimate(run.name, run.place.id, published=True, fits_wanted=run.starts, fits_present=run.starts)
    schedule = Schedule(run.plan, Checkpoints(run.place.store, run.problem).load())
    if experiment.cluster:
        workers = experiment.cluster.jobs * experiment.cluster.cores
        fits_here = 1
    else:
        threads = experiment.resources.workers or local_workers()
        workers = fits_here = min(threads, run.plan.memory.fits_within(experiment.resources.memory_limit))
    return Estimate(
        run.name,
        run.place.id,
        published=False,
        fits_wanted=run.starts,
        fits_present=schedule.starts_present,
        fits_to_compute=schedule.starts_to_compute,
        workers=workers,
        seconds=round(schedule.seconds / workers, 2),
        memory_bytes=run.plan.memory.total(fits_here),
        disk_bytes=_disk_bytes(schedule) + (_REPORT_BYTES if experiment.resources.reports else 0),
    )


def _disk_bytes(schedule: Schedule) -> int:
    """Estimate the snapshot, the new checkpoints and the result."""
    size = schedule.plan.size
    axes = sum(t * (starts + schedule.to_compute["fit"].get(t, 0)) for t, starts in schedule.plan.counts["fit"].items())
    axes += 2 * size.resamples
    if size.population:
        return size.population_bytes + _FLOAT * (size.n * axes + size.population * sum(schedule.plan.counts["fit"]))
    if size.is_listed:
        return _FLOAT * (2 * size.pairs + size.n * axes)
    return _FLOAT * (size.pairs + size.n * axes)
