"""The back end on a disk. All is written beside its place and renamed in, so a kill or a full disk damages nothing."""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from mdsflow.core.errors import InputError, MdsflowError
from mdsflow.store.backend import PARTIAL, AccessError, Answer, Content, Entry, Item

# Windows will not rename, replace or delete a file while a reader or a virus scanner has it open.
_WAITS_FOR_READERS = (0.01, 0.03, 0.1, 0.3, 1.0) if sys.platform == "win32" else ()  # seconds


class Disk:
    """A folder as a back end."""

    is_disk = True

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        if os.path.exists(root) and not root.is_dir():  # noqa: PTH110 - Path.exists raises for a long name
            raise InputError(f"{self._root}: the store must be a folder.")

    def address(self, key: str = "") -> str:
        return str(self._root / key)

    def has(self, key: str) -> bool:
        with suppress(FileNotFoundError), self.read(key):
            return True
        return False

    def read(self, key: str) -> IO[bytes]:
        try:
            return (self._root / key).open("rb")
        except (FileNotFoundError, NotADirectoryError):
            raise FileNotFoundError(f"there is no {self.address(key)}") from None
        except OSError as error:
            raise unreadable(self.address(key), error) from None

    def create(self, key: str, content: Content, *, replace: bool = False) -> bool:
        path = self._root / key
        if not replace and path.exists():
            return False
        write_file(path, content)
        return True

    def each(self, step: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        return [step(item) for item in items]

    def list(self, folder: str, *, deep: bool = False) -> list[Entry]:
        try:
            return sorted(self._entries(folder, deep=deep))
        except OSError as error:
            raise unreadable(self.address(folder), error) from None

    def delete(self, key: str) -> None:
        path = self._root / key
        with _writing(path), suppress(FileNotFoundError):
            if path.is_dir():
                aside = _beside(path)  # so that it is never seen half gone
                _when_closed(path.rename, aside)
                _when_closed(shutil.rmtree, aside)
            else:
                _when_closed(Path.unlink, path)

    def _entries(self, folder: str, *, deep: bool) -> Iterator[Entry]:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self._root / folder) as found:
            for item in found:
                key = f"{folder}/{item.name}"
                if deep and item.is_dir():
                    yield from self._entries(key, deep=True)
                    continue
                with suppress(FileNotFoundError):  # another process has just renamed it
                    status = item.stat()
                    yield Entry(key, 0 if item.is_dir() else status.st_size, status.st_mtime)


def unreadable(address: str, error: OSError) -> AccessError:
    """Return the error for a file that the disk does not hand over."""
    return AccessError(f"{address} cannot be read ({error.strerror}). Check its permissions and its disk.")


def write_file(path: Path, content: Content | str) -> None:
    """Write a file that appears whole, or not at all. Text is UTF-8."""
    with _writing(path):
        partial = _beside(path)
        try:
            _write_synced(partial, content.encode() if isinstance(content, str) else content)
            _when_closed(partial.replace, path)
        finally:
            partial.unlink(missing_ok=True)


def write_folder(path: Path, files: Mapping[str, bytes]) -> bool:
    """Write a folder that appears whole, or not at all. Return False if another process was first: theirs stays."""
    with _writing(path):
        partial = _beside(path)
        try:
            for name, content in files.items():
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                _write_synced(partial / name, content)
            _when_closed(partial.rename, path)
        except OSError:
            if not path.is_dir():
                raise
            return False
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return True


def _write_synced(path: Path, content: Content) -> None:
    with path.open("wb") as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            content(file)
        file.flush()
        os.fsync(file.fileno())


def _when_closed(change: Callable[[Path], object], path: Path) -> None:
    """Make a change that Windows refuses for as long as another process has a file open."""
    for seconds in _WAITS_FOR_READERS:
        with suppress(PermissionError):
            change(path)
            return
        time.sleep(seconds)
    change(path)


def _beside(path: Path) -> Path:
    """Return a fresh name in the same folder, which readers pass over."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(PARTIAL + uuid.uuid4().hex)


@contextmanager
def _writing(place: Path) -> Iterator[None]:
    """Turn the disk's refusal into an error that names the place."""
    try:
        yield
    except OSError as error:
        raise MdsflowError(
            f"cannot write {place}: {error.strerror or error}. What was stored before is unharmed. "
            "Make room or choose another folder, and run again."
        ) from None
