"""A result's target, and the result turned to it."""

from typing import TYPE_CHECKING

import numpy as np

from mdsflow.core.target import Target
from mdsflow.core.types import Array
from mdsflow.results.schema import declared, words
from mdsflow.results.stacks import is_indscal
from mdsflow.results.variables import all_labels, fitted_dimensions, labels_of, whole_map
from mdsflow.stats.turning import turn_to

if TYPE_CHECKING:
    import xarray as xr

_AXES = ("component", "other_component")  # the dimensions that run over a map's axes


def with_target(result: "xr.Dataset", target: Target | None) -> "xr.Dataset":
    """Return a result that holds this target in place of any other. Its maps stay as they were fitted."""
    result = result.drop_dims(["target_object", "target_axis"], errors="ignore")
    result.attrs = {key: value for key, value in result.attrs.items() if key != "target_name"}
    if target is None:
        return result
    result = result.assign(declared({"target_coordinates": target.points}))
    return result.assign_coords(target_object=words(target.labels)).assign_attrs(target_name=target.name)


def stored_target(result: "xr.Dataset") -> Target | None:
    """Return the target that a result holds, if it holds one."""
    if "target_coordinates" not in result:
        return None
    labels = tuple(labels_of(result, "target_object"))
    return Target(result.attrs["target_name"], labels, result["target_coordinates"].to_numpy())


def turned(result: "xr.Dataset") -> "xr.Dataset":
    """Return a result as it is shown: with each map, and all that lies on it, turned to the result's target.

    It gains the target's places on each map as `target_place`, and the fit as `target_correlation`.
    Under INDSCAL the maps stay, and the target turns.
    """
    target = stored_target(result)
    if target is None or "target_place" in result:
        return result
    labels = all_labels(result)
    target = target.among(labels)  # the result may have been cut down since
    result = with_target(result, target)
    row_of = {label: row for row, label in enumerate(labels)}
    rows = [row_of[label] for label in target.labels]

    dimensions = fitted_dimensions(result)
    turns = [turn_to(target.points, whole_map(result, t)[rows], may_rotate=not is_indscal(result)) for t in dimensions]
    if not is_indscal(result):
        rotations = [turn.rotation for turn in turns]
        on_axes = [
            name for name, variable in result.data_vars.items() if {"dimensions", "component"} <= {*variable.dims}
        ]
        result = result.assign({name: _rotated(result[name], rotations) for name in on_axes})

    places = np.full((len(dimensions), len(rows), result.sizes["component"]), np.nan)
    for place, (t, turn) in enumerate(zip(dimensions, turns, strict=True)):
        places[place, :, :t] = turn.places
    return result.assign(
        target_place=(("dimensions", "target_object", "component"), places),
        target_correlation=("dimensions", [turn.correlation for turn in turns]),
    )


def _rotated(variable: "xr.DataArray", rotations: list[Array]) -> "xr.DataArray":
    """Rotate points, directions or covariances. Each dimensionality has its rotation, and NaN past its axes."""
    values = variable.to_numpy().copy()
    for axes in (name for name in _AXES if name in variable.dims):
        by_map = np.moveaxis(values, variable.get_axis_num(("dimensions", axes)), (0, -1))
        for of_map, rotation in zip(by_map, rotations, strict=True):
            t = len(rotation)
            of_map[..., :t] = of_map[..., :t] @ rotation
    return variable.copy(data=values)
