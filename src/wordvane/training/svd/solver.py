"""The truncated singular value decomposition of a sparse matrix."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from wordvane.embeddings.search import Floats
from wordvane.progress import Progress
from wordvane.training.core.job import Job
from wordvane.training.svd.sparse import Matrix, multiply

OVERSAMPLES = 10  # directions that the randomized solver tracks beyond those asked for
_MAX_EXACT_CELLS = 1_000_000  # a matrix that is no larger, zeros included, is factorized exactly


class Factors(NamedTuple):
    """matrix ≈ left @ diag(values) @ right."""

    left: Floats  # U: (rows, dim)
    values: Floats  # S: (dim,), falling
    right: Floats  # V': (dim, columns)


def is_solved_exactly(matrix: Matrix) -> bool:
    """Whether the matrix is small enough for LAPACK to factorize whole."""
    rows, columns = matrix.shape
    return rows * columns <= _MAX_EXACT_CELLS


def truncated_svd(matrix: Matrix, transposed: Matrix, *, dim: int, iterations: int, job: Job) -> Factors:
    """The `dim` greatest singular values and their vectors; fewer if the matrix has fewer rows or columns."""
    passes = 2 * iterations + 3  # the products with the matrix, and the dense SVD at the end
    job.progress(Progress("training", 0, passes, unit="passes"))
    if is_solved_exactly(matrix):
        left, values, right = linalg.svd(matrix.toarray().astype(float), full_matrices=False)
    else:
        left, values, right = _randomized_svd(matrix, transposed, dim, iterations, job, passes)
    job.progress(Progress("training", passes, passes, unit="passes"))

    # A pair of singular vectors may have either sign. That in which the left one's largest entry is positive is taken.
    left = left[:, :dim]
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(left.shape[1])])
    return Factors(
        left=(left * signs).astype(np.float32),
        values=values[:dim].astype(np.float32),
        right=(right[:dim] * signs[:, None]).astype(np.float32),
    )


def _randomized_svd(matrix: Matrix, transposed: Matrix, dim: int, iterations: int, job: Job, passes: int) -> Factors:
    """Randomized subspace iteration (Halko, Martinsson and Tropp 2011, algorithms 4.4 and 5.1).

    For a random Ω, the columns of (A A')^q A Ω nearly span A's first left singular vectors. If Q is an orthonormal
    basis of them, then A ≈ Q Q' A, and Q' A is small enough for a dense SVD.
    """
    passes_done = 0

    def times(sparse: Matrix, dense: Floats) -> Floats:
        nonlocal passes_done
        product = multiply(sparse, dense, job.threads)
        passes_done += 1
        job.progress(Progress("training", passes_done, passes, unit="passes"))
        return product

    def renormalize(columns: Floats) -> Floats:
        """Other columns with the same span, so that rounding does not wipe out all but the first direction.

        The L of an LU decomposition does that as well as QR would, and sooner.
        """
        lower: Floats = linalg.lu(columns, permute_l=True, check_finite=False)[0]
        return lower

    width = min(dim + OVERSAMPLES, *matrix.shape)
    random = np.random.RandomState(int(job.random.integers(2**32)))
    directions = random.normal(size=(matrix.shape[1], width)).astype(np.float32)  # Ω: (columns, width)
    with job.reporting_compilation():
        for _ in range(iterations):
            directions = renormalize(times(matrix, directions))  # (rows, width)
            directions = renormalize(times(transposed, directions))  # (columns, width)
        basis: Floats = linalg.qr(times(matrix, directions), mode="economic", check_finite=False)[0]  # Q: (rows, width)

    # A' Q is the transpose of Q' A. LAPACK factorizes that tall matrix five times as fast as the wide one.
    right, values, rotation = linalg.svd(times(transposed, basis), full_matrices=False)
    return Factors(np.asarray(basis @ rotation.T), values, right.T)
