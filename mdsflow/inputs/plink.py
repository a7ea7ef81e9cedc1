"""PLINK's matrices, whose labels are in an id file beside them."""

from dataclasses import replace
from pathlib import Path

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError
from mdsflow.inputs.files import lines_of, opener_of
from mdsflow.inputs.grid import Grid
from mdsflow.inputs.labels import has_duplicates
from mdsflow.inputs.matrix import read_matrix
from mdsflow.inputs.shapes import Square

SUFFIXES = (".dist", ".mdist", ".mibs")


def id_file_of(path: Path) -> Path:
    """Return where PLINK puts the labels of a matrix."""
    return path.with_name(path.name.removesuffix(".gz") + ".id")


def read_plink(grid: Grid, settings: Input) -> Square:
    """Return a matrix with the labels of its id file."""
    id_file = id_file_of(settings.path)
    labels = _labels(id_file, settings.encoding)
    square = read_matrix(grid.rows(), replace(settings, labels="none"))
    if len(labels) != len(square.labels):
        raise InputError(
            f"{id_file.name} names {len(labels)} objects, but the matrix has {len(square.labels)}. Is one cut short?"
        )
    return Square(square.values, labels, layout="PLINK matrix")


def _labels(id_file: Path, encoding: str | None) -> tuple[str, ...]:
    """Return the individuals' ids, with their families' in front if they recur. Some files have no families."""
    lines = lines_of(opener_of(id_file), encoding)
    ids = [line.split()[:2] for line in lines() if line.strip() and not line.startswith("#")]
    individuals = tuple(parts[-1] for parts in ids)
    if has_duplicates(individuals):
        return tuple("_".join(parts) for parts in ids)
    return individuals
