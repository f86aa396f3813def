"""Exact search for the nearest rows of a matrix, by matrix products."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wordvane._util.machine import usable_threads
from wordvane._util.thread_limits import thread_limit, within_quota
from wordvane.embeddings import compiled_search
from wordvane.embeddings.selection import LOWEST_SCORE, BestSoFar, Excluded, Neighbours, run_batches

Floats = NDArray[np.float32]
RowNumbers = NDArray[np.intp]
Metric = Literal["cosine", "dot"]
AnalogyMethod = Literal["3cosadd", "3cosmul"]
ScoreFunction = Callable[["Index", Floats], Floats]  # from candidates and queries to scores: (queries, candidates)

_MAX_SCORES = 1 << 21  # in a tile, so that they stay in the processor's cache
_MIN_TILE = 16_384  # candidates that a batch of queries is scored against at a time
_MIN_SCORES_FOR_THREADS = 1 << 24  # fewer would not repay starting threads and limiting those of BLAS
_MIN_BATCHES_FOR_EACH_THREAD = 2
_MAX_QUERIES_ONE_BY_ONE = 6  # BLAS copies the matrix for a product of matrices, and not for one with a vector
_MAX_QUERIES_UNTILED = 16
_MAX_SORTED_WHOLE = 200  # scores
_TINIEST_LENGTH = 1e-50  # below that of any float32 vector but one of zeros
_MIN_SQUARE = 1e-30  # squared lengths between these two are exact enough in float32
_MAX_SQUARE = 1e30
_EPSILON = 1e-6  # in 3CosMul's divisor, as in gensim


def is_finite(table: Floats) -> bool:
    """Return whether a table is free of NaN and infinity. It takes no memory in proportion to the table."""
    # A sum of squares takes one pass, and is finite only if all the numbers are. But huge ones overflow it too.
    is_contiguous = table.flags.c_contiguous and table.flags.aligned  # or else it would be copied
    if is_contiguous and table.dtype == np.float32 and math.isfinite(np.vdot(table, table)):
        return True
    return bool(np.isfinite([table.min(initial=0), table.max(initial=0)]).all())


def inverse_lengths(vectors: Floats) -> Floats:
    """Return 1 / length for each vector; and 0 for a vector of zeros, whose cosine with anything is therefore 0."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    inverses: Floats = np.divide(1, lengths, out=np.zeros(lengths.shape, lengths.dtype), where=lengths > 0)
    return inverses


def normalized(vectors: Floats) -> Floats:
    """Return the vectors, which lie along the last axis, scaled to length 1. A vector of zeros stays as it is."""
    return vectors * inverse_lengths(vectors)[..., None]


def normalized_exactly(vectors: Floats) -> Floats:
    """Do as `normalized` does, also for numbers so tiny or huge that float32 cannot hold their squares."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))
    unit_vectors = np.empty_like(vectors)
    np.divide(vectors, np.maximum(lengths, _TINIEST_LENGTH)[..., None], out=unit_vectors)
    return unit_vectors


def cosine(a: Floats, b: Floats) -> float:
    """Return the cosine of two vectors, or 0 if one is all zeros. Python's floats are quicker here than NumPy's."""
    a_squared = float(np.vdot(a, a))
    b_squared = float(np.vdot(b, b))
    if _MIN_SQUARE < a_squared < _MAX_SQUARE and _MIN_SQUARE < b_squared < _MAX_SQUARE:
        value = float(a.dot(b)) / math.sqrt(a_squared * b_squared)
    else:
        value = float(normalized_exactly(a).dot(normalized_exactly(b)))
    return value if -1 <= value <= 1 else math.copysign(1, value)


def top_rows(scores: NDArray[np.floating], k: int, threshold: float = LOWEST_SCORE) -> RowNumbers:
    """Return the positions of the `k` highest scores that reach the threshold, best first and ties in order.

    Those of -inf are always left out.
    """
    if len(scores) > max(k, _MAX_SORTED_WHOLE):
        # The kth best of a sample is a cutoff that few scores reach, which spares sorting the rest.
        stride = max(1, int((len(scores) / k) ** 0.5) // 4)
        sample = scores[::stride].copy()
        sample.partition(-k)
        threshold = max(threshold, sample[-k])
    [finalists] = (scores >= threshold).nonzero()
    return finalists[(-scores[finalists]).argsort(kind="stable")[:k]]


class Index:
    """Candidate vectors to search. They are not copied: for the cosine, the scores are scaled and not the vectors.

    Args:
        vectors: A row for each candidate.
        scales: 1 / length for each, if that is known already. Otherwise the first cosine computes them.
    """

    def __init__(self, vectors: Floats, scales: Floats | None = None) -> None:
        self.vectors = vectors
        self._find_scales: Callable[[], Floats] = partial(inverse_lengths, vectors)
        if scales is not None:
            self.scales = scales

    @cached_property
    def scales(self) -> Floats:
        """1 / length for each candidate, and 0 for a vector of zeros."""
        return self._find_scales()

    def scores(self, queries: Floats, metric: Metric = "cosine") -> Floats:
        """Return every candidate's cosine or dot product with each query: (queries, dim) -> (queries, candidates)."""
        return self.prepared_scores(normalized(queries) if metric == "cosine" else queries, metric)

    def prepared_scores(self, queries: Floats, metric: Metric) -> Floats:
        """Do as `scores` does, for queries that have length 1 already if it is the cosine. One may stand alone."""
        with within_quota():
            if queries.ndim == 2 and 1 < len(queries) <= _MAX_QUERIES_ONE_BY_ONE:
                scores: Floats = (queries[:, None] @ self.vectors.T)[:, 0]
            else:
                scores = queries @ self.vectors.T
        if metric == "cosine":
            scores *= self.scales
        return scores

    def analogy_scores(self, questions: Floats, method: AnalogyMethod) -> Floats:
        """Score every candidate x as the answer to "a is to b as c is to x": (questions, 3, dim) -> (questions, x).

        3CosAdd is cos(x, b - a + c), with each at length 1 (Mikolov, Yih and Zweig 2013).
        3CosMul is s(x, b) · s(x, c) / (s(x, a) + ε), where s = (1 + cos) / 2 (Levy and Goldberg 2014).
        """
        words = normalized(questions)
        if method == "3cosadd":
            return self.scores(words[:, 1] - words[:, 0] + words[:, 2])

        # With 2s in place of s, the formula is 2s(x, b) · 2s(x, c) / (2 · 2s(x, a) + 4ε), which takes fewer passes.
        nearness = self.prepared_scores(words.reshape(-1, words.shape[2]), "cosine")
        nearness += 1
        np.abs(nearness, out=nearness)  # rounding can leave a cosine just below -1
        divisors = 2 * nearness[0::3]
        divisors += 4 * _EPSILON
        scores: Floats = nearness[1::3] * nearness[2::3]
        scores /= divisors
        return scores

    def part(self, start: int, stop: int) -> "Index":
        """Return the index of the candidates from `start` to `stop`, which shares this one's memory."""
        if start == 0 and stop >= len(self.vectors):
            return self
        part = Index(self.vectors[start:stop])
        part._find_scales = lambda: self.scales[start:stop]
        return part

    def nearest(
        self,
        queries: Floats,
        k: int | None,
        *,
        metric: Metric = "cosine",
        excluded: Excluded | None = None,
        offsets: Floats | None = None,
        threshold: float | None = None,
        threads: int | None = 1,
    ) -> Neighbours:
        """Do as `search` does, for the cosine or the dot product. Large searches go through a compiled kernel.

        `threads` may be as a user gave it. None is all usable cores, which are counted only for a large search.
        """
        is_small = len(queries) * len(self.vectors) < _MAX_SCORES
        threads = 1 if threads is None and is_small else usable_threads(threads)
        if k is None or not compiled_search.is_quicker(self.vectors, len(queries), k, threads):
            score = partial(Index.scores, metric=metric)
            return self.search(
                score, queries, k, excluded=excluded, offsets=offsets, threshold=threshold, threads=threads
            )
        return compiled_search.search(
            self.vectors,
            normalized(queries) if metric == "cosine" else queries,
            k,
            scales=self.scales if metric == "cosine" else None,
            offsets=offsets,
            excluded=excluded,
            threshold=threshold,
            threads=threads,
        )

    def search(
        self,
        score: ScoreFunction,
        queries: Floats,
        k: int | None,
        *,
        excluded: Excluded | None = None,
        offsets: Floats | None = None,
        threshold: float | None = None,
        threads: int = 1,
    ) -> Neighbours:
        """Return the best candidates of each query.

        A batch of queries is scored against one tile of candidates at a time, so the matrix is read once for them all.

        Args:
            score: It scores a batch of queries against a part of this index.
            queries: One along the first axis for each search.
            k: How many candidates each query gets at most; None for all.
            excluded: The candidates that each query must not get. It may name rows beyond the last.
            offsets: A number for each candidate, which is added to its scores. -inf rules it out.
            threshold: The lowest score that counts.
            threads: How many share the batches of a large search. With one, BLAS uses its own threads as it likes.
        """
        candidates = max(1, len(self.vectors))
        lowest = LOWEST_SCORE if threshold is None else threshold
        k = None if k is None else min(k, candidates)
        if len(queries) == 1 or (len(queries) <= _MAX_QUERIES_UNTILED and len(queries) * candidates <= _MAX_SCORES):
            return _best_of_each(score(self, queries), k, excluded, offsets, lowest)

        tile_size = max(_MIN_TILE, 16 * (k or 1), _MAX_SCORES // max(1, len(queries)))
        tile_size = math.ceil(candidates / math.ceil(candidates / tile_size))  # so that the last is no sliver
        batch_size = max(1, _MAX_SCORES // tile_size)
        batches = [slice(start, start + batch_size) for start in range(0, len(queries), batch_size)]
        tiles = {
            first_row: self.part(first_row, first_row + tile_size) for first_row in range(0, candidates, tile_size)
        }

        def search_batch(batch: slice) -> Neighbours:
            best = BestSoFar(len(queries[batch]), k, lowest)
            excluded_cells = None if excluded is None else excluded.cells(batch)
            for first_row, tile in tiles.items():
                scores = score(tile, queries[batch])
                if offsets is not None:
                    scores += offsets[first_row : first_row + tile_size]
                if excluded_cells is not None:
                    numbers, rows = excluded_cells
                    is_here = (first_row <= rows) & (rows < first_row + len(tile.vectors))
                    scores[numbers[is_here], rows[is_here] - first_row] = -np.inf
                best.add(scores, first_row)
            return best.result()

        with _sharing_batches(threads, len(batches), len(queries) * candidates) as own_threads:
            return run_batches(search_batch, batches, own_threads, is_limited=k is not None)

    def pairs_above(self, threshold: float, threads: int) -> Neighbours:
        """Return for each candidate the later ones whose cosine with it reaches the threshold."""
        candidates = len(self.vectors)
        batch_size = max(1, _MAX_SCORES // _MIN_TILE)

        def search_batch(batch: slice) -> Neighbours:
            queries = self.vectors[batch]
            itself_and_earlier = Excluded.from_lists([range(number + 1) for number in range(len(queries))])
            rest = self.part(batch.start, candidates)
            found = rest.search(Index.scores, queries, None, excluded=itself_and_earlier, threshold=threshold)
            return found._replace(rows=batch.start + found.rows)

        batches = [slice(start, start + batch_size) for start in range(0, candidates, batch_size)]
        with _sharing_batches(threads, len(batches), candidates**2 // 2) as own_threads:
            return run_batches(search_batch, batches, own_threads, is_limited=False)


def best_of(
    scores: Floats, k: int | None, excluded: Sequence[int] | RowNumbers, offsets: Floats | None, threshold: float
) -> tuple[RowNumbers, Floats]:
    """Return one query's best rows and their scores, as `Index.search` defines them. `scores` is changed."""
    if offsets is not None:
        scores += offsets
    scores.put(excluded, -np.inf)
    rows = top_rows(scores, k or len(scores), threshold)
    return rows, scores[rows]


def _best_of_each(
    all_scores: Floats, k: int | None, excluded: Excluded | None, offsets: Floats | None, threshold: float
) -> Neighbours:
    """Apply `best_of` to the scores of a few queries, of shape (queries, candidates)."""
    starts = [0]
    all_rows = [np.empty(0, np.intp)]
    best_scores = [np.empty(0, np.float32)]
    for query, query_scores in enumerate(all_scores):
        own_excluded = np.empty(0, np.intp)
        if excluded is not None:
            own_excluded = excluded.rows[excluded.starts[query] : excluded.starts[query + 1]]
            own_excluded = own_excluded[own_excluded < len(query_scores)]
        rows, scores = best_of(query_scores, k, own_excluded, offsets, threshold)
        starts.append(starts[-1] + len(rows))
        all_rows.append(rows)
        best_scores.append(scores)
    return Neighbours(np.array(starts), np.concatenate(all_rows), np.concatenate(best_scores))


@contextmanager
def _sharing_batches(threads: int, batches: int, scores: int) -> Iterator[int]:
    """Provide the number of threads on which to run a search's batches through NumPy.

    BLAS's threads would share only the products. So if each of ours can have batches, BLAS keeps to the calling thread.
    """
    if threads == 1 or batches < _MIN_BATCHES_FOR_EACH_THREAD * threads or scores < _MIN_SCORES_FOR_THREADS:
        yield 1
        return
    with thread_limit(1):
        yield threads
