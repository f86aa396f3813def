"""The weighted mean of each text's vectors. The texts come as ids and marks, with DOCUMENT_END after each.

A token's *entry* says where its vector is and what it weighs. Most vectors are read from the model's own table, whose
rows are not padded. So a row's last SIMD vector starts early, and overlaps the one before it; the sum keeps them apart.
"""

from typing import Any

import numpy as np

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION
from wordvane.kernels.tiles import prefetch_row_to_read
from wordvane.kernels.vector import LANES, LINE, Code, Pointer, Value, advance, operation, pointer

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

_AHEAD = 16  # tokens between prefetching a vector and adding it
_BLOCK = 512  # tokens whose sum is kept in float32. Those sums are added up in float64


@kernel
def average_texts(
    means: Any, tallies: Any, total: Any, long_total: Any, ids: Any, entries: Any, vectors: Any, extra_vectors: Any
) -> None:
    """Write each text's Σ scale · vector / Σ weight, or zeros if its weights are all 0.

    Args:
        means: The result, of shape (texts, dim).
        tallies: Another, of shape (texts, 4): the sums of `weight`, `is_token`, `is_known` and `has_vector`.
        total: Scratch space of zeros, for `dim` floats rounded up to whole cache lines.
        long_total: The same in float64.
        ids: The texts.
        entries: That of an id is at FIRST_ENTRY + id.
        vectors: The model's.
        extra_vectors: Those of tokens that have none there.
    """
    dim = means.shape[1]
    sums = pointer(total)
    tokens = pointer(ids)
    position = 0
    for text in range(len(means)):
        weight = 0.0
        count = 0
        known = 0
        with_vector = 0
        start = position
        while tokens[position] != DOCUMENT_END:
            later = entries[np.uint32(FIRST_ENTRY + tokens[min(position + _AHEAD, len(ids) - 1)])]
            prefetch_row_to_read(_vector_of(later.row, vectors, extra_vectors), dim + LINE - 1)
            entry = entries[np.uint32(FIRST_ENTRY + tokens[position])]
            _add_scaled(sums, _vector_of(entry.row, vectors, extra_vectors), entry.scale, dim)
            weight += entry.weight
            count += entry.is_token
            known += entry.is_known
            with_vector += entry.has_vector
            position += 1
            if (position - start) & (_BLOCK - 1) == 0:
                for d in range(len(total)):
                    long_total[d] += total[d]
                    total[d] = 0
        if position - start >= _BLOCK:
            for d in range(len(total)):
                total[d] += long_total[d]
                long_total[d] = 0
        position += 1

        _move_mean(advance(pointer(means), text * dim), sums, weight if weight > 0 else np.inf, dim)
        tallies[text, 0] = weight
        tallies[text, 1] = count
        tallies[text, 2] = known
        tallies[text, 3] = with_vector


@inline
def _vector_of(row: int, vectors: Any, extra_vectors: Any) -> Pointer:
    """Return the address of a row of the two tables, taken as one."""
    is_extra = row >= len(vectors)
    table = pointer(extra_vectors) if is_extra else pointer(vectors)
    return advance(table, (row - is_extra * len(vectors)) * vectors.shape[1])


@inline
def _add_scaled(total: Pointer, vector: Pointer, scale: float, dim: int) -> None:
    """Do total += scale · vector."""
    if dim < LANES:
        for d in range(dim):
            total[d] += scale * vector[d]
        return
    d = 0
    while d < dim:
        _add_lanes(advance(total, d), advance(vector, min(d, dim - LANES)), scale)
        d += LANES


@inline
def _move_mean(mean: Pointer, total: Pointer, weight: float, dim: int) -> None:
    """Set mean = total / weight, and then total = 0."""
    if dim < LANES:
        for d in range(dim):
            mean[d] = total[d] / weight
            total[d] = 0
        return
    for d in range(0, dim, LANES):
        _move_lanes(advance(mean, min(d, dim - LANES)), advance(total, d), weight)


@operation
def _add_lanes(code: Code, total: Value, source: Value, scale: Value) -> None:
    """Do total += scale · source, for one SIMD vector."""
    code.store(total, 0, code.load(total, 0) + code.splat(scale) * code.load(source, 0))


@operation
def _move_lanes(code: Code, mean: Value, total: Value, weight: Value) -> None:
    """Set mean = total / weight, and then total = 0, for one SIMD vector."""
    code.store(mean, 0, code.load(total, 0) / code.splat(weight))
    code.store(total, 0, code.splat(0.0))
