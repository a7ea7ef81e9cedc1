"""What a table's empty cells stand for: nothing counted, or nothing known."""

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import quoted
from mdsflow.core.tables import stored_cells, with_stored_cells
from mdsflow.core.types import Array, Parsed
from mdsflow.core.wording import counted
from mdsflow.distances.transforms import takes_abundances
from mdsflow.inputs.guesses import Guess, SettingNeededError

# Under a distance that takes gaps, a table with no 0 is suspected of being counts if it is this empty,
# and holds whole numbers above any usual scale of ratings.
_LEAST_SHARE_EMPTY = 0.4
_TOP_OF_RATING_SCALES = 11


def resolve_blanks(table: Parsed, settings: Input, *, gaps_are_blank: bool) -> tuple[Parsed, list[str]]:
    """Return the table with 0 in the gaps if they stand for it, and a note on them."""
    stored = stored_cells(table.values)
    gaps = np.isnan(stored)
    count = np.count_nonzero(gaps)
    if not count:
        return table, []
    meaning = settings.blanks or _meaning_of(table, gaps, settings, gaps_are_blank=gaps_are_blank)
    cells = counted(int(count), "empty cell")
    if meaning == "missing":
        return table, [f"{cells} taken as missing"]
    if table.levels:
        gaps[:, np.isin(table.columns, [name for name, _ in table.levels])] = False  # 0 is a category's first level
    return table._replace(values=with_stored_cells(table.values, np.where(gaps, 0.0, stored))), [f"{cells} taken as 0"]


def _meaning_of(table: Parsed, gaps: Array, settings: Input, *, gaps_are_blank: bool) -> str:
    known = table.values[~gaps]
    holds_zero = bool((known == 0).any())
    if takes_abundances(settings):
        if gaps_are_blank and (known > 0).all():
            return "zero"
        raise _undecided(table, gaps, "though other cells hold 0" if holds_zero else "which may mean none or not known")
    may_be_counts = (known >= 1).all() and (known == np.floor(known)).all() and (known > _TOP_OF_RATING_SCALES).any()
    if (
        settings.distance not in (None, "gower")
        and gaps_are_blank
        and may_be_counts
        and gaps.mean() >= _LEAST_SHARE_EMPTY
    ):
        raise _undecided(table, gaps, "like many others, in what may be counts with no 0")
    return "missing"


def _undecided(table: Parsed, gaps: Array, why: str) -> SettingNeededError:
    row, column = np.unravel_index(gaps.argmax(), gaps.shape)
    guess = Guess("blanks", "zero", "an empty cell means that none was counted")
    return SettingNeededError(
        f"object {quoted([table.labels[row]])}, variable {quoted([table.columns[column]])} is empty, {why}. "
        f"If none was counted there, say so {guess.advice}. If it is not known, add `blanks: missing`, "
        "with a distance that takes gaps: `euclidean`, `correlation` or `gower`.",
        guess,
    )
