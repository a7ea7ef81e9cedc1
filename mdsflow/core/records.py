"""The plain values that describe a run in its record, on the terminal and in JSON."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, NotRequired, TypeAlias, TypedDict, cast

# The settings of a run that are not at their defaults, by dotted key, as JSON values. Paths are absolute.
Asked: TypeAlias = dict[str, object]


class ScreeRow(TypedDict):
    """The best fit in one dimensionality."""

    dimensions: int
    stress: float
    status: str
    full_stress: NotRequired[float]  # of all objects, where `stress` is that of a sample
    full_stress_error: NotRequired[float]
    best_start: int
    reached_best: int
    same_map: int
    underdetermined: bool
    collapsed: bool
    held_out_error: NotRequired[float]
    held_out_uncertainty: NotRequired[float]
    half_agreement: NotRequired[float | None]
    choice_probability: NotRequired[float]
    null_stress: NotRequired[float | None]


class Advice(TypedDict):
    """A next step: why to take it, and the flag to take it with."""

    why: str
    command: NotRequired[str]  # unset, it is to run again
    flag: str
    value: str | list[str]  # the flag is given once for each, and not at all for ""


class Summary(TypedDict):
    """A result's answer. With `select` off, the first five are None."""

    recommended_dimensions: int | None
    plausible_dimensions: NotRequired[list[int] | None]  # the fewest and the most
    verdict: str | None
    reason: str | None
    permutation_p: float | None
    objects: int
    sample: NotRequired[int | None]  # how many of them the starts competed on, if not all
    listed: NotRequired[bool]  # of a sparse list: every start fitted all objects, and the sample is only drawn
    starts: int
    scree: list[ScreeRow]
    rules: dict[str, int]
    advice: list[Advice]
    least_sure: NotRequired[list[str]]  # the objects with the largest regions on the recommended map
    why_no_regions: NotRequired[str]  # if `resamples` were asked for, and gave none


class Origin(TypedDict):
    """Where a run came from."""

    format: int
    id: str
    name: str
    created: str
    source: str  # the data file
    files: NotRequired[list[str]]  # all that were read
    understood: str  # one line on how the data file was read
    data_hash: str
    labels_hash: str
    snapshot: str
    problem: str
    settings: dict[str, object]
    asked: NotRequired[Asked]  # when it was first asked for
    request: NotRequired[str]  # the key of that request's file in the store
    versions: dict[str, str]


class TermRow(TypedDict):
    """A term of a PERMANOVA. A statistic that it lacks is None."""

    term: str
    df: int
    r2: float
    F: float | None
    p: float | None
    dispersion_p: float | None


class TestsSummary(TypedDict):
    """The tests of groups in brief."""

    by: str
    permutations: int
    terms: list[TermRow]
    remarks: list[str]


class RunRecord(Origin, Summary):
    """What `run.json` holds."""

    tests: NotRequired[TestsSummary | None]


class RunRow(TypedDict):
    """A run's line in a table of runs."""

    name: str
    id: str
    objects: int
    distance: str | None
    model: str
    seed: int
    recommended_dimensions: int | None
    verdict: str | None
    stress: float | None
    stress_dimensions: int | None  # of the map that has this stress


class Agreement(NamedTuple):
    """The Procrustes correlation between two runs' maps."""

    first: str
    second: str
    dimensions: int
    correlation: float


def flat_settings(settings: Mapping[str, object]) -> dict[str, object]:
    """Return a run's settings with those of `input` first, among the others."""
    others = dict(settings)
    return cast(dict[str, object], others.pop("input")) | others


def stress_by_dimensions(summary: Summary) -> dict[int, float]:
    """Return the stress of the delivered map in each dimensionality."""
    return {row["dimensions"]: row.get("full_stress", row["stress"]) for row in summary["scree"]}


def nearest_to_two(dimensions: Iterable[int]) -> int:
    """Return the dimensionality to take where none is recommended. 3 comes before 1."""
    return min(dimensions, key=lambda t: (abs(t - 2), -t))


def main_dimensions(summary: Summary) -> int | None:
    """Return the recommended dimensionality or, with `select` off, the fitted one nearest to 2."""
    if summary["verdict"] is not None:
        return summary["recommended_dimensions"] or None
    return nearest_to_two(stress_by_dimensions(summary))


def row_of(name: str, record: RunRecord) -> RunRow:
    """Return a run's line in a table of runs."""
    settings = flat_settings(record["settings"])
    dimensions = main_dimensions(record)
    return RunRow(
        name=name,
        id=record["id"],
        objects=record["objects"],
        distance=cast(str | None, settings.get("distance")),
        model=str(settings["model"]),
        seed=cast(int, settings["seed"]),
        recommended_dimensions=record["recommended_dimensions"],
        verdict=record["verdict"],
        stress=stress_by_dimensions(record).get(dimensions or 0),
        stress_dimensions=dimensions,
    )
