"""Paths as they are written into files that may be moved or passed on."""

import os
import re
from pathlib import Path


def path_from(folder: str | Path, path: str | Path) -> str:
    """Return the way from a folder to a path, or the absolute path if there is none."""
    try:
        return os.path.relpath(path, folder)
    except ValueError:  # another drive of Windows
        return str(Path(path).absolute())


def shareable(path: str | Path) -> str:
    """Return a path from the working folder, so that a page does not name the folders above that.

    From outside the user's home, a path into it starts at `~`.
    """
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - Path.home raises where there is none
    if Path(path).is_relative_to(home) and not Path.cwd().is_relative_to(home):
        return ("~" / Path(path).relative_to(home)).as_posix()
    relative = Path(path_from(Path.cwd(), path)).as_posix()
    return f"./{relative}" if relative.startswith("~") else relative


def shareable_message(message: str) -> str:
    """Return a message whose paths within the working folder start there, and those within the home at `~`."""
    for folder, short in (str(Path.cwd()), ""), (os.path.expanduser("~"), "~/"):  # noqa: PTH111 - as above
        message = re.sub(rf"""(?<![^\s"'(`]){re.escape(folder + os.sep)}""", short, message)
    return message
