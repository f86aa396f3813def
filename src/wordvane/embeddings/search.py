"""Exact nearest rows, by matrix products."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]
Metric = Literal["cosine", "dot"]
AnalogyMethod = Literal["3cosadd", "3cosmul"]

_CELLS = 1 << 24  # scores held at a time
_EPSILON = 1e-6  # in 3CosMul's divisor, as in gensim


def _inverse_lengths(vectors: Floats) -> Floats:
    """0 for a zero vector, whose cosine with anything is therefore 0."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    inverse: Floats = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return inverse


def unit(vectors: Floats) -> Floats:
    return vectors * _inverse_lengths(vectors)[..., None]


def top_rows(scores: NDArray[np.floating], k: int) -> Rows:
    """Where the k highest scores are, best first and ties in order, leaving out -inf."""
    if k == 1:
        best: Rows = np.array([scores.argmax()] if len(scores) else [], np.intp)
    else:
        # The kth best of a sample is a floor that few scores reach, which spares sorting the rest.
        sample = scores[:: max(1, int((len(scores) / k) ** 0.5) // 4)]
        floor = np.partition(sample, -k)[-k] if len(sample) > k else -np.inf
        best = np.flatnonzero(scores >= floor)
        best = best[np.argsort(-scores[best], kind="stable")[:k]]
    return best[scores[best] > -np.inf]


class Index:
    """Candidate vectors to search."""

    def __init__(self, vectors: Floats) -> None:
        self.vectors = vectors

    @cached_property
    def _scales(self) -> Floats:
        return _inverse_lengths(self.vectors)

    def scores(self, queries: Floats, metric: Metric = "cosine") -> Floats:
        """(queries, dim) -> (queries, candidates)."""
        if metric == "dot":
            return queries @ self.vectors.T
        scores = unit(queries) @ self.vectors.T
        scores *= self._scales
        return scores

    def analogy_scores(self, questions: Floats, method: AnalogyMethod) -> Floats:
        """(questions, 3, dim) -> (questions, candidates), for "a is to b as c is to what?"."""
        a, b, c = np.moveaxis(unit(questions), 1, 0)
        if method == "3cosadd":
            return self.scores(b - a + c)
        near_a, near_b, near_c = (
            np.maximum(1 + self.scores(word), 0) / 2 for word in (a, b, c)
        )  # Levy and Goldberg 2014
        scores: Floats = np.divide(near_b * near_c, near_a + _EPSILON, dtype=np.float32)
        return scores

    def best(
        self, score: Callable[[Floats], Floats], queries: Floats, excluded: Sequence[Sequence[int]], k: int
    ) -> Iterator[tuple[Rows, Floats]]:
        """For each query, its k best candidates but for the excluded ones, and their scores."""
        batch = max(1, _CELLS // max(1, len(self.vectors)))
        for start in range(0, len(queries), batch):
            for scores, skipped in zip(
                score(queries[start : start + batch]), excluded[start : start + batch], strict=True
            ):
                scores[list(skipped)] = -np.inf
                rows = top_rows(scores, k)
                yield rows, scores[rows]
