"""Runs as lines of a table, from their records alone."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from mdsflow.store.layout import Store


def listing_of(store: Store) -> list[dict[str, Any]]:
    """Return all runs, oldest first, each with the names that now point to it."""
    names, rows = defaultdict(list), []
    for name, run_id in sorted(store.names().items()):
        names[run_id].append(name)
    for run in store.runs():
        record = run.record()
        rows.append(
            row_of(record["name"], record)
            | {"names": names[run.id], "created": record["created"], "result": str(run.result)}
        )
    return sorted(rows, key=lambda row: row["created"])


def row_of(name: str, record: Mapping[str, Any]) -> dict[str, Any]:
    """Return a run's line in a table of runs."""
    settings, stress = record["settings"], {row["dimensions"]: row["stress"] for row in record["scree"]}
    return {
        "name": name,
        "id": record["id"],
        "objects": record["objects"],
        "distance": settings["input"].get("distance"),
        "model": settings["model"],
        "seed": settings["seed"],
        "recommended_dimensions": record["recommended_dimensions"],
        "verdict": record["verdict"],
        "stress": stress.get(record["recommended_dimensions"]),
    }
