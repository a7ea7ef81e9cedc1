"""A result as tidy tables."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.records import TermRow, TestsSummary
from mdsflow.core.types import Array
from mdsflow.results.regions import covariances, region_dimensions, region_radii
from mdsflow.results.schema import GROUP_TESTS
from mdsflow.results.stacks import is_indscal, is_stack
from mdsflow.results.summary import summary_of
from mdsflow.results.variables import all_labels, best_maps, labels_of, whole_map

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_PAIR_COLUMNS = ("first", "second", "dissimilarity", "distance", "disparity")


def map_frame(points: Array, labels: Sequence[str], index: str = "object") -> "pd.DataFrame":
    """Return coordinates with their labels."""
    import pandas as pd

    axes = [f"MDS{axis + 1}" for axis in range(points.shape[1])]
    return pd.DataFrame(points, pd.Index(labels, name=index), axes)


def tables_of(result: "xr.Dataset", t: int) -> "dict[str, pd.DataFrame]":
    """Return the tables of the best map in t dimensions. With t = 0 those of the map have no rows."""
    import pandas as pd

    tables = {
        "coordinates": _coordinates_frame(result, t),
        "scree": pd.DataFrame(summary_of(result)["scree"]).set_index("dimensions"),
        "object_stress": _object_stress_frame(result, t),
    }
    if "metadata" in result:
        tables["variables"] = variables_frame(result, t).assign(method="envfit") if t else _empty_frame("variable")
    if "species_position" in result:
        tables["species"] = _species_frame(result, t)
    if t in region_dimensions(result):
        tables["regions"] = _regions_frame(result, t)
    if is_stack(result):
        tables["raters"] = raters_frame(result, t) if t else _empty_frame("rater", ["stress"])
    if "target_place" in result:
        tables["target_places"] = _target_frame(result, t)
    if "worst_first" in result:
        tables["worst_pairs"] = worst_pairs_frame(result, t) if t else _empty_frame("first", _PAIR_COLUMNS[1:])
    return tables | {name: frame.set_index("term") for name, frame in tests_tables(result).items()}


def tests_tables(result: "xr.Dataset") -> "dict[str, pd.DataFrame]":
    """Return the tables of the tests of groups that a result has. Each opens with the column `term`."""
    import pandas as pd

    columns: dict[str, dict[str, list[object]]] = {}
    for variable in GROUP_TESTS:
        if variable in result:
            test, _, column = variable.partition("_")
            columns.setdefault(test, {})[column] = result[variable].to_numpy().tolist()
    return {test: pd.DataFrame(own) for test, own in columns.items()}


def tests_summary(result: "xr.Dataset") -> TestsSummary | None:
    """Return the terms of a result's PERMANOVA, each with its test of dispersion, if tests were asked of it."""
    if "test_by" not in result.attrs:
        return None
    tables = {name: frame.to_dict("records") for name, frame in tests_tables(result).items()}
    dispersion_p = {row["term"]: row["p"] for row in tables.get("dispersion", [])}
    terms = [
        TermRow(
            term=row["term"],
            df=row["df"],
            r2=row["r2"],
            F=_finite(row["F"]),
            p=_finite(row["p"]),
            dispersion_p=_finite(dispersion_p.get(row["term"], math.nan)),
        )
        for row in tables.get("permanova", [])[:-2]  # the last two are the residual and the total
    ]
    attrs = result.attrs
    return TestsSummary(
        by=attrs["test_by"], permutations=attrs["test_permutations"], terms=terms, remarks=list(attrs["test_remarks"])
    )


def worst_pairs_frame(result: "xr.Dataset", t: int) -> "pd.DataFrame":
    """Return the pairs that add most to the stress of the best map in t dimensions, worst first."""
    import pandas as pd

    columns = {name: result[f"worst_{name}"].sel(dimensions=t).to_numpy().tolist() for name in _PAIR_COLUMNS}
    return pd.DataFrame(columns).set_index("first")


def raters_frame(result: "xr.Dataset", t: int) -> "pd.DataFrame":
    """Return each rater's stress against the best map in t dimensions, and under INDSCAL their weight on each axis."""
    import pandas as pd

    columns = {"stress": result["rater_stress"].sel(dimensions=t).to_numpy()}
    if is_indscal(result):
        weights = result["rater_weight"].sel(dimensions=t).to_numpy()
        columns |= {f"weight{axis + 1}": weights[:, axis] for axis in range(t)}
    return pd.DataFrame(columns, pd.Index(labels_of(result, "rater"), name="rater"))


def variables_frame(result: "xr.Dataset", t: int) -> "pd.DataFrame":
    """Return a row for each number (its direction) and for each category (its centroid), with envfit's r² and p.

    A collapsed map has none.
    """
    import pandas as pd

    fit = result.sel(dimensions=t)
    names = labels_of(result, "variable")
    numeric = np.flatnonzero(fit["variable_is_numeric"].to_numpy())
    directions = fit["variable_direction"].to_numpy()[numeric, :t]
    parts = [map_frame(directions, [names[index] for index in numeric], "variable").assign(level="")]
    if "level_centroid" in fit:
        centroids = map_frame(fit["level_centroid"].to_numpy()[:, :t], labels_of(fit, "level_variable"), "variable")
        parts.append(centroids.assign(level=labels_of(fit, "level_name")))

    frame = pd.concat(parts)
    variable_of_row = pd.Index(names).get_indexer(frame.index)
    frame["r2"] = fit["variable_r2"].to_numpy()[variable_of_row]
    frame["p"] = fit["variable_p"].to_numpy()[variable_of_row]
    was_fitted = frame["r2"].notna() & (frame.index != (result.attrs["strata"] or None))
    frame = frame[was_fitted & (not fit["collapsed"])]
    return frame[["level", "r2", "p", *frame.columns[:t]]]


def _coordinates_frame(result: "xr.Dataset", t: int) -> "pd.DataFrame":
    if not t:
        return _empty_frame("object")
    return map_frame(whole_map(result, t), all_labels(result))


def _object_stress_frame(result: "xr.Dataset", t: int) -> "pd.DataFrame":
    import pandas as pd

    if not t:
        return _empty_frame("object", ["share"])
    shares = result["object_stress"].sel(dimensions=t).to_numpy()
    frame = pd.DataFrame({"share": shares}, pd.Index(labels_of(result), name="object"))
    return frame.sort_values("share", ascending=False)


def _regions_frame(result: "xr.Dataset", t: int) -> "pd.DataFrame":
    """Return each region's centre, its radius, and the upper triangle of its covariance."""
    covariance = covariances(result, t)
    cells = {f"cov_{a + 1}_{b + 1}": covariance[:, a, b] for a in range(t) for b in range(a, t)}
    return map_frame(best_maps(result)[t], labels_of(result)).assign(radius=region_radii(result, t), **cells)


def _species_frame(result: "xr.Dataset", t: int) -> "pd.DataFrame":
    if not t:
        return _empty_frame("species")
    positions = result["species_position"].sel(dimensions=t).to_numpy()[:, :t]
    return map_frame(positions, labels_of(result, "species"), "species")


def _target_frame(result: "xr.Dataset", t: int) -> "pd.DataFrame":
    """Return the target's places on a turned map, and how far each is from its object."""
    if not t:
        return _empty_frame("object", ["distance"])
    places = map_frame(result["target_place"].sel(dimensions=t).to_numpy()[:, :t], labels_of(result, "target_object"))
    offsets = places - _coordinates_frame(result, t).loc[places.index]
    return places.assign(distance=np.linalg.norm(offsets, axis=1))


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _empty_frame(index: str, columns: Sequence[str] = ()) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(index=pd.Index([], name=index), columns=list(columns), dtype=float)
