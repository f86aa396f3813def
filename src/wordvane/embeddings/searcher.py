"""The methods of `Embeddings` that compare words: similarities, neighbours and analogies."""

from __future__ import annotations  # so that `help` shows types by their short names

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings.directions import is_answerable, no_direction_error, sum_terms
from wordvane.embeddings.lookup import COMPOSED, Hits, Lookup, as_floats, as_query_list
from wordvane.embeddings.search import AnalogyMethod, Floats, Index, Metric, ScoreFunction, normalized
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key

Query = Key | NDArray[np.floating]  # a word or a vector

# What one term of a query turned out to be: a known word's row, an unseen word, or None for a vector.
Term = int | str | None


class _Candidates(NamedTuple):
    """The words that a search chooses from."""

    words: Sequence[Key]
    vectors: Index  # in the same order
    unseen: set[Key]  # those whose vectors were composed from n-grams
    positions: dict[Term, int] | None  # of each row and folded unseen word; None if these are the whole vocabulary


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
        (first, second), _ = self._resolve([a, b], metric)
        if metric == "dot":
            return float(first @ second)
        return float(np.clip(first @ second, -1, 1))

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
        rows, _ = self._resolve(as_query_list(words), "cosine")
        columns = rows
        if others is not None:
            columns, _ = self._resolve(as_query_list(others), "cosine")
        return np.asarray(np.clip(rows @ columns.T, -1, 1))

    def most_similar(
        self,
        query: Query | Iterable[Query],
        k: int = 10,
        *,
        minus: Query | Iterable[Query] = (),
        among: Iterable[Key] | None = None,
        metric: Metric = "cosine",
    ) -> Hits:
        """Return the words that are nearest to a query. The query's own words are left out.

        Args:
            query: A word or a vector; or several, which are summed. For the cosine, each is first scaled to length 1.
            k: How many words to return.
            minus: A word or a vector, or several, to subtract from the query.
            among: The words to choose from; by default, all.
            metric: "cosine", or "dot" for the dot product.

        Returns:
            A list of at most `k` (word, score) pairs, best first.

        Raises:
            UnknownWordError: If a word has no vector.
            InputError: If the query has no direction: its vector is all zeros, or its terms cancel.
            SettingsError: If the query is empty, a vector has the wrong length, or `k` or `metric` is not valid.

        Example:
            >>> model = wv.Embeddings(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> for word, cosine in model.most_similar("dog"):
            ...     print(word, round(cosine, 2))
            cat 0.8
            car 0.6
            >>> model.most_similar("dog", among=["car"], metric="dot")
            [('car', 3.0)]
        """
        added = as_query_list(query)
        words_or_vectors = added + as_query_list(minus)
        if not words_or_vectors:
            raise SettingsError("Give at least one word to find neighbours for.")
        vectors, terms = self._resolve(words_or_vectors, metric)
        vectors[len(added) :] *= -1
        query_vector = sum_terms(vectors)
        if not query_vector.any():
            raise no_direction_error(words_or_vectors, vectors)
        score = partial(Index.scores, metric=metric)
        return self._search(score, query_vector[None], [terms], k=k, among=among)[0]

    def most_similar_each(
        self, queries: Iterable[Query], k: int = 10, *, among: Iterable[Key] | None = None, metric: Metric = "cosine"
    ) -> list[Hits]:
        """Return the nearest words to each of many queries. This is far faster than `most_similar` in a loop.

        Args:
            queries: Words or vectors, each of which is a query by itself.
            k: How many words to return for each.
            among: The words to choose from; by default, all.
            metric: "cosine", or "dot" for the dot product.

        Returns:
            For each query, a list of (word, score) pairs, best first. It is empty if the query's vector is all zeros.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingsError: If a vector has the wrong length, or `k` or `metric` is not valid.

        Example:
            >>> model = wv.Embeddings(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> model.most_similar_each(["cat", "car"], k=1, metric="dot")
            [[('dog', 4.0)], [('dog', 3.0)]]
        """
        vectors, terms = self._resolve(as_query_list(queries), metric)
        has_direction = np.asarray(vectors.any(axis=1))
        terms_of_queries = [[term] for term in compress(terms, has_direction)]
        score = partial(Index.scores, metric=metric)
        answers = iter(self._search(score, vectors[has_direction], terms_of_queries, k=k, among=among))
        return [next(answers) if is_answered else Hits() for is_answered in has_direction]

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
        require_choice("method", method, get_args(AnalogyMethod))
        vectors, terms = self._resolve([a, b, c], "cosine")
        if not is_answerable(vectors[None], method)[0]:
            raise no_direction_error([a, b, c], vectors)
        score = partial(Index.analogy_scores, method=method)
        return self._search(score, vectors[None], [terms], k=k, among=among)[0]

    @cached_property
    def _index(self) -> Index:
        return Index(self.vectors)

    def _resolve(self, queries: list[Any], metric: Metric) -> tuple[Floats, list[Term]]:
        """Return a vector for each word or vector, at length 1 for the cosine, and what each turned out to be."""
        require_choice("metric", metric, ("cosine", "dot"))
        vectors = np.empty((len(queries), self.dim), np.float32)
        terms: list[Term] = [None] * len(queries)

        word_positions = [i for i, query in enumerate(queries) if not isinstance(query, np.ndarray)]
        word_vectors, rows = self._look_up([queries[i] for i in word_positions])
        vectors[word_positions] = word_vectors
        for i, row in zip(word_positions, rows, strict=True):
            terms[i] = queries[i] if row == COMPOSED else row

        for i, query in enumerate(queries):
            if terms[i] is None:
                if query.shape != (self.dim,):
                    raise SettingsError(
                        f"This model's vectors have {self.dim} numbers, but the query has shape {query.shape}."
                    )
                vectors[i] = as_floats(query)

        if metric == "cosine":
            # Scaling by a power of two is exact, and keeps the squares of tiny or huge numbers within float32.
            _, exponents = np.frexp(np.abs(vectors).max(axis=1, keepdims=True))
            vectors = normalized(np.ldexp(vectors, -exponents))
        return vectors, terms

    def _candidates(self, among: Iterable[Key] | None) -> _Candidates:
        """Return the words to choose from. Of several spellings in `among` that mean one word, the first counts."""
        if among is None:
            return _Candidates(words=self.words, vectors=self._index, unseen=set(), positions=None)
        spellings = as_query_list(among)
        vectors, rows = self._look_up(spellings)
        first_spellings: dict[Term, int] = {}
        for i, row in enumerate(rows):
            term = self._fold(spellings[i]) if row == COMPOSED else row
            first_spellings.setdefault(term, i)
        chosen = list(first_spellings.values())
        return _Candidates(
            words=[spellings[i] if rows[i] == COMPOSED else self.words[rows[i]] for i in chosen],
            vectors=Index(vectors[chosen]),
            unseen={spellings[i] for i in chosen if rows[i] == COMPOSED},
            positions={term: position for position, term in enumerate(first_spellings)},
        )

    def _positions_among(self, candidates: _Candidates, terms: list[Term]) -> list[int]:
        """Return where a query's own words are among the candidates, if they are there."""
        if candidates.positions is None:
            return [term for term in terms if isinstance(term, int)]
        folded = (self._fold(term) if isinstance(term, str) else term for term in terms)
        return [candidates.positions[term] for term in folded if term in candidates.positions]

    def _search(
        self,
        score: ScoreFunction,
        queries: Floats,
        terms_of_queries: list[list[Term]],
        *,
        k: int,
        among: Iterable[Key] | None,
    ) -> list[Hits]:
        """Return the `k` best words for each query, without those that are its own terms."""
        k = require_whole("k", k, 1)
        candidates = self._candidates(among)
        excluded = [self._positions_among(candidates, terms) for terms in terms_of_queries]
        results = candidates.vectors.top_k(score, queries, excluded, k)
        answers = []
        for terms, (positions, scores) in zip(terms_of_queries, results, strict=True):
            words = [candidates.words[position] for position in positions.tolist()]
            composed: list[Key] = [term for term in terms if isinstance(term, str)]
            composed += filter(candidates.unseen.__contains__, words)
            answers.append(Hits(zip(words, scores.tolist(), strict=True), composed))
        return answers
