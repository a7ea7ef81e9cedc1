"""The objects on which a run's starts compete: all of them, or a random sample."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdsflow.api.data import RunData
from mdsflow.api.subsets import covariates_among, made_dense, snapshot_among
from mdsflow.config.settings import Sweep
from mdsflow.core import limits, sampled
from mdsflow.core.condensed import pair_count
from mdsflow.core.errors import InputError, located
from mdsflow.core.mapped import is_mapped
from mdsflow.core.pair_list import is_listed
from mdsflow.core.types import Array, Covariates, Parsed, Snapshot
from mdsflow.distances.checks import require_mappable
from mdsflow.distances.list_source import ListSource
from mdsflow.distances.sources import PairSource
from mdsflow.stats.population import Population, drawn_objects, require_anchored

_TO_SAMPLE = f"With `sample: {sampled.USUAL_SAMPLE}`, only so many objects are made dense."


class FittedData(NamedTuple):
    """The checked data of the objects that the starts are fitted to."""

    source: PairSource
    snapshot: Snapshot
    covariates: Covariates | None
    population: Population | None = None  # if they are a sample
    shown: Array | None = None  # of a sparse list: the sample that figures draw, and that `covariates` are of


def with_sample_settled(sweep: Sweep, data: RunData) -> Sweep:
    """Return the sweep with `sample` as a number under that of the objects, or else as `all`."""
    n = len(data.snapshot.parsed.labels)
    sample = sweep.sample
    if sample is None:
        sample = sampled.USUAL_SAMPLE if n > sampled.SAMPLE_ABOVE and not _need_of_all_pairs(data, sweep) else "all"
    if sample == "all" or int(sample) >= n:
        if n > limits.OBJECTS:
            why = _need_of_all_pairs(data, sweep) or "Set `sample` to fewer, or leave it out."
            raise InputError(f"a fit to all pairs takes at most {limits.OBJECTS:,} objects, and there are {n:,}. {why}")
        return replace(sweep, sample="all")
    if need := _need_of_all_pairs(data, sweep):
        raise InputError(f"{need} Leave `sample` out.")
    return replace(sweep, sample=sample)


def fitted_data(data: RunData, sweep: Sweep) -> FittedData:
    """Draw the sample that a settled sweep asks for, and refuse dissimilarities that fix no map."""
    if not isinstance(sweep.sample, int):
        if (snapshot := made_dense(data.snapshot, _TO_SAMPLE)) is not data.snapshot:
            data = replace(data, snapshot=snapshot)
        require_mappable(data.source)
        return FittedData(data.source, data.snapshot, data.covariates)
    drawn = drawn_objects(len(data.source.labels), sweep.sample, sweep.seed)
    if isinstance(data.source, ListSource):
        return _all_of_list(data, data.source, drawn[: sweep.sample])
    population = Population(data.source, drawn, sweep.sample, sweep.seed)
    source = data.source.subset(population.sample)
    with located(f"in the sample of {sweep.sample:,} objects"):
        require_mappable(source)
    require_anchored(population, sweep.dimensions[-1])
    covariates = covariates_among(data.covariates, population.sample, source.labels) if data.covariates else None
    return FittedData(source, made_dense(snapshot_among(data.snapshot, population.sample)), covariates, population)


def _all_of_list(data: RunData, source: ListSource, shown: Array) -> FittedData:
    """A sample of a sparse list holds almost no known pairs, so every start fits all objects."""
    source.require_mappable()
    labels = tuple(source.labels[place] for place in shown)
    covariates = covariates_among(data.covariates, shown, labels) if data.covariates else None
    return FittedData(source, data.snapshot, covariates, shown=shown)


def _need_of_all_pairs(data: RunData, sweep: Sweep) -> str:
    """Say why no sample can stand for these data, if none can."""
    parsed = data.snapshot.parsed
    if data.snapshot.weights is not None:
        return "`weights` need a fit to all pairs."
    if sweep.combine == "indscal":
        return "`combine: indscal` needs all pairs."
    if data.input.stepacross:
        return "`stepacross` needs all pairs."
    if parsed.kind != "table" and not is_listed(parsed.values) and _share_missing(parsed) > 1 - sampled.LEAST_KNOWN:
        return f"With under {sampled.LEAST_KNOWN:.0%} of the pairs known, a fit needs all of them."
    return ""


def _share_missing(matrix: Parsed) -> float:
    if is_mapped(matrix.values):
        return matrix.values.survey.missing / pair_count(len(matrix.labels))
    missing = np.isnan(matrix.values)
    return float((missing.all(axis=0) if matrix.raters else missing).mean())
