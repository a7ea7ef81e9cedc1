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
from mdsflow.inputs.tidy import require_labels

_GAPS = MISSING - {"None", "none", "NONE"}  # which is a common level of a treatment


def read_metadata(settings: Metadata, labels: Sequence[str], data: Input | None = None) -> Covariates:
    """Read a table whose first column holds labels. QIIME 2's comments and column types are honoured."""
    with reading(settings.path):
        given = {"encoding": data.encoding, "decimal": data.decimal} if data else {}
        grid = grid_of(Input(path=settings.path, sheet=settings.sheet, **given))  # type: ignore[arg-type]
        records = list(grid.records())
        records = records[title_count([row_of(*record, grid.decimal, keep=False) for record in grid.head]) :]
        header, wanted = records[0][1], set(labels)
        types = next((cells for _, cells in records if cells[0].lower() == "#q2:types"), [])
        body = [(line, cells) for line, cells in records[1:] if cells[0] in wanted or not cells[0].startswith("#")]
        if not body:
            raise InputError("there are no rows under the header.")
        if (
            header[0]
            and len(header) == usual(len(cells) for _, cells in body) - 1
            and any(cells[-1] for _, cells in body)
        ):
            header = ["", *header]  # R's write.table gives the labels no heading
        for line, cells in body:
            if any(cells[len(header) :]):
                raise InputError(f"line {line} ({quoted(cells[:1])}) has more cells than the header.")
        columns = {}
        for place, name in enumerate(header[1:], 1):
            cells = [row[place] if place < len(row) else "" for _, row in body]
            if name in columns:
                raise InputError(f"the column {quoted([name])} is there twice.")
            if name or any(cells):
                columns[name or f"column {place + 1}"] = cells
        categorical = [name for name, kind in zip(header, types, strict=False) if kind.lower() == "categorical"]
        categorical += [_column("categories", name, columns) for name in settings.categories]
        return _joined(
            labels, [cells[0] for _, cells in body], columns, categorical, grid.decimal, settings.color, settings.strata
        )


def covariates_of(frame: Any, labels: Sequence[str], color: str | None, strata: str | None) -> Covariates:
    """Join a DataFrame by its index. Columns that are not numeric there are categories."""
    text = frame.astype(object).where(frame.notna(), "")
    columns = {str(name): [str(cell) for cell in text[name]] for name in frame.columns}
    categorical = [str(name) for name in frame.columns if frame[name].dtype.kind not in "fiu"]
    return _joined(labels, [str(label) for label in frame.index], columns, categorical, ".", color, strata)


def _joined(
    labels: Sequence[str],
    rows: list[str],
    columns: dict[str, list[str]],
    categorical: Sequence[str],
    decimal: str | None,
    color: str | None,
    strata: str | None,
) -> Covariates:
    require_labels(rows)
    row = {label: place for place, label in enumerate(rows)}
    if not row.keys() & set(labels):
        raise InputError(
            f"none of its labels ({quoted(rows, 3)}) is among the objects ({quoted(labels, 3)}). "
            "The labels belong in the first column."
        )
    if not columns:
        raise InputError("it has labels but no variables.")
    color, strata = color and _column("color", color, columns), strata and _column("strata", strata, columns)
    joined, numeric = {}, []
    for name, cells in columns.items():
        joined[name] = ["" if label not in row or cells[row[label]] in _GAPS else cells[row[label]] for label in labels]
        numbers = [number(cell, decimal) if cell[-1:].isdigit() else None for cell in joined[name] if cell]
        if (
            name not in (*categorical, strata)
            and numbers
            and all(value is not None and math.isfinite(value) for value in numbers)
        ):
            numeric.append(name)
            joined[name] = [repr(number(cell, decimal)).removesuffix(".0") if cell else "" for cell in joined[name]]

    absent, unused = tuple(label for label in labels if label not in row), tuple(sorted(row.keys() - set(labels)))
    return Covariates(joined, tuple(numeric), absent, unused, color, strata)


def _column(key: str, name: str, columns: Collection[str]) -> str:
    """Return the column that a setting names, whatever its case."""
    for found in name, *(other for other in columns if other.lower() == name.lower()):
        if found in columns:
            return found
    raise InputError(f"`{key}` names {quoted([name])}, which is not a column. {suggestion(name, columns)}")
