"""Keeping words' vectors and their n-grams' rows in step.

Word2vec's kernels train each word's composed vector. Now and then a word settles: what it has learnt since the last
time goes to its rows, and it becomes their mean again, which brings it what other words have taught them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import kernel
from wordvane.kernels.tiles import prefetch_row
from wordvane.kernels.vector import Code, Value, advance, operation, pointer

_AHEAD = 6  # rows between fetching one and using it


class Rows(NamedTuple):
    """Word w is the mean of copies[w] times table[w], and of table[shared[starts[w]:starts[w + 1]]].

    Row r takes gains[r] times each change that a word hands it.
    """

    table: NDArray[np.float32]
    starts: NDArray[np.int64]
    shared: NDArray[np.int32]
    copies: NDArray[np.int32]
    gains: NDArray[np.float32]


@operation
def _combine(code: Code, total: Value, a: Value, times_a: Value, b: Value, times_b: Value, dim: Value) -> None:
    times_a, times_b = code.splat(times_a), code.splat(times_b)
    with code.along(dim) as d:
        code.store(total, d, times_a * code.load(a, d) + times_b * code.load(b, d))


@operation
def _push_and_pull(code: Code, row: Value, change: Value, gain: Value, total: Value, dim: Value) -> None:
    """row += gain * change, and then total += row."""
    gain = code.splat(gain)
    with code.along(dim) as d:
        moved = code.load(row, d) + gain * code.load(change, d)
        code.store(row, d, moved)
        code.store(total, d, code.load(total, d) + moved)


@kernel
def settle_words(words: Any, vectors: Any, settled: Any, rows: Rows, first: int, dim: int, scratch: Any) -> None:
    """In `dim` columns from `first`, which starts a cache line. Columns do not affect each other.

    `settled` holds each word's vector as it was when it last settled. `scratch` has two rows.
    """
    table, stride, shared = advance(pointer(rows.table), first), rows.table.shape[1], pointer(rows.shared)
    change, total = pointer(scratch), advance(pointer(scratch), stride)
    for word in words:
        place = word * stride + first
        vector, before = advance(pointer(vectors), place), advance(pointer(settled), place)
        _combine(change, vector, 1.0, before, -1.0, dim)
        own, copies = advance(table, word * stride), rows.copies[word]
        _combine(own, own, 1.0, change, rows.gains[word], dim)
        _combine(total, own, np.float32(copies), own, 0.0, dim)
        for i in range(rows.starts[word], rows.starts[word + 1]):
            prefetch_row(advance(table, shared[min(i + _AHEAD, len(rows.shared) - 1)] * stride), dim)
            _push_and_pull(advance(table, shared[i] * stride), change, rows.gains[shared[i]], total, dim)
        share = 1 / (copies + rows.starts[word + 1] - rows.starts[word])
        _combine(vector, total, share, total, 0.0, dim)
        _combine(before, total, share, total, 0.0, dim)
