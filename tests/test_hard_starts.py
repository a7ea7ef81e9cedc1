"""Sparse pairs and uneven weights, on which ordinary starts end with the map folded."""

import numpy as np
import pytest
import reference
from hard_starts import MODELS, are_neighbours, as_good_as_the_truth, measured, neighbours_only, problem_of, recovery
from scipy.spatial.distance import cdist, pdist, squareform

import mdsflow
from mdsflow.solver.problem import evaluate, fit
from mdsflow.solver.shortest_paths import landmark_map
from mdsflow.solver.starts import run_starts
from mdsflow.solver.state import workspace_for
from mdsflow.solver.stopping import NEVER


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("noise", [0, 0.05])
def test_nearest_neighbours_give_the_true_map_in_nine_cases_of_ten(model, noise):
    rng = np.random.default_rng(0)
    recovered = 0
    for case, n in enumerate([100, 100, 100, 100, 150, 150, 200, 200, 300, 500]):
        truth = rng.random((n, 2 + case % 2))
        delta = neighbours_only(truth, rng.integers(8, 21), rng, noise)
        recovered += recovery(problem_of(delta, model), truth) > 0.99
    assert recovered >= 9


def test_exact_paths_place_objects_far_beyond_the_landmarks_exactly():
    points = np.random.default_rng(0).standard_normal((200, 2))
    points[30:] *= 10
    found = landmark_map(cdist(points, points[:30]), np.arange(30), 2, seed=0, start=0, stop=NEVER)
    ratios = pdist(found) / pdist(points)
    np.testing.assert_allclose(ratios, ratios.mean(), rtol=1e-4)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7])
def test_every_start_copes_when_the_far_pairs_are_missing(share):
    rng = np.random.default_rng(1)
    truth = rng.random((150, 2))
    delta = measured(truth, rng)
    delta[delta > np.quantile(delta, share)] = np.nan
    problem = problem_of(delta)
    assert min(recovery(problem, truth, [start]) for start in range(5)) > 0.99


@pytest.mark.parametrize("distort", [np.sqrt, lambda d: d**3, lambda d: 5 + d, np.exp])
def test_neighbours_may_be_any_monotone_function_of_distance(distort):
    rng = np.random.default_rng(2)
    truth = rng.standard_normal((200, 2))
    assert recovery(problem_of(distort(neighbours_only(truth, 10, rng))), truth) > 0.99


@pytest.mark.parametrize("model", ["ordinal", "ratio"])
def test_neighbours_in_clusters_with_duplicates(model):
    rng = np.random.default_rng(3)
    truth = np.repeat([[0, 0], [4, 0], [2, 3.5]], 70, axis=0) + rng.standard_normal((210, 2))
    truth = np.vstack([truth, truth[::10]])
    assert recovery(problem_of(neighbours_only(truth, 15, rng), model), truth) > 0.99


@pytest.mark.parametrize("power", [0, 2])
def test_zero_weights_hide_the_far_pairs_whatever_their_values(power):
    rng = np.random.default_rng(4)
    truth = rng.random((150, 2))
    near = are_neighbours(truth, 10)
    delta = np.where(near, measured(truth, rng), 1e-3)
    assert recovery(problem_of(delta, weights=np.where(near, delta**-power, 0)), truth) > 0.99


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("power", [2, 3])
def test_under_strong_weights_most_starts_do_as_well_as_the_true_map(model, power):
    assert as_good_as_the_truth(model, power, np.random.default_rng(5), 10).mean() >= 0.9


@pytest.mark.parametrize("weighted", [False, True])
def test_no_start_is_worse_than_the_ordinary_search_on_pairs_missing_at_random(weighted):
    rng = np.random.default_rng(6)
    delta = measured(rng.random((60, 4)), rng, 0.2)
    delta[rng.random(delta.size) < 0.7] = np.nan
    problem = problem_of(delta, weights=np.exp(2 * rng.standard_normal(delta.size)) if weighted else None)
    ordinary = run_starts(problem.data, workspace_for(problem.data, 2, NEVER), problem.method, range(1, 9), 1)
    assert (fit(problem, 2, range(1, 9), attempts=1).stress <= ordinary.stress).all()


def test_a_start_does_not_depend_on_the_others():
    rng = np.random.default_rng(7)
    delta = neighbours_only(rng.random((100, 3)), 8, rng)
    problem = problem_of(delta, weights=np.nan_to_num(delta**-2))
    together = fit(problem, 2, [3, 0, 1])
    for row, start in enumerate(together.start):
        np.testing.assert_array_equal(fit(problem, 2, [start]).coordinates[0], together.coordinates[row])


def test_start_zero_begins_at_the_users_map_and_only_improves_it():
    rng = np.random.default_rng(8)
    truth = rng.random((150, 2))
    delta = neighbours_only(truth, 10, rng)
    folded = np.abs(truth - [0.5, 0])
    for initial, is_recovered in (truth + 0.02 * rng.standard_normal(truth.shape), True), (folded, False):
        problem = problem_of(delta, initial=initial)
        assert fit(problem, 2, [0]).stress[0] <= evaluate(problem, initial)[0]
        assert (recovery(problem, truth, [0]) > 0.99) == is_recovered


@pytest.mark.parametrize("model", MODELS)
def test_a_fold_may_cut_the_graph_into_parts(model):
    rng = np.random.default_rng(9)
    truth = np.vstack([rng.random((40, 2)), 10 + rng.random((40, 2)), [[50, 50]]])
    delta = measured(truth, rng)
    delta[delta > 0.5] = np.nan
    fits = fit(problem_of(delta, model), 2, range(3))
    assert np.isfinite(fits.coordinates).all()
    assert fits.stress.min() <= reference.stress(delta, truth, model, "primary", None)


@pytest.mark.parametrize("t", [2, 3])
def test_the_dimensionality_of_neighbours_is_found(t):
    rng = np.random.default_rng(10)
    delta = neighbours_only(rng.random((125, t)), 12, rng)
    result = mdsflow.sweep(squareform(delta), dimensions=[1, 2, 3, 4], starts=2)
    assert result.attrs["recommended_dimensions"] == t
