"""`wordvane.group_words`: words in groups of like meaning."""

import math
import warnings
from collections.abc import Iterable

import numpy as np

from wordvane._util.hints import hints_keywords
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_whole
from wordvane.analysis.k_means import Labels, SmallKMeans
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import Hits, as_query_list
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import InputError
from wordvane.text.vocabulary import Key

_MAX_WORDS_TO_TUNE = 1_000  # up to so many words, the best number of groups is searched for, and k-means restarts
_MAX_GROUPS_TO_TRY = 30  # in that search
_MAX_WORDS_AT_ONCE = 20_000  # more are clustered in mini-batches (Sculley 2010)


@hints_keywords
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
    if groups is not None:
        groups = require_whole("groups", groups, 1, len(vectors))
    labels = _cluster(vectors, groups, seed)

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


@within_quota()
def _cluster(vectors: Floats, k: int | None, seed: int) -> Labels:
    """Return the number of each vector's cluster. On vectors of length 1, k-means' distances follow the cosines."""
    if len(vectors) > _MAX_WORDS_TO_TUNE:
        return _cluster_many(vectors, k or round(math.sqrt(len(vectors) / 2)), seed)
    k_means = SmallKMeans(vectors)
    if k is not None:
        return k_means.cluster(k, seed)
    max_k = min(_MAX_GROUPS_TO_TRY, (len(vectors) + 1) // 2)
    clusterings = (k_means.cluster(k, seed) for k in range(2, max_k + 1))
    return max(
        (labels for labels in clusterings if np.ptp(labels)),  # a single cluster has no silhouette
        key=k_means.silhouette,
        default=np.zeros(len(vectors), np.intp),
    )


def _cluster_many(vectors: Floats, k: int, seed: int) -> Labels:
    """Return the number of each vector's cluster, from one start."""
    from sklearn.cluster import KMeans, MiniBatchKMeans
    from sklearn.exceptions import ConvergenceWarning

    if len(vectors) <= _MAX_WORDS_AT_ONCE:
        clusterer = KMeans(k, n_init=1, random_state=seed)
    else:
        clusterer = MiniBatchKMeans(k, n_init=1, batch_size=4096, random_state=seed)
    # Equal vectors leave groups empty, which would give a warning. The quota must cover the OpenMP just imported.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), within_quota():
        return np.asarray(clusterer.fit_predict(vectors))
