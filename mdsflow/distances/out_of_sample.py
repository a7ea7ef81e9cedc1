"""Dissimilarities from new objects to a map's, made as the map's own were."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_memory
from mdsflow.core.types import Array, Parsed
from mdsflow.distances.branches import tips_of
from mdsflow.distances.catalogue import DISTANCES
from mdsflow.distances.convert import source_of, table_source
from mdsflow.distances.matching import (
    columns_by_name,
    missing_from,
    require_same_objects,
    require_same_species,
    require_same_spelling,
)
from mdsflow.distances.preparation import transform_table
from mdsflow.distances.row_pairs import Learnt
from mdsflow.distances.similarities import NEED_POSITIVE, from_similarities
from mdsflow.distances.sources import PAIR_COPIES
from mdsflow.distances.sparse_pairs import between_dense_rows
from mdsflow.distances.stepacross import reaches, share_nothing, step_rows_across
from mdsflow.distances.transforms import takes_abundances


def from_table_rows(new: Parsed, old: Parsed, recipe: Input, learnt: Sequence[Learnt] = ()) -> Array:
    """Return a row of δ for each row of a new table. Its variables are scaled as the old table's were.

    Where the old table is a sample, `learnt` is the `all_learnt` of the whole.
    """
    count, n = len(new.labels), len(old.labels)
    require_memory(PAIR_COPIES * 8 * count * n, f"The distances from {count:,} new objects to {n:,} old ones")
    new, old = _on_common_variables(new, old, recipe)
    source = table_source(old, recipe)
    if learnt:
        *steps, of_distance = map(_overlaid, source.all_learnt(), learnt)
        table = transform_table(old, recipe, like=source.table._replace(steps=tuple(steps)))
        source = replace(source, table=table, learnt=of_distance or source.learnt)
    rows = transform_table(new, recipe, like=source.table)
    if takes_abundances(recipe) and old.tree is None:  # on a tree, related species are partly shared
        _require_a_known_species(new.labels, rows.present, source.table.present)
    delta = between_dense_rows(source.distance, rows.values, source.table.values, source.learnt)
    _require_values(delta, new.labels, old.labels, "dissimilarity")
    if not recipe.stepacross:
        return delta
    too_long = share_nothing(rows.present, source.table.present)
    return step_rows_across(delta, too_long, source.all_pairs().delta, new.labels)


def from_matrix_rows(new: Parsed, labels: Sequence[str], recipe: Input, greatest: float | None) -> Array:
    """Return δ from rows whose columns are old objects. They are similarities if `greatest` tops their scale."""
    require_same_objects(new, labels, recipe.exclude)
    values = columns_by_name(new, labels, np.nan)
    if greatest is None:
        _require_values(values, new.labels, labels, "dissimilarity")
        return values
    _require_values(values, new.labels, labels, "similarity")
    if recipe.similarity in NEED_POSITIVE:  # a diagonal of zeros is one that was left blank
        values[(values == 0) & np.equal.outer(np.array(new.labels), np.array(labels))] = np.nan

    def pair_at(position: int) -> tuple[str, str]:
        row, column = divmod(position, len(labels))
        return new.labels[row], labels[column]

    return from_similarities(values, greatest, recipe.similarity, pair_at)


def stepped_like(delta: Array, labels: Sequence[str], old: Parsed, recipe: Input) -> Array:
    """Step rows of a matrix across the old objects. Rows that were stepped across already stay as they are."""
    ceiling = DISTANCES[recipe.distance].ceiling if recipe.distance else 1.0
    if ceiling is None:
        raise InputError(
            f"the map was stepped across, and a `{recipe.distance}` distance does not tell whether two objects "
            "share nothing. Give the new objects as rows of the table."
        )
    return step_rows_across(delta, reaches(delta, ceiling), source_of(old, recipe).all_pairs().delta, labels)


def _overlaid(of_sample: Learnt, of_all: Learnt) -> Learnt:
    """Return what was learnt from all objects, and from the sample for any columns that were added since."""
    return {
        name: np.concatenate([values, of_sample.get(name, values)[len(values) :]]) for name, values in of_all.items()
    }


def _on_common_variables(new: Parsed, old: Parsed, recipe: Input) -> tuple[Parsed, Parsed]:
    """Return both tables with the same columns. A species that one of them does not list is absent there."""
    require_same_spelling(new.columns, old.columns, "variables")
    added: list[str] = []
    if takes_abundances(recipe):
        if old.tree:
            tips_of(new.columns, old.tree)  # the tree is the list that both tables' names must be on
        else:
            require_same_species(new, old)
        # More columns of zeros would change the old objects' own distances, where joint absences count.
        if not DISTANCES[str(recipe.distance)].counts_joint_absences:
            added = missing_from(new.columns, old.columns)
    elif lacking := missing_from(old.columns, new.columns):
        raise InputError(
            f"the new objects lack the variables {quoted(lacking)}. Add them, as columns of 0 if they are "
            "counts of species that were not found."
        )
    old = old._replace(values=np.pad(old.values, ((0, 0), (0, len(added)))), columns=(*old.columns, *added))
    values = columns_by_name(new, old.columns, 0)
    _recode_categories(values, new, old)
    return old._replace(labels=new.labels, values=values), old


def _recode_categories(values: Array, new: Parsed, old: Parsed) -> None:
    """Give each category the old table's code for it, or one that no old object has."""
    new_levels, old_levels = dict(new.levels), dict(old.levels)
    for column, name in enumerate(old.columns):
        if name in old_levels:
            codes = {word: code for code, word in enumerate(old_levels[name])}
            filled = ~np.isnan(values[:, column])
            if name in new_levels:
                words = [new_levels[name][int(code)] for code in values[filled, column]]
            else:  # the few new objects may all have categories that look like numbers
                words = [f"{number:.15g}" for number in values[filled, column]]
            values[filled, column] = [codes.get(word, len(codes)) for word in words]
        elif name in new_levels:
            raise InputError(
                f"variable {quoted([name])} holds words ({quoted(new_levels[name], 3)}), and in the map's table "
                "it holds numbers. Write numbers, or leave its cells empty."
            )


def _require_a_known_species(labels: Sequence[str], new_present: Array, old_present: Array) -> None:
    """Refuse an object that is equally unlike all the old ones, and so would fit anywhere far from them."""
    apart = np.asarray(new_present.any(axis=1) & ~new_present[:, old_present.any(axis=0)].any(axis=1))
    if strangers := [label for label, is_apart in zip(labels, apart, strict=True) if is_apart]:
        raise InputError(
            f"{quoted(strangers)}: an object that shares no species with any on the map has no place there. "
            "Remove it from the new objects, or map the two tables together."
        )


def _require_values(values: Array, rows: Sequence[str], columns: Sequence[str], noun: str) -> None:
    bad = np.isinf(values) if noun == "similarity" else np.isinf(values) | (values < 0)
    if bad.any():
        i, j = divmod(int(bad.argmax()), len(columns))
        needed = "finite" if noun == "similarity" else "finite and not negative"
        raise InputError(
            f"the {noun} between {quoted([rows[i], columns[j]])} is {values[i, j]:g}; it must be {needed}. "
            "Correct it, or leave it empty if unknown."
        )
