"""Turning bytes into ids: a hash table of the pieces between ASCII spaces, and what each piece stands for."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.vector import Pointer, advance, pointer

UNIT_END, DOCUMENT_END = -1, -2  # in the bytes, a line feed and a NUL
_SEPARATORS = 1 << 0 | 1 << 9 | 1 << 10 | 1 << 32  # a bit for each of NUL, tab, line feed and space


class PieceTable(NamedTuple):
    slots: NDArray[np.int64]  # (a power of two, 2): a piece's key, then its length << 32 | its number; or zeros
    spellings: NDArray[np.uint8]  # the pieces in order, each followed by a line feed
    starts: NDArray[np.int32]  # where each begins in `spellings`, and where the next will


@inline
def _is_separator(byte: int) -> Any:
    return byte <= 32 and _SEPARATORS >> byte & 1 == 1


@inline
def _same(a: Pointer, b: Pointer, length: int) -> bool:
    difference = 0
    for i in range(length):
        difference |= a[i] ^ b[i]
    return difference == 0


@inline
def _number_of(piece: Pointer, length: int, key: int, table: PieceTable, known: int) -> int:
    """The piece's number. A new piece is entered, with the number `known`."""
    slots, spellings, starts = pointer(table.slots), pointer(table.spellings), pointer(table.starts)
    mask = len(table.slots) - 1
    slot = (key * -0x61C8864680B583EB >> 40) & mask
    while slots[2 * slot + 1] != 0:
        number: int = slots[2 * slot + 1] & 0xFFFFFFFF
        if slots[2 * slot] == key and slots[2 * slot + 1] >> 32 == length:  # noqa: SIM102
            if length < 8 or _same(piece, advance(spellings, starts[number]), length):
                return number
        slot = (slot + 1) & mask
    slots[2 * slot], slots[2 * slot + 1] = key, length << 32 | known
    for i in range(length):
        spellings[starts[known] + i] = piece[i]
    spellings[starts[known] + length] = 10
    starts[known + 1] = starts[known] + length + 1
    return known


@kernel
def number_pieces(numbers: Any, text: Any, table: PieceTable, known: int) -> tuple[int, int]:
    """Write the number of each piece of `text`, and its ends. Gives how many were written and how many are known now.

    `text` must end with a separator, and the table must have room for all of it.
    """
    source, found, written, position = pointer(text), pointer(numbers), 0, 0
    while position < len(text):
        start, key = position, 0
        while not _is_separator(source[position]):
            key = key * 257 + source[position]  # exact up to 7 bytes; beyond, the bytes are compared
            position += 1
        if position > start:
            number = _number_of(advance(source, start), position - start, key, table, known)
            found[written] = number
            written, known = written + 1, known + (number == known)
        if source[position] == 10 or source[position] == 0:
            found[written] = UNIT_END if source[position] else DOCUMENT_END
            written += 1
        position += 1
    return written, known


@kernel
def expand_pieces(ids: Any, numbers: Any, starts: Any, words: Any) -> int:
    """Replace piece n by words[starts[n]:starts[n + 1]], keep the ends, and give the length of the result.

    If that is more than `ids` holds, its contents are of no use.
    """
    target, bounds, source, written = pointer(ids), pointer(starts), pointer(words), 0
    last = len(ids) - 1
    for number in numbers:
        if number < 0:
            target[min(written, last)] = number
            written += 1
        else:
            i = bounds[number]
            while i < bounds[number + 1]:
                target[min(written, last)] = source[i]
                written, i = written + 1, i + 1
    return written


@kernel
def count_ids(ids: Any, counts: Any, previous: int) -> tuple[int, int, int]:
    """Add the words to `counts`, and drop in place the ends of empty units and documents.

    `previous` is the id before these. Gives the number of ids left, of units and of documents.
    """
    tokens, totals, written, units, documents = pointer(ids), pointer(counts), 0, 0, 0
    for i in range(len(ids)):
        token = tokens[i]
        if token >= 0:
            totals[token] += 1
        elif token >= previous:
            continue
        else:
            units += previous >= 0
            documents += token == DOCUMENT_END
        tokens[written] = previous = token
        written += 1
    return written, units, documents
