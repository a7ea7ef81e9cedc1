"""The commands that start from a stored run: report, export and place."""

from pathlib import Path

import click

from mdsflow.cli.options import PATH, as_json, flags, given, in_store, of_dimensions, store_if_named
from mdsflow.cli.output import emit
from mdsflow.cli.progress import Progress
from mdsflow.config.document import is_yaml
from mdsflow.config.location import Location
from mdsflow.config.settings import FIGURE_SETTINGS, READING_SETTINGS
from mdsflow.core.errors import InputError


@click.command()
@click.argument("run")
@in_store
@click.option("--output", "-o", type=PATH, help="The file to write, if not the one in the store.")
@flags(FIGURE_SETTINGS)
@as_json
def report(run: str, store: Location, output: Path | None, as_json: bool, **figure: object) -> None:
    """Build a run's report again from the store. Flags override the run's `figure`.

    For a YAML file in place of RUN, build the index of its runs.
    """
    from mdsflow.api.batches import index_study
    from mdsflow.api.report import rebuild_report

    if is_yaml(run):
        if output or given(figure):
            raise InputError("a study's index takes no `--output` and no figure. Name one run for those.")
        index = index_study(run, store_if_named(store), Progress())
        written = {"report": index.page, "table": index.table}
    else:
        written = rebuild_report(run, store, output, given(figure))._asdict()
    if as_json:
        emit(written)
    else:
        click.echo(written["report"])


@click.command()
@click.argument("run")
@click.argument("folder", type=PATH, required=False)
@in_store
@click.option("--output", "-o", type=PATH, help="The same as FOLDER. [default: export-ID]")
@flags(FIGURE_SETTINGS)
@as_json
def export(
    run: str, folder: Path | None, store: Location, output: Path | None, as_json: bool, **figure: object
) -> None:
    """Write a run's tables, figures, methods, report and summary to a folder. Flags override the run's `figure`."""
    from mdsflow.api.export import export_run

    if folder and output and folder != output:
        raise InputError("FOLDER and --output name different folders. Give one of them.")
    written = export_run(run, store, folder or output, given(figure), Progress())
    if as_json:
        emit(written._asdict())
    else:
        click.echo(written.folder)


@click.command()
@click.argument("run")
@click.argument("newdata", type=PATH)
@in_store
@of_dimensions
@flags(READING_SETTINGS)
@click.option("--output", "-o", type=PATH, help="The CSV file to write, in place of stdout.")
@as_json
def place(
    run: str,
    newdata: Path,
    store: Location,
    dimensions: int | None,
    output: Path | None,
    as_json: bool,
    **arguments: object,
) -> None:
    """Put new objects on a stored map without moving it, and tell how well each fits.

    NEWDATA has a row for each new object. Its columns are the variables of the run's table, or the old objects.
    """
    from mdsflow.api.place_stored import place_on_run

    placed = place_on_run(run, store, newdata, dimensions, given(arguments), output)
    if as_json:
        for row in placed.rows:
            emit(row)
    elif not output:
        click.echo(placed.csv, nl=False)


COMMANDS = report, export, place
