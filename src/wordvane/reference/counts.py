"""Co-occurrence counts, and the weightings that prepare a matrix of counts for SVD."""

from collections.abc import Hashable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from wordvane.errors import SettingsError
from wordvane.reference.common import Floats


def cooccurrence_counts(
    sentences: Sequence[Sequence[Hashable]],
    words: Sequence[Hashable],
    window: int = 5,
    weights: Literal["flat", "distance", "linear"] = "flat",
) -> Floats:
    """Count how often each two words occur near each other.

    Two tokens of a sentence that are d ≤ window places apart add a weight to X[a, b], and the same to X[b, a]:

        flat       1
        distance   1 / d                       as in GloVe (Pennington et al. 2014)
        linear     (window - d + 1) / window   the probability that word2vec's random window reaches so far

    Args:
        sentences: A list of tokens for each sentence.
        words: The words of the rows, and of the columns. Other tokens are removed before distances are measured.
        window: How far apart two tokens may be.
        weights: Which of the three weights to use.

    Returns:
        The symmetric matrix X, of shape (words, words).

    Raises:
        SettingsError: If `weights` is none of the three.

    Example:
        >>> wv.reference.cooccurrence_counts([["ice", "is", "cold"]], ["ice", "is", "cold"], weights="distance")
        array([[0. , 1. , 0.5],
               [1. , 0. , 1. ],
               [0.5, 1. , 0. ]])
    """
    id_of = {word: row for row, word in enumerate(words)}
    counts = np.zeros((len(words), len(words)))
    for sentence in sentences:
        ids = [id_of[token] for token in sentence if token in id_of]
        for distance in range(1, window + 1):
            weight = _pair_weight(distance, window, weights)
            for earlier, later in zip(ids, ids[distance:], strict=False):
                counts[earlier, later] += weight
                counts[later, earlier] += weight
    return counts


def _pair_weight(distance: int, window: int, weights: str) -> float:
    """Return what a pair of tokens at this distance adds to its count."""
    if weights == "flat":
        return 1
    if weights == "distance":
        return 1 / distance
    if weights == "linear":
        return (window - distance + 1) / window
    raise SettingsError(f"`weights` must be 'flat', 'distance' or 'linear', not {weights!r}.")


def ppmi(counts: ArrayLike, smoothing: float = 1, shift: float = 1) -> Floats:
    """Return the positive pointwise mutual information of each word w and context c.

    PMI says how much likelier a context is near a word than anywhere else (Church and Hanks 1990):

        PMI(w, c)  = log (P(c | w) / P_α(c))
        PPMI(w, c) = max(0, PMI(w, c) - log k)

        P(c | w) = X[w, c] / Σ_c' X[w, c']
        P_α(c)   = n(c)^α / Σ_c' n(c')^α,   where n(c) is the sum of column c

    PMI favours rare contexts, and smoothing with α = 0.75 lessens that (Levy, Goldberg and Dagan 2015). Skip-gram
    with k negatives implicitly factorizes the matrix PMI - log k (Levy and Goldberg 2014), hence the shift.

    Args:
        counts: The matrix X, with a row for each word and a column for each context.
        smoothing: The exponent α. With 1 there is no smoothing.
        shift: The number k. With 1 there is no shift.

    Returns:
        A matrix in the shape of the counts. A pair that never occurred has 0.

    Example:
        >>> wv.reference.ppmi([[3, 1], [1, 3]]).round(2)
        array([[0.41, 0.  ],
               [0.  , 0.41]])
    """
    counts = np.asarray(counts, float)
    word_totals = counts.sum(axis=1)
    context_totals = counts.sum(axis=0)
    smoothed_totals = np.where(context_totals > 0, context_totals**smoothing, 0)  # not 0⁰ = 1

    result = np.zeros(counts.shape)
    all_contexts = smoothed_totals.sum()
    for word, context in np.argwhere(counts > 0):
        near_the_word = counts[word, context] / word_totals[word]  # P(c | w)
        anywhere = smoothed_totals[context] / all_contexts  # P_α(c)
        pmi = np.log(near_the_word / anywhere)
        result[word, context] = max(0, pmi - np.log(shift))
    return result


def log_entropy(counts: ArrayLike) -> Floats:
    """Return the counts with the usual weighting of latent semantic analysis (Dumais 1991).

        weighted[w, c] = log(1 + X[w, c]) (1 - H(w) / log C),   for C contexts
        H(w)           = -Σ_c P(c | w) log P(c | w)

    A word that is spread evenly over all contexts has the highest entropy H, tells nothing, and gets the weight 0.

    Args:
        counts: The matrix X, with a row for each word and a column for each of at least two contexts or documents.

    Returns:
        A matrix in the shape of the counts.

    Example:
        >>> wv.reference.log_entropy([[4, 0], [2, 2]]).round(2)
        array([[1.61, 0.  ],
               [0.  , 0.  ]])
    """
    counts = np.asarray(counts, float)
    max_entropy = np.log(counts.shape[1])

    result = np.zeros(counts.shape)
    for word, row in enumerate(counts):
        probabilities = row[row > 0] / row.sum()
        entropy = -np.sum(probabilities * np.log(probabilities))
        result[word] = np.log(1 + row) * (1 - entropy / max_entropy)
    return result
