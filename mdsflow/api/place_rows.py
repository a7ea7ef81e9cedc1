"""Reading the objects that are to be placed as rows, from a file or from memory."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import expand, mean_of_raters
from mdsflow.core.errors import InputError, located
from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.tables import dense
from mdsflow.core.types import Array, Parsed
from mdsflow.distances.counts import with_variables
from mdsflow.distances.matching import is_among, missing_from
from mdsflow.inputs.arrays import holds_matrices, labels_of_axes, parsed_of, unwrap
from mdsflow.inputs.loading import DataFile, read_data
from mdsflow.results.origin import recipe_in
from mdsflow.results.variables import all_labels, metadata_columns

if TYPE_CHECKING:
    import xarray as xr

    from mdsflow.inputs.arrays import Data


def rows_to_place(new: "str | Path | Data", given: Input, result: "xr.Dataset", table: Parsed | None) -> DataFile:
    """Return a row for each new object. Its columns are old objects, or variables like those of the map's table."""
    if isinstance(new, str | Path):
        return _made_dense(_rows_of_file(given, result, table))
    with located(given.path):
        if given.rater or holds_matrices(new):
            recipe = recipe_in(result)
            return _rows_of_matrix(parsed_of(new, _as_matrix(given, recipe)), result)
        return _merged_matrix(new, given, result) or _made_dense(_rows_in_memory(new, given, result, table))


def _made_dense(data: DataFile) -> DataFile:
    values = dense(data.parsed.values, "Place fewer objects at a time.")
    return data._replace(parsed=data.parsed._replace(values=values))


def _as_matrix(given: Input, recipe: Input) -> Input:
    """Return the settings that read a matrix, with no conversion. Its kind is the map's unless one is given."""
    kind = given.kind or recipe.kind
    negatives = given.negatives or (None if kind == "similarities" else recipe.negatives)
    return replace(_unconverted(given), kind=kind, negatives=negatives, objects=None)


def _unconverted(given: Input) -> Input:
    return replace(given, distance=None, transform=(), pseudocount=None, similarity=Input.similarity)


def _rows_of_table(read: Callable[..., DataFile], given: Input, result: "xr.Dataset", table: Parsed | None) -> DataFile:
    """Read rows as the map's table was read if they hold its variables. Dissimilarities are read as they are."""
    kind = "long" if given.kind == "long" else "table"
    plain = replace(_unconverted(given), kind=kind, negatives=None, greatest=None, symmetrize=None, diagonal=None)
    of_pairs = replace(plain, blanks=given.blanks or "missing")
    if table is None:
        return read(of_pairs)
    variables = {*table.columns, *dict(table.features)}
    metadata = missing_from(metadata_columns(result), variables)
    known = [*variables, *metadata]
    with suppress(InputError):
        data = read(of_pairs, known_variables=known)
        if variables.isdisjoint(data.parsed.columns) and not set(table.labels).isdisjoint(data.parsed.columns):
            return data
    of_variables = replace(plain, distance=recipe_in(result).distance, blanks=given.blanks or table.blanks)
    return _without_columns(read(of_variables, known_variables=known), metadata)


def _without_columns(data: DataFile, metadata: Sequence[str]) -> DataFile:
    """Drop the columns that are the map's metadata, as `columns` may have made them."""
    kept = ~is_among(data.parsed.columns, metadata)
    if kept.all() or not kept.any():
        return data
    taxonomy = {heading: list(compress(cells, kept)) for heading, cells in data.taxonomy.items()}
    return data._replace(parsed=with_variables(data.parsed, kept), taxonomy=taxonomy)


def _rows_of_file(given: Input, result: "xr.Dataset", table: Parsed | None) -> DataFile:
    """Read a file as a matrix or a list of pairs if it is one that holds old objects, and otherwise as rows."""
    recipe = recipe_in(result)
    labels = all_labels(result)
    if given.kind == "pairs" or given.rater:
        return _rows_of_matrix(read_data(_as_matrix(given, recipe)), result)
    if (given.kind or recipe.kind) != "table":
        matrix = None
        with suppress(InputError):
            matrix = read_data(_as_matrix(given, recipe))
        if matrix and matrix.parsed.kind != "table" and not set(labels).isdisjoint(matrix.parsed.labels):
            return _rows_of_matrix(matrix, result)
    try:
        return _rows_of_table(read_data, given, result, table)
    except InputError as error:
        if recipe.kind == "table" or not given.path.is_file():
            raise
        raise InputError(f"{error}\nIf it is a list of pairs, set `kind: pairs`.") from None


def _rows_of_matrix(data: DataFile, result: "xr.Dataset") -> DataFile:
    """Return the rows of a matrix, or of raters' mean. The old objects' are left out if no pair has two of them."""
    matrix = data.parsed
    values = _mean_of(matrix, recipe_in(result)) if matrix.raters else np.asarray(matrix.values)
    square = expand(values, len(matrix.labels))
    np.fill_diagonal(square, np.nan)
    on_map = set(all_labels(result))
    is_old = np.array([label in on_map for label in matrix.labels])
    kept = np.arange(is_old.size)
    if np.isnan(square[np.ix_(is_old, is_old)]).all():
        kept = np.flatnonzero(~is_old)
    rows = Parsed("table", tuple(matrix.labels[row] for row in kept), square[kept], matrix.labels)
    return data._replace(parsed=rows)


def _mean_of(stack: Parsed, recipe: Input) -> Array:
    if recipe.similarity != "subtract":
        raise InputError(
            f"under `similarity: {recipe.similarity}` each rater is converted before the mean is taken. "
            "Do that with `mdsflow.read` and the map's settings, and place what it returns."
        )
    return mean_of_raters(stack.values)


def _merged_matrix(new: "Data", given: Input, result: "xr.Dataset") -> DataFile | None:
    """Return a square's rows with each pair's two cells merged, if its rows and columns are the same objects.

    With no labels, that is known only of the map's own matrix.
    """
    if not given.symmetrize or given.kind in ("table", "long", "pairs"):
        return None
    values, rows, columns = unwrap(new)
    if values.ndim != 2 or values.shape[0] != values.shape[1] or set(rows) != set(columns):
        return None
    recipe = recipe_in(result)
    data = parsed_of(new, _as_matrix(given, recipe))
    labels = all_labels(result)
    if not rows:
        if fingerprint(data.parsed.values) != result.attrs.get("symmetrized_hash"):
            return None
        data = data._replace(parsed=data.parsed._replace(labels=tuple(labels)))
    return _rows_of_matrix(data, result)


def _rows_in_memory(new: "Data", given: Input, result: "xr.Dataset", table: Parsed | None) -> DataFile:
    """Return the rows of an array or a DataFrame. Columns with no names go by position."""
    data = _rows_of_table(partial(parsed_of, new), given, result, table)
    rows = data.parsed
    row_names, column_names = labels_of_axes(new)
    if given.kind == "long" or (row_names if given.objects == "columns" else column_names):
        return data
    choices = {}
    if given.kind != "table":
        choices["old objects"] = tuple(all_labels(result))
    if table and given.kind in (None, "table"):
        choices["variables"] = tuple(name for name, _ in table.features) or table.columns
    matching = [names for names in choices.values() if len(names) == len(rows.columns)]
    if len(matching) == 1:
        return data._replace(parsed=rows._replace(columns=matching[0]))
    counts = " and ".join(f"{len(names):,} {noun}" for noun, names in choices.items()) or "no variables"
    remedy = "Say which they are with `kind`" if matching else "Label them"
    raise InputError(f"its {len(rows.columns):,} columns have no labels, and the map has {counts}. {remedy}.")
