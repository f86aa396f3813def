"""Word counts, and the two distributions that word2vec makes of them (Mikolov, Sutskever et al. 2013)."""

from collections import Counter
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from wordvane.errors import InputError, SettingsError
from wordvane.reference.common import Floats, Sentences


def count_words(sentences: Sentences) -> dict[str, int]:
    """Count how often each word occurs. A word's position in the result is its id.

    Args:
        sentences: A list of tokens for each sentence.

    Returns:
        Each word with its count, commonest first.

    Raises:
        InputError: If a sentence is a string and not a list of tokens.

    Example:
        >>> wv.reference.count_words([["the", "cat"], ["the", "dog"]])
        {'the': 2, 'cat': 1, 'dog': 1}
    """
    counts: Counter[str] = Counter()
    for sentence in sentences:
        if isinstance(sentence, str):
            raise InputError(f"A sentence must be a list of tokens, not the string {sentence!r:.40}. Split it first.")
        counts.update(sentence)
    return dict(counts.most_common())


def keep_probabilities(counts: ArrayLike, sample: float, rule: Literal["paper", "word2vec"] = "paper") -> Floats:
    """Return the probability that subsampling keeps an occurrence of each word.

    Common words say little about their neighbours, so training drops most of their occurrences. For a word that is
    the share f of all tokens, and the threshold t:

        P(keep) = min(1, √(t / f))           in the paper (Mikolov, Sutskever et al. 2013)
        P(keep) = min(1, √(t / f) + t / f)   in the program word2vec.c, and in gensim and fastText

    Args:
        counts: How often each word occurs.
        sample: The threshold t, usually from 1e-5 to 1e-3. With 0, every token is kept.
        rule: "paper" for the first formula, or "word2vec" for the second.

    Returns:
        A probability for each word.

    Raises:
        SettingsError: If `rule` is neither of the two.

    Example:
        >>> wv.reference.keep_probabilities([64, 32, 4], sample=0.04).round(2)
        array([0.25, 0.35, 1.  ])
    """
    if rule not in ("paper", "word2vec"):
        raise SettingsError(f"The rule must be 'paper' or 'word2vec', not {rule!r}.")
    counts = np.asarray(counts, float)
    if sample == 0:
        return np.ones(len(counts))

    frequencies = counts / counts.sum()
    probabilities: Floats = np.sqrt(sample / frequencies)
    if rule == "word2vec":
        probabilities += sample / frequencies
    return np.minimum(1, probabilities)


def noise_probabilities(counts: ArrayLike, exponent: float = 0.75) -> Floats:
    """Return the distribution that negative sampling draws its negatives from (Mikolov, Sutskever et al. 2013).

        P(w) = count(w)^α / Σ_v count(v)^α

    An exponent α under 1 gives rare words more draws than their frequency would.

    Args:
        counts: How often each word occurs.
        exponent: The exponent α. With 1 the words keep their frequencies, and with 0 all are equally likely.

    Returns:
        A probability for each word. They add up to 1.

    Example:
        >>> wv.reference.noise_probabilities([81, 16, 1]).round(3)
        array([0.75 , 0.222, 0.028])
    """
    weights = np.asarray(counts, float) ** exponent
    probabilities: Floats = weights / weights.sum()
    return probabilities
