"""Telling from a result whether it is of a stack of raters, and how they were combined."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xarray as xr


def is_stack(result: "xr.Dataset") -> bool:
    return "rater_stress" in result


def is_indscal(result: "xr.Dataset") -> bool:
    """Tell whether the axes are fixed by the raters' weights, and stress is the root mean square of theirs."""
    return "rater_weight" in result


def halved_units(result: "xr.Dataset") -> str:
    """Return the word for what was split into halves."""
    return "raters" if is_stack(result) else "variables"
