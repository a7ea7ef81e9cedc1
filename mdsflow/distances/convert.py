"""From parsed values to a source of pairs."""

from dataclasses import replace
from functools import partial

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import labels_at
from mdsflow.core.errors import InputError, located, quoted
from mdsflow.core.limits import FEWEST_OBJECTS, require_objects
from mdsflow.core.mapped import MappedMatrix, is_mapped
from mdsflow.core.pair_list import PairList, is_listed
from mdsflow.core.tables import is_sparse
from mdsflow.core.types import Array, Dissimilarities, Parsed
from mdsflow.distances.checks import require_squarable, require_values
from mdsflow.distances.list_source import ListSource
from mdsflow.distances.mapped_source import MappedSource
from mdsflow.distances.preparation import transform_table
from mdsflow.distances.similarities import from_similarities
from mdsflow.distances.sources import MatrixSource, PairSource, TableSource
from mdsflow.distances.sparse_source import SparseTableSource
from mdsflow.distances.stacks import StackSource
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
    if (is_mapped(parsed.values) or is_listed(parsed.values)) and (weights is not None or settings.stepacross):
        parsed = parsed._replace(values=np.asarray(parsed.values))
    if is_mapped(parsed.values):
        return _mapped_source(parsed.values, parsed, settings)
    if is_listed(parsed.values):
        return _list_source(parsed.values, parsed, settings)
    require_objects(len(parsed.labels), is_table=parsed.kind == "table")
    if parsed.kind == "table":
        return table_source(parsed, settings, weights)
    if parsed.raters:
        return _stack_source(parsed, settings, weights)
    delta = _from_zero(_dissimilarities(parsed.values, parsed, settings), settings)
    if settings.stepacross:
        delta = step_across(delta, at_maximum(delta), parsed.labels)
    return MatrixSource(Dissimilarities(delta, parsed.labels, weights))


def _mapped_source(matrix: MappedMatrix, parsed: Parsed, settings: Input) -> PairSource:
    # If any value is refused, one between these objects is.
    extreme = np.union1d(matrix.survey.extreme_objects, range(FEWEST_OBJECTS))
    labels = tuple(parsed.labels[place] for place in extreme)
    _dissimilarities(matrix.condensed(extreme), parsed._replace(labels=labels), settings)
    return MappedSource(matrix, parsed, settings)


def _list_source(pairs: PairList, parsed: Parsed, settings: Input) -> ListSource:
    if not pairs.values.size:
        raise InputError("all the dissimilarities are missing.")
    extreme = pairs.extreme_objects()  # if any value is refused, one of theirs is
    labels = tuple(parsed.labels[place] for place in extreme)
    _dissimilarities(np.asarray(pairs.among(extreme)), parsed._replace(labels=labels), settings)
    delta = pairs.values
    if parsed.kind == "similarities":
        delta = from_similarities(delta, parsed.greatest, settings.similarity, lambda _: ())
    return ListSource(replace(pairs, values=_from_zero(delta, settings)), parsed.labels)


def _stack_source(parsed: Parsed, settings: Input, weights: Array | None) -> StackSource:
    if settings.stepacross:
        raise InputError("`stepacross` is for samples that share no species, not for raters. Leave it out.")
    stack = np.empty_like(parsed.values)
    for row, rater in enumerate(parsed.raters):
        with located(f"rater {quoted([rater])}"):
            stack[row] = _dissimilarities(parsed.values[row], parsed, settings)
            if not Dissimilarities(stack[row], parsed.labels, weights).known().any():
                raise InputError("no pair that is mapped has a value. Take this rater out of the data.")
    stack = _from_zero(stack, settings)
    require_squarable(stack, "the raters' dissimilarities")
    return StackSource(parsed.labels, parsed.raters, stack, weights)


def _dissimilarities(values: Array, parsed: Parsed, settings: Input) -> Array:
    """Return one matrix's condensed values as checked dissimilarities."""
    if parsed.kind == "similarities":
        require_values(values, parsed.labels, "similarity", signed=True)
        pair_at = partial(labels_at, labels=parsed.labels)
        values = from_similarities(values, parsed.greatest, settings.similarity, pair_at)
    require_values(values, parsed.labels, "dissimilarity", signed=settings.negatives == "keep")
    return values


def _from_zero(delta: Array, settings: Input) -> Array:
    """Raise negative values, which the solver does not take. A constant changes neither order nor differences."""
    if settings.negatives != "keep":
        return delta
    return delta - np.fmin.reduce(delta, axis=None, initial=0)


def table_source(parsed: Parsed, settings: Input, weights: Array | None = None) -> TableSource:
    """Check and transform a table, and let its distance learn from it."""
    table = transform_table(parsed, settings)
    form = SparseTableSource if is_sparse(table.values) else TableSource
    source = form(parsed.labels, table, table.learn(), weights, settings.stepacross)
    if source.distance.require_informative:
        source.distance.require_informative(table.values, source.learnt)
    return source
