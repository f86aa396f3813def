"""fastText's n-gram rows (Bojanowski et al. 2017), and how they are kept in step with the words' vectors.

`reference.compose_subwords` is the textbook form: a word's vector is the mean of its own row and its n-grams' rows.
fastText computes that mean for every token, and adds every gradient to all those rows.

Here the kernels of word2vec.py train the composed vector directly, and the rows are visited only now and then, when the
word is synced. The change to its vector since the last sync is added to its rows, and the vector is recomputed as their
mean, which brings it what other words have taught those rows. On a cluster that can happen only once a round, so there
the rows take an implicit step instead.

Columns do not affect each other, so threads divide the work by columns.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import prefetch_row
from wordvane.kernels.vector import Code, Pointer, Value, advance, operation, pointer

_AHEAD = 6  # rows between prefetching one and using it


class Composition(NamedTuple):
    """Which rows make up each word.

    Word w is the mean of its own row table[w], counted copies[w] times, and of table[shared[starts[w]:starts[w + 1]]].
    An n-gram that no other word has would get the same changes as the word's own row, so it is stored as one more copy
    of that.
    """

    table: NDArray[np.float32]
    starts: NDArray[np.int64]
    shared: NDArray[np.int32]
    copies: NDArray[np.int32]
    gains: NDArray[np.float32]  # row r takes gains[r] times each change of a word, which damps rows of many words


@kernel
def compose_words(first: int, last: int, vectors: Any, rows: Composition, dim: int) -> None:
    """Set the vectors of the words from `first` up to `last` to the means of their rows."""
    for word in range(first, last):
        vector = advance(pointer(vectors), word * rows.table.shape[1])
        _sum_word_rows(word, rows, pointer(rows.table), vector, dim)
        row_count = rows.copies[word] + rows.starts[word + 1] - rows.starts[word]
        _combine(vector, vector, 1 / row_count, vector, 0.0, dim)


@kernel
def sync_subwords(words: Any, vectors: Any, synced: Any, rows: Composition, first: int, dim: int, scratch: Any) -> None:
    """Sync each of the words in turn, in `dim` columns from column `first`, which starts a cache line.

        change = vectors[w] - synced[w]
        row   += gain * change,   for each of the word's rows
        vectors[w] = synced[w] = the mean of the word's rows

    `synced` holds each word's vector as it was after its last sync. `scratch` has two rows.
    """
    table = advance(pointer(rows.table), first)
    stride = rows.table.shape[1]
    shared = pointer(rows.shared)
    change = pointer(scratch)
    total = advance(pointer(scratch), stride)
    for word in words:
        vector = advance(pointer(vectors), word * stride + first)
        synced_vector = advance(pointer(synced), word * stride + first)
        _combine(change, vector, 1.0, synced_vector, -1.0, dim)

        own_row = advance(table, word * stride)
        copies = rows.copies[word]
        _combine(own_row, own_row, 1.0, change, rows.gains[word], dim)
        _combine(total, own_row, np.float32(copies), own_row, 0.0, dim)

        for i in range(rows.starts[word], rows.starts[word + 1]):
            later_row = shared[min(i + _AHEAD, len(rows.shared) - 1)]
            prefetch_row(advance(table, later_row * stride), dim)
            _move_and_add(advance(table, shared[i] * stride), change, rows.gains[shared[i]], total, dim)

        row_count = copies + rows.starts[word + 1] - rows.starts[word]
        _combine(vector, total, 1 / row_count, total, 0.0, dim)
        _combine(synced_vector, total, 1 / row_count, total, 0.0, dim)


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
    """Move each word's rows in turn by an implicit gradient step, in `dim` columns from column `first`.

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
    drift = advance(pointer(scratch), stride)
    for word in words:
        start = advance(pointer(before), word * stride + first)
        end = advance(pointer(after), word * stride + first)
        ngrams = range(rows.starts[word], rows.starts[word + 1])
        row_count = rows.copies[word] + len(ngrams)
        response = responses[word]
        scale = 1 / (1 - response + response * self_gains[word])

        _sum_word_rows(word, rows, table, drift, dim)
        _combine(drift, drift, 1 / row_count, start, -1.0, dim)  # e
        _combine(step, end, 1.0, start, -1.0, dim)  # d
        _combine(step, step, scale, drift, -scale * response, dim)  # u

        own_row = advance(table, word * stride)
        _combine(own_row, own_row, 1.0, step, rows.gains[word], dim)
        for i in ngrams:
            row = advance(table, rows.shared[i] * stride)
            _combine(row, row, 1.0, step, rows.gains[rows.shared[i]], dim)


@inline
def _sum_word_rows(word: int, rows: Composition, table: Pointer, total: Pointer, dim: int) -> None:
    """Set `total` to the sum of the word's rows. `table` points at the first of the `dim` columns to add."""
    stride = rows.table.shape[1]
    shared = pointer(rows.shared)
    own_row = advance(table, word * stride)
    _combine(total, own_row, np.float32(rows.copies[word]), own_row, 0.0, dim)
    for i in range(rows.starts[word], rows.starts[word + 1]):
        later_row = shared[min(i + _AHEAD, len(rows.shared) - 1)]
        prefetch_row(advance(table, later_row * stride), dim)
        _combine(total, total, 1.0, advance(table, shared[i] * stride), 1.0, dim)


@operation
def _combine(code: Code, result: Value, a: Value, a_factor: Value, b: Value, b_factor: Value, dim: Value) -> None:
    """Set result = a_factor * a + b_factor * b. With a `b_factor` of 0, this just scales `a`."""
    a_factors = code.splat(a_factor)
    b_factors = code.splat(b_factor)
    with code.loop(dim) as d:
        code.store(result, d, a_factors * code.load(a, d) + b_factors * code.load(b, d))


@operation
def _move_and_add(code: Code, row: Value, change: Value, gain: Value, total: Value, dim: Value) -> None:
    """Do row += gain * change, and then total += row."""
    gains = code.splat(gain)
    with code.loop(dim) as d:
        moved = code.load(row, d) + gains * code.load(change, d)
        code.store(row, d, moved)
        code.store(total, d, code.load(total, d) + moved)
