"""A grid as a square matrix or a triangle, with or without diagonal and labels.

Every way to read the grid is tried. Each is charged for what speaks against it, and the cheapest
wins. A tie between different matrices is refused. If the winner still has a fault, that is the error.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.errors import InputError, quoted
from mdsflow.core.limits import require_objects
from mdsflow.core.types import Array
from mdsflow.inputs.cells import Row
from mdsflow.inputs.frame import label_options, names_in, numbered, require_numbers, require_width, title_count, usual
from mdsflow.inputs.grid import HEAD
from mdsflow.inputs.shapes import TABLE_HINT, Square

_SAMPLE = 60


class _Shape(NamedTuple):
    part: str  # square, lower or upper
    diagonal: bool = True
    spare: int = 0  # 1 if the row with no values is left out
    shift: int | None = 0  # an upper triangle's values stand this far left of their column; None: flush left


_SHAPES = (
    _Shape("square"),
    *(_Shape("lower", diagonal, spare) for diagonal, spare in ((True, 0), (False, 0), (False, 1))),
    *(_Shape("upper", True, 0, shift) for shift in (0, None)),
    *(_Shape("upper", False, spare, shift) for spare in (0, 1) for shift in (0, 1, None)),
)


@dataclass
class _Reading:
    header: Row | None
    body: list[Row]
    extents: Array  # of each row: its first and past its last filled cell, its cells, its words after the first
    skip: int  # 1 if rows are labelled
    shape: _Shape
    passed_over: int  # lines above, of more than one cell, that it takes for titles

    @property
    def n(self) -> int:
        return len(self.body) + self.shape.spare

    @cached_property
    def spans(self) -> tuple[Array, Array, Array, Array]:
        """For each row: its object, its first column, and the cells where its values start and stop."""
        part, diagonal, spare, shift = self.shape
        i = np.arange(len(self.body)) + (spare if part == "lower" else 0)
        first = i + (not diagonal) if part == "upper" else 0 * i
        last = i + diagonal if part == "lower" else self.n + 0 * i
        start = self.skip + (0 * i if shift is None else first - shift)
        return i, first, start, start + last - first

    @cached_property
    def misfits(self) -> Array:
        """Which rows have too many or too few cells."""
        _, _, start, stop = self.spans
        filled_from, filled_to, cells, _ = self.extents.T
        has_lead = np.array([bool(row.lead) for row in self.body])
        early = (filled_from < start) | (has_lead & (start > 0) & (self.skip == 0))
        return np.asarray(
            early | (filled_to > stop) | ((cells < stop) & (stop > start)) | (~has_lead & (self.skip == 1))
        )

    @cached_property
    def names(self) -> list[str]:
        """The header without its corner."""
        names = names_in(self.header) if self.header else []
        return names[1:] if names and (not names[0] or (self.skip and len(names) > self.n)) else names

    @cached_property
    def leads(self) -> list[str]:
        return [row.lead for row in self.body] if self.skip else []

    @cached_property
    def labels(self) -> list[str]:
        """One label for each object, or too few."""
        if not self.leads or (self.shape.spare and len(self.names) == self.n):
            return self.names if self.header else list(numbered(self.n))
        if self.shape.spare:
            return self.names[:1] + self.leads if self.shape.part == "lower" else self.leads + self.names[-1:]
        return self.leads

    def header_fits(self) -> bool:
        """Tell whether the header names every object, or all but one as beside a triangle with no diagonal."""
        if not self.header:
            return not (self.skip and self.shape.spare)
        lower, labels = self.shape.part == "lower", self.labels
        if self.shape.spare and self.leads and self.leads != (labels[1:] if lower else labels[:-1]):
            return False
        return len(self.names) == self.n or bool(
            self.leads and not self.shape.diagonal and self.names == (labels[:-1] if lower else labels[1:])
        )

    def charge(self, settings: Input) -> float:
        """Count what speaks against this reading."""
        words = (self.extents[:, 3] > 0) | np.array([0 in row.words and not self.skip for row in self.body])
        against = (
            self.misfits.sum() + words.sum() + (not self.header_fits()) + (len(set(self.labels)) < len(self.labels))
        )
        if settings.labels is None:
            confirmed = self.header is not None and not self.header.lead
            confirmed = confirmed or (
                bool(self.names) and len(set(self.names) ^ set(self.leads)) <= 2 * self.shape.spare
            )
            against += (0.125 if confirmed else 1.5) * (_are_decimals(self.leads) + _are_decimals(self.names))
            against += 1.25 * bool(
                self.header and self.skip and len(self.names) < self.header.size and not np.isnan(self.header.values[0])
            )
            against += 0.5 * (self.header is None and self.shape.part == "square" and self._has_blank_corner())
        _, _, start, stop = self.spans
        against += 0.0625 * np.count_nonzero(
            (self.extents[:, 1] <= start) & (stop - start > self.shape.diagonal)
        )  # rows of gaps
        if settings.diagonal is None:
            against += 0.75 * (self.shape.diagonal != self._edge_is_diagonal(settings))
        return float(against) + self.passed_over / 32

    def _has_blank_corner(self) -> bool:
        """Tell whether the first cell is blank though the rest of the diagonal is not."""
        last = self.body[-1]
        return not self.body[0].lead and not np.isnan(last.values[last.size - 1]) and last.size == self.n

    def _edge_is_diagonal(self, settings: Input) -> bool:
        """Tell whether the values on the diagonal, or next to it if there is none, look like one."""
        i, _, start, stop = self.spans
        places = {"square": start + i, "lower": stop - 1, "upper": start}[self.shape.part]
        cells = zip(self.body[:_SAMPLE], places, stop > start, strict=False)
        edge = np.array([row.values[place] for row, place, used in cells if used and place < row.values.size])
        if edge.size > 2 and np.ptp(edge) == 0 and (edge[0] in (1, 100) or settings.kind == "similarities"):
            return True
        return 2 * int(np.count_nonzero(np.nan_to_num(edge) if self.shape.diagonal else edge)) < edge.size


def read_matrix(rows: list[Row], settings: Input) -> Square:
    """Return the one matrix that a grid can be."""
    rows = [row for row in rows if row.size > 1 or not row.lead.startswith("# ")]
    if rows and abs(len(rows) - max(row.size for row in rows)) > len(rows) / 2 + HEAD:
        raise _not_square(rows)  # and too large to try every reading on
    charged = [(reading.charge(settings), reading) for reading in _readings(rows, settings)]
    if not charged:
        require_objects(min(len(rows), 1))
    least, best = min(charged, key=lambda pair: pair[0])
    _require_fit(best, rows)
    for charge, other in charged:
        if charge == least and other.labels != best.labels and other.header_fits() and not other.misfits.any():
            ways = " or ".join(f"`{_setting_for(reading, best, other)}`" for reading in (best, other))
            raise InputError(
                f"this may be read with the objects {quoted(best.labels, 3)} or with {quoted(other.labels, 3)}. "
                f"Say which with {ways} under `input`."
            )
    require_objects(best.n)
    values = np.full((best.n, best.n), np.nan)
    for row, i, first, start, stop in zip(best.body, *best.spans, strict=True):
        values[i, first : first + stop - start] = row.values[start:stop]
    return Square(values, tuple(best.labels), tuple(best.names) if len(best.names) == best.n else ())


def _readings(rows: list[Row], settings: Input) -> Iterator[_Reading]:
    extents, titles = np.array([_extent(row) for row in rows]), title_count(rows)
    # The last titles may instead be a triangle's header and first label. The next line may be a
    # title too, if it cannot be the header of the labels below it.
    tops, below = [titles, max(titles - 1, 0), max(titles - 2, 0)], rows[titles + 1 :]
    if below and 0 in rows[titles].words and rows[titles].is_wordy:
        strange = 0 in below[0].words and not {row.lead for row in below} & set(rows[titles].cells or ())
        tops += [titles + 1] * (strange or below[0].is_wordy)
    for top, (has_header, labelled), shape in product(dict.fromkeys(tops), label_options(settings.labels), _SHAPES):
        start, passed_over = top + has_header, sum(row.size > 1 for row in rows[:top])
        if start < len(rows) and (settings.diagonal in (None, shape.diagonal) or shape.part == "square"):
            yield _Reading(
                rows[top] if has_header else None, rows[start:], extents[start:], int(labelled), shape, passed_over
            )


def _extent(row: Row) -> tuple[int, int, int, int]:
    filled = ~np.isnan(row.values)
    filled[list(row.words)], filled[0] = True, False
    start, stop = (
        (filled.argmax(), filled.size - filled[::-1].argmax())
        if filled.any()
        else (1 << 30, int(not np.isnan(row.values[0])))
    )
    return int(start), int(stop), filled.size, len(row.words) - (0 in row.words)


def _are_decimals(cells: Sequence[str]) -> bool:
    """Tell whether cells look more like values than labels."""
    sample = cells[:_SAMPLE]
    return 3 * sum(bool(re.fullmatch(r"-?\d*[.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+", cell)) for cell in sample) > len(sample)


def _require_fit(reading: _Reading, rows: list[Row]) -> None:
    """Raise the first fault of the likeliest reading."""
    body = rows[title_count(rows) + 1 :] or rows
    width = usual(row.size for row in body)
    regular = sum(row.size == width for row in body)
    if reading.misfits.any() and (regular == len(body) or min(regular, reading.misfits.sum()) > len(body) / 2):
        raise _not_square(rows)
    _, first, start, stop = reading.spans
    for place in np.flatnonzero(reading.misfits)[:1]:
        require_width(reading.body[place], reading.skip, int(stop[place]))
        raise InputError(f"line {reading.body[place].line} has a label or a value out of place.")
    if not reading.header_fits():
        raise InputError(
            f"the header names {len(reading.names)} objects, but there are rows for {reading.n}. Is the file cut short?"
            if reading.header
            else "one object has no row, and there is no header to give its label."
        )
    for row, column, cell in zip(reading.body, first, start, strict=True):
        if len(row.words) > (0 in row.words and reading.skip):
            columns = reading.names if len(reading.names) == reading.n else reading.labels
            require_numbers([row], reading.skip, [""] * (cell - reading.skip) + columns[column:])


def _not_square(rows: list[Row]) -> InputError:
    top, *body = rows[title_count(rows) :]
    values = usual(row.size for row in body or [top]) - (not top.lead or any(0 in row.words for row in body))
    count = len(body) + bool(top.lead and not top.is_wordy)
    cause = "Is the file cut short?" if count < values else "Are there rows too many?"
    return InputError(f"not square: {count:,} rows have {values:,} values each. {cause} {TABLE_HINT}")


def _setting_for(reading: _Reading, one: _Reading, other: _Reading) -> str:
    if (one.skip, bool(one.header)) == (other.skip, bool(other.header)):
        return f"diagonal: {str(reading.shape.diagonal).lower()}"
    return f"labels: {(('none', 'rows'), ('header', 'both'))[bool(reading.header)][reading.skip]}"
