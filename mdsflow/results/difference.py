"""Which cells differ between two inputs."""

from typing import Any

import numpy as np

from mdsflow.core.condensed import among, objects_at
from mdsflow.core.types import Array, Parsed

_LISTED = 50


def input_difference(old: Parsed, new: Parsed) -> dict[str, Any]:
    """Compare by label. Gives the count of changed cells and the first of them."""
    found: dict[str, Any] = {"cells_changed": None, "cells": []}
    shared: list[Any] = []
    for name, before, after in ("objects", old.labels, new.labels), ("variables", old.columns, new.columns):
        was, now = ({label: place for place, label in enumerate(labels)} for labels in (before, after))
        found[f"{name}_removed"] = [label for label in was if label not in now]
        found[f"{name}_added"] = [label for label in now if label not in was]
        both = [label for label in was if label in now]
        shared.append((both, *(np.array([places[label] for label in both], int) for places in (was, now))))
    (rows, old_rows, new_rows), (columns, old_columns, new_columns) = shared
    if old.kind != new.kind or len(rows) < 2:
        return found

    if old.kind == "table":
        a, b = old.values[np.ix_(old_rows, old_columns)].ravel(), new.values[np.ix_(new_rows, new_columns)].ravel()
    else:
        a, b, columns = among(old.values, old_rows, len(old.labels)), among(new.values, new_rows, len(new.labels)), rows
    changed = np.flatnonzero((a != b) & ~(np.isnan(a) & np.isnan(b)))
    listed = changed[:_LISTED]
    i, j = np.divmod(listed, len(columns) or 1) if old.kind == "table" else objects_at(listed, len(rows))
    cells = zip(i, j, _plain(a[listed]), _plain(b[listed]), strict=True)
    return found | {
        "cells_changed": changed.size,
        "cells": [{"row": rows[row], "column": columns[column], "old": x, "new": y} for row, column, x, y in cells],
    }


def _plain(values: Array) -> list[float | None]:
    return [None if np.isnan(value) else float(value) for value in values]
