"""Comparing groups: from metadata and a source of pairs to the tests' tables, with remarks on what was not tested."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import pandas as pd

from mdsflow.core.condensed import expand, labels_at
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_memory
from mdsflow.core.types import Array, Covariates
from mdsflow.distances.checks import require_squarable
from mdsflow.distances.sources import PairSource
from mdsflow.stats.anosim import anosim
from mdsflow.stats.design import Term
from mdsflow.stats.dispersion import dispersion
from mdsflow.stats.permanova import Partition, pairwise_permanova, permanova
from mdsflow.stats.permutations import SIGNIFICANCE, Permutations, holm, is_between_strata, permutations_for_pairs
from mdsflow.stats.simper import simper

_SQUARE_COPIES = 6  # square arrays alive at once, in ranking and in the eigendecomposition


@dataclass
class Comparison:
    """The objects that are tested, and how they are permuted. Each test adds what its reader must know to `remarks`."""

    covariates: Covariates
    objects: Array  # their positions among all objects
    permutations: int
    seed: int
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of_complete_cases(
        cls, covariates: Covariates, labels: Sequence[str], names: Sequence[str], permutations: int, seed: int
    ) -> "Comparison":
        """Return the comparison of the objects that have a value in these columns, and a stratum."""
        needed = [*names, covariates.strata] if covariates.strata else names
        gaps = {name: np.array(covariates.columns[name]) == "" for name in needed}
        left_out = np.any(list(gaps.values()), axis=0)
        columns = " or ".join(quoted([name]) for name, gap in gaps.items() if gap.any())
        if left_out.all():
            raise InputError(f"every object lacks a value of {columns}. Test columns with fewer gaps.")
        comparison = cls(covariates, np.flatnonzero(~left_out), permutations, seed)
        if left_out.any():
            absent = [labels[place] for place in np.flatnonzero(left_out).tolist()]
            comparison.remarks.append(
                f"The tests leave out {len(absent):,} of {len(labels):,} objects, for lack of a value of {columns}: "
                f"{quoted(absent, 3)}."
            )
        return comparison

    @property
    def plan(self) -> Permutations:
        strata = self.levels(self.covariates.strata)[1] if self.covariates.strata else None
        return Permutations(strata, self.permutations, self.seed)

    def levels(self, name: str) -> tuple[list[str], Array]:
        """Return a column's levels in order, and each object's place among them."""
        cells = [self.covariates.columns[name][place] for place in self.objects]
        levels = sorted(set(cells))
        with suppress(ValueError):  # doses and weeks stand in numeric order, even as categories
            levels = sorted(levels, key=float)
        code_of = {level: code for code, level in enumerate(levels)}
        return levels, np.array([code_of[cell] for cell in cells])

    def require_groups(self, name: str) -> None:
        """Refuse a column that does not put the objects in groups."""
        levels, codes = self.levels(name)
        if len(levels) == 1:
            raise InputError(f"{quoted([name])} is {quoted(levels)} for every object. Name a column that varies.")
        if len(levels) == codes.size:
            raise InputError(f"{quoted([name])} differs for every object. Name a column that puts them in groups.")

    def dissimilarities(self, source: PairSource) -> Array:
        """Return the square matrix of the objects, which must have every pair."""
        n = self.objects.size
        require_memory(_SQUARE_COPIES * 8 * n * n, f"Testing {n:,} objects")
        if n == 1:
            raise InputError("only one object has all the values that the tests need. Test columns with fewer gaps.")
        if n < len(source.labels):
            source = source.subset(self.objects)
        pairs = source.all_pairs()
        missing = ~pairs.known()
        if missing.any():
            way_out = "Leave out the objects with missing pairs."
            if not np.isnan(pairs.delta[missing]).all():
                way_out = "A pair with a weight of 0 counts as missing. Leave out the objects with such pairs."
            raise InputError(
                f"the tests need every dissimilarity, and lack {np.count_nonzero(missing):,} of {missing.size:,}, "
                f"such as that between {quoted(labels_at(missing.argmax(), pairs.labels))}. {way_out}"
            )
        if not pairs.delta.any():
            raise InputError("no dissimilarity between the tested objects is above 0.")
        require_squarable(pairs.delta, "the tested dissimilarities")
        if source.weighted:
            self.remarks.append("The tests give every pair the same weight.")
        return expand(pairs.delta, n)

    def permanova(self, delta: Array, terms: Sequence[Term], by: str) -> pd.DataFrame:
        """Return the table of a PERMANOVA."""
        variables = {name: self._values(name) for term in terms for name in term}
        partition = permanova(delta, terms, variables, by, self.plan)
        n = len(delta)
        if partition.residual_df == 0:
            raise InputError(
                f"the terms use up all {n - 1:,} degrees of freedom of {n:,} objects, so nothing is left to test "
                "them against. Name fewer terms, and no column that differs for every object."
            )
        if partition.residual_df == n - 1:
            raise InputError(f"nothing varies in {quoted(map(':'.join, terms))}. Name a column that varies.")
        self._remark_on_terms(terms, partition)
        rows = [(":".join(term), test.df, test.ss, test.f, test.p) for term, test in partition.tests.items()]
        rows.append(("Residual", partition.residual_df, partition.residual_ss, np.nan, np.nan))
        rows.append(("Total", n - 1, partition.total_ss, np.nan, np.nan))
        table = pd.DataFrame(rows, columns=["term", "df", "ss", "F", "p"])
        table.insert(3, "r2", table["ss"] / partition.total_ss)
        return table

    def pairwise(self, delta: Array, name: str) -> pd.DataFrame:
        """Return the PERMANOVA of each two levels of a category."""
        levels, codes = self.levels(name)
        draws = permutations_for_pairs(self.permutations, math.comb(len(levels), 2))
        tests = pairwise_permanova(delta, codes, self.plan._replace(draws=draws))
        rows = [(levels[test.first], levels[test.second], test.objects, test.r2, test.f, test.p) for test in tests]
        table = pd.DataFrame(rows, columns=["first", "second", "objects", "r2", "F", "p"])
        count = int(table["p"].count())
        if count > 1 and count / (draws + 1) > SIGNIFICANCE:
            self.remarks.append(
                f"With {draws:,} permutations, none of the {count:,} pairs of levels of {quoted([name])} "
                f"can reach an adjusted p of {SIGNIFICANCE}. That takes at least {round(count / SIGNIFICANCE) - 1:,}."
            )
        elif draws != self.permutations:
            self.remarks.append(
                f"Each pair of levels of {quoted([name])} has {draws:,} permutations, so that an adjusted p can "
                f"reach {SIGNIFICANCE}."
            )
        return table.assign(p_holm=holm(table["p"].to_numpy()))

    def dispersion(self, delta: Array, name: str) -> tuple[dict[str, float], pd.DataFrame]:
        """Return the test for equal dispersion, and each level's mean distance to its median."""
        levels, codes = self.levels(name)
        sizes = np.bincount(codes)
        if sizes.min() == 1 and sizes.max() > 2:
            # A lone object lies on its own median, and that 0 would be taken for a difference in spread.
            single = [level for level, size in zip(levels, sizes, strict=True) if size == 1]
            self.remarks.append(
                f"The dispersion test of {quoted([name])} leaves out the levels with one object: {quoted(single, 3)}."
            )
            kept = np.flatnonzero(sizes[codes] > 1)
            return replace(self, objects=self.objects[kept]).dispersion(delta[np.ix_(kept, kept)], name)
        test = dispersion(delta, codes, self.plan)
        if sizes.max() <= 2:
            self.remarks.append(f"No level of {quoted([name])} has three objects, so its dispersion has no test.")
        means = np.bincount(codes, test.distances) / sizes
        spread = pd.DataFrame({"level": levels, "objects": sizes, "mean_distance": means})
        return {"df": test.df, "residual_df": test.residual_df, "F": test.f, "p": test.p}, spread

    def anosim(self, delta: Array, name: str) -> dict[str, float]:
        """Return ANOSIM's R and p."""
        test = anosim(delta, self.levels(name)[1], self.plan)
        return {"R": test.r, "p": test.p}

    def simper(self, amounts: Array, variables: Sequence[str], name: str, most: int | None = None) -> pd.DataFrame:
        """Return for each two levels the variables, or the `most` leading ones. `amounts` has rows for all objects."""
        levels, codes = self.levels(name)
        groups = {level: amounts[self.objects[codes == code]] for code, level in enumerate(levels)}
        means = {level: group.mean(axis=0) for level, group in groups.items()}
        rows = []
        for first, second in combinations(levels, 2):
            mean, sd = simper(groups[first], groups[second])
            order = np.argsort(-mean, kind="stable")[:most]
            with np.errstate(invalid="ignore"):  # levels that do not differ have no shares
                cumulative = np.cumsum(mean[order]) / mean.sum()
            for j, share in zip(order, cumulative, strict=True):
                rows.append((first, second, variables[j], mean[j], sd[j], share, means[first][j], means[second][j]))
        columns = ["first", "second", "variable", "contribution", "sd", "cumulative", "mean_first", "mean_second"]
        return pd.DataFrame(rows, columns=columns)

    def remark_on_strata(self, name: str) -> None:
        """Say so if a category is tested by permuting whole strata."""
        levels, codes = self.levels(name)
        strata = self.plan.strata
        if strata is not None and is_between_strata(codes, strata):
            self._remark_between_strata(name, is_tested=len(levels) <= strata.max())

    def _values(self, name: str) -> Array:
        levels, codes = self.levels(name)
        return np.array(levels, float)[codes] if name in self.covariates.numeric else codes

    def _remark_on_terms(self, terms: Sequence[Term], partition: Partition) -> None:
        for term in terms:
            name = ":".join(term)
            test = partition.tests.get(term)
            if test is None:
                self.remarks.append(f"{quoted([name])} is part of an interaction, so it has no test by margin.")
            elif test.df == 0:
                self.remarks.append(f"{quoted([name])} is constant or follows from other terms, so it has no test.")
            elif test.between_strata:
                self._remark_between_strata(name, is_tested=not np.isnan(test.p))

    def _remark_between_strata(self, name: str, is_tested: bool) -> None:
        constant = f"{quoted([name])} is constant within each {quoted([self.covariates.strata])}"
        if name == self.covariates.strata:
            self.remarks.append(f"{quoted([name])} names the `strata`, within which objects are permuted: it has no p.")
        elif is_tested:
            self.remarks.append(f"{constant}, so its p comes from permuting whole strata.")
        else:
            self.remarks.append(f"{constant}, and no variation between strata is left to test it against: it has no p.")
