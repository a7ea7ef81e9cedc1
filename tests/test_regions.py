"""Each object's region: its coverage, its tasks, and where it is shown."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browsing import POINTS, settle
from conftest import noisy
from drawings import Drawing
from scipy import stats
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist, squareform

import mdsflow
from mdsflow.core.types import Method
from mdsflow.stats.regions import aligned, regions_of, times_drawn
from mdsflow.tasks.kinds import KINDS

pytest_plugins = ["browsing"]

QUICK = {"starts": 4, "select": False, "resamples": 40}
PLACES = np.random.default_rng(0).uniform(-1.7, 1.7, (16, 3))
REGIONS = "#map .regions_marks path"


def counts(seed=0, species=50, t=2):
    rng = np.random.default_rng(seed)
    squares = np.square(PLACES[:, None, :t] - rng.uniform(-2.3, 2.3, (species, t))).sum(axis=2)
    return rng.poisson(rng.lognormal(2.5, 0.8, species) * np.exp(-squares / 3)).astype(float)


def ratings(seed=0, items=25, t=2):
    rng = np.random.default_rng(seed)
    scales = PLACES[:, :t] @ rng.standard_normal((t, items)) + rng.normal(0, 0.6, (len(PLACES), items))
    return np.clip(np.round(4 + scales), 1, 7)


def stack(seed=0, raters=15):
    rng = np.random.default_rng(seed)
    own = [pdist(PLACES[:, :2] * weights) for weights in rng.lognormal(0, 0.25, (raters, 2))]
    return np.array([squareform(delta * rng.lognormal(0, 0.2, delta.size)) for delta in own])


def laid_over(target, points):
    rotation, scale = orthogonal_procrustes(points, target)
    return points @ rotation * scale / np.square(points).sum()


def sizes(result, t=2):
    return np.trace(mdsflow.regions(result, t).values, axis1=1, axis2=2)


@pytest.mark.parametrize(
    ("data", "settings"),
    [(counts, {"distance": "braycurtis"}), (ratings, {"distance": "euclidean"}), (stack, {})],
    ids=["counts", "ratings", "raters"],
)
def test_regions_hold_the_mean_of_maps_of_fresh_units(data, settings):
    results = [mdsflow.sweep(data(seed), 2, 4, select=False, resamples=60, **settings) for seed in range(20)]
    maps = [mdsflow.best(result).to_numpy() for result in results]
    truth = np.mean([laid_over(maps[0], points) for points in maps], axis=0)
    errors = np.array([laid_over(points, truth) - points for points in maps])
    inverses = np.linalg.inv([mdsflow.regions(result).values for result in results])
    held = np.einsum("ria,riab,rib->ri", errors, inverses, errors) < stats.chi2.ppf(0.95, 2)
    assert 0.92 <= held.mean() <= 0.98


def test_the_region_of_a_mean_of_normal_units_is_hotellings():
    units, t = 8, 2
    noise = np.random.default_rng(1).normal(0, 0.01, (units, 200, t))
    points = np.random.default_rng(2).standard_normal((200, t)) + noise.mean(axis=0)
    points -= points.mean(axis=0)
    times = times_drawn(units, 0, 1000)
    refits = points + np.tensordot(times / units, noise - noise.mean(axis=0), 1)
    found = regions_of(points, refits, times, Method("ratio"), of_raters=True)

    t_squared = t * (units - 1) / (units - t) * stats.f.ppf(0.95, t, units - t)
    expected = noise.var(axis=0, ddof=1) / units * t_squared / stats.chi2.ppf(0.95, t)
    assert np.mean(np.diagonal(found.covariance, axis1=1, axis2=2) / expected) == pytest.approx(1, abs=0.05)


def test_alignment_is_scipys_over_the_placed_objects_and_may_forgo_rotation():
    target, points = np.random.default_rng(0).standard_normal((2, 9, 2))
    points[0] = np.nan
    centre = target[1:].mean(axis=0)
    centred = points[1:] - points[1:].mean(axis=0)
    (rotated,) = aligned(target, points[None], may_rotate=True)
    assert np.isnan(rotated[0]).all()
    np.testing.assert_allclose(rotated[1:], laid_over(target[1:] - centre, centred) + centre)
    (scaled,) = aligned(target, points[None], may_rotate=False)
    assert np.ptp((scaled[1:] - centre) / centred) < 1e-9


@pytest.fixture(scope="module")
def in_three():
    labels = [f"<o{place}>" for place in range(len(PLACES))]
    return mdsflow.sweep(pd.DataFrame(ratings(items=40, t=3), labels), "1-4", 4, distance="euclidean")


def test_a_default_run_has_regions_in_the_recommended_dimensionality_and_in_two(in_three):
    assert (in_three.attrs["recommended_dimensions"], in_three.attrs["resamples"]) == (3, 200)
    for t in 2, 3:
        regions = mdsflow.regions(in_three, t)
        assert regions.sizes == {"object": 16, "component": t, "other_component": t}
        assert (np.linalg.eigvalsh(regions.values) > 0).all()
    with pytest.raises(mdsflow.InputError, match=r"here 2 and 3.*`dimensions: 4`"):
        mdsflow.regions(in_three, 4)


@pytest.mark.parametrize(
    ("data", "settings", "why"),
    [
        (noisy(), {}, "A single matrix has no variables or raters"),
        (ratings(items=4), {"distance": "euclidean"}, "at least 5 variables to draw from, and the data have 4"),
        (stack(raters=3), {}, "at least 5 raters"),
        (ratings(items=6), {"distance": "mahalanobis"}, "seuclidean"),
        (ratings(), {"distance": "euclidean", "resamples": None}, "no resamples.*`resamples: 200`"),
        (ratings(), {"distance": "euclidean", "resamples": 3}, "made 3 resamples"),
        (ratings() + 100 * (np.arange(16) % 2)[:, None], {"distance": "euclidean"}, "has collapsed"),
    ],
)
def test_a_map_without_regions_says_why(data, settings, why):
    result = mdsflow.sweep(data, 2, **QUICK | settings)
    with pytest.raises(mdsflow.InputError, match=why):
        mdsflow.regions(result)
    with pytest.raises(mdsflow.InputError, match=why):
        mdsflow.plot(result, regions=True)


def test_an_object_that_draws_leave_empty_is_least_sure():
    table = counts()
    table[3] = 0
    table[3, table.sum(axis=0).argmax()] = 40
    found = sizes(mdsflow.sweep(table, 2, distance="braycurtis", **QUICK))
    assert np.isfinite(found).all()
    assert found[3] > 3 * np.delete(found, 3).max()


@pytest.mark.parametrize("combine", ["mean", "indscal"])
def test_an_object_that_one_rater_judged_is_least_sure(combine):
    matrices = stack()
    matrices[1:, 5] = matrices[1:, :, 5] = np.nan
    assert sizes(mdsflow.sweep(matrices, 2, combine=combine, **QUICK)).argmax() == 5


def test_regions_scale_with_the_data_and_do_not_depend_on_the_workers():
    one = mdsflow.sweep(stack(), 2, model="ratio", workers=1, **QUICK)
    other = mdsflow.sweep(stack() * 1024, 2, model="ratio", workers=3, **QUICK)
    np.testing.assert_allclose(mdsflow.regions(other), mdsflow.regions(one) * 1024**2, rtol=1e-6)


def test_a_sampled_run_has_regions_for_its_sample(tmp_path):
    result = mdsflow.sweep(counts(), 2, distance="braycurtis", sample=12, **QUICK)
    assert mdsflow.regions(result)["object"].values.tolist() == result["object"].values.tolist()
    outside = next(iter(set(result["full_object"].values) - set(result["object"].values)))
    drawing = Drawing.of(mdsflow.plot(result, regions=True, highlight=[outside]))
    assert (len(drawing.marks("points")), len(drawing.marks("regions"))) == (13, 12)


@pytest.fixture
def table(cli):
    pd.DataFrame(counts()).rename(index="o{}".format, columns="s{}".format).to_csv("t.csv")
    return "t.csv", "--distance", "braycurtis", "--dimensions", "2", "--starts", "2", "--no-reports"


def test_more_resamples_compute_only_the_new_ones(cli, table, monkeypatch):
    items = []
    kind = KINDS["resample"]

    def counting(job, task, stop):
        items.extend(task.items)
        return kind.run(job, task, stop)

    monkeypatch.setitem(KINDS, "resample", replace(kind, run=counting))
    for shard in "1/2", "2/2":
        assert cli("run", *table, "--resamples", 20, "--shard", shard).status == 0
    assert "least sure" in cli("run", *table, "--resamples", 20).out
    assert cli("run", *table, "--resamples", 30).status == 0
    assert sorted(items) == list(range(30))
    at_once = mdsflow.sweep(counts(), 2, 2, distance="braycurtis", resamples=30)
    np.testing.assert_array_equal(mdsflow.regions(mdsflow.open_run("t")), mdsflow.regions(at_once))


def test_resamples_of_a_matrix_are_answered_in_the_terminal(cli, matrix):
    assert "A single matrix" in cli("run", matrix, "--dimensions", 2, "--no-select", "--resamples", 50).out
    (page,) = Path("results/reports").glob("*.html")
    assert "A single matrix has no variables or raters" in page.read_text()


def test_a_figure_draws_the_shadow_of_each_region_within_its_frame(in_three):
    figure = mdsflow.plot(in_three, axes=(3, 1), regions=True)
    drawing = Drawing.of(figure)
    centres = drawing.points()
    points = mdsflow.best(in_three).to_numpy()[:, [2, 0]]
    pixels = np.ptp(centres[:, 0]) / np.ptp(points[:, 0])
    planes = mdsflow.regions(in_three).values[:, [2, 0]][:, :, [2, 0]]
    for centre, edge, plane in zip(centres, drawing.lines("regions"), planes, strict=True):
        errors = (edge - centre) * [1, -1] / pixels
        distances = np.einsum("ea,ab,eb->e", errors, np.linalg.inv(plane), errors)
        np.testing.assert_allclose(distances, stats.chi2.ppf(0.95, 3), rtol=0.01)
        assert ((edge >= 0) & (edge <= [figure.spec["width"], figure.spec["height"]])).all()
    assert not Drawing.of(mdsflow.plot(in_three)).marks("regions")


@pytest.fixture(scope="module")
def exported(in_three, tmp_path_factory):
    folder = tmp_path_factory.mktemp("regions")
    mdsflow.export(in_three, folder)
    return folder


def test_regions_are_exported_and_described(in_three, exported):
    table = pd.read_csv(exported / "regions.csv", index_col="object")
    np.testing.assert_allclose(table["cov_1_3"], mdsflow.regions(in_three).values[:, 0, 2])
    np.testing.assert_allclose(table["radius"] ** 2, stats.chi2.ppf(0.95, 3) * sizes(in_three, 3) / 3)
    summary = json.loads((exported / "summary.json").read_text())
    assert summary["least_sure"] == table["radius"].nlargest(5).index.tolist()
    methods = (exported / "methods.txt").read_text()
    assert "the 40 variables were drawn with replacement 200 times" in methods
    assert "but is not shown on the map" in methods


def test_the_methods_say_that_regions_are_shaded_where_the_figure_has_them(in_three, tmp_path, monkeypatch):
    monkeypatch.setattr("mdsflow.api.export.figure_names", lambda *_: [])  # drawing them is slow
    mdsflow.export(in_three, tmp_path, regions=True)
    assert "and is shaded on the map" in (tmp_path / "methods.txt").read_text()


def test_the_page_shows_a_region_on_hover_and_all_on_request(in_three, exported, visit):
    page = visit(exported / "report.html")
    assert page.locator(REGIONS).count() == 0
    page.locator(POINTS).first.hover(force=True)
    settle(page)
    assert page.locator(REGIONS).count() == 1
    assert page.is_visible("#tip")
    assert "but is not shown on the map" in page.inner_text("#methods")
    page.check("[name=regions]")
    settle(page)
    assert "and is shaded on the map" in page.inner_text("#methods")
    assert page.locator(REGIONS).count() == 16
    assert "--regions" in page.text_content("#figure-command")
    assert page.get_by_role("cell", name=f"<o{sizes(in_three, 3).argmax()}>", exact=True).first.is_visible()

    page.select_option("[name=view]", label="4")
    settle(page)
    assert page.locator(REGIONS).count() == 0
    assert page.is_disabled("[name=regions]")
    assert "--regions" not in page.text_content("#figure-command")
    assert page.get_by_text("For those in 4 dimensions").is_visible()
