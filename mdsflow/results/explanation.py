"""What follows the map: metadata fitted as vegan's `envfit` does, and species as its `wascores`."""

from typing import Any

import numpy as np
import xarray as xr

from mdsflow.core.types import Array, Covariates, Parsed
from mdsflow.results.variables import EXPLANATION, best_maps, declared, words

PERMUTATIONS = 999
_BATCH = 1 << 21  # permuted values held at a time
_SPECIES = ("species", "species_total", "species_position")


def with_metadata(result: xr.Dataset, covariates: Covariates) -> xr.Dataset:
    """Return the result with the metadata, and each variable's fit to the best map of each dimensionality."""
    maps, names = best_maps(result), list(covariates.columns)
    shape = len(maps), len(names)
    r2, p, directions = (
        np.full(shape, np.nan),
        np.full(shape, np.nan),
        np.full((*shape, result.sizes["component"]), np.nan),
    )
    strata = None if covariates.strata is None else np.array(covariates.columns[covariates.strata])
    levels: list[tuple[str, str, Array]] = []
    for place, name in enumerate(names):
        cells = np.array(covariates.columns[name])
        has = (cells != "") if strata is None else (cells != "") & (strata != "")
        numeric = name in covariates.numeric
        kinds, codes = np.unique(cells[has].astype(float) if numeric else cells[has], return_inverse=True)
        if kinds.size < 2 or has.sum() < 3 or (not numeric and kinds.size == has.sum()):
            continue  # constant, or a name for each object
        points = _side_by_side(maps, has)
        shuffler = _Shuffler(codes, None if strata is None else strata[has], result.attrs["seed"])
        if numeric:
            shares = _vector_shares(points, list(maps), kinds - kinds[codes].mean(), shuffler)
            for row, t in enumerate(maps):
                slopes = np.linalg.lstsq(
                    maps[t][has] - maps[t][has].mean(axis=0), kinds[codes] - kinds[codes].mean(), rcond=1e-7
                )[0]
                directions[row, place, :t] = slopes / (np.linalg.norm(slopes) or 1)
        else:
            shares = _factor_shares(points, list(maps), shuffler)
            levels += [(name, str(kind), has & (cells == kind)) for kind in kinds]
        r2[:, place], p[:, place] = shares[0], np.mean(shares >= shares[0] - 1e-8, axis=0)

    values = {
        "metadata": words(list(covariates.columns.values())).T,
        "variable_is_numeric": np.isin(names, covariates.numeric),
        "variable_r2": r2,
        "variable_p": p,
        "variable_direction": directions,
    }
    if levels:
        owners, kinds_named, members = zip(*levels, strict=True)
        values |= {
            "level_variable": words(owners),
            "level_name": words(kinds_named),
            "level_centroid": _averages(result, np.array(members, float)),
        }
    result = result.drop_vars([name for name in (*EXPLANATION, "variable") if name not in _SPECIES], errors="ignore")
    return (
        result.assign(declared(values))
        .assign_coords(variable=words(names))
        .assign_attrs(
            color=covariates.color or "",
            strata=covariates.strata or "",
            objects_without_metadata=list(covariates.unmatched_objects),
        )
    )


def with_species(result: xr.Dataset, table: Parsed) -> xr.Dataset:
    """Return the result with each column's weighted-average position, if the table holds amounts.

    The table's rows are in the order of the result's objects.
    """
    if table.levels or not (table.values >= 0).all():
        return result
    values = {"species_total": table.values.sum(axis=0), "species_position": _averages(result, table.values.T)}
    return (
        result.drop_vars(_SPECIES, errors="ignore").assign(declared(values)).assign_coords(species=words(table.columns))
    )


def _averages(result: xr.Dataset, weights: Array) -> Array:
    """Return, for each dimensionality and each row of weights, the objects' weighted mean position."""
    positions = np.full((result.sizes["dimensions"], len(weights), result.sizes["component"]), np.nan)
    with np.errstate(invalid="ignore"):
        for place, (t, points) in enumerate(best_maps(result).items()):
            positions[place, :, :t] = weights @ points / weights.sum(axis=1, keepdims=True)
    return positions


def _side_by_side(maps: dict[int, Array], has: Array) -> Array:
    points = np.hstack([points[has] for points in maps.values()])
    return np.asarray((points - points.mean(axis=0)) / np.abs(points).max())


class _Shuffler:
    """Yields batches of a variable's codes: first as they are, then permuted.

    With strata, values move within their group. A variable that is constant within every group
    has the groups as its units, so whole groups swap values.
    """

    def __init__(self, codes: Array, strata: Array | None, seed: int) -> None:
        self.codes, self._random = codes, np.random.default_rng(seed)
        self._group = np.zeros(codes.size, int) if strata is None else np.unique(strata, return_inverse=True)[1]
        self._of_group = np.zeros(self._group.max() + 1, int)
        self._of_group[self._group] = codes

    def __iter__(self) -> Any:
        yield self.codes[None]
        order = np.argsort(self._group, kind="stable")
        for done in range(0, PERMUTATIONS, batch := _BATCH // self.codes.size + 1):
            count = min(batch, PERMUTATIONS - done)
            if self._of_group.size == 1:
                yield self._random.permuted(np.tile(self.codes, (count, 1)), axis=1)
            elif (self._of_group[self._group] == self.codes).all():
                yield self._random.permuted(np.tile(self._of_group, (count, 1)), axis=1)[:, self._group]
            else:
                permuted = np.empty((count, order.size), int)
                permuted[:, order] = self.codes[
                    np.argsort(self._group + self._random.random((count, order.size)), axis=1)
                ]
                yield permuted


def _vector_shares(points: Array, widths: list[int], values: Array, shuffler: _Shuffler) -> Array:
    """Return r² of the regression of a variable on each map, for each permutation."""
    starts, bases = np.cumsum([0, *widths[:-1]]), []
    for part in np.split(points, starts[1:], axis=1):
        basis, lengths, _ = np.linalg.svd(part, full_matrices=False)
        bases.append(np.pad(basis * (lengths > 1e-7 * lengths[0]), ((0, 0), (0, part.shape[1] - lengths.size))))
    shares = []
    for codes in shuffler:
        drawn = values[codes] / np.abs(values).max()
        shares.append(
            np.add.reduceat(np.square(drawn @ np.hstack(bases)), starts, axis=1)
            / (drawn.var(axis=1, keepdims=True) * len(points))
        )
    return np.concatenate(shares)


def _factor_shares(points: Array, widths: list[int], shuffler: _Shuffler) -> Array:
    """Return the share of each map's sum of squares that lies between the categories."""
    from scipy.sparse import csc_array

    starts, kinds, n, shares = np.cumsum([0, *widths[:-1]]), shuffler.codes.max() + 1, len(points), []
    for codes in shuffler:
        count = len(codes)
        rows = (codes.T + kinds * np.arange(count)).ravel()
        members = csc_array((np.ones(rows.size), rows, count * np.arange(n + 1)), shape=(count * kinds, n))
        between = np.square(members @ points) / np.bincount(rows, minlength=count * kinds)[:, None]
        shares.append(np.add.reduceat(between.reshape(count, kinds, -1).sum(axis=1), starts, axis=1))
    return np.asarray(np.concatenate(shares) / np.add.reduceat(np.square(points).sum(axis=0), starts))
