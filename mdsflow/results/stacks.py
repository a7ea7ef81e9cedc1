"""Telling from a result whether it is of a stack of raters, and how they were combined."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xarray as xr


def is_stack(result: "xr.Dataset") -> bool:
    return "rater_stress" in result


def is_indscal(result: "xr.Dataset") -> bool:
    """Tell whether the axes are fixed by the raters' weights, and stress is the root mean square of theirs."""
    return "rater_weight" in result


def units_of(result: "xr.Dataset") -> tuple[int, str]:
    """Return how many raters or variables a result's data have, and what one is called."""
    if is_stack(result):
        return result.sizes["rater"], "rater"
    return result.sizes.get("column", 0), "variable"


def halved_units(result: "xr.Dataset") -> str:
    """Return the word for what was split into halves."""
    return f"{units_of(result)[1]}s"
