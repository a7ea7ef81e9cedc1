"""Rows of site variables above or below the species, as in a table of relevés, whose samples are columns."""

import re
from collections.abc import Collection
from itertools import takewhile

import numpy as np

from mdsflow.inputs import headings
from mdsflow.inputs.raw_table import spelled
from mdsflow.inputs.shapes import Table

# These were set by looking at tables, and not fitted.
_MOST_WORDS = 3  # more are the name of a taxon or of a pathway, such as "response to low temperature"
_LEAST_SHARE_OF_ZEROS = 0.2  # among the species; a site variable has fewer
_ROWS_LOOKED_AT = 200
_UNIT = re.compile(r"([(\[].*|[ _.-]([cmk]?m|m2|ha|kg|pp[mt]|psu|dd|deg(rees)?|mg.l))$", re.IGNORECASE)
# These end the name of a site variable, such as "Canopy cover", but alone do not tell one.
_GENERAL_ENDINGS = re.compile(r"cover|size|index|point|nights|species|taxa|water|soil|min|max|asl|[cenxy]")


def with_site_rows_aside(table: Table, known_variables: Collection[str]) -> Table:
    """Make metadata of the first and last rows that are named like a design or a measurement, and are seldom 0."""

    def is_site_variable(row: int) -> bool:
        name = table.rows[row]
        return _names_site_variable(name) and name not in known_variables and not _is_sparse(table, [row])

    rows = range(len(table.rows))
    aside = {*takewhile(is_site_variable, rows), *takewhile(is_site_variable, reversed(rows))}
    if not aside or 2 * len(aside) >= len(rows):
        return table
    species = [row for row in rows if row not in aside]
    sample = species[:_ROWS_LOOKED_AT]
    named_alike = sum(_names_site_variable(table.rows[row]) for row in sample)  # as "Cod weight" and "Eel weight" are
    if 2 * named_alike > len(sample) or not _is_sparse(table, sample):
        return table
    variables = {table.rows[row]: list(map(spelled, table.values[row].tolist())) for row in sorted(aside)}
    return table.with_rows(species)._replace(about_columns={**table.about_columns, **variables})


def _names_site_variable(name: str) -> bool:
    """Tell by the last word before any unit: "Soil nitrogen" is a measurement, and "Nitrogen fixation" is none."""
    kinds = headings.DESIGN, headings.MEASUREMENTS
    if len(headings.words_of(name).split()) > _MOST_WORDS or not headings.says(name, *kinds):
        return False
    words = headings.words_of(_UNIT.sub("", name))
    others, _, last = words.rpartition(" ")
    if headings.says(words, headings.OBJECTS):
        return True
    if others and last == "id":  # "No ID" counts what was not identified
        return False
    return headings.says(last, *kinds, _GENERAL_ENDINGS)


def _is_sparse(table: Table, rows: list[int]) -> bool:
    values = table.values[rows]
    return bool(np.mean(np.isnan(values) | (values == 0)) >= _LEAST_SHARE_OF_ZEROS)
