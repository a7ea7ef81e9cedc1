"""Writing so that a kill or a full disk damages nothing: beside the place, then renamed into it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mdsflow.core.errors import MdsflowError

PARTIAL = ".partial-"


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn the disk's refusal into an error that names the place."""
    try:
        yield
    except OSError as error:
        raise MdsflowError(
            f"cannot write {place}: {error.strerror or error}. What was stored before is unharmed. "
            "Make room or choose another folder, and run again."
        ) from None


def beside(path: Path) -> Path:
    """Return a fresh name in the same folder, which readers pass over."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(PARTIAL + uuid.uuid4().hex)


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that appears at `path` whole, or not at all."""
    with writing(path):
        partial = beside(path)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write a whole file atomically. Text is UTF-8."""
    with atomic(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def size_of(path: Path) -> int:
    """Return the bytes in a file, or under a folder."""
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
