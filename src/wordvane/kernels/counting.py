"""Counting pairs of words, one row of the matrix at a time. `reference.cooccurrence_counts` is the textbook form.

That form walks through the text, and so jumps all over the matrix. Here a chunk of text is indexed first. Then each
word's places are looked up, and its neighbours are added into one dense row, which stays in the cache. So there is no
hash table and no sort. Amounts are integers, so their sums do not depend on the order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.sampling import random_bits, survives
from wordvane.kernels.vector import Pointer, advance, lowest_bit, pointer, prefetch

CELL = np.dtype([("key", np.int64), ("amount", np.int64)])  # key = row << 32 | column
_AHEAD = 8  # places between prefetching a window and counting it
_MAX_PREFETCH_REACH = 15  # tokens on each side of a place; 16 fill a cache line


class IndexedChunk(NamedTuple):
    """Some of the corpus, with an index: word w occurs in `tokens` at places[starts[w]:starts[w + 1]]."""

    tokens: NDArray[np.int32]  # -1 ends a unit, and stands at both ends
    places: NDArray[np.int32]
    starts: NDArray[np.int32]  # one more item at the end holds the number of tokens
    fresh: int  # tokens before this place repeat the end of the chunk before


class DenseRow(NamedTuple):
    """One row of the matrix, while it is counted. Between rows, all but `columns` are zeros."""

    amounts: NDArray[np.int64]
    columns: NDArray[np.int32]  # those that are in use, in the order in which they were met
    bits: NDArray[np.int64]  # a bit for each column, to put those in order
    coarse_bits: NDArray[np.int64]  # a bit for each item of `bits`, to skip the empty ones


def allocate_chunk(tokens: int, words: int, window: int) -> IndexedChunk:
    """Return an empty chunk with room for so many fresh tokens."""
    size = tokens + window + 2
    chunk = IndexedChunk(
        tokens=np.empty(size, np.int32),
        places=np.zeros(size + _AHEAD, np.int32),
        starts=np.empty(words + 2, np.int32),
        fresh=window + 1,
    )
    chunk.tokens[: chunk.fresh] = -1
    return chunk


def allocate_row(words: int) -> DenseRow:
    """Return one thread's scratch space for `count_rows`."""
    return DenseRow(
        amounts=np.zeros(words + 1, np.int64),
        columns=np.zeros(words + 1, np.int32),
        bits=np.zeros(words // 64 + 1, np.int64),
        coarse_bits=np.zeros(words // 64**2 + 1, np.int64),
    )


@kernel
def fill_chunk(chunk: IndexedChunk, ids: Any, start: int, stop: int, keep: Any, seed: int) -> None:
    """Fill the chunk with the tokens of ids[start:stop] that survive subsampling as in `plan_windows`, and index them.

    Unless `start` is 0, the chunk must hold the text just before. Its last tokens then move to the front.
    """
    tokens = pointer(chunk.tokens)
    places = pointer(chunk.places)
    starts = pointer(chunk.starts)
    source = pointer(ids)
    thresholds = pointer(keep)
    words = len(keep)

    if start:
        previous_size = starts[words + 1]
        for i in range(1, chunk.fresh):
            tokens[i] = tokens[previous_size - chunk.fresh + i]

    size = chunk.fresh
    for position in range(start, stop):  # every token is written, and one that is dropped is overwritten by the next
        word = max(source[position], -1)
        tokens[size] = word
        size += word < 0 or survives(word, random_bits(seed, position), thresholds, words)
    tokens[size] = -1

    # A counting sort of the places by word: count, sum up to each word's end, and fill in from the back.
    for word in range(words + 1):
        starts[word] = 0
    for i in range(size):
        if tokens[i] >= 0:
            starts[tokens[i]] += 1
    for word in range(words):
        starts[word + 1] += starts[word]
    for i in range(size - 1, 0, -1):
        if tokens[i] >= 0:
            starts[tokens[i]] -= 1
            places[starts[tokens[i]]] = i
    starts[words + 1] = size


@kernel
def count_rows(
    cells: Any, first: int, last: int, chunk: IndexedChunk, weights: Any, triangle: bool, row: DenseRow
) -> int:
    """Write the chunk's cells in the rows from `first` up to `last`, in order, and return how many they are.

    A neighbour at distance d adds weights[d]. With `triangle`, only the columns up to the row's own are kept.
    """
    tokens = pointer(chunk.tokens)
    places = pointer(chunk.places)
    starts = pointer(chunk.starts)
    reach = min(len(weights) - 1, _MAX_PREFETCH_REACH)
    size = 0
    for word in range(first, last):
        used = 0  # columns of this row
        last_column = word if triangle else len(row.amounts)
        for i in range(starts[word], starts[word + 1]):
            prefetch(advance(tokens, places[i + _AHEAD] - reach))
            prefetch(advance(tokens, places[i + _AHEAD] + reach))
            centre = advance(tokens, places[i])
            # A pair belongs to the chunk in which its later token is fresh.
            distance_to_fresh = chunk.fresh - places[i]
            if distance_to_fresh <= 0:
                used = _add_neighbours(centre, -1, 1, weights, last_column, row, used)
                used = _add_neighbours(centre, 1, 1, weights, last_column, row, used)
            else:
                used = _add_neighbours(centre, 1, distance_to_fresh, weights, last_column, row, used)
        size = _flush_row(row, used, word, cells, size)
    return size


@inline
def _add_neighbours(
    centre: Pointer, side: int, min_distance: int, weights: Any, last_column: int, row: DenseRow, used: int
) -> int:
    """Add to the row the neighbours on one side of a token, -1 or 1, and return how many columns are in use now.

    No branch depends on which word a neighbour is.
    """
    amounts = pointer(row.amounts)
    columns = pointer(row.columns)
    for distance in range(1, len(weights)):
        column = centre[side * distance]
        if column < 0:
            break
        is_wanted = (column <= last_column) & (distance >= min_distance)
        old_amount = amounts[column]
        amounts[column] = old_amount + pointer(weights)[distance] * is_wanted
        columns[used] = column
        used += is_wanted & (old_amount == 0)
    return used


@inline
def _flush_row(row: DenseRow, used: int, word: int, cells: Any, size: int) -> int:
    """Append the row's cells to cells[:size] in rising order, clear the row, and return the new size."""
    amounts = pointer(row.amounts)
    columns = pointer(row.columns)
    bits = pointer(row.bits)
    coarse_bits = pointer(row.coarse_bits)
    for i in range(used):
        bits[columns[i] >> 6] |= 1 << (columns[i] & 63)
        coarse_bits[columns[i] >> 12] |= 1 << ((columns[i] >> 6) & 63)

    for coarse in range(len(row.coarse_bits) if used else 0):
        groups = coarse_bits[coarse]  # of 64 columns
        coarse_bits[coarse] = 0
        while groups:
            group = (coarse << 6) | lowest_bit(groups)
            groups &= groups - 1  # clears the lowest bit
            members = bits[group]
            bits[group] = 0
            while members:
                column = (group << 6) | lowest_bit(members)
                members &= members - 1
                cell = cells[size]
                cell.amount = amounts[column]
                cell.key = (word << 32) | column
                amounts[column] = 0
                size += 1
    return size


@kernel
def merge_cells(merged: Any, a: Any, b: Any) -> int:
    """Write the sum of two lists of cells with rising keys to `merged`, and return its length."""
    i = 0
    j = 0
    size = 0
    while i < len(a) and j < len(b):
        key = min(a[i].key, b[j].key)
        is_in_a = a[i].key == key
        is_in_b = b[j].key == key
        amount = a[i].amount * is_in_a + b[j].amount * is_in_b
        merged[size].key = key
        merged[size].amount = amount
        i += is_in_a
        j += is_in_b
        size += 1

    for rest, start in ((a, i), (b, j)):  # one of them is used up
        for k in range(start, len(rest)):
            key = rest[k].key
            amount = rest[k].amount
            merged[size].key = key
            merged[size].amount = amount
            size += 1
    return size
