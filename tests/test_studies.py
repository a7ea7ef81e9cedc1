"""Studies: runs told apart, their one table, and what they cost."""

import io
import itertools
import json
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import contents, labelled, noisy
from simulated import write_counts
from zarr.codecs import Crc32cCodec, ZstdCodec

import mdsflow
from mdsflow.store import zarr_files

QUICK = {"dimensions": "1-2", "starts": 2, "select": False, "reports": False}
STUDY = """
input: {path: data/*.csv, distance: braycurtis}
dimensions: 1-3
starts: 2
select: false
reports: false
grid:
  model: [ordinal, ratio]
  input.transform: [[], [sqrt, wisconsin]]
"""


@pytest.fixture
def study(cli):
    Path("study.yaml").write_text(STUDY)
    return [write_counts(Path(f"data/sim{seed}.csv"), seed, objects=10) for seed in range(3)]


def table(cli, *arguments):
    done = cli("table", *arguments)
    assert done.status == 0, done.err
    return pd.read_csv(io.StringIO(done.out))


def superseded(cli):
    items = cli("clean", "--superseded", "--json").json["items"]
    return {Path(item["path"]).name for item in items if Path(item["path"]).parent.name == "runs"}


def test_one_file_and_one_job_for_each_run_give_one_table(cli, study):
    lines = cli("run", "study.yaml", "--json").lines
    for path, model, transform in itertools.product(study, ["ratio", "ordinal"], ["sqrt,wisconsin", "none"]):
        flags = "--input", path, "--model", model, "--transform", transform, "--store", "jobs"
        assert cli("run", "study.yaml", *flags).status == 0
    (stored,) = Path("results/batches").glob("*/runs.csv")
    assert cli("table", "study.yaml", "--store", "jobs").out == stored.read_text()
    pd.testing.assert_frame_equal(table(cli, "--store", "jobs"), table(cli))
    assert not list(Path().rglob("*.html"))

    exactly = {"stress": float}  # pandas before 3.1 may miss the last bit
    runs = pd.read_csv(stored, converters=exactly).set_index("name")
    assert ",".join(runs).startswith("id,objects,distance,model,seed,recommended_dimensions,verdict,stress,")
    assert list(runs)[8:] == ["stress_dimensions", "input.path", "input.transform"]
    screes = pd.read_csv(stored.with_name("screes.csv"), converters=exactly).set_index(["name", "dimensions"])
    together = mdsflow.open_runs("study.yaml", store="jobs")
    for line in lines:
        result = xr.open_zarr(line["result"]).load()
        best = result.stress.sel(start=result.best_start)
        assert runs.stress[line["name"]] == together.best_stress.sel(run=line["name"]) == best.sel(dimensions=2)
        np.testing.assert_array_equal(screes.stress[line["name"]], best)
    assert together["input.transform"].values.tolist() == ["", "", "sqrt,wisconsin", "sqrt,wisconsin"] * 3
    assert together["input.path"].values[-1] == str(study[-1].absolute())


def test_a_changed_input_computes_and_supersedes_only_its_own_runs(cli, study, caplog):
    first = cli("run", "study.yaml", "--json").lines
    mdsflow.run(study[0], distance="jaccard", **QUICK)
    write_counts(study[1], 9, objects=10)
    stale = mdsflow.open_runs("study.yaml")
    assert stale.not_computed == [line["name"] for line in first[4:8]]
    assert (stale.sizes["run"], "4 of 12 runs" in caplog.text) == (8, True)
    assert [line["fits_computed"] for line in cli("run", "study.yaml", "--json").lines] == [0] * 4 + [6] * 4 + [0] * 4
    assert superseded(cli) == {line["id"] for line in first[4:8]}
    assert (mdsflow.open_runs("study.yaml").sizes["run"], mdsflow.open_runs().sizes["run"]) == (12, 13)
    with pytest.raises(mdsflow.InputError, match="none of its runs is in"):
        mdsflow.open_runs("study.yaml", store="elsewhere")


def test_jobs_that_publish_at_once_under_two_names_are_all_kept(cli, study):
    def job(path, model, ties):
        return mdsflow.run(path, distance="braycurtis", model=model, ties=ties, **QUICK).id

    settings = list(itertools.product(study[:2], ["ordinal", "ratio"], ["primary", "secondary"]))
    with ThreadPoolExecutor(4) as pool:
        ids = list(pool.map(job, *zip(*settings, strict=True)))
    labels = [f"{path.stem}-{model}-ties_{ties}" for path, model, ties in settings]
    together = mdsflow.open_runs()
    assert (together.run.values.tolist(), together.id.values.tolist()) == (labels, ids)
    assert (len(set(ids)), superseded(cli)) == (6, set())
    assert mdsflow.open_run(labels[1]).id == ids[1]
    assert job(*settings[0]) == mdsflow.open_run("sim0").id == ids[0]


@pytest.mark.parametrize(
    ("change", "supersedes"),
    [
        ({"starts": 3}, True),
        ({"dimensions": 2}, True),
        ({"metadata": "sites.csv"}, True),
        ({"seed": 1}, False),
        ({"exclude": "o1"}, False),
        ({"weights": "other/m.csv"}, False),
        ({"input": "other/m.csv"}, False),
    ],
)
def test_what_supersedes_a_run(cli, matrix, change, supersedes):
    Path("other").mkdir()
    labelled(noisy(seed=1)).to_csv("other/m.csv")
    pd.DataFrame({"depth": range(16)}, [f"o{place}" for place in range(16)]).to_csv("sites.csv")
    old, new = (mdsflow.run("m.csv", **QUICK | settings).id for settings in ({}, change))
    assert superseded(cli) == ({old} if supersedes else set())
    assert mdsflow.open_runs().sizes["run"] == (1 if supersedes else 2)
    mdsflow.run("m.csv", **QUICK)
    assert superseded(cli) == ({new} if supersedes else set())


def test_a_repeat_supersedes_only_by_its_extent(cli, matrix):
    first = mdsflow.run("m.csv", encoding="utf-8", **QUICK).id
    assert cli("repeat", first, "--seed", "1", "--no-reports").status == 0
    assert superseded(cli) == set()
    assert cli("repeat", first, "--starts", "3", "--no-reports").status == 0
    assert superseded(cli) == {first}


def test_the_same_values_under_two_paths_are_one_run_and_two_rows(cli):
    for folder in "a", "b":
        Path(folder).mkdir()
        labelled(noisy()).to_csv(f"{folder}/m.csv")
    batch = mdsflow.run("*/m.csv", store="batch", **QUICK)
    for folder in "a", "b":
        mdsflow.run(f"{folder}/m.csv", **QUICK)
    for together in batch, mdsflow.open_runs():
        assert [Path(path).parent.name for path in together["input.path"].values] == ["a", "b"]
        assert len(set(together.id.values)) == 1
    labelled(noisy(seed=1)).to_csv("a/m.csv")
    mdsflow.run("a/m.csv", **QUICK)
    assert superseded(cli) == set()


@pytest.mark.parametrize("with_input", [True, False])
def test_a_store_can_move(cli, matrix, with_input):
    old = mdsflow.run("m.csv", **QUICK).id
    Path("moved").mkdir()
    shutil.move("results", "moved")
    path = "moved/m.csv" if with_input else "m.csv"
    labelled(noisy(seed=1)).to_csv(path)
    new = mdsflow.run(path, store="moved/results", **QUICK).id
    assert mdsflow.open_runs(store="moved/results").id.values.tolist() == [new]
    assert old in cli("clean", "--superseded", "--store", "moved/results").out


def test_runs_open_together_as_xarray_would_join_them(cli):
    for n, settings in (7, {"dimensions": "2-3", "starts": 3}), (12, {"select": True}):
        labelled(noisy(n)).to_csv(f"m{n}.csv")
        mdsflow.run(f"m{n}.csv", **QUICK | settings)
    together = mdsflow.open_runs(["m7", "m12"])
    parts = [mdsflow.open_run(name) for name in ("m7", "m12")]
    parts = [part.drop_dims(set(part.dims) - set(together.dims)).drop_vars("status") for part in parts]
    expected = xr.concat(parts, "run", data_vars="all", coords="minimal", join="outer")
    assert set(together) == {*expected, "status"}
    for name, variable in expected.items():
        np.testing.assert_array_equal(together[name], variable.astype(float))
    assert together["sweep.dimensions"].values.tolist() == ["2-3", "1-2"]


def test_a_run_without_a_report_is_small_and_loses_no_fit(cli):
    job = "run", write_counts(Path("t.csv"), 0), "--distance", "braycurtis", "--no-reports"
    first = cli(*job, "--json").json
    assert sum(map(len, contents("results").values())) < 300_000
    assert first["report"] is cli("show", "t", "--json").json["report"] is None

    wider = cli(*job, "--starts", "21", "--json")
    assert "Running up to 206 fits" in wider.err  # the resamples too, if a new start is the best
    fresh = cli(*job, "--starts", "21", "--store", "fresh", "--json").json
    xr.testing.assert_identical(xr.open_zarr(wider.json["result"]), xr.open_zarr(fresh["result"]))
    assert cli("clean", "--superseded", "--delete").status == cli("verify").status == 0
    assert cli("plan", *job[1:], "--starts", "22", "--json").json["fits_present"] == 126

    (Path(wider.json["result"]) / "embedding/c/0/0/0/0").unlink()
    assert cli("plan", *job[1:], "--starts", "22", "--json").json["fits_present"] == 0


def test_a_run_of_thirty_objects_is_small_with_metadata_and_tests_too(cli):
    sites = pd.DataFrame({"group": list("abc") * 10, "depth": range(30)}).add_prefix("site", axis=0)
    sites.to_csv("sites.csv")
    settings = {"distance": "braycurtis", "metadata": "sites.csv", "color": "group", "reports": False}
    for store, resamples, limit in ("plain", 0, 300_000), ("with_regions", None, 330_000):
        assert "permanova_F" in mdsflow.run(
            write_counts(Path("t.csv"), 0), store=store, resamples=resamples, **settings
        )
        assert sum(map(len, contents(store).values())) < limit


def test_the_files_of_a_result_are_those_that_xarray_writes(cli, examples, monkeypatch):
    monkeypatch.setattr(zarr_files, "_CHUNK", 1000)  # so that the embedding's last chunks are short
    result = mdsflow.run("configs/survey.yaml", store="results", dimensions="1-2", starts=3, reports=False).load()
    for variable in result.variables.values():
        if variable.dtype == bool:
            variable.attrs["dtype"] = "bool"  # or older versions of xarray would write int8
    ours = zarr_files.zarr_files(result)
    compressors = ZstdCodec(level=1), Crc32cCodec()
    encoding = {
        name: {"chunks": variable.encoding["chunks"], "compressors": compressors}
        for name, variable in result.variables.items()
    }
    with warnings.catch_warnings(action="ignore"):
        result.drop_encoding().to_zarr("theirs", zarr_format=3, consolidated=True, encoding=encoding)
    theirs = {path.relative_to("theirs").as_posix(): content for path, content in contents("theirs").items()}
    assert ours.keys() == theirs.keys()
    assert "embedding/c/1/1/0/0" in ours
    for name, content in theirs.items():
        read = json.loads if name.endswith(".json") else bytes
        assert read(ours[name]) == read(content), name
