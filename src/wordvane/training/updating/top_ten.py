"""Estimating how many places an update's new words take in all words' lists of ten, from a sample of the lists."""

from collections.abc import Callable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import thread_pool
from wordvane.embeddings.search import Floats, Index, RowNumbers, top_rows
from wordvane.embeddings.selection import Excluded

_LIST_LENGTH = 10
_MAX_QUERIES = 1_200  # in the sample
_MIN_QUERIES = 200
_QUERIES_PER_TASK = 300  # fixed, so that the number of threads changes no sum
_MAX_SCORES = 4_000_000  # of queries with new words. Many new words are common in lists, so few lists will do
_PROBES = 100  # new words whose likeliest queries are looked for
_TOLERANCE = 0.1  # by which a share of the places may miss its target
_BISECTIONS = 6  # of the range in which `solve` looks


def mean_at_similar_counts(
    values: NDArray[np.floating], counts: NDArray[np.int64], other_counts: NDArray[np.int64]
) -> NDArray[np.float64]:
    """For each of `other_counts`, the mean value of the words that are about as common. `counts` are those words'."""
    _, bins = np.unique(np.floor(2 * np.log2(counts)), return_inverse=True)  # two for each doubling of the count
    sizes = np.bincount(bins)
    mean_counts = np.bincount(bins, counts) / sizes
    mean_values = np.bincount(bins, values) / sizes
    return np.interp(other_counts, mean_counts, mean_values)


class TopTen:
    """The lists of a sample of query words, in which a candidate's score is its dot product with the query.

    Args:
        queries: Each word's row as a query.
        candidates: Each word's row as a candidate.
        counts: Each word's count.
        known: The number of the first words that are known ones. The rest are new.
        threads: How many to use, which changes no result.
    """

    def __init__(
        self, queries: Floats, candidates: Floats, counts: NDArray[np.int64], *, known: int, threads: int
    ) -> None:
        self._known = known
        self._counts = counts
        self._length = min(_LIST_LENGTH, max(1, self._known // 10))  # in a tiny vocabulary, ten would be everything
        self._rows, self._weights = _sample_queries(queries, candidates[known:], counts)

        # The known words' places, were there no new words; and the scores that a new word has to beat.
        self._known_places = np.zeros(self._known)
        self._to_beat = np.full((len(self._rows), self._length), -np.inf, np.float32)
        index = Index(candidates[:known])

        def find_lists(block: slice) -> list[tuple[RowNumbers, Floats]]:
            rows = self._rows[block]
            excluded = rows[:, None].tolist()  # no word is in its own list
            found = index.nearest(queries[rows], self._length, metric="dot", excluded=Excluded.from_lists(excluded))
            return list(found.each())

        with thread_pool(threads) as pool:
            lists = chain.from_iterable(pool.map_slices(len(self._rows), _QUERIES_PER_TASK, find_lists))
        for query, (rows, scores) in enumerate(lists):
            self._known_places[rows] += self._weights[query]
            self._to_beat[query, : len(scores)] = scores
        self._queries = queries[self._rows]

    def count_places(self, rows: RowNumbers, candidates: Floats) -> float:
        """How many places the new words in `rows` would take in the lists of all words, with these candidate rows."""
        scores = self._queries @ candidates.T
        _, own_queries, own_candidates = np.intersect1d(self._rows, rows, return_indices=True)
        scores[own_queries, own_candidates] = -np.inf  # no word is in its own list
        # A list gives at least j places to new words if j of them beat its jth known word from the end.
        queries, columns = np.nonzero(scores > self._to_beat[:, -1:])
        entrants = scores[queries, columns]
        taken = np.zeros(len(self._rows))
        for j in range(1, self._length + 1):
            is_better = entrants > self._to_beat[queries, -j]
            better_per_list = np.bincount(queries[is_better], minlength=len(taken))
            taken[better_per_list >= j] += 1
        return float(self._weights @ taken)

    def solve(self, rows: RowNumbers, candidates_at: Callable[[float], Floats], limits: tuple[float, float]) -> float:
        """Find the x at which some new words take as many places as known words of similar counts do, by bisection.

        It tries 0 first, and stops as soon as it is near enough.

        Args:
            rows: Those of the new words.
            candidates_at: Gives their rows as candidates for an x. They must take more places as x rises.
            limits: The lowest and the highest x.
        """
        low, high = limits
        known_counts = self._counts[: self._known]
        fair_places = float(mean_at_similar_counts(self._known_places, known_counts, self._counts[rows]).sum())
        all_places = self._known_places.sum()
        target = fair_places * all_places / max(1, all_places + fair_places)  # the lists get no longer
        # Single words differ widely in their places, so a few new words are not held to the average exactly.
        slack = _TOLERANCE * target + self._length / 2
        x = 0.0
        for _ in range(_BISECTIONS + 1):
            excess = self.count_places(rows, candidates_at(x)) - target
            if abs(excess) <= slack or (excess > 0 and x == low):
                break
            if excess > 0:
                high = x
            else:
                low = x
            x = (low + high) / 2
        return x


def _sample_queries(
    queries: Floats, new_candidates: Floats, counts: NDArray[np.int64]
) -> tuple[RowNumbers, NDArray[np.float64]]:
    """Return the rows of a sample of the queries, and how many lists each stands for.

    Common words are asked about more, so a word's list weighs √count, scaled to a mean of 1. A few new words are in
    too few lists for a plain sample to find. So the queries that score them highest are all taken, and the others
    are sampled systematically, in proportion to their weights.
    """
    weights = np.sqrt(counts) * queries.any(axis=1)
    usable = np.flatnonzero(weights)
    weights *= len(usable) / max(1, weights.sum())
    size = int(np.clip(_MAX_SCORES // len(new_candidates), _MIN_QUERIES, _MAX_QUERIES))
    if len(usable) <= size:
        return usable, weights[usable]

    best_scores = (queries @ new_candidates[:_PROBES].T).max(axis=1)
    likeliest = usable[top_rows(best_scores[usable], size // 6)]
    others = np.setdiff1d(usable, likeliest)
    draws = size - len(likeliest)
    cumulative = np.cumsum(weights[others])
    spacing = cumulative[-1] / draws
    drawn = others[np.searchsorted(cumulative, (np.arange(draws) + 0.5) * spacing)]
    sample, repeats = np.unique(drawn, return_counts=True)
    return np.concatenate([likeliest, sample]), np.concatenate([weights[likeliest], repeats * spacing])
