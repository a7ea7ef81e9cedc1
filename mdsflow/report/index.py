"""A study's index: its screes, the agreement of its maps, and a line for each run."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from mdsflow.config.naming import INPUT_PATH, cell_of, is_path, varying, words_for
from mdsflow.core.paths import shareable
from mdsflow.core.records import Agreement, Asked, RunRecord, row_of, stress_by_dimensions
from mdsflow.core.wording import verdict_in_words
from mdsflow.report.index_figures import MOST_SERIES, Matrix, Screes, matrix_of, screes_of
from mdsflow.report.rendering import render

_MOST_IN_A_MATRIX = 60  # rows, past which a cell is too small to see on a phone


class IndexedRun(NamedTuple):
    """What the index knows of a run."""

    name: str
    asked: Asked
    record: RunRecord
    link: str | None  # to its report, if it has one


class _Outcomes(NamedTuple):
    """What became of the inputs under one combination of settings."""

    settings: str
    runs: int
    dimensions: str
    verdicts: str


def index_page(title: str, runs: Sequence[IndexedRun], agreements: Sequence[Agreement], faults: Sequence[str]) -> str:
    """Return the page of a batch."""
    keys = [key for key in varying([run.asked for run in runs]) if key != INPUT_PATH]
    paths = [str(run.asked[INPUT_PATH]) for run in runs]
    folder = os.path.commonprefix(paths).rpartition(os.sep)[0]  # noqa: RUF071 - paths on two drives share no root
    by_settings = _by_settings(runs, keys)
    outcomes = []
    if _is_summed_up(runs, by_settings):
        outcomes = [_outcomes(label, group) for label, group in by_settings.items()]
    rows = [row_of(run.name, run.record) for run in runs]
    return render(
        "index.html",
        title=title,
        keys=keys,
        folder=shareable(folder + os.sep),
        inputs=len(set(paths)),
        shared=_shared_settings(runs, keys),
        runs=[
            row
            | {"sample": _competed_on(run.record)}
            | {"link": run.link, "input": path[len(folder) + 1 :], "cells": [_text(run.asked, key) for key in keys]}
            for run, row, path in zip(runs, rows, paths, strict=True)
        ],
        outcomes=outcomes,
        screes=_screes(runs, by_settings),
        matrices=_matrices(runs, by_settings, agreements),
        correlations=sorted(agreement.correlation for agreement in agreements),
        has_sampled=any(_competed_on(run.record) for run in runs),
        faults=faults,
    )


def _by_settings(runs: Sequence[IndexedRun], keys: Sequence[str]) -> dict[str, list[IndexedRun]]:
    """Group the runs that differ in nothing but their input."""
    asked = [run.asked for run in runs]
    columns = [words_for(asked, key) for key in keys]
    groups = defaultdict(list)
    for place, run in enumerate(runs):
        groups[", ".join(filter(None, (column[place] for column in columns))) or "all runs"].append(run)
    return groups


def _is_summed_up(runs: Sequence[IndexedRun], by_settings: Mapping[str, Sequence[IndexedRun]]) -> bool:
    """Tell whether the runs are too many to take in, and come to far fewer combinations of settings."""
    return len(runs) > MOST_SERIES and len(by_settings) <= min(len(runs) / 2, _MOST_IN_A_MATRIX)


def _shared_settings(runs: Sequence[IndexedRun], keys: Sequence[str]) -> list[str]:
    """Return the model, the seed and whatever else is set alike for all runs."""
    asked = runs[0].asked
    shared = [key for key in dict.fromkeys(["model", "seed", *asked]) if key not in (*keys, INPUT_PATH)]
    return [f"{key}: {_text(asked, key)}" for key in shared]


def _text(asked: Asked, key: str) -> str:
    cell = cell_of(asked, key)
    if isinstance(cell, bool):
        return str(cell).lower()
    if cell and is_path(key):
        return shareable(str(cell))
    return "none" if cell in (None, "") else str(cell)


def _outcomes(settings: str, runs: Sequence[IndexedRun]) -> _Outcomes:
    records = [run.record for run in runs if run.record["verdict"]]
    dimensions = Counter(record["recommended_dimensions"] or 0 for record in records)
    verdicts = Counter(verdict_in_words(str(record["verdict"])) for record in records)
    return _Outcomes(
        settings,
        len(runs),
        ", ".join(f"{t or 'none'} ({count:,})" for t, count in sorted(dimensions.items())),
        ", ".join(f"{verdict} ({count:,})" for verdict, count in verdicts.most_common()),
    )


def _screes(runs: Sequence[IndexedRun], by_settings: Mapping[str, Sequence[IndexedRun]]) -> Screes:
    """Give a colour to each run or, if they are too many, to each combination of settings, or else one to all."""
    series: Mapping[str, Sequence[IndexedRun]] = {"all runs": runs}
    if len(runs) <= MOST_SERIES:
        series = {run.name: [run] for run in runs}
    elif len(by_settings) <= MOST_SERIES:
        series = by_settings
    curves = {label: [stress_by_dimensions(run.record) for run in group] for label, group in series.items()}
    chosen = {label: group[0].record["recommended_dimensions"] for label, group in series.items() if len(group) == 1}
    return screes_of(curves, chosen)


def _matrices(
    runs: Sequence[IndexedRun], by_settings: Mapping[str, Sequence[IndexedRun]], agreements: Sequence[Agreement]
) -> list[Matrix]:
    """Return the matrix of the runs, that of the combinations of settings over several inputs, or both or neither."""
    matrices = []
    correlations = {(pair.first, pair.second): pair.correlation for pair in agreements}
    compared = {name for pair in correlations for name in pair}
    if _is_summed_up(runs, by_settings) and (medians := _medians(by_settings, agreements)):
        matrices.append(matrix_of(list(by_settings), medians, of_medians=True))
    if 0 < len(compared) <= _MOST_IN_A_MATRIX:
        matrices.append(matrix_of([run.name for run in runs if run.name in compared], correlations, of_medians=False))
    return matrices


def _medians(
    by_settings: Mapping[str, Sequence[IndexedRun]], agreements: Sequence[Agreement]
) -> dict[tuple[str, str], float]:
    """Return for each two combinations of settings the median agreement of their maps of one input."""
    label_of = {run.name: label for label, group in by_settings.items() for run in group}
    input_of = {run.name: run.asked[INPUT_PATH] for group in by_settings.values() for run in group}
    found = defaultdict(list)
    for pair in agreements:
        if input_of[pair.first] == input_of[pair.second]:
            first, second = sorted([label_of[pair.first], label_of[pair.second]])
            found[first, second].append(pair.correlation)
    return {labels: median(correlations) for labels, correlations in found.items()}


def _competed_on(record: RunRecord) -> int | None:
    """Return the size of the sample on which a run's starts competed, if they did on one."""
    return None if record.get("listed") else record.get("sample")
