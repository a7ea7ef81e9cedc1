"""The commands that start from data: run, repeat, plan and init."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mdsflow.api.events import Outcome
from mdsflow.cli.answer import answer, report_line
from mdsflow.cli.group_tests import tests_text
from mdsflow.cli.help import GroupedCommand
from mdsflow.cli.options import PATH, STORE, as_json, flags, given, in_store
from mdsflow.cli.output import duration, emit, say, table
from mdsflow.cli.progress import Progress
from mdsflow.config.document import is_yaml
from mdsflow.config.figure import FigureSettings
from mdsflow.config.group_tests import GroupTests
from mdsflow.config.location import Location
from mdsflow.config.settings import AMENDABLE, INPUT_SETTINGS, WITH_FLAGS, Resources, Sweep, flags_of
from mdsflow.core.errors import InputError
from mdsflow.core.limits import in_bytes
from mdsflow.core.wording import headline

if TYPE_CHECKING:
    from mdsflow.api.run import Finished

_REPEATED = flags_of(Sweep, GroupTests, FigureSettings, Resources)
_sources = click.argument("sources", nargs=-1, required=True, metavar="CONFIG.yaml | DATAFILE...")


@click.command(cls=GroupedCommand)
@_sources
@flags(flags_of(*WITH_FLAGS))
@click.option(
    "--shard", metavar="I/N", help="Only save the I-th of N parts of the fits. A later plain run gathers them."
)
@click.option("--keep-going", is_flag=True, help="In a batch, run the sound inputs even if others have faults.")
@as_json
def run(sources: tuple[str, ...], shard: str | None, keep_going: bool, as_json: bool, **arguments: object) -> int:
    """Fit, choose the dimensionality, store and report. Flags override the YAML file."""
    from mdsflow.api.run import RunCommand

    command = RunCommand(sources[0], _overrides(sources, arguments))
    printer = _Printer(as_json=as_json, batch=command.is_batch, exports=command.exports)
    return printer.close(command.carry_out(printer, keep_going=keep_going, shard=_shard(shard)))


@click.command(cls=GroupedCommand)
@click.argument("run")
@in_store
@click.option("--into", type=STORE, help="Another store, in which all is computed afresh.")
@flags({name: setting for name, setting in _REPEATED.items() if name != "store"} | AMENDABLE)
@as_json
def repeat(run: str, store: Location, into: Location | None, as_json: bool, **arguments: object) -> int:
    """Run a stored run again from its snapshot, perhaps with more starts, other tests or another figure."""
    from mdsflow.api.repeat import repeat

    printer = _Printer(as_json=as_json, batch=False, exports="export" in given(arguments))
    return printer.close(repeat(run, store, given(arguments | {"store": into}), printer))


@click.command(cls=GroupedCommand)
@_sources
@flags(flags_of(*WITH_FLAGS))
@as_json
def plan(sources: tuple[str, ...], as_json: bool, **arguments: object) -> None:
    """Tell what `run` would compute, and estimate its time, memory and disk."""
    from mdsflow.api.plan import estimates

    rows = estimates(sources[0], _overrides(sources, arguments), Progress())
    if as_json:
        for row in rows:
            emit(row._asdict())
        return
    header = "name", "id", "fits wanted", "already there", "workers", "time", "memory", "disk"
    lines = []
    for row in rows:
        costs = duration(row.seconds), in_bytes(row.memory_bytes), in_bytes(row.disk_bytes)
        lines.append([row.name, row.id, row.fits_wanted, row.fits_present, row.workers, *costs])
    click.echo(table(header, lines))


@click.command(cls=GroupedCommand)
@click.argument("datafile")
@flags(INPUT_SETTINGS)
@click.option(
    "--output", "-o", type=PATH, help="The file to write, or - for stdout. [default: DATAFILE's name, with .yaml]"
)
def init(datafile: str, output: Path | None, **arguments: object) -> None:
    """Write a short commented YAML file for a data file."""
    from mdsflow.api.init import write_starter

    starter = write_starter(datafile, output, given(arguments))
    say(starter.understood)
    if starter.path is None:
        click.echo(starter.text, nl=False)
    else:
        say(f"Wrote {starter.path}. Look it over, then: {shlex.join(['mdsflow', 'run', str(starter.path)])}")


def _overrides(sources: tuple[str, ...], arguments: dict[str, object]) -> dict[str, object]:
    """Return the flags that were used. Several data files are a list under `input`."""
    if len(sources) == 1:
        return given(arguments)
    if any(map(is_yaml, sources)):
        raise InputError("give one YAML file, or any number of data files.")
    return {"input": sources} | given(arguments)


def _shard(typed: str | None) -> tuple[int, int] | None:
    if typed is None:
        return None
    match = re.fullmatch(r"([0-9]{1,6})/([1-9][0-9]{0,5})", typed)
    if not match or int(match[1]) > int(match[2]):
        raise InputError("--shard takes I/N, with I from 1 to N or from 0 to N - 1.")
    return int(match[1]), int(match[2])


class _Printer(Progress):
    """Prints what becomes of each run. With JSON on stdout, the text goes to stderr."""

    def __init__(self, *, as_json: bool, batch: bool, exports: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._batch = batch
        self._exports = exports
        self._all_fits = 0  # with those of the choice and the regions

    def advance(self, fits: int, seconds: float) -> None:
        super().advance(fits, seconds)
        self._all_fits += fits

    def finished(self, outcome: Outcome) -> None:
        record = outcome.record
        if self._as_json:
            emit(_json_line(outcome))
        counts = f"{outcome.computed:,} fits computed, {outcome.reused:,} reused"
        if record is None:
            say(f"{outcome.name}: {counts}. When all shards are done, run without --shard to gather them.")
            return
        if self._exports:  # so the advice to do that is followed already
            record = record.copy()
            record["advice"] = [step for step in record["advice"] if step.get("command") != "export" or step["flag"]]
        if not self._batch:
            if self._all_fits > outcome.computed:
                counts += f", and {self._all_fits - outcome.computed:,} extra to judge the maps"
            self._show(f"\n{answer(record, outcome.store, click.get_current_context().obj)}\n")
            if tests := record.get("tests"):
                self._show(f"{tests_text(tests)}\n")
            self._show(f"Run {outcome.id}: {counts}\nResult: {outcome.result}")
            self._show(report_line(outcome.report, outcome.id, outcome.store))
            if outcome.report and outcome.report.startswith("s3://"):
                copy = ["mdsflow", "report", outcome.id, "--store", outcome.store, "--output", f"{outcome.id}.html"]
                self._show(f"To read it here: {shlex.join(copy)}")
        if record["recommended_dimensions"] == 0:
            why = record["reason"] if self._batch else f"{headline(0, record['verdict'])}."  # else it is shown above
            say(f"Warning: {outcome.name}: {why}")

    def close(self, finished: "Finished") -> int:
        """Print the end of the command, and return its exit status."""
        if finished.batch_index:
            self._show(_batch_table(finished.outcomes))
            computed = sum(outcome.computed for outcome in finished.outcomes)
            reused = sum(outcome.reused for outcome in finished.outcomes)
            self._show(f"\nFits: {computed:,} computed, {reused:,} reused\nTable: {finished.batch_index.table}")
            if finished.batch_index.page:
                self._show(f"Index: {finished.batch_index.page}")
        if finished.export:
            self._show(f"Export: {finished.export}")
        for fault in finished.faults:
            say(f"Not run: {fault}")
        return InputError.exit_status if finished.faults else 0

    def _show(self, text: str) -> None:
        if self._as_json:
            say(text)
        else:
            click.echo(text)


def _json_line(outcome: Outcome) -> dict[str, object]:
    record = outcome.record
    return {
        "id": outcome.id,
        "name": outcome.name,
        "result": outcome.result,
        "report": outcome.report,
        "recommended_dimensions": record["recommended_dimensions"] if record else None,
        "plausible_dimensions": record.get("plausible_dimensions") if record else None,
        "verdict": record["verdict"] if record else None,
        "fits_computed": outcome.computed,
        "fits_reused": outcome.reused,
    }


def _batch_table(outcomes: list[Outcome]) -> str:
    lines = []
    for outcome in outcomes:
        if record := outcome.record:
            answered = record["recommended_dimensions"], record["verdict"]
            lines.append([outcome.name, outcome.id, record["objects"], *answered])
    return table(["name", "id", "objects", "dimensions", "verdict"], lines)


COMMANDS = run, repeat, plan, init
