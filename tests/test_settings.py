"""YAML, flags and Python arguments."""

import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROJECT

import mdsflow
from mdsflow.api.settings import experiment_of
from mdsflow.core.errors import suggestion


def loaded(tmp_path, text, encoding="utf-8", **flags):
    (tmp_path / "e.yaml").write_text(text, encoding)
    return experiment_of(tmp_path / "e.yaml", flags)


@pytest.mark.parametrize(
    ("typed", "meant"), [("1-3", (1, 2, 3)), ("1:3", (1, 2, 3)), ("3", (3,)), ("[5, 2-3]", (2, 3, 5)), ("2, 4", (2, 4))]
)
def test_dimensions(tmp_path, typed, meant):
    assert loaded(tmp_path, f"input: m.csv\ndimensions: {typed}").requests[0].sweep.dimensions == meant


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_values_are_taken_as_typed(tmp_path, encoding):
    text = "Input: {path: m.csv, exclude: [007, no, 1e3, Åland]}\ntolerance: 1e-7\nModel: Ratio\nselect: no\nseed:"
    (run,) = loaded(tmp_path, text, encoding).requests
    assert run.input.exclude == ("007", "no", "1e3", "Åland")
    assert (run.sweep.tolerance, run.sweep.model, run.sweep.select, run.sweep.seed) == (1e-7, "ratio", False, 0)


def test_paths_start_at_the_file_and_flags_at_the_working_folder(tmp_path):
    experiment = loaded(
        tmp_path, "input: m.csv\nmetadata: {path: a.csv, color: x}\nstarts: 3", starts="7", metadata="b.csv"
    )
    (run,) = experiment.requests
    assert (run.input.path, experiment.resources.store) == (tmp_path / "m.csv", tmp_path / "results")
    assert (run.sweep.starts, run.metadata.path, run.metadata.color) == (7, Path("b.csv"), "x")


def test_lists_and_globs_expand(tmp_path):
    for name in "a.csv", "b.csv":
        (tmp_path / name).touch()
    experiment = loaded(tmp_path, "name: n\ninput: {path: '*.csv', distance: [jaccard, horn]}\nseed: [1, 2]")
    assert len(experiment.requests) == 8
    assert [run.name for run in experiment.requests[:3]] == ["n-a-jaccard-seed1", "n-a-jaccard-seed2", "n-a-horn-seed1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",a,b,c\na,0,1,2\nb,1,0,2\nc,2,2,0", "# d.csv: matrix"),
        (",x,y\na,1,0\nb,2,2\nc,0,5", "braycurtis"),
        (",a,b,c\na,9,1,2\nb,1,9,2\nc,2,2,9", "similarities"),
    ],
)
def test_init_writes_a_file_that_runs_and_overwrites_none(cli, tmp_path, text, expected):
    (tmp_path / "d.csv").write_text(text)
    assert cli("init", "d.csv").status == 0
    assert expected in (tmp_path / "d.yaml").read_text()
    assert cli("run", "d.yaml", "--json").json["fits_computed"] == 40
    assert cli("init", "d.csv").status == 2


@pytest.mark.parametrize(("name", "expected"), [("four_objects", 2), ("cities", 3), ("survey", 2)])
def test_examples(tmp_path, name, expected):
    assert mdsflow.run(PROJECT / f"configs/{name}.yaml", store=tmp_path).recommended_dimensions == expected


def imported_by(*arguments):
    code = "import sys; from mdsflow.cli.main import status_of; status_of(sys.argv[1:]); print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_help_loads_no_numpy_and_a_finished_run_no_numba(cli, matrix):
    assert "numpy" not in imported_by("run", "--help")
    assert cli("run", "m.csv").status == 0
    assert not {"numba", "xarray", "dask"} & imported_by("run", "m.csv")
    assert "numpy" not in imported_by("runs")


def test_a_missing_extra_names_its_command(cli, matrix, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install "mdsflow[cluster]"' in cli("run", "m.csv", "--scheduler", "tcp://127.0.0.1:1").err


def test_progress_is_a_bar_on_a_terminal_and_plain_lines_in_a_log(cli, matrix, monkeypatch):
    assert cli("run", "m.csv", "--no-select").err.count("Running 120 fits.\n") == 1
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "| 0 of 120 fits" in cli("run", "m.csv", "--no-select", "--seed", "1").err


def test_a_clusters_options_are_typed_in_every_mapping(tmp_path):
    options = "{nanny: False, account: 007, scheduler_options: {dashboard: false, port: 0}, worker_extra_args: [-n, 2]}"
    assert loaded(tmp_path, f"input: m.csv\ncluster:\n  options: {options}").cluster.options == {
        "nanny": False,
        "account": "007",
        "scheduler_options": {"dashboard": False, "port": 0},
        "worker_extra_args": ["-n", "2"],
    }


def test_a_list_of_choices_is_printable_and_says_where_it_is_cut():
    assert suggestion("x", ["soil\x1b[2J", "year"]) == r"Choose from: soil\x1b[2J, year."
    assert suggestion("x", map(str, range(45))).endswith("38, 39 and 5 more.")


@pytest.mark.parametrize("flags", [lambda seeds: {"seed": seeds}, lambda seeds: {"grid": {"seed": seeds}}])
def test_a_range_gives_a_run_for_each_value_up_to_the_limit(tmp_path, flags):
    requests = loaded(tmp_path, "input: m.csv", **flags(range(3))).requests
    assert [run.sweep.seed for run in requests] == [0, 1, 2]
    with pytest.raises(mdsflow.InputError, match="more than 10,000 values"):
        loaded(tmp_path, "input: m.csv", **flags(range(10**12)))
