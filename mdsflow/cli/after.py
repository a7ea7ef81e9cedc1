"""The commands that start from a stored run: report, export and place."""

from pathlib import Path
from typing import Any

import click

from mdsflow.cli.options import as_json, flags, given, in_store, of_dimensions
from mdsflow.cli.output import emit
from mdsflow.config.settings import Input
from mdsflow.store.disk import write_file
from mdsflow.store.layout import find_run


@click.command()
@click.argument("run")
@in_store
@click.option("--output", "-o", type=Path, metavar="PATH", help="The file to write, if not the one in the store.")
@as_json
def report(run: str, store: Path, output: Path | None, as_json: bool) -> None:
    """Build a run's report again from the store."""
    from mdsflow.api.reporting import write_report

    found = find_run(run, store)
    path = write_report(found, path=output)
    emit({"id": found.id, "report": str(path)}) if as_json else click.echo(path)


@click.command()
@click.argument("run")
@click.argument("folder", type=Path, required=False)
@in_store
@click.option("--output", "-o", type=Path, metavar="PATH", help="The same as FOLDER. [default: export-ID]")
@of_dimensions
@as_json
def export(
    run: str, folder: Path | None, store: Path, output: Path | None, dimensions: int | None, as_json: bool
) -> None:
    """Write a run's tables, figures, report and summary to a folder."""
    from mdsflow.api.reporting import export_result, require_apart
    from mdsflow.store.publishing import open_result

    found = find_run(run, store)
    record, folder = found.record(), folder or output or Path(f"export-{found.id}")
    require_apart(folder, [Path(record["source"])])
    files = export_result(open_result(found.result), folder, dimensions, record["name"])
    emit({"id": found.id, "folder": str(folder), "files": [str(file) for file in files]}) if as_json else click.echo(
        folder
    )


@click.command()
@click.argument("run")
@click.argument("newdata", type=Path)
@in_store
@of_dimensions
@flags(Input, only=["kind", "objects", "labels", "decimal", "sheet", "encoding"])
@click.option("--output", "-o", type=Path, metavar="PATH", help="The CSV file to write, in place of stdout.")
@as_json
def place(
    run: str, newdata: Path, store: Path, dimensions: int | None, output: Path | None, as_json: bool, **arguments: Any
) -> None:
    """Put new objects on a stored map without moving it, and tell how well each fits.

    NEWDATA has a row for each new object. Its columns are the variables of the run's table, or the old objects.
    """
    from mdsflow.api import after
    from mdsflow.results.tables import as_csv
    from mdsflow.store.publishing import open_result

    placed = after.place(open_result(find_run(run, store).result), newdata, dimensions, **given(arguments))
    if output:
        write_file(output, as_csv(placed))
    for row in placed.reset_index().to_dict("records") * as_json:
        emit(row)
    if not (output or as_json):
        click.echo(as_csv(placed), nl=False)


COMMANDS = report, export, place
