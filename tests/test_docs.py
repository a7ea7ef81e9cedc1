"""The docs' commands and code run, and the reference is current."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr
from conftest import PROJECT

import mdsflow

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
BLOCK = re.compile(r"```(sh|python|yaml)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_every_command_runs(page, cli, tmp_path):
    shutil.copytree(PROJECT / "configs", tmp_path / "configs", ignore=shutil.ignore_patterns("results"))
    names = {}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(block, names)
        elif language == "yaml":
            Path("experiment.yaml").write_text(block)
        for command in re.findall(r"\bmdsflow (.*)", block) if language == "sh" else ():
            done = cli(*shlex.split(command))
            assert done.status == 0, (command, done.err)
    assert list(tmp_path.glob("**/results/reports/*.html"))


def test_the_reference_pages_are_current():
    for name, page in runpy.run_path(str(PROJECT / "docs/make_reference.py"))["PAGES"].items():
        assert (PROJECT / "docs" / name).read_text("utf-8") == page()


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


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
