"""Every kind of task, declared once. The plan, the runners and the checkpoints follow these.

The solver is imported only where a task runs, so that planning needs no Numba.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mdsflow import solver
from mdsflow.core.blas import one_blas_thread
from mdsflow.core.evidence import FOLD_OBJECTS, MATRIX_OBJECTS, SHUFFLE_OBJECTS, TEST_OBJECTS
from mdsflow.core.types import Array
from mdsflow.stats.halves import SPLIT_OBJECTS
from mdsflow.stats.matrix_rule import MapEvidence
from mdsflow.stats.population import AnchorMap
from mdsflow.tasks import choosing, evidence, extending, fitting, lists, raters, resampling
from mdsflow.tasks.costs import ProblemSize, attempt_seconds, resample_seconds, start_seconds
from mdsflow.tasks.evidence import Counts, when_choosing
from mdsflow.tasks.job import Job
from mdsflow.tasks.work import Rows, Task

if TYPE_CHECKING:
    from mdsflow.tasks.schedule import Schedule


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
    from mdsflow.core.compiling.jit import machine_code_folder

    folder = machine_code_folder(Path(solver.__file__).parent)
    return folder is None or not any(folder.rglob("*fit_starts*.nbc"))


def _in_each_dimensionality(count: int) -> Counts:
    return lambda _size, sweep: dict.fromkeys(sweep.dimensions, count)


def _cost(*, seconds: float, attempts: float, objects: int) -> Callable[[ProblemSize, int], float]:
    """Return the cost of some fixed seconds, and of some attempts on a sample of at most so many objects."""
    return lambda size, t: seconds + attempts * attempt_seconds(size, t, objects)


KINDS: dict[str, Kind] = {
    "fit": Kind(
        counts=lambda _size, sweep: dict.fromkeys(sweep.dimensions, sweep.start_count),
        seconds=start_seconds,
        run=fitting.fit_starts,
        columns=("stress", "iterations", "status", "coordinates", "rater_weight"),
    ),
    "residuals": Kind(
        counts=_in_each_dimensionality(1),
        seconds=lambda size, _t: attempt_seconds(size, 2, size.n) / 10,  # one step of about ten
        run=fitting.find_residuals,
        columns=("object_stress", "i", "j", "dissimilarity", "distance", "disparity"),
        waits_for=("fit",),
        given=fitting.best_map,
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
        counts=when_choosing(evidence.fold_counts),
        seconds=_cost(seconds=2e-3, attempts=3, objects=FOLD_OBJECTS),
        run=evidence.predict_folds,
        columns=("error",),
    ),
    "shuffle": Kind(
        counts=when_choosing(evidence.shuffle_counts),
        seconds=_cost(seconds=4e-4, attempts=1.5, objects=SHUFFLE_OBJECTS),
        run=evidence.fit_shuffles,
        columns=("stress",),
    ),
    "split": Kind(
        counts=when_choosing(evidence.split_counts, matrices=False),
        seconds=_cost(seconds=3e-3, attempts=12, objects=SPLIT_OBJECTS),
        run=evidence.split_halves,
        columns=("agreement", "own_agreement", "replication", "shared_signal"),
    ),
    "table_test": Kind(
        counts=when_choosing(evidence.permutation_counts, matrices=False),
        seconds=_cost(seconds=1e-3, attempts=3, objects=TEST_OBJECTS),
        run=evidence.permute_table,
        columns=("stress", "signal"),
    ),
    "trial_map": Kind(
        counts=when_choosing(_in_each_dimensionality(1), tables=False),
        seconds=_cost(seconds=4e-3, attempts=20, objects=MATRIX_OBJECTS),
        run=evidence.fit_trial_map,
        columns=MapEvidence._fields,
    ),
    "geometry": Kind(
        counts=when_choosing(evidence.geometry_counts),
        seconds=_cost(seconds=5e-3, attempts=2, objects=MATRIX_OBJECTS),
        run=evidence.measure_geometry,
        columns=("objects", "pairs", "margin", "complete_objects", "looks_like_similarities"),
        is_fit=False,
    ),
    "matrix_test": Kind(
        counts=when_choosing(evidence.permutation_counts, tables=False),
        seconds=_cost(seconds=1e-3, attempts=1.5, objects=TEST_OBJECTS),
        run=evidence.permute_matrix,
        columns=("stress",),
    ),
    "held_out": Kind(
        counts=when_choosing(evidence.held_out_counts, tables=False, matrices=False, listed=True),
        seconds=start_seconds,
        run=lists.predict_held_out,
        columns=("error",),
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
