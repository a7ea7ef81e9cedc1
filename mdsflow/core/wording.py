"""Phrases that several layers put in their messages."""

import json
from collections.abc import Sequence

DISTANCE_TITLES = {"braycurtis": "Bray-Curtis", "jaccard": "Jaccard", "ruzicka": "Ružička", "euclidean": "Euclidean"}


def in_dimensions(t: int) -> str:
    """Return "1 dimension" or "3 dimensions"."""
    return f"{t} dimension{'s' * (t != 1)}"


def as_range(dimensions: Sequence[int]) -> str:
    """Return ascending dimensionalities as the setting takes them: 1-6, or 2,3,5."""
    unbroken = len(dimensions) == dimensions[-1] - dimensions[0] + 1 > 1
    return f"{dimensions[0]}-{dimensions[-1]}" if unbroken else ",".join(map(str, dimensions))


def headline(recommended: int | None, verdict: str | None) -> str:
    """Return the answer in a few words."""
    if verdict is None:
        return "No dimensionality was chosen"
    if not recommended:
        return f"No map is recommended: {'it collapses' if verdict == 'degenerate' else 'the data show no structure'}"
    return f"Use {'at least ' * (verdict == 'beyond_sweep')}{in_dimensions(recommended)}"


def how_to_exclude(labels: Sequence[str]) -> str:
    """Return the advice to leave objects out, with the line to paste."""
    listed = json.dumps(list(labels[:200]), ensure_ascii=False)
    return f"Leave {'it' if len(labels) == 1 else 'them'} out with `exclude: {listed}` under `input`"
