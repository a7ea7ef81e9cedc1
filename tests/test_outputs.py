"""Nothing that mdsflow writes replaces a file of the user's, and no URL is taken for a path."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import PROJECT, contents, labelled, noisy

import mdsflow
from mdsflow.api.batches import folders_for

pytestmark = pytest.mark.usefixtures("hurried")

QUICK = "--dimensions", "2", "--starts", "2", "--no-select"
TABLE = "--distance", "braycurtis", *QUICK


@pytest.fixture
def survey(cli):
    """A stored run whose files have the names of an export's."""
    shutil.copy(PROJECT / "configs/data/survey.csv", "species.csv")
    shutil.copy(PROJECT / "configs/data/survey_sites.csv", "variables.csv")
    assert cli("run", "species.csv", "--metadata", "variables.csv", *TABLE).status == 0


def names_in(folder):
    return {path.name for path in Path(folder).iterdir()}


def refused(cli, message, *arguments):
    before, done = contents(), cli(*arguments)
    assert (done.status, message in done.err) == (2, True), done.err
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        ["export", "species", "."],
        ["repeat", "species", "--starts", "3", "--export", "."],
        ["run", "species.csv", *TABLE, "--seed", "1", "--export", "."],
        ["place", "species", "species.csv", "--output", "species.csv"],
        ["place", "species", "species.csv", "--output", "variables.csv"],
        ["report", "species", "--output", "variables.csv"],
    ],
    ids=" ".join,
)
def test_no_output_replaces_an_input(cli, survey, command):
    refused(cli, "would overwrite the input", *command)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(cli, survey, link):
    shutil.copy("species.csv", "new.csv")
    link("new.csv", "other.csv")
    refused(cli, "would overwrite the input", "place", "species", "other.csv", "--output", "new.csv")


@pytest.mark.parametrize("name", ["species.csv", "map.png", "summary.json", "report.html"])
def test_an_export_replaces_no_unrelated_file(cli, survey, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    refused(cli, f'"{name}", which no export wrote', "export", "species", "out")
    refused(cli, f'"{name}", which no export wrote', "run", "species.csv", *TABLE, "--seed", "1", "--export", "out")
    with pytest.raises(mdsflow.InputError, match="which no export wrote"):
        mdsflow.export(mdsflow.open_run("species"), "out")


def test_an_export_replaces_its_own_files_until_they_are_edited_or_read(cli, survey, matrix):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert cli("export", "species", "out").status == cli("run", "m.csv", *QUICK, "--export", "out").status == 0
    assert cli("export", "species", "out").status == 0
    assert Path("out/notes.txt").read_text() == "mine"
    starting = "--initial", "out/coordinates.csv", "--export", "out"
    refused(cli, "would overwrite the input", "run", "species.csv", *TABLE, *starting)
    with Path("out/coordinates.csv").open("a") as file:
        file.write('"centre",0,0\n')
    refused(cli, '"coordinates.csv", which no export wrote', "export", "species", "out")


def test_an_export_leaves_nothing_of_an_earlier_one_but_what_it_reads(cli, survey):
    fuller = "--metadata", "variables.csv", "--distance", "braycurtis", "--dimensions", "1-2", "--starts", "2"
    assert cli("run", "species.csv", *fuller, "--resamples", "10", "--export", "out").status == 0
    assert {"variables.csv", "species.csv", "regions.csv", "evidence.svg"} <= names_in("out")

    mdsflow.read("species.csv", distance="jaccard").to_pandas().to_csv("d.csv")
    assert cli("run", "d.csv", *QUICK, "--initial", "out/regions.csv", "--no-reports").status == 0
    written = {Path(file).name for file in cli("export", "d", "out", "--json").json["files"]}
    assert names_in("out") - written == {".mdsflow-export.json", "regions.csv"}


def test_each_run_of_a_batch_gets_a_folder_of_its_own():
    folders = folders_for(["a b", "A_b", "a_b-1", "runs.csv", "plain"])
    assert len({folder.lower() for folder in [*folders.values(), "runs.csv"]}) == 6
    assert folders["plain"] == "plain"


def test_an_export_that_was_cut_short_can_be_done_again(cli, survey, matrix, monkeypatch):
    assert cli("export", "species", "out").status == 0
    replace = Path.replace

    def interrupted(partial, target):
        if target.name == "scree.csv":
            raise KeyboardInterrupt
        return replace(partial, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        assert cli("run", "m.csv", *QUICK, "--export", "out").status == 130
    assert cli("run", "m.csv", *QUICK, "--export", "out").status == 0


@pytest.mark.parametrize("name", ["runs.csv", "m-ratio/scree.csv", "m-ratio"])
def test_a_batch_checks_all_its_folders_first(cli, matrix, name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("mine")
    models = "--model", "ordinal", "--model", "ratio"
    refused(cli, Path(name).name, "run", "m.csv", *QUICK, *models, "--export", "out")


@pytest.mark.parametrize("command", [["report", "species"], ["place", "species", "species.csv"]])
def test_one_file_replaces_only_an_empty_one_or_its_like(cli, survey, command):
    Path("output").touch()
    assert cli(*command, "-o", "output").status == cli(*command, "-o", "output").status == 0
    Path("output").write_text("mine")
    refused(cli, "this command did not write it", *command, "-o", "output")


@pytest.mark.parametrize("url", ["gs://bucket/x", "https://me:secret@example.org/x", "zip::ftp://host/x"])
@pytest.mark.parametrize(
    "command",
    [
        "run m.csv --store",
        "run m.csv --export",
        "run m.csv --metadata",
        "run m.csv --weights",
        "run",
        "init",
        "init m.csv -o",
        "runs --store",
        "show",
        "repeat m --into",
        "export m",
        "report m -o",
        "place m",
        "place m m.csv -o",
    ],
)
def test_a_url_is_refused_as_any_path(cli, matrix, command, url):
    if "m" in command.split():
        cli("run", "m.csv", *QUICK)
    refused(cli, "is not supported", *command.split(), url)
    assert "secret" not in cli(*command.split(), url).err


def test_a_url_is_refused_in_yaml_and_in_python(cli, matrix):
    Path("e.yaml").write_text("input: m.csv\nstore: gs://bucket/x")
    refused(cli, "line 2: store: a URL (gs://)", "run", "e.yaml")
    result = mdsflow.sweep(labelled(noisy()), 2, 1, select=False)
    for call in (
        lambda url: mdsflow.run("m.csv", store=Path(url)),
        lambda url: mdsflow.open_runs(store=url),
        lambda url: mdsflow.export(result, url),
        lambda url: mdsflow.explain(result, url),
        lambda url: mdsflow.place(result, url),
        lambda url: mdsflow.plot(result).save(url),
        mdsflow.read,
    ):
        with pytest.raises(mdsflow.InputError, match="is not supported"):
            call("gs://bucket/x.svg")
