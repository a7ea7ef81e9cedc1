"""Which cells of the metadata are numbers, levels and gaps, in text and in workbooks."""

import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook

import mdsflow
from mdsflow.config.settings import Metadata
from mdsflow.core.errors import InputError
from mdsflow.inputs.metadata import join_metadata, read_metadata
from mdsflow.inputs.metadata_frame import join_frame

LABELS = list("abcd")


def read(tmp_path, text, **settings):
    (tmp_path / "m.csv").write_text(text)
    return read_metadata(Metadata(path=tmp_path / "m.csv", **settings), LABELS)


def test_qiime_directives(tmp_path):
    found = read(
        tmp_path,
        "sample-id\tpH\tcode\tnote\n#q2:types\tnumeric\tcategorical\tcategorical\n"
        "#q2:missing\tINSDC:missing\tblank\tINSDC:missing\n"
        "a\t4.1\t1\tNA\nb\tnot collected\t2\t-\nc\t6\t1\tmissing\nd\t7\tNA\tx",
    )
    assert found.numeric == ("pH",)
    assert found.columns == {"pH": ["4.1", "", "6", "7"], "code": ["1", "2", "1", "NA"], "note": ["NA", "-", "", "x"]}


@pytest.mark.parametrize(
    ("cells", "settings", "expected"),
    [
        ("+ - + -", {}, "+ - + -"),
        ("EU NA AS NA", {}, "EU NA AS NA"),
        ("clay NA sand -", {}, "clay  sand "),
        ("clay NA sand -", {"categories": ("v",)}, "clay NA sand -"),
        ("1 NA 2 2", {"categories": ("v",)}, "1  2 2"),
    ],
)
def test_dashes_and_na_are_levels_or_are_reported(tmp_path, cells, settings, expected):
    rows = [f"{label},{cell}" for label, cell in zip(LABELS, cells.split(), strict=True)]
    found = read(tmp_path, "\n".join(["plot,v", *rows]), **settings)
    assert found.columns["v"] == expected.split(" ")
    assert bool(found.remarks) == expected.startswith("clay  ")


def test_a_file_and_a_table_s_own_columns_are_joined_to_some_objects(tmp_path):
    (tmp_path / "m.csv").write_text("Site,,Soil,\nplot,use,pH,wet\nd,hay,7,no\nb,hay,5,yes")
    own = {"block": ["1", "1", "2", "2"]}
    settings = Metadata(path=tmp_path / "m.csv", color="block", categories=("block",))
    found = join_metadata(settings, ["b", "d"], None, own, LABELS)
    assert found.columns == {"use": ["hay", "hay"], "pH": ["5", "7"], "wet": ["yes", "no"], "block": ["1", "2"]}
    assert (found.numeric, found.color) == (("pH",), "block")


def test_a_spreadsheet_s_error_in_text_leaves_a_column_numeric(tmp_path):
    found = read(tmp_path, "plot,pH\na,4\nb,#DIV/0!\nc,6\nd,7")
    assert (found.numeric, found.columns["pH"]) == (("pH",), ["4", "", "6", "7"])
    assert '"#DIV/0!" counts as missing' in found.remarks[0]


@pytest.fixture
def book():
    book = Workbook()
    for row in (
        ["Our plots"],
        ["plot", "soil", "pH"],
        ["a", "clay", 4],
        ["b", None, 5],
        ["c", "sand", 6],
        ["d", None, 7],
    ):
        book.active.append(row)
    for cells in "A1:C1", "B3:B4", "B5:B6":
        book.active.merge_cells(cells)
    hidden = book.create_sheet("lists")
    hidden.append(["clay", "sand"])
    hidden.sheet_state = "hidden"
    return book


def test_merged_cells_fill_their_range_and_hidden_sheets_do_not_count(tmp_path, book):
    book.save(tmp_path / "m.xlsx")
    found = read_metadata(Metadata(path=tmp_path / "m.xlsx"), LABELS)
    assert found.columns == {"soil": ["clay", "clay", "sand", "sand"], "pH": list("4567")}


def test_an_error_cell_is_refused_by_place(tmp_path, book):
    book.active["C5"] = "#DIV/0!"
    book.save(tmp_path / "m.xlsx")
    with pytest.raises(mdsflow.InputError, match='sheet "Sheet", cell C5 holds the error #DIV/0!'):
        read_metadata(Metadata(path=tmp_path / "m.xlsx"), LABELS)


def ods_cell(text="", tag="table-cell", **counts):
    numbers = "".join(f' table:number-{name.replace("_", "-")}="{count}"' for name, count in counts.items())
    if not text:
        return f"<table:{tag}{numbers}/>"
    return f'<table:{tag}{numbers} office:value-type="string"><text:p>{text}</text:p></table:{tag}>'


def ods_sheet(name, *rows):
    empty = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    filled = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    return f'<table:table table:name="{name}">{empty}{filled}</table:table>'


def test_merged_cells_fill_their_range_in_ods(tmp_path):
    covered = ods_cell(tag="covered-table-cell")
    other = ods_sheet("other", [ods_cell("x", rows_spanned=9, columns_spanned=9), ods_cell("y")])
    sites = ods_sheet(
        "sites",
        [ods_cell("Sites of 2023", columns_spanned=4), covered, covered, covered],
        map(ods_cell, ["plot", "use", "was", "soil"]),
        [ods_cell("a"), ods_cell("hay", columns_repeated=2), ods_cell("clay", rows_spanned=2)],
        [ods_cell("b"), ods_cell("wood", columns_spanned=2), covered, covered],
        [ods_cell("c"), ods_cell("hay", columns_repeated=2), ods_cell("sand", rows_spanned=2)],
        [ods_cell("d"), ods_cell("hay"), ods_cell(), covered],
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "m.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        body = f"<office:body><office:spreadsheet>{other}{sites}</office:spreadsheet></office:body>"
        archive.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
    assert read_metadata(Metadata(path=tmp_path / "m.ods", sheet="sites"), LABELS).columns == {
        "use": ["hay", "wood", "hay", "hay"],
        "was": ["hay", "wood", "hay", ""],
        "soil": ["clay", "clay", "sand", "sand"],
    }


@pytest.mark.parametrize(
    ("heading", "cells", "is_numeric"),
    [
        ("Block", "1 2 1.0 NA", False),
        ("SiteID", "104 7 7 104", False),
        ("Plot no.", "1 2 3 4", True),
        ("treatment", "0 1 2 2", False),
        ("treatment", "0 10 100 100", True),
        ("traps", "1 2 1 2", True),
        ("group size", "1 2 1 2", True),
        ("week", "1 2 1 2", True),
    ],
)
def test_numbers_that_name_groups_are_a_category(tmp_path, heading, cells, is_numeric):
    rows = [f"{label},{cell}" for label, cell in zip(LABELS, cells.split(), strict=True)]
    found = read(tmp_path, "\n".join([f"name,{heading}", *rows]))
    assert bool(found.numeric) == is_numeric
    assert found.columns[heading] == cells.replace("1.0", "1").replace("NA", "").split(" ")


def test_a_block_that_is_declared_numeric_stays_so(tmp_path):
    assert read(tmp_path, "id,block\n#q2:types,numeric\na,1\nb,1\nc,2\nd,2").numeric == ("block",)


@pytest.mark.parametrize("cell", ["+1.50", "1e3", "007", "-", "NA", "3.", "1-2", "1e999", "1_0", "e"])
def test_a_number_is_read_alike_whether_or_not_its_column_repeats(cell):
    def last(cells):
        labels = [f"o{place}" for place in range(len(cells))]
        found = join_metadata(None, labels, None, {"v": cells}, labels)
        return found.columns["v"][-1], found.numeric, found.remarks

    distinct = [f"{number}.5" for number in range(20)]
    assert last([*distinct, cell]) == last([*distinct * 5, cell])


def test_a_frame_with_one_column_twice_is_refused():
    frame = pd.DataFrame([[1, 2]] * len(LABELS), LABELS, ["depth", "depth"])
    with pytest.raises(InputError, match='"depth" is there twice'):
        join_frame(frame, LABELS)
