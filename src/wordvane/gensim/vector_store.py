"""The part of `KeyedVectors` that holds keys and vectors. Unlike `Embeddings`, it can be changed."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, Index, normalized
from wordvane.embeddings.sequence_filter import SequenceFilter
from wordvane.embeddings.shrinking import data_for_queries
from wordvane.embeddings.subwords import Subwords
from wordvane.errors import SettingsError, UnknownWordError
from wordvane.text.vocabulary import Key, Vocabulary, is_key


class VectorStore:
    """Keys with their vectors. `KeyedVectors` describes the arguments and the attributes."""

    def __init__(self, vector_size: int, count: int = 0, dtype: object = np.float32) -> None:
        self.vector_size = require_whole("vector_size", vector_size, 0)
        self.index_to_key: list[Key] = []
        self.key_to_index: dict[Key, int] = {}
        self.vectors: Floats = np.zeros((0, vector_size), np.float32)
        self.vectors_lockf: Floats = np.ones(1, np.float32)  # training refuses any other value
        # gensim has none of these three.
        self.counts: NDArray[np.int64] | None = None
        self.subwords: Subwords | None = None
        self.sequence_filters: tuple[SequenceFilter, ...] = ()  # for wordvane.hit_rate

    def __setattr__(self, name: str, value: Any) -> None:
        """Scripts assign to `vectors` and the like, and searches must then see it."""
        self._drop_index()
        super().__setattr__(name, value)

    @cached_property
    def _index(self) -> Index:
        """The index for searches. Like gensim's norms, it does not see writes into `vectors` until `fill_norms`."""
        return Index(self.vectors)

    def _drop_index(self) -> None:
        self.__dict__.pop("_index", None)

    @property
    def wv(self) -> Self:
        """These vectors themselves. gensim's `KeyedVectors.load` may give a whole model, so scripts ask it for `wv`."""
        return self

    @property
    def norms(self) -> Floats:
        """The length of each vector."""
        return np.asarray(np.linalg.norm(self.vectors, axis=1))

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __repr__(self) -> str:
        return f"KeyedVectors<vector_size={self.vector_size}, {len(self)} keys>"

    def __contains__(self, key: Key) -> bool:
        """Whether the key has a vector. With subwords, every string has one."""
        return self.has_index_for(key) or (self.subwords is not None and isinstance(key, str))

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """The vector of one key, or a matrix with a row for each of several."""
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            return np.array([self.get_vector(key) for key in keys], np.float32).reshape(-1, self.vector_size)
        return self.get_vector(keys)

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        """Add or replace the vector of one key, or those of several."""
        if is_key(keys):
            keys = [keys]
        self.add_vectors(keys, np.reshape(weights, (-1, self.vector_size)), replace=True)

    @classmethod
    def from_embeddings(cls, model: Embeddings) -> Self:
        """Copy a model of wordvane, to query it as gensim's. gensim has no such method.

        Args:
            model: The model. Only the vectors that it answers with are taken, with its counts and any n-grams.

        Returns:
            The copy.

        Example:
            >>> wv.gensim.KeyedVectors.from_embeddings(wv.Embeddings(["cat", "dog"], [[1, 0], [4, 3]]))
            KeyedVectors<vector_size=2, 2 keys>
        """
        vectors = cls(model.dim)
        vectors._copy_from(data_for_queries(model))
        return vectors

    def _copy_from(self, data: ModelData) -> None:
        """Replace all keys and vectors with the model's words and input vectors."""
        self.index_to_key = list(data.vocabulary.words)
        self.key_to_index = {key: row for row, key in enumerate(self.index_to_key)}
        self.vectors = np.array(data.tables.inputs)
        self.vector_size = self.vectors.shape[1]
        self.counts = data.counts
        self.subwords = data.tables.subwords
        self.sequence_filters = data.sequence_filters

    def to_embeddings(self) -> Embeddings:
        """Copy the vectors, for the rest of wordvane. gensim has no such method.

        Returns:
            A model with the same keys, vectors, counts and n-grams.

        Raises:
            SettingsError: If there are no keys, or a vector has a number that is not finite.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.to_embeddings().words
            ['cat', 'dog', 'car']
        """
        data = Embeddings(self.index_to_key, self.vectors).data
        tables = replace(data.tables, subwords=self.subwords)
        data = data._replace(tables=tables, counts=self.counts, sequence_filters=self.sequence_filters)
        return Embeddings.from_data(data)

    def get_index(self, key: Key, default: int | None = None) -> int:
        """Find a key's row in `vectors`.

        Args:
            key: A key. As in gensim, an integer that is no key is taken for a row number.
            default: What to return for an unknown key, in place of raising.

        Returns:
            The row's number.

        Raises:
            UnknownWordError: If the key is unknown and there is no default. It is a `KeyError`.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.get_index("dog"), vectors.get_index("cow", default=-1)
            (1, -1)
        """
        if key in self.key_to_index:
            return self.key_to_index[key]
        if isinstance(key, Integral) and 0 <= int(key) < len(self):
            return int(key)
        if default is None:
            raise UnknownWordError(key, lambda: Vocabulary(self.index_to_key, None).near_spellings(key))
        return default

    def has_index_for(self, key: Key) -> bool:
        """Tell whether a key has a row of its own. Unlike `in`, it does not count a vector made from n-grams.

        Args:
            key: A key, or a row number.

        Returns:
            True if it has one.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.has_index_for("cow")
            False
        """
        return self.get_index(key, -1) >= 0

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """Look up a key's vector. `word_vec` is its older name.

        With subwords, an unseen word's vector is made from its n-grams. It is zeros if none of those was trained.

        Args:
            key: A key, or a row number.
            norm: Scale the vector to length 1.

        Returns:
            A copy of the vector.

        Raises:
            UnknownWordError: If the key is unknown. It is a `KeyError`.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.get_vector("dog", norm=True)
            array([0.8, 0.6], dtype=float32)
        """
        if self.subwords and isinstance(key, str) and key not in self.key_to_index:
            zeros = np.zeros(self.vector_size, np.float32)
            composed = next(self.subwords.compose([key], zeros))
            vector = zeros if composed is None else composed
        else:
            vector = self.vectors[self.get_index(key)].copy()
        return normalized(vector) if norm else vector

    word_vec = get_vector

    def get_vecattr(self, key: Key, attr: str) -> int:
        """Look up how often a key occurred.

        Args:
            key: A key, or a row number.
            attr: It must be "count". gensim's other attributes are not kept.

        Returns:
            The count. If the counts are unknown, they fall by one from the first key to the last, as in gensim.

        Raises:
            SettingsError: If `attr` is not "count".
            UnknownWordError: If the key is unknown.

        Example:
            >>> model = wv.gensim.Word2Vec([["the", "cat", "saw", "the", "dog"]] * 5)
            >>> model.wv.get_vecattr("the", "count")
            10
        """
        if attr != "count":
            raise SettingsError(f"Of a key's attributes, only 'count' is kept, and not {attr!r}.")
        row = self.get_index(key)
        return len(self) - row if self.counts is None else int(self.counts[row])

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Add one key. If it is known already, it keeps the vector that it has.

        Args:
            key: A string or an integer.
            vector: Its `vector_size` numbers.

        Returns:
            The number of the key's row.

        Raises:
            SettingsError: If the vector has another size.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vector("cat", [1, 0])
            0
        """
        self.add_vectors([key], np.reshape(vector, (1, -1)))
        return self.key_to_index[key]

    def add_vectors(self, keys: Iterable[Key], weights: ArrayLike, extras: None = None, replace: bool = False) -> None:
        """Add keys after the last one. If there are counts, each new key has a count of 1.

        Args:
            keys: Strings or integers. One that is listed twice gets its last vector.
            weights: Their vectors, a row for each.
            extras: Refused, unless it is None or empty: keys have no other attributes here.
            replace: Give known keys their new vectors. Otherwise they keep their old ones.

        Raises:
            SettingsError: If `weights` has another shape, or there are `extras`.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.add_vectors(["cat", "cow"], [[2, 0], [3, 1]], replace=True)
            >>> len(vectors), vectors["cat"]
            (4, array([2., 0.], dtype=float32))
        """
        keys = list(keys)
        weights = np.asarray(weights, np.float32)
        if weights.shape != (len(keys), self.vector_size) or extras:
            raise SettingsError(f"{len(keys):,} keys need {len(keys):,} × {self.vector_size} weights, and no extras.")
        weight_rows = {key: row for row, key in enumerate(keys)}

        if replace:
            known_keys = [key for key in weight_rows if key in self.key_to_index]
            rows = [self.key_to_index[key] for key in known_keys]
            self.vectors[rows] = weights[[weight_rows[key] for key in known_keys]]

        new_keys = [key for key in weight_rows if key not in self.key_to_index]
        self.key_to_index.update({key: row for row, key in enumerate(new_keys, len(self))})
        self.index_to_key += new_keys
        self.vectors = _append_rows(self.vectors, weights[[weight_rows[key] for key in new_keys]])
        if self.counts is not None:
            self.counts = np.pad(self.counts, (0, len(new_keys)), constant_values=1)

    def fill_norms(self, force: bool = False) -> None:
        """Make searches see what was written into `vectors`.

        Args:
            force: Ignored: it always does so.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.vectors[2] = [9, 0]
            >>> vectors.fill_norms(force=True)
            >>> vectors.most_similar("cat", topn=1)
            [('car', 1.0)]
        """
        self._drop_index()

    def get_normed_vectors(self) -> Floats:
        """Scale a copy of all vectors to length 1.

        Returns:
            A row for each key. A vector of zeros stays as it is.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.get_normed_vectors()[1]
            array([0.8, 0.6], dtype=float32)
        """
        return normalized(self.vectors)

    def unit_normalize_all(self) -> None:
        """Scale all vectors to length 1. Their lengths are lost.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.unit_normalize_all()
            >>> vectors["dog"]
            array([0.8, 0.6], dtype=float32)
        """
        self.vectors = normalized(self.vectors)

    def init_sims(self, replace: bool = False) -> None:
        """Do what `fill_norms` does. Scripts for gensim 3 call it before they search.

        Args:
            replace: Also scale all vectors to length 1, as `unit_normalize_all` does.

        Example:
            >>> vectors = wv.gensim.KeyedVectors(2)
            >>> vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
            >>> vectors.init_sims(replace=True)
            >>> vectors["dog"]
            array([0.8, 0.6], dtype=float32)
        """
        self._drop_index()
        if replace:
            self.unit_normalize_all()


class _Buffer(np.ndarray[Any, Any]):
    """Memory that `_append_rows` has set aside, and so may write to."""


def _append_rows(vectors: Floats, more: Floats) -> Floats:
    """Return the vectors followed by more, as the first rows of a buffer with room to spare.

    The next call uses that room, so adding one vector at a time does not copy all of them each time.
    """
    rows = len(vectors) + len(more)
    dim = vectors.shape[1]
    buffer = vectors.base
    if not isinstance(buffer, _Buffer) or len(buffer) < rows or buffer.ctypes.data != vectors.ctypes.data:
        buffer = _Buffer((max(rows, 3 * len(vectors) // 2), dim), np.float32)
        buffer[: len(vectors)] = vectors
    buffer[len(vectors) : rows] = more
    return np.ndarray((rows, dim), np.float32, buffer)
