"""What the help, `show`, `open_runs` and a page that is passed on tell."""

import re
from pathlib import Path

import numpy as np
import pytest

import mdsflow
from mdsflow.config.settings import WITH_FLAGS, flags_of
from mdsflow.core.paths import shareable

QUICK = "--no-select", "--dimensions", "2", "--starts", "2"


def test_help_lists_each_flag_once_under_its_group(cli):
    _, *parts = re.split(r"^([A-Z].*):$", cli("run", "--help").out, flags=re.MULTILINE)
    groups = {
        heading: re.findall(r"^  (\S+)", text, re.MULTILINE)
        for heading, text in zip(parts[::2], parts[1::2], strict=True)
    }
    assert next(iter(groups.values()))[:3] == ["--distance", "--transform", "--metadata"]
    assert "--terms" in groups["Tests of groups"]
    assert "--rarefy" in groups["From values to dissimilarities"]
    assert groups.pop("Other") == ["--shard", "--keep-going", "--json", "-h,"]
    listed = [flag for flags in groups.values() for flag in flags]
    assert sorted(listed) == sorted(f"--{name.replace('_', '-')}" for name in flags_of(*WITH_FLAGS))


def test_tables_of_runs_name_no_folder_above_the_working_one(cli, examples, tmp_path):
    Path("other.csv").write_bytes(Path("configs/data/survey_sites.csv").read_bytes())
    metadata = "--metadata", "other.csv", "--metadata", "configs/data/survey_sites.csv"
    assert cli("run", "configs/survey.yaml", *QUICK, *metadata, "--no-reports", "--store", "results").status == 0
    tables = [path.read_text("utf-8") for path in Path("results/batches").glob("*/[rs]*.csv")]
    assert len(tables) == 2
    for table in *tables, cli("table").out:
        assert '"configs/data/survey.csv","other.csv"' in table
        assert tmp_path.name not in table


def test_the_faults_on_an_index_name_no_folder_above_the_working_one(cli, examples, tmp_path):
    Path("configs/data/bad.csv").write_text("a,b\n")
    inputs = [Path(f"configs/data/{name}.csv").absolute() for name in ("cities", "bad")]
    cli("run", *inputs, *QUICK, "--keep-going", "--export", "out")
    page = Path("out/index.html").read_text("utf-8")
    assert "<p>configs/data/bad.csv: " in page
    assert tmp_path.name not in page


def test_pages_name_no_folder_above_the_working_one(cli, examples, tmp_path):
    assert cli("run", "configs/survey.yaml", *QUICK, "--seed", "1", "--seed", "2").status == 0
    assert cli("report", "survey-seed1", "--store", "configs/results", "-o", "passed_on.html").status == 0
    pages = {path: path.read_text("utf-8") for path in Path().rglob("*.html")}
    assert len(pages) == 4
    assert [path for path, page in pages.items() if tmp_path.name in page] == []
    assert '"store":"configs/results"' in pages[Path("passed_on.html")]


@pytest.mark.parametrize(
    ("start", "store", "shown"),
    [
        ("ann/study", "ann/study/results", "results"),
        ("ann/study", "ann/results", "../results"),
        ("ann/study", "ann/study/~", "./~"),
        ("scratch", "ann/results", "~/results"),
    ],
)
def test_a_shown_path_leads_to_its_place_without_the_users_name(tmp_path, monkeypatch, start, store, shown):
    (tmp_path / start).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / start)
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "ann"))
    assert shareable(tmp_path / store) == shown


def test_show_and_open_runs_keep_the_tests_of_groups(cli, examples):
    run = "run", "configs/survey.yaml", *QUICK, "--no-reports", "--store", "results", "--test-permutations", "99"
    printed = cli(*run, "--name", "one").out
    assert re.search(r"PERMANOVA.*?\n\n", printed, re.DOTALL)[0] in cli("show", "one").out
    assert cli(*run, "--name", "two", "--terms", "slope", "--terms", "management").status == 0
    assert cli("run", "configs/cities.yaml", *QUICK, "--no-reports", "--store", "results").status == 0

    batch = mdsflow.open_runs(["one", "two", "cities"])
    assert batch["permanova_term"].sel(run="two").values.tolist() == ["slope", "management", "Residual", "Total"]
    alone = mdsflow.open_run("one")
    np.testing.assert_array_equal(batch["permanova_r2"].sel(run="one"), [*alone["permanova_r2"].values, np.nan])
    np.testing.assert_array_equal(batch["pairwise_p"].sel(run="one"), alone["pairwise_p"])
    assert batch["permanova_r2"].sel(run="cities").isnull().all()


@pytest.mark.parametrize("name", ["map", "scree"])
def test_a_title_may_be_a_name_that_javascript_has_taken(name):
    figure = mdsflow.plot(mdsflow.sweep([6, 8, 10, 10, 8, 6], 2, select=False), name)
    assert ">constructor<" in figure.restyle(title="constructor")._repr_svg_()
    svg = figure.restyle(title={"text": ["toString"], "subtitle": "__proto__"})._repr_svg_()
    assert ">toString<" in svg
    assert ">__proto__<" in svg
