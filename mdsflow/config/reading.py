"""The settings under `input` that say how a file is written."""

from dataclasses import MISSING, dataclass
from pathlib import Path

from mdsflow.config.declaration import declare
from mdsflow.config.values import BOOLEAN, ENCODING, NUMBER, PATH, TEXT, TEXTS, one_of


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The data file, and what cannot be told from it."""

    path: Path = declare(MISSING, PATH, "The data file, or a glob of files.", expands=True)
    kind: str | None = declare(
        None,
        one_of("dissimilarities", "similarities", "table", "long", "pairs"),
        "What the file holds. Unset, it is a table if `distance` is given, and otherwise dissimilarities.",
    )
    objects: str | None = declare(
        None,
        one_of("rows", "columns"),
        "Where a table's objects are. Unset, they are its rows unless its headings, format or metadata say otherwise.",
    )
    columns: tuple[str, ...] = declare(
        (),
        TEXTS,
        "The columns that hold data: names, globs, or first..last by name or by position from 1. "
        "For a long table or a list of pairs, its two columns of labels and its column of values.",
    )
    id: tuple[str, ...] = declare(
        (), TEXTS, "The columns that label a table's rows. Several are joined by underscores."
    )
    rater: str | None = declare(
        None,
        TEXT,
        "The column that tells several raters' matrices apart. Unset, it is one headed rater, participant or the like.",
    )
    blanks: str | None = declare(
        None,
        one_of("zero", "missing"),
        "What a table's empty cells stand for. Unset, they are zero in abundances that hold no 0.",
    )
    negatives: str | None = declare(
        None, one_of("zero", "keep"), "What to do with negative dissimilarities, such as estimates of Fst."
    )
    greatest: float | None = declare(None, NUMBER, "The top of a scale of similarities. Unset, the largest value.")
    symmetrize: str | None = declare(
        None, one_of("mean", "min", "max", "lower", "upper"), "Which value to take where a pair's two cells differ."
    )
    labels: str | None = declare(
        None,
        one_of("rows", "header", "both", "none"),
        "Where the file has labels, if that cannot be told: down its side, on top, both or nowhere.",
    )
    diagonal: bool | None = declare(
        None, BOOLEAN, "Whether a matrix has a diagonal, if that cannot be told. If true, it need not be zero."
    )
    decimal: str | None = declare(None, one_of("point", "comma"), "The decimal mark, if that cannot be told.")
    sheet: str | None = declare(None, TEXT, "The sheet of a workbook.")
    layer: str | None = declare(
        None, TEXT, "The table of an .h5ad file: an embedding such as X_pca, a layer, or raw/X. Unset, it is X."
    )
    encoding: str | None = declare(None, ENCODING, "The text encoding, if not UTF-8, UTF-16 or Windows-1252.")

    # These two are no settings. They follow from `combine`.
    is_stack: bool = False  # whether the data must hold several raters
    rater_files: tuple[Path, ...] = ()  # if the raters are in several files. `path` is then their folder
