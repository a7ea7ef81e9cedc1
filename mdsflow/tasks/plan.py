"""The work that a run wants. A plan is a value: it can be printed, or refused for memory, before anything runs."""

from dataclasses import dataclass, replace

import numpy as np

from mdsflow.config.settings import Sweep
from mdsflow.core.errors import InputError
from mdsflow.distances.list_source import ListSource
from mdsflow.distances.sources import PairSource
from mdsflow.distances.stacks import StackSource
from mdsflow.stats.halves import split_table_of
from mdsflow.stats.population import Population
from mdsflow.stats.rater_halves import can_split
from mdsflow.tasks.costs import MemoryEstimate, ProblemSize, memory_for
from mdsflow.tasks.kinds import KINDS
from mdsflow.tasks.resampling import resample_count


@dataclass(frozen=True)
class Plan:
    """All that one run needs, whether or not some of it is saved."""

    size: ProblemSize
    sweep: Sweep
    counts: dict[str, dict[int, int]]  # the items of each kind, by dimensionality
    memory: MemoryEstimate

    def seconds(self, kind: str, t: int, items: int) -> float:
        """Estimate the time of some items on one core."""
        return items * KINDS[kind].seconds(self.size, t)


def plan_for(source: PairSource, sweep: Sweep, population: Population | None = None) -> Plan:
    """Return the plan of a run, whose source may be a sample of a population."""
    table = split_table_of(source) if sweep.select else None
    variables = table.variables if table else 0
    size = ProblemSize(len(source.labels), source.known_pairs, sweep.model, source.weighted, variables)
    if isinstance(source, StackSource):
        size = size._replace(
            variables=len(source.raters) if sweep.select and can_split(source) else 0,
            raters=len(source.raters),
            is_indscal=sweep.combine == "indscal",
            ratings=int(np.count_nonzero(~np.isnan(source.stack) & source.all_pairs().known())),
        )
    if isinstance(source, ListSource):
        size = size._replace(is_listed=True)
    if population:
        size = size._replace(
            population=len(population.source.labels),
            population_bytes=population.source.nbytes,
            maps=len(sweep.dimensions),
        )
    resamples = resample_count(source, sweep, size.population or size.n)
    size = size._replace(units=source.variables, resamples=resamples)
    counts = {name: kind.counts(size, sweep) for name, kind in KINDS.items()}
    return Plan(size, sweep, counts, memory_for(size, sweep.dimensions, sweep.start_count))


def within_reach(sweep: Sweep, n: int) -> Sweep:
    """Drop the dimensionalities past n - 1, which n objects cannot fill."""
    dimensions = tuple(t for t in sweep.dimensions if t < n)
    if not dimensions:
        raise InputError(
            f"{n} objects span at most {n - 1} dimensions, and `dimensions` starts at {sweep.dimensions[0]}."
        )
    return replace(sweep, dimensions=dimensions)
