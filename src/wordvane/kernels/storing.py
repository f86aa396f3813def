"""Passes over a corpus's ids: counting them as they are written, renumbering them, and hashing the documents."""

from typing import Any

import numpy as np

from wordvane.kernels.jit import kernel
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION
from wordvane.kernels.sampling import random_bits
from wordvane.kernels.vector import pointer

_FLAG_BIT = 30  # until it is renumbered, this is set in the id of a token that follows punctuation
_HALF_BITS = np.uint64(32)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio

# The entries of the running totals
TOKENS, UNITS, DOCUMENTS, BREAKS = range(4)
PREVIOUS = 4  # the last id that was kept
IS_AFTER_PUNCTUATION = 5
TOTALS = 6


@kernel
def count_ids(ids: Any, counts: Any, has_words: Any, totals: Any) -> tuple[int, int]:
    """Add the words in `ids` to `counts` and `totals`, and drop in place the marks that are not to be stored.

    Those are the ends of empty units and documents; and PUNCTUATION, which flags the token after it in the same unit.
    For each document that ends, `has_words` gets whether it is kept. Returns how many ids are left, and how many ended.
    """
    items = pointer(ids)
    count_of = pointer(counts)
    previous = totals[PREVIOUS]
    flag = totals[IS_AFTER_PUNCTUATION]
    written = 0
    ends = 0
    marks = 0
    breaks = 0
    for i in range(len(ids)):
        item = items[i]
        if item >= 0:
            count_of[item] += 1
            items[written] = item + (flag << _FLAG_BIT)
            written += 1
            breaks += flag
            flag = 0
            previous = item
        elif item == PUNCTUATION:
            flag = previous >= 0  # at the start of a unit it parts nothing
        else:
            flag = 0
            is_kept = item < previous  # or else the mark before this one already ended as much
            if item == DOCUMENT_END:
                has_words[ends] = is_kept
                ends += 1
                totals[DOCUMENTS] += is_kept
            if is_kept:
                totals[UNITS] += previous >= 0
                items[written] = item
                written += 1
                marks += 1
                previous = item
    totals[TOKENS] += written - marks
    totals[BREAKS] += breaks
    totals[PREVIOUS] = previous
    totals[IS_AFTER_PUNCTUATION] = flag
    return written, ends


@kernel
def renumber_ids(ids: Any, flags: Any, new_ids: Any) -> None:
    """Replace each id i by new_ids[i - DOCUMENT_END], and move the flags that `count_ids` set to `flags`."""
    items = pointer(ids)
    is_flagged = pointer(flags)
    new_id_of = pointer(new_ids)
    for i in range(len(ids)):
        flag = items[i] >> _FLAG_BIT == 1
        is_flagged[i] = flag
        items[i] = new_id_of[items[i] - (flag << _FLAG_BIT) - DOCUMENT_END]


@kernel
def hash_documents(hashes: Any, ends: Any, ids: Any, last_mark: int, running: Any) -> int:
    """Write the hash of each document that ends in `ids`, and the position of its end. Return how many there are.

    An id of `last_mark` or lower ends a document. running[0] carries the state of an unfinished one to the next call,
    and is 0 between documents.
    """
    count = 0
    state = running[0]
    for position in range(len(ids)):
        if ids[position] >= 0:
            # Each step waits for the one before, so it is kept short, and the bits are only mixed well at the end.
            rotated = (state << _HALF_BITS) | (state >> _HALF_BITS)
            state = (rotated + np.uint64(ids[position] + 1)) * _MULTIPLIER
        elif ids[position] <= last_mark and state:
            hashes[count] = random_bits(state, 0)
            ends[count] = position
            count += 1
            state = np.uint64(0)
    running[0] = state
    return count
