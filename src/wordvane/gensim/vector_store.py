"""The part of `KeyedVectors` that holds keys and vectors. Unlike `Embeddings`, it can be changed."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, Index, normalized
from wordvane.embeddings.sequence_filter import SequenceFilter
from wordvane.embeddings.shrinking import answering_part
from wordvane.embeddings.subwords import Subwords
from wordvane.errors import SettingsError, UnknownWordError
from wordvane.text.vocabulary import Key, Vocabulary, is_key


class Keyed:
    def __init__(self, vector_size: int, count: int = 0, dtype: object = np.float32) -> None:
        """`count` only reserves room in gensim. Vectors are always float32."""
        self.vector_size = vector_size
        self.index_to_key: list[Key] = []
        self.key_to_index: dict[Key, int] = {}
        self.vectors: Floats = np.zeros((0, vector_size), np.float32)
        self.counts: NDArray[np.int64] | None = None
        self.sequence_filters: tuple[SequenceFilter, ...] = ()  # for wordvane.hit_rate
        self.subwords: Subwords | None = None
        self.vectors_lockf: Floats = np.ones(1, np.float32)

    @property
    def wv(self) -> Self:
        """gensim's `KeyedVectors.load` gives a whole model if the file holds one, so scripts ask it for this."""
        return self

    @property
    def norms(self) -> Floats:
        return np.asarray(np.linalg.norm(self.vectors, axis=1))

    @classmethod
    def from_embeddings(cls, model: Embeddings) -> Self:
        keyed = cls(model.dim)
        keyed.adopt(answering_part(model))
        return keyed

    def adopt(self, parts: ModelData) -> None:
        self.index_to_key, self.counts, self.subwords = (
            list(parts.vocabulary.words),
            parts.counts,
            parts.tables.subwords,
        )
        self.key_to_index = dict(zip(self.index_to_key, range(len(self.index_to_key)), strict=True))
        self.vectors = np.array(parts.tables.inputs)
        self.sequence_filters = parts.sequence_filters
        self.vector_size = self.vectors.shape[1]

    def to_embeddings(self) -> Embeddings:
        """A copy, for the rest of wordvane."""
        parts = Embeddings(self.index_to_key, self.vectors).data
        tables = replace(parts.tables, subwords=self.subwords)
        parts = parts._replace(tables=tables, counts=self.counts, sequence_filters=self.sequence_filters)
        return Embeddings.from_data(parts)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__.pop("_index", None)
        super().__setattr__(name, value)

    @cached_property
    def _index(self) -> Index:
        """As gensim's norms, it does not see writes into `vectors` until `fill_norms(force=True)`."""
        return Index(self.vectors)

    def fill_norms(self, force: bool = False) -> None:
        self.vectors = self.vectors

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __repr__(self) -> str:
        return f"KeyedVectors<vector_size={self.vector_size}, {len(self)} keys>"

    def get_index(self, key: Key, default: int | None = None) -> int:
        """As in gensim, an integer that is no key is a row number."""
        row = self.key_to_index.get(
            key, int(key) if isinstance(key, Integral) and 0 <= int(key) < len(self) else default
        )
        if row is None:
            raise UnknownWordError(key, lambda: Vocabulary(self.index_to_key, None).near_spellings(key))
        return row

    def has_index_for(self, key: Key) -> bool:
        return self.get_index(key, -1) >= 0

    def __contains__(self, key: Key) -> bool:
        return self.has_index_for(key) or (self.subwords is not None and isinstance(key, str))

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        if self.subwords and isinstance(key, str) and key not in self.key_to_index:
            zeros = np.zeros(self.vector_size, np.float32)
            vector = next(self.subwords.compose([key], zeros))
            vector = zeros if vector is None else vector
        else:
            vector = self.vectors[self.get_index(key)].copy()
        return normalized(vector) if norm else vector

    word_vec = get_vector

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            return np.array([self.get_vector(key) for key in keys], np.float32).reshape(-1, self.vector_size)
        return self.get_vector(keys)

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        self.add_vectors([keys] if is_key(keys) else keys, np.reshape(weights, (-1, self.vector_size)), replace=True)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        self.add_vectors([key], np.reshape(vector, (1, -1)))
        return self.key_to_index[key]

    def add_vectors(self, keys: Iterable[Key], weights: ArrayLike, extras: None = None, replace: bool = False) -> None:
        """Known keys keep their vectors, unless `replace`."""
        keys, weights = list(keys), np.asarray(weights, np.float32)
        if weights.shape != (len(keys), self.vector_size) or extras:
            raise SettingsError(f"{len(keys):,} keys need {len(keys):,} × {self.vector_size} weights, and no extras.")
        places = {key: place for place, key in enumerate(keys)}
        new = [key for key in places if key not in self.key_to_index]
        if replace:
            known = [key for key in places if key in self.key_to_index]
            self.vectors[[self.key_to_index[key] for key in known]] = weights[[places[key] for key in known]]
        self.key_to_index.update(zip(new, range(len(self), len(self) + len(new)), strict=True))
        self.index_to_key += new
        self.vectors = _extended(self.vectors, weights[[places[key] for key in new]])
        self.counts = None if self.counts is None else np.pad(self.counts, (0, len(new)), constant_values=1)

    def get_vecattr(self, key: Key, attr: str) -> int:
        """Of the attributes, only `count` is kept. For a file that has none, gensim counts down from the first word."""
        if attr != "count":
            raise SettingsError(f"Of a key's attributes, only 'count' is kept, and not {attr!r}.")
        return len(self) - self.get_index(key) if self.counts is None else int(self.counts[self.get_index(key)])

    def get_normed_vectors(self) -> Floats:
        return normalized(self.vectors)

    def unit_normalize_all(self) -> None:
        self.vectors = normalized(self.vectors)

    def init_sims(self, replace: bool = False) -> None:
        self.vectors = normalized(self.vectors) if replace else self.vectors


def _extended(vectors: Floats, more: Floats) -> Floats:
    """With room to spare behind it, so that adding one vector at a time does not copy all of them each time."""
    room, size = vectors.base, len(vectors) + len(more)
    if not isinstance(room, _Room) or len(room) < size or room.ctypes.data != vectors.ctypes.data:
        room = _Room((max(size, 3 * len(vectors) // 2), vectors.shape[1]), np.float32)
        room[: len(vectors)] = vectors
    room[len(vectors) : size] = more
    return np.ndarray((size, vectors.shape[1]), np.float32, room)


class _Room(np.ndarray[Any, Any]):
    """Memory that `_extended` set aside, and so may write to."""
