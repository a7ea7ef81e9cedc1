"""Values that pass between the layers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import numpy as np

    Array: TypeAlias = np.ndarray[Any, Any]
else:
    Array = object  # so that the command line starts without NumPy

Model: TypeAlias = Literal["ordinal", "interval", "ratio", "spline"]
Ties: TypeAlias = Literal["primary", "secondary"]
Combine: TypeAlias = Literal["mean", "indscal"]

STATUSES = ("converged", "exact_fit", "iteration_limit")


class Tree(NamedTuple):
    """A phylogeny's nodes in preorder: the root, and then each subtree in turn."""

    parents: Array  # -1 for the root
    lengths: Array  # of the branch above each node
    labels: tuple[str, ...]  # empty but for the tips


class Parsed(NamedTuple):
    """What a data file holds, whatever its name and layout."""

    kind: str  # dissimilarities, similarities or table
    labels: tuple[str, ...]
    values: Array  # condensed, or objects by variables; NaN where missing
    columns: tuple[str, ...] = ()
    levels: tuple[tuple[str, tuple[str, ...]], ...] = ()  # the words that a column's codes stand for
    greatest: float = 0.0  # the similarity of an object to itself
    tree: Tree | None = None  # whose tips the columns are, for a distance that needs one
    lineages: tuple[str, ...] = ()  # each column's taxa from the top, parted by semicolons
    names: tuple[str, ...] = ()  # a readable name for each column, from its lineage
    # If variables were dropped or merged: each one's name, and the column that it counts towards or else "".
    features: tuple[tuple[str, str], ...] = ()
    raters: tuple[str, ...] = ()  # of a stack, whose `values` have a row of pairs for each
    # The settings of these names, which new objects are read by too. No hash covers them.
    symmetrize: str | None = None
    blanks: str | None = None


class Snapshot(NamedTuple):
    """All the input that a run's fits depend on."""

    parsed: Parsed
    weights: Array | None = None
    initial: Array | None = None


class Dissimilarities(NamedTuple):
    """Checked dissimilarities, condensed as SciPy's `pdist` orders them."""

    delta: Array  # float64; NaN where missing
    labels: tuple[str, ...]
    weights: Array | None = None
    initial: Array | None = None  # the user's starting map

    def known(self) -> Array:
        """Tell for each pair whether it has a value and some weight."""
        present: Array = self.delta == self.delta  # false for NaN
        return present if self.weights is None else present & (self.weights > 0)


class Covariates(NamedTuple):
    """Metadata joined to the objects by label."""

    columns: dict[str, list[str]]  # a cell for each object, empty where missing
    numeric: tuple[str, ...]  # the columns whose cells are numbers
    unmatched_objects: tuple[str, ...] = ()
    color: str | None = None
    strata: str | None = None
    remarks: tuple[str, ...] = ()  # on what was not joined or not read


class Method(NamedTuple):
    """The settings that change a fit's numbers."""

    model: Model = "ordinal"
    ties: Ties = "primary"
    seed: int = 0
    tolerance: float = 1e-6
    max_iterations: int = 1000
    combine: Combine = "mean"


class Fits(NamedTuple):
    """Fits of one problem in one dimensionality: a row for each start."""

    start: Array
    stress: Array
    iterations: Array
    status: Array  # an index into STATUSES
    coordinates: Array  # (starts, objects, dimensions)
