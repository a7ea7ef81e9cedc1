"""The tests of groups as the page's tables, and as sentences of the methods paragraph."""

import math
from typing import TYPE_CHECKING, NamedTuple

from mdsflow.core.errors import listed
from mdsflow.core.records import TermRow
from mdsflow.core.wording import p_value
from mdsflow.results.tables import tests_summary, tests_tables
from mdsflow.stats.permutations import permutations_for_pairs

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_MOST_SIMPER_VARIABLES = 5  # for each pair of levels on the page; the export has more
_MOST_OPEN_ROWS = 12  # a longer table is folded until it is clicked

# Each table's title, and what it tells.
_TABLES = {
    "permanova": ("PERMANOVA", "R² is a term's share of the variation in the dissimilarities. No map enters into it."),
    "dispersion": (
        "Dispersion",
        "A small p means that the groups differ in spread, which can also make PERMANOVA's p small.",
    ),
    "spread": ("Spread of each group", "The mean distance of a group's objects to their spatial median."),
    "anosim": ("ANOSIM", "R is 0 if pairs within groups are no closer than pairs between them, and 1 if all are."),
    "pairwise": ("PERMANOVA of each two groups", "Holm's method adjusts p for the number of pairs."),
    "simper": (
        "Variables that most part two groups (SIMPER)",
        "A variable's part of the mean Bray-Curtis dissimilarity between the groups. Abundant ones tend to lead.",
    ),
}
_HEADINGS = {
    "df": "df",
    "residual_df": "Residual df",
    "ss": "SS",
    "r2": "R²",
    "p": "p",
    "p_holm": "Adjusted p",
    "sd": "SD",
    "mean_first": "Mean in first",
    "mean_second": "Mean in second",
}


class Table(NamedTuple):
    """One test's table, as text."""

    title: str
    note: str
    headings: list[str]
    rows: list[list[str]]
    is_open: bool


def page_tables(result: "xr.Dataset") -> list[Table]:
    """Return the tables of the tests that a result has."""
    frames = tests_tables(result)
    if "simper" in frames:
        frames["simper"] = frames["simper"].groupby(["term", "first", "second"]).head(_MOST_SIMPER_VARIABLES)
    return [_table(frames[name], title, note) for name, (title, note) in _TABLES.items() if name in frames]


def permanova_note(result: "xr.Dataset", column: str) -> str:
    """Return the PERMANOVA of one column for a figure's caption, if it has a p."""
    tests = tests_summary(result)
    if tests is None:
        return ""
    for place, row in enumerate(tests["terms"]):
        if row["term"] == column and row["p"] is not None:
            adjustment = ""
            if tests["by"] == "margin" and len(tests["terms"]) > 1:
                adjustment = " by margin"
            elif place > 0:
                adjustment = f" as term {place + 1}"
            test = "PERMANOVA of the sample" if "full_map" in result else "PERMANOVA"
            return f"{test}, {column}{adjustment}: R² = {row['r2']:.2f}, p = {p_value(row['p'])}"
    return ""


def tests_sentences(result: "xr.Dataset") -> list[str]:
    """Return how the groups were tested, and what was found."""
    tests = tests_summary(result)
    if not tests or not tests["terms"]:
        return []
    design = [f"{tests['permutations']:,} permutations"]
    if result.attrs["strata"]:
        design[0] += f" restricted by {result.attrs['strata']}"
    if len(tests["terms"]) > 1:
        design.append("each term after all others" if tests["by"] == "margin" else "terms added in turn")
    is_sampled = "full_map" in result
    if result.attrs["test_objects"] < result.sizes["object"]:
        design.append(f"{result.attrs['test_objects']:,} of {'its' if is_sampled else 'the'} objects")
    subject = "the sample's dissimilarities" if is_sampled else "the dissimilarities"
    findings = listed(_finding(row) for row in tests["terms"])
    sentences = [f"PERMANOVA of {subject} ({'; '.join(design)}) tested {findings}."]

    frames = tests_tables(result)
    for name, statistic, opening in (
        ("dispersion", "F", "Equal dispersion about the groups' spatial medians was tested"),
        ("anosim", "R", "ANOSIM was run"),
    ):
        rows = frames[name].dropna().to_dict("records") if name in frames else []
        if rows:
            each = [f"{row['term']} ({statistic} = {row[statistic]:.2f}, p = {p_value(row['p'])})" for row in rows]
            sentences.append(f"{opening} for {listed(each)}.")
    if "pairwise" in frames and frames["pairwise"]["term"].duplicated().any():
        sentences.append(_pairs_sentence(frames["pairwise"], tests["permutations"]))
    if "simper" in frames:
        sentences.append("SIMPER gave each variable's part in the Bray-Curtis dissimilarity between two groups.")
    return sentences


def _pairs_sentence(pairwise: "pd.DataFrame", asked: int) -> str:
    draws = {term: permutations_for_pairs(asked, len(pairs)) for term, pairs in pairwise.groupby("term", sort=False)}
    raised = [f"{count:,} permutations for {term}" for term, count in draws.items() if count != asked]
    test = f"PERMANOVA ({listed(raised)})" if raised else "PERMANOVA"
    return f"Pairs of groups were compared by {test}, with p adjusted by Holm's method."


def _finding(row: TermRow) -> str:
    values = [f"df = {row['df']}", f"R² = {row['r2']:.3f}"]
    if row["F"] is not None:
        values.append(f"pseudo-F = {row['F']:.2f}")
    if row["p"] is not None:
        values.append(f"p = {p_value(row['p'])}")
    return f"{row['term']} ({', '.join(values)})"


def _table(frame: "pd.DataFrame", title: str, note: str) -> Table:
    headings = [_HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in frame.columns]
    rows = [[_cell(name, value) for name, value in row.items()] for row in frame.to_dict("records")]
    return Table(title, note, headings, rows, is_open=len(rows) <= _MOST_OPEN_ROWS)


def _cell(column: str, value: str | int | float) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    if column in ("p", "p_holm"):
        return p_value(value)
    return f"{value:.3f}" if column in ("r2", "F", "R", "cumulative") else f"{value:.4g}"
