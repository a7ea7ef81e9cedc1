"""Preparing counts: choosing objects, dropping variables, rarefying and summing by taxon."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import labelled, noisy
from scipy.spatial.distance import pdist, squareform
from scipy.stats import chisquare, hypergeom

import mdsflow
from mdsflow.core.types import Parsed
from mdsflow.distances.counts import rarefied
from mdsflow.report.methods import Methods

COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(np.geomspace(0.1, 30, 18), (16, 18)))
COUNTS = COUNTS.rename(index="s{}".format, columns="OTU{}".format)
COUNTS.iloc[[2, 5]] //= 4
SITES = pd.DataFrame({"Body-Site": ["gut", "gut", "gut", "skin"] * 4, "year": [2008, 2009] * 8}, COUNTS.index)
GENERA = pd.Series(["Vibrio", "Blautia", "Dorea", "", "Rothia", "Blautia"] * 3, COUNTS.columns)
ALL_STEPS = {"min_total": 20, "min_prevalence": 4, "rarefy": 60, "taxonomy": "taxa.tsv", "rank": "genus"}
QUICK = {"dimensions": 2, "starts": 2, "select": False, "distance": "braycurtis"}


@pytest.fixture(autouse=True)
def files(cli):
    COUNTS.to_csv("t.csv")
    SITES.to_csv("sites.csv")
    write_taxonomy(GENERA)


def write_taxonomy(genera, path="taxa.tsv"):
    lineages = "k__Bacteria; p__P; c__C; o__O; f__F; g__" + genera
    lineages.rename("Taxon").rename_axis("Feature ID").to_csv(path, sep="\t")


def mapped(table=COUNTS, **settings):
    return mdsflow.sweep(table, **QUICK | settings)


def assert_reads_as(expected, **settings):
    for source in "t.csv", COUNTS:
        found = mdsflow.read(source, distance="braycurtis", **settings)
        assert found.object.values.tolist() == list(expected.index)
        np.testing.assert_allclose(squareform(found), pdist(expected, "braycurtis"), atol=1e-12)
    return found.summary


@pytest.mark.parametrize("metadata", ["sites.csv", SITES[::-1]], ids=["file", "frame"])
@pytest.mark.parametrize(
    ("where", "query"),
    [
        ({"Body-Site": "gut"}, "`Body-Site` == 'gut'"),
        ({"body_site": ["gut", "skin"], "year": 2009.0}, "year == 2009"),
        (["body-site=skin,gut", "year=2008"], "year == 2008"),
    ],
)
def test_where(metadata, where, query):
    kept = SITES.query(query).index
    assert f"`where` dropped {16 - len(kept)} of 16" in assert_reads_as(
        COUNTS.loc[kept], where=where, metadata=metadata
    )


def test_where_on_a_matrix_takes_its_weights_and_metadata_along():
    matrix = labelled(noisy(), list(COUNTS.index))
    kept = SITES.index[SITES["year"] == 2008]
    part = matrix.loc[kept, kept]
    found = mdsflow.sweep(matrix, 2, 2, select=False, weights=matrix, metadata=SITES, where={"year": 2008})
    expected = mdsflow.sweep(part, 2, 2, select=False, weights=part, metadata=SITES.loc[kept])
    for name in "embedding", "metadata", "variable_r2":
        assert found[name].equals(expected[name])


def test_a_tables_own_columns_serve_as_metadata_and_as_taxonomy():
    COUNTS.join(SITES["Body-Site"]).to_csv("own.csv")
    found = mdsflow.read("own.csv", distance="braycurtis", where={"body-site": "skin"})
    np.testing.assert_allclose(squareform(found), pdist(COUNTS[3::4], "braycurtis"))
    found = mdsflow.read(
        "own.csv", distance="braycurtis", where=["body-site=gut", "year=2009"], metadata=SITES[["year"]]
    )
    np.testing.assert_allclose(squareform(found), pdist(COUNTS[1::4], "braycurtis"))

    COUNTS.T.assign(family="F", genus=GENERA).to_csv("own.csv", index_label="OTU")
    result = mdsflow.run("own.csv", rank="genus", **QUICK)
    np.testing.assert_array_equal(result.table, COUNTS.T.groupby(GENERA, sort=False).sum().T)
    np.testing.assert_allclose(mdsflow.place(result, "own.csv").drop(columns="stress"), mdsflow.best(result), atol=1e-6)
    assert mdsflow.run("own.csv", **QUICK).species[0] == "Vibrio (OTU0)"


def test_where_is_the_same_in_yaml_in_flags_and_in_python(cli):
    Path("e.yaml").write_text("input: {path: t.csv, where: {Body-Site: [gut]}}\nmetadata: sites.csv")
    flags = "--distance", "braycurtis", "--dimensions", 2, "--starts", 2, "--no-select", "--json"
    done = cli("run", "e.yaml", *flags)
    assert "match no object" not in done.err
    by_flags = cli("run", "t.csv", "--metadata", "sites.csv", "--where", "body-site=gut", *flags)
    in_python = mdsflow.run("t.csv", metadata="sites.csv", where={"Body-Site": ["gut"]}, **QUICK)
    assert done.json["id"] == by_flags.json["id"] == in_python.attrs["id"]


def test_totals_and_prevalence_are_least_values():
    least = COUNTS.sum(axis=1).sort_values().iloc[6]
    deep = COUNTS[COUNTS.sum(axis=1) >= least]
    assert '"s2"' in assert_reads_as(deep, min_total=least)
    assert_reads_as(deep.loc[:, (deep > 0).sum() >= 3], min_total=least, min_prevalence=3)
    common = COUNTS.loc[:, (COUNTS > 0).sum() >= 4]
    assert f"dropped {18 - common.shape[1]} of 18 variables" in assert_reads_as(common, min_prevalence=0.25)


def test_rarefying_depends_on_its_own_seed_and_an_objects_counts_alone(caplog):
    table = mapped(rarefy=60).table.to_pandas()
    assert '`rarefy` dropped 2 of 16 objects ("s2" and "s5")' in caplog.text
    assert (table.sum(axis=1) == 60).all()
    assert (table <= COUNTS.loc[table.index].to_numpy()).all(axis=None)
    other = mapped(COUNTS.iloc[:7:-1, ::-1], rarefy=60, seed=5).table.to_pandas()
    assert other.equals(table.loc[other.index, other.columns])
    assert not mapped(rarefy=60, rarefy_seed=1).table.to_pandas().equals(table)


def test_rarefying_draws_without_replacement():
    table = Parsed("table", ("a",), np.array([[5.0, 0, 4, 3]]), tuple("wxyz"))
    drawn = [int(rarefied(table, 9, seed).values[0, 0]) for seed in range(1_000)]
    assert min(drawn) == 2
    assert chisquare(np.bincount(drawn)[2:], 1_000 * hypergeom.pmf(range(2, 6), 12, 5, 9)).pvalue > 0.01


def qza(text):
    with zipfile.ZipFile("other.qza", "w") as archive:
        archive.writestr("id/data/taxonomy.tsv", text)
    return "other.qza"


@pytest.mark.parametrize(
    ("name", "header", "line", "unknown"),
    [
        ("qiime.tsv", "Feature ID\tTaxon\tConfidence\n", "{}\td__B; p__P; c__C; o__O; f__F; g__{}; s__\t0.9", ""),
        ("qza", "Feature ID\tTaxon\n#q2:types\tcategorical\n", "{}\tk__B;p__P;f__F;g__{}", "uncultured"),
        (
            "mothur.taxonomy",
            "OTU\tSize\tTaxonomy\n",
            "{}\t7\tB(100);P(100);C(99);O(99);F(98);{}(80);",
            "F_unclassified",
        ),
        ("silva.txt", "", "{}\tD_0__B;D_1__P;D_2__C;D_3__O;D_4__F;D_5__{}", ""),
        ("dada2.csv", '"","Kingdom","Family","Genus"\n', '"{}","B","F",{}', "NA"),
        ("semicolons.csv", "id;Genus;Family\n", "{};{};F", ""),
    ],
)
def test_a_rank_sums_the_features_of_any_taxonomy(name, header, line, unknown):
    text = header + "\n".join(line.format(feature, genus or unknown) for feature, genus in GENERA[::-1].items())
    Path(name).write_text(text)
    path = qza(text) if name == "qza" else name
    assert "18 variables summed by Genus into 5" in assert_reads_as(
        COUNTS.T.groupby(GENERA).sum().T, taxonomy=path, rank="Genus"
    )
    names = mapped(taxonomy=path, rank="genus").species.values.tolist()
    assert names == ["Vibrio", "Blautia", "Dorea", "unclassified F", "Rothia"]


def test_a_feature_that_is_named_by_its_lineage_takes_its_lowest_taxon():
    clades = ["k__B|g__Alpha|s__Alpha_una", "k__B|g__Alpha|s__Alpha_dua", "k__B|g__Beta"]
    pd.Series(clades, clades, name="Taxon").to_csv("clades.csv", index_label="id")
    result = mapped(COUNTS.iloc[:, -3:].set_axis(clades, axis=1), taxonomy="clades.csv")
    assert result.species.values.tolist() == ["Alpha_una", "Alpha_dua", "Beta"]


def test_names_are_readable_and_all_different():
    lineages = {
        "0123456789abcdef0123456789abcdef": "f__Lachnospiraceae; g__Clostridium; s__",
        "OTU_2": "f__Clostridiaceae; g__Clostridium; s__butyricum",
        "Quercus robur": "f__Fagaceae",
        "OTU_4": "Unassigned",
    }
    pd.Series(lineages, name="Taxon").to_csv("names.tsv", sep="\t", index_label="id")
    table = COUNTS.iloc[:, -4:].set_axis(list(lineages), axis=1)
    result = mapped(table, taxonomy="names.tsv")
    names = ["Clostridium (01234567)", "Clostridium butyricum (OTU_2)", "Quercus robur", "OTU_4"]
    assert result.species.values.tolist() == names
    assert result.column.values.tolist() == list(lineages)
    names = ["Clostridium (Lachnospiraceae)", "Clostridium (Clostridiaceae)", "unclassified Fagaceae", "unclassified"]
    assert mapped(table, taxonomy="names.tsv", rank="genus").species.values.tolist() == names


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (COUNTS, {"where": {"year": 2008}}, "`where` needs metadata"),
        (COUNTS, {"where": {"yaer": 2008}, "metadata": SITES}, "Did you mean `year`"),
        (COUNTS, {"where": {"body-site": "Gut"}, "metadata": SITES}, 'Choose from "gut" and "skin"'),
        (COUNTS, {"where": {"body-site": "skin", "year": 2008}, "metadata": SITES}, "leaves 0 of 16"),
        (COUNTS, {"where": "gut"}, "not a column with a value"),
        (COUNTS, {"rarefy": 1000}, "leaves 0 of 16 objects.*totals run from"),
        (COUNTS / 2, {"rarefy": 10}, "draws whole counts"),
        (COUNTS * 10**8, {"rarefy": 10}, "fewer than 1,000,000,000 counts"),
        (COUNTS - 1, {"min_total": 10}, "is -1, and `min_total` is for counts"),
        (COUNTS, {"min_prevalence": 17}, "no variable is found in 17 objects"),
        (COUNTS, {"min_prevalence": 2.5}, "neither a whole number"),
        (COUNTS, {"rank": "genus"}, "needs a taxonomy"),
        (COUNTS, {"rank": "tribe", "taxonomy": "taxa.tsv"}, 'ranks are "kingdom", '),
        (COUNTS.assign(weed=1), {"rank": "genus", "taxonomy": "taxa.tsv"}, 'no row for 1 of .*"weed"'),
        (COUNTS, {"taxonomy": "sites.csv"}, "none of its features"),
        (labelled(noisy()), {"rarefy": 10, "distance": None}, "`rarefy` is for a table"),
    ],
)
def test_refusals(table, settings, message):
    with pytest.raises(mdsflow.InputError, match=message):
        mdsflow.read(table, **{"distance": "braycurtis"} | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"where": {"body-site": "gut"}, "metadata": "sites.csv"},
        {"min_total": 50},
        {"min_prevalence": 10, "distance": "aitchison", "pseudocount": 1},
        {"min_prevalence": 10, "distance": "euclidean"},
        {"rarefy": 60, "rarefy_seed": 3},
        {"taxonomy": "taxa.tsv", "rank": "genus"},
        ALL_STEPS | {"transform": "fourth_root"},
    ],
    ids="-".join,
)
def test_a_maps_own_objects_return_after_every_step(settings):
    result = mdsflow.run("t.csv", **QUICK | settings)
    own = mdsflow.best(result)
    copies = COUNTS.loc[own.index].iloc[:, ::-1].rename(index="copy of {}".format)
    for new in mdsflow.place(result, "t.csv").loc[own.index], mdsflow.place(result, copies):
        np.testing.assert_allclose(new.drop(columns="stress"), own, atol=1e-6)
    np.testing.assert_allclose(mdsflow.place(result, result.table).drop(columns="stress"), own, atol=1e-6)


def test_objects_that_the_map_left_out_do_not_stop_its_file_from_being_placed(caplog):
    table = COUNTS.assign(weed=0)
    table.loc["s3"] = [0] * 18 + [70]
    placed = mdsflow.place(mapped(table, where={"body-site": "gut"}, metadata=SITES, rarefy=60), table)
    assert set(table.index) - set(placed.index) == {"s2", "s3", "s5"}
    assert '"s2" and "s5" have fewer than the 60 counts' in caplog.text
    assert '"s3" has none of the species' in caplog.text


def test_features_of_another_study_are_placed_by_their_own_taxonomy():
    result = mapped(taxonomy="taxa.tsv", rank="genus")
    write_taxonomy(GENERA.rename("new {}".format), "new.tsv")
    placed = mdsflow.place(result, COUNTS.rename(columns="new {}".format), taxonomy="new.tsv")
    np.testing.assert_allclose(placed.drop(columns="stress"), mdsflow.best(result), atol=1e-6)
    with pytest.raises(mdsflow.InputError, match='its taxonomy lacks "weed"'):
        mdsflow.place(result, COUNTS.assign(weed=1))


def test_every_step_is_part_of_the_id_and_none_is_applied_twice(cli):
    settings = QUICK | ALL_STEPS | {"min_total": 70, "where": {"body-site": "gut"}, "metadata": "sites.csv"}
    result = mdsflow.run("t.csv", **settings)
    changes = [{"min_total": 69.5}, {"min_prevalence": 3}, {"rarefy_seed": 1}]
    ids = [result.attrs["id"], *(mdsflow.run("t.csv", **settings | change).attrs["id"] for change in changes)]
    write_taxonomy(GENERA.replace("Dorea", "Kocuria"))
    ids.append(mdsflow.run("t.csv", **settings).attrs["id"])
    assert len(set(ids)) == 5
    assert "taxa.tsv" in cli("place", ids[0], "t.csv", "-o", "taxa.tsv").err
    for name in "t.csv", "taxa.tsv", "sites.csv":
        Path(name).unlink()
    assert cli("repeat", ids[0], "--into", "other", "--json").json["id"] == ids[0]
    assert cli("verify").status == 0
    assert cli("diff", ids[0], ids[1], "--json").json["settings"] == {"min_total": [70, 69.5]}
    assert cli("diff", ids[0], ids[4], "--json").json["input"]["also_changed"] == ["taxonomy"]
    for words in "Body-Site was gut", "total under 70", "fewer than 4 objects", "once to 60 counts", "by genus":
        assert words in Methods(result).paragraph(2)
