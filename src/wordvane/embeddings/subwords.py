"""A subword model's n-gram rows, and the vectors that they give to words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.validation import require_whole
from wordvane.embeddings.ngrams import buckets_of, hashes_of
from wordvane.embeddings.search import Floats
from wordvane.text.vocabulary import Key

MAX_NGRAM, MAX_BUCKETS = 32, 2**31 - 1
_WORDS_AT_A_TIME = 20_000


class Sums(NamedTuple):
    """For each of some words."""

    totals: Floats  # of its n-grams' rows
    found: Floats  # (words, 1): how many rows those are
    sizes: Floats  # (words, 1): how many n-grams count in its mean
    seen: NDArray[np.bool_]  # whether training saw any of them


@dataclass(frozen=True, eq=False)
class Subwords:
    min_n: int
    max_n: int  # 0 in a fastText classifier that has only n-grams of words
    buckets: int
    used_buckets: NDArray[np.int32]  # those that have a row, rising
    bucket_rows: NDArray[np.int32]  # which row each has. In our training, an n-gram of one word alone has that word's
    rows: Floats  # after our training, the known words' own rows come first
    seen_hashes: NDArray[np.int32] | None = None  # of every n-gram in the vocabulary, rising; None: any may have been
    pruned: bool = False  # whether a bucket without a row is left out of a mean, or counts as zeros
    encoding: str = "utf-8"  # in which words are hashed
    word_ngrams: int = 1  # the longest runs of words that a fastText classifier has rows for

    def __post_init__(self) -> None:
        require_whole("min_n", self.min_n, 1, MAX_NGRAM)
        require_whole("max_n", self.max_n, self.min_n if self.max_n else 0, MAX_NGRAM)
        require_whole("buckets", self.buckets, 1, MAX_BUCKETS)
        require_whole("word_ngrams", self.word_ngrams, 1, MAX_NGRAM)
        "".encode(self.encoding)

    def fit(self, inputs: Floats) -> bool:
        used, places = self.used_buckets, self.bucket_rows
        return (
            self.rows.shape[1:] == inputs.shape[1:]
            and self.rows.dtype == np.float32
            and used.shape == places.shape == (places.size,)
            and places.dtype == used.dtype == np.int32
            and (self.seen_hashes is None or self.seen_hashes.ndim == 1)
            and bool((np.diff(used) > 0).all() and (used.view(np.uint32) < self.buckets).all())
            and bool((places.view(np.uint32) < len(self.rows)).all())
        )

    def rows_of(self, buckets: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """The rows of those buckets that have one, and which those are."""
        if len(self.used_buckets) == self.buckets:
            return self.bucket_rows[buckets], np.ones(len(buckets), bool)
        places, found = _find(buckets, self.used_buckets)
        return self.bucket_rows[places[found]], found

    def hashes(self, words: Sequence[Key]) -> Iterator[tuple[slice, NDArray[np.int64], NDArray[np.int32]]]:
        """`hashes_of` the words, a span of them at a time."""
        for start in range(0, len(words), _WORDS_AT_A_TIME):
            span = slice(start, start + _WORDS_AT_A_TIME)
            yield span, *hashes_of(words[span], self.min_n, self.max_n, self.encoding)

    def sums(self, words: Sequence[Key]) -> Sums:
        from scipy.sparse import csr_array

        totals, tallies = (
            np.empty((len(words), self.rows.shape[1]), np.float32),
            np.empty((2, len(words), 1), np.float32),
        )
        sums = Sums(totals, tallies[0], tallies[1], np.empty(len(words), bool))
        for span, starts, hashes in self.hashes(words):
            rows, found = self.rows_of(buckets_of(hashes, self.buckets))
            seen = found if self.seen_hashes is None else _find(hashes, self.seen_hashes)[1]
            row_starts, seen_starts = (np.concatenate([[0], np.cumsum(marks)])[starts] for marks in (found, seen))
            picks = csr_array((np.ones(len(rows), np.float32), rows, row_starts), (len(starts) - 1, len(self.rows)))
            sums.totals[span], sums.found[span, 0] = picks @ self.rows, np.diff(row_starts)
            sums.sizes[span, 0] = np.diff(row_starts if self.pruned else starts)
            sums.seen[span] = np.diff(seen_starts) > 0
        return sums

    def compose_in_place(self, words: Sequence[Key], own_rows: Floats) -> None:
        """Turn known words' own rows into their vectors: the mean of that row and their n-grams' rows."""
        for start in range(0, len(words), _WORDS_AT_A_TIME):
            totals, _, sizes, _ = self.sums(words[start : start + _WORDS_AT_A_TIME])
            with np.errstate(over="ignore", invalid="ignore"):  # the caller looks for damage
                own_rows[start : start + len(totals)] += totals
                own_rows[start : start + len(totals)] /= sizes + 1

    def own_rows(self, words: Sequence[Key], vectors: Floats) -> Floats:
        """The reverse: the own rows with which the words have these vectors."""
        totals, _, sizes, _ = self.sums(words)
        return vectors * (sizes + 1) - totals

    def compose(self, words: Sequence[str], origin: Floats) -> Iterator[Floats | None]:
        """For unseen words, the mean of their n-grams' rows, each less `origin`.

        None if training saw none of its n-grams: a bucket that one shares with another by chance says nothing.
        """
        totals, found, sizes, seen = self.sums(words)
        means = (totals - found * origin) / np.maximum(1, sizes)
        return (mean if has_one else None for mean, has_one in zip(means, seen, strict=True))


def _find(wanted: NDArray[np.int32], rising: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    places = np.searchsorted(rising, wanted)
    return places, rising.take(places, mode="clip") == wanted if len(rising) else np.zeros(len(wanted), bool)
