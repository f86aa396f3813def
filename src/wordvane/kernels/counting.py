"""Counting pairs of words, a row of the matrix at a time.

A word's places in the text are looked up, and its neighbours added into one dense row that stays in the cache.
Amounts are integers, so sums do not depend on their order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.sampling import random_bits, survives
from wordvane.kernels.vector import Pointer, advance, lowest_bit, pointer, prefetch

CELL = np.dtype([("key", np.int64), ("amount", np.int64)])  # key = row << 32 | column
_AHEAD = 8  # places between fetching a window and counting it


class Chunk(NamedTuple):
    """Word w occurs in `tokens` at places[starts[w]:starts[w + 1]].

    -1 ends a unit, and stands at both ends. Tokens before `fresh` repeat the end of the last chunk.
    """

    tokens: NDArray[np.int32]
    places: NDArray[np.int32]
    starts: NDArray[np.int32]
    fresh: int


class Row(NamedTuple):
    """A dense row, the columns that are in use, and two levels of bits to put those in order. All start as zeros."""

    amounts: NDArray[np.int64]
    columns: NDArray[np.int32]
    bits: NDArray[np.int64]
    coarse_bits: NDArray[np.int64]


def allocate_chunk(tokens: int, words: int, window: int) -> Chunk:
    size = tokens + window + 2
    chunk = Chunk(
        np.empty(size, np.int32), np.zeros(size + _AHEAD, np.int32), np.empty(words + 2, np.int32), window + 1
    )
    chunk.tokens[: chunk.fresh] = -1
    return chunk


def allocate_row(words: int) -> Row:
    amounts, bits, coarse_bits = (np.zeros((words >> shift) + 1, np.int64) for shift in (0, 6, 12))
    return Row(amounts, np.zeros(words + 1, np.int32), bits, coarse_bits)


@kernel
def fill_chunk(chunk: Chunk, ids: Any, start: int, stop: int, keep: Any, seed: int) -> None:
    """Take the tokens of ids[start:stop] that survive, as in `plan_windows`, and index them.

    After the first call, the last tokens of the one before are moved to the front; starts[-1] remembers their end.
    """
    tokens, places, starts = pointer(chunk.tokens), pointer(chunk.places), pointer(chunk.starts)
    source, chances, words, size = pointer(ids), pointer(keep), len(keep), chunk.fresh
    if start:
        end = starts[words + 1]
        for i in range(1, chunk.fresh):
            tokens[i] = tokens[end - chunk.fresh + i]
    for position in range(start, stop):
        word = tokens[size] = max(source[position], -1)
        size += word < 0 or survives(word, random_bits(seed, position), chances, words)
    tokens[size] = -1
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


@inline
def _add_side(near: Pointer, step: int, first: int, weights: Any, last_column: int, row: Row, used: int) -> int:
    """Add the neighbours near[step * distance], from distance `first` on. No branch depends on which word it is."""
    amounts, columns = pointer(row.amounts), pointer(row.columns)
    for distance in range(1, len(weights)):
        column = near[step * distance]
        if column < 0:
            break
        wanted, before = (column <= last_column) & (distance >= first), amounts[column]
        amounts[column] = before + pointer(weights)[distance] * wanted
        columns[used] = column
        used += wanted & (before == 0)
    return used


@inline
def _empty_row(row: Row, used: int, word: int, cells: Any, size: int) -> int:
    amounts, columns = pointer(row.amounts), pointer(row.columns)
    bits, coarse_bits = pointer(row.bits), pointer(row.coarse_bits)
    for i in range(used):
        bits[columns[i] >> 6] |= 1 << (columns[i] & 63)
        coarse_bits[columns[i] >> 12] |= 1 << (columns[i] >> 6 & 63)
    for coarse in range(len(row.coarse_bits) if used else 0):
        groups, coarse_bits[coarse] = coarse_bits[coarse], 0
        while groups:
            group, groups = coarse << 6 | lowest_bit(groups), groups & groups - 1
            members, bits[group] = bits[group], 0
            while members:
                column, members = group << 6 | lowest_bit(members), members & members - 1
                cells[size].key, cells[size].amount = word << 32 | column, amounts[column]
                amounts[column], size = 0, size + 1
    return size


@kernel
def count_rows(cells: Any, first: int, last: int, chunk: Chunk, weights: Any, triangle: bool, row: Row) -> int:
    """Write the cells of rows first to last in order, and give their number.

    A neighbour at distance d adds weights[d]. With `triangle`, only columns up to the row's own are kept.
    """
    tokens, places, starts = pointer(chunk.tokens), pointer(chunk.places), pointer(chunk.starts)
    size, reach = 0, min(len(weights) - 1, 15)
    for word in range(first, last):
        used, last_column = 0, word if triangle else len(row.amounts)
        for i in range(starts[word], starts[word + 1]):
            prefetch(advance(tokens, places[i + _AHEAD] - reach))
            prefetch(advance(tokens, places[i + _AHEAD] + reach))
            near, to_fresh = advance(tokens, places[i]), chunk.fresh - places[i]
            # A pair belongs to the chunk in which its later token is fresh.
            if to_fresh <= 0:
                used = _add_side(near, -1, 1, weights, last_column, row, used)
                used = _add_side(near, 1, 1, weights, last_column, row, used)
            else:
                used = _add_side(near, 1, to_fresh, weights, last_column, row, used)
        size = _empty_row(row, used, word, cells, size)
    return size


@kernel
def merge_cells(merged: Any, a: Any, b: Any) -> int:
    """Add two ordered lists of cells, and give the length of the result."""
    i = j = size = 0
    while i < len(a) and j < len(b):
        key = min(a[i].key, b[j].key)
        from_a, from_b = a[i].key == key, b[j].key == key
        merged[size].key, merged[size].amount = key, a[i].amount * from_a + b[j].amount * from_b
        i, j, size = i + from_a, j + from_b, size + 1
    for rest, start in ((a, i), (b, j)):
        for k in range(start, len(rest)):
            merged[size].key, merged[size].amount = rest[k].key, rest[k].amount
            size += 1
    return size
