"""From texts to the ids of their word pieces, by WordPiece, Unigram or byte-level BPE.

Hugging Face's `tokenizers` defines the results. These kernels give the same ids, and leave to it any text for which
they cannot be sure to. They keep nothing between calls, so a new word costs no more than a common one.
"""

from typing import Any

from wordvane.kernels.byte_pairs import cut_by_byte_pairs
from wordvane.kernels.jit import kernel
from wordvane.kernels.piece_symbols import METHOD, normalize
from wordvane.kernels.piece_table import MISSING
from wordvane.kernels.unigram import cut_by_unigram
from wordvane.kernels.vector import advance, pointer
from wordvane.kernels.wordpiece import cut_by_wordpiece

Array = Any

# The methods
WORDPIECE = 0
UNIGRAM = 1
BYTE_PAIRS = 2


@kernel
def split_texts(
    text: Array,
    lengths: Array,
    characters: Array,
    expansions: Array,
    slots: Array,
    hints: Array,
    options: Array,
    scores: Array,
    made_ids: Array,
    symbols: Array,
    scratch: Array,
    best: Array,
    ids: Array,
    counts: Array,
) -> int:
    """Cut texts into pieces, and return how many texts were left to `tokenizers`.

    Args:
        text: The texts' code points, end to end.
        lengths: How many each text has.
        characters: The entry of every code point.
        expansions: `MAX_EXPANSION` places for every code point's symbols.
        slots: The hash table of pieces, merges and added tokens.
        hints: Bits that rule out most strings that are not in it.
        options: Numbers, at the places that are named above.
        scores: Unigram's log probabilities.
        made_ids: WordPiece's ids of lone characters, or BPE's of bytes and of merges.
        symbols: Scratch space for the longest text's symbols, and three more.
        scratch: Four times as many 64-bit integers, or `MAX_MERGED_BYTES` if that is more.
        best: As many float64 as `symbols`.
        ids: For the ids of the pieces, end to end.
        counts: For each text's number of pieces, or `MISSING` if it was left.
    """
    own_symbols = advance(pointer(symbols), 1)
    start = 0
    found = 0
    left = 0
    for i in range(len(lengths)):
        own_text = advance(pointer(text), start)
        own_ids = advance(pointer(ids), found)
        count = normalize(own_text, lengths[i], pointer(characters), pointer(expansions), slots, own_symbols)
        if count == MISSING:
            pass
        elif options[METHOD] == WORDPIECE:
            count = cut_by_wordpiece(own_symbols, count, slots, hints, options, made_ids, pointer(scratch), own_ids)
        elif options[METHOD] == UNIGRAM:
            count = cut_by_unigram(own_symbols, count, slots, options, scores, pointer(scratch), pointer(best), own_ids)
        else:
            count = cut_by_byte_pairs(own_symbols, count, slots, options, made_ids, pointer(scratch), own_ids)
        counts[i] = count
        left += count == MISSING
        found += max(count, 0)
        start += lengths[i]
    return left
