"""What a word2vec model predicts from a hidden vector."""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.huffman import Links, climb

Scores = NDArray[np.float64]


def log_sigmoid(x: Scores) -> Scores:
    return -np.logaddexp(0, -x)


def softmax(scores: Scores) -> Scores:
    weights = np.exp(scores - scores.max())
    shares: Scores = weights / weights.sum()
    return shares


def tree_probabilities(node_scores: Scores, links: Links) -> Scores:
    """A word's probability is the product of the turns on its path."""
    logs = np.zeros(len(node_scores) + 1)
    for words, nodes, turns in climb(links):
        logs[words] += log_sigmoid((2 * turns - 1) * node_scores[nodes])
    return np.exp(logs)
