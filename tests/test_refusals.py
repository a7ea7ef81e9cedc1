"""Bad input exits 2, names its cause and its place, and writes nothing."""

import gzip
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import mdsflow
from mdsflow.api.init import write_starter
from mdsflow.api.settings import experiment_of
from mdsflow.config.settings import Input
from mdsflow.core import limits
from mdsflow.inputs.loading import read_data

GOOD = ",a,b,c,d\na,0,5,6,7\nb,5,0,8,9\nc,6,8,0,4\nd,7,9,4,0\n"
TABLE = ",x,y,z\na,1,0,4\nb,2,2,0\nc,0,5,1\nd,3,3,3\n"
BRAY = ["--distance", "braycurtis"]


def refused(cli, tmp_path, message, *arguments):
    before, done = set(tmp_path.rglob("*")), cli("run", *arguments)
    assert (done.status, done.out) == (2, "")
    assert re.search(message, done.err, re.DOTALL), done.err
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("", [], "empty"),
        ("a", [], "at least three objects"),
        (GOOD.replace("b,5,0,8", "b,5,0,8o"), [], 'line 3, row "b", column "c": "8o" is not a number'),
        ("0,5.5,6,7\n5.5,0,8,9\n6..1,8,0,4\n7,9,4,0", [], 'line 3.*"6..1" is not a number'),
        ("0.5\n0.6 0.8\nO.7 0.9 0.4", [], 'line 3.*"O.7" is not a number'),
        (GOOD.replace("c", "a"), [], 'duplicate label: "a"'),
        (GOOD.replace("8", "inf"), [], '"b" and "c" is infinite'),
        (GOOD.replace("8", "-8"), [], '"b" and "c" is negative'),
        (GOOD.replace("b,5,0,8", "b,5,0,-8"), [], '"b".*"c"'),
        (GOOD.replace("b,5,0,8", "b,5,0,-8"), ["--symmetrize", "max"], '"b" and "c" is negative'),
        (GOOD.replace("b,5,0,8,9", "b,5,0,8"), [], r'line 3 \("b"\) has 3 values where 4'),
        (GOOD.replace("b,5,0,8,9", "b,5,0,8,9,1"), [], r'line 3 \("b"\) has 5 values where 4'),
        ("a\nb,5\nc,6,8,1\nd,7,9,4\ne,1,2,3,4", [], r'line 3 \("c"\) has 3 values where 2'),
        (
            GOOD.replace("b,5,0,8", "b,5,0,3"),
            [],
            'row "b", column "c" is 8, and its mirror image is 3|row "b", column "c" is 3',
        ),
        (GOOD.replace("b,5,0,8", "b,5,0,7"), [], "not symmetric"),
        (GOOD.replace("b,5,0", "b,5,2"), [], '"b" is 2 from itself'),
        (GOOD[:-10], [], "cut short"),
        (",a,b,c,d\na,0\nb,5,0\nc,6,8,0", [], "cut short"),
        ("5\na\nb 5\nc 6 8\nd 7 9 4", [], "declares 5 objects, but there are rows for 4"),
        ("99999999\na 0 1\nb 1 0", [], "limit is 50,000"),
        (",a,b\na,0,1\nb,1,0", [], "at least three objects"),
        (re.sub("[1-9]", "2", GOOD), [], "are equal"),
        (GOOD.replace("0", "10"), [], "`kind: similarities`"),
        ("a,b,1,x\nb,c,2,x\na,b,3,y\na,c,2,x", [], 'line 1: the pair "a" and "b" is given again'),
        ("a,b,1x\nb,c,2\na,c,2\nc,d,1\na,d,2", [], 'line 1, pair "a" and "b": "1x"'),
        ("Oslo,b,1\nb,c,2\nOSLO,c,3", [], '"Oslo" and "OSLO" may be one object'),
        ("a\nb;1.234\nc;5.678;2.100", [], "`decimal: comma`"),
        ("a,b,1\nb,c,2\nd,e,3", [], '2 groups.*"d" and "e"'),
        (TABLE, [], "not square.*`distance`"),
        (TABLE, ["--kind", "table"], "needs a `distance`"),
        (TABLE + "e,0,0,0", BRAY, r'object "e" has no counts.*exclude: \["e"\]'),
        (TABLE.replace("5", "-5"), BRAY, 'object "c", variable "y" is -5'),
        (TABLE.replace("5", ""), BRAY, 'object "c", variable "y" is empty'),
        (TABLE.replace("5", "S"), BRAY, 'row "c", column "y": "S" is not a number'),
        (TABLE.replace("b,2,2,0", "b,2,2"), BRAY, r'line 3 \("b"\) has 2 values'),
        (",x,soil\na,1,clay\nb,2,sand\nc,3,clay", BRAY, 'column "soil" holds text'),
        (TABLE, [*BRAY, "--exclude", "a,b,c,d"], "the table has no objects"),
        (",a,b,c,d,e,f,g,h,i\nx,1,lo,1,1,1,1,1,1,lo\ny,2,hi,2,2,2,2,2,2,hi", BRAY, 'column "b" holds text'),
        ("x,y\n4,0\n2,2\n9,5", BRAY, "may be labels or a variable"),
        (TABLE, ["--distance", "aitchison"], "pseudocount"),
        (TABLE, [*BRAY, "--exclude", "e"], '`exclude` names "e"'),
        (GOOD, ["--transform", "sqrt"], "`transform` is for a table"),
        (GOOD, ["--metadata", "absent.csv"], "absent.csv: No such file"),
        (GOOD, ["--starts", "many"], '--starts: "many" is not a whole number'),
        (GOOD, ["--starts", "1000001"], "from 1 to 1,000,000"),
        (GOOD, ["--shard", "3/2"], "--shard takes I/N"),
    ],
)
def test_bad_data(cli, tmp_path, text, flags, message):
    (tmp_path / "m.csv").write_text(text)
    refused(cli, tmp_path, message, "m.csv", *flags)


def test_a_typo_far_down_a_long_file(cli, tmp_path):
    rows = [f"s{i},{i},{'4;' if i == 70 else 4},1" for i in range(99)]
    (tmp_path / "m.csv").write_text("\n".join([",x,y,z", *rows]))
    refused(cli, tmp_path, 'line 72, row "s70", column "y": "4;"', "m.csv", *BRAY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input: absent.csv", "absent.csv: No such file"),
        ("input: [m.csv\nstarts: 3", r"e.yaml, line 2: not valid YAML"),
        ("input:\n\tpath: m.csv", "line 2.*not tabs"),
        ("input: m.csv\n\nstrats: 3", 'e.yaml, line 3: unknown key "strats". Did you mean `starts`'),
        ("input: m.csv\ndistance: braycurtis", "line 2.*belongs under `input`"),
        ("input:\n  path: m.csv\n  model: ratio", "line 3.*belongs at the top level"),
        ("input: m.csv\nmodel: [ratio,\n  ordnal]", "line 3: model: .*Did you mean `ordinal`"),
        ("input: m.csv\nstarts: 3\nstarts: 4", "line 3.*given twice"),
        ("input: m.csv\ndimensions: 6-1", "line 2: dimensions"),
        ("input: m.csv\ndimensions: 1-1000000000", "from 1 to 100"),
        ("input: m.csv\nstarts: [1, 2]", "one value is expected"),
        ("input: '*.nothing'", "no file matches"),
        ("starts: 3", "`input` is missing"),
        ("just words", "`key: value` lines"),
        ("input: " + "[" * 5000, "nested more than 20"),
        ("input: &a [*a]", "aliases"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)), "aliases"),
        ("#" * 2**20 + "\ninput: m.csv", "limit for a YAML file"),
        (f"input: m.csv\nmodel: [ratio, spline]\nseed: {list(range(5001))}", "10,002 runs"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_yaml(cli, tmp_path, text, message):
    (tmp_path / "m.csv").write_text(GOOD)
    (tmp_path / "e.yaml").write_text(text)
    refused(cli, tmp_path, message, "e.yaml")


def test_a_grid_too_large_for_memory(cli, tmp_path, matrix):
    refused(cli, tmp_path, "would take about .* fewer starts", "m.csv", "--starts", "1000000", "--memory", "2GiB")


def test_archives_that_unpack_too_far(cli, tmp_path):
    (tmp_path / "m.csv.gz").write_bytes(gzip.compress(b"0," * 2**22) * 400)
    refused(cli, tmp_path, "unpacks past the limit", "m.csv.gz")
    with zipfile.ZipFile(tmp_path / "m.qza", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x/data/distance-matrix.tsv", bytes(70 << 20))
    refused(cli, tmp_path, "unpacks past the limit", "m.qza")


def test_a_file_near_the_limit_on_memory_needs_no_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 100_000)
    (path := tmp_path / "m.csv").write_text(GOOD + "\n" * 60_000)
    assert read_data(Input(path=path)).parsed.values.tolist() == [5, 6, 7, 8, 9, 4]


@pytest.mark.parametrize(
    ("text", "guesses"),
    [
        (GOOD, {}),
        (TABLE, {"kind": "table", "distance": "braycurtis"}),
        (TABLE.replace("5", "-5"), {"kind": "table", "distance": "euclidean"}),
        (TABLE.removesuffix("d,3,3,3\n"), {"kind": "table", "distance": "braycurtis"}),  # square by chance
        (GOOD.replace("0", "10"), {"kind": "similarities"}),
        (GOOD.replace("0", "10").replace("b,5", "b,2"), {"kind": "similarities", "symmetrize": "mean"}),
        (GOOD.replace("b,5", "b,2"), {"symmetrize": "mean"}),
        (GOOD.replace("b,5,0", "b,5,2"), {"diagonal": True}),
    ],
)
def test_init_fills_in_and_marks_the_settings_that_lift_a_refusal(tmp_path, text, guesses):
    (path := tmp_path / "m.csv").write_text(text)
    starter = write_starter(str(path), tmp_path / "e.yaml", {})
    assert starter.path.read_text() == starter.text
    marked = [line for line in starter.text.splitlines() if line.endswith("; check it")]
    assert (yaml.safe_load("\n".join(marked)) or {}) == guesses
    assert mdsflow.read(path, **guesses).summary == starter.understood


def test_init_overrules_no_flag_and_writes_no_file_for_a_dash(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "m.csv").write_text(TABLE)
    with pytest.raises(mdsflow.InputError, match=r"m\.csv: not square"):
        write_starter("m.csv", None, {"kind": "dissimilarities"})
    starter = write_starter("m.csv", Path("-"), {"distance": "jaccard"})
    assert starter.path is None
    assert yaml.safe_load(starter.text)["input"] == {"path": "m.csv", "distance": "jaccard"}
    assert list(tmp_path.iterdir()) == [path]


def test_a_sheet_that_spans_too_many_cells(cli, tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "m.xlsx")
    refused(cli, tmp_path, "spans 1,048,576 rows and 16,384 columns", "m.xlsx")


SEEDS = [
    GOOD,
    TABLE,
    "4\na\nb\t5\nc\t6\t8\nd\t7\t9\t4",
    "a,b,5\na,c,6\nb,c,8\nb,d,9",
    "0.5\n0.6 0.8\n0.7 0.9 0.4",
    "input:\n  path: m.csv\nseed: [1, 2]",
]
PIECES = [*',;\t \n"#-.0159ax[]{}:&*\0é', "NA", "inf", "1e999", "\r\n", "", "", ""]


def mutated(text, edits):
    for place, span, piece in edits:
        text = text[: place % len(text)] + piece + text[place % len(text) + span :] or " "
    return text


@settings(max_examples=600)
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 99), st.integers(0, 4), st.sampled_from(PIECES)), min_size=1, max_size=5),
    st.sampled_from(
        [{}, {}, {"distance": "braycurtis"}, {"distance": "gower"}, {"kind": "similarities"}, {"kind": "pairs"}]
    ),
)
def test_any_damage_gives_a_sound_matrix_or_a_refusal(tmp_path_factory, text, edits, arguments):
    path = tmp_path_factory.getbasetemp() / ("fuzz.yaml" if "input" in text else "fuzz.csv")
    path.write_text(mutated(text, edits), "utf-8")
    try:
        if path.suffix == ".yaml":
            assert experiment_of(path, {}).requests
        else:
            found = mdsflow.read(path, **arguments).to_numpy()
            assert np.array_equal(found, found.T, equal_nan=True)
            assert not ((found < 0) | np.isinf(found)).any()
    except mdsflow.InputError as error:
        assert path.name in str(error)
