"""Truncated SVD of weighted counts, by scikit-learn's randomized solver."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_range_finder, svd_flip

from wordvane._util.machine import describe_bytes, usable_memory
from wordvane._util.parallel import for_each
from wordvane._util.thread_limits import thread_limit
from wordvane.corpus.cooccurrence import count_rows
from wordvane.embeddings.record import MatrixRecord
from wordvane.embeddings.search import Floats
from wordvane.embeddings.tables import Tables
from wordvane.errors import InputError, SettingsError, TrainingError
from wordvane.kernels.jit import when_compiling
from wordvane.kernels.sparse import multiply_rows
from wordvane.kernels.tiles import WIDTH, aligned_zeros
from wordvane.progress import Progress
from wordvane.training.core import padded
from wordvane.training.core.job import FitResult, Job
from wordvane.training.recipe import SVDRecipe
from wordvane.training.svd import weighting

Pair = tuple["csr_array[np.float32]", "csr_array[np.float32]"]  # a matrix and its transpose

_EXACT_CELLS = 1_000_000  # a matrix that is no larger, zeros included, is factorized exactly
_BAND_WORK, _PANEL = 1 << 28, 512  # multiply-adds in one call; columns that share the cache, at least
_LEAST_BANDS = 16  # not set by the threads, since a band's panels decide the order of its sums
_DENSE_COPIES, _BYTES_A_TOKEN = 4, 40  # that the solver holds of its factors; that building LSA's matrix takes
_OVERSAMPLES = 10  # directions that the solver tracks beyond those asked for
_LEAST_KEPT = 1e-6  # of a row's squared length
_THREADED_NUMBERS = 2_000_000  # in a dense factor; below it, LAPACK's threads only wait for each other
_NEGLIGIBLE = 2e-6  # a singular value below this share of the first is float32's rounding


class _Threaded(csr_array):
    """A sparse matrix whose products with dense ones, where the solver spends its time, run on our kernel."""

    transposed: Self
    threads: int
    after_product: Callable[[], object]

    @property
    def T(self) -> Self:  # type: ignore[override]
        return self.transposed

    def __matmul__(self, dense: Any) -> Any:
        width = dense.shape[1]
        table, product = (aligned_zeros(rows, padded.stride_for(width)) for rows in self.shape[::-1])
        table[:, :width] = dense

        def multiply(rows: range) -> None:
            starts = self.indptr[rows.start : rows.stop + 1]
            # Wide enough for a row to have a tile of cells in each panel.
            panel = max(_PANEL, WIDTH * len(table) * len(rows) // max(1, int(starts[-1] - starts[0])))
            part = product[rows.start : rows.stop]
            multiply_rows(part, starts[:-1].copy(), starts[1:], self.indices, self.data, table, panel)

        multiply(range(0))  # compiles, or loads from the cache, on the caller's thread
        cells = max(1, min(_BAND_WORK // width, self.nnz // _LEAST_BANDS))
        for_each(weighting.bands(self.indptr, cells), multiply, lambda *_: None, self.threads)
        self.after_product()
        return product[:, :width]


def _randomized(pair: Pair, recipe: SVDRecipe, job: Job, report: Callable[[], object]) -> tuple[Floats, ...]:
    """As `randomized_svd`, which ends on a wide SVD; LAPACK does the transposed, tall one five times as fast."""
    matrix, transposed = map(_Threaded, pair)
    for each in (matrix, transposed):
        each.threads, each.after_product = job.threads, report
    matrix.transposed = transposed
    with when_compiling(lambda: job.progress(Progress("compiling"))):
        basis = randomized_range_finder(
            matrix,
            size=min(recipe.dim + _OVERSAMPLES, *matrix.shape),
            n_iter=recipe.iterations,
            power_iteration_normalizer="LU",
            random_state=int(job.random.integers(2**32)),
        )
    right, values, rotation = linalg.svd(transposed @ basis, full_matrices=False)
    return basis @ rotation.T, values, right.T


def _solve(pair: Pair, recipe: SVDRecipe, job: Job) -> tuple[Floats, ...]:
    """U, the singular values, and V'."""
    total = 2 * recipe.iterations + 3  # products, and the dense SVD at the end
    passes = iter(range(total))

    def report() -> None:
        job.progress(Progress("training", next(passes), total, unit="passes"))

    report()
    if pair[0].shape[0] * pair[0].shape[1] <= _EXACT_CELLS:
        left, values, right = linalg.svd(pair[0].toarray().astype(float), full_matrices=False)
    else:
        left, values, right = _randomized(pair, recipe, job, report)
    job.progress(Progress("training", total, total, unit="passes"))
    left, right = svd_flip(left[:, : recipe.dim], right[: recipe.dim])
    return tuple(part.astype(np.float32) for part in (left, values[: recipe.dim], right))


def _require_memory(size: int) -> None:
    if size > usable_memory():
        raise TrainingError(
            f"This SVD needs about {describe_bytes(size)} of memory, and the machine has "
            f"{describe_bytes(usable_memory())}. Lower --dim or --window, raise --min-count, or use another --method."
        )


def _weighted_counts(recipe: SVDRecipe, job: Job) -> Pair:
    if not recipe.window or not recipe.weights:
        if job.corpus.summary.units == len(job.corpus):
            raise InputError(
                f"There is nothing to train on: every {job.corpus.summary.unit} holds one word, so no two share a "
                "document. Put a document on each line, or widen --unit."
            )
        _require_memory(_BYTES_A_TOKEN * int(job.counts.sum()))
        return weighting.weigh(*weighting.count_documents(job.corpus.ids, len(job.counts)), recipe, job.threads)
    counter = job.counter(recipe.window, recipe.weights, recipe.sample or 0, triangle=False)
    with closing(count_rows(counter, job.progress)) as counts:
        _require_memory(16 * len(counts.values))
        return weighting.weigh(counts, counts, recipe, job.threads)


def _above_rank(recipe: SVDRecipe, rank: str, most: int, job: Job) -> SettingsError:
    more = f"more documents: each {job.corpus.summary.unit} is one" if recipe.contexts == "documents" else "more text"
    return SettingsError(
        f"dim {recipe.dim:,} is above the rank of the matrix, which is {rank}. "
        f"Pass --dim {most:,} or less, or give {more}."
    )


def fit(recipe: SVDRecipe, job: Job) -> FitResult:
    pair = _weighted_counts(recipe, job)
    matrix, (words, columns) = pair[0], pair[0].shape
    if not matrix.nnz:
        advice = "Lower --shift" if (recipe.shift or 1) > 1 else "Give more varied text, or pass --weighting log"
        raise InputError(f"The matrix has no cells: {recipe.weighting} leaves none above 0. {advice}.")
    if recipe.dim > min(words, columns) and words * columns > _EXACT_CELLS:
        most = min(words, columns)
        raise _above_rank(recipe, f"at most {most:,} ({words:,} words × {columns:,} {recipe.contexts})", most, job)
    _require_memory(16 * matrix.nnz + 4 * _DENSE_COPIES * (words + columns) * (recipe.dim + _OVERSAMPLES))
    is_threaded = max(words, columns) * recipe.dim > _THREADED_NUMBERS and not job.deterministic  # LAPACK's sums vary
    with thread_limit(job.threads if is_threaded else 1):
        left, values, right = _solve(pair, recipe, job)
    if (rank := int(np.count_nonzero(values > _NEGLIGIBLE * values[0]))) < recipe.dim:
        raise _above_rank(recipe, f"{rank:,} ({words:,} words × {columns:,} {recipe.contexts})", rank, job)

    def scaled(vectors: Floats, squares: NDArray[np.float64]) -> Floats:
        """A row that is empty, or lies outside the kept directions, gets zeros and not the solver's residue."""
        kept = (squares > 0) & ((vectors**2 * values**2).sum(axis=1) > _LEAST_KEPT * squares)
        return np.ascontiguousarray(vectors * values ** np.float32(recipe.exponent) * kept[:, None])

    squares = weighting.row_squares(matrix)
    outputs = scaled(right.T, weighting.row_squares(pair[1])) if recipe.contexts == "words" else None
    tables = Tables(scaled(left, squares), outputs, use=recipe.vectors, centre=recipe.centre)
    shares = values.astype(float) ** 2 / squares.sum()
    record = MatrixRecord(columns, matrix.nnz, tuple(values.tolist()), tuple(shares.tolist()))
    return FitResult(tables, job.threads, (), matrix.nnz, record)
