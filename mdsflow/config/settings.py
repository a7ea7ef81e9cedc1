"""Every setting, declared once. YAML keys, flags, Python arguments and the reference follow these."""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, get_args

from mdsflow.config import values
from mdsflow.core import limits
from mdsflow.core.errors import InputError, located, suggestion
from mdsflow.core.types import Method, Model, Ties
from mdsflow.core.wording import as_range

OWN_DISTANCES = ("ruzicka", "kulczynski", "horn", "chord", "hellinger", "aitchison", "gower")
SCIPY_DISTANCES = (
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "dice", "euclidean"),
    *("hamming", "jaccard", "jensenshannon", "mahalanobis", "minkowski", "rogerstanimoto", "russellrao"),
    *("seuclidean", "sokalsneath", "sqeuclidean", "yule"),
)
TRANSFORMS = ("proportions", "sqrt", "log1p", "presence", "wisconsin", "standardize")
_METHOD = Method()


class Setting(NamedTuple):
    """How one setting is read and explained."""

    help: str
    convert: values.Converter
    words: tuple[str, ...] = ()  # the valid values, where they are few
    expands: bool = False  # a list gives one run for each item
    repeats: bool = False  # the value is itself a list


def _setting(default: Any, help: str, convert: values.Converter | tuple[str, ...], **how: bool) -> Any:
    words = convert if isinstance(convert, tuple) else ()
    converter = convert if callable(convert) else (values.choices if how.get("repeats") else values.choice)(words)
    return field(default=default, metadata={"setting": Setting(help, converter, words, **how)})


@dataclass(frozen=True, kw_only=True)
class Input:
    """The data file, and how to get dissimilarities from it."""

    path: Path = _setting(MISSING, "The data file, or a glob of files.", values.path, expands=True)
    kind: str | None = _setting(
        None,
        "What the file holds. Unset, it is a table if `distance` is given, and otherwise dissimilarities.",
        ("dissimilarities", "similarities", "table", "pairs"),
    )
    distance: str | None = _setting(
        None, "The distance between a table's objects.", tuple(sorted(SCIPY_DISTANCES + OWN_DISTANCES)), expands=True
    )
    objects: str | None = _setting(
        None, "Where a table's objects are. Unset, they are its rows unless the format says so.", ("rows", "columns")
    )
    transform: tuple[str, ...] = _setting((), "Steps applied to a table, in order.", TRANSFORMS, repeats=True)
    pseudocount: float | None = _setting(None, "Added to every cell for the `aitchison` distance.", values.positive())
    stepacross: bool = _setting(
        False, "Give samples that share nothing the shortest path through others as their distance.", values.boolean
    )
    exclude: tuple[str, ...] = _setting((), "Labels of objects to leave out.", values.texts, repeats=True)
    similarity: str = _setting(
        "subtract",
        "How a similarity s, at most m, becomes a dissimilarity: m - s, its square root, log(m / s) or m / s - 1.",
        ("subtract", "sqrt", "log", "reciprocal"),
    )
    symmetrize: str | None = _setting(
        None, "Which value to take where a pair's two cells differ.", ("mean", "min", "max", "lower", "upper")
    )
    labels: str | None = _setting(
        None,
        "Where the file has labels, if that cannot be told: down its side, on top, both or nowhere.",
        ("rows", "header", "both", "none"),
    )
    diagonal: bool | None = _setting(
        None, "Whether a matrix has a diagonal, if that cannot be told. If true, it need not be zero.", values.boolean
    )
    decimal: str | None = _setting(None, "The decimal mark, if that cannot be told.", ("point", "comma"))
    sheet: str | None = _setting(None, "The sheet of a workbook.", values.text)
    encoding: str | None = _setting(None, "The text encoding, if not UTF-8, UTF-16 or Windows-1252.", values.encoding)


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """A table of variables about the objects, joined by label."""

    path: Path = _setting(MISSING, "The metadata file, with the labels in its first column.", values.path)
    sheet: str | None = _setting(None, "The sheet of a workbook of metadata.", values.text)
    color: str | None = _setting(None, "The column that colours the map at first.", values.text)
    categories: tuple[str, ...] = _setting((), "Columns of numbers that name categories.", values.texts, repeats=True)
    strata: str | None = _setting(None, "The column whose groups are repeated measures of one unit.", values.text)


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """Workers to start through a batch scheduler."""

    kind: str = _setting("slurm", "The batch scheduler.", ("slurm", "pbs", "sge", "lsf", "oar", "moab", "htcondor"))
    jobs: int = _setting(4, "The most worker jobs at a time.", values.integer(1, 100_000))
    cores: int = _setting(1, "Cores of each job.", values.integer(1, 4096))
    memory: int = _setting(4 * limits.GIB, "Memory of each job.", values.size)
    walltime: str = _setting("01:00:00", "Time limit of each job.", values.text)
    queue: str | None = _setting(None, "The queue or partition.", values.text)
    options: Mapping[str, Any] | None = _setting(None, "More arguments for dask-jobqueue's class.", values.options)


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """What to fit, and how to choose among the fits."""

    model: Model = _setting(_METHOD.model, "How distances are regressed on the data.", get_args(Model), expands=True)
    ties: Ties = _setting(
        _METHOD.ties, "Whether tied values may (primary) or may not have different disparities.", get_args(Ties)
    )
    dimensions: tuple[int, ...] = _setting(
        (1, 2, 3, 4, 5, 6),
        "Dimensionalities to fit: 3, 1-6 or [2, 3, 5]. Those past n - 1 are dropped.",
        values.dimensions,
    )
    starts: int = _setting(
        20, "Starts in each dimensionality. Start 0 is classical scaling.", values.integer(1, limits.STARTS)
    )
    seed: int = _setting(_METHOD.seed, "Seeds all that is random.", values.integer(0, 2**63 - 1), expands=True)
    tolerance: float = _setting(
        _METHOD.tolerance,
        "The share of stress² that a step must gain, at first, for a fit to go on.",
        values.positive(1),
    )
    max_iterations: int = _setting(_METHOD.max_iterations, "The most steps of one fit.", values.integer(1, 10**9))
    select: bool = _setting(True, "Run the extra fits that choose the dimensionality.", values.boolean)
    rule: str = _setting(
        "evidence", "The rule that decides the dimensionality.", ("evidence", "elbow", "step", "threshold")
    )
    threshold: float = _setting(0.2, "The stress that the `threshold` rule asks for.", values.positive(1))
    permutations: int = _setting(99, "Shuffles in the test for structure.", values.integer(99, 99_999))

    @property
    def method(self) -> Method:
        """The settings that change a fit's numbers. Ties matter to the ordinal model alone."""
        ties = self.ties if self.model == "ordinal" else _METHOD.ties
        return Method(self.model, ties, self.seed, self.tolerance, self.max_iterations)


@dataclass(frozen=True, kw_only=True)
class Extras:
    """What else belongs to one run."""

    name: str | None = _setting(None, "A name for the run. Unset, it is the file's.", values.name)
    weights: Path | None = _setting(None, "A matrix or list of pairs with a weight for each pair.", values.path)
    initial: Path | None = _setting(None, "A table of coordinates that takes the place of start 0.", values.path)


@dataclass(frozen=True, kw_only=True)
class Resources:
    """Where the work is done and kept. None of these changes a result."""

    store: Path = _setting(Path("results"), "The folder that holds the runs.", values.path)
    export: Path | None = _setting(None, "A folder for tables, figures, the report and a summary.", values.path)
    workers: int | None = _setting(None, "Threads on this machine. Unset, one for each core.", values.integer(1, 4096))
    memory: int | None = _setting(None, "The memory to stay within. Unset, all that is allowed.", values.size)
    scheduler: str | None = _setting(None, "The address or scheduler file of a running Dask scheduler.", values.text)


SECTIONS: dict[str, type] = {"input": Input, "metadata": Metadata, "cluster": Cluster}
TOP_LEVEL: tuple[type, ...] = (Extras, Sweep, Resources)


def settings_of(*groups: type) -> Iterator[tuple[str, Any, Setting]]:
    """Yield the key, the default and the declaration of each setting of some groups."""
    for group in groups:
        for item in fields(group):
            yield item.name, item.default, item.metadata["setting"]


def from_arguments(group: Any, arguments: Mapping[str, Any]) -> Any:
    """Return a group of settings from Python arguments, of which None means unset."""
    declared, converted = {key: setting for key, _, setting in settings_of(group)}, {}
    for key, value in arguments.items():
        if key not in declared:
            raise InputError(f"`{key}` is not a setting here. {suggestion(key, declared)}")
        if value is not None:
            with located(key):
                converted[key] = declared[key].convert(value)
    return group(**converted)


def flag_of(section: str, key: str) -> str:
    """Return the name, in Python and with hyphens as a flag, that overrides a key of a section."""
    return section if key == "path" else f"{section}_{key}" if key == "sheet" and section != "input" else key


def shown_default(key: str, default: Any) -> str:
    """Return a default as it would be written in YAML, or nothing if the setting is unset."""
    if default is MISSING or default is None or default == ():
        return ""
    if key == "memory":
        return limits.in_bytes(default)
    return as_range(default) if key == "dimensions" else str(default).lower()
