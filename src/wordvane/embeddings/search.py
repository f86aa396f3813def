"""Exact search for the nearest rows of a matrix, by matrix products."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wordvane._util.thread_limits import within_quota

Floats = NDArray[np.float32]
RowNumbers = NDArray[np.intp]
Metric = Literal["cosine", "dot"]
AnalogyMethod = Literal["3cosadd", "3cosmul"]
ScoreFunction = Callable[["Index", Floats], Floats]  # from candidates and queries to scores: (queries, candidates)

_MAX_SCORES = 1 << 22  # that are held at a time
_MIN_TILE = 4_096  # candidates that a batch of queries is scored against at a time
_EPSILON = 1e-6  # in 3CosMul's divisor, as in gensim


def is_finite(table: Floats) -> bool:
    """Return whether a table is free of NaN and infinity. It takes no memory in proportion to the table."""
    return bool(np.isfinite([table.min(initial=0), table.max(initial=0)]).all())


def _inverse_lengths(vectors: Floats) -> Floats:
    """Return 1 / length for each vector; and 0 for a vector of zeros, whose cosine with anything is therefore 0."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    inverses: Floats = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return inverses


def normalized(vectors: Floats) -> Floats:
    """Return the vectors, which lie along the last axis, scaled to length 1. A vector of zeros stays as it is."""
    return vectors * _inverse_lengths(vectors)[..., None]


def top_rows(scores: NDArray[np.floating], k: int) -> RowNumbers:
    """Return the positions of the `k` highest scores, best first and ties in order. Those of -inf are left out."""
    if k == 1:
        best: RowNumbers = np.array([scores.argmax()] if len(scores) else [], np.intp)
    else:
        # The kth best of a sample is a threshold that few scores reach, which spares sorting the rest.
        stride = max(1, int((len(scores) / k) ** 0.5) // 4)
        sample = scores[::stride]
        threshold = np.partition(sample, -k)[-k] if len(sample) > k else -np.inf
        best = np.flatnonzero(scores >= threshold)
        best = best[np.argsort(-scores[best], kind="stable")[:k]]
    return best[scores[best] > -np.inf]


class _RunningTopK:
    """The k best candidates so far for each of a batch of queries, best first and ties in order.

    Attributes:
        rows: The candidates, of shape (queries, k).
        scores: Their scores, with -inf where a query has fewer than k.
    """

    def __init__(self, scores: Floats, k: int) -> None:
        """Start from the first tile's scores, of shape (queries, candidates)."""
        self.rows = np.zeros((len(scores), k), np.intp)
        self.scores = np.full((len(scores), k), -np.inf, np.float32)
        for query, query_scores in enumerate(scores):
            rows = top_rows(query_scores, k)
            self.rows[query, : len(rows)] = rows
            self.scores[query, : len(rows)] = query_scores[rows]
        self._pending: list[tuple[RowNumbers, RowNumbers, Floats]] = []  # queries, rows and scores that await a merge

    def add(self, scores: Floats, first_row: int) -> None:
        """Take the scores of another tile. Few of them beat their query's kth best, and only those are ever sorted."""
        cells = np.flatnonzero(scores > self.scores[:, -1:])
        queries, columns = np.divmod(cells, scores.shape[1])
        self._pending.append((queries, first_row + columns, scores[queries, columns]))
        if sum(len(pending_queries) for pending_queries, _, _ in self._pending) > self.rows.size // 2:
            self.merge()

    def merge(self) -> None:
        """Bring `rows` and `scores` up to date with all that was added."""
        query_count, k = self.rows.shape
        current = (np.repeat(np.arange(query_count), k), self.rows.ravel(), self.scores.ravel())
        queries, rows, scores = map(np.concatenate, zip(current, *self._pending, strict=True))
        order = np.lexsort((-scores, queries))  # by query, and then by falling score
        query_starts = np.searchsorted(queries[order], np.arange(query_count))
        best = order[query_starts[:, None] + np.arange(k)]
        self.rows = rows[best]
        self.scores = scores[best]
        self._pending = []


class Index:
    """Candidate vectors to search. They are not copied: for the cosine, the scores are scaled and not the vectors."""

    def __init__(self, vectors: Floats) -> None:
        self.vectors = vectors

    @cached_property
    def _scales(self) -> Floats:
        return _inverse_lengths(self.vectors)

    @within_quota()
    def scores(self, queries: Floats, metric: Metric = "cosine") -> Floats:
        """Return every candidate's cosine or dot product with each query: (queries, dim) -> (queries, candidates)."""
        if metric == "dot":
            return queries @ self.vectors.T
        scores = normalized(queries) @ self.vectors.T
        scores *= self._scales
        return scores

    def analogy_scores(self, questions: Floats, method: AnalogyMethod) -> Floats:
        """Score every candidate x as the answer to "a is to b as c is to x": (questions, 3, dim) -> (questions, x).

        3CosAdd is cos(x, b - a + c), with each at length 1 (Mikolov, Yih and Zweig 2013).
        3CosMul is s(x, b) · s(x, c) / (s(x, a) + ε), where s = (1 + cos) / 2 (Levy and Goldberg 2014).
        """
        a, b, c = np.moveaxis(normalized(questions), 1, 0)
        if method == "3cosadd":
            return self.scores(b - a + c)
        near_a, near_b, near_c = (np.maximum(1 + self.scores(word), 0) / 2 for word in (a, b, c))
        scores: Floats = np.divide(near_b * near_c, near_a + _EPSILON, dtype=np.float32)
        return scores

    def part(self, start: int, stop: int) -> "Index":
        """Return the index of the candidates from `start` to `stop`, which shares this one's memory."""
        part = Index(self.vectors[start:stop])
        part._scales = self._scales[start:stop]
        return part

    def top_k(
        self, score: ScoreFunction, queries: Floats, excluded: Sequence[Sequence[int]], k: int
    ) -> Iterator[tuple[RowNumbers, Floats]]:
        """Yield for each query its `k` best candidates, other than those that `excluded` lists for it, and the scores.

        A batch of queries is scored against one tile of candidates at a time, so the matrix is read once for them all.
        """
        candidates = max(1, len(self.vectors))
        max_excluded = max(map(len, excluded), default=0)
        k_before_exclusion = min(candidates, k + max_excluded)
        tile_size = max(_MIN_TILE, 16 * k_before_exclusion, _MAX_SCORES // max(1, len(queries)))
        tile_size = min(tile_size, candidates)
        batch_size = max(1, _MAX_SCORES // tile_size)

        for start in range(0, len(queries), batch_size):
            span = slice(start, start + batch_size)
            batch = queries[span]
            top = _RunningTopK(score(self.part(0, tile_size), batch), k_before_exclusion)
            for first_row in range(tile_size, candidates, tile_size):
                top.add(score(self.part(first_row, first_row + tile_size), batch), first_row)
            if tile_size < candidates:
                top.merge()
            for rows, scores, excluded_rows in zip(top.rows, top.scores, excluded[span], strict=True):
                is_allowed = (scores > -np.inf) & ~np.isin(rows, excluded_rows)
                chosen = np.flatnonzero(is_allowed)[:k]
                yield rows[chosen], scores[chosen]
