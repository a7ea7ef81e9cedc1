"""Any text can be a label: it reaches every exported figure whole, in a font that has it, or with a warning."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import labelled, noisy
from hypothesis import given, settings
from hypothesis import strategies as st

import mdsflow
from mdsflow.report import fonts
from mdsflow.report.conversion import has_uncommon_characters
from mdsflow.report.figures import Figure, font_warning
from mdsflow.report.label_placement import Viewport, place_labels
from mdsflow.report.text import text_width
from mdsflow.report.theme import MAP_FONT_SIZE, chart

JAVASCRIPT_NAMES = [
    "constructor",
    "__proto__",
    "toString",
    "valueOf",
    "hasOwnProperty",
    "isPrototypeOf",
    "__defineGetter__",
    "prototype",
    "length",
    "undefined",
    "datum",
    "a.b[0]",
]
LONG_EMOJI = ["😀" * 40, "a" + "😀" * 40]  # wherever one is cut between two units of UTF-16, the other is cut within
AWKWARD = [
    *LONG_EMOJI,
    "🦊 fox",
    "👨\u200d👩\u200d👧 ❤\ufe0f",
    "bell \x07",
    "escape \x1b",
    "null \x00",
    "\x01",
    "\x02",
    "not xml \uffff",
    "\u200b",
    "שלום 12",
    "مرحبا 🦊 عالم",
    "over\u202eride",
    "한국 مرحبا हिन्दी",
    "<&\"'\\",
]
IN_NO_FONT = "site \U0005aaaa"  # Unicode has assigned nothing in this plane


def explained_by(names):
    """Return a result in which these are the objects and species, and the first few the columns and levels too."""
    n = len(names)
    index = pd.Index(names, dtype=object)
    result = mdsflow.sweep(noisy(n), 2, 1, select=False).assign_coords(object=index)
    metadata = pd.DataFrame({names[0]: [names[row % 3] for row in range(n)]}, index)
    metadata[names[1]] = mdsflow.best(result).to_numpy()[:, 0]
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2, (n, n)), index, index)
    return mdsflow.explain(result, metadata, table=counts)


def texts_of(figure):
    svg = ElementTree.fromstring(figure.render("svg"))
    return ["".join(element.itertext()) for element in svg.iter("{http://www.w3.org/2000/svg}text")]


def legend_of(figure):
    """Return the texts of the legends: the entries of each, and then its title."""
    svg = ElementTree.fromstring(figure.render("svg"))
    return [
        "".join(group.itertext())
        for group in svg.iter()
        if re.search("role-legend-(label|title)", group.get("class", ""))
    ]


def caption(text, **mark):
    return Figure(chart(200, 20, data={"values": [{}]}, mark={"type": "text", "text": text, **mark}))


def embedded_fonts(figure):
    return {name.decode() for name in re.findall(rb"/FontName ?/\w+\+([\w-]+)", figure.render("pdf"))}


def require_font(character):
    if character not in fonts.faces_for(character, fonts.Style([], 400, False)):
        pytest.skip(f"no installed font has {character}")


@pytest.fixture(scope="module")
def awkward():
    return explained_by(AWKWARD)


def test_half_of_a_character_is_refused_before_any_fit():
    index = pd.Index(["a", "b", "half \ud83d"], dtype=object)
    with pytest.raises(mdsflow.InputError, match="half of a character"):
        mdsflow.sweep(pd.DataFrame(np.eye(3) * [1, 2, 3], index), distance="euclidean")


def test_names_that_javascript_reserves_are_drawn_like_any_other():
    plain_names = [f"name{index}" for index in range(len(JAVASCRIPT_NAMES))]
    reserved, plain = explained_by(JAVASCRIPT_NAMES), explained_by(plain_names)

    shares = reserved.object_stress.squeeze().to_series().sort_values(ascending=False)
    assert [text for text in texts_of(mdsflow.plot(reserved, "object_stress")) if text in shares] == list(shares.index)

    for column, plain_column in zip(JAVASCRIPT_NAMES[:2], plain_names[:2], strict=True):
        figure = mdsflow.plot(reserved, color=column, species=True)
        twin = mdsflow.plot(plain, color=plain_column, species=True)
        assert column in texts_of(figure)
        assert figure.render("svg").count(b"<path") == twin.render("svg").count(b"<path")
        assert b"NaN" not in figure.render("svg")

    by_group = mdsflow.plot(reserved, color="constructor", labels=False, arrows=False)
    assert legend_of(by_group) == ["__proto__", "constructor", "toString", "constructor"]
    assert by_group.render("svg").count(b'stroke-width="1.3"') == 3  # the ellipses


def test_no_character_breaks_an_export(awkward, tmp_path):
    written = mdsflow.export(awkward, tmp_path / "out")
    assert {"map.pdf", "object_stress.png", "report.html", "species.csv"} <= {path.name for path in written}
    exported = pd.read_csv(tmp_path / "out/coordinates.csv").object.tolist()
    assert exported[:4] == AWKWARD[:4]

    bars = texts_of(mdsflow.plot(awkward, "object_stress"))
    assert {"🦊 fox", "שלום 12", "한국 مرحبا हिन्दी", "<&\"'\\"} <= set(bars)
    assert sum(bool(re.fullmatch("a?😀{4,15}…😀{4,15}", text or "")) for text in bars) == 2


def test_the_command_line_exports_awkward_labels_from_a_file(cli):
    labels = ["constructor", "__proto__", "한국어", "🦊", *LONG_EMOJI, "שלום", "a\uffff"]
    labelled(noisy(8), labels).to_csv("m.csv")
    assert cli("run", "m.csv", "--dimensions", "2", "--name", "__proto__", "--export", "out").status == 0
    assert all(f">{label}<" in Path("out/object_stress.svg").read_text("utf-8") for label in labels[:4])


def test_long_emoji_stand_whole_in_a_legend_and_its_title(awkward):
    figure = mdsflow.plot(awkward, color=AWKWARD[0], labels=False, arrows=False)
    assert legend_of(figure) == [AWKWARD[1], AWKWARD[0], "🦊 fox", AWKWARD[0]]


def test_levels_that_differ_only_in_a_control_character_keep_their_own_colours(awkward):
    groups = pd.DataFrame({"group": ["a\x01", "a\x02"] * 8}, pd.Index(AWKWARD, dtype=object))
    svg = mdsflow.plot(mdsflow.explain(awkward, groups), color="group", ellipses=False).render("svg")
    assert svg.count(b'fill="#0072B2"') == svg.count(b'fill="#D55E00"') == 8 + 1  # the points and the legend's key


@settings(max_examples=25)
@given(st.lists(st.text(st.characters() | st.sampled_from("".join(AWKWARD)), max_size=12), min_size=2, max_size=8))
def test_any_lines_of_text_convert(lines):
    figure = caption("x").restyle(title={"text": lines})
    assert figure.render("png").startswith(b"\x89PNG")
    assert figure.render("pdf").startswith(b"%PDF")


def test_a_character_in_no_font_is_named_with_the_way_out(tmp_path, caplog):
    figure = mdsflow.plot(explained_by([IN_NO_FONT, "Ružička", "café", "αβ Жук", *"abcdefgh"]), "object_stress")
    assert figure.undrawable() == [IN_NO_FONT]
    figure.save(tmp_path / "figure.svg")
    assert caplog.messages == []
    for kind in "png", "pdf":
        figure.save(tmp_path / f"figure.{kind}")
    assert caplog.messages == [font_warning([IN_NO_FONT])] * 2
    assert '"site \\U0005aaaa"' in caplog.messages[0]
    assert "Install a font" in caplog.messages[0]


def test_the_font_that_comes_with_vl_convert_needs_no_warning(monkeypatch):
    monkeypatch.setattr(fonts, "FONT_FOLDERS", ())
    common = "".join(letter for letter in map(chr, range(0x3000)) if not has_uncommon_characters(letter))
    assert embedded_fonts(caption(common, font="Liberation Sans")) == {"LiberationSans"}
    assert caption("5 ‰ ≤").undrawable() == []
    assert caption(IN_NO_FONT).undrawable() == [IN_NO_FONT]


@pytest.mark.parametrize("text", ["한국어 site", "שלום site", "한국 مرحبا site"])
def test_other_scripts_are_drawn_in_an_installed_font_of_the_right_weight(text):
    for character in text.replace(" ", ""):
        require_font(character)
    assert caption(text).undrawable() == []
    assert embedded_fonts(caption(text))
    assert not any("Bold" in name for name in embedded_fonts(caption(text)))
    # Boxes would look the same whichever letters they stood for.
    other = chr(ord(text[0]) + 1) + text[1:]
    assert caption(text).render("png") != caption(other).render("png")


def test_coloured_emoji_reach_a_pdf():
    require_font("🦊")
    assert caption("🦊 fox").undrawable() == []
    assert caption("🦊 fox").render("png") != caption("🦉 fox").render("png")
    assert caption("🦊 fox").render("pdf").startswith(b"%PDF")


def test_a_species_in_a_crowd_is_named_beside_it_and_covers_no_point():
    angles = np.linspace(0, 2 * np.pi, 6, endpoint=False)
    crowd = 12 * np.column_stack([np.cos(angles), np.sin(angles)])
    rows = [{"kind": "object", "label": "site", "at": [point]} for point in crowd.tolist()]
    rows.append({"kind": "species", "label": "Poa annua", "at": [[0, 0]]})
    viewport = Viewport((-200, 200, -200, 200), (400, 400), equal_axes=True)  # a pixel to the unit
    across, down, *_ = place_labels(rows, (0, 1), viewport, (), 0)[len(crowd)]
    half_size = np.array([text_width("Poa annua", MAP_FONT_SIZE), MAP_FONT_SIZE]) / 2
    assert (np.abs(crowd - [across, -down]) > half_size + 4).any(axis=1).all()
