"""Exact nearest rows, by matrix products."""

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

_CELLS, _LEAST_TILE = 1 << 22, 4_096  # scores held at a time; candidates that a batch of queries meets at a time
_EPSILON = 1e-6  # in 3CosMul's divisor, as in gensim


def is_finite(table: Floats) -> bool:
    return bool(np.isfinite([table.min(initial=0), table.max(initial=0)]).all())


def _inverse_lengths(vectors: Floats) -> Floats:
    """0 for a zero vector, whose cosine with anything is therefore 0."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    inverse: Floats = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return inverse


def normalized(vectors: Floats) -> Floats:
    return vectors * _inverse_lengths(vectors)[..., None]


def top_rows(scores: NDArray[np.floating], k: int) -> RowNumbers:
    """Where the k highest scores are, best first and ties in order, leaving out -inf."""
    if k == 1:
        best: RowNumbers = np.array([scores.argmax()] if len(scores) else [], np.intp)
    else:
        # The kth best of a sample is a floor that few scores reach, which spares sorting the rest.
        sample = scores[:: max(1, int((len(scores) / k) ** 0.5) // 4)]
        floor = np.partition(sample, -k)[-k] if len(sample) > k else -np.inf
        best = np.flatnonzero(scores >= floor)
        best = best[np.argsort(-scores[best], kind="stable")[:k]]
    return best[scores[best] > -np.inf]


class _Leaders:
    """For each query, the best candidates so far, best first and ties in order."""

    def __init__(self, scores: Floats, size: int) -> None:
        self.rows, self.scores = np.zeros((len(scores), size), np.intp), np.full((len(scores), size), -np.inf, "f4")
        for query, found in enumerate(scores):
            rows = top_rows(found, size)
            self.rows[query, : len(rows)], self.scores[query, : len(rows)] = rows, found[rows]
        self._waiting: list[tuple[RowNumbers, RowNumbers, Floats]] = []

    def meet(self, scores: Floats, first_row: int) -> None:
        """Few scores beat a query's last leader, and only those are sorted."""
        cells = np.flatnonzero(scores > self.scores[:, -1:])
        queries, columns = np.divmod(cells, scores.shape[1])
        self._waiting.append((queries, first_row + columns, scores[queries, columns]))
        if sum(len(waiting[0]) for waiting in self._waiting) > self.rows.size // 2:
            self.settle()

    def settle(self) -> None:
        count, size = self.rows.shape
        leaders = np.repeat(np.arange(count), size), self.rows.ravel(), self.scores.ravel()
        queries, rows, scores = map(np.concatenate, zip(leaders, *self._waiting, strict=True))
        order = np.lexsort((-scores, queries))
        best = order[np.searchsorted(queries[order], np.arange(count))[:, None] + np.arange(size)]
        self.rows, self.scores, self._waiting = rows[best], scores[best], []


class Index:
    """Candidate vectors to search."""

    def __init__(self, vectors: Floats) -> None:
        self.vectors = vectors

    @cached_property
    def _scales(self) -> Floats:
        return _inverse_lengths(self.vectors)

    @within_quota()
    def scores(self, queries: Floats, metric: Metric = "cosine") -> Floats:
        """(queries, dim) -> (queries, candidates)."""
        if metric == "dot":
            return queries @ self.vectors.T
        scores = normalized(queries) @ self.vectors.T
        scores *= self._scales
        return scores

    def analogy_scores(self, questions: Floats, method: AnalogyMethod) -> Floats:
        """(questions, 3, dim) -> (questions, candidates), for "a is to b as c is to what?"."""
        a, b, c = np.moveaxis(normalized(questions), 1, 0)
        if method == "3cosadd":
            return self.scores(b - a + c)
        near_a, near_b, near_c = (
            np.maximum(1 + self.scores(word), 0) / 2 for word in (a, b, c)
        )  # Levy and Goldberg 2014
        scores: Floats = np.divide(near_b * near_c, near_a + _EPSILON, dtype=np.float32)
        return scores

    def part(self, start: int, stop: int) -> "Index":
        part = Index(self.vectors[start:stop])
        part._scales = self._scales[start:stop]
        return part

    def best(
        self, score: Callable[["Index", Floats], Floats], queries: Floats, excluded: Sequence[Sequence[int]], k: int
    ) -> Iterator[tuple[RowNumbers, Floats]]:
        """For each query, its k best candidates but for the excluded ones, and their scores.

        Many queries meet a tile of candidates at a time, so the matrix is read once for all of them.
        """
        candidates = max(1, len(self.vectors))
        size = min(candidates, k + max(map(len, excluded), default=0))
        tile = min(candidates, max(_LEAST_TILE, 16 * size, _CELLS // max(1, len(queries))))
        batch = max(1, _CELLS // tile)
        for start in range(0, len(queries), batch):
            some = queries[start : start + batch]
            leaders = _Leaders(score(self.part(0, tile), some), size)
            for first in range(tile, candidates, tile):
                leaders.meet(score(self.part(first, first + tile), some), first)
            if tile < candidates:
                leaders.settle()
            for rows, scores, skipped in zip(
                leaders.rows, leaders.scores, excluded[start : start + batch], strict=True
            ):
                kept = np.flatnonzero((scores > -np.inf) & ~np.isin(rows, skipped))[:k]
                yield rows[kept], scores[kept]
