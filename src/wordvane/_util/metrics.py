"""Scores and their 95% confidence intervals."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z_95 = 1.959964  # the normal distribution's 97.5% point, which bounds a 95% interval


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Ranks, of which ties share the mean."""
    _, position, counts = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    ranks: NDArray[np.float64] = (np.cumsum(counts) - (counts - 1) / 2)[position]
    return ranks


def pearson(a: ArrayLike, b: ArrayLike) -> float | None:
    """None where it is undefined: under three items, or a side that does not vary."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    if len(a) < 3 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return None
    return float(np.corrcoef(a, b)[0, 1])


def spearman(a: ArrayLike, b: ArrayLike) -> float | None:
    return pearson(_ranks(a), _ranks(b))


def f1(right: ArrayLike, predicted: ArrayLike, true: ArrayLike) -> NDArray[np.float64]:
    """From counts; 0 where there is nothing to find and nothing was found."""
    return np.asarray(2 * np.asarray(right) / np.maximum(1e-9, np.add(predicted, true)))


def spearman_interval(rho: float, items: int) -> tuple[float, float]:
    """Fisher's transform, with Bonett and Wright's variance (1 + rho²/2) / (n - 3)."""
    if items <= 3:
        return -1.0, 1.0
    nearly_one = 1 - 6 / (items**3 - items)  # half way to the next possible value, as atanh(1) is infinite
    middle = math.atanh(max(-nearly_one, min(nearly_one, rho)))
    reach = Z_95 * math.sqrt((1 + rho**2 / 2) / (items - 3))
    return min(rho, math.tanh(middle - reach)), max(rho, math.tanh(middle + reach))


def proportion_interval(right: float, items: float) -> tuple[float, float]:
    """Wilson's score interval."""
    middle = (right + Z_95**2 / 2) / (items + Z_95**2)
    reach = Z_95 * math.sqrt(right * (items - right) / items + Z_95**2 / 4) / (items + Z_95**2)
    return max(0.0, min(right / items, middle - reach)), min(1.0, max(right / items, middle + reach))
