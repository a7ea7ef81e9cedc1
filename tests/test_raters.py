import json

import numpy as np
import pandas as pd
import pytest
import stack_families
from browsing import PHONE, settle
from drawings import Drawing
from scipy.spatial.distance import pdist, squareform

import mdsflow
from mdsflow.report.methods import Methods
from mdsflow.results.summary import summary_of
from mdsflow.stats.pair_ranks import ObjectPairs, less_remoteness, pairs_of

pytest_plugins = ["browsing"]

QUICK = {"starts": 2, "resamples": 0}
NAMES = ["=1+1", "<script>alert(1)</script>", "007"]


def planted(n=14, raters=10, t=2, seed=0, noise=0.1):
    """Return a stack whose raters weight the axes, and use the scale, in their own ways."""
    rng = np.random.default_rng(seed)
    points = np.linalg.qr(rng.standard_normal((n, t)))[0]
    own = np.array([pdist(points * weights) for weights in rng.uniform(0.4, 1, (raters, t))])
    own *= np.exp(noise * rng.standard_normal(own.shape)) * rng.uniform(1, 10, (raters, 1))
    return np.array([squareform(delta) for delta in own])


@pytest.mark.parametrize("combine", ["mean", "indscal"])
@pytest.mark.parametrize(("n", "t"), [(8, 1), (8, 2), (14, 3)])
def test_halves_of_the_raters_find_the_dimensionality(combine, n, t):
    result = mdsflow.sweep(planted(n, t=t), "1-4", combine=combine, **QUICK)
    assert result.recommended_dimensions == t
    assert result.permutation_null == "raters"
    assert "splitting the raters into halves" in Methods(result).paragraph(t)
    assert "variables" not in result.reason + Methods(result).paragraph(t)
    assert ("null_stress" in result) == (combine == "mean")


def test_the_choice_does_not_hang_on_the_raters_units():
    stack = planted()
    rescaled = stack * np.geomspace(1e-3, 1e3, 10)[:, None, None]
    first, second = (mdsflow.sweep(each, "1-3", **QUICK)["half_agreement"] for each in (stack, rescaled))
    assert first.to_numpy()[:2] == pytest.approx(second.to_numpy()[:2], abs=0.005)


def test_an_axis_of_a_minority_is_found_though_raters_lack_pairs_and_objects():
    rng = np.random.default_rng(0)
    points = np.linalg.qr(rng.standard_normal((18, 3)))[0]
    weights = np.ones((20, 3))
    weights[6:, 2] = 0
    pairs = np.array([pdist(points * own) for own in weights]) * rng.lognormal(0, 0.1, (20, 153))
    pairs[rng.random(pairs.shape) < 0.2] = np.nan
    pairs[1:, :17] = np.nan  # only one rater saw the first object
    stack = np.array([squareform(delta, checks=False) for delta in pairs])
    result = mdsflow.sweep(stack, "1-4", combine="indscal", **QUICK)
    assert (result.recommended_dimensions, result.permutation_null) == (3, "raters")


@pytest.mark.parametrize("combine", ["mean", "indscal"])
def test_raters_who_share_nothing_get_no_map(combine):
    pairs = stack_families.rating_scales(np.random.default_rng(0), 12, 20, 0)
    result = mdsflow.sweep(np.array([squareform(delta) for delta in pairs]), "1-3", combine=combine, **QUICK)
    assert (result.verdict, result.recommended_dimensions) == ("no_structure", 0)
    assert result.reason.startswith("The raters share no map")


def test_ratings_of_likeness_that_were_read_as_dissimilarities_are_pointed_out():
    stack = planted()
    alike = np.array([squareform(own.max() - squareform(own)) for own in stack])
    assert "`kind: similarities`" in mdsflow.sweep(alike, "1-2", **QUICK).reason
    assert "similarities`" not in mdsflow.sweep(stack, "1-2", **QUICK).reason


def test_few_raters_are_judged_as_their_mean_matrix():
    stack = planted(raters=3)
    of_stack, of_mean = (mdsflow.sweep(data, "1-3", **QUICK) for data in (stack, stack.mean(axis=0)))
    assert of_stack.permutation_null == "pairs"
    assert of_stack["choice_probability"].to_numpy() == pytest.approx(of_mean["choice_probability"], abs=1e-6)


def test_indscal_counts_the_pairs_of_all_raters():
    mean, indscal = (mdsflow.sweep(planted(10), "2-3", combine=way, **QUICK) for way in ("mean", "indscal"))
    assert mean["underdetermined"].to_numpy().tolist() == [False, True]
    assert not indscal["underdetermined"].any()


def test_remoteness_is_taken_out_where_pairs_are_missing():
    every = pairs_of(40)
    rng = np.random.default_rng(0)
    known = rng.random(every.i.size) < 0.5
    pairs = ObjectPairs(40, every.i[known], every.j[known])
    remoteness = rng.standard_normal(40)
    values = remoteness[pairs.i] + remoteness[pairs.j]
    assert less_remoteness(values, pairs).std() < 0.2 * values.std()


@pytest.mark.parametrize("combine", ["mean", "indscal"])
def test_helm_is_a_circle(cli, shared, combine):
    done = cli("run", shared / "data/helm.csv", "--combine", combine, "--starts", 2, "--resamples", 0, "--json")
    assert done.json["recommended_dimensions"] == 2


@pytest.fixture(scope="module")
def named():
    return mdsflow.sweep(dict(zip(NAMES, planted(raters=3), strict=True)), "1-3", combine="indscal", **QUICK)


def test_the_figures_draw_each_rater_where_the_result_has_them(named):
    weights = named["rater_weight"].sel(dimensions=3).to_numpy()
    drawing = Drawing.of(mdsflow.plot(named, "rater_weights", 3))
    drawn = drawing.points("weights0"), drawing.points("weights1")
    for panel, axes in zip(drawn, ([0, 1], [1, 2]), strict=True):
        offsets, own = (panel - panel[0]) * [1, -1], weights[:, axes] - weights[0, axes]
        assert offsets / np.linalg.norm(offsets) == pytest.approx(own / np.linalg.norm(own), abs=1e-3)
    assert {"=1+1", "007"} <= set(drawing.texts())

    worst_first = named["rater_stress"].sel(dimensions=2).to_series().sort_values(ascending=False).index
    bars = mdsflow.plot(named, "rater_stress", 2).spec["data"]["values"]
    assert [bar["label"] for bar in bars] == list(worst_first)
    with pytest.raises(mdsflow.InputError, match="2 or more"):
        mdsflow.plot(named, "rater_weights", 1)


def test_many_raters_are_all_drawn_and_few_are_named():
    result = mdsflow.sweep(planted(8, raters=200), 2, 1, combine="indscal", select=False)
    weights = mdsflow.plot(result, "rater_weights")
    assert len(Drawing.of(weights).points("weights0")) == 200
    assert 0 < sum("label" in row for row in weights.spec["concat"][0]["data"]["values"]) <= 8
    assert len(mdsflow.plot(result, "rater_stress").spec["data"]["values"]) == 200


def test_the_export_and_the_page_of_a_stack(named, tmp_path, visit):
    files = {file.name for file in mdsflow.export(named, tmp_path, 2)}
    assert {"rater_weights.pdf", "rater_stress.png"} <= files
    table = pd.read_csv(tmp_path / "raters.csv", dtype={"rater": str})
    assert table["rater"].tolist() == ["'=1+1", *NAMES[1:]]
    assert table[["weight1", "weight2"]].to_numpy() == pytest.approx(named["rater_weight"].sel(dimensions=2)[:, :2])
    assert table["stress"].to_numpy() == pytest.approx(named["rater_stress"].sel(dimensions=2))
    assert "null_stress" not in json.loads((tmp_path / "summary.json").read_text())["scree"][0]

    page = visit(tmp_path / "report.html", PHONE)
    assert "may be turned" not in page.inner_text("body")
    assert page.locator("#rater_weights_2 svg").is_visible()
    page.select_option("[name=view]", label="3")
    settle(page)
    assert page.locator("#rater_weights_3 svg").is_visible()
    assert not page.locator("#rater_weights_2 svg").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE


@pytest.mark.parametrize("ids", ["ResponseId", "participant"])
def test_a_survey_has_times_before_its_ids_and_questions_under_its_header(tmp_path, ids):
    lines = [
        f"StartDate,{ids},tea_milk,tea_ale,milk_ale",
        "Start Date,Response ID,Tea and milk?,Tea and ale?,Milk and ale?",
        "2026-03-01 10:00,R_1a,1,2,4",
        "2026-03-01 10:07,R_2b,2,3,4",
    ]
    path = tmp_path / "survey.csv"
    path.write_text("\n".join(lines))
    stack = mdsflow.read(path, combine="indscal")
    assert stack.sel(object="tea", other="ale").to_series().to_dict() == {"R_1a": 2, "R_2b": 3}

    path.write_text("\n".join(lines).replace("1,2,4", "alike,alike,unlike"))
    with pytest.raises(mdsflow.InputError, match=r'line 3, column "tea_milk": "alike" is not a number'):
        mdsflow.read(path, combine="indscal")


def test_the_methods_give_the_top_of_the_scale_and_the_pairs_that_nobody_rated():
    stack = planted(8, 5)
    alike = 8 - 7 * stack / stack.max()
    alike[:, 0, 1] = alike[:, 1, 0] = np.nan
    result = mdsflow.sweep(alike, 2, 2, kind="similarities", greatest=9, select=False, resamples=20)
    methods = Methods(result).paragraph(2)
    assert "Each similarity s, at most m = 9, was converted to m - s." in methods
    assert "Pairs for which no rater's value counted (1 of 28) were left out" in methods
    assert "The regions are ellipses " in methods
    assert "stress of the raters' mean" in Drawing.of(mdsflow.plot(result)).caption()[0]


def test_no_advice_extends_a_sweep_that_has_run_out_of_pairs():
    result = mdsflow.sweep(planted(12, 6), "1-5", **QUICK)
    assert result["underdetermined"].sel(dimensions=4)
    doubtful = result.assign_attrs(verdict="uncertain", recommended_dimensions=3, plausible_dimensions=[3, 7])
    assert "--dimensions" not in [step["flag"] for step in summary_of(doubtful)["advice"]]
    gapped = doubtful.sel(dimensions=[1, 2, 5]).assign_attrs(recommended_dimensions=2)
    assert summary_of(gapped)["advice"][0]["value"] == "1-5"
