"""`stress`: the score of any map."""

from typing import TYPE_CHECKING

import numpy as np

from mdsflow.api.settings import IN_MEMORY
from mdsflow.config.declaration import from_arguments
from mdsflow.config.settings import Input, Sweep
from mdsflow.core.blas import one_blas_thread
from mdsflow.core.errors import InputError, located
from mdsflow.core.types import Model, Ties
from mdsflow.distances.convert import source_of
from mdsflow.inputs.arrays import snapshot_of, table_of
from mdsflow.inputs.loading import initial_for

if TYPE_CHECKING:
    from mdsflow.inputs.arrays import Data


@one_blas_thread()
def stress(
    matrix: "Data",
    coordinates: "Data",
    model: Model = Sweep.model,
    ties: Ties = Sweep.ties,
    weights: "Data | None" = None,
) -> float:
    """Return Kruskal's stress-1 of any map, whichever tool made it.

    Parameters
    ----------
    matrix
        Dissimilarities, in any form that `sweep` takes.
    coordinates
        The map, with a row for each object. Rows are matched by label if they have any.
    model
        How distances are regressed on the data: ordinal, interval, ratio or spline.
    ties
        Whether tied values may (primary) or may not (secondary) have different disparities.
    weights
        A weight for each pair, in any form of a matrix.

    Examples
    --------
    >>> round(mdsflow.stress([1, 1, 5], [[0], [-1], [1]], model="ratio"), 6)
    0.333333
    """
    from mdsflow.solver.problem import evaluate, prepare_exact

    method = from_arguments(Sweep, {"model": model, "ties": ties}).method
    reading = Input(path=IN_MEMORY)
    snapshot = snapshot_of(matrix, reading, weights)
    pairs = source_of(snapshot.parsed, reading, snapshot.weights).all_pairs()
    if not (pairs.delta[pairs.known()] > 0).any():
        raise InputError("no dissimilarity is above 0.")
    with located("coordinates"):
        table = table_of(coordinates, pairs.labels)
        is_padding = np.isnan(table.values).all(axis=0)  # as in a stored embedding, past its dimensionality
        points = initial_for(table._replace(values=table.values[:, ~is_padding]), pairs.labels)
    return evaluate(prepare_exact(pairs, method), points)[0]
