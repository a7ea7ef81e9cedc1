"""Matrices that stay in their files. Here even small ones do, so that held ones can give the right answers."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import mdsflow
from mdsflow.api.data import prepare_file
from mdsflow.api.settings import input_of
from mdsflow.core.errors import InputError
from mdsflow.distances.convert import source_of

SQUARE = squareform(pdist(np.random.default_rng(0).normal(size=(90, 3))))
QUICK = {"dimensions": 2, "starts": 2, "select": False, "sample": 30}


def changed(cells, value, square=SQUARE):
    square = square.copy()
    square[cells] = value
    return square


def with_pair(value, square=SQUARE):
    return changed(([71, 83], [83, 71]), value, square)


@pytest.fixture
def leave_in_file(monkeypatch):
    """Return a function after which small matrices are mapped, and are read in many parts."""

    def from_now_on():
        monkeypatch.setattr("mdsflow.core.sampled.SAMPLE_ABOVE", 50)
        monkeypatch.setattr("mdsflow.core.mapped._SIDE", 16)
        monkeypatch.setattr("mdsflow.core.mapped._ROWS", 7)
        monkeypatch.setattr("mdsflow.inputs.mapped._SPREAD_OBJECTS", 9)

    return from_now_on


@pytest.fixture
def saved(tmp_path):
    def save(values, name="matrix.npy"):
        np.save(tmp_path / name, values)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("values", "settings"),
    [
        (SQUARE, {}),
        (np.asfortranarray(SQUARE, ">f4"), {}),
        ((1000 * SQUARE).astype(np.uint16), {}),
        (squareform(SQUARE).astype(np.float32), {}),
        (squareform(with_pair(np.inf)), {"exclude": ["1", "17", "72", "90"]}),
        (with_pair(np.nan), {"exclude": ["16", "20"]}),
        (np.tril(SQUARE), {}),
        (np.triu(SQUARE), {}),
        (np.tril(with_pair(np.nan)), {}),
        (np.triu(with_pair(np.nan)), {}),
        (changed(np.triu_indices(90), np.nan), {}),
        (SQUARE + 1e-7 * np.tril(SQUARE), {}),
        (SQUARE + np.tril(SQUARE), {"symmetrize": "max"}),
        (with_pair(-1), {"negatives": "zero"}),
        (squareform(with_pair(-1)), {"negatives": "keep"}),
        (np.exp(-SQUARE), {"kind": "similarities", "similarity": "log"}),
        (squareform(with_pair(30)), {"kind": "similarities"}),
        (np.minimum(SQUARE / 3, 1), {"stepacross": True}),
    ],
)
def test_a_mapped_matrix_has_the_dissimilarities_of_the_held_one(values, settings, saved, leave_in_file):
    given = input_of(saved(values), settings)
    expected = squareform(source_of(prepare_file(given, None).parsed, given).all_pairs().delta, checks=False)
    leave_in_file()
    prepared = prepare_file(given, None)
    assert "memory-mapped" in prepared.understood
    source = pickle.loads(pickle.dumps(source_of(prepared.parsed, given)))
    objects = np.random.default_rng(0).permutation(len(expected))
    np.testing.assert_array_equal(source.block(objects[:50], objects), expected[np.ix_(objects[:50], objects)])
    np.testing.assert_array_equal(squareform(source.all_pairs().delta, checks=False), expected)
    assert source.known_pairs == np.isfinite(source.all_pairs().delta).sum()


@pytest.mark.parametrize(
    ("values", "settings"),
    [
        (with_pair(-1), {}),
        (squareform(with_pair(np.inf)), {}),
        (with_pair(-np.inf), {"negatives": "zero"}),
        (changed((83, 71), 0.01), {}),
        (changed((83, 71), -1), {"symmetrize": "max"}),
        (changed((83, 83), 0.5), {}),
        (np.exp(-SQUARE), {}),
        (with_pair(0, np.exp(-SQUARE)), {"kind": "similarities", "similarity": "log"}),
        (with_pair(2, np.exp(-SQUARE)), {"greatest": 1}),
        (np.full(90 * 89 // 2, np.nan), {}),
    ],
)
def test_a_mapped_matrix_is_refused_as_the_held_one_is(values, settings, saved, leave_in_file):
    with pytest.raises(InputError) as of_held:
        mdsflow.read(saved(values), **settings)
    leave_in_file()
    with pytest.raises(InputError) as of_mapped:
        mdsflow.read(saved(values), **settings)
    assert str(of_mapped.value) == str(of_held.value)


@pytest.mark.parametrize("settings", [{}, {"sample": "all"}, {"sample": "all", "weights": 1 + SQUARE}])
@pytest.mark.parametrize("mode", ["r", "c"])
def test_a_memory_map_has_the_map_of_the_array(mode, settings, saved, leave_in_file):
    expected = mdsflow.sweep(SQUARE, **QUICK | settings)
    leave_in_file()
    result = mdsflow.sweep(np.load(saved(SQUARE), mmap_mode=mode), **QUICK | settings)
    np.testing.assert_array_equal(mdsflow.best(result), mdsflow.best(expected))


def test_a_mapped_matrix_may_have_more_objects_than_a_held_one(saved, leave_in_file, monkeypatch):
    leave_in_file()
    monkeypatch.setattr("mdsflow.core.limits.OBJECTS", 60)
    mapped = np.load(saved(squareform(SQUARE)), mmap_mode="r")
    assert len(mdsflow.best(mdsflow.sweep(mapped, **QUICK))) == 90
    with pytest.raises(InputError, match="all pairs takes at most 60"):
        mdsflow.sweep(mapped, sample="all")


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_sampled_run_records_the_constant_of_all_pairs(is_mapped, saved, leave_in_file):
    if is_mapped:
        leave_in_file()
    result = mdsflow.sweep(np.load(saved(changed(([0, 4], [4, 0]), -0.5)), mmap_mode="r"), negatives="keep", **QUICK)
    assert "1" not in result.object
    assert result.attrs["added_constant"] == 0.5


def test_the_estimator_and_stress_take_a_memory_map(saved, leave_in_file, monkeypatch):
    estimator = mdsflow.MDS(metric="precomputed", starts=2, sample=30)
    expected = estimator.fit_transform(SQUARE)
    stress = mdsflow.stress(SQUARE, expected)
    leave_in_file()
    monkeypatch.setattr("mdsflow.estimator.SAMPLE_ABOVE", 50)
    mapped = np.load(saved(SQUARE), mmap_mode="r")
    assert mdsflow.stress(mapped, expected) == stress
    monkeypatch.setattr("mdsflow.core.limits.OBJECTS", 60)
    np.testing.assert_array_equal(estimator.fit_transform(mapped), expected)
    assert estimator.transform(mapped[:5]).shape == (5, 2)


def test_the_store_refers_to_the_file_and_tells_when_it_has_moved_or_changed(saved, leave_in_file, cli, tmp_path):
    leave_in_file()
    store = "--store", tmp_path / "store"
    settings = QUICK | {"store": tmp_path / "store", "reports": False}
    path = saved(SQUARE)
    run = mdsflow.run(path, **settings).attrs["id"]
    (snapshot,) = (tmp_path / "store/inputs").iterdir()
    assert snapshot.stat().st_size < SQUARE.nbytes / 10
    assert cli("verify", run, *store).status == 0
    fewer = cli("repeat", run, "--exclude", "4", "--json", *store).json["id"]

    moved = path.rename(tmp_path / "moved.npy")
    assert len(mdsflow.place(mdsflow.open_run(run, tmp_path / "store"), SQUARE[:5])) == 5
    for command in "show", "report", "export":
        assert cli(command, run, *store).status == 0
    assert cli("diff", run, fewer, "--json", *store).json["input"]["objects_removed"] == ["4"]
    for command in "verify", "repeat":
        done = cli(command, run, *store)
        assert done.status != 0
        assert "matrix.npy cannot be read" in done.out + done.err
    assert mdsflow.run(moved, **settings).attrs["id"] == run
    assert cli("verify", run, *store).status == 0

    saved(with_pair(1), "moved.npy")
    for command in ["verify"], ["repeat"], ["repeat", "--exclude", "4"]:
        done = cli(*command, run, *store)
        assert done.status != 0
        assert "has changed since the run" in done.out + done.err


def test_no_array_over_all_pairs_is_made(saved, monkeypatch):
    monkeypatch.setattr("mdsflow.core.sampled.SAMPLE_ABOVE", 50)
    monkeypatch.setattr("mdsflow.core.mapped._SIDE", 256)
    values = np.random.default_rng(0).random(4000 * 3999 // 2, np.float32)
    given = input_of(saved(values), {})
    tracemalloc.start()
    source_of(prepare_file(given, None).parsed, given).subset(np.arange(0, 4000, 20))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < values.nbytes / 4
