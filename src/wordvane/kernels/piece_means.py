"""From the ids of texts' word pieces to the texts' vectors."""

from typing import Any

import numpy as np

from wordvane.kernels.jit import inline, inline_sum, kernel
from wordvane.kernels.vector import LANES, Code, Pointer, Value, advance, operation, pointer

Array = Any

_WIDE = 256 if LANES == 16 else 64  # floats whose sums stay in half of the registers while a text's rows go by
_NARROW = _WIDE // 4
_ROWS_PER_SUM = 4_096  # float32 would lose the small terms of a longer sum


def _write_column_sums(
    code: Code, vectors: int, table: Value, dim: Value, ids: Value, count: Value, out: Value
) -> None:
    """Write the instructions that add to `out` so many vectors from the start of each of the rows `ids`."""
    builder = code.builder
    sums = [code.splat(0.0) for _ in range(vectors)]
    with code.loop(count, sums, step=1) as i:
        row = builder.mul(builder.sext(code.item(ids, i), dim.type), dim)
        start = builder.gep(table, [row])
        for k in range(vectors):
            sums[k] += code.load(start, k * LANES)
    for k in range(vectors):
        code.store(out, k * LANES, code.load(out, k * LANES) + sums[k])


@operation
def _add_wide(code: Code, table: Value, dim: Value, ids: Value, count: Value, out: Value) -> None:
    _write_column_sums(code, _WIDE // LANES, table, dim, ids, count, out)


@operation
def _add_narrow(code: Code, table: Value, dim: Value, ids: Value, count: Value, out: Value) -> None:
    _write_column_sums(code, _NARROW // LANES, table, dim, ids, count, out)


@operation
def _add_vector(code: Code, table: Value, dim: Value, ids: Value, count: Value, out: Value) -> None:
    _write_column_sums(code, 1, table, dim, ids, count, out)


@inline
def _add_rows(table: Pointer, dim: int, ids: Pointer, count: int, out: Pointer) -> None:
    """Add to `out` one or more rows of a table, in bands of columns that are as wide as will fit."""
    d = 0
    while d + _WIDE <= dim:
        _add_wide(advance(table, d), dim, ids, count, advance(out, d))
        d += _WIDE
    while d + _NARROW <= dim:
        _add_narrow(advance(table, d), dim, ids, count, advance(out, d))
        d += _NARROW
    while d + LANES <= dim:
        _add_vector(advance(table, d), dim, ids, count, advance(out, d))
        d += LANES
    for column in range(d, dim):
        total = np.float32(0)
        for i in range(count):
            total += table[ids[i] * dim + column]
        out[column] += total


@inline_sum
def _length(vector: Pointer, dim: int) -> float:
    squares = 0.0
    for d in range(dim):
        squares += np.float64(vector[d]) ** 2
    return float(np.sqrt(squares))


@kernel
def mean_pieces(
    table: Array,
    ids: Array,
    counts: Array,
    max_pieces: int,
    keeps_end: bool,
    unknown_id: int,
    drops_unknown: bool,
    normalizes: bool,
    vectors: Array,
    coverage: Array,
) -> None:
    """Write each text's mean of its pieces' rows, and the share of those pieces that are known.

    Args:
        table: A row for each id, without padding.
        ids: The pieces of the texts, end to end. They are overwritten.
        counts: How many each text has. A text with a negative count has none.
        max_pieces: Only so many of a text's pieces count.
        keeps_end: Those are its last, and not its first.
        unknown_id: The piece that stands for unknown text.
        drops_unknown: It is left out of the mean.
        normalizes: The mean is scaled to length 1.
        vectors: For the means. A text without pieces gets zeros.
        coverage: For the shares.
    """
    dim = table.shape[1]
    start = 0
    for text in range(len(counts)):
        all_pieces = max(counts[text], 0)
        counted = min(all_pieces, max_pieces)
        own_ids = advance(pointer(ids), start + (all_pieces - counted if keeps_end else 0))
        start += all_pieces

        unknown = 0
        for i in range(counted):
            unknown += own_ids[i] == unknown_id
        coverage[text] = (counted - unknown) / max(counted, 1)
        used = counted
        if unknown and drops_unknown:
            used = 0
            for i in range(counted):
                own_ids[used] = own_ids[i]
                used += own_ids[i] != unknown_id

        vector = advance(pointer(vectors), text * dim)
        for d in range(dim):
            vector[d] = 0
        for first in range(0, used, _ROWS_PER_SUM):
            _add_rows(pointer(table), dim, advance(own_ids, first), min(used - first, _ROWS_PER_SUM), vector)
        divisor = _length(vector, dim) if normalizes else used
        if divisor > 0:
            scale = np.float32(1 / divisor)
            for d in range(dim):
                vector[d] *= scale
