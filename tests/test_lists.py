"""Sparse lists of pairs. Here even small ones stay lists, so that held matrices can give the right answers."""

import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import mdsflow
from mdsflow.api.data import prepare_in_memory
from mdsflow.api.settings import IN_MEMORY, input_of
from mdsflow.api.verify import verify
from mdsflow.core.errors import InputError
from mdsflow.core.pair_list import is_listed
from mdsflow.distances.convert import source_of
from mdsflow.report.methods import Methods
from mdsflow.results.difference import input_difference

POINTS = np.random.default_rng(0).random((600, 2))
QUICK = {"dimensions": 2, "starts": 2, "sample": 50, "kind": "dissimilarities"}


def planted(form, points=POINTS, partners=12, noise=0.03):
    """Return each pair once, as a sparse matrix."""
    rng = np.random.default_rng(1)
    n = len(points)
    i = np.repeat(np.arange(n), partners)
    j = (i + rng.integers(1, n, i.size)) % n
    if form == "neighbours":
        j = KDTree(points).query(points, partners + 1)[1][:, 1:].ravel()
    i, j = np.unique(np.sort([i, j], axis=0), axis=1)
    delta = np.linalg.norm(points[i] - points[j], axis=1) * np.exp(noise * rng.standard_normal(i.size))
    return sparse.coo_array((delta, (i, j)), shape=(n, n))


def as_frame(matrix, *more):
    rows = [(f"o{i}", f"o{j}", value) for i, j, value in zip(matrix.row, matrix.col, matrix.data, strict=True)]
    return pd.DataFrame([*rows, *more], columns=["a", "b", "value"])


def recovery(result, t, points=POINTS):
    return spearmanr(pdist(mdsflow.best(result, t).to_numpy()[:600]), pdist(points[:600]))[0]


def ordinal_residuals(found, matrix):
    order = np.argsort(matrix.data)
    d = np.linalg.norm(found[matrix.row] - found[matrix.col], axis=1)[order]
    return order, d, d - isotonic_regression(d).x


@pytest.fixture
def keep_lists(monkeypatch):
    return lambda: monkeypatch.setattr("mdsflow.core.sampled.SAMPLE_ABOVE", 50)


SMALL = planted("partners", POINTS[:90], partners=4)
SMALL_FRAME = as_frame(SMALL)
A, B, VALUE = SMALL_FRAME.iloc[101]


def with_value(value):
    return SMALL_FRAME.assign(value=SMALL_FRAME.value.mask(SMALL_FRAME.index == 101, value))


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (SMALL_FRAME, {}),
        (SMALL + SMALL.T, {"kind": "dissimilarities"}),
        (as_frame(SMALL, (A, B, VALUE), (B, A, VALUE), (A, A, 0), ("o1", "o2", np.nan)), {}),
        (as_frame(SMALL, (B, A, 5)), {"symmetrize": "max"}),
        (as_frame(SMALL, (A, B, 5), (B, A, 2)), {}),
        (as_frame(SMALL, (A, A, 0.5)), {"diagonal": True}),
        (with_value(np.inf), {"exclude": [A, "o7"]}),
        (with_value(0), {}),
        (with_value(-1), {"negatives": "zero"}),
        (with_value(-1), {"negatives": "keep"}),
        (with_value(30), {"kind": "similarities", "similarity": "log"}),
        (SMALL_FRAME, {"greatest": 9}),
    ],
)
def test_a_list_has_the_dissimilarities_of_the_held_matrix(data, settings, keep_lists):
    given = input_of(IN_MEMORY, settings)
    held = prepare_in_memory(data, given, None).parsed
    keep_lists()
    listed = prepare_in_memory(data, given, None).parsed
    assert is_listed(listed.values)
    assert listed.labels == held.labels
    source, expected = source_of(listed, given), source_of(held, given)
    np.testing.assert_array_equal(source.all_pairs().delta, expected.all_pairs().delta)
    source = pickle.loads(pickle.dumps(source))  # as a cluster's workers get it
    rows, columns = np.arange(80, 0, -3), np.arange(5, 60)
    np.testing.assert_array_equal(source.block(rows, columns), expected.block(rows, columns))


@pytest.mark.parametrize(
    ("frame", "settings"),
    [
        (with_value(-1), {}),
        (with_value(np.inf), {}),
        (with_value(0), {"kind": "similarities", "similarity": "log"}),
        (with_value(10), {"greatest": 9}),
        (as_frame(SMALL, (B, A, 5)), {}),
        (as_frame(SMALL, (A, A, 0.5)), {}),
        (as_frame(SMALL, ("x", "y", 1), ("y", "z", 2), ("p", "q", 1)), {}),
        (SMALL_FRAME.assign(value=2.0), {}),
        (SMALL_FRAME.rename(columns={"value": "similarity"}), {}),
    ],
)
def test_a_list_is_refused_as_the_held_matrix_is(frame, settings, keep_lists):
    with pytest.raises(InputError) as held:
        mdsflow.sweep(frame, 2, 1, **settings)
    keep_lists()
    with pytest.raises(InputError) as listed:
        mdsflow.sweep(frame, 2, 1, sample=20, **settings)
    assert str(listed.value) == str(held.value)


def test_a_sparse_matrix_knows_the_cells_that_it_stores():
    matrix = sparse.csr_array(([3.0, 0.0, 4.0], ([0, 1, 3], [1, 2, 2])), shape=(4, 4))
    np.testing.assert_array_equal(mdsflow.read(matrix, kind="pairs")[2], [np.nan, 0, 0, 4])


@pytest.mark.parametrize("form", ["neighbours", "partners"])
@pytest.mark.parametrize("model", ["ordinal", "interval", "ratio", "spline"])
def test_the_planted_map_and_its_dimensionality_are_found(form, model, keep_lists):
    keep_lists()
    result = mdsflow.sweep(planted(form), model=model, **QUICK | {"dimensions": "1-3"})
    assert result.recommended_dimensions == 2
    assert recovery(result, 2) > 0.99


def test_a_list_gets_two_starts_unless_told_or_made_a_matrix(keep_lists):
    keep_lists()
    starts = [
        mdsflow.sweep(SMALL, 2, kind="pairs", select=False, **settings).sizes["start"]
        for settings in ({"sample": 50}, {"sample": 50, "starts": 20}, {"sample": "all"})
    ]
    assert starts == [2, 20, 20]


def test_an_ordinal_map_is_found_through_a_monotone_distortion(keep_lists):
    keep_lists()
    matrix = planted("neighbours")
    matrix.data **= 6
    assert recovery(mdsflow.sweep(matrix, **QUICK), 2) > 0.99


def test_a_thin_axis_is_found_among_random_partners(keep_lists):
    keep_lists()
    points = np.random.default_rng(0).standard_normal((4000, 3)) * [1, 0.6, 0.25]
    result = mdsflow.sweep(planted("partners", points, 15), **QUICK | {"dimensions": 3, "starts": 1})
    assert abs(np.corrcoef(mdsflow.best(result).MDS3, points[:, 2])[0, 1]) > 0.97


def test_random_values_get_no_map(keep_lists):
    keep_lists()
    matrix = planted("partners", partners=60)
    matrix.data = np.random.default_rng(0).random(matrix.nnz)
    assert mdsflow.sweep(matrix, **QUICK | {"dimensions": "1-2"}).verdict == "no_structure"


def test_a_far_object_beside_near_neighbours_is_no_collapse_unless_it_dwarfs_the_rest(keep_lists):
    keep_lists()
    for far, verdict in (5, "fixed"), (500, "degenerate"):
        matrix = planted("neighbours", np.r_[POINTS, [[far, 0]]], noise=0)
        result = mdsflow.sweep(matrix, model="ratio", **QUICK)
        assert result.verdict == verdict
    assert '"601" stands far from the other 600 objects' in result.reason


def test_stress_and_residuals_are_those_of_all_known_pairs(keep_lists):
    keep_lists()
    matrix = planted("partners")
    matrix.data[77] *= 0.01
    result = mdsflow.sweep(matrix, **QUICK).sel(dimensions=2)
    found = result.full_map.to_numpy()
    order, d, residuals = ordinal_residuals(found, matrix)
    stress = np.linalg.norm(residuals) / np.linalg.norm(d)
    assert [result.full_stress, result.stress.min()] == pytest.approx([stress, stress], abs=1e-12)
    assert result.full_stress_error == 0
    assert np.sqrt(np.mean(d**2)) == pytest.approx(np.sqrt(np.mean(matrix.data**2)))

    shown = result.object.to_numpy().astype(int) - 1
    np.testing.assert_array_equal(result.embedding[int(result.best_start)], found[shown])
    by_object = sum(np.bincount(ends[order], residuals**2, 600) for ends in matrix.coords)[shown]
    np.testing.assert_allclose(result.object_stress, by_object / by_object.sum())
    assert [int(result.worst_first[0]), int(result.worst_second[0])] == [matrix.row[77] + 1, matrix.col[77] + 1]


def test_start_0_is_the_initial_map_and_all_pairs_can_still_be_asked_for(keep_lists):
    matrix = planted("partners", POINTS[:100])
    held = mdsflow.sweep(matrix, 2, 1, kind="pairs", select=False)
    keep_lists()
    assert mdsflow.sweep(matrix, 2, 1, kind="pairs", select=False, sample="all").stress == held.stress
    unmoved = mdsflow.sweep(matrix, initial=POINTS[:100], **QUICK | {"starts": 1, "max_iterations": 1})
    assert recovery(unmoved, 2, POINTS[:100]) > 0.999


def test_new_objects_are_placed_by_any_old_ones(keep_lists):
    keep_lists()
    result = mdsflow.sweep(planted("partners", noise=0), model="ratio", **QUICK)
    old = mdsflow.best(result)
    partners = old.drop(result.object.to_numpy()).iloc[:6]
    new = pd.DataFrame({"a": "new", "b": partners.index, "value": np.linalg.norm(partners - [0.1, 0.2], axis=1)})
    rows = new.pivot_table("value", "a", "b")
    np.testing.assert_allclose(mdsflow.place(result, rows).iloc[0, :2], [0.1, 0.2], atol=1e-3)


def test_lists_differ_as_held_matrices_do(keep_lists):
    given = input_of(IN_MEMORY, {})
    frames = SMALL_FRAME, with_value(7).iloc[:4:-1]
    held = [prepare_in_memory(frame, given, None).parsed for frame in frames]
    keep_lists()
    listed = [prepare_in_memory(frame, given, None).parsed for frame in frames]
    assert input_difference(*held)["cells_changed"] > 1
    assert input_difference(*listed) == input_difference(held[0], listed[1]) == input_difference(*held)


def test_a_list_goes_from_its_file_to_an_export(tmp_path, keep_lists):
    keep_lists()
    matrix = planted("neighbours")
    as_frame(matrix).to_csv(tmp_path / "pairs.csv", index=False)
    side = pd.DataFrame({"id": [f"o{i}" for i in range(600)], "x": POINTS[:, 0], "side": POINTS[:, 1] > 0.5})
    side.to_csv(tmp_path / "meta.csv", index=False)
    settings = QUICK | {"dimensions": "1-3", "metadata": tmp_path / "meta.csv", "color": "side"}
    result = mdsflow.run(tmp_path / "pairs.csv", store=tmp_path / "store", **settings)

    (verified,) = verify([], tmp_path / "store")
    assert (verified.ok, verified.fits_rescored) == (True, 3)
    assert mdsflow.variables(result).r2["x"] > 0.99
    assert "a sparse list has only some" in result.test_remarks[0]
    mdsflow.export(result, tmp_path / "out")
    assert len(pd.read_csv(tmp_path / "out/coordinates.csv")) == 600
    assert json.loads((tmp_path / "out/summary.json").read_text())["listed"]
    assert f"All objects were fitted to the {matrix.nnz:,} known pairs" in Methods(result).paragraph(2)
    page = (tmp_path / "out/report.html").read_text()
    assert "Every start fitted all 600 objects" in page
    for claim in "starts competed", "Stress of the sample", "Stress of sample", "own map":
        assert claim not in page


@pytest.mark.slow
def test_more_objects_than_16_bits_can_number_take_memory_by_their_pairs():
    points = np.random.default_rng(0).random((70_000, 2))
    matrix = planted("neighbours", points, partners=8)
    tracemalloc.start()
    result = mdsflow.sweep(matrix, 2, 1, kind="pairs", max_iterations=15)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 300e6  # all pairs would take 20 GB
    assert recovery(result, 2, points) > 0.999
    _, d, residuals = ordinal_residuals(mdsflow.best(result).to_numpy(), matrix)
    assert result.full_stress.item() == pytest.approx(np.linalg.norm(residuals) / np.linalg.norm(d), abs=1e-10)
