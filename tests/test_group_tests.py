"""PERMANOVA, the dispersion test, ANOSIM and SIMPER, against vegan and against their definitions."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import labelled
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import mdsflow
from mdsflow.config.settings import Input
from mdsflow.distances.convert import source_of
from mdsflow.inputs.arrays import snapshot_of, table_of
from mdsflow.inputs.metadata import covariates_of
from mdsflow.results import group_tests
from mdsflow.results import tables as result_tables
from mdsflow.results.group_tests import require_testable, with_group_tests
from mdsflow.stats import permuted_sums
from mdsflow.stats.anosim import anosim
from mdsflow.stats.design import parse_terms
from mdsflow.stats.dispersion import dispersion, spatial_median
from mdsflow.stats.permanova import permanova
from mdsflow.stats.permutations import Permutations, holm, permuted_objects


def survey(n=36, seed=0):
    """Return counts, their Bray-Curtis matrix, and an unbalanced design with a plot nested in each `a`."""
    rng = np.random.default_rng(seed)
    labels = [f"o{place}" for place in range(n)]
    design = pd.DataFrame(
        {
            "a": rng.choice(list("pqr"), n),
            "b": rng.choice(list("uv"), n),
            "block": rng.choice(list("ijkl"), n),
            "x": rng.normal(size=n),
            "year": rng.integers(2001, 2009, n),
        },
        labels,
    )
    design["plot"] = design["a"] + rng.choice(list("12"), n)
    design["twice"] = 2 * design["x"] + 1
    counts = pd.DataFrame(rng.poisson(rng.gamma(1, 4, (n, 8))), labels, [f"s{j}" for j in range(8)])
    return counts, labelled(pdist(counts, "braycurtis"), labels), design


def stored(counts, design, terms, strata=None, **reading):
    table = table_of(counts)
    source = source_of(table, Input(path="", distance="braycurtis", **reading))
    covariates = covariates_of(design, table.labels, None, strata)
    return with_group_tests(xr.Dataset(attrs={"seed": 0}), source, table, covariates, terms, "terms", 99)


@pytest.mark.parametrize("form", ["file", "shuffled"])
def test_dune_matches_vegans_published_values(shared, form):
    counts = pd.read_csv(shared / "data/dune.csv", index_col=0)
    matrix = mdsflow.read(shared / "data/dune.csv", distance="braycurtis")
    sites = shared / "data/dune_env.csv"
    if form == "shuffled":
        sites = pd.read_csv(sites, index_col=0).sample(frac=1, random_state=1)

    table = mdsflow.permanova(matrix, sites, ["Management", "A1", "Management:A1"])
    assert table.index.tolist() == ["Management", "A1", "Management:A1", "Residual", "Total"]
    assert table.columns.tolist() == ["df", "ss", "r2", "F", "p"]
    assert table["df"].tolist() == [3, 1, 3, 12, 19]
    assert_allclose(table["F"][:3], [3.26288, 2.93867, 1.30902], atol=1e-5)
    assert_allclose(table["r2"][:3], [0.341611, 0.102556, 0.137049], atol=1e-6)
    assert table["ss"]["Total"] == pytest.approx(4.299022, abs=1e-6)
    margin = mdsflow.permanova(matrix, sites, ["Management", "A1"], by="margin")
    assert_allclose(margin["F"][:2], [2.48276, 2.76762], atol=1e-5)
    assert mdsflow.dispersion(matrix, sites, "Management")["F"] == pytest.approx(1.95064, abs=1e-5)
    assert mdsflow.anosim(matrix, sites, "Management")["R"] == pytest.approx(0.257871, abs=1e-6)
    leading = mdsflow.simper(counts, sites, "Management").query("first == 'BF' and second == 'SF'").iloc[0]
    assert (leading["variable"], round(leading["contribution"], 6)) == ("Agrostol", 0.061374)


def test_moving_pictures_matches_vegans_published_values(shared):
    path = shared / "formats/biom_convert_feature-table.tsv"
    matrix = mdsflow.read(path, distance="braycurtis", transform="proportions")
    table = mdsflow.permanova(matrix, shared / "formats/moving_pictures_metadata.tsv", "body-site + subject", "margin")
    assert_allclose(table["F"][:2], [7.97826, 3.39593], atol=1e-5)


MODELS = [
    ("a", "terms", None),
    ("b", "terms", "block"),
    ("a * b + x", "terms", None),
    ("a / plot + year", "terms", "block"),
    ("a:x + b", "terms", None),
    ("x * year * b", "terms", None),
    ("x + twice + plot + a + b", "terms", None),
    ("a + b + x + year", "margin", "block"),
    ("a * b + x", "margin", None),
    ("a + plot + x", "margin", None),
]


def test_random_designs_match_vegan_under_the_same_permutations(r, tmp_path):
    code = [f'setwd("{tmp_path}")']
    ours = []
    for seed, (formula, by, strata) in enumerate(MODELS):
        _, matrix, design = survey(seed=seed)
        design = design.mask(np.random.default_rng(seed).random(design.shape) < 0.03)
        table = mdsflow.permanova(matrix, design.sample(frac=1, random_state=0), formula, by, strata, 99, seed)
        ours.append(table[table["df"] > 0])

        names = {name for term in parse_terms([formula], design.columns) for name in term} | {strata} - {None}
        complete = design[sorted(names)].dropna()
        assert table.attrs["objects"] == len(complete)
        plan = Permutations(strata and complete[strata].to_numpy(str), 99, seed)
        np.savetxt(tmp_path / f"p{seed}", np.vstack(list(permuted_objects(len(complete), plan)))[1:] + 1, "%d")
        complete.to_csv(tmp_path / f"e{seed}")
        matrix.loc[complete.index, complete.index].to_csv(tmp_path / f"d{seed}")
        code.append(f"fit({seed}, d ~ {formula}, '{by}')")
    fit = """fit <- function(k, formula, by) {
        d <<- as.dist(read.csv(paste0("d", k), row.names = 1))
        e <- read.csv(paste0("e", k), row.names = 1)
        a <- adonis2(formula, e, by = by, permutations = as.matrix(read.table(paste0("p", k))))
        a <- as.matrix(a[a$Df > 0, ]); a[is.na(a)] <- NaN; cat(t(a), "") }"""
    (tmp_path / "fits.R").write_text("\n".join([fit, *code]))
    assert_allclose(pd.concat(ours), r(f'source("{tmp_path}/fits.R")').reshape(-1, 5), rtol=1e-7)


def test_the_other_tests_match_vegan(r, tmp_path):
    counts, matrix, design = survey(seed=3)
    design.loc[["o2", "o9"], "a"] = None
    complete = design.dropna()
    counts.loc[complete.index].to_csv(tmp_path / "x")
    complete.to_csv(tmp_path / "e")
    theirs = r(
        f'setwd("{tmp_path}"); x <- read.csv("x", row.names=1); g <- read.csv("e")$a; d <- vegdist(x); set.seed(1);'
        "b <- betadisper(d, g); t <- permutest(b, permutations=1999)$tab; s <- anosim(d, g, 1999);"
        'k <- g != "p"; a <- adonis2(vegdist(x[k, ]) ~ g[k], permutations=0);'
        "m <- simper(x[k, ], g[k], permutations=0)[[1]];"
        "cat(t$F[1], b$group.distances, t[1, 6], s$signif, s$statistic, a$F[1], a$R2[1], m$average, m$sd)"
    )
    spread = mdsflow.dispersion(matrix, design, "a", permutations=1999)
    ranks = mdsflow.anosim(matrix, design, "a", permutations=1999)
    pair = mdsflow.pairwise_permanova(matrix, design, "a").iloc[-1]
    parts = mdsflow.simper(counts, design, "a").query("first == 'q'").sort_values("variable")
    # vegan stops short of the medians, and draws other permutations.
    assert_allclose([spread["F"], *spread.attrs["mean_distance"].values()], theirs[:4], rtol=1e-3)
    assert_allclose([spread["p"], ranks["p"]], theirs[4:6], atol=0.05)
    assert_allclose([ranks["R"], pair["F"], pair["r2"], *parts["contribution"], *parts["sd"]], theirs[6:])


def test_every_way_of_summing_agrees_with_the_definition():
    rng = np.random.default_rng(0)
    n = 230  # more than one strip
    square = rng.normal(size=(n, n))
    square += square.T
    orders = list(permuted_objects(n, Permutations(draws=3)))
    permuted = [square[np.ix_(order, order)] for order in np.vstack(orders)]
    for width in 3, 120:
        model = np.linalg.qr(rng.normal(size=(n, width)))[0]
        parts = [model[:, 1:], model]
        expected = [[np.trace(part.T @ matrix @ part) for part in parts] for matrix in permuted]
        assert_allclose(permuted_sums.projected_traces(square, model, parts, orders), expected)
    codes = rng.permutation(np.repeat(np.arange(32), [100, 70, 1, 3, *[2] * 28]))
    weights = rng.random(32)
    expected = [(matrix * (codes[:, None] == codes) * weights[codes]).sum() for matrix in permuted]
    assert_allclose(permuted_sums.within_group_sums(square, codes, weights, orders), expected)


def test_under_the_null_p_is_below_5_percent_in_5_percent_of_cases():
    rng = np.random.default_rng(0)
    group = np.arange(24) % 3
    subject = np.repeat(np.arange(12), [1, 2, 3] * 4)
    variables = {"group": group, "x": rng.normal(size=24), "arm": subject % 2, "sex": subject // 6}
    trials = 400
    p = []
    for seed in range(trials):
        free = Permutations(None, 39, seed)
        nested = free._replace(strata=subject)
        points = rng.normal(size=(24, 3))
        delta = squareform(pdist(points))
        repeated = points + 2 * rng.normal(size=(12, 3))[subject]
        alike = squareform(pdist(repeated))
        by_sex = squareform(pdist(repeated + 5 * variables["sex"][:, None]))
        tests = [
            *permanova(delta, [("group",), ("x",)], variables, "margin", free).tests.values(),
            anosim(delta, group, free),
            permanova(alike, [("group",)], variables, "terms", nested).tests["group",],
            permanova(alike, [("arm",)], variables, "terms", nested).tests["arm",],
            permanova(by_sex, [("arm",), ("sex",)], variables, "margin", nested).tests["arm",],
            anosim(alike, variables["arm"], nested),
        ]
        p.append([test.p for test in tests])
    share = (np.array(p) <= 0.05).mean(axis=0)
    assert_allclose(share, 0.05, atol=3 * np.sqrt(0.05 * 0.95 / trials))


def test_the_dispersion_test_holds_its_level_and_finds_unequal_spread():
    rng = np.random.default_rng(0)
    group = np.arange(40) % 2
    clouds = rng.normal(size=(200, 40, 2))
    p = [dispersion(squareform(pdist(cloud)), group, Permutations(None, 39, k)).p for k, cloud in enumerate(clouds)]
    assert 0.01 <= np.mean(np.array(p) <= 0.05) <= 0.09
    wider = squareform(pdist(clouds[0] * (1 + 3 * group[:, None])))
    assert dispersion(wider, group, Permutations()).p == 0.001
    assert dispersion(wider, group, Permutations(np.arange(40) % 20)).p < 0.005


def test_differences_between_strata_are_not_taken_for_unequal_dispersion():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(16), [1, 2, 3, 4] * 4)
    p = []
    for seed in range(200):
        delta = squareform(pdist(rng.normal(size=(40, 3)) + 2 * rng.normal(size=(16, 3))[subject]))
        p.append(dispersion(delta, rng.permutation(np.arange(40) % 3), Permutations(subject, 39, seed)).p)
    assert np.mean(np.array(p) <= 0.05) <= 0.07  # permuting residuals gives about 0.17


def test_a_term_that_is_constant_within_strata_is_tested_between_them(caplog):
    subject = np.repeat(np.arange(6), 3)
    design = pd.DataFrame({"subject": subject, "arm": np.where(subject < 3, "a", "b"), "time": np.tile([0, 1, 2], 6)})
    points = np.random.default_rng(0).normal(size=(18, 2)) + 9 * (subject < 3)[:, None]
    delta = pdist(points)
    exact = 2 / 20  # of the ways to deal six subjects to two arms, two part them as well
    for terms in "arm", "arm * time", "arm / subject":
        table = mdsflow.permanova(delta, design, terms, strata="subject")
        assert table["p"]["arm"] == pytest.approx(exact, abs=0.03)
    assert np.isnan(table["p"]["arm:subject"])
    assert mdsflow.anosim(delta, design, "arm", "subject")["p"] == pytest.approx(exact, abs=0.03)
    assert mdsflow.pairwise_permanova(delta, design, "arm", "subject")["p"][0] == pytest.approx(exact, abs=0.03)
    assert '"arm" is constant within each "subject", so its p comes from permuting whole strata' in caplog.text
    for test in mdsflow.anosim, mdsflow.dispersion, mdsflow.pairwise_permanova:
        assert np.isnan(test(delta, design, "subject", "subject")["p"]).all()


def test_ties_count_however_large_f_is():
    points = np.array([0, 1e-4, 3e-4, 1, 1.0002, 1.0003])[:, None]
    design = pd.DataFrame({"g": list("aaabbb")})
    share = np.mean([set(order[:3]) in ({0, 1, 2}, {3, 4, 5}) for order in permutations(range(6))])
    for delta in pdist(points), pdist(points.round()):
        table = mdsflow.permanova(delta, design, "g", permutations=9999)
        assert table["p"]["g"] == pytest.approx(share, abs=0.01)


def test_units_do_not_matter():
    _, matrix, design = survey()
    other = design.assign(x=design["x"] * 1e-9, year=design["year"] * 3e7 + 1e12)
    for test, what, columns in (mdsflow.permanova, "a * x + year", ["r2", "F", "p"]), (mdsflow.dispersion, "a", "F"):
        assert_allclose(test(matrix * 1e-9, other, what)[columns], test(matrix, design, what)[columns], rtol=1e-7)


def test_a_spatial_median_may_be_one_of_the_points():
    assert_allclose(spatial_median(np.array([[0.0, 0], [5, 1], [-5, 2]])), [0, 0], atol=1e-7)
    assert_allclose(spatial_median(np.array([[-1.0, 0], [1, 0], [0, 9]])), [0, 3**-0.5], atol=1e-7)


def test_levels_that_are_numbers_stand_in_numeric_order():
    _, matrix, design = survey()
    table = mdsflow.pairwise_permanova(matrix, design.assign(dose=["10", "2", "0.5"] * 12), "dose")
    assert (table["first"] + "-" + table["second"]).tolist() == ["0.5-2", "0.5-10", "2-10"]


def test_holm_matches_a_worked_example():
    assert_allclose(holm(np.array([0.04, 0.01, np.nan, 0.03, 0.6])), [0.09, 0.04, np.nan, 0.09, 0.6])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["a*b"], ["a", "b", "a|b"]),
        (["a:b", "b : a", "A"], ["a", "a|b"]),
        (["a/b/body-site"], ["a", "a|b", "a|b|body-site"]),
        (["C:N ratio", "mg/l*a"], ["C:N ratio", "mg/l", "a", "mg/l|a"]),
        (["a:C:N ratio + b"], ["b", "a|C:N ratio"]),
    ],
)
def test_terms_are_names(texts, expected):
    terms = parse_terms(texts, ["a", "b", "body-site", "C:N ratio", "mg/l"])
    assert ["|".join(term) for term in terms] == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"terms": "blok"}, "Did you mean `block`"),
        ({"terms": "a:log(x)"}, r'"log\(x\)" in the term'),
        ({"terms": "a +"}, "not a column"),
        ({"terms": []}, "is empty"),
        ({"terms": "a*b*block*x*year*plot*twice*name"}, "more than 127 terms"),
        ({"terms": "name"}, "all 35 degrees of freedom"),
        ({"terms": "same"}, "nothing varies"),
        ({"terms": "empty"}, "every object lacks"),
        ({"terms": "a", "by": "margins"}, "Did you mean `margin`"),
        ({"terms": "a", "strata": "nope"}, "not a column"),
        ({"terms": "a", "permutations": 0}, "permutations"),
        ({"terms": "a", "seed": -1}, "seed"),
    ],
)
def test_what_cannot_be_tested_is_refused(arguments, message):
    _, matrix, design = survey()
    with pytest.raises(mdsflow.InputError, match=message):
        mdsflow.permanova(matrix, design.assign(name=design.index, same=1.5, empty=np.nan), **arguments)


def test_missing_pairs_are_refused_unless_their_object_is_left_out():
    _, matrix, design = survey()
    matrix.loc["o1", "o4"] = matrix.loc["o4", "o1"] = np.nan
    with pytest.raises(mdsflow.InputError, match='lack 1 of 630, such as that between "o1" and "o4"'):
        mdsflow.permanova(matrix, design, "a")
    assert 'leave out 1 of 36 objects, for lack of a value of "a": "o4"' in "".join(
        mdsflow.permanova(matrix, design.drop("o4"), "a").attrs["remarks"]
    )
    source = source_of(snapshot_of(matrix, Input(path="")).parsed, Input(path=""))
    covariates = covariates_of(design, source.labels, None, None)
    result = with_group_tests(xr.Dataset(attrs={"seed": 0}), source, None, covariates, ["a"], "terms", 99)
    assert result_tables.tests_tables(result) == {}
    assert "need every dissimilarity" in result.attrs["test_remarks"][0]


def test_a_default_index_is_never_taken_for_labels():
    _, matrix, design = survey()
    expected = mdsflow.permanova(matrix, design, "a")
    in_a_column = design.reset_index().sample(frac=1, random_state=0).reset_index(drop=True)
    pd.testing.assert_frame_equal(mdsflow.permanova(matrix, in_a_column, "a"), expected)
    pd.testing.assert_frame_equal(mdsflow.permanova(matrix.to_numpy(), design.reset_index(drop=True), "a"), expected)
    with pytest.raises(mdsflow.InputError, match="no labels"):
        mdsflow.permanova(matrix, design.reset_index(drop=True), "a")


def test_a_run_stores_what_the_functions_give():
    counts, _, design = survey()
    result = stored(counts, design, ["a * x"], "block", transform=("sqrt",))
    xr.testing.assert_identical(result, stored(counts, design, ["a * x"], "block", transform=("sqrt",)))
    tables = result_tables.tests_tables(result)
    matrix = labelled(pdist(np.sqrt(counts), "braycurtis"), list(counts.index))
    same = {"strata": "block", "permutations": 99}
    assert_allclose(tables["permanova"].set_index("term"), mdsflow.permanova(matrix, design, "a * x", **same))
    pd.testing.assert_frame_equal(
        tables["pairwise"].iloc[:, 1:], mdsflow.pairwise_permanova(matrix, design, "a", **same)
    )
    pd.testing.assert_frame_equal(tables["simper"].iloc[:, 1:], mdsflow.simper(np.sqrt(counts), design, "a"))
    assert_allclose(tables["dispersion"].set_index("term").loc["a"], mdsflow.dispersion(matrix, design, "a", **same))
    assert_allclose(tables["anosim"].set_index("term").loc["a"], mdsflow.anosim(matrix, design, "a", **same))


@pytest.mark.parametrize("strata", [None, "block", "g"])
@pytest.mark.parametrize(
    ("cells", "remark"),
    [
        (["k"] * 36, "nothing varies"),
        ([f"k{place}" for place in range(36)], "degrees of freedom"),
        ([None] * 36, "every object lacks"),
        (["k", *[None] * 35], "only one object"),
        (["k", "l", "l", *[None] * 33], "has no test"),
        (["k", "l", *["m"] * 34], "leaves out the levels with one object"),
        ([f"k{place % 33}" for place in range(36)], "at most 30 in pairs"),
    ],
)
def test_an_awkward_category_does_not_fail_a_run(cells, remark, strata):
    counts, _, design = survey()
    assert remark in " ".join(stored(counts, design.assign(g=cells), ["g"], strata).attrs["test_remarks"])


def test_a_large_run_is_tested_on_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(group_tests, "MOST_OBJECTS", 60)
    monkeypatch.setattr(group_tests, "MOST_OBJECTS_FOR_DISPERSION", 40)
    monkeypatch.setattr(group_tests, "_MOST_SIMPER_DIFFERENCES", 100)
    counts, _, design = survey(200)
    design = design.assign(pair=np.arange(200) // 2, when=["before", "after"] * 100)
    result = stored(counts, design, ["when"], "pair")
    assert result["permanova_df"].values.tolist() == [1, 58, 59]
    assert result["spread_objects"].values.tolist() == [20, 20]  # the pairs stay whole
    assert result.attrs["test_remarks"] == [
        "The tests use a random sample of 60 objects.",
        "The dispersion test uses a random sample of 40 objects.",
        'SIMPER uses a random sample of at most 10 objects of each level of "when".',
    ]


def test_tests_need_metadata():
    with pytest.raises(mdsflow.InputError, match="needs metadata"):
        require_testable(None, ["a"], "terms")


def test_a_level_with_one_object_is_no_sign_of_unequal_dispersion():
    delta = labelled(pdist(np.random.default_rng(0).normal(size=(21, 20))))
    design = pd.DataFrame({"group": ["lone", *"ab" * 10]}, delta.index)
    found = mdsflow.dispersion(delta, design, "group")
    pd.testing.assert_series_equal(found, mdsflow.dispersion(delta.iloc[1:, 1:], design[1:], "group"))
    assert found["p"] > 0.05
    assert 'leaves out the levels with one object: "lone"' in found.attrs["remarks"][0]
    assert np.isnan(mdsflow.dispersion(delta, design.replace("b", "a"), "group")["p"])


def test_many_pairs_get_enough_permutations_to_be_significant():
    codes = np.repeat(np.arange(11), 12)
    delta = labelled(pdist(np.random.default_rng(0).normal(size=(codes.size, 2)) + 20 * codes[:, None]))
    design = pd.DataFrame({"group": codes.astype(str)}, delta.index)
    table = mdsflow.pairwise_permanova(delta, design, "group")
    assert (table["p"].min(), table["p_holm"].min()) == pytest.approx((1 / 2000, 55 / 2000))
    assert "1,999 permutations" in table.attrs["remarks"][0]
    assert mdsflow.pairwise_permanova(delta, design, "group", permutations=99)["p"].min() == 0.01
