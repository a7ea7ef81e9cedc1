"""Reading a result's variables, whether its starts fitted all objects, a sample or a sparse list."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from mdsflow.core.errors import InputError
from mdsflow.core.types import Array, Covariates

if TYPE_CHECKING:
    import xarray as xr


def stored_settings(result: "xr.Dataset") -> dict[str, Any]:
    """Return a result's settings as JSON holds them."""
    return dict(json.loads(result.attrs.get("settings", "{}")))


def fitted_dimensions(result: "xr.Dataset") -> list[int]:
    """Return the dimensionalities of the sweep."""
    return [int(t) for t in result["dimensions"].to_numpy()]


def chosen_dimensions(result: "xr.Dataset", dimensions: int | None) -> int:
    """Return the dimensionality that was asked for, or else the recommended one."""
    fitted = fitted_dimensions(result)
    if dimensions is None:
        dimensions = result.attrs.get("recommended_dimensions", fitted[0] if len(fitted) == 1 else None)
        if not dimensions:
            why = result.attrs.get("reason", "The sweep ran with `select` off.")
            raise InputError(f"no map is recommended. {why} To use one anyway, name its `dimensions`.")
    if dimensions not in fitted:
        raise InputError(f"there is no fit in {dimensions} dimensions. The sweep has {', '.join(map(str, fitted))}.")
    return int(dimensions)


def best_maps(result: "xr.Dataset") -> dict[int, Array]:
    """Return the coordinates of each `object` on the delivered map of each dimensionality."""
    if "sample_map" in result:
        return {t: result["sample_map"].sel(dimensions=t).to_numpy()[:, :t] for t in fitted_dimensions(result)}
    starts = zip(fitted_dimensions(result), result["best_start"].to_numpy().tolist(), strict=True)
    embedding = result["embedding"].variable  # indexing this by place is far quicker than `sel`
    place_of = result.indexes["start"].get_loc
    return {t: embedding[row, place_of(start)].to_numpy()[:, :t] for row, (t, start) in enumerate(starts)}


def whole_map(result: "xr.Dataset", t: int) -> Array:
    """Return the delivered map in t dimensions, with a row for each of `all_labels`."""
    if "full_map" in result:
        return result["full_map"].sel(dimensions=t).to_numpy()[:, :t]
    return best_maps(result)[t]


def is_of_list(result: "xr.Dataset") -> bool:
    """Tell a result whose every start fitted all objects of a sparse list, and whose `object` is a sample to draw."""
    return "listed" in result.attrs


def starts_were_sampled(result: "xr.Dataset") -> bool:
    """Tell whether `stress` and the residuals are those of a sample's own fit."""
    return "full_map" in result and not is_of_list(result)


def of_best_starts(result: "xr.Dataset", name: str) -> Array:
    """Return a variable of the fits for the best start of each dimensionality."""
    return result[name].to_numpy()[np.arange(result.sizes["dimensions"]), result["best_start"].to_numpy()]


def best_stress(result: "xr.Dataset", t: int) -> float:
    """Return the stress of the best start, which in a sampled run is fitted to the sample."""
    start = int(result["best_start"].sel(dimensions=t))
    return float(result["stress"].sel(dimensions=t, start=start))


def delivered_stress(result: "xr.Dataset", t: int) -> float:
    """Return the stress of `whole_map`."""
    return float(result["full_stress"].sel(dimensions=t)) if "full_stress" in result else best_stress(result, t)


def object_count(result: "xr.Dataset") -> int:
    """Return how many objects were mapped, in the sample or not."""
    return result.sizes.get("full_object", result.sizes["object"])


def all_labels(result: "xr.Dataset") -> list[str]:
    """Return the labels of all the objects that were mapped, in the sample or not."""
    return labels_of(result, "full_object" if "full_object" in result.coords else "object")


def sampled_places(result: "xr.Dataset") -> Array:
    """Return where each `object` stands among `all_labels`."""
    if "full_object" not in result.coords:
        return np.arange(result.sizes["object"])
    return result.indexes["full_object"].get_indexer(result.indexes["object"])


def labels_of(result: "xr.Dataset", dimension: str = "object") -> list[str]:
    """Return a dimension's labels."""
    return [str(label) for label in result[dimension].to_numpy()]


def metadata_columns(result: "xr.Dataset") -> list[str]:
    """Return the names of the metadata's variables, if there are any."""
    return labels_of(result, "variable") if "metadata" in result else []


def stored_covariates(result: "xr.Dataset") -> Covariates | None:
    """Return the metadata that a result holds, of all its objects."""
    if "metadata" not in result:
        return None
    names = labels_of(result, "variable")
    attrs = result.attrs
    return Covariates(
        dict(zip(names, result.get("full_metadata", result["metadata"]).to_numpy().T.tolist(), strict=True)),
        tuple(name for name, numeric in zip(names, result["variable_is_numeric"].to_numpy(), strict=True) if numeric),
        tuple(attrs["objects_without_metadata"]),
        color=attrs["color"] or None,
        strata=attrs["strata"] or None,
    )
