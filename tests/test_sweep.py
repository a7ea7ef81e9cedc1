"""Right answers from `sweep` and `stress`."""

import _thread
import signal
import threading

import numpy as np
import pandas as pd
import pytest
import reference
import xarray as xr
from conftest import PROJECT, labelled, noisy
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform

import mdsflow
from mdsflow import InputError
from mdsflow.results.variables import delivered_stress

FOUR = np.array([6, 6, 2.5, 9.5, 7.5, 3.5])
MODELS = ["ordinal", "interval", "ratio", "spline"]


def lowest(delta, dimensions=2, **settings):
    return mdsflow.sweep(delta, dimensions, select=False, **settings).stress.min("start").to_numpy().squeeze().tolist()


def test_worked_examples():
    assert lowest(FOUR, range(1, 7), model="ratio") == pytest.approx([0.100105, 0.003401, 0.003401], abs=1e-6)
    assert lowest([1, 1, 5], [1, 2], model="ratio") == pytest.approx([1 / 3, 1 / 3], abs=1e-7)
    assert lowest([3, 4, 5], model="ratio") < 1e-12


@pytest.mark.parametrize(
    ("name", "power", "settings", "published"),
    [
        ("ekman", 1, {"model": "ratio"}, "0.131199"),
        ("ekman", 1, {}, "0.023103"),
        ("ekman", 1, {"ties": "secondary"}, "0.03159"),
        ("ekman", 1, {"model": "interval"}, "0.090039"),
        ("ekman", 1, {"model": "spline"}, "0.042013"),
        ("ekman", 3, {"model": "ratio"}, "0.104999"),
        ("morse", 1, {"model": "ratio"}, "0.29992"),
        ("morse", 1, {}, "0.180709"),
        ("morse", 1, {"ties": "secondary"}, "0.20159"),
        ("dune", 1, {}, "0.118319"),
    ],
)
def test_published_values(shared, name, power, settings, published):
    assert lowest(reference.real_data(name) ** power, **settings) == pytest.approx(
        float(published), abs=10.0 ** (2 - len(published))
    )


def test_defaults_reach_the_best_known_minima_and_the_scree_never_rises(shared):
    for (name, model), known in pd.read_csv(shared / "data/best_known.csv").groupby(["data", "model"]):
        found = lowest(reference.real_data(name), range(1, 5 if name == "atlas1006" else 7), model=model)
        assert (found[:4] <= 1.001 * known["stress"].to_numpy()).all(), (name, model)
        assert np.diff(found).max() < 1e-5, (name, model)


def test_stress_is_the_number_that_vegan_reports(r, tmp_path):
    np.savetxt(tmp_path / "d", squareform(delta := noisy(25).round(1)))
    reported, *points = r(f"set.seed(1); m <- monoMDS(as.dist(read.table('{tmp_path}/d'))); cat(m$stress, t(m$points))")
    assert mdsflow.stress(delta, np.reshape(points, (25, 2))) == pytest.approx(reported, abs=1e-7)


@pytest.mark.parametrize("model", MODELS)
def test_stored_maps_have_their_stress_their_axes_and_their_size(model):
    delta = noisy(20, 3).round(2)
    result = mdsflow.sweep(delta, [1, 3], 3, model=model, select=False)
    assert result.embedding.sel(dimensions=1, component=[2, 3]).isnull().all()
    for start in range(3):
        fit = result.sel(dimensions=3, start=start)
        points, d = fit.embedding.to_numpy(), pdist(fit.embedding)
        assert fit.stress == pytest.approx(reference.stress(delta, points, model), abs=1e-9)
        assert mdsflow.stress(delta, -points, model) == pytest.approx(fit.stress.item(), abs=1e-12)
        np.testing.assert_allclose(points.T @ points, np.diag(np.sort(20 * points.var(axis=0))[::-1]), atol=1e-9)
        assert d @ d == pytest.approx(d @ delta if model == "ratio" else delta @ delta)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("trouble", ["missing", "duplicated", "down-weighted"])
def test_points_in_a_plane_are_recovered(model, trouble):
    rng = np.random.default_rng(0)
    points = np.repeat(rng.random((30, 2)), 1 + (trouble == "duplicated"), axis=0)
    delta, weights = pdist(points), None
    some = rng.random(delta.size) < 0.1
    if trouble == "missing":
        delta[some] = np.nan
    elif trouble == "down-weighted":
        delta[some], weights = 50, np.where(some, 0, rng.uniform(1, 5, delta.size))
    result = mdsflow.sweep(delta, 2, model=model, weights=weights, select=False)
    assert result.stress.min() < 1e-6
    assert result.status[0, result.best_start[0]] == "exact_fit"
    assert procrustes(points, mdsflow.best(result))[2] < 1e-3


@pytest.mark.parametrize("model", MODELS)
def test_units_and_order_change_nothing(model):
    delta, order = noisy(30, 3).round(2), np.random.default_rng(0).permutation(30)
    usual = lowest(delta, model=model)
    assert [lowest(delta * unit, model=model) for unit in (1e-9, 1e30)] == pytest.approx([usual] * 2, abs=1e-7)
    assert lowest(squareform(delta)[np.ix_(order, order)], model=model) == pytest.approx(usual, rel=1e-3)


def test_the_ordinal_model_sees_only_ranks():
    delta = noisy(30, 3)
    assert [lowest(delta**2), lowest(np.log1p(delta)), lowest(np.exp(30 * delta))] == pytest.approx(
        [lowest(delta)] * 3, rel=1e-3
    )


def test_a_fit_depends_on_its_seed_dimensions_and_start_alone():
    delta = noisy(40).round(1)
    whole = mdsflow.sweep(delta, workers=2)
    xr.testing.assert_identical(whole, mdsflow.sweep(delta, workers=1))
    part = mdsflow.sweep(delta, [3], 5, select=False).embedding
    xr.testing.assert_equal(part, whole.embedding.sel(dimensions=[3], start=range(5), component=[1, 2, 3]))
    assert not part[:, 1:].equals(mdsflow.sweep(delta, [3], 5, select=False, seed=1).embedding[:, 1:])


def test_up_to_twenty_dimensions():
    delta = noisy(60, 30, noise=0.02)
    result = mdsflow.sweep(delta, [5, 9, 13, 20], 2, select=False)
    assert (result.stress.min("start").diff("dimensions") < 0).all()
    assert result.stress[-1].min() == pytest.approx(reference.stress(delta, mdsflow.best(result, 20)), abs=1e-9)


def test_status_and_the_iteration_limit():
    hurried = mdsflow.sweep(noisy(40, 4), 2, 4, select=False, max_iterations=2)
    assert set(hurried.status.values.flat) == {"iteration_limit"}
    assert hurried.iterations.max() == 2
    loose, tight = (mdsflow.sweep(noisy(40, 4), 2, 4, select=False, tolerance=tolerance) for tolerance in (1e-2, 1e-12))
    assert set(tight.status.values.flat) == {"converged"}
    assert loose.iterations.sum() < tight.iterations.sum()


def test_a_starting_map_is_matched_by_label_and_never_made_worse():
    matrix = labelled(noisy(25, 4))
    good = mdsflow.best(mdsflow.sweep(matrix, 2, select=False))
    result = mdsflow.sweep(matrix, [1, 2, 3], 1, initial=good[::-1], select=False, max_iterations=1)
    assert result.stress.sel(dimensions=2) <= mdsflow.stress(matrix, good) + 1e-9
    padded = mdsflow.sweep(matrix, 3, 1, initial=good, select=False)
    assert padded.stress < 0.8 * mdsflow.stress(matrix, good)  # a zero column is a saddle point


def test_every_kind_of_matrix_keeps_its_labels():
    skbio = pytest.importorskip("skbio")
    frame = labelled(FOUR, ["007", "NA", "1e3", "Åland"])
    for given in frame, frame[frame.columns[::-1]], xr.DataArray(frame), skbio.DistanceMatrix(FOUR, list(frame.index)):
        result = mdsflow.sweep(given, 1, model="ratio")
        assert result.object.values.tolist() == list(frame.index)
        assert result.stress.min() == pytest.approx(0.100105, abs=1e-6)


def test_weights_are_matched_by_label():
    matrix, weights, points = labelled(noisy(8)), labelled(noisy(8, seed=1)), np.random.default_rng(0).random((8, 2))
    expected = reference.stress(noisy(8), points, weights=noisy(8, seed=1))
    assert mdsflow.stress(matrix, points, weights=weights.iloc[::-1, ::-1]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"matrix": [1.0]}, "at least three"),
        ({"matrix": [1, 2, 3, 4]}, "no condensed matrix"),
        ({"matrix": np.ones((4, 3))}, "not square"),
        ({"matrix": [1, -2, 3]}, '"1" and "3" is negative'),
        ({"matrix": [1, np.inf, 3]}, "infinite"),
        ({"matrix": [2, 2, 2]}, "are equal"),
        ({"matrix": "file.csv"}, "mdsflow.read"),
        ({"matrix": [[0, 1, 2], [5, 0, 3], [2, 3, 0]]}, "not symmetric"),
        ({"matrix": [1, np.nan, np.nan, np.nan, np.nan, 2]}, '2 groups .*\n  "1" and "2"\n  "3" and "4"'),
        ({"weights": [0, 0, 0, 1, 1, 1]}, "2 groups"),
        ({"weights": [1, 1, -1, 1, 1, 1]}, "weight .* negative"),
        ({"weights": [1, 1, 1]}, "for 3 objects"),
        ({"initial": np.zeros((4, 2))}, "one place"),
        ({"dimensions": 4}, "at most 3 dimensions"),
        ({"model": "ordnal"}, "Did you mean `ordinal`"),
        ({"tolerence": 1e-3}, "Did you mean `tolerance`"),
        ({"starts": 0}, "starts"),
        ({"memory": "100MiB"}, "about 300.* MiB of memory, and the limit is 100.0 MiB"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        mdsflow.sweep(**{"matrix": FOUR} | arguments)


def test_an_interrupt_stops_the_kernels():
    delta, before = noisy(1500, 8), set(threading.enumerate())
    mdsflow.sweep(FOUR)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        mdsflow.sweep(delta, 2, 5000, select=False, tolerance=1e-300)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


@pytest.mark.parametrize(
    "settings",
    [
        {"distance": "braycurtis", "transform": ["sqrt", "wisconsin"], "exclude": "S03", "stepacross": True},
        {"distance": "correlation", "objects": "columns"},
    ],
)
def test_a_table_in_memory_gives_what_its_file_gives(tmp_path, settings):
    path = PROJECT / "configs/data/survey.csv"
    frame, grid = pd.read_csv(path, index_col=0), {"dimensions": "1-2", "starts": 2}
    xr.testing.assert_equal(mdsflow.read(frame, **settings), mdsflow.read(path, **settings))
    stored = mdsflow.run(path, store=tmp_path, **grid, **settings)
    xr.testing.assert_equal(mdsflow.sweep(frame, **grid, **settings), stored)


def test_similarities_in_memory():
    alike = 10 - labelled(FOUR)
    np.testing.assert_allclose(squareform(mdsflow.read(alike, "similarities")), FOUR)
    assert lowest(alike, 1, kind="similarities", model="ratio") == pytest.approx(0.100105, abs=1e-6)
    assert mdsflow.read([0.9, 0.5, 0.2], "similarities")[0].values == pytest.approx([0, 0.1, 0.5])


def test_among_exact_fits_the_stress_that_is_stated_is_the_delivered_map_s():
    result = mdsflow.sweep(noisy(noise=0), 2, starts=3, select=False)
    assert result.best_start.item() == 0
    result["stress"] = result.stress.copy(data=[[3e-6, 1e-9, 2e-7]])
    assert delivered_stress(result, 2) == 3e-6
