"""The part of `KeyedVectors` that answers queries, with gensim's arguments and its results.

A query is a key or a vector. The similarity of two is their cosine, and their distance is 1 minus that.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.directions import no_direction_error, sum_terms
from wordvane.embeddings.lookup import as_query_list
from wordvane.embeddings.search import Floats, RowNumbers, cosine, inverse_lengths, normalized, top_rows
from wordvane.errors import SettingsError
from wordvane.gensim.transport import earth_movers_distance
from wordvane.gensim.vector_store import VectorStore, unit_vector
from wordvane.text.vocabulary import PLAIN_KEY_TYPES, Key, is_key

Neighbours = list[tuple[Key, float]] | Floats  # the best keys with their scores; or all scores, if `topn` is None

_COSMUL_EPSILON = np.float32(1e-6)  # keeps the divisor above 0
_MIN_KEYS_TOGETHER = 4  # fewer are looked up sooner one at a time


def _is_key(query: Any) -> bool:
    """Whether a query is a key. It answers for the usual ones sooner than `is_key`."""
    return type(query) is str or (type(query) is not np.ndarray and is_key(query))


def _sum_of(terms: Floats) -> Floats:
    """The sum of some vectors, which is exactly zero if they cancel."""
    return terms[0] if len(terms) == 1 else sum_terms(terms)


def _as_list(queries: Any) -> list[Any]:
    """No query, one or several, as a list."""
    return [] if queries is None else as_query_list(queries)


def _split_weight(query: Any, default_weight: int) -> tuple[Any, Any]:
    """The query and its weight. Two floats are a vector, and any other two things are a query and a weight."""
    is_pair = isinstance(query, tuple | list) and len(query) == 2 and not isinstance(query[0], float)
    return (query[0], query[1]) if is_pair else (query, default_weight)


class VectorQueries(VectorStore):
    """Neighbours, similarities and means of the stored vectors."""

    def _query_vector(self, query: Any, norm: bool = True) -> Floats:
        """A key's vector, at length 1 if `norm`. A query that is a vector stays as it is."""
        return self.get_vector(query, norm) if _is_key(query) else np.asarray(query, np.float32)

    def _query_vectors(self, queries: Sequence[Any], norm: bool = True) -> Floats:
        """What `_query_vector` gives for each of the queries, as a matrix."""
        if len(queries) < _MIN_KEYS_TOGETHER or not set(map(type, queries)) <= PLAIN_KEY_TYPES:
            vectors = [self._query_vector(query, norm) for query in queries]
            return np.array(vectors, np.float32).reshape(len(queries), self.vector_size)
        return normalized(self._vectors_of(queries)) if norm else self._vectors_of(queries)

    def _require_direction(self, queries: list[Any]) -> None:
        """Raise if the queries' vectors are all zeros or cancel, for a method that has no empty answer to give."""
        vectors = self._query_vectors(queries)
        if not _sum_of(vectors).any():
            raise no_direction_error(queries, vectors)

    def _top_keys(self, scores: Floats, queries: list[Any], topn: int | None) -> Neighbours:
        """The keys with the highest scores, but for the queries' own; or all the scores, if `topn` is None."""
        if topn is None:
            return scores
        if topn <= 0:
            return []
        for query in filter(_is_key, queries):
            row = self.get_index(query, -1)
            if 0 <= row < len(scores):
                scores[row] = -np.inf
        rows = top_rows(scores, topn)
        return list(zip(self._keys_of(rows), scores[rows].tolist(), strict=True))

    def _keys_of(self, rows: RowNumbers) -> list[Key]:
        keys = self.index_to_key
        return [keys[row] for row in rows.tolist()]

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        *,
        restrict_vocab: int | None = None,
        indexer: object = None,
    ) -> Neighbours:
        """Find the keys nearest to a query, or to the sum of several, by cosine.

        Args:
            positive: A key or a vector, or a list of them to add up. Keys count at length 1. An item of the list may
                also be a pair of a query and its weight.
            negative: The same, to subtract. A pair's weight is used as it stands, so make it negative.
            topn: How many keys to return; or None, for the scores of all keys.
            restrict_vocab: Search only so many of the first keys.
            indexer: Ignored: the search is always exact.

        Returns:
            Pairs of a key and its cosine, nearest first and without the query's own keys. The list is empty if the sum
            is zeros. With `topn=None`, an array with the cosine of each key.

        Raises:
            SettingsError: If there is no query.
            UnknownWordError: If a key is unknown. It is a `KeyError`.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> [(key, round(cosine, 2)) for key, cosine in vectors.most_similar("cat")]
            [('dog', 0.8), ('car', 0.0)]
        """
        terms = [_split_weight(query, 1) for query in _as_list(positive)]
        terms += [_split_weight(query, -1) for query in _as_list(negative)]
        if not terms:
            raise SettingsError("Give at least one word to find neighbours for.")
        target = _sum_of(np.array([self._query_vector(query) * float(weight) for query, weight in terms]))
        if topn is not None and not target.any():  # no word is nearer than another
            return []
        return self._top_keys(self._cosines(target, restrict_vocab), [query for query, _ in terms], topn)

    def _cosines(self, vector: Floats, restrict_vocab: int | None = None) -> Floats:
        """The cosine of a vector with each key, or with so many of the first."""
        candidates = self._index.part(0, restrict_vocab or len(self))
        return candidates.prepared_scores(unit_vector(vector), "cosine")

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Neighbours:
        """Find the keys nearest to one key.

        Args:
            key: The key.
            topn: How many keys to return; or None, for the scores of all keys.
            restrict_vocab: Search only so many of the first keys.

        Returns:
            What `most_similar` does.

        Raises:
            UnknownWordError: If the key is unknown.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> [key for key, cosine in vectors.similar_by_key("dog")]
            ['cat', 'car']
        """
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None) -> Neighbours:
        """Find the keys nearest to one word. It is the older name of `similar_by_key`.

        Args:
            word: The word.
            topn: How many keys to return; or None, for the scores of all keys.
            restrict_vocab: Search only so many of the first keys.

        Returns:
            What `most_similar` does.

        Raises:
            UnknownWordError: If the word is unknown.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> [key for key, cosine in vectors.similar_by_word("dog", topn=1)]
            ['cat']
        """
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Floats, topn: int | None = 10, restrict_vocab: int | None = None) -> Neighbours:
        """Find the keys nearest to a vector. No key is left out.

        Args:
            vector: Its `vector_size` numbers.
            topn: How many keys to return; or None, for the scores of all keys.
            restrict_vocab: Search only so many of the first keys.

        Returns:
            What `most_similar` does.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.similar_by_vector([0, 2], topn=1)
            [('car', 1.0)]
        """
        return self.similar_by_key(np.asarray(vector, np.float32), topn, restrict_vocab)

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Answer an analogy by 3CosMul (Levy and Goldberg 2014).

        A key's score is the product of its similarities to the positive queries, divided by that to the negative ones.
        Each similarity is (1 + cosine) / 2. So no single query can decide the answer, as it can in a sum.

        Args:
            positive: A key or a vector, or a list of them, that the answer should be like.
            negative: The same, that it should be unlike.
            topn: How many keys to return; or None, for the scores of all keys.
            restrict_vocab: Search only so many of the first keys.

        Returns:
            Pairs of a key and its score, best first and without the query's own keys. The list is empty if the queries
            cancel. With `topn=None`, an array with the score of each key.

        Raises:
            SettingsError: If there is no positive query.
            UnknownWordError: If a key is unknown.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> words = ["man", "woman", "king", "queen", "boy"]
            >>> vectors.add_vectors(words, [[1, 0], [-1, 0], [1, 1], [-1, 1], [1, -1]])
            >>> vectors.most_similar_cosmul(["king", "woman"], ["man"])[0][0]
            'queen'
        """
        positive = _as_list(positive)
        queries = positive + _as_list(negative)
        if not positive:
            raise SettingsError("Give at least one positive word.")
        positives = len(positive)
        vectors = normalized(self._query_vectors(queries))
        if topn is not None and not _sum_of(np.concatenate([vectors[:positives], -vectors[positives:]])).any():
            return []  # no word is nearer than another
        # One product for each query is quicker than BLAS's product with so thin a matrix.
        similarities = [(1 + self._cosines(vector, restrict_vocab)) / 2 for vector in vectors]
        scores = math.prod(similarities[:positives]) / (math.prod(similarities[positives:]) + _COSMUL_EPSILON)
        return self._top_keys(np.asarray(scores), queries, topn)

    @staticmethod
    def cosine_similarities(vector_1: Floats, vectors_all: Floats) -> Floats:
        """Compute the cosines between one vector and many.

        Args:
            vector_1: The one vector.
            vectors_all: The others, a row for each.

        Returns:
            A cosine for each row. That of a vector of zeros is 0.

        Example:
            >>> wv.gensim.KeyedVectors.cosine_similarities([1, 0], [[4, 3], [0, 1]])
            array([0.8, 0. ], dtype=float32)
        """
        vectors = np.asarray(vectors_all, np.float32)
        direction = unit_vector(np.asarray(vector_1, np.float32))
        return np.asarray(vectors.dot(direction) * inverse_lengths(vectors))

    def similarity(self, w1: Key, w2: Key) -> np.float32:
        """Compute the cosine between two keys' vectors.

        Args:
            w1: One key.
            w2: The other.

        Returns:
            A number from -1 to 1.

        Raises:
            UnknownWordError: If a key is unknown.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> print(f"{vectors.similarity('cat', 'dog'):.2f}")
            0.80
        """
        if type(w1) in PLAIN_KEY_TYPES and type(w2) in PLAIN_KEY_TYPES:
            row1 = self.key_to_index.get(w1)
            row2 = self.key_to_index.get(w2)
            if row1 is not None and row2 is not None:
                return np.float32(cosine(self.vectors[row1], self.vectors[row2]))
        return np.float32(cosine(self._query_vector(w1, norm=False), self._query_vector(w2, norm=False)))

    def distance(self, w1: Key, w2: Key) -> np.float32:
        """Compute 1 minus the cosine between two keys' vectors.

        Args:
            w1: One key.
            w2: The other.

        Returns:
            A number from 0 to 2.

        Raises:
            UnknownWordError: If a key is unknown.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> print(f"{vectors.distance('cat', 'dog'):.2f}")
            0.20
        """
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Sequence[Key] = ()) -> Floats:
        """Compute 1 minus the cosine, between one query and many keys.

        Args:
            word_or_vector: A key or a vector.
            other_words: The keys to compare it with; by default, all.

        Returns:
            A distance for each of those keys, in their order.

        Raises:
            UnknownWordError: If a key is unknown.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.distances("cat").round(2)
            array([0. , 0.2, 1. ], dtype=float32)
        """
        vector = self._query_vector(word_or_vector, norm=False)
        if len(other_words):
            return 1 - self.cosine_similarities(vector, self[other_words])
        if self.vectors.flags.writeable:  # as in gensim, this sees what was written into them since `fill_norms`
            return 1 - self.cosine_similarities(vector, self.vectors)
        return 1 - self._cosines(vector)

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """Find the keys that are nearer to one key than another key is.

        Args:
            key1: The key to measure from.
            key2: The key whose distance they must beat.

        Returns:
            Those keys in the order of their rows, without `key1`.

        Raises:
            UnknownWordError: If a key has no row.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.closer_than("cat", "car")
            ['dog']
        """
        return self._keys_of(self._are_closer(key1, key2).nonzero()[0])

    def _are_closer(self, key1: Key, key2: Key) -> NDArray[np.bool_]:
        """For each key but the first of these, whether it is nearer to the first than the second is."""
        distances = self.distances(key1)
        are_closer: NDArray[np.bool_] = distances < distances[self.get_index(key2)]
        are_closer[self.get_index(key1)] = False
        return are_closer

    def rank(self, key1: Key, key2: Key) -> int:
        """Find a key's place among the neighbours of another.

        Args:
            key1: The key whose neighbours are ranked.
            key2: The key to look for among them.

        Returns:
            Its place, which is 1 for the nearest.

        Raises:
            UnknownWordError: If a key has no row.
            InputError: If the vector of `key1` is zeros.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.rank("cat", "car")
            2
        """
        self._require_direction([key1])
        return int(np.count_nonzero(self._are_closer(key1, key2))) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """Choose, of some keys, the one nearest to another.

        Args:
            key1: The key to measure from.
            keys_list: The keys to choose from.

        Returns:
            The nearest of them.

        Raises:
            UnknownWordError: If a key is unknown.
            InputError: If the vector of `key1` is zeros.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.most_similar_to_given("car", ["cat", "dog"])
            'dog'
        """
        self._require_direction([key1])
        return keys_list[int(self.distances(key1, keys_list).argmin())]

    def get_mean_vector(
        self,
        keys: Sequence[Any],
        weights: Sequence[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """Average some vectors.

        Args:
            keys: Keys or vectors.
            weights: One for each; by default 1. The sum is divided by the sum of their absolute values.
            pre_normalize: Scale each key's vector to length 1 first.
            post_normalize: Scale the mean to length 1.
            ignore_missing: Leave out unknown keys, in place of raising.

        Returns:
            The mean, which is zeros if no key is known.

        Raises:
            SettingsError: If there are no keys, or not as many weights.
            UnknownWordError: If a key is unknown, without `ignore_missing`.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.get_mean_vector(["cat", "car", "cow"])
            array([0.5, 0.5], dtype=float32)
        """
        if not len(keys) or (weights is not None and len(weights) != len(keys)):
            raise SettingsError("A mean needs at least one key, and as many weights as keys.")
        is_used = [not ignore_missing or not _is_key(key) or key in self for key in keys]
        vectors = self._query_vectors(list(compress(keys, is_used)), pre_normalize)
        if weights is None:
            mean: Floats = np.add.reduce(vectors) / max(1, len(vectors))
        else:
            used_weights = np.array(list(compress(weights, is_used)), np.float32)
            mean = used_weights.dot(vectors) / (np.abs(used_weights).sum() or 1)
        return unit_vector(mean) if post_normalize else mean

    def get_sentence_vector(self, sentence: Sequence[Key]) -> Floats:
        """Average the vectors of a sentence's known words, each at length 1.

        Args:
            sentence: A list of words.

        Returns:
            The mean, which is zeros if no word is known.

        Raises:
            SettingsError: If the list is empty.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.get_sentence_vector(["cat", "in", "car"])
            array([0.5, 0.5], dtype=float32)
        """
        return self.get_mean_vector(sentence)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> np.float32:
        """Compute the cosine between the means of two lists of keys. Unknown keys are left out.

        Args:
            ws1: One list.
            ws2: The other.

        Returns:
            A number from -1 to 1.

        Raises:
            SettingsError: If a list is empty.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> print(f"{vectors.n_similarity(['cat', 'car'], ['dog']):.2f}")
            0.99
        """
        first = self.get_mean_vector(ws1, pre_normalize=False)
        second = self.get_mean_vector(ws2, pre_normalize=False)
        return np.float32(cosine(first, second))

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """Find the odd one out.

        Args:
            words: Some keys. Unknown ones are left out.

        Returns:
            The one that is furthest from their mean.

        Raises:
            SettingsError: If none is known.
            InputError: If their vectors are zeros, or cancel.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.doesnt_match(["cat", "dog", "car"])
            'car'
        """
        known_words = [word for word in words if word in self]
        if not known_words:
            raise SettingsError("None of these keys is known, so there is no odd one out.")
        vectors = self._query_vectors(known_words)
        total = _sum_of(vectors)
        if not total.any():
            raise no_direction_error(known_words, vectors)
        return known_words[int(vectors.dot(total).argmin())]

    def wmdistance(self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True) -> float:
        """Compute the word mover's distance (Kusner et al. 2015) between two texts. Unknown words are left out.

        Each text is a mass of 1, spread over its words. This is the least mass × Euclidean distance that it takes to
        move one onto the other.

        Args:
            document1: The words of one text.
            document2: Those of the other.
            norm: Scale the vectors to length 1 first.

        Returns:
            The distance, which is infinite if a text has no known word.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> round(vectors.wmdistance(["cat"], ["cat", "car"]), 2)
            0.71
        """
        counts1 = Counter(word for word in document1 if word in self)
        counts2 = Counter(word for word in document2 if word in self)
        if not counts1 or not counts2:
            return math.inf
        return earth_movers_distance(
            self._query_vectors(list(counts1), norm),
            self._query_vectors(list(counts2), norm),
            list(counts1.values()),
            list(counts2.values()),
        )
