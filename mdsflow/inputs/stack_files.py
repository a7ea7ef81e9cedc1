"""Raters whose matrices are apart: in several files, or on a workbook's sheets."""

from dataclasses import replace
from pathlib import Path

from mdsflow.config.naming import file_words
from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_stack
from mdsflow.inputs import workbook
from mdsflow.inputs.files import reading
from mdsflow.inputs.formats import read_file, read_grid
from mdsflow.inputs.shapes import Content, Square, Stack, Table


def read_stack(settings: Input) -> Content:
    """Read data that are to hold several raters."""
    if not settings.rater_files:
        return _read_sheets_or_file(settings)
    require_stack(len(settings.rater_files), 0)
    names = file_words(str(path.absolute()).removesuffix(".gz") for path in settings.rater_files)
    stack = Stack((), [], f"{len(settings.rater_files):,} files")
    for path in settings.rater_files:
        with reading(_within(path, settings.path)):
            content = _read_sheets_or_file(replace(settings, path=path, rater_files=()))
            stack = _extended(stack, content, names[str(path.absolute()).removesuffix(".gz")])
    return stack


def _within(path: Path, folder: Path) -> Path:
    return path.relative_to(folder) if path.is_relative_to(folder) else path


def _read_sheets_or_file(settings: Input) -> Content:
    if settings.path.suffix.lower() not in workbook.SUFFIXES or settings.sheet is not None:
        return read_file(settings)
    grids = workbook.sheet_grids(settings.path, settings.decimal)
    if len(grids) < 2:
        return read_file(settings)
    stack = Stack((), [], f"{len(grids):,} sheets")
    for sheet, grid in grids.items():
        try:
            stack = _extended(stack, read_grid(grid, settings), sheet)
        except InputError as error:
            raise InputError(
                f"sheet {quoted([sheet])}: {error}\nWith `combine`, each visible sheet is a rater's. "
                "Hide any that is not, or name the one that holds all raters with `sheet`."
            ) from None
    return stack


def _extended(stack: Stack, content: Content, name: str) -> Stack:
    """Add the one rater of a file or a sheet under its name, or the raters that it names itself."""
    if isinstance(content, Table):
        raise InputError("this is a table, and `combine` is for raters' matrices or pairs.")
    if isinstance(content, Square):
        content = Stack((name,), [content], content.layout)
    raters = stack.raters + content.raters
    require_stack(len(raters), len(content.squares[0].labels))
    notes = stack.notes + tuple(f"{note} in {quoted([name])}" for note in content.notes)
    return Stack(raters, [*stack.squares, *content.squares], stack.layout, notes)
