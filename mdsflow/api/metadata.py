"""The metadata that a Python function is given."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mdsflow.config import values
from mdsflow.config.settings import Metadata
from mdsflow.core.types import Covariates
from mdsflow.inputs.metadata import read_metadata
from mdsflow.inputs.metadata_frame import join_frame

if TYPE_CHECKING:
    import pandas as pd


def joined(
    metadata: "str | Path | pd.DataFrame", labels: Sequence[str], *, color: str | None = None, strata: str | None = None
) -> Covariates:
    """Join a file or a DataFrame to the objects by label."""
    if isinstance(metadata, str | Path):
        return read_metadata(Metadata(path=values.path(metadata), color=color, strata=strata), labels)
    return join_frame(metadata, labels, strata, color)
