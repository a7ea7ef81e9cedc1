import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import dask.system
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from reference import SHARED
from scipy.spatial.distance import pdist, squareform

from mdsflow.cli.main import status_of

PROJECT = Path(__file__).parents[1]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def share_of_the_cores():
    """Under xdist, give each process's runs their share of the cores. More threads only contend for the GIL."""
    processes = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dask.system, "CPU_COUNT", max(dask.system.CPU_COUNT // processes, 1))
        yield


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        assert self.status == 0, self.err
        (line,) = self.lines
        return line


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        return Done(status_of(list(map(str, arguments))), *capsys.readouterr())

    return run


@pytest.fixture
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the real data are absent; MDSFLOW_SHARED names their folder")
    return SHARED


@pytest.fixture(scope="session")
def r(tmp_path_factory):
    """Run R code with vegan loaded, and return the numbers that it prints."""

    def run(code):
        done = subprocess.run(
            ["Rscript", "-e", f"suppressMessages(library(vegan)); options(digits=15); {code}"],
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return np.array(done.stdout.split(), float)

    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(vegan)"], capture_output=True).returncode
    ):
        pytest.skip("R with vegan is absent")
    return run


def noisy(n=16, t=2, seed=0, noise=0.1):
    """Return condensed distances between random points, with noise."""
    rng = np.random.default_rng(seed)
    d = pdist(rng.random((n, t)))
    return d * np.exp(noise * rng.standard_normal(d.size))


def labelled(delta, labels=None):
    square = squareform(delta, checks=False)
    labels = labels or [f"o{place}" for place in range(len(square))]
    return pd.DataFrame(square, labels, labels)


@pytest.fixture
def matrix(tmp_path):
    """A small matrix file."""
    labelled(noisy()).to_csv(tmp_path / "m.csv")
    return tmp_path / "m.csv"


@pytest.fixture
def examples(cli, tmp_path):
    """Put the project's examples in the working folder."""
    shutil.copytree(PROJECT / "configs", tmp_path / "configs", ignore=shutil.ignore_patterns("results"))


@pytest.fixture
def hurried(monkeypatch):
    """Make fewer splits and smaller images, for tests that read neither the evidence nor the pixels."""
    monkeypatch.setattr("mdsflow.core.evidence._MOST_SPLITS", 12)
    monkeypatch.setattr("mdsflow.core.evidence._MOST_RATER_SPLITS", 12)
    monkeypatch.setattr("mdsflow.report.conversion.PIXELS_PER_INCH", 72)


CODE_BLOCK = re.compile(r"```(sh|python|yaml)\n(.*?)```", re.DOTALL)


def follow(page, cli):
    """Run the commands and the programs of a page of the docs."""
    names = {}
    for language, block in CODE_BLOCK.findall(page):
        if language == "python":
            exec(block, names)
        elif language == "yaml":
            Path("experiment.yaml").write_text(block)
        else:
            for command in re.findall(r"\bmdsflow (.*)", block):
                done = cli(*shlex.split(command))
                assert done.status == 0, (command, done.err)


def contents(folder="."):
    """Return the bytes of every file under a folder."""
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
