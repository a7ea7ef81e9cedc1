"""From a matrix or a table as it was written to the values that count."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mdsflow.config.settings import Input
from mdsflow.core.condensed import condense, labels_at, object_count, pair_count
from mdsflow.core.errors import InputError, quoted, suggestion
from mdsflow.core.limits import require_objects
from mdsflow.core.types import Array, Parsed
from mdsflow.inputs.shapes import TABLE_HINT, Square, Table

_BLOCK = 128


def tidy_square(square: Square, settings: Input) -> tuple[Parsed, list[str]]:
    """Return a matrix's condensed values, and notes on what was done to get them."""
    values, labels, notes = square.values, square.labels, []
    require_labels(labels)
    named_apart = bool(square.columns) and Counter(square.columns) != Counter(labels)
    if square.columns and not named_apart and square.columns != labels:
        column = {name: place for place, name in enumerate(square.columns)}
        values = values[:, [column[label] for label in labels]]
        notes.append("columns aligned by name")
    if settings.exclude:
        kept = _kept(labels, settings.exclude)
        values, labels = values[np.ix_(kept, kept)], tuple(labels[place] for place in kept)
    require_objects(len(labels))

    diagonal, similar = np.array(values.diagonal(), float), settings.kind == "similarities"
    if not similar and not settings.diagonal and _looks_similar(values, diagonal):
        raise InputError(
            "these look like similarities: each object is most like itself, with the largest value on the diagonal. "
            "Add `kind: similarities` under `input`."
        )
    condensed = _merged(values, labels, settings, notes, square.columns if named_apart else ())
    greatest = float(np.fmax.reduce(np.abs(condensed), initial=0))
    for place in np.flatnonzero(np.abs(diagonal) > 1e-6 * greatest)[: int(not similar)]:
        if not (settings.diagonal or settings.symmetrize):
            raise InputError(
                f"{quoted([labels[place]])} is {diagonal[place]:g} from itself, not 0. "
                f"To ignore the diagonal, add `diagonal: true` under `input`. {TABLE_HINT}"
            )
        notes.append("diagonal ignored")
    if named_apart:
        notes.append("labels from the rows, as the header differs")
    if not similar:
        return Parsed("dissimilarities", labels, condensed), notes
    most = float(np.fmax.reduce(np.r_[diagonal, np.fmax.reduce(condensed)]))
    return Parsed(
        "similarities", labels, condensed, greatest=most if np.nan_to_num(diagonal).any() else max(most, 1.0)
    ), notes


def tidy_table(table: Table, settings: Input) -> Parsed:
    """Return a table with its objects in rows, less those that are excluded."""
    values, labels, columns = table.values, table.rows, table.columns
    if (settings.objects or table.objects) == "columns":
        values, labels, columns = values.T, columns, labels
    require_labels(labels)
    if settings.exclude:
        kept = _kept(labels, settings.exclude)
        values, labels = values[kept], tuple(labels[place] for place in kept)
    if not columns:
        raise InputError("the table has no variables.")
    for name, lines in (labels[-1], values), (columns[-1], values.T):
        if name.lower() in ("total", "totals", "sum", "grand total") and np.allclose(lines[-1], lines[:-1].sum(axis=0)):
            raise InputError(f"{quoted([name])} is the sum of the others, and would count as data. Remove it.")
    return Parsed("table", labels, np.ascontiguousarray(values), columns, table.levels)


def require_labels(labels: Sequence[str]) -> None:
    """Refuse a label that is empty or given twice."""
    if "" in labels:
        raise InputError(f"object number {labels.index('') + 1} has no label.")
    if twice := [label for label, count in Counter(labels).items() if count > 1]:
        raise InputError(
            f"duplicate label: {quoted(twice)} {'names' if len(twice) == 1 else 'each name'} more than one object."
        )


def objects_of_condensed(size: int) -> int:
    """Return how many objects a condensed array has."""
    if pair_count(n := object_count(size)) != size:
        raise InputError(f"{size:,} values are not the pairs of any number of objects, so this is no condensed matrix.")
    require_objects(n)
    return n


def _kept(labels: Sequence[str], exclude: Sequence[str]) -> list[int]:
    present = set(labels)
    # A flag's list has commas, and so may a label.
    left_out = {part.strip() for item in exclude for part in ([item] if item in present else item.split(","))}
    for label in sorted(left_out - present):
        raise InputError(
            f"`exclude` names {quoted([label])}, which is not among the objects. {suggestion(label, labels[:2000])}"
        )
    return [place for place, label in enumerate(labels) if label not in left_out]


def _looks_similar(values: Array, diagonal: Array) -> bool:
    rows = np.flatnonzero(diagonal > 0)
    if 2 * rows.size <= diagonal.size:
        return False
    return bool(np.mean([diagonal[i] >= np.nanmax(values[i]) for i in rows[:200]]) >= 0.8)


def _merged(values: Array, labels: Sequence[str], settings: Input, notes: list[str], header: Sequence[str]) -> Array:
    """Return one value for each pair. A cell whose mirror image is empty stands for both."""
    n, rule, signed = len(labels), settings.symmetrize, settings.kind == "similarities"
    strips = (np.array(values[start:, start : start + _BLOCK].T, float, order="C") for start in range(0, n, _BLOCK))
    upper, lower = condense(values), np.concatenate([row[i + 1 :] for strip in strips for i, row in enumerate(strip)])
    differ = np.flatnonzero(upper != lower)
    if not differ.size:
        return upper
    for zeros, other in (upper, lower), (lower, upper):
        if not zeros.any() and rule is None:  # a triangle, padded with zeros
            return other
    above, below = upper[differ], lower[differ]
    above, below = np.where(np.isnan(above), below, above), np.where(np.isnan(below), above, below)
    unequal = np.flatnonzero(np.isfinite(above) & np.isfinite(below) & (above != below))
    if unequal.size and rule is None:
        pairs = np.stack([above[unequal], below[unequal]])
        gaps = np.abs(pairs[0] - pairs[1])
        if (excess := gaps > _rounding(np.abs(pairs).max(axis=0), upper)).any():
            worst = int((gaps * excess).argmax())
            i, j = labels_at(differ[unequal[worst]], labels)
            strangers = f" The header has {quoted(sorted(set(header) - set(labels)), 3)}, which no row has." * bool(
                set(header) - set(labels)
            )
            raise InputError(
                f"not symmetric: row {quoted([i])}, column {quoted([j])} is {pairs[0, worst]:g}, and its mirror "
                "image is "
                f"{pairs[1, worst]:g}.{strangers} To average such pairs, add `symmetrize: mean` under `input`. "
                f"{TABLE_HINT}"
            )
    if unequal.size:
        notes.append(
            f"{unequal.size:,} asymmetric pairs {'averaged, within rounding' if rule is None else f'merged by {rule}'}"
        )
    merged = {"min": np.minimum(above, below), "max": np.maximum(above, below), "upper": above, "lower": below}
    with np.errstate(invalid="ignore"):
        chosen = merged[rule] if rule in merged else np.where(above == below, above, above / 2 + below / 2)
    # A cell that cannot be right must reach the checks, and not vanish in the merge.
    for cells in above, below:
        chosen = np.where(np.isinf(cells) | ((cells < 0) & (not signed)), cells, chosen)
    upper[differ] = chosen
    return upper


def _rounding(sizes: Array, values: Array) -> Array:
    """Return one unit in the last place that the file gives, for values of these sizes.

    Files have a fixed number of decimals or of significant digits. A unit above a twentieth of
    the largest value is the step of a rating scale, not rounding.
    """
    sample = np.abs(values[:: values.size // 20_000 + 1])
    sample = np.r_[sample[np.isfinite(sample) & (sample > 0)], sizes[:1]]

    def places(numbers: Array) -> int:
        return next((count for count in range(12) if np.allclose(numbers.round(count), numbers, 1e-13, 0)), 12)

    def decade(numbers: Array) -> Array:
        return np.asarray(10 ** np.floor(np.log10(numbers)))

    with np.errstate(over="ignore", invalid="ignore"):
        fixed = 10.0 ** -places(sample) if places(sample) < 12 else 0
        unit = np.maximum(fixed, decade(sizes) * 10.0 ** -places(sample / decade(sample)))
    return np.asarray(1.001 * np.where(unit <= sample.max() / 20, unit, 0) + 1e-6 * sample.max())
