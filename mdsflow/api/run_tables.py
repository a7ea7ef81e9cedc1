"""A study as tables: a row for each run, and one for each run and dimensionality."""

from collections.abc import Iterable, Mapping, Sequence

from mdsflow.config.naming import INPUT_PATH, cell_of, is_path, varying
from mdsflow.core.paths import shareable
from mdsflow.core.records import RunRecord, row_of
from mdsflow.store.latest import NamedRun

# `dimensions` is taken, in a Dataset and in the table of screes, by the dimensionality of one fit.
_HEADINGS = {"dimensions": "sweep.dimensions"}


def records_of(runs: Sequence[NamedRun]) -> list[RunRecord]:
    """Read the records of some runs of one store."""
    return runs[0].run.store.backend.each(lambda named: named.run.record(), runs) if runs else []


def settings_columns(runs: Sequence[NamedRun]) -> dict[str, list[object]]:
    """Return the input's path and each setting that varies, by dotted key."""
    asked = [named.asked for named in runs]
    keys = dict.fromkeys([INPUT_PATH, *varying(asked)])
    return {_HEADINGS.get(key, key): [cell_of(settings, key) for settings in asked] for key in keys}


def run_rows(runs: Sequence[NamedRun], records: Sequence[RunRecord]) -> list[dict[str, object]]:
    """Return a row for each run."""
    return [
        {**row_of(named.name, record), **settings}
        for named, record, settings in zip(runs, records, _settings_rows(runs), strict=True)
    ]


def scree_rows(runs: Sequence[NamedRun], records: Sequence[RunRecord]) -> list[dict[str, object]]:
    """Return a row for each run and dimensionality."""
    return [
        {
            "name": named.name,
            "id": record["id"],
            **settings,
            **fit,
            "recommended": fit["dimensions"] == record["recommended_dimensions"],
        }
        for named, record, settings in zip(runs, records, _settings_rows(runs), strict=True)
        for fit in record["scree"]
    ]


def rows_as_csv(rows: Iterable[Mapping[str, object]], columns: Sequence[str] | None = None) -> str:
    """Return rows as a CSV file in which no text can run as a formula."""
    import pandas as pd

    from mdsflow.results.text_files import as_csv

    frame = pd.DataFrame(list(rows), columns=columns)
    return as_csv(frame.set_index(frame.columns[0]))


def _settings_rows(runs: Sequence[NamedRun]) -> list[dict[str, object]]:
    """Return each run's settings for a file that may be passed on, with paths as a page gives them."""
    columns = settings_columns(runs)
    for key in filter(is_path, columns):
        columns[key] = [shareable(str(path)) if path else path for path in columns[key]]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
