"""The map for a paper: what it says of itself, what its settings draw, and its legends."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import PROJECT, labelled, noisy
from drawings import Drawing
from scipy.optimize import isotonic_regression
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

import mdsflow
from mdsflow.results.levels import ordered_levels

N = 60


@pytest.fixture(scope="module")
def bare():
    return mdsflow.sweep(labelled(noisy(N, 4)), "1-4", 1, select=False)


def explained(result, **columns):
    return mdsflow.explain(
        result, pd.DataFrame({name: np.resize(cells, N) for name, cells in columns.items()}, result.object)
    )


def drawn(result, **settings):
    return Drawing.of(mdsflow.plot(result, **settings))


@pytest.fixture
def study(cli):
    """Four ditches, two of them dosed, before and after."""
    labelled(noisy(8, 3)).to_csv("m.csv")
    columns = {"ditch": list("aabbccdd"), "period": ["after", "before"] * 4, "dose": [10] * 4 + [2] * 4}
    pd.DataFrame(columns, [f"o{place}" for place in range(8)]).to_csv("meta.csv")
    Path("study.yaml").write_text("input: m.csv\nmetadata: meta.csv\ndimensions: 2-3\nstarts: 2\nselect: false\n")
    return cli


def test_each_map_names_its_method_dimensionality_and_stress(bare):
    stress = bare.stress.min("start").to_series()
    assert drawn(bare, dimensions=2).caption() == [f"NMDS in 2 dimensions, stress {stress[2]:.3f}"]
    plane = Drawing.of(mdsflow.plot(bare, dimensions=4, axes=(4, 2)).restyle(title="Mine"))
    assert plane.caption() == [f"NMDS in 4 dimensions, stress {stress[4]:.3f} over all 4 axes"]
    assert plane.texts("role-axis-title") == ["NMDS 4", "NMDS 2"]
    metric = mdsflow.sweep(noisy(), 2, 1, model="ratio", select=False)
    assert drawn(metric).texts("role-axis-title") == ["MDS 1", "MDS 2"]


def test_above_two_dimensions_an_export_has_every_pair_of_axes_and_the_best_plane(bare, tmp_path):
    mdsflow.export(bare, tmp_path, 4)
    pairs = Drawing((tmp_path / "map_axes.svg").read_bytes())
    expected = list(combinations(range(4), 2))
    assert pairs.texts("role-axis-title") == [f"NMDS {axis + 1}" for pair in expected for axis in pair]
    points = mdsflow.best(bare, 4).to_numpy()
    scales = [
        pdist(pixels) / pdist(points[:, pair])
        for pixels, pair in zip(np.split(pairs.points(), 6), expected, strict=True)
    ]
    assert np.quantile(scales, 0.01) == pytest.approx(np.quantile(scales, 0.99), rel=0.01)
    assert (tmp_path / "map_2d.png").read_bytes() == mdsflow.plot(bare, dimensions=2).render("png")
    assert "The map shown had 4 dimensions" in (tmp_path / "methods.txt").read_text("utf-8")

    (tmp_path / "map_2d.pdf").write_text("retouched")
    mdsflow.export(bare, tmp_path, 2)
    assert [path.name for path in tmp_path.glob("map_*")] == ["map_2d.pdf"]


def test_the_pairs_of_axes_of_many_objects_show_a_sample_and_say_so(bare, monkeypatch):
    monkeypatch.setattr("mdsflow.report.map_content._MOST_PAIRED_POINTS", 120)
    drawing = Drawing.of(mdsflow.plot(bare, "map_axes", 4))
    assert (len(drawing.points()), drawing.caption()[-1]) == (120, "Drawn from a random 20 of the 60 objects")


def test_the_methods_describe_the_map_that_was_exported(cli):
    labelled(noisy(30, 3, noise=0.02)).to_csv("m.csv")
    assert cli("run", "m.csv", "--dimensions", "1-4", "--starts", "2", "--json").json["recommended_dimensions"] == 3
    cli("export", "m", "out", "--dimensions", "2")
    stress = float(mdsflow.open_run("m").stress.sel(dimensions=2).min())
    methods = Path("out/methods.txt").read_text("utf-8")
    assert f"The map shown had 2 dimensions and a stress of {stress:.4f}" in methods
    assert "retained" not in methods


@pytest.mark.parametrize("coverage", [None, 0.5])
def test_ellipses_are_vegan_s_and_lie_within_the_frame(bare, r, coverage, tmp_path):
    figure = mdsflow.plot(explained(bare, group=list("abc")), color="group", coverage=coverage)
    drawing = Drawing.of(figure)
    assert f"Ellipses: {coverage or 0.95:.0%} of each group, if normal" in drawing.caption()
    np.savetxt(tmp_path / "points", drawing.points())
    areas = r(
        f"pdf(NULL); x <- as.matrix(read.table('{tmp_path}/points')); cat(summary(ordiellipse(x, rep(1:3, 20), "
        f"kind='sd', conf={coverage or 0.95}, draw='none'))['Area', ])"
    )
    ellipses = drawing.lines("ellipses")
    np.testing.assert_allclose([ConvexHull(ellipse).volume for ellipse in ellipses], areas, rtol=2e-3)
    assert (np.vstack(ellipses) > 0).all()
    assert (np.vstack(ellipses) < [figure.spec["width"], figure.spec["height"]]).all()


def test_hulls_and_spiders_are_those_of_each_panel_s_groups(bare):
    result = explained(bare, group=["a", "b", None], year=[2001] * 30 + [2002] * 30)
    hulls = drawn(result, color="group", facet="year", outline="hull")
    assert {"year 2001", "year 2002", "Outlines: convex hulls"} <= {*hulls.texts(), *hulls.caption()}
    groups = [panel[level::3] for panel in np.split(hulls.points(), 2) for level in (0, 1)]
    for hull, group in zip(hulls.lines("hulls"), groups, strict=True):
        np.testing.assert_allclose(np.sort(hull, axis=0), np.sort(group[ConvexHull(group).vertices], axis=0), atol=0.01)

    _, centroids = drawn(result, color="group", facet="year", outline="spider").segments("spiders")
    expected = [group.mean(axis=0) for group in groups]
    np.testing.assert_allclose(centroids[[0, 1, 20, 21]], expected, atol=0.01)


def test_before_and_after_from_the_yaml_file_alone(study):
    with Path("study.yaml").open("a") as file:
        file.write("figure: {dimensions: 3, color: dose, shape: period, path: ditch, order: period, outline: none}")
    study("run", "study.yaml")
    assert study("export", "study", "out").status == 0
    drawing = Drawing(Path("out/map.svg").read_bytes())
    assert drawing.legend() == ["2", "10", "before", "after"]
    assert drawing.caption()[-1] == "Paths: each ditch, along period from before to after"
    ends, starts = drawing.segments("steps")
    np.testing.assert_allclose([ends, starts], [drawing.points()[::2], drawing.points()[1::2]], atol=0.01)
    assert len(set(drawing.symbols())) == 4
    assert pd.read_csv("out/coordinates.csv").shape == (8, 4)

    assert study("export", "study", "out", "--path", "dose", "--levels", "after,before").status == 0
    ends, _ = Drawing(Path("out/map.svg").read_bytes()).segments("steps")
    np.testing.assert_allclose(ends, [drawing.points()[[1, 3]].mean(0), drawing.points()[[5, 7]].mean(0)], atol=0.01)


def test_another_figure_computes_no_fit_and_repeat_keeps_it(study):
    first = study("run", "study.yaml", "--json").json
    second = study("run", "study.yaml", "--facet", "PERIOD", "--no-figure-labels", "--json").json
    assert (second["fits_computed"], second["id"] != first["id"]) == (0, True)
    assert study("repeat", "study", "--json").json["id"] == second["id"]
    study("repeat", "study", "--starts", "3")
    drawing = drawn(mdsflow.open_run("study"))
    assert (len(drawing.groups("points_marks")), drawing.texts("names_marks")) == (2, [])
    assert len(drawn(mdsflow.open_run("study"), facet="none").groups("points_marks")) == 1
    other = pd.DataFrame({"soil": list("aabbaabb")}, [f"o{place}" for place in range(8)])
    assert drawn(mdsflow.explain(mdsflow.open_run("study"), other, color="soil")).legend() == ["a", "b"]


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ("{shape: dich}", "Did you mean `ditch`?"),
        ("{order: period}", "Name the groups to join with `path`"),
        ("{levels: [befor]}", "Did you mean `before`?"),
        ("{dimensions: 5}", "the sweep fits 2, 3"),
        ("{axes: [1, 3]}", "need the figure's `dimensions`"),
        ("{dimensions: 2, axes: [1, 3]}", "two numbers from 1 to 2"),
        ("{outline: box}", "Choose from: ellipse, hull, spider, none"),
        ("{limits: [1, 0, 0, 1]}", "left must be less than right"),
        ("{width: 2000, facet: ditch}", "larger than 3,000 by 3,000"),
        ("{highlight: o9}", "no object is so named"),
    ],
)
def test_a_figure_that_cannot_be_drawn_is_refused_before_any_fit(study, figure, message):
    with Path("study.yaml").open("a") as file:
        file.write(f"figure: {figure}")
    done = study("run", "study.yaml")
    assert (done.status, Path("results").exists()) == (2, False)
    assert message in done.err


def test_thirty_long_names_and_the_missing_all_have_keys_of_their_own(bare):
    names = [
        f"A treatment whose name goes on and on, and differs only at the very end: {number}" for number in range(30)
    ]
    result = explained(bare, treatment=[*names, None], half=["x", "y"])
    for settings in {}, {"shape": "half"}:
        drawing = drawn(result, color="treatment", **settings)
        assert drawing.legend()[:31] == [*names, "(missing)"]
        assert len({colour for colour, _ in drawing.symbols()}) == 31
    with pytest.raises(mdsflow.InputError, match="at most 12 values"):
        mdsflow.plot(result, shape="treatment")


def test_years_have_no_commas_and_a_gradient_has_a_key_for_the_missing(bare):
    result = explained(bare, year=[*range(1990, 2020), np.nan], dose=[44, 0.1, 6, 0, 0.9])
    *years, missing = drawn(result, color="year").legend()
    assert (years[0], all(map(str.isdigit, years)), missing) == ("1990", True, "(missing)")
    assert drawn(result, color="dose").legend() == ["0", "0.1", "0.9", "6", "44"]


@pytest.mark.parametrize(
    "levels",
    [
        ["0 mg", "0.25 mg", "0.5 mg", "2 mg", "10 mg"],
        ["-4", "-1", "1e-05", "0.1", "2", "24"],
        ["week2", "Week9", "week10"],
        ["2020-01-31", "2020-02-01", "2020-11-01"],
        ["Pre", "Post"],
        ["April", "May", "June"],
    ],
)
def test_levels_are_in_their_natural_order(levels):
    assert ordered_levels(sorted(levels)) == ordered_levels([*reversed(levels), ""]) == levels


def test_one_dimension_has_a_line_for_each_object_in_order(bare):
    drawing = drawn(bare, dimensions=1)
    across, down = drawing.points().T
    np.testing.assert_allclose(np.diff(np.sort(down)), 14)
    assert np.array_equal(np.argsort(down), np.argsort(mdsflow.best(bare, 1).to_numpy()[:, 0]))
    assert (np.diff(across[np.argsort(down)]) >= 0).all()
    assert sorted(drawing.texts("names_marks")) == sorted(bare.object.values)


def test_as_many_species_as_were_asked_for_are_named(bare):
    counts = pd.read_csv(PROJECT / "configs/data/survey.csv", index_col=0)
    result = mdsflow.sweep(counts, 2, 1, distance="braycurtis", select=False)
    for asked, count in (30, 30), (True, 15):
        names = drawn(result, species=asked, labels=False).texts("names_marks")
        assert set(names) == set(counts.sum().nlargest(count).index)


def test_the_worst_pairs_are_those_with_the_largest_residuals():
    delta = noisy(20, 3).round(1)  # with ties
    result = mdsflow.sweep(delta, 2, 1, select=False)
    distance = pdist(mdsflow.best(result))
    order = np.lexsort((distance, delta))
    residuals = np.abs(distance[order] - isotonic_regression(distance[order]).x)
    found = result.sel(dimensions=2)
    first, second = np.triu_indices(20, 1)
    worst = order[np.argsort(-residuals)[:10]]
    assert found.worst_first.values.tolist() == result.object.values[first[worst]].tolist()
    assert found.worst_second.values.tolist() == result.object.values[second[worst]].tolist()
    np.testing.assert_allclose(abs(found.worst_distance - found.worst_disparity), np.sort(residuals)[::-1][:10], 1e-5)


def test_the_ordination_claims_no_proportion_explained_and_has_emperor_s_two_axes(bare, tmp_path):
    skbio = pytest.importorskip("skbio")
    mdsflow.export(bare, tmp_path, 1)
    ordination = skbio.OrdinationResults.read(str(tmp_path / "ordination.txt"))
    assert ordination.proportion_explained.isna().tolist() == [True, True]
    np.testing.assert_array_equal(ordination.samples, np.c_[mdsflow.best(bare, 1), mdsflow.best(bare, 1)])
    assert json.loads((tmp_path / "summary.json").read_text())["figure"] == {"dimensions": 1}


def test_the_pairs_of_axes_keep_every_highlight_when_they_show_a_sample(bare, monkeypatch):
    monkeypatch.setattr("mdsflow.report.map_content._MOST_PAIRED_POINTS", 60)
    labels = bare["object"].to_numpy().tolist()
    drawing = Drawing.of(mdsflow.plot(bare, "map_axes", 3, highlight=labels))
    assert drawing.caption()[-1] == "Drawn from a random 20 of the 60 objects, and 40 more by name"
    first_panel = np.split(drawing.points(), 3)[0]
    ratios = np.sort(pdist(first_panel)) / np.sort(pdist(mdsflow.best(bare, 3).to_numpy()[:, :2]))
    assert np.quantile(ratios, 0.01) == pytest.approx(np.quantile(ratios, 0.99), rel=0.01)
