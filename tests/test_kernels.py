"""Each kernel against a plain NumPy version."""

import numba
import numpy as np
import pytest
import reference
from conftest import noisy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from mdsflow.core.compiling.jit import OPTIONS
from mdsflow.core.compiling.pointers import as_pointers
from mdsflow.core.condensed import condensed_index, object_count
from mdsflow.core.types import Dissimilarities, Method
from mdsflow.solver import starts
from mdsflow.solver.axes import fix_signs, turn_to_principal_axes
from mdsflow.solver.classical import classical_scaling
from mdsflow.solver.pairs import rank_pairs
from mdsflow.solver.problem import evaluate, fit, prepare
from mdsflow.solver.relocation import relocate
from mdsflow.solver.residuals import residuals_of
from mdsflow.solver.state import workspace_for
from mdsflow.solver.stopping import NEVER
from mdsflow.solver.surrogate import surrogate_stress
from mdsflow.solver.ties import tie_runs
from mdsflow.solver.tile_sample import draw_sample, sampled_column
from mdsflow.solver.tiles import rank_score

METHODS = [
    ("ordinal", "primary"),
    ("ordinal", "secondary"),
    ("ratio", "primary"),
    ("interval", "primary"),
    ("spline", "primary"),
]


def source(delta, weights=None):
    return Dissimilarities(delta, tuple(map(str, range(object_count(delta.size)))), weights)


def awkward(rng, n, levels, weighted, missing):
    """Return δ with ties of all sizes, and perhaps gaps and weights."""
    delta = noisy(n, 3, rng.integers(1000), rng.choice([0, 0.05, 1]))
    if levels:
        delta = np.minimum(np.ceil(delta / delta.mean() * levels), np.ceil(levels * rng.uniform(1, 2)))
    delta[rng.random(delta.size) < 0.2 * missing] = np.nan
    return delta, np.exp(2 * rng.standard_normal(delta.size)) if weighted else None


def work_at(problem, points):
    work = workspace_for(problem.data, points.shape[1], NEVER)
    work.x[:-8].reshape(work.t, -1)[:, : work.n] = points.T
    work.x[-8:] = problem.data.tiles.initial_coefficients
    return work


def coordinates(vector, work):
    return vector[:-8].reshape(work.t, -1)[:, : work.n].T.copy()


@numba.jit(**OPTIONS)
def score_and_relocate(data, work, guess, threshold):
    stress, _ = surrogate_stress(as_pointers(data), as_pointers(work), guess)
    return stress, relocate(as_pointers(data), as_pointers(work), stress, threshold, 0.0)


@numba.jit(**OPTIONS)
def orient(work):
    turn_to_principal_axes(as_pointers(work), 30)
    fix_signs(as_pointers(work))


@settings(max_examples=300)
@given(
    st.integers(0, 10**6),
    st.integers(8, 60),
    st.integers(1, 9),
    st.sampled_from([0, 3, 6, 20, 60]),
    st.booleans(),
    st.booleans(),
    st.sampled_from(METHODS),
)
def test_stress_equals_the_plain_formula(seed, n, t, levels, weighted, missing, method):
    rng = np.random.default_rng(seed)
    delta, weights = awkward(rng, n, levels, weighted, missing)
    problem = prepare(source(delta, weights), Method(*method, max_iterations=int(rng.choice([3, 1000]))))
    points, fits = rng.standard_normal((n, t)), fit(problem, t, [0, 1], attempts=1)
    for stress, place in (evaluate(problem, points)[0], points), *zip(fits.stress, fits.coordinates, strict=True):
        assert stress == pytest.approx(reference.stress(delta, place, *method, weights), abs=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
def test_ties_are_sorted_where_many_distances_are_equal(weighted):
    rng = np.random.default_rng(0)
    delta, weights = awkward(rng, 40, 25, weighted, False)
    points = rng.integers(4, size=(40, 2)).astype(float)
    stress, _ = evaluate(prepare(source(delta, weights), Method("ordinal")), points)
    assert stress == pytest.approx(reference.stress(delta, points, "ordinal", "primary", weights), abs=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("levels", "weighted"), [(0, False), (4, False), (30, True)])
def test_gradient_equals_finite_differences(method, levels, weighted):
    rng = np.random.default_rng(1)
    delta, weights = awkward(rng, 25, levels, weighted, weighted)
    problem = prepare(source(delta, weights), Method(*method))
    points = fit(problem, 5, [1]).coordinates[0] + 0.2 * np.nanmean(delta) * rng.standard_normal((25, 5))
    points /= np.abs(points - points.mean(axis=0)).max()
    work, step = evaluate(problem, points)[1], 1e-6 * rng.standard_normal(points.shape)
    up, down = (reference.stress(delta, points + sign * step, *method, weights) ** 2 for sign in (1, -1))
    assert (coordinates(work.gradient, work) * step).sum() == pytest.approx((up - down) / 2, rel=1e-4)


@pytest.mark.parametrize(("levels", "weighted"), [(0, False), (3, False), (3, True)])
def test_surrogate_and_its_gradient(levels, weighted):
    rng = np.random.default_rng(2)
    delta, weights = awkward(rng, 21, levels, weighted, False)
    problem, ordered = prepare(source(delta, weights), Method()), np.sort(delta)
    low = rank_score((np.searchsorted(ordered, delta) + 0.5) / delta.size)
    high = rank_score((np.searchsorted(ordered, delta, "right") - 0.5) / delta.size)
    points = 0.5 * rng.standard_normal((21, 3))
    work = work_at(problem, points - points.mean(axis=0))

    def plain(x):
        d, curve = pdist(coordinates(x, work)), np.polynomial.Polynomial(problem.data.tiles.basis @ x[-8:])
        ceiling = np.where((delta == delta.max()) & (levels > 0), np.inf, curve(high))
        return np.average((d - np.clip(d, curve(low), ceiling)) ** 2, weights=weights) / np.average(
            d * d, weights=weights
        )

    stress, step = plain(work.x), 1e-6 * rng.standard_normal(work.size) * (work.x != 0)
    assert score_and_relocate(problem.data, work, stress if weighted else 0.0, np.inf)[0] == pytest.approx(
        stress, rel=1e-5
    )
    assert work.gradient @ step == pytest.approx((plain(work.x + step) - plain(work.x - step)) / 2, rel=1e-3)


@numba.jit(**OPTIONS)
def draw(work, step):
    draw_sample(as_pointers(work.sample), step, work.stride // 8, as_pointers(work.random))


@pytest.mark.parametrize("step", [4, 8])
def test_the_surrogate_on_a_sample_is_that_of_the_sampled_pairs(step):
    n, delta = 203, noisy(203)
    problem = prepare(source(delta), Method("ratio"))
    points = 0.5 * np.random.default_rng(6).standard_normal((n, 2))
    work = work_at(problem, points)
    draw(work, step)
    tiles = np.zeros((32, 32), bool)
    with np.errstate(over="ignore"):
        for row in range(26):
            tiles[row, [sampled_column(work.sample.keys, step, row, first) for first in range(0, row + 1, step)]] = True
    kept = squareform(np.kron(tiles.T, np.ones((8, 8), bool))[:n, :n], checks=False)
    assert np.abs(squareform(kept).sum(axis=1) - n / step).max() <= 16

    d = pdist(points)[kept]
    fitted = (problem.data.tiles.basis @ work.x[-8:])[1] * delta[kept] / delta.max()
    stress, _ = score_and_relocate(problem.data, work, 0.0, np.inf)
    assert stress == pytest.approx(np.square(d - fitted).sum() / (d @ d), rel=1e-5)


@pytest.mark.parametrize(("model", "t", "missing"), [("ordinal", 1, 0), ("ordinal", 5, 0), ("ratio", 2, 0.1)])
def test_a_search_that_begins_on_a_sample_ends_as_well_as_one_on_all_pairs(model, t, missing, monkeypatch):
    rng = np.random.default_rng(7)
    points = rng.standard_normal((1030, 8)) / np.arange(1, 9)
    delta = pdist(points[points[:, 0].argsort()])  # in order, so that a sample of the first objects would fail
    delta[rng.random(delta.size) < missing] = np.nan
    problem = prepare(source(delta), Method(model))
    assert starts._tile_step(problem.data, t) > 1
    fits = fit(problem, t, [1, 2, 3])
    np.testing.assert_array_equal(fit(problem, t, [3]).coordinates[0], fits.coordinates[2])
    assert fits.stress[0] == pytest.approx(reference.stress(delta, fits.coordinates[0], model), abs=1e-9)

    monkeypatch.setattr(starts, "_TILE_STEPS", ())
    assert fits.stress.min() < 1.001 * fit(problem, t, [1, 2, 3]).stress.min()


@pytest.mark.parametrize("model", ["ordinal", "interval"])
def test_a_sample_of_noise_does_not_leave_the_curve_flat(model, monkeypatch):
    problem = prepare(source(np.random.default_rng(8).random(600 * 599 // 2)), Method(model))
    assert starts._tile_step(problem.data, 4) > 1
    stress = fit(problem, 4, [0, 1, 2]).stress
    monkeypatch.setattr(starts, "_TILE_STEPS", ())
    np.testing.assert_allclose(stress, fit(problem, 4, [0, 1, 2]).stress, rtol=2e-3)


def test_relocation_brings_back_a_point_from_the_far_side():
    points = np.linspace(-1, 1, 30)[:, None]
    points /= np.sqrt(np.mean(pdist(points) ** 2))
    problem, wrong = prepare(source(pdist(points)), Method("ratio")), points.copy()
    wrong[0] *= -1.1
    work = work_at(problem, wrong)
    score_and_relocate(problem.data, work, 0.0, 0.0)
    assert coordinates(work.x, work)[0, 0] < points[8, 0]


def test_axes_are_principal_and_a_mirror_image_is_stored_as_the_same_map():
    rng = np.random.default_rng(3)
    problem = prepare(source(noisy(4)), Method())
    for points in rng.standard_normal((4, 3)), np.array([[-2.0, 0], [0, 1], [2, 0], [0, -1]]):
        works = [
            work_at(problem, 5 + points @ np.linalg.qr(rng.standard_normal([points.shape[1]] * 2))[0] * sign)
            for sign in (1, -1)
        ]
        for work in works:
            orient(work)
        one, other = (coordinates(work.x, work) for work in works)
        axes, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
        np.testing.assert_allclose(one, other, atol=1e-10)
        np.testing.assert_allclose(np.abs(one), np.abs(axes * lengths), atol=1e-10)


@pytest.mark.parametrize(("n", "t"), [(5, 2), (40, 3), (300, 4)])
def test_classical_scaling_equals_a_full_decomposition(n, t):
    delta, centre = noisy(n, 4, noise=0.05), np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-centre @ squareform(delta) ** 2 @ centre / 2)
    found = classical_scaling(source(delta), t, 0.7, NEVER) * 0.7
    np.testing.assert_allclose(pdist(found), pdist(vectors[:, -t:] * np.sqrt(values[-t:])), atol=1e-5)


def test_pairs_are_sorted_to_the_last_bit():
    rng = np.random.default_rng(4)
    delta = np.r_[0.0, -0.0, 1e-300, 1e300, np.nan, 1 + 1e-10 * rng.random(1220)]
    ranking = rank_pairs(source(rng.permutation(delta)))
    np.testing.assert_array_equal(ranking.delta, np.sort(delta)[:-1])
    ranking = rank_pairs(source(delta))
    np.testing.assert_array_equal(delta[condensed_index(*ranking.objects[:-8].T, 50)], ranking.delta)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e30])
def test_values_are_tied_when_they_agree_to_twelve_digits(unit):
    values = np.array([0, 0, 0.3, 0.1 + 0.2, 2, 2.000000000003, 2.00000000002, 7])
    assert tie_runs(values * unit).tolist() == [[0, 2], [2, 4], [4, 6]]


def test_residuals_by_object_and_by_pair():
    delta, points = noisy(12).round(1), 40 * np.random.default_rng(5).random((12, 2))
    found, d = residuals_of(prepare(source(delta), Method()), points, 100), pdist(points)
    fitted, order = reference.disparities(delta, d, np.ones_like(d)), np.lexsort((d, delta))
    shares = squareform((d - fitted) ** 2).sum(axis=1)
    np.testing.assert_allclose(found.share, shares / shares.sum())
    np.testing.assert_allclose([found.delta, found.distance, found.disparity], [delta[order], d[order], fitted[order]])
