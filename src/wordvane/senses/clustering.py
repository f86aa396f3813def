"""From the contexts of one word to its senses.

Any word's contexts can be clustered, by topic if by nothing else. So clusters count as separate senses only if they
imply different vectors for the word: a word's vector is nearly a linear function of its mean context (Arora et al.
2018), and that function is fitted once, over many words.
"""

from typing import NamedTuple, Self

import numpy as np

from wordvane.embeddings.search import Floats, normalized
from wordvane.kernels.senses import sum_clusters
from wordvane.senses.contexts import Longs
from wordvane.senses.settings import Settings

_MAX_ITERATIONS = 15  # of k-means
_CONVERGED_SHARE = 0.01  # k-means stops once so small a share of the uses changes its cluster
_USES_PER_CLUSTER = 15  # a word with few uses gets fewer clusters
_MIN_SHARE_OF_USES = 0.03  # that a sense must have, of its word's uses
_MIN_SHARE_OF_MIN_USES = 0.25  # and of the setting `min_uses`
_RIDGE = 1e-3


class ContextRegression(NamedTuple):
    """The linear function by which a mean context implies a word's vector: (context - origin) @ matrix."""

    origin: Floats  # (3 × dim,): the mean context of words in general
    matrix: Floats  # (3 × dim, dim)

    @classmethod
    def fit(cls, contexts: Floats, vectors: Floats) -> Self:
        """Fit it by ridge regression, from many words' mean contexts to their vectors at length 1."""
        origin = contexts.mean(axis=0)
        x = (contexts - origin).astype(float)
        penalty = _RIDGE * len(x) * np.eye(x.shape[1])
        matrix = np.linalg.solve(x.T @ x + penalty, x.T @ normalized(vectors))
        return cls(origin, matrix.astype(np.float32))


class WordClusters(NamedTuple):
    """One word's clusters. A use belongs to the one whose centre is nearest to its context less `mean`."""

    mean: Floats  # (3 × dim,): the word's mean context
    centres: Floats  # (clusters, 3 × dim), of length 1
    senses: Longs  # (clusters,): the sense that each belongs to, from 0
    sizes: Longs  # (clusters,): each one's uses in the sample

    @property
    def sense_count(self) -> int:
        """How many senses the clusters make up."""
        return int(self.senses.max()) + 1


class PackedClusters(NamedTuple):
    """The `WordClusters` of all words that have several senses, end to end."""

    bounds: Longs  # (words + 1,): word w has the clusters from bounds[w] up to bounds[w + 1]
    means: Floats  # (words that have clusters, 3 × dim)
    centres: Floats  # (clusters, 3 × dim)
    senses: Longs  # (clusters,)
    sizes: Longs  # (clusters,)

    @classmethod
    def pack(cls, by_word: dict[int, WordClusters], words: int, context_dim: int) -> Self:
        """Join the clusters of some of a vocabulary's `words`, which must come in order of their ids."""
        cluster_counts = np.zeros(words, np.int64)
        for word, clusters in by_word.items():
            cluster_counts[word] = len(clusters.senses)
        # The empty arrays give the shapes and types when no word has clusters.
        no_rows = np.zeros((0, context_dim), np.float32)
        no_numbers = np.zeros(0, np.int64)
        return cls(
            bounds=np.append(0, np.cumsum(cluster_counts)),
            means=np.vstack([no_rows, *(clusters.mean for clusters in by_word.values())]),
            centres=np.vstack([no_rows, *(clusters.centres for clusters in by_word.values())]),
            senses=np.hstack([no_numbers, *(clusters.senses for clusters in by_word.values())]),
            sizes=np.hstack([no_numbers, *(clusters.sizes for clusters in by_word.values())]),
        )


def _sum_by_label(rows: Floats, labels: Longs, label_count: int) -> Floats:
    sums = np.zeros((label_count, rows.shape[1]), np.float32)
    sum_clusters(sums, rows, labels)
    return sums


def spherical_k_means(rows: Floats, k: int, random: np.random.Generator) -> tuple[Floats, Longs]:
    """Cluster rows of length 1 by cosine. Return the centres that have members, and each row's centre."""
    centres = rows[random.choice(len(rows), k, replace=False)]
    labels = (rows @ centres.T).argmax(axis=1)
    for _ in range(_MAX_ITERATIONS):
        previous_labels = labels
        centres = normalized(_sum_by_label(rows, labels, k))
        labels = (rows @ centres.T).argmax(axis=1)
        if np.count_nonzero(labels != previous_labels) <= _CONVERGED_SHARE * len(rows):
            break
    with_members, labels = np.unique(labels, return_inverse=True)
    return centres[with_members], labels


def merge_clusters(implied: Floats, sizes: Longs, threshold: float, min_size: float) -> Longs:
    """Merge clusters into senses, a pair at a time. Return each cluster's sense, numbered from the largest.

    Args:
        implied: (clusters, dim): the sum of the vectors that a cluster's uses imply.
        sizes: Each cluster's uses.
        threshold: The two nearest senses are merged if they have at least this cosine.
        min_size: Otherwise the smallest is merged with its nearest, if it has fewer uses than this.
    """
    members = np.eye(len(sizes), dtype=np.float32)  # (senses, clusters): 1 where a sense has a cluster
    while len(members) > 1:
        vectors = normalized(members @ implied)
        cosines = vectors @ vectors.T - 3 * np.eye(len(members))  # a sense's own cosine falls below all others
        sense_sizes = members @ sizes
        if cosines.max() >= threshold:
            merged = int(cosines.max(axis=1).argmax())
        elif sense_sizes.min() < min_size:
            merged = int(sense_sizes.argmin())
        else:
            break
        members[cosines[merged].argmax()] += members[merged]
        members = np.delete(members, merged, axis=0)
    largest_first = np.argsort(-(members @ sizes), kind="stable")
    senses: Longs = members[largest_first].argmax(axis=0)
    return senses


def clearest_uses(contexts: Floats, origin: Floats, use_senses: Longs, sense_count: int) -> list[Longs]:
    """Return each sense's uses, beginning with those whose contexts point most nearly in that sense's direction.

    `origin` is the mean context of words in general.
    """
    directions = normalized(_sum_by_label(contexts - origin, use_senses, sense_count))
    clearness = (contexts @ directions.T)[np.arange(len(contexts)), use_senses]
    order = np.argsort(-clearness, kind="stable")
    return [order[use_senses[order] == sense] for sense in range(sense_count)]


def cluster_word(
    contexts: Floats, regression: ContextRegression, settings: Settings, random: np.random.Generator
) -> tuple[WordClusters, list[Longs]]:
    """Cluster the contexts of one word. Return its clusters, and each sense's uses with the clearest first."""
    mean = contexts.mean(axis=0)
    k = min(settings.max_senses, max(2, len(contexts) // _USES_PER_CLUSTER))
    centres, labels = spherical_k_means(normalized(contexts - mean), k, random)
    sizes = np.bincount(labels)

    centred_sums = _sum_by_label(contexts, labels, len(sizes)) - np.float32(sizes[:, None]) * regression.origin
    min_size = max(settings.min_uses * _MIN_SHARE_OF_MIN_USES, _MIN_SHARE_OF_USES * len(contexts))
    senses = merge_clusters(centred_sums @ regression.matrix, sizes, settings.threshold, min_size)

    clusters = WordClusters(mean, centres, senses, sizes)
    return clusters, clearest_uses(contexts, regression.origin, senses[labels], clusters.sense_count)
