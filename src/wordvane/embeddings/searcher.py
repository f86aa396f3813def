"""The methods of `Embeddings` that compare words: similarities, neighbours and analogies."""

from __future__ import annotations  # so that `help` shows types by their short names

from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane._util.hints import hints_in_methods
from wordvane._util.machine import usable_threads
from wordvane._util.validation import require_choice, require_real, require_whole
from wordvane.embeddings.candidates import Candidates, RecentCandidates, Term, choose_candidates
from wordvane.embeddings.directions import no_direction_error, pool_terms
from wordvane.embeddings.lookup import Hits, Lookup, as_floats, as_query_list
from wordvane.embeddings.search import (
    AnalogyMethod,
    Floats,
    Index,
    Metric,
    best_of,
    cosine,
    is_finite,
    normalized_exactly,
)
from wordvane.embeddings.selection import LOWEST_SCORE, Excluded
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key

Query = Key | NDArray[np.floating]  # a word or a vector

_METRICS = get_args(Metric)
_ANALOGY_METHODS = get_args(AnalogyMethod)
_NOTHING = ()

_HIGHEST_COSINE_THRESHOLD = 1 - 1e-5  # in float32, even a vector's cosine with itself can fall short of 1
_LOWEST_PAIR_THRESHOLD = 0.001  # above the 0 of a vector of zeros, which is like no other


class _Terms(NamedTuple):
    """What the words and vectors of a call turned out to be."""

    vectors: Floats
    kinds: list[Term]


def _check_threshold(threshold: float | None, metric: Metric) -> float:
    """Return the lowest score that a search is to take, or raise if the threshold is out of range."""
    if threshold is None:
        return LOWEST_SCORE
    if metric == "dot":
        return require_real("threshold", threshold, LOWEST_SCORE, -LOWEST_SCORE)
    threshold = require_real("threshold", threshold, -1, 1)
    return LOWEST_SCORE if threshold == -1 else min(threshold, _HIGHEST_COSINE_THRESHOLD)


def _clip_cosines(cosines: Floats) -> Floats:
    """Bring back between -1 and 1, in place, the cosines that rounding has put just beyond."""
    return cosines.clip(-1, 1, out=cosines)


def _check_k(k: int | None) -> int | None:
    return None if k is None else require_whole("k", k, 1)


@hints_in_methods
class Searcher(Lookup):
    """The part of `Embeddings` that compares words and finds their neighbours. Every search is exact."""

    def similarity(self, a: Query, b: Query, *, metric: Metric = "cosine") -> float:
        """Return how alike two words or vectors are.

        Args:
            a: A word, or a vector as a NumPy array.
            b: Another.
            metric: "cosine", or "dot" for the dot product.

        Returns:
            Their dot product, or their cosine, from -1 to 1. A vector of zeros has a cosine of 0 with anything.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingsError: If the metric is unknown, or a vector has the wrong length or is not finite.

        Example:
            >>> model = wv.Embeddings(["cat", "dog"], [[1, 0], [4, 3]])
            >>> round(model.similarity("cat", "dog"), 2)
            0.8
            >>> model.similarity("cat", "dog", metric="dot")
            4.0
        """
        row_a = self._finder.find(a)
        row_b = self._finder.find(b)
        if row_a is not None and row_b is not None:
            first = self.vectors[row_a]
            second = self.vectors[row_b]
        else:
            first, second = self._resolve([a, b]).vectors
        if metric == "cosine":
            return cosine(first, second)
        require_choice("metric", metric, _METRICS)
        return float(first.dot(second))

    def similarities(self, words: Iterable[Query], others: Iterable[Query] | None = None) -> Floats:
        """Return the cosines of many words with many others.

        Args:
            words: Words or vectors, one for each row of the result.
            others: Words or vectors, one for each column; by default, `words` again.

        Returns:
            A matrix of shape (words, others).

        Raises:
            UnknownWordError: If a word has no vector.
            SettingsError: If a vector has the wrong length or is not finite.

        Example:
            >>> model = wv.Embeddings(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> model.similarities(["cat", "car"], ["dog"]).round(2)
            array([[0.8],
                   [0.6]], dtype=float32)
        """
        rows = normalized_exactly(self._resolve_many(words).vectors)
        columns = rows
        if others is not None:
            columns = normalized_exactly(self._resolve_many(others).vectors)
        return _clip_cosines(rows @ columns.T)

    def most_similar(
        self,
        query: Query | Iterable[Query],
        k: int | None = 10,
        *,
        minus: Query | Iterable[Query] = _NOTHING,
        among: Iterable[Key] | None = None,
        metric: Metric = "cosine",
        threshold: float | None = None,
    ) -> Hits:
        """Return the words that are nearest to a query. The query's own words are left out.

        Args:
            query: A word or a vector; or several, which are summed. For the cosine, each is first scaled to length 1.
            k: How many words to return at most; None for all.
            minus: A word or a vector, or several, to subtract from the query.
            among: The words to choose from; by default, all.
            metric: "cosine", or "dot" for the dot product.
            threshold: Leave out the words whose score is below it.

        Returns:
            A list of at most `k` (word, score) pairs, best first.

        Raises:
            UnknownWordError: If a word has no vector.
            InputError: If the query has no direction: its vector is all zeros, or its terms cancel.
            SettingsError: If the query is empty, a vector has the wrong length, or an option is not valid.

        Example:
            >>> model = wv.Embeddings(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> for word, cosine in model.most_similar("dog"):
            ...     print(word, round(cosine, 2))
            cat 0.8
            car 0.6
            >>> model.most_similar("dog", among=["car"], metric="dot")
            [('car', 3.0)]
            >>> [word for word, cosine in model.most_similar("dog", k=None, threshold=0.7)]
            ['cat']
        """
        require_choice("metric", metric, _METRICS)
        added = [query] if type(query) is str else as_query_list(query)
        subtracted = [] if minus is _NOTHING else as_query_list(minus)
        words_or_vectors = added + subtracted
        if not words_or_vectors:
            raise SettingsError("Give at least one word to find neighbours for.")
        terms = self._resolve(words_or_vectors)
        query_vector = pool_terms(terms.vectors, [1] * len(added) + [-1] * len(subtracted), metric)
        if query_vector is None:
            raise no_direction_error(words_or_vectors, terms.vectors)
        candidates = self._candidates(among)
        scores = candidates.index.prepared_scores(query_vector, metric)
        lowest = _check_threshold(threshold, metric)
        return self._best(scores, candidates, terms.kinds, _check_k(k), lowest, is_cosine=metric == "cosine")

    def most_similar_each(
        self,
        queries: Iterable[Query],
        k: int | None = 10,
        *,
        among: Iterable[Key] | None = None,
        metric: Metric = "cosine",
        threshold: float | None = None,
        threads: int | None = None,
    ) -> list[Hits]:
        """Return the nearest words to each of many queries. This is far faster than `most_similar` in a loop.

        Args:
            queries: Words or vectors, each of which is a query by itself.
            k: How many words to return for each at most; None for all.
            among: The words to choose from; by default, all.
            metric: "cosine", or "dot" for the dot product.
            threshold: Leave out the words whose score is below it.
            threads: How many threads a large search uses; by default, all usable cores.

        Returns:
            For each query, a list of (word, score) pairs, best first. It is empty if the query's vector is all zeros.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingsError: If a vector has the wrong length, or an option is not valid.

        Example:
            >>> model = wv.Embeddings(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> model.most_similar_each(["cat", "car"], k=1, metric="dot")
            [[('dog', 4.0)], [('dog', 3.0)]]
        """
        require_choice("metric", metric, _METRICS)
        vectors, kinds = self._resolve_many(queries)
        has_direction = np.asarray(vectors.any(axis=1)).tolist()
        if not all(has_direction):
            vectors = vectors[has_direction]
            kinds = list(compress(kinds, has_direction))
        candidates = self._candidates(among)
        neighbours = candidates.index.nearest(
            normalized_exactly(vectors) if metric == "cosine" else vectors,
            _check_k(k),
            metric=metric,
            excluded=Excluded.from_lists([candidates.positions_of([kind], self._fold) for kind in kinds]),
            offsets=candidates.offsets,
            threshold=_check_threshold(threshold, metric),
            threads=threads,
        )
        if metric == "cosine":
            _clip_cosines(neighbours.scores)
        lists = neighbours.pairs(candidates.words)
        answers = (candidates.as_hits(pairs, [kind]) for pairs, kind in zip(lists, kinds, strict=True))
        return [next(answers) if is_answered else Hits() for is_answered in has_direction]

    def similar_pairs(self, threshold: float, *, threads: int | None = None) -> list[tuple[Key, Key, float]]:
        """Return all pairs of words whose cosine reaches a threshold. In a model of documents, those are duplicates.

        Every pair is compared, so the time grows with the square of the vocabulary.

        Args:
            threshold: The lowest cosine, from 0.001 to 1.
            threads: How many threads to use; by default, all usable cores.

        Returns:
            A (word, later word, cosine) triple for each pair, the highest cosine first.

        Raises:
            SettingsError: If an argument is out of range, or there are over 50 million pairs.

        Example:
            >>> model = wv.Embeddings(["cat", "car", "cats"], [[1, 0], [0, 1], [2, 0]])
            >>> model.similar_pairs(0.9)
            [('cat', 'cats', 1.0)]
        """
        lowest = min(require_real("threshold", threshold, _LOWEST_PAIR_THRESHOLD, 1), _HIGHEST_COSINE_THRESHOLD)
        neighbours = self._index.pairs_above(lowest, usable_threads(threads))
        first_rows = np.repeat(np.arange(len(self)), np.diff(neighbours.starts))
        cosines = _clip_cosines(neighbours.scores)
        order = np.argsort(-cosines, kind="stable")
        words = self._vocabulary.words
        firsts = [words[row] for row in first_rows[order].tolist()]
        seconds = [words[row] for row in neighbours.rows[order].tolist()]
        return list(zip(firsts, seconds, cosines[order].tolist(), strict=True))

    def analogy(
        self,
        a: Query,
        b: Query,
        c: Query,
        k: int = 10,
        *,
        method: AnalogyMethod = "3cosadd",
        among: Iterable[Key] | None = None,
    ) -> Hits:
        """Return the best answers to "a is to b as c is to what?", other than those three.

        Args:
            a: A word or a vector, such as "man".
            b: What `a` is related to, such as "king".
            c: The word whose counterpart is sought, such as "woman".
            k: How many answers to return.
            method: How a word x is scored. "3cosadd" takes its cosine with b - a + c, each at length 1 (Mikolov, Yih
                and Zweig 2013). "3cosmul" takes s(x, b) · s(x, c) / s(x, a), where s = (1 + cosine) / 2 (Levy and
                Goldberg 2014).
            among: The words to choose from; by default, all.

        Returns:
            A list of at most `k` (word, score) pairs, best first.

        Raises:
            UnknownWordError: If a word has no vector.
            InputError: If one of the three has a vector of zeros, or they cancel.
            SettingsError: If a vector has the wrong length, or `k` or `method` is not valid.

        Example:
            >>> words = ["man", "woman", "king", "queen", "boy"]
            >>> model = wv.Embeddings(words, [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [2, 1, 0]])
            >>> [word for word, score in model.analogy("man", "king", "woman")]
            ['queen', 'boy']
        """
        require_choice("method", method, _ANALOGY_METHODS)
        terms = self._resolve([a, b, c])
        candidates = self._candidates(among)
        if not all(map(np.count_nonzero, terms.vectors)):
            raise no_direction_error([a, b, c], terms.vectors)
        if method == "3cosmul":
            [scores] = candidates.index.analogy_scores(normalized_exactly(terms.vectors)[None], method)
        else:
            query_vector = pool_terms(terms.vectors, [-1, 1, 1], "cosine")
            if query_vector is None:
                raise no_direction_error([a, b, c], terms.vectors)
            scores = candidates.index.prepared_scores(query_vector, "cosine")
        return self._best(
            scores, candidates, terms.kinds, require_whole("k", k, 1), LOWEST_SCORE, is_cosine=method == "3cosadd"
        )

    @cached_property
    def _index(self) -> Index:
        return Index(self.vectors, self._tables.stored_scales(self.counts))

    @cached_property
    def _everything(self) -> Candidates:
        return Candidates(self._index, self._vocabulary.words)

    @cached_property
    def _recent_candidates(self) -> RecentCandidates:
        return RecentCandidates()

    def _candidates(self, among: Iterable[Key] | None) -> Candidates:
        """Return the words to choose from."""
        if among is None:
            return self._everything
        return self._recent_candidates.find(among, lambda words: choose_candidates(self, self._everything, words))

    def _resolve(self, queries: list[Any]) -> _Terms:
        """Return a new matrix with a row for each word or vector, and what each turned out to be."""
        kinds: list[Any] = [None if isinstance(query, np.ndarray) else self._finder.find(query) for query in queries]
        if None not in kinds:
            return _Terms(self.vectors.take(kinds, axis=0), kinds)

        vectors = np.empty((len(queries), self.dim), np.float32)
        unknown = []
        for i, query in enumerate(queries):
            if kinds[i] is not None:
                vectors[i] = self.vectors[kinds[i]]
            elif isinstance(query, np.ndarray):
                vectors[i] = self._check_vectors(query[None])
            else:
                kinds[i] = query
                unknown.append(i)
        if unknown:
            vectors[unknown] = self[[queries[i] for i in unknown]]  # which composes them, or raises
        return _Terms(vectors, kinds)

    def _resolve_many(self, queries: Iterable[Query]) -> _Terms:
        """Do as `_resolve` does, for queries as the user gave them. A matrix is taken in one go."""
        if isinstance(queries, np.ndarray) and queries.ndim == 2:
            return _Terms(self._check_vectors(queries), [None] * len(queries))
        return self._resolve(as_query_list(queries))

    def _check_vectors(self, vectors: NDArray[Any]) -> Floats:
        """Return a user's matrix as a new one of float32, or raise if its rows are not vectors for this model."""
        if vectors.shape[1:] != (self.dim,):
            raise SettingsError(
                f"This model's vectors have {self.dim} numbers, but the query has shape {vectors.shape[1:]}."
            )
        if vectors.dtype == np.float32 and is_finite(vectors):  # the usual case, tested quickly
            return np.array(vectors, order="C")
        return as_floats(vectors)

    def _best(
        self,
        scores: Floats,
        candidates: Candidates,
        terms: list[Term],
        k: int | None,
        lowest: float,
        *,
        is_cosine: bool,
    ) -> Hits:
        """Return the best words by one query's scores, without those that are its own terms."""
        own_positions = candidates.positions_of(terms, self._fold)
        positions, best_scores = best_of(scores, k, own_positions, candidates.offsets, lowest)
        words = [candidates.words[position] for position in positions.tolist()]
        values = best_scores.tolist()
        if is_cosine and values and (values[0] > 1 or values[-1] < -1):
            values = _clip_cosines(best_scores).tolist()
        return candidates.as_hits(zip(words, values, strict=True), terms)
