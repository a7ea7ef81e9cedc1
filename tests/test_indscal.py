import numpy as np
import pytest
import reference
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

import mdsflow
from mdsflow.core.condensed import mean_of_raters
from mdsflow.core.types import Dissimilarities, Method
from mdsflow.solver.indscal import Indscal, fit_indscal, prepare_raters

MODELS = [("ordinal", "primary"), ("ordinal", "secondary"), ("interval", "primary"), ("ratio", "primary")]
MODELS += [("spline", "primary")]


def planted(seed, n=14, raters=9, t=3, noise=0.1):
    """Return a map, and the pairs of raters who weigh its axes and scale their answers in their own ways."""
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((n, t))
    points = np.linalg.qr(points - points.mean(axis=0))[0] * np.linspace(1, 0.6, t)  # no axis is thin by chance
    own = np.array([pdist(points * weights) for weights in np.exp(0.5 * rng.standard_normal((raters, t)))])
    return points, own * np.exp(noise * rng.standard_normal(own.shape)) * rng.uniform(0.1, 10, (raters, 1))


def problems_of(stack, n=14, weights=None, **method):
    mean = Dissimilarities(mean_of_raters(stack), tuple(map(str, range(n))), weights)
    return prepare_raters(mean, stack, Method(**method))


def plain_stress(stack, points, weights, *how):
    stresses = [reference.stress(delta, points * own, *how) for delta, own in zip(stack, weights, strict=True)]
    return np.sqrt(np.mean(np.square(stresses)))


@pytest.mark.parametrize(("model", "ties"), MODELS)
def test_stress_is_the_root_mean_square_of_the_raters(model, ties):
    rng = np.random.default_rng(1)
    stack = planted(1)[1]
    stack = np.ceil(stack / stack.max(axis=1, keepdims=True) * 7)  # a rating scale
    stack[rng.random(stack.shape) < 0.15] = np.nan
    stack[2, :13] = np.nan  # this rater lacks the first object
    pair_weights = rng.uniform(0.5, 2, stack.shape[1])
    fits, weights = fit_indscal(problems_of(stack, weights=pair_weights, model=model, ties=ties), 2, range(3))
    for stress, points, own in zip(fits.stress, fits.coordinates, weights, strict=True):
        assert stress == pytest.approx(plain_stress(stack, points, own, model, ties, pair_weights), abs=1e-9)
        assert np.square(own).mean(axis=0) == pytest.approx(1)
        assert np.square(points * own[:, None]).sum(axis=(1, 2)) == pytest.approx(np.square(points).sum())


def test_a_general_optimiser_finds_nothing_lower():
    stack = planted(2, n=8, raters=3, t=2, noise=0.2)[1]
    fits, weights = fit_indscal(problems_of(stack, 8, model="interval"), 2, [0])
    start = np.r_[fits.coordinates[0].ravel(), weights[0].ravel()]
    found = minimize(lambda x: plain_stress(stack, x[:16].reshape(8, 2), x[16:].reshape(3, 2), "interval"), start)
    assert found.fun > fits.stress[0] - 1e-6


@pytest.mark.parametrize("model", ["ordinal", "ratio"])
@pytest.mark.parametrize("seed", range(4))
def test_the_axes_are_recovered_without_rotation(model, seed):
    points, stack = planted(seed)
    fits, _ = fit_indscal(problems_of(stack, model=model), 3, range(4))
    correlations = np.abs(np.corrcoef(points.T, fits.coordinates[fits.stress.argmin()].T)[:3, 3:])
    assert sorted(correlations.argmax(axis=1)) == [0, 1, 2]
    assert correlations.max(axis=1).min() > 0.98


def test_a_start_does_not_depend_on_the_others():
    problems = problems_of(np.round(planted(3)[1]))
    together, weights = fit_indscal(problems, 2, range(4))
    alone, own_weights = fit_indscal(problems, 2, [3])
    assert np.array_equal(together.coordinates[3], alone.coordinates[0])
    assert np.array_equal(weights[3], own_weights[0])


def test_counting_a_rater_twice_is_drawing_them_twice():
    stack = planted(4, raters=5, t=2)[1]
    problems = problems_of(stack, model="ratio")
    fits, weights = fit_indscal(problems, 2, [0])
    counted = Indscal(problems, 2).refit(fits.coordinates[0], weights[0], np.array([2, 0, 1, 1, 1]))
    drawn, _ = fit_indscal(problems_of(stack[[0, 0, 2, 3, 4]], model="ratio"), 2, [0])
    assert counted.stress == pytest.approx(drawn.stress[0], abs=1e-7)


@pytest.mark.parametrize(("model", "smacof"), [("ratio", [0.140455, 0.109035]), ("ordinal", [0.085841, 0.068036])])
def test_helm_reaches_the_stress_of_smacof(shared, tmp_path, model, smacof):
    helm = shared / "data/helm.csv"
    result = mdsflow.run(helm, store=tmp_path, combine="indscal", model=model, dimensions="2-3", select=False)
    assert (result.stress.min("start").round(6) <= smacof).all()
    assert np.sqrt(np.square(result.rater_stress).mean("rater")).values == pytest.approx(result.stress.min("start"))
    lesser_weight = result.rater_weight.sel(dimensions=2).min("component").to_series()
    assert lesser_weight[["CD3", "CD4"]].max() < 0.85 * lesser_weight.filter(like="N").min()


def test_the_mean_gives_each_rater_a_stress_and_no_weights():
    stack = planted(5)[1]
    result = mdsflow.sweep(np.array([squareform(delta) for delta in stack]), 2, 3, select=False)
    points = mdsflow.best(result).to_numpy()
    assert result.stress.min() == pytest.approx(reference.stress(stack.mean(axis=0), points))
    assert result.rater_stress.values[0] == pytest.approx([reference.stress(delta, points) for delta in stack])
    assert "rater_weight" not in result


def test_a_stored_run_is_verified_and_takes_more_starts(cli):
    np.save("stack.npy", [squareform(delta) for delta in planted(6)[1]])
    command = "run", "stack.npy", "--combine", "indscal", "--dimensions", "1-3", "--no-select", "--json", "--starts"
    cli(*command, 2)
    resumed = mdsflow.open_run(cli(*command, 4).json["id"])
    whole = mdsflow.sweep(np.load("stack.npy"), "1-3", 4, combine="indscal", select=False)
    for name in "embedding", "start_rater_weight", "rater_stress", "object_stress":
        assert np.array_equal(resumed[name], whole[name], equal_nan=True)
    assert [line["ok"] for line in cli("verify", "--json").lines] == [True, True]
