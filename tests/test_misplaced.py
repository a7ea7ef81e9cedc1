"""Settings that cannot apply to the data, and values that floats cannot square."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import mdsflow

TABLE = np.random.default_rng(0).random((6, 4))
MATRIX = squareform(pdist(TABLE))
STACK = np.array([MATRIX, MATRIX**2])
EUCLIDEAN = {"distance": "euclidean"}


@pytest.mark.parametrize(
    ("data", "others", "key", "value"),
    [
        (STACK, {}, "columns", "1..3"),
        (STACK, {}, "rater", "who"),
        (STACK, {}, "kind", "pairs"),
        (MATRIX, {}, "objects", "columns"),
        (MATRIX, {"kind": "dissimilarities"}, "similarity", "log"),
        (1 - MATRIX, {"kind": "similarities"}, "negatives", "zero"),
        (TABLE, EUCLIDEAN, "labels", "rows"),
        (TABLE, EUCLIDEAN, "symmetrize", "mean"),
        (TABLE, EUCLIDEAN, "diagonal", True),
        (TABLE, EUCLIDEAN, "similarity", "log"),
    ],
)
def test_a_setting_that_cannot_apply_is_named(tmp_path, data, others, key, value):
    np.save(tmp_path / "data.npy", data)
    for form in data, tmp_path / "data.npy":
        mdsflow.read(form, **others)
        with pytest.raises(mdsflow.InputError, match=f"`{key}`"):
            mdsflow.read(form, **others, **{key: value})


def test_one_way_of_reading_serves_files_of_several_formats(tmp_path):
    frame = pd.DataFrame(MATRIX, list("abcdef"), list("abcdef"))
    frame.to_excel(tmp_path / "a.xlsx", sheet_name="Spring")
    frame.to_csv(tmp_path / "b.csv")
    np.save(tmp_path / "c.npy", MATRIX)
    for data in [*tmp_path.glob("[abc].*"), frame]:
        np.testing.assert_allclose(mdsflow.read(data, sheet="Spring", labels="both"), MATRIX)
    np.testing.assert_allclose(mdsflow.read(TABLE, labels="none", **EUCLIDEAN), MATRIX)


def test_each_rater_s_file_is_checked(tmp_path):
    for rater, matrix in enumerate(STACK):
        np.save(tmp_path / f"{rater}.npy", matrix)
    with pytest.raises(mdsflow.InputError, match="`columns` is for"):
        mdsflow.read(tmp_path / "*.npy", combine="mean", columns="1..3")


@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_values_that_cannot_be_squared_are_refused(unit):
    message = r"between 1e-140 and 1e\+140"
    for data, settings in [
        (STACK, {}),
        (-TABLE, {"distance": "correlation"}),
        (sparse.csr_array(TABLE), {"distance": "cosine"}),
    ]:
        with pytest.raises(mdsflow.InputError, match=message):
            mdsflow.read(unit * data, **settings)
    with pytest.raises(mdsflow.InputError, match=message):
        mdsflow.permanova(unit * MATRIX, pd.DataFrame({"group": list("aaabbb")}), ["group"])


@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_a_matrix_is_mapped_and_placed_in_any_unit(unit):
    matrix = squareform(pdist(np.random.default_rng(0).random((25, 2))))
    result = mdsflow.sweep(unit * matrix[:24, :24], "1-3", 2, model="ratio")
    assert result.recommended_dimensions == 2
    placed = mdsflow.place(result, unit * matrix[24:, :24]).to_numpy()[:, :2]
    points = np.r_[mdsflow.best(result), placed] / unit
    np.testing.assert_allclose(squareform(pdist(points)), matrix, atol=1e-4)


def test_a_single_value_may_be_next_to_0():
    delta = np.r_[1e-300, pdist(TABLE)[1:]]
    np.testing.assert_array_equal(mdsflow.read(delta), squareform(delta))


@pytest.mark.parametrize("unit", [1e-130, 1e130])
def test_correlations_with_gaps_do_not_depend_on_the_unit(unit):
    table = np.hstack([np.where(np.eye(6, 4), np.nan, TABLE), TABLE**2])
    expected = 1 - pd.DataFrame(table.T).corr()
    np.testing.assert_allclose(mdsflow.read(unit * table, distance="correlation"), expected, atol=1e-12)
