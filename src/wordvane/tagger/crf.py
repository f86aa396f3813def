"""The sentence-level model of tags: its loss and its best path."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.kernels.chains import best_paths, expect_paths

Numbers = NDArray[np.float64]
Bounds = NDArray[np.int64]  # sentence s is the tokens from bounds[s] up to bounds[s + 1], and is not empty


def decode(scores: Floats, bounds: Bounds, transitions: Floats) -> NDArray[np.int64]:
    shape, tags = (int(np.diff(bounds).max(initial=0)), scores.shape[1]), np.empty(len(scores), np.int64)
    best_paths(tags, scores, bounds, np.array(transitions), np.empty(shape), np.zeros(shape, np.int64))
    return tags


def _expected(scores: Floats, bounds: Bounds, transitions: Floats) -> tuple[float, Numbers, Numbers]:
    """The log of all paths' total, each tag's chance at each token, and each transition's expected uses."""
    peaks = scores.max(axis=1, keepdims=True).astype(float)
    marginals, crossings = np.empty(scores.shape), np.zeros(transitions.shape)
    odds, moves = np.exp(np.maximum(scores - peaks, -300)), np.exp(transitions, dtype=float)
    log_total = expect_paths(marginals, crossings, odds, bounds, moves, np.empty((2, scores.shape[1])))
    return log_total + float(peaks.sum()), marginals, crossings


def chances(scores: Floats, bounds: Bounds, transitions: Floats) -> Numbers:
    return _expected(scores, bounds, transitions)[1]


def loss(scores: Floats, tags: NDArray[np.int64], bounds: Bounds, transitions: Floats) -> tuple[float, Floats, Floats]:
    """-log P(tags), summed over the sentences; and its gradients by the scores and by the transitions."""
    edge, tokens = scores.shape[1], np.arange(len(tags))
    log_total, marginals, crossings = _expected(scores, bounds, transitions)
    before = np.roll(tags, 1)
    before[bounds[:-1]] = edge
    steps: Any = np.append(before, tags[bounds[1:] - 1]), np.append(tags, np.full(len(bounds) - 1, edge))
    marginals[tokens, tags] -= 1
    np.subtract.at(crossings, steps, 1)
    value = log_total - scores[tokens, tags].sum(dtype=float) - transitions[steps].sum(dtype=float)
    return float(value), marginals.astype(np.float32), crossings.astype(np.float32)
