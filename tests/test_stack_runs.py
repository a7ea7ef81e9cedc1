"""A stack of raters through the commands and the functions."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import mdsflow

QUICK = ("--dimensions", 2, "--starts", 2, "--no-select", "--model", "ratio", "--no-reports")
FIT = {"dimensions": 2, "starts": 2, "select": False, "model": "ratio"}
LABELS = list("abcdefgh")
POINTS = np.random.default_rng(0).normal(size=(8, 2))
SCALES = {"ann": 0.5, "bob": 1.0, "cy": 1.5}  # so that the mean matrix is the points' distances
MATRICES = {rater: pd.DataFrame(squareform(scale * pdist(POINTS)), LABELS, LABELS) for rater, scale in SCALES.items()}


def write_list(matrices=MATRICES, name="panel.csv"):
    frame = pd.concat(matrices, names=["rater", "a"]).rename_axis(columns="b").stack().rename("distance")
    frame.reset_index().query("a < b").to_csv(name, index=False)
    return name


def write_files(folder="panel"):
    Path(folder).mkdir()
    for rater, matrix in MATRICES.items():
        matrix.to_csv(f"{folder}/{rater}.csv")
    return sorted(Path(folder).iterdir())


@pytest.mark.parametrize("combine", ["mean", "indscal"])
def test_a_stored_stack_needs_no_file(cli, combine):
    first = cli("run", write_list(), *QUICK, "--combine", combine, "--json").json
    Path("panel.csv").unlink()
    assert cli("verify", "--json").json["ok"]
    assert cli("repeat", first["id"], "--no-reports", "--json").json["id"] == first["id"]
    fewer = mdsflow.open_run(cli("repeat", first["id"], "--exclude", "c", "--no-reports", "--json").json["id"])
    assert fewer.rater.values.tolist() == list(SCALES)
    distances = pdist(mdsflow.best(fewer, 2))
    assert np.corrcoef(distances, pdist(np.delete(POINTS, 2, axis=0)))[0, 1] > (0.9999 if combine == "mean" else 0.9)
    assert fewer.stress.min() < 1e-4


def test_ids_follow_the_raters_and_not_the_layout(cli):
    run = cli("run", write_list(), *QUICK, "--json").json
    assert cli("run", "panel.csv", *QUICK, "--combine", "mean", "--rater", "rater", "--json").json["id"] == run["id"]
    assert cli("run", *write_files(), *QUICK, "--combine", "mean", "--json").json["id"] == run["id"]
    renamed = write_list(dict(zip("xyz", MATRICES.values(), strict=True)), "renamed.csv")
    other = cli("run", renamed, *QUICK, "--json").json
    assert other["id"] != run["id"]
    assert mdsflow.open_run(other["id"]).rater.values.tolist() == list("xyz")


def test_with_combine_files_are_one_run(cli):
    write_files()
    shutil.copytree("panel", "again")

    def planned(text):
        Path("study.yaml").write_text(text)
        done = cli("plan", "study.yaml", "--json")
        assert done.status == 0, done.err
        return len(done.lines)

    assert planned("input: panel/*.csv") == 3
    assert planned("input: panel/*.csv\ncombine: mean") == 1
    assert planned("input: [panel/ann.csv, panel/bob.csv]\ncombine: indscal") == 1
    assert planned("input: panel/*.csv\ngrid: {combine: [null, mean, indscal]}") == 5
    assert planned("combine: mean\ngrid: {input.path: [panel/*.csv, again/*.csv]}") == 2
    assert cli("run", "panel/*.csv", *QUICK, "--combine", "mean", "--json").json["name"] == "panel"

    Path("panel/bob.csv").write_text(Path("panel/bob.csv").read_text().replace("\nb,", "\nb,oops"))
    refused = cli("run", "panel/*.csv", "--combine", "mean")
    assert refused.status == 2
    assert "panel: bob.csv: " in refused.err


def test_diff_names_raters(cli):
    old = cli("run", write_list(), *QUICK, "--json").json["id"]
    edited = MATRICES["bob"].copy()
    edited.loc["a", "c"] = 9
    new = cli("run", write_list({"dee": MATRICES["ann"], "cy": MATRICES["cy"], "bob": edited}), *QUICK, "--json")
    found = cli("diff", old, new.json["id"], "--json").json["input"]
    assert (found["raters_removed"], found["raters_added"], found["cells_changed"]) == (["ann"], ["dee"], 1)
    before = pytest.approx(MATRICES["bob"].loc["a", "c"])
    assert found["cells"] == [{"rater": "bob", "row": "a", "column": "c", "old": before, "new": 9}]
    assert '"a" and "c", by "bob"' in cli("diff", old, new.json["id"]).out

    MATRICES["bob"].to_csv("one.csv")
    one = cli("run", "one.csv", *QUICK, "--json").json["id"]
    assert cli("diff", old, one, "--json").json["input"]["cells_changed"] is None
    refused = cli("repeat", one, "--combine", "indscal")
    assert refused.status == 2
    assert "`combine` is for several raters" in refused.err


def test_init_writes_a_file_that_runs(cli):
    Path("named.csv").write_text("".join(f"{rater}\n{matrix.to_csv()}" for rater, matrix in MATRICES.items()))
    for name in write_list(), "named.csv":
        assert cli("init", name).status == 0
        starter = Path(name).with_suffix(".yaml")
        assert "\ncombine: mean" in starter.read_text()
        assert "# kind: similarities" in starter.read_text()
        assert "3 raters' dissimilarities between 8 objects" in cli("plan", starter).err


def test_functions_of_one_matrix_take_the_mean():
    mean = MATRICES["bob"]
    groups = pd.DataFrame({"side": list("llllrrrr")}, LABELS)
    assert mdsflow.stress(MATRICES, POINTS, model="ratio") == pytest.approx(0, abs=1e-6)
    expected = mdsflow.permanova(mean, groups, ["side"], permutations=99)
    pd.testing.assert_frame_equal(mdsflow.permanova(MATRICES, groups, ["side"], permutations=99), expected)


def test_sweep_takes_back_what_read_gives():
    result = mdsflow.sweep(mdsflow.read(MATRICES, combine="indscal"), combine="indscal", **FIT)
    assert result.rater.values.tolist() == list(SCALES)
    assert result.stress.equals(mdsflow.sweep(MATRICES, combine="indscal", **FIT).stress)


def test_weights_and_samples():
    spoilt = {rater: matrix.copy() for rater, matrix in MATRICES.items()}
    spoilt["ann"].loc["a", "b"] = spoilt["ann"].loc["b", "a"] = 50
    weights = np.ones(28)
    weights[0] = 0
    assert mdsflow.sweep(spoilt, weights=weights, **FIT).stress.min() < 1e-4
    spoilt["ann"] = spoilt["ann"].where(spoilt["ann"] == 50)
    with pytest.raises(mdsflow.InputError, match='rater "ann": no pair that is mapped has a value'):
        mdsflow.sweep(spoilt, weights=weights, **FIT)

    delta = pdist(np.random.default_rng(1).normal(size=(150, 2)))
    sampled = mdsflow.sweep([squareform(delta), squareform(2 * delta)], sample=100, **FIT)
    assert sampled.sizes["object"] == 100
    of_mean = mdsflow.sweep((delta + 2 * delta) / 2, sample=100, **FIT)
    np.testing.assert_allclose(sampled.full_map, of_mean.full_map)


def test_new_objects_are_placed_by_the_raters_mean(cli):
    result = mdsflow.sweep(MATRICES, exclude="h", **FIT)
    for new in write_list(), MATRICES:
        places = mdsflow.place(result, new).loc[LABELS, ["MDS1", "MDS2"]]
        ratios = pdist(places) / pdist(POINTS)
        np.testing.assert_allclose(ratios, ratios[0], rtol=1e-3)

    alike = {rater: 9 - matrix for rater, matrix in MATRICES.items()}
    curved = mdsflow.sweep(alike, exclude="h", greatest=9, similarity="sqrt", **FIT)
    with pytest.raises(mdsflow.InputError, match="each rater is converted before the mean"):
        mdsflow.place(curved, alike)


def test_real_files_run_as_they_are(cli, shared):
    small = shared / "formats" / "small"
    for arguments, raters in [
        ([small / "stacked_matrices.csv"], 2),
        ([small / "ratings_by_pair.csv", "--greatest", 9], 3),
        ([shared / "data" / "helm.csv"], 16),
    ]:
        run = cli("run", *arguments, *QUICK, "--json").json
        assert mdsflow.open_run(run["id"]).sizes["rater"] == raters
