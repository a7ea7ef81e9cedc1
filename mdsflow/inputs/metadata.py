"""Metadata, from a file and from a table's own columns, joined to the objects by label."""

from collections.abc import Collection, Mapping, Sequence
from itertools import count, repeat
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.config.settings import Input, Metadata
from mdsflow.core.columns import column_named
from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.core.types import Array, Covariates
from mdsflow.inputs import headings, parquet
from mdsflow.inputs.files import reading
from mdsflow.inputs.formats import grid_of
from mdsflow.inputs.frames import has_default_labels
from mdsflow.inputs.h5ad import read_obs
from mdsflow.inputs.labels import has_duplicates, require_labels
from mdsflow.inputs.metadata_file import MetadataColumn, columns_of_frame, read_columns
from mdsflow.inputs.metadata_types import typed_column

if TYPE_CHECKING:
    import pandas as pd

_NO_ROW = -1  # as an index, it takes the empty cell that is put after a column's last


def read_ahead(settings: Metadata | None, data: Input) -> dict[str, MetadataColumn]:
    """Return a metadata file's columns, before the objects are known. With no file there are none."""
    if settings is None or settings.path is None:
        return {}
    with reading(settings.path):
        return _columns_of_file(settings, data, ())


def labels_in(columns: Mapping[str, MetadataColumn]) -> tuple[str, ...]:
    """Return the cells that may be the metadata's labels, which tell where a table has its objects."""
    if not columns:
        return ()
    first, *others = columns
    headed = [name for name in others if headings.says(name, headings.IDENTIFIERS)]
    distinct = [name for name in headed if not has_duplicates(columns[name].cells)]
    return tuple(cell for name in [first, *distinct] for cell in columns[name].cells if cell)


def labels_in_frame(frame: "pd.DataFrame") -> tuple[str, ...]:
    """Return a DataFrame's index or, if that only counts its rows, its first column."""
    if has_default_labels(frame.index):
        return tuple(map(str, frame.iloc[:, :1].to_numpy().ravel()))
    return tuple(map(str, frame.index))


def join_metadata(
    settings: Metadata | None,
    labels: Sequence[str],
    data: Input | None,
    own: Mapping[str, list[str]],
    own_labels: Sequence[str],
    own_categories: Collection[str] = (),
    ahead: Mapping[str, MetadataColumn] | None = None,
) -> Covariates | None:
    """Join the metadata file, if any, and a table's own columns to these objects. Return None if there are neither.

    `own` has a cell for each of `own_labels`. Of two columns with one name, the file's is taken. The file is
    taken to have any encoding and decimal mark that are stated for the `data`. `ahead` is what `read_ahead` gave.
    """
    settings = settings or Metadata()
    typed = {
        name: MetadataColumn(cells, "categorical" if name in own_categories else "") for name, cells in own.items()
    }
    own_columns = _at_rows(typed, _rows_of(labels, own_labels), len(own_labels)) if typed else {}
    if settings.path is not None:
        with reading(settings.path):
            like_comments = {label for label in labels if label.startswith("#")}
            columns = dict(ahead) if ahead and not like_comments else _columns_of_file(settings, data, like_comments)
            row_labels = columns.pop(_label_column(columns, labels)).cells
            return _join(labels, columns, row_labels, settings, own_columns)
    if own_columns:
        return _covariates(own_columns, settings)
    if settings != Metadata():
        raise InputError("`metadata` needs a `path`, since the data have no columns of metadata.")
    return None


def read_metadata(settings: Metadata, labels: Sequence[str], data: Input | None = None) -> Covariates:
    """Read a file with a column of labels. QIIME 2's comments and directives are honoured."""
    covariates = join_metadata(settings, labels, data, {}, ())
    if covariates is None:
        raise InputError("`metadata` needs a `path`.")
    return covariates


def covariates_of(frame: "pd.DataFrame", labels: Sequence[str], color: str | None, strata: str | None) -> Covariates:
    """Join a DataFrame by its index. Columns that are not numeric there are categories."""
    columns = columns_of_frame(frame.reset_index(drop=True))
    row_labels = [str(label) for label in frame.index]
    return _join(labels, columns, row_labels, Metadata(color=color, strata=strata), {})


def _columns_of_file(settings: Metadata, data: Input | None, labels: Collection[str]) -> dict[str, MetadataColumn]:
    assert settings.path is not None
    if settings.path.suffix.lower() in parquet.SUFFIXES:
        return columns_of_frame(parquet.read_parquet(settings.path))
    if settings.path.suffix.lower() == ".h5ad":
        return columns_of_frame(read_obs(settings.path))
    source = Input(
        path=settings.path,
        sheet=settings.sheet,
        encoding=data.encoding if data else None,
        decimal=data.decimal if data else None,
    )
    return read_columns(grid_of(source), labels)


def _label_column(columns: dict[str, MetadataColumn], labels: Sequence[str]) -> str:
    """Return the first column if it holds any object's label, and otherwise the one that holds most."""
    first = next(iter(columns))
    if columns[first].cells and columns[first].cells[0] in labels:  # as is usual, and then no set need be built
        return first
    known = set(labels)
    if not known.isdisjoint(columns[first].cells):
        return first
    return max(columns, key=lambda name: len(known.intersection(columns[name].cells)))


def _rows_of(labels: Sequence[str], row_labels: Sequence[str]) -> Array:
    """Return each label's row, or `_NO_ROW`."""
    if tuple(labels) == tuple(row_labels):
        return np.arange(len(labels))
    row_of = dict(zip(row_labels, count()))
    return np.fromiter(map(row_of.get, labels, repeat(_NO_ROW)), int, len(labels))


def _at_rows(columns: dict[str, MetadataColumn], rows: Array, height: int) -> dict[str, MetadataColumn]:
    """Return these of the columns' `height` rows."""
    if np.array_equal(rows, np.arange(height)):
        return dict(columns)
    return {
        name: column._replace(cells=np.array([*column.cells, ""], object)[rows].tolist())
        for name, column in columns.items()
    }


def _join(
    labels: Sequence[str],
    columns: dict[str, MetadataColumn],
    row_labels: Sequence[str],
    settings: Metadata,
    own: dict[str, MetadataColumn],
) -> Covariates:
    """Join columns by their rows' labels, and add the table's own, which are in the objects' order already."""
    rows = _rows_of(labels, row_labels)
    if (rows == _NO_ROW).all():
        raise InputError(f"none of its labels ({quoted(row_labels, 3)}) is among the objects ({quoted(labels, 3)}).")
    require_labels([label for label in row_labels if label])
    if not columns:
        raise InputError("it has labels but no variables.")

    remarks = []
    absent = [labels[place] for place in np.flatnonzero(rows == _NO_ROW).tolist()]
    if absent:
        remarks.append(f"The metadata have no row for {quoted(absent)}.")
    is_used = np.isin(np.arange(len(row_labels)), rows)
    unused = sorted({row_labels[row] for row in np.flatnonzero(~is_used).tolist()})
    if unused:
        remarks.append(f"The metadata's rows for {quoted(unused)} match no object.")
    joined = _at_rows(columns, rows, len(row_labels))
    for name, column in own.items():
        joined.setdefault(name, column)
    covariates = _covariates(joined, settings)
    return covariates._replace(unmatched_objects=tuple(absent), remarks=(*remarks, *covariates.remarks))


def _covariates(columns: dict[str, MetadataColumn], settings: Metadata) -> Covariates:
    """Tell numbers from categories, and empty the cells that are missing."""
    categories = [_find_column("categories", name, columns) for name in settings.categories]
    color = _find_column("color", settings.color, columns) if settings.color else None
    strata = _find_column("strata", settings.strata, columns) if settings.strata else None

    typed = {
        name: typed_column(name, column, is_category=name in categories, is_strata=name == strata)
        for name, column in columns.items()
    }
    numeric = tuple(name for name, column in typed.items() if column.is_numeric)
    remarks = tuple(column.remark for column in typed.values() if column.remark)
    return Covariates({name: column.cells for name, column in typed.items()}, numeric, (), color, strata, remarks)


def _find_column(setting: str, name: str, columns: Collection[str]) -> str:
    """Return the column that a setting names, whatever its case."""
    column = column_named(name, columns)
    if column is not None:
        return column
    raise InputError(f"`{setting}` names {quoted([name])}, which is not a column. {suggestion(name, columns)}")
