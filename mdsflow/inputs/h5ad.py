"""AnnData's `.h5ad` files, as anndata has written them since its version 0.7. Observations are the objects."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core import limits
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.extras import require_extra
from mdsflow.core.tables import require_dense_room, stays_sparse
from mdsflow.core.types import Array
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.files import decoding
from mdsflow.inputs.frames import as_text, categories_of
from mdsflow.inputs.guesses import Guess, SettingNeededError
from mdsflow.inputs.shapes import Table
from mdsflow.inputs.sparse import BYTES_PER_LABEL, compressed_rows, require_table_of_numbers
from mdsflow.inputs.table import picked_columns

if TYPE_CHECKING:
    import pandas as pd
    from h5py import Dataset, File, Group
    from scipy.sparse import sparray

    Element: TypeAlias = Dataset | Group  # anndata's word for an array, a table or a column as it is stored

_GROUPS = ("obsm", "layers")  # of the tables beside X
_USUAL_EMBEDDING = "X_pca"
_BLOCK_CELLS = 1 << 22  # of a dense table, read at a time
_BYTES_PER_STORED_VALUE = 28  # of a sparse table: a value and its index as stored, and again as converted
_SPARSE_ENCODINGS = ("csr_matrix", "csc_matrix")
_SPARSE_PARTS = ("data", "indices", "indptr")


def read_h5ad(settings: Input) -> Table:
    """Return X or the table that `layer` names, with `obs` as its metadata."""
    with _opened(settings.path) as file:
        paths = _tables_in(file)
        layer = _chosen(settings.layer, paths)
        element = file[paths[layer]]
        obs = _frame(file["obs"])
        names = _variables(file, paths[layer], layer)
        if _shape(element) != (len(obs), len(names)):
            raise InputError(
                f"{quoted([layer])} has the shape {_shape(element)}, but the file names {len(obs):,} observations "
                f"and {len(names):,} variables."
            )
        picked = picked_columns(names, replace(settings, id=()))
        _require_room(file, paths, layer, len(obs), len(picked))
        values = _values(element, picked, layer)
    metadata = {name: as_text(obs[name]) for name in obs.columns}
    others = [name for name in paths if name != layer]
    unread = f" (`layer` may name {quoted(others)})" if others and settings.layer is None else ""
    return Table(
        values=values,
        rows=_labels(obs, metadata, settings.id),
        columns=tuple(names[column] for column in picked),
        about_rows=metadata,
        categories=categories_of(obs),
        notes=(f"values from {quoted([layer])}{unread}",),
    )


def read_obs(path: Path) -> "pd.DataFrame":
    """Return what a file says about its observations, with their names as the index."""
    with _opened(path) as file:
        return _frame(file["obs"])


@contextmanager
def _opened(path: Path) -> Iterator["File"]:
    h5py = require_extra("h5py", "h5ad", "Reading an .h5ad file")
    path.open("rb").close()  # for the system's own words on a file that is absent or forbidden
    # Many cluster file systems have no locks.
    with decoding("a sound .h5ad file"), h5py.File(path, "r", locking=False) as file:
        if "obs" not in file or "_index" not in file["obs"].attrs:
            raise InputError("it is not as anndata 0.7 or later writes it. Save it again with `write_h5ad`.")
        yield file


def _tables_in(file: "File") -> dict[str, str]:
    """Return each table's path by its name, which is its whole path only where two would share one."""
    paths = [f"{group}/{name}" for group in _GROUPS for name in file.get(group, ())]
    names = ["X", *(path.partition("/")[2] for path in paths)]
    tables = {"X": "X"} if "X" in file and _shape(file["X"]) else {}
    for name, path in zip(names[1:], paths, strict=True):
        tables[name if names.count(name) == 1 else path] = path
    if "raw/X" in file:
        tables["raw/X"] = "raw/X"
    return tables


def _chosen(layer: str | None, paths: dict[str, str]) -> str:
    """Return the name of the table that a name or a path stands for."""
    wanted = layer or "X"
    for name, path in paths.items():
        if wanted in (name, path):
            return name
    if not paths:
        raise InputError("it holds no table: no X, no layer and no embedding.")
    raise SettingNeededError(
        f"it has no table {quoted([wanted])}. Name one of {quoted(paths, len(paths))} with `layer` under `input`.",
        Guess("layer", _USUAL_EMBEDDING if _USUAL_EMBEDDING in paths else next(iter(paths)), "the file has no X"),
    )


def _require_room(file: "File", paths: dict[str, str], layer: str, rows: int, columns: int) -> None:
    """Refuse a table that is too large, and name an embedding that is smaller."""
    smaller = [name for name, path in paths.items() if path.startswith("obsm/") and _shape(file[path])[-1] < columns]
    if not smaller:
        remedy = "Pick fewer variables with `columns`, or add an embedding and name it by `layer`."
        _require_room_for(file[paths[layer]], rows, columns, remedy)
        return
    name = _USUAL_EMBEDDING if _USUAL_EMBEDDING in smaller else max(smaller, key=lambda x: _shape(file[paths[x]])[-1])
    guess = Guess("layer", name, f"{layer} is too large")
    remedy = f"Map an embedding {guess.advice}, or pick fewer variables with `columns`."
    try:
        _require_room_for(file[paths[layer]], rows, columns, remedy)
    except InputError as error:
        raise SettingNeededError(str(error), guess) from None


def _require_room_for(element: "Element", rows: int, columns: int, remedy: str) -> None:
    """Refuse a table that cannot be read, or that will be dense and cannot be worked on."""
    if _encoding(element) in _SPARSE_ENCODINGS:
        stored = element["data"].size
        try:
            limits.require_memory(_BYTES_PER_STORED_VALUE * (stored + element["indptr"].size), "Its stored values")
        except InputError as error:
            raise InputError(f"{error} Map an embedding, named by `layer`, or use a larger machine.") from None
        if stays_sparse(rows, _shape(element)[1], stored):
            return
    require_dense_room(rows, columns, remedy)


def _encoding(element: "Element") -> str:
    return str(element.attrs.get("encoding-type", "array"))


def _shape(element: "Element") -> tuple[int, ...]:
    if _encoding(element) == "dataframe":
        return _length(element), len(element.attrs["column-order"])
    shape = element.shape if hasattr(element, "shape") else element.attrs.get("shape", (0,))
    return tuple(map(int, () if shape is None else shape))


def _variables(file: "File", path: str, layer: str) -> tuple[str, ...]:
    """Return the names of a table's columns. An embedding's are its own name with a number."""
    element = file[path]
    if _encoding(element) == "dataframe":
        return tuple(element.attrs["column-order"])
    if len(_shape(element)) != 2:
        raise InputError(f"{quoted([layer])} has the shape {_shape(element)}, and a table has two dimensions.")
    columns = _shape(element)[1]
    limits.require_memory(BYTES_PER_LABEL * columns, f"The names of {columns:,} variables")
    if path.startswith("obsm/"):
        return tuple(f"{path.removeprefix('obsm/')}_{column + 1}" for column in range(columns))
    return tuple(_index(file["raw/var" if path == "raw/X" else "var"]))


def _values(element: "Element", picked: Sequence[int], layer: str) -> Array:
    """Return some columns of a table in double precision."""
    encoding = _encoding(element)
    if encoding == "dataframe":
        frame = _frame(element).iloc[:, picked]
        if words := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "fiub"]:
            raise InputError(f"{quoted([layer])} has text in {quoted(words)}. Name its numbers with `columns`.")
        return frame.to_numpy(float, na_value=np.nan)
    if encoding in _SPARSE_ENCODINGS:
        return compressed_rows(_sparse(element, layer), picked)
    require_table_of_numbers(element, quoted([layer]))
    rows, columns = element.shape
    chunk_rows = element.chunks[0] if element.chunks else 1  # whole chunks, so that none is unpacked twice
    step = chunk_rows * max(1, _BLOCK_CELLS // max(1, chunk_rows * columns))
    wanted = slice(None) if len(picked) == columns else picked
    values = np.empty((rows, len(picked)))
    for start in range(0, rows, step):
        values[start : start + step] = element[start : start + step][:, wanted]
    return values


def _sparse(element: "Element", layer: str) -> "sparray":
    from scipy.sparse import csc_array, csr_array

    compressed = csr_array if _encoding(element) == "csr_matrix" else csc_array
    matrix = compressed(tuple(element[part][:] for part in _SPARSE_PARTS), shape=_shape(element))
    require_table_of_numbers(matrix, quoted([layer]))
    return matrix


def _labels(obs: "pd.DataFrame", metadata: dict[str, list[str]], ids: Sequence[str]) -> tuple[str, ...]:
    """Return the observations' names, or the columns of `obs` that `id` names. There, `obs_names` are the former."""
    names = obs.index.tolist()
    if not ids:
        return tuple(names)
    columns = {"obs_names": names} | metadata
    cells = list(columns.values())
    parts = [cells[column] for column in Selector(list(columns), has_index=True).select("id", ids)]
    return tuple("_".join(filter(None, row)) for row in zip(*parts, strict=True))


def _length(group: "Group") -> int:
    index = group[group.attrs["_index"]]
    if _encoding(index) == "categorical":
        return len(index["codes"])
    return len(index["values"] if _encoding(index).startswith("nullable") else index)


def _index(group: "Group") -> list[str]:
    import pandas as pd

    return as_text(pd.Series(_column(group[group.attrs["_index"]])))


def _frame(group: "Group") -> "pd.DataFrame":
    import pandas as pd

    rows = _length(group)
    if rows > limits.TABLE_OBJECTS:
        limits.require_objects(rows, is_table=True)
    names = list(group.attrs["column-order"])
    # The cells of a category share their few strings.
    texts = 1 + sum(_encoding(group[name]) != "categorical" for name in names)
    needed = rows * (BYTES_PER_LABEL * texts + 8 * len(names))
    limits.require_memory(needed, f"The {len(names):,} columns of {quoted([group.name.lstrip('/')])}")
    index = pd.Index(_index(group), dtype=object)
    return pd.DataFrame({name: _column(group[name]) for name in names}, index, copy=False)


def _column(element: "Element") -> "Array | pd.api.extensions.ExtensionArray":
    """Return a vector as pandas holds it."""
    import pandas as pd

    encoding = _encoding(element)
    if encoding == "categorical":
        return pd.Categorical.from_codes(element["codes"][:], _column(element["categories"]))
    if "categories" in element.attrs:  # as anndata 0.7 wrote them
        return pd.Categorical.from_codes(element[:], _column(element.file[element.attrs["categories"]]))
    if encoding.startswith("nullable"):
        column = pd.array(_column(element["values"]))
        column[element["mask"][:]] = None
        return column
    if element.dtype.kind in "OS":
        return element.asstr("utf-8")[:]
    return element[:].astype(element.dtype.newbyteorder("="), copy=False)  # pandas takes no other byte order
