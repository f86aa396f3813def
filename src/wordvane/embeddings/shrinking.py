"""Smaller models: fewer words, fewer dimensions, fewer bytes a number."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wordvane.embeddings.lookup import Lookup
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.ngrams import buckets_of, truncate_words
from wordvane.embeddings.precision import Precision, round_table
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import StoredVectors, Tables
from wordvane.text.vocabulary import Key

_ROWS_PER_BLOCK = 16_384


class NgramCentring(NamedTuple):
    """What makes n-gram rows go with the vectors in use: `origin` is subtracted, and the rest multiplied by `scale`."""

    origin: Floats
    scale: int

    def apply(self, subwords: Subwords) -> Subwords:
        """Return the subwords with a copy of their rows, changed in that way."""
        return replace(subwords, rows=(subwords.rows - self.origin) * np.float32(self.scale))


def ngram_centring(data: ModelData) -> NgramCentring | None:
    """Return what makes a model's n-gram rows go with the vectors in use, or None if they do as they are."""
    tables = data.tables
    if not tables.centre and tables.use != "sum":
        return None
    scale = 2 if tables.use == "sum" else 1  # an unseen word's input vector stands in for its output vector too
    return NgramCentring(tables.origin(tables.inputs, data.counts), scale)


def shrink(model: Lookup, *, max_words: int | None, dim: int, precision: Precision, keep_ngrams: bool) -> ModelData:
    """Return the data of the smaller model that `Embeddings.shrink` describes."""
    data = data_for_queries(model, max_words)
    projection = _principal_directions(data.tables.inputs, dim) if dim < model.dim else None

    def shrink_table(table: Floats) -> Floats:
        if projection is not None:
            table = table @ projection
        return round_table(table, precision)

    subwords = data.tables.subwords if keep_ngrams else None
    if subwords:
        if max_words:
            subwords = _keep_ngrams_of(data.vocabulary.words, subwords)
        subwords = _drop_unused_rows(subwords)
        subwords = replace(subwords, rows=shrink_table(subwords.rows))
    tables = replace(data.tables, inputs=shrink_table(data.tables.inputs), subwords=subwords, precision=precision)
    return data._replace(tables=tables)


def data_for_queries(model: Lookup, max_words: int | None = None) -> ModelData:
    """Return only the data that queries use, for all words or the first `max_words`.

    The vectors that the model answers from become the only table. The n-gram rows are centred and scaled to match, so
    that unseen words get the same vectors as before.
    """
    tables = model.data.tables
    counts = model.data.counts
    subwords = None if tables.use == "output" else tables.subwords
    if subwords and (centring := ngram_centring(model.data)):
        subwords = centring.apply(subwords)

    vocabulary = model.data.vocabulary
    if max_words and max_words < len(model):
        vocabulary = vocabulary.first(max_words)
    precision: Precision = "float32" if tables.centre else tables.precision  # centred numbers are no longer rounded
    query_tables = Tables(model.vectors[:max_words], subwords=subwords, pooling=tables.pooling, precision=precision)
    if stored := tables.stored(counts):
        no_origins = np.zeros_like(stored.origins)
        stored = StoredVectors(query_tables.inputs, stored.scales[:max_words], no_origins, counts=None)
        query_tables = query_tables.with_stored(stored)
    return ModelData(
        vocabulary=vocabulary,
        tables=query_tables,
        counts=None if counts is None else counts[:max_words],
        imported=model.data.imported,
        sequence_filters=model.data.sequence_filters,
    )


def _keep_ngrams_of(words: list[Key], subwords: Subwords) -> Subwords:
    """Return the subwords without the buckets that no n-gram of these words falls into."""
    if subwords.word_ngrams > 1:  # which buckets the runs of words use is not known
        return subwords
    was_trained_by_us = subwords.seen_hashes is not None
    if was_trained_by_us:
        words = truncate_words(words)
    seen_hashes = np.unique(np.concatenate([np.unique(hashes) for _, _, hashes in subwords.hash_in_blocks(words)]))
    is_used = np.isin(subwords.used_buckets, buckets_of(seen_hashes, subwords.buckets))
    return replace(
        subwords,
        used_buckets=subwords.used_buckets[is_used],
        bucket_rows=subwords.bucket_rows[is_used],
        seen_hashes=seen_hashes,
    )


def _drop_unused_rows(subwords: Subwords) -> Subwords:
    """Return the subwords without the rows that no bucket leads to, such as the words' own."""
    used_rows, bucket_rows = np.unique(subwords.bucket_rows, return_inverse=True)
    return replace(subwords, bucket_rows=bucket_rows.astype(np.int32), rows=subwords.rows[used_rows])


def _principal_directions(vectors: Floats, dim: int) -> Floats:
    """Return the projection, of shape (old dim, dim), that keeps the most of the vectors' directions.

    This is PCA without centring, on the vectors at length 1, so that each word weighs the same.
    """
    old_dim = vectors.shape[1]
    second_moments = np.zeros((old_dim, old_dim))
    for start in range(0, len(vectors), _ROWS_PER_BLOCK):
        block = normalized(vectors[start : start + _ROWS_PER_BLOCK])
        second_moments += block.T @ block
    _, eigenvectors = np.linalg.eigh(second_moments)  # in columns, by rising eigenvalue
    return eigenvectors[:, ::-1][:, :dim].astype(np.float32)
