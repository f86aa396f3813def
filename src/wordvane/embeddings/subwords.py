"""A subword model's n-gram rows, and the vectors that they give to words (Bojanowski et al. 2017).

A known word's vector is the mean of its own row and the rows of its character n-grams. An unseen word has only the
latter. An n-gram is hashed to a bucket, and the bucket leads to a row.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.compiling import repays_compiling
from wordvane._util.limits import MAX_BUCKETS, MAX_NGRAM
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_whole
from wordvane.embeddings.buckets import NO_ROW, BucketIndex, search_sorted
from wordvane.embeddings.compiled_ngrams import CompiledNgrams
from wordvane.embeddings.ngrams import buckets_of, hashes_of, hashes_of_word
from wordvane.embeddings.row_sums import sum_rows
from wordvane.embeddings.search import Floats
from wordvane.text.vocabulary import Key

_WORDS_PER_BLOCK = 4_096
_NUMBERS_PER_BLOCK = 1 << 19  # so that a block's sums stay in the cache
_MAX_THREADS = 4  # more would wait for each other
_MIN_BATCH = 16  # fewer words are composed sooner one by one
_MAX_LENGTH_ALONE = 48  # characters. A longer word is composed sooner as a batch

# What the kernel saves, and what it costs to load even where Numba is running
_SECONDS_SAVED_ALONE = 6e-6  # on a word that comes by itself
_SECONDS_SAVED_ON_A_BATCH = 100e-6
_SECONDS_SAVED_IN_A_BATCH = 1e-6  # on each word
_SECONDS_TO_LOAD_KERNEL = 0.01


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


class _KernelChoice:
    """Whether one model composes unseen words through the kernel yet. A pickle or a copy begins anew."""

    def __init__(self) -> None:
        self.compiled: CompiledNgrams | None = None
        self.seconds_lost = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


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

    @cached_property
    def _bucket_index(self) -> BucketIndex:
        return BucketIndex(self.buckets, self.used_buckets, self.bucket_rows)

    @cached_property
    def _choice(self) -> _KernelChoice:
        return _KernelChoice()

    def _compiled_if_repaid(self, seconds_saved: float) -> CompiledNgrams | None:
        """Return the way to the kernel, once a job that it would shorten by so much makes it worth loading.

        Numba takes 100 MB that processes cannot share. So a mapped model's small jobs never add up to starting it.
        """
        choice = self._choice
        if choice.compiled is None:
            choice.seconds_lost += seconds_saved
            if choice.seconds_lost < _SECONDS_TO_LOAD_KERNEL:
                return None
            is_counted = not self._bucket_index.is_shared or seconds_saved >= _SECONDS_TO_LOAD_KERNEL
            if repays_compiling(seconds_saved if is_counted else 0):
                choice.compiled = CompiledNgrams(
                    min_n=self.min_n,
                    max_n=self.max_n,
                    buckets=self.buckets,
                    used_buckets=self.used_buckets,
                    bucket_rows=self._bucket_index.quickest_rows(),
                    rows=self.rows,
                    seen_hashes=self.seen_hashes,
                    encoding=self.encoding,
                )
        return choice.compiled

    def rows_of(self, buckets: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """Return the rows of those buckets that have one, and a mask of which buckets those are."""
        rows = self._bucket_index.find(buckets)
        has_row = rows != NO_ROW
        return rows.compress(has_row), has_row

    def hash_in_blocks(self, words: Sequence[Key]) -> Iterator[tuple[slice, NDArray[np.int64], NDArray[np.int32]]]:
        """Yield the span of each block of the words, and the starts and the hashes that `hashes_of` gives for it."""
        for start in range(0, len(words), _WORDS_PER_BLOCK):
            span = slice(start, start + _WORDS_PER_BLOCK)
            starts, hashes = hashes_of(words[span], self.min_n, self.max_n, self.encoding)
            yield span, starts, hashes

    def sum_ngrams(self, words: Sequence[Key]) -> NgramSums:
        """Return for each word the sum of its n-grams' rows, and how many they are."""
        if len(words) <= _WORDS_PER_BLOCK:
            return self._sum_block(words)
        sums = NgramSums(
            totals=np.empty((len(words), self.rows.shape[1]), np.float32),
            row_counts=np.empty((len(words), 1), np.float32),
            ngram_counts=np.empty((len(words), 1), np.float32),
            is_seen=np.empty(len(words), bool),
        )
        for start in range(0, len(words), _WORDS_PER_BLOCK):
            span = slice(start, start + _WORDS_PER_BLOCK)
            for whole, block in zip(sums, self._sum_block(words[span]), strict=True):
                whole[span] = block
        return sums

    def _sum_block(self, words: Sequence[Key]) -> NgramSums:
        """Do as `sum_ngrams` does, in memory that grows with all the words' n-grams."""
        starts, hashes = hashes_of(words, self.min_n, self.max_n, self.encoding)
        rows = buckets_of(hashes, self.buckets)
        row_starts = starts
        if not self._bucket_index.is_identity:
            rows = self._bucket_index.find(rows)
            kept = (rows != NO_ROW).nonzero()[0]
            rows = rows.take(kept)
            row_starts = kept.searchsorted(starts)
        with np.errstate(over="ignore", invalid="ignore"):  # the caller looks for damage
            totals = sum_rows(self.rows, rows, row_starts)
        row_counts = _sizes(row_starts)
        return NgramSums(
            totals=totals,
            row_counts=row_counts,
            ngram_counts=row_counts.copy() if self.pruned else _sizes(starts),
            is_seen=row_counts[:, 0] > 0 if self.seen_hashes is None else _has_any(starts, hashes, self.seen_hashes),
        )

    def compose_in_place(self, words: Sequence[Key], own_rows: Floats) -> None:
        """Turn known words' own rows into their vectors: the mean of that row and their n-grams' rows."""

        def compose_block(_: int, start: int) -> None:
            span = slice(start, start + starts.step)
            sums = self._sum_block(words[span])
            with np.errstate(over="ignore", invalid="ignore"):  # the caller looks for damage
                own_rows[span] += sums.totals
                own_rows[span] /= sums.ngram_counts + 1

        starts = range(0, len(words), min(_WORDS_PER_BLOCK, math.ceil(_NUMBERS_PER_BLOCK / own_rows.shape[1])))
        if len(starts) == 1:
            compose_block(0, 0)
            return
        from wordvane._util.parallel import run_on_threads  # here, since a small model loads sooner without it

        run_on_threads(starts, compose_block, min(_MAX_THREADS, usable_threads(None)))

    def own_rows(self, words: Sequence[Key], vectors: Floats) -> Floats:
        """Return the own rows with which the words would have these vectors: the inverse of `compose_in_place`."""
        sums = self.sum_ngrams(words)
        return vectors * (sums.ngram_counts + 1) - sums.totals

    def compose_word(self, word: str, origin: Floats | None = None) -> Floats | None:
        """Return an unseen word's vector: the mean of its n-grams' rows, with `origin` subtracted from each row.

        That is None if training saw none of its n-grams. A bucket that it hits by chance says nothing about it.
        """
        if len(word) > _MAX_LENGTH_ALONE:
            vectors, has_vector = _means(self.sum_ngrams([word]), origin)
            return vectors[0] if has_vector[0] else None
        compiled = self._choice.compiled or self._compiled_if_repaid(_SECONDS_SAVED_ALONE)
        vector, row_count, ngram_count, is_seen = compiled.sum_word(word) if compiled else self._sum_word(word)
        if not (row_count if self.seen_hashes is None else is_seen):
            return None
        if origin is not None:
            vector -= _as_array(row_count) * origin
        vector /= _as_array(max(1, row_count) if self.pruned else ngram_count)
        return vector

    def _sum_word(self, word: str) -> tuple[Floats, int, int, bool]:
        """Do as `CompiledNgrams.sum_word` does, with NumPy."""
        hashes = hashes_of_word(word, self.min_n, self.max_n, self.encoding)
        rows = self._bucket_index.rows_of_word(hashes)
        is_seen = self.seen_hashes is not None and _has_any_of_few(hashes, self.seen_hashes)
        return np.add.reduce(self.rows.take(rows, 0)), len(rows), len(hashes), is_seen

    def compose_all(self, words: Sequence[str], origin: Floats | None = None) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the vectors that `compose_word` gives, with zeros for None, and a mask of the words that have one."""
        if len(words) >= _MIN_BATCH:
            compiled = self._compiled_if_repaid(_SECONDS_SAVED_ON_A_BATCH + _SECONDS_SAVED_IN_A_BATCH * len(words))
            return _means(self._sum_compiled(compiled, words) if compiled else self.sum_ngrams(words), origin)
        vectors = np.zeros((len(words), self.rows.shape[1]), np.float32)
        has_vector = np.zeros(len(words), bool)
        for i, word in enumerate(words):
            vector = self.compose_word(word, origin)
            if vector is not None:
                vectors[i] = vector
                has_vector[i] = True
        return vectors, has_vector

    def _sum_compiled(self, compiled: CompiledNgrams, words: Sequence[str]) -> NgramSums:
        """Do as `sum_ngrams` does, through the kernel."""
        totals, counts = compiled.sum_words(words)
        return NgramSums(
            totals=totals,
            row_counts=counts[:, :1],
            ngram_counts=counts[:, :1] if self.pruned else counts[:, 1:2],
            is_seen=counts[:, 0 if self.seen_hashes is None else 2] > 0,
        )


def _means(sums: NgramSums, origin: Floats | None) -> tuple[Floats, NDArray[np.bool_]]:
    """Turn the totals into the words' vectors, as `compose_all` returns them."""
    vectors = sums.totals
    if origin is not None:
        vectors -= sums.row_counts * origin
    vectors /= np.maximum(1, sums.ngram_counts)
    vectors[~sums.is_seen] = 0
    return vectors, sums.is_seen


def _sizes(starts: NDArray[np.int64]) -> Floats:
    """Return the size of each group, as a column."""
    return (starts[1:] - starts[:-1]).astype(np.float32)[:, None]


@cache
def _as_array(count: int) -> Floats:
    """Return one word's count of n-grams as an array without axes, which NumPy takes sooner than a number."""
    return np.array(count, np.float32)


def _has_any_of_few(hashes: NDArray[np.uint32], seen: NDArray[np.int32]) -> bool:
    """Return whether any of one word's hashes is among `seen`. Mostly the first is."""
    for ngram_hash in hashes.view(np.int32):
        place = seen.searchsorted(ngram_hash)
        if place < len(seen) and seen[place] == ngram_hash:
            return True
    return False


def _has_any(starts: NDArray[np.int64], hashes: NDArray[np.int32], seen: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Return which words have a hash that is among `seen`. A word's first n-gram mostly settles that."""
    counts = starts[1:] - starts[:-1]
    if not len(hashes) or not len(seen):
        return np.zeros(len(counts), bool)
    _, has_any = search_sorted(hashes.take(starts[:-1], mode="clip"), seen)
    has_any &= counts > 0
    if not has_any.all():
        places = (~has_any).repeat(counts).nonzero()[0]
        _, is_seen = search_sorted(hashes[places], seen)
        has_any[starts.searchsorted(places[is_seen], side="right") - 1] = True
    return has_any
