"""When objects get regions. The units that are drawn are a table's variables, or a stack's raters."""

COVERAGE = 0.95
USUAL_RESAMPLES = 200
MOST_USUAL_OBJECTS = 300  # with more, resamples are made only when they are asked for
MOST_RESAMPLES = 10_000
LEAST_UNITS = 5  # four can be drawn in only 35 ways, too few to tell where 5% of the maps lie

# An ordinal map of the raters' mean follows small changes of order, so that its refits spread more than maps of
# fresh raters do. Without this, 97% of the regions held the truth on the tuning stacks of benchmarks/regions.py.
ORDINAL_EXCESS = 1.1


def least_for(t: int) -> int:
    """Return how many units, and how many resamples, a region in t dimensions needs for its covariance."""
    return t + 2
