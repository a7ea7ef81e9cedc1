"""From parsed values to a source of pairs."""

from functools import partial

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import labels_at
from mdsflow.core.limits import require_objects
from mdsflow.core.tables import is_sparse
from mdsflow.core.types import Array, Dissimilarities, Parsed
from mdsflow.distances.checks import require_values
from mdsflow.distances.preparation import transform_table
from mdsflow.distances.similarities import from_similarities
from mdsflow.distances.sources import MatrixSource, PairSource, TableSource
from mdsflow.distances.sparse_source import SparseTableSource
from mdsflow.distances.stepacross import at_maximum, step_across

# The settings that bear on each kind of input.
_RECIPE_KEYS = {
    "table": ("distance", "transform", "pseudocount", "stepacross"),
    "similarities": ("similarity", "stepacross"),
    "dissimilarities": ("negatives", "stepacross"),
}


def recipe_of(parsed: Parsed, settings: Input) -> dict[str, object]:
    """Return the settings that turn these values into dissimilarities, and no others."""
    values = {key: getattr(settings, key) for key in _RECIPE_KEYS[parsed.kind]}
    return {"kind": parsed.kind} | {key: value for key, value in values.items() if value}


def source_of(parsed: Parsed, settings: Input, weights: Array | None = None) -> PairSource:
    """Return the source of pairs of some parsed values, which are checked.

    A table's distances are not computed yet. Faults that only they show are raised by `all_pairs`.
    """
    require_objects(len(parsed.labels), is_table=parsed.kind == "table")
    if parsed.kind == "table":
        return table_source(parsed, settings, weights)
    delta = parsed.values
    if parsed.kind == "similarities":
        require_values(parsed.values, parsed.labels, "similarity", signed=True)
        pair_at = partial(labels_at, labels=parsed.labels)
        delta = from_similarities(parsed.values, parsed.greatest, settings.similarity, pair_at)
    require_values(delta, parsed.labels, "dissimilarity", signed=settings.negatives == "keep")
    if settings.negatives == "keep":  # the solver takes none, and a constant changes neither order nor differences
        delta = delta - np.fmin.reduce(delta, initial=0)
    if settings.stepacross:
        delta = step_across(delta, at_maximum(delta), parsed.labels)
    return MatrixSource(Dissimilarities(delta, parsed.labels, weights))


def table_source(parsed: Parsed, settings: Input, weights: Array | None = None) -> TableSource:
    """Check and transform a table, and let its distance learn from it."""
    table = transform_table(parsed, settings)
    form = SparseTableSource if is_sparse(table.values) else TableSource
    source = form(parsed.labels, table, table.learn(), weights, settings.stepacross)
    if source.distance.require_informative:
        source.distance.require_informative(table.values, source.learnt)
    return source
