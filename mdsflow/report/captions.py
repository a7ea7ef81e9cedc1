"""The lines above a map, which say what it is and what is drawn on it."""

from typing import TYPE_CHECKING

from mdsflow.core.types import Array
from mdsflow.core.wording import in_dimensions
from mdsflow.report.colouring import has_legend
from mdsflow.report.columns import Column
from mdsflow.report.group_tests import permanova_note
from mdsflow.report.outlines import FEWEST_IN_ELLIPSE
from mdsflow.report.text import shortened
from mdsflow.results.stacks import is_indscal, is_stack
from mdsflow.results.variables import best_stress, delivered_stress, is_of_list, object_count, starts_were_sampled

if TYPE_CHECKING:
    import xarray as xr

_TARGET_NAME_WIDTH = 200  # pixels


def method_name(result: "xr.Dataset") -> str:
    """Return what the axes are called."""
    if is_indscal(result):
        return "INDSCAL"
    return "NMDS" if result.attrs["model"] == "ordinal" else "MDS"


def heading(result: "xr.Dataset", t: int) -> str:
    """Return the kind of map, its dimensionality and its stress. A plane of a larger map fits worse than that."""
    whose = " of all objects" if starts_were_sampled(result) else ""
    if is_indscal(result):
        whose = " of the raters"
    elif is_stack(result):
        whose = " of the raters' mean"
    return _heading(result, t, f"stress{whose} {delivered_stress(result, t):.3f}")


def fit_heading(result: "xr.Dataset", t: int) -> str:
    """Return the heading of a figure of residuals, which in a sampled run are those of the sample's own fit."""
    if not starts_were_sampled(result):
        return heading(result, t)
    stress = best_stress(result, t)
    return _heading(result, t, f"stress of the sample {stress:.3f}")


def _heading(result: "xr.Dataset", t: int, stress: str) -> str:
    text = f"{method_name(result)} in {in_dimensions(t)}, {stress}"
    return text if t <= 2 else f"{text} over all {t} axes"


def target_note(result: "xr.Dataset", t: int) -> str:
    """Return what was turned to what, and how well the two match. There is nothing to say without a target."""
    if "target_place" not in result:
        return ""
    squares = f"{shortened(result.attrs['target_name'], _TARGET_NAME_WIDTH)} (squares)"
    note = f"The map keeps its axes, and {squares} is turned to it" if is_indscal(result) else f"Turned to {squares}"
    note += f"\nProcrustes r = {float(result['target_correlation'].sel(dimensions=t)):.3f}"
    if (shared := result.sizes["target_object"]) < object_count(result):
        note += f" on {shared:,} objects"
    if (axes := result.sizes["target_axis"]) != t:
        note += f"; the target has {in_dimensions(axes)}"
    return note


def sample_note(sample: int, drawn: int, objects: int, has_density: bool) -> str:
    """Return which objects are points, unless all are, and what the grey is."""
    if sample == objects:
        return ""
    note = f"Drawn from a random {sample:,} of the {objects:,} objects"
    if has_density:
        note = f"Points: a random {sample:,} of the {objects:,} objects"
    if drawn > sample:
        note += f", and {drawn - sample:,} more by name"
    if has_density:
        note += "\nGrey: the density of all objects, and any outliers"
    return note


def doubt_about(result: "xr.Dataset", t: int) -> str:
    """Return why the map in t dimensions should not be read, if it should not."""
    if result["collapsed"].sel(dimensions=t):
        return "This map has collapsed. Its low stress means nothing."
    if result.attrs.get("verdict") == "no_structure":
        if is_of_list(result):
            return "Such a map does not predict pairs that it has not seen."
        return "Shuffled data give a map about as good as this one."
    if result["underdetermined"].sel(dimensions=t):
        return "There are too few pairs to fix this many dimensions."
    return ""


def outline_notes(column: Column | None, groups: list[Array], coverage: float) -> dict[str, str]:
    """Return what to say of each outline that these groups can have."""
    if column is None or not groups:
        return {}
    notes = {"hull": "Outlines: convex hulls", "spider": "Lines join objects to their group's centroid"}
    grouped = sum(members.size for members in groups)
    enclosed = sum(members.size for members in groups if members.size >= FEWEST_IN_ELLIPSE)
    if enclosed:
        which = "each group" if enclosed == grouped else f"each group of {FEWEST_IN_ELLIPSE} or more"
        notes["ellipse"] = f"Ellipses: {100 * coverage:g}% of {which}, if normal"
    return notes


def colour_note(result: "xr.Dataset", column: Column | None) -> str:
    """Return the test of the column under `color`, or why it has no legend."""
    if column is None:
        return ""
    if not has_legend(column):
        return f"Colours repeat among the {len(column.levels):,} values of {column.name}"
    return permanova_note(result, column.name)


def path_note(path: Column, order: Column | None, joins_means: bool) -> str:
    """Return what the paths join, and which way they run."""
    subject = f"Paths: means by {path.name}" if joins_means else f"Paths: each {path.name}"
    if order is None or not order.levels:
        return f"{subject}, in the order of the data"
    return f"{subject}, along {order.name} from {order.levels[0]} to {order.levels[-1]}"
