"""The tasks that gather the evidence on the dimensionality, which `choosing` weighs."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias, cast

from mdsflow.config.settings import Sweep
from mdsflow.core import evidence
from mdsflow.core.types import Array, Dissimilarities
from mdsflow.distances.sources import MatrixSource
from mdsflow.distances.stacks import StackSource
from mdsflow.stats.halves import SPLIT_OBJECTS, SplitTable, shuffling_sample, split_table_of
from mdsflow.stats.sampling import Stream, random_numbers, sample_of
from mdsflow.tasks import raters
from mdsflow.tasks.costs import ProblemSize
from mdsflow.tasks.job import Job
from mdsflow.tasks.work import Task, columns_of

# Returns how many items a run wants in each dimensionality.
Counts: TypeAlias = Callable[[ProblemSize, Sweep], dict[int, int]]


# For tables and matrices alike.


def predict_folds(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Predict held-out pairs."""
    from mdsflow.stats.cross_validation import Folds

    folds = job.shared("folds", lambda: Folds(_sample(job, evidence.FOLD_OBJECTS), job.method))
    return columns_of([(folds.error(task.group.t, item, stop),) for item in task.items])


def fit_shuffles(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Fit data whose structure is destroyed, for the scree's null. All dimensionalities get the same shuffles."""
    from mdsflow.stats.table_evidence import quick_stress, shuffled_distances

    def shuffle(item: int) -> Dissimilarities | None:
        seed = job.method.seed
        if table := _table(job):
            return shuffled_distances(table, evidence.SHUFFLE_OBJECTS, item, seed)
        sample = MatrixSource(_sample(job, evidence.SHUFFLE_OBJECTS))
        return sample.shuffled(random_numbers(seed, Stream.MATRIX_SHUFFLE, item + 1)).all_pairs()

    shuffles = (job.shared(f"shuffle {item}", partial(shuffle, item)) for item in task.items)
    return columns_of([(quick_stress(pairs, task.group.t, job.method, stop),) for pairs in shuffles])


# For a table whose variables can be split, or a stack whose raters can.


def split_halves(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Map two halves of the variables in every dimensionality up to the group's."""
    from mdsflow.stats.table_evidence import split_once

    if isinstance(job.source, StackSource):
        return columns_of(raters.split_raters(job, task, stop))
    table = cast(SplitTable, _table(job))
    return columns_of([split_once(table, task.group.t, item, job.method.seed, stop) for item in task.items])


def permute_table(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Shuffle within variables. Item 0 is the table as it is."""
    from mdsflow.stats.table_evidence import permutation_test

    objects = evidence.tested_objects(len(job.source.labels), job.source.known_pairs, of_table=True)
    if isinstance(job.source, StackSource):
        return columns_of(raters.shuffle_within_raters(job, task, objects, stop))
    sample = shuffling_sample(cast(SplitTable, _table(job)), objects, job.method.seed)
    return columns_of([permutation_test(sample, task.group.t, item, job.method, stop) for item in task.items])


# For a matrix, or a table that is judged as one.


def fit_trial_map(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Measure a good map of the pairs' order, and what it leaves unexplained."""
    from mdsflow.stats.matrix_evidence import map_evidence

    return columns_of([map_evidence(_fixed_sample(job, evidence.MATRIX_OBJECTS), task.group.t, stop)])


def measure_geometry(job: Job, _task: Task, _stop: Array) -> tuple[Array, ...]:
    """Look at the matrix itself, with no map."""
    from mdsflow.stats.matrix_evidence import geometry_of
    from mdsflow.stats.matrix_tests import looks_like_similarities

    sample = _fixed_sample(job, evidence.MATRIX_OBJECTS)
    is_reversed = looks_like_similarities(_fixed_sample(job, evidence.TEST_OBJECTS))
    return columns_of([(len(sample.labels), sample.known().sum(), *geometry_of(sample), is_reversed)])


def permute_matrix(job: Job, task: Task, stop: Array) -> tuple[Array, ...]:
    """Deal the values to the pairs at random. Item 0 is the matrix as it is."""
    from mdsflow.stats.matrix_tests import shuffled_rank_stress

    sample = _sample(job, evidence.TEST_OBJECTS)
    return columns_of(
        [(shuffled_rank_stress(sample, task.group.t, item, job.method.seed, stop),) for item in task.items]
    )


def _sample(job: Job, most: int) -> Dissimilarities:
    return job.shared(f"sample {most}", lambda: sample_of(job.source, most, job.method.seed))


def _fixed_sample(job: Job, most: int) -> Dissimilarities:
    """Return a sample that no seed changes, so that no seed changes the best guess."""
    return job.shared(f"fixed sample {most}", lambda: sample_of(job.source, most, seed=0))


def _table(job: Job) -> SplitTable | None:
    return job.shared("table", lambda: split_table_of(job.source))


# How many items of each kind a run wants.


def when_choosing(counts: Counts, *, tables: bool = True, matrices: bool = True, listed: bool = False) -> Counts:
    """Return counts that are empty unless a dimensionality is to be chosen, and there are pairs enough to do it."""

    def when_wanted(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
        applies = tables if size.variables else matrices
        if size.is_listed:
            applies = listed
        has_pairs = size.pairs >= evidence.LEAST_PAIRS or _splits_raters(size)
        wanted = applies and sweep.select and has_pairs and size.is_determined(sweep.dimensions[0])
        return counts(size, sweep) if wanted else {}

    return when_wanted


def _splits_raters(size: ProblemSize) -> bool:
    return size.raters > 0 and size.variables > 0


def split_counts(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    objects = min(size.n, SPLIT_OBJECTS)
    most = evidence.half_dimensions(objects, sweep.dimensions[-1])
    return {most: evidence.split_count(size.n, objects, size.variables, of_raters=size.raters > 0)}


def fold_counts(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    if size.pairs < evidence.LEAST_PAIRS:
        return {}
    return dict.fromkeys(sweep.dimensions, evidence.fold_count(size.pairs))


def held_out_counts(_size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    return dict.fromkeys(sweep.dimensions, 1) if len(sweep.dimensions) > 1 else {}


def shuffle_counts(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    """Return none under INDSCAL, whose stress is not to be compared with that of one matrix."""
    return {} if size.is_indscal else dict.fromkeys(sweep.dimensions, evidence.SHUFFLES)


def geometry_counts(size: ProblemSize, _sweep: Sweep) -> dict[int, int]:
    """Return one for a matrix, and for any stack, whose ratings may be similarities."""
    return {0: 1} if size.raters or not size.variables else {}


def permutation_counts(size: ProblemSize, sweep: Sweep) -> dict[int, int]:
    t = evidence.tested_dimensions(size.n, size.pairs)
    if _splits_raters(size):
        t = max(t, evidence.LEAST_STACK_TEST_DIMENSIONS)
    return {t: sweep.permutations + 1}
