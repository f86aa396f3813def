"""The probability of each word, given a hidden vector, for each of word2vec's three losses (Mikolov et al. 2013).

The hidden vector v is the centre word's input vector in skip-gram, and the mean of the context's in CBOW. A word's
score is u·v, where u is its output vector.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.huffman import Links, climb
from wordvane.embeddings.search import Floats

Doubles = NDArray[np.float64]


def log_sigmoid(x: Doubles) -> Doubles:
    """Return log σ(x), without overflow."""
    return -np.logaddexp(0, -x)


def softmax(scores: Doubles) -> Doubles:
    """Return exp(scores), scaled to sum to 1."""
    weights = np.exp(scores - scores.max())
    probabilities: Doubles = weights / weights.sum()
    return probabilities


def _exponentiate(scores: Floats) -> Floats:
    """Replace the scores by numbers in proportion to exp(score), of which the largest is 1, and return them."""
    scores -= scores[scores.argmax()]  # which NumPy finds sooner than `max`
    return np.exp(scores, out=scores)


def softmax_weights(hidden: Floats, outputs: Floats) -> Floats:
    """Return numbers in proportion to the words' probabilities under the full softmax: to exp(u·v)."""
    return _exponentiate(outputs @ hidden)


def hierarchical_probabilities(hidden: Floats, node_vectors: Floats, links: Links) -> Doubles:
    """Return each word's probability under the hierarchical softmax: the product of those of the turns on its path."""
    node_scores = (node_vectors @ hidden).astype(float)
    log_probabilities = np.zeros(len(node_scores) + 1)
    for words, nodes, turns in climb(links):
        signs = 2 * turns - 1  # turn 1 has the probability σ(u·v), and turn 0 has σ(-u·v)
        log_probabilities[words] += log_sigmoid(signs * node_scores[nodes])
    return np.exp(log_probabilities)


def negative_sampling_weights(hidden: Floats, outputs: Floats, log_noise: Floats, own_rows: set[int]) -> Floats:
    """Return numbers in proportion to the words' probabilities after negative sampling: to P(noise) · exp(u·v).

    Two kinds of word get 0, unless that would leave none. Those that `hidden` was made from, `own_rows`, score far too
    high. An output vector that was never trained is all zeros and scores exactly 0, which is more than most others do.
    """
    scores = outputs @ hidden
    [zero_scores] = (scores == 0).nonzero()
    excluded = own_rows
    if len(zero_scores):
        untrained = zero_scores[~outputs[zero_scores].any(axis=1)]
        excluded = own_rows.union(untrained.tolist())
    scores += log_noise
    if len(excluded) < len(scores):
        scores.put(list(excluded), -np.inf)
    return _exponentiate(scores)
