"""Counting a corpus's co-occurrences on threads, within a memory budget.

The corpus is cut into chunks that fit the budget, and the matrix into bands of rows. A chunk is indexed by word, so
that a thread can count one band from it alone. If the corpus is a single chunk, that band is then complete. Otherwise
the partial counts of each chunk and band are stored, and a band is the sum of its partial counts.

Counts are fixed-point integers until the end, so their sums do not depend on the order of addition.
"""

from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import SpillingArray
from wordvane._util.limits import Weights
from wordvane._util.parallel import for_each
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import release_pages
from wordvane.corpus.windows import keep_thresholds
from wordvane.errors import InputError
from wordvane.kernels import counting as kernels
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress

Result = TypeVar("Result")
Cells = NDArray[Any]  # records of `kernels.CELL`, by ascending key

_FIXED_POINT_ONE = 720_720 << 8  # stands for a count of 1; every distance up to 16 divides it

# A band holds about this much at most, unless it is a single row. A pair is a token and one of its neighbours.
_BAND_CELLS = 1 << 19
_BAND_PAIRS = 1 << 24
_MAX_BANDS_FOR_PAIRS = 256  # a corpus with more pairs than so many bands hold gets larger bands

# These keep each call of a kernel short, as Ctrl-C has to wait for it.
_MAX_CHUNK_TOKENS = 1 << 26
_MAX_CHUNK_PAIRS = 1 << 32

_INDEX_BYTES_PER_TOKEN = 8
_INDEX_SHARE = 0.6  # of the budget, at most, goes to the chunk's index
_BUFFER_BYTES_PER_CELL = 80  # that a thread takes for each cell of its band


class Band(NamedTuple):
    """The cells of some consecutive rows, sorted by row and column."""

    rows: range
    keys: NDArray[np.int64]  # row << 32 | column
    values: NDArray[np.float64]


def _fixed_point_weights(window: int, weights: Weights) -> NDArray[np.int64]:
    """Return what a neighbour adds to its cell, for each distance from 0 to `window`."""
    distances = np.arange(1, window + 1)
    by_distance = {
        "flat": np.ones(window),
        "distance": 1 / distances,
        "linear": (window + 1 - distances) / window,
    }[weights]
    return np.array([0, *np.round(by_distance * _FIXED_POINT_ONE)], np.int64)


def empty_matrix_error(corpus: Corpus) -> InputError:
    """Return the error for a matrix that has turned out empty."""
    return InputError(
        f"The matrix has no cells: no two words share a {corpus.summary.unit} once rare and subsampled "
        "words are gone. Put a sentence or more on each line, widen `unit`, or lower `min_count`."
    )


class CooccurrenceCounter:
    """Counts the co-occurrences of a corpus's first words.

    Args:
        corpus: The text.
        keep_probabilities: For each word that is counted, the chance that a token of it survives subsampling. Other
            words, and tokens that do not survive, are removed before the windows are laid.
        window: How far apart a pair may be.
        weights: What a pair counts at each distance.
        triangle: Count only the lower triangle of the symmetric matrix, with its diagonal.
        memory: The budget, in bytes.
        threads: The most to use.
        seed: That of the subsampling.

    Attributes:
        max_cells: An upper bound on the number of cells.
        spare_bytes: The bytes of the budget that are left for the caller's result.
    """

    def __init__(
        self,
        corpus: Corpus,
        keep_probabilities: NDArray[np.float64],
        window: int,
        weights: Weights,
        *,
        triangle: bool = False,
        memory: int,
        threads: int,
        seed: int = 0,
    ) -> None:
        words = len(keep_probabilities)
        self._corpus = corpus
        self._words = words
        self._keep_thresholds = keep_thresholds(keep_probabilities)
        self._window = window
        self._weights = _fixed_point_weights(window, weights)
        self._triangle = triangle
        self._seed = seed

        # A row has no more cells than it has pairs, or columns.
        row_pairs = 2 * window * corpus.counts[:words]
        row_columns = np.arange(1, words + 1) if triangle else words
        self._max_row_cells = np.minimum(row_pairs, row_columns)
        self.max_cells = int(self._max_row_cells.sum())

        # Bands depend on neither the budget nor the threads, so no result does. A row's load is the share of a band
        # that it fills, with its cells or with its pairs.
        band_cells = max(_BAND_CELLS, 2 * words)
        kept_pairs = row_pairs * keep_probabilities
        band_pairs = max(_BAND_PAIRS, float(kept_pairs.sum()) / _MAX_BANDS_FOR_PAIRS)
        loads = np.maximum(self._max_row_cells / band_cells, kept_pairs / band_pairs)
        cumulative_loads = np.cumsum(loads)
        boundaries = np.flatnonzero(np.diff(np.floor(cumulative_loads))) + 1
        self._bands = [range(start, stop) for start, stop in pairwise([0, *boundaries.tolist(), words])]
        self._share_done_after_row = cumulative_loads / loads.sum()

        # The threads' buffers take up to a quarter of the budget, but two threads are always allowed.
        buffer_bytes = _BUFFER_BYTES_PER_CELL * band_cells
        self._threads = min(threads, max(2, memory // (4 * buffer_bytes)))
        affordable_tokens = int(_INDEX_SHARE * memory / _INDEX_BYTES_PER_TOKEN)
        self._chunk_size = min(len(corpus.ids), affordable_tokens, _MAX_CHUNK_TOKENS, _MAX_CHUNK_PAIRS // window)
        self._is_one_chunk = self._chunk_size == len(corpus.ids)
        self.spare_bytes = float(memory - _INDEX_BYTES_PER_TOKEN * self._chunk_size - self._threads * buffer_bytes)
        if not self._is_one_chunk:
            self.spare_bytes /= 2  # the other half holds the partial counts

    def count(
        self, process: Callable[[Band], Result], consume: Callable[[Result], object], progress: OnProgress
    ) -> None:
        """Count the matrix, and pass it on band by band.

        Args:
            process: It is called with each band, on any thread.
            consume: It is called with each result of `process`, in the order of the rows and on this thread.
            progress: It is called on this thread.

        Raises:
            InputError: If the matrix has no cells.
        """
        has_cells = False

        def process_cells(rows: range, cells: Cells) -> Result:
            nonlocal has_cells
            if len(cells):
                has_cells = True
            return process(Band(rows, np.ascontiguousarray(cells["key"]), cells["amount"] / _FIXED_POINT_ONE))

        if self._is_one_chunk:
            self._count_chunks(process_cells, consume, progress)
        else:
            self._count_and_merge(process_cells, consume, progress)
        if not has_cells:
            raise empty_matrix_error(self._corpus)

    def _count_chunks(
        self, process: Callable[[range, Cells], Result], consume: Callable[[Result], object], progress: OnProgress
    ) -> None:
        """Count each band of each chunk, and pass on its rows and cells as `count` does."""
        ids = self._corpus.ids
        tokens = len(self._corpus)
        chunk = kernels.allocate_chunk(self._chunk_size, self._words, self._window)
        start, stop = 0, 0  # of the chunk that is being counted

        def count_band(rows: range) -> Cells:
            cells = np.empty(self._max_row_cells[rows.start : rows.stop].sum(), kernels.CELL)
            scratch = kernels.allocate_row(self._words)
            size = kernels.count_rows(cells, rows.start, rows.stop, chunk, self._weights, self._triangle, scratch)
            return cells[:size]

        def consume_and_report(rows: range, result: Result) -> None:
            consume(result)
            position = start + (stop - start) * self._share_done_after_row[rows.stop - 1]
            progress(Progress("counting", round(tokens * position / len(ids)), tokens))

        progress(Progress("counting", 0, tokens))
        # Empty calls compile the kernels on this thread, where Ctrl-C reaches them.
        with when_compiling(lambda: progress(Progress("compiling"))):
            kernels.fill_chunk(chunk, ids, 0, 0, self._keep_thresholds, self._seed)
            count_band(range(0))
        for start in range(0, len(ids), self._chunk_size):
            stop = min(len(ids), start + self._chunk_size)
            kernels.fill_chunk(chunk, ids, start, stop, self._keep_thresholds, self._seed)
            release_pages(ids)
            for_each(self._bands, lambda rows: process(rows, count_band(rows)), consume_and_report, self._threads)

    def _count_and_merge(
        self, process: Callable[[range, Cells], Result], consume: Callable[[Result], object], progress: OnProgress
    ) -> None:
        """Store the partial counts of every chunk, and then pass on the sum of each band as `count` does."""
        chunks = len(range(0, len(self._corpus.ids), self._chunk_size))
        bands = len(self._bands)
        offsets = [0]  # the partial counts of chunk c and band b start at offsets[c * bands + b]
        with closing(SpillingArray(kernels.CELL, chunks * self.max_cells, self.spare_bytes)) as partial_counts:

            def store(cells: Cells) -> None:
                partial_counts.append(cells)
                offsets.append(len(partial_counts))

            def sum_chunks(band: int, start: int, stop: int) -> Cells:
                """Add up a band over the chunks start:stop, by halves, so that a cell is copied log(chunks) times."""
                if stop - start == 1:
                    index = start * bands + band
                    return partial_counts[offsets[index] : offsets[index + 1]]
                middle = (start + stop) // 2
                left = sum_chunks(band, start, middle)
                right = sum_chunks(band, middle, stop)
                merged = np.empty(len(left) + len(right), kernels.CELL)
                size = kernels.merge_cells(merged, left, right)
                return merged[:size]

            def process_band(band: int) -> Result:
                return process(self._bands[band], sum_chunks(band, 0, chunks))

            def consume_and_report(band: int, result: Result) -> None:
                consume(result)
                progress(Progress("merging", band + 1, bands, unit="bands"))

            self._count_chunks(lambda _, cells: cells, store, progress)
            with when_compiling(lambda: progress(Progress("compiling"))):
                empty = np.empty(0, kernels.CELL)
                kernels.merge_cells(empty, empty, empty)
            for_each(range(bands), process_band, consume_and_report, self._threads)
