"""Lines of a word and its numbers, parsed with arithmetic on whole arrays.

Nearly every number in such a file is a sign, one digit, a point and up to 14 more digits. Without the sign that is a
field of 16 bytes, or two 64-bit integers. Their digits are combined in pairs, fours and eights, a technique known as
SWAR (SIMD within a register). The digits make an exact whole number, so dividing it by 10¹⁴ rounds as `float` does.
The few numbers of any other form are given to `float`.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats

_FIELD_BYTES = 16
_ZERO_FIELD = b"0.00000000000000"

# XOR with this turns the digits of a field of the usual form into their values, and its point into 0.
_ZERO_BITS = np.frombuffer(_ZERO_FIELD, np.uint64)
# _LENGTH_MASKS[n] keeps the first n bytes of a field, and clears those that belong to whatever follows it.
_LENGTH_MASKS = (np.tri(_FIELD_BYTES + 2, _FIELD_BYTES, -1, np.uint8) * 255).view("V16").ravel()
# Adding these sets a byte's top bit if it is too large: above 9 for a digit, or above 0 for the point.
_OVERFLOW_ADDENDS = np.frombuffer(bytes(0x7F if byte == ord(".") else 0x7F - 9 for byte in _ZERO_FIELD), np.uint64)
_TOP_BITS = np.uint64(0x8080808080808080)


def parse_lines(block: bytes, dim: int) -> tuple[list[bytes], Floats] | None:
    """Return the words and the vectors of a block of whole lines, or None if it needs a slower parser.

    Each line must be a word and `dim` numbers, with one space or tab between them and perhaps one after.
    """
    text = np.frombuffer(block, np.uint8)
    separator_positions = np.flatnonzero(text <= ord(" "))
    separators = text.take(separator_positions)
    lines = int(np.count_nonzero(separators == ord("\n")))
    if not lines or len(separators) not in (lines * (dim + 1), lines * (dim + 2)):
        return None

    positions = separator_positions.reshape(lines, -1)  # a row for each line, which ends with that of its line feed
    inner_separators = separators.reshape(lines, -1)[:, :-1]
    if not ((inner_separators == ord(" ")) | (inner_separators == ord("\t"))).all():
        return None
    has_extra_field = positions[:, -1] - positions[:, dim] > 1
    if has_extra_field.any():
        return None

    starts = (positions[:, :dim] + 1).ravel()
    stops = positions[:, 1 : dim + 1].ravel()
    numbers = _parse_numbers(block + bytes(_FIELD_BYTES), starts, stops)
    if numbers is None:
        return None
    word_starts = [0, *(positions[:-1, -1] + 1).tolist()]
    word_stops = positions[:, 0].tolist()
    words = [block[start:stop] for start, stop in zip(word_starts, word_stops, strict=True)]
    return words, numbers.reshape(lines, dim)


def _parse_numbers(block: bytes, starts: NDArray[np.intp], stops: NDArray[np.intp]) -> Floats | None:
    """Return the number at each block[start:stop]; None if one is no number, or over a quarter are of unusual forms.

    The block must have 16 spare bytes at its end.
    """
    is_negative = np.frombuffer(block, np.uint8).take(starts) == ord("-")
    digit_starts = starts + is_negative
    lengths = stops - digit_starts

    # Copy out the 16 bytes at each start, as two integers with a digit's value in each byte.
    fields_at = np.ndarray(len(block) - _FIELD_BYTES + 1, "V16", block, strides=(1,))
    digits = fields_at[digit_starts].view(np.uint64)
    digits ^= np.tile(_ZERO_BITS, len(starts))
    digits &= _LENGTH_MASKS.take(lengths, mode="clip").view(np.uint64)

    overflows = np.tile(_OVERFLOW_ADDENDS, len(starts))
    overflows += digits
    overflows |= digits
    has_other_bytes = (overflows[::2] | overflows[1::2]) & _TOP_BITS != 0
    unusual = np.flatnonzero(has_other_bytes | (lengths > _FIELD_BYTES) | (lengths < 1))
    if 4 * len(unusual) > len(starts):
        return None

    values = (_join_digits(digits) / 1e14).astype(np.float32)
    values.view(np.uint32)[:] |= is_negative.astype(np.uint32) << 31  # the sign bit

    unusual_bounds = zip(starts[unusual].tolist(), stops[unusual].tolist(), strict=True)
    unusual_fields = [block[start:stop] for start, stop in unusual_bounds]
    if b"_" in b"".join(unusual_fields):  # `float` would take 1_000
        return None
    try:
        with np.errstate(over="ignore"):
            values[unusual] = list(map(float, unusual_fields))
    except ValueError:
        return None
    return values


def _join_digits(digits: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Return the whole number that each field's 15 digits spell. `digits`, two integers a field, is overwritten."""
    pairs = digits.view(np.uint16)
    _join_halves(pairs, base=10)
    pairs[::8] //= 10  # a field's first pair is a digit and the point, which is no digit
    _join_halves(digits.view(np.uint32), base=100)
    _join_halves(digits, base=10_000)
    eights = digits.view(np.int64)
    return eights[::2] * 10**8 + eights[1::2]


def _join_halves(integers: NDArray[np.unsignedinteger], base: int) -> None:
    """Replace each integer by base * its low half + its high half. The low half has the digits that came first."""
    integer_type = integers.dtype.type
    half_bits = 4 * integers.itemsize
    integers *= integer_type((base << half_bits) + 1)  # this leaves the sum in the high half
    integers >>= integer_type(half_bits)
