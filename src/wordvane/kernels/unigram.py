"""SentencePiece's Unigram, which finds the likeliest pieces of each word by the Viterbi algorithm."""

from typing import Any

import numpy as np

from wordvane.kernels.jit import inline
from wordvane.kernels.piece_symbols import KIND_MASK, SPACE, SPLITS_AT_SPACES, UNKNOWN_ID, tidy_spaces
from wordvane.kernels.piece_table import BEGINS_WORD, MISSING, PREFIX_ONLY, VALUE_BITS, extend, find
from wordvane.kernels.vector import Pointer, advance

Array = Any


@inline
def cut_by_unigram(
    symbols: Pointer,
    count: int,
    slots: Array,
    options: Array,
    scores: Array,
    scratch: Pointer,
    best: Pointer,
    ids: Pointer,
) -> int:
    """Write the ids of a text's likeliest pieces (Kudo 2018), and return their number."""
    start, count = tidy_spaces(symbols, count, options)
    found = 0
    while start < count:
        end = start + 1 if options[SPLITS_AT_SPACES] else count
        while end < count and symbols[end] & KIND_MASK != SPACE:
            end += 1
        _viterbi(advance(symbols, start), end - start, slots, options[UNKNOWN_ID], scores, scratch, best)
        found += _trace_back(end - start, options[UNKNOWN_ID], scratch, advance(ids, found))
        start = end
    return found


@inline
def _viterbi(
    word: Pointer, length: int, slots: Array, unknown_id: int, scores: Array, last_pieces: Pointer, best: Pointer
) -> None:
    """For each prefix of a word, write the best sum of its pieces' scores, and the start and the id of its last piece.

    The last of `scores` is that of a character that is no piece.
    """
    best[0] = 0.0
    for end in range(1, length + 1):
        best[end] = -np.inf
    for start in range(length):
        fingerprint = BEGINS_WORD
        for end in range(start + 1, length + 1):
            fingerprint = extend(fingerprint, word[end - 1])
            value = find(slots, fingerprint)
            is_piece = value != MISSING and value != PREFIX_ONLY
            if is_piece or end == start + 1:
                total = best[start] + scores[value if is_piece else len(scores) - 1]
                if total > best[end]:
                    best[end] = total
                    last_pieces[end] = start << VALUE_BITS | (value if is_piece else unknown_id)
            if value == MISSING:
                break


@inline
def _trace_back(length: int, unknown_id: int, last_pieces: Pointer, ids: Pointer) -> int:
    """Write the ids along a word's best path, with one for each run of unknown characters, and return their number."""
    found = 0
    end = length
    while end > 0:
        piece = last_pieces[end] & PREFIX_ONLY
        if piece != unknown_id or found == 0 or ids[found - 1] != unknown_id:
            ids[found] = piece
            found += 1
        end = last_pieces[end] >> VALUE_BITS
    for i in range(found // 2):
        ids[i], ids[found - 1 - i] = ids[found - 1 - i], ids[i]
    return found
