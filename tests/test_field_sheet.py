"""A field worker's one sheet, from the first command to the test."""

from pathlib import Path

import numpy as np
import pytest
from openpyxl import Workbook

import mdsflow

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
