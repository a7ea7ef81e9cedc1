"""What the benchmarks share."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import mdsflow
from mdsflow.core.condensed import object_count

COMMAND = sys.executable, "-m", "mdsflow"


def timed(function, *arguments, **keywords):
    """Return the seconds that a call took, and its value."""
    began = time.perf_counter()
    value = function(*arguments, **keywords)
    return time.perf_counter() - began, value


def quietly(*command, **keywords):
    subprocess.run(command, check=True, capture_output=True, **keywords)


def row(*cells):
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def run_parts(*parts):
    """Run the parts that the command line names, or all, each in a scratch folder."""
    mdsflow.sweep([3, 4, 5])
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))


def mono_mds(delta, t, starts, seconds):
    """Return the seconds of one monoMDS fit, and its maps. It runs for at least this many starts and seconds."""
    n = object_count(delta.size)
    with tempfile.TemporaryDirectory() as folder:
        delta.tofile(source := f"{folder}/in")
        quietly(
            "Rscript",
            Path(__file__).with_name("monomds.R"),
            source,
            *map(str, (n, t, starts, seconds)),
            f"{folder}/out",
        )
        found = np.fromfile(f"{folder}/out")
    maps = found[1:].reshape(-1, n, t)
    return found[0] / len(maps), maps
