"""Σ |x - y| between many rows, compiled. It is most of the work of Bray-Curtis, Jaccard and weighted UniFrac.

Only the cells that x has filled are visited. Over the rest the sum is Σ |y|, less its part in those cells.
Each sum goes in order of the variables, so two rows with the same cells filled lose no digit by that subtraction.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mdsflow.core.compiling.jit import entry
from mdsflow.core.compiling.pointers import as_pointers
from mdsflow.core.compiling.simd import absolute, aligned_zeros, broadcast, load, store
from mdsflow.core.condensed import condensed_index, pair_count
from mdsflow.core.types import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PARTNERS = 32  # at a time, one in each lane


class _FilledCells(NamedTuple):
    """Compressed sparse rows."""

    starts: Array  # where each row's cells begin, and then where the last one's end
    variables: Array  # ascending in each row
    values: Array


class _Layout(NamedTuple):
    """Which pairs are wanted, and where their sums go."""

    least_partner: Array  # of each row, and ascending
    offset: Array  # of each row. With a partner's number it gives the pair's place


class _Block(NamedTuple):
    """Some partners, one in each lane. Only the variables that they have take room, so a wide table fits the cache."""

    place: Array  # of each variable's vector. For the others it is 0, where zeros stand
    vectors: Array
    lanes: Array  # one more vector


def city_block(first: "Array | csr_array", second: "Array | csr_array | None") -> Array:
    """Return the sums for each row of `first` with each of `second`, or with none, for the pairs of `first`."""
    rows = _filled_cells(first)
    n, variables = first.shape
    places = np.arange(n)
    if second is None:
        partners, count = rows, n
        layout = _Layout(places + 1, condensed_index(places, places + 1, n) - places - 1)
        sums = np.empty(pair_count(n))
    else:
        partners, count = _filled_cells(second), second.shape[0]
        layout = _Layout(np.zeros(n, np.int64), places * count)
        sums = np.empty((n, count))

    most_filled = min(variables, _PARTNERS * int(np.diff(partners.starts).max(initial=0)))
    block = _Block(
        np.zeros(variables, np.int64), aligned_zeros((most_filled + 1) * _PARTNERS), aligned_zeros(_PARTNERS)
    )
    for start in range(0, count, _PARTNERS):  # in Python, so that Ctrl-C need not wait
        stop = min(start + _PARTNERS, count)
        _sum_with_partners(rows, n, partners, start, stop, layout, block, sums.reshape(-1))
    return sums


def _filled_cells(rows: "Array | csr_array") -> _FilledCells:
    if isinstance(rows, np.ndarray):
        cells = np.flatnonzero(rows != 0)
        starts = cells.searchsorted(np.arange(len(rows) + 1) * rows.shape[1])
        return _FilledCells(starts, cells % rows.shape[1], rows.take(cells).astype(float, copy=False))
    rows = rows.astype(float)
    rows.sum_duplicates()  # which also sorts the copy
    return _FilledCells(rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data)


@entry
def _sum_with_partners(
    rows: _FilledCells,
    n: int,
    partners: _FilledCells,
    start: int,
    stop: int,
    layout: _Layout,
    block: _Block,
    sums: Array,
) -> None:
    """Fill in the sums with the partners from start to stop. The block's places are all 0, before and after."""
    rows, partners, layout = as_pointers(rows), as_pointers(partners), as_pointers(layout)
    block, sums = as_pointers(block), as_pointers(sums)
    zeros = broadcast(0.0, _PARTNERS)

    last_place = 0
    for lane in range(stop - start):
        total = 0.0
        for cell in range(partners.starts[start + lane], partners.starts[start + lane + 1]):
            variable = partners.variables[cell]
            if block.place[variable] == 0:
                last_place += _PARTNERS
                block.place[variable] = last_place
                store(block.vectors, last_place, zeros)
            block.vectors[block.place[variable] + lane] = partners.values[cell]
            total += abs(partners.values[cell])
        block.lanes[lane] = total
    totals = load(block.lanes, 0, _PARTNERS)

    for row in range(n):
        if layout.least_partner[row] >= stop:
            break
        apart = visited = zeros
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            y = load(block.vectors, block.place[rows.variables[cell]], _PARTNERS)
            apart += absolute(y - rows.values[cell])
            visited += absolute(y)
        store(block.lanes, 0, apart + (totals - visited))
        for partner in range(max(start, layout.least_partner[row]), stop):
            sums[layout.offset[row] + partner] = block.lanes[partner - start]

    for cell in range(partners.starts[start], partners.starts[stop]):
        block.place[partners.variables[cell]] = 0
