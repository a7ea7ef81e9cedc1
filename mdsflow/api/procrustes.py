"""`procrustes`: one map laid over another."""

from typing import TYPE_CHECKING

import xarray as xr

from mdsflow.api.best import best
from mdsflow.core.blas import one_blas_thread
from mdsflow.inputs.arrays import table_of
from mdsflow.results.procrustes import compare_maps
from mdsflow.results.tables import map_frame

if TYPE_CHECKING:
    import pandas as pd

    from mdsflow.inputs.arrays import Data


@one_blas_thread()
def procrustes(target: "xr.Dataset | Data", other: "xr.Dataset | Data", dimensions: int | None = None) -> xr.Dataset:
    """Shift, scale and turn one map to lie over another, on the objects that they share.

    `moved` lists the objects from the one that moved most. `residual` is 0 for the same map and
    at most 1; `correlation` is the root of one less its square.

    Parameters
    ----------
    target
        The map that stays: a result, one run of a batch, or coordinates with a row for each object.
    other
        The map that is moved, in any of the same forms.
    dimensions
        Which of a result's maps to take, if not the recommended one.

    Examples
    --------
    >>> triangle, mirrored = [[0, 0], [3, 0], [0, 4]], [[0, 0], [-6, 0], [0, 8]]
    >>> round(float(mdsflow.procrustes(triangle, mirrored).correlation), 6)
    1.0
    """
    return compare_maps(_coordinates(target, dimensions), _coordinates(other, dimensions))


def _coordinates(given: "xr.Dataset | Data", dimensions: int | None) -> "pd.DataFrame":
    if isinstance(given, xr.Dataset):
        return best(given, dimensions)
    table = table_of(given)
    return map_frame(table.values, table.labels)
