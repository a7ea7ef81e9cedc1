from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from browsing import places, settle
from drawings import Drawing
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform
from scipy.stats import ortho_group

import mdsflow
from mdsflow.api.figure import as_shown

pytest_plugins = ["browsing"]

LABELS = [f"o{place}" for place in range(16)]
TRUTH = pd.DataFrame(np.random.default_rng(0).standard_normal((16, 3)) * [1, 2, 1.5], LABELS, list("xyz"))


def matrix_of(points):
    return pd.DataFrame(squareform(pdist(points)), LABELS, LABELS)


@pytest.fixture(scope="module")
def exact():
    return mdsflow.sweep(matrix_of(TRUTH), "1-3", 2, model="ratio", select=False)


def turned_map(result, target, t):
    shown, _ = as_shown(result, {"target": target, "dimensions": t})
    return mdsflow.best(shown, t).to_numpy(), shown.sel(dimensions=t)


@pytest.mark.parametrize("wrap", [pd.DataFrame, xr.DataArray])
def test_a_map_turns_onto_a_target_that_lacks_objects_and_has_others(exact, wrap):
    target = pd.concat([TRUTH[:3:-1] * 50 + 7, pd.DataFrame(1.0, ["stranger"], TRUTH.columns)])
    target.loc["o9", "y"] = np.nan
    points, shown = turned_map(exact, wrap(target), 3)
    assert points == pytest.approx((TRUTH - TRUTH.mean()).to_numpy(), abs=1e-3)
    assert shown.sizes["target_object"] == 11
    assert float(shown["target_correlation"]) == pytest.approx(1)


def test_a_target_with_fewer_axes_takes_the_first_ones(exact):
    points, _ = turned_map(exact, TRUTH[["x"]], 3)
    x = TRUTH["x"] - TRUTH["x"].mean()
    assert points[:, 0] @ x > 0
    assert points[:, 1:].T @ x == pytest.approx([0, 0], abs=1e-6)
    assert points[:, 1] @ points[:, 2] == pytest.approx(0, abs=1e-6)
    assert pdist(points) == pytest.approx(pdist(mdsflow.best(exact, 3)))


def test_the_fit_is_that_of_scipy_and_the_lines_join_each_objects_two_places(exact):
    target = TRUTH[2:]
    drawing = Drawing.of(mdsflow.plot(exact, dimensions=2, target=target))
    *_, disparity = procrustes(target, np.pad(mdsflow.best(exact, 2)[2:], ((0, 0), (0, 1))))
    assert (
        f"Procrustes r = {np.sqrt(1 - disparity):.3f} on 14 objects; the target has 3 dimensions" in drawing.caption()
    )
    squares, objects = drawing.segments("target_lines")
    assert squares == pytest.approx(drawing.points("target_places"))
    assert objects == pytest.approx(drawing.points()[2:])


def test_arrows_species_and_regions_turn_with_the_map():
    rng = np.random.default_rng(1)
    sites = TRUTH[["x", "y"]]
    means = 30 * np.exp(-np.square(sites.to_numpy()[:, None] - 2 * rng.standard_normal((40, 2))).sum(axis=2) / 8)
    table = pd.DataFrame(rng.poisson(means), LABELS)
    result = mdsflow.sweep(table, "2-3", 2, distance="braycurtis", metadata=sites, resamples=40)
    rotation = ortho_group.rvs(2, random_state=0)
    shown, _ = as_shown(result, {"target": mdsflow.best(result, 2) @ rotation})
    for name in "species_position", "variable_direction":
        before, after = (each[name].sel(dimensions=2).to_numpy()[:, :2] for each in (result, shown))
        assert after == pytest.approx(before @ rotation)
    before, after = (mdsflow.regions(each, 2).to_numpy() for each in (result, shown))
    assert after == pytest.approx(rotation.T @ before @ rotation)


def test_under_indscal_the_target_turns_and_the_map_stays():
    weights = np.random.default_rng(0).uniform(0.3, 1, (6, 3))
    result = mdsflow.sweep([matrix_of(TRUTH * own) for own in weights], 3, 1, combine="indscal", select=False)
    fitted = mdsflow.best(result, 3)
    points, shown = turned_map(result, fitted @ ortho_group.rvs(3, random_state=0), 3)
    assert np.array_equal(points, fitted)
    assert shown["rater_weight"].equals(result["rater_weight"].sel(dimensions=3))
    assert shown["target_place"].to_numpy() == pytest.approx(points)


def test_a_sampled_run_turns_all_its_objects():
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((300, 2))).rename(index="s{}".format)
    result = mdsflow.sweep(table, 2, 1, distance="euclidean", model="ratio", sample=100, select=False)
    points, _ = turned_map(result, table[:50], 2)
    assert np.corrcoef(points[:, 1], table[1])[0, 1] > 0.999
    assert 0 < len(Drawing.of(mdsflow.plot(result, target=table[:50])).marks("target_places")) < 50


@pytest.mark.parametrize(
    ("target", "message"),
    [(TRUTH[:2], "places 2 of"), (TRUTH.rename(index=str.upper), "places 0 of"), (TRUTH * 0, "in one place")],
)
def test_a_target_that_fixes_no_direction_is_refused_before_any_fit(cli, matrix, target, message):
    target.to_csv("theory.csv")
    done = cli("run", matrix, "--target", "theory.csv")
    assert done.status != 0
    assert message in done.err
    assert not Path("results").exists()


def test_a_run_keeps_its_target_when_the_file_is_gone(cli, visit):
    matrix_of(TRUTH[["x", "y"]]).to_csv("m.csv")
    Path("run.yaml").write_text("input: m.csv\nmodel: ratio\ndimensions: 1-2\nstarts: 2\nfigure: {target: theory.csv}")
    ids = []
    for columns in ["y", "x"], ["x", "y"]:
        TRUTH[columns][1:].to_csv("theory.csv")
        ids.append(cli("run", "run.yaml", "--json").json["id"])
    assert ids[0] != ids[1]
    Path("theory.csv").unlink()

    repeated = cli("repeat", ids[1], "--starts", 3, "--json").json["id"]
    assert cli("export", repeated, "out").status == 0
    expected = (TRUTH - TRUTH.mean()).to_numpy()[:, :2]
    assert pd.read_csv("out/coordinates.csv", index_col=0).to_numpy() == pytest.approx(expected, abs=1e-3)
    assert pd.read_csv("out/target_places.csv")["distance"].to_numpy() == pytest.approx(np.zeros(15), abs=1e-3)
    assert "rotated to a target" in Path("out/methods.txt").read_text()

    page = visit("out/report.html")
    assert "Turned to theory.csv" in page.text_content("#map")
    assert 'target: "theory.csv"  # give its path' in page.text_content("#figure-yaml")
    assert np.corrcoef(places(page)[:, 0], TRUTH["x"])[0, 1] > 0.999
    page.select_option("[name=view]", label="1")
    settle(page)
    assert page.locator("#map .target_places_marks path").count() == 15

    assert cli("export", repeated, "out", "--target", "none").status == 0
    assert not Path("out/target_places.csv").exists()
    assert "Turned to" not in Path("out/map.svg").read_text()


def test_labels_keep_off_the_targets_squares():
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    ring = pd.DataFrame(np.c_[np.cos(angles), np.sin(angles)], [f"point {k}" for k in range(8)])
    result = mdsflow.sweep(pd.DataFrame(squareform(pdist(ring)), ring.index, ring.index), 2, 1, model="ratio")
    drawing = Drawing.of(mdsflow.plot(result, target=ring + np.outer([1, -1] * 4, [0.08, 0])))
    labels = drawing.points("names")
    assert len(labels) == 8
    apart = np.abs(labels[:, None] - drawing.points("target_places"))
    assert not (apart < [20, 8]).all(axis=2).any()
