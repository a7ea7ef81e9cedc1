"""The time and the peak memory of a default run, from the file to the report, on inputs that are never dense.

    python benchmarks/large_inputs.py sparse 200000      # by 20,000 variables, with 1% of the cells filled
    python benchmarks/large_inputs.py condensed 60000    # a float32 matrix, which takes 6.7 GiB of disk
    python benchmarks/large_inputs.py square 30000
    python benchmarks/large_inputs.py neighbours 100000  # a list of each object's 15 nearest neighbours, as text
    python benchmarks/large_inputs.py partners 100000    # 20 random partners for each, as a sparse matrix

Further arguments go to `mdsflow run`. It needs Linux, whose peak counts the pages of a mapped file.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from lists import planted_list
from scipy import sparse

VARIABLES = 20_000
FILLED = 200  # cells drawn for each row


def write_sparse(folder, n):
    """Write counts in which half the variables follow one gradient, and half another."""
    rng = np.random.default_rng(0)
    gradient = np.arange(FILLED) % 2
    places = rng.random((n, 2), np.float32)[:, gradient] + 0.15 * rng.standard_normal((n, FILLED), np.float32)
    columns = ((np.clip(places / 2 + 0.25, 0, 0.999) + gradient) * VARIABLES / 2).astype(np.int32).ravel()
    counts = rng.integers(1, 9, columns.size, np.int16)
    table = sparse.csr_array((counts, columns, np.arange(0, columns.size + 1, FILLED, np.int32)), (n, VARIABLES))
    table.sum_duplicates()
    sparse.save_npz(folder / "counts.npz", table, compressed=False)
    return [folder / "counts.npz", "--distance", "braycurtis", "--transform", "proportions"]


def write_matrix(folder, n, is_square):
    """Write the distances of points that lie near a plane, a row at a time."""
    axes = (np.random.default_rng(0).standard_normal((3, n)) * [[1], [0.6], [0.1]]).astype("<f4")
    shape = (n, n) if is_square else (n * (n - 1) // 2,)
    with (folder / "matrix.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for row in range(n):
            others = axes if is_square else axes[:, row + 1 :]
            file.write(np.sqrt(np.square(others - axes[:, row, None]).sum(axis=0)))
    return [folder / "matrix.npy"]


def write_list(folder, n, form):
    """Write some of the noisy distances of points in a plane."""
    rng = np.random.default_rng(0)
    points = rng.standard_normal((n, 2)) * [1, 0.6]
    if form == "partners":
        sparse.save_npz(folder / "pairs.npz", planted_list(points, form, 20, rng), compressed=False)
        return [folder / "pairs.npz", "--kind", "pairs"]
    pairs = planted_list(points, form, 15, rng)
    lines = np.column_stack([*pairs.coords, pairs.data])
    np.savetxt(folder / "pairs.csv", lines, "o%d,o%d,%.6g", header="a,b,distance", comments="")
    return [folder / "pairs.csv"]


def write(form, folder, n):
    if form in ("neighbours", "partners"):
        return write_list(folder, n, form)
    return write_sparse(folder, n) if form == "sparse" else write_matrix(folder, n, form == "square")


def main(form, objects, *flags):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as pool:  # a child's peak starts from its parent's
            arguments = pool.submit(write, form, folder, int(objects)).result()
        start = time.perf_counter()
        run = subprocess.Popen(
            [sys.executable, "-m", "mdsflow", "run", *arguments, "--store", folder / "store", *flags]
        )
        _, status, usage = os.wait4(run.pid, 0)
        print(f"exit status {os.waitstatus_to_exitcode(status)}, after {time.perf_counter() - start:.0f} s")
        print(f"processor time: {usage.ru_utime + usage.ru_stime:.0f} s")
        print(f"peak memory: {usage.ru_maxrss / 2**20:.2f} GiB")
        print(f"file: {arguments[0].stat().st_size / 2**30:.2f} GiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
