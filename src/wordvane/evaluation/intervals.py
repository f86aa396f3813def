"""95% confidence intervals for scores on items that are not independent.

An analogy question is made of two word pairs, and a similarity item of two words. Call those its clusters. Items that
have a cluster in common succeed and fail together, so a set tells only as much as a smaller one of independent items:
its effective size. The usual intervals are then taken at that size (Korn and Graubard 1998).
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, count
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane._util import metrics
from wordvane._util.metrics import Z_95
from wordvane.text.letter_case import caseless

Clusters = NDArray[np.intp]  # (items, 2): the numbers of each item's two clusters
Members = list[NDArray[np.intp]]  # for each section, the indexes of its items
Numbers = NDArray[np.float64]
Value = TypeVar("Value")

_MIN_CLUSTERS = 8  # from which a variance can be estimated
_ANCHOR_SHARE = 0.2  # of its section's items, that an anchor is in at least
_ANCHOR_RATIO = 4  # an anchor is in at least this many times as many items as the cluster that it is paired with


def number_values(values: Sequence[Value]) -> tuple[list[Value], NDArray[np.intp]]:
    """Return the distinct values in the order in which they first occur, and each value's place among them."""
    numbers = defaultdict[Value, int](count().__next__)
    places = np.fromiter(map(numbers.__getitem__, values), np.intp, len(values))
    return list(numbers), places


def number_clusters(items: Iterable[Sequence[Hashable]], width: int = 2) -> Clusters:
    """Return (items, width): each item's clusters, as numbers from 0."""
    _, numbers = number_values(list(chain.from_iterable(items)))
    return numbers.reshape(-1, width)


def word_clusters(pairs: Iterable[Sequence[object]]) -> Clusters:
    """Return the clusters of items that begin with two words: those words, in any case."""
    words, places = number_values([word for pair in pairs for word in pair[:2]])
    _, clusters = number_values([caseless(str(word)) for word in words])
    return clusters[places].reshape(-1, 2)


def pair_clusters(questions: Iterable[Sequence[str]]) -> Clusters:
    """Return the clusters of analogy questions `a b c d`: the pairs (a, b) and (c, d), in any case and either order."""
    words = list(chain.from_iterable(questions))
    pairs, places = number_values(list(zip(words[0::2], words[1::2], strict=True)))
    _, clusters = number_values([frozenset(map(caseless, pair)) for pair in pairs])
    return clusters[places].reshape(-1, 2)


def accuracy_interval(marks: ArrayLike, clusters: Clusters, sections: ArrayLike | None = None) -> tuple[float, float]:
    """Return the score interval (Wilson 1927) for the share of items that are right, at the effective size.

    Args:
        marks: Whether each item is right.
        clusters: Each item's two clusters.
        sections: Each item's section, as a number. The sections and their sizes are taken as fixed.
    """
    values = np.asarray(marks, float)
    accuracy = float(values.mean())
    members = _section_members(np.zeros(len(values)) if sections is None else np.asarray(sections))
    clusters = _without_anchors(clusters, members)

    # Near 0 and 1, the set may hold none of a rare kind of cluster, and then its variance shows no sign of them.
    # So the interval reaches at least as far as it would with every item right, or with every item wrong. An item
    # fails by either of its clusters, so rare bad ones cost twice as many items as rare good ones can gain.
    min_size = _min_effective_size(clusters)
    low_if_all_right = _wilson(1, min_size)[0]
    high_if_all_wrong = _wilson(0, min(len(values), 2 * min_size))[1]
    if accuracy == 0:
        return 0.0, high_if_all_wrong
    low, high = _wilson(accuracy, _effective_size(values, clusters, members))
    return min(low, low_if_all_right, accuracy), max(high, high_if_all_wrong, accuracy)


def spearman_interval(rho: float, first: ArrayLike, second: ArrayLike, clusters: Clusters) -> tuple[float, float]:
    """Return the interval for Spearman's correlation `rho` of two lists, at the effective size.

    It is Fisher's transform, with the variance (1 + rho² / 2) / (size - 3) of Bonett and Wright (2000).
    """
    influence = spearman_influence(np.asarray(first, float), np.asarray(second, float))
    members = [np.arange(len(influence))]
    size = _effective_size(influence, _without_anchors(clusters, members), members)
    return metrics.spearman_interval(rho, round(size))


def _effective_size(values: Numbers, clusters: Clusters, members: Members) -> float:
    """Return how many independent items would give the values' mean as surely as these do.

    The mean's variance is the dyadic cluster-robust one (Aronow, Samii and Assenova 2015): the sum of the products of
    residuals over all ordered pairs of items that have a cluster in common, divided by the number of items squared.
    """
    min_size = _min_effective_size(clusters)
    if 2 * min_size < _MIN_CLUSTERS or np.ptp(values) == 0:
        return min_size
    residuals = _residuals(values, clusters, members)
    variance = _sum_of_linked_products(residuals, clusters) / len(values) ** 2
    size = values.var() / max(variance, values.var() / len(values))

    # The variance is itself estimated from few clusters, which Student's t allows for. Satterthwaite's degrees of
    # freedom count clusters of unequal sizes as fewer.
    squares = _cluster_sums(np.ones(len(values)), clusters) ** 2
    freedom = max(2, squares.sum() ** 2 / (squares**2).sum() - 1)
    return float(max(min_size, size * (Z_95 / _t_quantile(freedom)) ** 2))


def spearman_influence(first: Numbers, second: Numbers) -> Numbers:
    """Return each item's influence on Spearman's correlation, whose error is to first order the mean of these."""
    ones = np.ones(len(first))
    first_ranks = 0.5 - _mean_above(first, ones)  # centred, from -1/2 to 1/2
    second_ranks = 0.5 - _mean_above(second, ones)
    # An item adds its own product of ranks to a covariance, and raises the rank of every item above it.
    on_covariance = first_ranks * second_ranks + _mean_above(first, second_ranks) + _mean_above(second, first_ranks)
    on_first = first_ranks**2 + 2 * _mean_above(first, first_ranks)
    on_second = second_ranks**2 + 2 * _mean_above(second, second_ranks)
    spreads = first_ranks.std() * second_ranks.std()
    rho = (first_ranks * second_ranks).mean() / spreads
    influence = on_covariance / spreads - rho / 2 * (on_first / first_ranks.var() + on_second / second_ranks.var())
    return np.asarray(influence - influence.mean())


def _mean_above(values: Numbers, weights: Numbers) -> Numbers:
    """Return, for each item, the weight of the items with higher values and half that of its ties, over all items."""
    ranks = np.unique(values, return_inverse=True)[1]
    weight_at_rank = np.bincount(ranks, weights)
    weight_above_rank = weight_at_rank.sum() - np.cumsum(weight_at_rank)
    return np.asarray((weight_above_rank + weight_at_rank / 2)[ranks] / len(values))


def _section_members(sections: NDArray[np.generic]) -> Members:
    """Return the indexes of each section's items, from each item's section."""
    order = np.argsort(sections, kind="stable")
    starts = np.unique(sections[order], return_index=True)[1]
    return np.split(order, starts[1:])


def _without_anchors(clusters: Clusters, members: Members) -> Clusters:
    """Return the clusters without their anchors: the few that a section is built around.

    If every question begins `man woman`, that pair was not drawn by chance: it is what the section asks about. An
    anchor's items keep their other cluster.
    """
    result = clusters.copy()
    for items in members:
        if len(items) < _MIN_CLUSTERS:
            continue
        section_clusters = clusters[items]
        sizes = _cluster_sums(np.ones(len(items)), section_clusters)[section_clusters]  # (items, 2)
        is_anchor = (sizes >= _ANCHOR_SHARE * len(items)) & (sizes >= _ANCHOR_RATIO * sizes[:, ::-1])
        result[items] = np.where(is_anchor, section_clusters[:, ::-1], section_clusters)
    return result


def _cluster_sums(values: Numbers, clusters: Clusters) -> Numbers:
    """Return the sum of each cluster's items' values. An item whose two clusters are the same counts once."""
    first, second = clusters.T
    values_for_second = np.where(first != second, values, 0)
    return np.asarray(np.bincount(np.append(first, second), np.append(values, values_for_second)), float)


def _sum_of_linked_products(values: Numbers, clusters: Clusters) -> float:
    """Return Σ values[i] · values[j] over all i and j that have a cluster in common."""
    by_cluster = _cluster_sums(values, clusters)
    # That counts twice the items that have both of their clusters in common, as each has with itself.
    lower = clusters.min(axis=1)
    upper = clusters.max(axis=1)
    dyads = np.unique(lower * len(by_cluster) + upper, return_inverse=True)[1]
    by_dyad = np.bincount(dyads, np.where(lower != upper, values, 0))
    return float(by_cluster @ by_cluster - by_dyad @ by_dyad)


def _min_effective_size(clusters: Clusters) -> float:
    """Return the effective size at worst: half the number of clusters, if each is in as many items as any other."""
    items = np.ones(len(clusters))
    sizes = _cluster_sums(items, clusters)
    # An item with two clusters shares its variance between them.
    shares = _cluster_sums(np.where(clusters[:, 0] == clusters[:, 1], 1, 0.5), clusters)
    return float(len(clusters) ** 2 / (sizes @ shares))


def _residuals(values: Numbers, clusters: Clusters, members: Members) -> Numbers:
    """Return each value less its section's mean, scaled up for the variance that estimating the mean takes away.

    A section with too few clusters for that is measured from the mean of all.
    """
    residuals: Numbers = values - values.mean()
    for items in members:
        if 2 * len(items) < _MIN_CLUSTERS or 2 * _min_effective_size(clusters[items]) < _MIN_CLUSTERS:
            continue
        linked_share = _sum_of_linked_products(np.ones(len(items)), clusters[items]) / len(items) ** 2
        residuals[items] = (values[items] - values[items].mean()) / np.sqrt(1 - linked_share)
    return residuals


def _wilson(share: float, size: float) -> tuple[float, float]:
    """Return Wilson's interval for a share of `size` items. Neither they nor the right ones need be a whole number."""
    return metrics.proportion_interval(share * size, size)


def _t_quantile(freedom: float) -> float:
    """Return the 97.5% point of Student's t with so many degrees of freedom.

    This is its series in 1 / freedom, since importing SciPy takes longer than scoring most sets.
    """
    return Z_95 + (Z_95**3 + Z_95) / (4 * freedom) + (5 * Z_95**5 + 16 * Z_95**3 + 3 * Z_95) / (96 * freedom**2)
