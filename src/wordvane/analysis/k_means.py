"""k-means for up to some thousand vectors of length 1, with all its restarts side by side.

On so few, scikit-learn spends more time on each call, and far more on its import, than on the clustering.
"""

import math

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats

Labels = NDArray[np.intp]  # the number of each vector's cluster

_RESTARTS = 10
_MAX_ITERATIONS = 300


class SmallKMeans:
    """Clusters of some vectors, for any number of clusters.

    Args:
        vectors: (vectors, dim), each of length 1.
    """

    def __init__(self, vectors: Floats) -> None:
        self._vectors = vectors
        # 1 - cosine, which is half the squared Euclidean distance.
        self._distances = np.maximum(0, 1 - vectors @ vectors.T)
        np.fill_diagonal(self._distances, 0)

    def cluster(self, k: int, seed: int) -> Labels:
        """Return the tightest of several clusterings by Lloyd's algorithm. Equal vectors may leave clusters empty."""
        centres = self._vectors[self._first_centres(k, np.random.default_rng(seed))]  # (restarts, k, dim)
        labels = np.full((_RESTARTS, len(self._vectors)), -1)
        sizes = np.zeros((_RESTARTS, k), np.float32)
        moving = np.arange(_RESTARTS)  # the restarts that have not yet converged
        for _ in range(_MAX_ITERATIONS):
            nearest = self._nearest(centres[moving])
            has_changed = (nearest != labels[moving]).any(axis=1)
            labels[moving] = nearest
            moving = moving[has_changed]
            if not len(moving):
                break
            members = _one_hot(labels[moving], k)
            sizes[moving] = members.sum(axis=2)
            sums = (members.reshape(-1, len(self._vectors)) @ self._vectors).reshape(len(moving), k, -1)
            divisors = sizes[moving][..., None]
            centres[moving] = np.divide(sums, divisors, out=centres[moving], where=divisors > 0)

        # The sum of squared distances to the centres is Σ‖x‖² - Σ size · ‖centre‖², whose first term is fixed.
        tightness = np.einsum("rk,rkd,rkd->r", sizes, centres, centres)
        best = np.lexsort([tightness, np.count_nonzero(sizes, axis=1)])[-1]  # of those with the fewest empty clusters
        return np.asarray(labels[best])

    def silhouette(self, labels: Labels) -> float:
        """Return how clearly vectors are nearer to their own cluster than to the next, by cosine (Rousseeuw 1987).

        It is the mean of (b - a) / max(a, b), where a is a vector's mean distance to the others of its cluster, and b
        that to the nearest other cluster. A vector alone in its cluster counts as 0. It takes two clusters or more.
        """
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        own = labels, np.arange(len(labels))
        sums = _one_hot(labels, len(sizes)) @ self._distances  # (clusters, vectors)
        a = sums[own] / np.maximum(1, sizes[labels] - 1)
        sums[own] = np.inf
        b = (sums / sizes[:, None]).min(axis=0)
        larger = np.maximum(a, b)
        counts = (sizes[labels] > 1) & (larger > 0)
        return float(((b - a)[counts] / larger[counts]).sum() / len(labels))

    def _first_centres(self, k: int, random: np.random.Generator) -> NDArray[np.intp]:
        """Return (restarts, k) rows, by greedy k-means++ (Arthur and Vassilvitskii 2007).

        For each centre some vectors are drawn, with chances in proportion to their squared distance from the nearest
        centre so far. The one that lowers those distances most is taken.
        """
        draws = 2 + int(math.log(k))
        restarts = np.arange(_RESTARTS)
        rows = [random.integers(len(self._vectors), size=_RESTARTS)]
        distances = self._distances[rows[0]]  # (restarts, vectors): to the nearest centre
        for _ in range(1, k):
            totals = distances.cumsum(axis=1, dtype=float)
            targets = random.random((_RESTARTS, draws)) * totals[:, -1:]
            drawn = (totals[:, None] > targets[..., None]).argmax(axis=2)  # (restarts, draws)
            distances_with_each = np.minimum(distances[:, None], self._distances[drawn])
            best = distances_with_each.sum(axis=2).argmin(axis=1)
            rows.append(drawn[restarts, best])
            distances = distances_with_each[restarts, best]
        return np.column_stack(rows)

    def _nearest(self, centres: Floats) -> Labels:
        """Return each vector's nearest centre: (restarts, k, dim) -> (restarts, vectors)."""
        restarts, k, dim = centres.shape
        all_centres = centres.reshape(-1, dim)
        scores = self._vectors @ all_centres.T  # ‖x - c‖² falls as x·c - ‖c‖² / 2 rises
        scores -= np.einsum("cd,cd->c", all_centres, all_centres) / 2
        return np.asarray(scores.reshape(-1, restarts, k).argmax(axis=2).T)


def _one_hot(labels: Labels, k: int) -> Floats:
    """Return 1 where a vector is in a cluster, and 0 elsewhere: (..., vectors) -> (..., k, vectors)."""
    return np.asarray(labels[..., None, :] == np.arange(k)[:, None], np.float32)
