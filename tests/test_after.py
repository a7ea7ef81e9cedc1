"""Metadata, Procrustes, placing, exports and the estimator."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import PROJECT, labelled, noisy
from scipy.spatial.distance import cdist, pdist

import mdsflow

SURVEY, SITES = (PROJECT / f"configs/data/{name}.csv" for name in ("survey", "survey_sites"))


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return mdsflow.run(PROJECT / "configs/survey.yaml", store=tmp_path_factory.mktemp("store"), dimensions="1-3")


def test_dune_gives_the_published_envfit_values_in_any_row_order(cli, shared):
    pd.read_csv(shared / "data/dune_env.csv", index_col=0).sample(frac=1, random_state=0).to_csv("env.csv")
    for metadata in shared / "data/dune_env.csv", "env.csv":
        result = mdsflow.run(shared / "data/dune.csv", distance="braycurtis", metadata=metadata, dimensions=2)
        found = result.sel(dimensions=2, variable=["A1", "Management"])
        assert found.variable_r2.values == pytest.approx([0.3649, 0.4134], abs=3e-4)
        assert found.variable_p.values == pytest.approx([0.02, 0.005], abs=0.012)
    assert len(cli("runs", "--json").lines) == 1


def test_exported_tables_agree_with_vegan(survey, r, tmp_path):
    mdsflow.export(survey, tmp_path)
    mdsflow.best(survey, 3).to_csv(tmp_path / "other.csv")
    expected = r(
        "get <- function(path) read.csv(path, row.names=1, stringsAsFactors=TRUE); x <- "
        f"get('{tmp_path}/coordinates.csv');"
        f"e <- envfit(x, get('{SITES}'), permutations=0); p <- suppressWarnings(procrustes(x, "
        f"get('{tmp_path}/other.csv')));"
        f"cat(e$vectors$r, e$factors$r, e$vectors$arrows, e$factors$centroids, wascores(x, get('{SURVEY}')), "
        "p$ss, p$scale, residuals(p))"
    )
    fits, compared = pd.read_csv(tmp_path / "variables.csv"), mdsflow.procrustes(survey, mdsflow.best(survey, 3))
    found = [
        fits.r2[:4],
        *(fits[["MDS1", "MDS2"]][rows].to_numpy().T for rows in (slice(3), slice(3, None))),
        pd.read_csv(tmp_path / "species.csv", index_col=0).to_numpy().T,
        [compared.sum_of_squares, compared.scale],
        compared.moved.sel(object=survey.object),
    ]
    np.testing.assert_allclose(np.concatenate([np.ravel(part) for part in found]), expected, atol=1e-9)


def test_new_metadata_computes_no_fit_and_unmatched_labels_are_named(cli, matrix):
    first = cli("run", "m.csv", "--json").json
    rows = "".join(f"o{i}\t{i % 3}\t{i if i != 4 else ''}\n" for i in range(1, 18))
    Path("q.tsv").write_text(f"#SampleID\tplate\tday\n#q2:types\tcategorical\tnumeric\n# a comment\n{rows}")
    done = cli("run", "m.csv", "--metadata", "q.tsv", "--json")
    assert (done.json["fits_computed"], done.json["id"] != first["id"]) == (0, True)
    assert 'no row for "o0"' in done.err
    assert '"o16" and "o17" match no object' in done.err
    result = mdsflow.open_run("m")
    assert result.variable_is_numeric.values.tolist() == [False, True]
    assert result.metadata.sel(object="o4").values.tolist() == ["1", ""]
    assert "Did you mean `plate`" in cli("run", "m.csv", "--metadata", "q.tsv", "--color", "plat").err


def test_metadata_with_units_a_stray_word_and_labels_in_the_last_column(cli, matrix):
    rows = "".join(f"{i if i != 3 else 'lost'},{i % 2},o{i}\n" for i in range(16))
    Path("s.csv").write_text(f"depth,block,site\nm,none,name\n{rows}")
    assert '"lost" counts as missing' in cli("run", "m.csv", "--metadata", "s.csv", "--categories", "block").err
    assert mdsflow.open_run("m").variable_is_numeric.to_series().to_dict() == {"depth": True, "block": False}


def test_a_first_row_of_words_is_not_taken_for_the_header(cli, matrix):
    for corner in "", "site":
        Path("s.csv").write_text(f"{corner},soil,depth\no0,clay,\n" + "".join(f"o{i},sand,{i}\n" for i in range(1, 16)))
        assert mdsflow.run("m.csv", metadata="s.csv").variable.values.tolist() == ["soil", "depth"]


def test_strata_keep_repeated_measures_from_counting_as_evidence():
    rng = np.random.default_rng(1)
    subject, visit = np.repeat(np.arange(6), 8), np.tile(np.arange(8.0), 6)
    points = rng.standard_normal((6, 2))[subject] + np.c_[0.02 * visit, 0.01 * rng.standard_normal(48)]
    result = mdsflow.sweep(pdist(points), 2, 1, model="ratio", select=False)
    frame = pd.DataFrame({"subject": subject, "arm": np.array(list("aabbab"))[subject], "visit": visit}, result.object)
    free, kept = (
        mdsflow.explain(result, frame, strata=strata).variable_p.squeeze().to_series() for strata in (None, "subject")
    )
    assert free["arm"] < 0.02 < 0.1 < kept["arm"]  # six subjects, not 48 samples
    assert kept["visit"] < 0.01 < 0.5 < free["visit"]


def test_metadata_without_labels_go_by_position_to_objects_without_labels():
    points = np.random.default_rng(2).standard_normal((15, 2))
    result = mdsflow.sweep(pdist(points), 2, 1, model="ratio", select=False)
    explained = mdsflow.explain(result, pd.DataFrame({"east": points[:, 0]}))
    assert explained.variable_r2.item() == pytest.approx(1)


def test_procrustes_finds_the_object_that_moved():
    one = pd.DataFrame(np.random.default_rng(0).random((12, 2)), list("abcdefghijkl"))
    other = (3 * one[[1, 0]] + 7)[::-1].drop("a")
    assert mdsflow.procrustes(one, other).residual < 1e-12
    other.loc["f"] += 1
    assert mdsflow.procrustes(one, other).object[0] == "f"


@pytest.mark.parametrize("model", ["ordinal", "interval", "ratio", "spline"])
def test_points_held_out_of_a_plane_are_placed_back(model):
    points = np.random.default_rng(0).random((50, 2)) * [3, 1]
    result = mdsflow.sweep(pdist(points[:35]), 2, 3, model=model, select=False)
    delta = cdist(points[35:], points[:35])
    delta[:, ::7] = np.nan
    placed = mdsflow.place(result, delta)
    assert placed.stress.max() < 0.01
    assert mdsflow.stress(pdist(points), np.vstack([mdsflow.best(result), placed.iloc[:, :2]]), "ratio") < 0.01


@pytest.mark.parametrize(
    "flags",
    [
        ["--distance", "braycurtis", "--transform", "wisconsin"],
        ["--distance", "euclidean", "--transform", "standardize"],
    ],
)
def test_old_rows_of_a_table_are_placed_near_where_they_are(cli, flags):
    cli("run", SURVEY, *flags, "--dimensions", "3")
    pd.read_csv(SURVEY, index_col=0).iloc[:3, ::-1].to_csv("new.csv")
    placed = pd.DataFrame(cli("place", "survey", "new.csv", "--json").lines).set_index("object")
    old = mdsflow.best(mdsflow.open_run("survey"))
    assert np.abs(placed[old.columns] - old[:3]).max(axis=None) < 0.1 * old.std().max()
    Path("wrong.csv").write_text(",p,q\nn,1,2")
    assert "neither the old objects nor the variables" in cli("place", "survey", "wrong.csv").err


def test_place_from_dissimilarities(cli, tmp_path):
    frame = labelled(noisy(20, noise=0))
    frame.iloc[1:, 1:].to_csv("old.csv")
    frame.iloc[:1, :0:-1].to_csv("new.csv")
    cli("run", "old.csv", "--model", "ratio")
    assert cli("place", "old", "new.csv", "--json").json["stress"] < 1e-5


def test_exports_have_fixed_names_whatever_the_verdict(cli):
    skbio = pytest.importorskip("skbio")
    labels = ["=1+1", "@SUM(A1)", "-2", "+x", "\x1b[1m\\b", *(f"o{i}" for i in range(15))]
    labelled(noisy(20), labels).to_csv("good.csv")
    labelled(np.random.default_rng(0).random(190)).to_csv("noise.csv")
    for name in "good", "noise":
        assert cli("run", f"{name}.csv", "--export", name).status == 0
    assert {path.name for path in Path("good").iterdir()} == {path.name for path in Path("noise").iterdir()}
    assert [Path(f"good/map.{kind}").read_bytes()[:4] for kind in ("svg", "pdf", "png")] == [
        b"<svg",
        b"%PDF",
        b"\x89PNG",
    ]
    assert pd.read_csv("good/coordinates.csv").object[:4].tolist() == ["'=1+1", "'@SUM(A1)", "-2", "'+x"]
    samples = skbio.OrdinationResults.read("good/ordination.txt").samples
    assert samples.index.tolist() == labels
    np.testing.assert_array_equal(samples, mdsflow.best(mdsflow.open_run("good")))
    assert (
        json.loads(Path("noise/summary.json").read_text())["verdict"],
        len(pd.read_csv("noise/coordinates.csv")),
    ) == ("no_structure", 0)
    cli("export", "noise", "anyway", "--dimensions", "3")
    assert pd.read_csv("anyway/coordinates.csv").shape == (20, 4)


def test_an_export_never_overwrites_its_input(cli):
    labelled(noisy()).to_csv("coordinates.csv")
    assert "would overwrite the input" in cli("run", "coordinates.csv", "--export", ".").err


def test_figures_show_themselves_and_can_be_restyled(survey):
    for name, word in (
        ("scree", "Shuffled"),
        ("held_out", "Held-out"),
        ("map", "moisture"),
        ("shepard", "Dissim"),
        ("object_stress", "Share"),
    ):
        assert word in mdsflow.plot(survey, name)._repr_svg_()
    svg = (
        mdsflow.plot(survey, species=True, color="slope")
        .restyle(title="Mine", config={"axis": {"labelFontSize": 21}})
        ._repr_svg_()
    )
    assert all(part in svg for part in ("Mine", "21px", ">sp"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_estimator_passes_scikit_learn_checks(metric):
    from sklearn.utils.estimator_checks import check_estimator

    assert {check["status"] for check in check_estimator(mdsflow.MDS(metric=metric))} <= {"passed", "skipped"}


def test_the_estimator_in_a_pipeline():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rng = np.random.default_rng(0)
    rows = rng.random((50, 2)) @ rng.standard_normal((2, 6))
    pipeline = make_pipeline(StandardScaler(), mdsflow.MDS("auto")).fit(rows[:40])
    assert (pipeline[-1].n_components_, pipeline[-1].stress_ < 1e-6) == (2, True)
    assert mdsflow.stress(pdist(pipeline[0].transform(rows)), pipeline.transform(rows)) < 0.01
    given = mdsflow.MDS(metric="precomputed", model="ratio").fit(cdist(rows[:40], rows[:40]))
    np.testing.assert_allclose(pdist(given.transform(cdist(rows, rows[:40]))), pdist(rows), atol=1e-4)
