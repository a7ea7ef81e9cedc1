"""The stored runs of a study: those that a YAML file asks for, or all that are current in a store."""

from pathlib import Path
from typing import NamedTuple

from mdsflow.api.events import Listener
from mdsflow.config.location import Location
from mdsflow.config.settings import Resources
from mdsflow.core.errors import InputError, quoted
from mdsflow.store.finding import store_at
from mdsflow.store.latest import NamedRun, survey


class _Quiet(Listener):
    def warn(self, message: str) -> None:
        """Repeat no remark on the inputs, which was made when they were run."""


class Study(NamedTuple):
    """Some runs that belong together."""

    name: str
    runs: list[NamedRun]
    not_computed: list[str]  # the names of runs that it asks for, and the store lacks
    faults: list[str]  # of inputs


def study_in(file: str | Path, store: Location | None, listener: Listener) -> Study:
    """Return the whole runs that a YAML file asks for on today's data, whoever computed them under whatever name."""
    from mdsflow.api.settings import experiment_of
    from mdsflow.api.validation import refusal, validate

    experiment = experiment_of(file, {"store": store})
    runs, faults = validate(experiment, _Quiet())
    if not runs:
        raise refusal(faults, some_are_sound=False)
    stored = [run.named for run in runs if run.plan is None]
    absent = [run.name for run in runs if run.plan is not None]
    if not stored:
        raise InputError(
            f"{file}: none of its runs is in {runs[0].place.store.address}. "
            "Compute them with `mdsflow run`, or name the store that holds them."
        )
    if absent:
        listener.warn(f"{file}: not yet computed, and left out: {len(absent):,} of {len(runs):,} runs.")
        listener.warn(f"`mdsflow run` computes {quoted(absent)}.")
    for fault in faults:
        listener.warn(f"Left out: {fault}")
    return Study(experiment.name, stored, absent, faults)


def current_runs(store: Location | None) -> list[NamedRun]:
    """Return the runs of a store that are not superseded, under labels that tell them apart."""
    return survey(store_at(store or Resources.store).require()).labelled
