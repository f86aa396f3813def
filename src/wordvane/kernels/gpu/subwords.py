"""Syncing fastText's words with their subwords (Bojanowski et al. 2017).

It does what `kernels.subwords` does, but for all the words at once, in two launches. In the first, each word's
accumulated change is added to its rows. In the second, each word's vector is recomputed as the mean of its rows.
"""

import triton
import triton.language as tl

from wordvane.kernels.gpu.rows import add_rows, load_rows
from wordvane.kernels.gpu.shapes import SubwordRows, Tensor

_ROWS_AT_A_TIME = tl.constexpr(8)


@triton.jit
def sync_kernel(
    table, starts, shared, copies, gains, synced,
    vectors, words,
    ADD_CHANGE: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """With ADD_CHANGE, add one word's change to its rows. Without, recompute its vector from them."""
    word = tl.load(words + tl.program_id(0))
    columns = tl.arange(0, WIDTH)
    own_row = word * STRIDE + columns  # offsets, which are the same in `table`, `synced` and `vectors`
    is_column = columns < STRIDE
    start = tl.load(starts + word)
    stop = tl.load(starts + word + 1)
    own_copies = tl.load(copies + word).to(tl.float32)
    row_count = own_copies + (stop - start).to(tl.float32)

    if ADD_CHANGE:
        change = tl.load(vectors + own_row, is_column, 0.0) - tl.load(synced + own_row, is_column, 0.0)
        tl.atomic_add(table + own_row, tl.load(gains + word) * change, is_column, sem="relaxed")
    else:
        total = own_copies * tl.load(table + own_row, is_column, 0.0)

    while start < stop:
        ngrams = start + tl.arange(0, _ROWS_AT_A_TIME)
        is_ngram = ngrams < stop
        rows = tl.load(shared + ngrams, is_ngram, 0)
        if ADD_CHANGE:
            row_gains = tl.load(gains + rows, is_ngram, 0.0)
            add_rows(table, rows, is_ngram, columns, row_gains[:, None] * change[None, :], STRIDE)
        else:
            total += tl.sum(load_rows(table, rows, is_ngram, columns, STRIDE), 0)
        start += _ROWS_AT_A_TIME

    if not ADD_CHANGE:
        tl.store(vectors + own_row, total / row_count, is_column)
        tl.store(synced + own_row, total / row_count, is_column)


def sync_subwords(subwords: SubwordRows, vectors: Tensor, words: Tensor) -> None:
    """Add those words' changes to their rows, and then recompute their `vectors`. The words are distinct int64."""
    stride = vectors.shape[1]
    width = triton.next_power_of_2(stride)
    for add_change in (True, False):
        sync_kernel[(len(words),)](
            *subwords, vectors, words, ADD_CHANGE=add_change, STRIDE=stride, WIDTH=width, num_warps=max(1, width // 128)
        )
