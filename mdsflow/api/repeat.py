"""`repeat`: a stored run again, from its snapshot."""

from collections.abc import Mapping
from dataclasses import replace

from mdsflow.api.amend import amended
from mdsflow.api.definition import RunDefinition
from mdsflow.api.events import Listener
from mdsflow.api.execution import Execution
from mdsflow.api.run import Finished, finish
from mdsflow.api.stored import stored_definition
from mdsflow.api.validation import announce, validate_run
from mdsflow.config import values
from mdsflow.config.declaration import from_arguments
from mdsflow.config.figure import FigureSettings
from mdsflow.config.group_tests import GroupTests
from mdsflow.config.location import Location
from mdsflow.config.naming import asked_of
from mdsflow.config.settings import AMENDABLE, Resources, Sweep, flags_of
from mdsflow.core.errors import InputError, located
from mdsflow.core.records import Asked
from mdsflow.inputs.target import target_of
from mdsflow.store.finding import find_whole_run
from mdsflow.store.latest import asked_in


def repeat(reference: str, store: Location, changes: Mapping[str, object], listener: Listener) -> Finished:
    """Run a stored run again, with some settings changed, by their flags. A `store` among them is where it goes."""
    old = find_whole_run(reference, store)
    record = old.record()
    stored = stored_definition(old)
    resources = from_arguments(Resources, {"store": old.store.address} | _changes_of(Resources, changes))
    sweep = from_arguments(Sweep, vars(stored.sweep) | _changes_of(Sweep, changes))
    if sweep.combine and not stored.data.snapshot.parsed.raters:
        raise InputError("`combine` is for several raters, and this run has none. Leave it out.")
    tests = stored.tests
    if of_tests := _changes_of(GroupTests, changes):
        tests = from_arguments(GroupTests, vars(tests or GroupTests()) | of_tests)
    figure = stored.figure.overridden(_changes_of(FigureSettings, changes))

    data = amended(stored.data, {key: value for key, value in changes.items() if key in AMENDABLE})
    labels = data.snapshot.parsed.labels
    if "target" in changes:
        data = replace(data, target=target_of(values.text(changes["target"]), labels))
        figure = figure if data.target else replace(figure, target=None)
    elif data.target:
        with located("target"):
            data = replace(data, target=data.target.among(labels))
    announce(data, listener)
    definition = replace(stored, data=data, sweep=sweep, tests=tests, figure=figure)
    execution = Execution(resources, listener)
    asked = _asked_again(asked_in(record), stored, definition)
    return finish([validate_run(record["name"], asked, definition, execution.store, resources.memory_limit)], execution)


def _asked_again(first: Asked, stored: RunDefinition, changed: RunDefinition) -> Asked:
    """Return what a run was first asked for with, but for the settings that have changed."""
    before, after = (asked_of(run.data.input, run.sweep, run.tests, run.figure) for run in (stored, changed))
    differing = {key for key in before | after if before.get(key) != after.get(key)}
    kept = {key: value for key, value in first.items() if key not in differing}
    return kept | {key: value for key, value in after.items() if key in differing}


def _changes_of(group: type, changes: Mapping[str, object]) -> dict[str, object]:
    """Return by key the changes whose flags belong to one group of settings."""
    return {setting.key: changes[flag] for flag, setting in flags_of(group).items() if flag in changes}
