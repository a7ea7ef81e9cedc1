"""AnnData's files, written here as anndata writes them, and SciPy's sparse tables."""

import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import mdsflow
from mdsflow.api.data import prepare_file
from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError

COUNTS = np.random.default_rng(0).poisson(1, (8, 5)) + np.eye(8, 5, dtype=int)
SCORES = np.random.default_rng(1).normal(size=(8, 3)).astype(np.float32)
CELLS = [f"cell{row}" for row in range(8)]
GENES = list("abcde")


@pytest.fixture
def h5py():
    return pytest.importorskip("h5py")


def write(parent, name, value):
    """Write an array, a sparse array, a list of strings, or a dict with its encoding."""
    if sparse.issparse(value):
        parts = {part: getattr(value, part) for part in ("data", "indices", "indptr")}
        write(parent, name, {"encoding": f"{value.format}_matrix", **parts})
        parent[name].attrs["shape"] = value.shape
    elif isinstance(value, dict):
        group = parent.create_group(name)
        keys = [key for key in value if key != "encoding"]
        group.attrs["encoding-type"] = value.get("encoding", "dict")
        if "_index" in value:
            group.attrs.update({"_index": "_index", "column-order": keys[1:]})
        for key in keys:
            write(group, key, value[key])
    else:
        parent[name] = value


@pytest.fixture
def anndata(h5py, tmp_path):
    def anndata(obs=None, **elements):
        defaults = {
            "obs": {"encoding": "dataframe", "_index": CELLS, **(obs or {})},
            "var": {"encoding": "dataframe", "_index": GENES},
        }
        with h5py.File(tmp_path / "cells.h5ad", "w") as file:
            for name, value in (defaults | elements).items():
                write(file, name, value)
        return tmp_path / "cells.h5ad"

    return anndata


def prepared(path, metadata=None, **settings):
    return prepare_file(Input(path=path, distance="euclidean", **settings), metadata)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_array])
def test_x_is_read_dense_or_sparse(anndata, form):
    path = anndata(X=form(COUNTS))
    matrix = mdsflow.read(path, distance="braycurtis")
    assert matrix.object.values.tolist() == CELLS
    np.testing.assert_allclose(matrix, squareform(pdist(COUNTS, "braycurtis")))
    picked = prepared(path, columns=("b", "d..")).parsed
    assert picked.columns == ("b", "d", "e")
    np.testing.assert_array_equal(picked.values, COUNTS[:, [1, 3, 4]])


def test_layer_names_an_embedding_or_a_layer(anndata):
    frame = {"encoding": "dataframe", "_index": CELLS, "u": SCORES[:, 0], "v": SCORES[:, 1]}
    layers = {"twice": sparse.csr_array(2 * COUNTS), "both": 3 * COUNTS}
    path = anndata(X=COUNTS, obsm={"X_pca": SCORES, "both": frame}, layers=layers)
    tables = {"X_pca": SCORES, "obsm/X_pca": SCORES, "twice": 2 * COUNTS, "obsm/both": SCORES[:, :2]}
    for layer, values in tables.items():
        np.testing.assert_array_equal(prepared(path, layer=layer).parsed.values, values)
    assert prepared(path, layer="X_pca").parsed.columns == ("X_pca_1", "X_pca_2", "X_pca_3")
    assert 'values from "X" (`layer` may name "X_pca"' in prepared(path).understood
    with pytest.raises(InputError, match=r'no table "both".*"obsm/both".*"layers/both"'):
        prepared(path, layer="both")


def test_obs_is_the_metadata(anndata, tmp_path):
    mask = np.arange(8) == 1
    obs = {
        "leiden": {"encoding": "categorical", "categories": ["0", "1"], "codes": np.array([0, -1, 1, 1] * 2)},
        "genes": {"encoding": "nullable-integer", "values": np.arange(8), "mask": mask},
        "doublet": {"encoding": "nullable-boolean", "values": np.arange(8) > 2, "mask": mask},
        "donor": {"encoding": "nullable-string-array", "values": list("éxéyéyéy"), "mask": mask},
        "share": np.where(mask, np.nan, 0.5),
    }
    path = anndata(obs, X=COUNTS)
    covariates = prepared(path).covariates
    assert {name: cells[:4] for name, cells in covariates.columns.items()} == {
        "leiden": ["0", "", "1", "1"],
        "genes": ["0", "", "2", "3"],
        "doublet": ["False", "", "False", "True"],
        "donor": ["é", "", "é", "y"],
        "share": ["0.5", "", "0.5", "0.5"],
    }
    assert covariates.numeric == ("genes", "share")  # clusters are categories, though numbered
    assert prepared(path, where=("leiden=1",)).parsed.labels == ("cell2", "cell3", "cell6", "cell7")
    assert prepared(path, id=("obs_names", "donor")).parsed.labels[:2] == ("cell0_é", "cell1")

    table = tmp_path / "scores.csv"
    table.write_text("id,x\n" + "".join(f"{cell},{row}.5\n" for row, cell in enumerate(CELLS)))
    assert prepared(table, metadata=path).covariates == covariates


def test_a_table_too_large_to_be_dense_is_refused_with_the_way_out(anndata, cli, monkeypatch):
    genes = {"encoding": "dataframe", "_index": [f"g{column}" for column in range(1000)]}
    path = anndata(X=sparse.eye_array(8, 1000, format="csr"), var=genes, obsm={"X_pca": SCORES})
    monkeypatch.setattr("mdsflow.core.limits.memory_limit", lambda: 100_000)
    with pytest.raises(InputError, match=r"8 by 1,000 cells would take about 250.0 KiB.*`layer: X_pca`"):
        prepared(path)
    np.testing.assert_array_equal(prepared(path, columns=("g0..g7",)).parsed.values, np.eye(8))
    cli("init", str(path))
    starter = path.with_suffix(".yaml").read_text()
    assert 'layer: "X_pca"' in starter
    assert 'distance: "euclidean"' in starter


def test_a_large_sparse_x_stays_sparse(anndata, monkeypatch):
    genes = {"encoding": "dataframe", "_index": [f"g{column}" for column in range(1000)]}
    path = anndata(X=sparse.eye_array(8, 1000, format="csc"), var=genes)
    monkeypatch.setattr("mdsflow.core.limits.memory_limit", lambda: 100_000)
    monkeypatch.setattr("mdsflow.core.tables.MOST_DENSE_CELLS", 1000)
    np.testing.assert_array_equal(prepared(path).parsed.values.toarray(), np.eye(8, 1000))


def test_unsound_files_are_refused(anndata, h5py, monkeypatch):
    with pytest.raises(InputError, match=r"shape \(7, 5\), but the file names 8 observations"):
        prepared(anndata(X=COUNTS[1:]))
    with pytest.raises(InputError, match="holds no table"):
        prepared(anndata())
    path = anndata(X=sparse.csr_array(COUNTS))
    with h5py.File(path, "a") as file:
        file["X/indices"][0] = 99
    with pytest.raises(InputError, match="sparse table is damaged"):
        prepared(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=r"not a sound \.h5ad"):
        prepared(path)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"mdsflow\[h5ad\]"):
        prepared(path)


def test_placing_reads_the_layer_that_was_mapped(anndata, tmp_path):
    path = anndata(X=COUNTS, layers={"twice": 2 * COUNTS})
    result = mdsflow.run(
        path, distance="euclidean", layer="twice", dimensions=2, select=False, store=tmp_path / "store"
    )
    assert mdsflow.place(result, path).to_numpy()[:, :2] == pytest.approx(mdsflow.best(result).to_numpy())


def test_layer_is_refused_for_other_data():
    with pytest.raises(InputError, match="`layer` names a table in an"):
        mdsflow.read(COUNTS, distance="euclidean", layer="X_pca")


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_tables_are_read_from_memory_and_from_npz(form, tmp_path):
    sparse.save_npz(tmp_path / "counts.npz", form(COUNTS))
    for data in form(COUNTS), tmp_path / "counts.npz":
        np.testing.assert_allclose(mdsflow.read(data, distance="euclidean"), squareform(pdist(COUNTS)))
        picked = mdsflow.read(data, distance="euclidean", columns="2..4", objects="columns")
        np.testing.assert_allclose(picked, squareform(pdist(COUNTS.T[1:4])))


def test_a_sparse_table_gives_the_map_of_the_dense_one():
    settings = {"distance": "braycurtis", "dimensions": 2, "starts": 1, "select": False}
    result = mdsflow.sweep(sparse.csr_array(COUNTS), **settings)
    assert result.stress.equals(mdsflow.sweep(COUNTS, **settings).stress)


def test_sparse_tables_that_cannot_be_read_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"50,000 by 2,000,000 cells would take about 2.9 TiB.*`columns`"):
        mdsflow.read(sparse.coo_array((50_000, 2_000_000)), distance="euclidean")
    with pytest.raises(InputError, match="not square: the sparse array is 4 by 5"):
        mdsflow.read(sparse.eye_array(4, 5), kind="dissimilarities")
    with pytest.raises(InputError, match="needs a `distance`"):
        mdsflow.read(sparse.eye_array(4))
    np.savez(tmp_path / "dense.npz", COUNTS)
    with pytest.raises(InputError, match=r"no sparse table.*numpy\.save"):
        mdsflow.read(tmp_path / "dense.npz", distance="euclidean")


def test_a_column_of_obs_in_the_other_byte_order(anndata):
    path = anndata(X=COUNTS, obs={"depth": np.arange(8, dtype=">f8")})
    assert prepared(path).covariates.columns["depth"] == list("01234567")
