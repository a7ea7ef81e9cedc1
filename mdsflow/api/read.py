"""`read`: a file, or data in memory, as a matrix of dissimilarities."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

import numpy as np

from mdsflow.api.data import prepare_file, prepare_in_memory
from mdsflow.api.prepare import Prepared
from mdsflow.api.settings import IN_MEMORY, input_of
from mdsflow.api.signatures import takes
from mdsflow.config import values
from mdsflow.config.declaration import from_arguments
from mdsflow.config.experiment import matching_files
from mdsflow.config.rater_files import stacked
from mdsflow.config.settings import INPUT_SETTINGS, Sweep
from mdsflow.core.condensed import expand, mean_of_raters
from mdsflow.core.errors import InputError, located
from mdsflow.core.limits import OBJECTS, require_memory
from mdsflow.core.types import Combine
from mdsflow.distances.checks import require_varied
from mdsflow.distances.convert import source_of
from mdsflow.distances.stacks import StackSource
from mdsflow.results.schema import words

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from mdsflow.api.keywords import ReadKeywords
    from mdsflow.inputs.arrays import Data

_BYTES_A_CELL = 12  # the square, and half as much for the pairs


@takes(INPUT_SETTINGS)
def read(
    path: "str | Path | Sequence[str | Path] | Data",
    kind: str | None = None,
    distance: str | None = None,
    objects: str | None = None,
    *,
    metadata: "str | Path | pd.DataFrame | None" = None,
    combine: Combine | None = None,
    **settings: Unpack["ReadKeywords"],
) -> "xr.DataArray":
    """Return dissimilarities as a square, labelled array, with NaN for missing pairs.

    Its attribute `summary` says how the data were read.

    Parameters
    ----------
    path
        A data file. Or a matrix or a table in memory, in any form that `sweep` takes.
    metadata
        A file or a DataFrame of variables about the objects, joined by label, for `where` to choose by.
    combine
        Of several raters, `mean` gives their mean matrix, as when it is unset. `indscal` keeps them apart, in an
        array over rater, object and other that `sweep` takes. With either, the files of a glob or a list, or a
        workbook's sheets, are the raters.
    **settings
        `kind`, `distance`, `objects` and every other key of the YAML file's `input` section.

    Examples
    --------
    >>> mdsflow.read("configs/data/survey.csv", distance="braycurtis").shape
    (40, 40)
    >>> mdsflow.read([[0, 0], [3, 0], [0, 4]], distance="euclidean")[2].values.tolist()
    [4.0, 5.0, 0.0]
    """
    arguments = {"kind": kind, "distance": distance, "objects": objects, **settings}
    combine = from_arguments(Sweep, {"combine": combine}).combine
    paths = _paths_in(path)
    if not paths:
        given = replace(input_of(IN_MEMORY, arguments), is_stack=combine is not None)
        return _as_array(prepare_in_memory(cast("Data", path), given, metadata), combine)
    if combine:
        files = dict.fromkeys(file for each in paths for file in matching_files(values.path(each), Path()))
        (given,) = stacked([input_of(file, arguments) for file in files])
    elif len(paths) > 1:
        raise InputError("several files are read as one only if they are raters'. Set `combine`, or read each alone.")
    else:
        given = input_of(paths[0], arguments)
    prepared = prepare_file(given, metadata)
    with located(given.path):
        return _as_array(prepared, combine)


def _paths_in(data: object) -> list[str | Path]:
    """Return the files that an argument names, which are none if it holds data."""
    items = data if isinstance(data, list | tuple) else [data]
    paths = [item for item in items if isinstance(item, str | Path)]
    return paths if len(paths) == len(items) else []


def _as_array(prepared: Prepared, combine: Combine | None) -> "xr.DataArray":
    import xarray as xr

    parsed, _, settings, understood = prepared
    n = len(parsed.labels)
    if n > OBJECTS:
        raise InputError(
            f"there are {n:,} objects, and the limit is {OBJECTS:,} for a matrix of all pairs. "
            "To map them, give the table itself to `mdsflow.run` or `mdsflow.sweep`, with its `distance`."
        )
    source = source_of(parsed, settings)
    delta = source.stack if isinstance(source, StackSource) else source.all_pairs().delta
    if parsed.kind == "dissimilarities" and settings.negatives == "keep" and not settings.stepacross:
        delta = np.asarray(parsed.values)  # without the constant that a fit adds
    require_varied(delta.ravel())
    require_memory(_BYTES_A_CELL * n * n, f"The square matrix of {n:,} objects")
    coords = {"object": words(parsed.labels), "other": words(parsed.labels)}
    if combine == "indscal":
        coords = {"rater": words(parsed.raters)} | coords
        squares = np.stack([expand(own, n) for own in delta])
    else:
        squares = expand(mean_of_raters(delta) if parsed.raters else delta, n)
    return xr.DataArray(squares, coords, tuple(coords), "dissimilarity", {"summary": understood})
