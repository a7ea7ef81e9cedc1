"""Parquet files as tables, matrices, lists of pairs and metadata."""

import sys
from decimal import Decimal
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import mdsflow
from mdsflow.api.data import prepare_file
from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError

VALUES = np.random.default_rng(0).normal(size=(6, 3))
LABELS = list("pqrstu")
DELTA = squareform(pdist(VALUES))
TABLE = pd.DataFrame(VALUES, LABELS, ["x", "y", "z"])
MATRIX = pd.DataFrame(DELTA, LABELS, LABELS)
PAIRS = pd.DataFrame(list(combinations(LABELS, 2)), columns=["first", "second"]).assign(distance=pdist(VALUES))


@pytest.fixture
def saved(tmp_path):
    pytest.importorskip("pyarrow")

    def saved(frame, name="data.parquet"):
        frame.to_parquet(tmp_path / name)
        return tmp_path / name

    return saved


def prepared(path, metadata=None, columns=()):
    return prepare_file(Input(path=path, distance="euclidean", columns=columns), metadata)


@pytest.mark.parametrize(
    ("frame", "distance"),
    [
        (TABLE, "euclidean"),
        (TABLE.reset_index(names="sample"), "euclidean"),
        (TABLE.assign(sample=LABELS).reset_index(drop=True), "euclidean"),
        (TABLE.map(lambda value: Decimal(f"{value:.12f}")), "euclidean"),
        (pd.DataFrame({"sample": LABELS, "vector": list(VALUES)}), "euclidean"),
        (MATRIX, None),
        (MATRIX.iloc[:, ::-1], None),
        (MATRIX.reset_index(names="sample"), None),
        (MATRIX.reset_index(drop=True), None),
        (MATRIX.assign(site=list("aabbcc")), None),
        (PAIRS, None),
    ],
)
def test_every_layout_gives_the_same_distances(saved, frame, distance):
    matrix = mdsflow.read(saved(frame), distance=distance)
    assert matrix.object.values.tolist() == LABELS
    np.testing.assert_allclose(matrix, DELTA)


def test_text_columns_are_read_as_those_of_a_csv_file(saved, tmp_path):
    frame = TABLE.assign(habitat=["wet", "dry", None] * 2)
    frame.to_csv(tmp_path / "data.csv")
    path = saved(frame)
    assert prepared(path).covariates == prepared(tmp_path / "data.csv").covariates
    assert prepared(path).covariates.columns == {"habitat": ["wet", "dry", ""] * 2}
    np.testing.assert_allclose(*(mdsflow.read(file, distance="gower") for file in (path, tmp_path / "data.csv")))


def test_a_category_of_numbers_stays_a_category(saved):
    path = saved(TABLE.assign(cluster=pd.Categorical(list("012012"))))
    covariates = prepared(path, columns=("x..z",)).covariates
    assert covariates.columns == {"cluster": list("012012")}
    assert not covariates.numeric


@pytest.mark.parametrize("is_indexed", [True, False])
def test_metadata_are_joined_by_label(saved, is_indexed):
    columns = {"sample": LABELS, "depth": pd.array([1, None, 3, 4, 5, 6], "Int64"), "block": list("112233")}
    frame = pd.DataFrame(columns).iloc[::-1].reset_index(drop=True)
    covariates = prepared(saved(TABLE), saved(frame.set_index("sample") if is_indexed else frame, "m.pq")).covariates
    assert covariates.columns == {"depth": ["1", "", "3", "4", "5", "6"], "block": list("112233")}
    assert covariates.numeric == ("depth",)


def test_init_tells_a_table(saved, cli):
    path = saved(TABLE)
    cli("init", str(path))
    assert 'distance: "euclidean"' in path.with_suffix(".yaml").read_text()


def test_size_is_checked_before_any_value_is_read(saved, monkeypatch):
    path = saved(pd.DataFrame({"x": np.zeros(100_000)}))
    monkeypatch.setattr("mdsflow.core.limits.memory_limit", lambda: 1 << 20)
    monkeypatch.delattr("pyarrow.parquet.ParquetFile.read")
    with pytest.raises(InputError, match=r"100,000 rows would take about 2\.3 MiB"):
        prepared(path)


def test_long_vectors_count_towards_the_size(saved, monkeypatch):
    path = saved(pd.DataFrame({"vector": [np.zeros(100)] * 3000}))
    assert prepared(path).parsed.values.shape == (3000, 100)
    monkeypatch.setattr("mdsflow.core.limits.memory_limit", lambda: 1 << 20)
    with pytest.raises(InputError, match=r"3,000 rows would take about 7\.2 MiB"):
        prepared(path)


def test_a_footer_that_contradicts_itself_is_refused(saved):
    path = saved(TABLE)
    optional, required = b"\x25\x02\x18\x01x", b"\x25\x00\x18\x01x"  # the column x, in the footer's schema
    path.write_bytes(path.read_bytes().replace(optional, required))
    with pytest.raises(InputError, match="not a sound Parquet file"):
        prepared(path)


def test_unsound_files_are_refused(saved):
    with pytest.raises(InputError, match="2 numbers in its first row and 1 in row number 3"):
        prepared(saved(pd.DataFrame({"vector": [[1, 2], [3, 4], [5]]})))
    with pytest.raises(InputError, match="it is empty"):
        prepared(saved(TABLE.iloc[:0]))
    path = saved(TABLE)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="not a sound Parquet file"):
        prepared(path)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r'pip install "mdsflow\[parquet\]"'):
        prepared(tmp_path / "data.parquet")
