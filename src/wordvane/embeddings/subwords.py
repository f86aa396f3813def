"""A subword model's n-gram rows, and the vectors that they give to words (Bojanowski et al. 2017).

A known word's vector is the mean of its own row and the rows of its character n-grams. An unseen word has only the
latter. An n-gram is hashed to a bucket, and the bucket leads to a row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.limits import MAX_BUCKETS, MAX_NGRAM
from wordvane._util.validation import require_whole
from wordvane.embeddings.ngrams import buckets_of, hashes_of
from wordvane.embeddings.search import Floats
from wordvane.text.vocabulary import Key

_WORDS_PER_BLOCK = 20_000


class NgramSums(NamedTuple):
    """What the n-grams of each of several words add up to.

    Attributes:
        totals: The sum of its n-grams' rows, of shape (words, dim).
        row_counts: How many of its n-grams have a row, of shape (words, 1).
        ngram_counts: How many of its n-grams count in its mean, of shape (words, 1).
        is_seen: Whether training saw any of its n-grams, of shape (words,).
    """

    totals: Floats
    row_counts: Floats
    ngram_counts: Floats
    is_seen: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Subwords:
    """The rows of the n-grams, and how an n-gram finds its row.

    Attributes:
        min_n: The length of the shortest n-grams, in characters.
        max_n: That of the longest; 0 in a fastText classifier that has only n-grams of words.
        buckets: How many numbers the n-grams are hashed to.
        used_buckets: The buckets that have a row, in rising order.
        bucket_rows: The row of each of those. In our training, an n-gram that only one word has uses that word's row.
        rows: The table. After our training, the known words' own rows come first.
        seen_hashes: The hashes of all n-grams in the vocabulary, in rising order. None in another tool's model, where
            any n-gram that has a row may have been seen.
        pruned: Whether an n-gram without a row is left out of a mean. Otherwise it counts as zeros.
        encoding: The encoding in which words are hashed.
        word_ngrams: The longest runs of words that a fastText classifier has rows for.
    """

    min_n: int
    max_n: int
    buckets: int
    used_buckets: NDArray[np.int32]
    bucket_rows: NDArray[np.int32]
    rows: Floats
    seen_hashes: NDArray[np.int32] | None = None
    pruned: bool = False
    encoding: str = "utf-8"
    word_ngrams: int = 1

    def __post_init__(self) -> None:
        require_whole("min_n", self.min_n, 1, MAX_NGRAM)
        require_whole("max_n", self.max_n, self.min_n if self.max_n else 0, MAX_NGRAM)
        require_whole("buckets", self.buckets, 1, MAX_BUCKETS)
        require_whole("word_ngrams", self.word_ngrams, 1, MAX_NGRAM)
        "".encode(self.encoding)  # raises LookupError unless it is an encoding of text

    def is_consistent(self, dim: int) -> bool:
        """Return whether the arrays, which may come from a damaged file, fit each other and vectors of `dim`."""
        if self.rows.shape[1:] != (dim,) or self.rows.dtype != np.float32:
            return False
        if self.used_buckets.ndim != 1 or self.used_buckets.shape != self.bucket_rows.shape:
            return False
        if self.used_buckets.dtype != np.int32 or self.bucket_rows.dtype != np.int32:
            return False
        if self.seen_hashes is not None and self.seen_hashes.ndim != 1:
            return False
        # Read as unsigned, a negative number is too large, so one comparison checks both ends of a range.
        return bool(
            (np.diff(self.used_buckets) > 0).all()
            and (self.used_buckets.view(np.uint32) < self.buckets).all()
            and (self.bucket_rows.view(np.uint32) < len(self.rows)).all()
        )

    def rows_of(self, buckets: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """Return the rows of those buckets that have one, and a mask of which buckets those are."""
        if len(self.used_buckets) == self.buckets:
            return self.bucket_rows[buckets], np.ones(len(buckets), bool)
        positions, has_row = _search_sorted(buckets, self.used_buckets)
        return self.bucket_rows[positions[has_row]], has_row

    def hash_in_blocks(self, words: Sequence[Key]) -> Iterator[tuple[slice, NDArray[np.int64], NDArray[np.int32]]]:
        """Yield the span of each block of the words, and the starts and the hashes that `hashes_of` gives for it."""
        for start in range(0, len(words), _WORDS_PER_BLOCK):
            span = slice(start, start + _WORDS_PER_BLOCK)
            starts, hashes = hashes_of(words[span], self.min_n, self.max_n, self.encoding)
            yield span, starts, hashes

    def sum_ngrams(self, words: Sequence[Key]) -> NgramSums:
        """Return for each word the sum of its n-grams' rows, and how many they are."""
        from scipy.sparse import csr_array

        sums = NgramSums(
            totals=np.empty((len(words), self.rows.shape[1]), np.float32),
            row_counts=np.empty((len(words), 1), np.float32),
            ngram_counts=np.empty((len(words), 1), np.float32),
            is_seen=np.empty(len(words), bool),
        )
        for span, starts, hashes in self.hash_in_blocks(words):
            rows, has_row = self.rows_of(buckets_of(hashes, self.buckets))
            is_seen = has_row
            if self.seen_hashes is not None:
                _, is_seen = _search_sorted(hashes, self.seen_hashes)
            row_starts = _starts_after_masking(starts, has_row)
            # A sparse (words, rows) matrix with a 1 for each n-gram: its product with the table is the sums.
            ones = np.ones(len(rows), np.float32)
            incidence = csr_array((ones, rows, row_starts), shape=(len(starts) - 1, len(self.rows)))
            sums.totals[span] = incidence @ self.rows
            sums.row_counts[span, 0] = np.diff(row_starts)
            sums.ngram_counts[span, 0] = np.diff(row_starts if self.pruned else starts)
            sums.is_seen[span] = np.diff(_starts_after_masking(starts, is_seen)) > 0
        return sums

    def compose_in_place(self, words: Sequence[Key], own_rows: Floats) -> None:
        """Turn known words' own rows into their vectors: the mean of that row and their n-grams' rows."""
        for start in range(0, len(words), _WORDS_PER_BLOCK):
            sums = self.sum_ngrams(words[start : start + _WORDS_PER_BLOCK])
            block = own_rows[start : start + len(sums.totals)]
            with np.errstate(over="ignore", invalid="ignore"):  # the caller looks for damage
                block += sums.totals
                block /= sums.ngram_counts + 1

    def own_rows(self, words: Sequence[Key], vectors: Floats) -> Floats:
        """Return the own rows with which the words would have these vectors: the inverse of `compose_in_place`."""
        sums = self.sum_ngrams(words)
        return vectors * (sums.ngram_counts + 1) - sums.totals

    def compose(self, words: Sequence[str], origin: Floats) -> Iterator[Floats | None]:
        """Return each unseen word's vector: the mean of its n-grams' rows, with `origin` subtracted from each row.

        A word gets None if training saw none of its n-grams. A bucket that it hits by chance says nothing about it.
        """
        sums = self.sum_ngrams(words)
        means = (sums.totals - sums.row_counts * origin) / np.maximum(1, sums.ngram_counts)
        return (mean if is_seen else None for mean, is_seen in zip(means, sums.is_seen, strict=True))


def _search_sorted(
    values: NDArray[np.int32], sorted_values: NDArray[np.int32]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return where each value is, or would go, among `sorted_values`, and whether it is there."""
    positions = np.searchsorted(sorted_values, values)
    if not len(sorted_values):
        return positions, np.zeros(len(values), bool)
    return positions, sorted_values.take(positions, mode="clip") == values


def _starts_after_masking(starts: NDArray[np.int64], mask: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return where each word's n-grams start once only those in the mask are left."""
    return np.concatenate([[0], np.cumsum(mask)])[starts]
