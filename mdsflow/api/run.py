"""`run`: an experiment from its files to its stored results and exports."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

from mdsflow.api.batches import INDEX_FILES, Index, folders_for, write_index
from mdsflow.api.combined import combined
from mdsflow.api.events import LOG, Listener, Outcome
from mdsflow.api.execution import Execution
from mdsflow.api.export import export_result
from mdsflow.api.settings import experiment_of
from mdsflow.api.signatures import takes
from mdsflow.api.stored import in_store, open_result
from mdsflow.api.validation import ValidRun, refusal, validate
from mdsflow.config.settings import WITH_FLAGS, flags_of
from mdsflow.store.latest import NamedRun
from mdsflow.store.outputs import ExportFolder
from mdsflow.tasks.schedule import Shard

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

    from mdsflow.api.keywords import RunKeywords


class Batch(NamedTuple):
    """What sets several runs apart from one."""

    name: str
    faults: list[str]  # of the runs that `keep_going` passed over


class Finished(NamedTuple):
    """The end of a command."""

    outcomes: list[Outcome]
    runs: list[NamedRun]
    faults: list[str]
    batch_index: Index | None
    export: Path | None


@takes(flags_of(*WITH_FLAGS), batches=True)
def run(
    source: str | Path,
    *,
    grid: Mapping[str, Iterable[object]] | None = None,
    client: "Client | None" = None,
    keep_going: bool = False,
    **settings: Unpack["RunKeywords"],
) -> "xr.Dataset":
    """Do what `mdsflow run` does, and return the stored result. A batch gives its runs as `open_runs` does.

    Parameters
    ----------
    source
        A YAML file, or a data file.
    grid
        Values by dotted key, such as `{"input.transform": [[], ["sqrt"]]}`, for a run with each combination.
    client
        A `distributed.Client` to use in place of threads.
    keep_going
        In a batch, run the sound inputs even if others have faults.
    **settings
        Any flag of `mdsflow run`, which overrides the YAML file.

    Examples
    --------
    >>> result = mdsflow.run("configs/cities.yaml", store="results", starts=5)
    >>> result.attrs["recommended_dimensions"]
    3
    """
    command = RunCommand(source, {**settings, "grid": grid})
    runs = command.carry_out(LOG, keep_going=keep_going, client=client).runs
    return combined(runs) if command.is_batch else open_result(runs[0].run)


class RunCommand:
    """An experiment whose settings are read."""

    def __init__(self, source: str | Path, overrides: Mapping[str, object]) -> None:
        self._experiment = experiment_of(source, overrides)
        self.is_batch = len(self._experiment.requests) > 1
        self.exports = self._experiment.resources.export is not None

    def carry_out(
        self,
        listener: Listener,
        *,
        keep_going: bool = False,
        shard: tuple[int, int] | None = None,
        client: "Client | None" = None,
    ) -> Finished:
        """Check all runs, then do them."""
        experiment = self._experiment
        runs, faults = validate(experiment, listener)
        if faults and not (keep_going and runs):
            raise refusal(faults, some_are_sound=bool(runs))
        execution = Execution(
            experiment.resources,
            listener,
            cluster=experiment.cluster,
            client=client,
            shard=Shard(*shard) if shard else None,
        )
        return finish(runs, execution, Batch(experiment.name, faults) if self.is_batch else None)


def finish(runs: Sequence[ValidRun], execution: Execution, batch: Batch | None = None) -> Finished:
    """Do some checked runs, and end with their index and their exports."""
    export = None if execution.shard else execution.resources.export
    top, folders = _export_folders(export, runs, batch) if export else (None, {})

    outcomes = _in_order(runs, execution)
    places = {run.name: run.place for run in runs}
    named = [run.named for run in runs]
    index = None
    if batch and not execution.shard:
        index = write_index(batch.name, named, batch.faults, top, with_page=execution.resources.reports)
    for name, folder in folders.items():
        result = in_store(open_result(places[name]).load(), places[name])
        export_result(result, folder, {}, name, execution.listener, in_batch=batch is not None)
    return Finished(outcomes, named, batch.faults if batch else [], index, export)


def _export_folders(
    export: Path, runs: Sequence[ValidRun], batch: Batch | None
) -> tuple[ExportFolder, dict[str, ExportFolder]]:
    """Return the export's folder and each run's, after checking that nothing is in the way."""
    inputs = {path for run in runs for path in run.files}
    top = ExportFolder(export, inputs)
    folders = {runs[0].name: top}
    if batch:
        top.require_room(INDEX_FILES)
        names = folders_for([run.name for run in runs])
        folders = {run: ExportFolder(export / folder, inputs) for run, folder in names.items()}
    for run in runs:
        folders[run.name].require_room(run.export_names)
    return top, folders


def _in_order(runs: Sequence[ValidRun], execution: Execution) -> list[Outcome]:
    """Do the runs, and tell the listener of each in the order that they were asked for."""
    early: dict[str, Outcome] = {}
    told: list[Outcome] = []
    with closing(execution.outcomes(runs)) as outcomes:
        for outcome in outcomes:
            early[outcome.name] = outcome
            while early and runs[len(told)].name in early:
                told.append(early.pop(runs[len(told)].name))
                execution.listener.finished(told[-1])
    return told
