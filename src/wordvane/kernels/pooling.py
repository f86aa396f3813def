"""The weighted mean of each text's vectors. The texts come as ids and marks, with DOCUMENT_END after each.

A token's *entry* says where its vector is and what it weighs. Most vectors are read from the model's own table, whose
rows are not padded. So a row's last SIMD vector starts early, and overlaps the one before it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION
from wordvane.kernels.vector import LANES, Code, Pointer, Value, advance, operation, pointer

ENTRY = np.dtype(
    [
        ("row", np.int32),  # of the model's vectors, or beyond those, of the extra ones
        ("scale", np.float32),  # by which the vector is multiplied
        ("weight", np.float32),  # which is added to the divisor
        ("is_token", np.uint8),
        ("is_known", np.uint8),
        ("has_vector", np.uint8),
    ],
    align=True,
)
FIRST_ENTRY = -PUNCTUATION  # that of id 0. Those before it are the marks', and hold zeros

AHEAD = 12  # tokens between prefetching a vector and adding it
_BLOCK = 512  # tokens whose sum is kept in float32. Those sums are added up in float64
_REGISTERS = 8  # that hold a sum


class Terms(NamedTuple):
    """Scratch space for the terms of the texts' sums, which lie end to end."""

    rows: NDArray[np.int32]  # room for each id, and AHEAD more
    scales: NDArray[np.float32]  # likewise
    ends: NDArray[np.int64]  # of each text's
    long_total: NDArray[np.float64]  # (dim,)


@kernel
def average_texts(
    means: Any, tallies: Any, terms: Terms, ids: Any, entries: Any, vectors: Any, extra_vectors: Any
) -> None:
    """Write each text's Σ scale · vector / Σ weight, or zeros if it has no vectors.

    Args:
        means: The result, of shape (texts, dim).
        tallies: Another, of shape (texts, 4): the sums of `weight`, `is_token`, `is_known` and `has_vector`.
        terms: Scratch space.
        ids: The texts.
        entries: That of an id is at FIRST_ENTRY + id.
        vectors: The model's.
        extra_vectors: Those of tokens that have none there.
    """
    _list_terms(tallies, terms, pointer(ids), entries)
    dim = means.shape[1]
    start = 0
    for text in range(len(means)):
        mean = advance(pointer(means), text * dim)
        stop = terms.ends[text]
        divisor = tallies[text, 0] if tallies[text, 0] > 0 else np.inf
        if start < stop <= start + _BLOCK:
            _sum_terms(mean, divisor, terms, start, stop, vectors, extra_vectors)
        else:
            for d in range(dim):
                terms.long_total[d] = 0
            for block in range(start, stop, _BLOCK):
                _sum_terms(mean, divisor, terms, block, min(block + _BLOCK, stop), vectors, extra_vectors)
                for d in range(dim):
                    terms.long_total[d] += mean[d]
            for d in range(dim):
                mean[d] = terms.long_total[d]
        start = stop


@inline
def _list_terms(tallies: Any, terms: Terms, ids: Pointer, entries: Any) -> None:
    """Write the tallies, and the terms of the tokens that add anything."""
    rows = pointer(terms.rows)
    scales = pointer(terms.scales)
    position = 0
    written = 0
    for text in range(len(tallies)):
        weight = 0.0
        count = 0
        known = 0
        with_vector = 0
        while ids[position] != DOCUMENT_END:
            entry = entries[np.uint32(FIRST_ENTRY + ids[position])]
            rows[written] = entry.row
            scales[written] = entry.scale
            written += entry.scale != 0
            weight += entry.weight
            count += entry.is_token
            known += entry.is_known
            with_vector += entry.has_vector
            position += 1
        position += 1
        terms.ends[text] = written
        tallies[text, 0] = weight
        tallies[text, 1] = count
        tallies[text, 2] = known
        tallies[text, 3] = with_vector
    for i in range(written, written + AHEAD):
        rows[i] = 0


@inline
def _sum_terms(
    total: Pointer, divisor: float, terms: Terms, start: int, stop: int, vectors: Any, extra_vectors: Any
) -> None:
    """Set total = Σ scale · vector / divisor, over one term or more."""
    words, dim = vectors.shape
    rows = advance(pointer(terms.rows), start)
    scales = advance(pointer(terms.scales), start)
    if dim >= LANES:
        tables = (pointer(vectors), advance(pointer(extra_vectors), -words * dim))
        for first in range(0, dim, _REGISTERS * LANES):
            _sum_columns(total, divisor, rows, scales, stop - start, tables, words, dim, first)
        return
    for d in range(dim):
        column_sum = np.float32(0)
        for i in range(stop - start):
            column_sum += scales[i] * (vectors[rows[i], d] if rows[i] < words else extra_vectors[rows[i] - words, d])
        total[d] = column_sum / divisor


@operation
def _sum_columns(
    code: Code,
    total: Value,
    divisor: Value,
    rows: Value,
    scales: Value,
    count: Value,
    tables: Value,
    words: Value,
    dim: Value,
    first: Value,
) -> None:
    """Do as `_sum_terms` does, in as many columns from `first` as the registers hold.

    A row below `words` is in the first of the two tables, and any other in the second.
    """
    builder = code.builder
    integer = dim.type
    last = builder.sub(dim, integer(LANES))
    columns = [builder.add(first, integer(i * LANES)) for i in range(_REGISTERS)]
    columns = [builder.select(builder.icmp_signed("<", column, last), column, last) for column in columns]

    def vector_of(term: Value) -> Value:
        row = builder.sext(code.item(rows, term), integer)
        table = builder.select(builder.icmp_signed("<", row, words), *code.unpack(tables))
        return builder.gep(table, [builder.mul(row, dim)])

    sums = [code.splat(0.0) for _ in columns]
    with code.loop(count, sums, step=1) as term:
        vector = vector_of(term)
        later_vector = vector_of(builder.add(term, integer(AHEAD)))
        scale = code.splat(code.item(scales, term))
        for i, column in enumerate(columns):
            code.prefetch(later_vector, column, for_writing=False)
            sums[i] += scale * code.load(vector, column)
    for column, column_sums in zip(columns, sums, strict=True):
        code.store(total, column, column_sums / code.splat(divisor))
