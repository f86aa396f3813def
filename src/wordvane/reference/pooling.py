"""From the vectors of a text's words to one vector for the text, as `model.embed(text, pooling="frequency")` makes it.

The plain mean gives "the" as much say as "volcano". It also cannot tell texts apart by words whose vectors are alike,
such as two dates, or by words that have no vector. Weights mend the first, and hashed spellings the second.
"""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from wordvane.reference.common import Floats
from wordvane.reference.subwords import character_ngrams

HASH_MULTIPLIER = 0x9E3779B97F4A7C15
MAX_SPELLED = 256  # characters of a word


def hashed_spelling(word: str, dim: int) -> Floats:
    """Return a vector of length 1 for a word's spelling, by feature hashing (Weinberger et al. 2009).

    The features are the 3- to 5-grams of "<word>" in lower case, but for endings such as "ing>"; or, in a Chinese word,
    its characters. Each adds +1 or -1 to four places that its hash chooses. So the cosine of two spellings is about the
    share of features that they have in common, give or take 1 / √dim.

    Args:
        word: Any string.
        dim: How many numbers the vector has.

    Returns:
        A vector of shape (dim,). It is zeros if the word is empty.

    Example:
        >>> play, plays, volcano = (wv.reference.hashed_spelling(word, 300) for word in ["play", "plays", "volcano"])
        >>> bool(play @ plays > 0.5 > 0.2 > abs(play @ volcano))
        True
    """
    spelling = word.lower()[:MAX_SPELLED]
    is_chinese = any("IDEOGRAPH" in unicodedata.name(character, "") for character in filter(str.isalnum, spelling))
    if is_chinese:
        features = list(spelling)
    else:
        features = []
        for n in (3, 4, 5):
            ngrams = character_ngrams(spelling, n, n)
            features += ngrams[:-1] if len(ngrams) > 1 else ngrams  # the last is the ending, or the whole word

    vector = np.zeros(dim)
    for feature in features:
        bits = _feature_hash(feature)
        for _ in range(4):
            bits, piece = divmod(bits, 2**16)
            place, is_negative = divmod(piece * 2 * dim // 2**16, 2)
            vector[place] += -1 if is_negative else 1
    return vector / np.linalg.norm(vector) if vector.any() else vector


def _feature_hash(feature: str) -> int:
    """Return 64 bits that look random, and are always the same for the same string."""
    value = 0
    for character in feature:
        value = (value * HASH_MULTIPLIER + ord(character)) % 2**64
    for _ in range(3):
        value = value * HASH_MULTIPLIER % 2**64
        value ^= value >> 32
    return value


def frequency_pooling(
    tokens: Sequence[str],
    vectors: Mapping[str, Floats],
    counts: Mapping[str, int],
    *,
    smoothing: float = 1e-3,
    spelling: float = 0.75,
    numbers: float = 1.5,
) -> Floats:
    """Return a text's vector as a mean weighted by smooth inverse frequency (Arora, Liang and Ma 2017).

        weight(w) = smoothing / (smoothing + w's share of the corpus)
        x(w)      = v(w) + spelling · |v(w)| · hashed_spelling(w)
        text      = Σ weight(w) · x(w) / Σ weight(w)

    An unknown word weighs as much as the rarest one, and its x is its spelling alone, as long as the average vector.
    If a word has a digit, its spelling is `numbers` times as long as the average vector, whether it is known or not.

    The paper has no spellings. It also removes the texts' first principal component, which is left out here so that
    a text's vector does not depend on other texts.

    Args:
        tokens: The text's words.
        vectors: The vector of each word of the vocabulary.
        counts: How often each of those words occurred in the corpus.
        smoothing: A word with this share of the corpus weighs a half.
        spelling: The length of a word's hashed spelling, as a share of its vector's.
        numbers: The length of a number's hashed spelling, as a share of the average vector's.

    Returns:
        A vector of shape (dim,). It is zeros if none of the words is known.

    Example:
        >>> vectors = {"the": np.array([1.0, 0.0]), "volcano": np.array([0.0, 1.0])}
        >>> counts = {"the": 999, "volcano": 1}
        >>> wv.reference.frequency_pooling(["the", "volcano"], vectors, counts, spelling=0).round(3)
        array([0.002, 0.998])
    """
    dim = len(next(iter(vectors.values())))
    if not any(token in vectors for token in tokens):
        return np.zeros(dim)
    total_count = sum(counts.values())
    rarest_count = min(counts.values())
    average_length = np.mean([np.linalg.norm(vector) for vector in vectors.values()])

    weights = []
    token_vectors = []
    for token in tokens:
        share = counts.get(token, rarest_count) / total_count
        weights.append(smoothing / (smoothing + share))
        if any(map(str.isdecimal, token)):
            length = numbers * average_length
        elif token in vectors:
            length = spelling * np.linalg.norm(vectors[token])
        else:
            length = average_length
        token_vectors.append(vectors.get(token, 0) + length * hashed_spelling(token, dim))
    mean: Floats = np.average(token_vectors, axis=0, weights=weights)
    return mean
