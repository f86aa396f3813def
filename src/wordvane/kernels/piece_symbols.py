"""Normalizing a text into *symbols*, by a table of characters, and the options of the tokenizers that cut them.

A symbol is a code point with its *kind*, which says where words end, in the higher bits.
"""

from typing import Any

from wordvane.kernels.jit import inline
from wordvane.kernels.piece_table import ADDED, CODE_MASK, MISSING, PREFIX_ONLY, extend, find
from wordvane.kernels.vector import Pointer

Array = Any

# The fields of a symbol, above its code point
KIND_MASK = 7 << 21
SPACE = 1 << 21
LETTER = 2 << 21
NUMBER = 3 << 21
OTHER = 4 << 21
ALONE = 5 << 21  # a word by itself, whatever is beside it
MAY_BEGIN_ADDED = 1 << 24  # an added token, such as [CLS], begins with this symbol

# The table of characters holds a character's only symbol, or one of these
UNLEARNT = 0
UNSURE = -1  # its symbols may depend on its neighbours
EXPANDS = -2  # this minus n: it has n symbols, which are in `expansions`
MAX_EXPANSION = 4

# The places in the array of options
METHOD = 0
UNKNOWN_ID = 1
MAX_WORD = 2  # WordPiece takes a word of more characters for unknown
LONGEST_PIECE = 3
PREPENDS_SPACE = 4
COLLAPSES_SPACES = 5
STRIPS_START = 6
STRIPS_END = 7
SPLITS_AT_SPACES = 8
OPTION_COUNT = 9

BLANK = 0x20


@inline
def normalize(
    text: Pointer, length: int, characters: Pointer, expansions: Pointer, slots: Array, symbols: Pointer
) -> int:
    """Write a text's symbols, and return their number; or `MISSING` if the text must be left to `tokenizers`."""
    count = 0
    all_bits = 0
    for position in range(length):
        entry = characters[text[position]]
        if entry > 0:
            symbols[count] = entry
            all_bits |= entry
            count += 1
        elif entry > EXPANDS:
            return MISSING
        else:
            for i in range(EXPANDS - entry):
                symbols[count] = expansions[text[position] * MAX_EXPANSION + i]
                all_bits |= symbols[count]
                count += 1
    if all_bits & MAY_BEGIN_ADDED and _has_added_token(symbols, count, slots):
        return MISSING
    return count


@inline
def _has_added_token(symbols: Pointer, count: int, slots: Array) -> bool:
    """Return whether the symbols spell an added token anywhere, if spaces are passed over."""
    for start in range(count):
        if symbols[start] & MAY_BEGIN_ADDED:
            fingerprint = ADDED
            for position in range(start, count):
                if symbols[position] & KIND_MASK == SPACE:
                    continue
                fingerprint = extend(fingerprint, symbols[position])
                value = find(slots, fingerprint)
                if value == MISSING:
                    break
                if value != PREFIX_ONLY:
                    return True
    return False


@inline
def tidy_spaces(symbols: Pointer, count: int, options: Array) -> tuple[int, int]:
    """Collapse, strip and prepend spaces as the options say, and return where the symbols then start and end.

    There is room for a space before the first symbol, at -1.
    """
    if options[COLLAPSES_SPACES]:
        kept = 0
        was_space = False
        for position in range(count):
            is_space = symbols[position] & KIND_MASK == SPACE
            symbols[kept] = symbols[position]
            kept += not (is_space and was_space)
            was_space = is_space
        count = kept
    start = 0
    while options[STRIPS_START] and start < count and symbols[start] & KIND_MASK == SPACE:
        start += 1
    while options[STRIPS_END] and start < count and symbols[count - 1] & KIND_MASK == SPACE:
        count -= 1
    if options[PREPENDS_SPACE] and start < count and symbols[start] & CODE_MASK != BLANK:
        start -= 1
        symbols[start] = SPACE | BLANK
    return start, count
