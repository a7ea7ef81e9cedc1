"""Phrases that several layers put in their messages."""

import json
import math
from collections.abc import Sequence

_MOST_EXCLUDED = 200  # labels in a line to paste
_VERDICTS = {
    "clear": "clear",
    "uncertain": "uncertain",
    "diminishing_returns": "further dimensions help a little",
    "beyond_sweep": "more dimensions may be needed",
    "fixed": "fixed in advance",
    "too_few_objects": "too few objects to tell",
    "degenerate": "the map collapses",
    "no_structure": "no structure",
}
_MOST_DECIMALS = 8  # past which a number is written with an exponent


def in_dimensions(t: int) -> str:
    """Return "1 dimension" or "3 dimensions"."""
    return "1 dimension" if t == 1 else f"{t} dimensions"


def counted(count: int, noun: str) -> str:
    """Return "1 object" or "1,200 objects"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def as_range(dimensions: Sequence[int]) -> str:
    """Return ascending dimensionalities as the setting takes them: 1-6, or 2,3,5."""
    unbroken = len(dimensions) == dimensions[-1] - dimensions[0] + 1 > 1
    return f"{dimensions[0]}-{dimensions[-1]}" if unbroken else ",".join(map(str, dimensions))


def as_span(fewest: int, most: int) -> str:
    """Return "2", "2 or 3" or "2 to 4"."""
    if fewest == most:
        return str(fewest)
    return f"{fewest} or {most}" if most == fewest + 1 else f"{fewest} to {most}"


def verdict_in_words(verdict: str) -> str:
    """Return a verdict as a page shows it."""
    return _VERDICTS[verdict]


def headline(recommended: int | None, verdict: str | None) -> str:
    """Return the answer in a few words."""
    if verdict is None:
        return "No dimensionality was chosen"
    if not recommended:
        return f"No map is recommended: {'it collapses' if verdict == 'degenerate' else 'the data show no structure'}"
    if verdict == "beyond_sweep":
        return f"Use at least {in_dimensions(recommended)}"
    if verdict == "uncertain":
        return f"Use {in_dimensions(recommended)}, as a best guess"
    if verdict == "fixed":
        return f"A map in {in_dimensions(recommended)}, as asked"
    return f"Use {in_dimensions(recommended)}"


def how_to_exclude(labels: Sequence[str]) -> str:
    """Return the advice to leave objects out, with the line to paste."""
    listed = json.dumps(list(labels[:_MOST_EXCLUDED]), ensure_ascii=False)
    return f"Leave {'it' if len(labels) == 1 else 'them'} out with `exclude: {listed}` under `input`"


def mark_of(collapsed: bool, underdetermined: bool) -> str:
    """Return in a word or three why a fit is not to be trusted, or nothing."""
    if collapsed:
        return "collapsed"
    return "too few pairs" if underdetermined else ""


def with_error(stress: float, error: float) -> str:
    """Return a stress and its standard error, to four decimals or as many more as show the error."""
    if not error > 0:
        return f"{stress:.4f} ± {error:g}"
    decimals = max(4, -math.floor(math.log10(2 * error)))
    if decimals > _MOST_DECIMALS:
        return f"{stress:.1e} ± {error:.0e}"
    return f"{stress:.{decimals}f} ± {error:.{decimals}f}"


def p_value(p: float | None) -> str:
    """Return a permutation test's p to three decimals, or to its first digit if it is smaller."""
    if p is None:
        return ""
    return f"{p:.3f}" if p >= 0.001 else f"{p:.5f}".rstrip("0")


def on_sampling(sample: int, objects: int, listed: bool = False) -> str:
    """Say what a sampled run, or that of a sparse list, did on its sample, and what on all objects."""
    if listed:
        return (
            f"Every start fitted all {objects:,} objects, and stress is exact over the known pairs. "
            f"The figures' points, stress by object and fitted variables are of a random {sample:,}."
        )
    return (
        f"The starts competed on a random {sample:,} of the {objects:,} objects, and the best maps were extended "
        "to all. The stress of all is estimated from random pairs, with its standard error. "
        "All other statistics are of the sample."
    )
