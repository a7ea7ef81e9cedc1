"""A kind of task follows from its declaration alone."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import noisy

import mdsflow
from mdsflow.store.checkpoints import Checkpoints
from mdsflow.store.finding import store_at
from mdsflow.tasks.kinds import KINDS, Kind

QUICK = {"dimensions": "1-2", "select": False}


@pytest.fixture
def calls(monkeypatch):
    """Declare a kind that waits for the fits, and return the items that it is asked for."""
    calls = []

    def multiples_of_the_least_stress(_job, task, _stop):
        calls.extend(task.items)
        return (np.array(task.items) * task.given[0].min(),)

    kind = Kind(
        counts=lambda _size, _sweep: {2: 3},
        seconds=lambda _size, _t: 1.0,
        run=multiples_of_the_least_stress,
        columns=("multiple",),
        waits_for=("fit",),
        given=lambda schedule, dimensions: (schedule.rows("fit", *dimensions)["stress"],),
    )
    monkeypatch.setitem(KINDS, "multiples", kind)
    return calls


def test_a_new_kind_is_planned_run_after_the_fits_and_saved(cli, matrix, calls):
    result = mdsflow.run("m.csv", **QUICK)
    saved = Checkpoints(store_at("results"), cli("show", "m", "--json").json["problem"]).load()
    (group,) = (group for group in saved if group.kind == "multiples")
    assert saved.rows(group)["multiple"].tolist() == [k * result.stress.sel(dimensions=2).min() for k in range(3)]


def test_its_rows_are_reused_until_its_version_or_what_it_was_given_changes(cli, matrix, calls, monkeypatch):
    def items_computed(**settings):
        calls.clear()
        mdsflow.run("m.csv", **QUICK | settings)
        return sorted(calls)

    assert items_computed() == [0, 1, 2]
    assert items_computed(dimensions="1-3") == []
    assert items_computed(starts=21) == [0, 1, 2]
    monkeypatch.setitem(KINDS, "multiples", replace(KINDS["multiples"], version=2))
    assert items_computed(dimensions="1-4") == [0, 1, 2]


def test_a_shard_leaves_a_waiting_kind_to_the_run_that_gathers(cli, matrix, calls):
    assert cli("run", "m.csv", "--shard", "1/2").status == 0
    assert calls == []
    mdsflow.run("m.csv")
    assert sorted(calls) == [0, 1, 2]


def test_a_failing_task_ends_the_sweep_with_its_error(monkeypatch):
    monkeypatch.setitem(KINDS, "residuals", replace(KINDS["residuals"], run=lambda *_: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        mdsflow.sweep(noisy(), **QUICK)
