"""Adding up the n-gram rows of unseen words through the compiled kernel, which gives NumPy's numbers sooner."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._util.frozen import read_only
from wordvane.embeddings.ngrams import encode_key, join_in_brackets
from wordvane.embeddings.search import Floats

_INT32 = np.dtype(np.int32)  # NumPy takes these sooner than the scalar types
_FLOAT32 = np.dtype(np.float32)


class CompiledNgrams:
    """A model's n-gram rows, ready for the kernel. Making one imports Numba.

    The arguments are the attributes of `Subwords`, but `bucket_rows` may be those of all buckets.
    """

    def __init__(
        self,
        *,
        min_n: int,
        max_n: int,
        buckets: int,
        used_buckets: NDArray[np.int32],
        bucket_rows: NDArray[np.int32],
        rows: Floats,
        seen_hashes: NDArray[np.int32] | None,
        encoding: str,
    ) -> None:
        from wordvane.kernels.ngram_sums import sum_word, sum_words

        self._sum_word = sum_word
        self._sum_words = sum_words
        self._encoding = encoding
        self._dim = rows.shape[1]
        self._scratch_per_character = 2 * max(0, max_n - min_n + 1)
        hashes = np.empty(0, np.int32) if seen_hashes is None else seen_hashes
        self._model = (
            min_n,
            max_n,
            buckets,
            _for_kernel(used_buckets, _INT32),
            _for_kernel(bucket_rows, _INT32),
            _for_kernel(rows, _FLOAT32),
            _for_kernel(hashes, _INT32),
        )

    def sum_word(self, word: str) -> tuple[Floats, int, int, bool]:
        """Return the sum of a word's n-grams' rows, how many rows and n-grams it has, and whether one was seen."""
        text = encode_key(f"<{word}>", self._encoding)
        scratch = np.empty(self._scratch_per_character * len(text), _INT32)
        total = np.empty(self._dim, _FLOAT32)
        rows, ngrams, is_seen = self._sum_word(text, scratch, total, self._model)
        return total, rows, ngrams, is_seen

    def sum_words(self, words: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the sums of many words, and a matrix with the three other results of `sum_word` for each."""
        text, lengths = join_in_brackets(words, self._encoding)
        scratch = np.empty(self._scratch_per_character * int(lengths.max(initial=0)), _INT32)
        totals = np.empty((len(words), self._dim), _FLOAT32)
        counts = np.empty((len(words), 3), _FLOAT32)
        self._sum_words(text, lengths, scratch, totals, counts, self._model)
        return totals, counts


def _for_kernel(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Return the array as contiguous and read-only, so that mapped and ordinary ones share one compiled version."""
    return read_only(np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"]))
