"""`sweep`: all fits of data in memory, with nothing stored."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from mdsflow.api.computing import Computation, compute, runner_for
from mdsflow.api.data import RunData, prepare_in_memory
from mdsflow.api.definition import RunDefinition
from mdsflow.api.events import LOG
from mdsflow.api.settings import IN_MEMORY, input_of
from mdsflow.api.signatures import takes
from mdsflow.config.declaration import from_arguments, require_known
from mdsflow.config.settings import INPUT_SETTINGS, Resources, Sweep, flags_of
from mdsflow.inputs.arrays import snapshot_for

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from distributed import Client

    from mdsflow.api.keywords import SweepKeywords
    from mdsflow.inputs.arrays import Data

_SWEEP = flags_of(Sweep)
_RESOURCES = {name: flags_of(Resources)[name] for name in ("workers", "memory")}


@takes(_SWEEP | _RESOURCES | INPUT_SETTINGS)
def sweep(
    matrix: "Data",
    dimensions: int | str | Iterable[int] = Sweep.dimensions,
    starts: int | None = None,
    *,
    weights: "Data | None" = None,
    initial: "Data | None" = None,
    metadata: "str | Path | pd.DataFrame | None" = None,
    client: "Client | None" = None,
    **settings: Unpack["SweepKeywords"],
) -> "xr.Dataset":
    """Fit every start in every dimensionality, and return them all. Nothing is stored.

    Parameters
    ----------
    matrix
        Dissimilarities as a square or condensed array, a DataFrame, a DataArray or a scikit-bio distance
        matrix, with NaN for missing pairs. With `distance` it is a table, and with `kind` may be similarities.
        With `kind`, a SciPy sparse array holds the pairs that are known.
        Several raters are an array of raters by objects by objects, a list or a dict of matrices, or a
        DataFrame laid out as their file would be.
    weights
        A weight for each pair, in any form of a matrix. They are matched by label if they have any.
    initial
        Coordinates that take the place of start 0, with a row for each object.
    metadata
        A file or a DataFrame of variables about the objects, joined by label. `where` chooses by them,
        and they are fitted to each map.
    client
        A `distributed.Client` to use in place of threads.
    **settings
        `dimensions`, `starts` and the YAML file's other keys for the sweep and under `input`.

    Examples
    --------
    >>> result = mdsflow.sweep([6, 6, 2.5, 9.5, 7.5, 3.5], model="ratio")
    >>> result.stress.min("start").round(6).values.tolist()
    [0.100105, 0.003401, 0.003401]
    >>> result.attrs["recommended_dimensions"]
    2
    """
    given: dict[str, object] = {"dimensions": dimensions, "starts": starts, **settings}
    require_known(given, _SWEEP | _RESOURCES | INPUT_SETTINGS)
    asked = from_arguments(Sweep, {key: given.get(key) for key in _SWEEP})
    resources = from_arguments(Resources, {key: given.get(key) for key in _RESOURCES})
    reading = input_of(IN_MEMORY, {key: given.get(key) for key in INPUT_SETTINGS})
    reading = replace(reading, is_stack=asked.combine is not None)

    parsed, covariates, reading, understood = prepare_in_memory(matrix, reading, metadata)
    if reading.min_total or reading.rarefy:  # nothing else would name the objects that were dropped
        LOG.warn(understood)
    data = RunData(reading, snapshot_for(parsed, weights, initial), covariates, understood)
    definition = RunDefinition(data, asked).settled()
    plan = definition.plan()
    memory = resources.memory_limit
    plan.memory.require_within(memory)

    (finished,) = compute([Computation(definition, plan)], runner_for(client, resources.workers, memory), LOG)
    return finished.result()
