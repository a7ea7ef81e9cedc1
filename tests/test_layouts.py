"""One matrix, written in every layout, reads back the same."""

import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

import mdsflow
from mdsflow.config.settings import Input
from mdsflow.inputs.loading import read_data

AWKWARD = ["007", "NA", "1e3", "Åland", "São Tomé", "a,b", "x;y", 'the "best"', "#5", "-", "O'Neil"]
PARTS = {
    "square": lambda i, j: True,
    "lower with diagonal": lambda i, j: j <= i,
    "lower": lambda i, j: j < i,
    "upper with diagonal": lambda i, j: j >= i,
    "upper": lambda i, j: j > i,
}


def written(square, labels, part, filler, labelling, corner, separator, quote_all, title, blank_rows):
    def cell(value):
        return f"{value!r}".replace(".", ",") if separator == ";" else f"{value!r}"

    rows = []
    for i, values in enumerate(square.tolist()):
        cells = [cell(value) if PARTS[part](i, j) else filler for j, value in enumerate(values)]
        rows.append([labels[i]] * (labelling in ("rows", "both")) + [cell for cell in cells if cell is not None])
    if labelling in ("header", "both"):
        rows.insert(0, [corner] * (labelling == "both" and corner is not None) + labels)
    text = io.StringIO()
    text.write(f"{title}\n" * bool(title))
    for row in rows:
        csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerow(row)
        text.write("\n" * blank_rows)
    return text.getvalue()


@settings(max_examples=400)
@given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([3, 4, 5, 7, 12, 45]),
    style=st.sampled_from(["words", "awkward"]),
    part=st.sampled_from(list(PARTS)),
    filler=st.sampled_from([None, "", "NA"]),
    labelling=st.sampled_from(["both", "rows", "header", "none"]),
    corner=st.sampled_from(["", "site", None]),
    separator=st.sampled_from(",\t; "),
    quote_all=st.booleans(),
    title=st.sampled_from(["", "Distances", "# made by hand", "Road distances in km"]),
    blank_rows=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    packed=st.booleans(),
)
def test_every_layout(tmp_path_factory, seed, n, style, encoding, packed, **layout):
    rng = np.random.default_rng(seed)
    square = squareform(rng.uniform(0.1, 9, n * (n - 1) // 2))
    labels = [f"site{place}" for place in range(n)]
    if style == "awkward":
        labels[1:] = [*rng.permutation(AWKWARD).tolist(), *labels[12:]][: n - 1]
    if layout["separator"] == " ":
        layout |= {"filler": layout["filler"] or None, "corner": layout["corner"] or None}
        if layout["labelling"] == "none" and layout["title"].startswith("Road"):
            layout["title"] = ""  # it would be a header of four labels
    raw = written(square, labels, **layout).encode(encoding)
    path = tmp_path_factory.getbasetemp() / "layout.txt"
    path.write_bytes(gzip.compress(raw) if packed else raw)

    found = mdsflow.read(path)
    np.testing.assert_array_equal(found, square)
    assert found.object.values.tolist() == (labels if layout["labelling"] != "none" else [str(i + 1) for i in range(n)])


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (",1,2,3,4\n1,0,5,6,7\n2,5,0,8,9\n3,6,8,0,4\n4,7,9,4,0", "1234"),
        ("id,4,3,2,1\n4,0,5,6,7\n3,5,0,8,9\n2,6,8,0,4\n1,7,9,4,0", "4321"),
        ('"4" "3" "2" "1"\n"4" 0 5 6 7\n"3" 5 0 8 9\n"2" 6 8 0 4\n"1" 7 9 4 0', "4321"),
        ("4,0,5,6,7\n3,5,0,8,9\n2,6,8,0,4\n1,7,9,4,0", "4321"),
        ("4,3,2,1\n0,5,6,7\n5,0,8,9\n6,8,0,4\n7,9,4,0", "4321"),
        ("0,5,6,7\n5,0,8,9\n6,8,0,4\n7,9,4,0", "1234"),
        ("0\n5 0\n6 8 0\n7 9 4 0", "1234"),
        ("4,0\n3,5,0\n2,6,8,0\n1,7,9,4,0", "4321"),
        ("  a b c\nb 5\nc 6 8\nd 7 9 4", "abcd"),  # as R prints a dist
        (",b,c,d\na,5,6,7\nb,,8,9\nc,,,4", "abcd"),
        (",a,b,c,d\nb,5\nc,6,8\nd,7,9,4", "abcd"),
        (",d,c,b,a\na,7,6,5,0\nb,9,8,0,5\nc,4,0,8,6\nd,0,4,9,7", "abcd"),
        (",A,B,C,D\na,0,0,0,0\nb,5,0,0,0\nc,6,8,0,0\nd,7,9,4,0", "abcd"),
        (",a,b,c,d\na,-,5,6,7\nb,5,-,8,9\nc,6,8,-,4\nd,7,9,4,-", "abcd"),
        (",,,,,\n,,a,b,c,d,\n,a,0,5,6,7,\n,b,5,0,8,9,\n,,,,,\n,c,6,8,0,4,\n,d,7,9,4,0,", "abcd"),
        ("4\na\nb\t5\nc\t6\t8\nd\t7\t9\t4", "abcd"),
        ("4\n4 0 5 6 7\n3 5 0 8 9\n2 6 8 0 4\n1 7 9 4 0", "4321"),
        (" 4\na 5.0 6.0\n 7.0\nb 8.0 9.0\nc 4.0\nd", "abcd"),
        ("a,b,5\na,c,6\na,d,7\nb,c,8\nb,d,9\nc,d,4", "abcd"),
        ("from;to;km\na;b;5,0\nc;a;6\na;d;7\nb;c;8\nb;d;9\nc;d;4\nd;c;4\na;a;0", "abcd"),
        ("i j d\n1 2 5\n1 3 6\n1 4 7\n2 3 8\n2 4 9\n3 4 4", "1234"),
        (
            '"","x","y","v"\n"1","a","b",5\n"2","a","c",6\n"3","a","d",7\n"4","b","c",8\n"5","b","d",9\n"6","c","d",4',
            "abcd",
        ),
        (
            "".join(f"{a}\t{b}\t{v}\t0\t45/1000\n" for a, b, v in ["aa0", "ab5", "ac6", "ad7", "bc8", "bd9", "cd4"]),
            "abcd",
        ),
    ],
)
def test_particular_layouts(tmp_path, text, labels):
    (tmp_path / "m.txt").write_text(text)
    found = mdsflow.read(tmp_path / "m.txt")
    assert squareform(found).tolist() == [5, 6, 7, 8, 9, 4]
    assert "".join(found.object.values) == labels


@pytest.mark.parametrize(
    ("label", "encoding"), [("钙惊良缓" * 3, "utf-8"), ("é", "cp1252"), ("Œuvre", "cp1252"), ("Łódź", "utf-16")]
)
def test_one_label_among_digits_keeps_its_letters(tmp_path, label, encoding):
    (tmp_path / "m.csv").write_text(f"{label}\nb,1\nc,2,3", encoding)
    assert mdsflow.read(tmp_path / "m.csv").object[0] == label


def test_a_triangle_whose_labels_are_numbers_is_refused_until_a_setting_decides(tmp_path):
    (path := tmp_path / "m.csv").write_text("11\n12,0.5\n13,0.6,0.8\n14,0.7,0.9,0.4")
    with pytest.raises(mdsflow.InputError, match="`labels: rows` or `labels: none`"):
        mdsflow.read(path)
    assert mdsflow.read(path, labels="rows").object.values.tolist() == ["11", "12", "13", "14"]
    assert mdsflow.read(path, labels="none")[0].values.tolist() == [0, 11, 12, 13, 14]


def test_a_mark_that_may_be_decimal_or_thousands_is_refused_until_a_setting_decides(tmp_path):
    (path := tmp_path / "m.tsv").write_text("a\nb\t1,234\nc\t950\t2,100")
    with pytest.raises(mdsflow.InputError, match="`decimal: comma` or `decimal: point`"):
        mdsflow.read(path)
    assert squareform(mdsflow.read(path, decimal="point")).tolist() == [1234, 950, 2100]
    assert squareform(mdsflow.read(path, decimal="comma")).tolist() == [1.234, 950, 2.1]


@pytest.mark.parametrize(
    ("label", "encoding"), [("é", "cp1252"), ("é", "utf-8"), ("钙惊良缓", "utf-8-sig"), ("Łódź 🌲", "utf-16")]
)
def test_a_lone_accent_at_the_end_of_a_long_file(tmp_path, label, encoding):
    # Past the 10 MB from which charset-normalizer changes its method.
    rows = [f"{'x' * 2000}{row},{row}" for row in range(5100)]
    (path := tmp_path / "t.csv").write_text("\n".join(["id,v", *rows, f"{label},1"]), encoding)
    parsed = read_data(Input(path=path, kind="table")).parsed
    assert parsed.labels[-1] == label
