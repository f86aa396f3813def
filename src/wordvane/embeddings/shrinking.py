"""Smaller models: fewer words, fewer dimensions, fewer bytes a number."""

from dataclasses import replace

import numpy as np

from wordvane.embeddings.lookup import Lookup
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.ngrams import buckets_of, cut_short
from wordvane.embeddings.precision import Precision, packed, unpacked
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.text.vocabulary import Key

_ROWS_AT_A_TIME = 16_384


def answering_part(model: Lookup, words: int | None = None) -> ModelData:
    """Only what queries use, of the first words: their vectors, and n-gram rows that compose the same unseen ones."""
    vocabulary, tables, counts, *_ = model.data
    subwords = None if tables.use == "output" else tables.subwords
    if subwords and (tables.centre or tables.use == "sum"):
        rows = (subwords.rows - tables.origin(tables.inputs, counts)) * np.float32(2 if tables.use == "sum" else 1)
        subwords = replace(subwords, rows=rows)
    precision: Precision = "float32" if tables.centre else tables.precision
    return ModelData(
        vocabulary.first(words) if words and words < len(model) else vocabulary,
        Tables(model.vectors[:words], subwords=subwords, pooling=tables.pooling, precision=precision),
        None if counts is None else counts[:words],
        imported=model.data.imported,
        sequence_filters=model.data.sequence_filters,
    )


def _only_used_rows(subwords: Subwords, words: list[Key] | None) -> Subwords:
    """Without the words' own rows and, if `words` are given, without the n-grams that none of those has."""
    if words is not None and subwords.word_ngrams == 1:  # which buckets runs of words use is not known
        words = words if subwords.seen_hashes is None else cut_short(words)  # as our training spelt them
        seen = np.unique(np.concatenate([np.unique(hashes) for *_, hashes in subwords.hashes(words)]))
        kept = np.isin(subwords.used_buckets, buckets_of(seen, subwords.buckets))
        subwords = replace(
            subwords, used_buckets=subwords.used_buckets[kept], bucket_rows=subwords.bucket_rows[kept], seen_hashes=seen
        )
    rows, places = np.unique(subwords.bucket_rows, return_inverse=True)
    return replace(subwords, bucket_rows=places.astype(np.int32), rows=subwords.rows[rows])


def _main_directions(vectors: Floats, dim: int) -> Floats:
    """(old dim, dim): the projection that keeps most of the vectors' directions. Each word weighs the same."""
    moments = np.zeros((vectors.shape[1],) * 2)
    for start in range(0, len(vectors), _ROWS_AT_A_TIME):
        block = normalized(vectors[start : start + _ROWS_AT_A_TIME])
        moments += block.T @ block
    return np.linalg.eigh(moments)[1][:, ::-1][:, :dim].astype(np.float32)


def shrunk(model: Lookup, words: int | None, dim: int, precision: Precision, ngrams: bool) -> ModelData:
    parts = answering_part(model, words)
    vectors, subwords = parts.tables.inputs, parts.tables.subwords if ngrams else None
    projection = _main_directions(vectors, dim) if dim < model.dim else None

    def smaller(table: Floats) -> Floats:
        return unpacked("table", packed("table", table if projection is None else table @ projection, precision))

    if subwords:
        subwords = _only_used_rows(subwords, parts.vocabulary.words if words else None)
        subwords = replace(subwords, rows=smaller(subwords.rows))
    return parts._replace(tables=replace(parts.tables, inputs=smaller(vectors), subwords=subwords, precision=precision))
