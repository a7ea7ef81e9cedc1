"""Every way to write several raters gives the same stack."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from openpyxl import Workbook
from scipy.spatial.distance import squareform

import mdsflow
from mdsflow.core import limits

LABELS = ["ice-tea", "milk", "cola", "orange-juice", "ale"]
RATERS = ["ann", "bob", "cy"]
STACK = np.array([squareform(row) for row in np.random.default_rng(0).integers(1, 9, (3, 10))], float)
PAIRS = list(combinations(range(5), 2))
MATRICES = {rater: pd.DataFrame(matrix, LABELS, LABELS) for rater, matrix in zip(RATERS, STACK, strict=True)}


def long_list(labels=LABELS):
    rows = [(rater, labels[i], labels[j], STACK[k, i, j]) for k, rater in enumerate(RATERS) for i, j in PAIRS]
    return pd.DataFrame(rows, columns=["participant", "a", "b", "dissimilarity"])


def wide(form="{}-{}", labels=LABELS):
    frame = pd.DataFrame({form.format(labels[i], labels[j]): STACK[:, i, j] for i, j in PAIRS})
    frame.insert(0, "rater", RATERS)
    frame.insert(1, "group", ["x", "y", "x"])
    frame["age_years"] = [31, 45, 22]
    return frame


def stacked():
    return pd.concat(MATRICES, names=["judge", "object"]).reset_index()


def lines(k, part="square", labelled=True, header=True):
    """Return one rater's matrix as text."""
    rows = [["", *LABELS] if labelled else LABELS] if header else []
    for i, row in enumerate(STACK[k].astype(int).astype(str).tolist()):
        cells = {"square": row, "lower": row[: i + 1], "strict": row[:i], "upper": [""] * (i + 1) + row[i + 1 :]}[part]
        rows.append([LABELS[i], *cells] if labelled else cells)
    return "".join(",".join(row) + "\n" for row in rows if row)


def written(tmp_path, data, name="ratings.csv"):
    path = tmp_path / name
    path.write_text(data if isinstance(data, str) else data.to_csv(index=False))
    return path


def assert_stack(data, labels=LABELS, raters=RATERS, expected=STACK, **settings):
    found = mdsflow.read(data, combine="indscal", **settings)
    assert found.dims == ("rater", "object", "other")
    assert found.shape == expected.shape
    np.testing.assert_array_equal(found.sel(rater=raters, object=labels, other=labels), expected)


def assert_mean(data, labels=LABELS, **settings):
    found = mdsflow.read(data, **settings)
    assert found.shape == (5, 5)
    np.testing.assert_allclose(found.sel(object=labels, other=labels), STACK.mean(axis=0))


def first_rows_only(column):
    return column.mask(column.duplicated())


FRAMES = {
    "long": long_list(),
    "long, in any order": long_list().sample(frac=1, random_state=0),
    "long, with the rater last": long_list()[["a", "b", "dissimilarity", "participant"]],
    "long, with trials and a group": long_list()
    .assign(trial=np.arange(30) % 10, group="x")
    .iloc[:, [4, 0, 5, 1, 2, 3]],
    "long, with other headings": long_list().set_axis(["Subject ID", "from", "to", "score"], axis=1),
    "wide": wide(),
    "wide, with underscores": wide("{}_{}"),
    "wide, with versus": wide("{} vs. {}"),
    "wide, with a prefix": wide("d_{}:{}"),
    "wide, with another heading": wide().rename(columns={"rater": "who"}),
    "matrices": stacked(),
    "matrices, with a group and an age": stacked().assign(group="x", age=np.repeat([31, 45, 22], 5)),
    "matrices, with rows in any order": stacked().sample(frac=1, random_state=0),
    "matrices, with the labels last": stacked().iloc[:, [2, 3, 4, 5, 6, 0, 1]],
    "matrices, with no row labels": stacked().drop(columns="object"),
    "matrices, with each name once": stacked().assign(judge=first_rows_only(stacked()["judge"])),
}


@pytest.mark.parametrize("name", FRAMES)
def test_layouts_with_a_column_of_raters(tmp_path, name):
    frame = FRAMES[name].reset_index(drop=True)
    as_from_r = frame.set_axis(range(1, len(frame) + 1)).to_csv()
    for data in frame, written(tmp_path, frame), written(tmp_path, as_from_r, "numbered.csv"):
        if "another heading" not in name or data is frame:
            assert_stack(data)
        assert_mean(data)


def test_raters_in_an_index_in_parquet_and_in_joined_files(tmp_path):
    assert_stack(stacked().set_index(["judge", "object"]))
    assert_stack(wide().set_index("rater").drop(columns="group"))
    for frame in long_list(), wide(), stacked():
        frame.to_parquet(tmp_path / "ratings.parquet")
        assert_stack(tmp_path / "ratings.parquet")
        joined = "".join(rows.to_csv(index=False) for _, rows in frame.groupby(frame.columns[0]))
        assert_stack(written(tmp_path, joined))


def test_objects_and_raters_that_are_numbers(tmp_path):
    labels = ["1", "2", "3", "4", "5"]
    frame = long_list(range(1, 6)).assign(participant=np.repeat([7, 8, 9], 10)).sample(frac=1, random_state=1)
    frame = frame.set_axis(["subject", "stim1", "stim2", "rating"], axis=1).assign(trial=range(30))
    matrices = stacked().set_axis(["judge", "object", *labels], axis=1).assign(object=labels * 3)
    assert_stack(frame, labels, ["7", "8", "9"])
    assert_stack(written(tmp_path, frame), labels, ["7", "8", "9"])
    assert_stack(written(tmp_path, wide(labels=labels)), labels)
    assert_stack(written(tmp_path, matrices), labels)
    assert_stack(written(tmp_path, matrices.drop(columns="object")), labels)


def test_a_long_list_in_which_raters_take_turns(tmp_path, monkeypatch):
    monkeypatch.setattr("mdsflow.inputs.stack_grids._CELLS_SEARCHED", 48)  # which hold the first object's pairs alone
    monkeypatch.setattr("mdsflow.inputs.stack_grids._RATERS_FOLLOWED", 1)
    frame = long_list().iloc[np.arange(30).reshape(3, 10).T.ravel()]
    assert_stack(written(tmp_path, frame.set_axis(["rater", "from", "to", "distance"], axis=1)))


def test_rater_names_any_column(tmp_path):
    assert_stack(written(tmp_path, long_list().rename(columns={"participant": "who"})), rater="who")
    assert_stack(written(tmp_path, stacked().rename(columns={"judge": "who"})), rater="who")
    assert_stack(written(tmp_path, long_list().to_csv(index=False, header=False)), rater="1")
    assert_stack(written(tmp_path, long_list().assign(other=1.5)), columns=["a", "b", "4"])
    assert_stack(written(tmp_path, wide().assign(**{"milk-liking": 3})), columns="3..12")


@pytest.mark.parametrize("part", ["square", "lower", "strict", "upper"])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("above", ["\n", "Rater {}\n", "\nRater {}\n\n", ""])
def test_blocks(tmp_path, part, header, above):
    path = written(tmp_path, "".join(above.format(k + 1) + lines(k, part, header=header) for k in range(3)))
    assert_stack(path, raters=[f"Rater {k}" if "Rater" in above else k for k in "123"])
    assert_mean(path)


@pytest.mark.parametrize("part", ["square", "lower", "strict"])
def test_blocks_with_no_labels_or_with_them_only_on_top(tmp_path, part):
    blocks = [lines(k, part, labelled=False, header=False) for k in range(3)]
    assert_stack(written(tmp_path, "\n".join(blocks)), list("12345"), list("123"))
    assert_stack(written(tmp_path, ",".join(LABELS) + "\n" + "\n".join(blocks)), raters=list("123"))


def test_blocks_with_other_titles_are_raters_only_with_combine(tmp_path):
    path = written(tmp_path, "".join(f"{rater}\n{lines(k)}" for k, rater in enumerate(RATERS)))
    assert_stack(path)
    with pytest.raises(mdsflow.InputError, match=r'3 matrices, titled "ann", "bob" and "cy".*`combine: mean`'):
        mdsflow.read(path)


def test_an_empty_row_inside_a_block_parts_nothing(tmp_path):
    blocks = [lines(k).replace("\ncola", "\n,,,,,\ncola") for k in range(3)]
    assert_stack(written(tmp_path, "\n".join(blocks)), raters=list("123"))


def test_a_row_of_means_is_no_rater(tmp_path):
    frame = wide().drop(columns="group").set_index("rater")
    path = written(tmp_path, pd.concat([frame, frame.agg(["mean", "std"])]).rename_axis("rater").to_csv())
    assert_stack(path)
    assert '"mean" and "std" left out as no rater' in mdsflow.read(path).summary
    assert_stack(wide().assign(rater=["SD", "SE", "JB"]), raters=["SD", "SE", "JB"])


def test_sheets(tmp_path):
    book = Workbook()
    for rater, matrix in MATRICES.items():
        sheet = book.create_sheet(rater)
        for row in [["", *LABELS], *matrix.reset_index().to_numpy().tolist()]:
            sheet.append(row)
    book.create_sheet("notes").append(["Tasted in May"])
    book.save(path := tmp_path / "panel.xlsx")
    with pytest.raises(mdsflow.InputError, match=r'(?s)sheet "notes".*Hide any that is not'):
        mdsflow.read(path, combine="mean")
    book["notes"].sheet_state = "hidden"
    book.save(path)
    assert_stack(path)
    with pytest.raises(mdsflow.InputError, match=r"several sheets.*`combine`"):
        mdsflow.read(path)


def test_files(tmp_path):
    paths = [written(tmp_path, lines(k, "lower"), f"{rater}.csv") for k, rater in enumerate(RATERS)]
    assert_stack(paths)
    assert_stack(tmp_path / "*.csv")
    for rater, rows in long_list().groupby("participant"):
        written(tmp_path, rows, f"session-{rater}.txt")
    assert_stack(tmp_path / "*.txt")
    with pytest.raises(mdsflow.InputError, match='more than one matrix for "ann"'):
        mdsflow.read([paths[0], tmp_path / "session-ann.txt"], combine="mean")


def test_files_whose_objects_are_numbered_are_matched_by_number(tmp_path):
    labels = list("12345")
    ann, bob, cy = (rows.drop(columns="participant") for _, rows in long_list(labels).groupby("participant"))
    written(tmp_path, ann[::-1], "ann.csv")
    written(tmp_path, bob, "bob.csv")
    written(tmp_path, lines(2, labelled=False, header=False), "cy.csv")
    assert_stack(tmp_path / "*.csv", labels, kind="dissimilarities")
    written(tmp_path, cy[cy["b"] != "5"], "cy.csv")
    expected = STACK.copy()
    expected[2, :4, 4] = expected[2, 4, :4] = np.nan
    assert_stack(tmp_path / "*.csv", labels, expected=expected)


def test_an_empty_row_parts_no_file_of_one_rater(tmp_path):
    for k, rater in enumerate(RATERS):
        written(tmp_path, lines(k, "lower", header=False).replace("\norange", "\n\norange"), f"{rater}.csv")
    assert_stack(tmp_path / "*.csv")


def test_arrays(tmp_path):
    np.save(tmp_path / "stack.npy", STACK)
    for data in STACK, STACK.transpose(), STACK.tolist(), list(STACK), tmp_path / "stack.npy":
        assert_stack(data, list("12345"), list("123"))
    cube = np.concatenate([STACK, STACK[:2] * 2])
    for data in cube, cube.transpose():
        assert_stack(data, list("12345"), list("12345"), cube)
    labelled = xr.DataArray(STACK, {"who": RATERS, "row": LABELS, "column": LABELS})
    for data in labelled, labelled.transpose(), labelled.isel(column=[4, 3, 2, 1, 0]), MATRICES:
        assert_stack(data)
    assert_stack({rater: squareform(matrix) for rater, matrix in MATRICES.items()}, list("12345"))


def test_raters_may_lack_objects_and_pairs_and_have_their_own_order(tmp_path):
    expected = STACK.copy()
    expected[0, 1, :] = expected[0, :, 1] = expected[2, 0, 4] = expected[2, 4, 0] = np.nan
    expected[0, 1, 1] = 0
    matrices = {rater: pd.DataFrame(matrix, LABELS, LABELS) for rater, matrix in zip(RATERS, expected, strict=True)}
    matrices["ann"] = matrices["ann"].drop(index="milk", columns="milk")
    matrices["bob"] = matrices["bob"].iloc[::-1, [2, 0, 1, 4, 3]]
    rows = pd.concat(matrices, names=["rater", "object"]).reset_index()
    pairs = rows.melt(["rater", "object"], var_name="other").dropna()
    blocks = "\n".join(matrix.rename_axis(rater).to_csv() for rater, matrix in matrices.items())
    for data in matrices, rows, pairs, written(tmp_path, blocks):
        assert_stack(data, expected=expected)
    mean = mdsflow.read(matrices)
    np.testing.assert_allclose(mean.sel(object=LABELS, other=LABELS), np.nanmean(expected, axis=0))
    assert '5 of 30 values missing (of "ann" and "cy")' in mean.summary


def test_settings_apply_to_every_rater():
    alike = {rater: 9 - matrix for rater, matrix in MATRICES.items()}
    alike["bob"] = alike["bob"].mask(np.eye(5, dtype=bool))  # so that only the others show the top of the scale
    assert_stack(alike, kind="similarities")
    off_diagonal = 1 - np.eye(5)
    assert_stack(alike, expected=STACK + off_diagonal, greatest=10)
    roots = mdsflow.read(alike, kind="similarities", similarity="sqrt")
    np.testing.assert_allclose(roots, np.sqrt(STACK).mean(axis=0))

    numbered = {"labels": list("12345"), "raters": list("123")}
    assert_stack(STACK + np.triu(off_diagonal), symmetrize="min", **numbered)
    signed = STACK - 3 * off_diagonal
    assert_stack(signed, expected=signed, negatives="keep", **numbered)
    assert_stack(signed, expected=np.maximum(signed, 0), negatives="zero", **numbered)
    assert_stack(MATRICES, LABELS[1:], expected=STACK[:, 1:, 1:], exclude="ice-tea")
    metadata = pd.DataFrame({"cold": ["no", "yes", "yes", "yes", "yes"]}, LABELS)
    assert_stack(MATRICES, LABELS[1:], expected=STACK[:, 1:, 1:], metadata=metadata, where={"cold": "yes"})


def with_cell(frame, row, column, value):
    frame = frame.astype({column: object})
    frame.loc[row, column] = value
    return frame


REFUSALS = [
    (
        pd.concat([long_list().assign(task=task, dissimilarity=len(task)) for task in ("taste", "look")]),
        {},
        'line 2: .*given again.* in the column "task"',
    ),
    (with_cell(long_list(), 12, "participant", ""), {"rater": "participant"}, "line 14 has no rater"),
    (with_cell(long_list(), 12, "dissimilarity", -1), {}, 'rater "bob": .* is negative'),
    (with_cell(long_list(), 12, "dissimilarity", np.inf), {}, 'rater "bob": .* is infinite'),
    (long_list(), {"rater": "who"}, '`rater` names "who", which matches no column'),
    (long_list(), {"stepacross": True}, "`stepacross` is for samples"),
    (long_list().rename(columns={"dissimilarity": "similarity"}), {}, "look like similarities"),
    (long_list().assign(x=range(30)).rename(columns={"dissimilarity": "y (mm)"}), {}, r"`columns: \[a, b, 4\]`"),
    (long_list()[:10], {"combine": "mean"}, "`combine` is for several raters, and this holds one matrix"),
    (wide("sim_{}:{}"), {}, 'look like similarities: their headings open with "sim"'),
    (with_cell(wide(), 1, "rater", "ann"), {}, 'more than one matrix for "ann"'),
    (with_cell(wide(), 1, "milk-cola", "x"), {}, 'line 3, column "milk-cola": "x" is not a number'),
    (wide().rename(columns={"milk-cola": "mlik-cola"}), {}, '"mlik-cola" looks like a pair'),
    (with_cell(stacked(), 6, "cola", 99), {}, 'rater "bob": not symmetric.*`symmetrize: mean`'),
    (with_cell(stacked(), 6, "object", "mlik"), {}, 'line 8: the row "mlik" has no column'),
    (with_cell(stacked(), 6, "judge", "Bob"), {}, '"bob" and "Bob" may be one rater'),
    (with_cell(stacked().drop(columns="object"), 0, "ice-tea", "x"), {}, 'rater "ann": line 2.*"x" is not a number'),
    (stacked().drop(index=6, columns="object"), {}, 'rater "bob": '),
    ("\n".join([lines(0), lines(1), lines(2).replace("milk", "Milk")]), {}, '"milk" and "Milk" may be one object'),
    (stacked(), {"combine": "mean", "distance": "euclidean"}, "`combine` is for several raters' matrices"),
    (lines(0), {"combine": "indscal"}, "holds one matrix"),
]


@pytest.mark.parametrize(("data", "settings", "message"), REFUSALS, ids=[message for *_, message in REFUSALS])
def test_refusals(tmp_path, data, settings, message):
    with pytest.raises(mdsflow.InputError, match=message):
        mdsflow.read(written(tmp_path, data), **settings)


def test_refusals_in_memory():
    for data, settings, message in [
        (np.ones((3, 4, 5)), {}, "raters by objects by objects"),
        ([STACK[0], STACK[1, :4, :4]], {}, "cannot be matched"),
        (STACK, {"distance": "euclidean"}, "a `distance` is for a table"),
        (STACK[0], {"combine": "mean"}, "holds one matrix"),
        (squareform(STACK[0]), {"combine": "mean"}, "holds one matrix"),
    ]:
        with pytest.raises(mdsflow.InputError, match=message):
            mdsflow.read(data, **settings)


def test_the_limits(tmp_path, monkeypatch):
    with pytest.raises(mdsflow.InputError, match="past the limit of 100,000,000 values"):
        mdsflow.read(np.broadcast_to(0.0, (300, 1000, 1000)))
    blocks = "\n".join(map(lines, range(3)))
    for name, limit in ("STACK_VALUES", 29), ("RATERS", 2):
        with monkeypatch.context() as patch:
            patch.setattr(limits, name, limit)
            for data in long_list(), wide(), stacked(), MATRICES, written(tmp_path, blocks):
                with pytest.raises(mdsflow.InputError, match="limit"):
                    mdsflow.read(data)


def test_a_subject_is_not_always_a_rater(tmp_path):
    one = long_list()[:10]
    annotated = MATRICES["ann"].assign(subject=["p", "p", "p", "q", "q"])
    named_as_pairs = pd.DataFrame(STACK[0], *[["A-B", "A-C", "B-C", "A-D", "B-D"]] * 2).rename_axis("subject")
    for data in [
        one,
        one.assign(participant=["p", "q"] * 5),
        one.iloc[:, 1:].set_axis(["query", "subject", "distance"], axis=1).assign(length=range(10)),
        one.iloc[:, 1:].set_axis(["subject", "other", "distance"], axis=1),
        MATRICES["ann"].rename_axis("subject").to_csv(),
        annotated.to_csv(),
        named_as_pairs.to_csv(),
    ]:
        found = mdsflow.read(written(tmp_path, data))
        np.testing.assert_array_equal(found, STACK[0])
        assert "raters" not in found.summary


def test_real_files(shared):
    small = shared / "formats" / "small"
    assert mdsflow.read(small / "stacked_matrices.csv")[0, -1] == 5.5
    assert mdsflow.read(small / "ratings_by_pair.csv", greatest=9)[0, -1] == 6
    helm = pd.read_csv(shared / "data" / "helm.csv")
    found = mdsflow.read(shared / "data" / "helm.csv", combine="indscal")
    assert found.shape == (16, 10, 10)
    assert all(found.loc[rater, a, b] == value for rater, a, b, value in helm.to_numpy()[::7])


@pytest.mark.parametrize("raters", [9, 10, 11, 30])
def test_unnamed_rows_of_raters_even_if_as_many_as_the_pairs(tmp_path, raters):
    ratings = np.random.default_rng(0).integers(1, 9, (raters, 10))
    frame = pd.DataFrame(ratings, columns=[f"{LABELS[i]}:{LABELS[j]}" for i, j in PAIRS])
    frame.to_parquet(tmp_path / "ratings.parquet")
    for data in frame, written(tmp_path, frame), tmp_path / "ratings.parquet":
        np.testing.assert_allclose(mdsflow.read(data), squareform(ratings.mean(axis=0)))


def test_a_rater_who_gives_only_zeros(tmp_path):
    frame = long_list()
    frame.loc[frame["participant"] == "bob", "dissimilarity"] = 0
    assert_stack(written(tmp_path, frame), expected=STACK * [[[1]], [[0]], [[1]]])


def test_settings_that_would_do_nothing_and_values_too_large_to_add(tmp_path):
    np.save(tmp_path / "matrix.npy", STACK[0])
    for data, settings, message in [
        (tmp_path / "matrix.npy", {"columns": "1..3"}, "`columns` is for a table or a list of pairs"),
        (STACK[0], {"similarity": "log"}, "with `kind: similarities`"),
        (2e307 * STACK, {}, r"between 1e-140 and 1e\+140"),
    ]:
        with pytest.raises(mdsflow.InputError, match=message):
            mdsflow.read(data, **settings)


@pytest.mark.parametrize("settings", [{}, {"greatest": 20}])
def test_a_rater_who_answered_nothing_is_left_out_and_named(tmp_path, settings):
    clean = mdsflow.read(written(tmp_path, wide()), combine="indscal", **settings)
    path = written(tmp_path, wide().to_csv(index=False) + "dee,x" + "," * 11)
    found = mdsflow.read(path, combine="indscal", **settings)
    assert found.equals(clean)
    assert '"dee" left out for having no value' in found.attrs["summary"]
