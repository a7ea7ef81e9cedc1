"""Finding what a store can do without."""

import shutil
import time
from pathlib import Path
from typing import NamedTuple

from mdsflow.store.arrays import checkpoint_files, read_arrays
from mdsflow.store.disk import PARTIAL, beside, size_of, writing
from mdsflow.store.layout import Store

_SETTLED = 3600  # seconds; anything younger may belong to a run that is going on


class Waste(NamedTuple):
    """Something that could be deleted."""

    path: Path
    why: str
    size: int


def waste_in(store: Store, *, superseded: bool, checkpoints: bool) -> list[Waste]:
    """List leftovers and damage; and if asked, runs that no name points to, and all checkpoints."""

    def settled(path: Path) -> bool:
        return path.stat().st_mtime < time.time() - _SETTLED

    named = set(store.names().values())
    dropped = [run for run in store.runs() if superseded and run.id not in named]
    used = {run.record()["snapshot"] for run in store.runs() if run not in dropped}
    freed = {run.record()["snapshot"] for run in dropped}
    found = [(path, "no name points to it") for run in dropped for path in (run.folder, run.report) if path.exists()]
    for path in store.root.glob(f"inputs/{'[0-9a-f]' * 32}.npz"):
        found += [(path, "input of no run")] * (path.stem not in used and (path.stem in freed or settled(path)))
    for folder in store.root.glob(f"fits/{'[0-9a-f]' * 32}"):
        for path in checkpoint_files(folder):
            found += (
                [(path, "checkpoint")] if checkpoints else [(path, "damaged checkpoint")] * (read_arrays(path) is None)
            )
    for place in "runs", "inputs", "reports", "names", "fits/*":
        found += [(path, "left by a killed run") for path in store.root.glob(f"{place}/{PARTIAL}*") if settled(path)]
    return [Waste(path, why, size_of(path)) for path, why in found]


def delete(waste: Waste) -> None:
    """Delete one thing. A run is first renamed, so that it is never seen half gone."""
    with writing(waste.path):
        if waste.path.is_dir():
            shutil.rmtree(waste.path.rename(beside(waste.path)))
        else:
            waste.path.unlink(missing_ok=True)
