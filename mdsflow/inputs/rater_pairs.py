"""A list of pairs with a column that names each line's rater."""

from collections.abc import Iterator

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import condensed_index
from mdsflow.core.limits import require_stack
from mdsflow.core.types import Array
from mdsflow.inputs import headings
from mdsflow.inputs.column_selector import Selector
from mdsflow.inputs.grid import Grid, GridPart, Record
from mdsflow.inputs.pair_columns import PairColumns, find_pair_columns
from mdsflow.inputs.pairlist import collect_pairs, require_plain_list, square_of_pairs
from mdsflow.inputs.rater_column import RaterColumn, columns_about_raters, rated_records, with_columns
from mdsflow.inputs.shapes import Stack
from mdsflow.inputs.stack_parsing import of_rater, require_room
from mdsflow.inputs.trials import Pairs, mean_of_trials


def find_rated_pair_columns(
    grid: Grid, found: RaterColumn, top: dict[str, list[Record]], settings: Input
) -> PairColumns | None:
    """Return the columns of a list of pairs, as one rater's rows show them. `top` has the first rows, by rater."""
    if settings.columns:
        columns = find_pair_columns(grid, settings)
        return columns and columns._replace(header_line=found.header_line)
    sides = headings.columns_of_sides(found.names)
    unread = {found.column, *sides, *columns_about_raters(top, found)}
    if sides:
        unread.update(column for column, name in enumerate(found.names) if not name)  # row numbers
    kept = sides + [column for column in range(len(found.names)) if column not in unread]
    records = max(top.values(), key=len)
    if found.header_line:
        records = [(found.header_line, found.names), *records]
    if len(kept) < 3:
        return None
    selector = Selector(found.names)
    part = GridPart(with_columns(records, kept), grid)
    columns = find_pair_columns(
        part, settings, item_for=lambda column: selector.item_for(kept[column]), opens_with_labels=bool(sides)
    )
    if columns is None or columns.value >= len(kept):
        return None
    return columns._replace(
        first=kept[columns.first], second=kept[columns.second], value=kept[columns.value], header_line=found.header_line
    )


def read_rated_pairs(grid: Grid, found: RaterColumn, columns: PairColumns, settings: Input) -> Stack | None:
    """Return each rater's matrix. Unless a stack is asked for, a list in which no pair has two raters is none."""
    place_of: dict[str, int] = {}
    places = []

    def records() -> Iterator[Record]:
        labels = set()
        for rater, (line, cells) in rated_records(grid, found):
            places.append(place_of.setdefault(rater, len(place_of)))
            wanted = [cells[column] for column in columns[:3] if column < len(cells)]
            labels.update(wanted[:2])
            if is_asked_for:
                require_stack(len(place_of), len(labels))
            yield line, wanted

    is_asked_for = settings.is_stack or settings.rater is not None
    pairs = collect_pairs(records(), grid.decimal)
    raters = np.array(places)
    if not is_asked_for and not _has_shared_pair(pairs, raters):
        return None
    require_plain_list(pairs, settings)
    require_room(len(place_of), len(pairs.labels))

    pairs, notes = mean_of_trials(pairs, grid, columns, settings, raters)
    order = np.argsort(raters, kind="stable")
    squares = []
    for rater, rows in zip(place_of, np.split(order, np.cumsum(np.bincount(raters))[:-1]), strict=True):
        with of_rater(rater):
            own = Pairs(pairs.labels, pairs.first[rows], pairs.second[rows], pairs.values[rows], pairs.lines[rows])
            squares.append(square_of_pairs(own, columns))
    return Stack(tuple(place_of), squares, "a list of pairs", notes)


def _has_shared_pair(pairs: Pairs, raters: Array) -> bool:
    """Tell whether any pair of two objects has more than one rater."""
    between = pairs.first != pairs.second
    places = condensed_index(pairs.first[between], pairs.second[between], len(pairs.labels))
    order = np.argsort(places)
    return bool(((np.diff(places[order]) == 0) & (np.diff(raters[between][order]) != 0)).any())
