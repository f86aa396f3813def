"""Corpora with a known structure, and other aids."""

import contextlib
import os

import numpy as np
import pytest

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


def open_temporary_files():
    """Those of this process. They have no names, so only Linux can list them."""
    if not os.path.isdir("/proc/self/fd"):
        pytest.skip("needs /proc")
    found = set()
    for number in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            found.add(os.readlink(f"/proc/self/fd/{number}"))
    return {name for name in found if name.endswith("(deleted)")}


def ambiguous_lines(lines=6_000, seed=0, spell="t{}w{}".format, word="bank"):
    """Topic lines, in some of which `word` stands among topic 0 (two in three) or topic 1. `solo` keeps to topic 2."""
    random, found = np.random.default_rng(seed), []
    for topic in random.integers(TOPICS, size=lines):
        tokens = [spell(topic, number) for number in random.integers(30, size=12)]
        if random.random() < (0.4, 0.2, 0.4, 0)[topic]:
            tokens[random.integers(12)] = word if topic < 2 else "solo"
        found.append(" ".join(tokens))
    return found
