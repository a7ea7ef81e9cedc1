"""Settings, printed as a user would write them."""

import textwrap
from pathlib import Path

import pytest
import yaml

from mdsflow.config.writing import as_yaml

FLAGS = "--starts", "1", "--no-select", "--no-reports", "--store", "results"


@pytest.mark.parametrize("value", [None, True, 1e-6, "no", "007", "a: b, c", "é\x1b[0m", ["x", 2], {"a": ["b"]}])
def test_a_value_is_read_back(value):
    assert yaml.safe_load(as_yaml(value)) == value
    assert as_yaml(value).isprintable()


def test_the_settings_that_show_prints_give_the_same_run(cli, examples):
    given = "--dimensions", "1-2", "--transform", "sqrt", "--where", "management=grazed", "--exclude", "S01"
    first = cli("run", "configs/survey.yaml", *FLAGS, *given, "--json").json["id"]
    printed = textwrap.dedent(cli("show", first).out.split("Settings:\n")[1].split("Versions:")[0])
    assert {"dimensions: 1-2", "select: false"} <= set(printed.splitlines())
    assert "where: {management: [grazed]}" in printed

    paths = "input: {path: configs/data/survey.csv, "
    metadata = "metadata: {path: configs/data/survey_sites.csv, color: management}\n"
    Path("again.yaml").write_text(printed.replace("input: {", paths) + metadata)
    assert cli("run", "again.yaml", "--no-reports", "--json").json["id"] == first
