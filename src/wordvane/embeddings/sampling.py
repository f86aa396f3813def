"""The random choices of word2vec's training: subsampling, negative samples and windows (Mikolov et al. 2013)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.text.vocabulary import Key


class Pair(NamedTuple):
    """A training example of word2vec.

    Attributes:
        centre: The word in the middle of the window.
        context: One word around it, for skip-gram; or all the words in the window, for CBOW.
        chance: The probability that a window of random width gives this example.
    """

    centre: Key
    context: Key | tuple[Key, ...]
    chance: float


def keep_probabilities(counts: NDArray[np.int64], sample: float, rule: str) -> NDArray[np.float64]:
    """Return the chance that subsampling keeps an occurrence of each word.

    For the threshold t = `sample` and a word's frequency f, the rule "paper" is √(t/f), and the rule "word2vec", which
    word2vec.c follows, is √(t/f) + t/f. A threshold of 0 keeps all words.
    """
    if not sample:
        return np.ones(len(counts))
    ratios = sample * counts.sum() / counts  # t/f
    probabilities: NDArray[np.float64] = np.sqrt(ratios)
    if rule == "word2vec":
        probabilities += ratios
    return np.minimum(1, probabilities, out=probabilities)


def noise_probabilities(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    """Return the distribution that negative samples are drawn from: in proportion to count ** exponent."""
    probabilities = counts.astype(float)
    probabilities **= exponent
    probabilities /= probabilities.sum()
    return probabilities


def skipgram_pairs(words: Sequence[Key], *, window: int, dynamic_window: bool, direction: str) -> list[Pair]:
    """Return each centre word with each of its neighbours. Going forward, it predicts only the words after it."""
    reach_left = 0 if direction == "forward" else window
    reach_right = 0 if direction == "backward" else window
    pairs = []
    for position, centre in enumerate(words):
        start = max(0, position - reach_left)
        stop = min(len(words), position + reach_right + 1)
        for neighbour in range(start, stop):
            if neighbour == position:
                continue
            distance = abs(neighbour - position)
            chance = (window + 1 - distance) / window if dynamic_window else 1.0
            pairs.append(Pair(centre, words[neighbour], chance))
    return pairs


def cbow_pairs(words: Sequence[Key], *, window: int, dynamic_window: bool, direction: str) -> list[Pair]:
    """Return each centre word with each context that it can get. Going forward, only the words before it predict it."""
    # How far a window reaches to the left and to the right. A dynamic one takes each of its shapes equally often.
    shapes = [(window, window)]
    if dynamic_window:
        shapes = [(left, window + 1 - left) for left in range(1, window + 1)]
    if direction == "forward":
        shapes = [(left, 0) for left, _ in shapes]
    elif direction == "backward":
        shapes = [(0, right) for _, right in shapes]

    pairs = []
    for position, centre in enumerate(words):
        contexts = []
        for left, right in shapes:
            before = words[max(0, position - left) : position]
            after = words[position + 1 : position + 1 + right]
            contexts.append((*before, *after))
        for context in dict.fromkeys(contexts):
            if context:
                pairs.append(Pair(centre, context, chance=contexts.count(context) / len(shapes)))
    return pairs
