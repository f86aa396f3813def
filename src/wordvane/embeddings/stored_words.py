"""A vocabulary that stays in a mapped file, so that processes share it.

As Python's strings in a list and a dict, a word takes about 130 bytes in every process. So a file also holds a hash
table with chaining. A word's bucket is the CRC-32 of its stored bytes, modulo the number of words. `first_rows` has
each bucket's first row, and `next_rows` each row's successor in its bucket; 0 ends a chain, as rows only rise along it.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import chain, count
from numbers import Number
from typing import Any, NamedTuple, overload
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.storage.container import Arrays
from wordvane._util.frozen import FrozenList
from wordvane.text.vocabulary import _BETWEEN_KEYS, Key, Vocabulary, _pack_key, _unpack_key, _unpack_keys

_WORD_STARTS = "serving.word_starts"
_FIRST_ROWS = "serving.first_rows"
_NEXT_ROWS = "serving.next_rows"

_EMPTY_BUCKET = -1
_MAX_PACKED_BYTES = 2**31 - 2  # positions are stored as int32
_RECENT_WORDS = 2_048  # whose rows a process remembers, in about 0.5 MB
_WORDS_PER_BLOCK = 4_096
_BYTES_PER_BLOCK = 1 << 15


@dataclass(frozen=True)
class _IndexArray:
    """An array of the hash table. That is built when its turn comes, while the table before it is being written."""

    build_index: Callable[[], Arrays]
    name: str
    shape: tuple[int]
    dtype = np.dtype(np.int32)

    def __getitem__(self, span: slice) -> NDArray[np.int32]:
        return self.build_index()[self.name][span]


def index_arrays(packed_words: NDArray[np.uint8], words: int) -> dict[str, storage.RowSource]:
    """Return the arrays of the hash table for a file's `words`, which are so many."""
    if len(packed_words) > _MAX_PACKED_BYTES:
        return {}
    build_index = cache(partial(_build_index, packed_words))
    lengths = {_WORD_STARTS: words + 1, _FIRST_ROWS: words, _NEXT_ROWS: words}
    return {name: _IndexArray(build_index, name, (length,)) for name, length in lengths.items()}


def _build_index(packed_words: NDArray[np.uint8]) -> Arrays:
    separators = np.flatnonzero(packed_words == _BETWEEN_KEYS[0])
    starts = np.concatenate([[0], separators + 1, [len(packed_words) + 1]]).astype(np.int32)
    size = len(starts) - 1
    buckets = np.fromiter(map(crc32, packed_words.tobytes().split(_BETWEEN_KEYS)), np.int64, size) % size

    # One sort orders the rows by bucket, and within a bucket by row. So a commoner word is found sooner.
    buckets, rows = np.divmod(np.sort(buckets * size + np.arange(size)), size)
    follows = buckets[1:] == buckets[:-1]
    is_first = np.concatenate([[True], ~follows])
    first_rows = np.full(size, _EMPTY_BUCKET, np.int32)
    first_rows[buckets[is_first]] = rows[is_first]
    next_rows = np.zeros(size, np.int32)
    next_rows[rows[:-1][follows]] = rows[1:][follows]
    return {_WORD_STARTS: starts, _FIRST_ROWS: first_rows, _NEXT_ROWS: next_rows}


class DecodedWords(NamedTuple):
    """A file's keys as Python's objects."""

    words: FrozenList[Key]
    rows: dict[Key, int]


def decode_words(packed: NDArray[np.uint8]) -> DecodedWords | None:
    """Return a file's `words` with their rows; or None if they are damaged, which `read_vocabulary` then reports.

    It runs while another thread reads the tables, so it goes by blocks and lets that thread have the GIL between them.
    """
    content = packed.tobytes()
    words: list[Key] = []
    rows: dict[Key, int] = {}
    start = 0
    while start <= len(content):
        stop = content.find(_BETWEEN_KEYS, start + _BYTES_PER_BLOCK)
        if stop < 0:
            stop = len(content)
        try:
            block = list(_unpack_keys(content[start:stop]))
        except ValueError:
            return None
        rows.update(zip(block, count(len(words)), strict=False))
        words += block
        start = stop + 1
        time.sleep(0)
    return DecodedWords(FrozenList(words), rows) if len(rows) == len(words) else None


def read_vocabulary(contents: storage.Contents, decoded: DecodedWords | None = None) -> Vocabulary:
    """Return a file's vocabulary: left in the file if that is mapped and has the hash table, and else in memory."""
    metadata, arrays = contents
    if metadata.get("pieces"):
        from wordvane.text.pieces.vocabulary import PieceVocabulary  # here, as its imports would slow every load

        return PieceVocabulary.from_arrays(metadata, arrays)
    words: Any
    rows: Any
    if decoded:
        words, rows = decoded
    elif _WORD_STARTS in arrays and storage.is_mapped(arrays["words"]):
        words = StoredWords(arrays["words"], arrays[_WORD_STARTS])
        rows = StoredRows(words, arrays[_FIRST_ROWS], arrays[_NEXT_ROWS])
    else:
        return Vocabulary.from_arrays(metadata, arrays)
    # The tokenizer and the phrases are read as ever, with no words but the empty one.
    vocabulary = Vocabulary.from_arrays(metadata, arrays | {"words": np.empty(0, np.uint8)})
    vocabulary.words = words
    vocabulary._rows = rows
    return vocabulary


class StoredWords(Sequence[Key]):
    """The key of each row, decoded when it is asked for. A slice is a list.

    Attributes:
        packed: The keys as the file has them, with a byte between each two.
        starts: Where each begins, and where one after the last would.
    """

    def __init__(self, packed: NDArray[np.uint8], starts: NDArray[np.int32]) -> None:
        if starts.ndim != 1 or packed.ndim != 1 or len(starts) < 2:
            raise ValueError("the words' starts have the wrong shape")
        if starts[0] != 0 or starts[-1] != len(packed) + 1 or not (starts[1:] > starts[:-1]).all():
            raise ValueError("the words' starts do not fit their bytes")
        # A memoryview gives one item several times sooner than an array does.
        self.packed = packed.data
        self.starts = starts.data
        self._size = len(starts) - 1

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, row: int) -> Key: ...

    @overload
    def __getitem__(self, row: slice) -> list[Key]: ...

    def __getitem__(self, row: int | slice) -> Key | list[Key]:
        if isinstance(row, slice):
            rows = range(self._size)[row]
            if rows.step != 1 or not rows:
                return [self[one] for one in rows]
            return list(_unpack_keys(self._bytes_of(rows.start, rows.stop)))
        if not 0 <= row < self._size:
            row = range(self._size)[row]  # from the end, or an IndexError
        return _unpack_key(self._bytes_of(row, row + 1))

    def _bytes_of(self, start: int, stop: int) -> bytes:
        return self.packed[self.starts[start] : self.starts[stop] - 1].tobytes()

    def __iter__(self) -> Iterator[Key]:
        starts = range(0, self._size, _WORDS_PER_BLOCK)
        return chain.from_iterable(self[start : start + _WORDS_PER_BLOCK] for start in starts)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy cannot hold the file, so it gets the words themselves."""
        return FrozenList, (self[:],)


class StoredRows(Mapping[Key, int]):
    """The row of each key, from the file's hash table. It answers as a dict of them would."""

    def __init__(self, words: StoredWords, first_rows: NDArray[np.int32], next_rows: NDArray[np.int32]) -> None:
        size = len(words)
        if first_rows.shape != (size,) or next_rows.shape != (size,) or max(first_rows.max(), next_rows.max()) >= size:
            raise ValueError("the hash table does not fit the words")
        self._words = words
        packed = words.packed
        starts = words.starts
        first_row_of = first_rows.data
        next_row_of = next_rows.data

        # A closure reaches its tables sooner than a method would, and the cache answers without running any Python.
        @lru_cache(_RECENT_WORDS)
        def get(word: Any, default: Any = None) -> Any:
            try:
                wanted = word.encode() if type(word) is str else _pack_any(word)
            except UnicodeEncodeError:
                wanted = _pack_key(word)
            row = first_row_of[crc32(wanted) % size]
            previous = _EMPTY_BUCKET
            while row > previous:
                if packed[starts[row] : starts[row + 1] - 1].tobytes() == wanted:
                    return row
                previous = row
                row = next_row_of[row]
            return default

        self.get = get  # type: ignore[method-assign]

    def __getitem__(self, word: Key) -> int:
        row = self.get(word)
        if row is None:
            raise KeyError(word)
        return row

    def __contains__(self, word: object) -> bool:
        return self.get(word) is not None  # type: ignore[call-overload]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._words)

    def __len__(self) -> int:
        return len(self._words)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy cannot hold the file, so it gets a dict."""
        return dict, (), None, None, zip(self._words, range(len(self)), strict=True)


def _pack_any(value: Any) -> bytes:
    """Return the stored form of the key that equals a value, as 7 equals 7.0; or else bytes that no key has."""
    if isinstance(value, str):
        return _pack_key(value)
    try:
        if isinstance(value, Number) and int(value) == value:  # type: ignore[call-overload]
            return _pack_key(int(value))  # type: ignore[call-overload]
    except (TypeError, ValueError, OverflowError):  # a complex number, NaN or infinity
        pass
    return _BETWEEN_KEYS
