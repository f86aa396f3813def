"""The rule of `pooling="frequency"`: a weight and a vector for each token, of which a text's vector is the mean.

    weight = a / (a + p),  where p is the word's share of the corpus     (Arora, Liang and Ma 2017)
    vector = v + 0.75 · |v| · s,  where v is the word's vector, and s its hashed spelling at length 1

Trained vectors put "Monday" beside "Tuesday" and "1998" beside "1989", and know nothing of a new name. The hashed
spellings (Weinberger et al. 2009) of unrelated words are nearly orthogonal, so they add to two texts' cosine where the
texts share a word or a stem. A word that has no vector counts by its spelling alone. In a token with a digit, the
spelling is 1.5 times as long as a typical vector, since the vectors of numbers say little but that they are numbers.

Users keep text vectors and compare them with later ones, so neither the constants nor the hash may change.
`wordvane.reference.frequency_pooling` is the plain form.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane._util.compiling import repays_compiling
from wordvane.embeddings.lookup import Lookup
from wordvane.embeddings.search import Floats
from wordvane.text.chinese import are_han
from wordvane.text.code_points import to_codes
from wordvane.text.vocabulary import Key

Hashes = NDArray[np.uint64]
Indices = NDArray[np.intp]

SMOOTHING = 1e-3  # a word with this share of the corpus weighs a half
# More spelling ranks pairs of sentences a little better, and finds texts on the same topic worse.
_SPELLING_WEIGHT = np.float32(0.75)
_NUMBER_WEIGHT = np.float32(1.5)
_DIGIT = re.compile(r"\d")
_MIN_N = 3
_MAX_N = 5
_MAX_SPELLED = 256  # characters of a token, which bounds the work on one
_SLOTS_PER_FEATURE = 4  # one for each 16 bits of its hash
_WORDS_PER_BLOCK = 1_024  # whose arrays stay in the cache
_MIN_COMPILED_WORDS = 64  # so that no short query waits for the kernel to load
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, and near 2**64 over the golden ratio

_SAMPLE_WORDS = 1_000  # spread over the vocabulary
_FIRST_WORDS = 100
_MAX_LENGTH_RATIO = 0.85  # of the first words' length to that of the others, if the first are the commonest
_MAX_ALPHABETICAL_SHARE = 0.8  # of neighbours that are in alphabetical order, which is a half by chance


class FrequencyRule:
    """Gives each token of a model its vector and its weight. Neither depends on the other tokens of a call.

    A model without counts has them estimated from its rows by Zipf's law, if it lists its commonest words first.
    Otherwise all its words weigh the same. An item's id has no spelling, so an unknown item weighs nothing.
    """

    def __init__(self, model: Lookup) -> None:
        self._vectors = model.vectors
        self._words = model.data.vocabulary.words
        self._counts = model.counts
        self._total_count = 0 if model.counts is None else int(model.counts.sum())
        self._is_ranked = not self._total_count and _lists_commonest_first(self._words)

        has_items = model.tokenizer is not None and model.tokenizer.kind == "items"
        self._has_spellings = not has_items and isinstance(self._words[0], str)

        # A word with no vector is taken to be as rare as the rarest word, and as long as the typical vector.
        rarest_row = len(model) - 1 if model.counts is None else int(model.counts.argmin())
        self._unknown_weight = self._weights(np.array([rarest_row]))[0]
        step = max(1, len(model) // _SAMPLE_WORDS)
        self._typical_length = _lengths(self._vectors[::step]).mean()

    def known(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        """Return the vectors, (rows, dim), and the weights of the words in these rows of the vocabulary."""
        rows = np.asarray(rows, np.intp)
        vectors = self._vectors[rows]
        if self._has_spellings:
            words = [self._words[row] for row in rows.tolist()]
            self._add_spellings(vectors, words, _SPELLING_WEIGHT * _lengths(vectors))
        return vectors, self._weights(rows)

    def unknown(self, keys: Sequence[Key], composed: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the vectors, (keys, dim), and the weights of tokens that are not in the vocabulary.

        `composed` has what a subword model makes of each token, or zeros where it can make nothing.
        """
        if composed is None:
            vectors = np.zeros((len(keys), self._vectors.shape[1]), np.float32)
        else:
            vectors = np.array(composed, np.float32)
        lengths = _lengths(vectors)
        weights = np.full(len(keys), self._unknown_weight, np.float32)
        if self._has_spellings:
            spelling_lengths = np.where(lengths > 0, _SPELLING_WEIGHT * lengths, self._typical_length)
            self._add_spellings(vectors, keys, spelling_lengths)
        else:
            weights[lengths == 0] = 0
        return vectors, weights

    def _add_spellings(self, vectors: Floats, keys: Sequence[Key], lengths: Floats) -> None:
        """Add to each token's row its hashed spelling, scaled to its length in `lengths` or to that of a number."""
        words = list(map(str, keys))
        has_digit = np.zeros(len(words), bool)
        doubtful = np.flatnonzero(~np.fromiter(map(str.isalpha, words), bool, len(words))).tolist()
        has_digit[doubtful] = [bool(_DIGIT.search(words[place])) for place in doubtful]
        lengths = np.where(has_digit, _NUMBER_WEIGHT * self._typical_length, lengths)
        if len(words) >= _MIN_COMPILED_WORDS and repays_compiling(0):  # the kernel is no reason to load Numba
            _add_spellings_compiled(vectors, words, lengths)
            return
        for start in range(0, len(words), _WORDS_PER_BLOCK):
            block = slice(start, start + _WORDS_PER_BLOCK)
            spellings = _hash_spellings(words[block], vectors.shape[1])
            scales = lengths[block] / np.maximum(_lengths(spellings), 1)  # whole numbers, so only zeros are shorter
            spellings *= scales[:, None]
            vectors[block] += spellings

    def _weights(self, rows: Indices) -> Floats:
        """Return the smooth inverse frequency of the words in these rows."""
        if self._counts is not None and self._total_count:
            shares = self._counts[rows] / self._total_count
        elif self._is_ranked:
            harmonic_number = math.log(len(self._words)) + np.euler_gamma
            shares = 1 / ((rows + 1) * harmonic_number)
        else:
            shares = np.zeros(len(rows))
        return smooth_inverse_frequency(shares)


def smooth_inverse_frequency(shares: NDArray[np.float64], smoothing: float = SMOOTHING) -> Floats:
    """Return the weights of words that make up these shares of a corpus: near 1 if rare, and near 0 if very common."""
    return np.asarray(smoothing / (smoothing + shares), np.float32)


def _lists_commonest_first(words: Sequence[Key]) -> bool:
    """Return whether a vocabulary looks sorted by count: common words are short, and in no alphabetical order."""
    if len(words) < _SAMPLE_WORDS:
        return False
    first_words = [str(word) for word in words[:_FIRST_WORDS]]
    sample = [str(word) for word in words[:: len(words) // _SAMPLE_WORDS]]
    are_short = fmean(map(len, first_words)) < _MAX_LENGTH_RATIO * fmean(map(len, sample))
    alphabetical_share = fmean(before.lower() <= after.lower() for before, after in pairwise(first_words))
    return are_short and alphabetical_share < _MAX_ALPHABETICAL_SHARE


def _lengths(vectors: Floats) -> Floats:
    """Return the length of each row."""
    return np.asarray(np.sqrt(np.einsum("wd,wd->w", vectors, vectors)))


def _add_spellings_compiled(vectors: Floats, words: Sequence[str], lengths: Floats) -> None:
    """Add to each word's row its hashed spelling at its length in `lengths`, with a kernel."""
    from wordvane.kernels.spellings import Hashing, add_spellings

    text, sizes = _in_brackets(words)
    codes = to_codes(text)
    is_chinese = np.zeros(len(words), bool)
    if not text.isascii():
        is_chinese = np.logical_or.reduceat(are_han(codes), sizes.cumsum() - sizes)
    hits = np.zeros(vectors.shape[1], np.int32)
    add_spellings(vectors, hits, codes, sizes, is_chinese, lengths, Hashing(_MIN_N, _MAX_N, _MULTIPLIER))


def _in_brackets(words: Sequence[str]) -> tuple[str, Indices]:
    """Return the words in lower case as one text, each as "<word>", and how many characters each has there."""
    sizes = np.fromiter(map(len, words), np.intp, len(words)) + 2
    text = f"<{'><'.join(words)}>".lower()
    if len(text) == sizes.sum() and sizes.max() <= _MAX_SPELLED:  # no word has grown, as İ does, or has to be cut
        return text, sizes
    spellings = [word.lower()[:_MAX_SPELLED] for word in words]
    return "<" + "><".join(spellings) + ">", np.fromiter(map(len, spellings), np.intp, len(words)) + 2


def _hash_spellings(words: Sequence[str], dim: int) -> Floats:
    """Return (words, dim): for each word, the sum over its features of +1 or -1 in the slots that they hash to."""
    hashes, owners = _hash_features(words)
    pieces = hashes.astype("<u8", copy=False).view("<u2").reshape(-1, _SLOTS_PER_FEATURE)
    # A piece, as a fraction of 2**16, picks one of 2 · dim cells: each slot has one for +1, and then one for -1.
    cells = pieces * np.intp(2 * dim)
    cells >>= 16
    cells += owners[:, None] * (2 * dim)
    hits = np.bincount(cells.ravel(), minlength=len(words) * 2 * dim).reshape(len(words), dim, 2)
    return np.asarray(hits[:, :, 0] - hits[:, :, 1], np.float32)


def _hash_features(words: Sequence[str]) -> tuple[Hashes, Indices]:
    """Return the hashes of all the words' features, and the number of the word that each belongs to.

    The features are the 3- to 5-grams of "<word>" in lower case, without its endings, such as "ing>", which unrelated
    words share. A short word is a feature as a whole. Those of a Chinese word are its characters.
    """
    text, sizes = _in_brackets(words)
    codes = to_codes(text).astype(np.uint64)
    owners = np.arange(len(words)).repeat(sizes)
    size_at = sizes[owners]
    remaining = sizes.cumsum()[owners] - np.arange(len(codes))  # characters from each place to its word's end

    feature_hashes = []
    feature_owners = []
    if not text.isascii():
        is_chinese = np.bincount(owners, are_han(to_codes(text)))[owners] > 0
        is_bracket = (remaining == 1) | (remaining == size_at)
        starts = np.flatnonzero(is_chinese & ~is_bracket)
        feature_hashes.append(codes[starts])
        feature_owners.append(owners[starts])
        remaining[is_chinese] = 0

    hashes = codes
    for n in range(2, _MAX_N + 1):
        hashes = hashes[:-1] * _MULTIPLIER + codes[n - 1 :]  # of the n characters from each place
        if n >= _MIN_N:
            is_whole_word = (remaining == n) & (size_at == n)
            starts = np.flatnonzero((remaining > n) | is_whole_word)
            feature_hashes.append(hashes[starts])
            feature_owners.append(owners[starts])
    return _scramble(np.concatenate(feature_hashes)), np.concatenate(feature_owners)


def _scramble(hashes: Hashes) -> Hashes:
    """Mix each hash in place, so that all its bits depend on all the characters, and return the array."""
    for _ in range(3):
        hashes *= _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return hashes
