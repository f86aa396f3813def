"""From the contexts of one word to its senses.

Any word's contexts can be clustered, by topic if by nothing else. So clusters count as separate senses only if they
imply different vectors for the word: a word's vector is nearly a linear function of its mean context (Arora et al.
2018), and that function is fitted once, over many words.
"""

from typing import NamedTuple

import numpy as np

from wordvane.embeddings.search import Floats, normalized
from wordvane.kernels.senses import sum_clusters
from wordvane.senses.inventory import Longs
from wordvane.senses.settings import Settings

_ROUNDS, _SETTLED = 15, 0.01  # of k-means, which stops once so small a share of the uses moves
_USES_A_CLUSTER = 15
_LEAST_SHARE, _LEAST_USES = 0.03, 0.25  # for a sense: shares of the word's uses, and of `min_uses`
_RIDGE = 1e-3


class Implication(NamedTuple):
    """The vector that a mean context implies is (context - origin) @ matrix."""

    origin: Floats
    matrix: Floats

    @classmethod
    def fit(cls, contexts: Floats, vectors: Floats) -> "Implication":
        origin = contexts.mean(axis=0)
        x = (contexts - origin).astype(float)
        matrix = np.linalg.solve(x.T @ x + _RIDGE * len(x) * np.eye(x.shape[1]), x.T @ normalized(vectors))
        return cls(origin, matrix.astype(np.float32))


class Split(NamedTuple):
    """A use belongs to the cluster whose centre is nearest to its context less `mean`."""

    mean: Floats
    centres: Floats  # (clusters, 3 × dim), of length 1
    senses: Longs  # each cluster's
    sizes: Longs  # each cluster's, in the sample
    typical: list[Longs]  # for each sense, its uses in the sample, the clearest first


class Clusters(NamedTuple):
    """The splits of many words, end to end."""

    bounds: Longs  # (words + 1,)
    means: Floats
    centres: Floats
    senses: Longs
    sizes: Longs

    @classmethod
    def of(cls, splits: dict[int, Split], words: int, width: int) -> "Clusters":
        counts, found = np.zeros(words + 1, np.int64), splits.values()
        counts[1:][list(splits)] = [len(one.senses) for one in found]
        no_rows, no_numbers = np.zeros((0, width), np.float32), np.zeros(0, np.int64)
        return cls(
            np.cumsum(counts),
            np.vstack([no_rows, *(one.mean for one in found)]),
            np.vstack([no_rows, *(one.centres for one in found)]),
            np.hstack([no_numbers, *(one.senses for one in found)]),
            np.hstack([no_numbers, *(one.sizes for one in found)]),
        )


def _sums(rows: Floats, labels: Longs, size: int) -> Floats:
    sums = np.zeros((size, rows.shape[1]), np.float32)
    sum_clusters(sums, rows, labels)
    return sums


def k_means(rows: Floats, size: int, random: np.random.Generator) -> tuple[Floats, Longs]:
    """On the sphere. It gives the centres that have members, and each row's."""
    centres = rows[random.choice(len(rows), size, replace=False)]
    labels = (rows @ centres.T).argmax(axis=1)
    for _ in range(_ROUNDS):
        centres, before = normalized(_sums(rows, labels, size)), labels
        labels = (rows @ centres.T).argmax(axis=1)
        if np.count_nonzero(labels != before) <= _SETTLED * len(rows):
            break
    used, labels = np.unique(labels, return_inverse=True)
    return centres[used], labels


def merge(implied: Floats, sizes: Longs, threshold: float, least: float) -> Longs:
    """Each cluster's sense, the largest first. `implied` is the sum of the vectors that a cluster's uses imply."""
    groups = np.eye(len(sizes), dtype=np.float32)  # (senses, clusters)
    while len(groups) > 1:
        vectors, totals = normalized(groups @ implied), groups @ sizes
        cosines = vectors @ vectors.T - 3 * np.eye(len(groups))
        one = int(cosines.max(axis=1).argmax() if cosines.max() >= threshold else totals.argmin())
        if cosines.max() < threshold and totals[one] >= least:
            break
        groups[cosines[one].argmax()] += groups[one]
        groups = np.delete(groups, one, axis=0)
    senses: Longs = groups[np.argsort(-(groups @ sizes), kind="stable")].argmax(axis=0)
    return senses


def clearest_uses(contexts: Floats, origin: Floats, chosen: Longs, senses: int) -> list[Longs]:
    """For each sense, the uses that were `chosen` for it: first those whose contexts point most nearly to its own.

    `origin` is the mean context of words in general.
    """
    aims = normalized(_sums(contexts - origin, chosen, senses))
    clearness = (contexts @ aims.T)[np.arange(len(contexts)), chosen]
    order = np.argsort(-clearness, kind="stable")
    return [order[chosen[order] == sense] for sense in range(senses)]


def split(contexts: Floats, implication: Implication, settings: Settings, random: np.random.Generator) -> Split:
    mean, least = contexts.mean(axis=0), max(settings.min_uses * _LEAST_USES, _LEAST_SHARE * len(contexts))
    rows = normalized(contexts - mean)
    centres, labels = k_means(rows, min(settings.max_senses, max(2, len(rows) // _USES_A_CLUSTER)), random)
    sizes = np.bincount(labels)
    implied = (
        _sums(contexts, labels, len(sizes)) - np.float32(sizes[:, None]) * implication.origin
    ) @ implication.matrix
    senses = merge(implied, sizes, settings.threshold, least)
    typical = clearest_uses(contexts, implication.origin, senses[labels], senses.max() + 1)
    return Split(mean, centres, senses, sizes, typical)
