"""From values as they were read to those that are mapped. Runs, `sweep` and `read` all come through `prepare`.

A snapshot holds what this returns, so that no step is applied again to a stored run.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from mdsflow.api.subsets import covariates_among
from mdsflow.config.recipe import COUNT_SETTINGS
from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, located, quoted
from mdsflow.core.limits import FEWEST_OBJECTS
from mdsflow.core.tables import in_held_form
from mdsflow.core.types import Array, Covariates, Parsed
from mdsflow.core.wording import counted
from mdsflow.distances import counts
from mdsflow.distances.catalogue import DISTANCES, Needs
from mdsflow.distances.description import least_prevalence, rank_in_words
from mdsflow.distances.matching import is_among
from mdsflow.inputs.loading import DataFile
from mdsflow.inputs.selection import select
from mdsflow.inputs.taxonomy import Taxonomy, as_text, names_of_features, names_of_taxa, read_taxonomy, taxonomy_in
from mdsflow.inputs.tree import read_tree

_NAMED = 12  # objects that the line on the data names as too shallow


class Prepared(NamedTuple):
    """The values that are mapped, and what goes with them."""

    parsed: Parsed
    covariates: Covariates | None  # of the objects that are left
    settings: Input  # with `where` spelt as the metadata are
    understood: str  # one line on how the data were read, and on what each step dropped


def prepare(data: DataFile, settings: Input, covariates: Covariates | None) -> Prepared:
    """Apply `where`, `min_total`, `min_prevalence`, `rarefy` and `rank` in that order, and add names and the tree."""
    parsed = data.parsed
    notes = list(data.notes)
    with located(settings.path):
        if settings.where:
            kept, conditions = select(settings.where, covariates)
            settings = replace(settings, where=conditions)
            parsed = _without_objects(parsed, kept, "where", notes, named=False)
        if parsed.kind == "table":
            parsed = _filtered_and_rarefied(parsed, settings, notes)._replace(blanks=settings.blanks)
        else:
            _refuse_settings_of_tables(settings)
            parsed = parsed._replace(symmetrize=settings.symmetrize)
    if parsed.kind == "table":
        parsed = _with_taxa(parsed, data, settings, notes)
        parsed = _with_tree(parsed, settings, notes)
        if not parsed.levels:
            parsed = parsed._replace(values=in_held_form(parsed.values))
    if covariates and parsed.labels != data.parsed.labels:
        places = np.flatnonzero(is_among(data.parsed.labels, parsed.labels))
        covariates = covariates_among(covariates, places, parsed.labels)
    return Prepared(parsed, covariates, settings, data._replace(parsed=parsed, notes=notes).summary(settings))


def taxonomy_of(data: DataFile, settings: Input) -> Taxonomy | None:
    """Return the taxonomy in the file that the settings name, or else in the table's own columns."""
    if settings.taxonomy:
        return read_taxonomy(settings.taxonomy, dict.fromkeys(data.parsed.columns), settings.rank)
    return taxonomy_in(data.taxonomy, data.parsed.columns, settings.rank)


def _refuse_settings_of_tables(settings: Input) -> None:
    for key in *COUNT_SETTINGS, "taxonomy", "tree":
        if getattr(settings, key):
            raise InputError(f"`{key}` is for a table, and this was read as a matrix. Name a `distance`, or drop it.")


def _filtered_and_rarefied(table: Parsed, settings: Input, notes: list[str]) -> Parsed:
    if asked := [key for key in COUNT_SETTINGS if getattr(settings, key)]:
        counts.require_counts(table, asked[0])
    if settings.min_total:
        table = _with_total(table, settings.min_total, "min_total", notes)
    if settings.min_prevalence:
        kept = counts.prevalent(table, settings.min_prevalence)
        least = least_prevalence(settings.min_prevalence)
        if not kept.any():
            raise InputError(f"no variable is found in {least}, so `min_prevalence` leaves none. Lower it.")
        notes.append(f"`min_prevalence` dropped {np.count_nonzero(~kept):,} of {counted(kept.size, 'variable')}")
        table = counts.with_variables(table, kept)
    if settings.rarefy:
        counts.require_whole_counts(table)
        table = _with_total(table, settings.rarefy, "rarefy", notes)
        table = counts.rarefied(table, settings.rarefy, settings.rarefy_seed)
        notes.append(f"{counted(settings.rarefy, 'count')} drawn from each")
    return table


def _with_total(table: Parsed, least: float, setting: str, notes: list[str]) -> Parsed:
    totals = table.values.sum(axis=1)
    advice = f"The totals run from {totals.min():,.10g} to {totals.max():,.10g}. Lower it."
    return _without_objects(table, counts.reach_total(table, least), setting, notes, named=True, advice=advice)


def _without_objects(
    parsed: Parsed, kept: Array, setting: str, notes: list[str], *, named: bool, advice: str = "Keep more."
) -> Parsed:
    left = np.count_nonzero(kept)
    objects = counted(kept.size, "object")
    if left < min(FEWEST_OBJECTS, kept.size):
        raise InputError(f"`{setting}` leaves {left} of {objects}, and a map needs at least three. {advice}")
    dropped = list(compress(parsed.labels, ~kept))
    names = f" ({quoted(dropped, _NAMED)})" if named and dropped else ""
    notes.append(f"`{setting}` dropped {len(dropped):,} of {objects}{names}")
    return counts.with_objects(parsed, kept)


def _with_taxa(table: Parsed, data: DataFile, settings: Input, notes: list[str]) -> Parsed:
    """Name the columns or sum them by taxon, and record what became of each variable that was read."""
    taxonomy = taxonomy_of(data, settings)
    column_of = {}
    if settings.min_prevalence or settings.rank:
        column_of = dict.fromkeys(data.parsed.columns, "") | {name: name for name in table.columns}
    if settings.rank:
        with located(settings.taxonomy or settings.path):
            lineages = _covering(taxonomy, table.columns).down_to(settings.rank).lineages
        # The taxonomy may know features that only the tables of new objects will have.
        features = table.columns if settings.min_prevalence else sorted(lineages)
        column_of |= {feature: as_text(lineages[feature]) for feature in features}
        taxa = {column_of[feature]: lineages[feature] for feature in table.columns}
        variables = counted(len(table.columns), "variable")
        notes.append(f"{variables} summed by {rank_in_words(settings.rank)} into {len(taxa):,}")
        table = counts.summed(table, column_of)._replace(lineages=tuple(taxa), names=names_of_taxa([*taxa.values()]))
    elif taxonomy:
        known = [taxonomy.lineages.get(feature, ()) for feature in table.columns]
        table = table._replace(lineages=tuple(map(as_text, known)), names=names_of_features(table.columns, known))
        if () in known:
            notes.append(f"{counted(known.count(()), 'variable')} not in the taxonomy")
    return table._replace(features=tuple(column_of.items()))


def _covering(taxonomy: Taxonomy | None, features: Sequence[str]) -> Taxonomy:
    if taxonomy is None:
        raise InputError("`rank` needs a taxonomy, and the table holds none. Name its file with `taxonomy`.")
    if absent := [feature for feature in features if feature not in taxonomy.lineages]:
        raise InputError(
            f"it has no row for {len(absent):,} of the table's {len(features):,} variables, which `rank` needs: "
            f"{quoted(absent)}. Add them, as `Unassigned` if need be."
        )
    return taxonomy


def _with_tree(table: Parsed, settings: Input, notes: list[str]) -> Parsed:
    """Add the tree if the distance needs one. In a batch over distances, the other runs do not depend on it."""
    needs = DISTANCES[settings.distance].needs if settings.distance else Needs.NOTHING
    if settings.tree is None or Needs.TREE not in needs:
        return table
    if settings.rank:
        raise InputError(f"`rank` merges the tree's tips, and `{settings.distance}` needs them apart. Drop `rank`.")
    tree = read_tree(settings.tree, needs_root=Needs.ROOT in needs)
    notes.append(f"on a tree of {counted(sum(map(bool, tree.labels)), 'tip')}")
    return table._replace(tree=tree)
