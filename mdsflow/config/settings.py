"""Every setting, declared once. YAML keys, flags, Python arguments and the reference follow these."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from mdsflow.config.declaration import Setting, declare, keys_of, settings_of
from mdsflow.config.figure import FigureSettings
from mdsflow.config.group_tests import GroupTests
from mdsflow.config.location import LOCATION, Location
from mdsflow.config.reading import Reading
from mdsflow.config.recipe import Recipe
from mdsflow.config.values import (
    BOOLEAN,
    DIMENSIONS,
    NAME,
    OPTIONS,
    PATH,
    SAMPLE,
    SIZE,
    TEXT,
    TEXTS,
    integer,
    one_of,
    positive,
)
from mdsflow.core import limits
from mdsflow.core.resampling import MOST_RESAMPLES
from mdsflow.core.types import Combine, Method, Model, Ties

_METHOD = Method()

USUAL_STARTS = 20
LIST_STARTS = 2  # its starts are costly and much alike, so one more is enough to check the first


@dataclass(frozen=True, kw_only=True)
class Input(Recipe, Reading):
    """The data file, and how to get dissimilarities from it."""


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """A table of variables about the objects, joined by label."""

    path: Path | None = declare(None, PATH, "The metadata file, with the labels in its first column.")
    sheet: str | None = declare(None, TEXT, "The sheet of a workbook of metadata.")
    color: str | None = declare(None, TEXT, "The column that colours the map. A category is also tested.")
    categories: tuple[str, ...] = declare((), TEXTS, "Columns of numbers that name categories.")
    strata: str | None = declare(None, TEXT, "The column whose groups are repeated measures of one unit.")


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """Workers to start through a batch scheduler."""

    kind: str = declare(
        "slurm", one_of("slurm", "pbs", "sge", "lsf", "oar", "moab", "htcondor"), "The batch scheduler."
    )
    jobs: int = declare(4, integer(1, 100_000), "The most worker jobs at a time.")
    cores: int = declare(1, integer(1, 4096), "Cores of each job.")
    memory: int = declare(4 * limits.GIB, SIZE, "Memory of each job.")
    walltime: str = declare("01:00:00", TEXT, "Time limit of each job.")
    queue: str | None = declare(None, TEXT, "The queue or partition.")
    options: Mapping[str, object] | None = declare(None, OPTIONS, "More arguments for dask-jobqueue's class.")


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """What to fit, and how to choose among the fits."""

    model: Model = declare(
        _METHOD.model, one_of(*get_args(Model)), "How distances are regressed on the data.", expands=True
    )
    ties: Ties = declare(
        _METHOD.ties,
        one_of(*get_args(Ties)),
        "Whether tied values may (primary) or may not have different disparities.",
    )
    combine: Combine | None = declare(
        None,
        one_of(*get_args(Combine)),
        "How several raters give one map: by their `mean`, as when unset, or with weights on its axes (`indscal`).",
    )
    dimensions: tuple[int, ...] = declare(
        (1, 2, 3, 4, 5, 6), DIMENSIONS, "Dimensionalities to fit: 3, 1-6 or [2, 3, 5]. Those past n - 1 are dropped."
    )
    starts: int | None = declare(
        None,
        integer(1, limits.STARTS),
        f"Starts in each dimensionality. Unset, {USUAL_STARTS}, or {LIST_STARTS} for a sparse list of over 20,000 "
        "objects. Start 0 is classical scaling.",
    )
    sample: int | str | None = declare(
        None,
        SAMPLE,
        "The objects on which the starts compete, or `all`. Unset, 2,000 if there are over 20,000. "
        "Of a sparse list, the objects that figures draw.",
    )
    seed: int = declare(_METHOD.seed, integer(0, 2**63 - 1), "Seeds all that is random.", expands=True)
    tolerance: float = declare(
        _METHOD.tolerance, positive(1), "The share of stress² that a step must gain, at first, for a fit to go on."
    )
    max_iterations: int = declare(_METHOD.max_iterations, integer(1, 10**9), "The most steps of one fit.")
    select: bool = declare(True, BOOLEAN, "Run the extra fits that choose the dimensionality.")
    rule: str = declare(
        "evidence", one_of("evidence", "elbow", "step", "threshold"), "The rule that decides the dimensionality."
    )
    threshold: float = declare(0.2, positive(1), "The stress that the `threshold` rule asks for.")
    permutations: int = declare(99, integer(99, 99_999), "Shuffles in the test for structure.")
    resamples: int | None = declare(
        None,
        integer(0, MOST_RESAMPLES),
        "Draws of the variables or raters, for each object's region. Unset, 200 up to 300 objects if `select` is on.",
    )

    @property
    def start_count(self) -> int:
        """The starts in each dimensionality."""
        return self.starts or USUAL_STARTS

    @property
    def method(self) -> Method:
        """The settings that change a fit's numbers. Ties matter to the ordinal model alone."""
        ties = self.ties if self.model == "ordinal" else _METHOD.ties
        return Method(self.model, ties, self.seed, self.tolerance, self.max_iterations, self.combine or _METHOD.combine)


@dataclass(frozen=True, kw_only=True)
class Extras:
    """What else belongs to one run."""

    name: str | None = declare(None, NAME, "A name for the run. Unset, it is the file's.")
    weights: Path | None = declare(None, PATH, "A matrix or list of pairs with a weight for each pair.")
    initial: Path | None = declare(None, PATH, "A table of coordinates that takes the place of start 0.")


@dataclass(frozen=True, kw_only=True)
class Resources:
    """Where the work is done and kept. None of these changes a result."""

    store: Location = declare(Path("results"), LOCATION, "The folder that holds the runs, or s3://bucket/prefix.")
    export: Path | None = declare(None, PATH, "A folder for tables, figures, the report and a summary.")
    reports: bool = declare(True, BOOLEAN, "Build the pages. If false, they wait for `mdsflow report` or an export.")
    workers: int | None = declare(None, integer(1, 4096), "Threads on this machine. Unset, one for each core.")
    memory: int | None = declare(None, SIZE, "The memory to stay within. Unset, all that is allowed.")
    scheduler: str | None = declare(None, TEXT, "The address or scheduler file of a running Dask scheduler.")

    @property
    def memory_limit(self) -> int:
        """The bytes to stay within."""
        return self.memory or limits.memory_limit()


SECTIONS: dict[str, type] = {
    "input": Input,
    "metadata": Metadata,
    "tests": GroupTests,
    "figure": FigureSettings,
    "cluster": Cluster,
}
TOP_LEVEL: tuple[type, ...] = (Extras, Sweep, Resources)
OF_A_RUN: tuple[type, ...] = (Input, Metadata, Extras, Sweep, GroupTests, FigureSettings)  # a grid may cross these
WITH_FLAGS: tuple[type, ...] = (Input, Metadata, GroupTests, FigureSettings, *TOP_LEVEL)

_SECTION_OF = {group: name for name, group in SECTIONS.items()}

# The flags that are not named as their keys, which mean something else without their section.
_FLAGS: dict[tuple[str | None, str], str] = {
    ("input", "path"): "input",
    ("metadata", "path"): "metadata",
    ("metadata", "sheet"): "metadata_sheet",
    ("tests", "permutations"): "test_permutations",
    ("figure", "dimensions"): "figure_dimensions",
    ("figure", "labels"): "figure_labels",
}


def flags_of(*groups: type) -> dict[str, Setting]:
    """Return settings by the name that overrides them: an argument in Python, and with hyphens a flag."""
    return {_flag(group, setting.key): setting for group in groups for setting in settings_of(group)}


def dotted_key(group: type, key: str) -> str:
    """Return a setting's key after that of its section, as grids and tables of runs have it."""
    return f"{_SECTION_OF[group]}.{key}" if group in _SECTION_OF else key


def keys_by_flag(*groups: type) -> dict[str, list[str]]:
    """Return the dotted keys that each flag overrides. `color` has two, of which the first takes its value."""
    keys: dict[str, list[str]] = {}
    for group in groups:
        for flag, setting in flags_of(group).items():
            keys.setdefault(flag, []).append(dotted_key(group, setting.key))
    return keys


def _flag(group: type, key: str) -> str:
    return _FLAGS.get((_SECTION_OF.get(group), key), key)


INPUT_SETTINGS = {name: setting for name, setting in flags_of(Input).items() if setting.key != "path"}
READING_SETTINGS = {key: INPUT_SETTINGS[key] for key in (*keys_of(Reading), "taxonomy") if key != "path"}
AMENDABLE = {key: INPUT_SETTINGS[key] for key in ("kind", "transform", "exclude")}  # by `repeat`, with no file
FIGURE_SETTINGS = {setting.key: setting for setting in settings_of(FigureSettings)}  # where there is no sweep
