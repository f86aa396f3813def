"""Orthogonal Procrustes (Schönemann 1966): the rotation that best maps one set of vectors onto another.

With the vectors of paired words as the rows of X and Y,

    W = argmin ‖XW - Y‖ over orthogonal W   is   W = UVᵀ,  where UΣVᵀ is the SVD of XᵀY.

A rotation keeps all cosines within the source model.
"""

import numpy as np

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
        self.vectors = self.transform(model.vectors)

    def transform(self, vectors: Floats) -> Floats:
        """Return vectors of the model, such as composed ones, in this space. A vector of zeros stays so."""
        is_nonzero = vectors.any(axis=-1, keepdims=True)
        centred = normalized(vectors) - self._mean
        return normalized(centred * is_nonzero)


def fit_rotation(source: CentredSpace, target: CentredSpace, pairs: RowNumbers) -> Floats:
    """Return W, of shape (source dim, target dim), for `pairs` of a source row and a target row."""
    x = source.vectors[pairs[:, 0]]
    y = target.vectors[pairs[:, 1]]
    u, _, v_transposed = np.linalg.svd(x.T.astype(float) @ y, full_matrices=False)
    return np.asarray(u @ v_transposed, np.float32)


def common_word_rows(source: Embeddings, target: Embeddings) -> RowNumbers:
    """Return (words, 2): the rows, in both models, of the words that have a vector in both. Frequent ones are first."""
    target_rows = {word: row for row, word in enumerate(target.words)}
    row_pairs = [(row, target_rows[word]) for row, word in enumerate(source.words) if word in target_rows]
    pairs = np.array(row_pairs, np.intp).reshape(-1, 2)
    has_vectors = source.vectors[pairs[:, 0]].any(axis=1) & target.vectors[pairs[:, 1]].any(axis=1)
    pairs = pairs[has_vectors]
    return pairs[np.argsort(pairs.max(axis=1), kind="stable")]
