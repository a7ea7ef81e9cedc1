"""A list that gives a pair more than once."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

import mdsflow

LABELS = ["tea", "milk", "cola", "juice", "ale"]
RATINGS = np.random.default_rng(0).integers(1, 9, (2, 3, 10))  # raters, trials, pairs
MEANS = np.array([squareform(ratings.mean(axis=0)) for ratings in RATINGS])


def trials(rater=0, swap=False):
    """Return one rater's list. With `swap`, the last round shows each pair the other way round."""
    rows = [
        (*(pair[::-1] if swap and trial == 2 else pair), rating)
        for trial, ratings in enumerate(RATINGS[rater])
        for pair, rating in zip(combinations(LABELS, 2), ratings, strict=True)
    ]
    return pd.DataFrame(rows, columns=["left", "right", "rating"])


def read(data, **settings):
    return mdsflow.read(data, **settings).sel(object=LABELS, other=LABELS)


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("order", [[0, 1, 2], [3, 0, 1, 2], [0, 1, 2, 3], [4, 0, 1, 2]])
def test_trials_are_averaged_in_either_order(tmp_path, order, swap):
    frame = trials(swap=swap).assign(trial=range(30), rater="ann").iloc[:, order].sample(frac=1, random_state=0)
    frame.to_csv(tmp_path / "trials.csv", index=False)
    for data in frame, tmp_path / "trials.csv":
        found = read(data)
        np.testing.assert_allclose(found, MEANS[0])
        assert "10 repeated pairs averaged" in found.attrs["summary"]


@pytest.mark.parametrize("swap", [False, True])
def test_each_rater_s_trials_are_averaged(tmp_path, swap):
    frames = [trials(rater, swap) for rater in range(2)]
    found = read(pd.concat([frames[0].assign(rater="ann"), frames[1].assign(rater="bob")]), combine="indscal")
    np.testing.assert_allclose(found, MEANS)
    assert "20 repeated pairs averaged" in found.attrs["summary"]

    for rater, frame in enumerate(frames):
        frame.to_csv(tmp_path / f"rater{rater}.csv", index=False)
    found = read(tmp_path / "rater*.csv", combine="indscal")
    np.testing.assert_allclose(found, MEANS)
    assert "10 repeated pairs averaged for each rater" in found.attrs["summary"]


@pytest.mark.parametrize("order", [[0, 1, 2], [3, 0, 1, 2]])
def test_labels_may_be_numbers(tmp_path, order):
    numbers = {label: str(number) for number, label in enumerate(LABELS, 1)}
    frame = trials(swap=True).replace(numbers).astype(int).assign(trial=range(30)).iloc[:, order]
    frame.to_csv(tmp_path / "trials.csv", index=False)
    frame.to_csv(tmp_path / "bare.csv", index=False, header=False)
    for data in frame, tmp_path / "trials.csv":
        np.testing.assert_allclose(mdsflow.read(data), MEANS[0])
    for data in frame.to_numpy(), tmp_path / "bare.csv":
        with pytest.raises(mdsflow.InputError, match=r"list of pairs whose labels are numbers.*`columns`"):
            mdsflow.read(data)
        np.testing.assert_allclose(mdsflow.read(data, columns=f"{len(order) - 2}.."), MEANS[0])


@pytest.mark.parametrize("kind", [None, "pairs"])
@pytest.mark.parametrize(("title", "further"), [("", {"n": 7}), ("Pairs of drinks\n", {})])
def test_row_numbers_are_not_taken_for_labels(tmp_path, title, further, kind):
    first, second = np.triu_indices(5, 1)
    frame = pd.DataFrame({"from": first + 100, "to": second + 100, "weight": RATINGS[0, 0], **further})
    (tmp_path / "pairs.csv").write_text(title + frame.to_csv())
    np.testing.assert_allclose(mdsflow.read(tmp_path / "pairs.csv", kind=kind), squareform(RATINGS[0, 0]))


def test_symmetrize_merges_the_means_of_the_two_orders():
    expected = np.maximum(RATINGS[0, :2].mean(axis=0), RATINGS[0, 2])
    np.testing.assert_allclose(read(trials(swap=True), symmetrize="max"), squareform(expected))


def test_lines_that_are_copies_keep_their_value_exactly():
    once = trials()[:10].assign(rating=0.1 * RATINGS[0, 0])
    found = read(pd.concat([once] * 3))
    np.testing.assert_array_equal(found, squareform(0.1 * RATINGS[0, 0]))
    assert "averaged" not in found.attrs["summary"]


def test_a_negative_value_does_not_vanish_in_the_mean():
    frame = trials()
    frame.loc[0, "rating"] = -1
    with pytest.raises(mdsflow.InputError, match="is negative: -1"):
        read(frame)


def test_a_column_of_words_that_tells_the_lines_apart_needs_a_setting():
    frame = pd.concat([trials(0).assign(person="ann"), trials(1).assign(person="bob")])
    with pytest.raises(mdsflow.InputError, match=r"`rater: person`.*`columns: \[left, right, rating\]`"):
        read(frame)
    np.testing.assert_allclose(read(frame, rater="person", combine="indscal"), MEANS)
    np.testing.assert_allclose(read(frame, columns=["left", "right", "rating"]), MEANS.mean(axis=0))
