"""The steps that prepare a table of counts: dropping objects and variables, rarefying, and summing by taxon."""

import zlib
from collections.abc import Mapping
from itertools import compress

import numpy as np

from mdsflow.core.errors import InputError, quoted
from mdsflow.core.subset import parsed_among
from mdsflow.core.tables import is_sparse, with_rows_changed
from mdsflow.core.types import Array, Parsed
from mdsflow.distances.preparation import refuse_cells

_MOST_COUNTS = 10**9  # NumPy draws without replacement from fewer than this
_ROUNDING = 1e-12  # by which a sum of decimals, such as percentages, may fall short


def require_counts(table: Parsed, setting: str) -> None:
    """Refuse a table that does not hold amounts throughout, as a setting needs."""
    if table.levels:
        raise InputError(f"`{setting}` is for counts, and {quoted([table.levels[0][0]])} holds categories.")
    advice = "If that means that none was found, set `blanks: zero`"
    refuse_cells(table, np.isnan, f"and `{setting}` takes no gaps. {advice}")
    refuse_cells(table, lambda cells: np.isinf(cells) | (cells < 0), f"and `{setting}` is for counts")


def with_objects(parsed: Parsed, kept: Array) -> Parsed:
    """Return a table or a matrix with the objects that a mask keeps."""
    return parsed if kept.all() else parsed_among(parsed, np.flatnonzero(kept))


def with_variables(table: Parsed, kept: Array) -> Parsed:
    """Return a table with the variables that a mask keeps."""
    values = table.values[:, kept] if is_sparse(table.values) else table.values.compress(kept, axis=1)
    return table._replace(columns=tuple(compress(table.columns, kept)), values=values)


def reach_total(table: Parsed, least: float) -> Array:
    """Tell which objects have at least this total."""
    return table.values.sum(axis=1) >= least * (1 - _ROUNDING)


def prevalent(table: Parsed, least: float) -> Array:
    """Tell which variables are found in at least this many objects or, under 1, this share of them."""
    found_in = (table.values != 0).sum(axis=0)
    return found_in / len(table.labels) >= least if least < 1 else found_in >= least


def require_whole_counts(table: Parsed) -> None:
    """Refuse a table that cannot be rarefied."""
    refuse_cells(table, lambda cells: cells != np.floor(cells), "and `rarefy` draws whole counts. Give the raw counts")
    if too_deep := list(compress(table.labels, table.values.sum(axis=1) >= _MOST_COUNTS)):
        raise InputError(
            f"`rarefy` draws from fewer than {_MOST_COUNTS:,} counts, and {quoted(too_deep)} must be left out for that."
        )


def rarefied(table: Parsed, depth: int, seed: int) -> Parsed:
    """Return `depth` counts of each object, drawn without replacement.

    A draw depends only on the seed and the object's counts in the order of their variables' names. So an
    object gets the same draw in any table: among other objects, under another label, or when it is placed.
    """
    by_name = np.array(sorted(range(len(table.columns)), key=table.columns.__getitem__), int)

    def draw(rows: Array) -> Array:
        drawn = np.zeros_like(rows)
        for row, out in zip(rows, drawn, strict=True):
            found = by_name[row[by_name] > 0]
            counts = row[found].astype("<i8")
            rng = np.random.default_rng([seed, zlib.crc32(counts.tobytes())])
            out[found] = rng.multivariate_hypergeometric(counts, depth)
        return drawn

    return table._replace(values=with_rows_changed(table.values, draw))


def summed(table: Parsed, taxon_of: Mapping[str, str]) -> Parsed:
    """Return a column for each taxon, in order of first appearance. A variable with none stays as it is."""
    taxa: dict[str, int] = {}
    columns = [taxa.setdefault(taxon_of.get(name, name), len(taxa)) for name in table.columns]
    places = np.array(columns, int)
    values = with_rows_changed(
        table.values, lambda rows: np.array([np.bincount(places, row, len(taxa)) for row in rows])
    )
    return table._replace(columns=tuple(taxa), values=values)
