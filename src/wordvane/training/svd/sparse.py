"""Working on a sparse matrix in bands of rows, so that threads can share it and no temporary array is large."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane._util.parallel import for_each
from wordvane.embeddings.search import Floats
from wordvane.kernels.sparse import multiply_rows
from wordvane.kernels.tiles import WIDTH, aligned_zeros
from wordvane.training.core import padded

Matrix: TypeAlias = "csr_array[np.float32]"

_BAND_CELLS = 1 << 18
_BAND_WORK = 1 << 28  # multiply-adds in one call of the kernel
_MIN_BANDS = 16  # in a product. It does not follow the threads, since a band's panels decide the order of its sums
_MIN_PANEL = 512  # columns whose dense rows share the cache


def bands(starts: NDArray[Any], cells: int = _BAND_CELLS) -> list[range]:
    """The rows of a CSR matrix, in runs of about so many cells. `starts` is where each row's cells start."""
    edges = np.unique(np.searchsorted(starts, np.arange(cells, starts[-1], cells))).tolist()
    return [range(first, stop) for first, stop in pairwise([0, *edges, len(starts) - 1]) if first < stop]


def squared_row_lengths(matrix: Matrix) -> NDArray[np.float64]:
    """The sum of the squares of each row's cells."""
    squares = np.zeros(matrix.shape[0])
    for rows in bands(matrix.indptr):
        starts = matrix.indptr[rows.start : rows.stop + 1]
        filled = np.flatnonzero(np.diff(starts))  # reduceat would give an empty row the next one's first cell
        cell_squares = np.square(matrix.data[starts[0] : starts[-1]], dtype=float)
        squares[rows.start + filled] = np.add.reduceat(cell_squares, starts[filled] - starts[0])
    return squares


def multiply(matrix: Matrix, dense: Floats, threads: int) -> Floats:
    """matrix @ dense, by our kernel. The result does not depend on the number of threads."""
    width = dense.shape[1]
    padded_dense = aligned_zeros(matrix.shape[1], padded.stride_for(width))
    padded_dense[:, :width] = dense
    product = aligned_zeros(matrix.shape[0], padded.stride_for(width))

    def multiply_band(rows: range) -> None:
        starts = matrix.indptr[rows.start : rows.stop + 1]
        cells = max(1, int(starts[-1] - starts[0]))
        panel = max(_MIN_PANEL, WIDTH * len(dense) * len(rows) // cells)  # so that a row has WIDTH cells in each
        cursors = starts[:-1].copy()
        band = product[rows.start : rows.stop]
        multiply_rows(band, cursors, starts[1:], matrix.indices, matrix.data, padded_dense, panel)

    multiply_band(range(0))  # compiles the kernel, or loads it, on the caller's thread
    band_cells = max(1, min(_BAND_WORK // width, matrix.nnz // _MIN_BANDS))
    for_each(bands(matrix.indptr, band_cells), multiply_band, lambda *_: None, threads)
    return product[:, :width]
