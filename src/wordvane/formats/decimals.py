"""Lines of a word and its numbers, parsed with whole-array arithmetic.

Nearly every number in such a file is a sign, one digit, a point and up to 14 more. Those 16 bytes are two integers,
whose digits are combined in pairs, fours and eights. The result is exact, so it rounds as `float` does.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats

_WIDTH = 16
_ZERO = b"0.00000000000000"
_MASKS = (np.tri(_WIDTH + 2, _WIDTH, -1, np.uint8) * 255).view("V16").ravel()  # by length: its first bytes
_ZEROS = np.frombuffer(_ZERO, np.uint64)
_ROOM = np.frombuffer(bytes(0x7F if byte == ord(".") else 0x76 for byte in _ZERO), np.uint64)  # up to the top bit
_TOP_BITS = np.uint64(0x8080808080808080)


def _numbers(block: bytes, starts: NDArray[np.intp], stops: NDArray[np.intp]) -> Floats | None:
    """Those at block[start:stop]; None unless all are numbers, and most are of the usual form."""
    negative = np.frombuffer(block, np.uint8).take(starts) == ord("-")
    firsts = starts + negative
    lengths = stops - firsts
    windows = np.ndarray(len(block) - _WIDTH + 1, "V16", block, strides=(1,))
    digits = windows[firsts].view(np.uint64)
    digits ^= np.tile(_ZEROS, len(starts))
    digits &= _MASKS.take(lengths, mode="clip").view(np.uint64)
    wrong = np.tile(_ROOM, len(starts))
    wrong += digits
    wrong |= digits
    unusual = np.flatnonzero(((wrong[::2] | wrong[1::2]) & _TOP_BITS != 0) | (lengths > _WIDTH) | (lengths < 1))
    if 4 * len(unusual) > len(starts):
        return None
    for kind, bits, base in ((np.uint16, 8, 10), (np.uint32, 16, 100), (np.uint64, 32, 10_000)):
        halves = digits.view(kind)
        halves *= kind((base << bits) + 1)
        halves >>= kind(bits)
        if base == 10:
            halves[::8] //= 10  # the point took a digit's place
    whole = digits.view(np.int64)
    values = ((whole[::2] * 10**8 + whole[1::2]) / 1e14).astype(np.float32)
    values.view(np.uint32)[:] |= negative.astype(np.uint32) << 31
    fields = [block[start:stop] for start, stop in zip(starts[unusual].tolist(), stops[unusual].tolist(), strict=True)]
    try:
        with np.errstate(over="ignore"):
            values[unusual] = list(map(float, fields))
    except ValueError:
        return None
    return None if b"_" in b"".join(fields) else values


def parse_lines(block: bytes, dim: int) -> tuple[list[bytes], Floats] | None:
    """For whole lines that all have a word and `dim` numbers with single spaces or tabs between; else None."""
    text = np.frombuffer(block, np.uint8)
    found = np.flatnonzero(text <= ord(" "))
    kinds = text.take(found)
    lines = int(np.count_nonzero(kinds == ord("\n")))
    if not lines or len(found) not in (lines * (dim + 1), lines * (dim + 2)):  # a space may end each line
        return None
    gaps, marks = found.reshape(lines, -1), kinds.reshape(lines, -1)[:, :-1]
    if not ((marks == ord(" ")) | (marks == ord("\t"))).all() or (gaps[:, -1] - gaps[:, dim] > 1).any():
        return None
    numbers = _numbers(block + bytes(_WIDTH), (gaps[:, :dim] + 1).ravel(), gaps[:, 1 : dim + 1].ravel())
    if numbers is None:
        return None
    bounds = zip([0, *(gaps[:-1, -1] + 1).tolist()], gaps[:, 0].tolist(), strict=True)
    return [block[start:stop] for start, stop in bounds], numbers.reshape(lines, dim)
