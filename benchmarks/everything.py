"""Every command and public function, on an input of the usual size and on one with ten times the objects.

Usage: python benchmarks/everything.py [commands] [functions]

The input is a table of skewed, sparse counts from groups of sites, with metadata, and a stack of ratings.
Nothing was tuned to either.
"""

import numpy as np
import pandas as pd
from common import COMMAND, quietly, row, run_parts, timed
from scipy.spatial.distance import pdist, squareform

import mdsflow

SIZES = 200, 2_000
SPECIES = 300
RATED = 15  # objects in a stack, whose raters are a tenth of the size


def write_inputs(folder, n):
    """Write a table, the same with one cell corrected, new objects, metadata and a stack."""
    rng = np.random.default_rng(n)
    group, depth = rng.integers(4, size=n), rng.standard_normal(n)
    means = rng.normal(-1, 1.5, SPECIES) + rng.normal(0, 0.8, (4, SPECIES))[group]
    means += 0.5 * np.outer(depth, rng.standard_normal(SPECIES))
    table = pd.DataFrame(rng.negative_binomial(1, 1 / (1 + np.exp(means)))).add_prefix("sp").add_prefix("s", axis=0)
    folder.mkdir()
    table.to_csv(folder / "table.csv")
    table.head(n // 10).add_prefix("new", axis=0).to_csv(folder / "new.csv")
    table.iloc[0, 0] += 5
    table.to_csv(folder / "corrected.csv")
    pd.DataFrame({"group": np.array(list("abcd"))[group], "depth": depth}, table.index).to_csv(folder / "sites.csv")
    points = rng.standard_normal((RATED, 3))
    felt = [pdist(points * rng.uniform(0.3, 1, 3)) * rng.lognormal(0, 0.2, 105) for _ in range(n // 10)]
    np.save(folder / "stack.npy", [squareform(np.ceil(2 * delta)) for delta in felt])
    return folder


def print_table(title, seconds):
    row(title, *(f"{n:,}" for n in SIZES))
    for name in seconds[0]:
        row(name, *(f"{by_name[name]:.2f}" for by_name in seconds))


def commands(scratch):
    settings = "--distance braycurtis --metadata sites.csv --color group"
    lines = {
        "`init`": "init table.csv",
        "`plan`": f"plan table.csv {settings}",
        "`run`": f"run table.csv {settings}",
        "`run` again": f"run table.csv {settings}",
        "`run` with a cell corrected": f"run corrected.csv {settings}",
        "`run` of a stack": "run stack.npy --name mean",
        "`run` of a stack by INDSCAL": "run stack.npy --name indscal --combine indscal",
        "`repeat` with 5 more starts": "repeat table --starts 25",
        "`diff`": "diff table corrected",
        "`export`": "export table exported",
        "`place` of a tenth": "place table new.csv",
        "`report`": "report table",
        "`verify`": "verify table",
        "`show`": "show table",
        "`runs`": "runs",
        "`table`": "table",
        "`clean`": "clean",
    }
    folders = [write_inputs(scratch / str(n), n) for n in (SIZES[0] // 2, *SIZES)]
    seconds = [
        {name: timed(quietly, *COMMAND, *line.split(), cwd=folder)[0] for name, line in lines.items()}
        for folder in folders
    ]
    print_table("Command", seconds[1:])  # the first pass compiled the kernels


def function_seconds(folder):
    seconds = {}

    def call(function, *arguments, **keywords):
        seconds[f"`{function.__qualname__}`"], value = timed(function, *arguments, **keywords)
        return value

    table, sites = (pd.read_csv(folder / name, index_col=0) for name in ("table.csv", "sites.csv"))
    matrix = call(mdsflow.read, folder / "table.csv", distance="braycurtis")
    call(mdsflow.sweep, matrix)
    call(mdsflow.run, folder / "table.csv", distance="braycurtis", resamples=200, store=folder / "store")
    result = call(mdsflow.open_run, "table", folder / "store")
    call(mdsflow.open_runs, store=folder / "store")
    points = call(mdsflow.best, result, 2)
    call(mdsflow.regions, result, 2)
    call(mdsflow.stress, matrix, points)
    call(mdsflow.procrustes, points, mdsflow.best(result, 3))
    result = call(mdsflow.explain, result, sites)
    call(mdsflow.variables, result, 2)
    call(mdsflow.place, result, pd.read_csv(folder / "new.csv", index_col=0))
    call(mdsflow.plot, result)
    call(mdsflow.export, result, folder / "exported")
    call(mdsflow.permanova, matrix, sites, ["group", "depth"])
    for test in mdsflow.pairwise_permanova, mdsflow.dispersion, mdsflow.anosim:
        call(test, matrix, sites, "group")
    call(mdsflow.simper, table, sites, "group")
    estimator = call(mdsflow.MDS(metric="braycurtis").fit, table)
    call(estimator.transform, table.head(len(table) // 10))
    return seconds


def functions(scratch):
    seconds = [function_seconds(write_inputs(scratch / str(n), n)) for n in (SIZES[0] // 2, *SIZES)]
    print_table("Function", seconds[1:])  # the first pass imported and compiled


if __name__ == "__main__":
    run_parts(commands, functions)
