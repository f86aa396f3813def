"""WordPiece, which cuts the longest piece off each word in turn."""

from typing import Any

from wordvane.kernels.jit import inline
from wordvane.kernels.piece_symbols import ALONE, KIND_MASK, LONGEST_PIECE, MAX_WORD, SPACE, UNKNOWN_ID
from wordvane.kernels.piece_table import BEGINS_WORD, CODE_MASK, GOES_ON, MISSING, extend, find, hint_of
from wordvane.kernels.vector import Pointer, advance, pointer

Array = Any


@inline
def _find_words(symbols: Pointer, count: int, words: Pointer) -> int:
    """Write each word's fingerprint and its end, in turn, and return the number of words.

    Where a word ends cannot be predicted, so no branch depends on it. Each symbol writes as if it were the last of its
    word, and the next one writes over that unless it was.
    """
    symbols[count] = SPACE
    found = 0
    fingerprint = BEGINS_WORD
    for position in range(count):
        kind = symbols[position] & KIND_MASK
        is_last = (kind != symbols[position + 1] & KIND_MASK) | (kind == ALONE)
        fingerprint = extend(fingerprint, symbols[position])
        words[2 * found] = fingerprint
        words[2 * found + 1] = position + 1
        found += is_last & (kind != SPACE)
        fingerprint &= is_last - 1  # all its bits are kept, or none: which is BEGINS_WORD
    return found


@inline
def cut_by_wordpiece(
    symbols: Pointer,
    count: int,
    slots: Array,
    hints: Array,
    options: Array,
    lone_ids: Array,
    words: Pointer,
    ids: Pointer,
) -> int:
    """Write the ids of a text's pieces by WordPiece (Wu et al. 2016), and return their number.

    `lone_ids` has the id of each of the first code points as a word by itself, which a Chinese character always is.
    """
    word_count = _find_words(symbols, count, words)
    prefixes = advance(words, 2 * word_count)
    found = 0
    start = 0  # of the spaces before the word
    for word in range(word_count):
        end = words[2 * word + 1]
        code = symbols[end - 1] & CODE_MASK
        is_lone = 0x80 <= code < len(lone_ids) and end == start + 1  # not ASCII, where it could not be predicted
        piece = lone_ids[code] if is_lone else find(slots, words[2 * word])
        if piece != MISSING:  # most words are one piece
            ids[found] = piece
            found += 1
        else:
            while symbols[start] & KIND_MASK == SPACE:
                start += 1
            own_symbols = advance(symbols, start)
            found += _longest_pieces(own_symbols, end - start, slots, hints, options, prefixes, advance(ids, found))
        start = end
    return found


@inline
def _longest_pieces(
    word: Pointer, length: int, slots: Array, hints: Array, options: Array, prefixes: Pointer, ids: Pointer
) -> int:
    """Cut the longest piece off a word until none is left, and return their number. If that fails, it is unknown."""
    found = 0
    start = 0
    while start < length <= options[MAX_WORD]:
        fingerprint = BEGINS_WORD if start == 0 else GOES_ON
        size = min(length - (start if start else 1), options[LONGEST_PIECE])  # the whole word is no piece
        candidates = 0
        for i in range(size):
            fingerprint = extend(fingerprint, word[start + i])
            prefixes[2 * candidates] = fingerprint
            prefixes[2 * candidates + 1] = i + 1
            hint = hint_of(fingerprint)
            candidates += pointer(hints)[hint >> 6] >> (hint & 63) & 1
        piece = MISSING
        while candidates > 0 and piece == MISSING:
            candidates -= 1
            piece = find(slots, prefixes[2 * candidates])
        if piece == MISSING:
            break
        ids[found] = piece
        found += 1
        start += prefixes[2 * candidates + 1]
    if start == length:
        return found
    ids[0] = options[UNKNOWN_ID]
    return 1
