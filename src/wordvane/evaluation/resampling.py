"""The paired bootstrap: every model is scored on the same resampled items, so what they share cancels."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Statistic = Callable[[Numbers], Numbers]  # the items' weights in each draw, (draws, items) -> (draws,)

DRAWS, LEVEL = 2_000, 0.95
LEAST_UNITS = 20  # fewer cannot be resampled to any purpose
_CELLS = 1 << 22


class Estimates(NamedTuple):
    runs: Numbers  # (models, runs): on all the items
    intervals: Numbers  # (models, 2)
    margins: Numbers  # (models, models): a difference of two means is clear if it is larger


def share_right(marks: NDArray[np.bool_]) -> Statistic:
    return lambda weights: weights @ marks / np.maximum(1, weights.sum(axis=1))


def _centred_ranks(values: Numbers, weights: Numbers) -> Numbers:
    """As if each item were there `weights` times."""
    order = np.argsort(values, kind="stable")
    is_new = np.diff(values[order], prepend=-np.inf) > 0
    ties = np.add.reduceat(weights[:, order], np.flatnonzero(is_new), axis=1)
    ranks = np.cumsum(ties, axis=1) - (ties + weights.sum(axis=1, keepdims=True)) / 2
    return np.asarray(ranks[:, (np.cumsum(is_new) - 1)[np.argsort(order)]])


def rank_correlation(first: Numbers, second: Numbers) -> Statistic:
    def spearman(weights: Numbers) -> Numbers:
        a, b = _centred_ranks(first, weights), _centred_ranks(second, weights)
        spread = np.sqrt((weights * a * a).sum(axis=1) * (weights * b * b).sum(axis=1))
        return np.asarray((weights * a * b).sum(axis=1) / np.maximum(spread, 1e-12))

    return spearman


def _weights(units: NDArray[np.intp], random: np.random.Generator) -> Iterator[Numbers]:
    count, step = int(units.max()) + 1, max(1, _CELLS // units.size)
    for start in range(0, DRAWS, step):
        drawn = random.multinomial(count, np.full(count, 1 / count), min(step, DRAWS - start))
        yield drawn[:, units].prod(axis=2, dtype=float)


def estimate(statistics: Sequence[Sequence[Statistic]], units: NDArray[np.intp], seed: int) -> Estimates:
    """For each model, the mean of its runs' statistics.

    `units` is (items, 1 or 2): what each item is made of. The units are resampled, and an item counts as often as
    it can be formed from them. Runs are resampled too. The margins hold for all pairs of models at once.
    """
    random = np.random.default_rng(seed)
    whole = np.array([[run(np.ones((1, len(units))))[0] for run in runs] for runs in statistics])
    parts = [[[run(weights) for run in runs] for runs in statistics] for weights in _weights(units, random)]
    by_run = np.concatenate(parts, axis=2)  # (models, runs, draws)
    models, runs, _ = by_run.shape
    # Drawing one run fewer than there are undoes the bootstrap's habit of understating the variance of a few.
    picks = random.integers(runs, size=(models, max(1, runs - 1), DRAWS))
    draws = np.take_along_axis(by_run, picks, axis=1).mean(axis=1)
    deviations = draws - draws.mean(axis=1, keepdims=True)
    spreads, largest = np.zeros((models, models)), np.zeros(DRAWS)
    for a, b in combinations(range(models), 2):
        spreads[a, b] = spreads[b, a] = (differences := deviations[a] - deviations[b]).std()
        largest = np.maximum(largest, np.abs(differences) / max(spreads[a, b], 1e-12))
    intervals = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1).T
    widening = 1 + 2 / int(units.max())  # about what Student's t and Bessel's correction come to, for few units
    return Estimates(whole, intervals, widening * np.quantile(largest, LEVEL) * spreads)
