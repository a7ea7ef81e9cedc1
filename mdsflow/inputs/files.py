"""Opening files and archives, within the limits on their size."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mdsflow.core import limits
from mdsflow.core.errors import InputError
from mdsflow.core.text import encoding_of
from mdsflow.inputs.binary import HEAD_BYTES, refuse_binary

Opener = Callable[[], IO[bytes]]  # each call starts again at the first byte
Lines = Callable[[], Iterator[str]]  # each call starts again at the first line

_GZIP_SIGNATURE = b"\x1f\x8b"
_BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"
_BLOCK_BYTES = 1 << 20
_UNPACKED_BYTES_AT_ANY_RATIO = 64 << 20


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except InputError as error:
        error.args = (f"{path}: {error}",)  # the same error goes on, with any guesses that it carries
        raise
    except UnicodeError:
        raise InputError(f"{path}: not all of it is text in one encoding. Set `encoding` under `input`.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: the archive is damaged or cut short ({error}).") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(f"{path}: too large to read in {limits.in_bytes(limits.memory_limit())} of memory.") from None


@contextmanager
def decoding(what: str, advice: str = "") -> Iterator[None]:
    """Refuse a file that a library fails on. For a damaged file, libraries raise errors of any type."""
    try:
        yield
    except (InputError, MemoryError, FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).strip().rstrip('.')}"
        raise InputError(f"not {what} ({cause}). {advice or 'Is it damaged or cut short?'}") from None


def require_file(path: Path) -> int:
    """Refuse what is no file, or too large a one, and return its size."""
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("this is not a file.")
    if size > limits.FILE_BYTES:
        raise InputError(f"it is {limits.in_bytes(size)}, and the limit is {limits.in_bytes(limits.FILE_BYTES)}.")
    return size


def opener_of(path: Path) -> Opener:
    """Return a way to read a file's bytes, unpacked if it is gzip."""
    size = require_file(path)
    with path.open("rb") as file:
        is_gzip = file.read(len(_GZIP_SIGNATURE)) == _GZIP_SIGNATURE
    if is_gzip:
        return opener_in_memory(_gunzip(path, size))
    return lambda: path.open("rb")


def opener_in_memory(content: bytes) -> Opener:
    """Return a way to read bytes as a file."""
    return lambda: io.BytesIO(content)


@contextmanager
def archive_of(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive. `zipfile` gives no member more than its declared size."""
    try:
        with zipfile.ZipFile(path) as archive:
            _require_unpacked_size(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
            yield archive
    except RuntimeError as error:  # for a password, or a way of packing that `zipfile` lacks
        raise InputError(f"the archive cannot be unpacked ({error}). Save it again.") from None


def opener_of_artifact(path: Path, member: str, noun: str) -> Opener:
    """Return a way to read a file or, if it is a `.qza`, the file of this name among its data."""
    if path.suffix.lower() != ".qza":
        return opener_of(path)
    with archive_of(path) as archive:
        for name in archive.namelist():
            if name.split("/")[1:] == ["data", member]:
                return opener_in_memory(archive.read(name))
    raise InputError(f"this QIIME 2 artifact holds no {noun}.")


def lines_of(opener: Opener, encoding: str | None) -> Lines:
    """Return a way to go through a text's lines, with no byte order mark and no line ends."""
    if encoding is None:
        with opener() as file:
            refuse_binary(file.read(HEAD_BYTES))
        encoding = encoding_of(_first_block_beyond_ascii(opener))

    def lines() -> Iterator[str]:
        with io.TextIOWrapper(opener(), encoding) as text:
            while line := text.readline(limits.LINE_LETTERS + 1):
                if len(line) > limits.LINE_LETTERS:
                    raise InputError(f"a line has more than {limits.LINE_LETTERS:,} characters, which is the limit.")
                if "\0" in line:
                    raise InputError(
                        "this is not a text file, or not in UTF-8, UTF-16 or Windows-1252. Set `encoding`."
                    )
                yield line.removesuffix("\n").removeprefix(_BYTE_ORDER_MARK)

    return lines


def _first_block_beyond_ascii(opener: Opener) -> bytes:
    """Return the first bytes that can tell encodings apart, so that a large file need not be held whole."""
    with opener() as file:
        block = file.read(_BLOCK_BYTES)
        while block and block.isascii():
            block = file.read(_BLOCK_BYTES)
        # It must not end inside a character. In UTF-8 and in UTF-16, two bytes under 128 end one.
        following = file.read(_BLOCK_BYTES)
    end = next((end for end in range(2, len(following), 2) if following[end - 2 : end].isascii()), len(following))
    return block + following[:end]


def _gunzip(path: Path, packed_size: int) -> bytes:
    """Return a gzip file's content. Its size is counted first, so that a file past the limit fills no memory."""
    with gzip.open(path) as file:
        size = 0
        while block := file.read(_BLOCK_BYTES):
            size += len(block)
            _require_unpacked_size(size, packed_size)
        file.seek(0)
        return file.read(size)


def _require_unpacked_size(size: int, packed_size: int) -> None:
    allowed_by_ratio = max(_UNPACKED_BYTES_AT_ANY_RATIO, limits.PACKING_RATIO * packed_size)
    if size > min(limits.UNPACKED_BYTES, allowed_by_ratio):
        raise InputError(
            f"it unpacks past the limit of {limits.in_bytes(limits.UNPACKED_BYTES)} or {limits.PACKING_RATIO} times "
            "its size. If it is sound, unpack it first."
        )
