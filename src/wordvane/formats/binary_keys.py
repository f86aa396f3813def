"""Where the keys of word2vec's binary format end.

A record is a key, a space, the vector's bytes and perhaps a line feed. gensim also writes keys that hold spaces,
such as "ice cream", and nothing marks which space is the last. A key that is cut at the wrong one leaves traces: text
and misaligned bytes are read as numbers such as 1e-19 or 3e+26, and the vector's last bytes land in the next key.
"""

import codecs
import re

import numpy as np
from numpy.typing import NDArray

# Every number of a real vector is zero or has a magnitude in this range. Two thirds of all bit patterns do not.
_MIN_MAGNITUDE = 1e-12
_MAX_MAGNITUDE = 1e12
_NUMBERS_CHECKED = 16  # of each vector, in the quick check
_TOO_MANY_FOR_CHANCE = 10  # records that all show the same sign
_LOOKAHEAD = 4_096  # bytes after a key's first space in which its last one is looked for

_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f"  # all but tab, line feed and carriage return
_TEXT_AND_SPACE = re.compile(f"[^{_CONTROLS}]* ".encode())
_NOT_TEXT = re.compile(f"[{_CONTROLS}\ufffd]")
_CONTROL_BYTES = bytes(byte for byte in range(32) if byte not in b"\t\n\r")


def _is_unusual(numbers: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Return a mask of the numbers that no trained vector would hold. NaN is one of them."""
    magnitudes = np.abs(numbers)
    with np.errstate(invalid="ignore"):
        is_in_range = (magnitudes >= _MIN_MAGNITUDE) & (magnitudes <= _MAX_MAGNITUDE)
        is_usual: NDArray[np.bool_] = is_in_range | (magnitudes == 0)
    return ~is_usual


def are_whole(keys: list[bytes], vectors: NDArray[np.float32], codec: str) -> bool:
    """Return whether a quick check shows that these keys, each cut after its first space, are whole.

    It says nothing of the last key. False means only that `KeyFinder` has to decide.
    """
    if len(keys) < _TOO_MANY_FOR_CHANCE:
        return False
    joined = b"".join(keys)
    line_feeds = joined.count(b"\n", 1)
    if line_feeds:  # then one must follow every vector, and there must be no others
        return line_feeds == joined.count(b" \n") == len(keys) - 1
    has_control_bytes = len(joined.translate(None, _CONTROL_BYTES)) < len(joined)
    if has_control_bytes or _is_unusual(vectors[:, :_NUMBERS_CHECKED]).any():
        return False
    # Many invalid keys among usual numbers are no trace of wrong cuts: the file is in another encoding.
    invalid_keys = len(re.findall("\ufffd[^ ]*", joined.decode(codec, "replace")))
    return invalid_keys == 0 or invalid_keys >= _TOO_MANY_FOR_CHANCE


class KeyFinder:
    """Splits records one at a time, and ends each key at the space that leaves the fewest traces of a wrong cut."""

    def __init__(self, data: bytes, dim: int, codec: str) -> None:
        """Prepare to split `data`, which begins with a record."""
        self._data = data
        self._dim = dim
        self._width = 4 * dim  # of a vector, in bytes
        self._many_numbers = dim // 4 + 1  # so many unusual ones in a vector are a trace
        self._codec = codec

    def keys(self, max_keys: int) -> list[bytes]:
        """Return the first keys, at least one, each with the line feed before it and the space after it."""
        keys: list[bytes] = []
        start = 0
        while len(keys) < max_keys:
            after_space = self._data.find(b" ", start) + 1
            sees_next_key = after_space > 0 and after_space + self._width + 2 * _LOOKAHEAD <= len(self._data)
            if keys and not sees_next_key:
                break
            end = self._end_of_key(start, after_space)
            keys.append(self._data[start:end])
            start = end + self._width
        return keys

    def first_misread(self, keys: list[bytes], vectors: NDArray[np.float32]) -> int | None:
        """Return the row of the first of these records that still shows both traces of a wrong cut, or None."""
        ends = np.cumsum([len(key) + self._width for key in keys])
        unusual_counts = np.count_nonzero(_is_unusual(vectors), axis=1)
        for row in np.flatnonzero(unusual_counts >= self._many_numbers).tolist():
            if not self._is_boundary(int(ends[row])):
                return int(row)
        return None

    def _end_of_key(self, start: int, after_space: int) -> int:
        """Return where the vector begins, in the record whose key has its first space just before `after_space`."""
        last_possible = min(after_space + _LOOKAHEAD, len(self._data) - self._width)
        more_text = _TEXT_AND_SPACE.match(self._data, after_space, last_possible)
        if more_text is None:
            return after_space
        ends = [after_space, *(after_space + space.end() for space in re.finditer(b" ", more_text[0]))]
        if self._data.startswith(b"\n", start):  # this file has line feeds, which say where a vector ends
            ends = [end for end in ends if self._ends_line(end + self._width)] or ends
        traces = []
        for end in ends:
            traces.append(self._count_traces(start, after_space, end))
            if traces[-1] == 0:  # no later end can do better
                break
        return ends[traces.index(min(traces))]  # of equals, the shortest key

    def _ends_line(self, position: int) -> bool:
        """Return whether the data ends here, or has a line feed."""
        return position == len(self._data) or self._data.startswith(b"\n", position)

    def _count_traces(self, start: int, after_space: int, end: int) -> int:
        """Return how many traces of a wrong cut there are if the key runs from `start` to `end`."""
        vector = np.frombuffer(self._data, "<f4", self._dim, end)
        # Once many numbers are unusual, more of them prove nothing: training may have diverged.
        traces = min(int(np.count_nonzero(_is_unusual(vector))), self._many_numbers)
        rest_of_key = self._data[after_space:end].decode(self._codec, "replace")
        traces += len(_NOT_TEXT.findall(rest_of_key))
        traces += rest_of_key.rstrip().count("\n")
        if self._data[start:end].lstrip(b"\n") == b" ":  # the key would be empty
            traces += 1
        if not self._is_boundary(end + self._width):
            traces += 1
        return traces

    def _is_boundary(self, position: int) -> bool:
        """Return whether the file ends here, or a key of plain text begins."""
        next_key, space, _ = self._data[position : position + _LOOKAHEAD].partition(b" ")
        if not space:
            return not next_key.strip()
        return _is_text(next_key, self._codec) and b"\n" not in next_key.strip(b"\n")


def _is_text(key: bytes, codec: str) -> bool:
    """Return whether a key is free of control characters and invalid bytes.

    Its last character may be cut short, as word2vec.c does to long words.
    """
    decoder = codecs.getincrementaldecoder(codec)("replace")
    return not _NOT_TEXT.search(decoder.decode(key))
