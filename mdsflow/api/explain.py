"""`explain` and `variables`: how metadata and species follow a map."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from mdsflow.api.events import LOG
from mdsflow.api.metadata import joined
from mdsflow.api.stored import one_result
from mdsflow.api.subsets import covariates_among
from mdsflow.core.blas import one_blas_thread
from mdsflow.core.errors import InputError, located
from mdsflow.core.types import Parsed
from mdsflow.inputs.arrays import table_of
from mdsflow.inputs.loading import places_of
from mdsflow.results.explanation import with_full_metadata, with_metadata, with_species
from mdsflow.results.schema import GROUP_TESTS
from mdsflow.results.tables import variables_frame
from mdsflow.results.variables import all_labels, chosen_dimensions, labels_of, sampled_places

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from mdsflow.inputs.arrays import Data

_OF_METADATA = ("tests", "figure")  # the sections of the settings that name columns


@one_blas_thread()
def explain(
    result: "xr.Dataset",
    metadata: "str | Path | pd.DataFrame | None" = None,
    *,
    table: "Data | None" = None,
    color: str | None = None,
    strata: str | None = None,
) -> "xr.Dataset":
    """Return the result with metadata fitted to its maps, and with the positions of a table's species.

    Parameters
    ----------
    result
        A result, or one run of a batch.
    metadata
        A file or a DataFrame of variables about the objects, joined by label.
    table
        Counts with a row for each object and a column for each species, joined by label.
    color
        The column of the metadata that colours the map.
    strata
        The column whose groups are repeated measures of one unit.

    Examples
    --------
    >>> result = mdsflow.sweep(mdsflow.read("configs/data/survey.csv", distance="braycurtis"), 2)
    >>> mdsflow.explain(result, "configs/data/survey_sites.csv").variable.values.tolist()
    ['moisture', 'nitrogen', 'slope', 'management']
    """
    result = one_result(result)
    labels = labels_of(result)
    if metadata is not None:
        covariates = joined(metadata, all_labels(result), color=color, strata=strata)
        for remark in covariates.remarks:
            LOG.warn(remark)
        of_objects = covariates_among(covariates, sampled_places(result), tuple(labels))
        result = with_metadata(_without_tests_and_figure(result), of_objects)
        if "full_map" in result:
            result = with_full_metadata(result, covariates)
    if table is not None:
        result = with_species(result, _counts(table, result))
    return result


def variables(result: "xr.Dataset", dimensions: int | None = None) -> "pd.DataFrame":
    """Return how the metadata follow a map: envfit's r² and p, with a number's direction or a category's centroid.

    These are of the map, and are not PERMANOVA's. The strata and identifiers are left out.

    Parameters
    ----------
    result
        A result that has metadata, or one such run of a batch.
    dimensions
        The map's dimensionality, if not the recommended one.

    Examples
    --------
    >>> result = mdsflow.run("configs/survey.yaml", store="results", dimensions=2)
    >>> round(float(mdsflow.variables(result).r2["moisture"]), 2)
    0.94
    """
    result = one_result(result)
    if "metadata" not in result:
        raise InputError("this result has no metadata. Add them with `mdsflow.explain`.")
    return variables_frame(result, chosen_dimensions(result, dimensions))


def _without_tests_and_figure(result: "xr.Dataset") -> "xr.Dataset":
    """Return a result without what its run made of its own metadata, which others are to replace."""
    result = result.drop_vars(GROUP_TESTS, errors="ignore")
    result.attrs = {key: value for key, value in result.attrs.items() if not key.startswith("test_")}
    if "settings" not in result.attrs:
        return result
    settings = json.loads(result.attrs["settings"])
    return result.assign_attrs(settings=json.dumps({key: settings[key] for key in settings if key not in _OF_METADATA}))


def _counts(table: "Data", result: "xr.Dataset") -> Parsed:
    labels = all_labels(result)
    with located("table"):
        counts = table_of(table, labels)
        if not (counts.values >= 0).all():
            raise InputError("species' positions need counts that are neither negative nor missing.")
        return counts._replace(values=counts.values[places_of(labels, counts.labels)][sampled_places(result)])
