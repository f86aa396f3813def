"""`wordvane.ngram_parts`: what each n-gram gives to a word's vector."""

from typing import NamedTuple

import numpy as np

from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.ngrams import buckets_of, hash_of
from wordvane.text.vocabulary import Key


class NgramPart(NamedTuple):
    """`share` is how far its row reaches along the word's vector, as a part of that vector's length.

    A known word's own row has the rest of 1. An n-gram that training never saw has no row, and a share of 0.
    """

    ngram: str
    share: float
    has_row: bool


def ngram_parts(model: Embeddings, word: Key) -> list[NgramPart]:
    """For a subword model, the n-grams of a known or unseen word, shortest first."""
    require_model(model)
    ngrams, subwords = model.ngrams(word), model.data.tables.subwords
    assert subwords
    hashes = np.array([hash_of(ngram, subwords.encoding) for ngram in ngrams], np.int32)
    rows, found = subwords.rows_of(buckets_of(hashes, subwords.buckets))
    parts, shares = subwords.rows[rows], np.zeros(len(ngrams))
    total = parts.sum(axis=0)
    if word in model:
        total = model.input_vectors[model.index(word)] * (1 + (len(rows) if subwords.pruned else len(ngrams)))
    shares[found] = parts @ total / max(1e-30, float(total @ total))
    return list(map(NgramPart, ngrams, shares.tolist(), found.tolist()))
