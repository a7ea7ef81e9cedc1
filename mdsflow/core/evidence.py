"""How much work goes into a fit and into the choice of dimensionality, and when data can bear it."""

import math

from mdsflow.core.condensed import pair_count

LEAST_PAIRS = 40  # with fewer, the scree alone decides, unless there are raters to split
FEW_OBJECTS = 120  # up to here local minima are common, and the fits behind the choice take more starts
SPARSE_SHARE = 0.75  # of the pairs. With fewer known, planted maps ended folded, so each start makes a second fit
FOLDS = 10  # each holds out a tenth of the pairs
SLICES = 4  # a fold's error is kept in this many parts, for its uncertainty
SHUFFLES = 3  # in each dimensionality, for the scree plot
LOOSE_TOLERANCE = 1e-4  # of the quick fits behind the choice: stress then ends within about 1% of its minimum

# The most objects that each kind of evidence samples.
FOLD_OBJECTS = 1_000
SHUFFLE_OBJECTS = 500
MATRIX_OBJECTS = 250  # the rule for matrices was fitted to no more
TEST_OBJECTS = 48  # at least; a table's test takes a share of its objects, up to a limit
_TABLE_TEST_SHARE = 0.2
_MOST_TABLE_TEST_OBJECTS = 200
_MOST_TEST_DIMENSIONS = 3
LEAST_STACK_TEST_DIMENSIONS = 2  # raters are split on fewer objects, where a line would miss a circle

# Budgets, in pairs fitted. They keep the choice under twice the cost of the fits, or under a second.
_HELD_OUT_BUDGET = 50_000
_FEWEST_FOLDS = 3
_SPLIT_BUDGET = 130_000
_SPLIT_BUDGET_OBJECTS = 350  # beyond this, the budget grows as the cost of the main fits does
_SPLIT_OVERHEAD = 1_200  # the fixed cost of a split
_VARIABLES_A_FIT = 1_500  # a pair's distance over this many variables costs as much as its fits
_FEWEST_SPLITS = 6
_MOST_SPLITS = 96
_MOST_RATER_SPLITS = 32  # the stacks' rule was fitted with so many
_USUAL_HALF_DIMENSIONS = 8  # judged whatever the sweep, so that the answer does not depend on it

# The pairs that one start may visit in all its attempts, from benchmarks/minima.py.
_ATTEMPT_BUDGET = 360
_ATTEMPT_BUDGET_ON_A_LINE = 20_000
_MOST_ATTEMPTS = 48


def free_coordinates(n: int, t: int) -> int:
    """Count a map's coordinates, less those that only shift, turn or scale it."""
    return n * t - t * (t + 1) // 2 - 1


def is_determined(n: int, pairs: int, t: int, model: str) -> bool:
    """Tell whether there are pairs enough to judge a map. A monotone curve needs twice the coordinates."""
    return pairs >= 2 * free_coordinates(n, t) if model == "ordinal" else pairs > free_coordinates(n, t)


def is_determined_by_raters(n: int, pairs: int, raters: int, ratings: int, t: int, model: str) -> bool:
    """Tell the same for INDSCAL, which fits every rater's pairs and spends one on each of their weights."""
    return pairs > free_coordinates(n, t) and is_determined(n, ratings - raters * t, t, model)


def most_determined(n: int, pairs: int, model: str, most: int) -> int:
    """Return the most dimensions, up to a bound, that there are pairs enough for; 0 if there are none."""
    return next((t - 1 for t in range(1, most + 1) if t >= n or not is_determined(n, pairs, t, model)), most)


def sample_size(n: int, pairs: int, most: int) -> int:
    """Return how many objects a sample takes. With missing pairs it takes more, to keep each as well linked."""
    return min(n, round(most * n * (n - 1) / 2 / pairs))


def attempts(pairs: int, t: int) -> int:
    """Return how many attempts one start makes. Few pairs have many minima and cost little.

    One dimension is a search over orderings, and gets many more.
    """
    budget = _ATTEMPT_BUDGET_ON_A_LINE if t == 1 else _ATTEMPT_BUDGET
    return min(max(budget // pairs, 1), _MOST_ATTEMPTS)


def fold_count(pairs: int) -> int:
    """Return how many of the folds are fitted."""
    return min(max(math.ceil(_HELD_OUT_BUDGET / pairs), _FEWEST_FOLDS), FOLDS)


def tested_dimensions(n: int, pairs: int) -> int:
    """Return the dimensionality of the test for structure, which is fixed beforehand and leaves pairs to spare."""
    return max(most_determined(n, pairs, "ordinal", _MOST_TEST_DIMENSIONS + 1) - 1, 1)


def tested_objects(n: int, pairs: int, *, of_table: bool) -> int:
    """Return how many objects the test for structure sees."""
    if not of_table:
        return sample_size(n, pairs, TEST_OBJECTS)
    return min(max(int(_TABLE_TEST_SHARE * n), TEST_OBJECTS), _MOST_TABLE_TEST_OBJECTS, n)


def half_dimensions(objects: int, most_swept: int) -> int:
    """Return up to how many dimensions the halves of so many objects are mapped: past the sweep, if they allow."""
    return min(max(most_swept + 1, _USUAL_HALF_DIMENSIONS), objects // 2)


def split_count(n: int, objects: int, variables: int, *, of_raters: bool = False) -> int:
    """Return how many splits, each of so many of the n objects, a fixed share of a run's cost buys."""
    cost = _SPLIT_OVERHEAD + pair_count(objects) * (1 + variables / _VARIABLES_A_FIT)
    budget = _SPLIT_BUDGET * max(1, n / _SPLIT_BUDGET_OBJECTS) ** 2
    return min(max(int(budget / cost), _FEWEST_SPLITS), _MOST_RATER_SPLITS if of_raters else _MOST_SPLITS)
