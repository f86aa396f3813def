"""Reading a model's file from the front. Memory follows what the file holds, never what it promises."""

import math
import re
import struct
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike, NDArray

from wordvane.errors import FormatError
from wordvane.sources.files import reading_errors

CHUNK = 1 << 20
_LONGEST_WORD = 1 << 20  # bytes


class Collector:
    """Bytes that arrive in parts."""

    def __init__(self, expected: int) -> None:
        """Room for a size that the file is known to hold is taken at once, which is much quicker to fill."""
        self._content, self._size = np.empty(expected, np.uint8), 0

    def add(self, part: NDArray[Any]) -> None:
        start, self._size = self._size, self._size + part.nbytes
        if self._size > len(self._content):  # in place, and in small steps, since new room is filled with zeros
            self._content.resize(self._size + min(self._size // 4, 4 * CHUNK), refcheck=False)
        self._content[start : self._size] = part.reshape(-1).view(np.uint8)

    def whole(self) -> NDArray[np.uint8]:
        return self._content[: self._size]


class Stream:
    def __init__(self, name: str, file: IO[bytes], size: int | None) -> None:
        """`size` is unknown for a pipe or a compressed file."""
        self.name, self.size, self._file = name, size, file
        self._ahead, self._position = b"", 0

    def damaged(self, reason: str) -> FormatError:
        return FormatError(f"{self.name} is damaged: {reason}. Copy it again.")

    def cut_off(self, reason: str) -> FormatError:
        return FormatError(f"{self.name} is cut off: {reason}. Copy it again.")

    def require(self, size: int, what: str, start: int | None = None) -> None:
        """Refuse at once a promise of `size` bytes, from here or from `start`, if they are known not to be there."""
        end = size + (self._position if start is None else start)
        if size < 0:
            raise self.damaged(f"it gives a negative size for {what}")
        if self.size is not None and end > self.size:
            raise self.cut_off(f"it has {self.size:,} bytes, and needs at least {end:,} for {what}")

    def peek(self, size: int) -> bytes:
        """The next bytes: at least so many, unless the file ends."""
        with reading_errors(self.name):
            while len(self._ahead) < size and (more := self._file.read(size - len(self._ahead))):
                self._ahead += more
        return self._ahead

    def read(self, size: int) -> bytes:
        """So many bytes, unless the file ends."""
        data, self._ahead = self.peek(size)[:size], self._ahead[size:]
        self._position += len(data)
        return data

    def chunks(self, size: int = CHUNK) -> Iterator[bytes]:
        """The rest."""
        return iter(lambda: self.read(size), b"")

    def _exactly(self, size: int, what: str) -> Iterator[bytes]:
        self.require(size, what)
        for start in range(0, size, CHUNK):
            if len(data := self.read(min(CHUNK, size - start))) < min(CHUNK, size - start):
                raise self.cut_off(f"it ends within {what}")
            yield data

    def skip(self, size: int, what: str) -> None:
        for _ in self._exactly(size, what):
            pass

    def array(self, dtype: DTypeLike, shape: tuple[int, ...], what: str) -> NDArray[Any]:
        size = math.prod(shape) * np.dtype(dtype).itemsize if min(shape) >= 0 else -1
        self.require(size, what)
        content = Collector(0 if self.size is None else size)
        for data in self._exactly(size, what):
            content.add(np.frombuffer(data, np.uint8))
        return content.whole().view(dtype).reshape(shape)

    def unpack(self, layout: str, what: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", b"".join(self._exactly(struct.calcsize(f"<{layout}"), what)))

    def peek_records(self, most: int, end: bytes, width: int, done: int, what: str) -> tuple[bytes, list[bytes]]:
        """The next bytes, and the words of the records in them: at least one, and at most `most`.

        A record is a word up to the byte `end`, which it includes, and then `width` bytes. `done` records came before.
        """
        data = self.peek(_LONGEST_WORD + width)
        found = re.findall(b"([^%b]*+.).{%d}|.+" % (end, width), data, re.DOTALL)
        words = list(filter(None, found))[:most]  # what is left over gives an empty one
        if words:
            return data, words
        if len(data) < _LONGEST_WORD + width:
            raise self.cut_off(f"it ends after {done:,} of {what}")
        raise self.damaged(f"word {done + 1:,} has no end")

    def advance(self, size: int) -> None:
        """Move past so many of the bytes that were peeked at."""
        self._ahead = self._ahead[size:]
        self._position += size

    def records(self, count: int, end: bytes, width: int, what: str) -> Iterator[tuple[list[bytes], NDArray[np.uint8]]]:
        """In batches, `count` times: a word up to the byte `end`, which it includes, and then `width` bytes."""
        self.require(count * (1 + width), what)
        done = 0
        while done < count:
            data, words = self.peek_records(count - done, end, width, done, what)
            fields, size = fields_after(words, data, width)
            self.advance(size)
            done += len(words)
            yield words, fields


def fields_after(words: list[bytes], data: bytes, width: int) -> tuple[NDArray[np.uint8], int]:
    """The `width` bytes that follow each word in `data`, as rows; and the size of all these records."""
    ends = np.cumsum(np.fromiter(map(len, words), np.intp, len(words)) + width)
    return sliding_window_view(np.frombuffer(data, np.uint8), width)[ends - width], int(ends[-1])
