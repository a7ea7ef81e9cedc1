"""Distances and transformations, against SciPy and vegan."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform

import mdsflow
from mdsflow.config.settings import Input
from mdsflow.core.types import Parsed
from mdsflow.distances.catalogue import DISTANCES
from mdsflow.distances.city_block import city_block
from mdsflow.distances.convert import source_of

PRESENCE_DISTANCES = ("jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
SCIPY_DISTANCES = (
    *PRESENCE_DISTANCES,
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "euclidean", "hamming"),
    *("jensenshannon", "mahalanobis", "minkowski", "seuclidean", "sqeuclidean"),
)
COUNTS = np.random.default_rng(0).poisson(np.linspace(0.3, 3, 7), (12, 7))


def source(values=COUNTS, weights=None, **settings):
    """Return the source of a table, or of condensed dissimilarities."""
    values = np.asarray(values, float)
    if values.ndim == 2:
        parsed = Parsed("table", names("s", len(values)), values, names("v", values.shape[1]))
    else:
        parsed = Parsed("dissimilarities", names("s", len(squareform(values, checks=False))), values)
    return source_of(parsed, Input(path=Path(), **settings), weights)


def names(prefix, count):
    return tuple(f"{prefix}{i}" for i in range(count))


@pytest.fixture
def read(tmp_path):
    def read(table=COUNTS, **settings):
        pd.DataFrame(table).rename(index="s{}".format, columns="v{}".format).to_csv(tmp_path / "t.csv")
        return squareform(mdsflow.read(tmp_path / "t.csv", **settings), checks=False)

    return read


@pytest.mark.parametrize("name", SCIPY_DISTANCES)
def test_scipy_distances(read, name):
    np.testing.assert_allclose(
        read(distance=name), pdist(COUNTS > 0 if name in PRESENCE_DISTANCES else COUNTS, name), atol=1e-12
    )


def test_distances_and_transforms_equal_vegan(read, r, tmp_path):
    calls = {
        "vegdist(x, 'jaccard')": {"distance": "ruzicka"},
        "vegdist(x, 'kulczynski')": {"distance": "kulczynski"},
        "vegdist(x, 'horn')": {"distance": "horn"},
        "vegdist(x, 'gower')": {"distance": "gower"},
        "vegdist(x, 'aitchison', pseudocount=1)": {"distance": "aitchison", "pseudocount": 1},
        "dist(decostand(x, 'normalize'))": {"distance": "chord"},
        "dist(decostand(x, 'hellinger'))": {"distance": "hellinger"},
        "vegdist(wisconsin(sqrt(x)))": {"distance": "braycurtis", "transform": ["sqrt", "wisconsin"]},
        "vegdist(decostand(log1p(x), 'total'))": {"distance": "braycurtis", "transform": "log1p,proportions"},
        "vegdist(x, binary=TRUE)": {"distance": "braycurtis", "transform": "presence"},
        "vegdist(x^0.25)": {"distance": "braycurtis", "transform": "fourth_root"},
        "dist(scale(x))": {"distance": "euclidean", "transform": "standardize"},
    }
    found = [read(**settings) for settings in calls.values()]
    expected = r(f"x <- read.csv('{tmp_path}/t.csv', row.names=1); cat({', '.join(calls)})")
    np.testing.assert_allclose(found, expected.reshape(len(calls), -1), atol=1e-12)


def test_canberra_is_vegans_times_the_species_that_either_object_has(read, r, tmp_path):
    found = read(distance="canberra") / pdist(COUNTS, lambda x, y: np.count_nonzero(x + y))
    np.testing.assert_allclose(found, r(f"cat(vegdist(read.csv('{tmp_path}/t.csv', row.names=1), 'canberra'))"))


def test_stepacross_equals_vegan_where_nothing_is_shared(read, r, tmp_path):
    gradient = np.maximum(4 - np.abs(np.arange(12)[:, None] - np.arange(12)), 0) * (COUNTS[:, :1] + 1)
    plain, stepped = read(gradient, distance="braycurtis"), read(gradient, distance="braycurtis", stepacross=True)
    expected = r(f"cat(stepacross(vegdist(read.csv('{tmp_path}/t.csv', row.names=1)), trace=FALSE))")
    assert stepped.max() > 1
    np.testing.assert_allclose(stepped, np.where(plain == 1, expected, plain))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("braycurtis", 0.466667),
        ("jaccard", 0.5),
        ("ruzicka", 0.636364),
        ("kulczynski", 0.365079),
        ("horn", 0.408054),
        ("chord", 0.836274),
        ("hellinger", 0.767854),
    ],
)
def test_dune(shared, name, value):
    assert mdsflow.read(shared / "data/dune.csv", distance=name)[0, 1] == pytest.approx(value, abs=1e-6)


def test_a_sparse_table_gives_exact_zeros_and_ones():
    rng = np.random.default_rng(0)
    table = rng.random((200, 900)) * (rng.random((200, 900)) < np.linspace(0, 0.2, 900) ** 2 * 5)
    table[1], table[2], table[3] = table[0], table[2] * (table[0] == 0), table[3] + 1e-3
    found = source(table, distance="braycurtis").all_pairs().delta
    np.testing.assert_allclose(found, pdist(table, "braycurtis"), atol=1e-14)
    assert found[0] == 0
    assert found[1] == pytest.approx(1, abs=2e-15)


@pytest.mark.parametrize(("rows", "partners", "filled"), [(1, 1, 1), (70, 33, 1), (64, 32, 0.3), (45, 97, 0.02)])
def test_the_compiled_city_block_equals_scipy_s(rows, partners, filled):
    rng = np.random.default_rng(0)
    first, second = (rng.standard_normal((n, 21)) * (rng.random((n, 21)) < filled) for n in (rows, partners))
    second[-1] = first[0]
    for form in np.asfortranarray, csr_array:
        np.testing.assert_allclose(city_block(form(first), None), pdist(first, "cityblock"), atol=1e-13)
        found = city_block(form(first), form(second))
        np.testing.assert_allclose(found, cdist(first, second, "cityblock"), atol=1e-13)
        assert found[0, -1] == 0


def test_gower_takes_categories_and_gaps(tmp_path):
    (tmp_path / "t.csv").write_text("id,size,soil,use\na,0,clay,hay\nb,5,sand,hay\nc,10,clay,\nd,NA,peat,wood")
    np.testing.assert_allclose(mdsflow.read(tmp_path / "t.csv", distance="gower")[0], [0, 1.5 / 3, 1 / 2, 1])


@pytest.mark.parametrize("name", [name for name in DISTANCES if "unifrac" not in name])
def test_blocks_subsets_and_draws_agree_with_all_pairs(name):
    settings = {"distance": name, "transform": ("sqrt",), "pseudocount": 1}
    square = squareform(source(**settings).all_pairs().delta)
    rows, columns, variables = np.array([7, 0, 3, 9]), np.array([3, 11, 1]), np.array([6, 4, 4, 5, 3])
    fresh = source(**settings)
    np.testing.assert_allclose(fresh.block(rows, columns), square[np.ix_(rows, columns)], atol=1e-12)
    np.testing.assert_allclose(squareform(fresh.subset(rows).all_pairs().delta), square[np.ix_(rows, rows)], atol=1e-12)
    expected = source(COUNTS[:, variables], **settings).all_pairs().delta
    np.testing.assert_allclose(fresh.draw(variables).all_pairs().delta, expected, atol=1e-12)


@pytest.fixture
def ratings():
    rng = np.random.default_rng(0)
    return pd.DataFrame(np.where(rng.random((12, 15)) < 0.25, np.nan, rng.integers(1, 8, (12, 15))))


def test_gaps_leave_the_variables_that_both_objects_have(ratings):
    from sklearn.metrics.pairwise import nan_euclidean_distances

    expected = {"euclidean": nan_euclidean_distances(ratings), "correlation": 1 - ratings.T.corr().to_numpy()}
    for name, square in expected.items():
        np.testing.assert_allclose(mdsflow.read(ratings, distance=name), square, atol=1e-12)
        block = source(ratings, distance=name).block(np.array([5, 2]), np.arange(12))
        np.testing.assert_allclose(block, square[[5, 2]], atol=1e-12)


def test_a_pair_with_too_little_in_common_is_missing():
    table = [[0.1, 0.1, 0.1, 5, np.nan], [1, 2, 4, np.nan, np.nan], [np.nan] * 3 + [1, 2], [3, 1, 2, 5, 4]]
    assert np.isnan(source(table, distance="euclidean").all_pairs().delta).tolist() == [0, 0, 0, 1, 0, 0]
    assert np.isnan(source(table, distance="correlation").all_pairs().delta).tolist() == [1, 1, 0, 1, 0, 0]
    with pytest.raises(mdsflow.InputError, match='"s4" has no values'):
        source([*table, [np.nan] * 5], distance="euclidean")


def test_missing_ratings_are_not_told_to_be_zeros(ratings):
    with pytest.raises(mdsflow.InputError, match="`correlation`, `euclidean` and `gower` use the variables") as refusal:
        mdsflow.read(ratings, distance="cityblock")
    assert "zero" not in str(refusal.value)
    assert " 0" not in str(refusal.value)


def test_a_block_of_a_long_table_needs_no_array_over_all_pairs():
    table = np.random.default_rng(0).random((40_000, 3))
    long = source(table, distance="braycurtis")
    block = long.block(np.arange(3), np.arange(40_000))
    assert block[1, -1] == pytest.approx(pdist(table[[1, -1]], "braycurtis")[0])
    assert (long.known_pairs, long.weighted, long.variables) == (40_000 * 39_999 // 2, False, 3)
    assert long.nbytes < 2 * table.nbytes


def test_all_pairs_are_computed_once_and_kept_by_subsets_and_pickles():
    rng = np.random.default_rng(0)
    sparse = source(rng.random((200, 900)) * (rng.random((200, 900)) < 0.05), distance="braycurtis")
    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(lambda _: sparse.all_pairs().delta, range(4))
    assert all(other is first for other in others)
    copy, some = pickle.loads(pickle.dumps(sparse)), rng.permutation(200)[:20]
    assert copy.nbytes == sparse.nbytes > first.nbytes
    np.testing.assert_array_equal(
        squareform(copy.subset(some).all_pairs().delta), squareform(first)[np.ix_(some, some)]
    )


@pytest.mark.parametrize("name", ["braycurtis", "sokalsneath", "jensenshannon", "cosine", "correlation"])
@pytest.mark.parametrize("stepacross", [False, True])
def test_a_draw_that_empties_rows_gives_nan_for_them_alone(name, stepacross):
    table = [[1, 0, 0], [2, 0, 0], [1, 2, 1], [0, 1, 3], [1, 5, 4]]
    drawn = source(table, distance=name, stepacross=stepacross).draw(np.array([1, 2]))
    square = squareform(drawn.all_pairs().delta, checks=False)
    assert np.isnan(square[:2, 2:]).all()
    assert np.isfinite(square[2:, 2:]).all()
    np.testing.assert_allclose(drawn.block(np.arange(5), np.arange(5)), square, atol=1e-12)
    assert drawn.known_pairs == 3


def test_blocks_and_subsets_keep_paths_through_other_objects():
    chain = source([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 0, 0]], distance="jaccard", stepacross=True)
    assert chain.subset(np.array([0, 2, 3])).all_pairs().delta == pytest.approx([4 / 3, 0, 4 / 3])
    assert chain.block(np.array([0]), np.array([2]))[0] == pytest.approx([4 / 3])


def test_a_shuffled_table_keeps_each_variable_and_loses_their_correlation():
    table = np.arange(200.0)[:, None] * [1, 2]
    values = source(table, distance="euclidean").shuffled(np.random.default_rng(0)).table.values
    np.testing.assert_array_equal(np.sort(values, axis=0), table)
    assert abs(np.corrcoef(values.T)[0, 1]) < 0.2


def test_a_shuffled_matrix_keeps_its_gaps_and_each_value_its_weight():
    delta = np.where(np.arange(45) % 7, np.arange(45.0), np.nan)
    matrix = source(delta, weights=np.arange(45.0) * 2)
    pairs = matrix.shuffled(np.random.default_rng(0)).all_pairs()
    known = ~np.isnan(delta)
    np.testing.assert_array_equal(pairs.known(), known)
    np.testing.assert_array_equal(pairs.delta[known], np.random.default_rng(0).permutation(delta[known]))
    np.testing.assert_array_equal(pairs.weights[known], 2 * pairs.delta[known])
    assert matrix.variables == 0


@pytest.mark.parametrize("variables", [59, 60, 20_000])
def test_mahalanobis_is_refused_where_all_its_distances_are_equal(variables):
    table = np.random.default_rng(0).random((60, variables))
    tracemalloc.start()
    try:
        with pytest.raises(
            mdsflow.InputError, match=r"only 60 objects, the Mahalanobis distances are all equal.*seuclid"
        ):
            source(table, distance="mahalanobis")
        assert tracemalloc.get_traced_memory()[1] < 6 * table.nbytes + 1e6
    finally:
        tracemalloc.stop()


def test_mahalanobis_of_many_variables_that_mix_a_few_is_that_of_the_few():
    rng = np.random.default_rng(0)
    few = rng.random((60, 3))
    found = source(few @ rng.random((3, 20_000)), distance="mahalanobis").all_pairs().delta
    np.testing.assert_allclose(found, pdist(few, "mahalanobis"), atol=1e-9)


def test_a_distance_that_needs_more_memory_than_there_is_gives_its_estimate(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "10")
    table = np.random.default_rng(0).random((2_000, 400))
    with pytest.raises(mdsflow.InputError, match=r"`mahalanobis` on 500 objects by 400 variables would take about 13"):
        source(table[:500], distance="mahalanobis")
    with pytest.raises(mdsflow.InputError, match=r"2,000 objects by 400 variables would take about 24"):
        source(table, distance="euclidean", transform=("sqrt",))
    with pytest.raises(mdsflow.InputError, match=r"distances of 2,000 objects would take about 76"):
        source(table[:, :2], distance="euclidean").all_pairs()
