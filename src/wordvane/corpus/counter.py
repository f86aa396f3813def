"""Counts a corpus's co-occurrences on threads, within a memory budget.

The corpus is taken in chunks that fit the budget, and the matrix in bands of rows. With one chunk, a band is finished
at once. With more, each chunk's cells are stored, and a band is the sum of its pieces.
"""

from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import SpillingArray
from wordvane._util.parallel import for_each
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import release
from wordvane.corpus.windows import Weights, keep_thresholds
from wordvane.errors import InputError
from wordvane.kernels import counting as kernels
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress

Result = TypeVar("Result")

_ONE = 720_720 << 8  # the amount that stands for a count of 1; every distance up to 16 divides it
_BAND_CELLS, _BAND_STEPS = 1 << 19, 1 << 24  # at most, and but for single rows
_CHUNK_TOKENS, _CHUNK_STEPS = 1 << 26, 1 << 32  # at most, so that no call delays Ctrl-C for long
_INDEX_BYTES, _INDEX_SHARE = 8, 0.6  # for a token; of the budget
_WORKING_BYTES = 80  # for each cell of a band, in a thread's buffers


class Band(NamedTuple):
    """The cells of some rows, in order."""

    rows: range
    keys: NDArray[np.int64]  # row << 32 | column
    values: NDArray[np.float64]


def _amounts(window: int, weights: Weights) -> NDArray[np.int64]:
    """By distance, from 0."""
    distances = np.arange(1, window + 1)
    shares = {"flat": distances**0, "distance": 1 / distances, "linear": (window + 1 - distances) / window}[weights]
    return np.array([0, *np.round(shares * _ONE)], np.int64)


def no_cells(corpus: Corpus) -> InputError:
    return InputError(
        f"The matrix has no cells: no two words share a {corpus.summary.unit} once rare and subsampled "
        "words are gone. Put a sentence or more on each line, widen --unit, or lower --min-count."
    )


class Counter:
    """For the corpus's first len(keep) words, each kept with its chance. The rest go before windows are laid.

    Attributes:
        most_cells: A bound on the number of cells.
        spare: The bytes of the budget that are left for the result.
    """

    def __init__(
        self,
        corpus: Corpus,
        keep: NDArray[np.float64],
        window: int,
        weights: Weights,
        *,
        triangle: bool = False,
        memory: int,
        threads: int,
        seed: int = 0,
    ) -> None:
        self._corpus, self._keep, self._seed = corpus, keep_thresholds(keep), seed
        self._amounts, self._triangle, words = _amounts(window, weights), triangle, len(keep)

        # Bands depend on neither the budget nor the threads, so no result does.
        steps = 2 * window * corpus.counts[:words]
        self._bounds = np.minimum(steps, np.arange(1, words + 1) if triangle else words)
        band_cells = max(_BAND_CELLS, 2 * words)
        loads = np.maximum(
            self._bounds / band_cells, steps * keep / max(_BAND_STEPS, float((steps * keep).sum()) / 256)
        )
        edges = np.flatnonzero(np.diff(np.floor(np.cumsum(loads)))) + 1
        self._bands = [range(*ends) for ends in pairwise([0, *edges.tolist(), words])]
        self._done = np.cumsum(loads) / loads.sum()
        self.most_cells = int(self._bounds.sum())

        self._threads = min(threads, max(2, memory // (4 * _WORKING_BYTES * band_cells)))
        affordable = int(_INDEX_SHARE * memory / _INDEX_BYTES)
        self._span = min(len(corpus.ids), affordable, _CHUNK_TOKENS, _CHUNK_STEPS // window)
        self.spare = float(memory - _INDEX_BYTES * self._span - self._threads * _WORKING_BYTES * band_cells)
        if self._span < len(corpus.ids):
            self.spare /= 2  # the other half holds the pieces

    def count(self, finish: Callable[[Band], Result], take: Callable[[Result], object], progress: OnProgress) -> None:
        """Call `finish` on each band, from any thread, and `take` on the results, in order and from this one."""
        found = 0

        def finished(rows: range, cells: NDArray[Any]) -> Result:
            nonlocal found
            found = found or len(cells)
            return finish(Band(rows, np.ascontiguousarray(cells["key"]), cells["amount"] / _ONE))

        if self._span == len(self._corpus.ids):
            self._count_chunks(finished, take, progress)
        else:
            self._count_and_merge(finished, take, progress)
        if not found:
            raise no_cells(self._corpus)

    def _room_for(self, rows: range) -> NDArray[Any]:
        return np.empty(self._bounds[rows.start : rows.stop].sum(), kernels.CELL)

    def _count_chunks(
        self, finish: Callable[[range, NDArray[Any]], Result], take: Callable[[Result], object], progress: OnProgress
    ) -> None:
        ids, tokens, words = self._corpus.ids, len(self._corpus), len(self._keep)
        chunk, start, stop = kernels.allocate_chunk(self._span, words, len(self._amounts) - 1), 0, 0

        def count(rows: range) -> NDArray[Any]:
            cells, row = self._room_for(rows), kernels.allocate_row(words)
            return cells[: kernels.count_rows(cells, rows.start, rows.stop, chunk, self._amounts, self._triangle, row)]

        def taken(rows: range, result: Result) -> None:
            take(result)
            position = start + (stop - start) * self._done[rows.stop - 1]
            progress(Progress("counting", round(tokens * position / len(ids)), tokens))

        progress(Progress("counting", 0, tokens))
        with when_compiling(lambda: progress(Progress("compiling"))):  # on this thread, where Ctrl-C reaches it
            kernels.fill_chunk(chunk, ids, 0, 0, self._keep, self._seed)
            count(range(0))
        for start in range(0, len(ids), self._span):
            stop = min(len(ids), start + self._span)
            kernels.fill_chunk(chunk, ids, start, stop, self._keep, self._seed)
            release(ids)
            for_each(self._bands, lambda rows: finish(rows, count(rows)), taken, self._threads)

    def _count_and_merge(
        self, finish: Callable[[range, NDArray[Any]], Result], take: Callable[[Result], object], progress: OnProgress
    ) -> None:
        chunks, ends = -(-len(self._corpus.ids) // self._span), [0]  # a piece for each chunk and band, in that order
        with closing(SpillingArray(kernels.CELL, chunks * self.most_cells, self.spare)) as pieces:

            def store(cells: NDArray[Any]) -> None:
                pieces.append(cells)
                ends.append(len(pieces))

            def total(band: int, first: int, last: int) -> NDArray[Any]:
                """By halves, so that a cell is copied log(chunks) times."""
                if last - first == 1:
                    piece = first * len(self._bands) + band
                    return pieces[ends[piece] : ends[piece + 1]]
                a, b = total(band, first, (first + last) // 2), total(band, (first + last) // 2, last)
                merged = np.empty(len(a) + len(b), kernels.CELL)
                return merged[: kernels.merge_cells(merged, a, b)]

            def taken(band: int, result: Result) -> None:
                take(result)
                progress(Progress("merging", band + 1, len(self._bands), unit="bands"))

            self._count_chunks(lambda _, cells: cells, store, progress)
            with when_compiling(lambda: progress(Progress("compiling"))):
                kernels.merge_cells(*[np.empty(0, kernels.CELL)] * 3)
            bands = range(len(self._bands))
            for_each(bands, lambda band: finish(self._bands[band], total(band, 0, chunks)), taken, self._threads)
