"""Settling fastText's words, as `kernels.subwords` does, but at once: all hand on changes, then all are composed."""

import triton
import triton.language as tl

from wordvane.kernels.gpu.rows import add_rows, load_rows
from wordvane.kernels.gpu.shapes import Ngrams, Tensor

_AT_A_TIME = tl.constexpr(8)  # rows


@triton.jit
def settle_kernel(
    table, starts, shared, copies, gains, settled, vectors, words,
    PUSH: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    word, columns = tl.load(words + tl.program_id(0)), tl.arange(0, WIDTH)
    own, inside = word * STRIDE + columns, columns < STRIDE
    at, stop, times = tl.load(starts + word), tl.load(starts + word + 1), tl.load(copies + word).to(tl.float32)
    size = times + (stop - at).to(tl.float32)
    if PUSH:
        total = tl.load(vectors + own, inside, 0.0) - tl.load(settled + own, inside, 0.0)
        tl.atomic_add(table + own, tl.load(gains + word) * total, inside, sem="relaxed")
    else:
        total = times * tl.load(table + own, inside, 0.0)
    while at < stop:
        places = at + tl.arange(0, _AT_A_TIME)
        live = places < stop
        rows = tl.load(shared + places, live, 0)
        if PUSH:
            add_rows(table, rows, live, columns, tl.load(gains + rows, live, 0.0)[:, None] * total[None, :], STRIDE)
        else:
            total += tl.sum(load_rows(table, rows, live, columns, STRIDE), 0)
        at += _AT_A_TIME
    if not PUSH:
        tl.store(vectors + own, total / size, inside)
        tl.store(settled + own, total / size, inside)


def settle(ngrams: Ngrams, vectors: Tensor, words: Tensor) -> None:
    """`words` are distinct, as int64."""
    stride = vectors.shape[1]
    width = triton.next_power_of_2(stride)
    for push in (True, False):
        settle_kernel[(len(words),)](
            *ngrams, vectors, words, PUSH=push, STRIDE=stride, WIDTH=width, num_warps=max(1, width // 128)
        )
