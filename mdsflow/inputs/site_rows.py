"""Rows of site variables above or below the species, as in a table of relevés, whose samples are columns."""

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


def with_site_rows_aside(table: Table, known_variables: Collection[str]) -> Table:
    """Make metadata of the first and last rows that are named like a design or a measurement, and are seldom 0."""

    def is_site_variable(row: int) -> bool:
        name = table.rows[row]
        is_short = len(headings.words_of(name).split()) <= _MOST_WORDS
        is_named = is_short and headings.says(name, headings.DESIGN, headings.MEASUREMENTS)
        return is_named and name not in known_variables and not _is_sparse(table, [row])

    rows = range(len(table.rows))
    aside = {*takewhile(is_site_variable, rows), *takewhile(is_site_variable, reversed(rows))}
    if not aside or 2 * len(aside) >= len(rows):
        return table
    species = [row for row in rows if row not in aside]
    if not _is_sparse(table, species[:_ROWS_LOOKED_AT]):
        return table
    variables = {table.rows[row]: list(map(spelled, table.values[row].tolist())) for row in sorted(aside)}
    return table.with_rows(species)._replace(about_columns={**table.about_columns, **variables})


def _is_sparse(table: Table, rows: list[int]) -> bool:
    values = table.values[rows]
    return bool(np.mean(np.isnan(values) | (values == 0)) >= _LEAST_SHARE_OF_ZEROS)
