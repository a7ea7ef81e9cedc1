"""Adding to a result the tests of groups, which use the dissimilarities and not the maps."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mdsflow.core.blas import one_blas_thread
from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.core.types import Array, Covariates, Parsed
from mdsflow.distances.sources import PairSource, TableSource
from mdsflow.results.comparison import Comparison
from mdsflow.results.origin import holds_amounts
from mdsflow.results.schema import GROUP_TESTS, declared, words
from mdsflow.results.variables import is_of_list
from mdsflow.stats.design import Term, parse_terms

if TYPE_CHECKING:
    import xarray as xr

# A run tests a random sample of more objects than these, so that each test takes seconds on one core.
MOST_OBJECTS = 5000
MOST_OBJECTS_FOR_DISPERSION = 2000  # its eigendecomposition grows with the cube
_MOST_SIMPER_DIFFERENCES = 1e9  # pairs of objects times variables
_FEWEST_SIMPER_OBJECTS = 10  # of each level, however many variables there are
_SAMPLED_TOGETHER = 20  # objects of one stratum, so that a sample keeps repeated measures together

_MOST_LEVELS_IN_PAIRS = 30  # 435 pairs
_LEADING_VARIABLES = 10
_ORDERS = ("terms", "margin")


def require_testable(covariates: Covariates | None, terms: Sequence[str], by: str) -> list[Term]:
    """Refuse terms that name no column, or an unknown `by`, and return the model's terms."""
    if covariates is None:
        raise InputError("`tests` needs metadata. Name their file under `metadata`.")
    if by not in _ORDERS:
        raise InputError(f"`by` is {quoted([by])}, which is not known. {suggestion(str(by), _ORDERS)}")
    return parse_terms(terms, covariates.columns)


def with_group_tests(
    result: "xr.Dataset",
    source: PairSource,
    table: Parsed | None,
    covariates: Covariates,
    terms: Sequence[str],
    by: str,
    permutations: int,
) -> "xr.Dataset":
    """Return the result with a PERMANOVA of the terms, and the other tests for each category among them.

    Data that allow no test are no error: the attribute `test_remarks` says why there is none, and
    what else a reader must know. `test_objects` counts the objects that were tested.
    """
    model = require_testable(covariates, terms, by)
    names = [name for term in model for name in term]
    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    try:
        if is_of_list(result):
            raise InputError("the tests need every dissimilarity, and a sparse list has only some.")
        complete = Comparison.of_complete_cases(covariates, source.labels, names, permutations, result.attrs["seed"])
        comparison = _sampled(complete, MOST_OBJECTS, "The tests use")
        delta = comparison.dissimilarities(source)
        with one_blas_thread():
            tables["permanova"] = [comparison.permanova(delta, model, by)]
    except InputError as error:
        remarks = [f"No test of groups was made: {error}"]
        tested = 0
    else:
        categories = [term[0] for term in model if len(term) == 1 and term[0] not in covariates.numeric]
        for category in categories:
            with one_blas_thread():
                found = _category_tables(comparison, delta, category, source, table)
            for name, frame in found.items():
                tables[name].append(frame.assign(term=category))
        remarks = list(dict.fromkeys(comparison.remarks))
        tested = comparison.objects.size

    values = {}
    for name, frames in tables.items():
        for column, cells in pd.concat(frames).items():
            is_number = pd.api.types.is_numeric_dtype(cells)
            values[f"{name}_{column}"] = cells.to_numpy() if is_number else words(cells.tolist())
    return (
        result.drop_vars(GROUP_TESTS, errors="ignore")
        .assign(declared(values))
        .assign_attrs(test_by=by, test_permutations=permutations, test_objects=tested, test_remarks=remarks)
    )


def _category_tables(
    comparison: Comparison, delta: Array, name: str, source: PairSource, table: Parsed | None
) -> dict[str, pd.DataFrame]:
    """Return the tests that stand beside the PERMANOVA for one category."""
    levels = len(comparison.levels(name)[0])
    if levels == 1:
        return {}
    comparison.remark_on_strata(name)
    few = _sampled(comparison, MOST_OBJECTS_FOR_DISPERSION, "The dispersion test uses")
    kept = np.searchsorted(comparison.objects, few.objects)
    test, spread = few.dispersion(delta[np.ix_(kept, kept)], name)
    tables = {
        "dispersion": pd.DataFrame([test]),
        "spread": spread,
        "anosim": pd.DataFrame([comparison.anosim(delta, name)]),
    }
    if levels > _MOST_LEVELS_IN_PAIRS:
        comparison.remarks.append(
            f"{quoted([name])} has {levels:,} levels, and a run compares at most {_MOST_LEVELS_IN_PAIRS} in pairs."
        )
        return tables
    tables["pairwise"] = comparison.pairwise(delta, name)
    if table is not None and (amounts := _amounts(source, table)) is not None:
        few = _sampled_for_simper(comparison, name, amounts.shape[1])
        tables["simper"] = few.simper(amounts, table.names or table.columns, name, _LEADING_VARIABLES)
    return tables


def _amounts(source: PairSource, table: Parsed) -> Array | None:
    """Return the table as the distance saw it, after any transform, if it holds amounts both before and after."""
    if not holds_amounts(table):
        return None
    values = table.values
    if isinstance(source, TableSource) and source.table.values.shape == values.shape:
        values = source.table.values
    return values if (values >= 0).all() else None


def _sampled(comparison: Comparison, most: int, subject: str) -> Comparison:
    """Return the comparison of at most this many objects, each as likely as any other. The remarks are shared."""
    n = comparison.objects.size
    if n <= most:
        return comparison
    random = np.random.default_rng(comparison.seed)
    order = random.permutation(n)
    strata = comparison.plan.strata
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
        place_in_stratum = np.arange(n) - np.searchsorted(strata[order], strata[order])
        cluster = np.cumsum(place_in_stratum % _SAMPLED_TOGETHER == 0) - 1
        order = order[np.argsort(random.permutation(cluster[-1] + 1)[cluster], kind="stable")]
    comparison.remarks.append(f"{subject} a random sample of {most:,} objects.")
    return replace(comparison, objects=comparison.objects[np.sort(order[:most])])


def _sampled_for_simper(comparison: Comparison, name: str, variables: int) -> Comparison:
    """Return the comparison of as many objects of each level as SIMPER has time for."""
    codes = comparison.levels(name)[1]
    sizes = np.bincount(codes)
    pairs = (codes.size**2 - np.square(sizes).sum()) // 2
    each = math.sqrt(_MOST_SIMPER_DIFFERENCES / variables / math.comb(sizes.size, 2))
    most = max(int(each), _FEWEST_SIMPER_OBJECTS)
    if pairs * variables <= _MOST_SIMPER_DIFFERENCES or sizes.max() <= most:
        return comparison
    random = np.random.default_rng(comparison.seed)
    kept = [random.permutation(comparison.objects[codes == code])[:most] for code in range(sizes.size)]
    comparison.remarks.append(
        f"SIMPER uses a random sample of at most {most:,} objects of each level of {quoted([name])}."
    )
    return replace(comparison, objects=np.sort(np.concatenate(kept)))
