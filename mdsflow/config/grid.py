"""`grid`: the values that each of some settings takes in turn."""

from collections.abc import Iterable, Mapping
from itertools import islice

from mdsflow.config.declaration import keys_of
from mdsflow.config.document import Entry
from mdsflow.config.settings import OF_A_RUN, SECTIONS, Resources, keys_by_flag
from mdsflow.core import limits
from mdsflow.core.errors import InputError, quoted, suggestion

NO_GRID = "It says where the work is done or kept, and changes no result, so it takes one value and is no grid."

_EXAMPLE = "`grid: {ties: [primary, secondary], input.transform: [[], [sqrt]]}`"

# A grid knows a setting by its dotted key, and by the name of its flag.
_KEY_OF = {key: key for keys in keys_by_flag(*OF_A_RUN).values() for key in keys}
_KEY_OF |= {flag: keys[0] for flag, keys in keys_by_flag(*OF_A_RUN).items()}


class Alternatives(tuple[object, ...]):
    """The values that a setting takes in turn, as a repeated flag gives them. A plain list may be one value."""


def alternatives_in(items: Iterable[object], place: str) -> Alternatives:
    """Return the values of an argument, which may be a range of any length."""
    alternatives = Alternatives(islice(items, limits.RUNS + 1))
    if len(alternatives) > limits.RUNS:
        raise InputError(f"{place}: there are more than {limits.RUNS:,} values, which is the limit on runs.")
    return alternatives


def grid_entries(grid: Entry) -> dict[str, Entry]:
    """Return a grid as entries of alternatives, by dotted key."""
    if not isinstance(grid.value, dict):
        raise InputError(f"{grid.place}: grid: keys with lists of values are expected, as in {_EXAMPLE}.")
    entries = {}
    for key, entry in grid.value.items():
        dotted = _dotted(key, entry)
        if dotted in entries:
            raise InputError(f"{entry.place}: grid: {quoted([key])} is given twice. Keep one.")
        items = entry.value if isinstance(entry.value, list) else [entry]
        if not items or entry.value is None:
            raise InputError(f"{entry.place}: grid: {key}: the list is empty. Give it values, or drop the key.")
        located = Alternatives(item._replace(place=f"{item.place}: grid: {key}", is_named=True) for item in items)
        entries[dotted] = Entry(located, f"{entry.place}: grid: {key}", entry.folder, is_named=True)
    return entries


def grid_argument(grid: object) -> Entry:
    """Return a grid from Python as if it stood in a file."""
    place = "the arguments"
    if not isinstance(grid, Mapping):
        return Entry(None, place)
    entries = {}
    for key, items in grid.items():
        if isinstance(items, Iterable) and not isinstance(items, str | Mapping):
            entries[str(key)] = entry_of(list(alternatives_in(items, f"grid: {key}")), place)
        else:
            entries[str(key)] = entry_of(items, place)
    return Entry(entries, place)


def entry_of(value: object, place: str, *, is_named: bool = False) -> Entry:
    """Return a flag's or an argument's value as if it stood in a file."""
    if isinstance(value, Alternatives):
        value = Alternatives(entry_of(item, place, is_named=is_named) for item in value)
    elif isinstance(value, list | tuple):
        value = [entry_of(item, place, is_named=is_named) for item in value]
    elif isinstance(value, Mapping):
        value = {key: entry_of(item, place, is_named=is_named) for key, item in value.items()}
    return Entry(value, place, is_named=is_named)


def _dotted(key: str, entry: Entry) -> str:
    start = f"{entry.place}: grid: {quoted([key])}"
    if key in keys_of(Resources) or key.partition(".")[0] == "cluster":
        raise InputError(f"{start} cannot be crossed. {NO_GRID}")
    if key == "name":
        raise InputError(f"{start} cannot be crossed. Give one `name`, and each run adds to it what differs.")
    if key in SECTIONS and (key not in _KEY_OF or isinstance(entry.value, dict)):
        raise InputError(f"{start} is a section. Name its settings with dots, as in {_EXAMPLE}.")
    if key not in _KEY_OF:
        raise InputError(f"{start} is not a setting. {suggestion(key, _KEY_OF)}")
    return _KEY_OF[key]
