"""Kill a run with SIGKILL at random moments, and check what is left and what resuming gives.

Usage: python benchmarks/kill_test.py [KILLS] [--s3]

With --s3 the killed runs' stores are in a bucket of SeaweedFS, whose `weed` must be on the PATH.
Every other kill is aimed at publishing. The work at risk is the time since the last checkpoint,
counted while fits were still running.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from s3_server import BUCKET, seaweedfs
from scipy.spatial.distance import pdist

from mdsflow.store.finding import store_at

# Publishing takes about so many seconds, and a kill that is aimed at it comes within them.
PUBLISHING_ON_DISK = 0.025
PUBLISHING_IN_BUCKET = 0.25


def kill_repeatedly(folder, kills, starts, stores=None):
    """Return counts of what the kills did. The killed runs' stores are under `stores`, or else in the folder."""
    np.save(folder / "m.npy", pdist(np.random.default_rng(0).random((100, 5))))

    def command(name, store, *more):
        return [sys.executable, "-m", "mdsflow", name, "--store", store.address, "--json", *more]

    job = folder / "m.npy", "--starts", str(starts)

    def finish(store):
        line = json.loads(subprocess.run(command("run", store, *job), capture_output=True, check=True).stdout)
        run = store.run(line["id"])
        assert not run.faulty_files(largest_hashed=float("inf"))
        checksums = store.read_json(run.manifest_key)
        return line, {name: checksum for name, checksum in checksums.items() if name != "run.json"}

    finish(store_at(folder / "warm"))
    began = time.time()
    _, undisturbed = finish(store_at(folder / "whole"))
    seconds, chance = time.time() - began, random.Random(0)
    found = {"identical": 0, "killed while publishing": 0, "fits saved": 0, "saved fits lost": 0, "seconds at risk": 0}
    for kill in range(kills):
        store = store_at(f"{stores or folder}/killed{kill}")
        with subprocess.Popen(
            command("run", store, *job), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            while b"Running" not in (process.stderr.readline() or b"Running"):
                pass
            began = time.time()
            publishing = PUBLISHING_ON_DISK if store.backend.is_disk else PUBLISHING_IN_BUCKET
            while kill % 2 and process.poll() is None and not store.backend.list("runs"):
                time.sleep(publishing / 25)
            time.sleep(chance.uniform(0, publishing if kill % 2 else 0.8 * seconds))
            process.kill()
            killed = time.time()
        checkpoints = [file for file in store.backend.list("fits", deep=True) if file.name.endswith(".npz")]
        saved = fits_in(store, checkpoints)
        found["killed while publishing"] += bool(store.backend.list("runs") and not store.runs())
        subprocess.run(command("verify", store), capture_output=True, check=True)
        line, resumed = finish(store)
        if line["fits_computed"]:
            saved_at = max([began, *(file.modified for file in checkpoints)])
            found["seconds at risk"] = max(found["seconds at risk"], killed - saved_at)
        found["fits saved"] += saved
        found["saved fits lost"] += max(saved - line["fits_reused"], 0)
        found["identical"] += resumed == undisturbed
    return found


def fits_in(store, checkpoints):
    """Count the starts in some checkpoints, with NumPy alone."""
    count = 0
    for checkpoint in checkpoints:
        with store.backend.read(checkpoint.key) as file, np.load(file) as arrays:
            count += sum(len(arrays[name]) for name in arrays if name.startswith("fit.") and name.endswith(".item"))
    return count


if __name__ == "__main__":
    kills = next((int(word) for word in sys.argv[1:] if word.isdigit()), 50)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stores = None
        most_at_risk = 2
        if "--s3" in sys.argv:
            os.environ.update(stack.enter_context(seaweedfs(scratch)).environment)
            stores = f"s3://{BUCKET}"
            most_at_risk += 1  # a bucket's times are whole seconds
        print(found := kill_repeatedly(scratch, kills, starts=450, stores=stores))
    sys.exit(found["identical"] != kills or found["saved fits lost"] > 0 or found["seconds at risk"] > most_at_risk)
