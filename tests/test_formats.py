"""The formats of other programs."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from conftest import labelled, noisy
from scipy.sparse import csc_array
from scipy.spatial.distance import pdist, squareform

import mdsflow

BRAY = {"distance": "braycurtis"}
COUNTS = np.array([[1, 0, 4], [2, 2, 0], [0, 5, 1], [3, 3, 3]])


@pytest.mark.parametrize(
    ("name", "settings", "n", "first", "last", "check"),
    [
        ("qiime2_distance-matrix.tsv", {}, 114, "12858.0BR.3.R1.fastq.gz", "12858.PCRnc4.115.R1.fastq.gz", 0.329605),
        ("qiime2_bray_curtis_distance_matrix.qza", {}, 8, "ERR1883210", "ERR1883315", 0.96825),
        ("mothur_mice_simple.braycurtis.dist", {}, 10, "F3D0", "F3D145", 0.370534),
        ("phylip_primates_wrapped.dist", {}, 14, "Mouse", "Human", 1.710085),
        (
            "mash_triangle.tsv",
            {},
            4,
            "data/interim/fasta/GCA_000056065.1.fna",
            "data/interim/fasta/GCA_000014405.1.fna",
            0.00796745,
        ),
        ("morsecodes-dist.txt", {}, 36, ".-", "-----", 174),
        ("biom_convert_feature-table.tsv", BRAY, 34, "L1S105", "L6S93", 0.995113),
        ("rich_sparse_otu_table.biom", BRAY, 6, "Sample1", "Sample6", 0.636364),
        ("seedl.xlsx", BRAY | {"sheet": "seedlspe"}, 16, "rel1", "rel16", 0.474286),
    ],
)
def test_real_files(shared, name, settings, n, first, last, check):
    found = mdsflow.read(shared / "formats" / name, **settings)
    assert (len(found), *found.object.values[[0, -1]]) == (n, first, last)
    assert found[0, -1] == pytest.approx(check, abs=1e-6)


def test_real_similarities_and_asymmetry(shared):
    path = shared / "formats/pyani_ANIb_percentage_identity.tab"
    with pytest.raises(mdsflow.InputError, match="`kind: similarities`"):
        mdsflow.read(path)
    with pytest.raises(mdsflow.InputError, match=r"not symmetric.*`symmetrize: mean`"):
        mdsflow.read(path, "similarities")
    assert mdsflow.read(path, "similarities", symmetrize="upper")[0, -1] == pytest.approx(1 - 0.7953918374384238)
    ekman = mdsflow.read(shared / "data/ekman_similarities.csv", "similarities")
    np.testing.assert_allclose(ekman, mdsflow.read(shared / "data/ekman.csv"))
    assert "diagonal ignored" in mdsflow.read(shared / "data/morse_asymmetric.csv", symmetrize="mean").summary


@pytest.mark.parametrize("name", ["g.dist", "g.mdist"])
@pytest.mark.parametrize("text", ["5\n6\t8\n", "0\t5\t6\n5\t0\t8\n6\t8\t0\n", "0 0 0 \n5 0 0 \n6 8 0 \n"])
def test_plink(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (tmp_path / f"{name}.id").write_text("F1\t001\nF1\t002\nF2\t003\n")
    found = mdsflow.read(tmp_path / name)
    assert (found.object.values.tolist(), squareform(found).tolist()) == (["001", "002", "003"], [5, 6, 8])


def test_phylip_names_may_hold_spaces_and_numbers(tmp_path):
    (tmp_path / "m").write_text("  3\nStrain 1   0.0 0.5 0.6\nE. coli    0.5 0.0\n 0.8\nStrain 30  0.6 0.8 0.0\n")
    assert mdsflow.read(tmp_path / "m").object.values.tolist() == ["Strain 1", "E. coli", "Strain 30"]


def test_npy_square_condensed_table_and_pickle(tmp_path):
    for values, settings in (pdist(COUNTS), {}), (squareform(pdist(COUNTS)), {}), (COUNTS, {"distance": "euclidean"}):
        np.save(tmp_path / "m.npy", values)
        np.testing.assert_allclose(squareform(mdsflow.read(tmp_path / "m.npy", **settings)), pdist(COUNTS))
    np.save(tmp_path / "m.npy", np.array([{}], object))
    with pytest.raises(mdsflow.InputError, match="Pickled objects are never read"):
        mdsflow.read(tmp_path / "m.npy")


def test_workbooks(tmp_path):
    frame = labelled(noisy(4).round(6), ["007", 12, "NA", "Åland"])
    with pd.ExcelWriter(tmp_path / "m.xlsx") as book:
        pd.DataFrame(["notes"]).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "A title"
    with pytest.raises(mdsflow.InputError, match='"About" and "Data" with `sheet`'):
        mdsflow.read(tmp_path / "m.xlsx")
    found = mdsflow.read(tmp_path / "m.xlsx", sheet="data")
    np.testing.assert_array_equal(found, frame)
    assert found.object.values.tolist() == ["007", "12", "NA", "Åland"]


def test_biom_2_alone_and_in_an_artifact(tmp_path):
    h5py = pytest.importorskip("h5py")
    cells = csc_array(COUNTS.T.astype(float))
    with h5py.File(tmp_path / "t.biom", "w") as file:
        file["observation/ids"], file["sample/ids"] = list("xyz"), list("abcé")
        for name in "data", "indices", "indptr":
            file[f"sample/matrix/{name}"] = getattr(cells, name)
    with zipfile.ZipFile(tmp_path / "t.qza", "w") as archive:
        archive.write(tmp_path / "t.biom", "1234/data/feature-table.biom")
    for name in "t.biom", "t.qza":
        found = mdsflow.read(tmp_path / name, **BRAY)
        np.testing.assert_allclose(squareform(found), pdist(COUNTS, "braycurtis"))
        assert "".join(found.object.values) == "abcé"


@pytest.mark.parametrize(
    ("text", "settings", "labels"),
    [
        ("site,x,y,z\n11,1,0,4\n12,2,2,0\n13,0,5,1\n15,3,3,3", {}, ["11", "12", "13", "15"]),
        ("Survey, spring 2019\n\nname;x;y;z\na;1,0;0;4\nb;2;2;0\nc;0;5;1\nd;3;3;3", {}, list("abcd")),
        ("x y z\na 1 0 4\nb 2 2 0\nc 0 5 1\nd 3 3 3", {}, list("abcd")),
        ("a,1,0,4\nb,2,2,0\nc,0,5,1\nd,3,3,3", {}, list("abcd")),
        ("x,y,z\n1.0,0,4\n2.0,2,0\n0.0,5,1\n3.0,3,3", {}, list("1234")),
        ("x,y,z\n1,0,4\n2,2,0\n0,5,1\n3,3,3", {"labels": "header"}, list("1234")),
        (",a,b,c,d\nx,1,2,0,3\ny,0,2,5,3\nz,4,0,1,3", {"objects": "columns"}, list("abcd")),
        (
            "# From biom\n#OTU ID\ta\tb\tc\td\ttaxonomy\nx\t1\t2\t0\t3\tk; p\ny\t0\t2\t5\t3\tk\nz\t4\t0\t1\t3\tk",
            {},
            list("abcd"),
        ),
        (",x,y,z\na,1,0,4\nb,2,2,0\nnil,0,0,0\nc,0,5,1\nd,3,3,3", {"exclude": "nil"}, list("abcd")),
    ],
)
def test_tables(tmp_path, text, settings, labels):
    (tmp_path / "t.csv").write_text(text)
    found = mdsflow.read(tmp_path / "t.csv", distance="Bray-Curtis", **settings)
    np.testing.assert_allclose(squareform(found), pdist(COUNTS, "braycurtis"))
    assert found.object.values.tolist() == labels


@pytest.mark.parametrize(
    ("rule", "expected"), [("subtract", 75), ("sqrt", 75**0.5), ("log", np.log(4)), ("reciprocal", 3)]
)
@pytest.mark.parametrize("text", [",a,b,c\na,100,25,50\nb,25,100,80\nc,50,80,100", "a a 100\na b 25\na c 50\nb c 80"])
def test_similarities(tmp_path, text, rule, expected):
    (tmp_path / "s.csv").write_text(text)
    assert mdsflow.read(tmp_path / "s.csv", kind="similarities", similarity=rule)[0, 1] == pytest.approx(expected)


def test_gaps_and_rounding_are_reported(tmp_path):
    (tmp_path / "m.csv").write_text(",a,b,c,d\na,0,0.51,,0.7\nb,0.52,0,NA,0.9\nc,NA,,0,0.4\nd,0.7,0.9,0.4,0")
    found = mdsflow.read(tmp_path / "m.csv")
    np.testing.assert_allclose(squareform(found, checks=False), [0.515, np.nan, 0.7, np.nan, 0.9, 0.4])
    assert "2 of 6 pairs missing" in found.summary
    assert "averaged" in found.summary
