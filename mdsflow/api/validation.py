"""Reading and checking every run of a command before anything is fitted or written."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from mdsflow.api.data import RunData, read_data
from mdsflow.api.definition import RunDefinition
from mdsflow.api.events import Listener
from mdsflow.api.export import export_names
from mdsflow.config.experiment import Experiment, Request
from mdsflow.config.figure import FigureSettings
from mdsflow.config.group_tests import GroupTests
from mdsflow.config.naming import stated
from mdsflow.config.settings import Sweep
from mdsflow.core.errors import InputError, located
from mdsflow.core.limits import OBJECTS
from mdsflow.core.records import Asked
from mdsflow.core.tables import bytes_of
from mdsflow.results.figure_settings import checked_figure
from mdsflow.stats.design import parse_terms
from mdsflow.store.finding import store_at
from mdsflow.store.latest import NamedRun
from mdsflow.store.layout import Store, StoredRun, checkpoints_key, snapshot_key
from mdsflow.tasks.plan import Plan

_KEPT_SHARE = 1 / 8  # of memory, for a batch's data between the check and their turn


@dataclass(frozen=True)
class ValidRun:
    """A run whose input is sound."""

    name: str
    asked: Asked
    place: StoredRun
    sweep: Sweep
    tests: GroupTests | None
    figure: FigureSettings
    problem: str
    snapshot: str
    plan: Plan | None  # None if the run is published
    files: tuple[Path, ...]
    export_names: list[str]
    data: Callable[[], RunData]  # in a large batch it reads the files again

    @property
    def named(self) -> NamedRun:
        """The run's place, with how it was asked for."""
        return NamedRun(self.name, self.place, self.asked)

    @property
    def starts(self) -> int:
        """The size of the grid of dimensions by starts."""
        return len(self.sweep.dimensions) * self.sweep.start_count

    @property
    def keys(self) -> list[str]:
        """What the run reads and writes in its store."""
        return [self.place.key, self.place.report_key, snapshot_key(self.snapshot), checkpoints_key(self.problem)]

    def definition(self) -> RunDefinition:
        """Return the run's data and settings."""
        definition = RunDefinition(self.data(), self.sweep, self.tests, self.figure)
        if definition.id != self.place.id:
            raise InputError(f"{definition.data.input.path} changed while the batch was running. Run again.")
        return definition


def validate(experiment: Experiment, listener: Listener) -> tuple[list[ValidRun], list[str]]:
    """Return an experiment's sound runs, and the faults of the others."""
    store = store_at(experiment.resources.store)
    memory = experiment.resources.memory_limit
    room = _KEPT_SHARE * memory
    runs = []
    faults = []
    groups = [list(group) for _, group in groupby(experiment.requests, _what_is_read)]
    for requests in groups:
        try:
            data = read_data(requests[0])
        except InputError as error:
            faults.append(str(error))
            continue
        announce(data, listener)
        room -= _bytes_held(data)
        read_again = None if room > 0 or len(groups) == 1 else partial(read_data, requests[0])
        for request in requests:
            unchecked = RunDefinition(data, request.sweep, request.tests, request.figure)
            try:
                runs.append(validate_run(request.name, request.asked, unchecked, store, memory, read_again))
            except InputError as error:
                faults.append(str(error))
    return runs, list(dict.fromkeys(faults))


def validate_run(
    name: str,
    asked: Asked,
    unchecked: RunDefinition,
    store: Store,
    memory: int,
    read_again: Callable[[], RunData] | None = None,
) -> ValidRun:
    """Check one run. A published one needs no dissimilarities. With `read_again`, its data are not kept."""
    data = unchecked.data
    definition = checked_definition(unchecked)
    with located(data.input.path):
        place = store.run(definition.id)
        plan = None
        if not place.is_published():
            plan = definition.plan()
            plan.memory.require_within(memory)
    return ValidRun(
        name=name,
        asked=asked | stated({"starts": definition.sweep.starts}),  # unset, they depend on the data
        place=place,
        sweep=definition.sweep,
        tests=definition.tests,
        figure=definition.figure,
        problem=definition.problem,
        snapshot=data.snapshot_name,
        plan=plan,
        files=data.files,
        export_names=export_names(definition),
        data=read_again or (lambda: data),
    )


def checked_definition(asked: RunDefinition) -> RunDefinition:
    """Return a run with only the dimensionalities within reach. Refuse a figure or tests that its data do not allow."""
    data = asked.data
    labels = data.snapshot.parsed.labels
    with located(data.input.path):
        sweep = asked.settled().sweep
    with located("figure"):
        figure = checked_figure(asked.figure, data.covariates, labels, sweep.dimensions, isinstance(sweep.sample, int))
    if data.covariates and figure.color == data.covariates.color:
        figure = replace(figure, color=None)  # so that saying it twice makes no other run
    definition = replace(asked, sweep=sweep, figure=figure)
    if asked.tests and asked.tests.terms != ():
        with located("tests"):
            _require_terms(definition)
    return definition


def refusal(faults: list[str], *, some_are_sound: bool) -> InputError:
    """Return the error that reports all faults together."""
    lines = list(faults)
    if len(faults) > 1:
        lines.insert(0, f"{len(faults)} inputs have faults:")
    if some_are_sound:
        lines.append("`--keep-going` runs the sound ones.")
    return InputError("\n".join(lines))


def announce(data: RunData, listener: Listener) -> None:
    """Say how the files were read."""
    listener.note(data.understood)
    if data.covariates:
        for remark in data.covariates.remarks:
            listener.warn(remark)


def _require_terms(definition: RunDefinition) -> None:
    covariates, tests = definition.data.covariates, definition.group_tests
    if covariates is None:
        raise InputError("there are no metadata to test. Name their file under `metadata`.")
    if tests is None:
        raise InputError("`terms` is missing. Name the columns of the metadata to test, as in `terms: [site, year]`.")
    parse_terms(tests.terms or (), covariates.columns)


def _what_is_read(request: Request) -> tuple[object, ...]:
    return request.input, request.metadata, request.extras, request.figure.target


def _bytes_held(data: RunData) -> int:
    """Count the values, and the float64 dissimilarities that they become."""
    parsed = data.snapshot.parsed
    return bytes_of(parsed.values) + 4 * min(len(parsed.labels), OBJECTS) ** 2
