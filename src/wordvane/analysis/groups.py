"""`wordvane.group_words`: words in groups of like meaning."""

import math
import warnings
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import Hits, as_query_list
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import InputError
from wordvane.text.vocabulary import Key

_MAX_WORDS_TO_TUNE = 1_000  # up to so many words, the best number of groups is searched for, and k-means restarts
_MAX_GROUPS_TO_TRY = 30  # in that search
_MAX_WORDS_AT_ONCE = 20_000  # more are clustered in mini-batches (Sculley 2010)


def group_words(
    model: Embeddings, words: Iterable[Key] | None = None, *, groups: int | None = None, seed: int = 1
) -> list[Hits]:
    """Cluster words by k-means on their directions.

    Args:
        model: The model whose vectors are used.
        words: By default the whole vocabulary. Those with a zero vector have no direction, and are left out.
        groups: How many groups to make. By default, for up to 1,000 words the number with the best silhouette
            (Rousseeuw 1987), and for more, √(words / 2).
        seed: The seed of k-means.

    Returns:
        The groups, largest first. Each has its words with their cosines to its centre, the most typical first.

    Raises:
        UnknownWordError: The model has no vector for a word.
        InputError: None of the words has a direction.
        SettingsError: `groups` exceeds the number of words, or `seed` is out of range.

    Example:
        >>> vectors = [[9, 1], [9, 2], [9, 0], [1, 9], [0, 9]]
        >>> model = wv.Embeddings(["cat", "dog", "cow", "red", "blue"], vectors)
        >>> [sorted(word for word, cosine in group) for group in wv.group_words(model)]
        [['cat', 'cow', 'dog'], ['blue', 'red']]
    """
    require_model(model)
    seed = require_whole("seed", seed, 0, 2**32 - 1)
    if words is None:
        keys = model.words
        vectors = model.vectors
    else:
        keys = list(dict.fromkeys(map(model.spelling, as_query_list(words))))  # one spelling for each word
        vectors = model[keys]
    nonzero_rows = np.flatnonzero(vectors.any(axis=1))
    if not len(nonzero_rows):
        raise InputError("There are no words with vectors to group.")
    vectors = normalized(vectors[nonzero_rows])
    if groups is None:
        labels = _k_means_with_best_k(vectors, seed)
    else:
        labels = _k_means(vectors, require_whole("groups", groups, 1, len(vectors)), seed)

    order = np.argsort(labels, kind="stable")
    group_starts = np.flatnonzero(np.diff(labels[order])) + 1
    word_groups = []
    for members in np.split(order, group_starts):
        centre = normalized(vectors[members].mean(axis=0))
        cosines = np.minimum(1, vectors[members] @ centre)
        rows = nonzero_rows[members]
        pairs = [(keys[rows[i]], float(cosines[i])) for i in np.argsort(-cosines, kind="stable")]
        word_groups.append(Hits(pairs, composed=(word for word, _ in pairs if word not in model)))
    return sorted(word_groups, key=len, reverse=True)


def _k_means(vectors: Floats, k: int, seed: int) -> NDArray[np.intp]:
    """Return the number of each vector's cluster. On vectors of length 1, k-means' distances follow the cosines."""
    from sklearn.cluster import KMeans, MiniBatchKMeans
    from sklearn.exceptions import ConvergenceWarning

    if len(vectors) <= _MAX_WORDS_AT_ONCE:
        starts = 10 if len(vectors) <= _MAX_WORDS_TO_TUNE else 1
        clusterer = KMeans(k, n_init=starts, random_state=seed)
    else:
        clusterer = MiniBatchKMeans(k, n_init=1, batch_size=4096, random_state=seed)
    # Equal vectors leave groups empty, which would give a warning.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), within_quota():
        return np.asarray(clusterer.fit_predict(vectors))


def _k_means_with_best_k(vectors: Floats, seed: int) -> NDArray[np.intp]:
    """Return the number of each vector's cluster, for the k with the best silhouette, or √(n / 2) for many vectors.

    The silhouette says how clearly vectors are nearer to their own cluster than to the next.
    """
    from sklearn.metrics import silhouette_score

    if len(vectors) > _MAX_WORDS_TO_TUNE:
        return _k_means(vectors, round(math.sqrt(len(vectors) / 2)), seed)
    max_k = min(_MAX_GROUPS_TO_TRY, (len(vectors) + 1) // 2)
    clusterings = (_k_means(vectors, k, seed) for k in range(2, max_k + 1))
    return max(
        (labels for labels in clusterings if labels.any()),  # a single cluster has no silhouette
        key=lambda labels: silhouette_score(vectors, labels, metric="cosine"),
        default=np.zeros(len(vectors), np.intp),
    )
