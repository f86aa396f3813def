"""The hash table in which the tokenizers of `kernels.pieces` find word pieces and merges.

They are found by their *fingerprints*, which are hashes of 64 bits. The highest bits choose a slot, and the slot holds
the lowest 42 beside the value. So fewer than one search in 10¹² finds a piece that is not there.
"""

from typing import Any

import numpy as np

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.vector import pointer

Array = Any

CODE_MASK = (1 << 21) - 1  # the bits of a symbol that are its code point

# Where a fingerprint starts, so that several sets of strings can share one table
BEGINS_WORD = 0
GOES_ON = 0x2FED_CBA9_8765_4321
ADDED = 0x3141_5926_5358_9793
MERGE = 0x2718_2818_2845_9045

VALUE_BITS = 22
PREFIX_ONLY = (1 << VALUE_BITS) - 1  # the value of a string that is no piece, but begins one
MISSING = -1
HINT_BITS = 20  # of a fingerprint. There is a bit for each of their values, and those stay in the cache

_MULTIPLIER = np.uint64(0x9E37_79B9_7F4A_7C15)  # 2⁶⁴ over the golden ratio


@inline
def extend(fingerprint: int, symbol: int) -> int:
    """Return the fingerprint of a string with one more symbol."""
    return _mix(fingerprint, symbol | ~CODE_MASK)  # never 0, or a NUL at the start would change nothing


@inline
def _mix(fingerprint: int, number: int) -> int:
    """Return a hash with one more number in it. It multiplies without a sign, or LLVM would assume no overflow."""
    return int(np.int64((np.uint64(fingerprint) + np.uint64(number)) * _MULTIPLIER))


@inline
def _slot_of(slots: Array, fingerprint: int) -> int:
    """Return the slot that holds a fingerprint, or else the empty one in which it belongs."""
    entries = pointer(slots)
    last = len(slots) - 1  # the size is a power of two
    tag = fingerprint << VALUE_BITS
    slot = (tag | (fingerprint >> (64 - VALUE_BITS)) & PREFIX_ONLY) & last  # rotated, so the highest bits come lowest
    while (entries[slot] ^ tag) >> VALUE_BITS != 0 and entries[slot] != 0:
        slot = (slot + 1) & last
    return slot


@inline
def find(slots: Array, fingerprint: int) -> int:
    """Return a fingerprint's value, or `MISSING`."""
    entry: int = pointer(slots)[_slot_of(slots, fingerprint)]
    return entry & PREFIX_ONLY if entry != 0 else MISSING


@inline
def hint_of(fingerprint: int) -> int:
    """Return the place of a fingerprint's bit among the hints. If that is not set, it is not in the hash table."""
    return (fingerprint >> (64 - HINT_BITS)) & ((1 << HINT_BITS) - 1)


@kernel
def insert_strings(
    text: Array, starts: Array, values: Array, seed: int, with_prefixes: bool, slots: Array, hints: Array
) -> None:
    """Put strings into the hash table, which must have room. String i is text[starts[i] : starts[i + 1]]."""
    for i in range(len(values)):
        fingerprint = seed
        for position in range(starts[i], starts[i + 1]):
            fingerprint = extend(fingerprint, text[position])
            slot = _slot_of(slots, fingerprint)
            if position == starts[i + 1] - 1:
                slots[slot] = fingerprint << VALUE_BITS | values[i]
                hint = hint_of(fingerprint)
                hints[hint >> 6] |= 1 << (hint & 63)
            elif with_prefixes and slots[slot] == 0:
                slots[slot] = fingerprint << VALUE_BITS | PREFIX_ONLY


@kernel
def insert_merges(pairs: Array, slots: Array) -> None:
    """Put pairs of ids into the hash table, each with its place in the list, which is its rank."""
    for rank in range(len(pairs)):
        fingerprint = pair_fingerprint(pairs[rank, 0], pairs[rank, 1])
        slots[_slot_of(slots, fingerprint)] = fingerprint << VALUE_BITS | rank


@inline
def pair_fingerprint(left: int, right: int) -> int:
    return _mix(_mix(MERGE, left), right)
