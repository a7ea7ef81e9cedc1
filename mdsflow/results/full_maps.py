"""Adding to the result of a sample the maps of all objects, with their stress."""

import json

import numpy as np
import xarray as xr

from mdsflow.core.radius import radius_of
from mdsflow.core.types import Method
from mdsflow.distances.sources import TableSource
from mdsflow.results.schema import declared, words
from mdsflow.results.variables import best_maps
from mdsflow.stats.full_stress import RandomPairs
from mdsflow.stats.population import Population
from mdsflow.tasks.schedule import Schedule


def with_full_maps(result: xr.Dataset, population: Population, schedule: Schedule, method: Method) -> xr.Dataset:
    """Return the result with every object's place on each best map, centred, on the axes of the sample's."""
    source = population.source
    n = len(source.labels)
    blocks = schedule.rows("extension", 0)["positions"]
    side_by_side = blocks.reshape(-1, blocks.shape[-1])[:n]
    pairs = RandomPairs(source, method)

    full = np.full((result.sizes["dimensions"], n, result.sizes["component"]), np.nan)
    scores = []
    first = 0
    for place, (t, of_sample) in enumerate(best_maps(result).items()):
        points = full[place, :, :t]
        points[:] = side_by_side[:, first : first + t]
        points -= points.mean(axis=0)
        points *= radius_of(of_sample)
        scores.append(pairs.stress_of(points))
        first += t

    stress, error = np.transpose(scores)
    values = {
        "full_map": full,
        "full_stress": stress,
        "full_stress_error": error,
        "sample_map": full[:, population.sample],
    }
    result = result.assign(declared(values)).assign_coords(full_object=words(source.labels))
    if isinstance(source, TableSource):
        return result.assign_attrs(learnt=json.dumps(source.all_learnt(), default=np.ndarray.tolist))
    return result
