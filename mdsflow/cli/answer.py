"""A run's scree, its recommendation and its advice, as text for the terminal."""

import shlex
from collections.abc import Sequence

from mdsflow.cli.output import table, wrapped
from mdsflow.core.commands import command_for
from mdsflow.core.errors import quoted
from mdsflow.core.records import RunRecord, ScreeRow, Summary
from mdsflow.core.wording import headline, mark_of, on_sampling, with_error


def answer(record: RunRecord, store: str, again: Sequence[str] | None = None) -> str:
    """Return the answer. `again` is the arguments that made the run, for the advice to run it with another flag."""
    lines = [_scree(record), ""]
    if sample := record.get("sample"):
        lines += [wrapped(on_sampling(sample, record["objects"], record.get("listed", False))), ""]
    if verdict := record["verdict"]:
        lines.append(f"{headline(record['recommended_dimensions'], verdict)} (verdict: {verdict}).")
        lines.append(wrapped(str(record["reason"])))
        rules = ", ".join(f"{rule} {choice or 'none'}" for rule, choice in record["rules"].items())
        lines.append(f"By rule: {rules}.")
    if least_sure := record.get("least_sure"):
        lines.append(wrapped(f"The objects whose places are least sure: {quoted(least_sure)}."))
    if why := record.get("why_no_regions"):
        lines.append(wrapped(why))
    for advice in record["advice"]:
        lines.append(f"{advice['why']}:\n  {command_for(advice, record['id'], store, again)}")
    return "\n".join(lines)


def report_line(report: str | None, run_id: str, store: str) -> str:
    """Return where a run's page is, or how to build it."""
    return f"Report: {report}" if report else f"To build its page: mdsflow report {run_id} --store {shlex.quote(store)}"


def _scree(summary: Summary) -> str:
    rows = [_cells(row, summary) for row in summary["scree"]]
    return table(list(rows[0]), (list(row.values()) for row in rows))


def _cells(row: ScreeRow, summary: Summary) -> dict[str, object]:
    """Return a line of the scree, by heading."""
    cells: dict[str, object] = {
        "dimensions": row["dimensions"],
        "stress of sample" if "full_stress" in row else "best stress": f"{row['stress']:.6f}",
        "reached by": f"{row['reached_best']}/{summary['starts']}",
        "same map": f"{row['same_map']}/{summary['starts']}",
    }
    if "full_stress" in row:
        cells["stress of all"] = with_error(row["full_stress"], row["full_stress_error"])
    if "half_agreement" in row:
        cells["halves agree"] = "" if row["half_agreement"] is None else f"{row['half_agreement']:.3f}"
    elif "held_out_error" in row:
        cells["held-out error"] = f"{row['held_out_error']:.3f}"
    if "choice_probability" in row and summary["recommended_dimensions"] and len(summary["scree"]) > 1:
        cells["probability"] = f"{row['choice_probability']:.2f}"
    marks = [mark_of(row["collapsed"], row["underdetermined"])]
    if row["dimensions"] == summary["recommended_dimensions"]:
        marks.insert(0, "<- recommended")
    return cells | {"": ", ".join(filter(None, marks))}
