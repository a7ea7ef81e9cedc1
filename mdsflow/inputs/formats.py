"""Which reader a file goes to. A new format is one reader and one entry in `_READERS`."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import expand
from mdsflow.core.errors import InputError
from mdsflow.core.limits import require_memory
from mdsflow.inputs import workbook
from mdsflow.inputs.biom import read_biom
from mdsflow.inputs.files import Opener, archive_of, lines_of, opener_of
from mdsflow.inputs.frame import numbered
from mdsflow.inputs.grid import Grid, TextGrid
from mdsflow.inputs.matrix import read_matrix
from mdsflow.inputs.pairlist import looks_like_pairs, read_pairs
from mdsflow.inputs.phylip import declared_size, read_phylip
from mdsflow.inputs.shapes import TABLE_HINT, Square, Table
from mdsflow.inputs.table import read_table
from mdsflow.inputs.tidy import objects_of_condensed


def read_file(settings: Input) -> Square | Table:
    """Read a file by its suffix. Text that has none of these suffixes is told by its content."""
    suffix = Path(settings.path.name.lower().removesuffix(".gz")).suffix
    return _READERS.get(suffix, _read_grid)(settings)


def grid_of(settings: Input) -> Grid:
    """Return the cells of a text file or of a workbook's sheet."""
    if settings.path.suffix.lower() in workbook.SUFFIXES:
        return workbook.sheet_grid(settings.path, settings.sheet, settings.decimal)
    return _text_grid(opener_of(settings.path), settings)


def is_table(settings: Input) -> bool:
    """Tell whether the settings ask for a table."""
    return settings.kind == "table" or (settings.kind is None and settings.distance is not None)


def _text_grid(opener: Opener, settings: Input) -> Grid:
    return TextGrid(lines_of(opener, settings.encoding), settings.decimal)


def _read_grid(settings: Input, grid: Grid | None = None) -> Square | Table:
    grid = grid or grid_of(settings)
    if is_table(settings):
        return read_table(grid.rows(), settings)
    if settings.kind == "pairs" or (settings.labels is None and looks_like_pairs(grid)):
        return read_pairs(grid, declared=settings.kind == "pairs")
    if settings.labels is None and (n := declared_size(grid)) is not None:
        return read_phylip(grid, n)
    return read_matrix(grid.rows(), settings)


def _read_plink(settings: Input) -> Square | Table:
    """Read a matrix whose labels are in an id file beside it. mothur's `.dist` has no such file."""
    ids = settings.path.with_name(settings.path.name.removesuffix(".gz") + ".id")
    if not ids.exists():
        return _read_grid(settings)
    rows = [line.split() for line in lines_of(opener_of(ids), settings.encoding)() if line.strip() and line[0] != "#"]
    labels = [row[min(len(row), 2) - 1] for row in rows]
    if len(set(labels)) < len(labels):  # individuals' ids may recur in other families
        labels = ["_".join(row[:2]) for row in rows]
    square = read_matrix(grid_of(settings).rows(), replace(settings, labels="none"))
    if len(labels) != len(square.labels):
        raise InputError(
            f"{ids.name} names {len(labels)} objects, but the matrix has {len(square.labels)}. Is one cut short?"
        )
    return Square(square.values, tuple(labels), layout="PLINK matrix")


def _read_qza(settings: Input) -> Square | Table:
    with archive_of(settings.path) as archive:
        for name in archive.namelist():
            if match := re.fullmatch(r"[^/]+/data/(distance-matrix\.tsv|feature-table\.biom)", name):
                opener: Opener = lambda name=name: archive.open(name)  # type: ignore[misc]  # noqa: E731
                return (
                    read_biom(opener)
                    if match[1].endswith("biom")
                    else _read_grid(settings, _text_grid(opener, settings))
                )
    raise InputError("this QIIME 2 artifact holds neither a distance matrix nor a feature table.")


def _read_npy(settings: Input) -> Square | Table:
    try:
        values = np.lib.format.open_memmap(settings.path, mode="r")
    except (ValueError, TypeError, SyntaxError, OverflowError) as error:
        raise InputError(f"not a whole NumPy array of numbers ({error}). Pickled objects are never read.") from None
    if values.dtype.kind not in "fiub" or values.ndim not in (1, 2):
        raise InputError(
            f"the array is {values.dtype} in {values.ndim} dimensions; real numbers in one or two are needed."
        )
    require_memory(32 * values.size, "Reading it")
    if values.ndim == 1:
        n = objects_of_condensed(values.size)
        return Square(expand(values, n), numbered(n), layout="condensed array")
    if is_table(settings):
        return Table(np.array(values, float), numbered(len(values)), numbered(values.shape[1]))
    if values.shape[0] != values.shape[1]:
        raise InputError(f"not square: {len(values)} rows have {values.shape[1]} values each. {TABLE_HINT}")
    return Square(values, numbered(len(values)))


_READERS: dict[str, Callable[[Input], Square | Table]] = {
    ".biom": lambda settings: read_biom(opener_of(settings.path)),
    ".dist": _read_plink,
    ".mdist": _read_plink,
    ".mibs": _read_plink,
    ".npy": _read_npy,
    ".qza": _read_qza,
}
