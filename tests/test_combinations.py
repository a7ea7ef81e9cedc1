"""What commands say where features meet: weights, exclusions, metadata, raters and samples."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from mdsflow.config.naming import named_apart
from mdsflow.tasks.costs import ProblemSize, memory_for, start_seconds

LABELS = list("abcdefgh")
QUICK = ("--dimensions", 2, "--starts", 1, "--no-select", "--no-reports")


def write_square(path, values):
    pd.DataFrame(squareform(values), LABELS, LABELS).to_csv(path)


@pytest.fixture
def points(cli):
    """Write a matrix, weights, a starting map and metadata into the folder where commands run."""
    rng = np.random.default_rng(0)
    points = rng.random((8, 2))
    write_square("m.csv", pdist(points))
    write_square("w.csv", rng.uniform(1, 2, 28))
    pd.DataFrame(points, LABELS, ["x", "y"]).to_csv("first.csv")
    pd.DataFrame({"side": ["left", "right"] * 4}, LABELS).to_csv("sides.csv")
    return points


def test_leaving_an_object_out_changes_no_other_input(cli, points):
    command = ("run", "m.csv", "--weights", "w.csv", "--initial", "first.csv", "--metadata", "sides.csv", *QUICK)
    whole = cli(*command, "--json").json["id"]
    fewer = cli("repeat", whole, "--exclude", "c", "--json").json["id"]
    assert cli("diff", whole, fewer, "--json").json["input"]["also_changed"] == []

    write_square("w.csv", np.arange(1.0, 29))
    pd.DataFrame(points[::-1], LABELS, ["x", "y"]).to_csv("first.csv")
    pd.DataFrame({"side": ["right", "left"] * 4}, LABELS).to_csv("sides.csv")
    edited = cli(*command, "--json").json["id"]
    assert cli("diff", fewer, edited, "--json").json["input"]["also_changed"] == ["weights", "initial", "metadata"]


@pytest.mark.usefixtures("points")
def test_a_weight_of_zero_is_named_as_the_reason_for_no_test(cli):
    write_square("w.csv", np.arange(28.0))
    done = cli("run", "m.csv", "--weights", "w.csv", "--metadata", "sides.csv", "--color", "side", *QUICK)
    assert "A pair with a weight of 0 counts as missing" in " ".join(done.out.split())


def test_raters_pairs_with_a_new_object_are_placed_by_following_the_error(cli, points):
    cli("run", "m.csv", "--model", "ratio", *QUICK)
    to_centre = np.linalg.norm(points - points.mean(axis=0), axis=1)
    ratings = [
        pd.DataFrame({"participant": rater, "a": "new", "b": LABELS, "rating": to_centre + bias})
        for rater, bias in [("P1", 0.01), ("P2", -0.01)]
    ]
    pd.concat(ratings).to_csv("new.csv", index=False)
    assert "If it is a list of pairs" in cli("place", "m", "new.csv", "--dimensions", 2).err
    assert cli("place", "m", "new.csv", "--dimensions", 2, "--kind", "pairs", "--output", "placed.csv").status == 0
    np.testing.assert_allclose(pd.read_csv("placed.csv")[["MDS1", "MDS2"]], 0, atol=1e-3)


def test_a_name_says_once_that_there_are_no_metadata():
    runs = [{}, {"metadata.color": "site"}, {"metadata.path": "m.csv"}]
    assert named_apart("s", runs) == [
        "s-no_metadata",
        "s-no_metadata-metadata_color_site",
        "s-metadata_m-no_metadata_color",
    ]


@pytest.mark.parametrize("change", [{"weighted": True}, {"pairs": 3000}])
def test_the_plan_counts_the_second_fit_of_a_hard_start(change):
    plain = ProblemSize(300, 44_850, "ordinal", weighted=False, variables=0)
    assert 1.5 < start_seconds(plain._replace(**change), 2) / start_seconds(plain, 2) < 3


def test_the_plan_of_a_small_sample_has_room_for_the_pairs_of_its_anchors():
    size = ProblemSize(300, 44_850, "ordinal", weighted=False, variables=0, population=3000, maps=1)
    assert memory_for(size, [2], 4).per_fit > np.dtype(float).itemsize * 2000**2
