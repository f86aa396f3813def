"""The hashed spellings of pooling by frequency. `wordvane.reference.hashed_spelling` is the plain form."""

import math
from typing import Any, NamedTuple

import numpy as np

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.vector import Pointer, pointer

_PIECE_BITS = 16  # of a hash, which choose one place and its sign


class Hashing(NamedTuple):
    """Which n-grams are features, and what their hashes are multiplied by."""

    min_n: int
    max_n: int
    multiplier: np.uint64


@kernel
def add_spellings(
    vectors: Any, hits: Any, codes: Any, sizes: Any, is_chinese: Any, lengths: Any, hashing: Hashing
) -> None:
    """Add to each word's vector its hashed spelling, scaled to a length.

    Args:
        vectors: Of shape (words, dim).
        hits: Scratch space of `dim` integers, all 0.
        codes: The code points of the words, each between "<" and ">".
        sizes: How many each word has, with those two.
        is_chinese: Whether each word's features are its characters.
        lengths: That of each word's spelling.
        hashing: The features of other words.
    """
    dim = vectors.shape[1]
    counts = pointer(hits)
    end = 0
    for word in range(len(vectors)):
        start = end
        end += sizes[word]
        if is_chinese[word]:
            for first in range(start + 1, end - 1):
                _count_feature(counts, np.uint64(codes[first]), dim, hashing)
        else:
            for first in range(start, end):
                value = np.uint64(0)
                stop = end if first == start else end - 1  # an ending is no feature, but a whole word is
                for n in range(1, min(hashing.max_n, stop - first) + 1):
                    value = value * hashing.multiplier + np.uint64(codes[first + n - 1])
                    if n >= hashing.min_n:
                        _count_feature(counts, value, dim, hashing)

        squares = 0
        for d in range(dim):
            squares += counts[d] * counts[d]
        scale = np.float32(lengths[word] / max(math.sqrt(squares), 1))  # whole numbers, so only zeros are shorter
        for d in range(dim):
            vectors[word, d] += scale * np.float32(counts[d])
            counts[d] = 0


@inline
def _count_feature(counts: Pointer, value: Any, dim: int, hashing: Hashing) -> None:
    """Scramble a feature's hash, and add +1 or -1 to the place that each piece of it chooses."""
    for _ in range(3):
        value *= hashing.multiplier
        value ^= value >> np.uint64(32)
    for shift in range(0, 64, _PIECE_BITS):
        piece = (np.int64(value) >> shift) & ((1 << _PIECE_BITS) - 1)
        cell = (piece * 2 * dim) >> _PIECE_BITS  # each place has a cell for +1, and then one for -1
        counts[cell >> 1] += 1 - 2 * (cell & 1)
