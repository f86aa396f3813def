"""Orthogonal Procrustes (Schönemann 1966): the rotation that best maps one set of vectors onto another.

With the vectors of paired words as the rows of X and Y,

    W = argmin ‖XW - Y‖ over orthogonal W   is   W = UVᵀ,  where UΣVᵀ is the SVD of XᵀY.

A rotation keeps all cosines within the source model.
"""

from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats, RowNumbers, normalized


class CentredSpace:
    """A model's vectors at length 1, less their mean, and at length 1 again (Artetxe, Labaka and Agirre 2018).

    Rotations fit such vectors best.

    Args:
        model: The model whose vectors are prepared.
        mean_rows: The rows whose mean is the centre.
    """

    def __init__(self, model: Embeddings, mean_rows: RowNumbers | slice) -> None:
        self.model = model
        self._mean = normalized(model.vectors[mean_rows]).mean(axis=0)

    @cached_property
    def vectors(self) -> Floats:
        """All the model's vectors in this space. A fit needs only some of them, which `of` gives."""
        return self.of(slice(None))

    def of(self, rows: RowNumbers | slice) -> Floats:
        """Return the vectors of these rows in this space."""
        return self.transform(self.model.vectors[rows])

    def transform(self, vectors: Floats) -> Floats:
        """Return vectors of the model, such as composed ones, in this space. A vector of zeros stays so."""
        centred = normalized(vectors)
        centred -= self._mean
        centred[~has_direction(vectors)] = 0
        return normalized(centred)


def has_direction(vectors: Floats) -> NDArray[np.bool_]:
    """Return whether each vector is not all zeros. Only those that start with a zero are read in whole."""
    is_nonzero: NDArray[np.bool_] = vectors[:, 0] != 0
    is_nonzero[~is_nonzero] = vectors[~is_nonzero].any(axis=1)
    return is_nonzero


def fit_rotation(x: Floats, y: Floats) -> Floats:
    """Return W, of shape (source dim, target dim), for source vectors and the target vectors that they pair with."""
    u, _, v_transposed = np.linalg.svd((x.T @ y).astype(float), full_matrices=False)
    return np.asarray(u @ v_transposed, np.float32)


def common_word_rows(source: Embeddings, target: Embeddings) -> RowNumbers:
    """Return (words, 2): the rows, in both models, of the words that have a vector in both. Frequent ones are first."""
    row_by_word = dict(zip(target.words, range(len(target)), strict=True))
    target_rows = np.fromiter(map(row_by_word.get, source.words, repeat(-1)), np.intp, len(source))
    is_common = (target_rows >= 0) & has_direction(source.vectors) & has_direction(target.vectors)[target_rows]
    pairs = np.column_stack([np.flatnonzero(is_common), target_rows[is_common]])
    return pairs[np.argsort(pairs.max(axis=1), kind="stable")]
