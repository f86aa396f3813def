"""`wordvane.ngram_parts`: what each n-gram gives to a word's vector."""

from typing import NamedTuple

import numpy as np

from wordvane._util.hints import hints_keywords
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.ngrams import buckets_of, hash_of
from wordvane.text.vocabulary import Key


class NgramPart(NamedTuple):
    """What one character n-gram gives to a word's vector.

    Attributes:
        ngram: The n-gram, with < and > for the word's start and end.
        share: How far its vector reaches along the word's, as a part of that one's length. An unseen word's n-grams
            add up to 1. A known word's own vector has the rest of 1.
        has_row: Whether it has a vector. One that training never saw has none, and a share of 0.
    """

    ngram: str
    share: float
    has_row: bool


@hints_keywords
def ngram_parts(model: Embeddings, word: Key) -> list[NgramPart]:
    """Split a word's vector into the parts that its character n-grams give.

    In a subword model (Bojanowski et al. 2017), a word's vector is in proportion to the sum s of its n-grams' vectors
    and its own. The share of an n-gram with the vector z is z · s / s · s.

    Args:
        model: A subword model, such as `FastText` trains.
        word: A known or an unseen word.

    Returns:
        A part for each of the word's n-grams, the shortest first.

    Raises:
        SettingsError: The model has no n-grams.

    Example:
        >>> parts = wv.ngram_parts(wv.load("subwords.wv"), "waterish")
        >>> [part.ngram for part in parts[:3]]
        ['<wa', 'wat', 'ate']
        >>> round(sum(part.share for part in parts), 3)
        1.0
    """
    require_model(model)
    ngrams = model.ngrams(word)
    subwords = model.data.tables.subwords
    assert subwords
    hashes = np.array([hash_of(ngram, subwords.encoding) for ngram in ngrams], np.int32)
    rows, has_row = subwords.rows_of(buckets_of(hashes, subwords.buckets))
    ngram_vectors = subwords.rows[rows]

    if word in model:
        # Its stored vector is the mean of its own and its n-grams'. A pruned model averages only those with rows.
        averaged_ngrams = len(rows) if subwords.pruned else len(ngrams)
        total = model.input_vectors[model.index(word)] * (1 + averaged_ngrams)
    else:
        total = ngram_vectors.sum(axis=0)
    shares = np.zeros(len(ngrams))
    shares[has_row] = ngram_vectors @ total / max(1e-30, float(total @ total))
    return list(map(NgramPart, ngrams, shares.tolist(), has_row.tolist()))
