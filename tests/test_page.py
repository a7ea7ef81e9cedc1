"""The page's controls at the sizes of a desktop and a phone, and what it saves and prints."""

import shlex
import struct
from base64 import b64encode
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from browsing import NAMES, PHONE, POINTS, places, settle
from conftest import PROJECT
from drawings import Drawing

import mdsflow
from mdsflow.report.page import report_page

pytest_plugins = ["browsing"]
at_both_sizes = pytest.mark.parametrize("width", [1100, PHONE], ids=["desktop", "phone"])

DATA = PROJECT / "configs/data"
ODD_COLUMN = "it's: a #1 <b>"
LARGEST_DIFFERENCE = """async (pictures) => {
    const [one, other] = await Promise.all(pictures.map(async (picture) => {
        const image = await createImageBitmap(new Blob([Uint8Array.from(atob(picture), (c) => c.charCodeAt(0))]));
        const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
        canvas.drawImage(image, 0, 0);
        return canvas.getImageData(0, 0, image.width, image.height).data;
    }));
    return one.reduce((most, value, place) => Math.max(most, Math.abs(value - other[place])), 0);
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A survey with two more columns, and its run, whose objects are S1 to S40."""
    folder = tmp_path_factory.mktemp("survey")
    (folder / "counts.csv").write_text((DATA / "survey.csv").read_text().replace("\nS0", "\nS"))
    header, *rows = (DATA / "survey_sites.csv").read_text().replace("\nS0", "\nS").splitlines()
    lines = [f"{row},{['no', 'yes'][place % 2]},{place % 4}" for place, row in enumerate(rows)]
    (folder / "sites.csv").write_text("\n".join([f"{header},{ODD_COLUMN},week", *lines]))
    (folder / "run.yaml").write_text(
        "input: {path: counts.csv, distance: braycurtis}\n"
        "metadata: {path: sites.csv, color: management}\n"
        "dimensions: 1-3\nstarts: 2\nselect: false\n"
    )
    mdsflow.run(folder / "run.yaml")
    return folder


@pytest.fixture
def report(folder):
    return folder / f"results/reports/{mdsflow.open_run('run', folder / 'results').attrs['id']}.html"


def choose(page, **choices):
    for control, label in choices.items():
        page.select_option(f"[name={control}]", label=label)
        settle(page)


def press(page, *buttons):
    for button in buttons:
        page.click(f"[name={button}]")
        settle(page)


def find(page, text):
    page.fill("[name=search]", text)
    settle(page)
    return page.text_content("[name=found]")


def saved(page, button):
    with page.expect_download() as download:
        page.click(f"[name={button}]")
    return Path(download.value.path()).read_bytes()


def on_screen(page):
    return Drawing(page.eval_on_selector("#map svg", "svg => new XMLSerializer().serializeToString(svg)"))


def centre_of(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def overflowing(page):
    """Return the elements that reach past the page's edge, or that hide a part of themselves."""
    return page.evaluate("""() => [...document.querySelectorAll("body *:not(svg *)")].filter((element) =>
        element.getBoundingClientRect().right > document.documentElement.clientWidth + 1
        || (element.matches(".scroll, pre") && element.scrollWidth > element.clientWidth + 1)
    ).map((element) => element.outerHTML.slice(0, 80))""")


@at_both_sizes
def test_zoom_has_buttons_and_survives_a_change_of_colour(visit, report, width):
    page = visit(report, width)
    whole = places(page)
    press(page, "zoomIn", "zoomIn")
    zoomed = places(page)
    np.testing.assert_allclose(np.ptp(zoomed, axis=0) / np.ptp(whole, axis=0), 1.5**2, rtol=1e-3)
    choose(page, colour="moisture")
    np.testing.assert_allclose(places(page), zoomed)
    choose(page, colour="management")
    press(page, "zoomOut")
    np.testing.assert_allclose(np.ptp(places(page), axis=0) / np.ptp(whole, axis=0), 1.5, rtol=1e-3)
    press(page, "zoomReset")
    np.testing.assert_allclose(places(page), whole)


def test_a_drag_moves_the_map_with_the_pointer(visit, report):
    page = visit(report)
    before = places(page)
    x, y = centre_of(page.locator("#map svg"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y - 30, steps=3)
    page.mouse.up()
    settle(page)
    np.testing.assert_allclose(places(page) - before, [[50, -30]] * 40, atol=0.5)


@at_both_sizes
def test_pointing_or_tapping_shows_an_object_s_metadata(visit, report, width):
    page = visit(report, width)
    point = page.touchscreen.tap if width == PHONE else page.mouse.move
    point(*centre_of(page.locator(POINTS).nth(1)))
    assert page.text_content("#tip strong") == "S2"
    details = dict(zip(*(page.locator(f"#tip {cell}").all_text_contents() for cell in ("th", "td")), strict=True))
    assert details.items() >= {"moisture": "64.3", "management": "fallow", ODD_COLUMN: "yes"}.items()
    assert page.is_visible("#tip")
    assert overflowing(page) == []
    point(*centre_of(page.locator("h1")))
    assert page.is_hidden("#tip")


@at_both_sizes
def test_search_trims_prefers_an_exact_name_and_brings_it_into_view(visit, report, width):
    page = visit(report, width)
    press(page, *["zoomIn"] * 6)
    assert "S2" not in page.locator(NAMES).all_text_contents()
    assert find(page, "  s2 ") == "Found S2."
    assert len(on_screen(page).points("rings")) == 1
    assert "S2" in page.locator(f"{NAMES}:not([opacity='0'])").all_text_contents()
    assert find(page, "9") == "4 objects match."
    assert {"S9", "S19", "S29", "S39"} <= set(page.locator(NAMES).all_text_contents())
    assert find(page, "nowhere") == "No object matches “nowhere”."
    assert len(on_screen(page).points("rings")) == 0


@at_both_sizes
def test_the_saved_files_are_the_map_on_the_screen(visit, report, width, tmp_path):
    page = visit(report, width)
    assert {"moisture", "nitrogen"} <= set(Drawing(saved(page, "saveSvg")).texts("names_marks"))
    choose(page, view="3", yAxis="NMDS 3", outline="spider")
    press(page, "zoomIn")
    svg, png = saved(page, "saveSvg"), saved(page, "savePng")
    root = ElementTree.fromstring(svg)
    assert struct.unpack(">II", png[16:24]) == (4 * int(root.get("width")), 4 * int(root.get("height")))
    assert {"NMDS 3", "management", "fallow"} <= set(Drawing(svg).texts())

    # The file alone in a page, and the screen's drawing, each from the corner and at its own size.
    page.add_style_tag(content="#map svg { position: fixed; left: 0; top: 0; max-width: none; z-index: 9 }")
    (tmp_path / "alone.html").write_bytes(b'<meta charset="utf-8"><body style="margin: 0">' + svg)
    alone = visit(tmp_path / "alone.html", width)
    pictures = [
        b64encode(drawing.screenshot()).decode() for drawing in (alone.locator("svg"), page.locator("#map svg"))
    ]
    assert (
        page.evaluate(LARGEST_DIFFERENCE, pictures) < 64
    )  # of 255: edges are smoothed a little differently after a zoom


@pytest.mark.parametrize(
    ("figure", "choices", "width"),
    [
        ("{}", {"view": "3", "xAxis": "NMDS 3", "colour": ODD_COLUMN, "shape": "week", "outline": "hull"}, 1100),
        (
            "{dimensions: 3, axes: [1, 3], shape: week, species: 4}",
            {"view": "1", "colour": "none", "shape": "none"},
            1100,
        ),
        ("{facet: management, path: management, order: week, levels: mown}", {"colour": "week"}, PHONE),
    ],
)
def test_the_settings_that_the_page_shows_make_its_map_again(visit, cli, hurried, folder, figure, choices, width):
    plain = (folder / "run.yaml").read_text()
    (folder / "first.yaml").write_text(f"{plain}figure: {figure}\n")
    store = "--store", "my maps"  # a new one, since a report's command holds for the folder where the report was built
    page = visit(cli("run", folder / "first.yaml", *store, "--json").json["report"], width)
    choose(page, **choices)
    if "outline" in choices:
        press(page, "zoomIn")
        find(page, "9")
    shown = on_screen(page)

    (folder / "again.yaml").write_text(plain + page.text_content("#figure-yaml"))
    assert cli("run", folder / "again.yaml", *store, "--export", "from_yaml", "--json").json["fits_computed"] == 0
    command = shlex.split(page.text_content("#figure-command"))
    assert cli(*command[1:], "--output", "from_flags").status == 0
    assert Path("from_yaml/map.png").read_bytes() == Path("from_flags/map.png").read_bytes()

    again = Drawing(Path("from_yaml/map.svg").read_bytes())
    for marks in "points", "rings", "crosses", "heads", "step_heads":
        np.testing.assert_allclose(again.points(marks), shown.points(marks), atol=0.1)
    assert again.symbols() == shown.symbols()
    for marks in "hulls", "ellipses":
        for ours, theirs in zip(again.lines(marks), shown.lines(marks), strict=True):
            np.testing.assert_allclose(np.sort(ours, axis=0), np.sort(theirs, axis=0), atol=0.1)
    assert again.legend() == shown.legend()
    assert again.caption() == shown.caption()


def test_the_methods_and_the_worst_pairs_follow_the_dimensions(visit, report, folder):
    page = visit(report)
    result = mdsflow.open_run("run", folder / "results")
    for t in 2, 3:
        choose(page, view=str(t))
        assert f"The map shown had {t} dimensions" in page.inner_text("#methods")
        worst = result.sel(dimensions=t).isel(worst_pair=0)
        assert f"{worst.worst_first.item()} and {worst.worst_second.item()}" in page.inner_text("body")


def test_a_collapsed_map_has_no_fitted_variables(visit, folder, tmp_path):
    result = mdsflow.open_run("run", folder / "results").load()
    result["collapsed"] = result["dimensions"] == 2
    (tmp_path / "r.html").write_text(report_page(result, "collapsed"), "utf-8")
    page = visit(tmp_path / "r.html")
    assert "envfit r²" not in page.inner_text("body")
    assert len(on_screen(page).points("heads")) == 0
    choose(page, view="3")
    assert "envfit r²" in page.inner_text("body")
    assert len(on_screen(page).points("heads")) == 2


def test_the_marks_on_fits_are_not_cut_off(visit, cli, matrix):
    page = visit(cli("run", "m.csv", "--starts", "2", "--json").json["report"], PHONE)
    assert "too few pairs" in page.inner_text("table.numbers")
    assert overflowing(page) == []


def test_a_batch_s_pages_link_both_ways_and_fit_a_phone_and_paper(visit, cli, hurried, folder):
    name = "a_long_name_without_a_space_" * 3
    done = cli("run", folder / "run.yaml", "--select", "--seed", 0, "--seed", 2**62, "--name", name, "--export", "out")
    stored_index = done.out.split("Index: ")[1].splitlines()[0]
    assert cli("report", f"{name}-seed0", "--store", folder / "results").status == 0
    for index in stored_index, "out/index.html":
        page = visit(index, PHONE)
        assert "_" not in "".join(page.locator("[data-heading=Verdict]").all_text_contents())
        for step in page.locator("td a").first, page.locator("nav a"):
            page.emulate_media(media="print")
            page.set_viewport_size({"width": 670, "height": 900})  # A4 within its margins
            page.evaluate("dispatchEvent(new Event('beforeprint'))")
            assert overflowing(page) == []
            page.emulate_media(media="screen")
            page.set_viewport_size({"width": PHONE, "height": 900})
            assert overflowing(page) == []
            step.click()
            page.wait_for_load_state()
        assert page.url == Path(index).absolute().as_uri()
