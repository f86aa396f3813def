"""Every random choice of a stretch of training, made before it, so that its rows can be fetched ahead.

A choice is a hash of a seed and a position. It does not depend on how the corpus is cut into stretches,
so windows run across the cuts.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.vector import Pointer, pointer

BOTH, FORWARD, BACKWARD = 0, 1, -1  # forward, words predict later ones, so a context lies before its centre
_LOW, _HALF = np.uint64(0xFFFFFFFF), np.uint64(32)


class Windows(NamedTuple):
    """The tokens that survive subsampling. Token i's context is words[starts[i]:stops[i]], less itself."""

    words: NDArray[np.int32]
    starts: NDArray[np.int32]
    stops: NDArray[np.int32]


@inline
def random_bits(seed: int, position: int) -> Any:
    """SplitMix64."""
    x = np.uint64(seed) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inline
def random_below(bits: Any, limit: int) -> Any:
    """A uniform integer in [0, limit), from the upper 32 bits."""
    return np.int64(((bits >> _HALF) * np.uint64(limit)) >> _HALF)


@inline
def survives(word: int, bits: Any, keep: Pointer, vocabulary: int) -> Any:
    return (word < vocabulary) & ((bits & _LOW) <= keep[min(word, vocabulary - 1)])


@inline
def _margin(ids: Any, position: int, direction: int, keep: Any, window: int, seed: int) -> tuple[int, int]:
    """Walk on until `window` tokens have survived or the unit ends. Gives the last one's place and their number."""
    edge, found = position - direction, 0
    while found < window and 0 <= position < len(ids) and ids[position] >= 0:
        if survives(ids[position], random_bits(seed, position), pointer(keep), len(keep)):
            edge, found = position, found + 1
        position += direction
    return edge, found


@kernel
def plan_windows(
    windows: Windows, ids: Any, start: int, stop: int, keep: Any, window: int, dynamic: bool, seed: int, flow: int
) -> tuple[int, int]:
    """Fill `windows` for ids[start:stop], and give the range of its centres; around them lies context only.

    Negative ids end a unit, and ids from len(keep) on are too rare. A word survives with chance (keep + 1) / 2^32.
    `windows` needs room for stop - start + 2 * window + 1 tokens.
    """
    tokens, chances, vocabulary = pointer(ids), pointer(keep), len(keep)
    words, starts, stops = pointer(windows.words), pointer(windows.starts), pointer(windows.stops)
    while start < stop and tokens[start] >= vocabulary:
        start += 1
    if start == stop:  # no centre here, so no reason to walk out along a run of rare words
        return 0, 0
    begin, before = _margin(ids, start - 1, -1, keep, window, seed)
    end, after = _margin(ids, stop, 1, keep, window, seed)
    count = unit_start = 0
    for position in range(begin, end + 2):
        word = tokens[position] if position <= end else -1
        if word < 0:
            for i in range(max(unit_start, count - window), count):
                stops[i] = min(stops[i], count)
            unit_start = count
            continue
        # A neighbour at distance k counts with chance (window - k + 1) / window, as in word2vec. There both sides
        # share a radius; here they have opposite ones, so that every window has window + 1 words and fills its tiles.
        bits = random_bits(seed, position)
        left = 1 + random_below(bits, window) if dynamic else window
        right = window + 1 - left if dynamic else window
        if flow != BOTH:
            left, right = (left, 0) if flow == FORWARD else (0, right)
        starts[count], stops[count] = max(unit_start, count - left), count + right + 1
        words[count] = min(word, vocabulary - 1)  # a dropped word may stay behind as padding, so it must have a row
        count += survives(word, bits, chances, vocabulary)
    return before, count - after


@kernel
def fill_alias_table(table: Any, shares: Any) -> None:
    """Walker's method, with `shares` of mean 1 (used up).

    A row (t, a, b) of the table yields a with chance t / 2^32, else b.
    """
    size, donor = len(shares), 0
    for i in range(size):
        table[i, 0], table[i, 1], table[i, 2] = 0, i, i
    for i in range(size):
        slot = i
        while shares[slot] < 1 and table[slot, 2] == slot:
            while donor < size and shares[donor] < 1:
                donor += 1
            if donor == size:  # only rounding is left
                return
            table[slot, 0], table[slot, 2] = int(shares[slot] * 2.0**32), donor
            shares[donor] -= 1 - shares[slot]
            slot = donor  # which may now be short itself


@kernel
def draw_noise(noise: Any, table: Any, seed: int) -> None:
    """Fill `noise` with draws from an alias table.

    Draw i takes its slot from the ith equal part of the table, and goes to a random place (Fisher and Yates).
    That is unbiased, and reads the table in order, where independent draws would each miss the cache.
    """
    slots, drawn, part = pointer(table), pointer(noise), len(table) / len(noise)
    for i in range(len(noise)):
        bits, more = random_bits(seed, 2 * i), random_bits(seed, 2 * i + 1)
        slot = min(int((i + np.int64(more & _LOW) / 2.0**32) * part), len(table) - 1)
        place = random_below(bits, i + 1)
        drawn[i] = drawn[place]
        drawn[place] = slots[3 * slot + 1 + ((bits & _LOW) >= slots[3 * slot])]  # a branch would be mispredicted


@kernel
def mark_accompanied(marks: Any, ids: Any, previous: int) -> int:
    """Of the words below len(marks), set marks[w, 0] if one follows w in a unit, and marks[w, 1] if one precedes it.

    `previous`, or -1, is the last such word so far.
    """
    for word in ids:
        if word < 0:
            previous = -1
        elif word < len(marks):
            if previous >= 0:
                marks[previous, 0] = marks[word, 1] = True
            previous = word
    return previous
