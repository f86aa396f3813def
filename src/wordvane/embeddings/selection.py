"""Choosing each query's best candidates from scores that arrive a tile at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import SettingsError

Name = TypeVar("Name")

LOWEST_SCORE = float(np.finfo(np.float32).min)  # every score reaches it but -inf, which rules a candidate out

_ROW_BITS = 40
_MAX_GROUP_SIZE = 16
_MIN_GROUPS_FOR_EACH_RESULT = 8  # with fewer, the best candidates would often share a group
_MAX_UNLIMITED_RESULTS = 50_000_000  # as Python's tuples, these take 5 GB


class Excluded(NamedTuple):
    """The candidates that each query must not be given. Those of query i are rows[starts[i] : starts[i + 1]]."""

    starts: NDArray[np.intp]
    rows: NDArray[np.intp]

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[int]]) -> Self:
        """Make it from a list of rows for each query."""
        starts = np.cumsum([0, *map(len, lists)])
        return cls(starts, np.fromiter(chain.from_iterable(lists), np.intp, starts[-1]))

    def cells(self, queries: slice) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the query and the row of each exclusion of some queries, which are numbered anew from 0."""
        starts = self.starts[queries.start : queries.stop + 1]
        numbers = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        return numbers, self.rows[starts[0] : starts[-1]]

    def sorted_part(self, queries: slice) -> "Excluded":
        """Return the exclusions of some queries, with the rows of each in ascending order."""
        numbers, rows = self.cells(queries)
        cells = np.sort((numbers << _ROW_BITS) | rows)  # one sort of plain integers is the quickest
        starts = self.starts[queries.start : queries.stop + 1].astype(np.intp)
        return Excluded(starts - starts[0], cells % (1 << _ROW_BITS))


class Neighbours(NamedTuple):
    """What a search found. Query i has the span from starts[i] to starts[i + 1], best first and ties by row."""

    starts: NDArray[np.intp]
    rows: NDArray[np.intp]
    scores: NDArray[np.float32]

    @classmethod
    def from_unordered(cls, rows: NDArray[np.intp], scores: NDArray[np.float32], is_found: NDArray[np.bool_]) -> Self:
        """Make it from arrays of shape (queries, k). `is_found` is False at the places that are empty."""
        order = np.lexsort((rows, -scores))
        places = order + np.arange(0, rows.size, rows.shape[1])[:, None]  # in the flattened arrays
        places = places[is_found.take(places)]
        starts = np.concatenate([[0], np.cumsum(is_found.sum(axis=1))])
        return cls(starts, rows.take(places), scores.take(places))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join the results of several batches of queries."""
        counts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)], dtype=np.intp)
        rows = np.concatenate([np.empty(0, np.intp), *(part.rows for part in parts)])
        scores = np.concatenate([np.empty(0, np.float32), *(part.scores for part in parts)])
        return cls(np.cumsum(counts), rows, scores)

    def each(self) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float32]]]:
        """Yield the rows and the scores of each query."""
        for start, stop in pairwise(self.starts.tolist()):
            yield self.rows[start:stop], self.scores[start:stop]

    def pairs(self, names: Sequence[Name]) -> list[list[tuple[Name, float]]]:
        """Return a list of (name, score) pairs for each query. `names` has one for each row."""
        found = [names[row] for row in self.rows.tolist()]
        all_pairs = list(zip(found, self.scores.tolist(), strict=True))
        return [all_pairs[start:stop] for start, stop in pairwise(self.starts.tolist())]


def _require_few_enough(results: int) -> None:
    """Raise if a search that has no `k` has found more results than are of any use."""
    if results > _MAX_UNLIMITED_RESULTS:
        raise SettingsError(
            f"There are over {_MAX_UNLIMITED_RESULTS:,} results, which is the limit. "
            "Raise `threshold`, and drop exact repeats among the texts first."
        )


def run_batches(
    search_batch: Callable[[slice], Neighbours], batches: list[slice], threads: int, *, is_limited: bool
) -> Neighbours:
    """Search batches of queries, and join their results. `is_limited` says that a `k` bounds how many those are."""
    parts: list[Neighbours] = []
    results = 0

    def keep(_batch: slice, part: Neighbours) -> None:
        nonlocal results
        parts.append(part)
        results += len(part.rows)
        if not is_limited:
            _require_few_enough(results)

    if threads > 1 and len(batches) > 1:
        from wordvane._util.parallel import for_each  # here, since a small query does not need it

        for_each(batches, search_batch, keep, threads)
    else:
        for batch in batches:
            keep(batch, search_batch(batch))
    return Neighbours.concatenate(parts)


class BestSoFar:
    """Collects the best candidates of a batch of queries, without sorting or partitioning all their scores.

    A tile's candidates are dealt into groups, and one quick pass takes the maximum of each. At least k candidates reach
    the kth highest of those maxima, so it is a cutoff: none below it is among the best. Few more than k reach it.

    Args:
        queries: How many there are.
        k: How many candidates each is to get; None for all.
        threshold: The lowest score that counts.
    """

    def __init__(self, queries: int, k: int | None, threshold: float) -> None:
        self._k = k
        self._cutoffs = np.full((queries, 1), threshold, np.float32)
        self._highest_maxima = np.full((queries, k or 0), -np.inf, np.float32)  # the lowest of them first
        self._count = 0

        # The cells that reached their cutoff, as an array for each tile
        self._queries: list[NDArray[np.intp]] = []
        self._rows: list[NDArray[np.intp]] = []
        self._scores: list[NDArray[np.float32]] = []

    def add(self, scores: NDArray[np.float32], first_row: int) -> None:
        """Take a tile's scores, of shape (queries, candidates). The tiles must come in the order of their rows."""
        cutoffs = self._cutoffs
        if self._k is not None:
            # To tie with the kth best of the earlier tiles is not enough, since the earlier row wins.
            above_earlier_tiles = np.nextafter(self._highest_maxima[:, :1], np.float32(np.inf))
            self._raise_cutoffs(scores, self._k)
            cutoffs = np.maximum(self._cutoffs, above_earlier_tiles)

        cells = np.flatnonzero(scores >= cutoffs)
        if self._k is None:
            self._count += len(cells)
            _require_few_enough(self._count)
        queries, columns = np.divmod(cells, scores.shape[1])
        self._queries.append(queries)
        self._rows.append(first_row + columns)
        self._scores.append(scores[queries, columns])

    def _raise_cutoffs(self, scores: NDArray[np.float32], k: int) -> None:
        queries, candidates = scores.shape
        group_size = min(_MAX_GROUP_SIZE, max(1, candidates // (_MIN_GROUPS_FOR_EACH_RESULT * k)))
        groups = candidates // group_size  # leaving out the last few candidates can only lower a cutoff

        # Group g has the candidates g, g + groups, g + 2 · groups, ..., so that NumPy compares whole runs at once.
        grouped = scores[:, : group_size * groups].reshape(queries, group_size, groups)
        maxima = np.hstack([self._highest_maxima, grouped.max(axis=1)])
        maxima.partition(-k, axis=1)
        self._highest_maxima = maxima[:, -k:]
        self._cutoffs = np.maximum(self._cutoffs, self._highest_maxima[:, :1])

    def result(self) -> Neighbours:
        """Return the best of all the tiles. At least one must have been added."""
        queries = np.concatenate(self._queries)
        rows = np.concatenate(self._rows)
        scores = np.concatenate(self._scores)

        finalists = np.flatnonzero(scores >= self._cutoffs[queries, 0])
        ranking = finalists[np.lexsort((-scores[finalists], queries[finalists]))]  # by query, then by falling score
        counts = np.bincount(queries[ranking], minlength=len(self._cutoffs))
        if self._k is not None:
            first_places = np.repeat(np.cumsum(counts) - counts, counts)
            ranking = ranking[np.arange(len(ranking)) - first_places < self._k]
            counts = np.minimum(counts, self._k)
        starts = np.concatenate([[0], np.cumsum(counts)])
        return Neighbours(starts, rows[ranking], scores[ranking])
