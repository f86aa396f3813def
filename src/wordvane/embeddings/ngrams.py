"""A word's character n-grams, and the buckets that fastText hashes them to (Bojanowski et al. 2017).

The hashes must be fastText's to the bit, or its files would give other vectors. It uses 32-bit FNV-1a, except that it
reads each byte as signed. So a byte above 127 is sign-extended before it is mixed in.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.text.vocabulary import Key

LINE_END = "</s>"  # fastText's token for the end of a line
MAX_TRAINED_LENGTH = 1_000  # characters of a token that give it n-grams in our training

_FNV_OFFSET_BASIS = 2166136261
_FNV_PRIME = 16777619
_LITTLE_UINT32 = np.dtype("<u4")
_WORD_NGRAM_MULTIPLIER = 116049371  # fastText's, which combines the hashes of words
_MIN_FIRST_BYTE = -64  # as int8. The bytes below it, 10xxxxxx, continue a character in UTF-8
_MARK_FIRST_BYTES = bytes(byte >> 6 != 0b10 for byte in range(256))  # for `bytes.translate`: 1, or 0 for those
_MAX_CHARACTER_BYTES = 4  # in valid UTF-8
_MAX_BYTES_HASHED_TOGETHER = 64  # a longer word is hashed by itself


def ngrams(word: Key, min_n: int, max_n: int) -> list[str]:
    """Return the n-grams of "<word>", by length and then from the left.

    Repeated n-grams stay. A bracket by itself is no n-gram, and an integer id has none.
    """
    if not isinstance(word, str):
        return []
    text = f"<{word}>"
    size = len(text)
    lengths = range(max(2, min_n), max_n + 1)
    longer_grams = [text[start : start + length] for length in lengths for start in range(size - length + 1)]
    return [*word, *longer_grams] if min_n == 1 <= max_n else longer_grams


def truncate_words(words: Sequence[Key]) -> list[Key]:
    """Return as much of each word as our training takes n-grams from.

    One blob of base64 would otherwise have more n-grams than all other words together.
    """
    return [word[:MAX_TRAINED_LENGTH] if isinstance(word, str) else word for word in words]


def mask_line_end(words: Sequence[Key]) -> list[Key]:
    """Return the words with an integer in place of fastText's line end, so that it gets no n-grams, as in fastText."""
    if LINE_END not in words:
        return list(words)
    return [0 if word == LINE_END else word for word in words]


def encode_key(text: str, encoding: str) -> bytes:
    """Return the bytes that are hashed. Bytes that were not valid text in a key's file come back as they were."""
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def hash_of(text: str, encoding: str) -> int:
    """Return fastText's hash of one text, as a signed 32-bit number. `word_hashes` is the form for many."""
    return _hash_bytes(encode_key(text, encoding))


def _hash_bytes(encoded: bytes) -> int:
    state = _FNV_OFFSET_BASIS
    for byte in memoryview(encoded).cast("b"):
        state = (state ^ byte) * _FNV_PRIME & 0xFFFFFFFF
    return state - 2**32 if state >= 2**31 else state


def word_hashes(words: Sequence[str], encoding: str) -> NDArray[np.int32]:
    """Return `hash_of` each of the words."""
    encoded_words = [encode_key(word, encoding) for word in words]
    sizes = np.fromiter(map(len, encoded_words), np.intp, len(words))
    text = np.frombuffer(b"".join(encoded_words), np.int8)
    # With the longest words first, those that have a byte at some place are always the first few.
    order = np.argsort(-sizes)
    offsets = (sizes.cumsum() - sizes)[order]
    words_with_byte = np.searchsorted(-sizes[order], -np.arange(_MAX_BYTES_HASHED_TOGETHER + 1)).tolist()
    states = np.full(len(words), _FNV_OFFSET_BASIS, np.uint32)
    for place, count in enumerate(filter(None, words_with_byte)):
        states[:count] ^= text.take(offsets[:count] + place).astype(np.uint32)
        states[:count] *= np.uint32(_FNV_PRIME)
    hashes = np.empty(len(words), np.int32)
    hashes[order] = states.view(np.int32)
    for word in order[: words_with_byte[-1]].tolist():
        hashes[word] = hash_of(words[word], encoding)
    return hashes


def run_buckets(
    hashes: NDArray[np.int32], text_starts: NDArray[np.integer[Any]], max_n: int, buckets: int
) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Return the buckets of all runs of 2 to `max_n` words in many texts, and the text that each is in, in order.

    fastText's classifiers have rows for those.
    The words of text t have the hashes hashes[text_starts[t] : text_starts[t + 1]].
    """
    text_lengths = np.diff(text_starts)
    room = text_starts[1:].repeat(text_lengths) - np.arange(len(hashes))  # from each word to its text's end
    widened = hashes.astype(np.int64).view(np.uint64)  # with the sign extended, as fastText does it
    runs = np.empty((len(hashes), max_n - 1), np.uint64)
    states = widened
    for more_words in range(1, max_n):
        states = states * np.uint64(_WORD_NGRAM_MULTIPLIER) + np.roll(widened, -more_words)
        runs[:, more_words - 1] = states
    fits = room[:, None] > np.arange(1, max_n)
    texts = np.arange(len(text_lengths)).repeat(text_lengths).repeat(fits.sum(axis=1))
    return (runs[fits] % np.uint64(buckets)).astype(np.int32), texts


def buckets_of(hashes: NDArray[np.int32], buckets: int) -> NDArray[np.int32]:
    """Return the bucket of each hash: its remainder, read as unsigned."""
    unsigned = hashes.view(np.uint32)
    divisor = np.uint32(buckets)
    remainders = unsigned - unsigned // divisor * divisor  # NumPy divides several times faster than it does %
    return remainders.view(np.int32)


def _ngram_spans(shape: bytes, min_n: int, max_n: int) -> list[tuple[int, int]]:
    """Return where each n-gram of "<word>" starts and ends, in bytes. `shape` is 1 where a character starts."""
    offsets = [offset for offset, is_first in enumerate(shape) if is_first]
    offsets.append(len(shape))
    spans = [(start, end) for i, start in enumerate(offsets) for end in offsets[i + min_n : i + max_n + 1]]
    return spans[1:-1] if min_n == 1 else spans  # the first and the last would be a bracket by itself


class _LanePlan(NamedTuple):
    """What `hashes_of_word` needs for all words whose characters have the same numbers of bytes.

    Attributes:
        ones: An integer with a 1 in each lane.
        first_states: One with FNV's offset basis in each lane.
        low_halves: One with the low 32 bits of each lane set.
        keeps: For 1, 2, 3... bytes, whether some n-gram has so many, so that the states after that step are kept.
        places: Where the n-grams' hashes then are among the kept states, in units of 32 bits.
    """

    ones: int
    first_states: int
    low_halves: int
    keeps: list[bool]
    places: NDArray[np.intp]


@lru_cache(maxsize=1_024)
def _plan_lanes(shape: bytes, min_n: int, max_n: int) -> _LanePlan:
    spans = _ngram_spans(shape, min_n, max_n)
    sizes = sorted({end - start for start, end in spans})
    ones = int.from_bytes((1).to_bytes(8, "little") * len(shape), "little")
    return _LanePlan(
        ones=ones,
        first_states=ones * _FNV_OFFSET_BASIS,
        low_halves=ones * 0xFFFFFFFF,
        keeps=[size in sizes for size in range(1, max(sizes, default=0) + 1)],
        places=np.array([2 * (sizes.index(end - start) * len(shape) + start) for start, end in spans], np.intp),
    )


def hashes_of_word(word: str, min_n: int, max_n: int, encoding: str) -> NDArray[np.uint32]:
    """Return the hashes of one short word's n-grams, unsigned, by their first character and then by their length.

    A call of NumPy costs too much for one word, and so does a loop over every byte of every n-gram. So one of Python's
    long integers serves as a vector, with a lane of 64 bits for each byte of the word. After k steps, lane i holds the
    hash of the k bytes from byte i on. A state times the prime has 57 bits, so no lane overflows into the next.
    """
    encoded = encode_key(f"<{word}>", encoding)
    ones, states, low_halves, keeps, places = _plan_lanes(encoded.translate(_MARK_FIRST_BYTES), min_n, max_n)
    size = 8 * len(encoded)
    spread = bytearray(size)
    spread[::8] = encoded
    next_bytes = int.from_bytes(spread, "little")
    if not encoded.isascii():
        next_bytes |= (next_bytes >> 7 & ones) * 0xFFFFFF00  # extends each byte's sign
    kept = b""
    for is_kept in keeps:
        states = (states ^ next_bytes) * _FNV_PRIME & low_halves
        next_bytes >>= 64
        if is_kept:
            kept += states.to_bytes(size, "little")
    return np.frombuffer(kept, _LITTLE_UINT32)[places]


def hashes_of(
    words: Sequence[Key], min_n: int, max_n: int, encoding: str = "utf-8"
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Return (starts, hashes), where hashes[starts[w] : starts[w + 1]] are those that `hashes_of_word` gives word w.

    All words are laid end to end, and the n-grams that begin at every character are hashed together.
    """
    starts = np.zeros(len(words) + 1, np.int64)
    if max_n < min_n:
        return starts, np.empty(0, np.int32)
    text, lengths = join_in_brackets(words, encoding)
    longest = min(max_n, int(np.maximum.reduce(lengths, initial=0)))
    if longest < min_n:
        return starts, np.empty(0, np.int32)
    ends = lengths.cumsum()
    characters = ends.item(-1)
    hashes, overlong = _hash_substrings(text, characters, min_n, longest)

    # Keep the n-grams that end within their word, and are not a bracket by itself.
    room = ends.repeat(lengths) - np.arange(characters)  # from each character to its word's end
    is_ngram = _which_lengths_fit(min_n, longest).take(room, 0, mode="clip")
    counts = np.add.reduce(np.maximum(0, lengths - np.arange(min_n - 1, longest)[:, None]))
    if min_n == 1:
        is_word = lengths > 0
        is_ngram[(ends - lengths)[is_word], 0] = False
        is_ngram[ends[is_word] - 1, 0] = False
        counts -= 2 * is_word
    counts.cumsum(out=starts[1:])
    hashes = hashes.compress(is_ngram.ravel())
    signed_hashes = hashes.view(np.int32)

    if len(overlong):
        for word in set(ends.searchsorted(overlong, side="right").tolist()):
            encoded = encode_key(f"<{words[word]}>", encoding)
            spans = _ngram_spans(encoded.translate(_MARK_FIRST_BYTES), min_n, max_n)
            signed_hashes[starts[word] : starts[word + 1]] = [_hash_bytes(encoded[start:end]) for start, end in spans]
    return starts, signed_hashes


@cache
def _which_lengths_fit(min_n: int, max_n: int) -> NDArray[np.bool_]:
    """Return a matrix whose cell [room, k] says whether an n-gram of min_n + k characters fits in that room."""
    return np.arange(max_n + 1)[:, None] >= np.arange(min_n, max_n + 1)


def join_in_brackets(words: Sequence[Any], encoding: str) -> tuple[NDArray[np.int8], NDArray[np.intp]]:
    """Return the bytes of "<first><second>...", and how many characters each word has there. An id has none."""
    if encoding == "utf-8" and words:
        try:
            encoded = f"<{'><'.join(words)}>".encode()
            return np.frombuffer(encoded, np.int8), np.fromiter(map(len, words), np.intp, len(words)) + 2
        except UnicodeEncodeError:  # a word is not valid text
            pass
        except TypeError:  # some are ids
            is_word = [isinstance(word, str) for word in words]
            lengths = np.zeros(len(words), np.intp)
            text, lengths[is_word] = join_in_brackets(list(compress(words, is_word)), encoding)
            return text, lengths
    encoded_words = [encode_key(f"<{word}>", encoding) if isinstance(word, str) else b"" for word in words]
    text = np.frombuffer(b"".join(encoded_words), np.int8)
    offsets = np.flatnonzero(text >= _MIN_FIRST_BYTE)  # of each character, in bytes
    return text, np.diff(offsets.searchsorted(np.cumsum([0, *map(len, encoded_words)])))


def _hash_substrings(
    text: NDArray[np.int8], characters: int, min_n: int, max_n: int
) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """Return a matrix whose cell [c, k] is the hash of the min_n + k characters from character c on.

    The cells that would run past the end of the text mean nothing. Nor do those with a character of more bytes than
    UTF-8 allows, so the places of such characters are returned too.
    """
    prime = np.array(_FNV_PRIME, np.uint32)  # NumPy takes an array sooner than a scalar
    later_bytes = []
    overlong = np.empty(0, np.intp)
    if len(text) == characters:
        first_bytes = text.astype(np.uint32)
    else:
        # A step of FNV is state = (state ^ byte) * prime. Where a character has no such byte, 0 and 1 stand for those.
        offsets = (text >= _MIN_FIRST_BYTE).nonzero()[0]
        first_bytes = text.take(offsets).astype(np.uint32)
        has_byte = np.ones(characters, bool)
        for place in range(1, _MAX_CHARACTER_BYTES + 1):
            next_bytes = text.take(offsets + place, mode="clip")
            has_byte &= next_bytes < _MIN_FIRST_BYTE
            if not np.count_nonzero(has_byte):
                break
            later_bytes.append(((next_bytes * has_byte).astype(np.uint32), np.maximum(has_byte * prime, 1)))
        overlong = has_byte.nonzero()[0]

    hashes = np.empty((characters, max_n - min_n + 1), np.uint32)
    states = np.full(characters, _FNV_OFFSET_BASIS, np.uint32)
    for k in range(max_n):  # mix character c + k into state c
        live = states[: characters - k]
        live ^= first_bytes[k:]
        live *= prime
        for values, multipliers in later_bytes:
            live ^= values[k:]
            live *= multipliers[k:]
        if k + 1 >= min_n:
            hashes[:, k + 1 - min_n] = states
    return hashes, overlong
