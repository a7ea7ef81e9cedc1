"""Metadata that are given as a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mdsflow.core.errors import InputError, located, quoted
from mdsflow.core.types import Covariates
from mdsflow.inputs.frames import has_default_labels
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.metadata import covariates_of

if TYPE_CHECKING:
    import pandas as pd


def join_frame(
    metadata: object, labels: Sequence[str], strata: str | None = None, color: str | None = None
) -> Covariates:
    """Join a DataFrame to the objects by its index or, if that only counts its rows, by a column of labels."""
    import pandas as pd

    with located("metadata"):
        if not isinstance(metadata, pd.DataFrame):
            raise InputError(f"a file or a DataFrame is needed, not a {type(metadata).__name__}.")
        return covariates_of(_labelled(metadata, labels), labels, color, strata)


def _labelled(frame: "pd.DataFrame", labels: Sequence[str]) -> "pd.DataFrame":
    """Return metadata indexed by label. pandas' default index holds positions, which must not be taken for labels."""
    if not has_default_labels(frame.index):
        return frame
    if set(labels) == set(map(str, frame.index)):
        return frame
    if tuple(labels) == numbered(len(frame)) and not _holds(frame.iloc[:, :1], labels):
        return frame.set_axis(list(labels))
    for name in frame.columns:
        if _holds(frame[[name]], labels):
            return frame.set_index(name)
    raise InputError(f"its rows have no labels. Give it an index with the objects' labels ({quoted(labels, 3)}).")


def _holds(column: "pd.DataFrame", labels: Sequence[str]) -> bool:
    return set(labels) <= set(map(str, column.to_numpy().ravel()))
