"""Checking a table against what its transforms and its distance ask, and transforming it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core import tables
from mdsflow.core.errors import InputError, listed, quoted
from mdsflow.core.limits import require_memory
from mdsflow.core.types import Array, Parsed
from mdsflow.core.wording import how_to_exclude
from mdsflow.distances.branches import Branches, branches_to
from mdsflow.distances.catalogue import DISTANCES, Distance, Needs
from mdsflow.distances.checks import require_squarable
from mdsflow.distances.row_pairs import Learnt
from mdsflow.distances.transforms import TRANSFORMS, Transform


class TransformedTable(NamedTuple):
    """A table that is ready for its distance."""

    distance: str  # a key of DISTANCES
    values: Array
    present: Array  # for each cell, whether it was above zero before any transform
    categorical: Array  # for each column, whether its numbers stand for categories
    steps: tuple[Learnt, ...] = ()  # what each transform learnt
    branches: Branches | None = None  # of the tree whose tips the columns are
    shift: Array | None = None  # for each column of a sparse table, what is still to be added to all its cells

    def learn(self) -> Learnt:
        """Return what the distance learns from this table."""
        if self.branches is not None:
            return self.branches._asdict()
        learn = DISTANCES[self.distance].learn
        with np.errstate(all="ignore"):
            return tables.of_each_column(
                self.values, lambda block, part: learn(_shifted(block, self.shift, part), self.categorical[part])
            )

    def values_of(self, objects: Array) -> Array:
        """Return the dense rows of some objects."""
        rows = self.values[objects]
        return _shifted(rows.toarray(), self.shift) if tables.is_sparse(rows) else rows

    def rows(self, objects: Array) -> "TransformedTable":
        """Return the dense table of some objects."""
        values = _shifted(tables.dense(self.values[objects]), self.shift)
        return self._replace(values=values, present=tables.dense(self.present[objects]), shift=None)

    def columns(self, variables: Array) -> "TransformedTable":
        """Return the table of some variables."""
        values = self.values.take(variables, axis=1)
        present = self.present.take(variables, axis=1)
        branches = None if self.branches is None else self.branches.of_columns(variables)
        return TransformedTable(self.distance, values, present, self.categorical[variables], branches=branches)

    def shuffled(self, rng: np.random.Generator) -> "TransformedTable":
        """Return the table with each variable permuted on its own."""
        objects = np.arange(len(self.values))
        order = rng.permuted(np.broadcast_to(objects[:, None], self.values.shape), axis=0)
        values = np.take_along_axis(self.values, order, axis=0)
        return self._replace(values=values, present=np.take_along_axis(self.present, order, axis=0))


def transform_table(parsed: Parsed, settings: Input, like: TransformedTable | None = None) -> TransformedTable:
    """Check and transform a table. With `like`, the transforms use what they learnt from that table."""
    if settings.distance is None:
        raise InputError("a table needs a `distance` under `input`, such as `braycurtis` for counts or `euclidean`.")
    distance = DISTANCES[settings.distance]
    n, variables = parsed.values.shape
    if tables.is_sparse(parsed.values) and (need := _need_of_dense_table(settings, distance)):
        parsed = parsed._replace(values=tables.dense(parsed.values, f"{need} {tables.FEWER_VARIABLES}"))
    needed = tables.TABLE_COPIES * tables.stored_cells(parsed.values).nbytes
    require_memory(needed, f"Working on {n:,} objects by {variables:,} variables")
    refuse_cells(parsed, np.isinf, "and a finite number is needed")
    require_squarable(tables.stored_cells(parsed.values), "the table's values", may_be_tiny=like is not None)
    remedy = how_to_exclude if like is None else _how_to_remove
    if distance.takes_gaps:
        empty = tables.of_each_row(parsed.values, lambda rows: np.asarray(np.isnan(rows).all(axis=1)))
        _refuse_rows(parsed, empty, "no values", f"the {distance.title} distance", remedy)
    else:
        refuse_cells(parsed, np.isnan, _advice_on_gaps(distance))

    present = parsed.values > 0
    steps = []
    shift = None
    for position, name in enumerate(settings.transform):
        transform = TRANSFORMS[name]
        _require(parsed, transform.needs, f"`{name}`", remedy)
        if parsed.levels:
            raise InputError(f"`{name}` does not apply to the categories in {quoted([parsed.levels[0][0]])}.")
        with np.errstate(all="ignore"):
            learnt = _learnt_by(transform, parsed.values) if like is None else like.steps[position]
            values, shift = _transformed(parsed.values, transform, learnt)
        parsed = parsed._replace(values=values)
        steps.append(learnt)

    if distance.needs:
        for block in _with_shift(parsed, shift):
            _require(block, distance.needs, f"the {distance.title} distance", remedy)
    if Needs.PSEUDOCOUNT in distance.needs:
        if not settings.pseudocount:
            refuse_cells(parsed, lambda cells: cells == 0, "which has no logarithm. Set `pseudocount: 1` under `input`")
        elif tables.is_sparse(parsed.values):
            shift = np.full(variables, float(settings.pseudocount))
        else:
            parsed = parsed._replace(values=parsed.values + settings.pseudocount)
    categorical = np.isin(parsed.columns, [column for column, _ in parsed.levels])
    branches = _branches(parsed, distance) if like is None else like.branches
    return TransformedTable(settings.distance, parsed.values, present, categorical, tuple(steps), branches, shift)


def _need_of_dense_table(settings: Input, distance: Distance) -> str:
    """Say why a sparse table must be made dense as a whole, if it must."""
    if settings.stepacross:
        return "`stepacross` needs them all."
    if not distance.learns_by_column:
        return f"The {distance.title} distance needs them all."
    for name in settings.transform[:-1]:
        if not TRANSFORMS[name].keeps_zeros:
            return f"A transform after `{name}` needs them all."
    return ""


def _learnt_by(transform: Transform, values: Array) -> Learnt:
    return tables.of_each_column(values, lambda block, _: transform.learn(block))


def _transformed(values: Array, transform: Transform, learnt: Learnt) -> tuple[Array, Array | None]:
    """Return a table after one step, and its `shift`: what a sparse table's zeros become is kept apart."""
    if transform.keeps_zeros or not tables.is_sparse(values):
        return tables.with_cells_changed(values, transform.apply, learnt), None

    def less_shift(rows: Array, of_cells: Learnt) -> Array:
        return transform.apply(rows, of_cells) - transform.apply(np.zeros_like(rows), of_cells)

    (shift,) = transform.apply(np.zeros((1, values.shape[1])), learnt)
    return tables.with_cells_changed(values, less_shift, learnt), shift


def _shifted(block: Array, shift: Array | None, columns: slice = slice(None)) -> Array:
    return block if shift is None else block + shift[columns]


def _with_shift(table: Parsed, shift: Array | None) -> Iterator[Parsed]:
    """Yield a table with its shift added, which takes a block of rows at a time."""
    if shift is None:
        yield table
        return
    for part, block in tables.dense_blocks(table.values):
        yield table._replace(labels=table.labels[part], values=block + shift)


def undefined_rows(table: Array, needs: Needs) -> Array:
    """Tell which rows have no distance to any other, under a distance with these needs."""
    undefined = np.zeros(len(table), bool)
    if Needs.TOTAL in needs:
        undefined |= ~((table > 0) | (table < 0)).any(axis=1)
    if Needs.VARIED_ROWS in needs:
        undefined |= ~(np.fmax.reduce(table, axis=1) > np.fmin.reduce(table, axis=1))
    return undefined


def _require(table: Parsed, needs: Needs, subject: str, remedy: Callable[[Sequence[str]], str]) -> None:
    if Needs.COUNTS in needs:
        refuse_cells(table, lambda cells: cells < 0, f"and {subject} takes no negative values")
    for need, fault in (Needs.TOTAL, "no counts"), (Needs.VARIED_ROWS, "one value throughout"):
        if need in needs:
            undefined = tables.of_each_row(table.values, partial(undefined_rows, needs=need))
            _refuse_rows(table, undefined, fault, subject, remedy)


def _refuse_rows(table: Parsed, bad: Array, fault: str, subject: str, remedy: Callable[[Sequence[str]], str]) -> None:
    if labels := [table.labels[i] for i in np.flatnonzero(bad)]:
        objects = f"object {quoted(labels)} has" if len(labels) == 1 else f"objects {quoted(labels)} have"
        raise InputError(f"{objects} {fault}, so {subject} is undefined.\n{remedy(labels)}.")


def _branches(table: Parsed, distance: Distance) -> Branches | None:
    if Needs.TREE not in distance.needs:
        return None
    if table.tree is None:
        raise InputError(f"the {distance.title} distance needs a phylogeny. Name its file with `tree` under `input`.")
    return branches_to(table.columns, table.tree)


def _advice_on_gaps(distance: Distance) -> str:
    takers = listed(f"`{name}`" for name, other in DISTANCES.items() if other.takes_gaps)
    advice = f"and the {distance.title} distance takes no gaps. {takers} use the variables that both objects have"
    if distance.of_species:
        advice += ". If an empty cell means that none was found, set `blanks: zero`"
    return advice


def _how_to_remove(labels: Sequence[str]) -> str:
    return f"Remove {'it' if len(labels) == 1 else 'them'} from the new objects"


def refuse_cells(table: Parsed, is_bad: Callable[[Array], Array], why: str) -> None:
    """Refuse the first bad cell by its place and value."""
    if cell := tables.first_cell(table.values, is_bad):
        i, j = cell
        value = "empty" if np.isnan(table.values[i, j]) else f"{table.values[i, j]:g}"
        raise InputError(
            f"object {quoted([table.labels[i]])}, variable {quoted([table.columns[j]])} is {value}, {why}."
        )
