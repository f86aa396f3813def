"""Which words and neighbours count: what every method and the co-occurrence matrix have in common."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import InputError

Weights = Literal["flat", "distance", "linear"]  # a neighbour at distance d counts 1, 1/d or (window - d + 1) / window

LARGE = 10_000_000  # tokens
MAX_WINDOW = 10_000


def least_count(tokens: int, given: int | None) -> int:
    return given or (5 if tokens >= LARGE else 3 if tokens >= 1_000_000 else 2 if tokens >= 20_000 else 1)


def frequent_words(all_counts: NDArray[np.int64], min_count: int | None) -> tuple[int, NDArray[np.int64]]:
    """The minimum count, chosen by the corpus's size unless it is given, and the counts that reach it."""
    min_count = least_count(int(all_counts.sum()), min_count)
    counts = all_counts[all_counts >= min_count]
    if len(counts) < 2:
        advice = f", or lower --min-count to {all_counts[1]:,}" if len(all_counts) > 1 else ""
        raise InputError(
            f"{'Only one word' if len(counts) else 'No word'} reaches the minimum count of {min_count:,}, and "
            f"two are needed; the highest count is {all_counts[0]:,}. Give more text{advice}."
        )
    return min_count, counts


def keep_thresholds(chances: NDArray[np.float64]) -> NDArray[np.uint32]:
    """As kernels take them: a token survives if 32 random bits do not exceed its word's."""
    return np.clip(np.round(chances * 2.0**32) - 1, 0, 2**32 - 1).astype(np.uint32)
