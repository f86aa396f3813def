"""Which row of fastText's input table each n-gram has.

fastText hashes n-grams to two million buckets, and gives every bucket a row. Here only the buckets that occur get one.
The table starts with a row for each word. An n-gram that only one word has would get the same updates as that word's
own row, so it is that row, which then counts several times in the word's mean.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.memory import require_memory
from wordvane.embeddings.ngrams import buckets_of, hashes_of, truncate_words
from wordvane.embeddings.subwords import Subwords
from wordvane.text.vocabulary import Key
from wordvane.training.fasttext.settings import FastText

_SORTING_BYTES = 40  # for each n-gram of each word, while they are laid out


class Layout(NamedTuple):
    """Word w is the mean of copies[w] times its own row, and of the rows shared[starts[w]:starts[w + 1]].

    Attributes:
        size: The number of rows in the table.
        seen_hashes: The distinct hashes of the words' n-grams, rising.
        used_buckets: The distinct buckets of those, rising.
        bucket_rows: The row of each used bucket.
        starts: (words + 1,): where each word's part of `shared` starts.
        shared: The rows of the n-grams that have rows of their own, word after word.
        copies: (words,): how often each word's own row counts.
    """

    size: int
    seen_hashes: NDArray[np.int32]
    used_buckets: NDArray[np.int32]
    bucket_rows: NDArray[np.int32]
    starts: NDArray[np.int64]
    shared: NDArray[np.int32]
    copies: NDArray[np.int32]


def lay_out(words: Sequence[Key], settings: FastText, start: Subwords | None = None) -> Layout:
    """The layout for those words. When training continues from `start`, every bucket that occurs has its own row."""
    words = truncate_words(words)
    characters = sum(len(word) for word in words if isinstance(word, str))
    max_ngrams = characters * (settings.max_n - settings.min_n + 1)
    require_memory(
        _SORTING_BYTES * max_ngrams, f"The n-grams of {len(words):,} words", "Raise `min_count`, or lower `max_n`"
    )

    # Word w's n-grams are hashes[starts[w]:starts[w + 1]], and n-gram i falls in the bucket used_buckets[places[i]].
    starts, hashes = hashes_of(words, settings.min_n, settings.max_n, start.encoding if start else "utf-8")
    used_buckets, places, uses = np.unique(
        buckets_of(hashes, settings.buckets), return_inverse=True, return_counts=True
    )
    has_own_row = uses >= (1 if start else 2)
    bucket_rows = (len(words) - 1 + np.cumsum(has_own_row)).astype(np.int32)

    # The other n-grams get the row of the one word that has them.
    unshared = np.flatnonzero(~has_own_row[places])
    bucket_rows[places[unshared]] = np.searchsorted(starts, unshared, "right") - 1
    unshared_before = np.searchsorted(unshared, starts)  # for each word, how many the words before it have

    hashes.sort()
    return Layout(
        size=len(words) + int(np.count_nonzero(has_own_row)),
        seen_hashes=np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1])),
        used_buckets=used_buckets,
        bucket_rows=bucket_rows,
        starts=starts - unshared_before,
        shared=np.delete(bucket_rows[places], unshared),
        copies=(1 + np.diff(unshared_before)).astype(np.int32),
    )


def count_rows(settings: FastText, words: Sequence[Key]) -> int:
    """The number of rows that a new model of those words has, besides its input and output vectors."""
    return lay_out(words, settings).size
