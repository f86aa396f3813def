"""Training by SVD: count, weigh the counts, factorize the matrix, and scale its singular vectors."""

from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from wordvane._util.memory import require_memory
from wordvane._util.thread_limits import thread_limit
from wordvane.corpus.cooccurrence import count_rows
from wordvane.embeddings.record import MatrixRecord
from wordvane.embeddings.search import Floats
from wordvane.embeddings.tables import Tables
from wordvane.errors import InputError, SettingsError
from wordvane.training.core.job import FitResult, Job
from wordvane.training.svd import solver, weighting
from wordvane.training.svd.settings import SVD
from wordvane.training.svd.sparse import Matrix, squared_row_lengths

_BYTES_PER_CELL = 16  # a value and a column, in the matrix and in its transpose
_BYTES_PER_TOKEN = 40  # that building LSA's matrix takes
_FACTOR_COPIES = 4  # that the solver holds at a time
_MIN_THREADED_NUMBERS = 2_000_000  # in a dense factor; with fewer, LAPACK's threads only wait for each other
_MIN_SINGULAR_SHARE = 2e-6  # a singular value below this share of the first is float32's rounding
_MIN_CAPTURED_SHARE = 1e-6  # of a row's squared length, that the kept directions must hold for it to get a vector


def fit(settings: SVD, job: Job) -> FitResult:
    """Make the vectors U S ** exponent for the words, and V S ** exponent for contexts that are words."""
    matrix, transposed = _weighted_counts(settings, job)
    words, columns = matrix.shape
    if not matrix.nnz:
        is_shifted = (settings.shift or 1) > 1
        advice = "Lower `shift`" if is_shifted else "Give more varied text, or pass `weighting='log'`"
        raise InputError(f"The matrix has no cells: {settings.weighting} leaves none above 0. {advice}.")
    if settings.dim > min(words, columns) and not solver.is_solved_exactly(matrix):
        raise _above_rank(settings, matrix, job, rank=min(words, columns), is_upper_bound=True)
    factor_numbers = (words + columns) * (settings.dim + solver.OVERSAMPLES)
    _require_memory(_BYTES_PER_CELL * matrix.nnz + 4 * _FACTOR_COPIES * factor_numbers)

    # LAPACK's sums depend on its number of threads, so a deterministic run gives it one.
    is_threaded = max(words, columns) * settings.dim > _MIN_THREADED_NUMBERS and not job.deterministic
    with thread_limit(job.threads if is_threaded else 1):
        left, values, right = solver.truncated_svd(
            matrix, transposed, dim=settings.dim, iterations=settings.iterations, job=job
        )
    rank = int(np.count_nonzero(values > _MIN_SINGULAR_SHARE * values[0]))
    if rank < settings.dim:
        raise _above_rank(settings, matrix, job, rank=rank, is_upper_bound=False)

    squared_lengths = squared_row_lengths(matrix)
    inputs = _vectors(left, values, squared_lengths, settings.exponent)
    outputs = None
    if settings.contexts == "words":
        outputs = _vectors(right.T, values, squared_row_lengths(transposed), settings.exponent)
    explained = values.astype(float) ** 2 / squared_lengths.sum()
    return FitResult(
        tables=Tables(inputs, outputs, use=settings.vectors, centre=settings.centre),
        threads=job.threads,
        losses=(),
        examples=matrix.nnz,
        matrix=MatrixRecord(columns, matrix.nnz, tuple(values.tolist()), tuple(explained.tolist())),
    )


def _weighted_counts(settings: SVD, job: Job) -> tuple[Matrix, Matrix]:
    """The matrix to factorize, with a row for each word, and its transpose."""
    if settings.contexts == "words":
        with closing(count_rows(job.counter(settings, triangle=False), job.progress)) as counts:
            _require_memory(_BYTES_PER_CELL * len(counts.values))
            return weighting.weigh(counts, counts, settings, job.threads)

    summary = job.corpus.summary
    if summary.units == len(job.corpus):
        raise InputError(
            f"There is nothing to train on: every {summary.unit} holds one word, so no two share a document. "
            "Put a document on each line, or widen `unit`."
        )
    _require_memory(_BYTES_PER_TOKEN * int(job.counts.sum()))
    by_word, by_document = weighting.count_documents(job.corpus.ids, len(job.counts))
    return weighting.weigh(by_word, by_document, settings, job.threads)


def _vectors(singular_vectors: Floats, values: Floats, squared_lengths: NDArray[np.float64], exponent: float) -> Floats:
    """The singular vectors' rows, scaled. `squared_lengths` are those of the matrix's rows that they stand for.

    A row that is empty, or lies outside the kept directions, gets zeros and not the solver's rounding errors.
    """
    captured = (singular_vectors**2 * values**2).sum(axis=1)
    has_vector = (squared_lengths > 0) & (captured > _MIN_CAPTURED_SHARE * squared_lengths)
    return np.ascontiguousarray(singular_vectors * values ** np.float32(exponent) * has_vector[:, None])


def _require_memory(size: int) -> None:
    require_memory(
        size, "This SVD's matrix and factors", "Lower `dim` or `window`, raise `min_count`, or use another `method`"
    )


def _above_rank(settings: SVD, matrix: Matrix, job: Job, *, rank: int, is_upper_bound: bool) -> SettingsError:
    words, columns = matrix.shape
    shown_rank = f"at most {rank:,}" if is_upper_bound else f"{rank:,}"
    more = f"more documents: each {job.corpus.summary.unit} is one" if settings.contexts == "documents" else "more text"
    return SettingsError(
        f"dim {settings.dim:,} is above the rank of the matrix, which is {shown_rank} "
        f"({words:,} words × {columns:,} {settings.contexts}). Pass `dim={rank}` or less, or give {more}."
    )
