"""Exact search for many queries: the matrix product and the choice of each query's k best, in one pass.

The queries lie in panels, of shape (dim, PANEL), so that a vector holds one coordinate of LANES queries. A tile is a
panel against HEIGHT candidates. Its scores are summed in registers, and compared there with each query's kth best so
far. Hardly any are higher, so the matrix of all scores is never written. The candidates are read where they lie.
"""

import math

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import aligned_zeros
from wordvane.kernels.vector import LANES, Code, Pointer, Value, advance, lowest_bit, operation, pointer

HEIGHT = 6  # candidates in a tile
_VECTORS = 4 if LANES == 16 else 2  # across a panel. A tile then fills 24 of AVX-512's registers, or 12 of AVX2's
PANEL = _VECTORS * LANES  # queries in a panel
_BLOCK_FLOATS = 64_000  # of the candidates that every panel meets before the next are read, so that they stay cached


def find_nearest(
    queries: NDArray[np.float32],
    candidates: NDArray[np.float32],
    k: int,
    *,
    scales: NDArray[np.float32],
    offsets: NDArray[np.float32],
    excluded_starts: NDArray[np.intp],
    excluded_rows: NDArray[np.intp],
    floor: float,
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return each query's k best candidates, where score = query · candidate × its scale + its offset.

    Args:
        queries: Of shape (queries, dim).
        candidates: Of shape (candidates, dim), contiguous and not empty.
        k: How many each query gets. Among equal scores, the earlier rows win.
        scales: One for each candidate.
        offsets: One for each candidate.
        excluded_starts: Query i must not get excluded_rows[excluded_starts[i] : excluded_starts[i + 1]].
        excluded_rows: In ascending order for each query.
        floor: A score must be above it.

    Returns:
        The rows and their scores, both of shape (queries, k) and in no order. An empty place has the floor's score.
    """
    count, dim = queries.shape
    panel_count = -(-count // PANEL)
    padded = np.zeros((panel_count * PANEL, dim), np.float32)
    padded[:count] = queries
    panels = aligned_zeros(panel_count * dim, PANEL).reshape(panel_count, dim, PANEL)
    panels[:] = padded.reshape(panel_count, PANEL, dim).transpose(0, 2, 1)

    cutoffs = np.full(panel_count * PANEL, np.inf, np.float32)  # no score beats that of the padding
    cutoffs[:count] = floor
    best_rows = np.zeros((count, k), np.intp)
    best_scores = np.full((count, k), floor, np.float32)
    next_excluded = excluded_starts[:-1].copy()
    tile_scores = aligned_zeros(HEIGHT, PANEL)
    tile_hits = np.zeros(1, np.int64)
    _search(
        panels,
        candidates,
        scales,
        offsets,
        (next_excluded, excluded_starts[1:], excluded_rows),
        (cutoffs, best_rows, best_scores),
        (tile_scores, tile_hits),
    )
    return best_rows, best_scores


@operation
def _score_tile(
    code: Code,
    scores: Value,
    hits: Value,
    panel: Value,
    candidates: Value,
    rows: Value,
    scales: Value,
    offsets: Value,
    cutoffs: Value,
    dim: Value,
) -> None:
    """Set scores[i, q] for candidate rows[i] and query q, and bit q of hits[0] if any is above the query's cutoff."""
    rows = code.unpack(rows)
    row_starts = [code.builder.mul(row, dim) for row in rows]
    sums = [code.splat(0.0)] * (HEIGHT * _VECTORS)
    with code.loop(dim, sums, step=1) as d:
        coordinates = code.builder.gep(panel, [code.builder.mul(d, d.type(PANEL))])  # of all the queries
        query_vectors = [code.load(coordinates, j * LANES) for j in range(_VECTORS)]
        for i, row_start in enumerate(row_starts):
            coordinate = code.splat(code.item(candidates, code.builder.add(row_start, d)))
            for j in range(_VECTORS):
                sums[i * _VECTORS + j] += coordinate * query_vectors[j]

    highest = [code.splat(-math.inf)] * _VECTORS
    for i, row in enumerate(rows):
        scale = code.splat(code.item(scales, row))
        offset = code.splat(code.item(offsets, row))
        for j in range(_VECTORS):
            score = sums[i * _VECTORS + j] * scale + offset
            code.store(scores, i * PANEL + j * LANES, score)
            highest[j] = code.maximum(score, highest[j])
    cutoff_vectors = [code.load(cutoffs, j * LANES) for j in range(_VECTORS)]
    code.builder.store(code.bits_above(highest, cutoff_vectors), hits)


@inline
def _tile_rows(first: int, last: int) -> tuple[int, ...]:
    """Return the HEIGHT rows from `first` on. The last candidate stands in for any that are beyond it."""
    return (
        first,
        min(first + 1, last),
        min(first + 2, last),
        min(first + 3, last),
        min(first + 4, last),
        min(first + 5, last),
    )


@inline
def _is_excluded(query: int, row: int, next_excluded: Pointer, ends: Pointer, excluded_rows: Pointer) -> bool:
    """Return whether the query must not get the row. Rows come in ascending order, so its list is walked only once."""
    place = next_excluded[query]
    while place < ends[query] and excluded_rows[place] < row:
        place += 1
    next_excluded[query] = place
    return bool(place < ends[query] and excluded_rows[place] == row)


@inline
def _replace_worst(rows: Pointer, scores: Pointer, k: int, row: int, score: float) -> None:
    """Put a candidate in the place of the worst in a binary heap of k, whose root is then the worst again.

    Of equal scores the later row is the worse, and the newcomer is the latest of all.
    """
    place = 0
    while 2 * place + 1 < k:
        left = 2 * place + 1
        right = min(left + 1, k - 1)
        is_tie = scores[right] == scores[left]
        right_is_worse = (scores[right] < scores[left]) | (is_tie & (rows[right] > rows[left]))
        child = left + right_is_worse
        if scores[child] >= score:
            break
        rows[place] = rows[child]
        scores[place] = scores[child]
        place = child
    rows[place] = row
    scores[place] = score


@kernel
def _search(
    panels: NDArray[np.float32],
    candidates: NDArray[np.float32],
    scales: NDArray[np.float32],
    offsets: NDArray[np.float32],
    exclusions: tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]],
    best: tuple[NDArray[np.float32], NDArray[np.intp], NDArray[np.float32]],
    scratch: tuple[NDArray[np.float32], NDArray[np.int64]],
) -> None:
    """Fill each query's heap with its best candidates. `find_nearest` describes and prepares the arguments."""
    next_excluded, excluded_ends, excluded_rows = exclusions
    cutoffs, best_rows, best_scores = best
    tile_scores, tile_hits = scratch
    count, dim = candidates.shape
    k = best_rows.shape[1]
    block_size = HEIGHT * (1 + _BLOCK_FLOATS // (HEIGHT * dim))

    for block_start in range(0, count, block_size):
        for panel in range(len(panels)):
            first_query = panel * PANEL
            for first_row in range(block_start, min(block_start + block_size, count), HEIGHT):
                _score_tile(
                    pointer(tile_scores),
                    pointer(tile_hits),
                    advance(pointer(panels), first_query * dim),
                    pointer(candidates),
                    _tile_rows(first_row, count - 1),
                    pointer(scales),
                    pointer(offsets),
                    advance(pointer(cutoffs), first_query),
                    dim,
                )
                hits = tile_hits[0]
                while hits:
                    lane = lowest_bit(hits)
                    hits &= hits - 1
                    query = first_query + lane
                    for row in range(first_row, min(first_row + HEIGHT, count)):
                        score = tile_scores[row - first_row, lane]
                        if not score > cutoffs[query]:
                            continue
                        if _is_excluded(
                            query, row, pointer(next_excluded), pointer(excluded_ends), pointer(excluded_rows)
                        ):
                            continue
                        heap_rows = advance(pointer(best_rows), query * k)
                        heap_scores = advance(pointer(best_scores), query * k)
                        _replace_worst(heap_rows, heap_scores, k, row, score)
                        cutoffs[query] = heap_scores[0]
