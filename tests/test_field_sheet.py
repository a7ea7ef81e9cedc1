"""A field worker's one sheet, from the first command to the test."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from openpyxl import Workbook

import mdsflow
from mdsflow.cli.flag_hints import flag_hints

SPECIES = [f"Carabus {name}" for name in ("auratus", "nitens", "glabratus", "violaceus", "hortensis", "arvensis")]
READING = ["--distance", "braycurtis", "--columns", "Carabus auratus..Carabus arvensis"]
QUICKLY = ["--dimensions", "2", "--starts", "2", "--no-select", "--no-reports"]


@pytest.fixture
def sheet(cli):
    random = np.random.default_rng(0)
    book = Workbook()
    book.active.append(["Ground beetles, 2023"])
    book.active.append([])
    book.active.append(["Site", "Treatment", "Block", "Date", *SPECIES, "Total", "Notes"])
    for block in range(1, 5):
        for treatment in "control", "light", "heavy":
            counts = random.poisson(2, len(SPECIES)).tolist()
            cells = [count or None for count in counts]
            book.active.append([f"{treatment[0]}{block}", treatment, block, f"{block} June", *cells, sum(counts)])
    book.active["L5"] = "flooded"
    book.save("beetles.xlsx")
    return "beetles.xlsx"


def test_a_table_under_a_title_is_told_to_need_a_distance(cli, sheet):
    assert "name a `distance`" in cli("run", sheet).err


def test_init_reads_it_unaided_and_offers_its_own_groups(cli, sheet):
    assert cli("init", sheet).status == 0
    starter = Path("beetles.yaml")
    starter.write_text(starter.read_text().replace("# metadata:", "metadata:"))
    assert cli("run", starter, *QUICKLY).status == 0
    assert mdsflow.open_run("beetles").permanova_term.to_numpy().tolist() == ["Treatment", "Residual", "Total"]


def test_numbered_blocks_are_tested_as_groups_and_the_total_is_no_variable(cli, sheet):
    done = cli("run", sheet, *READING, *QUICKLY, "--terms", "Block + Treatment")
    assert 'without the totals in "Total"' in done.err
    result = mdsflow.open_run("beetles")
    assert result.permanova_df.to_numpy().tolist() == [3, 2, 6, 11]
    assert "Total" not in result["variable"]


def test_a_refusal_gives_the_flag_that_lifts_it(cli, sheet):
    refused = cli("run", sheet, "--distance", "braycurtis")
    flag = shlex.split(refused.err.partition("As a flag, `columns` is: ")[2])
    assert cli("plan", sheet, "--distance", "braycurtis", *flag).status == 0
    Path("e.yaml").write_text(f"input: {{path: {sheet}, distance: braycurtis}}")
    assert "As a flag" not in cli("run", "e.yaml").err


def test_flags_are_given_for_lists_and_switches():
    hints = flag_hints('Set `exclude: [P1, "a b"]`, `diagonal: false`, `model: ratio` or `sheet: [`.')
    assert [hint.partition("is: ")[2] for hint in hints] == ["--exclude P1 --exclude 'a b'", "--no-diagonal"]


def test_a_shortened_or_misspelt_word_gets_a_suggestion(cli, sheet):
    assert "Did you mean `braycurtis`?" in cli("run", sheet, "--distance", "bray").err
    assert "Did you mean `Block`?" in cli("run", sheet, *READING, "--color", "blk").err


def test_the_output_is_plain_about_strata_and_stars(cli, sheet):
    done = cli("run", sheet, *READING, *QUICKLY, "--strata", "Block", "--terms", "Block + Treatment")
    assert '"Block" names the `strata`' in done.out
    assert "A star marks" in cli("runs").err


def test_an_export_in_one_dimension_has_the_plane_too(cli, sheet):
    flags = "--dimensions 1-2 --figure-dimensions 1 --starts 2 --resamples 0 --export out"
    done = cli("run", sheet, *READING, *flags.split())
    assert "NMDS in 2 dimensions" in Path("out/map_2d.svg").read_text("utf-8")
    assert "1 random start (seed" in Path("out/methods.txt").read_text("utf-8")
    assert "To export" not in done.out
    total, extra = re.search(r"Running (\d+)", done.err)[1], re.search(r"and (\d+) extra", done.out)[1]
    assert int(total) == int(extra) + 4
