"""Where the keys of word2vec's binary format end.

A record is a key, a space, the vector's bytes and perhaps a line feed. gensim also writes keys that hold spaces,
such as "ice cream", and nothing marks which space is the last. A key that is cut at the wrong one leaves traces: text
and misaligned bytes are read as numbers such as 1e-19 or 3e+26, and the vector's last bytes land in the next key.
"""

import codecs
import re

import numpy as np
from numpy.typing import NDArray

# Every number of a real vector is zero or has a size in this range. Two thirds of all bit patterns do not.
_SMALLEST_USUAL = 1e-12
_LARGEST_USUAL = 1e12
_NUMBERS_CHECKED = 16  # of each vector, in the quick check
_TOO_MANY_FOR_CHANCE = 10  # records that all show the same sign
_LOOKAHEAD = 4_096  # bytes after a key's first space in which its last one is looked for

_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f"  # all but tab, line feed and carriage return
_TEXT_AND_SPACE = re.compile(f"[^{_CONTROLS}]* ".encode())
_NOT_TEXT = re.compile(f"[{_CONTROLS}\ufffd]")
_CONTROL_BYTES = bytes(byte for byte in range(32) if byte not in b"\t\n\r")


def _unusual(numbers: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which numbers no trained vector would hold. NaN is one of them."""
    sizes = np.abs(numbers)
    with np.errstate(invalid="ignore"):
        is_usual: NDArray[np.bool_] = (sizes <= _LARGEST_USUAL) & ((sizes >= _SMALLEST_USUAL) | (sizes == 0))
    return ~is_usual


def are_whole(keys: list[bytes], vectors: NDArray[np.float32], codec: str) -> bool:
    """A quick check that these keys, each cut after its first space, are whole. It says nothing of the last key."""
    if len(keys) < _TOO_MANY_FOR_CHANCE:
        return False
    joined = b"".join(keys)
    line_feeds = joined.count(b"\n", 1)
    if line_feeds:  # then one must follow every vector, and there must be no others
        return line_feeds == joined.count(b" \n") == len(keys) - 1
    if _unusual(vectors[:, :_NUMBERS_CHECKED]).any() or len(joined.translate(None, _CONTROL_BYTES)) < len(joined):
        return False
    # Many invalid keys among usual numbers are no trace of wrong cuts: the file is in another encoding.
    invalid_keys = len(re.findall("\ufffd[^ ]*", joined.decode(codec, "replace")))
    return invalid_keys == 0 or invalid_keys >= _TOO_MANY_FOR_CHANCE


class KeyFinder:
    """Splits records one at a time, and ends each key at the space that leaves the fewest traces of a wrong cut."""

    def __init__(self, data: bytes, dim: int, codec: str) -> None:
        """`data` begins with a record."""
        self._data = data
        self._dim = dim
        self._width = 4 * dim
        self._many_numbers = dim // 4 + 1
        self._codec = codec

    def keys(self, most: int) -> list[bytes]:
        """The first keys, at least one, each with the line feed before it and the space after it."""
        keys: list[bytes] = []
        start = 0
        while len(keys) < most:
            after_space = self._data.find(b" ", start) + 1
            sees_next_key = after_space and after_space + self._width + 2 * _LOOKAHEAD <= len(self._data)
            if keys and not sees_next_key:
                break
            end = self._end_of_key(start, after_space)
            keys.append(self._data[start:end])
            start = end + self._width
        return keys

    def first_misread(self, keys: list[bytes], vectors: NDArray[np.float32]) -> int | None:
        """The first of these records that still shows both traces of a wrong cut, if there is one."""
        ends = np.cumsum([len(key) + self._width for key in keys])
        unusual = np.count_nonzero(_unusual(vectors), axis=1)
        rows = np.flatnonzero(unusual >= self._many_numbers).tolist()
        return next((row for row in rows if not self._is_boundary(int(ends[row]))), None)

    def _end_of_key(self, start: int, after_space: int) -> int:
        """Where the vector begins, in the record whose key has its first space just before `after_space`."""
        last_possible = min(after_space + _LOOKAHEAD, len(self._data) - self._width)
        more_text = _TEXT_AND_SPACE.match(self._data, after_space, last_possible)
        if more_text is None:
            return after_space
        ends = [after_space, *(after_space + space.end() for space in re.finditer(b" ", more_text[0]))]
        if self._data.startswith(b"\n", start):  # this file has line feeds, which say where a vector ends
            ends = [end for end in ends if self._ends_line(end + self._width)] or ends
        return min(ends, key=lambda end: self._count_traces(start, after_space, end))  # of equals, the shortest key

    def _ends_line(self, position: int) -> bool:
        return position == len(self._data) or self._data.startswith(b"\n", position)

    def _count_traces(self, start: int, after_space: int, end: int) -> int:
        """How much speaks against a key that runs from `start` to `end`, where its vector begins."""
        vector = np.frombuffer(self._data, "<f4", self._dim, end)
        # Once many numbers are unusual, more of them prove nothing: training may have diverged.
        in_numbers = min(int(np.count_nonzero(_unusual(vector))), self._many_numbers)
        rest_of_key = self._data[after_space:end].decode(self._codec, "replace")
        in_key = len(_NOT_TEXT.findall(rest_of_key)) + rest_of_key.rstrip().count("\n")
        is_empty = self._data[start:end].lstrip(b"\n") == b" "
        return in_numbers + in_key + is_empty + (not self._is_boundary(end + self._width))

    def _is_boundary(self, position: int) -> bool:
        """Whether the file ends here, or a key of plain text begins."""
        next_key, space, _ = self._data[position : position + _LOOKAHEAD].partition(b" ")
        if not space:
            return not next_key.strip()
        return _is_text(next_key, self._codec) and b"\n" not in next_key.strip(b"\n")


def _is_text(key: bytes, codec: str) -> bool:
    """Whether a key is free of control characters and invalid bytes. word2vec.c may cut its last character short."""
    decoder = codecs.getincrementaldecoder(codec)("replace")
    return not _NOT_TEXT.search(decoder.decode(key))
