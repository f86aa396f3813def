"""A linear-chain conditional random field over tags (Lafferty et al. 2001): its best path, marginals and loss.

A path of tags scores the sum of its tokens' `scores`, which are (tokens, tags), and of its `transitions`, which are
(tags + 1, tags + 1). Their last row and column stand for a sentence's edge. Many sentences lie end to end.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.kernels import crf as kernels

Doubles = NDArray[np.float64]
Bounds = NDArray[np.int64]  # sentence s is the tokens from bounds[s] up to bounds[s + 1], and is not empty

_MIN_LOG_POTENTIAL = -300  # so that no tag's potential underflows to zero


def viterbi(scores: Floats, bounds: Bounds, transitions: Floats) -> NDArray[np.int64]:
    """Return each token's tag on its sentence's best path."""
    longest_sentence = int(np.diff(bounds).max(initial=0))
    path_scores = np.empty((longest_sentence, scores.shape[1]))
    back_pointers = np.zeros(path_scores.shape, np.int64)
    tags = np.empty(len(scores), np.int64)
    kernels.viterbi(tags, scores, bounds, np.array(transitions), path_scores, back_pointers)
    return tags


def _forward_backward(scores: Floats, bounds: Bounds, transitions: Floats) -> tuple[float, Doubles, Doubles]:
    """Return the sentences' summed log Z, each tag's marginal at each token, and the transitions' expected counts."""
    peaks = scores.max(axis=1, keepdims=True).astype(float)  # taken out so that exp cannot overflow
    potentials = np.exp(np.maximum(scores - peaks, _MIN_LOG_POTENTIAL))
    transition_potentials = np.exp(transitions, dtype=float)
    tag_marginals = np.empty(scores.shape)
    transition_counts = np.zeros(transitions.shape)
    scratch = np.empty((2, scores.shape[1]))
    log_partition = kernels.forward_backward(
        tag_marginals, transition_counts, potentials, bounds, transition_potentials, scratch
    )
    return log_partition + float(peaks.sum()), tag_marginals, transition_counts


def marginals(scores: Floats, bounds: Bounds, transitions: Floats) -> Doubles:
    """Return each tag's probability at each token: (tokens, tags)."""
    _, tag_marginals, _ = _forward_backward(scores, bounds, transitions)
    return tag_marginals


def loss(scores: Floats, tags: NDArray[np.int64], bounds: Bounds, transitions: Floats) -> tuple[float, Floats, Floats]:
    """Return -log P(tags) summed over the sentences, and its gradients by the scores and by the transitions.

    The loss is log Z less the true path's score, so each gradient is an expected count less the true path's count.
    """
    log_partition, score_gradient, transition_gradient = _forward_backward(scores, bounds, transitions)

    # The true path's transitions: the one into each token, and then the one out of each sentence.
    edge = scores.shape[1]
    previous_tags = np.roll(tags, 1)
    previous_tags[bounds[:-1]] = edge
    last_tags = tags[bounds[1:] - 1]
    from_tags = np.append(previous_tags, last_tags)
    to_tags = np.append(tags, np.full(len(last_tags), edge))

    tokens = np.arange(len(tags))
    score_gradient[tokens, tags] -= 1
    np.subtract.at(transition_gradient, (from_tags, to_tags), 1)
    token_score = scores[tokens, tags].sum(dtype=float)
    transition_score = transitions[from_tags, to_tags].sum(dtype=float)
    value = log_partition - token_score - transition_score
    return float(value), score_gradient.astype(np.float32), transition_gradient.astype(np.float32)
