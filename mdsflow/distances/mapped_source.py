"""The source of pairs of a matrix that stays in its file."""

from functools import cached_property

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import pair_count
from mdsflow.core.mapped import MappedMatrix
from mdsflow.core.types import Array, Dissimilarities, Parsed
from mdsflow.distances.similarities import from_similarities
from mdsflow.distances.sources import LargeMatrixSource, MatrixSource


class MappedSource(LargeMatrixSource):
    """Dissimilarities that are read, and converted, as they are asked for. The values must have been checked."""

    def __init__(self, matrix: MappedMatrix, parsed: Parsed, settings: Input) -> None:
        self.labels = parsed.labels
        self._matrix = matrix
        self._greatest = parsed.greatest
        self._similarity = settings.similarity if parsed.kind == "similarities" else None

    def block(self, rows: Array, columns: Array) -> Array:
        return np.where(rows[:, None] == columns, 0.0, self._converted(self._matrix.block(rows, columns)))

    def subset(self, objects: Array) -> MatrixSource:
        labels = tuple(self.labels[place] for place in objects)
        return MatrixSource(Dissimilarities(self._converted(self._matrix.condensed(objects)), labels))

    @cached_property
    def known_pairs(self) -> int:
        return pair_count(len(self.labels)) - self._matrix.survey.missing

    @property
    def may_lack_pairs(self) -> bool:
        return self._matrix.survey.missing > 0

    @property
    def nbytes(self) -> int:
        return self._matrix.nbytes

    def _held_whole(self) -> MatrixSource:
        return self.subset(np.arange(len(self.labels)))

    def _converted(self, values: Array) -> Array:
        if self._similarity:
            return from_similarities(values, self._greatest, self._similarity, lambda _: ())
        least = self._matrix.survey.least
        return values - least if least < 0 else values  # which only `negatives: keep` lets through
