"""Time and memory against the number of pairs, and on hard data.

Usage: python benchmarks/scale.py [hard] [job] [large] [stages]
"""

import io
import os
import resource
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import reference
from common import row, timed
from scipy.spatial.distance import pdist

import mdsflow
from mdsflow.api.report import store_report
from mdsflow.store.finding import store_at
from mdsflow.store.publishing import publish

PROJECT = Path(__file__).resolve().parents[1]
RELEASED = "3494a4f"  # version 0.1.0
JOB_OBJECTS = 5000

# Prints the seconds of a default sweep on two workers, then each best stress. The first sweep compiles.
DEFAULT_JOB = """
import sys, time, numpy, mdsflow
delta = numpy.load(sys.argv[1])
mdsflow.sweep(numpy.random.default_rng(0).random(190))
began = time.perf_counter()
result = mdsflow.sweep(delta, workers=2)
print(time.perf_counter() - began, *result.stress.min("start").values)
"""


def cloud(n):
    return pdist(np.random.default_rng(0).standard_normal((n, 8)))


def jaccard(chances):
    present = np.random.default_rng(1).random(chances.shape) < chances
    present[np.arange(len(present)), chances.argmax(axis=1)] |= ~present.any(axis=1)
    return pdist(present, "jaccard")


def along_gradients(n, rng):
    """Return the chances that 200 species occur at n sites on two gradients."""
    return 0.7 * np.exp(-np.square(rng.random((n, 1, 2)) - rng.random((200, 2))).sum(axis=2) / (2 * 0.125**2))


def counts(n, rng):
    """Return the counts of 100 species at n sites on three gradients."""
    return rng.poisson(20 * np.exp(-np.square(rng.random((n, 1, 3)) - rng.random((100, 3))).sum(axis=2) / 0.3))


def hard():
    rng = np.random.default_rng(0)
    gradients = along_gradients(1000, rng)
    sets = {
        "8 normal variables": cloud(1000),
        "atlas1006": reference.real_data("atlas1006"),
        "digits (ties)": reference.real_data("digits"),
        "the first, skewed by exp(3δ)": np.exp(3 * cloud(1000)),
        "Jaccard along gradients": jaccard(gradients),
        "Jaccard of random species": jaccard(np.full((1000, 300), 0.034)),
        "noise": rng.random(499_500),
        "8 log-normal variables": pdist(np.exp(1.5 * rng.standard_normal((1000, 8)))),
    }
    row("Data", "Share at 1", "2 dimensions, ns", "4 dimensions, ns")
    for name, delta in sets.items():
        seconds = [timed(mdsflow.sweep, delta, t, 10, select=False, workers=1)[0] for t in (2, 4)]
        row(name, f"{np.mean(delta == 1):.0%}", *(f"{1e8 * part / delta.size:.0f}" for part in seconds))


def released_copy(folder):
    """Put version 0.1.0 from the project's history into a folder, and return its path."""
    archive = subprocess.check_output(["git", "-C", PROJECT, "archive", RELEASED, "mdsflow"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return str(folder)


def default_job(project, data):
    """Return the seconds and the best stresses of the default job, with the mdsflow that is in this folder."""
    command = sys.executable, "-c", DEFAULT_JOB, data
    printed = subprocess.check_output(command, cwd=project, env=os.environ | {"PYTHONPATH": str(project)})
    seconds, *stresses = map(float, printed.split())
    return seconds, np.array(stresses)


def job():
    """Time the default job beside version 0.1.0, which is taken from the project's history."""
    sets = {
        "8 normal variables": cloud,
        "Bray-Curtis of counts": lambda n: pdist(counts(n, np.random.default_rng(0)), "braycurtis"),
        "Jaccard along gradients": lambda n: jaccard(along_gradients(n, np.random.default_rng(0))),
    }
    with tempfile.TemporaryDirectory() as folder:
        released_copy(folder)
        row(
            "Data",
            "0.1.0, s",
            f"{mdsflow.__version__}, s",
            "Times faster",
            "Change of the best stress in 1 to 6 dimensions",
        )
        for name, make in sets.items():
            np.save(data := f"{folder}/delta.npy", make(JOB_OBJECTS))
            old_seconds, old_stress = default_job(folder, data)
            seconds, stress = default_job(PROJECT, data)
            changes = ", ".join(f"{change:+.3%}" for change in stress / old_stress - 1)
            row(name, f"{old_seconds:.1f}", f"{seconds:.1f}", f"{old_seconds / seconds:.2f}", changes)


def one_large(n, memory):
    if memory:
        resource.setrlimit(resource.RLIMIT_AS, (memory << 30, memory << 30))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
    delta = cloud(n)
    print("ready", file=sys.stderr, flush=True)
    seconds = np.median([timed(mdsflow.sweep, delta, 2, 2, select=False)[0] for _ in range(5 if n < 5000 else 1)])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    row(f"{n:,}", f"{seconds:.2f}", f"{1e9 * seconds / delta.size:.0f}", f"{peak:.2f}")


def large():
    row("Objects", "Seconds", "ns a pair", "Peak, GiB")
    for n, memory in (1000, 0), (10_000, 0), (20_000, 12):
        subprocess.run([sys.executable, __file__, "--one", str(n), str(memory)], check=True, stderr=subprocess.DEVNULL)
    for wait in 1, 3, 6, 12, 25:
        with subprocess.Popen([sys.executable, __file__, "--one", "20000", "0"], stderr=subprocess.PIPE) as process:
            process.stderr.readline()
            time.sleep(wait)
            process.send_signal(signal.SIGINT)
            print(f"Ctrl-C after {wait} s: Python ended in {timed(process.communicate)[0]:.1f} s")


def stages_of(n, folder):
    """Return each stage's seconds and peak of NumPy's and Python's memory."""
    rng, found = np.random.default_rng(0), {}
    pd.DataFrame(counts(n, rng)).rename(index="s{}".format).to_csv(folder / "table.csv")

    def stage(name, function, *arguments, **keywords):
        seconds, value = timed(function, *arguments, **keywords)
        if name != "store":
            tracemalloc.start()
            function(*arguments, **keywords)
        found[name] = seconds, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return value

    matrix = stage("table to distances", mdsflow.read, folder / "table.csv", distance="braycurtis")
    matrix.to_pandas().to_csv(folder / "matrix.csv")
    stage("read a matrix", mdsflow.read, folder / "matrix.csv")
    stage("fit", mdsflow.sweep, matrix, "1-4", 2, select=False)
    result = stage("fit and choose", mdsflow.sweep, matrix, "1-4", 2)
    metadata = pd.DataFrame({"x": rng.random(n), "group": rng.choice(list("abc"), n)}, matrix.object)
    result = stage("metadata", mdsflow.explain, result, metadata)
    stage("store", publish, run := store_at(folder).run(str(n)), result, {"name": "x"})
    stage("report", store_report, run)
    return found


def stages():
    with tempfile.TemporaryDirectory() as folder:
        _, small, big = (stages_of(n, Path(folder)) for n in (499, 500, 5000))
    row("Stage", "500, s", "5,000, s", "Growth in time", "Growth in memory")
    for name, (seconds, peak) in small.items():
        row(
            name,
            f"{seconds:.2f}",
            f"{big[name][0]:.2f}",
            f"{big[name][0] / seconds:.0f}",
            f"{big[name][1] / peak:.0f}" if peak else "",
        )


if __name__ == "__main__":
    mdsflow.sweep([3, 4, 5])
    if sys.argv[1:2] == ["--one"]:
        one_large(*map(int, sys.argv[2:]))
    else:
        for part in sys.argv[1:] or ["hard", "job", "large", "stages"]:
            {"hard": hard, "job": job, "large": large, "stages": stages}[part]()
