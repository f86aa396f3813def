"""The temporary file that holds a corpus's ids: writing it, and going through it in little memory."""

import hashlib
import mmap
import tempfile
import threading
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import SpillingArray, temporary_disk_errors, write_all
from wordvane._util.frozen import read_only
from wordvane._util.parallel import OrderedStage, run_on_threads
from wordvane.corpus.pretoken_cache import Ids
from wordvane.errors import NothingToTrainError
from wordvane.kernels import storing
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION, UNIT_END

Breaks = NDArray[np.uint8]  # a bit for each position of the ids, the lowest first: whether punctuation came before it

SIDE_ARRAY_BYTES = 1 << 22  # of memory, for each array beside the ids that grows with the text. More goes to disk

_SPAN_SIZE = 1 << 18  # ids that are handled at a time
_RENUMBERED_SIZE = 1 << 18  # likewise, by `finish`. Their bits must fill whole bytes
_MAX_RENUMBERING_THREADS = 4  # more would only wait for the hash
_BYTES_PER_ID = 4

_disk_errors = partial(temporary_disk_errors, "the corpus", f"It needs {_BYTES_PER_ID} bytes a token")


def release_pages(ids: Ids) -> None:
    """Leave the mapped pages that were read to the system's cache, so that they stop counting as this process's."""
    mapping = getattr(ids.base, "obj", None)
    if mapping is not None and hasattr(mapping, "madvise"):  # not on Windows, nor for ids in ordinary memory
        mapping.madvise(mmap.MADV_DONTNEED)


def spans(ids: Ids) -> Iterator[tuple[int, Ids]]:
    """Yield the ids in short slices, each with its start, and release each one's pages afterwards."""
    for start in range(0, len(ids), _SPAN_SIZE):
        yield start, ids[start : start + _SPAN_SIZE]
        release_pages(ids)


def with_punctuation(span: Ids, start: int, breaks: Breaks | None) -> Ids:
    """Return a span of ids that begins at position `start`, with PUNCTUATION put back where `breaks` has it."""
    if breaks is None:
        return span
    first_byte, first_bit = divmod(start, 8)
    bits = np.unpackbits(breaks[first_byte : (start + len(span)) // 8 + 1], bitorder="little")
    return np.insert(span, np.flatnonzero(bits[first_bit : first_bit + len(span)]), PUNCTUATION)


def marked_spans(ids: Ids, breaks: Breaks | None) -> Iterator[Ids]:
    """Yield the ids in short slices, with PUNCTUATION put back."""
    return (with_punctuation(span, start, breaks) for start, span in spans(ids))


class FinishedIds(NamedTuple):
    """What `IdFile.finish` returns."""

    counts: NDArray[np.int64]  # by new id
    ids: Ids  # the whole text, memory-mapped
    breaks: Breaks | None  # None if no punctuation stood between two tokens
    digest: "hashlib._Hash"  # the SHA-256 of `ids`


class IdFile:
    """A context manager that counts and stores ids. The file has no name, so it goes however the process ends.

    Attributes:
        has_words: For each end of a document that was appended, whether the document holds a token, and so is kept.
    """

    def __init__(self) -> None:
        self._counts = np.zeros(0, np.int64)  # by id; it grows with the vocabulary
        self._vocabulary_size = 0
        self._size = 0
        self._totals = np.zeros(storing.TOTALS, np.int64)
        self._totals[storing.PREVIOUS] = DOCUMENT_END
        self._lock = threading.Lock()  # for the file's position
        self.has_words = SpillingArray(bool, SIDE_ARRAY_BYTES, SIDE_ARRAY_BYTES)

    def __enter__(self) -> Self:
        with _disk_errors():
            self._file = tempfile.TemporaryFile(prefix="wordvane-", buffering=0)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self.has_words.close()

    @property
    def tokens(self) -> int:
        """How many tokens have been stored so far."""
        return int(self._totals[storing.TOKENS])

    @property
    def units(self) -> int:
        """How many units that hold a token have ended."""
        return int(self._totals[storing.UNITS])

    @property
    def documents(self) -> int:
        """How many documents that hold a token have ended."""
        return int(self._totals[storing.DOCUMENTS])

    def append(self, ids: Ids, vocabulary_size: int) -> None:
        """Count and write ids, without the ends of empty units and documents. One thread at a time may call this.

        Args:
            ids: They may hold PUNCTUATION. The array is overwritten.
            vocabulary_size: All ids so far are below it.
        """
        if vocabulary_size > len(self._counts):
            self._counts = np.append(self._counts, np.zeros(vocabulary_size, np.int64))
        self._vocabulary_size = vocabulary_size
        has_words = np.empty(len(ids), bool)
        size, ends = storing.count_ids(ids, self._counts, has_words, self._totals)
        self.has_words.append(has_words[:ends])
        self._size += size
        with _disk_errors():
            write_all(self._file, ids[:size])

    def final_order(self, by_count: bool) -> NDArray[np.intp]:
        """Return, for each id of the finished file, the one under which the word was appended.

        Args:
            by_count: Order the words by descending count, so that a minimum count is one comparison of ids, and drop
                those that do not occur.

        Raises:
            NothingToTrainError: If no token was stored.
        """
        if not self.tokens:
            raise NothingToTrainError("The corpus is empty: none of its words is left.")
        if not by_count:
            return np.arange(self._vocabulary_size)
        commonest_first = np.argsort(-self._counts[: self._vocabulary_size], kind="stable")
        return commonest_first[: np.count_nonzero(self._counts)]

    def finish(self, old_ids: NDArray[np.intp], threads: int) -> FinishedIds:
        """Replace old_ids[i] by i throughout the file, and map it."""
        new_ids = np.empty(2 + self._vocabulary_size, np.int32)
        new_ids[:2] = (DOCUMENT_END, UNIT_END)
        new_ids[2 + old_ids] = np.arange(len(old_ids))
        has_breaks = self._totals[storing.BREAKS] > 0
        breaks = SpillingArray(np.uint8, (self._size + 7) // 8 if has_breaks else 0, SIDE_ARRAY_BYTES)
        digest = hashlib.sha256()

        def record(renumbered: tuple[Ids, NDArray[np.uint8]]) -> None:
            ids, flags = renumbered
            digest.update(ids.data)
            if has_breaks:
                breaks.append(np.packbits(flags, bitorder="little"))

        recording = OrderedStage(record)

        def renumber(number: int, start: int) -> None:
            ids = self._read_at(start, min(_RENUMBERED_SIZE, self._size - start))
            flags = np.empty(len(ids), np.uint8)
            storing.renumber_ids(ids, flags, new_ids)
            self._write_at(start, ids)
            recording.enter(number, (ids, flags))

        starts = range(0, self._size, _RENUMBERED_SIZE)
        compile_kernel = partial(storing.renumber_ids, np.empty(0, np.int32), np.empty(0, np.uint8), new_ids)
        run_on_threads(starts, renumber, min(threads, _MAX_RENUMBERING_THREADS), compile_kernel)
        mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        break_bits = read_only(breaks.to_array()) if has_breaks else None
        return FinishedIds(self._counts[old_ids], np.frombuffer(mapping, np.int32), break_bits, digest)

    def _read_at(self, position: int, size: int) -> Ids:
        """Return so many of the ids, from this position on."""
        ids = np.empty(size, np.int32)
        rest = ids.view(np.uint8)
        with self._lock, _disk_errors():
            self._file.seek(_BYTES_PER_ID * position)
            while len(rest):
                rest = rest[self._file.readinto(rest.data) :]
        return ids

    def _write_at(self, position: int, ids: Ids) -> None:
        """Overwrite the ids from this position on."""
        with self._lock, _disk_errors():
            self._file.seek(_BYTES_PER_ID * position)
            write_all(self._file, ids)
