"""The docs' commands and code run, and the reference is current."""

import doctest
import inspect
import os
import re
import runpy
import subprocess
import sys

import pytest
import xarray as xr
from conftest import CODE_BLOCK, PROJECT, follow

import mdsflow

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
FUNCTIONS = [name for name in mdsflow.__all__ if name.islower()]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if CODE_BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_every_command_runs(page, cli, examples, hurried, tmp_path):
    follow(page.read_text("utf-8"), cli)
    assert list(tmp_path.glob("**/results/reports/*.html"))


@pytest.mark.parametrize("name", [*FUNCTIONS, "MDS"])
def test_the_example_in_each_docstring_runs(name, examples, hurried):
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(getattr(mdsflow, name)), {"mdsflow": mdsflow}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_parameter_is_named_typed_and_described(name):
    function = getattr(mdsflow, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty
        assert "Any" not in str(parameter.annotation)
        assert f"\n{parameter.name}\n    " in inspect.getdoc(function)


def test_the_reference_is_current():
    for name, write in runpy.run_path(str(PROJECT / "docs/make_reference.py"))["FILES"].items():
        assert (PROJECT / name).read_text("utf-8") == write()


def anchors_in(page):
    """Return the names that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*PAGES, PROJECT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors_in(target), (page.name, file, anchor)


@pytest.mark.slow
def test_with_no_cache_to_write_a_run_compiles_and_gives_the_same_bits(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"MDSFLOW_CACHE": str(tmp_path / "file/cache")}
    job = "run", PROJECT / "configs/survey.yaml", "--store", tmp_path / "fresh"
    done = subprocess.run(
        [sys.executable, "-m", "mdsflow", *job], env=environment, capture_output=True, text=True, check=True
    )
    assert "Compiling the solver" in done.stderr
    here = mdsflow.run(PROJECT / "configs/survey.yaml", store=tmp_path / "here")
    xr.testing.assert_identical(mdsflow.open_run("survey", tmp_path / "fresh"), here)
