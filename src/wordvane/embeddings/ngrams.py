"""A word's character n-grams, and the buckets that fastText hashes them to."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.text.vocabulary import Key

LINE_END = "</s>"
LONGEST_TRAINED = 1_000  # characters of a token that give it n-grams in our training
_FNV_START, _FNV_PRIME = 2166136261, np.uint32(16777619)


def ngrams(word: Key, shortest: int, longest: int) -> list[str]:
    """Of `<word>`, by length and then from the left. Repeats stay; a lone bracket does not. An integer id has none."""
    text = f"<{word}>" if isinstance(word, str) else ""
    return [
        text[start : start + length]
        for length in range(shortest, longest + 1)
        for start in range(length == 1, len(text) - length + (length > 1))
    ]


def cut_short(words: Sequence[Key]) -> list[Key]:
    """The words as our training spells them. One blob of base64 would otherwise have more n-grams than all the rest."""
    return [word[:LONGEST_TRAINED] if isinstance(word, str) else word for word in words]


def spelling(word: str, encoding: str) -> bytes:
    """The bytes that are hashed. A key's invalid bytes are as they were."""
    try:
        return word.encode(encoding, "surrogateescape")
    except UnicodeEncodeError:
        return word.encode("utf-8", "surrogatepass")


def as_fasttext_sees(words: Sequence[Key]) -> list[Key]:
    """fastText gives its line end no n-grams, as we give an integer none."""
    return [0 if word == LINE_END else word for word in words]


def hash_of(text: str, encoding: str) -> int:
    """One text's, read as signed. `hashes_of` does the same for all n-grams of many words."""
    running = _FNV_START
    for byte in np.frombuffer(spelling(text, encoding), np.int8).tolist():
        running = (running ^ byte) * int(_FNV_PRIME) % 2**32
    return running - (running >> 31 << 32)


def word_ngram_buckets(words: Sequence[str], longest: int, buckets: int, encoding: str) -> list[int]:
    """Those of the runs of 2 to `longest` words, which a supervised fastText model has rows for."""
    hashes = [hash_of(word, encoding) for word in words]
    found = []
    for start, running in enumerate(hashes):
        for following in hashes[start + 1 : start + longest]:
            running = (running * 116049371 + following) % 2**64
            found.append(running % buckets)
    return found


def buckets_of(hashes: NDArray[np.int32], buckets: int) -> NDArray[np.int32]:
    return (hashes.view(np.uint32) % np.uint32(buckets)).view(np.int32)


def hashes_of(
    words: Sequence[Key], shortest: int, longest: int, encoding: str = "utf-8"
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """(starts, hashes): those of word w's n-grams are hashes[starts[w]:starts[w + 1]].

    The hash is 32-bit FNV-1a, with each byte sign-extended as fastText has it.
    """
    wrapped = [spelling(f"<{word}>", encoding) if isinstance(word, str) else b"" for word in words]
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
    wanted[room == 1, :1] = wanted[edges[:-1][np.diff(edges) > 0], :1] = False
    return np.concatenate([[0], np.cumsum(wanted.sum(axis=1))])[edges], hashes[wanted]
