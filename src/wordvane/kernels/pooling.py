"""Averaging the records of each text's tokens. `embeddings/texts/rules.py` says what a record holds.

The texts come as ids, with DOCUMENT_END after each. A token's id leads to a *slot*, which is a row of the table of
records. Slot 0 holds zeros.
"""

from typing import Any

import numpy as np

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.pretokens import DOCUMENT_END
from wordvane.kernels.tiles import prefetch_row_to_read
from wordvane.kernels.vector import Code, Pointer, Value, advance, operation, pointer

NO_SLOT = -1  # of a token that has no record yet
AHEAD = 12  # tokens between prefetching a record and adding it. So many slots may be read beyond the last
_GROUP = 4  # records that are added at once
_BLOCK = 512  # records whose sum is kept in float32. Those sums are added up in float64


@kernel
def find_slots(slots: Any, ends: Any, unplaced: Any, ids: Any, slot_of: Any) -> tuple[int, int]:
    """Write each token's slot to `slots`, and where each text ends among those to `ends`. Other marks are passed over.

    The ids of tokens with NO_SLOT are written to `unplaced`. Returns how many texts there are, and how many such ids.
    Each result has room for as many as there are ids, and `slots` for AHEAD more.
    """
    slot_of_id = pointer(slot_of)
    target = pointer(slots)
    text_ends = pointer(ends)
    written = 0
    texts = 0
    missing = 0
    for token in ids:
        slot = slot_of_id[max(token, 0)]
        target[written] = slot  # it is overwritten unless it is counted
        written += token >= 0
        text_ends[texts] = written
        texts += token == DOCUMENT_END
        if slot == NO_SLOT and token >= 0:
            unplaced[missing] = token
            missing += 1
    for i in range(AHEAD):
        target[written + i] = 0
    return texts, missing


@kernel
def average_records(means: Any, tallies: Any, total: Any, long_total: Any, slots: Any, ends: Any, table: Any) -> None:
    """Add up each text's records. Write the tallies, and the vector over the first tally; or zeros if that is 0.

    Args:
        means: Of shape (texts, dim).
        tallies: Of shape (texts, tallies). In a record they follow the vector.
        total: Scratch space for one record.
        long_total: The same in float64.
        slots: As `find_slots` wrote them.
        ends: Likewise.
        table: The records, each padded to whole cache lines.
    """
    dim = means.shape[1]
    stride = table.shape[1]
    sums = pointer(total)
    start = 0
    for text in range(len(means)):
        stop: Any = np.int64(ends[text])
        if stop - start <= _BLOCK:
            _add_up(sums, pointer(table), stride, pointer(slots), start, stop)
        else:
            for d in range(stride):
                long_total[d] = 0
            for first in range(start, stop, _BLOCK):
                _add_up(sums, pointer(table), stride, pointer(slots), first, min(first + _BLOCK, stop))
                for d in range(stride):
                    long_total[d] += sums[d]
            for d in range(stride):
                sums[d] = long_total[d]
        start = stop

        for i in range(tallies.shape[1]):
            tallies[text, i] = sums[dim + i]
        weight = sums[dim] if sums[dim] > 0 else np.float32(np.inf)
        _divide(sums, weight, stride)
        mean = advance(pointer(means), text * dim)
        for d in range(dim):
            mean[d] = sums[d]


@inline
def _add_up(total: Pointer, table: Pointer, stride: int, slots: Pointer, start: int, stop: int) -> None:
    """Set `total` to the sum of the records in slots[start:stop]."""
    _clear(total, stride)
    for first in range(start, stop, _GROUP):
        for i in range(min(_GROUP, stop - first)):
            prefetch_row_to_read(advance(table, slots[first + i + AHEAD] * stride), stride)
        # Beyond the text's end, the slot is 0.
        group = (
            advance(table, slots[first] * stride),
            advance(table, slots[first + 1] * (first + 1 < stop) * stride),
            advance(table, slots[first + 2] * (first + 2 < stop) * stride),
            advance(table, slots[first + 3] * (first + 3 < stop) * stride),
        )
        _add_four(total, group, stride)


@operation
def _clear(code: Code, total: Value, stride: Value) -> None:
    """Set total = 0."""
    with code.loop(stride) as d:
        code.store(total, d, code.splat(0.0))


@operation
def _add_four(code: Code, total: Value, records: Value, stride: Value) -> None:
    """Add four records to the total."""
    starts = code.unpack(records)
    with code.loop(stride) as d:
        first, second, third, fourth = (code.load(start, d) for start in starts)
        code.store(total, d, code.load(total, d) + ((first + second) + (third + fourth)))


@operation
def _divide(code: Code, total: Value, weight: Value, stride: Value) -> None:
    """Set total /= weight."""
    weights = code.splat(weight)
    with code.loop(stride) as d:
        code.store(total, d, code.load(total, d) / weights)
