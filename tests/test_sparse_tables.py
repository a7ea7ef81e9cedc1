"""Tables that are held sparse. Here even small ones are, so that dense tables can give the right answers."""

import json
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import squareform

import mdsflow
from mdsflow.api.data import prepare_file, prepare_in_memory
from mdsflow.api.settings import IN_MEMORY, input_of
from mdsflow.core.errors import InputError
from mdsflow.distances.catalogue import DISTANCES, Needs
from mdsflow.distances.convert import source_of
from mdsflow.distances.transforms import TRANSFORMS
from mdsflow.results.difference import input_difference

QUICK = {"dimensions": 2, "starts": 2, "select": False}


def counts_along_a_gradient(n=90, variables=60):
    rng = np.random.default_rng(0)
    counts = rng.poisson(9 * np.exp(-np.square(rng.random((n, 1)) - rng.random(variables)) / 0.004)).astype(float)
    counts[:, 0] += 1
    counts[:, 5] = 0
    counts[3] = counts[2]
    counts[7] += 1 + (np.arange(variables) == 9)  # a row with no zero
    return counts


COUNTS = counts_along_a_gradient()


@pytest.fixture
def hold_sparse(monkeypatch):
    """Return a function after which small tables stay sparse, and are worked on in many blocks."""

    def from_now_on():
        monkeypatch.setattr("mdsflow.core.tables.MOST_DENSE_CELLS", 0)
        monkeypatch.setattr("mdsflow.core.tables._MOST_FILLED", 0.6)
        monkeypatch.setattr("mdsflow.core.tables._BLOCK_CELLS", 1000)
        monkeypatch.setattr("mdsflow.distances.sparse_pairs._MUCH_WORK", 0)
        monkeypatch.setattr("mdsflow.distances.sparse_pairs._FEW_FILLED", 0.6)
        monkeypatch.setattr("mdsflow.distances.sparse_source._DENSE_CELLS", 2000)

    return from_now_on


def prepared(table, **settings):
    settings = input_of(IN_MEMORY, settings)
    return prepare_in_memory(table, settings, None).parsed, settings


RECIPES = [
    *(
        {"distance": name}
        for name, distance in DISTANCES.items()
        if not distance.needs & (Needs.TREE | Needs.PSEUDOCOUNT)
    ),
    *({"distance": "euclidean", "transform": [name]} for name in TRANSFORMS),
    *({"distance": name, "transform": ["log1p", "standardize"]} for name in ("cosine", "cityblock", "gower")),
    {"distance": "aitchison", "pseudocount": 0.5},
    {"distance": "braycurtis", "transform": ["sqrt", "wisconsin"]},
    {"distance": "braycurtis", "stepacross": True},
    {"distance": "euclidean", "transform": ["standardize", "presence"]},
    {"distance": "horn", "min_total": 50, "min_prevalence": 12, "rarefy": 30, "exclude": ["11"]},
]


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_a_sparse_table_has_the_distances_of_the_dense_one(recipe, hold_sparse):
    expected = squareform(source_of(*prepared(COUNTS, **recipe)).all_pairs().delta)
    hold_sparse()
    parsed, settings = prepared(sparse.coo_matrix(COUNTS), **recipe)
    assert sparse.issparse(parsed.values)
    source = pickle.loads(pickle.dumps(source_of(parsed, settings)))
    objects = np.random.default_rng(0).permutation(len(expected))
    rows, columns = objects[:50], objects[10:]
    np.testing.assert_allclose(source.block(rows, columns), expected[np.ix_(rows, columns)], rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(squareform(source.all_pairs().delta), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("distance", ["euclidean", "cityblock"])
def test_rows_that_are_nearly_equal_keep_their_digits(distance, hold_sparse):
    table = COUNTS * np.where(np.arange(60) % 2, 1, -1)
    table[:, 1] = 1e9 + np.arange(len(table)) / 7
    expected = mdsflow.read(table, distance=distance)
    hold_sparse()
    np.testing.assert_allclose(mdsflow.read(sparse.csr_array(table), distance=distance), expected, rtol=1e-9)


@pytest.mark.parametrize("settings", [{}, {"blanks": "zero"}])
def test_gaps_in_a_sparse_table(settings, hold_sparse):
    table = np.where(COUNTS == 4, np.nan, COUNTS)
    expected = mdsflow.read(table, distance="euclidean", **settings)
    hold_sparse()
    np.testing.assert_allclose(mdsflow.read(sparse.csr_array(table), distance="euclidean", **settings), expected)


@pytest.mark.parametrize(
    ("cells", "value", "recipe"),
    [
        (np.s_[70, 33], -1, {"distance": "braycurtis"}),
        (np.s_[70, 33], np.inf, {"distance": "euclidean"}),
        (np.s_[70, 33], np.nan, {"distance": "cosine"}),
        (np.s_[70, 33], 0.5, {"distance": "braycurtis", "rarefy": 5}),
        (np.s_[70], np.nan, {"distance": "euclidean"}),
        (np.s_[70], 0, {"distance": "hellinger"}),
        (np.s_[70], 2, {"distance": "correlation"}),
        (np.s_[0, 0], 1, {"distance": "aitchison"}),
        (np.s_[0, 0], 1, {"distance": "braycurtis", "transform": ["standardize"]}),
    ],
)
def test_a_sparse_table_is_refused_as_the_dense_one_is(cells, value, recipe, hold_sparse):
    table = COUNTS.copy()
    table[cells] = value
    with pytest.raises(InputError) as of_dense:
        mdsflow.read(table, **recipe)
    hold_sparse()
    with pytest.raises(InputError) as of_sparse:
        mdsflow.read(sparse.csr_array(table), **recipe)
    assert str(of_sparse.value) == str(of_dense.value)


@pytest.mark.parametrize("settings", [{"distance": "weighted_unifrac"}, {"distance": "braycurtis", "rank": 2}])
def test_biom_stays_sparse_with_its_taxa_and_a_tree(settings, hold_sparse, tmp_path):
    features = [{"id": f"f{j}", "metadata": {"taxonomy": ["k__A", f"p__{j % 50}"]}} for j in range(60)]
    biom = {"rows": features, "columns": [{"id": f"s{i}"} for i in range(90)], "shape": [60, 90]}
    cells = [[int(j), int(i), COUNTS[i, j]] for i, j in np.argwhere(COUNTS)]
    (tmp_path / "table.biom").write_text(json.dumps(biom | {"matrix_type": "sparse", "data": cells}))
    clades = [",".join(f"f{j}:{j + 1}" for j in range(first, 60, 2)) for first in (0, 1)]
    (tmp_path / "tree.nwk").write_text(f"(({clades[0]}):1,({clades[1]}):2);")
    given = input_of(tmp_path / "table.biom", settings | {"tree": tmp_path / "tree.nwk"})
    objects = np.arange(90)
    expected = source_of(prepare_file(given, None).parsed, given).block(objects, objects)
    hold_sparse()
    parsed = prepare_file(given, None).parsed
    assert sparse.issparse(parsed.values)
    np.testing.assert_allclose(source_of(parsed, given).block(objects, objects), expected, atol=1e-12)


def test_duplicates_add_up_and_the_given_array_is_not_changed(hold_sparse):
    hold_sparse()
    given = sparse.csr_array(([1.0, 2, 3, 0, 4], [2, 0, 2, 1, 3], [0, 3, 4, 5]), shape=(3, 4))
    parsed, _ = prepared(given, distance="euclidean")
    assert parsed.values.nnz == 3
    assert parsed.values.toarray().tolist() == [[2, 0, 4, 0], [0, 0, 0, 0], [0, 0, 0, 4]]
    assert given.data.tolist() == [1, 2, 3, 0, 4]


@pytest.mark.parametrize("sample", [40, "all"])
def test_a_sparse_table_has_the_map_of_the_dense_one(sample, hold_sparse):
    settings = QUICK | {"distance": "braycurtis", "transform": "wisconsin", "model": "ratio", "sample": sample}
    expected = mdsflow.sweep(COUNTS, **settings)
    placed = mdsflow.place(expected, COUNTS[:9])
    hold_sparse()
    result = mdsflow.sweep(sparse.csr_array(COUNTS), **settings)
    np.testing.assert_allclose(mdsflow.best(result), mdsflow.best(expected), atol=1e-4)
    np.testing.assert_allclose(mdsflow.place(result, sparse.csr_array(COUNTS[:9])), placed, atol=1e-4)


def test_a_sparse_run_is_stored_verified_and_repeated_under_the_dense_file_s_id(hold_sparse, tmp_path, cli):
    hold_sparse()
    sparse.save_npz(tmp_path / "counts.npz", sparse.csc_array(COUNTS.astype(np.int16)))
    np.save(tmp_path / "counts.npy", COUNTS)
    settings = QUICK | {"distance": "hellinger", "sample": 40, "store": tmp_path / "store", "reports": False}
    run = mdsflow.run(tmp_path / "counts.npz", **settings).attrs["id"]
    assert mdsflow.run(tmp_path / "counts.npy", **settings).attrs["id"] == run
    store = "--store", str(tmp_path / "store")
    assert cli("repeat", run, "--exclude", "4", *store).status == 0
    assert cli("verify", *store).status == 0
    cli("init", str(tmp_path / "counts.npz"))
    assert "braycurtis" in (tmp_path / "counts.yaml").read_text()


def test_sparse_tables_differ_as_dense_ones_do(hold_sparse):
    old = np.where(COUNTS == 4, np.nan, COUNTS)
    new = old.copy()
    new[1, 5], new[2, 0], new[80, 0] = 3, 0, np.nan
    expected = input_difference(prepared(old, kind="table")[0], prepared(new, kind="table", exclude=["1"])[0])
    hold_sparse()
    assert input_difference(prepared(old, kind="table")[0], prepared(new, kind="table", exclude=["1"])[0]) == expected
    assert expected["cells_changed"] == 3


def test_memory_grows_with_the_cells_that_are_not_zero():
    n, variables = 30_000, 5_000  # 1.1 GiB if dense
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(n), 10)
    table = sparse.coo_array((rng.integers(1, 9, rows.size), (rows, rng.integers(variables, size=rows.size))))
    tracemalloc.start()
    source = source_of(*prepared(table, distance="braycurtis", transform=["proportions", "sqrt"], min_total=20))
    source.block(np.arange(1000), np.arange(1000, 2000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100 << 20


def test_the_estimator_takes_a_sample_of_a_sparse_table(hold_sparse, monkeypatch):
    settings = {"metric": "manhattan", "model": "ratio", "starts": 2, "sample": 40}
    expected = mdsflow.MDS(**settings).fit(COUNTS)
    placed = expected.transform(COUNTS[:25])
    hold_sparse()
    monkeypatch.setattr("mdsflow.estimator._PLACED_CELLS", 600)
    estimator = mdsflow.MDS(**settings).fit(sparse.csc_matrix(COUNTS))
    assert estimator.result_.sizes["object"] == 40
    assert estimator.stress_ == pytest.approx(expected.result_.full_stress.item())
    np.testing.assert_allclose(estimator.embedding_, expected.embedding_, atol=1e-3)
    np.testing.assert_allclose(estimator.transform(sparse.csr_array(COUNTS[:25])), placed, atol=1e-3)
