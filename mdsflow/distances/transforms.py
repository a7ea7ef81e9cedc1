"""Every step that can be applied to a table before its distances, declared once in `TRANSFORMS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.types import Array
from mdsflow.distances.catalogue import DISTANCES, Needs
from mdsflow.distances.row_pairs import Learnt


def _learn_nothing(table: Array) -> Learnt:
    return {}


@dataclass(frozen=True)
class Transform:
    """One step. It learns from the table that is mapped, and then applies to any rows, each on its own."""

    title: str  # its name in a sentence
    apply: Callable[[Array, Learnt], Array]
    learn: Callable[[Array], Learnt] = _learn_nothing
    needs: Needs = Needs.NOTHING
    of_species: bool = False  # a variable that a table does not list is absent there
    keeps_zeros: bool = True  # otherwise it changes each cell on its own, by its column alone


def _proportions(rows: Array, _: Learnt) -> Array:
    return rows / np.nansum(rows, axis=1, keepdims=True)


def _learn_maxima(table: Array) -> Learnt:
    return {"maximum": np.fmax.reduce(table)}


def _wisconsin(rows: Array, learnt: Learnt) -> Array:
    """Divide by each species' maximum, and then by each row's total.

    A species that the table never had is at its maximum in the row that has it, as is a species
    that the table has in one row.
    """
    maximum = learnt["maximum"]
    seen = maximum > 0
    scaled = rows / np.where(seen, maximum, 1)
    np.sign(rows, out=scaled, where=~seen)
    return _proportions(scaled, learnt)


def _learn_moments(table: Array) -> Learnt:
    varies = np.fmax.reduce(table) > np.fmin.reduce(table)
    spread = np.ones(table.shape[1])
    spread[varies] = np.nanstd(table[:, varies], axis=0, ddof=1)
    mean = np.nansum(table, axis=0) / np.count_nonzero(~np.isnan(table), axis=0)
    return {"mean": mean, "spread": spread}


def _standardize(rows: Array, learnt: Learnt) -> Array:
    return (rows - learnt["mean"]) / learnt["spread"]


TRANSFORMS: dict[str, Transform] = {
    "proportions": Transform(
        "division by each object's total", _proportions, needs=Needs.COUNTS | Needs.TOTAL, of_species=True
    ),
    "sqrt": Transform("a square root", lambda rows, _: np.sqrt(rows), needs=Needs.COUNTS),
    "fourth_root": Transform("a fourth root", lambda rows, _: np.sqrt(np.sqrt(rows)), needs=Needs.COUNTS),
    "log1p": Transform("log(1 + x)", lambda rows, _: np.log1p(rows), needs=Needs.COUNTS),
    "presence": Transform("reduction to presence and absence", lambda rows, _: np.sign(np.abs(rows)), of_species=True),
    "wisconsin": Transform(
        "Wisconsin double standardisation", _wisconsin, _learn_maxima, needs=Needs.COUNTS | Needs.TOTAL, of_species=True
    ),
    "standardize": Transform("standardisation of each variable", _standardize, _learn_moments, keeps_zeros=False),
}


def takes_abundances(settings: Input) -> bool:
    """Tell whether the distance, or a transform before it, is one for abundances."""
    if settings.distance is None:
        return False
    return DISTANCES[settings.distance].of_species or any(TRANSFORMS[name].of_species for name in settings.transform)
