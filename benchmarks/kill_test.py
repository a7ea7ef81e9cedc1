"""Kill a run with SIGKILL at random moments, and check what is left and what resuming gives.

Usage: python benchmarks/kill_test.py [KILLS]

Every other kill is aimed at publishing. The work at risk is the time since the last checkpoint,
counted while fits were still running.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist


def kill_repeatedly(folder, kills, starts):
    np.save(folder / "m.npy", pdist(np.random.default_rng(0).random((100, 5))))

    def command(name, store, *more):
        return [sys.executable, "-m", "mdsflow", name, "--store", folder / store, "--json", *more]

    job = folder / "m.npy", "--starts", str(starts)

    def finish(store):
        line = json.loads(subprocess.run(command("run", store, *job), capture_output=True, check=True).stdout)
        root = Path(line["result"])
        return line, {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}

    finish("warm")
    began = time.time()
    _, undisturbed = finish("whole")
    seconds, chance = time.time() - began, random.Random(0)
    found = {"identical": 0, "killed while publishing": 0, "seconds at risk": 0.0}
    for kill in range(kills):
        store = folder / f"killed{kill}"
        with subprocess.Popen(
            command("run", store, *job), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            while b"Running" not in (process.stderr.readline() or b"Running"):
                pass
            began = time.time()
            while kill % 2 and process.poll() is None and not list(store.glob("runs/*")):
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.25 if kill % 2 else 0.8 * seconds))
            process.kill()
            killed = time.time()
        saved = max([began, *(path.stat().st_mtime for path in store.glob("fits/*/*.npz"))])
        found["killed while publishing"] += bool(list(store.glob("runs/.partial*")))
        subprocess.run(command("verify", store), capture_output=True, check=True)
        line, resumed = finish(store)
        if line["fits_computed"]:
            found["seconds at risk"] = max(found["seconds at risk"], killed - saved)
        found["identical"] += resumed == undisturbed
    return found


if __name__ == "__main__":
    kills = int(sys.argv[1]) if sys.argv[1:] else 50
    with tempfile.TemporaryDirectory() as scratch:
        print(found := kill_repeatedly(Path(scratch), kills, starts=450))
    sys.exit(found["identical"] != kills or found["seconds at risk"] > 2)
