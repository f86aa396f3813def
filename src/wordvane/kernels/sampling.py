"""The random choices of a chunk of training: subsampling, the windows' radii, and the negatives.

They are all made before the chunk is trained, so that its rows can be prefetched. A choice is a hash of a seed and a
position. It does not depend on how the corpus is cut into chunks, so windows run across the cuts.

The probabilities come from the caller. `reference.keep_probabilities` and `reference.noise_probabilities` have their
formulas.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.vector import Pointer, pointer

# The directions in which words predict. The context predicts the centre.
BOTH = 0
FORWARD = 1  # words predict later ones, so a context lies before its centre
BACKWARD = -1  # words predict earlier ones, so a context lies after its centre

# One hash serves two choices: one takes its lower half, and the other its upper half.
_LOWER_HALF = np.uint64(0xFFFFFFFF)
_HALF_BITS = np.uint64(32)

# The columns of an alias table.
_THRESHOLD = 0
_OWN_WORD = 1
_ALIAS = 2
_ALIAS_COLUMNS = 3


class Windows(NamedTuple):
    """The tokens that survive subsampling. Token i's context is words[starts[i]:stops[i]], without itself."""

    words: NDArray[np.int32]
    starts: NDArray[np.int32]
    stops: NDArray[np.int32]


@inline
def random_bits(seed: int, position: int) -> Any:
    """Return 64 random bits: the output at this position of the generator SplitMix64 (Steele, Lea and Flood 2014)."""
    x = np.uint64(seed) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inline
def random_below(bits: Any, limit: int) -> Any:
    """Return a uniform integer from 0 up to `limit`, made of the upper half of the random bits."""
    return np.int64(((bits >> _HALF_BITS) * np.uint64(limit)) >> _HALF_BITS)


@inline
def survives(word: int, bits: Any, keep: Pointer, vocabulary: int) -> Any:
    """Return whether a token is in the vocabulary and survives subsampling, by the lower half of the random bits.

    Word w survives with the probability (keep[w] + 1) / 2³².
    """
    return (word < vocabulary) & ((bits & _LOWER_HALF) <= keep[min(word, vocabulary - 1)])


@inline
def _find_margin(ids: Any, position: int, step: int, keep: Any, window: int, seed: int) -> tuple[int, int]:
    """Walk from `position` in steps of ±1, until `window` tokens have survived or the unit ends.

    Returns the position of the last one that survived, and their number.
    """
    last_survivor = position - step
    survivors = 0
    while survivors < window and 0 <= position < len(ids) and ids[position] >= 0:
        if survives(ids[position], random_bits(seed, position), pointer(keep), len(keep)):
            last_survivor = position
            survivors += 1
        position += step
    return last_survivor, survivors


@kernel
def plan_windows(
    windows: Windows, ids: Any, start: int, stop: int, keep: Any, window: int, dynamic: bool, seed: int, direction: int
) -> tuple[int, int]:
    """Subsample ids[start:stop] into `windows`, and return the range of the tokens there that are centres.

    Around that range lie tokens from beyond the chunk, which are context only. Negative ids end a unit, and ids from
    len(keep) on are too rare to train. `windows` needs room for stop - start + 2 * window + 1 tokens.

    In a `dynamic` window, a neighbour at distance k counts with the probability (window - k + 1) / window, as in
    word2vec. There, both sides have the same random radius. Here the two radii add up to window + 1, so that every
    window has that many words and fills its tiles.
    """
    tokens = pointer(ids)
    thresholds = pointer(keep)
    vocabulary = len(keep)
    words = pointer(windows.words)
    starts = pointer(windows.starts)
    stops = pointer(windows.stops)

    while start < stop and tokens[start] >= vocabulary:
        start += 1
    if start == stop:  # there is no centre, and so no reason to walk out along a run of rare words
        return 0, 0
    first_position, tokens_before = _find_margin(ids, start - 1, -1, keep, window, seed)
    last_position, tokens_after = _find_margin(ids, stop, 1, keep, window, seed)

    count = 0  # tokens that have survived
    unit_start = 0
    for position in range(first_position, last_position + 2):
        word = tokens[position] if position <= last_position else -1  # one more turn, to end the last unit
        if word < 0:
            for i in range(max(unit_start, count - window), count):
                stops[i] = min(stops[i], count)
            unit_start = count
            continue

        bits = random_bits(seed, position)
        left = 1 + random_below(bits, window) if dynamic else window
        right = window + 1 - left if dynamic else window
        if direction == FORWARD:
            right = 0
        elif direction == BACKWARD:
            left = 0

        # Every token is written, and one that is dropped is overwritten by the next.
        starts[count] = max(unit_start, count - left)
        stops[count] = count + right + 1
        words[count] = min(word, vocabulary - 1)  # the last may stay behind as padding, so it must have a row
        count += survives(word, bits, thresholds, vocabulary)
    return tokens_before, count - tokens_after


@kernel
def fill_alias_table(table: Any, weights: Any) -> None:
    """Fill a table of (words, 3) from which a word is drawn in constant time, by the alias method (Walker 1977).

    A draw picks a row (threshold, own word, alias) uniformly. It yields the own word with the probability
    threshold / 2³², and else the alias. So a word whose weight is under 1 has the rest of its row filled by a donor,
    whose weight is over 1. The weights must have the mean 1, and are overwritten.
    """
    size = len(weights)
    for i in range(size):
        table[i, _THRESHOLD] = 0
        table[i, _OWN_WORD] = i
        table[i, _ALIAS] = i

    donor = 0
    for i in range(size):
        row = i
        while weights[row] < 1 and table[row, _ALIAS] == row:
            while donor < size and weights[donor] < 1:
                donor += 1
            if donor == size:  # only rounding errors are left
                return
            table[row, _THRESHOLD] = int(weights[row] * 2.0**32)
            table[row, _ALIAS] = donor
            weights[donor] -= 1 - weights[row]
            row = donor  # which may now be under 1 itself


@kernel
def draw_noise(noise: Any, table: Any, seed: int) -> None:
    """Fill `noise` with draws from an alias table.

    The draws are stratified: draw i picks its row in the ith equal part of the table, and then goes to a random place
    by the shuffle of Fisher and Yates. That is unbiased and reads the table in order, whereas independent draws would
    each miss the cache.
    """
    entries = pointer(table)
    draws = pointer(noise)
    rows_per_draw = len(table) / len(noise)
    for i in range(len(noise)):
        bits = random_bits(seed, 2 * i)
        fraction = np.int64(random_bits(seed, 2 * i + 1) & _LOWER_HALF) / 2.0**32
        row = min(int((i + fraction) * rows_per_draw), len(table) - 1)

        place = random_below(bits, i + 1)
        draws[i] = draws[place]
        takes_alias = (bits & _LOWER_HALF) >= entries[_ALIAS_COLUMNS * row + _THRESHOLD]
        draws[place] = entries[_ALIAS_COLUMNS * row + _OWN_WORD + takes_alias]


@kernel
def mark_words_with_neighbours(marks: Any, ids: Any, previous: int) -> int:
    """Mark the words that have a neighbour in some unit. Only words below len(marks) count, on either side.

    marks[w, 0] is set if a word follows w, and marks[w, 1] if one precedes it. `previous` is the last word of the
    unit so far, or -1. It is returned for the next call.
    """
    for word in ids:
        if word < 0:
            previous = -1
        elif word < len(marks):
            if previous >= 0:
                marks[previous, 0] = True
                marks[word, 1] = True
            previous = word
    return previous
