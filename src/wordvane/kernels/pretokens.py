"""Turning the bytes of a text into ids.

A pre-token is a run of bytes between separators. A hash table gives each distinct one a number. The caller tokenizes
each new one once, and `expand_pretokens` then replaces every number by the ids of that pre-token's words.

Any number of threads may look pre-tokens up while one inserts others. A reader is told how many the table held when it
began, and takes a slot with a later number for an empty one. No slot is ever changed, and the search for a pre-token
passes only slots that were filled before it, so a reader depends on nothing that is being written.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.tiles import prefetch_row_to_read
from wordvane.kernels.vector import Pointer, advance, bytes_up_to, load_int64, lowest_bit, pointer

# Marks among the ids.
UNIT_END = -1  # in the bytes, a line feed
DOCUMENT_END = -2  # in the bytes, a NUL
PUNCTUATION = -3  # only in ids that are on their way into a corpus

SLACK = 16  # bytes that may be read past the end of a text
STRIP = 1024  # bytes whose pre-tokens take each step together
SCRATCH_SHAPE = (8, STRIP + 8)  # its rows are not a power of two apart, or they would compete for the cache
_ENDS, _SLOTS, _PLACES, _STARTS, _LENGTHS, _HEADS, _TAILS, _FLAGS = range(8)  # the rows of the scratch space
MISS_COLUMNS = 3  # a missing pre-token's place among the numbers, and its start and length in the text

# A pre-token's code is its number times 4, plus these flags for the punctuation that was trimmed from it.
_FLAG_BITS = 2
_OPENED = 1
_CLOSED = 2

_NUL = 0
_LINE_FEED = 10
_SPACE = 32
_SCANNED_BYTES = 64  # that `bytes_up_to` takes
_FIRST_BYTES = np.array([(1 << (8 * count)) - 1 for count in range(9)], np.uint64).view(np.int64)  # masks of 0 to 8
_MAX_EXACT_BYTES = 12  # that a key holds. A longer pre-token's key is a hash, so its bytes must be compared too
_HEAD_MASKS = _FIRST_BYTES[np.minimum(np.arange(_MAX_EXACT_BYTES + 1), 8)]  # for each length
_TAIL_MASKS = _FIRST_BYTES[np.maximum(np.arange(_MAX_EXACT_BYTES + 1) - 8, 0)]
_MULTIPLIER = -0x61C8864680B583EB  # 2⁶⁴ over the golden ratio, as a signed integer. It mixes bits well
_AHEAD = 32  # integers between prefetching a slot and using it

_EACH_BYTE = 0x0101010101010101
_CASE_BITS = 0x20 * _EACH_BYTE  # which are set in ASCII's small letters, and not in its capitals
_HIGH_BITS = 0x80 * _EACH_BYTE - (1 << 64)  # as a signed integer
_FROM_A = (0x80 - ord("a")) * _EACH_BYTE  # adding this sets the high bit of "a" and all after it
_BEYOND_Z = (0x7F - ord("z")) * _EACH_BYTE


def byte_set(members: bytes) -> NDArray[np.uint8]:
    """Return a table with an entry for each byte, which is 1 for these and 0 for the rest."""
    return np.isin(np.arange(256), list(members)).astype(np.uint8)


_IS_SMALL_OR_DIGIT = byte_set(b"abcdefghijklmnopqrstuvwxyz0123456789")


class Splitting(NamedTuple):
    """How bytes become pre-tokens.

    A *plain* pre-token is up to 12 ASCII letters, perhaps after an opener and before a closer. Those are trimmed if it
    has two letters or more. With its case folded too, `The`, `(the` and `the,` are one entry of the table.
    """

    is_separator: NDArray[np.uint8]  # like the next two, a `byte_set`. No byte after the space may be one
    is_opener: NDArray[np.uint8]
    is_closer: NDArray[np.uint8]
    folds_case: bool  # of plain pre-tokens


class PretokenTable(NamedTuple):
    """A hash table from pre-tokens to their numbers, with linear probing.

    A slot is two integers. The first is the head of a key. The second has the key's tail in its upper half, and the
    pre-token's number + 1 in its lower half, so it is 0 only in an empty slot.
    """

    slots: NDArray[np.int64]  # (a power of two, 2)
    spellings: NDArray[np.uint8]  # the pre-tokens in the order of their numbers, each followed by a line feed
    starts: NDArray[np.int32]  # where each begins in `spellings`, and where the next will


class Keys(NamedTuple):
    """A vocabulary's keys, which are the first pre-tokens of a table, and the row of each."""

    table: PretokenTable
    rows: NDArray[np.int32]


@kernel
def look_up_pretokens(
    codes: Any,
    misses: Any,
    scratch: Any,
    text: Any,
    splitting: Splitting,
    table: PretokenTable,
    known: int,
    stand_in: int,
) -> tuple[int, int, int]:
    """Write the code of each pre-token of `text` to `codes`, with marks where units and documents end.

    One that is not among the table's first `known` gets a row of `misses` instead. But if it has only small letters
    and digits, it gets the number `stand_in`, unless that is -1. Returns how many codes and marks were written, how
    many misses, and how many separators the text has.

    `text` ends with a separator, and is followed by SLACK readable bytes. `codes` is one longer, `misses` half.
    """
    source = pointer(text)
    target = pointer(codes)
    slots = pointer(table.slots)
    ends = _row(scratch, _ENDS)
    first_slots = _row(scratch, _SLOTS)
    places = _row(scratch, _PLACES)
    starts = _row(scratch, _STARTS)
    lengths = _row(scratch, _LENGTHS)
    heads = _row(scratch, _HEADS)
    tails = _row(scratch, _TAILS)
    flags = _row(scratch, _FLAGS)
    written = 0
    missed = 0
    separators = 0
    start = 0
    for strip_start in range(0, len(text), STRIP):
        count = _find_separators(ends, source, strip_start, min(strip_start + STRIP, len(text)), splitting)
        separators += count

        word_start = start
        for i in range(count):
            heads[i], tails[i] = _short_key_of(advance(source, word_start), min(ends[i] - word_start, _MAX_EXACT_BYTES))
            first_slots[i] = _first_slot(heads[i], tails[i], table)
            prefetch_row_to_read(advance(slots, 2 * first_slots[i]), 1)
            word_start = ends[i] + 1

        # Most pre-tokens are short, are in the table as they are written, and have the first slot of their search.
        # This loop finds those, with no branch. What it writes is overwritten unless it is counted.
        left = 0
        for i in range(count):
            length = ends[i] - start
            slot = advance(slots, 2 * first_slots[i])
            number = (slot[1] ^ tails[i]) - 1  # if the tails differ, this is beyond all numbers, or negative
            is_found = (slot[0] == heads[i]) & (np.uint64(number) < np.uint64(known)) & (length <= _MAX_EXACT_BYTES)
            places[left] = written
            starts[left] = start
            lengths[left] = length
            left += (length > 0) & ~is_found
            target[written] = number << _FLAG_BITS
            written += length > 0  # there is nothing between two separators

            separator = source[ends[i]]
            target[written] = DOCUMENT_END if separator == _NUL else UNIT_END
            written += (separator == _NUL) | (separator == _LINE_FEED)
            start = ends[i] + 1

        for i in range(left):
            heads[i], tails[i], flags[i] = _describe(advance(source, starts[i]), lengths[i], splitting)
            prefetch_row_to_read(advance(slots, 2 * _first_slot(heads[i], tails[i], table)), 1)
        for i in range(left):
            number, _ = _find(heads[i], tails[i], advance(source, starts[i]), lengths[i], table, known)
            if number < 0 and stand_in >= 0 and _has_only_small_or_digits(advance(source, starts[i]), lengths[i]):
                number = stand_in
            if number < 0:
                _note_miss(misses, missed, places[i], starts[i], lengths[i])
                missed += 1
            target[places[i]] = (number << _FLAG_BITS) + flags[i]
    return written, missed, separators


@inline
def _has_only_small_or_digits(pretoken: Pointer, length: int) -> bool:
    """Return whether a pre-token has nothing but ASCII's small letters and digits."""
    count = 0
    for i in range(length):
        count += _IS_SMALL_OR_DIGIT[pretoken[i]]
    return count == length


@inline
def _row(scratch: Any, row: int) -> Pointer:
    """Return the address of a row of the scratch space."""
    return advance(pointer(scratch), row * SCRATCH_SHAPE[1])


@inline
def _find_separators(ends: Pointer, text: Pointer, start: int, stop: int, splitting: Splitting) -> int:
    """Write the positions of the separators from `start` up to `stop`, and return how many there are."""
    is_separator = pointer(splitting.is_separator)
    count = 0
    while start + _SCANNED_BYTES <= stop:
        candidates = bytes_up_to(advance(text, start), _SPACE)
        while candidates:
            position = start + lowest_bit(candidates)
            ends[count] = position
            count += is_separator[text[position]]
            candidates &= candidates - 1  # which clears that bit
        start += _SCANNED_BYTES
    for position in range(start, stop):
        ends[count] = position
        count += is_separator[text[position]]
    return count


@kernel
def look_up_integers(codes: Any, misses: Any, text: Any, lengths: Any, table: PretokenTable, known: int) -> int:
    """Do as `look_up_pretokens` does, for documents of so many pre-tokens that are each the 8 bytes of an integer.

    `codes` has an entry for each integer and each document. Returns the number of misses.
    """
    source = pointer(text)
    target = pointer(codes)
    written = 0
    missed = 0
    start = 0
    for length in lengths:
        for _ in range(length):
            later = load_int64(advance(source, min(start + 8 * _AHEAD, len(text))))
            prefetch_row_to_read(advance(pointer(table.slots), 2 * _first_slot(later, 0, table)), 1)
            pretoken = advance(source, start)
            number, _slot = _find(load_int64(pretoken), 0, pretoken, 8, table, known)
            if number < 0:
                _note_miss(misses, missed, written, start, 8)
                missed += 1
            target[written] = number << _FLAG_BITS
            written += 1
            start += 8
        target[written] = DOCUMENT_END
        written += 1
    return missed


@kernel
def insert_misses(codes: Any, misses: Any, text: Any, splitting: Splitting, table: PretokenTable, known: int) -> int:
    """Fill in the codes of the misses, and add those that the table still lacks. It must have room for them all.

    The table holds `known` pre-tokens. Returns how many it holds now.
    """
    slots = pointer(table.slots)
    spellings = pointer(table.spellings)
    starts = pointer(table.starts)
    for miss in range(len(misses)):
        later = min(miss + _AHEAD, len(misses) - 1)
        head, tail, _ = _describe(advance(pointer(text), np.int64(misses[later, 1])), misses[later, 2], splitting)
        prefetch_row_to_read(advance(slots, 2 * _first_slot(head, tail, table)), 1)

        pretoken = advance(pointer(text), np.int64(misses[miss, 1]))
        length: Any = np.int64(misses[miss, 2])
        head, tail, flags = _describe(pretoken, length, splitting)
        number, slot = _find(head, tail, pretoken, length, table, known)
        if number < 0:
            number = known
            known += 1
            slots[2 * slot] = head
            slots[2 * slot + 1] = tail + number + 1
            end = starts[number]
            for i in range(flags & _OPENED, length - (flags >= _CLOSED)):
                spellings[end] = pretoken[i]
                end += 1
            spellings[end] = _LINE_FEED
            starts[number + 1] = end + 1
        codes[misses[miss, 0]] = (number << _FLAG_BITS) + flags
    return known


@kernel
def insert_spellings(table: PretokenTable, count: int, splitting: Splitting) -> int:
    """Fill the empty slots and the starts of a table from its first spellings, which are distinct, just as they are.

    SLACK bytes follow the spellings. Returns how many of them the splitting would trim or fold, and so never find.
    """
    slots = pointer(table.slots)
    spellings = pointer(table.spellings)
    starts = pointer(table.starts)
    position = 0
    number = 0
    while number < count:
        starts[number + 1] = position + 1
        number += spellings[position] == _LINE_FEED
        position += 1

    changed = 0
    for number in range(count):
        later = min(number + _AHEAD, count - 1)
        head, tail = _key_of(advance(spellings, starts[later]), starts[later + 1] - starts[later] - 1)
        prefetch_row_to_read(advance(slots, 2 * _first_slot(head, tail, table)), 1)

        spelling = advance(spellings, starts[number])
        length = starts[number + 1] - starts[number] - 1
        head, tail = _key_of(spelling, length)
        changed += _describe(spelling, length, splitting) != (head, tail, 0)
        slot = _first_slot(head, tail, table)
        while slots[2 * slot + 1] != 0:
            slot = (slot + 1) & (len(table.slots) - 1)
        slots[2 * slot] = head
        slots[2 * slot + 1] = tail + number + 1
    return changed


@kernel
def copy_slots(table: PretokenTable, old_slots: Any, slot_of: Any) -> None:
    """Put the entries of a smaller table into the slots of this one, which are empty.

    They go in by number, so that the common pre-tokens, which came early, get the slots where a search starts.
    `slot_of` is scratch space, with an item for each.
    """
    for old in range(len(old_slots)):
        if old_slots[old, 1] != 0:
            slot_of[(old_slots[old, 1] & 0xFFFFFFFF) - 1] = old
    slots = table.slots
    for old in slot_of:
        slot = _first_slot(old_slots[old, 0], old_slots[old, 1], table)
        while slots[slot, 1] != 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot, 0] = old_slots[old, 0]
        slots[slot, 1] = old_slots[old, 1]


@inline
def _note_miss(misses: Any, row: int, place: int, start: int, length: int) -> None:
    """Write a row of `misses`."""
    misses[row, 0] = place
    misses[row, 1] = start
    misses[row, 2] = length


@inline
def find_as_written(pretoken: Pointer, length: int, table: PretokenTable, known: int) -> int:
    """Return the number of a pre-token that is neither trimmed nor folded, or -1. SLACK readable bytes follow it."""
    head, tail = _key_of(pretoken, length)
    number, _ = _find(head, tail, pretoken, length, table, known)
    return number


@inline
def _find(head: int, tail: int, pretoken: Pointer, length: int, table: PretokenTable, known: int) -> tuple[int, int]:
    """Return the pre-token's number and slot; or -1, and the first slot that holds none of the `known`."""
    slots = pointer(table.slots)
    slot = _first_slot(head, tail, table)
    while True:
        entry = slots[2 * slot + 1]
        number = (entry & 0xFFFFFFFF) - 1
        if number < 0 or number >= known:
            return -1, slot
        if slots[2 * slot] == head and entry == tail + number + 1:
            is_hashed = tail >> 56 == -1
            if not is_hashed or _is_same(advance(pointer(table.spellings), table.starts[number]), pretoken, length):
                return number, slot
        slot = (slot + 1) & (len(table.slots) - 1)


@inline
def _describe(pretoken: Pointer, length: int, splitting: Splitting) -> tuple[int, int, int]:
    """Return the head and the tail of a pre-token's key, and the flags for what was trimmed from it."""
    opened: Any = np.int64(pointer(splitting.is_opener)[pretoken[0]])
    closed: Any = np.int64(pointer(splitting.is_closer)[pretoken[max(length - 1, 0)]])
    letters = length - opened - closed
    if (opened | closed) < letters <= _MAX_EXACT_BYTES:
        head_mask = pointer(_HEAD_MASKS)[letters]
        tail_mask = pointer(_TAIL_MASKS)[letters]
        head = load_int64(advance(pretoken, opened))
        tail = load_int64(advance(pretoken, opened + 8))
        if (_non_letters(head) & head_mask) | (_non_letters(tail) & tail_mask) == 0:
            case_bits = _CASE_BITS * splitting.folds_case
            flags = _OPENED * opened + _CLOSED * closed
            return (head | case_bits) & head_mask, ((tail | case_bits) & tail_mask) << 32, flags
    head, tail = _key_of(pretoken, length)
    return head, tail, 0


@inline
def _non_letters(eight_bytes: int) -> int:
    """Return the high bit of each byte that is no ASCII letter. After one that is not ASCII, more may be set."""
    small = eight_bytes | _CASE_BITS
    return (eight_bytes | ~(small + _FROM_A) | (small + _BEYOND_Z)) & _HIGH_BITS


@inline
def case_bits_of(eight_bytes: int) -> int:
    """Return the bit that tells the case of each byte that is a letter, up to the first that is not ASCII."""
    return (~_non_letters(eight_bytes) >> 2) & _CASE_BITS


@inline
def _key_of(pretoken: Pointer, length: int) -> tuple[int, int]:
    """Return the head and the tail of a pre-token's key. The tail is in the upper half of its integer.

    A short pre-token's are its first 8 bytes and its next 4. A long one's are a hash and its length.
    """
    if length <= _MAX_EXACT_BYTES:
        return _short_key_of(pretoken, length)
    head = load_int64(pretoken)
    for i in range(8, length, 8):
        next_bytes = load_int64(advance(pretoken, i)) & _FIRST_BYTES[min(length - i, 8)]
        head = (head ^ (head >> 29)) * _MULTIPLIER + next_bytes
    tail = 0xFF000000 | (length & 0xFFFFFF)  # no short pre-token has such a tail, as UTF-8 has no byte FF
    return head, tail << 32


@inline
def _short_key_of(pretoken: Pointer, length: int) -> tuple[int, int]:
    """Do as `_key_of` does, for a pre-token that its key can hold."""
    head = load_int64(pretoken) & pointer(_HEAD_MASKS)[length]
    tail = load_int64(advance(pretoken, 8)) & pointer(_TAIL_MASKS)[length]
    return head, tail << 32


@inline
def _first_slot(head: int, tail: int, table: PretokenTable) -> int:
    """Return the slot at which the search for a key starts. The lower half of `tail` does not matter."""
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
def expand_pretokens(ids: Any, codes: Any, meanings: Any, expansions: Any) -> int:
    """Write `codes` to `ids`, with each replaced by the ids of its pre-token's words. Marks stay.

    meanings[n] is the id of pre-token n if it is just one word. Otherwise it is negative, and the words and marks are
    those of `expansions` from ~meanings[n] up to the next UNIT_END. What was trimmed becomes PUNCTUATION.

    `ids` has room for three a code at least. Returns the length of the result, or -1 if it needs more.
    """
    target = pointer(ids)
    meaning_of = pointer(meanings)
    source = pointer(expansions)
    spare = len(ids) - 3 * len(codes)
    written = 0
    for code in codes:
        if code < 0:
            target[written] = code
            written += 1
            continue
        target[written] = PUNCTUATION  # it is overwritten unless it is counted
        written += code & _OPENED
        meaning = meaning_of[code >> _FLAG_BITS]
        if meaning >= 0:
            target[written] = meaning
            written += 1
        else:
            i = ~meaning
            while source[i] != UNIT_END:
                spare -= 1
                if spare < 0:
                    return -1
                target[written] = source[i]
                written += 1
                i += 1
        target[written] = PUNCTUATION
        written += (code & _CLOSED) != 0
    return written


@kernel
def list_meanings(meanings: Any, expansions: Any, start: int, stop: int) -> None:
    """Write the `meanings` for `expand_pretokens` of the pre-tokens whose expansions lie from `start` to `stop`."""
    count = 0
    first = start
    for position in range(start, stop):
        if expansions[position] == UNIT_END:
            is_one_word = position == first + 1 and expansions[first] >= 0
            meanings[count] = expansions[first] if is_one_word else ~first
            count += 1
            first = position + 1


def as_codes(ids: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the codes that make each id the number of a pre-token. Marks stay."""
    return np.where(ids < 0, ids, ids << _FLAG_BITS)
