"""Turning the bytes of a text into ids.

A pre-token is a run of bytes between ASCII spaces. A hash table gives each distinct one a number. The caller tokenizes
each new one once, and `expand_pretokens` then replaces every number by the ids of that pre-token's words.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import prefetch_row
from wordvane.kernels.vector import Pointer, advance, load_int64, pointer

# Marks among the ids.
UNIT_END = -1  # in the bytes, a line feed
DOCUMENT_END = -2  # in the bytes, a NUL

SLACK = 16  # bytes that may be read past the end of a text

_NUL = 0
_LINE_FEED = 10
_IS_SEPARATOR = np.isin(np.arange(256), list(b"\0\t\n ")).astype(np.uint8)
_FIRST_BYTES = np.array([(1 << (8 * count)) - 1 for count in range(9)], np.uint64).view(np.int64)  # masks of 0 to 8
_MAX_EXACT_BYTES = 12  # that a key holds. A longer pre-token's key is a hash, so its bytes must be compared too
_MULTIPLIER = -0x61C8864680B583EB  # 2⁶⁴ over the golden ratio, as a signed integer. It mixes bits well
_AHEAD = 16  # pre-tokens between prefetching a slot and using it


class PretokenTable(NamedTuple):
    """A hash table from pre-tokens to their numbers, with linear probing.

    A slot is two integers. The first is the head of a key. The second has the key's tail in its upper half, and the
    pre-token's number + 1 in its lower half, so it is 0 only in an empty slot.
    """

    slots: NDArray[np.int64]  # (a power of two, 2)
    spellings: NDArray[np.uint8]  # the pre-tokens in the order of their numbers, each followed by a line feed
    starts: NDArray[np.int32]  # where each begins in `spellings`, and where the next will


@kernel
def number_pretokens(numbers: Any, bounds: Any, text: Any, table: PretokenTable, known: int) -> tuple[int, int]:
    """Write the number of each pre-token of `text` to `numbers`, with marks where units and documents end.

    The table holds `known` pre-tokens. Returns how many numbers and marks were written, and how many it holds now.

    `text` ends with a separator, and is followed by SLACK readable bytes. `numbers` is as long as the text, the scratch
    space `bounds` is two longer, and the table has room for every pre-token.
    """
    source = pointer(text)
    target = pointer(numbers)
    starts = pointer(bounds)

    # Pre-token i and its separator are source[starts[i]:starts[i + 1]]. It is empty between two separators.
    count = 0
    starts[0] = 0
    for position in range(len(text)):  # without a branch, which would be mispredicted once a word
        starts[count + 1] = position + 1
        count += _IS_SEPARATOR[source[position]]

    written = 0
    for i in range(count):
        later = min(i + _AHEAD, count - 1)
        later_length = min(starts[later + 1] - starts[later] - 1, _MAX_EXACT_BYTES)
        head, tail = _key_of(advance(source, starts[later]), later_length)
        prefetch_row(advance(pointer(table.slots), 2 * _first_slot(head, tail, table)), 1)

        length = starts[i + 1] - starts[i] - 1
        if length:
            number = _find_or_insert(advance(source, starts[i]), length, table, known)
            target[written] = number
            written += 1
            is_new = number == known
            known += is_new

        separator = source[starts[i + 1] - 1]
        if separator in (_LINE_FEED, _NUL):
            target[written] = DOCUMENT_END if separator == _NUL else UNIT_END
            written += 1
    return written, known


@inline
def _find_or_insert(pretoken: Pointer, length: int, table: PretokenTable, next_number: int) -> int:
    """Return the pre-token's number. If the table lacks it, it is inserted with `next_number`."""
    slots = pointer(table.slots)
    spellings = pointer(table.spellings)
    starts = pointer(table.starts)
    head, tail = _key_of(pretoken, length)

    slot = _first_slot(head, tail, table)
    while slots[2 * slot + 1] != 0:
        number: int = (slots[2 * slot + 1] & 0xFFFFFFFF) - 1
        is_same_key = slots[2 * slot] == head and slots[2 * slot + 1] == tail + number + 1
        if is_same_key and (
            length <= _MAX_EXACT_BYTES or _is_same(advance(spellings, starts[number]), pretoken, length)
        ):
            return number
        slot = (slot + 1) & (len(table.slots) - 1)

    slots[2 * slot] = head
    slots[2 * slot + 1] = tail + next_number + 1
    for i in range(length):
        spellings[starts[next_number] + i] = pretoken[i]
    spellings[starts[next_number] + length] = _LINE_FEED
    starts[next_number + 1] = starts[next_number] + length + 1
    return next_number


@inline
def _key_of(pretoken: Pointer, length: int) -> tuple[int, int]:
    """Return the head and the tail of a pre-token's key. The tail is in the upper half of its integer.

    A short pre-token's are its first 8 bytes and its next 4. A long one's are a hash and its length.
    """
    head = load_int64(pretoken) & _FIRST_BYTES[min(length, 8)]
    if length <= _MAX_EXACT_BYTES:
        tail = load_int64(advance(pretoken, 8)) & _FIRST_BYTES[max(length - 8, 0)]
        return head, tail << 32
    for i in range(8, length):
        head = (head ^ (head >> 29)) * _MULTIPLIER + pretoken[i]
    tail = 0xFF000000 | (length & 0xFFFFFF)  # no short pre-token has such a tail, as UTF-8 has no byte FF
    return head, tail << 32


@inline
def _first_slot(head: int, tail: int, table: PretokenTable) -> int:
    """Return the slot at which the search for a key starts."""
    mixed = (head ^ (tail >> 32)) * _MULTIPLIER
    mixed = (mixed ^ (mixed >> 32)) * _MULTIPLIER
    return (mixed >> 32) & (len(table.slots) - 1)


@inline
def _is_same(spelling: Pointer, pretoken: Pointer, length: int) -> bool:
    """Return whether a spelling in the table, which ends with a line feed, is that of the pre-token."""
    i = 0
    while i < length and spelling[i] == pretoken[i]:
        i += 1
    return bool(i == length and spelling[i] == _LINE_FEED)


@kernel
def expand_pretokens(ids: Any, numbers: Any, starts: Any, words: Any) -> int:
    """Write `numbers` to `ids`, with pre-token n replaced by words[starts[n]:starts[n + 1]]. Marks stay.

    Returns the length of the result. If that is more than `ids` holds, the caller must try again with more room.
    """
    target = pointer(ids)
    bounds = pointer(starts)
    source = pointer(words)
    last = len(ids) - 1
    written = 0
    for number in numbers:
        if number < 0:
            target[min(written, last)] = number
            written += 1
        else:
            i = bounds[number]
            while i < bounds[number + 1]:
                target[min(written, last)] = source[i]
                written += 1
                i += 1
    return written


@kernel
def count_ids(ids: Any, counts: Any, previous: int) -> tuple[int, int, int, int]:
    """Add the words in `ids` to `counts`, and drop in place the marks that end empty units and documents.

    `previous` is the id before these. Returns the number of ids that are left, and of tokens, units and documents.
    """
    items = pointer(ids)
    totals = pointer(counts)
    written = 0
    marks = 0
    units = 0
    documents = 0
    for i in range(len(ids)):
        item = items[i]
        if item >= 0:
            totals[item] += 1
        elif item >= previous:  # the mark before this one already ended as much
            continue
        else:
            marks += 1
            if previous >= 0:
                units += 1
            if item == DOCUMENT_END:
                documents += 1
        items[written] = item
        previous = item
        written += 1
    return written, written - marks, units, documents
