"""Runs whose starts compete on a sample, and whose best maps are extended to all objects."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from scipy.spatial.distance import cdist, pdist, squareform

import mdsflow
from mdsflow.core import sampled
from mdsflow.distances.row_pairs import RowPairs
from mdsflow.distances.sources import TableSource


def counts(n, seed=0):
    rng = np.random.default_rng(seed)
    closeness = np.exp(-np.square(rng.random((n, 1, 3)) * [1, 1, 0.5] - rng.random((30, 3))).sum(axis=2) / 0.3)
    return pd.DataFrame(rng.poisson(20 * closeness)).rename(index="s{}".format, columns="v{}".format)


def one_fit(data, dimensions=2, **settings):
    return mdsflow.sweep(data, dimensions, 1, select=False, **settings)


@pytest.mark.parametrize(
    ("model", "distance"),
    [("ratio", "euclidean"), ("interval", "braycurtis"), ("spline", "euclidean"), ("ordinal", "braycurtis")],
)
def test_the_extended_map_is_nearly_as_good_as_the_fit_to_all_pairs(model, distance):
    table = counts(1200)
    result = one_fit(table, distance=distance, model=model, sample=400)
    points = mdsflow.best(result)
    assert list(points.index) == list(table.index)
    assert result.sizes["object"] == 400
    exact = mdsflow.stress(pdist(table, distance), points.to_numpy(), model=model)
    assert exact < 1.003 * one_fit(table, distance=distance, model=model).stress.item()
    assert abs(result.full_stress.item() - exact) < 3 * result.full_stress_error.item() < 0.02 * exact


def test_large_ties_keep_their_freedom():
    rng = np.random.default_rng(1)
    chances = 0.9 * np.exp(-np.square(rng.random((900, 1, 2)) - rng.random((150, 2))).sum(axis=2) / 0.03)
    delta = pdist((rng.random(chances.shape) < chances) | (chances == chances.max(axis=1, keepdims=True)), "jaccard")
    assert np.mean(delta == 1) > 0.5
    points = mdsflow.best(one_fit(delta, sample=450)).to_numpy()
    assert reference.stress(delta, points) < 1.02 * one_fit(delta).stress.item()


@pytest.mark.parametrize("noise", [0, 0.03])
def test_a_close_fit_with_a_thin_axis_stays_close(noise):
    rng = np.random.default_rng(4)
    table = rng.standard_normal((1000, 13)) * [1, 0.6, 0.3, *[noise] * 10]
    points = mdsflow.best(one_fit(table, 3, distance="euclidean", sample=500)).to_numpy()
    assert reference.stress(pdist(table), points) < 1.02 * one_fit(pdist(table), 3).stress.item() + 1e-5


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_a_plane_is_recovered_in_its_units(unit):
    truth = np.random.default_rng(2).random((300, 2))
    result = one_fit(unit * truth, distance="euclidean", model="ratio", sample=40)
    assert pdist(mdsflow.best(result) / unit) == pytest.approx(pdist(truth), abs=3e-3)


@pytest.mark.parametrize("model", ["ordinal", "ratio"])
def test_a_distant_group_that_the_sample_missed_lies_apart(model):
    table = np.random.default_rng(3).standard_normal((900, 5)) * [3, 2, 1, 1, 1]
    missed = np.setdiff1d(np.arange(900), one_fit(table, distance="euclidean", sample=100).object.astype(int) - 1)[:6]
    table[missed] += [0, 10, 20, 20, 0]
    points = mdsflow.best(one_fit(table, distance="euclidean", model=model, sample=100)).to_numpy()
    rest = np.delete(points, missed, axis=0)
    assert cdist(points[missed], rest).min() > 3 * rest.std(axis=0).max()


def test_no_array_over_all_pairs_is_made_above_the_threshold(monkeypatch):
    monkeypatch.setattr(sampled, "SAMPLE_ABOVE", 500)
    monkeypatch.setattr(sampled, "USUAL_SAMPLE", 80)
    sizes = []
    compute = TableSource._compute_all_pairs
    monkeypatch.setattr(TableSource, "_compute_all_pairs", lambda self: sizes.append(len(self.labels)) or compute(self))
    table = counts(501)
    groups = pd.DataFrame({"side": np.where(table.v0 > table.v0.median(), "high", "low")}, table.index)
    result = mdsflow.sweep(table, "1-3", 2, distance="braycurtis", metadata=groups)
    assert max(sizes) == 80
    assert result.reason.startswith(f"The map of all objects in {result.recommended_dimensions} dimensions")
    assert "full_map" not in one_fit(table[:500], distance="braycurtis")


def test_equal_rows_get_one_place_whatever_their_block_and_the_workers(monkeypatch):
    monkeypatch.setattr(sampled, "BLOCK_OBJECTS", 128)
    table = counts(250).to_numpy()
    one, two = (one_fit(np.r_[table, table], distance="braycurtis", sample=60, workers=workers) for workers in (1, 2))
    assert one.identical(two)
    assert np.array_equal(*np.split(mdsflow.best(one).to_numpy(), 2))


@pytest.mark.parametrize(
    "recipe",
    [
        {"distance": "braycurtis", "transform": "wisconsin"},
        {"distance": "gower"},
        {"distance": "euclidean", "transform": "standardize"},
    ],
)
def test_placing_scales_as_the_whole_table_was_scaled(recipe):
    table = counts(400)
    table.iloc[:, :10] *= np.where(np.arange(400) == 0, 30, 1)[:, None]  # an extreme that the sample lacks
    result = one_fit(table, sample=200, **recipe)
    assert "s0" not in result.object
    points = mdsflow.best(result)
    placed = mdsflow.place(result, table[10:50]).drop(columns="stress")
    assert np.median(np.linalg.norm(placed - points[10:50], axis=1)) < 0.06 * points.std().max()


def test_rows_of_a_sampled_matrix_are_placed_by_all_its_objects():
    square = squareform(pdist(np.random.default_rng(4).random((150, 2))))
    result = one_fit(square, model="ratio", sample=30)
    placed = mdsflow.place(result, square[:20]).to_numpy()[:, :2]
    assert placed == pytest.approx(mdsflow.best(result).to_numpy()[:20], abs=3e-3)


def test_missing_pairs_are_left_out_and_an_object_with_too_few_is_named():
    truth = np.random.default_rng(5).random((200, 2))
    delta = pdist(truth)
    delta[::9] = np.nan
    assert pdist(mdsflow.best(one_fit(delta, model="ratio", sample=60))) == pytest.approx(pdist(truth), abs=5e-3)
    square = squareform(delta, checks=False)
    lonely = np.setdiff1d(np.arange(200), one_fit(delta, sample=60).object.astype(int) - 1)[-1]
    square[lonely] = square[:, lonely] = np.nan
    with pytest.raises(mdsflow.InputError, match=f"{lonely + 1}.*too few dissimilarities"):
        one_fit(square, sample=60)


def test_what_needs_all_pairs_is_refused():
    delta = pdist(np.random.default_rng(6).random((40, 2)))
    with pytest.raises(mdsflow.InputError, match="`weights` need a fit to all pairs"):
        one_fit(delta, sample=20, weights=1 / delta)
    with pytest.raises(mdsflow.InputError, match="under 75% of the pairs"):
        one_fit(np.where(delta < 0.5, delta, np.nan), sample=20)
    with pytest.raises(mdsflow.InputError, match="at most 50,000 objects, and there are 50,001"):
        one_fit(np.arange(100_002.0).reshape(-1, 2), distance="euclidean", sample="all")
    assert one_fit(delta, sample=40).identical(one_fit(delta, sample="All"))


def test_a_stored_run_serves_every_command(cli, hurried):
    table = counts(300)
    table.to_csv("t.csv")
    pd.DataFrame({"side": np.where(table.v0 > 8, "high", "low"), "v1": table.v1}).to_csv("m.csv")
    flags = [
        "--distance",
        "braycurtis",
        "--metadata",
        "m.csv",
        "--color",
        "side",
        "--dimensions",
        "1-3",
        "--starts",
        "2",
        "--sample",
        "70",
    ]
    done = cli("run", "t.csv", *flags, "--export", "out")
    assert "stress of sample" in done.out
    assert "a random 70 of the 300 objects" in " ".join(done.out.split())
    assert "70 of the 300" in Path("out/methods.txt").read_text()

    result = mdsflow.open_run("t")
    exported = pd.read_csv("out/coordinates.csv", index_col=0)
    assert exported.to_numpy() == pytest.approx(mdsflow.best(result).to_numpy())
    assert list(exported.index) == list(table.index)
    assert cli("verify", "--json").json["fits_rescored"] == 6 + 3
    assert cli("repeat", "t", "--json").json["id"] == result.id
    assert cli("repeat", "t", "--starts", 3, "--json").json["fits_computed"] == 3

    whole = cli("repeat", "t", "--sample", "all", "--json").json["id"]
    assert cli("diff", result.id, whole, "--json").json["maps"][2]["procrustes_residual"] < 0.02  # the data have three
    explained = mdsflow.explain(result, "m.csv", table=table)
    assert explained.variable_r2.equals(result.variable_r2)
    assert explained.species_position.equals(result.species_position)


def test_a_batch_compares_maps_of_unlike_samples_on_all_objects(cli):
    counts(200).to_csv("t.csv")
    batch = mdsflow.run("t.csv", distance="braycurtis", dimensions=2, starts=2, sample=50, seed=[0, 1])
    first, second = (mdsflow.best(batch.isel(run=run)) for run in (0, 1))
    assert len(first) == 200
    assert mdsflow.procrustes(first, second).residual < 0.05


def test_a_block_of_euclidean_distances_keeps_zeros_and_small_values():
    rows = 1e6 + np.random.default_rng(7).standard_normal((400, 6))
    near = np.r_[rows[:200], rows[200:] + 1e-7]
    assert RowPairs(near, rows).metric("euclidean") == pytest.approx(cdist(near, rows), rel=1e-9, abs=0)
