"""The matrices that SVD factorizes: counts of words by words or by documents, and the weights made of them.

Every weighting gives a cell its value from its count, a term for its word and a term for its context.
`wordvane.reference` has PPMI in its plain form.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane._util.parallel import for_each
from wordvane.corpus.cooccurrence import SparseRows
from wordvane.embeddings.search import Floats
from wordvane.training.svd.settings import SVD
from wordvane.training.svd.sparse import Matrix, bands

_MIN_CELL = 1e-6  # a cell that comes to less is dropped: it is negative, or what rounding leaves of a 0

# From the cells' counts, and the sums of their words' and contexts' terms.
CellFormula = Callable[[Floats, Floats], Floats]
_FORMULAS: dict[str, CellFormula] = {
    "ppmi": lambda counts, terms: np.log(counts) + terms,
    "log-entropy": lambda counts, terms: np.log1p(counts) * terms,
    "log": lambda counts, _: np.log1p(counts),
    "raw": lambda counts, _: counts,
}


def count_documents(ids: NDArray[np.int32], words: int) -> tuple[SparseRows, SparseRows]:
    """How often each word occurs in each unit of the corpus: as a row for each word, and as a row for each unit."""
    ids = ids[ids < words]  # without the rare words. A negative id ends a unit
    tokens = ids[ids >= 0]
    ends = np.flatnonzero(ids < 0)
    ends_among_tokens = ends - np.arange(len(ends))
    starts = np.unique([0, *ends_among_tokens, len(tokens)])  # leaves out empty units
    by_document = csr_array((np.ones(len(tokens)), tokens, starts), shape=(len(starts) - 1, words))
    by_document.sum_duplicates()
    return _rows_of(by_document.T.tocsr()), _rows_of(by_document)


def _rows_of(matrix: "csr_array[Any]") -> SparseRows:
    return SparseRows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data, matrix.sum(axis=1))


def weigh(by_word: SparseRows, by_context: SparseRows, settings: SVD, threads: int) -> tuple[Matrix, Matrix]:
    """The weighted matrix and its transpose, from the counts and their transpose."""
    word_terms = np.zeros(len(by_word.totals))
    context_terms = np.zeros(len(by_context.totals))
    if settings.weighting == "ppmi":
        word_terms, context_terms = _pmi_terms(by_word.totals, by_context.totals, settings)
    elif settings.weighting == "log-entropy":
        word_terms = _entropy_weights(by_word, contexts=len(by_context.totals))

    formula = _FORMULAS[settings.weighting]
    matrix = _apply(formula, by_word, word_terms, context_terms, threads)
    is_symmetric = by_word is by_context and settings.weighting in ("log", "raw")
    if is_symmetric:
        return matrix, matrix
    return matrix, _apply(formula, by_context, context_terms, word_terms, threads)


def _pmi_terms(
    word_totals: NDArray[np.float64], context_totals: NDArray[np.float64], settings: SVD
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The word's and the context's term of shifted, smoothed PMI (Levy, Goldberg and Dagan 2015):

    PMI(w, c) - log shift = log n(w, c) - log(n(w) × shift) - log(n(c)^a / Σ n(c')^a),  where a is the smoothing
    """
    smoothed = np.where(context_totals > 0, context_totals**settings.smoothing, 0)
    with np.errstate(divide="ignore"):  # an empty row's term is never used
        return -np.log(word_totals * settings.shift), -np.log(smoothed / smoothed.sum())


def _entropy_weights(counts: SparseRows, contexts: int) -> NDArray[np.float64]:
    """Each word's global weight in log-entropy weighting (Dumais 1991).

    It is 1 - H / log(contexts), where H is the entropy of the word's distribution over the contexts: 1 for a word of
    one context, and 0 for a word that is spread evenly over all.
    """
    weights = np.ones(len(counts.totals))
    for rows in bands(counts.starts):
        starts = counts.starts[rows.start : rows.stop + 1]
        row_of_cell = np.repeat(np.arange(len(rows)), np.diff(starts))
        shares = counts.values[starts[0] : starts[-1]] / counts.totals[rows.start : rows.stop][row_of_cell]
        entropy = np.bincount(row_of_cell, -shares * np.log(shares), len(rows))
        weights[rows.start : rows.stop] -= entropy / np.log(max(2, contexts))
    return weights.round(12)


class _WeightedBand(NamedTuple):
    """The cells that are kept of some rows."""

    row_ends: NDArray[np.intp]  # where each row's cells stop, among these
    columns: NDArray[np.int32]
    values: Floats


def _apply(
    formula: CellFormula,
    counts: SparseRows,
    row_terms: NDArray[np.float64],
    column_terms: NDArray[np.float64],
    threads: int,
) -> Matrix:
    """The matrix of the formula's values for the counts, with only its positive cells."""
    row_terms_32 = row_terms.astype(np.float32)
    column_terms_32 = column_terms.astype(np.float32)
    max_cells = len(counts.values)
    starts: NDArray[Any] = np.zeros(len(counts.starts), np.int32 if max_cells < 2**31 else np.int64)
    columns = np.empty(max_cells, np.int32)
    values = np.empty(max_cells, np.float32)

    def weigh_band(rows: range) -> _WeightedBand:
        edges = counts.starts[rows.start : rows.stop + 1]
        band_columns = counts.columns[edges[0] : edges[-1]]
        band_counts = counts.values[edges[0] : edges[-1]].astype(np.float32)
        terms = np.repeat(row_terms_32[rows.start : rows.stop], np.diff(edges)) + column_terms_32.take(band_columns)
        weighted = formula(band_counts, terms)
        kept = np.flatnonzero(weighted > _MIN_CELL)
        return _WeightedBand(np.searchsorted(kept, edges[1:] - edges[0]), band_columns.take(kept), weighted.take(kept))

    def append_band(rows: range, band: _WeightedBand) -> None:
        start = starts[rows.start]
        starts[rows.start + 1 : rows.stop + 1] = start + band.row_ends
        columns[start : starts[rows.stop]] = band.columns
        values[start : starts[rows.stop]] = band.values

    for_each(bands(counts.starts), weigh_band, append_band, threads)
    columns.resize(starts[-1], refcheck=False)  # in place, so that there is never a second copy
    values.resize(starts[-1], refcheck=False)
    return csr_array((values, columns, starts), shape=(len(row_terms), len(column_terms)))
