"""Which reader a file goes to. A new format is one reader and one entry in `_READERS` or `_TEXT_READERS`."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import expand
from mdsflow.core.errors import InputError
from mdsflow.core.limits import require_memory
from mdsflow.inputs import parquet, plink, workbook
from mdsflow.inputs.annotated_matrix import read_annotated_matrix
from mdsflow.inputs.biom import read_biom
from mdsflow.inputs.cells import is_word, parse_row
from mdsflow.inputs.delimited import TextGrid
from mdsflow.inputs.emboss import read_distmat
from mdsflow.inputs.files import Lines, Opener, archive_of, decoding, lines_of, opener_in_memory, opener_of
from mdsflow.inputs.frames import categories_of, grid_of_frame, raw_table_of_frame, square_of_frame
from mdsflow.inputs.grid import Grid
from mdsflow.inputs.guesses import GUESS_TABLE, TABLE_HINT, SettingNeededError, not_square
from mdsflow.inputs.h5ad import read_h5ad
from mdsflow.inputs.identities import as_identities
from mdsflow.inputs.labels import numbered, require_labels
from mdsflow.inputs.layout import count_titles
from mdsflow.inputs.mapped import square_to_map
from mdsflow.inputs.matrix import read_matrix
from mdsflow.inputs.mega import read_mega
from mdsflow.inputs.misplaced import asks_for_table, in_fixed_layout, refuse_layer
from mdsflow.inputs.nexus import read_nexus
from mdsflow.inputs.orientation import NOTHING_KNOWN, KnownLabels
from mdsflow.inputs.pair_columns import asks_for_pairs, find_pair_columns
from mdsflow.inputs.pairlist import read_pairs
from mdsflow.inputs.parsing import objects_of_condensed
from mdsflow.inputs.phylip import declared_size, read_phylip
from mdsflow.inputs.rater_rows import read_unnamed_rater_rows
from mdsflow.inputs.shapes import Content, Square, Table
from mdsflow.inputs.sparse import read_npz
from mdsflow.inputs.stack_arrays import stack_of_array
from mdsflow.inputs.stack_grids import may_be_rater_rows, read_with_rater_column, read_without_rater_column
from mdsflow.inputs.table import picked_from, read_table
from mdsflow.inputs.table_layout import raw_table_of

if TYPE_CHECKING:
    import pandas as pd

_NPY_BYTES_PER_VALUE = 32  # four copies in double precision, while it is checked and condensed


def read_file(settings: Input, known: KnownLabels = NOTHING_KNOWN) -> Content:
    """Read a file by its suffix. Text that has none of these suffixes is told by its content."""
    suffix = Path(settings.path.name.lower().removesuffix(".gz")).suffix
    if suffix != ".h5ad":
        refuse_layer(settings)
    if suffix in parquet.SUFFIXES:
        return _read_parquet(settings, known)
    if suffix in _READERS:
        return in_fixed_layout(_READERS[suffix](settings), settings)
    if suffix in plink.SUFFIXES and plink.id_file_of(settings.path).exists():  # mothur's `.dist` has none
        return in_fixed_layout(plink.read_plink(grid_of(settings), settings), settings)
    if suffix in workbook.SUFFIXES:
        return read_grid(grid_of(settings), settings, known)
    return _read_text(opener_of(settings.path), settings, known)


def read_frame_table(frame: "pd.DataFrame", settings: Input, known: KnownLabels) -> Table:
    """Read a DataFrame as a table whose columns are to be given roles."""
    return read_table(raw_table_of_frame(frame), settings, known)._replace(categories=categories_of(frame))


def grid_of(settings: Input) -> Grid:
    """Return the cells of a text file or of a workbook's sheet."""
    if settings.path.suffix.lower() in workbook.SUFFIXES:
        return workbook.sheet_grid(settings.path, settings.sheet, settings.decimal)
    return TextGrid(lines_of(opener_of(settings.path), settings.encoding), settings.decimal)


def read_grid(grid: Grid, settings: Input, known: KnownLabels = NOTHING_KNOWN) -> Content:
    """Read cells as a table if the settings ask for one, and otherwise as one rater's pairs or as several raters'."""
    if asks_for_table(settings):
        return read_table(raw_table_of(grid, settings), settings, known)
    if stack := read_with_rater_column(grid, settings):
        return stack
    try:
        square = _read_square(grid, settings)
    except InputError:
        if stack := read_without_rater_column(grid, settings):
            return stack
        raise
    if may_be_rater_rows(square, settings):
        with suppress(InputError):
            return read_unnamed_rater_rows(grid, settings) or square
    return square


def _read_square(grid: Grid, settings: Input) -> Square:
    """Read cells as a list of pairs or as a matrix."""
    is_declared_pairs = asks_for_pairs(settings)
    if settings.labels is None and not is_declared_pairs:  # `labels` describes a plain matrix
        n = declared_size(grid)
        if n is not None:
            return as_identities(read_phylip(grid, n), settings.path)
    if settings.labels is None or is_declared_pairs:
        columns = find_pair_columns(grid, settings)
        if columns is not None:
            return as_identities(read_pairs(grid, columns, settings), settings.path)
    try:
        square = read_matrix(grid.rows(), settings)
        require_labels(square.labels)
    except InputError as error:
        if annotated := read_annotated_matrix(grid, settings):
            return annotated
        if isinstance(error, SettingNeededError) or not _is_headed_like_table(grid):
            raise
        raise SettingNeededError(f"as a matrix, {error} {TABLE_HINT}", GUESS_TABLE) from None
    return square


def _is_headed_like_table(grid: Grid) -> bool:
    """Tell whether the first row under any titles holds words, none of which labels a row."""
    titles = count_titles([parse_row(line, cells, grid.decimal, keep_cells=True) for line, cells in grid.head])
    (_, header), *body = grid.head[titles:]
    names = set(header[1:]) - {""}
    return len(names) > 1 and all(is_word(name, None) for name in names) and names.isdisjoint(row[0] for _, row in body)


def _read_text(opener: Opener, settings: Input, known: KnownLabels = NOTHING_KNOWN) -> Content:
    lines = lines_of(opener, settings.encoding)
    opening = "\n".join(islice(filter(None, map(str.strip, lines())), 2))
    for signature, reader in _TEXT_READERS.items():
        if re.match(signature, opening, re.IGNORECASE):
            return in_fixed_layout(reader(lines), settings)
    return read_grid(TextGrid(lines, settings.decimal), settings, known)


def _read_biom(settings: Input) -> Table:
    return picked_from(read_biom(opener_of(settings.path)), settings)


def _read_qza(settings: Input) -> Content:
    with archive_of(settings.path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"[^/]+/data/feature-table\.biom", name):
                return picked_from(read_biom(opener_in_memory(archive.read(name))), settings)
            if re.fullmatch(r"[^/]+/data/distance-matrix\.tsv", name):
                return _read_text(opener_in_memory(archive.read(name)), settings)
    raise InputError("this QIIME 2 artifact holds neither a distance matrix nor a feature table.")


def _read_parquet(settings: Input, known: KnownLabels) -> Content:
    """Read a table, a matrix or a list of pairs. Only the last, and a matrix among other columns, go through text."""
    frame = parquet.read_parquet(settings.path)
    if asks_for_table(settings):
        return read_frame_table(frame, settings, known)
    if not asks_for_pairs(settings) and (square := square_of_frame(frame)) and not may_be_rater_rows(square, settings):
        return in_fixed_layout(square, settings)
    return read_frame_cells(frame, settings)


def read_frame_cells(frame: "pd.DataFrame", settings: Input) -> Content:
    """Read a DataFrame that is no table as text. One that is too long for a matrix is refused by its top rows."""
    grid = grid_of_frame(frame)
    if stack := read_with_rater_column(grid, settings):
        return stack
    rows, columns = frame.shape
    if rows > columns + 1 and find_pair_columns(grid, settings) is None:
        if stack := read_without_rater_column(grid, settings):
            return stack
        raise not_square(rows, columns)
    return read_grid(grid, settings)


def _read_npy(settings: Input) -> Content:
    with decoding("a whole NumPy array of numbers", "Pickled objects are never read."):
        values = np.lib.format.open_memmap(settings.path, mode="r")
    if values.dtype.kind not in "fiub" or values.ndim not in (1, 2, 3):
        raise InputError(
            f"the array is {values.dtype} in {values.ndim} dimensions; real numbers in one to three are needed."
        )
    if values.ndim == 3:
        return stack_of_array(values)
    if not asks_for_table(settings) and (square := square_to_map(values)):
        return square
    require_memory(_NPY_BYTES_PER_VALUE * values.size, "Reading it")
    if values.ndim == 1:
        n = objects_of_condensed(values.size)
        return Square(expand(values, n), numbered(n), layout="condensed array")
    rows, columns = values.shape
    if asks_for_table(settings):
        return picked_from(Table(np.array(values, float), numbered(rows), numbered(columns)), settings)
    if rows != columns:
        raise not_square(rows, columns)
    return Square(values, numbered(rows))


_TEXT_READERS: dict[str, Callable[[Lines], Square]] = {  # by how the first two lines open
    r"#nexus\b": read_nexus,
    r"#mega\b": read_mega,
    r"distance matrix\n-{15}$": read_distmat,
}
_READERS: dict[str, Callable[[Input], Content]] = {
    ".biom": _read_biom,
    ".h5ad": read_h5ad,
    ".npy": _read_npy,
    ".npz": read_npz,
    ".qza": _read_qza,
}
