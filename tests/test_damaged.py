"""A damaged binary file is read or refused, whatever its library raises."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mdsflow

TABLE = np.random.default_rng(0).poisson(2, (6, 4)) + np.eye(6, 4)


def test_parquet_whose_notes_for_pandas_are_damaged(tmp_path):
    pa = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    table = pa.Table.from_pandas(pd.DataFrame(TABLE, columns=pd.MultiIndex.from_product([["a", "b"], ["x", "y"]])))
    notes = table.schema.metadata[b"pandas"].replace(b'"name": "(\'a\',', b'"name": "(\'a\'(')
    parquet.write_table(table.replace_schema_metadata({"pandas": notes}), tmp_path / "t.parquet")
    with pytest.raises(mdsflow.InputError, match="not a sound Parquet file"):
        mdsflow.read(tmp_path / "t.parquet", distance="euclidean")


@pytest.mark.parametrize(("offset", "byte"), [(6, 255), (8, 1), (10, 99)], ids=["version", "password", "packing"])
def test_an_archive_that_cannot_be_unpacked(tmp_path, offset, byte):
    path = tmp_path / "t.npz"
    sparse.save_npz(path, sparse.csr_array(TABLE))
    content = bytearray(path.read_bytes())
    content[content.index(b"PK\x01\x02") + offset] = byte  # in the directory's first entry
    path.write_bytes(content)
    with pytest.raises(mdsflow.InputError, match=r"cannot be unpacked|not a sound sparse"):
        mdsflow.read(path, distance="euclidean")


def test_values_too_small_to_square():
    with pytest.raises(mdsflow.InputError, match="too small for `mahalanobis`"):
        mdsflow.read(TABLE * [1, 1, 1, 1e-200], distance="mahalanobis")


def test_an_array_whose_header_is_damaged(tmp_path):
    path = tmp_path / "t.npy"
    np.save(path, TABLE)
    path.write_bytes(path.read_bytes().replace(b"}", b"(", 1))
    with pytest.raises(mdsflow.InputError, match="not a whole NumPy array"):
        mdsflow.read(path, distance="euclidean")
