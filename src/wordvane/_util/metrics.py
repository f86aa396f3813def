"""Scores and their 95% confidence intervals."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z_95 = 1.959964  # the normal distribution's 97.5% point, which bounds a 95% interval


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Return the rank of each value, from 1. Equal values get the mean of their ranks."""
    _, distinct_index, counts = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    mean_ranks: NDArray[np.float64] = np.cumsum(counts) - (counts - 1) / 2
    return mean_ranks[distinct_index]


def pearson(a: ArrayLike, b: ArrayLike) -> float | None:
    """Return Pearson's correlation; or None where it is undefined: under three items, or a side that does not vary."""
    a = np.asarray(a, float)
    b = np.asarray(b, float)
    if len(a) < 3 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return None
    return float(np.corrcoef(a, b)[0, 1])


def spearman(a: ArrayLike, b: ArrayLike) -> float | None:
    """Return Spearman's rank correlation, or None where it is undefined."""
    return pearson(_ranks(a), _ranks(b))


def f1(right: ArrayLike, predicted: ArrayLike, true: ArrayLike) -> NDArray[np.float64]:
    """Return the F1 score from counts: 2 right / (predicted + true), or 0 where both of those are 0."""
    return np.asarray(2 * np.asarray(right) / np.maximum(1e-9, np.add(predicted, true)))


def spearman_interval(rho: float, items: int) -> tuple[float, float]:
    """Return the 95% interval of a rank correlation.

    It uses Fisher's transform, with the variance (1 + rho²/2) / (n - 3) of Bonett and Wright (2000).
    """
    if items <= 3:
        return -1.0, 1.0
    nearly_one = 1 - 6 / (items**3 - items)  # half way to the next possible value, as atanh(1) is infinite
    middle = math.atanh(max(-nearly_one, min(nearly_one, rho)))
    half_width = Z_95 * math.sqrt((1 + rho**2 / 2) / (items - 3))
    low = math.tanh(middle - half_width)
    high = math.tanh(middle + half_width)
    return min(rho, low), max(rho, high)


def proportion_interval(right: float, items: float) -> tuple[float, float]:
    """Return the 95% interval of the proportion right / items: the score interval of Wilson (1927)."""
    middle = (right + Z_95**2 / 2) / (items + Z_95**2)
    half_width = Z_95 * math.sqrt(right * (items - right) / items + Z_95**2 / 4) / (items + Z_95**2)
    # Rounding must not leave the proportion itself outside.
    low = min(right / items, middle - half_width)
    high = max(right / items, middle + half_width)
    return max(0.0, low), min(1.0, high)
