"""Rows that stand among the data and are none: site variables, subtotals, margins and shares."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import mdsflow

PLOTS = [f"P{number}" for number in range(8)]
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(1, (8, 12)), PLOTS, list("abcdefghijkl"))
BRAY = squareform(pdist(COUNTS, "braycurtis"))


def read(frame, tmp_path, **settings):
    frame.to_csv(tmp_path / "data.csv")
    return mdsflow.read(tmp_path / "data.csv", **settings)


def test_site_variables_above_and_below_the_species_are_metadata(tmp_path):
    frame = COUNTS.assign(**{"Elevation (m)": range(400, 408)})
    frame.insert(0, "Year", [2019, 2020] * 4)
    found = read(frame.T.rename_axis("Species"), tmp_path, distance="braycurtis", where={"Year": 2020})
    np.testing.assert_allclose(found, BRAY[1::2, 1::2])
    assert '"Year" and "Elevation (m)" set aside as metadata' in found.attrs["summary"]


def test_a_function_with_such_a_name_among_the_others_is_data(tmp_path):
    frame = COUNTS.assign(f=range(1, 9)).rename(columns={"f": "nitrogen_fixation"})
    found = read(frame.T, tmp_path, distance="braycurtis", objects="columns")
    np.testing.assert_allclose(found, squareform(pdist(frame, "braycurtis")))


def test_subtotals_are_dropped(tmp_path):
    def total(rows, name):
        return rows.sum().to_frame(name).T

    wet, dry = COUNTS[:5], COUNTS[5:]
    frame = pd.concat([wet, total(wet, "Wet Total"), dry, total(dry, "Dry Total"), total(COUNTS, "Grand Total")])
    found = read(frame, tmp_path, distance="braycurtis")
    np.testing.assert_allclose(found, BRAY)
    assert '"Wet Total", "Dry Total" and "Grand Total"' in found.attrs["summary"]


@pytest.mark.parametrize(("name", "count"), [("Total", 1), ("Mean", 8), ("Average", 7)])
def test_a_matrix_s_margins_are_no_object(tmp_path, name, count):
    frame = pd.DataFrame(BRAY, PLOTS, PLOTS)
    frame[name] = frame.loc[name] = frame.sum() / count
    with pytest.raises(mdsflow.InputError, match=f'"{name}" sums up the other objects.*`exclude'):
        read(frame, tmp_path)
    np.testing.assert_allclose(read(frame, tmp_path, exclude=[name]), BRAY)


def test_only_the_whole_community_of_humann_counts(tmp_path):
    shares = [COUNTS.T.add_suffix(f"|{taxon}", axis=0) / 2 for taxon in ("g__Dorea.s__Dorea_sp", "unclassified")]
    frame = pd.concat([COUNTS.T, shares[0][:6], shares[1]]).rename_axis("# Pathway")
    np.testing.assert_allclose(read(frame, tmp_path, distance="braycurtis"), BRAY)


def with_first_row(name):
    frame = COUNTS.copy()
    frame.insert(0, name, range(11, 19))
    return frame


@pytest.mark.parametrize("name", ["Nitrogen metabolism", "Date palm", "Carex sp. M", "No ID", "Cod (kg)"])
def test_a_common_species_is_not_told_by_a_word_of_its_name(tmp_path, name):
    frame = with_first_row(name)
    found = read(frame.T, tmp_path, distance="braycurtis", objects="columns")
    np.testing.assert_allclose(found, squareform(pdist(frame, "braycurtis")))


@pytest.mark.parametrize("name", ["Soil nitrogen", "Depth_m", "Plot ID", "Canopy cover (%)", "Number of species", "pH"])
def test_a_site_variable_is_told_by_its_last_word(tmp_path, name):
    np.testing.assert_allclose(read(with_first_row(name).T, tmp_path, distance="braycurtis", objects="columns"), BRAY)


def test_a_word_that_all_species_share_says_nothing(tmp_path):
    frame = with_first_row("Cod").add_suffix(" weight")
    found = read(frame.T, tmp_path, distance="braycurtis", objects="columns")
    np.testing.assert_allclose(found, squareform(pdist(frame, "braycurtis")))


def test_a_sample_named_total_that_is_like_the_one_above_is_data(tmp_path):
    frame = COUNTS.set_axis([f"{site}_{part}" for site in "ABCD" for part in ("active", "total")])
    frame.iloc[1::2, 1:] = frame.iloc[::2, 1:]
    np.testing.assert_allclose(read(frame, tmp_path, distance="braycurtis"), squareform(pdist(frame, "braycurtis")))


def test_an_object_named_like_a_total_is_not_refused_as_a_mean(tmp_path):
    labels = [*PLOTS[:-1], "Soma"]
    nearly_equal = squareform(np.linspace(0.97, 0.975, 28))
    np.testing.assert_allclose(read(pd.DataFrame(nearly_equal, labels, labels), tmp_path), nearly_equal)


def test_a_bar_in_a_function_s_name_makes_it_no_share(tmp_path):
    whole = COUNTS.T.rename(index={"b": "UniRef|Q1"})
    frame = pd.concat([whole, whole[:1].add_suffix("|g__Dorea.s__Dorea_sp", axis=0)]).rename_axis("# Pathway")
    np.testing.assert_allclose(read(frame, tmp_path, distance="braycurtis"), BRAY)
