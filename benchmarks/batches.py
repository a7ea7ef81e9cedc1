"""Workers, many fits and many runs.

Usage: python benchmarks/batches.py [workers] [fits] [runs] [tasks] [study] [jobs]

`study` and `jobs` take the number of inputs from INPUTS, 200 by default.
`jobs` needs snakemake and mdsflow on the PATH.
"""

import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import reference
from common import COMMAND, quietly, run_parts, timed
from distributed import Client, LocalCluster
from simulated import write_counts

import mdsflow
from mdsflow.api.events import LOG
from mdsflow.api.run import RunCommand
from mdsflow.core.limits import GIB
from mdsflow.core.types import Dissimilarities, Method
from mdsflow.distances.sources import MatrixSource
from mdsflow.runtime import threads
from mdsflow.runtime.cluster import Distributed
from mdsflow.runtime.runner import Assignment
from mdsflow.runtime.threads import Threads
from mdsflow.solver import starts
from mdsflow.tasks.costs import MemoryEstimate
from mdsflow.tasks.job import Job
from mdsflow.tasks.work import Task, TaskGroup


def local_cluster(workers):
    return LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")


def workers(_folder):
    delta, grid, seconds = reference.real_data("dietswap"), {"starts": 2500, "select": False}, {}
    for count in 1, 2:
        seconds["threads", count] = timed(mdsflow.sweep, delta, workers=count, **grid)[0]
        with local_cluster(count) as cluster, Client(cluster) as client:
            mdsflow.sweep(delta, client=client)
            seconds["distributed", count] = timed(mdsflow.sweep, delta, client=client, **grid)[0]
    for kind in "threads", "distributed":
        one, two = seconds[kind, 1], seconds[kind, 2]
        print(f"{kind}: {one:.1f} s on one worker, {two:.1f} s on two, {one / two:.2f} times")


def fits(folder):
    inside, kernel = [], starts.fit_starts
    settings = {"distance": "braycurtis", "dimensions": "2-5", "workers": 1}
    mdsflow.run(reference.SHARED / "data/mite.csv", store=folder / "warm", **settings)
    starts.fit_starts = lambda *arguments: inside.append(timed(kernel, *arguments)[0])
    seconds, _ = timed(mdsflow.run, reference.SHARED / "data/mite.csv", store=folder / "s", starts=25_000, **settings)
    starts.fit_starts = kernel
    files = sum(path.is_file() for path in (folder / "s").rglob("*"))
    print(f"100,000 fits of mite: {seconds:.1f} s, {1 - sum(inside) / seconds:.1%} outside the solver, {files} files")


def runs(folder):
    mdsflow.run(reference.SHARED / "data/ekman.csv", store=folder)
    record = next(folder.glob("runs/*/run.json"))
    for number in range(999):
        (copy := folder / "runs" / f"{number:016x}").mkdir()
        shutil.copy(record, copy)
        (folder / "names" / f"{number:024x}.json").write_text(json.dumps({"name": str(number), "id": copy.name}))
    print(f"`runs` on 1,000 runs: {timed(quietly, *COMMAND, 'runs', '--store', folder)[0]:.2f} s")


def tasks(_folder):
    """Tasks of one tiny fit each, so that their time is nearly all overhead."""
    source = MatrixSource(Dissimilarities(np.arange(1.0, 436), tuple(map(str, range(30)))))
    job = Job(source, None, Method(max_iterations=1), MemoryEstimate(shared=0, per_fit=1, result=0))

    def run(runner, count):
        with runner.session([job]) as session:
            session.submit([Assignment(job, Task(TaskGroup("fit", 2, ""), (start + 1,))) for start in range(count)])
            while count:
                count -= session.next_finished() is not None

    with local_cluster(2) as cluster, Client(cluster) as client:
        for name, runner in ("threads", Threads(2, GIB)), ("distributed", Distributed(client)):
            run(runner, 50)
            print(f"{name}: {1000 * timed(run, runner, 3000)[0] / 3000:.2f} ms a task")


def write_study(folder):
    """Write the inputs and the recipe of a study of 2 models by 2 transforms, with the default sweep."""
    inputs = [write_counts(folder / f"data/sim{seed:03}.csv", seed) for seed in range(int(os.getenv("INPUTS", "200")))]
    recipes = Path(__file__).parents[1] / "pipeline"
    shutil.copy(recipes / "study.smk", folder)
    settings = (recipes / "study.yaml").read_text().replace("../configs/data/survey.csv", "data/*.csv")
    (folder / "study.yaml").write_text(settings)
    return inputs


def study(folder):
    """One command on one worker. A task is some fits, of the sweep or of the choice."""
    inputs, file, run_task, inside = write_study(folder), folder / "study.yaml", threads.run_task, []

    def timed_task(*arguments):
        began = time.thread_time(), time.perf_counter()
        rows = run_task(*arguments)
        inside.append((time.thread_time() - began[0], time.perf_counter() - began[1]))
        return rows

    mdsflow.run(file, input=inputs[0], store=folder / "warm")
    threads.run_task = timed_task
    began = time.process_time()
    seconds, finished = timed(RunCommand(file, {"workers": 1}).carry_out, LOG)
    cpu, count = time.process_time() - began, len(finished.runs)
    threads.run_task = run_task
    outside = 1 - np.sum(inside, axis=0) / [cpu, seconds]
    print(f"{count} runs: {seconds:.0f} s, {outside[1]:.0%} outside the fits; {cpu:.0f} s of CPU, {outside[0]:.0%}")
    files = [path.stat() for path in (folder / "results").rglob("*") if path.is_file()]
    kilobytes = sum(file.st_size for file in files) / 1000 / count
    in_blocks = sum(512 * file.st_blocks for file in files) / 1000 / count
    print(f"a run: {kilobytes:.0f} kB in {len(files) / count:.0f} files, which fill {in_blocks:.0f} kB of blocks")

    seconds, together = timed(mdsflow.open_runs, file)
    print(f"open_runs: {seconds:.1f} s, and {timed(together.stress.load)[0]:.1f} s to load every stress")
    print(f"the index page: {timed(quietly, *COMMAND, 'report', file)[0]:.1f} s")
    for seed, path in enumerate(inputs[:5]):
        write_counts(path, 1000 + seed)
    seconds, finished = timed(RunCommand(file, {"workers": 1}).carry_out, LOG)
    print(f"five inputs changed: {sum(run.computed > 0 for run in finished.outcomes)} runs computed, {seconds:.0f} s")


def jobs(folder):
    """One Snakemake job for each run, beside one command."""
    inputs = write_study(folder)
    snakemake = "snakemake", "--snakefile", "study.smk", "--cores", "2", "--config", "inputs=data/*.csv"
    seconds, _ = timed(quietly, *snakemake, cwd=folder)
    quietly(*COMMAND, "run", "study.yaml", "--store", "whole", cwd=folder)
    same = (folder / "runs.csv").read_bytes() == next(folder.glob("whole/batches/*/runs.csv")).read_bytes()
    print(f"{4 * len(inputs)} jobs: {seconds:.0f} s, and {'the same' if same else 'ANOTHER'} table")
    for seed, path in enumerate(inputs[:5]):
        write_counts(path, 1000 + seed)
    quietly(*snakemake, cwd=folder)
    print(f"five inputs changed: {len(list(folder.glob('results/runs/*'))) - 4 * len(inputs)} runs computed")


if __name__ == "__main__":
    run_parts(workers, fits, runs, tasks, study, jobs)
