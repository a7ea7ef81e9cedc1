"""`mdsflow place`: a file's objects on a stored run's map, as CSV."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mdsflow.api.place import place
from mdsflow.api.stored import files_of, open_result
from mdsflow.config.location import Location
from mdsflow.results.text_files import as_csv
from mdsflow.store.disk import write_file
from mdsflow.store.finding import find_whole_run
from mdsflow.store.outputs import PLACES, require_output


class Placed(NamedTuple):
    """Each new object's label, coordinates and stress, in two forms."""

    rows: list[dict[str, object]]
    csv: str


def place_on_run(
    reference: str,
    location: Location,
    new: Path,
    dimensions: int | None,
    settings: Mapping[str, object],
    output: Path | None,
) -> Placed:
    """Place the objects of a file, and write the table to `output` if there is one."""
    run = find_whole_run(reference, location)
    if output:
        require_output(output, [new, *files_of(run.record())], PLACES)
    frame = place(open_result(run), new, dimensions, **settings)  # type: ignore[arg-type]
    placed = Placed(frame.reset_index().to_dict("records"), as_csv(frame))
    if output:
        write_file(output, placed.csv)
    return placed
