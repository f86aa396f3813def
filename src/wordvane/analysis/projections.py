"""Linear projections of vectors onto a few directions, for maps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.thread_limits import within_quota
from wordvane.embeddings.search import Floats, normalized


class Pca(NamedTuple):
    """The principal components of some vectors."""

    mean: Floats  # (dim,)
    axes: NDArray[np.float64]  # (dim, components)
    explained: list[float]  # each component's share of the variance

    def transform(self, vectors: Floats) -> Floats:
        """Return (vectors, components): the vectors' coordinates."""
        return ((vectors - self.mean) @ self.axes).astype(np.float32)


@within_quota()
def fit_pca(vectors: Floats, components: int) -> Pca:
    """Find the directions in which the vectors vary most. If there are too few of those, the rest are zeros."""
    mean = vectors.mean(axis=0)
    centred = (vectors - mean).astype(float)
    # Both ways give the same axes, and each decomposes the smaller matrix.
    if len(vectors) < vectors.shape[1]:
        _, singular_values, axes_as_rows = np.linalg.svd(centred, full_matrices=False)
        variances = singular_values**2
        axes = axes_as_rows.T
    else:
        eigenvalues, eigenvectors = np.linalg.eigh(centred.T @ centred)  # the smallest first
        variances = eigenvalues[::-1]
        axes = eigenvectors[:, ::-1]

    missing = max(0, components - len(variances))
    axes = np.pad(axes[:, :components], ((0, 0), (0, missing)))
    # An axis's sign is arbitrary. With its largest entry positive, the same words always give the same picture.
    largest_entries = axes[np.abs(axes).argmax(axis=0), range(components)]
    axes *= np.sign(largest_entries)
    explained = np.pad(variances.clip(0), (0, missing))[:components] / max(1e-30, variances.sum())
    return Pca(mean, axes, explained.tolist())


class ArrowProjection:
    """A projection with x along an arrow, and y along the vectors' main direction across it.

    PCA would often leave the arrow out.

    Attributes:
        explained: The shares of the vectors' variance that x and y have.
    """

    def __init__(self, vectors: Floats, arrow: Floats) -> None:
        self._mean = vectors.mean(axis=0)
        self._direction = normalized(arrow)
        _, remainders = self._split(vectors)
        self._pca_across = fit_pca(remainders, 1)
        total_variance = max(1e-30, vectors.var(axis=0).sum())
        x_share, y_share = (self.transform(vectors).var(axis=0) / total_variance).tolist()
        self.explained: tuple[float, float] = (x_share, y_share)

    def transform(self, vectors: Floats) -> Floats:
        """Return (vectors, 2): the vectors' coordinates."""
        x, remainders = self._split(vectors)
        return np.column_stack([x, self._pca_across.transform(remainders)])

    def _split(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return how far each vector lies along the arrow, and the vectors without that part."""
        x = (vectors - self._mean) @ self._direction
        return x, vectors - np.outer(x, self._direction)
