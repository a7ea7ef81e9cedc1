"""The settings under `input` that turn values into dissimilarities."""

from dataclasses import dataclass
from pathlib import Path

from mdsflow.config.conditions import CONDITIONS
from mdsflow.config.declaration import declare
from mdsflow.config.values import BOOLEAN, PATH, TEXT, TEXTS, ValueType, integer, one_of, positive
from mdsflow.core.errors import InputError

COUNT_SETTINGS = ("min_total", "min_prevalence", "rarefy", "rank")  # the steps that need a table of counts


def _prevalence(value: object) -> float:
    least = positive().convert(value)
    if least > 1 and not least.is_integer():
        raise InputError(f"{least:g} is neither a whole number of objects nor a share of them under 1.")
    return least


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What is done to the values once they are read."""

    distance: str | None = declare(
        None, TEXT, "The distance between a table's objects, such as braycurtis, jaccard or euclidean.", expands=True
    )
    transform: tuple[str, ...] = declare(
        (), TEXTS, "Steps applied to a table in order, such as proportions, sqrt, wisconsin or standardize."
    )
    pseudocount: float | None = declare(None, positive(), "Added to every cell for the `aitchison` distance.")
    stepacross: bool = declare(
        False, BOOLEAN, "Give samples that share nothing the shortest path through others as their distance."
    )
    exclude: tuple[str, ...] = declare((), TEXTS, "Labels of objects to leave out.")
    where: tuple[str, ...] = declare(
        (), CONDITIONS, "Keep the objects with these metadata: {body-site: gut}, or as a flag body-site=gut."
    )
    min_total: float | None = declare(None, positive(), "Drop the objects with a smaller total.")
    min_prevalence: float | None = declare(
        None,
        ValueType(_prevalence, "float"),
        "Drop the variables that are found in fewer objects or, under 1, in a smaller share of them.",
    )
    rarefy: int | None = declare(
        None, integer(1, 10**9 - 1), "Draw this many counts from each object, and drop the objects with fewer."
    )
    rarefy_seed: int = declare(0, integer(0, 2**63 - 1), "Seeds `rarefy`, whose draws do not depend on `seed`.")
    taxonomy: Path | None = declare(None, PATH, "A table or .qza with each variable's lineage, for names and `rank`.")
    rank: str | None = declare(None, TEXT, "Sum the variables by this rank of the taxonomy, such as genus.")
    tree: Path | None = declare(None, PATH, "A Newick tree or its .qza, for the UniFrac distances.")
    similarity: str = declare(
        "subtract",
        one_of("subtract", "sqrt", "log", "reciprocal"),
        "How a similarity s, at most m, becomes a dissimilarity: m - s, its square root, log(m / s) or m / s - 1.",
    )

    @property
    def preparation(self) -> dict[str, object]:
        """The settings that chose and changed the values before they were stored, of those that are set."""
        settings = {key: getattr(self, key) for key in ("where", *COUNT_SETTINGS) if getattr(self, key)}
        if self.rarefy:
            settings["rarefy_seed"] = self.rarefy_seed
        if self.exclude:
            settings["exclude"] = sorted(self.exclude)
        return settings
