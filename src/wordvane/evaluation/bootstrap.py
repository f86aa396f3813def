"""The paired bootstrap (Efron 1979): every model is scored on the same resampled items, so what they share cancels.

A bootstrap sample is not a copy of the items but a weight for each: the number of times that it was drawn. Items that
have a cluster in common, such as pairs with the same word, are not independent (see intervals.py). So the clusters are
what is drawn, and an item's weight is the product of its clusters' counts, as in the pigeonhole bootstrap (Owen 2007).
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Statistic = Callable[[Numbers], Numbers]  # from the items' weights to a score: (samples, items) -> (samples,)

BOOTSTRAP_SAMPLES = 2_000
CONFIDENCE = 0.95
MIN_CLUSTERS = 20  # fewer cannot be resampled to any purpose
_MAX_CELLS = 1 << 22  # weights held at a time


class Estimates(NamedTuple):
    """What the bootstrap says of several models' scores.

    Attributes:
        runs: (models, runs): each run's score on all the items.
        intervals: (models, 2): the percentile interval of each model's mean over its runs.
        margins: (models, models): a difference of two models' means is clear if it is larger than this.
    """

    runs: Numbers
    intervals: Numbers
    margins: Numbers


def weighted_accuracy(marks: NDArray[np.bool_]) -> Statistic:
    """Return the statistic that is the weighted share of the items that are marked right."""

    def accuracy(weights: Numbers) -> Numbers:
        return np.asarray(weights @ marks / np.maximum(1, weights.sum(axis=1)))

    return accuracy


def rank_correlation(first: Numbers, second: Numbers) -> Statistic:
    """Return the statistic that is Spearman's correlation of two lists, with weights for their items."""

    def spearman(weights: Numbers) -> Numbers:
        first_ranks = _centred_ranks(first, weights)
        second_ranks = _centred_ranks(second, weights)
        first_squares = (weights * first_ranks * first_ranks).sum(axis=1)
        second_squares = (weights * second_ranks * second_ranks).sum(axis=1)
        products = (weights * first_ranks * second_ranks).sum(axis=1)
        return np.asarray(products / np.maximum(np.sqrt(first_squares * second_squares), 1e-12))

    return spearman


def _centred_ranks(values: Numbers, weights: Numbers) -> Numbers:
    """Return (samples, items): each item's rank less the mean rank, as if it were there `weights` times."""
    order = np.argsort(values, kind="stable")
    starts_group = np.diff(values[order], prepend=-np.inf) > 0  # a group is the items of one value, which tie
    group_weights = np.add.reduceat(weights[:, order], np.flatnonzero(starts_group), axis=1)
    total_weight = weights.sum(axis=1, keepdims=True)
    group_ranks = np.cumsum(group_weights, axis=1) - (group_weights + total_weight) / 2
    group_of_item = (np.cumsum(starts_group) - 1)[np.argsort(order)]
    return np.asarray(group_ranks[:, group_of_item])


def estimate(statistics: Sequence[Sequence[Statistic]], clusters: NDArray[np.intp], seed: int) -> Estimates:
    """Bootstrap each model's score, which is the mean over its runs. Both the clusters and the runs are resampled.

    Args:
        statistics: For each model, the statistic of each of its runs.
        clusters: (items, 1 or 2): the numbers of the clusters that each item is made of.
        seed: The seed of the draws.
    """
    random = np.random.default_rng(seed)

    def score_runs(weights: Numbers) -> Numbers:
        return np.array([[statistic(weights) for statistic in runs] for runs in statistics])

    observed = score_runs(np.ones((1, len(clusters))))[:, :, 0]
    batches = [score_runs(weights) for weights in _draw_weights(clusters, random)]
    run_scores = np.concatenate(batches, axis=2)  # (models, runs, samples)

    # Drawing one run fewer than there are undoes the bootstrap's habit of understating the variance of a few.
    models, runs = observed.shape
    drawn_runs = random.integers(runs, size=(models, max(1, runs - 1), BOOTSTRAP_SAMPLES))
    means = np.take_along_axis(run_scores, drawn_runs, axis=1).mean(axis=1)  # (models, samples)

    intervals = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1).T
    return Estimates(observed, intervals, _simultaneous_margins(means, degrees_of_freedom=int(clusters.max())))


def _draw_weights(clusters: NDArray[np.intp], random: np.random.Generator) -> Iterator[Numbers]:
    """Yield the items' weights in all bootstrap samples, in batches of shape (samples, items)."""
    cluster_count = int(clusters.max()) + 1
    probabilities = np.full(cluster_count, 1 / cluster_count)
    batch_size = max(1, _MAX_CELLS // clusters.size)
    for start in range(0, BOOTSTRAP_SAMPLES, batch_size):
        samples = min(batch_size, BOOTSTRAP_SAMPLES - start)
        times_drawn = random.multinomial(cluster_count, probabilities, samples)  # (samples, clusters)
        yield times_drawn[:, clusters].prod(axis=2, dtype=float)


def _simultaneous_margins(means: Numbers, degrees_of_freedom: int) -> Numbers:
    """Return (models, models): margins for the differences of the models' means, which hold for all pairs at once.

    This is the max-t method (Westfall and Young 1993). A pair's margin is q times the standard error of its
    difference, where q is the 95% point, over the samples, of the largest standardized deviation of any pair.
    """
    models, samples = means.shape
    deviations = means - means.mean(axis=1, keepdims=True)
    standard_errors = np.zeros((models, models))
    largest_t = np.zeros(samples)
    for first, second in combinations(range(models), 2):
        differences = deviations[first] - deviations[second]
        standard_error = differences.std()
        standard_errors[first, second] = standard_error
        standard_errors[second, first] = standard_error
        largest_t = np.maximum(largest_t, np.abs(differences) / max(standard_error, 1e-12))
    widening = 1 + 2 / degrees_of_freedom  # about what Student's t and Bessel's correction come to, for few clusters
    return np.asarray(widening * np.quantile(largest_t, CONFIDENCE) * standard_errors)
