"""A word's character n-grams, and the buckets that fastText hashes them to (Bojanowski et al. 2017).

The hashes must be fastText's to the bit, or its files would give other vectors. It uses 32-bit FNV-1a, except that it
reads each byte as signed. So a byte above 127 is sign-extended before it is mixed in.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.text.vocabulary import Key

LINE_END = "</s>"  # fastText's token for the end of a line
MAX_TRAINED_LENGTH = 1_000  # characters of a token that give it n-grams in our training

_FNV_OFFSET_BASIS = 2166136261
_FNV_PRIME = np.uint32(16777619)
_WORD_NGRAM_MULTIPLIER = 116049371  # fastText's, which combines the hashes of words
_MIN_FIRST_BYTE = -64  # as int8. The bytes below it, 10xxxxxx, continue a character in UTF-8


def ngrams(word: Key, min_n: int, max_n: int) -> list[str]:
    """Return the n-grams of "<word>", by length and then from the left.

    Repeated n-grams stay. A bracket by itself is no n-gram, and an integer id has none.
    """
    if not isinstance(word, str):
        return []
    text = f"<{word}>"
    grams: list[str] = []
    for length in range(min_n, max_n + 1):
        if length == 1:
            grams += list(word)
        else:
            grams += [text[start : start + length] for start in range(len(text) - length + 1)]
    return grams


def truncate_words(words: Sequence[Key]) -> list[Key]:
    """Return as much of each word as our training takes n-grams from.

    One blob of base64 would otherwise have more n-grams than all other words together.
    """
    return [word[:MAX_TRAINED_LENGTH] if isinstance(word, str) else word for word in words]


def mask_line_end(words: Sequence[Key]) -> list[Key]:
    """Return the words with an integer in place of fastText's line end, so that it gets no n-grams, as in fastText."""
    return [0 if word == LINE_END else word for word in words]


def _encode(text: str, encoding: str) -> bytes:
    """Return the bytes that are hashed. Bytes that were not valid text in a key's file come back as they were."""
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def hash_of(text: str, encoding: str) -> int:
    """Return fastText's hash of one text, as a signed 32-bit number. `hashes_of` is the fast form, for many words."""
    state = _FNV_OFFSET_BASIS
    for byte in np.frombuffer(_encode(text, encoding), np.int8).tolist():
        state = (state ^ byte) * int(_FNV_PRIME) % 2**32
    return state - 2**32 if state >= 2**31 else state


def word_ngram_buckets(words: Sequence[str], max_n: int, buckets: int, encoding: str) -> list[int]:
    """Return the buckets of all runs of 2 to `max_n` words. fastText's classifiers have rows for those."""
    word_hashes = [hash_of(word, encoding) for word in words]
    run_buckets = []
    for start, run_hash in enumerate(word_hashes):
        for next_hash in word_hashes[start + 1 : start + max_n]:
            run_hash = (run_hash * _WORD_NGRAM_MULTIPLIER + next_hash) % 2**64
            run_buckets.append(run_hash % buckets)
    return run_buckets


def buckets_of(hashes: NDArray[np.int32], buckets: int) -> NDArray[np.int32]:
    """Return the bucket of each hash: its remainder, read as unsigned."""
    return (hashes.view(np.uint32) % np.uint32(buckets)).view(np.int32)


def hashes_of(
    words: Sequence[Key], min_n: int, max_n: int, encoding: str = "utf-8"
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Return (starts, hashes), where the n-grams of word w have the hashes hashes[starts[w] : starts[w + 1]].

    All words are laid end to end, and the n-grams that begin at every character are hashed together.
    """
    encoded_words = [_encode(f"<{word}>", encoding) if isinstance(word, str) else b"" for word in words]
    text = np.frombuffer(b"".join(encoded_words) + b"\0", np.int8)  # the added zero ends the last character
    offsets = np.flatnonzero(text >= _MIN_FIRST_BYTE)  # of each character, in bytes
    word_bounds = np.searchsorted(offsets, np.cumsum([0, *map(len, encoded_words)]))  # in characters
    word_lengths = np.diff(word_bounds)
    hashes = _hash_substrings(text, offsets, max_n)

    # Keep the n-grams that are long enough, end within their word, and are not a bracket by itself.
    to_word_end = np.repeat(word_bounds[1:], word_lengths) - np.arange(len(hashes))  # in characters
    lengths = np.arange(1, max_n + 1)
    is_ngram = (lengths >= min_n) & (lengths <= to_word_end[:, None])
    opening_brackets = word_bounds[:-1][word_lengths > 0]
    is_ngram[opening_brackets, :1] = False
    is_ngram[to_word_end == 1, :1] = False

    ngrams_before = np.concatenate([[0], np.cumsum(is_ngram.sum(axis=1))])  # for each character
    return ngrams_before[word_bounds], hashes[is_ngram]


def _hash_substrings(text: NDArray[np.int8], offsets: NDArray[np.intp], max_n: int) -> NDArray[np.int32]:
    """Return a matrix whose cell [c, k] is the hash of the k + 1 characters from character c on.

    Character c is text[offsets[c] : offsets[c + 1]]. The cells that would run past the end of the text mean nothing.
    """
    widths = np.diff(offsets)
    characters = len(widths)
    hashes = np.zeros((characters, max_n), np.int32)
    states = np.full(characters, _FNV_OFFSET_BASIS, np.uint32)
    for k in range(min(max_n, characters)):
        # Mix character c + k into state c, a byte at a time. All have a first byte, and only some have more.
        has_byte: slice | NDArray[np.intp] = slice(characters - k)
        for byte in range(int(widths.max())):
            if byte > 0:
                has_byte = np.flatnonzero(widths[k:] > byte)
            next_bytes = text[offsets[k:][has_byte] + byte].astype(np.uint32)
            states[has_byte] = (states[has_byte] ^ next_bytes) * _FNV_PRIME
        hashes[:, k] = states.view(np.int32)
    return hashes
