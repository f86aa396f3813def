"""From the bytes of a word in its brackets to the sum of its n-grams' rows, as fastText finds them.

A word goes through three passes: hashing, finding the rows, and adding them. Within a pass no load waits for another
n-gram's, so the processor fetches many at once.
"""

from typing import Any

import numpy as np

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import prefetch_row_to_read
from wordvane.kernels.vector import LINE, Pointer, advance, pointer

Array = Any

# A plain tuple, since Numba takes microseconds to find the type of a named one. It holds:
#   min_n, max_n   the lengths of the shortest and the longest n-grams, in characters
#   buckets        how many numbers they are hashed to
#   used_buckets   the buckets that have a row, in rising order
#   bucket_rows    the row of each of those; or of every bucket, with a negative number for none
#   table          the rows, without padding
#   seen_hashes    the hashes to look for, in rising order
Model = tuple[int, int, int, Array, Array, Array, Array]

_FNV_OFFSET_BASIS = 2166136261
_FNV_PRIME = 16777619
_MIN_FIRST_BYTE = -64  # as int8. The bytes below it, 10xxxxxx, continue a character in UTF-8


@inline
def _skip_character(text: Array, start: int, end: int) -> int:
    """Return where the character after the one at `start` begins."""
    start += 1
    while start < end and np.int8(text[start]) < _MIN_FIRST_BYTE:
        start += 1
    return start


@inline
def _hash_ngrams(text: Array, start: int, end: int, min_n: int, max_n: int, hashes: Pointer) -> int:
    """Write the hashes of the n-grams of text[start:end], by first character and then by length. Return how many."""
    count = 0
    first = start
    while first < end:
        state = np.uint32(_FNV_OFFSET_BASIS)
        length = 0
        place = first
        while place < end and length < max_n:
            stop = _skip_character(text, place, end)
            while place < stop:
                state = np.uint32((state ^ np.int8(text[place])) * _FNV_PRIME)  # fastText extends the byte's sign
                place += 1
            length += 1
            is_bracket = length == 1 and (first == start or place == end)
            if length >= min_n and not is_bracket:
                hashes[count] = np.int32(state)
                count += 1
        first = _skip_character(text, first, end)
    return count


@inline
def _search(known: Array, values: Pointer, count: int, places: Pointer) -> None:
    """Write for each value the place in `known` where it is, if it is there. `known` rises, and is not empty.

    The binary searches take their steps side by side, and without a branch.
    """
    sorted_values = pointer(known)
    for i in range(count):
        places[i] = 0
    remaining = len(known)
    while remaining > 1:
        half = remaining // 2
        for i in range(count):
            places[i] += half * (sorted_values[places[i] + half] <= values[i])
        remaining -= half


@inline
def _has_any(known: Array, values: Pointer, count: int, places: Pointer) -> bool:
    """Return whether any of the values is among `known`. Mostly the first is."""
    for i in range(count if len(known) else 0):
        _search(known, advance(values, i), 1, places)
        if known[places[0]] == values[i]:
            return True
    return False


@inline
def _find_rows(values: Pointer, count: int, buckets: int, used: Array, bucket_rows: Array, places: Pointer) -> int:
    """Replace the hashes in `values` by the rows of those that have one, and return how many those are."""
    for i in range(count):
        values[i] = np.uint32(values[i]) % np.uint32(buckets)
    found = 0
    if len(bucket_rows) == buckets:
        for i in range(count):
            values[found] = bucket_rows[values[i]]
            found += values[found] >= 0
    elif len(used):
        _search(used, values, count, places)
        for i in range(count):
            is_used = used[places[i]] == values[i]
            values[found] = bucket_rows[places[i]]
            found += is_used
    return found


@inline
def _sum_word(text: Array, start: int, end: int, scratch: Array, total: Pointer, model: Model) -> tuple[int, int, bool]:
    """Do as `sum_word` does, for the word in text[start:end]."""
    min_n, max_n, buckets, used_buckets, bucket_rows, table, seen_hashes = model
    dim = table.shape[1]
    values = pointer(scratch)  # the hashes, and later the rows
    places = advance(values, len(scratch) // 2)
    ngrams = _hash_ngrams(text, start, end, min_n, max_n, values)
    is_seen = _has_any(seen_hashes, values, ngrams, places)
    rows = _find_rows(values, ngrams, buckets, used_buckets, bucket_rows, places)

    for i in range(rows):
        prefetch_row_to_read(advance(pointer(table), values[i] * dim), dim + LINE - 1)
    for d in range(dim):
        total[d] = 0
    for i in range(rows):
        row = advance(pointer(table), values[i] * dim)
        for d in range(dim):
            total[d] += row[d]
    return rows, ngrams, is_seen


@kernel
def sum_word(text: bytes, scratch: Array, total: Array, model: Model) -> tuple[int, int, bool]:
    """Set `total` to the sum of the rows of one word's n-grams, added in their order.

    Args:
        text: The bytes of "<word>".
        scratch: Room for two int32 numbers for each n-gram.
        total: For the sum.
        model: How n-grams find their rows.

    Returns:
        How many of the n-grams have a row; how many there are; and whether any is among `seen_hashes`.
    """
    return _sum_word(text, 0, len(text), scratch, pointer(total), model)


@kernel
def sum_words(text: Array, lengths: Array, scratch: Array, totals: Array, counts: Array, model: Model) -> None:
    """Do as `sum_word` does for each word of "<first><second>...", which have so many characters.

    What that returns goes in the word's row of `counts`. `scratch` must serve the longest word.
    """
    end = 0
    for word in range(len(lengths)):
        start = end
        for _ in range(lengths[word]):
            end = _skip_character(text, end, len(text))
        total = advance(pointer(totals), word * totals.shape[1])
        rows, ngrams, is_seen = _sum_word(text, start, end, scratch, total, model)
        counts[word, 0] = rows
        counts[word, 1] = ngrams
        counts[word, 2] = is_seen
