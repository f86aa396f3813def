"""CheckpointOptions words' vectors and their n-grams' rows in step.

Word2vec's kernels train each word's composed vector. Now and then a word settles: what it has learnt since the last
time goes to its rows, and it becomes their mean again, which brings it what other words have taught them.
A cluster's words can do that only once a round, and take an implicit step instead.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import prefetch_row
from wordvane.kernels.vector import Code, Pointer, Value, advance, operation, pointer

_AHEAD = 6  # rows between fetching one and using it


class Composition(NamedTuple):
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
def sync_subwords(
    words: Any, vectors: Any, settled: Any, rows: Composition, first: int, dim: int, scratch: Any
) -> None:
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


@inline
def _row_sum(word: int, rows: Composition, table: Pointer, total: Pointer, dim: int) -> None:
    """total = the sum of the word's rows. `table` points at the first of their `dim` columns."""
    stride = rows.table.shape[1]
    shared = pointer(rows.shared)
    own = advance(table, word * stride)
    _combine(total, own, np.float32(rows.copies[word]), own, 0.0, dim)
    for i in range(rows.starts[word], rows.starts[word + 1]):
        prefetch_row(advance(table, shared[min(i + _AHEAD, len(rows.shared) - 1)] * stride), dim)
        _combine(total, total, 1.0, advance(table, shared[i] * stride), 1.0, dim)


@kernel
def compose_words(first: int, last: int, vectors: Any, rows: Composition, dim: int) -> None:
    """Set the vectors of the words from `first` up to `last` to the means of their rows."""
    for word in range(first, last):
        vector = advance(pointer(vectors), word * rows.table.shape[1])
        _row_sum(word, rows, pointer(rows.table), vector, dim)
        row_count = rows.copies[word] + rows.starts[word + 1] - rows.starts[word]
        _combine(vector, vector, 1 / row_count, vector, 0.0, dim)


@kernel
def absorb_changes(
    words: Any,
    after: Any,
    before: Any,
    responses: Any,
    self_gains: Any,
    rows: Composition,
    first: int,
    dim: int,
    scratch: Any,
) -> None:
    """Move each word's rows in turn by an implicit gradient step, in `dim` columns from `first`.

    Trained apart from its rows, word w went from before[w] to after[w], a change d that undid the share
    r = responses[w] of its error. So that error was d / r, and the word's visits weigh h = r / (1 - r).
    Earlier words have since moved its rows' mean by e, and a step u, which each row takes times its gain, moves that
    mean by K u, where K = self_gains[w]. An implicit step follows the error that is left after it:

        u = h (d / r - e - K u),  and so  u = (d - r e) / (1 - r + r K)

    No word overshoots, however long it was trained. `first` starts a cache line, and `scratch` has two rows.
    """
    table = advance(pointer(rows.table), first)
    stride = rows.table.shape[1]
    step = pointer(scratch)
    moved = advance(pointer(scratch), stride)
    for word in words:
        start = advance(pointer(before), word * stride + first)
        end = advance(pointer(after), word * stride + first)
        ngrams = range(rows.starts[word], rows.starts[word + 1])
        row_count = rows.copies[word] + len(ngrams)
        response = responses[word]
        scale = 1 / (1 - response + response * self_gains[word])

        _row_sum(word, rows, table, moved, dim)
        _combine(moved, moved, 1 / row_count, start, -1.0, dim)
        _combine(step, end, 1.0, start, -1.0, dim)
        _combine(step, step, scale, moved, -scale * response, dim)

        own = advance(table, word * stride)
        _combine(own, own, 1.0, step, rows.gains[word], dim)
        for i in ngrams:
            row = advance(table, rows.shared[i] * stride)
            _combine(row, row, 1.0, step, rows.gains[rows.shared[i]], dim)
