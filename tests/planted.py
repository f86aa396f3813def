"""Corpora with a known structure."""

import numpy as np

TOPICS = 4


def topic_lines(vocabulary, tokens=30_000, seed=0):
    """Lines of ten words of one topic. Word `t2w7` belongs to topic 2."""
    random = np.random.default_rng(seed)
    words = random.integers(vocabulary // TOPICS, size=(tokens // 10, 10))
    return [
        " ".join(f"t{topic}w{word}" for word in line)
        for topic, line in zip(random.integers(TOPICS, size=len(words)), words, strict=True)
    ]


def purity(model, k=3):
    """The share of words' nearest neighbours that have their topic."""
    neighbours = model.most_similar_each(model.words, k)
    return np.mean(
        [near[:2] == word[:2] for word, hits in zip(model.words, neighbours, strict=True) for near, _ in hits]
    )
