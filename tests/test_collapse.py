"""Collapse is found where it is, and nowhere else."""

import numpy as np
import pandas as pd
import pytest
import reference
from scipy.spatial.distance import pdist

import mdsflow
from mdsflow.stats.collapse import ShepardSample, describe_collapse, find_collapse


def maps(data, dimensions="1-3", starts=4, **settings):
    return mdsflow.sweep(data, dimensions, starts, select=False, **settings)


def with_outliers(*offsets, n=150):
    table = np.random.default_rng(0).standard_normal((n, 5))
    for place, offset in enumerate(offsets):
        table[place, place] += offset
    return pdist(table)


def replicated(sites, replicates, noise, columns, seed=0):
    """Return sites in a plane, each measured several times with noise in every column."""
    rng = np.random.default_rng(seed)
    table = np.pad(rng.random((sites, 2)), ((0, 0), (0, columns - 2))).repeat(replicates, axis=0)
    return pdist(table + noise * rng.standard_normal(table.shape))


def test_lawlers_ratings_collapse_before_they_are_too_few(shared):
    ratings = pd.read_csv(shared / "data/lawler_similarities.csv", index_col=0)
    result = mdsflow.sweep(ratings, kind="similarities")
    assert (result.recommended_dimensions, result.verdict) == (0, "degenerate")
    assert mdsflow.sweep(ratings, kind="similarities", model="ratio").verdict == "too_few_objects"


@pytest.mark.parametrize("offset", [10, 100, 1e6])
def test_an_outlier_is_named(offset):
    delta = with_outliers(offset)
    result = mdsflow.sweep(delta * np.random.default_rng(1).lognormal(0, 0.05, delta.size), "1-3", 4)
    assert result.verdict == "degenerate"
    assert 'exclude: ["1"]' in result.reason


def test_a_mild_outlier_does_no_harm():
    assert not maps(with_outliers(4)).collapsed.any()


def test_outliers_of_different_sizes_are_named_together():
    assert np.flatnonzero(maps(with_outliers(1e6, 1e3), 2).clump[0]).tolist() == [0, 1]


def test_the_ratio_model_is_advised_only_where_it_helps():
    assert not maps(with_outliers(10), 2, model="ratio").collapsed.any()
    dwarfed = mdsflow.sweep(with_outliers(1e6), 2, 4, model="ratio")
    assert (dwarfed.verdict, "model: ratio" in dwarfed.reason) == ("degenerate", False)


@pytest.mark.parametrize(("offset", "helps"), [(10, True), (100, True), (300, False), (1e4, False)])
def test_an_ordinal_collapse_points_to_the_ratio_model_only_if_that_map_is_sound(offset, helps):
    delta = with_outliers(offset, n=40) * np.random.default_rng(1).lognormal(0, 0.05, 780)
    assert ("model: ratio" in mdsflow.sweep(delta, 2, 2).reason) == helps
    assert maps(delta, 2, 2, model="ratio").collapsed.item() != helps


def test_a_squeeze_is_not_called_one_point():
    points = np.random.default_rng(0).standard_normal((150, 2))
    points[0] = 0, 5
    delta = pdist(points)
    points[1:] /= 9
    collapse = find_collapse(points, ShepardSample(*np.triu_indices(150, 1), delta, pdist(points)))
    assert "the other 149 objects, which are drawn 9 times closer" in describe_collapse(collapse, ["a"] * 150)


@pytest.mark.parametrize("groups", [2, 3, 10])
def test_fully_separate_groups_collapse(groups):
    apart = pdist(np.arange(12 * groups)[:, None] % groups) > 0
    result = maps(np.where(apart, 5, pdist(np.random.default_rng(0).random((12 * groups, 6)))), starts=20)
    for clump in result.clump.to_numpy():
        assert np.array_equal(pdist(clump[:, None]) > 0, apart)


def test_a_meadow_that_shares_nothing_is_named(cli, shared, tmp_path):
    dune = pd.read_csv(shared / "data/dune.csv", index_col=0).assign(rare=0)
    dune.loc["odd"] = [0] * 30 + [5]
    dune.to_csv(tmp_path / "d.csv")
    done = cli("run", "d.csv", "--distance", "braycurtis", "--json")
    assert done.json["verdict"] == "degenerate"
    assert 'exclude: ["odd"]' in done.err
    assert "odd&#34; stands far" in (tmp_path / done.json["report"]).read_text()
    assert cli("repeat", "d", "--exclude", "odd", "--json").json["recommended_dimensions"] == 2


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("noise", "columns"), [(0, 2), (0.001, 2), (0.001, 20), (0.02, 20)])
def test_tight_replicates_are_no_collapse(noise, columns, seed):
    assert not maps(replicated(10, 4, noise, columns, seed), "2-4", 20).collapsed.any()


@pytest.mark.parametrize("name", ["ekman", "morse", "kinship", "eurodist", "dune", "mite", "dietswap"])
def test_real_maps_are_sound(shared, name):
    for model in "ordinal", "interval", "ratio", "spline":
        result = maps(reference.real_data(name), "1-4", model=model)
        assert not (result.collapsed & ~result.underdetermined).any()


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_do_not_matter(unit):
    assert maps(unit * with_outliers(30, n=40), 2).collapsed.item()
    assert not maps(unit * with_outliers(n=40), 2).collapsed.item()
