"""The temporary file that holds a corpus's ids."""

import hashlib
import mmap
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import temporary_disk, write_all
from wordvane.corpus.encoder import Batch, Ids
from wordvane.errors import NothingToTrainError
from wordvane.kernels.pieces import DOCUMENT_END, UNIT_END, count_ids

_SPAN = 1 << 18  # ids handled at a time
_WAITING = 3  # batches, at most


_disk_errors = partial(temporary_disk, "the corpus", "It needs 4 bytes a token")


def release(ids: Ids) -> None:
    """Leave the pages that have been read to the system's cache, so that they stop counting as this process's."""
    mapping = getattr(ids.base, "obj", None)
    if hasattr(mapping, "madvise"):
        mapping.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]


def spans(ids: Ids) -> Iterator[tuple[int, Ids]]:
    """Short runs of the ids, each with its start."""
    for start in range(0, len(ids), _SPAN):
        yield start, ids[start : start + _SPAN]
        release(ids)


class IdFile:
    """Counts and stores ids. The file has no name, so it goes however the process ends."""

    def __init__(self, threads: int) -> None:
        """If there may be more than one thread, it works on one of its own."""
        self._has_thread = threads > 1

    def __enter__(self) -> Self:
        with _disk_errors():
            self._file = tempfile.TemporaryFile(prefix="wordvane-", buffering=0)
        self._writer, self._waiting = ThreadPoolExecutor(1, "wordvane"), deque[Future[None]]()
        self._counts, self._words, self._previous = np.zeros(1 << 16, np.int64), 0, DOCUMENT_END
        self.tokens = self.units = self.documents = 0
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.shutdown(cancel_futures=True)
        self._file.close()

    def append(self, batch: Batch, words: int) -> None:
        """Add ids that are all below `words`."""
        if self._words and self._has_thread:
            self._waiting.append(self._writer.submit(self._store, batch, words))
        else:  # the first batch compiles on this thread, where Ctrl-C reaches it
            self._store(batch, words)
        self._words = words
        if len(self._waiting) > _WAITING:
            self._waiting.popleft().result()

    def _store(self, batch: Batch, words: int) -> None:
        ids = batch()
        if words > len(self._counts):
            self._counts = np.pad(self._counts, (0, words))
        size, tokens, units, documents = count_ids(ids, self._counts, self._previous)
        self.tokens, self.units, self.documents = self.tokens + tokens, self.units + units, self.documents + documents
        self._previous = int(ids[size - 1]) if size else self._previous
        self._write(ids[:size])

    def _write(self, ids: Ids) -> None:
        with _disk_errors():
            write_all(self._file, ids)

    def finish(self, by_count: bool) -> tuple[NDArray[np.intp], NDArray[np.int64], Ids, Any]:
        """`by_count`, renumber the words that occur by falling count, so that a minimum count is one comparison.

        Gives the old numbers in the new order, their counts, the mapped ids, and the SHA-256 of those.
        """
        for stored in self._waiting:
            stored.result()
        if not self.tokens:
            raise NothingToTrainError("The corpus is empty: none of its words is left.")
        order, rank = np.arange(self._words), np.empty(self._words + 2, np.int32)
        if by_count:
            order = np.argsort(-self._counts[: self._words], kind="stable")[: np.count_nonzero(self._counts)]
        rank[order], rank[UNIT_END], rank[DOCUMENT_END] = np.arange(len(order)), UNIT_END, DOCUMENT_END
        digest = hashlib.sha256()
        self._file.seek(0)
        while data := self._file.read(4 * _SPAN):
            ids = rank.take(np.frombuffer(data, np.int32))
            digest.update(ids.data)
            self._file.seek(-len(data), 1)
            self._write(ids)
        return (
            order,
            self._counts[order],
            np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), np.int32),
            digest,
        )
