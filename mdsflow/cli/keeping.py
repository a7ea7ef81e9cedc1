"""The commands that look after a store: runs, show, diff, verify and clean."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from mdsflow.cli.options import as_json, in_store
from mdsflow.cli.output import answer, emit, say, table, with_flag, wrapped
from mdsflow.core.errors import quoted
from mdsflow.core.limits import in_bytes
from mdsflow.store.layout import Store, find_run
from mdsflow.store.listing import listing_of


@click.command()
@in_store
@as_json
def runs(store: Path, as_json: bool) -> None:
    """List the runs, oldest first. A star marks the one that a name stands for."""
    rows = listing_of(Store(store).require())
    for row in rows * as_json:
        emit(row)
    if not as_json:
        keys = "objects", "distance", "model", "recommended_dimensions", "verdict"
        lines = (
            [
                row["id"],
                ", ".join(f"{name}*" for name in row["names"]) or row["name"],
                row["created"][:16].replace("T", " "),
                *(row[key] for key in keys),
            ]
            for row in rows
        )
        click.echo(
            table(["id", "name", "created (UTC)", "objects", "distance", "model", "dimensions", "verdict"], lines)
        )


@click.command()
@click.argument("run")
@in_store
@as_json
def show(run: str, store: Path, as_json: bool) -> None:
    """Show a run's answer, settings and origin. RUN is a name, the start of an id, or a path."""
    found = find_run(run, store)
    record = found.record()
    if as_json:
        emit(record | {"result": str(found.result), "report": str(found.report)})
        return
    settings = record["settings"]["input"] | {key: value for key, value in record["settings"].items() if key != "input"}
    click.echo(
        f"Run {found.id}, {record['name']}, created {record['created']}\nFrom "
        f"{record['source']}\n{record['understood']}\n"
    )
    click.echo(answer(record, partial(with_flag, ["repeat", str(found.folder)])))
    if record["recommended_dimensions"] == 0:
        click.echo(record["reason"])
    for heading, values in ("Settings", settings), ("Versions", record["versions"]):
        click.echo(wrapped(f"{heading}: " + ", ".join(f"{key}={value}" for key, value in values.items())))
    click.echo(f"Data hash: {record['data_hash']}\nResult: {found.result}\nReport: {found.report}")


@click.command()
@click.argument("old")
@click.argument("new")
@in_store
@as_json
def diff(old: str, new: str, store: Path, as_json: bool) -> None:
    """Tell which cells and settings differ between two runs, and what that changed."""
    from mdsflow.api.keeping import difference

    found = difference(find_run(old, store), find_run(new, store))
    if as_json:
        emit(found)
        return
    data, lines = found["input"], []
    for key in "objects_removed", "objects_added", "variables_removed", "variables_added", "also_changed":
        lines += [f"{key.replace('_', ' ').capitalize()}: {quoted(data[key], 20)}"] * bool(data[key])
    lines.append(f"Cells changed: {'not comparable' if data['cells_changed'] is None else data['cells_changed']}")
    lines += [
        f"  {quoted([cell['row'], cell['column']])}: {_change([cell['old'], cell['new']])}"
        for cell in data["cells"][:20]
    ]
    lines += [f"Setting {key}: {_change(values)}" for key, values in found["settings"].items()]
    lines.append(
        f"Recommended dimensions: {_change(found['recommended_dimensions'])}; verdict: {_change(found['verdict'])}\n"
    )
    rows = (
        [
            row["dimensions"],
            _change(row["stress"], ".6f"),
            _change([row["procrustes_residual"]], ".4f"),
            quoted(row["moved_most"]),
        ]
        for row in found["maps"]
    )
    click.echo("\n".join([*lines, table(["dimensions", "best stress", "Procrustes residual", "moved most"], rows)]))


@click.command()
@click.argument("names", nargs=-1, metavar="[RUN]...")
@in_store
@as_json
def verify(names: tuple[str, ...], store: Path, as_json: bool) -> int:
    """Check checksums and rescore every stress, for these runs or for all."""
    from mdsflow.api.keeping import verification

    status = 0
    for run in [find_run(name, store) for name in names] or Store(store).require().runs():
        found = verification(run)
        if as_json:
            emit(found)
        else:
            click.echo(
                f"{run.id}: " + (f"sound, {found['fits_rescored']:,} fits rescored" if found["ok"] else "DAMAGED")
            )
        for fault in found["faults"]:
            say(f"  {fault}")
            status = 1
    if status:
        say("To restore a damaged run, move its folder out of the store and run it again.")
    return status


@click.command()
@in_store
@click.option("--superseded", is_flag=True, help="Include the runs that no name points to.")
@click.option(
    "--checkpoints", is_flag=True, help="Include all checkpoints. Extending a run then computes its fits again."
)
@click.option("--delete", "--yes", is_flag=True, help="Delete what is listed.")
@as_json
def clean(store: Path, superseded: bool, checkpoints: bool, delete: bool, as_json: bool) -> None:
    """List what the store can do without. Nothing is deleted without --delete."""
    from mdsflow.store import cleaning

    found = cleaning.waste_in(Store(store).require(), superseded=superseded, checkpoints=checkpoints)
    for waste in found * delete:
        cleaning.delete(waste)
    size = sum(waste.size for waste in found)
    if as_json:
        emit(
            {
                "deleted": delete,
                "bytes": size,
                "items": [{"path": str(path), "why": why, "bytes": size} for path, why, size in found],
            }
        )
    elif not found:
        click.echo("Nothing to free. --superseded and --checkpoints widen the search.")
    else:
        click.echo(table(["size", "why", "path"], ([in_bytes(size), why, path] for path, why, size in found)))
        click.echo(f"Freed {in_bytes(size)}." if delete else f"--delete would free {in_bytes(size)}.")


def _change(values: list[Any], form: str = "") -> str:
    texts = ["none" if value is None else format(value, form) for value in values]
    return " -> ".join(dict.fromkeys(texts))


COMMANDS = runs, show, diff, verify, clean
