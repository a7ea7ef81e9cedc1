"""Whether a column of metadata holds numbers or a category, and which of its cells are missing."""

import math
import re
from typing import NamedTuple

from mdsflow.core.errors import quoted
from mdsflow.inputs import headings
from mdsflow.inputs.cells import BLANKS, MISSING, parse_number
from mdsflow.inputs.labels import one_spelling
from mdsflow.inputs.metadata_file import MetadataColumn

_MISSING_IN_METADATA = MISSING - {"None", "none", "NONE"}  # which is a common level of a treatment
_ERROR = re.compile(r"#[A-Z/0]+[!?]")  # as a spreadsheet writes it into text, such as #DIV/0!
_OTHER_CONTINENTS = frozenset({"AF", "AN", "AS", "AU", "EU", "OC", "SA"})  # beside which NA is North America

# A column is numeric if it has this many distinct cells for each word. Its words, such as "not recorded", are missing.
_DISTINCT_CELLS_PER_WORD = 10

_CELLS_LOOKED_AT = 1000  # to tell whether a column's cells repeat
_PLAIN_CHARACTERS = re.compile(r"[-+.0-9eE]*")
_ENDS_IN_POINT = re.compile(r"\.(,|$)")


class TypedColumn(NamedTuple):
    """A column whose numbers have one spelling, and whose missing cells are empty."""

    cells: list[str]
    is_numeric: bool
    remark: str = ""


def typed_column(name: str, column: MetadataColumn, *, is_category: bool, is_strata: bool) -> TypedColumn:
    """Return a column as numbers or as a category. The flags tell whether `categories` or `strata` names it."""
    is_categorical = column.declared == "categorical" or is_category or is_strata
    if not is_categorical and (measured := _measurements(name, column)):
        return TypedColumn(measured, is_numeric=True)

    distinct = set(column.cells)
    numbers = {cell: _as_plain_number(cell, column.decimal) for cell in distinct - _MISSING_IN_METADATA}
    words = sorted(cell for cell, number in numbers.items() if not number)
    has_few_words = _DISTINCT_CELLS_PER_WORD * sum(not _ERROR.fullmatch(word) for word in words) <= len(numbers)
    if len(numbers) > len(words) and not is_categorical and (has_few_words or column.declared == "numeric"):
        cells = [numbers.get(cell, "") for cell in column.cells]
        remark = f"The metadata's {quoted([name])} holds numbers, so {quoted(words)} counts as missing."
        is_numeric = column.declared == "numeric" or not _are_codes(name, cells)
        return TypedColumn(cells, is_numeric, remark if words else "")

    are_all_levels = column.declared == "categorical" or (is_category and bool(words))
    gaps = set() if are_all_levels else _gaps_among_levels(distinct)
    spelling = one_spelling(dict.fromkeys(column.cells)) | dict.fromkeys(gaps, "")
    remark = (
        f"In the metadata's {quoted([name])}, {quoted(sorted(gaps))} counts as missing. "
        "To keep it as a level, name the column under `categories`."
    )
    return TypedColumn(list(map(spelling.__getitem__, column.cells)), False, remark if gaps and words else "")


def _measurements(name: str, column: MetadataColumn) -> list[str] | None:
    """Return plain numbers that seldom repeat, which are read faster in turn than through a table of them."""
    first = column.cells[:_CELLS_LOOKED_AT]
    if column.decimal == "," or 2 * len(set(first)) <= len(first):
        return None
    cells = ["" if cell in _MISSING_IN_METADATA else cell for cell in column.cells]
    if headings.says(name, headings.CODES, headings.TREATMENTS) or not _PLAIN_CHARACTERS.fullmatch("".join(cells)):
        return None
    if not any(cells) or _ENDS_IN_POINT.search(",".join(cells)):
        return None
    try:
        numbers = [cell and repr(float(cell)).removesuffix(".0") for cell in cells]
    except ValueError:
        return None
    return None if "inf" in numbers or "-inf" in numbers else numbers


def _are_codes(name: str, numbers: list[str]) -> bool:
    """Tell whether a column's numbers only name groups, as those of blocks do."""
    if not headings.says(name, headings.CODES, headings.TREATMENTS):
        return False
    codes = set(numbers) - {""}
    are_repeated = len(codes) < len(numbers) - numbers.count("")
    if not are_repeated or not all(map(str.isdigit, codes)):
        return False
    if headings.says(name, headings.CODES):
        return True
    return any(codes == set(map(str, range(first, first + len(codes)))) for first in (0, 1))


def _gaps_among_levels(cells: set[str]) -> set[str]:
    """Return the cells of a category that stand for a missing value, to judge by its other levels."""
    gaps = (cells & _MISSING_IN_METADATA) - {""}
    levels = cells - _MISSING_IN_METADATA
    if len(levels) == 1 or any(level.startswith("+") for level in levels):  # a dash is the opposite of a mark
        gaps -= BLANKS
    if levels and 2 * len(levels & _OTHER_CONTINENTS) > len(levels):
        gaps.discard("NA")
    return gaps


def _as_plain_number(cell: str, decimal: str | None) -> str:
    """Return a finite number as Python writes it, and nothing for any other cell, such as "true"."""
    if not cell[-1].isdigit():
        return ""
    value = parse_number(cell, decimal)
    if value is None or not math.isfinite(value):
        return ""
    return repr(value).removesuffix(".0")
