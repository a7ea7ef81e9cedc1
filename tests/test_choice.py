"""The recommended dimensionality, its verdict, and the step that follows."""

import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
import table_families
from conftest import PROJECT, labelled, noisy
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr

import mdsflow
from mdsflow.report.methods import Methods
from mdsflow.stats import scree_rules

BRAY = {"distance": "braycurtis"}


def answer(*arguments, **settings):
    attrs = mdsflow.sweep(*arguments, **{"starts": 4, "resamples": 0} | settings).attrs
    return attrs["recommended_dimensions"], attrs["verdict"]


def factors(n, k, variables=30, noise=0.5, seed=0):
    """Return a table with k factors, and noise in every cell."""
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, k)) @ rng.standard_normal((k, variables)) + rng.normal(0, noise, (n, variables))


def real(shared, name):
    return pd.read_csv(shared / "data" / f"{name}.csv", index_col=0)


# Matrices


@pytest.mark.parametrize("t", [1, 2, 3, 4])
@pytest.mark.parametrize(("n", "noise"), [(30, 0), (50, 0.15), (150, 0.25)])
def test_a_matrix_with_noise_on_its_pairs(n, t, noise):
    result = mdsflow.sweep(noisy(n, t, noise=noise), starts=2)
    assert (result.recommended_dimensions, result.verdict, result.plausible_dimensions) == (t, "clear", [t, t])
    assert result.choice_probability.sum() == pytest.approx(1)


@pytest.mark.parametrize("t", [1, 2, 3])
def test_a_matrix_that_was_computed_from_a_table(t):
    assert answer(pdist(factors(60, t))) == (t, "clear")


@pytest.mark.parametrize("decimals", [15, 3])
@pytest.mark.parametrize(("clusters", "size", "spread"), [(2, 15, 0.03), (4, 10, 0.002), (10, 4, 0.01), (5, 6, 0)])
def test_an_exact_fit_ends_the_search(clusters, size, spread, decimals):
    rng = np.random.default_rng(0)
    centres = rng.random((clusters, 2)).repeat(size, axis=0)
    assert answer(pdist(centres + rng.normal(0, spread, centres.shape)).round(decimals), starts=20) == (2, "clear")


@pytest.mark.parametrize("power", [2, 3])
def test_strong_weights(power):
    delta = noisy(40, 2)
    assert answer(delta, weights=delta**-power)[0] == 2


def test_nearest_neighbours_alone():
    points = np.random.default_rng(0).random((100, 2))
    is_near = cdist(points, points).argsort().argsort() <= 10
    assert answer(np.where(is_near | is_near.T, cdist(points, points), np.nan), "1-4")[0] == 2


def test_noise_has_no_structure():
    result = mdsflow.sweep(np.random.default_rng(0).random(435))
    assert (result.recommended_dimensions, result.verdict, result.plausible_dimensions) == (0, "no_structure", [0, 0])
    assert result.held_out_error.min() > 1
    assert result.null_stress.mean("shuffle").values == pytest.approx(result.stress.min("start").values, abs=0.04)
    assert result.permutation_p == (1 + (result.permutation_stress <= result.permutation_observed).sum()) / 100
    with pytest.raises(mdsflow.InputError, match="no map is recommended"):
        mdsflow.best(result)


@pytest.mark.parametrize("model", ["ordinal", "interval"])
def test_wishs_nations_get_a_map_and_no_promise(shared, model):
    result = mdsflow.sweep(real(shared, "wish_similarities"), kind="similarities", model=model)
    assert (result.verdict, result.recommended_dimensions in (2, 3)) == ("uncertain", True)
    assert "The structure is weak" in result.reason


# Tables


@pytest.mark.parametrize("t", [1, 2, 3, 4])
def test_a_table_is_judged_by_its_halves(t):
    result = mdsflow.sweep(factors(50, t), starts=2, distance="euclidean")
    assert (result.recommended_dimensions, result.verdict, result.permutation_null) == (t, "clear", "variables")
    assert result.half_replication.sel(dimensions=t) > 0.8 > result.half_replication.sel(dimensions=t + 1)
    assert "splitting the variables into halves" in Methods(result).paragraph(int(result.dimensions[0]))


def test_tables_of_noise_are_refused():
    cases = [case for case in table_families.structureless(table_families.UNSEEN, 7) if len(case.table) <= 25]
    verdicts = [answer(case.table, "1-2", starts=1, distance=case.distance)[1] for case in cases]
    assert verdicts.count("no_structure") >= len(cases) - 1
    assert "clear" not in verdicts


def test_the_null_of_a_table_shuffles_within_variables():
    result = mdsflow.sweep(np.random.default_rng(1).poisson(5, (40, 50)), **BRAY)
    assert result.verdict == "no_structure"
    assert result.null_stress.mean("shuffle").values == pytest.approx(result.stress.min("start").values, abs=0.03)
    assert "permutations within each variable" in Methods(result).paragraph(int(result.dimensions[0]))


@pytest.mark.parametrize("variables", [2, 3, 5])
def test_a_few_independent_variables_are_as_many_dimensions(variables):
    assert answer(np.random.default_rng(0).random((40, variables)), distance="euclidean") == (variables, "clear")


@pytest.mark.parametrize("variables", [6, 8, 12, 20])
def test_two_factors_behind_a_few_variables(variables):
    assert answer(factors(60, 2, variables, noise=0.2), distance="euclidean")[0] == 2


@pytest.mark.parametrize(
    ("name", "settings", "answers"),
    [("dune", BRAY, {2}), ("mite", BRAY, {1, 2}), ("ekman", {}, {2}), ("eurodist", {}, {2}), ("kinship", {}, {3, 4})],
)
def test_real_data_get_one_answer_whatever_the_seed_and_the_length_of_the_sweep(shared, name, settings, answers):
    short, long = (answer(real(shared, name), range(1, most + 1), seed=most, **settings) for most in (6, 10))
    assert short[0] == long[0]
    assert short[0] in answers
    assert "diminishing_returns" not in (short[1], long[1]) or name == "kinship"


# The promise of `clear`


@pytest.mark.parametrize("as_table", [False, True])
@pytest.mark.parametrize(
    ("t", "dimensions", "expected"),
    [
        (3, [2, 3, 4], (3, "clear")),
        (2, [2, 3, 4], (2, "uncertain")),
        (3, [2, 3, 5], (3, "uncertain")),
        (4, [1, 2], (2, "beyond_sweep")),
        (3, [2], (2, "fixed")),
    ],
)
def test_clear_needs_both_neighbours(as_table, t, dimensions, expected):
    data, settings = (factors(50, t), {"distance": "euclidean"}) if as_table else (noisy(50, t), {})
    result = mdsflow.sweep(data, dimensions, 2, **settings)
    assert (result.recommended_dimensions, result.verdict) == expected
    fewest, most = result.plausible_dimensions
    assert fewest <= result.recommended_dimensions <= most
    assert ("fixed in advance" in Methods(result).paragraph(int(result.dimensions[0]))) == (result.verdict == "fixed")


def test_too_few_pairs_for_the_next_dimensionality_is_never_clear():
    result = mdsflow.sweep(noisy(10, 2, noise=0.03))
    assert (result.recommended_dimensions, result.verdict, result.plausible_dimensions) == (2, "uncertain", [2, 3])
    assert ["too few pairs to fix" in Methods(result).paragraph(t) for t in (2, 3)] == [False, True]
    assert "too few pairs to judge more dimensions, so no probability rules them out" in result.reason


@pytest.mark.parametrize("rule", ["evidence", "threshold"])
def test_a_probable_answer_that_is_uncertain_says_why(rule):
    table = factors(30, 1, noise=2.5, seed=2)
    result = mdsflow.sweep(table, "1-2", 1, distance="euclidean", resamples=0, rule=rule, threshold=0.9)
    assert (result.verdict, result.choice_probability.max() > 0.95) == ("uncertain", True)
    assert "a further dimension could hide in the noise, whatever the probabilities say" in result.reason


def test_too_few_objects_fall_back_on_the_scree():
    result = mdsflow.sweep([6, 6, 2.5, 9.5, 7.5, 3.5], model="ratio")
    assert (result.recommended_dimensions, result.verdict) == (2, "too_few_objects")
    assert "the scree decides" in result.reason


def test_a_stress_of_zero_from_too_few_objects_is_called_meaningless():
    result = mdsflow.sweep(np.random.default_rng(3).random(10))
    assert result.stress.sel(dimensions=result.considered_dimensions).min() < 0.01
    assert "meaningless" in result.reason


def test_without_select_there_is_no_answer():
    result = mdsflow.sweep(noisy(), select=False)
    assert not {"recommended_dimensions", "verdict", "held_out_error"} & {*result.attrs, *result}


def test_a_familiar_rule_can_decide_but_cannot_promise():
    delta = noisy(40, 4)
    result = mdsflow.sweep(delta, rule="threshold", threshold=0.25)
    assert result.recommended_dimensions == result.dimensions[result.stress.min("start") < 0.25][0] < 4
    assert (result.rule_choice.sel(rule="evidence"), result.verdict) == (4, "uncertain")
    assert answer(delta, rule="threshold", threshold=0.001) == (6, "beyond_sweep")


def test_the_familiar_rules():
    stress = np.array([0.5, 0.22, 0.15, 0.12, 0.11])
    assert scree_rules.elbow(np.arange(1, 6), stress) == 1
    assert (scree_rules.step(stress), scree_rules.threshold(stress, 0.13)) == (2, 3)


@pytest.mark.parametrize("model", ["ordinal", "ratio"])
def test_the_sentence_describes_the_delivered_map(model):
    delta = noisy(40, 2) ** 4  # which the ratio model fits badly
    result = mdsflow.sweep(delta, starts=4, model=model)
    points = mdsflow.best(result)
    assert f"stress of {mdsflow.stress(delta, points, model):.4f}" in result.reason
    assert f" {int(100 * spearmanr(delta, pdist(points)).statistic ** 2)}% " in result.reason


def test_starts_with_the_same_map_are_counted_by_procrustes():
    result = mdsflow.sweep(noisy(30, 5), 2, 40, select=False).sel(dimensions=2)
    maps = result.embedding.to_numpy()
    assert 1 < result.same_map == sum(procrustes(maps[result.best_start], points)[2] < 0.05**2 for points in maps) < 40


# The next step


def two_depths():
    """Return one community, sequenced at two depths."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(60))
    return pd.DataFrame([rng.multinomial(depth, shares) for depth in (2000, 20_000) * 15]).rename(index="s{}".format)


def with_an_outlier():
    points = np.random.default_rng(0).random((30, 2))
    points[0] = 1e6
    return labelled(pdist(points), ["far, far", *(f"o{place}" for place in range(29))])


def separate_groups():
    return labelled(np.where(pdist(np.arange(24)[:, None] % 2) > 0, 5, noisy(24, 6)))


@pytest.mark.parametrize(
    ("data", "flags", "verdict", "step", "then"),
    [
        (labelled(noisy(30)), [], "clear", "export", None),
        (labelled(noisy(30)), ["--dimensions", "2"], "fixed", "export", None),
        (labelled(noisy(5)), [], "too_few_objects", "export", None),
        (labelled(np.random.default_rng(0).random(435)), [], "no_structure", "--dimensions 2", None),
        (labelled(noisy(40, 4)), ["--dimensions", "1-2"], "beyond_sweep", "--dimensions 1-6", 4),
        (labelled(noisy(40, 2)), ["--dimensions", "2-3"], "uncertain", "--dimensions 1-3", 2),
        (labelled(noisy(40, 2)), ["--starts", "1"], "clear", "--starts 20", 2),
        (labelled(2 - noisy(30)), [], None, "--kind similarities", 2),
        (with_an_outlier(), ["--exclude", "o1"], "degenerate", "--exclude o1 --exclude 'far, far'", 2),
        (separate_groups(), [], "degenerate", "--model ratio", 1),
        (two_depths(), ["--distance", "braycurtis"], None, "--transform proportions", 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_verdict_ends_in_a_step_that_works(cli, data, flags, verdict, step, then):
    data.to_csv("my data.csv")
    done = cli("run", "my data.csv", "--store", "my store", *flags)
    shown = cli("show", "my data", "--store", "my store", "--json").json
    assert verdict in (None, shown["verdict"])
    page = html.unescape(Path(shown["report"]).read_text("utf-8"))
    texts = done.out, cli("show", "my data", "--store", "my store").out, page
    assert ("--starts" in done.out) == ("--starts" in flags)
    for command in {re.search(r"(?:  |<code>)mdsflow ([^<\n]*)", text)[1] for text in texts}:
        assert step in command
        after = cli(*shlex.split(command), "--json").json
        assert after.get("recommended_dimensions") == then


def test_an_axis_that_follows_the_totals_is_named():
    reason = mdsflow.sweep(two_depths(), starts=4, **BRAY).reason
    assert "Axis 1 follows the objects' totals" in reason
    assert "`transform: proportions`" in reason
    survey = pd.read_csv(PROJECT / "configs/data/survey.csv", index_col=0)
    assert "totals" not in mdsflow.sweep(survey, starts=4, **BRAY).reason


@pytest.mark.parametrize("name", ["ekman", "wish"])
def test_similarities_read_as_dissimilarities_are_noticed(shared, name):
    values = real(shared, f"{name}_similarities")
    assert "`kind: similarities`" in mdsflow.sweep(values, starts=2, diagonal=True).reason
    assert "similarities" not in mdsflow.sweep(values, starts=2, kind="similarities").reason


def test_no_starts_are_advised_for_a_dimensionality_that_is_not_used(cli, shared):
    assert "--starts" not in cli("run", shared / "data/eurodist.csv").out
    assert answer(reference.real_data("eurodist"))[0] == 2
