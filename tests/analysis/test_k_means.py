"""The k-means that groups a few words, against scikit-learn's."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from wordvane.analysis.k_means import SmallKMeans
from wordvane.embeddings.search import normalized


def blurred_topics(count, seed):
    random = np.random.default_rng(seed)
    topics = random.normal(size=(12, 9))[random.integers(12, size=count)]
    return normalized((topics + random.normal(scale=0.7, size=topics.shape)).astype(np.float32))


def centres_of(vectors, labels):
    return np.array([vectors[labels == label].mean(axis=0) for label in range(labels.max() + 1)])


@pytest.mark.parametrize("k", [1, 2, 7, 20])
def test_clusters_have_converged_and_are_as_tight_as_scikit_learns(k):
    vectors = blurred_topics(150, seed=k)
    labels = SmallKMeans(vectors).cluster(k, seed=1)
    squared_distances = ((vectors[:, None] - centres_of(vectors, labels)) ** 2).sum(axis=2)
    assert set(labels) == set(range(k))
    assert np.array_equal(labels, squared_distances.argmin(axis=1))
    assert squared_distances.min(axis=1).sum() < 1.03 * KMeans(k, n_init=10, random_state=1).fit(vectors).inertia_


def test_as_many_clusters_as_vectors_gives_each_its_own():
    assert len(set(SmallKMeans(blurred_topics(30, seed=0)).cluster(30, seed=1))) == 30


def test_equal_vectors_stay_together():
    labels = SmallKMeans(np.eye(2, dtype=np.float32)[[0, 1, 0, 1, 0]]).cluster(4, seed=1)
    assert labels[0] == labels[2] == labels[4] != labels[1] == labels[3]


def test_the_silhouette_is_scikit_learns_with_a_lone_vector_and_an_empty_cluster():
    vectors = blurred_topics(60, seed=0)
    k_means = SmallKMeans(vectors)
    labels = k_means.cluster(5, seed=1)
    labels[0] = 7
    assert k_means.silhouette(labels) == pytest.approx(silhouette_score(vectors, labels, metric="cosine"), abs=1e-5)


@pytest.mark.slow
def test_grouping_a_few_words_does_not_import_scikit_learn():
    script = "import sys, numpy, wordvane as wv; wv.group_words(wv.Embeddings(list('abcdef'), numpy.eye(6)))"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'sklearn' not in sys.modules"], check=True)
