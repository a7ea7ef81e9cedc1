"""How many dimensions a table supports, from what one half of its variables says about the other.

A dimension is real if the two halves' maps both have it, and if it helps each map to predict the other half.
The halves are fitted past the sweep, so the answer does not depend on how far that goes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mdsflow.core.types import Array
from mdsflow.stats.support import Limit, Structure, Support, structure_at

# The log odds that a dimension is real: a constant, its gain in agreement, and its replication.
WEIGHTS = np.array([-5.1, 1.16, 7.13])  # fitted by benchmarks/calibrate.py, by maximum likelihood
_GAIN_SCALE = 0.005  # gains count in proportion up to here, then by their logarithm; 0.002 to 0.01 fit alike
_AGREEMENT_OFFSET = 0.1  # steadies replication over agreement where both are near 0; 0 to 0.2 fit alike

# Round numbers, chosen on the fitting families. benchmarks/calibrate.py prints what they do there.
CLEAR_PROBABILITY = 0.9
CLEAR_AGREEMENT = 0.3  # below this, further dimensions can hide in the noise
RANGE_PROBABILITY = 0.95
EXACT_AGREEMENT = 0.995  # with a map's own half; further dimensions then only bend both maps alike
OVERRULING_SIGNAL = 4.0  # in standard errors of chance
SMALL_GAIN = 0.005  # in agreement
_SMALL_GAIN_ERRORS = 2.0  # standard errors over the splits


class Splits(NamedTuple):
    """What one split found, or each of several along a first axis.

    The first three run over 1, 2, ... dimensions, and are NaN where the halves cannot be compared.
    """

    agreement: Array  # the rank correlation of one half's map with the other half's dissimilarities, both ways
    own_agreement: Array  # and with its own half's
    replication: Array  # the least canonical correlation between the two maps
    shared_signal: Array  # see `halves.shared_signal`


class Curves(NamedTuple):
    """The means over the splits, as far as there is anything to judge."""

    agreement: Array
    replication: Array
    ends_exactly: bool  # the last maps fit their own halves exactly


def structure_of(stress: Array, signal: Array, splits: Splits) -> tuple[float, Structure]:
    """Return p and its grade. The first values are the table's, which must beat its shuffles in both.

    The greater of two p values is itself a valid p value. A shuffle with no stress counts against the table.
    """
    stress_p = np.mean(~(stress > stress[0]))
    signal_p = np.mean(signal >= signal[0])
    p = float(max(stress_p, signal_p))
    return p, structure_at(p, overruled=bool(splits.shared_signal.mean() >= OVERRULING_SIGNAL))


def mean_curves(splits: Splits) -> Curves:
    """Average the splits, as far as most could judge, and no further than maps that fit their own halves exactly."""
    judged = int(np.count_nonzero(np.isfinite(splits.agreement).mean(axis=0) > 0.5))
    if judged == 0:
        return Curves(np.zeros(1), np.zeros(1), ends_exactly=False)
    exact = np.flatnonzero(np.nanmean(splits.own_agreement[:, :judged], axis=0) >= EXACT_AGREEMENT)
    end = exact[0] + 1 if exact.size else judged
    agreement = np.nanmean(splits.agreement[:, :end], axis=0)
    return Curves(agreement, np.nanmean(splits.replication[:, :end], axis=0), ends_exactly=exact.size > 0)


def score_terms(curves: Curves) -> Array:
    """Return a row for 1, 2, ... dimensions. The softmax of its product with WEIGHTS is the probability of each.

    Each dimension after the first adds its log odds of being real. They rise with what it adds to
    the agreement, and with how well the two maps still match along their least alike direction.
    That match is taken relative to the agreement, since noisy halves match less well in every direction.
    """
    gain = np.arcsinh(np.diff(curves.agreement) / _GAIN_SCALE)
    match = curves.replication[1:] / (np.maximum(curves.agreement[1:], 0) + _AGREEMENT_OFFSET)
    steps = np.column_stack([np.ones(gain.size), gain, match])
    return np.vstack([np.zeros(WEIGHTS.size), np.cumsum(steps, axis=0)])


def _scores(curves: Curves) -> Array:
    return np.asarray(score_terms(curves) @ WEIGHTS)


def support_for(
    splits: Splits,
    variables: int | None,
    swept: Sequence[int],
    most_determined: int,
    scores_of: Callable[[Curves], Array] = _scores,
) -> Support:
    """Return the best guess among the swept dimensionalities, and how sure it is.

    `most_determined` is the most dimensions that the whole table has pairs enough for. Half of the
    `variables` hold no more dimensions than they are many; halves of raters have no such limit, and give None.
    """
    curves = mean_curves(splits)
    scores = scores_of(curves)
    probability = np.exp(scores - scores.max())
    probability /= probability.sum()
    best = int(probability.argmax()) + 1

    # The fewest swept dimensions that hold the best guess, or else the most that can be delivered.
    usable = [t for t in swept if t <= most_determined] or [swept[0]]
    t = next((t for t in usable if t >= best), usable[-1])
    limit = _limit(best, curves, variables, swept, most_determined)
    diminishing = t == best and _further_dimensions_help(splits.agreement[:, : probability.size], best)
    is_faint = curves.agreement[best - 1] < CLEAR_AGREEMENT
    is_probable = probability[best - 1] >= CLEAR_PROBABILITY
    clear = bool(is_probable and not is_faint and limit in (None, "exact_fit") and not diminishing)

    fewest, most = (best, best) if clear else _plausible_range(probability)
    if is_faint or limit in ("too_few_pairs", "too_few_variables"):  # the next dimension could hide
        most = max(most, best + 1)
    return Support(
        dimensions=t,
        plausible=(min(fewest, t), max(most, t)),
        clear=clear,
        diminishing_returns=diminishing,
        limit=limit,
        probability=dict(enumerate(probability.tolist(), 1)),
    )


def _limit(
    best: int, curves: Curves, variables: int | None, swept: Sequence[int], most_determined: int
) -> Limit | None:
    """Return why a neighbour of the best guess is not judged, or not fitted to the whole table."""
    is_last = best == curves.agreement.size
    is_exact = is_last and curves.ends_exactly
    if best > swept[-1] and most_determined > swept[-1]:
        return "end_of_sweep"
    if best > most_determined or (not is_exact and (is_last or best == most_determined)):
        return "too_few_pairs"
    if variables and best >= variables // 2:
        return "too_few_variables"
    neighbours = range(max(best - 1, 1), best + 1 if is_exact and best == swept[-1] else best + 2)
    if any(t not in swept for t in neighbours):
        return "not_swept"
    return "exact_fit" if is_exact else None


def _plausible_range(probability: Array) -> tuple[int, int]:
    """Widen the best guess towards its likelier neighbour until the range is probable enough."""
    padded = np.concatenate([[-1.0], probability, [-1.0]])  # indexed by dimensionality
    fewest = most = int(padded.argmax())
    while padded[fewest : most + 1].sum() < RANGE_PROBABILITY:
        if padded[fewest - 1] >= padded[most + 1]:
            fewest -= 1
        else:
            most += 1
    return fewest, most


def _further_dimensions_help(agreement: Array, best: int) -> bool:
    """Tell whether the next dimension raises the agreement, and the two after it raise it again.

    One further gain is doubt between two answers. Only a run of them is a tail.
    """
    following = agreement[:, best - 1 : best + 3]
    following = following[np.isfinite(following).all(axis=1)]
    if following.shape[1] < 3 or len(following) < 2:
        return False
    gains = np.stack([following[:, 1] - following[:, 0], following[:, -1] - following[:, 1]])
    errors = gains.std(axis=1, ddof=1) / np.sqrt(len(following))
    return bool(np.all(gains.mean(axis=1) >= np.maximum(SMALL_GAIN, _SMALL_GAIN_ERRORS * errors)))
