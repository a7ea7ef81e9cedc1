"""Estimates of time and memory, made before anything runs."""

from collections.abc import Sequence
from typing import NamedTuple

from mdsflow.core import evidence, sampled
from mdsflow.core.condensed import pair_count
from mdsflow.core.errors import InputError
from mdsflow.core.limits import DIMENSIONS, require_memory

# Bytes, counted from the solver's arrays.
_LIBRARIES = 300 << 20
_RESULT_COPIES = 3  # the rows, the Dataset and its encoded form
_INPUT_PAIR = 12  # δ, and its score in the solver's tiles
_TIE_BAND_PAIR = 4  # the upper score of a tie, under `ordinal`
_INPUT_WEIGHT_PAIR = 12
_RANKED_PAIR = 4  # the two objects of a known pair
_FLOAT = 8
_ORDINAL_FIT_PAIR = 32  # of which 20 are pools that only an exact fit fills
_METRIC_FIT_PAIR = 17
_FIT_COORDINATE = 200  # the map, its gradient and the history of L-BFGS
_RATER_WORKSPACE = 8_000  # whatever the number of objects
_DRAWN_CELL = 33  # a drawn table, whether each cell is filled, and the copies that a distance makes
_DRAWN_PAIR = 40  # the arrays of the longest formula, or a draw's δ once it is ranked
_ALIGNING_COPIES = 6  # of the resamples' maps
_LABEL = 200  # in the input, in the result and in its encoded form
_LISTED_PAIR = 100  # the list, its ranked form, its inner products and its graph, with and without held-out pairs
_LISTED_FIT_PAIR = 50  # a fit's workspace, or the residuals
_LISTED_OBJECT = 1024  # its paths to the landmarks, by value and by rank, with and without held-out pairs
_PLACING_COPIES = 3  # of a block's δ to the anchors, while a distance computes them
_FIT_ROW = 32  # a fit's stress, iterations and status

# Seconds on one core, from benchmarks/peers.py.
_ATTEMPT_OVERHEAD = 2e-5
_PAIR_ON_A_LINE = 170e-9  # one dimension needs many rounds of relocation
_PAIR = 40e-9
_PAIR_AND_AXIS = 15e-9
_MANY_OBJECTS = 800  # from about here, a fit without weights does most of its search on a sample of the pairs
_SHARE_FOR_MANY = 0.4  # of those times
_WITH_SECOND_FIT = 2  # a start on sparse pairs or uneven weights fits twice, and takes 1.5 to 3 times as long
_LISTED_PAIR_AND_AXIS = 7e-7  # in all the steps of one start
_PLACED_PAIR = 8e-9
_RESAMPLE_OVERHEAD = 3e-4
_DRAWN_PAIR_AND_UNIT = 1.5e-9
_RATER = 5e-6  # under INDSCAL, in each dimension
_RATER_PAIR = 1.5e-7


class ProblemSize(NamedTuple):
    """What the amount of work and its costs depend on."""

    n: int
    pairs: int  # that are known
    model: str
    weighted: bool
    variables: int  # of a table, or raters of a stack, that is judged by halves of them; otherwise 0
    population: int = 0  # all the objects, if these n are a sample
    population_bytes: int = 0  # of their input
    maps: int = 0  # that are extended to them
    raters: int = 0  # of a stack
    is_indscal: bool = False
    ratings: int = 0  # the known pairs of all its raters
    is_listed: bool = False  # whether the fits visit a list of the known pairs, and no array over all
    units: int = 0  # the variables or raters that a resample draws from
    resamples: int = 0

    def is_determined(self, t: int) -> bool:
        """Tell whether there are pairs enough to judge a map in t dimensions."""
        if self.is_indscal:
            return evidence.is_determined_by_raters(self.n, self.pairs, self.raters, self.ratings, t, self.model)
        return evidence.is_determined(self.n, self.pairs, t, self.model)

    @property
    def most_determined(self) -> int:
        """The most dimensions that there are pairs enough for; 0 if there are none."""
        return next((t - 1 for t in range(1, DIMENSIONS + 1) if t >= self.n or not self.is_determined(t)), DIMENSIONS)


class MemoryEstimate(NamedTuple):
    """Bytes, in the worst case."""

    shared: int  # the input and its prepared form
    per_fit: int
    result: int  # with its copies

    def total(self, fits: int) -> int:
        """Return the bytes with this many fits at once."""
        return _LIBRARIES + self.shared + fits * self.per_fit + self.result

    def fits_within(self, limit: int) -> int:
        """Return how many fits may run at once, and at least one."""
        return max((limit - self.total(0)) // self.per_fit, 1)

    def on_a_worker(self) -> "MemoryEstimate":
        """Return the estimate for a process that only fits."""
        return self._replace(result=0)

    def require_within(self, limit: int) -> None:
        """Refuse a run that has no room for even one fit."""
        try:
            require_memory(self.total(1), "This run", limit)
        except InputError as error:
            way_out = "starts or dimensions" if self.result > self.shared + self.per_fit else "objects"
            raise InputError(f"{error} Use fewer {way_out}, or a larger machine.") from None


def memory_for(size: ProblemSize, dimensions: Sequence[int], starts: int) -> MemoryEstimate:
    """Estimate a run's memory."""
    if size.is_listed:
        return _memory_for_list(size, dimensions, starts)
    every_pair = _INPUT_PAIR
    known_pair = _RANKED_PAIR
    if size.model == "ordinal":
        every_pair += _TIE_BAND_PAIR
        fit_pair = _ORDINAL_FIT_PAIR + (_FLOAT if size.weighted else 0)
    else:
        known_pair += _FLOAT
        fit_pair = _METRIC_FIT_PAIR
    if size.weighted:
        every_pair += _INPUT_WEIGHT_PAIR
        known_pair += _FLOAT
    coordinates = size.n * max(dimensions)
    estimate = MemoryEstimate(
        shared=pair_count(size.n) * every_pair + size.pairs * known_pair,
        per_fit=size.pairs * fit_pair + coordinates * _FIT_COORDINATE,
        result=_RESULT_COPIES * len(dimensions) * starts * (coordinates * _FLOAT + _FIT_ROW),
    )
    if size.raters:  # each is prepared, and under INDSCAL has a workspace and weights in every fit
        weighted_raters = size.raters if size.is_indscal else 0
        weights = len(dimensions) * starts * weighted_raters * max(dimensions)
        estimate = MemoryEstimate(
            shared=estimate.shared * (2 + size.raters),
            per_fit=estimate.per_fit + weighted_raters * (estimate.per_fit + _RATER_WORKSPACE),
            result=estimate.result + _RESULT_COPIES * _FLOAT * weights,
        )
    if size.resamples:
        drawn = _FLOAT * pair_count(size.n) if size.raters else _DRAWN_CELL * size.n
        refits = size.resamples * size.n * (max(dimensions) + 2)
        covariances = len(dimensions) * coordinates * max(dimensions)
        estimate = estimate._replace(
            per_fit=estimate.per_fit + size.units * drawn + pair_count(size.n) * _DRAWN_PAIR,
            result=estimate.result + _FLOAT * (_ALIGNING_COPIES * refits + _RESULT_COPIES * covariances),
        )
    if not size.population:
        return estimate
    refining = _FLOAT * sampled.REFINED_OBJECTS * sampled.REFINING_PARTNERS
    each_object = _LABEL + _RESULT_COPIES * _FLOAT * len(dimensions) * max(dimensions)
    anchors = sampled.anchor_count(size.n, size.population)
    placing = _FLOAT * _PLACING_COPIES * min(sampled.ROWS_AT_ONCE, size.population) * anchors
    if size.n < anchors:  # they settle among themselves first
        placing += _FLOAT * anchors**2
    return MemoryEstimate(
        shared=estimate.shared + size.population_bytes + refining,
        per_fit=max(estimate.per_fit, placing),
        result=estimate.result + size.population * each_object,
    )


def _memory_for_list(size: ProblemSize, dimensions: Sequence[int], starts: int) -> MemoryEstimate:
    """Every start's map of all objects is held until the best are known, and those of one dimensionality are copied."""
    most = max(dimensions)
    axes = starts * (sum(dimensions) + 2 * most) + _RESULT_COPIES * len(dimensions) * most
    return MemoryEstimate(
        shared=size.pairs * _LISTED_PAIR + size.n * _LISTED_OBJECT,
        per_fit=size.pairs * _LISTED_FIT_PAIR + size.n * most * _FIT_COORDINATE,
        result=size.n * (_LABEL + _FLOAT * axes),
    )


def placing_seconds(objects: int, partners: int) -> float:
    """Estimate the placing of some objects in one dimensionality."""
    return objects * partners * _PLACED_PAIR


def start_seconds(size: ProblemSize, t: int) -> float:
    """Estimate one start of the main fits."""
    seconds = attempt_seconds(size, t, size.n) * evidence.attempts(size.pairs, t)
    if size.is_indscal:
        seconds += size.raters * t * (_RATER + _RATER_PAIR * size.pairs)
    return seconds


def resample_seconds(size: ProblemSize, _t: int) -> float:
    """Estimate one draw's dissimilarities and its refits, which together cost about as much as two starts."""
    return _RESAMPLE_OVERHEAD + pair_count(size.n) * size.units * _DRAWN_PAIR_AND_UNIT + 2 * start_seconds(size, 2)


def attempt_seconds(size: ProblemSize, t: int, most_objects: int) -> float:
    """Estimate one attempt at a fit of at most so many objects. It is usually within a factor of three."""
    if size.is_listed:
        return size.pairs * (t + 1) * _LISTED_PAIR_AND_AXIS
    objects = evidence.sample_size(size.n, size.pairs, most_objects)
    each = _PAIR_ON_A_LINE if t == 1 else _PAIR + _PAIR_AND_AXIS * t
    if objects >= _MANY_OBJECTS and not size.weighted:
        each *= _SHARE_FOR_MANY
    if size.weighted or size.pairs < evidence.SPARSE_SHARE * pair_count(size.n):  # any weights are taken to be uneven
        each *= _WITH_SECOND_FIT
    return _ATTEMPT_OVERHEAD + pair_count(objects) * each
