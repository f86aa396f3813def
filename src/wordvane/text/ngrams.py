"""Counting the short strings of Chinese characters in a text, and how much their neighbours vary."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.text.code_points import Codes, to_text

Keys = NDArray[np.int64]
Counts = NDArray[np.int64]

MAX_LENGTH = 4  # of the n-grams whose neighbours are known; one more character fits in a key

_BITS = 12  # for each character of a key, which holds its rank by frequency
_GAP = 0  # the rank of what is not Chinese, and of the characters beyond the 4,095 commonest, which occur a few times
_LAST = (1 << _BITS) - 1
_FILTER_BITS = 20
_FUNCTION_CHARACTERS = 20  # so many of the commonest are mostly words by themselves, such as 的, 了 and 曰


class Neighbours(NamedTuple):
    """Two signs, for each of some n-grams, that a word ends on one side of it."""

    entropy: NDArray[np.floating]  # of the character there, in nats. Each gap counts as a character like no other
    edge_share: NDArray[np.floating]  # how often that is a gap or one of the commonest, and so shows a word's edge


class Ngrams:
    """The n-grams of a text. Each is named by a key, in which its characters stand as the digits of a number do.

    Attributes:
        size: The number of Chinese characters in the text.
    """

    def __init__(self, codes: Codes) -> None:
        """Count the n-grams, given the text's code points, with 0 for all that is not Chinese."""
        counts = np.bincount(codes)
        counts[0] = 0
        self.size = int(counts.sum())
        present = np.flatnonzero(counts)
        commonest = present[np.argsort(-counts[present], kind="stable")[:_LAST]]
        self._characters = np.append(0, commonest).astype(np.uint32)  # by rank
        rank_of = np.zeros(len(counts), np.int16)
        rank_of[commonest] = np.arange(1, len(commonest) + 1)
        ranks = rank_of.take(codes)
        self._forwards = _count_windows(ranks)
        self._backwards = _count_windows(ranks[::-1])

    def of_length(self, length: int, min_count: int = 1) -> tuple[Keys, Counts]:
        """Return the keys and counts of the n-grams of this length."""
        keys, counts = self._forwards[length]
        is_chosen = counts >= min_count
        for place in range(length - 1):  # no window starts with a gap
            is_chosen &= keys & (_LAST << _BITS * place) != _GAP
        return keys[is_chosen], counts[is_chosen]

    def count(self, keys: Keys, length: int) -> Counts:
        """Return the counts of n-grams that the text has."""
        known, counts = self._forwards[length]
        return counts[np.searchsorted(known, keys)]

    def count_parts(self, keys: Keys, length: int, at: int) -> tuple[Counts, Counts]:
        """Return how often the text has each n-gram's first `at` characters, and how often the rest."""
        heads, tails = split_keys(keys, length, at)
        return self.count(heads, at), self.count(tails, length - at)

    def after(self, keys: Keys, length: int) -> Neighbours:
        """Describe the character after each n-gram."""
        return _describe_next(keys, *self._forwards[length + 1])

    def before(self, keys: Keys, length: int) -> Neighbours:
        """Describe the character before each n-gram."""
        mirrored = np.zeros_like(keys)
        for place in range(length):
            mirrored = mirrored << _BITS | (keys >> _BITS * place) & _LAST
        return _describe_next(mirrored, *self._backwards[length + 1])

    def spell(self, keys: Keys, length: int) -> list[str]:
        """Return the n-grams as strings."""
        ranks = (keys[:, None] >> _BITS * np.arange(length)[::-1]) & _LAST
        text = to_text(self._characters[ranks].ravel())
        return [text[start : start + length] for start in range(0, len(text), length)]


def split_keys(keys: Keys, length: int, at: int) -> tuple[Keys, Keys]:
    """Return the keys of the n-grams' first `at` characters, and those of the rest."""
    shift = _BITS * (length - at)
    return keys >> shift, keys & ((1 << shift) - 1)


def find_among(keys: Keys, few: Keys) -> NDArray[np.intp]:
    """Return the indexes of the keys that are among a few. A look at their last bits rules out most of them quickly."""
    ends_like_one = np.zeros(1 << _FILTER_BITS, bool)
    last_bits = len(ends_like_one) - 1
    ends_like_one[few & last_bits] = True
    indexes = np.flatnonzero(ends_like_one.take(keys & last_bits))
    return indexes[np.isin(keys[indexes], few)]


def _count_windows(ranks: NDArray[np.int16]) -> dict[int, tuple[Keys, Counts]]:
    """Return for each length the sorted keys of the windows that start with a character, and their counts.

    One sort does for all lengths, since the windows that share a beginning then lie together.
    """
    padded = np.append(ranks, np.full(MAX_LENGTH, _GAP, ranks.dtype))
    keys = ranks.astype(np.int64)
    for offset in range(1, MAX_LENGTH + 1):
        keys <<= _BITS
        keys |= padded[offset : offset + len(ranks)]
    keys.sort()
    keys = keys[np.searchsorted(keys, 1 << _BITS * MAX_LENGTH) :]

    windows = {}
    ends = np.arange(1, len(keys) + 1)  # of each key's stretch of the sorted windows
    for length in range(MAX_LENGTH + 1, 0, -1):
        last = np.flatnonzero(np.append(keys[1:] != keys[:-1], True))
        keys = keys[last]
        ends = ends[last]
        windows[length] = (keys, np.diff(ends, prepend=0))
        keys = keys >> _BITS
    return windows


def _describe_next(keys: Keys, longer_keys: Keys, longer_counts: Counts) -> Neighbours:
    """Describe the character after each n-gram, given the windows that are one character longer."""
    starts = np.searchsorted(longer_keys, keys << _BITS)
    sizes = np.searchsorted(longer_keys, (keys + 1) << _BITS) - starts
    owners = np.repeat(np.arange(len(keys)), sizes)
    rows = np.arange(len(owners)) + (starts - (np.cumsum(sizes) - sizes))[owners]
    counts = longer_counts[rows]
    ranks = longer_keys[rows] & _LAST
    totals = np.bincount(owners, counts, len(keys))
    # H = log n - Σ c log c / n, where each gap is a term of its own with c = 1.
    terms = np.where(ranks == _GAP, 0, counts * np.log(counts))
    entropy = np.log(totals) - np.bincount(owners, terms, len(keys)) / totals
    edge_share = np.bincount(owners, counts * (ranks <= _FUNCTION_CHARACTERS), len(keys)) / totals
    return Neighbours(entropy, edge_share)
