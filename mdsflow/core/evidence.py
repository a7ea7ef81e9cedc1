"""How much work goes into a fit and into the choice of dimensionality, and when data can bear it."""

FOLDS = 10  # each holds out a tenth of the pairs
SLICES = 4  # a fold's error is kept in this many parts, for its uncertainty
SHUFFLES = 3  # in each dimensionality, for the scree plot
LEAST_PAIRS = 40  # with fewer, none is held out
FEW_OBJECTS = 120  # up to here, held-out pairs alone are too noisy, and ranks are fitted too
TRIAL_OBJECTS = 2_000  # folds and shuffles use a random sample of at most this many
TEST_OBJECTS = 48  # and the permutation test of this many


def free_coordinates(n: int, t: int) -> int:
    """Count a map's coordinates, less those that only shift, turn or scale it."""
    return n * t - t * (t + 1) // 2 - 1


def is_determined(n: int, pairs: int, t: int, model: str) -> bool:
    """Tell whether there are pairs enough to judge a map. A monotone curve needs twice the coordinates."""
    return pairs >= 2 * free_coordinates(n, t) if model == "ordinal" else pairs > free_coordinates(n, t)


def sample_size(n: int, pairs: int, most: int) -> int:
    """Return how many objects a trial takes. With missing pairs it takes more, to keep each as well linked."""
    return min(n, round(most * n * (n - 1) / 2 / pairs))


def attempts(pairs: int, t: int) -> int:
    """Return how many attempts one start makes. Few pairs have many minima and cost little.

    One dimension is a search over orderings, and gets many more.
    """
    return min(max((20_000 if t == 1 else 360) // pairs, 1), 48)
