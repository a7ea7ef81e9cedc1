"""`permanova` and the tests that stand beside it: whether groups of objects differ."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pandas as pd

from mdsflow.api.events import LOG
from mdsflow.api.metadata import joined
from mdsflow.api.settings import IN_MEMORY
from mdsflow.config import values
from mdsflow.config.declaration import from_arguments
from mdsflow.config.settings import Input, Sweep
from mdsflow.core.blas import one_blas_thread
from mdsflow.core.columns import column_named
from mdsflow.core.errors import InputError, located, quoted, suggestion
from mdsflow.core.types import Covariates
from mdsflow.distances.convert import source_of
from mdsflow.distances.sources import PairSource
from mdsflow.inputs.arrays import snapshot_of, table_of
from mdsflow.results.comparison import Comparison
from mdsflow.results.group_tests import require_testable
from mdsflow.stats.permutations import PERMUTATIONS

if TYPE_CHECKING:
    from mdsflow.inputs.arrays import Data

_MOST_PERMUTATIONS = 1_000_000
_MOST_LEVELS_IN_PAIRS = 200  # 19,900 pairs
_MOST_OBJECTS_FOR_DISPERSION = 10_000
_EIGENDECOMPOSITION_SECONDS = 1.1e-10  # times the cube of the objects; measured on one core at 2,000

_Table = TypeVar("_Table", pd.DataFrame, pd.Series)


def permanova(
    matrix: "Data",
    metadata: "str | Path | pd.DataFrame",
    terms: str | Sequence[str],
    by: str = "terms",
    strata: str | None = None,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> pd.DataFrame:
    """Return a PERMANOVA, as vegan's `adonis2`: df, ss, r2, F and p for each term, Residual and Total.

    Parameters
    ----------
    matrix
        Dissimilarities, in any form that `sweep` takes. No pair may be missing.
    metadata
        A file or a DataFrame of variables about the objects, joined by label. Objects with gaps are left out.
    terms
        Columns of the metadata, and interactions such as `a:b`, `a*b` or `a/b`.
    by
        Whether each term is tested after those before it (terms) or after all others (margin).
    strata
        The column whose groups are repeated measures of one unit. Objects are permuted within them.
    permutations
        How many permutations give p.
    seed
        The seed of the permutations.

    Examples
    --------
    >>> matrix = mdsflow.read("configs/data/survey.csv", distance="braycurtis")
    >>> mdsflow.permanova(matrix, "configs/data/survey_sites.csv", ["moisture", "management"]).df.to_dict()
    {'moisture': 1, 'management': 2, 'Residual': 36, 'Total': 39}
    """
    source = _source(matrix)
    covariates = joined(metadata, source.labels, strata=strata)
    model = require_testable(covariates, values.texts(terms), by)
    names = [name for term in model for name in term]
    comparison = _comparison(covariates, source.labels, names, permutations, seed)
    with one_blas_thread():
        table = comparison.permanova(comparison.dissimilarities(source), model, by)
    return _with_remarks(table.set_index("term"), comparison)


def pairwise_permanova(
    matrix: "Data",
    metadata: "str | Path | pd.DataFrame",
    column: str,
    strata: str | None = None,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> pd.DataFrame:
    """Return a PERMANOVA for each two groups: objects, r2, F, p, and p adjusted by Holm's method.

    Parameters
    ----------
    matrix
        Dissimilarities, in any form that `sweep` takes. No pair may be missing.
    metadata
        A file or a DataFrame of variables about the objects, joined by label. Objects with gaps are left out.
    column
        The column that names each object's group. Numbers in it count as names.
    strata
        The column whose groups are repeated measures of one unit. Objects are permuted within them.
    permutations
        How many permutations give p.
    seed
        The seed of the permutations.

    Examples
    --------
    >>> matrix = mdsflow.read("configs/data/survey.csv", distance="braycurtis")
    >>> mdsflow.pairwise_permanova(matrix, "configs/data/survey_sites.csv", "management").columns.tolist()
    ['first', 'second', 'objects', 'r2', 'F', 'p', 'p_holm']
    """
    source = _source(matrix)
    comparison, name = _groups(metadata, source.labels, column, strata, permutations, seed)
    _require_few_levels(comparison, name)
    with one_blas_thread():
        table = comparison.pairwise(comparison.dissimilarities(source), name)
    return _with_remarks(table, comparison)


def dispersion(
    matrix: "Data",
    metadata: "str | Path | pd.DataFrame",
    column: str,
    strata: str | None = None,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> pd.Series:
    """Test whether groups are equally spread, as vegan's `betadisper` and `permutest`: df, residual_df, F and p.

    `attrs["mean_distance"]` holds each group's mean distance to its spatial median.

    Parameters
    ----------
    matrix
        Dissimilarities, in any form that `sweep` takes. No pair may be missing.
    metadata
        A file or a DataFrame of variables about the objects, joined by label. Objects with gaps are left out.
    column
        The column that names each object's group. Numbers in it count as names.
    strata
        The column whose groups are repeated measures of one unit. Objects are permuted within them.
    permutations
        How many permutations give p.
    seed
        The seed of the permutations.

    Examples
    --------
    >>> matrix = mdsflow.read("configs/data/survey.csv", distance="braycurtis")
    >>> round(float(mdsflow.dispersion(matrix, "configs/data/survey_sites.csv", "management")["F"]), 2)
    0.15
    """
    source = _source(matrix)
    comparison, name = _groups(metadata, source.labels, column, strata, permutations, seed)
    n = comparison.objects.size
    if n > _MOST_OBJECTS_FOR_DISPERSION:
        raise InputError(
            f"the dispersion test of {n:,} objects would take about {_EIGENDECOMPOSITION_SECONDS * n**3 / 60:,.0f} "
            f"minutes, and the limit is {_MOST_OBJECTS_FOR_DISPERSION:,} objects. Test a random sample of them."
        )
    with one_blas_thread():
        test, spread = comparison.dispersion(comparison.dissimilarities(source), name)
    answer = pd.Series(test, name=name)
    answer.attrs["mean_distance"] = dict(zip(spread["level"], spread["mean_distance"], strict=True))
    return _with_remarks(answer, comparison)


def anosim(
    matrix: "Data",
    metadata: "str | Path | pd.DataFrame",
    column: str,
    strata: str | None = None,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> pd.Series:
    """Test whether dissimilarities rank lower within groups than between them, as vegan's `anosim`: R and p.

    Parameters
    ----------
    matrix
        Dissimilarities, in any form that `sweep` takes. No pair may be missing.
    metadata
        A file or a DataFrame of variables about the objects, joined by label. Objects with gaps are left out.
    column
        The column that names each object's group. Numbers in it count as names.
    strata
        The column whose groups are repeated measures of one unit. Objects are permuted within them.
    permutations
        How many permutations give p.
    seed
        The seed of the permutations.

    Examples
    --------
    >>> matrix = mdsflow.read("configs/data/survey.csv", distance="braycurtis")
    >>> round(float(mdsflow.anosim(matrix, "configs/data/survey_sites.csv", "management")["R"]), 2)
    0.35
    """
    source = _source(matrix)
    comparison, name = _groups(metadata, source.labels, column, strata, permutations, seed)
    with one_blas_thread():
        test = comparison.anosim(comparison.dissimilarities(source), name)
    return _with_remarks(pd.Series(test, name=name), comparison)


def simper(table: "Data", metadata: "str | Path | pd.DataFrame", column: str) -> pd.DataFrame:
    """Return each variable's part of the Bray-Curtis dissimilarity between each two groups, the greatest first.

    Parameters
    ----------
    table
        Amounts, with a row for each object and a column for each variable, such as a species.
    metadata
        A file or a DataFrame of variables about the objects, joined by label. Objects with gaps are left out.
    column
        The column that names each object's group. Numbers in it count as names.

    Examples
    --------
    >>> import pandas as pd
    >>> counts = pd.DataFrame({"oak": [9, 7, 1, 0], "ash": [2, 3, 4, 3]}, index=list("abcd"))
    >>> soils = pd.DataFrame({"soil": ["dry", "dry", "wet", "wet"]}, index=list("abcd"))
    >>> mdsflow.simper(counts, soils, "soil").variable.tolist()
    ['oak', 'ash']
    """
    with located("table"):
        amounts = table_of(table)
        if not ((amounts.values >= 0) & (amounts.values < float("inf"))).all():
            raise InputError("SIMPER needs finite amounts that are neither negative nor missing.")
    comparison, name = _groups(metadata, amounts.labels, column, None, PERMUTATIONS, 0)
    _require_few_levels(comparison, name)
    with one_blas_thread():
        return _with_remarks(comparison.simper(amounts.values, amounts.columns, name), comparison)


def _source(matrix: "Data") -> PairSource:
    reading = Input(path=IN_MEMORY)
    return source_of(snapshot_of(matrix, reading).parsed, reading)


def _comparison(
    covariates: Covariates, labels: Sequence[str], names: Sequence[str], permutations: int, seed: int
) -> Comparison:
    with located("permutations"):
        permutations = values.integer(1, _MOST_PERMUTATIONS).convert(permutations)
    seed = from_arguments(Sweep, {"seed": seed}).seed
    return Comparison.of_complete_cases(covariates, labels, names, permutations, seed)


def _groups(
    metadata: "str | Path | pd.DataFrame",
    labels: Sequence[str],
    column: str,
    strata: str | None,
    permutations: int,
    seed: int,
) -> tuple[Comparison, str]:
    """Return the comparison of one column's groups, and that column's name."""
    covariates = joined(metadata, labels, strata=strata)
    typed = values.text(column)
    name = column_named(typed, covariates.columns)
    if name is None:
        raise InputError(f"{quoted([typed])} is not a column of the metadata. {suggestion(typed, covariates.columns)}")
    comparison = _comparison(covariates, labels, [name], permutations, seed)
    comparison.require_groups(name)
    comparison.remark_on_strata(name)
    return comparison, name


def _require_few_levels(comparison: Comparison, name: str) -> None:
    levels = len(comparison.levels(name)[0])
    if levels > _MOST_LEVELS_IN_PAIRS:
        raise InputError(
            f"{quoted([name])} has {levels:,} levels, and at most {_MOST_LEVELS_IN_PAIRS} are compared in pairs. "
            "Join levels, or keep the objects of those that matter."
        )


def _with_remarks(table: _Table, comparison: Comparison) -> _Table:
    """Warn of each remark, and keep them with the table."""
    remarks = [*comparison.covariates.remarks, *comparison.remarks]
    for remark in remarks:
        LOG.warn(remark)
    table.attrs.update(objects=comparison.objects.size, remarks=remarks)
    return table
