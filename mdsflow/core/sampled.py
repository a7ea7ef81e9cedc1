"""The sizes of a run whose starts compete on a sample of the objects. benchmarks/large.py shows what they cost."""

SAMPLE_ABOVE = 20_000  # objects, unless `sample` says otherwise
USUAL_SAMPLE = 2_000
FEWEST_SAMPLED = 10
LEAST_KNOWN = 0.75  # the share of pairs under which a sample of the objects holds too little of the data

REFINED_OBJECTS = 8_192  # that measure the error in the map's shape
REFINING_PARTNERS = 512  # of each of those
CORRECTING_STEPS = 10  # more let the noise of the random partners into the shape
SETTLING_STEPS = 40  # of the anchors among themselves, where the sample is smaller
FEWEST_ANCHORS = 2_000  # against which every object is placed: the sample, made up to this many
BLOCK_OBJECTS = 4_096  # in one item of the placing
ROWS_AT_ONCE = 1_024  # objects whose δ are computed together: enough that preparing the anchors costs little


def anchor_count(sample: int, n: int) -> int:
    """Return against how many of the n objects each is placed."""
    return min(max(sample, FEWEST_ANCHORS), n)
