"""What a result keeps of its input, so that new objects can be placed on it with no store at hand."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import pair_count
from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.mapped import is_mapped
from mdsflow.core.pair_list import is_listed
from mdsflow.core.tables import arrays_of
from mdsflow.core.types import Array, Parsed, Snapshot, Tree
from mdsflow.results.schema import declared, words
from mdsflow.results.variables import labels_of, stored_settings

if TYPE_CHECKING:
    import xarray as xr


def with_input(result: "xr.Dataset", snapshot: Snapshot, whole: Parsed | None = None) -> "xr.Dataset":
    """Return a result, which has its settings already, with what placing needs of its input.

    That is a table with its tree and taxa, the top of a scale of similarities, what was done about
    blanks, asymmetry and negative values, and any weights. A matrix is kept only under `stepacross`,
    whose paths run through it. If the snapshot is of a sample, `whole` has the values of all objects.
    """
    parsed = snapshot.parsed
    if snapshot.weights is not None:
        result = result.assign(declared({"pair_weight": snapshot.weights}))
    if parsed.kind == "table":
        if parsed.blanks:
            result = result.assign_attrs(blanks=parsed.blanks)
        result = result.assign(declared(_variables_of(parsed))).assign_coords(column=words(parsed.columns))
        return result.assign_attrs(table_levels=json.dumps(dict(parsed.levels)))
    if recipe_in(result).stepacross:
        result = result.assign(declared({"pair_value": parsed.values}))
    if parsed.kind == "similarities":
        result = result.assign_attrs(greatest_similarity=parsed.greatest)
    if recipe_in(result).negatives == "keep":
        result = result.assign_attrs(added_constant=_added_constant((whole or parsed).values))
    if parsed.symmetrize:
        merged = fingerprint(*arrays_of(parsed.values).values())
        result = result.assign_attrs(symmetrize=parsed.symmetrize, symmetrized_hash=merged)
    return result


def _added_constant(values: Array) -> float:
    if is_listed(values):
        values = values.values
    least = values.survey.least if is_mapped(values) else np.fmin.reduce(values, axis=None)
    return abs(float(np.fmin(least, 0)))


def _variables_of(table: Parsed) -> dict[str, Array]:
    variables = {"table": table.values}
    if table.lineages:
        variables["column_lineage"] = words(table.lineages)
    if table.features:
        variables["feature_name"], variables["feature_column"] = words(table.features).T
    if table.tree:
        parents, lengths, labels = table.tree
        variables |= {"node_parent": parents, "node_length": lengths, "node_label": words(labels)}
    return variables


def holds_amounts(parsed: Parsed) -> bool:
    """Tell whether an input is a table with no category, gap or negative value."""
    return parsed.kind == "table" and not parsed.levels and bool((parsed.values >= 0).all())


def holds_input(result: "xr.Dataset", kind: str) -> bool:
    """Tell whether a result has all that `with_input` gives to one of this kind."""
    if result.attrs.get("weighted") and "pair_weight" not in result:
        return False
    if kind == "table":
        return "table" in result
    if recipe_in(result).stepacross and "pair_value" not in result:
        return False
    return kind == "dissimilarities" or "greatest_similarity" in result.attrs


def recipe_in(result: "xr.Dataset") -> Input:
    """Return the settings that made a result's dissimilarities."""
    recipe = stored_settings(result).get("input", {"kind": "dissimilarities"})
    typed = {key: tuple(value) if isinstance(value, list) else value for key, value in recipe.items()}
    return Input(path=Path(), **typed)  # type: ignore[arg-type]


def table_in(result: "xr.Dataset") -> Parsed | None:
    """Return the table that a result was fitted to, if it holds one."""
    if "table" not in result:
        return None
    levels = tuple((column, tuple(names)) for column, names in json.loads(result.attrs["table_levels"]).items())
    values = np.ascontiguousarray(result["table"].to_numpy())
    table = Parsed("table", tuple(labels_of(result)), values, tuple(labels_of(result, "column")), levels)
    table = table._replace(blanks=result.attrs.get("blanks"))
    if "feature_name" in result:
        features = zip(labels_of(result, "feature_name"), labels_of(result, "feature_column"), strict=True)
        table = table._replace(features=tuple(features))
    if "node_parent" in result:
        labels = tuple(labels_of(result, "node_label"))
        table = table._replace(tree=Tree(result["node_parent"].to_numpy(), result["node_length"].to_numpy(), labels))
    return table


def learnt_in(result: "xr.Dataset") -> list[dict[str, Array]]:
    """Return what the transforms and the distance learnt from all objects, if the result's table is a sample."""
    steps = json.loads(result.attrs.get("learnt", "[]"))
    return [{name: np.array(values) for name, values in step.items()} for step in steps]


def matrix_in(result: "xr.Dataset") -> Parsed | None:
    """Return the matrix that a result was fitted to, if it holds one."""
    values = _over_pairs(result, "pair_value")
    if values is None:
        return None
    greatest = greatest_similarity_in(result)
    kind = "dissimilarities" if greatest is None else "similarities"
    return Parsed(kind, tuple(labels_of(result)), values, greatest=greatest or 0.0)


def greatest_similarity_in(result: "xr.Dataset") -> float | None:
    """Return the top of the scale, if a result was fitted to similarities."""
    return result.attrs.get("greatest_similarity")


def weights_in(result: "xr.Dataset") -> Array | None:
    """Return the condensed weights that a result was fitted with, if it had any."""
    return _over_pairs(result, "pair_weight")


def _over_pairs(result: "xr.Dataset", name: str) -> Array | None:
    """Return a condensed array, unless some objects were selected, whose pairs it no longer tells."""
    if name not in result or result[name].size != pair_count(result.sizes["object"]):
        return None
    return result[name].to_numpy()
