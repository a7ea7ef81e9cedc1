"""All that one run reads from its files, and the hashes of it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from mdsflow.api.events import LOG
from mdsflow.api.prepare import Prepared, prepare
from mdsflow.config import values
from mdsflow.config.experiment import Request
from mdsflow.config.settings import Input, Metadata
from mdsflow.core.errors import located
from mdsflow.core.fingerprint import fingerprint
from mdsflow.core.limits import require_objects
from mdsflow.core.mapped import is_mapped
from mdsflow.core.pair_list import is_listed
from mdsflow.core.tables import arrays_of
from mdsflow.core.target import Target
from mdsflow.core.types import Covariates, Snapshot
from mdsflow.distances.convert import recipe_of, source_of
from mdsflow.distances.sources import PairSource
from mdsflow.inputs import loading
from mdsflow.inputs.arrays import parsed_of
from mdsflow.inputs.loading import DataFile, read_initial, read_weights
from mdsflow.inputs.metadata import join_metadata, labels_in, labels_in_frame, read_ahead
from mdsflow.inputs.metadata_frame import join_frame
from mdsflow.inputs.target import target_of

if TYPE_CHECKING:
    import pandas as pd

    from mdsflow.inputs.arrays import Data

    MetadataArgument: TypeAlias = str | Path | pd.DataFrame | None

KEY_DIGITS = 32


@dataclass(frozen=True)
class RunData:
    """All that a run has read. The runs of a batch that differ only in their sweep share one."""

    input: Input
    snapshot: Snapshot
    covariates: Covariates | None = None
    understood: str = ""  # one line on how the data file was read
    files: tuple[Path, ...] = ()
    target: Target | None = None  # of the figure

    @cached_property
    def source(self) -> PairSource:
        """The dissimilarities of all objects."""
        return source_of(self.snapshot.parsed, self.input, self.snapshot.weights)

    @property
    def recipe(self) -> dict[str, object]:
        """The settings that turn the values into dissimilarities."""
        return recipe_of(self.snapshot.parsed, self.input)

    @cached_property
    def data_hash(self) -> str:
        """Of the values alone. Computed distances would differ in their last bits between processors."""
        parsed, weights, initial = self.snapshot
        categories = [parsed.columns.index(column) for column, _ in parsed.levels]
        # With a tree, the columns' names say which tips they are, and so bear on the distances.
        tree = (*parsed.tree, parsed.columns) if parsed.tree else ()
        values = [parsed.values.checked_digest()] if is_mapped(parsed.values) else arrays_of(parsed.values).values()
        return fingerprint(parsed.kind, *values, parsed.greatest, categories, weights, initial, *tree)

    @cached_property
    def snapshot_name(self) -> str:
        """A hash of the values and their labels."""
        parsed = self.snapshot.parsed
        taxa = (parsed.lineages, parsed.names, parsed.features) if parsed.lineages or parsed.features else ()
        labels = parsed.labels, parsed.columns, parsed.levels, *taxa, *parsed.raters
        return fingerprint(self.data_hash, *labels)[:KEY_DIGITS]

    @property
    def labels_hash(self) -> str:
        """Of the objects' labels, in any order."""
        return fingerprint(sorted(self.snapshot.parsed.labels))[:KEY_DIGITS]


def read_data(request: Request) -> RunData:
    """Read a run's files."""
    ahead = read_ahead(request.metadata, request.input)
    data = loading.read_data(request.input, labels_in(ahead))
    labels = data.parsed.labels
    covariates = join_metadata(request.metadata, labels, request.input, data.metadata, labels, data.categories, ahead)
    parsed, covariates, settings, understood = prepare(data, request.input, covariates)
    with located(settings.path):
        is_condensed = parsed.kind != "table" and not is_mapped(parsed.values) and not is_listed(parsed.values)
        require_objects(len(parsed.labels), is_table=not is_condensed)
    extras = request.extras
    weights = read_weights(extras.weights, parsed.labels) if extras.weights else None
    initial = read_initial(extras.initial, parsed.labels) if extras.initial else None
    target = target_of(request.figure.target, parsed.labels) if request.figure.target else None
    return RunData(settings, Snapshot(parsed, weights, initial), covariates, understood, request.files, target)


def prepare_file(settings: Input, metadata: "MetadataArgument") -> Prepared:
    """Read and prepare the file that the settings name."""
    data = loading.read_data(settings, _known_labels(metadata, settings))
    return prepare_with(data, settings, metadata)


def prepare_in_memory(data: "Data", settings: Input, metadata: "MetadataArgument") -> Prepared:
    """Prepare a matrix or a table that is in memory."""
    return prepare_with(parsed_of(data, settings, _known_labels(metadata, settings)), settings, metadata)


def _known_labels(metadata: "MetadataArgument", settings: Input) -> tuple[str, ...]:
    """Return the metadata's labels, which tell where a table has its objects."""
    if hasattr(metadata, "iloc"):
        return labels_in_frame(cast("pd.DataFrame", metadata))
    return labels_in(read_ahead(_metadata_file(metadata), settings))


def prepare_with(data: DataFile, settings: Input, metadata: "MetadataArgument") -> Prepared:
    """Prepare values with the metadata that a Python function was given, and their own."""
    file = _metadata_file(metadata)
    labels = data.parsed.labels
    covariates = join_metadata(file, labels, settings, data.metadata, labels, data.categories)
    if file is None and metadata is not None:
        covariates = _with_own_columns(join_frame(metadata, labels), covariates)
    for remark in covariates.remarks if covariates else ():
        LOG.warn(remark)
    return prepare(data, settings, covariates)


def _metadata_file(metadata: "MetadataArgument") -> Metadata | None:
    return Metadata(path=values.path(metadata)) if isinstance(metadata, str | Path) else None


def _with_own_columns(given: Covariates, own: Covariates | None) -> Covariates:
    """Add a table's own columns to the metadata, which win where both have a name."""
    if own is None:
        return given
    added = {name: cells for name, cells in own.columns.items() if name not in given.columns}
    numeric = (*given.numeric, *(name for name in own.numeric if name in added))
    return given._replace(columns=given.columns | added, numeric=numeric)
