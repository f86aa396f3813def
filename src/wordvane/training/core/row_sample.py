"""A few rows that stand for a whole table, when its mean and its second moment are measured."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_ROWS = 128
SPREAD_DIRECTIONS = 20  # apart from its mean, a table's second moment counts as spread evenly over so many


def sample_rows(weights: NDArray[np.floating]) -> NDArray[np.intp]:
    """The numbers of `SAMPLE_ROWS` rows, in proportion to their weights. It is a systematic sample, with no chance."""
    totals = np.cumsum(weights, dtype=float)
    quantiles = (np.arange(SAMPLE_ROWS) + 0.5) / SAMPLE_ROWS
    return np.asarray(np.searchsorted(totals, quantiles * totals[-1]))
