"""Reading a model's file from front to back. Memory follows what the file holds, never what it promises.

Many methods take `what`: the part of the file that is being read, such as "its header". It goes into the error.
"""

import math
import os
import re
import struct
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane.errors import FormatError
from wordvane.formats.fresh_memory import filled_array
from wordvane.sources.files import reading_errors

CHUNK_BYTES = 1 << 20

_MAX_WORD_BYTES = 1 << 20
_USUAL_WORD_BYTES = 24  # more than most vocabularies have on average


class ByteBuffer:
    """An array of bytes that grows as more are appended."""

    def __init__(self, capacity: int) -> None:
        """Take room for `capacity` bytes at once. Where the size is known, that is much quicker to fill."""
        self._bytes = np.empty(capacity, np.uint8)
        self._size = 0

    def append(self, array: NDArray[Any]) -> None:
        """Add an array's bytes at the end."""
        start = self._size
        self._size += array.nbytes
        if self._size > len(self._bytes):
            # It grows in place, and in small steps, since NumPy fills the new room with zeros.
            spare = min(self._size // 4, 4 * CHUNK_BYTES)
            self._bytes.resize(self._size + spare, refcheck=False)
        self._bytes[start : self._size] = array.reshape(-1).view(np.uint8)

    def content(self) -> NDArray[np.uint8]:
        """Return all bytes so far, as a view that is valid until more are appended."""
        return self._bytes[: self._size]


class Stream:
    """A file that can be peeked into but never rewound, so that it may be a pipe or be compressed.

    Attributes:
        name: What errors call the file.
        size: Its length in bytes; None for a pipe or a compressed file.
    """

    def __init__(self, name: str, file: IO[bytes], size: int | None) -> None:
        self.name = name
        self.size = size
        self._file = file
        self._lookahead = b""  # taken from the file, but not yet read from this stream
        self._position = 0

    def damaged(self, reason: str) -> FormatError:
        """Return the error for a file whose content makes no sense."""
        return FormatError(f"{self.name} is damaged: {reason}. Copy it again.")

    def cut_off(self, reason: str) -> FormatError:
        """Return the error for a file that ends too soon."""
        return FormatError(f"{self.name} is cut off: {reason}. Copy it again.")

    def require(self, size: int, what: str, start: int | None = None) -> None:
        """Raise if the file is known not to have `size` more bytes, counted from here or from `start`."""
        if size < 0:
            raise self.damaged(f"it gives a negative size for {what}")
        end = size + (self._position if start is None else start)
        if self.size is not None and end > self.size:
            raise self.cut_off(f"it has {self.size:,} bytes, and needs at least {end:,} for {what}")

    def peek(self, size: int) -> bytes:
        """Return the next bytes without moving past them: at least `size`, unless the file ends, and perhaps more."""
        with reading_errors(self.name):
            while len(self._lookahead) < size:
                more = self._file.read(size - len(self._lookahead))
                if not more:
                    break
                self._lookahead += more
        return self._lookahead

    def advance(self, size: int) -> None:
        """Move past so many of the bytes that were peeked at."""
        self._lookahead = self._lookahead[size:]
        self._position += size

    def read(self, size: int) -> bytes:
        """Read `size` bytes, or fewer if the file ends."""
        data = self.peek(size)[:size]
        self.advance(len(data))
        return data

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        """Read the rest of the file, `size` bytes at a time."""
        return iter(lambda: self.read(size), b"")

    def read_rest(self) -> memoryview:
        """Read the rest of the file at once."""
        if self.size is None:
            return memoryview(b"".join(self.chunks()))
        return self.array(np.uint8, (self.size - self._position,), "its content").data

    def _read_exactly(self, size: int, what: str) -> Iterator[bytes]:
        """Read `size` bytes in chunks, and raise if the file ends first."""
        self.require(size, what)
        for start in range(0, size, CHUNK_BYTES):
            chunk_size = min(CHUNK_BYTES, size - start)
            data = self.read(chunk_size)
            if len(data) < chunk_size:
                raise self.cut_off(f"it ends within {what}")
            yield data

    def skip(self, size: int, what: str) -> None:
        """Move past `size` bytes, which must be there."""
        if self._can_jump(size):
            self.require(size, what)
            self._jump(size)
            return
        for _ in self._read_exactly(size, what):
            pass

    def array(
        self, dtype: DTypeLike, shape: tuple[int, ...], what: str, check: Callable[[NDArray[Any]], object] | None = None
    ) -> NDArray[Any]:
        """Read an array of that type and shape, in C order.

        `check` is called with each flat part of it, perhaps on another thread, while that is still in the cache.
        """
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if min(shape) < 0:
            size = -1  # the product of two negative lengths would pass for a size
        self.require(size, what)
        if self._can_jump(size):
            offset = self._jump(size)

            def read_part(first: int, part: NDArray[Any]) -> None:
                self._read_at(offset + first * part.itemsize, part.view(np.uint8), what)
                if check:
                    check(part)

            return filled_array((math.prod(shape),), dtype, read_part).reshape(shape)
        buffer = ByteBuffer(0 if self.size is None else size)
        for data in self._read_exactly(size, what):
            buffer.append(np.frombuffer(data, np.uint8))
            if check:
                check(np.frombuffer(data, dtype))
        return buffer.content().view(dtype).reshape(shape)

    def _can_jump(self, size: int) -> bool:
        """Return whether the next bytes are many, and lie in a plain file, whose parts can be read in any order."""
        return self.size is not None and size > max(CHUNK_BYTES, len(self._lookahead)) and hasattr(os, "preadv")

    def _jump(self, size: int) -> int:
        """Move past `size` bytes without reading them, and return where they begin in the file."""
        with reading_errors(self.name):
            offset = self._file.tell() - len(self._lookahead)
            self._file.seek(offset + size)
        self._lookahead = b""
        self._position += size
        return offset

    def _read_at(self, offset: int, target: NDArray[np.uint8], what: str) -> None:
        """Fill an array from that place in the file, without moving in it. Several threads may do so at once."""
        while len(target):
            with reading_errors(self.name):
                count = os.preadv(self._file.fileno(), [target.data], offset)
            if not count:
                raise self.cut_off(f"it ends within {what}")
            offset += count
            target = target[count:]

    def unpack(self, layout: str, what: str) -> tuple[Any, ...]:
        """Read little-endian values, whose `layout` is as the module `struct` has it."""
        fields = struct.Struct(f"<{layout}")
        return fields.unpack(b"".join(self._read_exactly(fields.size, what)))

    def peek_records(
        self, *, terminator: bytes, width: int, max_records: int, records_read: int, what: str
    ) -> tuple[bytes, list[bytes]]:
        """Return the next bytes, and the words of the records in them: at least one, and at most `max_records`.

        A record is a word, which ends with the byte `terminator` and includes it, and then `width` bytes of fields.
        `records_read` came before these, as an error will say.
        """
        data = self.peek(_MAX_WORD_BYTES + width)
        # The second branch takes what is left after the last whole record, and gives an empty word for it.
        pattern = re.compile(b"([^%b]*+.).{%d}|.+" % (terminator, width), re.DOTALL)
        # The search stops about where the records do, as what follows them may look like very many more.
        stop = min(len(data), data.find(terminator) + max_records * (_USUAL_WORD_BYTES + width))
        words = list(filter(None, pattern.findall(data, 0, stop)))[:max_records]
        if words:
            return data, words
        if len(data) < _MAX_WORD_BYTES + width:
            raise self.cut_off(f"it ends after {records_read:,} of {what}")
        raise self.damaged(f"word {records_read + 1:,} has no end")

    def records(
        self, count: int, *, terminator: bytes, width: int, what: str
    ) -> Iterator[tuple[list[bytes], NDArray[np.uint8]]]:
        """Read `count` records, as `peek_records` describes them. Yield the words and the fields of each block."""
        self.require(count * (1 + width), what)
        records_read = 0
        while records_read < count:
            data, words = self.peek_records(
                terminator=terminator,
                width=width,
                max_records=count - records_read,
                records_read=records_read,
                what=what,
            )
            fields, size = fields_after(words, data, width)
            self.advance(size)
            records_read += len(words)
            yield words, fields


def fields_after(words: list[bytes], data: bytes, width: int) -> tuple[NDArray[np.uint8], int]:
    """Return the `width` bytes that follow each word in `data`, as rows; and the size of all these records."""
    word_sizes = np.fromiter(map(len, words), np.intp, len(words))
    record_ends = np.cumsum(word_sizes + width)
    windows = np.ndarray((len(data) - width + 1, width), np.uint8, data, strides=(1, 1))  # row i is data[i : i + width]
    return windows[record_ends - width], int(record_ends[-1])
