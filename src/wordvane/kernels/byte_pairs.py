"""Byte-level byte-pair encoding (BPE), which merges the bytes of each word in a learnt order."""

from typing import Any

from wordvane.kernels.jit import inline
from wordvane.kernels.piece_symbols import BLANK, KIND_MASK, SPACE, tidy_spaces
from wordvane.kernels.piece_table import CODE_MASK, MISSING, find, pair_fingerprint
from wordvane.kernels.vector import Pointer, advance

Array = Any

MAX_MERGED_BYTES = 1_024  # merging takes time in the square of a word's length

_APOSTROPHE = 0x27
_NO_RANK = 1 << 30


@inline
def cut_by_byte_pairs(
    symbols: Pointer, count: int, slots: Array, options: Array, made_ids: Array, scratch: Pointer, ids: Pointer
) -> int:
    """Write the ids of a text's pieces by byte-level BPE (Radford et al. 2019). Return their number, or `MISSING`.

    `made_ids` has the id of each of the 256 bytes, and then that of each merge's result.
    """
    start, count = tidy_spaces(symbols, count, options)
    symbols[count] = 0  # of no kind, so that looking ahead ends here
    symbols[count + 1] = 0
    found = 0
    while start < count:
        end = start + _gpt2_word_length(advance(symbols, start))
        word = advance(ids, found)
        length = 0
        for position in range(start, end):
            length += _write_bytes(symbols[position] & CODE_MASK, made_ids, advance(word, length))
        if length > MAX_MERGED_BYTES:
            return MISSING
        found += _merge(word, length, slots, made_ids, scratch)
        start = end
    return found


@inline
def _gpt2_word_length(symbols: Pointer) -> int:
    r"""Return how many of the first symbols GPT-2's pattern matches.

    That is 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
    """
    first = symbols[0] & CODE_MASK
    if first == _APOSTROPHE:
        second = symbols[1] & CODE_MASK
        third = symbols[2] & CODE_MASK
        if second in (ord("s"), ord("t"), ord("m"), ord("d")):
            return 2
        if (second in (ord("r"), ord("v")) and third == ord("e")) or second == third == ord("l"):
            return 3
    kind = symbols[0] & KIND_MASK
    if first == BLANK and symbols[1] & KIND_MASK > SPACE:
        kind = symbols[1] & KIND_MASK
    length = 1
    while symbols[length] & KIND_MASK == kind:
        length += 1
    if kind == SPACE and length > 1 and symbols[length] != 0:
        return length - 1  # the last space is left for the word after it
    return length


@inline
def _write_bytes(code: int, byte_ids: Array, ids: Pointer) -> int:
    """Write the ids of a code point's bytes in UTF-8, and return their number."""
    if code < 0x80:
        ids[0] = byte_ids[code]
        return 1
    length = 2 + (code >= 0x800) + (code >= 0x10000)
    for i in range(length - 1, 0, -1):
        ids[i] = byte_ids[0x80 | code & 0x3F]  # each later byte holds six bits
        code >>= 6
    ids[0] = byte_ids[(0xF00 >> length) & 0xFF | code]  # the first begins with a bit for each byte
    return length


@inline
def _rank(slots: Array, left: int, right: int) -> int:
    rank = find(slots, pair_fingerprint(left, right))
    return _NO_RANK if rank == MISSING else rank


@inline
def _merge(word: Pointer, length: int, slots: Array, made_ids: Array, ranks: Pointer) -> int:
    """Merge the neighbours of the lowest rank, the leftmost first, until none have one. Return the new length."""
    for i in range(length - 1):
        ranks[i] = _rank(slots, word[i], word[i + 1])
    while True:
        lowest = _NO_RANK * MAX_MERGED_BYTES
        for i in range(length - 1):
            lowest = min(lowest, ranks[i] * MAX_MERGED_BYTES + i)
        rank, place = divmod(lowest, MAX_MERGED_BYTES)
        if rank == _NO_RANK:
            return length
        word[place] = made_ids[256 + rank]
        length -= 1
        for i in range(place + 1, length):
            word[i] = word[i + 1]
            ranks[i] = ranks[i + 1]
        if place > 0:
            ranks[place - 1] = _rank(slots, word[place - 1], word[place])
        if place < length - 1:
            ranks[place] = _rank(slots, word[place], word[place + 1])
