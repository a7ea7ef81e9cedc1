"""Settings that cannot apply to the data. Each is refused, since it shows that the user expects another reading.

`pseudocount`, `tree` and `rarefy_seed` are let be, as a batch may need them for only some of its runs. So are
`encoding` and `decimal`, which also serve the metadata, and `sheet`, as a glob may hold workbooks beside text.
"""

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError
from mdsflow.inputs.guesses import Guess, SettingNeededError
from mdsflow.inputs.labels import numbered
from mdsflow.inputs.shapes import Content, Square, Table
from mdsflow.inputs.sparse import SPARSE_MATRIX

_SETTINGS_OF_MATRICES = ("negatives", "greatest", "symmetrize", "diagonal")


def asks_for_table(settings: Input) -> bool:
    """Tell whether the settings say that the file holds a table."""
    if settings.kind is None:
        return settings.distance is not None
    return settings.kind in ("table", "long")


def require_one_kind(settings: Input) -> None:
    """Refuse settings that are for different kinds of data."""
    if asks_for_table(settings):
        _refuse_settings_of_pairs(settings)
    elif settings.distance:
        raise InputError(f"`distance` is for a table, but `kind` is {settings.kind}. Keep one of them.")
    if settings.greatest is not None and settings.kind == "dissimilarities":
        raise InputError("`greatest` is for similarities, but `kind` is dissimilarities. Keep one of them.")
    are_similarities = settings.kind == "similarities" or settings.greatest is not None
    if are_similarities and settings.negatives:
        raise InputError("`negatives` is for dissimilarities, and similarities may be below 0. Leave it out.")
    if not are_similarities and settings.similarity != Input.similarity:
        guess = Guess("kind", "similarities", "`similarity` is set")
        raise SettingNeededError(
            f"`similarity` is for similarities. Say that these are {guess.advice}, or leave it out.", guess
        )


def _refuse_settings_of_pairs(settings: Input) -> None:
    for key in _SETTINGS_OF_MATRICES:
        if getattr(settings, key) is not None:
            raise InputError(f"`{key}` is for a matrix or a list of pairs, and this is to be a table. Leave it out.")
    if settings.similarity != Input.similarity:
        raise InputError("`similarity` is for similarities, and this is to be a table. Leave it out.")
    if settings.rater or settings.is_stack:
        key = "rater" if settings.rater else "combine"
        raise InputError(f"`{key}` is for several raters' matrices or pairs, and this is to be a table. Leave it out.")


def refuse_layer(settings: Input) -> None:
    """Refuse `layer` for data that hold one table."""
    if settings.layer is not None:
        raise InputError("`layer` names a table in an .h5ad file, and this is none. Leave it out.")


def in_fixed_layout(content: Content, settings: Input) -> Content:
    """Return an array, or the content of a format with one layout, unless a setting would give its columns roles."""
    is_bare_table = isinstance(content, Table) and content.rows == numbered(len(content.rows))
    if is_bare_table and settings.labels not in (None, "none"):
        raise InputError("`labels` takes labels from a table's cells, and these are all values. Leave it out.")
    if settings.rater:
        raise InputError("`rater` names a column of raters, and these data have none. Leave it out.")
    if isinstance(content, Table):
        return content
    layout = content.layout if isinstance(content, Square) else "stack of matrices"
    if settings.columns:
        raise InputError(
            f"`columns` is for a table or a list of pairs, and this was read as a {layout}. Leave it out. "
            "To drop objects, use `exclude`."
        )
    if settings.kind == "pairs" and layout != SPARSE_MATRIX:
        raise InputError(f"`kind` is pairs, and this was read as a {layout}. Leave it out.")
    return content
