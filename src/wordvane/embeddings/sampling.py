"""The chances that word2vec's training follows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.text.vocabulary import Key


class Pair(NamedTuple):
    """A training example. The window reaches from its centre to its context with this `chance`."""

    centre: Key
    context: Key | tuple[Key, ...]
    chance: float


def keep_probabilities(counts: NDArray[np.int64], sample: float, rule: str) -> NDArray[np.float64]:
    """The paper keeps a word of frequency f with chance √(t/f); word2vec.c adds t/f. A threshold t of 0 keeps all."""
    if not sample:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / counts
    chances: NDArray[np.float64] = np.minimum(1, np.sqrt(ratio) + (ratio if rule == "word2vec" else 0))
    return chances


def noise_probabilities(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    weights = counts.astype(float) ** exponent
    shares: NDArray[np.float64] = weights / weights.sum()
    return shares


def training_pairs(words: Sequence[Key], window: int, dynamic: bool, pooled: bool, direction: str) -> list[Pair]:
    """Each centre with each of its neighbours (skip-gram) or, if `pooled`, with each window it can get (CBOW).

    Forward, a centre predicts the words after it, or the words before it are pooled to predict it.
    """
    before, after = (direction != ("backward" if pooled == is_before else "forward") for is_before in (True, False))
    pairs = []
    for at, centre in enumerate(words):
        if pooled:
            shapes = [(left, window + 1 - left) for left in range(1, window + 1)] if dynamic else [(window, window)]
            contexts = [
                (*words[max(0, at - left * before) : at], *words[at + 1 : at + 1 + right * after])
                for left, right in shapes
            ]
            pairs += [
                Pair(centre, found, contexts.count(found) / len(shapes)) for found in dict.fromkeys(contexts) if found
            ]
            continue
        for other in range(max(0, at - window * before), min(len(words), at + window * after + 1)):
            if other != at:
                pairs.append(Pair(centre, words[other], (window + 1 - abs(other - at)) / window if dynamic else 1.0))
    return pairs
