"""fastText's subwords (Bojanowski et al. 2017).

A word's input vector is made from the vectors of its character n-grams. Words that are spelled alike share most of
those, so a rare word learns from its relatives, and a word that training never saw still gets a vector. Everything
else is skip-gram or CBOW, with the composed vector in the place of the word's own.
"""

import numpy as np

from wordvane.reference.common import Floats

FNV_OFFSET_BASIS = 2166136261
FNV_PRIME = 16777619


def character_ngrams(word: str, min_n: int = 3, max_n: int = 6) -> list[str]:
    """Return the runs of `min_n` to `max_n` characters in the word.

    The word is first put between "<" and ">", which tells a prefix or a suffix from the same letters inside a word.
    A bracket alone is no n-gram.

    Args:
        word: Any string.
        min_n: The length of the shortest n-grams.
        max_n: The length of the longest.

    Returns:
        The n-grams, by length and then from the left. One that occurs twice is listed twice.

    Example:
        >>> wv.reference.character_ngrams("where", 3, 3)
        ['<wh', 'whe', 'her', 'ere', 're>']
    """
    bracketed = f"<{word}>"
    ngrams = []
    for n in range(min_n, max_n + 1):
        if n == 1:
            ngrams += list(word)
        else:
            ngrams += [bracketed[start : start + n] for start in range(len(bracketed) - n + 1)]
    return ngrams


def ngram_hash(ngram: str) -> int:
    """Return fastText's hash of an n-gram, which is the 32-bit FNV-1a of its UTF-8 bytes.

    There are too many n-grams to give each a row. So the table has a fixed number of rows, called buckets, and an
    n-gram uses the row hash % buckets, which others may use too.

    Args:
        ngram: Any string.

    Returns:
        A number from 0 to 2³² - 1.

    Example:
        >>> wv.reference.ngram_hash("a")
        3826002220
    """
    value = FNV_OFFSET_BASIS
    for byte in ngram.encode("utf-8"):
        if byte >= 128:  # fastText reads bytes as signed, which standard FNV-1a does not
            byte -= 256
        value = ((value ^ byte) * FNV_PRIME) % 2**32
    return value


def compose_subwords(
    word: str, bucket_vectors: Floats, own_vector: Floats | None = None, *, min_n: int = 3, max_n: int = 6
) -> Floats:
    """Return a word's vector as the mean of its own vector and those of its n-grams.

        v_word = (z_word + Σ_(g in n-grams) z_bucket(g)) / (1 + the number of n-grams)

    The paper has the sum. Its program, fastText, takes the mean, and so does `wv.train`.

    Args:
        word: The word, which need not be in the vocabulary.
        bucket_vectors: The vectors z of the n-grams, as a matrix of (buckets, dim).
        own_vector: The word's own z. A word outside the vocabulary has none, and is the mean of its n-grams alone.
        min_n: The length of the shortest n-grams.
        max_n: The length of the longest.

    Returns:
        A vector of shape (dim,). It is zeros if there is nothing to take the mean of.

    Example:
        >>> bucket_vectors = np.random.default_rng(0).normal(size=(1000, 50))
        >>> words = ["reading", "readings", "volcano"]
        >>> vectors = [wv.reference.compose_subwords(word, bucket_vectors) for word in words]
        >>> wv.Embeddings(words, vectors).most_similar("reading", k=1)[0][0]  # even before any training
        'readings'
    """
    buckets, dim = bucket_vectors.shape
    vectors = [bucket_vectors[ngram_hash(ngram) % buckets] for ngram in character_ngrams(word, min_n, max_n)]
    if own_vector is not None:
        vectors.append(own_vector)
    if not vectors:
        return np.zeros(dim)
    mean: Floats = np.mean(vectors, axis=0)
    return mean
