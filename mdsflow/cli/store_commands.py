"""The commands that look after a store: runs, table, show, diff, verify and clean."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import click

from mdsflow.cli.answer import answer, report_line
from mdsflow.cli.group_tests import tests_text
from mdsflow.cli.options import as_json, in_store, store_if_named
from mdsflow.cli.output import emit, say, table, wrapped
from mdsflow.cli.progress import Progress
from mdsflow.config.location import Location
from mdsflow.config.writing import as_written, as_yaml, yaml_line
from mdsflow.core.errors import quoted
from mdsflow.core.limits import in_bytes

if TYPE_CHECKING:
    from mdsflow.api.diff import DataDifference, MapDifference
    from mdsflow.api.runs import ListedRun

_MOST_LISTED = 20  # labels or cells of a difference
_LISTS_OF_CHANGES = (
    "objects_removed",
    "objects_added",
    "variables_removed",
    "variables_added",
    "raters_removed",
    "raters_added",
    "also_changed",
)


@click.command()
@in_store
@as_json
def runs(store: Location, as_json: bool) -> None:
    """List the runs, oldest first. A star marks the one that a name stands for."""
    from mdsflow.api.runs import list_runs

    rows = list_runs(store)
    if as_json:
        for row in rows:
            emit(row)
        return
    header = "id", "name", "created (UTC)", "objects", "distance", "model", "dimensions", "verdict"
    lines = []
    for row in rows:
        minute = row["created"][: len("2000-01-01T00:00")].replace("T", " ")
        answered = row["recommended_dimensions"], row["verdict"]
        lines.append([row["id"], _names_of(row), minute, row["objects"], row["distance"], row["model"], *answered])
    click.echo(table(header, lines))
    if any(row["names"] for row in rows):
        say("A star marks the run that a name stands for.")


@click.command("table")
@click.argument("study", required=False, metavar="[STUDY.yaml]")
@in_store
@click.option("--screes", is_flag=True, help="Give a row for each run and dimensionality.")
def table_of_runs(study: str | None, store: Location, screes: bool) -> None:
    """Print as CSV a row for each run of a YAML file, or for each in the store that is not superseded."""
    from mdsflow.api.runs import runs_table

    click.echo(runs_table(study, store_if_named(store), Progress(), screes=screes), nl=False)


@click.command()
@click.argument("run")
@in_store
@as_json
def show(run: str, store: Location, as_json: bool) -> None:
    """Show a run's answer, tests, settings and origin. RUN is a name, the start of an id, or a path."""
    from mdsflow.api.runs import show_run

    shown = show_run(run, store)
    record = shown.record
    if as_json:
        emit({**record, "result": shown.result, "report": shown.report})
        return
    click.echo(f"Run {record['id']}, {record['name']}, created {record['created']}")
    click.echo(f"From {record['source']}\n{record['understood']}\n")
    click.echo(answer(record, shown.store))
    if tests := record.get("tests"):
        click.echo(f"\n{tests_text(tests)}\n")
    click.echo("Settings:")
    for key, value in record["settings"].items():
        if value is not None:
            click.echo(f"  {yaml_line(key, value)}")
    click.echo(wrapped("Versions: " + ", ".join(f"{name}={number}" for name, number in record["versions"].items())))
    click.echo(f"Data hash: {record['data_hash']}\nResult: {shown.result}")
    click.echo(report_line(shown.report, record["id"], shown.store))


@click.command()
@click.argument("old")
@click.argument("new")
@in_store
@as_json
def diff(old: str, new: str, store: Location, as_json: bool) -> None:
    """Tell which cells and settings differ between two runs, and what that changed."""
    from mdsflow.api.diff import difference

    found = difference(old, new, store)
    if as_json:
        emit(found)
        return
    lines = _data_lines(found["input"])
    for key, values in found["settings"].items():
        lines.append(f"Setting {key}: " + " -> ".join(as_yaml(as_written(key, value)) for value in values))
    dimensions, verdict = _change(found["recommended_dimensions"]), _change(found["verdict"])
    lines.append(f"Recommended dimensions: {dimensions}; verdict: {verdict}\n")
    lines.append(table(["dimensions", "best stress", "Procrustes residual", "moved most"], map(_cells, found["maps"])))
    click.echo("\n".join(lines))


@click.command()
@click.argument("names", nargs=-1, metavar="[RUN]...")
@in_store
@as_json
def verify(names: tuple[str, ...], store: Location, as_json: bool) -> int:
    """Check checksums and rescore every stress, for these runs or for all."""
    from mdsflow.api.verify import verify

    status = 0
    for found in verify(names, store):
        if as_json:
            emit(found._asdict())
        elif found.ok:
            click.echo(f"{found.id}: sound, {found.fits_rescored:,} fits rescored")
        else:
            click.echo(f"{found.id}: DAMAGED")
        for fault in found.faults:
            say(f"  {fault}")
        if not found.ok:
            status = 1
    return status


@click.command()
@in_store
@click.option(
    "--superseded",
    is_flag=True,
    help="Include runs and batches that later data, metadata or sweeps replaced.",
)
@click.option(
    "--checkpoints", is_flag=True, help="Include all checkpoints. Extending a run then computes its fits again."
)
@click.option("--delete", "--yes", is_flag=True, help="Delete what is listed.")
@as_json
def clean(store: Location, superseded: bool, checkpoints: bool, delete: bool, as_json: bool) -> None:
    """List what the store can do without. Nothing is deleted without --delete."""
    from mdsflow.api.clean import clean

    items, notes = clean(store, superseded=superseded, checkpoints=checkpoints, delete=delete)
    for note in notes:
        say(note)
    size = sum(item.bytes for item in items)
    if as_json:
        emit({"deleted": delete, "bytes": size, "items": [item._asdict() for item in items]})
    elif not items:
        click.echo("Nothing to free. --superseded and --checkpoints widen the search.")
    else:
        click.echo(table(["size", "why", "path"], ([in_bytes(item.bytes), item.why, item.path] for item in items)))
        click.echo(f"Freed {in_bytes(size)}." if delete else f"--delete would free {in_bytes(size)}.")


def _names_of(row: "ListedRun") -> str:
    labels = [label for label in row["labels"] if label not in row["names"]]
    return ", ".join([*(f"{name}*" for name in row["names"]), *labels]) or f"{row['name']} (superseded)"


def _data_lines(data: "DataDifference") -> list[str]:
    lines = []
    for key in _LISTS_OF_CHANGES:
        if names := cast(list[str] | None, data.get(key)):
            lines.append(f"{key.replace('_', ' ').capitalize()}: {quoted(names, _MOST_LISTED)}")
    lines.append(f"Cells changed: {'not comparable' if data['cells_changed'] is None else data['cells_changed']}")
    for cell in data["cells"][:_MOST_LISTED]:
        rater = f", by {quoted([cell['rater']])}" if "rater" in cell else ""
        lines.append(f"  {quoted([cell['row'], cell['column']])}{rater}: {_change([cell['old'], cell['new']])}")
    return lines


def _cells(row: "MapDifference") -> list[object]:
    residual = _change([row["procrustes_residual"]], ".4f")
    return [row["dimensions"], _change(row["stress"], ".6f"), residual, quoted(row["moved_most"])]


def _change(values: Sequence[object], form: str = "") -> str:
    """Return "old -> new", or the one value if they look alike."""
    texts = ["none" if value is None else format(value, form) for value in values]
    return " -> ".join(dict.fromkeys(texts))


COMMANDS = runs, table_of_runs, show, diff, verify, clean
