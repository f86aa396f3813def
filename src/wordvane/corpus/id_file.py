"""The temporary file that holds a corpus's ids: writing it, and going through it in little memory."""

import hashlib
import mmap
import os
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import temporary_disk_errors, write_all
from wordvane.corpus.encoder import Ids, MakeIds
from wordvane.errors import NothingToTrainError
from wordvane.kernels.pretokens import DOCUMENT_END, UNIT_END, count_ids

_SPAN_SIZE = 1 << 18  # ids that are handled at a time
_BYTES_PER_ID = 4
_MAX_PENDING_WRITES = 3  # beyond which reading waits for the writing thread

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


class FinishedIds(NamedTuple):
    """What `IdFile.finish` returns."""

    old_ids: NDArray[np.intp]  # for each new id, the one under which the word was appended
    counts: NDArray[np.int64]  # by new id
    ids: Ids  # the whole text, memory-mapped
    digest: "hashlib._Hash"  # the SHA-256 of `ids`


class IdFile:
    """A context manager that counts and stores ids. The file has no name, so it goes however the process ends.

    Args:
        threads: With more than one, counting and writing run on a thread of their own.

    Attributes:
        tokens: How many have been stored so far.
        units: How many that hold a token have ended.
        documents: Likewise.
    """

    def __init__(self, threads: int) -> None:
        self._writes_in_background = threads > 1
        self._pending_writes: deque[Future[None]] = deque()
        self._counts = np.zeros(1 << 16, np.int64)  # by id; it grows with the vocabulary
        self._vocabulary_size = 0
        self._last_id = DOCUMENT_END
        self.tokens = 0
        self.units = 0
        self.documents = 0

    def __enter__(self) -> Self:
        with _disk_errors():
            self._file = tempfile.TemporaryFile(prefix="wordvane-", buffering=0)
        self._writer = ThreadPoolExecutor(1, "wordvane")
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.shutdown(cancel_futures=True)
        self._file.close()

    def append(self, make_ids: MakeIds, vocabulary_size: int) -> None:
        """Add the ids that the function gives, which are all below `vocabulary_size`."""
        # The first call stays on this thread, where Ctrl-C reaches the compiler.
        is_first_call = self._vocabulary_size == 0
        if self._writes_in_background and not is_first_call:
            self._pending_writes.append(self._writer.submit(self._count_and_write, make_ids, vocabulary_size))
        else:
            self._count_and_write(make_ids, vocabulary_size)
        self._vocabulary_size = vocabulary_size
        if len(self._pending_writes) > _MAX_PENDING_WRITES:
            self._pending_writes.popleft().result()

    def _count_and_write(self, make_ids: MakeIds, vocabulary_size: int) -> None:
        """Count the ids, and write them without the ends of empty units and documents."""
        ids = make_ids()
        if vocabulary_size > len(self._counts):
            self._counts = np.pad(self._counts, (0, vocabulary_size))
        size, tokens, units, documents = count_ids(ids, self._counts, self._last_id)
        self.tokens += tokens
        self.units += units
        self.documents += documents
        if size:
            self._last_id = int(ids[size - 1])
        self._write(ids[:size])

    def _write(self, ids: Ids) -> None:
        with _disk_errors():
            write_all(self._file, ids)

    def finish(self, by_count: bool) -> FinishedIds:
        """Wait for the writes, and map the file.

        Args:
            by_count: Renumber the words by descending count, so that a minimum count is one comparison of ids, and
                drop those that do not occur.

        Raises:
            NothingToTrainError: If no token was stored.
        """
        for write in self._pending_writes:
            write.result()
        if not self.tokens:
            raise NothingToTrainError("The corpus is empty: none of its words is left.")

        if by_count:
            commonest_first = np.argsort(-self._counts[: self._vocabulary_size], kind="stable")
            old_ids = commonest_first[: np.count_nonzero(self._counts)]
        else:
            old_ids = np.arange(self._vocabulary_size)
        digest = self._renumber(old_ids)
        mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return FinishedIds(old_ids, self._counts[old_ids], np.frombuffer(mapping, np.int32), digest)

    def _renumber(self, old_ids: NDArray[np.intp]) -> "hashlib._Hash":
        """Replace old_ids[i] by i throughout the file, and return the SHA-256 of the result."""
        new_id_of = np.empty(self._vocabulary_size + 2, np.int32)  # the last two entries are for the ends, -2 and -1
        new_id_of[old_ids] = np.arange(len(old_ids))
        new_id_of[UNIT_END] = UNIT_END
        new_id_of[DOCUMENT_END] = DOCUMENT_END

        digest = hashlib.sha256()
        self._file.seek(0)
        while data := self._file.read(_BYTES_PER_ID * _SPAN_SIZE):
            ids = new_id_of.take(np.frombuffer(data, np.int32))
            digest.update(ids.data)
            self._file.seek(-len(data), os.SEEK_CUR)
            self._write(ids)
        return digest
