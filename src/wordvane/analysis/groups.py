"""`wordvane.group_words`: words in groups of like meaning."""

import math
import warnings
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import Hits, several
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import InputError
from wordvane.text.vocabulary import Key

_MOST_SEARCHED, _MOST_TRIED = 1_000, 30  # words whose best number of groups is searched for; groups that are tried
_MOST_EXACT = 20_000  # words that k-means takes all at once


def _labels(vectors: Floats, groups: int, seed: int) -> NDArray[np.intp]:
    """On vectors of length 1, k-means' distances follow the cosines."""
    from sklearn.cluster import KMeans, MiniBatchKMeans
    from sklearn.exceptions import ConvergenceWarning

    if len(vectors) <= _MOST_EXACT:
        method = KMeans(groups, n_init=10 if len(vectors) <= _MOST_SEARCHED else 1, random_state=seed)
    else:
        method = MiniBatchKMeans(groups, n_init=1, batch_size=4096, random_state=seed)
    # Equal vectors leave groups empty, which would give a warning.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), within_quota():
        return np.asarray(method.fit_predict(vectors))


def _best_labels(vectors: Floats, seed: int) -> NDArray[np.intp]:
    """With the number of groups whose words are most clearly nearer to their own than to the next: the silhouette."""
    from sklearn.metrics import silhouette_score

    if len(vectors) > _MOST_SEARCHED:
        return _labels(vectors, round(math.sqrt(len(vectors) / 2)), seed)
    tried = (_labels(vectors, groups, seed) for groups in range(2, min(_MOST_TRIED, (len(vectors) + 1) // 2) + 1))
    return max(
        (labels for labels in tried if labels.any()),
        key=lambda labels: silhouette_score(vectors, labels, metric="cosine"),
        default=np.zeros(len(vectors), np.intp),
    )


def group_words(
    model: Embeddings, words: Iterable[Key] | None = None, *, groups: int | None = None, seed: int = 1
) -> list[Hits]:
    """Cluster words by k-means on their directions.

    Args:
        words: By default the whole vocabulary. Those with a zero vector have no direction, and are left out.
        groups: How many. By default the number that parts up to 1,000 words best, and for more, √(words / 2).

    Returns:
        The groups, largest first. Each has its words with their cosines to its centre, the most typical first.
    """
    require_model(model)
    seed = require_whole("seed", seed, 0, 2**32 - 1)
    if words is None:
        keys, vectors = model.words, model.vectors
    else:  # one spelling for each word
        keys = list(dict.fromkeys(map(model.spelling, several(words))))
        vectors = model[keys]
    places = np.flatnonzero(vectors.any(axis=1))
    if not len(places):
        raise InputError("There are no words with vectors to group.")
    vectors = normalized(vectors[places])
    if groups is None:
        labels = _best_labels(vectors, seed)
    else:
        labels = _labels(vectors, require_whole("groups", groups, 1, len(vectors)), seed)
    order, found = np.argsort(labels, kind="stable"), []
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        cosines = np.minimum(1, vectors[members] @ normalized(vectors[members].mean(axis=0)))
        pairs = [(keys[places[members[i]]], float(cosines[i])) for i in np.argsort(-cosines, kind="stable")]
        found.append(Hits(pairs, (word for word, _ in pairs if word not in model)))
    return sorted(found, key=len, reverse=True)
