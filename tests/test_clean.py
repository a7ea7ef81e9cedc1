"""`clean` beside a run, at every step of either."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import mdsflow
from mdsflow.api.clean import clean
from mdsflow.store import claims, publishing
from mdsflow.store.disk import Disk
from mdsflow.store.layout import Store, StoredRun

QUICK = {"dimensions": 2, "starts": 2, "select": False}


def clean_everything():
    """Clean as widely as can be asked, in a store whose files all look old."""
    for path in Path("results").rglob("*"):
        os.utime(path, (0, 0))
    return clean(Path("results"), superseded=True, checkpoints=True, delete=True)


def before_each_step(patch, action):
    """Call `action` before each thing that this thread does to the store, down to the files of a run's folder."""
    thread, inside = threading.current_thread(), []

    def hook(owner, name):
        original = getattr(owner, name)

        def step(*arguments, **keywords):
            is_in_zarr = any("result.zarr/" in str(argument) for argument in arguments)  # dozens of like steps
            if threading.current_thread() is thread and not inside and not is_in_zarr:
                inside.append(True)
                action()
                inside.clear()
            return original(*arguments, **keywords)

        patch.setattr(owner, name, step)

    for name in "has", "read", "create", "list", "delete":
        hook(Disk, name)
    for name in "fsync", "rename", "replace":
        hook(os, name)


@pytest.fixture(params=["new", "resumed", "superseded"])
def store(request, cli, matrix, examples, monkeypatch):
    """A store in which the run of m.csv is still to be done, was interrupted, or was superseded."""
    monkeypatch.setattr("mdsflow.report.page.report_page", lambda *_: "a page")
    if request.param == "resumed":
        cli("run", "m.csv", "--dimensions", "2", "--starts", "2", "--no-select", "--shard", "1/2")
    elif request.param == "superseded":
        mdsflow.run("m.csv", **QUICK)
        mdsflow.run("m.csv", **QUICK | {"starts": 3})
    mdsflow.run("configs/four_objects.yaml", store="results", name="m")


def assert_whole(cli):
    shown = cli("show", "m", "--json").json  # which checks every file of the run
    assert shown["objects"] == 16
    assert Path(shown["report"]).exists()
    assert Path(f"results/inputs/{shown['snapshot']}.npz").exists()


def test_a_run_is_whole_though_clean_came_before_each_of_its_steps(cli, store, monkeypatch):
    steps = []

    def clean_once_claimed():
        # Before the claim, the first cleaning would leave the later ones nothing to delete.
        if steps or list(Path("results/claims").glob("*.json")):
            steps.append(clean_everything())

    with monkeypatch.context() as patch:
        before_each_step(patch, clean_once_claimed)
        mdsflow.run("m.csv", **QUICK)
    assert len(steps) > 20
    assert cli("verify").status == 0
    assert_whole(cli)


def test_a_run_is_whole_though_clean_came_at_any_step_before_its_claim(cli, store, monkeypatch):
    shutil.copytree("results", "at first")
    for chosen in itertools.count():
        steps, claimed = itertools.count(), []

        def clean_at_the_chosen_step(steps=steps, chosen=chosen, claimed=claimed):
            if next(steps) == chosen:
                claimed += Path("results/claims").glob("*.json")
                clean_everything()

        with monkeypatch.context() as patch:
            before_each_step(patch, clean_at_the_chosen_step)
            mdsflow.run("m.csv", **QUICK)
        assert_whole(cli)
        if claimed:
            break
        shutil.rmtree("results")
        shutil.copytree("at first", "results")


@pytest.mark.slow
@pytest.mark.parametrize("store", ["superseded"], indirect=True)
def test_a_run_is_whole_though_it_started_at_any_step_of_clean(cli, store, monkeypatch):
    """The run goes as far as it can before `clean` takes its next step."""
    shutil.copytree("results", "at first")
    has_paused, sleep = threading.Event(), claims.time.sleep
    monkeypatch.setattr(claims.time, "sleep", lambda seconds: (has_paused.set(), sleep(seconds)))
    waited = 0

    def run():
        mdsflow.run("m.csv", **QUICK)
        has_paused.set()

    for chosen in itertools.count():
        steps, thread = itertools.count(), threading.Thread(target=run)

        def run_at_the_chosen_step(steps=steps, chosen=chosen, thread=thread):
            if next(steps) == chosen:
                has_paused.clear()
                thread.start()
                assert has_paused.wait(60)

        with monkeypatch.context() as patch:
            before_each_step(patch, run_at_the_chosen_step)
            clean_everything()
        if thread.ident is None:
            break
        waited += thread.is_alive()
        thread.join()
        assert_whole(cli)
        shutil.rmtree("results")
        shutil.copytree("at first", "results")
    assert waited


def test_a_claim_ends_with_its_process_and_never_with_age(cli, matrix):
    cli("run", "m.csv", "--shard", "1/2")
    code = """
import os, pathlib
from mdsflow.store import claims, finding
keys = [f"inputs/{path.name}" for path in pathlib.Path("results/inputs").iterdir()]
with claims.in_use(finding.store_at("results"), keys):
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    (path,) = Path("results/claims").iterdir()
    claim = json.loads(path.read_text())

    path.write_text(json.dumps(claim | {"host": "another node"}))
    assert "on another node has claimed files" in clean_everything().notes[0]
    assert list(Path("results/inputs").iterdir())
    path.write_text(json.dumps(claim))
    assert {item.why for item in clean_everything().items} == {"input of no run", "left by a killed run"}
    assert not path.exists()


def test_a_checkpoint_that_the_disk_does_not_hand_over_is_not_damaged(cli, matrix, monkeypatch):
    cli("run", "m.csv", "--shard", "1/2")

    def load(*_, **__):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    monkeypatch.setattr("numpy.load", load)
    done = cli("clean", "--delete")
    assert (done.status, "cannot be read (Input/output error)" in done.err) == (1, True)
    assert list(Path("results").glob("fits/*/*.npz"))


def batch(*seeds, starts=1):
    """Run a batch, and return its folder."""
    before = set(Path("results").glob("batches/*"))
    mdsflow.run("m.csv", seed=list(seeds), reports=False, **QUICK | {"starts": starts})
    (folder,) = set(Path("results").glob("batches/*")) - before
    return folder


def test_a_batch_is_cleaned_once_later_batches_show_what_is_left_of_it(cli, matrix):
    old, partly_current = batch(0, 1), batch(1, 2)
    new = batch(0, 1, starts=2)
    assert cli("clean", "--json").json["items"] == []
    assert cli("clean", "--superseded", "--delete").status == 0
    assert [folder.exists() for folder in (old, partly_current, new)] == [False, True, True]


def test_runs_leaves_out_a_run_that_clean_deletes_meanwhile(cli, matrix, monkeypatch):
    for starts in 1, 2:
        mdsflow.run("m.csv", reports=False, **QUICK | {"starts": starts})
    old, new = (row["id"] for row in cli("runs", "--json").lines)
    list_runs = Store.runs

    def list_and_then_delete(store):
        runs = list_runs(store)
        store.run(old).delete()
        return runs

    monkeypatch.setattr(Store, "runs", list_and_then_delete)
    assert cli("runs", "--json").json["id"] == new
    Path(f"results/runs/{new}/run.json").unlink()
    assert "run.json is damaged" in cli("runs").err


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_run_that_clean_deletes_meanwhile_is_not_shown_with_gaps(cli, matrix, monkeypatch, command):
    mdsflow.run("m.csv", reports=False, **QUICK)
    open_zarr = publishing.open_zarr

    def open_and_then_delete(run):
        result = open_zarr(run)
        run.delete()
        return result

    monkeypatch.setattr(publishing, "open_zarr", open_and_then_delete)
    done = cli(command, "m")
    assert (done.status, "was deleted while it was read" in done.err) == (1, True)
    assert not list(Path().glob("**/*.html"))


def test_show_does_not_call_a_run_damaged_that_clean_deletes_meanwhile(cli, matrix, monkeypatch):
    mdsflow.run("m.csv", reports=False, **QUICK)
    monkeypatch.setattr(StoredRun, "require_whole", StoredRun.delete)
    assert "was deleted while it was read" in cli("show", "m").err
