"""Every distance between the rows of a table, declared once. To add one, enter it in `DISTANCES`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from typing import TypeAlias

import numpy as np

from mdsflow.core.types import Array
from mdsflow.distances import abundances, measurements, unifrac
from mdsflow.distances.row_pairs import Learnt, RowPairs

Formula: TypeAlias = Callable[[RowPairs, Learnt], Array]


class Needs(Flag):
    """What a distance or a transform asks of a table."""

    NOTHING = 0
    COUNTS = auto()  # no negative value
    TOTAL = auto()  # no row of zeros
    VARIED_ROWS = auto()  # no row with one value throughout
    PSEUDOCOUNT = auto()  # no zero, once `pseudocount` is added
    TREE = auto()  # a phylogeny whose tips are its variables. The `Branches` are then what is learnt
    ROOT = auto()  # a root on that tree


def _learn_nothing(table: Array, categorical: Array) -> Learnt:
    return {}


def _unchanged(rows: Array, learnt: Learnt) -> Array:
    return rows


@dataclass(frozen=True)
class Distance:
    """One distance. Fitting, placing, resampling and the methods text all follow from this."""

    title: str  # its name in a sentence
    formula: Formula  # on pairs of prepared rows: two blocks, or all the pairs of one
    prepare: Callable[[Array, Learnt], Array] = _unchanged  # done to each row on its own
    learn: Callable[[Array, Array], Learnt] = _learn_nothing  # from the table, and which of its columns are categories
    needs: Needs = Needs.NOTHING
    takes_gaps: bool = False  # cells may be empty, and a pair with no variable in common is then missing
    of_species: bool = False  # a variable that a table does not list is absent there
    counts_joint_absences: bool = False  # a species that both objects lack changes their distance
    ceiling: float | None = None  # its value for any two objects that share no species, if that is fixed
    # Takes from each row what the distance ignores, such as its total. None if every difference counts.
    normalize: Callable[[Array], Array] | None = None
    splittable: bool = True  # two halves of the variables give like distances, if the table has structure
    takes_sparse: bool = False  # `prepare` leaves 0 as it is, and `formula` asks only what `SparsePairs` can do
    ignores_shift: bool = False  # a constant added to a variable changes nothing
    learns_by_column: bool = True  # `learn` needs only one variable at a time
    # Refuses, with an InputError, a table on which the distance can say nothing.
    require_informative: Callable[[Array, Learnt], None] | None = None

    def between(self, first: Array, second: Array, learnt: Learnt) -> Array:
        """Return the distances between two blocks of rows, with a row for each of the first."""
        with np.errstate(all="ignore"):
            return self.formula(RowPairs(self.prepare(first, learnt), self.prepare(second, learnt)), learnt)

    def among(self, table: Array, learnt: Learnt) -> Array:
        """Return the condensed distances of all the pairs of a table."""
        with np.errstate(all="ignore"):
            return self.formula(RowPairs(self.prepare(table, learnt)), learnt)


def _scipy(metric: str) -> Formula:
    return lambda pairs, _: pairs.metric(metric)


_ABUNDANCES = Needs.COUNTS | Needs.TOTAL
_EUCLIDEAN = _scipy("euclidean")

DISTANCES: dict[str, Distance] = {
    "aitchison": Distance(
        "Aitchison",
        _EUCLIDEAN,
        abundances.centred_logarithms,
        needs=_ABUNDANCES | Needs.PSEUDOCOUNT,
        of_species=True,
        counts_joint_absences=True,
        normalize=abundances.by_geometric_mean,
    ),
    "braycurtis": Distance(
        "Bray-Curtis", abundances.bray_curtis, needs=_ABUNDANCES, of_species=True, ceiling=1, takes_sparse=True
    ),
    "canberra": Distance("Canberra", _scipy("canberra")),
    "chebyshev": Distance("Chebyshev", _scipy("chebyshev")),
    "chord": Distance(
        "chord",
        _EUCLIDEAN,
        abundances.unit_length,
        needs=Needs.TOTAL,
        of_species=True,
        ceiling=math.sqrt(2),
        normalize=abundances.by_total,
        takes_sparse=True,
    ),
    "cityblock": Distance("Manhattan", _scipy("cityblock"), takes_sparse=True, ignores_shift=True),
    "correlation": Distance(
        "Pearson correlation",
        measurements.correlation,
        needs=Needs.VARIED_ROWS,
        takes_gaps=True,
        counts_joint_absences=True,
        normalize=measurements.as_scores,
        takes_sparse=True,
    ),
    "cosine": Distance(
        "cosine", _scipy("cosine"), needs=Needs.TOTAL, ceiling=1, normalize=abundances.by_total, takes_sparse=True
    ),
    "dice": Distance(
        "Sørensen-Dice",
        _scipy("dice"),
        abundances.presence,
        needs=Needs.TOTAL,
        of_species=True,
        ceiling=1,
        normalize=abundances.as_presence,
        takes_sparse=True,
    ),
    "euclidean": Distance("Euclidean", measurements.euclidean, takes_gaps=True, takes_sparse=True, ignores_shift=True),
    "gower": Distance(
        "Gower",
        measurements.gower,
        measurements.by_range,
        measurements.learn_ranges,
        takes_gaps=True,
        counts_joint_absences=True,
    ),
    "hamming": Distance("Hamming", _scipy("hamming"), counts_joint_absences=True),
    "hellinger": Distance(
        "Hellinger",
        _EUCLIDEAN,
        abundances.root_shares,
        needs=_ABUNDANCES,
        of_species=True,
        ceiling=math.sqrt(2),
        normalize=abundances.by_total,
        takes_sparse=True,
    ),
    "horn": Distance(
        "Morisita-Horn",
        abundances.horn,
        abundances.shares,
        needs=_ABUNDANCES,
        of_species=True,
        ceiling=1,
        normalize=abundances.by_total,
        takes_sparse=True,
    ),
    "jaccard": Distance(
        "Jaccard",
        abundances.ruzicka,
        abundances.presence_as_count,
        needs=Needs.TOTAL,
        of_species=True,
        ceiling=1,
        normalize=abundances.as_presence,
        takes_sparse=True,
    ),
    "jensenshannon": Distance(
        "Jensen-Shannon",
        abundances.jensen_shannon,
        needs=_ABUNDANCES,
        of_species=True,
        ceiling=math.sqrt(math.log(2)),
        normalize=abundances.by_total,
    ),
    "kulczynski": Distance(
        "Kulczyński", abundances.kulczynski, needs=_ABUNDANCES, of_species=True, ceiling=1, takes_sparse=True
    ),
    "mahalanobis": Distance(
        "Mahalanobis",
        measurements.mahalanobis,
        measurements.by_covariance,
        measurements.learn_covariance,
        require_informative=measurements.require_spare_objects,
        splittable=False,
        learns_by_column=False,
    ),
    "minkowski": Distance("Minkowski (p = 2)", _scipy("minkowski"), takes_sparse=True, ignores_shift=True),
    "normalized_unifrac": Distance(
        "normalised weighted UniFrac",
        unifrac.normalized,
        unifrac.running_shares,
        needs=_ABUNDANCES | Needs.TREE | Needs.ROOT,
        of_species=True,
        normalize=abundances.by_total,
    ),
    "rogerstanimoto": Distance(
        "Rogers-Tanimoto",
        _scipy("rogerstanimoto"),
        abundances.presence,
        of_species=True,
        counts_joint_absences=True,
        normalize=abundances.as_presence,
    ),
    "russellrao": Distance(
        "Russell-Rao",
        _scipy("russellrao"),
        abundances.presence,
        of_species=True,
        counts_joint_absences=True,
        normalize=abundances.as_presence,
    ),
    "ruzicka": Distance(
        "Ružička", abundances.ruzicka, needs=_ABUNDANCES, of_species=True, ceiling=1, takes_sparse=True
    ),
    "seuclidean": Distance(
        "standardised Euclidean", measurements.standardized_euclidean, learn=measurements.learn_variances
    ),
    "sokalsneath": Distance(
        "Sokal-Sneath",
        _scipy("sokalsneath"),
        abundances.presence,
        needs=Needs.TOTAL,
        of_species=True,
        ceiling=1,
        normalize=abundances.as_presence,
    ),
    "sqeuclidean": Distance("squared Euclidean", _scipy("sqeuclidean"), takes_sparse=True, ignores_shift=True),
    "unifrac": Distance(
        "unweighted UniFrac",
        unifrac.unweighted,
        unifrac.running_presence,
        needs=_ABUNDANCES | Needs.TREE | Needs.ROOT,
        of_species=True,
        normalize=abundances.as_presence,
    ),
    "weighted_unifrac": Distance(
        "weighted UniFrac",
        unifrac.weighted,
        unifrac.running_shares,
        needs=_ABUNDANCES | Needs.TREE,
        of_species=True,
        normalize=abundances.by_total,
    ),
    "yule": Distance(
        "Yule",
        _scipy("yule"),
        abundances.presence,
        of_species=True,
        counts_joint_absences=True,
        normalize=abundances.as_presence,
    ),
}
