"""A word's character n-grams, and the buckets that fastText hashes them to."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.text.vocabulary import Key

_FNV_START, _FNV_PRIME = 2166136261, np.uint32(16777619)


def ngrams(word: Key, shortest: int, longest: int) -> list[str]:
    """Of `<word>`, by length and then from the left. Repeats stay; a lone bracket does not. An integer id has none."""
    text = f"<{word}>" if isinstance(word, str) else ""
    return [
        text[start : start + length]
        for length in range(shortest, longest + 1)
        for start in range(length == 1, len(text) - length + (length > 1))
    ]


def _wrapped(word: Key) -> bytes:
    if not isinstance(word, str):
        return b""
    try:
        return f"<{word}>".encode("utf-8", "surrogateescape")  # a key's invalid bytes are hashed as they were
    except UnicodeEncodeError:
        return f"<{word}>".encode("utf-8", "surrogatepass")


def buckets_of(hashes: NDArray[np.int32], buckets: int) -> NDArray[np.int32]:
    return (hashes.view(np.uint32) % np.uint32(buckets)).view(np.int32)


def hashes_of(words: Sequence[Key], shortest: int, longest: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """(starts, hashes): those of word w's n-grams are hashes[starts[w]:starts[w + 1]].

    The hash is 32-bit FNV-1a over UTF-8, with each byte sign-extended as fastText has it.
    """
    wrapped = [_wrapped(word) for word in words]
    text = np.frombuffer(b"".join(wrapped) + b"\0", np.int8)
    offsets = np.flatnonzero(text >= -64)  # of characters: any byte but 10xxxxxx. The last is the added zero
    edges = np.searchsorted(offsets, np.cumsum([0, *map(len, wrapped)]))  # of words, in characters
    characters, widths = edges[-1], np.diff(offsets)
    room = np.repeat(edges[1:], np.diff(edges)) - np.arange(characters)  # characters from here to the word's end

    # hashes[c, k] is of the k + 1 characters from c. Those that run past their word are dropped below.
    hashes, running = np.zeros((characters, longest), np.int32), np.full(characters, _FNV_START, np.uint32)
    for k in range(min(longest, characters)):
        growing: slice | NDArray[np.intp] = slice(characters - k)
        for byte in range(int(widths.max())):
            if byte:
                growing = np.flatnonzero(widths[k:] > byte)
            running[growing] = (running[growing] ^ text[offsets[k:][growing] + byte].astype(np.uint32)) * _FNV_PRIME
        hashes[:, k] = running.view(np.int32)
    lengths = np.arange(1, longest + 1)
    wanted = (lengths >= shortest) & (lengths <= room[:, None])
    wanted[room == 1, 0] = wanted[edges[:-1][np.diff(edges) > 0], 0] = False
    return np.concatenate([[0], np.cumsum(wanted.sum(axis=1))])[edges], hashes[wanted]
