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
def temporary_disk(what: str, need: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot store {what} in the temporary folder {tempfile.tempdir or ''}: {error.strerror}. "
            f"{need}; free space, or set TMPDIR to another folder."
        ) from error


def write_all(file: IO[bytes], array: NDArray[Any]) -> None:
    """An unbuffered file may take only a part at a time."""
    rest = array.reshape(-1).view(np.uint8)
    while len(rest):
        rest = rest[file.write(rest.data) :]


class SpillingArray:
    """Filled by one thread, then read in slices by any, or by forked processes.

    Its file has no name, so it goes however the process ends.
    """

    def __init__(self, dtype: DTypeLike, most: int, allowance: float) -> None:
        """`most` bounds the number of items; memory that they do not reach costs nothing."""
        self.dtype, self.size = np.dtype(dtype), 0
        self._memory = np.empty(int(min(most, max(0, allowance) / self.dtype.itemsize)), dtype)
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    @property
    def shape(self) -> tuple[int]:
        return (self.size,)

    def __len__(self) -> int:
        return self.size

    def append(self, items: NDArray[Any]) -> None:
        start, stop = self.size, self.size + len(items)
        if stop <= len(self._memory):
            self._memory[start:stop] = items
        else:
            need = f"They exceed the memory budget, and need over {describe_bytes(stop * self.dtype.itemsize)}"
            with temporary_disk("the counts", need):
                if self._file is None:
                    self._file = tempfile.TemporaryFile(prefix="wordvane-", buffering=0)  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
                    write_all(self._file, self._memory[:start])
                    self._memory = np.empty(0, self.dtype)
                write_all(self._file, np.ascontiguousarray(items, self.dtype))
        self.size = stop

    def __getitem__(self, span: slice) -> NDArray[Any]:
        """From disk this is a copy: pages of a mapped file would count against the budget."""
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
        """Fill some of the buffer from that byte of the file on, and give how many bytes that took."""
        if sys.platform == "win32":
            with self._lock:
                file.seek(position)
                return file.readinto(buffer)
        # Forked processes share the file's position, and no lock of ours, so the read must not use it.
        return os.preadv(file.fileno(), [buffer], position)

    def gather(self, spans: NDArray[np.int64]) -> NDArray[Any]:
        """The items of several (start, stop), in that order."""
        as_bytes = [self[start:stop].view(np.uint8) for start, stop in spans.tolist()]  # records are joined slowly
        return np.concatenate(as_bytes).view(self.dtype)

    def whole(self) -> NDArray[Any]:
        """All of it, mapped if it is on disk. Writing to a mapped one leaves the file as it is."""
        return self[:] if self._file is None else np.asarray(np.memmap(self._file, self.dtype, "c"))

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.whole(),)

    def close(self) -> None:
        """Give the space back now; an exception's traceback could otherwise hold on to it."""
        self._memory = np.empty(0, self.dtype)
        if self._file is not None:
            self._file.close()
