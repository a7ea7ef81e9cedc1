"""The source of pairs: what every stage after the readers knows of the data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock

import numpy as np

from mdsflow.core.condensed import among, condensed_index, labels_at, pair_count
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_memory
from mdsflow.core.tables import TABLE_COPIES, bytes_of, stored_cells
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.catalogue import DISTANCES, Distance
from mdsflow.distances.cells import Cells
from mdsflow.distances.checks import require_values
from mdsflow.distances.preparation import TransformedTable, undefined_rows
from mdsflow.distances.row_pairs import Learnt, RowPairs
from mdsflow.distances.stepacross import share_nothing, step_across

PAIR_COPIES = 5  # arrays over all pairs that are alive at once in the longest formula


class PairSource(ABC):
    """Dissimilarities between labelled objects, whether they are held or computed. A missing one is NaN."""

    labels: tuple[str, ...]

    @property
    def variables(self) -> int:
        """How many variables `draw` can choose from. A matrix has none."""
        return 0

    @abstractmethod
    def block(self, rows: Array, columns: Array) -> Array:
        """Return δ between two lists of objects, with a row for each of the first."""

    @abstractmethod
    def subset(self, objects: Array) -> "PairSource":
        """Return the source of some objects, in the order given. Their δ and weights stay as they are."""

    @abstractmethod
    def all_pairs(self) -> Dissimilarities:
        """Return an array over all pairs, for the solver that visits each."""

    @abstractmethod
    def draw(self, variables: Array) -> "PairSource":
        """Return the same objects on a choice of the variables, by position. One may be chosen many times."""

    @abstractmethod
    def shuffled(self, rng: np.random.Generator) -> "PairSource":
        """Return a source with the same values and no structure."""

    def cells(self) -> Cells | None:
        """Return the table behind the pairs, if its variables can be taken apart to judge it."""
        return None

    @cached_property
    def known_pairs(self) -> int:
        """How many pairs have a value and some weight."""
        return int(np.count_nonzero(self.all_pairs().known()))

    @property
    def may_lack_pairs(self) -> bool:
        """Whether any pair can be missing. Finding out computes none."""
        return not self.all_pairs().known().all()

    @cached_property
    def weighted(self) -> bool:
        """Whether the known pairs differ in weight."""
        pairs = self.all_pairs()
        return pairs.weights is not None and bool(np.ptp(pairs.weights[pairs.known()]) > 0)

    @property
    def nbytes(self) -> int:
        """The bytes that the source holds."""
        return int(self.all_pairs().delta.nbytes)


class MatrixSource(PairSource):
    """Dissimilarities that are all at hand."""

    def __init__(self, pairs: Dissimilarities) -> None:
        self.labels = pairs.labels
        self._pairs = pairs

    def block(self, rows: Array, columns: Array) -> Array:
        places = condensed_index(rows[:, None], columns, len(self.labels))
        return np.where(rows[:, None] == columns, 0.0, self._pairs.delta[places])

    def subset(self, objects: Array) -> "MatrixSource":
        n = len(self.labels)
        labels = tuple(self.labels[place] for place in objects)
        weights = weights_among(self._pairs.weights, objects, n)
        return MatrixSource(Dissimilarities(among(self._pairs.delta, objects, n), labels, weights))

    def all_pairs(self) -> Dissimilarities:
        return self._pairs

    def draw(self, variables: Array) -> "MatrixSource":
        raise TypeError("a matrix has no variables to draw")

    def shuffled(self, rng: np.random.Generator) -> "MatrixSource":
        """Deal the known values, with their weights, to the known pairs at random."""
        pairs = self._pairs
        known = np.flatnonzero(pairs.known())
        order = np.arange(pairs.delta.size)
        order[known] = rng.permutation(known)
        weights = None if pairs.weights is None else pairs.weights[order]
        return MatrixSource(Dissimilarities(pairs.delta[order], self.labels, weights))


class LargeMatrixSource(PairSource):
    """Given dissimilarities with no weights, which become an array over all pairs only for what needs one."""

    def all_pairs(self) -> Dissimilarities:
        return self._whole.all_pairs()

    def draw(self, variables: Array) -> MatrixSource:
        return self._whole.draw(variables)

    def shuffled(self, rng: np.random.Generator) -> MatrixSource:
        return self._whole.shuffled(rng)

    @cached_property
    def weighted(self) -> bool:
        return False

    @cached_property
    def _whole(self) -> MatrixSource:
        return self._held_whole()

    @abstractmethod
    def _held_whole(self) -> MatrixSource:
        """Read all pairs into memory."""


@dataclass(eq=False, repr=False)
class TableSource(PairSource):
    """Distances between the rows of a transformed table, computed as they are asked for.

    Threads may share one. A pickle holds all pairs if they have been computed. A draw or a shuffle
    is a table of its own, from which the distance learns afresh; it is not transformed again.
    """

    labels: tuple[str, ...]
    table: TransformedTable
    learnt: Learnt
    weights: Array | None = None
    stepacross: bool = False  # any object may lie on a path, so that even a block needs all pairs
    strict: bool = True  # an undefined distance is an InputError. In a draw or a shuffle it is NaN
    _delta: Array | None = None
    _lock: Lock = field(default_factory=Lock, init=False)

    @property
    def distance(self) -> Distance:
        return DISTANCES[self.table.distance]

    @property
    def variables(self) -> int:
        return int(self.table.values.shape[1])

    def block(self, rows: Array, columns: Array) -> Array:
        if self.stepacross:
            return MatrixSource(self.all_pairs()).block(rows, columns)
        delta = self._between(rows, columns)
        if delta.size and not delta.max() < np.inf:
            delta[np.isinf(delta)] = np.nan
        ordered = np.sort(columns)
        in_both = np.flatnonzero(ordered.searchsorted(rows, "right") > ordered.searchsorted(rows))
        delta[in_both] = np.where(rows[in_both, None] == columns, 0, delta[in_both])
        return delta

    def subset(self, objects: Array) -> "TableSource":
        n = len(self.labels)
        # A formula may sum in another order for fewer rows, so values at hand are copied and not computed again.
        delta = self.all_pairs().delta if self.stepacross else self._delta
        return replace(
            self,
            labels=tuple(self.labels[place] for place in objects),
            table=self.table.rows(objects),
            weights=weights_among(self.weights, objects, n),
            _delta=None if delta is None else among(delta, objects, n),
        )

    def all_pairs(self) -> Dissimilarities:
        with self._lock:
            if self._delta is None:
                self._delta = self._compute_all_pairs()
            return Dissimilarities(self._delta, self.labels, self.weights)

    def draw(self, variables: Array) -> "TableSource":
        return self._resampled(self.table.columns(variables))

    def cells(self) -> Cells | None:
        if not self.distance.splittable:
            return None
        normalize = self.distance.normalize
        values = normalize(self.table.values) if normalize else self.table.values
        return Cells(values, self.table.distance, self.table.categorical, self.table.branches)

    def shuffled(self, rng: np.random.Generator) -> "TableSource":
        """Permute each variable on its own. Weights stay with their pairs."""
        return self._resampled(self.table.shuffled(rng))

    @property
    def may_lack_pairs(self) -> bool:
        return not self.strict or self.weights is not None or bool(np.isnan(stored_cells(self.table.values)).any())

    @cached_property
    def known_pairs(self) -> int:
        return super().known_pairs if self.may_lack_pairs else pair_count(len(self.labels))

    def all_learnt(self) -> list[Learnt]:
        """Return what each transform learnt from the table, and last what the distance did, but for a tree."""
        return [*self.table.steps, self.learnt if self.table.branches is None else {}]

    @cached_property
    def weighted(self) -> bool:
        return self.weights is not None and super().weighted

    @property
    def nbytes(self) -> int:
        held = [self.table.values, self.table.present, self._delta, self.weights, *self.learnt.values()]
        return sum(bytes_of(array) for array in held if array is not None)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle all but the lock."""
        return type(self), (
            self.labels,
            self.table,
            self.learnt,
            self.weights,
            self.stepacross,
            self.strict,
            self._delta,
        )

    def _between(self, rows: Array, columns: Array) -> Array:
        first, first_undefined = self._defined(self.table.values_of(rows))
        second, second_undefined = self._defined(self.table.values_of(columns))
        delta = self.distance.between(first, second, self.learnt)
        delta[first_undefined] = np.nan
        delta[:, second_undefined] = np.nan
        return delta

    def _resampled(self, table: TransformedTable) -> "TableSource":
        return TableSource(self.labels, table, table.learn(), self.weights, self.stepacross, strict=False)

    def _defined(self, rows: Array) -> tuple[Array, Array]:
        """Return rows that the formula takes, and which of them stand in for one that has no distance."""
        undefined = undefined_rows(rows, self.distance.needs)
        if undefined.any():  # SciPy raises an error for some rows of zeros
            rows = np.where(undefined[:, None], 1.0, rows)
        return rows, undefined

    def _compute_all_pairs(self) -> Array:
        n = len(self.labels)
        if self.strict:  # a draw or a shuffle is as large as its table, and asking takes longer than a small one does
            needed = PAIR_COPIES * 8 * pair_count(n) + TABLE_COPIES * self.table.values.nbytes
            require_memory(needed, f"The distances of {n:,} objects")
        rows, undefined = self._defined(self.table.values)
        delta = self.distance.among(rows, self.learnt)
        if self.strict:
            self._require_defined(delta)
        else:
            delta[np.isinf(delta)] = np.nan
            if undefined.any():
                delta[RowPairs(undefined).row_by_row(np.logical_or)] = np.nan
        if not self.stepacross:
            return delta
        return step_across(delta, share_nothing(self.table.present), self.labels if self.strict else None)

    def _require_defined(self, delta: Array) -> None:
        if not self.distance.takes_gaps and np.isnan(delta).any():
            pair = quoted(labels_at(int(np.isnan(delta).argmax()), self.labels))
            raise InputError(f"the {self.distance.title} distance between {pair} is undefined.")
        require_values(delta, self.labels, "dissimilarity")


def weights_among(weights: Array | None, objects: Array, n: int) -> Array | None:
    """Return the weights, if there are any, of the pairs among some of n objects."""
    return None if weights is None else among(weights, objects, n)
