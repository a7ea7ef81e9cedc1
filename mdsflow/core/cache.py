"""The user's cache of things that can be built again: machine code and the report's script."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path | None:
    """Return a writable folder of the cache, or None where there is none."""
    folder = Path(os.environ.get("MDSFLOW_CACHE") or platformdirs.user_cache_dir("mdsflow")) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
