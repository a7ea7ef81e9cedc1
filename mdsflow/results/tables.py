"""A result as tidy tables, and those as text that other programs read."""

import csv
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mdsflow.core.types import Array
from mdsflow.results.summary import summary_of
from mdsflow.results.variables import best_maps, labels_of

if TYPE_CHECKING:
    import pandas as pd


def map_frame(points: Array, labels: Sequence[str], index: str = "object") -> "pd.DataFrame":
    """Return coordinates with their labels."""
    import pandas as pd

    return pd.DataFrame(points, pd.Index(labels, name=index), [f"MDS{axis + 1}" for axis in range(points.shape[1])])


def tables_of(result: Any, t: int) -> "dict[str, pd.DataFrame]":
    """Return the tables of the best map in t dimensions. With t = 0 those of the map have no rows."""
    import pandas as pd

    labels = labels_of(result) if t else []
    shares = result["object_stress"].sel(dimensions=t).to_numpy() if t else np.empty(0)
    tables = {
        "coordinates": map_frame(best_maps(result)[t] if t else np.empty((0, 0)), labels),
        "scree": pd.DataFrame(summary_of(result)["scree"]).set_index("dimensions"),
        "object_stress": pd.DataFrame({"share": shares}, pd.Index(labels, name="object")).sort_values(
            "share", ascending=False
        ),
    }
    if "metadata" in result:
        tables["variables"] = variables_frame(result, t) if t else pd.DataFrame(index=pd.Index([], name="variable"))
    if "species_position" in result:
        positions = result["species_position"].sel(dimensions=t).to_numpy()[:, :t] if t else np.empty((0, 0))
        tables["species"] = map_frame(positions, labels_of(result, "species") if t else [], "species")
    return tables


def variables_frame(result: Any, t: int) -> "pd.DataFrame":
    """Return a row for each number (its direction) and for each category (its centroid), with r² and p."""
    import pandas as pd

    fit, names = result.sel(dimensions=t), labels_of(result, "variable")
    numeric = fit["variable_is_numeric"].to_numpy()
    parts = [
        map_frame(
            fit["variable_direction"].to_numpy()[numeric, :t], np.array(names)[numeric].tolist(), "variable"
        ).assign(level="")
    ]
    if "level_centroid" in fit:
        centroids = map_frame(fit["level_centroid"].to_numpy()[:, :t], labels_of(fit, "level_variable"), "variable")
        parts.append(centroids.assign(level=labels_of(fit, "level_name")))
    frame = pd.concat(parts)
    tests = pd.DataFrame({"r2": fit["variable_r2"].to_numpy(), "p": fit["variable_p"].to_numpy()}, names).loc[
        frame.index
    ]
    frame = frame.assign(r2=tests["r2"].to_numpy(), p=tests["p"].to_numpy())
    return frame[["level", "r2", "p", *frame.columns[:t]]]


def as_csv(frame: "pd.DataFrame") -> str:
    """Return a table in which no text can run as a spreadsheet's formula."""
    inert = frame.reset_index().map(lambda cell: _inert(cell) if isinstance(cell, str) else cell)
    return str(inert.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"))


def as_ordination(coordinates: "pd.DataFrame") -> str:
    """Return a map in scikit-bio's ordination format. An axis's eigenvalue is its sum of squares."""
    squares = np.square(coordinates.to_numpy()).sum(axis=0)

    def line(values: Array) -> str:
        return "\t".join(map(repr, values.tolist())) + "\n" * bool(values.size)

    rows = (
        re.sub(r"[\t\r\n]", " ", label) + "\t" + line(row)
        for label, row in zip(coordinates.index, coordinates.to_numpy(), strict=True)
    )
    return "\n".join(
        [
            f"Eigvals\t{squares.size}\n{line(squares)}",
            f"Proportion explained\t{squares.size}\n{line(squares / (squares.sum() or 1))}",
            "Species\t0\t0\n",
            f"Site\t{len(coordinates)}\t{squares.size}\n{''.join(rows)}",
            "Biplot\t0\t0\n",
            "Site constraints\t0\t0\n",
        ]
    )


def _inert(text: str) -> str:
    """Put an apostrophe before text that opens as a formula does. A plain number is left alone."""
    opens_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if opens_formula and not re.fullmatch(r"[-+]\d+\.?\d*", text) else text
