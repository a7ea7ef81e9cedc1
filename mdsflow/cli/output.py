"""Printing: answers on stdout, messages on stderr."""

import json
import shlex
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import click

from mdsflow.core.wording import headline


def say(message: str) -> None:
    """Print a message, above the progress bar if there is one."""
    if "tqdm" in sys.modules:
        sys.modules["tqdm"].tqdm.write(message, sys.stderr)
    else:
        click.echo(message, err=True)


def emit(value: Any) -> None:
    """Print one line of JSON."""
    click.echo(json.dumps(value))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return aligned columns."""
    cells = [list(header), *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells
    )


def duration(seconds: float) -> str:
    """Return a time as people say it."""
    return (
        f"{seconds:.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 5400
        else f"{seconds / 3600:.1f} h"
    )


def answer(record: Mapping[str, Any], command: Callable[[str, str], str]) -> str:
    """Return a run's scree, its recommendation and any advice. `command` gives the line for a flag and value."""
    rows = []
    for row in record["scree"]:
        mark = "collapsed" if row["collapsed"] else "too few pairs" if row["underdetermined"] else ""
        mark = ", ".join(
            filter(None, ["<- recommended" * (row["dimensions"] == record["recommended_dimensions"]), mark])
        )
        error = [f"{row['held_out_error']:.3f}"] if "held_out_error" in row else []
        rows.append(
            [
                row["dimensions"],
                f"{row['stress']:.6f}",
                *(f"{row[key]}/{record['starts']}" for key in ("reached_best", "same_map")),
                *error,
                mark,
            ]
        )
    header = [
        "dimensions",
        "best stress",
        "reached by",
        "same map",
        *["held-out error"] * ("held_out_error" in record["scree"][0]),
        "",
    ]
    lines = [table(header, rows), ""]
    if record["verdict"]:
        rules = ", ".join(f"{rule} {choice or 'none'}" for rule, choice in record["rules"].items())
        lines += [f"{headline(record['recommended_dimensions'], record['verdict'])} (verdict: {record['verdict']})."]
        lines += [wrapped(record["reason"])] * bool(record["recommended_dimensions"]) + [f"By rule: {rules}."]
    return "\n".join(
        lines + [f"{advice['why']}:\n  {command(advice['flag'], advice['value'])}" for advice in record["advice"]]
    )


def wrapped(text: str) -> str:
    """Wrap a sentence."""
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def with_flag(arguments: Sequence[str], flag: str, value: str) -> str:
    """Return a command line with one flag set anew, quoted for a shell."""
    kept = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if flag not in (before, word.partition("=")[0])
    ]
    return shlex.join(["mdsflow", *kept, flag, value])
