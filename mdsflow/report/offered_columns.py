"""The columns of the metadata that a page's map offers: all of them, unless they would make the page too large."""

import zlib
from typing import TYPE_CHECKING

from mdsflow.config.figure import FigureSettings
from mdsflow.report.colouring import is_gradient
from mdsflow.report.columns import Column, columns_of

if TYPE_CHECKING:
    import xarray as xr

# Compressed. Base 64 makes 6 MB of this, and the rest of a page of 20,000 objects is under 3 MB.
_MOST_BYTES = 4_500_000


def offered_columns(result: "xr.Dataset", settings: FigureSettings) -> list[str]:
    """Return the columns that the settings name, and as many of the smallest others as fit, in their own order."""
    sizes = {name: _compressed_bytes(column) for name, column in columns_of(result, ()).items()}
    offered = {settings.color, settings.shape, settings.facet, settings.path, settings.order}
    room = _MOST_BYTES - sum(size for name, size in sizes.items() if name in offered)
    for name in sorted(sizes, key=sizes.__getitem__):
        if name not in offered and sizes[name] <= room:
            offered.add(name)
            room -= sizes[name]
    return [name for name in sizes if name in offered]


def _compressed_bytes(column: Column) -> int:
    """Estimate what a column adds: a code for each object, and its values, which a gradient has as numbers too."""
    codes = len(zlib.compress(str(column.codes.tolist()).encode(), level=1))
    values = len(zlib.compress(ascii(column.levels).encode(), level=1))
    return codes + (2 * values if is_gradient(column) else values)
