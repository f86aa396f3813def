"""The matrices that SVD factorizes: counts of words by words or by documents, and what is made of them."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane._util.parallel import for_each
from wordvane.corpus.cooccurrence import SparseRows
from wordvane.embeddings.search import Floats
from wordvane.training.recipe import SVDRecipe

_BAND = 1 << 18  # cells handled at a time


def bands(starts: NDArray[Any], cells: int = _BAND) -> list[range]:
    """The rows of a CSR matrix, in runs of about so many cells."""
    edges = np.unique(np.searchsorted(starts, np.arange(cells, starts[-1], cells))).tolist()
    return [range(*ends) for ends in pairwise([0, *edges, len(starts) - 1]) if ends[0] < ends[1]]


def row_squares(matrix: "csr_array[np.float32]") -> NDArray[np.float64]:
    squares = np.zeros(matrix.shape[0])
    for rows in bands(matrix.indptr):
        starts = matrix.indptr[rows.start : rows.stop + 1]
        filled = np.flatnonzero(np.diff(starts))
        cells = np.square(matrix.data[starts[0] : starts[-1]], dtype=float)
        squares[rows.start + filled] = np.add.reduceat(cells, starts[filled] - starts[0])
    return squares


def _rows_of(matrix: "csr_array[Any]") -> SparseRows:
    return SparseRows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data, matrix.sum(axis=1))


def count_documents(ids: NDArray[np.int32], words: int) -> tuple[SparseRows, SparseRows]:
    """How often each word occurs in each unit of the corpus, and the transpose."""
    kept = ids[ids < words]
    ends = np.flatnonzero(kept < 0)
    starts = np.unique([0, *(ends - np.arange(len(ends))), len(kept) - len(ends)])  # leaves out empty units
    by_document = csr_array((np.ones(starts[-1]), kept[kept >= 0], starts), shape=(len(starts) - 1, words))
    by_document.sum_duplicates()
    return _rows_of(by_document.T.tocsr()), _rows_of(by_document)


def _entropy_weights(counts: SparseRows, columns: int) -> NDArray[np.float64]:
    """1 less the entropy of each word's spread over the contexts, as a share of the most that it could be."""
    weights = np.ones(len(counts.totals))
    for rows in bands(counts.starts):
        starts = counts.starts[rows.start : rows.stop + 1]
        owners = np.repeat(np.arange(len(rows)), np.diff(starts))
        shares = counts.values[starts[0] : starts[-1]] / counts.totals[rows.start : rows.stop][owners]
        entropy = np.bincount(owners, -shares * np.log(shares), len(rows))
        weights[rows.start : rows.stop] -= entropy / np.log(max(2, columns))
    return weights.round(12)


def weigh(
    by_word: SparseRows, by_context: SparseRows, recipe: SVDRecipe, threads: int
) -> tuple["csr_array[np.float32]", "csr_array[np.float32]"]:
    """The weighted matrix and its transpose, from the counts and theirs. Cells that come to 0 or less are dropped."""
    words, contexts = len(by_word.totals), len(by_context.totals)
    for_words, for_contexts = np.zeros(words), np.zeros(contexts)
    if recipe.smoothing is not None and recipe.shift is not None:
        # PMI - log shift = log n(w, c) - log n(w) - log (n(c)^a / Σ n(c')^a) - log shift
        smoothed = np.where(by_context.totals > 0, by_context.totals**recipe.smoothing, 0)
        with np.errstate(divide="ignore"):  # an empty row's term is never used
            for_words, for_contexts = -np.log(by_word.totals * recipe.shift), -np.log(smoothed / smoothed.sum())
    elif recipe.weighting == "log-entropy":
        for_words = _entropy_weights(by_word, contexts)
    cell: Callable[[Floats, Floats], Floats] = {  # from its count, and its word's and context's terms added
        "ppmi": lambda counts, terms: np.log(counts) + terms,
        "log-entropy": lambda counts, terms: np.log1p(counts) * terms,
        "log": lambda counts, _: np.log1p(counts),
        "raw": lambda counts, _: counts,
    }[recipe.weighting]
    terms = for_words.astype(np.float32), for_contexts.astype(np.float32)
    matrix = _apply(cell, by_word, *terms, threads)
    if by_word is by_context and recipe.weighting in ("log", "raw"):
        return matrix, matrix
    return matrix, _apply(cell, by_context, *terms[::-1], threads)


def _apply(
    cell: Callable[[Floats, Floats], Floats], counts: SparseRows, for_rows: Floats, for_columns: Floats, threads: int
) -> "csr_array[np.float32]":
    size = len(counts.values)
    starts: NDArray[Any] = np.zeros(len(counts.starts), np.int32 if size < 2**31 else np.int64)
    columns, values = np.empty(size, np.int32), np.empty(size, np.float32)

    def work(rows: range) -> tuple[NDArray[Any], ...]:
        edges = counts.starts[rows.start : rows.stop + 1]
        found = counts.columns[edges[0] : edges[-1]]
        terms = np.repeat(for_rows[rows.start : rows.stop], np.diff(edges)) + for_columns.take(found)
        weighted = cell(counts.values[edges[0] : edges[-1]].astype(np.float32), terms)
        kept = np.flatnonzero(weighted > 1e-6)  # what is left of a 0 after rounding goes too
        return np.searchsorted(kept, edges[1:] - edges[0]), found.take(kept), weighted.take(kept)

    def take(rows: range, parts: tuple[NDArray[Any], ...]) -> None:
        start = starts[rows.start]
        starts[rows.start + 1 : rows.stop + 1] = start + parts[0]
        columns[start : starts[rows.stop]], values[start : starts[rows.stop]] = parts[1:]

    for_each(bands(counts.starts), work, take, threads)
    for array in (columns, values):
        array.resize(starts[-1], refcheck=False)
    return csr_array((values, columns, starts), shape=(len(for_rows), len(for_columns)))
