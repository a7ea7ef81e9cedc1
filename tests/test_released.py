"""The two promises to users of a released version: its stores open, and programs that follow its docs work."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import PROJECT, contents, follow, labelled, noisy

import mdsflow

RELEASED = "3494a4f"  # version 0.1.0, with store format 1
PAGES = ["README.md", "docs/commands.md", "docs/python.md", "docs/tutorial.md"]

WRITE_A_STORE = """
from mdsflow.cli.main import status_of
for command in [
    "run configs/survey.yaml --store results --dimensions 1-3 --export out",
    "run configs/survey.yaml --store results --dimensions 1-3 --starts 25 --name more",
    "run configs/cities.yaml --store results --model ordinal --model ratio --starts 3 --export batch",
    "run alike.csv --kind similarities --weights weights.csv --dimensions 2 --no-select",
]:
    assert status_of(command.split()) == 0

import shutil
for source, flags in [
    ("earlier", "--seed 1"),
    ("weights", "--weights weights.csv"),
    ("weights", "--seed 2"),
    ("weights", "--seed 1"),
    ("weights", "--seed 2 --starts 3"),
    ("weights", ""),
]:
    shutil.copy(f"{source}.csv", "m.csv")
    assert status_of(f"run m.csv --store jobs --dimensions 2 --no-select {flags}".split()) == 0
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The released version's files."""
    folder = tmp_path_factory.mktemp("released")
    archive = shutil.which("git") and subprocess.run(["git", "-C", PROJECT, "archive", RELEASED], capture_output=True)
    if not archive or archive.returncode:
        assert not os.environ.get("CI"), "CI must hold the promises, and needs the project's history for it"
        pytest.skip("the project's history is absent")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def written(released, tmp_path_factory):
    """A folder in which the released version has stored and exported runs."""
    folder = tmp_path_factory.mktemp("written")
    shutil.copytree(released / "configs", folder / "configs")
    (9 - labelled(noisy(noise=0))).to_csv(folder / "alike.csv")
    labelled(1 + noisy(seed=1)).to_csv(folder / "weights.csv")
    labelled(noisy(seed=2)).to_csv(folder / "earlier.csv")
    environment = os.environ | {"PYTHONPATH": str(released), "MDSFLOW_CACHE": str(released / "cache")}
    environment["NUMBA_OPT"] = "0"  # optimising its kernels takes longer than these fits
    subprocess.run([sys.executable, "-c", WRITE_A_STORE], cwd=folder, env=environment, check=True)
    assert list(released.glob("cache/kernels-*"))
    return folder


@pytest.fixture
def old(written, cli, hurried, tmp_path):
    shutil.copytree(written, tmp_path, dirs_exist_ok=True)
    return cli


def test_every_command_works_on_a_released_store(old):
    before = contents("results/runs")
    listed = old("runs", "--json").lines
    assert [row["name"] for row in listed] == ["survey", "more", "cities-ordinal", "cities-ratio", "alike"]
    assert [line["ok"] for line in old("verify", "--json").lines] == [True] * 5
    for row in listed:
        name = row["name"]
        assert row["id"] in old("show", name).out
        assert Path(old("report", name, "--json").json["report"]).stat().st_size > 100_000
    assert old("diff", "survey", "more", "--json").json["settings"] == {"starts": [20, 25]}
    assert old("clean", "--json").json["items"] == []

    stored = xr.open_zarr(listed[0]["result"])
    assert old("export", "survey", "again").status == 0
    assert Path("again/coordinates.csv").read_bytes() == Path("out/coordinates.csv").read_bytes()
    again = old("repeat", "survey", "--json").json
    np.testing.assert_allclose(xr.open_zarr(again["result"]).stress.min("start"), stored.stress.min("start"), 1e-3)
    assert before.items() <= contents("results/runs").items()


def test_released_runs_under_one_name_are_told_apart(old):
    def superseded():
        listing = old("clean", "--superseded", "--store", "jobs").out
        return [place for place, run_id in enumerate(ids) if run_id in listing]

    ids = [row["id"] for row in old("runs", "--store", "jobs", "--json").lines]
    assert superseded() == [0, 2]  # by other data, and by another sweep
    assert sorted(mdsflow.open_runs(store="jobs").id.values) == sorted(ids[place] for place in (1, 3, 4, 5))
    mdsflow.run("m.csv", store="jobs", dimensions=2, select=False, seed=1, reports=False)
    assert superseded() == [0, 2, 3]


def test_a_released_result_opens_whole(old):
    for row in old("runs", "--json").lines:
        stored, opened = xr.open_zarr(row["result"]), mdsflow.open_run(row["name"])
        xr.testing.assert_equal(opened[list(stored)], stored)
        assert stored.attrs.items() <= opened.attrs.items()
    assert mdsflow.best(mdsflow.open_runs().sel(run="cities-ratio")).shape == (22, 3)


@pytest.mark.parametrize(("name", "rows"), [("survey", "configs/data/survey.csv"), ("alike", "alike.csv")])
def test_objects_are_placed_on_a_released_map(old, name, rows):
    placed = pd.DataFrame(old("place", name, rows, "--json").lines).set_index("object")
    own = mdsflow.best(mdsflow.open_run(name))
    np.testing.assert_allclose(placed[own.columns], own, atol=0.02 * own.std().max())


def test_a_released_export_is_replaced_but_no_other_file_in_it(old):
    Path("out/species.csv").rename("exported.csv")
    Path("out/species.csv").write_text("species,height\nsp01,3\n")
    assert '"species.csv", which no export wrote' in old("export", "more", "out").err
    Path("exported.csv").replace("out/species.csv")
    assert old("export", "cities-ratio", "out").status == old("export", "more", "out").status == 0
    job = "configs/cities.yaml", "--store", "results", "--model", "ordinal", "--model", "ratio", "--starts", "3"
    assert old("run", *job, "--export", "batch").status == 0


@pytest.mark.parametrize("page", PAGES)
def test_the_released_docs_still_work(released, page, cli, hurried, tmp_path):
    shutil.copytree(released / "configs", tmp_path / "configs")
    follow((released / page).read_text("utf-8"), cli)
    assert list(tmp_path.glob("**/results/reports/*.html"))
