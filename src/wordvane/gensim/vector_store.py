"""The part of `KeyedVectors` that holds keys and vectors. Unlike `Embeddings`, it can be changed."""

import itertools
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane._io import storage
from wordvane._util.validation import require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, Index, is_finite, normalized
from wordvane.embeddings.sequence_filter import SequenceFilter
from wordvane.embeddings.shrinking import NgramCentring, ngram_centring
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.errors import SettingsError, UnknownWordError
from wordvane.text.vocabulary import Key, Vocabulary, is_key

_MINUS_HALF = np.float32(-0.5)


class VectorStore:
    """Keys with their vectors. `KeyedVectors` describes the arguments and the attributes."""

    _ngram_centring: NgramCentring | None = None  # it is applied on lookup, so that mapped rows stay shared
    _is_imported = False  # as in `Vocabulary`: it decides how a model of these keys splits a text
    _kept_index: Index | None = None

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
        """Scripts assign to `vectors`, and searches must then see it."""
        if name == "vectors":
            super().__setattr__("_kept_index", None)
        super().__setattr__(name, value)

    # A `cached_property` would give the instance a dict, in which Python 3.11 finds every attribute more slowly.
    @property
    def _index(self) -> Index:
        """The index for searches. Like gensim's norms, it does not see writes into `vectors` until `fill_norms`."""
        index = self._kept_index
        if index is None:
            index = Index(self.vectors)
            self._kept_index = index
        return index

    def _drop_index(self) -> None:
        """Forget the vectors' lengths, unless the vectors lie read-only in a file and so cannot have changed."""
        if self.vectors.flags.writeable or not storage.is_mapped(self.vectors):
            self._kept_index = None

    @property
    def wv(self) -> Self:
        """These vectors themselves. gensim's `KeyedVectors.load` may give a whole model, so scripts ask it for `wv`."""
        return self

    @property
    def norms(self) -> Floats:
        """The length of each vector. Setting it to None, as scripts do after a change, is as `fill_norms`."""
        return np.asarray(np.sqrt(np.einsum("wd,wd->w", self.vectors, self.vectors)))

    @norms.setter
    def norms(self, value: None) -> None:
        if value is not None:
            raise SettingsError("`norms` follow from `vectors`, and can only be set to None. Scale `vectors` instead.")
        self._drop_index()

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __repr__(self) -> str:
        return f"KeyedVectors<vector_size={self.vector_size}, {len(self)} keys>"

    def __contains__(self, key: Key) -> bool:
        """Whether the key has a vector. With subwords, every string has one."""
        if key in self.key_to_index:
            return True
        return self.subwords is not None if isinstance(key, str) else self.has_index_for(key)

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """The vector of one key, or a matrix with a row for each of several."""
        if type(keys) is str or type(keys) is int:
            row = self.key_to_index.get(keys)
            return self.get_vector(keys) if row is None else np.array(self.vectors[row])
        if type(keys) is list:
            return self._vectors_of(keys)
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            return self._vectors_of(list(keys))
        return self.get_vector(keys)

    def _vectors_of(self, keys: Sequence[Key]) -> Floats:
        """What `get_vector` gives for each of the keys, as a new matrix."""
        rows = list(map(self.key_to_index.get, keys))
        unseen_places = []
        if None in rows:
            for place, key in enumerate(keys):
                if rows[place] is None and self.subwords and isinstance(key, str):
                    unseen_places.append(place)
                    rows[place] = 0  # any row will do, until it is overwritten
                elif rows[place] is None:
                    rows[place] = self.get_index(key)
        vectors = self.vectors.take(cast(list[int], rows), axis=0)
        if unseen_places:
            assert self.subwords
            origin, scale = self._ngram_centring or (None, 1)
            composed, _ = self.subwords.compose_all([str(keys[place]) for place in unseen_places], origin)
            vectors[unseen_places] = scale * composed
        return vectors

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        """Add or replace the vector of one key, or those of several."""
        if is_key(keys):
            keys = [keys]
        self.add_vectors(keys, np.asarray(weights).reshape(-1, self.vector_size), replace=True)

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
        vectors._take_queries_of(model, model.vectors.copy(), number_keys(model.data.vocabulary.words))
        return vectors

    def _take_queries_of(self, model: Embeddings, vectors: Floats, rows: dict[Key, int]) -> None:
        """Answer as the model does. `vectors` and `rows` are equal to the model's, and become the store's own."""
        data = model.data
        self._take(data, vectors, rows)
        if data.tables.use == "output":  # n-grams have no output vectors
            self.subwords = None
        elif self.subwords:
            self._ngram_centring = ngram_centring(data)
        if not vectors.flags.writeable:
            self._kept_index = Index(vectors, data.tables.stored_scales(data.counts))

    def _take(self, data: ModelData, vectors: Floats, rows: dict[Key, int]) -> None:
        """Replace all keys and vectors with a model's. `vectors` and `rows` become the store's own."""
        self.index_to_key = list(rows)
        self.key_to_index = rows
        self.vectors = vectors
        self.vector_size = vectors.shape[1]
        self.counts = data.counts
        self.subwords = data.tables.subwords
        self.sequence_filters = data.sequence_filters
        self._ngram_centring = None
        self._is_imported = data.vocabulary.is_imported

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
        return self._to_embeddings(np.array(self.vectors))

    def _to_embeddings(self, vectors: Floats) -> Embeddings:
        """A model of the store's keys with these vectors, which are not copied unless they are not float32."""
        vocabulary = Vocabulary(self.index_to_key, None, is_imported=self._is_imported)
        vectors = np.asarray(vectors)
        is_fit = vectors.dtype == np.float32 and vectors.ndim == 2 and vectors.flags.c_contiguous and vectors.size > 0
        if not is_fit or len(vectors) != len(self) or not is_finite(vectors):
            vectors = Embeddings(self.index_to_key, vectors).vectors  # which converts them, or says what is wrong
        subwords = self.subwords
        if subwords and self._ngram_centring:
            subwords = self._ngram_centring.apply(subwords)
        tables = Tables(vectors, subwords=subwords)
        return Embeddings.from_data(ModelData(vocabulary, tables, self.counts, sequence_filters=self.sequence_filters))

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
        try:
            return self.key_to_index[key]
        except KeyError:
            pass
        if isinstance(key, (int, np.integer)) and 0 <= int(key) < len(self):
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
        return key in self.key_to_index or (type(key) is not str and self.get_index(key, -1) >= 0)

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
        row = self.key_to_index.get(key)
        if row is not None:
            vector = self.vectors[row]
        elif self.subwords and isinstance(key, str):
            origin, scale = self._ngram_centring or (None, 1)
            composed = self.subwords.compose_word(key, origin)
            vector = np.zeros(self.vector_size, np.float32) if composed is None else scale * composed
        else:
            vector = self.vectors[self.get_index(key)]
        return unit_vector(vector) if norm else np.array(vector)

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
        return len(self) - row if self.counts is None else self.counts.item(row)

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
        weights = np.asarray(vector, np.float32).reshape(1, -1)
        if key in self.key_to_index or weights.size != self.vector_size:
            self.add_vectors([key], weights)
        else:  # the usual case, in half the time
            self._append({key: len(self.index_to_key)}, weights)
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
        # The usual case, which needs no sorting out: every key is new, and is listed once.
        new_rows = number_keys(keys, first=len(self))
        if len(new_rows) < len(keys) or not self.key_to_index.keys().isdisjoint(new_rows.keys()):
            weight_rows = number_keys(keys)
            if replace:
                self._replace_known(weight_rows, weights)
            keys = [key for key in weight_rows if key not in self.key_to_index]
            weights = weights[[weight_rows[key] for key in keys]]
            new_rows = number_keys(keys, first=len(self))
        if new_rows:
            self._append(new_rows, weights)

    def _append(self, new_rows: dict[Key, int], weights: Floats) -> None:
        """Add new keys, whose rows follow the last one, with their vectors."""
        self.vectors = _append_rows(self.vectors, weights)
        self.key_to_index.update(new_rows)
        self.index_to_key.extend(new_rows)
        if self.counts is not None:
            self.counts = _append_rows(self.counts, np.ones(len(new_rows), np.int64))

    def _replace_known(self, weight_rows: dict[Key, int], weights: Floats) -> None:
        """Give the known keys their rows of `weights`. Vectors that lie read-only in a file are copied first."""
        known_keys = [key for key in weight_rows if key in self.key_to_index]
        rows = [self.key_to_index[key] for key in known_keys]
        vectors = self.vectors if self.vectors.flags.writeable else self.vectors.copy()
        vectors[rows] = weights[[weight_rows[key] for key in known_keys]]
        self.vectors = vectors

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


def number_keys(keys: Iterable[Key], first: int = 0) -> dict[Key, int]:
    """Return each key's place among the keys, counted from `first`. Of a key that is repeated, it is the last."""
    return dict(zip(keys, itertools.count(first), strict=False))


def unit_vector(vector: Floats) -> Floats:
    """Return one vector at length 1, or zeros if it is zeros. For one vector it is far quicker than `normalized`."""
    squared_length = vector.dot(vector)
    unit: Floats = vector.dot(squared_length**_MINUS_HALF if squared_length else squared_length)  # sooner than `*`
    return unit


class _Buffer(np.ndarray[Any, Any]):
    """Memory that `_append_rows` has set aside, and so may write to.

    Attributes:
        rows_in_use: The array of its first rows that was handed out last. Only that one may grow in it.
    """

    rows_in_use: "weakref.ref[NDArray[Any]]"


def _append_rows(array: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """Return the array's rows followed by more, as the first rows of a buffer with room to spare.

    The next call uses that room, so adding one vector at a time does not copy all of them each time.
    """
    rows = len(array) + len(more)
    buffer = array.base
    if not isinstance(buffer, _Buffer) or len(buffer) < rows or buffer.rows_in_use() is not array:
        buffer = _Buffer((max(rows, 3 * len(array) // 2), *array.shape[1:]), more.dtype)
        buffer[: len(array)] = array
    longer: NDArray[Any] = np.ndarray((rows, *array.shape[1:]), more.dtype, buffer)
    longer[len(array) :] = more
    buffer.rows_in_use = weakref.ref(longer)
    return longer
