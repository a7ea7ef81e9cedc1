"""Run the compiled search from Python. Maps here have a weighted mean d² of 1."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mdsflow.core.types import Array, Fits, Method
from mdsflow.solver.search import SearchSettings, Stage, fit_starts
from mdsflow.solver.state import PairData, Workspace
from mdsflow.solver.stopping import raise_if_stopped

# Empirical: benchmarks/minima.py measures the share of starts that reach the best known minima.
_RELOCATION_ROUNDS = 4
_RELOCATION_ROUNDS_ON_A_LINE = 12
_ROUNDS_AFTER_SAMPLE_ON_A_LINE = 3
_RELOCATION_THRESHOLD = 1.3
_RELOCATION_SLACK = 2.5

# The pairs that each object keeps in a sample, at least. With half as many, more starts end in poor minima.
_PARTNERS = 128
_PARTNERS_AN_AXIS = 32
_PARTNERS_ON_A_LINE = 256
_TILE_STEPS = 4, 8, 16  # 2 saves nothing, and beyond 16 the passes over all pairs take nearly all the time
_SAMPLE_ROUNDS = 4  # of relocation
_SAMPLE_TOLERANCE = 1e-3
# After a sparser sample comes this one, which does some of the work of all pairs at a quarter of the cost.
_DENSER_SAMPLE = Stage(tile_step=_TILE_STEPS[0], relocation_rounds=1, tolerance=2e-5)
_LEFT_OUT = Stage(0, 0, 0.0)

# An exact step must gain a tolerance for each so many objects. By default that forgoes up to about 0.1% of stress.
_OBJECTS_A_TOLERANCE = 20
_MOST_TOLERANCES = 200

_APPROXIMATE_TOLERANCE = 10  # times the tolerance, where the surrogate only approximates the model
_APPROXIMATE_TOLERANCE_FOR_MANY = 4
_MANY_OBJECTS = 2_000  # from here an exact step's arrays outgrow the cache, and it costs ten steps on the surrogate
_LEAST_SURROGATE_TOLERANCE = 1e-6  # about what float32 can resolve


def run_starts(
    data: PairData,
    work: Workspace,
    method: Method,
    starts: Sequence[int],
    attempts: int,
    initial: Array | None = None,
    initial_start: int = 0,
) -> Fits:
    """Fit these starts. Each is random, except that `initial_start` begins at the `initial` map if there is one."""
    count = len(starts)
    fits = Fits(
        start=np.array(starts, np.int64),
        stress=np.empty(count),
        iterations=np.empty(count, np.int32),
        status=np.empty(count, np.int8),
        coordinates=np.empty((count, data.n, work.t)),
    )
    points = np.empty((0, work.t)) if initial is None else np.ascontiguousarray(initial)
    fit_starts(data, work, _search_settings(data, method, work.t, attempts), points, initial_start, fits)
    raise_if_stopped(work.stop)
    return fits


def stress_in(work: Workspace, data: PairData, method: Method, points: Array) -> float:
    """Return a map's stress, and leave in the workspace its gradient and each pair's d*/d."""
    points = points - points.mean(axis=0)
    no_steps = method._replace(max_iterations=0)
    return float(run_starts(data, work, no_steps, [0], attempts=0, initial=points / np.abs(points).max()).stress[0])


def _search_settings(data: PairData, method: Method, t: int, attempts: int) -> SearchSettings:
    """Choose the search. On a line every point is tried for relocation, since no step lets two pass."""
    on_a_line = t == 1
    # The more objects, the more of the descent is left to the surrogate.
    exact_tolerances = min(data.n / _OBJECTS_A_TOLERANCE, _MOST_TOLERANCES)
    surrogate_tolerance = method.tolerance
    if method.model not in ("ratio", "interval"):
        surrogate_tolerance *= _APPROXIMATE_TOLERANCE if data.n < _MANY_OBJECTS else _APPROXIMATE_TOLERANCE_FOR_MANY
    rounds = _RELOCATION_ROUNDS_ON_A_LINE if on_a_line else _RELOCATION_ROUNDS
    on_all_pairs = Stage(1, rounds, float(max(surrogate_tolerance, _LEAST_SURROGATE_TOLERANCE)))
    without_sample = on_all_pairs, _LEFT_OUT, _LEFT_OUT
    tile_step = _tile_step(data, t)
    return SearchSettings(
        seed=_scrambled(method.seed),
        tolerance=float(method.tolerance),
        least_exact_gain=float(method.tolerance * exact_tolerances),
        max_iterations=method.max_iterations,
        attempts=attempts,
        stages=without_sample if tile_step == 1 else _sampled_stages(tile_step, on_all_pairs, on_a_line),
        stages_without_sample=without_sample,
        relocation_threshold=0.0 if on_a_line else _RELOCATION_THRESHOLD,
        relocation_slack=0.0 if on_a_line else _RELOCATION_SLACK,
    )


@lru_cache
def _scrambled(seed: int) -> np.uint64:
    return np.uint64(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


def _sampled_stages(tile_step: int, on_all_pairs: Stage, on_a_line: bool) -> tuple[Stage, Stage, Stage]:
    """Return the stages of a search that begins on a sample. After two samples only a line relocates on all pairs."""
    sample = Stage(tile_step, _SAMPLE_ROUNDS, _SAMPLE_TOLERANCE)
    if tile_step == _DENSER_SAMPLE.tile_step:
        rounds = _ROUNDS_AFTER_SAMPLE_ON_A_LINE if on_a_line else 1
        return sample, _LEFT_OUT, on_all_pairs._replace(relocation_rounds=rounds)
    return sample, _DENSER_SAMPLE, on_all_pairs._replace(relocation_rounds=1 if on_a_line else 0)


def _tile_step(data: PairData, t: int) -> int:
    """Return how sparse a sample of the pairs still holds every object in place."""
    if data.weighted:  # a few heavy pairs may decide the map
        return 1
    needed = _PARTNERS_ON_A_LINE if t == 1 else max(_PARTNERS, _PARTNERS_AN_AXIS * t)
    partners = data.weight_sums.min()
    return max((step for step in _TILE_STEPS if partners >= step * needed), default=1)
