"""Matrices and tables that are already in memory: arrays, DataFrames, DataArrays, scikit-bio's."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import expand
from mdsflow.core.errors import InputError, located
from mdsflow.core.limits import require_stack
from mdsflow.core.tables import is_sparse
from mdsflow.core.types import Array, Parsed, Snapshot
from mdsflow.inputs.formats import read_frame_cells, read_frame_table, read_grid
from mdsflow.inputs.frames import frame_of_array, grid_of_frame, has_default_labels
from mdsflow.inputs.guesses import not_square
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.loading import DataFile, initial_for, parse_content, weights_for
from mdsflow.inputs.mapped import square_to_map
from mdsflow.inputs.misplaced import asks_for_table, in_fixed_layout, refuse_layer, require_one_kind
from mdsflow.inputs.orientation import KnownLabels
from mdsflow.inputs.pair_headings import pairs_in
from mdsflow.inputs.parsing import objects_of_condensed, parse_square, parse_table, without_negatives
from mdsflow.inputs.rater_column import headed_column
from mdsflow.inputs.shapes import Content, Square, Stack, Table
from mdsflow.inputs.sparse import sparse_content
from mdsflow.inputs.stack_arrays import stack_of_array
from mdsflow.inputs.stack_parsing import of_rater

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    # pandas, xarray and scikit-bio objects are among these, and keep their labels.
    Data: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]


class Labelled(NamedTuple):
    """The numbers of a foreign object, and the labels that it has."""

    values: Array
    rows: tuple[str, ...]
    columns: tuple[str, ...]


def snapshot_of(
    data: "Data", settings: Input, weights: "Data | None" = None, initial: "Data | None" = None
) -> Snapshot:
    """Return a run's input. Weights and a starting map are matched by label if they have any."""
    return snapshot_for(parsed_of(data, settings).parsed, weights, initial)


def snapshot_for(parsed: Parsed, weights: "Data | None" = None, initial: "Data | None" = None) -> Snapshot:
    """Return values that are parsed already, with the weights and the starting map of their objects."""
    snapshot = Snapshot(parsed)
    if weights is not None:
        with located("weights"):
            snapshot = snapshot._replace(weights=weights_for(_weights(weights, parsed.labels), parsed.labels))
    if initial is not None:
        with located("initial"):
            snapshot = snapshot._replace(initial=initial_for(table_of(initial, parsed.labels), parsed.labels))
    return snapshot


def parsed_of(
    data: "Data", settings: Input, known_labels: Sequence[str] = (), known_variables: Sequence[str] = ()
) -> DataFile:
    """Return the values of a matrix or a table, and what was set aside.

    A DataFrame is read as its file would be. In an array, whose columns have no names, all are data.
    """
    require_one_kind(settings)
    refuse_layer(settings)
    if is_sparse(data):
        return parse_content(in_fixed_layout(sparse_content(data, settings), settings), settings)
    if not asks_for_table(settings) and (square := square_to_map(data)):
        return parse_content(in_fixed_layout(square, settings), settings)
    if holds_matrices(data) or (settings.is_stack and _holds_condensed(data, settings)):
        return parse_content(_stack(data, settings), settings)
    frame = _as_frame(data, settings)
    if frame is not None and asks_for_table(settings):
        known = KnownLabels(frozenset(known_labels), frozenset(known_variables))
        return parse_content(read_frame_table(frame, settings, known), settings)
    if frame is not None:
        return parse_content(read_frame_cells(frame, settings), settings)

    given = unwrap(data)
    if given.values.ndim == 1 and settings == Input(path=settings.path):
        parsed, _ = without_negatives(_condensed(given, ()), settings)  # needs no square, and no copy
        return DataFile(parsed, [f"condensed array of dissimilarities between {len(parsed.labels):,} objects"], {}, {})
    content = _table(given, ()) if asks_for_table(settings) else _square(given, ())
    return parse_content(in_fixed_layout(content, settings), settings)


def holds_matrices(data: Any) -> bool:
    """Tell whether data are an array in three dimensions, or a list or a dict of matrices."""
    if is_sparse(data):
        return False
    if isinstance(data, Mapping):
        return bool(data) and all(map(_is_matrix, data.values()))
    if isinstance(data, list | tuple):
        return bool(data) and all(map(_is_matrix, data))
    return getattr(data, "ndim", None) == 3


def _stack(data: Any, settings: Input) -> Content:
    if getattr(data, "ndim", None) == 3:
        return in_fixed_layout(stack_of_array(unwrap(data).values, _labels_of_each_axis(data)), settings)
    matrices = data if isinstance(data, Mapping) else dict(enumerate(data, 1))
    squares = []
    for rater, matrix in matrices.items():
        with of_rater(str(rater)):
            squares.append(_square_of_rater(matrix, settings))
        require_stack(len(matrices), len(squares[-1].labels))
    return Stack(tuple(map(str, matrices)), squares, "a matrix for each")


def _holds_condensed(data: Any, settings: Input) -> bool:
    """Tell whether a dict may hold a condensed array for each rater, and not a column under each heading."""
    return isinstance(data, Mapping) and bool(data) and not (settings.columns or settings.rater)


def _is_matrix(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and isinstance(item[0], list | tuple | np.ndarray)
    return hasattr(item, "ids") or getattr(item, "ndim", None) == 2


def _square_of_rater(matrix: "Data", settings: Input) -> Square:
    frame = _as_frame(matrix, settings)
    if frame is None:
        content = in_fixed_layout(_square(unwrap(matrix), ()), settings)
    else:
        content = read_grid(grid_of_frame(frame), settings)
    if not isinstance(content, Square):
        raise InputError("one matrix or one list of pairs is needed for each rater.")
    return content


def _as_frame(data: Any, settings: Input) -> "pd.DataFrame | None":
    """Return the data as a DataFrame if its columns are to be given roles."""
    if getattr(data, "ndim", 2) != 2 or hasattr(data, "ids"):
        return None
    names_columns = bool(settings.columns or settings.id) or settings.kind in ("long", "pairs")
    names_columns = names_columns or bool(settings.rater) or _is_headed_as_stack(data, settings)
    if hasattr(data, "dims") and (names_columns or asks_for_table(settings)):
        data = data.to_pandas()
    if not hasattr(data, "iloc"):
        return frame_of_array(data) if names_columns else None
    kinds = {dtype.kind for dtype in data.dtypes}
    if data.empty or "c" in kinds:  # which `unwrap` refuses
        return None
    if asks_for_table(settings):
        is_plain = has_default_labels(data.columns) and kinds <= set("fiub")
    else:
        rows, columns = data.shape
        may_be_list = rows > columns + 1 and not has_default_labels(data.columns)
        is_plain = (kinds <= set("fiub") and not may_be_list) or (rows == columns and _holds_no_words(data))
    frame: pd.DataFrame = data
    return None if is_plain and not names_columns else frame


def _is_headed_as_stack(data: Any, settings: Input) -> bool:
    """Tell whether a DataFrame, even one of numbers alone, may hold raters, since it is no square matrix."""
    if not hasattr(data, "iloc") or asks_for_table(settings) or set(data.index) == set(data.columns):
        return False
    names = [str(name) for name in (*data.index.names, *data.columns)]
    if headed_column(names) is not None:
        return True
    may_be_rows = settings.is_stack or len(data) != data.shape[1] or has_default_labels(data.index)
    return may_be_rows and bool(pairs_in(dict(enumerate(names))))


def _holds_no_words(frame: "pd.DataFrame") -> bool:
    return not any(isinstance(cell, str) for cell in frame.iloc[:, 0])


def table_of(table: "Data", labels: Sequence[str] = ()) -> Parsed:
    """Return a table with a row for each object. Rows with no labels get these, in order."""
    return parse_table(_table(unwrap(table), labels), Input(path=Path())).parsed


def labels_of_axes(data: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the labels of the rows and of the columns, which are empty where the data have none."""
    rows, columns, *_ = _labels_of_each_axis(data)
    return rows, columns


def _labels_of_each_axis(data: Any) -> list[tuple[str, ...]]:
    """Return the labels of three axes or more."""
    axes: list[Iterable[object]] = []
    if hasattr(data, "ids"):  # scikit-bio
        axes = [data.ids, data.ids]
    elif hasattr(data, "dims"):  # xarray
        axes = [data[name].to_numpy() if name in data.coords else () for name in data.dims]
    elif hasattr(data, "iloc"):  # pandas
        axes = [() if has_default_labels(axis) else axis for axis in data.axes]
    return [tuple(map(str, axis)) for axis in [*axes, (), (), ()]]


def unwrap(data: Any) -> Labelled:
    """Return the numbers and the labels of an array, a list, or an object of pandas, xarray or scikit-bio."""
    rows, columns = labels_of_axes(data)
    if hasattr(data, "ids"):
        data = data.data
    try:
        return Labelled(_numbers(data), rows, columns)
    except (TypeError, ValueError) as error:
        raise InputError(f"an array of real numbers is needed ({error}). To read a file, use `mdsflow.read`.") from None


def _numbers(data: Any) -> Array:
    values = np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
    if values.dtype.kind == "c":
        raise TypeError("they are complex")
    if values.dtype.kind in "fiub":
        return values
    return data.to_numpy(float, na_value=np.nan) if hasattr(data, "iloc") else values.astype(float)


def _weights(weights: "Data", labels: Sequence[str]) -> Parsed:
    given = unwrap(weights)
    if given.values.ndim == 1:
        return _condensed(given, labels)
    parsed, _ = parse_square(_square(given, labels), Input(path=Path(), diagonal=True, negatives="keep"))
    return parsed


def _condensed(given: Labelled, labels: Sequence[str]) -> Parsed:
    """Return a condensed array. Only scikit-bio's has labels for its objects, and they stand as its columns."""
    n = objects_of_condensed(given.values.size)
    return Parsed("dissimilarities", given.columns or _positions(n, labels), np.ascontiguousarray(given.values, float))


def _square(given: Labelled, labels: Sequence[str]) -> Square:
    values, rows, columns = given
    if values.ndim == 1:
        condensed = _condensed(given, labels)
        return Square(expand(condensed.values, len(condensed.labels)), condensed.labels, layout="condensed array")
    if values.ndim != 2:
        raise InputError(f"not square: the shape is {values.shape}.")
    if values.shape[0] != values.shape[1]:
        raise not_square(*values.shape)
    return Square(values, rows or columns or _positions(len(values), labels), columns)


def _table(given: Labelled, labels: Sequence[str]) -> Table:
    values = given.values[:, None] if given.values.ndim == 1 else given.values
    if values.ndim != 2:
        raise InputError(f"a table has two dimensions, not {values.ndim}.")
    rows = given.rows or _positions(len(values), labels)
    return Table(np.array(values, float), rows, given.columns or numbered(values.shape[1]))


def _positions(n: int, labels: Sequence[str]) -> tuple[str, ...]:
    if labels and len(labels) != n:
        raise InputError(f"it is for {n} objects, and there are {len(labels)}.")
    return tuple(labels) or numbered(n)
