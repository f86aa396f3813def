"""Storing the vectors that queries use, beside the tables that they are made from.

Most models answer from centred vectors, or from the mean of two tables. If the file held only the tables, each process
that maps it would compute a private copy. Storing the vectors in place of a table would keep the file smaller, but
recommendations and predictions read both tables, which could then not be shared.
"""

from dataclasses import dataclass

import numpy as np

from wordvane._io import storage
from wordvane._io.storage.container import Arrays
from wordvane.embeddings.search import Floats, inverse_lengths, is_finite
from wordvane.embeddings.tables import Counts, StoredVectors, Tables

_VECTORS = "serving.vectors"  # left out if they are one of the tables
_SCALES = "serving.scales"
_ORIGINS = "serving.origins"


@dataclass(frozen=True)
class _RowsInUse:
    """The vectors in use, computed a block at a time, so that saving needs no memory for another table."""

    tables: Tables
    origin: Floats
    dtype = np.dtype(np.float32)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tables.inputs.shape

    def __getitem__(self, span: slice) -> Floats:
        return self.tables.rows_in_use(span, self.origin)


def to_arrays(tables: Tables, counts: Counts) -> dict[str, storage.RowSource]:
    """Return the arrays to store: none if a vector is not finite, so that it is found when the file is used."""
    vectors: storage.RowSource
    if stored := tables.stored(counts):
        vectors = stored.vectors
        scales = stored.scales
        origins = stored.origins
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            origins = tables.origins(counts)
            vectors = _RowsInUse(tables, origins[1])
            scales = np.empty(len(tables.inputs), np.float32)
            for span in tables.spans():
                rows = vectors[span]
                scales[span] = inverse_lengths(rows)
                # NaN and infinity give a scale of 0, as zeros do.
                if not scales[span].all() and not is_finite(rows):
                    return {}
    arrays: dict[str, storage.RowSource] = {_SCALES: scales, _ORIGINS: origins}
    if tables.are_vectors_derived:
        arrays[_VECTORS] = vectors
    return arrays


def fit(arrays: Arrays, tables: Tables) -> bool:
    """Return whether a file has none of these arrays, or else all that its tables call for, in the right shapes."""
    shapes = {name: arrays[name].shape for name in (_VECTORS, _SCALES, _ORIGINS) if name in arrays}
    words, dim = tables.inputs.shape
    expected: dict[str, tuple[int, ...]] = {_SCALES: (words,), _ORIGINS: (2, dim)}
    if tables.are_vectors_derived:
        expected[_VECTORS] = (words, dim)
    return shapes in ({}, expected)


def attach(arrays: Arrays, tables: Tables, counts: Counts) -> Tables:
    """Return the tables, answering from what the file has stored, if anything. Its arrays must `fit`."""
    if _SCALES not in arrays:
        return tables
    vectors = arrays[_VECTORS] if tables.are_vectors_derived else tables.vectors(counts)
    return tables.with_stored(StoredVectors(vectors, arrays[_SCALES], arrays[_ORIGINS], counts))
