"""Versions, reuse, damage, and the commands that look after a store."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import kill_test
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import PROJECT, labelled, noisy

import mdsflow
from mdsflow.store.checkpoints import Checkpoints

QUICK = "--dimensions", "1-3", "--starts", "4", "--json"
COMMAND = sys.executable, "-m", "mdsflow"


def counts(line):
    return line["fits_computed"], line["fits_reused"]


def test_a_result_opens_without_mdsflow_and_without_a_warning(cli, tmp_path):
    labels = ["007", "NA", "1e3", "Åland"]
    labelled(noisy(4), labels).to_csv(tmp_path / "m.csv")
    line = cli("run", "m.csv", "--json").json
    code = "import sys, json, xarray; r = xarray.open_zarr(sys.argv[1]).load()"
    code += "; print(json.dumps(r.object.values.tolist()))"
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", code, line["result"]], capture_output=True, text=True, check=True
    )
    assert (json.loads(done.stdout), done.stderr) == (labels, "")
    stored = mdsflow.open_run(line["id"][:5])
    xr.testing.assert_equal(stored, mdsflow.sweep(mdsflow.read("m.csv")))
    assert stored.format_version == 1


def test_nothing_is_computed_twice(cli, matrix):
    first = cli("run", "m.csv", *QUICK).json
    assert counts(first) == (12, 0)
    assert counts(cli("run", "m.csv", *QUICK).json) == (0, 12)
    wide = "--starts", "6", "--dimensions", "1-4", "--json"
    plan = cli("plan", "m.csv", *wide).json
    assert (plan["fits_wanted"], plan["fits_present"]) == (24, 12)
    wider = cli("run", "m.csv", *wide).json
    assert (counts(wider), wider["id"]) == ((12, 12), plan["id"])
    assert counts(cli("run", "m.csv", "--starts", "2", "--dimensions", "1-3", "--json").json) == (0, 6)
    fresh = cli("run", "m.csv", *wide, "--store", "fresh").json
    xr.testing.assert_identical(*(xr.open_zarr(line["result"]) for line in (wider, fresh)))
    assert len(list(Path("results/inputs").iterdir())) == 1


def test_the_same_values_are_the_same_data_and_a_changed_cell_is_not(cli, matrix):
    first, frame = cli("run", "m.csv", *QUICK).json, labelled(noisy())
    frame.where(np.tri(16, k=-1) > 0).to_csv("other.txt", sep=";", decimal=",")
    assert cli("run", "other.txt", *QUICK).json["id"] == first["id"]
    labelled(noisy(), list("abcdefghijklmnop")).to_csv("renamed.csv")
    renamed = cli("run", "renamed.csv", *QUICK).json
    assert (counts(renamed), renamed["id"] != first["id"]) == ((0, 12), True)

    old = frame.iloc[2, 5]
    frame.iloc[2, 5] = frame.iloc[5, 2] = 3
    frame.to_csv("m.csv")
    second = cli("run", "m.csv", *QUICK, "--seed", "1").json
    assert counts(second) == (12, 0)
    assert cli("show", "m", "--json").json["id"] == second["id"]
    assert [row["names"] for row in cli("runs", "--json").lines] == [["other"], ["renamed"], ["m"]]
    found = cli("diff", first["result"], "m", "--json").json
    assert found["input"]["cells"] == [{"row": "o2", "column": "o5", "old": old, "new": 3}]
    assert found["settings"] == {"seed": [0, 1]}
    assert found["maps"][1]["moved_most"][0] in ("o2", "o5")
    assert '"o2" and "o5"' in cli("diff", first["id"], "m").out


def test_a_run_is_repeated_after_its_files_have_gone(cli, tmp_path):
    shutil.copytree(PROJECT / "configs", tmp_path / "c", ignore=shutil.ignore_patterns("results"))
    first = cli("run", "c/survey.yaml", *QUICK, "--store", "results", "--exclude", "S01").json
    shutil.rmtree(tmp_path / "c")
    again = cli("repeat", "survey", "--into", "elsewhere", "--json").json
    assert (again["id"], counts(again)) == (first["id"], (12, 0))
    xr.testing.assert_identical(*(xr.open_zarr(line["result"]) for line in (first, again)))
    assert counts(cli("repeat", "survey", "--starts", "5", "--json").json) == (3, 12)
    assert cli("verify").status == 0


def test_weights_and_a_starting_map_come_from_files(cli, matrix):
    weights, points = (
        labelled(noisy(seed=1)),
        pd.DataFrame(np.random.default_rng(0).random((16, 2)), labelled(noisy()).index),
    )
    weights.iloc[::-1, ::-1].to_csv("w.csv")
    points.to_csv("x.csv")
    stored = mdsflow.run("m.csv", weights="w.csv", initial="x.csv", dimensions=2)
    xr.testing.assert_equal(stored, mdsflow.sweep(labelled(noisy()), 2, weights=weights, initial=points))


def test_shards_add_up_to_the_whole(cli, matrix):
    parts = [cli("run", "m.csv", *QUICK, "--shard", f"{number}/3").json for number in (1, 2, 3)]
    assert [(part["fits_computed"], part["result"]) for part in parts] == [(4, None)] * 3
    gathered = cli("run", "m.csv", *QUICK)
    assert (counts(gathered.json), "Running" in gathered.err) == ((0, 12), False)
    xr.testing.assert_equal(xr.open_zarr(gathered.json["result"]), mdsflow.sweep(labelled(noisy()), "1-3", 4))


def test_a_truncated_checkpoint_is_computed_again(cli, matrix):
    cli("run", "m.csv", *QUICK, "--shard", "1/1")
    for path in Path("results").glob("fits/*/*.npz"):
        path.write_bytes(path.read_bytes()[:-40])
    assert counts(cli("run", "m.csv", *QUICK).json) == (12, 0)
    assert {item["why"] for item in cli("clean", "--json").json["items"]} == {"damaged checkpoint"}


@pytest.mark.parametrize(
    "pattern",
    [
        "runs/*/result.zarr/embedding/c/1/0/0/0",
        "runs/*/result.zarr/zarr.json",
        "runs/*/run.json",
        "runs/*/checksums.json",
        "inputs/*",
        "fits/*/*",
    ],
)
def test_verify_catches_one_flipped_byte(cli, matrix, pattern):
    cli("run", "m.csv", *QUICK)
    assert cli("verify", "m", "--json").json["fits_rescored"] == 12
    path = next(Path("results").glob(pattern))
    raw = bytearray(path.read_bytes())
    raw[len(raw) // 2] ^= 1
    path.write_bytes(raw)
    assert cli("verify").status == 1


@pytest.mark.parametrize("allowed", range(0, 100, 9))
def test_a_full_disk_damages_nothing(cli, matrix, monkeypatch, allowed):
    first, calls = cli("run", "m.csv", *QUICK).json, iter(range(allowed))

    def fsync(_file):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        done = cli("run", "m.csv", *QUICK, "--seed", "1")
    assert done.status == 0 or (done.status == 1 and "No space left" in done.err)
    assert not list(Path("results").rglob(".partial*"))
    assert cli("verify", first["id"]).status == cli("run", "m.csv", *QUICK, "--seed", "1").status == 0


def test_clean_deletes_only_when_told(cli, matrix):
    old, new = (cli("run", "m.csv", "--dimensions", t, "--no-select", "--json").json for t in (2, 3))
    (left := Path("results/runs/.partial-1")).mkdir()
    assert cli("clean", "--json").json["items"] == []
    os.utime(left, (0, 0))
    assert old["id"] in cli("clean", "--superseded").out
    assert Path(old["result"]).exists()
    cli("clean", "--superseded", "--checkpoints", "--delete")
    assert [path.name for path in Path("results/runs").iterdir()] == [new["id"]]
    assert cli("verify").status == 0


def test_a_later_format_and_an_unknown_run_are_refused(cli, matrix):
    cli("run", "m.csv", *QUICK, "--name", "../meadows")
    assert "Did you mean `../meadows`" in cli("show", "meadow").err
    Path("results/mdsflow-store.json").write_text('{"format": 2}')
    assert "has format 2" in cli("runs").err


def test_a_batch_reports_all_faults_first_and_can_keep_going(cli, tmp_path):
    for seed in range(2):
        labelled(noisy(noise=0.02 + 0.1 * seed)).to_csv(f"good{seed}.csv")
        Path(f"bad{seed}.csv").write_text("a\nb,1\nc,x,2")
    done = cli("run", "*.csv", *QUICK)
    assert (done.status, "bad0.csv" in done.err, "bad1.csv" in done.err, Path("results").exists()) == (
        2,
        True,
        True,
        False,
    )
    done = cli("run", "*.csv", *QUICK, "--keep-going", "--model", "ratio", "--model", "ordinal", "--export", "out")
    assert (done.status, len(done.lines)) == (2, 4)
    agreement = pd.read_csv("out/agreement.csv")
    runs = [mdsflow.open_run(name) for name in agreement.loc[0, ["first", "second"]]]
    assert len(agreement) == 6
    assert agreement.correlation[0] == pytest.approx(mdsflow.procrustes(*runs).correlation.item())
    assert "bad0.csv" in Path("out/index.html").read_text()
    assert Path("out/batch-good1-ratio/coordinates.csv").exists()
    together = mdsflow.open_runs()
    xr.testing.assert_equal(together.stress.sel(run=agreement["first"][0]).reset_coords(drop=True), runs[0].stress)


def test_runs_on_different_objects_open_together(cli):
    for n in 5, 12:
        labelled(noisy(n)).to_csv(f"m{n}.csv")
    together = mdsflow.run("m*.csv", starts=2)
    assert together.embedding.sel(dimensions=2, start=0, component=1).count("object").values.tolist() == [12, 5]
    assert together.verdict.values[1] == "too_few_objects"


def test_two_runs_at_once(cli, matrix):
    racers = [
        subprocess.Popen([*COMMAND, "run", "m.csv", "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        for _ in range(2)
    ]
    ids = {json.loads(racer.communicate()[0])["id"] for racer in racers}
    assert (len(ids), [racer.returncode for racer in racers], cli("verify").status) == (1, [0, 0], 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_what_is_finished(cli, number):
    labelled(noisy(100, 5)).to_csv("m.csv")
    with subprocess.Popen(
        [*COMMAND, "run", "m.csv", "--starts", "20000", "--no-select"], stderr=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None and not list(Path().glob("results/fits/*/*.npz")):
            time.sleep(0.05)
        process.send_signal(number)
        assert "run the same command again to resume" in process.communicate()[1]
    assert process.returncode == 130
    assert cli("plan", "m.csv", "--starts", "20000", "--json").json["fits_present"] > 0


@pytest.mark.slow
def test_kills_at_random_moments(tmp_path):
    assert kill_test.kill_repeatedly(tmp_path, kills=4, starts=100)["identical"] == 4


@pytest.mark.parametrize(
    "name", ["result.zarr/embedding/c/1/0/0/0", "result.zarr/stress/c/0/0", "run.json", "checksums.json"]
)
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:9])])
def test_whatever_opens_a_partly_copied_run_says_how_to_restore_it(cli, matrix, name, damage):
    first = cli("run", "m.csv", *QUICK).json
    folder = Path(first["result"]).parent
    damage(folder / name)
    commands = ["show", "m"], ["report", "m"], ["export", "m"], ["repeat", "m"], ["diff", "m", "m"], ["verify"]
    for command in *commands, ["place", "m", "m.csv"], ["run", "m.csv", *QUICK], ["plan", "m.csv", *QUICK]:
        done = cli(*command)
        assert (done.status, "copy it again" in done.err) == (1, True), command
    for opening in mdsflow.open_runs, lambda: mdsflow.open_run("m"), lambda: mdsflow.open_run(first["result"]):
        with pytest.raises(mdsflow.MdsflowError, match="copy it again"):
            opening()
    shutil.move(folder, "damaged")
    assert cli("verify").status == 1  # the name still points to it
    assert counts(cli("run", "m.csv", *QUICK).json) == (0, 12)
    assert cli("verify").status == 0


def test_one_run_of_a_batch_works_wherever_a_result_does(cli, examples):
    mdsflow.run("configs/cities.yaml", store="results", starts=3)
    single = mdsflow.run("configs/survey.yaml", store="results", dimensions="1-3", starts=4)
    batch = mdsflow.open_runs()
    counts = pd.read_csv("configs/data/survey.csv", index_col=0)
    for one in batch.sel(run="survey"), batch.isel(run=[1]):
        pd.testing.assert_frame_equal(mdsflow.best(one), mdsflow.best(single))
        pd.testing.assert_frame_equal(mdsflow.variables(one), mdsflow.variables(single))
        pd.testing.assert_frame_equal(mdsflow.place(one, counts[:2]), mdsflow.place(single, counts[:2]))
        assert mdsflow.plot(one, "shepard").spec == mdsflow.plot(single, "shepard").spec
        assert mdsflow.procrustes(one, single).residual < 1e-12
    assert "metadata" in mdsflow.explain(one, "configs/data/survey_sites.csv")
    assert len(pd.read_csv(mdsflow.export(one, "out")[0])) == 40
    assert mdsflow.best(batch.isel(run=0)).shape == (22, 3)
    with pytest.raises(mdsflow.InputError, match=r'batch of 2 runs.*sel\(run="cities"\)'):
        mdsflow.best(batch)


def test_a_folder_that_may_not_be_listed_is_not_called_damaged(cli, matrix, monkeypatch):
    assert cli("run", "m.csv", *QUICK, "--no-reports").status == 0
    scandir = os.scandir

    def forbidden(folder):
        if str(folder).endswith("result.zarr"):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", forbidden)
    for command in ["verify"], ["show", "m"]:
        done = cli(*command)
        assert (done.status, done.out) == (1, "")
        assert "Check its permissions" in done.err


def test_a_checkpoint_that_goes_while_it_is_verified_is_not_called_damaged(cli, matrix, monkeypatch):
    assert cli("run", "m.csv", *QUICK, "--no-reports").status == 0
    files = Checkpoints.files

    def listed_and_deleted(checkpoints):
        listed = files(checkpoints)
        Path("results", listed[0].key).unlink()
        return listed

    monkeypatch.setattr(Checkpoints, "files", listed_and_deleted)
    assert cli("verify", "--json").json["ok"]


def test_a_refusal_of_the_system_is_one_line(cli, matrix):
    done = cli("init", "m.csv", "--output", "x" * 300)
    assert done.status == 1
    assert done.err.startswith("Error: ")
    assert os.strerror(errno.ENAMETOOLONG) in done.err


def test_one_value_given_twice_is_one_value_to_every_command(cli, matrix):
    twice = "--no-reports", "--no-reports", "--starts", "4", "--starts", "4"
    assert cli("run", "m.csv", *QUICK, *twice).json["id"] == cli("repeat", "m", "--json", *twice).json["id"]


def test_one_run_of_a_batch_is_a_result_whichever_variables_are_kept(cli, matrix):
    assert cli("run", "m.csv", *QUICK, "--no-reports").status == 0
    stresses = mdsflow.open_runs()[["stress"]].sel(run="m")
    pd.testing.assert_frame_equal(mdsflow.best(stresses, 2), mdsflow.best(mdsflow.open_run("m"), 2))


def test_a_repeat_says_that_it_drops_the_transform(cli, examples):
    quick = "--dimensions", "2", "--starts", "1", "--no-select", "--no-reports"
    assert cli("run", "configs/data/survey.csv", "--distance", "braycurtis", "--transform", "sqrt", *quick).status == 0
    assert "Repeated with no transform." in cli("repeat", "survey", "--transform", "none", *quick).err
