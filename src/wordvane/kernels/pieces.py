"""Turning bytes into ids: a hash table of the pieces between ASCII spaces, and what each piece stands for."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import prefetch_row
from wordvane.kernels.vector import Pointer, advance, eight_bytes, pointer

UNIT_END, DOCUMENT_END = -1, -2  # in the bytes, a line feed and a NUL
SLACK = 16  # bytes that may be read past the end of a text

_IS_SEPARATOR = np.isin(np.arange(256), list(b"\0\t\n ")).astype(np.uint8)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64).view(np.int64)
_EXACT = 12  # bytes that a key holds; a longer piece's key is a hash, and its bytes are compared
_MIX = -0x61C8864680B583EB
_AHEAD = 16  # pieces between fetching a slot and using it


class PieceTable(NamedTuple):
    slots: NDArray[np.int64]  # (a power of two, 2): the key's head, then its tail << 32 | the piece's number + 1
    spellings: NDArray[np.uint8]  # the pieces in order, each followed by a line feed
    starts: NDArray[np.int32]  # where each begins in `spellings`, and where the next will


@inline
def _key(piece: Pointer, length: int) -> tuple[int, int]:
    head = eight_bytes(piece) & _FIRST_BYTES[min(length, 8)]
    if length <= _EXACT:
        return head, (eight_bytes(advance(piece, 8)) & _FIRST_BYTES[max(length - 8, 0)]) << 32
    for i in range(8, length):
        head = (head ^ head >> 29) * _MIX + piece[i]
    return head, (0xFF000000 | length & 0xFFFFFF) << 32  # no exact key looks so, as UTF-8 has no byte FF


@inline
def _first_slot(head: int, tail: int, table: PieceTable) -> int:
    mixed = (head ^ tail >> 32) * _MIX
    return (mixed ^ mixed >> 32) * _MIX >> 32 & len(table.slots) - 1


@inline
def _spells(known: Pointer, piece: Pointer, length: int) -> bool:
    i = 0
    while i < length and known[i] == piece[i]:
        i += 1
    return bool(i == length and known[i] == 10)


@inline
def _number_of(piece: Pointer, length: int, table: PieceTable, known: int) -> int:
    """The piece's number. A new piece is entered, with the number `known`."""
    slots, spellings, starts = pointer(table.slots), pointer(table.spellings), pointer(table.starts)
    head, tail = _key(piece, length)
    slot = _first_slot(head, tail, table)
    while slots[2 * slot + 1] != 0:
        number: int = (slots[2 * slot + 1] & 0xFFFFFFFF) - 1
        same_key = slots[2 * slot] == head and slots[2 * slot + 1] == tail + number + 1
        if same_key and (length <= _EXACT or _spells(advance(spellings, starts[number]), piece, length)):
            return number
        slot = (slot + 1) & len(table.slots) - 1
    slots[2 * slot], slots[2 * slot + 1] = head, tail + known + 1
    for i in range(length):
        spellings[starts[known] + i] = piece[i]
    spellings[starts[known] + length] = 10
    starts[known + 1] = starts[known] + length + 1
    return known


@kernel
def number_pieces(numbers: Any, bounds: Any, text: Any, table: PieceTable, known: int) -> tuple[int, int]:
    """Write the number of each piece of `text`, and its ends. Gives how many were written and how many are known now.

    `text` ends with a separator and is followed by `SLACK` readable bytes. `numbers` is as long as the text, the
    scratch space `bounds` two longer, and the table has room for every piece.
    """
    source, found, starts, count, written = pointer(text), pointer(numbers), pointer(bounds), 0, 0
    starts[0] = 0
    for position in range(len(text)):  # without a branch, which would be mispredicted once a word
        starts[count + 1] = position + 1
        count += _IS_SEPARATOR[source[position]]
    for i in range(count):
        later = min(i + _AHEAD, count - 1)
        head, tail = _key(advance(source, starts[later]), min(starts[later + 1] - starts[later] - 1, _EXACT))
        prefetch_row(advance(pointer(table.slots), 2 * _first_slot(head, tail, table)), 1)
        length = starts[i + 1] - starts[i] - 1
        if length:
            number = _number_of(advance(source, starts[i]), length, table, known)
            found[written] = number
            written, known = written + 1, known + (number == known)
        separator = source[starts[i + 1] - 1]
        if separator == 10 or separator == 0:
            found[written] = UNIT_END if separator else DOCUMENT_END
            written += 1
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
def count_ids(ids: Any, counts: Any, previous: int) -> tuple[int, int, int, int]:
    """Add the words to `counts`, and drop in place the ends of empty units and documents.

    `previous` is the id before these. Gives the number of ids left, and of tokens, of units and of documents.
    """
    tokens, totals, written, ends, units, documents = pointer(ids), pointer(counts), 0, 0, 0, 0
    for i in range(len(ids)):
        token = tokens[i]
        if token >= 0:
            totals[token] += 1
        elif token >= previous:
            continue
        else:
            ends += 1
            units += previous >= 0
            documents += token == DOCUMENT_END
        tokens[written] = previous = token
        written += 1
    return written, written - ends, units, documents
