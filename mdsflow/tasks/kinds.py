"""Every kind of task, declared once. The plan, the runners and the checkpoints follow these.

The solver is imported only where a task runs, so that planning needs no Numba.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np

from mdsflow.config.settings import Sweep
from mdsflow.core import evidence
from mdsflow.core.blas import one_blas_thread
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.list_source import ListSource
from mdsflow.distances.sources import MatrixSource
from mdsflow.distances.stacks import StackSource
from mdsflow.stats.best_start import best_start
from mdsflow.stats.halves import SPLIT_OBJECTS, SplitTable, shuffling_sample, split_table_of
from mdsflow.stats.list_rule import HELD_OUT_STARTS
from mdsflow.stats.matrix_rule import MapEvidence
from mdsflow.stats.population import AnchorMap
from mdsflow.stats.sampling import Stream, random_numbers, sample_of
from mdsflow.tasks import choosing, extending, lists, raters, resampling
from mdsflow.tasks.costs import ProblemSize, attempt_seconds, resample_seconds, start_seconds
from mdsflow.tasks.job import Job
from mdsflow.tasks.work import Rows, Task

if TYPE_CHECKING:
    from mdsflow.solver.problem import Problem
    from mdsflow.tasks.schedule import Schedule

SHEPARD_PAIRS = 2_500

# Returns how many items a run wants in each dimensionality.
Counts: TypeAlias = Callable[[ProblemSize, Sweep], dict[int, int]]


@dataclass(frozen=True, kw_only=True)
class Kind:
    """A kind of task. An item's rows depend only on the job, the dimensionality, its number and what it is given."""

    counts: Counts
    seconds: Callable[[ProblemSize, int], float]  # of one item in t dimensions
    run: Callable[[Job, Task, Array], tuple[Array, ...]]  # returns the columns; its array is the solver's stop flag
    columns: tuple[str, ...]
    version: int = 1  # raise it when the rows change, so that saved ones are not reused
    waits_for: tuple[str, ...] = ()  # kinds that stand above it in KINDS
    # What it takes from those, in its own dimensionality, or in all if its own is 0.
    given: Callable[["Schedule", list[int]], tuple[Array, ...]] = lambda _schedule, _dimensions: ()
    is_fit: bool = True  # whether its items count as fits in the progress shown


def run_task(job: Job, task: Task, stop: Array | None = None) -> Rows:
    """Compute a task's items. Setting `stop[0]` from another thread ends it early."""
    from mdsflow.solver.stopping import NEVER

    kind = KINDS[task.group.kind]
    with one_blas_thread():
        columns = kind.run(job, task, NEVER if stop is None else stop)
    return {"item": np.array(task.items)} | dict(zip(kind.columns, columns, strict=True))


def must_compile() -> bool:
    """Tell whether the kernels have yet to be compiled on this machine."""
    from mdsflow.solver.jit import machine_code_folder

    folder = machine_code_folder()
    return folder is None or not any(folder.rglob("*fit_starts*.nbc"))


def _problem(job: Job, stop: Array) -> "Problem":
    from mdsflow.solver.problem import prepare

    return job.shared(
        "problem", lambda: prepare(job.source.all_pairs()._replace(initial=job.initial), job.method, stop)
    )


def _fit(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Fit some starts."""
    from mdsflow.solver.problem import fit

    if job.method.combine == "indscal":
        return raters.fit_with_weights(job, task, stop)
    if isinstance(job.source, ListSource):
        fits = lists.fit_starts(job, task, stop)
    else:
        fits = fit(_problem(job, stop), task.group.t, task.items, stop)
    return fits.stress, fits.iterations, fits.status, fits.coordinates, np.empty((len(task.items), 0))


def _best_map(schedule: "Schedule", dimensions: list[int]) -> tuple[Array]:
    fits = schedule.rows("fit", dimensions[0])
    return (fits["coordinates"][best_start(fits["stress"], fits["status"])],)


def _residuals(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Find where the best map's stress comes from."""
    from mdsflow.solver.residuals import residuals_of

    if isinstance(job.source, ListSource):
        found = lists.residuals_of(job, task.given[0], SHEPARD_PAIRS)
    else:
        found = residuals_of(_problem(job, stop), task.given[0], SHEPARD_PAIRS)
    return _columns([(found.share, found.i, found.j, found.delta, found.distance, found.disparity)])


# The evidence on the dimensionality, for tables and matrices alike.


def _fold(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Predict held-out pairs."""
    from mdsflow.stats.cross_validation import Folds

    folds = job.shared("folds", lambda: Folds(_sample(job, evidence.FOLD_OBJECTS), job.method))
    return _columns([(folds.error(task.group.t, item, stop),) for item in task.items])


def _shuffle(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Fit data whose structure is destroyed, for the scree's null. All dimensionalities get the same shuffles."""
    from mdsflow.stats.table_evidence import quick_stress, shuffled_distances

    def shuffle(item: int) -> Dissimilarities | None:
        seed = job.method.seed
        if table := _table(job):
            return shuffled_distances(table, evidence.SHUFFLE_OBJECTS, item, seed)
        sample = MatrixSource(_sample(job, evidence.SHUFFLE_OBJECTS))
        return sample.shuffled(random_numbers(seed, Stream.MATRIX_SHUFFLE, item + 1)).all_pairs()

    shuffles = (job.shared(f"shuffle {item}", partial(shuffle, item)) for item in task.items)
    return _columns([(quick_stress(pairs, task.group.t, job.method, stop),) for pairs in shuffles])


# For a table whose variables can be split, or a stack whose raters can.


def _split(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Map two halves of the variables in every dimensionality up to the group's."""
    from mdsflow.stats.table_evidence import split_once

    if isinstance(job.source, StackSource):
        return _columns(raters.split_raters(job, task, stop))
    table = cast(SplitTable, _table(job))
    return _columns([split_once(table, task.group.t, item, job.method.seed, stop) for item in task.items])


def _split_counts(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    objects = min(size.n, SPLIT_OBJECTS)
    most = evidence.half_dimensions(objects, sweep.dimensions[-1])
    return {most: evidence.split_count(size.n, objects, size.variables, of_raters=size.raters > 0)}


def _table_test(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Shuffle within variables. Item 0 is the table as it is."""
    from mdsflow.stats.table_evidence import permutation_test

    objects = evidence.tested_objects(len(job.source.labels), job.source.known_pairs, of_table=True)
    if isinstance(job.source, StackSource):
        return _columns(raters.shuffle_within_raters(job, task, objects, stop))
    sample = shuffling_sample(cast(SplitTable, _table(job)), objects, job.method.seed)
    return _columns([permutation_test(sample, task.group.t, item, job.method, stop) for item in task.items])


# For a matrix, or a table that is judged as one.


def _trial_map(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Measure a good map of the pairs' order, and what it leaves unexplained."""
    from mdsflow.stats.matrix_evidence import map_evidence

    return _columns([map_evidence(_fixed_sample(job, evidence.MATRIX_OBJECTS), task.group.t, stop)])


def _geometry(job: Job, _task: Task, _stop: Array) -> tuple[Array, ...]:
    """Look at the matrix itself, with no map."""
    from mdsflow.stats.matrix_evidence import geometry_of
    from mdsflow.stats.matrix_tests import looks_like_similarities

    sample = _fixed_sample(job, evidence.MATRIX_OBJECTS)
    is_reversed = looks_like_similarities(_fixed_sample(job, evidence.TEST_OBJECTS))
    return _columns([(len(sample.labels), sample.known().sum(), *geometry_of(sample), is_reversed)])


def _matrix_test(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Deal the values to the pairs at random. Item 0 is the matrix as it is."""
    from mdsflow.stats.matrix_tests import shuffled_rank_stress

    sample = _sample(job, evidence.TEST_OBJECTS)
    return _columns([(shuffled_rank_stress(sample, task.group.t, item, job.method.seed, stop),) for item in task.items])


def _sample(job: Job, most: int) -> Dissimilarities:
    return job.shared(f"sample {most}", lambda: sample_of(job.source, most, job.method.seed))


def _fixed_sample(job: Job, most: int) -> Dissimilarities:
    """Return a sample that no seed changes, so that no seed changes the best guess."""
    return job.shared(f"fixed sample {most}", lambda: sample_of(job.source, most, seed=0))


def _table(job: Job) -> SplitTable | None:
    return job.shared("table", lambda: split_table_of(job.source))


def _columns(rows: Sequence[Iterable[object]]) -> tuple[Array, ...]:
    return tuple(np.array(column) for column in zip(*rows, strict=True))


def _evidence(counts: Counts, *, tables: bool = True, matrices: bool = True, listed: bool = False) -> Counts:
    """Return counts that are empty unless a dimensionality is to be chosen, and there are pairs enough to do it."""

    def when_wanted(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
        applies = tables if size.variables else matrices
        if size.is_listed:
            applies = listed
        has_pairs = size.pairs >= evidence.LEAST_PAIRS or _splits_raters(size)
        wanted = applies and sweep.select and has_pairs and size.is_determined(sweep.dimensions[0])
        return counts(size, sweep) if wanted else {}

    return when_wanted


def _in_each_dimensionality(count: int) -> Counts:
    return lambda _size, sweep: dict.fromkeys(sweep.dimensions, count)


def _splits_raters(size: ProblemSize) -> bool:
    return size.raters > 0 and size.variables > 0


def _fold_counts(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    if size.pairs < evidence.LEAST_PAIRS:
        return {}
    return dict.fromkeys(sweep.dimensions, evidence.fold_count(size.pairs))


def _held_out_counts(_size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    return dict.fromkeys(sweep.dimensions, HELD_OUT_STARTS) if len(sweep.dimensions) > 1 else {}


def _shuffle_counts(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    """Return none under INDSCAL, whose stress is not to be compared with that of one matrix."""
    return {} if size.is_indscal else dict.fromkeys(sweep.dimensions, evidence.SHUFFLES)


def _geometry_counts(size: ProblemSize, _sweep: Sweep) -> dict[int, int]:
    """Return one for a matrix, and for any stack, whose ratings may be similarities."""
    return {0: 1} if size.raters or not size.variables else {}


def _test_counts(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    t = evidence.tested_dimensions(size.n, size.pairs)
    if _splits_raters(size):
        t = max(t, evidence.LEAST_STACK_TEST_DIMENSIONS)
    return {t: sweep.permutations + 1}


def _cost(*, seconds: float, attempts: float, objects: int) -> Callable[[ProblemSize, int], float]:
    """Return the cost of some fixed seconds, and of some attempts on a sample of at most so many objects."""
    return lambda size, t: seconds + attempts * attempt_seconds(size, t, objects)


KINDS: dict[str, Kind] = {
    "fit": Kind(
        counts=lambda _size, sweep: dict.fromkeys(sweep.dimensions, sweep.starts),
        seconds=start_seconds,
        run=_fit,
        columns=("stress", "iterations", "status", "coordinates", "rater_weight"),
    ),
    "residuals": Kind(
        counts=_in_each_dimensionality(1),
        seconds=lambda size, _t: attempt_seconds(size, 2, size.n) / 10,  # one step of about ten
        run=_residuals,
        columns=("object_stress", "i", "j", "dissimilarity", "distance", "disparity"),
        waits_for=("fit",),
        given=_best_map,
        is_fit=False,
    ),
    "raters": Kind(
        counts=lambda size, sweep: dict.fromkeys(sweep.dimensions, 1) if size.raters else {},
        seconds=lambda size, _t: size.raters * (2e-4 + attempt_seconds(size, 2, size.n) / 10),
        run=raters.score_raters,
        columns=("stress", "object_stress"),
        waits_for=("fit",),
        given=raters.best_map_and_weights,
        is_fit=False,
    ),
    "anchors": Kind(
        counts=lambda size, sweep: dict.fromkeys(sweep.dimensions, 1) if size.population else {},
        seconds=extending.anchors_seconds,
        run=extending.settle_anchors,
        columns=AnchorMap._fields,
        waits_for=("fit", "residuals"),
        given=extending.sample_map,
    ),
    "extension": Kind(
        counts=extending.block_counts,
        seconds=extending.block_seconds,
        run=extending.place_blocks,
        columns=("positions",),
        waits_for=("anchors",),
        given=extending.anchor_maps,
    ),
    "fold": Kind(
        counts=_evidence(_fold_counts),
        seconds=_cost(seconds=2e-3, attempts=3, objects=evidence.FOLD_OBJECTS),
        run=_fold,
        columns=("error",),
    ),
    "shuffle": Kind(
        counts=_evidence(_shuffle_counts),
        seconds=_cost(seconds=4e-4, attempts=1.5, objects=evidence.SHUFFLE_OBJECTS),
        run=_shuffle,
        columns=("stress",),
    ),
    "split": Kind(
        counts=_evidence(_split_counts, matrices=False),
        seconds=_cost(seconds=3e-3, attempts=12, objects=SPLIT_OBJECTS),
        run=_split,
        columns=("agreement", "own_agreement", "replication", "shared_signal"),
    ),
    "table_test": Kind(
        counts=_evidence(_test_counts, matrices=False),
        seconds=_cost(seconds=1e-3, attempts=3, objects=evidence.TEST_OBJECTS),
        run=_table_test,
        columns=("stress", "signal"),
    ),
    "trial_map": Kind(
        counts=_evidence(_in_each_dimensionality(1), tables=False),
        seconds=_cost(seconds=4e-3, attempts=20, objects=evidence.MATRIX_OBJECTS),
        run=_trial_map,
        columns=MapEvidence._fields,
    ),
    "geometry": Kind(
        counts=_evidence(_geometry_counts),
        seconds=_cost(seconds=5e-3, attempts=2, objects=evidence.MATRIX_OBJECTS),
        run=_geometry,
        columns=("objects", "pairs", "margin", "complete_objects", "looks_like_similarities"),
        is_fit=False,
    ),
    "matrix_test": Kind(
        counts=_evidence(_test_counts, tables=False),
        seconds=_cost(seconds=1e-3, attempts=1.5, objects=evidence.TEST_OBJECTS),
        run=_matrix_test,
        columns=("stress",),
    ),
    "held_out": Kind(
        counts=_evidence(_held_out_counts, tables=False, matrices=False, listed=True),
        seconds=start_seconds,
        run=lists.predict_held_out,
        columns=("stress", "error"),
    ),
    "resample": Kind(
        counts=lambda size, _sweep: {0: size.resamples} if size.resamples else {},
        seconds=resample_seconds,
        run=resampling.refit_draws,
        columns=("dimensions", "points"),
        waits_for=choosing.CHOOSING_KINDS,
        given=resampling.maps_to_refit,
    ),
}
