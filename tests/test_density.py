"""The report and the figures of sampled runs, and the size of large pages."""

import re

import numpy as np
import pytest
from browsing import POINTS, places, settle
from pages import enlarged, sampled_run, survey, unsampled

import mdsflow
from mdsflow.core.errors import InputError
from mdsflow.core.wording import with_error
from mdsflow.report.density import density_of
from mdsflow.report.page import report_page
from mdsflow.results.figure_settings import figure_settings

pytest_plugins = ["browsing"]
BOXES = "#map .density_marks path"


@pytest.fixture(scope="module")
def sampled():
    return sampled_run()


def opened(visit, tmp_path, result, **figure):
    path = tmp_path / "report.html"
    path.write_text(report_page(result, "survey", figure_settings(result, figure)), encoding="utf-8")
    assert path.stat().st_size < 10e6
    return visit(path)


def test_boxes_cover_every_object_and_darken_with_their_number(sampled):
    result = enlarged(sampled, 5000)
    points = result.full_map.sel(dimensions=3).to_numpy()[:, [0, 2]]
    (plane,) = (plane for plane in density_of(result, [3], 60).planes if plane["axes"] == [0, 2])
    x, y = ((points - plane["origin"]) / plane["step"]).T[:, :, None]
    left, right, bottom, top, shade = np.array([box.split() for box in plane["boxes"].split(",")], float).T
    inside = (x >= left - 1e-3) & (x <= right + 1e-3) & (y >= bottom - 1e-3) & (y <= top + 1e-3)
    assert inside.any(axis=1).all()
    assert inside.any(axis=0).all()
    is_cell = right > left
    assert np.corrcoef(shade[is_cell], inside.sum(axis=0)[is_cell] / (right - left)[is_cell])[0, 1] > 0.9
    assert is_cell.sum() > 1000  # the outlier has not coarsened the grid


def test_a_missed_outlier_is_in_sight_and_its_highlight_lands_on_it(sampled, visit, tmp_path):
    page = opened(visit, tmp_path, enlarged(sampled, 20_000), highlight=["far"], dimensions=3)
    last_box = "boxes => boxes.map(box => box.getBBox()).map(box => [box.x + box.width / 2, box.y + box.height / 2])"
    for choices in ({}, {"xAxis": "2", "yAxis": "0"}, {"xAxis": "0"}, {"view": "0"}):
        for name, value in choices.items():
            page.select_option(f"[name={name}]", value)
            settle(page)
        boxes = np.array(page.locator(BOXES).evaluate_all(last_box))
        axes = 1 if "view" in choices else 2
        assert np.abs(boxes[:, :axes] - places(page)[-1, :axes]).max(axis=1).min() < 1
    assert page.locator(POINTS).count() == 61

    page = opened(visit, tmp_path, enlarged(sampled, 20_000))
    frame = page.locator("#map svg").bounding_box()
    boxes = np.array(page.locator(BOXES).evaluate_all(last_box))
    assert 0 < boxes[:, 0].min() < places(page)[:, 0].max() + 100 < boxes[:, 0].max() < frame["width"]
    assert boxes[:, 1].min() > 0
    page.fill("[name=search]", "far")
    assert "No object among the points" in page.inner_text("[name=found]")


def test_the_page_says_which_stress_is_which(sampled, visit, tmp_path):
    text = opened(visit, tmp_path, sampled).inner_text("body")
    fit = sampled.sel(dimensions=2)
    own = f"{fit.stress.item():.4f}"
    of_all = f"{fit.full_stress.item():.4f} ± {fit.full_stress_error.item():.4f}"
    assert re.search(rf"2\s+{own}\s+{of_all}", text)
    assert f"{of_all} over all objects. The sample's own map had a stress of {own}" in text
    assert "An even share would be 1.7%" in text
    assert "a random 60 of the 300 objects" in text


def test_exported_figures_say_what_they_draw(sampled):
    def svg(*name, **settings):
        return mdsflow.plot(sampled, *name, **settings).render("svg").decode()

    assert "Grey: the density of all objects" in svg()
    assert f"stress of the sample {sampled.stress.sel(dimensions=2).item():.3f}" in svg("shepard")
    for panels in (svg(facet="side"), svg("map_axes", dimensions=3)):
        assert "Drawn from a random 60 of the 300 objects" in panels
        assert "Grey" not in panels


@pytest.mark.parametrize("outline", ["hull", "ellipse"])
def test_a_highlight_outside_the_sample_moves_no_outline(sampled, outline):
    def outlines(**settings):
        figure = mdsflow.plot(enlarged(sampled, 400), color="side", outline=outline, limits=[-30, 30] * 2, **settings)
        paths = re.findall(rf'{outline}s_marks[^>]*><path[^>]* d="([^"]+)"', figure.render("svg").decode())
        assert len(paths) == 2
        return [float(number) for number in re.findall(r"[\d.]+", " ".join(paths))]

    assert outlines() == pytest.approx(outlines(highlight=["far"]), abs=0.2)  # pixels; the outlier changes the rounding


def test_a_png_shows_a_lone_outlier(sampled):
    result = enlarged(sampled, 20_000)
    x, y = result.full_map.sel(dimensions=2).to_numpy()[-1, :2]
    figure = mdsflow.plot(result, limits=[x - 1, x + 1, y - 1, y + 1], width=100, height=100)
    with_dot = figure.render("png")
    figure.spec["layer"][0]["mark"]["opacity"] = 0
    assert figure.render("png") != with_dot


def test_a_number_that_the_sample_lacks_can_colour_the_map(sampled):
    result = sampled.copy(deep=True)
    result["metadata"][:, 1] = ""
    assert b"(missing)" in mdsflow.plot(result, color="depth").render("svg")


def test_paths_are_refused(sampled, cli):
    with pytest.raises(InputError, match="draws only the sample's"):
        mdsflow.plot(sampled, path="side")
    table, metadata = survey(50)
    table.rename(columns="v{}".format).to_csv("table.csv")
    metadata.to_csv("sites.csv")
    flags = ["--distance", "euclidean", "--metadata", "sites.csv", "--sample", "20", "--path", "side"]
    assert "draws only the sample's" in cli("plan", "table.csv", *flags).err


@pytest.mark.slow
def test_the_page_of_20000_fitted_objects_is_under_10_mb(sampled, visit, tmp_path):
    assert opened(visit, tmp_path, unsampled(sampled, 20_000)).locator(POINTS).count() == 20_000


def test_a_page_offers_as_many_columns_as_keep_it_small(sampled, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("mdsflow.report.offered_columns._MOST_BYTES", 20_000)
    page = opened(visit, tmp_path, unsampled(sampled, 300, numbers=40), color="number39")
    offered = page.locator("select[name=colour] option").all_inner_texts()[1:]
    assert {"side", "name", "number39"} < set(offered)
    assert page.locator("select[name=colour] option:checked").inner_text() == "number39"
    assert f"leaves out {42 - len(offered)} of the metadata's 42 columns" in page.locator("body").inner_text()


@pytest.mark.parametrize(
    ("stress", "error", "text"),
    [
        (0.21878, 0.00062, "0.2188 ± 0.0006"),
        (0.21878, 0.00006, "0.2188 ± 0.0001"),
        (0.003124, 0.000031, "0.00312 ± 0.00003"),
        (2.4e-8, 3e-10, "2.4e-08 ± 3e-10"),
        (0.0, 0.0, "0.0000 ± 0"),
    ],
)
def test_a_small_standard_error_is_not_shown_as_zeros(stress, error, text):
    assert with_error(stress, error) == text


def test_a_batch_and_its_reports_say_what_was_sampled(cli, tmp_path):
    table, metadata = survey(80)
    table.rename(columns="v{}".format).to_csv("table.csv")
    metadata.to_csv("sites.csv")
    (tmp_path / "study.yaml").write_text(
        "input: {path: table.csv, distance: euclidean}\nmetadata: {path: sites.csv, color: side}\n"
        "tests: {terms: [side]}\nmodel: ratio\nseed: [1, 2]\ndimensions: 1-3\nstarts: 2\nsample: 30\n"
    )
    done = cli("run", "study.yaml")
    assert done.status == 0, done.err
    pages = " ".join(path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.html"))
    for words_on_page in (
        "80 (sample 30)",
        "On the sample, with",
        "PERMANOVA of the sample, side",
        "chosen on the sample",
    ):
        assert words_on_page in pages
