"""A subword model's n-gram rows, and the vectors that they give to unseen words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.ngrams import buckets_of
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
            and bool((np.diff(used) > 0).all() and (places.view(np.uint32) < len(self.rows)).all())
        )

    def compose(self, words: Sequence[str], origin: Floats) -> Iterator[Floats | None]:
        """For each word, the mean of its n-grams' rows, each less `origin`. A bucket without a row counts as zeros.

        None if no n-gram has a row, as there is then nothing to go on.
        """
        starts, wanted = buckets_of(words, self.min_n, self.max_n, self.buckets)
        places = np.searchsorted(self.used_buckets, wanted)
        found = np.searchsorted(self.used_buckets, wanted, "right") > places
        for start, stop in pairwise(starts.tolist()):
            rows, repeats = np.unique(places[start:stop][found[start:stop]], return_counts=True)
            shares = repeats.astype(np.float32) / max(1, stop - start)
            yield shares @ (self.rows[self.bucket_rows[rows]] - origin) if len(rows) else None
