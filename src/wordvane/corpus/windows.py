"""Which words take part in windows: the minimum count and subsampling, as every method and the matrix apply them."""

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import InputError

LARGE_CORPUS_TOKENS = 10_000_000  # tokens, from which a corpus gets the defaults for large ones


def choose_min_count(tokens: int, min_count: int | None) -> int:
    """Return `min_count`, or if it is None the default for a corpus of so many tokens."""
    if min_count:
        return min_count
    if tokens >= LARGE_CORPUS_TOKENS:
        return 5
    if tokens >= 1_000_000:
        return 3
    if tokens >= 20_000:
        return 2
    return 1


def frequent_words(all_counts: NDArray[np.int64], min_count: int | None) -> tuple[int, NDArray[np.int64]]:
    """Return the minimum count in force, and those of the descending counts that reach it.

    Raises:
        InputError: If fewer than two words reach it.
    """
    min_count = choose_min_count(int(all_counts.sum()), min_count)
    counts = all_counts[all_counts >= min_count]
    if len(counts) < 2:
        subject = "Only one word" if len(counts) else "No word"
        advice = "Give more text"
        if len(all_counts) > 1:
            advice += f", or lower `min_count` to {all_counts[1]:,}"
        raise InputError(
            f"{subject} reaches the minimum count of {min_count:,}, and two are needed; "
            f"the highest count is {all_counts[0]:,}. {advice}."
        )
    return min_count, counts


def keep_thresholds(keep_probabilities: NDArray[np.float64]) -> NDArray[np.uint32]:
    """Convert subsampling's probabilities for the kernels, which keep a token if 32 random bits <= its threshold."""
    return np.clip(np.round(keep_probabilities * 2.0**32) - 1, 0, 2**32 - 1).astype(np.uint32)
