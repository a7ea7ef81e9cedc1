"""Putting new objects on a map: from what the user has to their dissimilarities to the old ones."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from mdsflow.api.events import LOG
from mdsflow.api.place_rows import rows_to_place
from mdsflow.api.prepare import taxonomy_of
from mdsflow.api.settings import input_of
from mdsflow.api.signatures import takes
from mdsflow.api.stored import one_result
from mdsflow.config.recipe import COUNT_SETTINGS
from mdsflow.config.settings import READING_SETTINGS, Input
from mdsflow.core.blas import one_blas_thread
from mdsflow.core.errors import InputError, located, quoted
from mdsflow.core.types import Array, Parsed
from mdsflow.distances.matching import is_among, require_same_spelling
from mdsflow.distances.new_counts import prepared_like
from mdsflow.distances.out_of_sample import from_matrix_rows, from_table_rows, stepped_like
from mdsflow.inputs.loading import DataFile
from mdsflow.inputs.taxonomy import as_text
from mdsflow.results.lists import showing
from mdsflow.results.origin import greatest_similarity_in, learnt_in, matrix_in, recipe_in, table_in
from mdsflow.results.placement import place_on
from mdsflow.results.variables import all_labels, chosen_dimensions, is_of_list, sampled_places

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from mdsflow.api.keywords import PlaceKeywords
    from mdsflow.inputs.arrays import Data

_FIXED_BY_THE_MAP = ("distance", "transform", "pseudocount", "similarity", "stepacross", *COUNT_SETTINGS, "rarefy_seed")


@takes(READING_SETTINGS)
@one_blas_thread()
def place(
    result: "xr.Dataset",
    new: "str | Path | Data",
    dimensions: int | None = None,
    **settings: Unpack["PlaceKeywords"],
) -> "pd.DataFrame":
    """Put new objects on a map without moving it.

    Each object is fitted alone, so that its place does not depend on the others that come with it.
    The distance, the transforms and the preparation of counts are the map's, and its own objects return to
    their places. Objects with too few counts for its `min_total` or `rarefy` are left out, with a warning.

    Parameters
    ----------
    result
        A result, or one run of a batch. Its store is not needed.
    new
        A file, a DataFrame or an array, with a row for each new object. Its columns are the old
        objects, or the variables of the table that was mapped. They are matched by name, or by
        position if they have none. A file may also be a matrix or a list of pairs that holds old
        and new objects together. `kind` says what the values are where the columns do not. Unset,
        values for old objects are similarities if the map's were.
    dimensions
        The map to use. Unset, it is the recommended one.
    **settings
        How to read `new`, as in `read`.

    Returns
    -------
    pandas.DataFrame
        Each object's coordinates, and its `stress` over its own pairs.

    Examples
    --------
    The centre of a rectangle lies at the middle of the map of its corners:

    >>> corners = mdsflow.sweep([6, 8, 10, 10, 8, 6], 2, model="ratio", select=False)
    >>> mdsflow.place(corners, [[5, 5, 5, 5]]).abs().round(3).to_dict("records")
    [{'MDS1': 0.0, 'MDS2': 0.0, 'stress': 0.0}]
    """
    result = one_result(result)
    t = chosen_dimensions(result, dimensions)
    given = input_of(new if isinstance(new, str | Path) else "new", settings)
    recipe = recipe_in(result)
    for key in _FIXED_BY_THE_MAP:
        if settings.get(key) is not None and getattr(given, key) != getattr(recipe, key):
            raise InputError(f"`{key}` differs from the map's, which new objects must share. Leave it out.")
    for key in "where", "tree":
        if getattr(given, key):
            raise InputError(f"`{key}` is for making a map, and not for placing objects on one. Leave it out.")
    if ".h5ad" in given.path.name.lower():
        given = replace(given, layer=given.layer or recipe.layer)
    table = table_in(result)
    labels = all_labels(result)
    if getattr(new, "name", None) == "dissimilarity":  # from `read`, which has converted any similarities
        given = replace(given, kind=given.kind or "dissimilarities")
    else:
        given = replace(given, symmetrize=given.symmetrize or result.attrs.get("symmetrize"))

    data = rows_to_place(new, given, result, table)
    rows = data.parsed
    taxon_of = _taxa_of_features(data, replace(given, rank=recipe.rank))
    with located(given.path):
        if _columns_are_variables(rows, given.kind, labels, table, taxon_of) and table:
            rows, remarks = prepared_like(rows, table, recipe, taxon_of)
            for remark in remarks:
                LOG.warn(remark)
            delta = from_table_rows(rows, table, recipe, learnt_in(result))
        else:
            if is_of_list(result):  # a new object's few partners may be any of the old ones
                result = showing(result, np.flatnonzero(is_among(labels, rows.columns)))
            delta = _from_old_objects(rows, given, result, table)
        return place_on(result, t, delta, rows.labels)


def _taxa_of_features(data: DataFile, given: Input) -> dict[str, str]:
    """Return each feature's taxon at the map's rank, if the new table brings a taxonomy."""
    if given.rank and (taxonomy := taxonomy_of(data, given)):
        return {feature: as_text(taxa) for feature, taxa in taxonomy.down_to(given.rank).lineages.items()}
    return {}


def _columns_are_variables(
    rows: Parsed, kind: str | None, labels: Sequence[str], table: Parsed | None, features: Collection[str]
) -> bool:
    """Tell by their names whether the columns are variables or old objects."""
    variables: set[str] = set()
    if table and kind in (None, "table", "long"):
        variables = set(dict(table.features) or table.columns)
        also_known = {*table.columns, *features, *(table.tree.labels if table.tree else ())}
        variables |= also_known.intersection(rows.columns).difference(labels)
    objects = set(labels) if kind not in ("table", "long") else set()
    as_variables = variables.intersection(rows.columns)
    as_objects = objects.intersection(rows.columns)
    if as_variables and as_objects:
        if (as_variables == variables) == (as_objects == objects):
            raise InputError(
                "its columns may be variables or old objects. Say which with `kind: table` or `kind: dissimilarities`."
            )
        return as_variables == variables
    if as_variables or as_objects:
        return bool(as_variables)

    require_same_spelling(rows.columns, sorted(variables), "variables")
    require_same_spelling(rows.columns, sorted(objects), "objects")
    if kind == "table" and table is None:
        raise InputError("this result holds no table, so the new objects need a column for each old object.")
    raise InputError(
        f"its columns ({quoted(rows.columns, 3)}) are neither the old objects nor the variables of a table that was "
        "mapped. If the new objects are the columns, set `objects: columns`. If it is a list of pairs, set "
        "`kind: pairs`."
    )


def _from_old_objects(rows: Parsed, given: Input, result: "xr.Dataset", table: Parsed | None) -> Array:
    """Return δ from rows whose columns are old objects."""
    recipe = recipe_in(result)
    greatest = None
    if given.kind == "similarities" or (given.kind != "dissimilarities" and recipe.kind == "similarities"):
        if recipe.kind != "similarities":
            raise InputError("the map was not fitted to similarities, so it has no scale for them. Convert them.")
        greatest = greatest_similarity_in(result)
        if greatest is None:
            raise _lacks("the top of its scale of similarities")
    elif given.negatives or recipe.negatives:
        rows = _without_negatives(rows, result.attrs.get("added_constant", 0.0))
    delta = from_matrix_rows(rows, all_labels(result), recipe, greatest)[:, sampled_places(result)]
    if not recipe.stepacross:
        return delta
    old = table or matrix_in(result)
    if old is None:
        raise _lacks("the data that it was stepped across")
    return stepped_like(delta, rows.labels, old, recipe)


def _without_negatives(rows: Parsed, constant: float) -> Parsed:
    """Add the constant that the map's fit added to pairs of different objects, and set what is still below to 0."""
    values = np.where(np.isneginf(rows.values), rows.values, np.maximum(rows.values + constant, 0))
    values[np.equal.outer(np.array(rows.labels), np.array(rows.columns))] = 0
    return rows._replace(values=values)


def _lacks(what: str) -> InputError:
    return InputError(f"this result does not hold {what}. Open it whole from its store, with `mdsflow.open_run`.")
