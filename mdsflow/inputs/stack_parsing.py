"""From each rater's matrix as it was written to one `Parsed`, with a row of pairs for each rater."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import condensed_index, pair_count
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_memory, require_objects, require_stack
from mdsflow.core.types import Array, Parsed
from mdsflow.core.wording import counted
from mdsflow.inputs import headings
from mdsflow.inputs.labels import duplicates_in, near_spellings, numbered, one_spelling, positions_kept
from mdsflow.inputs.pairlist import LIST_OF_PAIRS
from mdsflow.inputs.parsing import condense_square, without_negatives
from mdsflow.inputs.shapes import Square, Stack

_BYTES_PER_VALUE = 32  # a pair's two cells as they were read, its value, and its dissimilarity
_SUMMARY = re.compile(rf"{headings.TOTALS.pattern}|((grand|group) )?(means?|averages?|avg|median|mittelwert|moyenne)")
_SPREAD = re.compile(r"sd|se|sem|std|st ?dev|variance|standard (deviation|error)")  # alone, these may be initials
_MOST_NOTES = 3  # on what was done to single raters, and as many on their files
_NAMED = 3  # raters in a note


@contextmanager
def of_rater(name: str) -> Iterator[None]:
    """Name the rater in any refusal, which keeps the guesses that it carries."""
    try:
        yield
    except InputError as error:
        error.args = (f"rater {quoted([name])}: {error}",)
        raise


def require_room(raters: int, n: int) -> None:
    """Refuse a stack that is past the limit, or too large for the memory."""
    require_stack(raters, n)
    require_memory(_BYTES_PER_VALUE * raters * pair_count(n), f"The matrices of {raters:,} raters")


def without_summaries(stack: Stack) -> Stack:
    """Leave out the rows or sheets that are named as the raters' total or mean, and any spread beside them."""
    if not any(headings.says(rater, _SUMMARY) for rater in stack.raters):
        return stack
    is_rater = [not headings.says(rater, _SUMMARY, _SPREAD) for rater in stack.raters]
    return _only(stack, is_rater, "as no rater")


def _without_blank_raters(stack: Stack) -> Stack:
    """Leave out those who judged no pair, as some who open a survey do."""
    return _only(stack, [_has_a_pair(square.values) for square in stack.squares], "for having no value")


def _has_a_pair(values: Array) -> bool:
    return bool(np.count_nonzero(~np.isnan(values)) > np.count_nonzero(~np.isnan(values.diagonal())))


def _only(stack: Stack, is_kept: Sequence[bool], why: str) -> Stack:
    """Return the stack with these raters and a note on the others, unless that leaves none."""
    if all(is_kept) or not any(is_kept):
        return stack
    others = [rater for rater, kept in zip(stack.raters, is_kept, strict=True) if not kept]
    return Stack(
        tuple(compress(stack.raters, is_kept)),
        list(compress(stack.squares, is_kept)),
        stack.layout,
        (f"{quoted(others)} left out {why}", *stack.notes),
    )


def parse_stack(stack: Stack, settings: Input) -> tuple[Parsed, list[str]]:
    """Return the raters' values for all objects that any of them has, and notes on what was done to get them."""
    stack = _without_blank_raters(stack)
    _require_names(stack.raters)
    squares = _labelled_alike(stack)
    labels = tuple(dict.fromkeys(label for square in squares for label in square.labels))
    _require_one_spelling(labels, squares)
    kept = tuple(labels[position] for position in positions_kept(labels, settings.exclude))
    excluded = set(labels).difference(kept)
    require_objects(len(kept))
    require_room(len(squares), len(kept))

    values = np.empty((len(squares), pair_count(len(kept))))
    tops = []
    raters_by_note = defaultdict(list)
    for row, (rater, square) in enumerate(zip(stack.raters, squares, strict=True)):
        with of_rater(rater):
            own, own_notes = _parse_rater(square, settings, excluded)
        values[row] = _among_all_objects(own, kept)
        tops.append(own.greatest)
        for note in *square.notes, *own_notes:
            raters_by_note[note].append(rater)

    _require_raters_apart(stack.raters, values)
    parsed = Parsed(own.kind, kept, values, greatest=max(tops), raters=stack.raters)
    notes = _first_few(stack.notes) + _first_few(_notes_on_raters(raters_by_note, len(squares)))
    if parsed.kind == "dissimilarities":
        parsed, negative_notes = without_negatives(parsed, settings)
        notes += negative_notes
    return parsed, notes


def _require_names(raters: Sequence[str]) -> None:
    if "" in raters:
        raise InputError(f"rater number {raters.index('') + 1} has no name. Give each one.")
    if repeated := duplicates_in(raters):
        raise InputError(f"there is more than one matrix for {quoted(repeated)}. Give each rater another name.")


def _require_raters_apart(raters: Sequence[str], values: Array) -> None:
    """Refuse two spellings of one name. Two that each have as many pairs as any rater are two raters."""
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    for earlier, later in near_spellings(raters):
        if min(counts[earlier], counts[later]) < counts.max():
            raise InputError(
                f"{quoted([raters[earlier], raters[later]])} may be one rater. Spell them alike, or else further apart."
            )


def _labelled_alike(stack: Stack) -> list[Square]:
    """Return the matrices with one spelling for each label. One with no labels has the first one's objects."""
    first = next((place for place, square in enumerate(stack.squares) if _has_labels(square)), 0)
    model = stack.squares[first].labels
    spelling = one_spelling(label for square in stack.squares for label in (*square.labels, *square.columns))
    squares = []
    for rater, square in zip(stack.raters, stack.squares, strict=True):
        labels = square.labels
        if not _has_labels(square) and set(labels) != set(model):
            if len(labels) != len(model) or not set(labels).isdisjoint(model):
                raise InputError(
                    f"rater {quoted([rater])} has {len(labels):,} objects with no labels, which cannot be matched "
                    f"with the {len(model):,} of {quoted([stack.raters[first]])}. Give each matrix a header."
                )
            labels = model
        labels = tuple(spelling[label] for label in labels)
        squares.append(square._replace(labels=labels, columns=tuple(spelling[name] for name in square.columns)))
    return squares


def _has_labels(square: Square) -> bool:
    return square.layout == LIST_OF_PAIRS or bool(square.columns) or square.labels != numbered(len(square.labels))


def _require_one_spelling(labels: Sequence[str], squares: Sequence[Square]) -> None:
    """Refuse two spellings of one label. Two that one rater has are two objects."""
    for earlier, later in near_spellings(labels):
        both = {labels[earlier], labels[later]}
        if not any(both.issubset(square.labels) for square in squares):
            raise InputError(
                f"{quoted([labels[earlier], labels[later]])} may be one object, since no rater has both. "
                "Spell them alike, or else further apart."
            )


def _parse_rater(square: Square, settings: Input, excluded: set[str]) -> tuple[Parsed, list[str]]:
    own_settings = replace(settings, exclude=tuple(excluded.intersection(square.labels)))
    parsed, notes = condense_square(square, own_settings)
    if np.isnan(parsed.values).all():
        raise InputError("no pair has a value. Take this rater out of the data.")
    if parsed.kind == "dissimilarities" and not settings.negatives:
        without_negatives(parsed, settings)  # which refuses any
    return parsed, notes


def _among_all_objects(own: Parsed, labels: tuple[str, ...]) -> Array:
    """Return a rater's values in the order of all objects' pairs, with NaN for the objects that the rater lacks."""
    if own.labels == labels:
        return own.values
    position_of = {label: position for position, label in enumerate(labels)}
    positions = np.array([position_of[label] for label in own.labels])
    first, second = np.triu_indices(positions.size, 1)
    values = np.full(pair_count(len(labels)), np.nan)
    values[condensed_index(positions[first], positions[second], len(labels))] = own.values
    return values


def _notes_on_raters(raters_by_note: dict[str, list[str]], count: int) -> list[str]:
    return [
        f"{note} for each rater" if len(raters) == count else f"{note} for {quoted(raters, _NAMED)}"
        for note, raters in raters_by_note.items()
    ]


def _first_few(notes: Sequence[str]) -> list[str]:
    if len(notes) <= _MOST_NOTES:
        return list(notes)
    return [*notes[:_MOST_NOTES], counted(len(notes) - _MOST_NOTES, "more such note")]
