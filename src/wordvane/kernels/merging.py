"""Workers that train their own copies of rows: listing the rows to copy, and merging the copies' changes.

Training on one thread has no such step, so there is no textbook form. If several workers each move a row by the same
error, unaware of each other, the sum of their changes overshoots. Their mean wastes most of what they learned. So the
sum is damped, by as much as the row's curvature calls for.

A visit is one use of a row in training. The curvature s is the share of a row's error that one visit undoes, and n
visits in turn undo about ns / (1 + ns) of it. For copies k that had n_k visits, and N in all:

    change = gain × Σ_k change_k
    gain   = (Ns / (1 + Ns)) / Σ_k (n_k s / (1 + n_k s))

The gain falls from 1 for a rare row, which makes the sum, to 1 / copies for a common one, which makes the mean.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import clear_row, prefetch_row, prefetch_row_to_read
from wordvane.kernels.vector import LINE, Code, Pointer, Value, advance, lowest_bit, operation, pointer

BLOCK = 256  # rows of the table that are merged together
_MAX_OVERSHOOT = 1.5  # copies that all made one change may move their row by so many times it. From 2, errors grow
_AHEAD = 10  # rows between prefetching one and using it


class SlotMap(NamedTuple):
    """Which rows of a table a worker has copied, and where. A slot is a row of the worker's own, smaller table."""

    rows: NDArray[np.int32]  # slot s holds a copy of row rows[s]
    slots: NDArray[np.int32]  # the reverse. It is never cleared, so it is right only where `rows` agrees
    marks: NDArray[np.int64]  # scratch space with a bit for each row; zeros between calls


class RowCopies(NamedTuple):
    """All workers' copies: values[i] is a copy of row rows[i], which has had visits[i] visits.

    Only the indices in the spans (start, stop) are in use. The rows rise within each span.
    """

    values: NDArray[np.float32]
    rows: NDArray[np.int32]
    visits: NDArray[np.float32]
    spans: NDArray[np.int64]


class Damping(NamedTuple):
    """The curvature of a table's rows, which is far higher in one direction than in the others."""

    direction: NDArray[np.float32]  # of length 1
    along: float  # the curvature along that direction
    across: float  # the usual curvature in the others
    max_across: float  # the highest that it can be in those


class MergeScratch(NamedTuple):
    """One thread's scratch space for `merge_rows`."""

    cursors: NDArray[np.int64]  # (spans,): the next copy in each span
    copies: NDArray[np.int64]  # (BLOCK, spans): the indices of each row's copies
    counts: NDArray[np.int64]  # (BLOCK,): how many each row has; zeros between calls
    copied_rows: NDArray[np.int64]  # (BLOCK + 1,): the rows that have any
    total: NDArray[np.float32]  # a row for the sum of the changes, and a cache line for dot products


def allocate(spans: int, stride: int) -> MergeScratch:
    """Return scratch space for merging copies that lie in up to so many spans."""
    return MergeScratch(
        cursors=np.zeros(spans, np.int64),
        copies=np.zeros((BLOCK, spans), np.int64),
        counts=np.zeros(BLOCK, np.int64),
        copied_rows=np.zeros(BLOCK + 1, np.int64),
        total=np.zeros(stride + LINE, np.float32),
    )


@kernel
def remap_ids(ids: Any, slot_map: SlotMap, used: int) -> int:
    """Replace each row number in `ids` by its slot, and return how many slots are in use after that.

    The first `used` slots stay as they are. Rows that have none of those get the next ones, in rising order.
    """
    rows = pointer(slot_map.rows)
    slots = pointer(slot_map.slots)
    marks = pointer(slot_map.marks)
    for row in ids:
        is_new = (slots[row] >= used) | (rows[slots[row]] != row)
        marks[row >> 6] |= np.int64(is_new) << (row & 63)

    for group in range(len(slot_map.marks)):  # of 64 rows
        bits = marks[group]
        marks[group] = 0
        while bits:
            row = 64 * group + lowest_bit(bits)
            rows[used] = row
            slots[row] = used
            used += 1
            bits &= bits - 1  # clears the lowest bit

    items = pointer(ids)
    for i in range(len(ids)):
        items[i] = slots[items[i]]
    return used


@kernel
def add_visits(visits: Any, ids: Any, weight: float) -> None:
    """Add `weight` to visits[i] each time that i occurs in `ids`."""
    totals = pointer(visits)
    for row in ids:
        totals[row] += weight


@kernel
def copy_rows(copies: Any, table: Any, rows: Any) -> None:
    """Set copies[i] = table[rows[i]] for each of the rows."""
    stride = table.shape[1]
    for i in range(len(rows)):
        later_row = rows[min(i + _AHEAD, len(rows) - 1)]
        prefetch_row_to_read(advance(pointer(table), later_row * stride), stride)
        _copy_row(advance(pointer(copies), i * stride), advance(pointer(table), rows[i] * stride), stride)


@kernel
def merge_rows(table: Any, first: int, copies: RowCopies, damping: Damping, frozen: Any, scratch: MergeScratch) -> None:
    """Move each row that is not `frozen` by the damped sum of its copies' changes.

    `table` is a slice of the whole table, which starts at row `first`. A row's copies are added in the order of their
    spans, so its result does not depend on how threads divide the table.
    """
    stride = table.shape[1]
    last = first + len(table)
    for span in range(len(copies.spans)):
        scratch.cursors[span] = _bisect(copies.rows, first, copies.spans[span, 0], copies.spans[span, 1])

    for start in range(first, last, BLOCK):
        size = _list_copies(start, min(start + BLOCK, last), copies, scratch)
        block = advance(pointer(table), (start - first) * stride)
        for k in range(size):
            later_row = scratch.copied_rows[min(k + _AHEAD, size - 1)]
            row = scratch.copied_rows[k]
            prefetch_row(advance(block, later_row * stride), stride)
            for i in range(scratch.counts[later_row]):
                prefetch_row_to_read(advance(pointer(copies.values), scratch.copies[later_row, i] * stride), stride)

            if not frozen[start + row]:
                indices = advance(pointer(scratch.copies), row * scratch.copies.shape[1])
                values = advance(block, row * stride)
                _merge_row(values, indices, scratch.counts[row], copies, damping, pointer(scratch.total))
            scratch.counts[row] = 0


@inline
def _bisect(rows: Any, wanted: int, low: int, high: int) -> int:
    """Return the first index from `low` up to `high` at which the rising rows reach `wanted`, or else `high`."""
    while low < high:
        middle = (low + high) // 2
        if rows[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _list_copies(start: int, stop: int, copies: RowCopies, scratch: MergeScratch) -> int:
    """List in `scratch` the copies of the rows from `start` up to `stop`, and return how many rows have any.

    The lists number the rows from `start`. The cursors move on past those copies.
    """
    size = 0
    for span in range(len(copies.spans)):
        i = scratch.cursors[span]
        while i < copies.spans[span, 1] and copies.rows[i] < stop:
            row = copies.rows[i] - start
            scratch.copies[row, scratch.counts[row]] = i
            scratch.copied_rows[size] = row
            is_first_copy = scratch.counts[row] == 0
            size += is_first_copy
            scratch.counts[row] += 1
            i += 1
        scratch.cursors[span] = i
    return size


@inline
def _merge_row(row: Pointer, indices: Pointer, count: int, copies: RowCopies, damping: Damping, total: Pointer) -> None:
    """Move one row by the changes of its copies, which are those at indices[:count]. `total` is scratch space."""
    values = pointer(copies.values)
    visits = pointer(copies.visits)
    stride = copies.values.shape[1]
    if count == 1:
        _copy_row(row, advance(values, indices[0] * stride), stride)
        return

    direction = pointer(damping.direction)
    products = advance(total, stride)
    total_along = 0.0  # the sum of the changes' components along the direction
    squares_along = 0.0  # the sum of the squares of those
    squares = 0.0  # the sum of the changes' squared lengths
    clear_row(total, stride)
    for i in range(count):
        _add_change(total, advance(values, indices[i] * stride), row, direction, products, stride)
        total_along += products[0]
        squares_along += products[0] ** 2
        squares += products[1]

    # A row may have more curvature than most, as in a tight cluster. Then its copies agree: across the direction, the
    # ratio of the sum of their squares to the square of their sum falls from 1 to 1 / count. That limits the gain.
    square_of_sum = max(products[2] - total_along**2, 1e-30)
    gain_limit = _MAX_OVERSHOOT * (squares - squares_along) / square_of_sum

    gain_along = _gain(indices, count, visits, damping.along)
    gain_across = _gain(indices, count, visits, damping.across)
    if gain_limit < gain_across:
        min_gain = _gain(indices, count, visits, damping.max_across)
        gain_across = min(gain_across, max(gain_limit, min_gain))
    _add_two(row, total, gain_across, direction, (gain_along - gain_across) * total_along, stride)


@inline
def _gain(indices: Pointer, count: int, visits: Pointer, curvature: float) -> float:
    """Return the gain of the module's docstring: what the visits would undo in turn, over what they undid apart."""
    all_visits = 0.0
    undone_apart = 0.0  # divided by the curvature, which may be 0
    for i in range(count):
        n = visits[indices[i]]
        all_visits += n
        undone_apart += n / (1 + n * curvature)
    return all_visits / (undone_apart + undone_apart * all_visits * curvature)


@operation
def _copy_row(code: Code, target: Value, source: Value, stride: Value) -> None:
    with code.loop(stride) as d:
        code.store(target, d, code.load(source, d))


@operation
def _add_change(
    code: Code, total: Value, copy: Value, row: Value, direction: Value, products: Value, stride: Value
) -> None:
    """Add change = copy - row to `total`, and set products = (change·direction, change·change, total·total)."""
    sums = [code.splat(0.0)] * 3
    with code.loop(stride, sums) as d:
        change = code.load(copy, d) - code.load(row, d)
        new_total = code.load(total, d) + change
        code.store(total, d, new_total)
        for i, term in enumerate((change * code.load(direction, d), change * change, new_total * new_total)):
            sums[i] += term
    code.store(products, 0, code.horizontal_sums(sums)[0])


@operation
def _add_two(code: Code, row: Value, a: Value, a_factor: Value, b: Value, b_factor: Value, stride: Value) -> None:
    """Do row += a_factor * a + b_factor * b."""
    a_factors = code.splat(a_factor)
    b_factors = code.splat(b_factor)
    with code.loop(stride) as d:
        code.store(row, d, code.load(row, d) + a_factors * code.load(a, d) + b_factors * code.load(b, d))


@kernel
def pack_changes(packed: Any, after: Any, before: Any, rows: Any, scratch: Any) -> None:
    """Set packed[i] = after[rows[i]] - before[rows[i]], as bfloat16, which is the upper half of a float32, rounded.

    That halves what a cluster sends. `scratch` is a row of float32.
    """
    dim = packed.shape[1]
    bits = scratch.view(np.uint32)
    for i in range(len(rows)):
        new = pointer(after[rows[i]])
        old = pointer(before[rows[i]])
        target = pointer(packed[i])
        for d in range(dim):
            scratch[d] = new[d] - old[d]
        for d in range(dim):
            target[d] = (bits[d] + np.uint32(0x8000)) >> np.uint32(16)


@kernel
def add_packed(table: Any, rows: Any, packed: Any, scratch: Any) -> None:
    """Do table[rows[i]] += packed[i], for changes from `pack_changes`. `scratch` is a row of float32."""
    dim = packed.shape[1]
    bits = scratch.view(np.uint32)
    for i in range(len(rows)):
        source = pointer(packed[i])
        target = pointer(table[rows[i]])
        for d in range(dim):
            bits[d] = np.uint32(source[d]) << np.uint32(16)
        for d in range(dim):
            target[d] += scratch[d]
