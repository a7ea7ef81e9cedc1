"""Headings that each name a pair, such as "tea-milk", where the labels may hold the same mark themselves."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product

from mdsflow.core.errors import InputError, quoted

Pair = tuple[str, str]

_MARKS = (
    r"[ _.-](?:vs?\.?|versus|x|and|to)[ _.-]",
    *(
        rf" *{mark}+ *"
        for mark in ("-", "\N{EN DASH}", "\N{EM DASH}", "_", r"\.", ":", "/", r"\|", "~", "&", r"\+", ",")
    ),
    " +",
)
_PREFIX = re.compile(r"[^\W_]+[_.: -]+")  # such as "sim_", before every pair
_FEWEST_PAIRS = 3
_SAMPLE = 500  # headings at either end, on which the marks are tried
_MOST_MARKS = 12  # in a heading


def pairs_in(names: Mapping[int, str]) -> dict[int, Pair]:
    """Return by column the two labels of the headings that name pairs, or nothing if too few do.

    A label is known by recurring: it stands in two headings or more.
    """
    marks = [re.compile(mark, re.IGNORECASE) for mark in _MARKS]
    headings, mark = max(product([names, _without_prefix(names)], marks), key=lambda reading: _merit(*reading))
    pairs = _pairs_parted_by(mark, headings)
    return pairs if len(pairs) >= _FEWEST_PAIRS else {}


def _merit(names: Mapping[int, str], mark: re.Pattern[str]) -> tuple[int, int]:
    """Rank a way to part the headings: by the most pairs, and then by the fewest labels."""
    columns = list(names)
    sample = {column: names[column] for column in columns[:_SAMPLE] + columns[-_SAMPLE:]}
    pairs = _pairs_parted_by(mark, sample)
    return len(pairs), -len(labels_of(pairs))


def labels_of(pairs: Mapping[int, Pair]) -> tuple[str, ...]:
    """Return the labels of some pairs, in order of first mention."""
    return tuple(dict.fromkeys(label for pair in pairs.values() for label in pair))


def _without_prefix(names: Mapping[int, str]) -> dict[int, str]:
    prefixes = Counter(match[0] for name in names.values() if (match := _PREFIX.match(name)))
    if not prefixes:
        return {}
    prefix, _ = prefixes.most_common(1)[0]
    return {column: name.removeprefix(prefix) for column, name in names.items() if name.startswith(prefix)}


def _splits(name: str, mark: re.Pattern[str]) -> Iterator[Pair]:
    matches = list(mark.finditer(name))
    if len(matches) > _MOST_MARKS:
        return
    for match in matches:
        if match.start() > 0 and match.end() < len(name):
            yield name[: match.start()], name[match.end() :]


def _pairs_parted_by(mark: re.Pattern[str], names: Mapping[int, str]) -> dict[int, Pair]:
    splits = {column: list(_splits(name, mark)) for column, name in names.items()}
    counts = Counter(label for choices in splits.values() for label in {label for pair in choices for label in pair})
    pairs = {}
    for column, choices in splits.items():
        if choices:
            pair = max(choices, key=lambda pair: sorted(counts[label] for label in pair))
            if min(counts[label] for label in pair) > 1:
                pairs[column] = pair
    firsts = {first for first, _ in pairs.values()}
    if firsts.isdisjoint(second for _, second in pairs.values()):  # such as "tea_sweet", an object and a scale
        return {}
    return pairs


def pair_with_new_label(name: str, pairs: Mapping[int, Pair], names: Mapping[int, str]) -> Pair | None:
    """Return the pair of a heading that is written as the others are, and has one of their labels."""
    column, (first, second) = next(iter(pairs.items()))
    written = re.fullmatch(rf"(.*?){re.escape(first)}(.+?){re.escape(second)}", names[column])
    assert written is not None
    prefix, mark = written.groups()
    labels = set(labels_of(pairs))
    choices = _splits(name.removeprefix(prefix), re.compile(re.escape(mark)))
    known = [pair for pair in choices if not labels.isdisjoint(pair)]
    if len(known) > 1:
        raise InputError(f"the heading {quoted([name])} can be parted into two labels in several ways. Rename it.")
    return known[0] if known else None
