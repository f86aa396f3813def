"""Private copies of rows: listing those that a stretch needs, and merging what was learnt on them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import clear_row, prefetch_row, preread_row
from wordvane.kernels.vector import LINE, Code, Pointer, Value, advance, lowest_bit, operation, pointer

BLOCK = 256  # rows of the table that are merged together
_OVERSHOOT = 1.5  # copies that all made one change may move their row so many times it. From 2, errors would grow
_AHEAD = 10  # rows between fetching one and using it


class SlotMap(NamedTuple):
    """Slot s holds a copy of row rows[s]. `slots` is the reverse, and is right only where `rows` agrees."""

    rows: NDArray[np.int32]
    slots: NDArray[np.int32]
    marks: NDArray[np.int64]  # a bit for each row; zeros between calls


class Copies(NamedTuple):
    """values[i] is a copy of row rows[i], which was trained with the weight visits[i].

    Only the spans (start, stop) are in use. Rows rise within each.
    """

    values: NDArray[np.float32]
    rows: NDArray[np.int32]
    visits: NDArray[np.float32]
    spans: NDArray[np.int64]


class Damping(NamedTuple):
    """The share of a row's error that one visit undoes: along a direction of length 1, across it, and at most."""

    direction: NDArray[np.float32]
    along: float
    across: float
    most: float


class MergeScratch(NamedTuple):
    cursors: NDArray[np.int64]  # one for each span
    found: NDArray[np.int64]  # (BLOCK, spans): a row's copies
    counts: NDArray[np.int64]  # (BLOCK,) zeros
    order: NDArray[np.int64]  # (BLOCK + 1,): the rows that have copies
    total: NDArray[np.float32]  # a row and a line


def allocate(spans: int, stride: int) -> MergeScratch:
    cursors, found, counts, order = (np.zeros(shape, np.int64) for shape in (spans, (BLOCK, spans), BLOCK, BLOCK + 1))
    return MergeScratch(cursors, found, counts, order, np.zeros(stride + LINE, np.float32))


@kernel
def remap_ids(items: Any, roll: SlotMap, used: int) -> int:
    """Give the rows in `items` that have no slot the next ones, in rising order, and replace each row by its slot.

    Gives the number of slots now in use.
    """
    rows, slots, marks = pointer(roll.rows), pointer(roll.slots), pointer(roll.marks)
    for row in items:
        is_new = (slots[row] >= used) | (rows[slots[row]] != row)
        marks[row >> 6] |= np.int64(is_new) << (row & 63)
    for word in range(len(roll.marks)):
        bits, marks[word] = marks[word], 0
        while bits:
            row = 64 * word + lowest_bit(bits)
            rows[used], slots[row] = row, used
            used, bits = used + 1, bits & bits - 1
    places = pointer(items)
    for i in range(len(items)):
        places[i] = slots[places[i]]
    return used


@kernel
def add_visits(visits: Any, items: Any, weight: float) -> None:
    totals = pointer(visits)
    for item in items:
        totals[item] += weight


@operation
def _copy_row(code: Code, target: Value, source: Value, stride: Value) -> None:
    with code.along(stride) as d:
        code.store(target, d, code.load(source, d))


@kernel
def copy_rows(copies: Any, table: Any, rows: Any) -> None:
    stride = table.shape[1]
    for i in range(len(rows)):
        preread_row(advance(pointer(table), rows[min(i + _AHEAD, len(rows) - 1)] * stride), stride)
        _copy_row(advance(pointer(copies), i * stride), advance(pointer(table), rows[i] * stride), stride)


@operation
def _add_change(
    code: Code, total: Value, copy: Value, row: Value, direction: Value, found: Value, stride: Value
) -> None:
    """total += copy - row. `found` gets the change's reach along the direction, its square and the total's."""
    sums = [code.splat(0.0)] * 3
    with code.along(stride, sums) as d:
        change = code.load(copy, d) - code.load(row, d)
        both = code.load(total, d) + change
        code.store(total, d, both)
        for i, term in enumerate((change * code.load(direction, d), change * change, both * both)):
            sums[i] += term
    code.store(found, 0, code.totals(sums)[0])


@operation
def _add_two(code: Code, row: Value, a: Value, times_a: Value, b: Value, times_b: Value, stride: Value) -> None:
    times_a, times_b = code.splat(times_a), code.splat(times_b)
    with code.along(stride) as d:
        code.store(row, d, code.load(row, d) + times_a * code.load(a, d) + times_b * code.load(b, d))


@inline
def _gain(found: Pointer, count: int, visits: Pointer, stiffness: float) -> float:
    """n visits undo about ns / (1 + ns) of an error. Each copy undid its share unaware of the others, so their sum is
    scaled to what all the visits would have undone in turn."""
    together = apart = 0.0
    for i in range(count):
        n = visits[found[i]]
        together, apart = together + n, apart + n / (1 + n * stiffness)
    return together / (apart + apart * together * stiffness)


@inline
def _merge_row(row: Pointer, found: Pointer, count: int, copies: Copies, damping: Damping, total: Pointer) -> None:
    values, visits, stride = pointer(copies.values), pointer(copies.visits), copies.values.shape[1]
    if count == 1:
        _copy_row(row, advance(values, found[0] * stride), stride)
        return
    clear_row(total, stride)
    direction, sums, reach, reaches, squares = pointer(damping.direction), advance(total, stride), 0.0, 0.0, 0.0
    for i in range(count):
        _add_change(total, advance(values, found[i] * stride), row, direction, sums, stride)
        reach, reaches, squares = reach + sums[0], reaches + sums[0] ** 2, squares + sums[1]
    # A row may be stiffer than most, as in a tight cluster. Then its copies agree: the ratio of the sum of their
    # squares to the square of their sum falls from 1 to 1 / count.
    limit = _OVERSHOOT * (squares - reaches) / max(sums[2] - reach**2, 1e-30)
    along, across = _gain(found, count, visits, damping.along), _gain(found, count, visits, damping.across)
    if limit < across:
        across = min(across, max(limit, _gain(found, count, visits, damping.most)))
    _add_two(row, total, across, direction, (along - across) * reach, stride)


@kernel
def merge_rows(table: Any, first: int, copies: Copies, damping: Damping, frozen: Any, scratch: MergeScratch) -> None:
    """Move the rows from `first` on, which `table` holds, by their copies' changes; but not those that are `frozen`.

    A row's copies are taken in the order of their spans, so its result does not depend on how the table is shared out.
    """
    rows, cursors, counts, order = copies.rows, scratch.cursors, scratch.counts, scratch.order
    stride, last, spans = table.shape[1], first + len(table), len(copies.spans)
    for span in range(spans):
        low, high = copies.spans[span, 0], copies.spans[span, 1]
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if rows[middle] < first else (low, middle)
        cursors[span] = low
    for start in range(first, last, BLOCK):
        size, stop = 0, min(start + BLOCK, last)
        for span in range(spans):
            i = cursors[span]
            while i < copies.spans[span, 1] and rows[i] < stop:
                place = rows[i] - start
                scratch.found[place, counts[place]], order[size] = i, place
                size, counts[place], i = size + (counts[place] == 0), counts[place] + 1, i + 1
            cursors[span] = i
        block = advance(pointer(table), (start - first) * stride)
        for k in range(size):
            later, place = order[min(k + _AHEAD, size - 1)], order[k]
            prefetch_row(advance(block, later * stride), stride)
            for i in range(counts[later]):
                preread_row(advance(pointer(copies.values), scratch.found[later, i] * stride), stride)
            if not frozen[start + place]:
                found = advance(pointer(scratch.found), place * scratch.found.shape[1])
                _merge_row(
                    advance(block, place * stride), found, counts[place], copies, damping, pointer(scratch.total)
                )
            counts[place] = 0


@kernel
def pack_changes(packed: Any, after: Any, before: Any, rows: Any, scratch: Any) -> None:
    """packed[i] = after[rows[i]] - before[rows[i]], as bfloat16: the upper half of a float32, rounded."""
    dim, bits = packed.shape[1], scratch.view(np.uint32)
    for i in range(len(rows)):
        new, old, target = pointer(after[rows[i]]), pointer(before[rows[i]]), pointer(packed[i])
        for d in range(dim):
            scratch[d] = new[d] - old[d]
        for d in range(dim):
            target[d] = (bits[d] + np.uint32(0x8000)) >> np.uint32(16)


@kernel
def add_packed(table: Any, rows: Any, packed: Any, scratch: Any) -> None:
    """table[rows[i]] += packed[i]."""
    dim, bits = packed.shape[1], scratch.view(np.uint32)
    for i in range(len(rows)):
        source, target = pointer(packed[i]), pointer(table[rows[i]])
        for d in range(dim):
            bits[d] = np.uint32(source[d]) << np.uint32(16)
        for d in range(dim):
            target[d] += scratch[d]
