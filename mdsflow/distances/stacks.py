"""The source of pairs of several raters, who each judged the same objects."""

import numpy as np

from mdsflow.core.condensed import among, mean_of_raters
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.sources import MatrixSource, weights_among


class StackSource(MatrixSource):
    """A matrix for each rater. Its own pairs are their mean, and its variables are the raters."""

    def __init__(
        self, labels: tuple[str, ...], raters: tuple[str, ...], stack: Array, weights: Array | None = None
    ) -> None:
        super().__init__(Dissimilarities(mean_of_raters(stack), labels, weights))
        self.raters = raters
        self.stack = stack  # raters by condensed pairs, with NaN where a rater has no value

    @property
    def variables(self) -> int:
        return len(self.raters)

    @property
    def nbytes(self) -> int:
        return int(super().nbytes + self.stack.nbytes)

    def subset(self, objects: Array) -> "StackSource":
        n = len(self.labels)
        labels = tuple(self.labels[place] for place in objects)
        stack = self.stack[:, among(np.arange(self.stack.shape[1]), objects, n)]
        return StackSource(labels, self.raters, stack, weights_among(self._pairs.weights, objects, n))

    def draw(self, variables: Array) -> "StackSource":
        raters = tuple(self.raters[place] for place in variables)
        return StackSource(self.labels, raters, self.stack[variables], self._pairs.weights)

    def shuffled(self, rng: np.random.Generator) -> "StackSource":
        """Deal each rater's values to that rater's pairs at random. Weights stay with their pairs."""
        stack = self.stack.copy()
        for delta in stack:
            known = ~np.isnan(delta)
            delta[known] = rng.permutation(delta[known])
        return StackSource(self.labels, self.raters, stack, self._pairs.weights)
