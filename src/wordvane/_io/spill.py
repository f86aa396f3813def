"""An array that grows in memory up to an allowance, and on disk beyond it."""

import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane._util.machine import describe_bytes
from wordvane.errors import OutputError


@contextmanager
def temporary_disk_errors(what: str, need: str) -> Iterator[None]:
    """Turn an error of the system in the block into an `OutputError` about the temporary folder.

    Args:
        what: What is being stored, such as "the corpus".
        need: How much room it takes, as a sentence without its full stop.
    """
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot store {what} in the temporary folder {tempfile.tempdir or ''}: {error.strerror}. "
            f"{need}; free space, or set TMPDIR to another folder."
        ) from error


def write_all(file: IO[bytes], array: NDArray[Any]) -> None:
    """Write all of the array's bytes, although an unbuffered file may take only a part at a time."""
    rest = array.reshape(-1).view(np.uint8)
    while len(rest):
        rest = rest[file.write(rest.data) :]


class SpillingArray:
    """A one-dimensional array that moves from memory to a temporary file when it outgrows its allowance.

    One thread appends to it. After that, any thread or forked process may read slices of it. Its file has no name, so
    it goes however the process ends.

    Args:
        dtype: That of its items.
        max_items: An upper bound on their number. Memory that they do not reach costs nothing.
        allowance: The bytes of memory that it may take.
    """

    def __init__(self, dtype: DTypeLike, max_items: int, allowance: float) -> None:
        self.dtype = np.dtype(dtype)
        self.size = 0
        allowed_items = max(0, allowance) / self.dtype.itemsize
        self._memory = np.empty(int(min(max_items, allowed_items)), dtype)
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    @property
    def shape(self) -> tuple[int]:
        return (self.size,)

    def __len__(self) -> int:
        return self.size

    def append(self, items: NDArray[Any]) -> None:
        """Add the items at the end. If they do not fit in memory, everything moves to disk for good."""
        start = self.size
        stop = start + len(items)
        if stop <= len(self._memory):
            self._memory[start:stop] = items
        else:
            need = f"They exceed the memory budget, and need over {describe_bytes(stop * self.dtype.itemsize)}"
            with temporary_disk_errors("the counts", need):
                if self._file is None:
                    self._file = tempfile.TemporaryFile(prefix="wordvane-", buffering=0)  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
                    write_all(self._file, self._memory[:start])
                    self._memory = np.empty(0, self.dtype)
                write_all(self._file, np.ascontiguousarray(items, self.dtype))
        self.size = stop

    def __getitem__(self, span: slice) -> NDArray[Any]:
        """Return a slice. From disk it is a copy, since the pages of a mapped file would count against the budget."""
        start, stop, _ = span.indices(self.size)
        if self._file is None:
            return self._memory[start:stop]
        items = np.empty(stop - start, self.dtype)
        rest = items.view(np.uint8)
        while len(rest):
            position = stop * self.dtype.itemsize - len(rest)
            rest = rest[self._read_at(self._file, position, rest.data) :]
        return items

    def _read_at(self, file: IO[bytes], position: int, buffer: memoryview) -> int:
        """Fill some of the buffer from that byte of the file on, and return how many bytes were read."""
        if sys.platform == "win32":
            with self._lock:
                file.seek(position)
                return file.readinto(buffer)
        # Forked processes share the file's position, and no lock of ours, so the read must not use it.
        return os.preadv(file.fileno(), [buffer], position)

    def gather(self, spans: NDArray[np.int64]) -> NDArray[Any]:
        """Return the items of several spans, joined in that order. Each row of `spans` is a start and a stop."""
        as_bytes = [self[start:stop].view(np.uint8) for start, stop in spans.tolist()]  # records are joined slowly
        return np.concatenate(as_bytes).view(self.dtype)

    def to_array(self) -> NDArray[Any]:
        """Return all items as one array, mapped if they are on disk. Writing to a mapped one leaves the file alone."""
        if self._file is None:
            return self[:]
        return np.asarray(np.memmap(self._file, self.dtype, mode="c"))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as an ordinary array."""
        return np.asarray, (self.to_array(),)

    def close(self) -> None:
        """Give the space back now; an exception's traceback could otherwise hold on to it."""
        self._memory = np.empty(0, self.dtype)
        if self._file is not None:
            self._file.close()
