"""A subword model's n-gram rows, and the vectors that they give to unseen words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.ngrams import buckets_of, hashes_of
from wordvane.embeddings.search import Floats
from wordvane.errors import require_whole

MAX_NGRAM, MAX_BUCKETS = 32, 2**31 - 1


@dataclass(frozen=True, eq=False)
class Subwords:
    min_n: int
    max_n: int
    buckets: int
    used_buckets: NDArray[np.int32]  # those that have a row, rising
    bucket_rows: NDArray[np.int32]  # which row each has. An n-gram of one word alone has that word's
    rows: Floats  # the known words' own rows, and then those of the n-grams that words share
    seen_hashes: NDArray[np.int32]  # of every n-gram in the vocabulary, rising

    def __post_init__(self) -> None:
        require_whole("max_n", self.max_n, require_whole("min_n", self.min_n, 1), MAX_NGRAM)
        require_whole("buckets", self.buckets, 1, MAX_BUCKETS)

    def fit(self, inputs: Floats) -> bool:
        used, places = self.used_buckets, self.bucket_rows
        return (
            self.rows.shape[1:] == inputs.shape[1:]
            and len(self.rows) >= len(inputs)
            and used.shape == places.shape == (places.size,)
            and places.dtype == np.int32
            and self.seen_hashes.ndim == 1
            and bool((np.diff(used) > 0).all() and (places.view(np.uint32) < len(self.rows)).all())
        )

    def compose(self, words: Sequence[str], origin: Floats) -> Iterator[Floats | None]:
        """For each word, the mean of its n-grams' rows, each less `origin`. A bucket without a row counts as zeros.

        None if training saw none of its n-grams: a bucket that one shares with another by chance says nothing.
        """
        starts, hashes = hashes_of(words, self.min_n, self.max_n)
        places, found = _find(buckets_of(hashes, self.buckets), self.used_buckets)
        seen = _find(hashes, self.seen_hashes)[1]
        for start, stop in pairwise(starts.tolist()):
            rows, repeats = np.unique(places[start:stop][found[start:stop]], return_counts=True)
            shares = repeats.astype(np.float32) / max(1, stop - start)
            yield shares @ (self.rows[self.bucket_rows[rows]] - origin) if seen[start:stop].any() else None


def _find(wanted: NDArray[np.int32], rising: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    places = np.searchsorted(rising, wanted)
    return places, np.searchsorted(rising, wanted, "right") > places
