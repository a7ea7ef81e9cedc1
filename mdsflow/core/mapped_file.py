"""Where an array lies in a file, so that any process can map it into memory for as long as it reads a part."""

import mmap
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from mdsflow.core.errors import MdsflowError
from mdsflow.core.types import Array

HOW_TO_RESTORE = (
    "A store keeps the place and the hash of so large a matrix, and no copy. Results can be read without it, but "
    "nothing can be computed or rescored. Put the file back, or run again from where it is now."
)


class MappedFile(NamedTuple):
    """An array in a file, as the file was when it was first read."""

    path: str
    offset: int
    dtype: str
    shape: tuple[int, ...]
    order: Literal["C", "F"]
    modified: int  # in nanoseconds

    def open(self) -> Array:
        """Map the array. The pages that are read count as the process's memory until it is dropped."""
        try:
            return np.asarray(np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "it is shorter than it was"
            raise MdsflowError(f"the matrix {self.path} cannot be read: {cause}. {HOW_TO_RESTORE}") from None

    def is_untouched(self) -> bool:
        """Tell whether the file is still there, and has not been written since."""
        path = Path(self.path)
        return path.is_file() and path.stat().st_mtime_ns == self.modified


def file_of(array: np.memmap) -> MappedFile | None:
    """Return where a map's array lies, unless it is a view of one, has changes of its own, or has no named file."""
    if not isinstance(array.base, mmap.mmap) or array.mode == "c" or not array.filename:
        return None
    path = Path(array.filename).resolve()
    if not path.is_file():
        return None
    order: Literal["C", "F"] = "C" if array.flags.c_contiguous else "F"
    return MappedFile(str(path), array.offset, array.dtype.str, array.shape, order, path.stat().st_mtime_ns)
