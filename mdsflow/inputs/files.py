"""Opening files and archives, within the limits on their size."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from mdsflow.core import limits
from mdsflow.core.errors import InputError, located
from mdsflow.core.text import encoding_of

Opener = Callable[[], IO[bytes]]

_SAMPLE = 8 << 20


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    with located(path):
        try:
            yield
        except UnicodeError:
            raise InputError("not all of it is text in one encoding. Set `encoding` under `input`.") from None
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise InputError(f"the archive is damaged or cut short ({error}).") from None
        except OSError as error:
            raise InputError(f"{error.strerror or error}.") from None
        except MemoryError:
            raise InputError(f"too large to read in {limits.in_bytes(limits.memory_limit())} of memory.") from None


def opener_of(path: Path) -> Opener:
    """Return a way to read a file's bytes, unpacked if it is gzip."""
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("this is not a file.")
    if size > limits.FILE_BYTES:
        raise InputError(f"it is {limits.in_bytes(size)}, and the limit is {limits.in_bytes(limits.FILE_BYTES)}.")
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return lambda: path.open("rb")
    with gzip.open(path) as packed:
        unpacked = 0
        while block := packed.read(1 << 20):
            _require_unpacked(unpacked := unpacked + len(block), size)
    return lambda: cast(IO[bytes], gzip.open(path))


def archive_of(path: Path) -> zipfile.ZipFile:
    """Open a zip archive. `zipfile` gives no member more than its declared size."""
    archive = zipfile.ZipFile(path)
    _require_unpacked(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
    return archive


def lines_of(opener: Opener, encoding: str | None) -> Callable[[], Iterator[str]]:
    """Return a way to go through a text's lines, with no byte order mark and no line ends."""
    with opener() as file:
        sample = file.read(_SAMPLE) + file.readline(_SAMPLE)
    # A longer file's sample ends at a line's end, which may be half a character of UTF-16.
    encoding = encoding_of(sample[: len(sample) // 2 * 2] if len(sample) > _SAMPLE else sample, encoding)

    def lines() -> Iterator[str]:
        with io.TextIOWrapper(opener(), encoding) as text:
            text._CHUNK_SIZE = 1 << 20  # type: ignore[attr-defined]
            while line := text.readline(limits.LINE_LETTERS + 1):
                if len(line) > limits.LINE_LETTERS:
                    raise InputError(f"a line has more than {limits.LINE_LETTERS:,} characters, which is the limit.")
                if "\0" in line:
                    raise InputError(
                        "this is not a text file, or not in UTF-8, UTF-16 or Windows-1252. Set `encoding`."
                    )
                yield line.removesuffix("\n").removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")

    return lines


def _require_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > limits.UNPACKED_BYTES or unpacked > max(64 << 20, limits.PACKING_RATIO * packed):
        raise InputError(
            f"it unpacks past the limit of {limits.in_bytes(limits.UNPACKED_BYTES)} or {limits.PACKING_RATIO} times "
            "its size. If it is sound, unpack it first."
        )
