"""Metadata, joined to the objects by label."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from mdsflow.config.settings import Input, Metadata
from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.core.types import Covariates
from mdsflow.inputs.cells import MISSING, number, row_of
from mdsflow.inputs.files import reading
from mdsflow.inputs.formats import grid_of
from mdsflow.inputs.frame import title_count, usual
from mdsflow.inputs.grid import Grid
from mdsflow.inputs.tidy import require_labels

_GAPS = MISSING - {"None", "none", "NONE"}  # which is a common level of a treatment


def read_metadata(settings: Metadata, labels: Sequence[str], data: Input | None = None) -> Covariates:
    """Read a table with a column of labels. QIIME 2's comments and column types are honoured."""
    with reading(settings.path):
        encoding, decimal = (data.encoding, data.decimal) if data else (None, None)
        grid = grid_of(Input(path=settings.path, sheet=settings.sheet, encoding=encoding, decimal=decimal))
        columns, categorical = _columns_of(grid, set(labels))
        matches = {name: len(set(labels).intersection(cells)) for name, cells in columns.items()}
        first = next(iter(columns))
        rows = columns.pop(first if matches[first] else max(matches, key=matches.__getitem__))
        categorical += [_column("categories", name, columns) for name in settings.categories]
        return _joined(labels, rows, columns, categorical, grid.decimal, settings.color, settings.strata)


def covariates_of(frame: Any, labels: Sequence[str], color: str | None, strata: str | None) -> Covariates:
    """Join a DataFrame by its index. Columns that are not numeric there are categories."""
    text = frame.astype(object).where(frame.notna(), "")
    columns = {str(name): [str(cell) for cell in text[name]] for name in frame.columns}
    categorical = [str(name) for name in frame.columns if frame[name].dtype.kind not in "fiu"]
    return _joined(labels, [str(label) for label in frame.index], columns, categorical, ".", color, strata)


def _columns_of(grid: Grid, labels: set[str]) -> tuple[dict[str, list[str]], list[str]]:
    """Return each column's cells, and the columns that the file declares to be categories."""
    head = [row_of(*record, grid.decimal, keep=False) for record in grid.head]
    width, titles = max(row.size for row in head), title_count(head)
    # A full line of words is the header, even if another follows it with the units.
    full = (top for top, row in enumerate(head[:titles]) if len(row.words) == width > 1 and row.lead[0] != "#")
    (_, header), *records = list(grid.records())[next(full, titles) :]
    types = next((cells for _, cells in records if cells[0].lower() == "#q2:types"), [])
    body = [(line, cells) for line, cells in records if cells[0] in labels or not cells[0].startswith("#")]
    if not body:
        raise InputError("there are no rows under the header.")
    if header[0] and len(header) == usual(len(cells) for _, cells in body) - 1 and any(cells[-1] for _, cells in body):
        header = ["", *header]  # R's write.table gives the labels no heading
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(f"line {line} ({quoted(cells[:1])}) has more cells than the header.")
    columns = {}
    for place, name in enumerate(header):
        cells = [row[place] if place < len(row) else "" for _, row in body]
        if name in columns:
            raise InputError(f"the column {quoted([name])} is there twice.")
        if name or any(cells):
            columns[name or f"column {place + 1}"] = cells
    return columns, [name for name, kind in zip(header, types, strict=False) if kind.lower() == "categorical"]


def _joined(
    labels: Sequence[str],
    rows: list[str],
    columns: dict[str, list[str]],
    categorical: Sequence[str],
    decimal: str | None,
    color: str | None,
    strata: str | None,
) -> Covariates:
    row = {label: place for place, label in enumerate(rows)}
    if not row.keys() & set(labels):
        raise InputError(f"none of its labels ({quoted(rows, 3)}) is among the objects ({quoted(labels, 3)}).")
    require_labels([label for label in rows if label])
    if not columns:
        raise InputError("it has labels but no variables.")
    color, strata = color and _column("color", color, columns), strata and _column("strata", strata, columns)
    absent, unused = [label for label in labels if label not in row], sorted(row.keys() - set(labels))
    remarks = [f"The metadata have no row for {quoted(absent)}."] * bool(absent)
    remarks += [f"The metadata's rows for {quoted(unused)} match no object."] * bool(unused)

    joined, numeric = {}, []
    for name, column in columns.items():
        joined[name] = cells = [
            "" if label not in row or column[row[label]] in _GAPS else column[row[label]] for label in labels
        ]
        numbers = {cell: _finite(cell, decimal) for cell in set(cells) - {""}}
        words = sorted(cell for cell, value in numbers.items() if value is None)
        # A few words among many different numbers stand for gaps, as "not recorded" does.
        if name not in (*categorical, strata) and numbers and 10 * len(words) <= len(numbers):
            numeric.append(name)
            joined[name] = [
                "" if numbers.get(cell) is None else repr(numbers[cell]).removesuffix(".0") for cell in cells
            ]
            remarks += [f"The metadata's {quoted([name])} holds numbers, so {quoted(words)} counts as missing."] * bool(
                words
            )
    return Covariates(joined, tuple(numeric), tuple(absent), color, strata, tuple(remarks))


def _finite(cell: str, decimal: str | None) -> float | None:
    value = number(cell, decimal) if cell[-1].isdigit() else None
    return value if value is not None and math.isfinite(value) else None


def _column(key: str, name: str, columns: Collection[str]) -> str:
    """Return the column that a setting names, whatever its case."""
    for found in name, *(other for other in columns if other.lower() == name.lower()):
        if found in columns:
            return found
    raise InputError(f"`{key}` names {quoted([name])}, which is not a column. {suggestion(name, columns)}")
