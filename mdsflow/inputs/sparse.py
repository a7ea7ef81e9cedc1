"""SciPy's sparse tables and matrices of pairs, in memory and in `.npz`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mdsflow.config.settings import Input
from mdsflow.core import limits
from mdsflow.core.errors import InputError
from mdsflow.inputs.files import archive_of, decoding
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.listed import square_of_cells
from mdsflow.inputs.shapes import Square, Table
from mdsflow.inputs.table import picked_columns

if TYPE_CHECKING:
    from h5py import Dataset
    from scipy.sparse import csr_array, sparray

SPARSE_MATRIX = "sparse matrix"
BYTES_PER_LABEL = 64  # a short string, and its place in a tuple


def read_npz(settings: Input) -> Square | Table:
    """Return the array that `scipy.sparse.save_npz` wrote."""
    from scipy.sparse import load_npz

    with archive_of(settings.path) as archive:
        if "format.npy" not in archive.namelist():
            raise InputError("it holds no sparse table of SciPy's. Save a dense array with `numpy.save`, as .npy.")
        limits.require_memory(sum(member.file_size for member in archive.infolist()), "Its arrays")
    with decoding("a sound sparse table", "Pickled objects are never read."):
        matrix = load_npz(settings.path)
    return sparse_content(matrix, settings)


def sparse_content(matrix: "sparray", settings: Input) -> Square | Table:
    """Return a sparse array as a table, or as a list of pairs if `kind` says that it holds pairs."""
    require_table_of_numbers(matrix, "the sparse array")
    if settings.kind in (None, "table", "long"):
        return _sparse_table(matrix, settings)
    return _sparse_pairs(matrix, settings)


def _sparse_pairs(matrix: "sparray", settings: Input) -> Square:
    """Return the matrix of the cells that are stored, even as 0. Any other is a missing pair."""
    from scipy.sparse import coo_array

    rows, columns = matrix.shape
    if rows != columns:
        raise InputError(
            f"not square: the sparse array is {rows:,} by {columns:,}, and `kind` is {settings.kind}. "
            "If it is a table of objects by variables, name a `distance` instead."
        )
    limits.require_objects(rows, is_table=True)
    _require_sound(matrix)
    cells = coo_array(matrix, dtype=float, copy=True)
    cells.sum_duplicates()  # which is what SciPy means by them
    return square_of_cells(cells.row, cells.col, cells.data, numbered(rows), SPARSE_MATRIX)


def _sparse_table(matrix: "sparray", settings: Input) -> Table:
    """Return a sparse table with its rows and columns numbered. A cell that is not stored is 0."""
    rows, columns = matrix.shape
    limits.require_memory(BYTES_PER_LABEL * (rows + columns), f"A table of {rows:,} by {columns:,}")
    names = numbered(columns)
    picked = picked_columns(names, settings)
    return Table(compressed_rows(matrix, picked), numbered(rows), tuple(names[column] for column in picked))


def require_table_of_numbers(array: "sparray | Dataset", name: str) -> None:
    """Refuse an array, sparse or stored, that is not one of real numbers in two dimensions."""
    if array.dtype.kind not in "fiub" or array.ndim != 2:
        raise InputError(f"{name} is {array.dtype} in {array.ndim} dimensions; real numbers in two are needed.")


def compressed_rows(matrix: "sparray", picked: Sequence[int]) -> "csr_array":
    """Return some columns of a sparse array as `core.tables` holds them. The array itself is not changed."""
    from scipy.sparse import csr_array

    _require_sound(matrix)
    table = csr_array(matrix.astype(float, copy=False))
    if len(picked) < table.shape[1]:
        table = table[:, picked]
    if not (table.has_canonical_format and table.data.all()):
        table = table.copy()
        table.sum_duplicates()
        table.eliminate_zeros()
    return table


def _require_sound(matrix: "sparray") -> None:
    try:
        if hasattr(matrix, "check_format"):  # SciPy's compiled loops trust the indices
            matrix.check_format(full_check=True)
    except ValueError as error:
        raise InputError(f"the sparse table is damaged ({error}).") from None
