"""From texts to the ids of their word pieces, by WordPiece, Unigram or byte-level BPE.

Hugging Face's `tokenizers` defines the results. These kernels give the same ids, and leave to it any text for which
they cannot be sure to. They keep nothing between calls, so a new word costs no more than a common one.

A text is first normalized, by a table of characters, into *symbols*. A symbol is a code point with its *kind*, which
says where words end, in the higher bits.

Pieces are found in a hash table by their *fingerprints*, which are hashes of 64 bits. The highest bits choose a slot,
and the slot holds the lowest 42 beside the value. So fewer than one search in 10¹² finds a piece that is not there.
"""

from typing import Any

import numpy as np

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.vector import Pointer, advance, pointer

Array = Any

# The fields of a symbol
CODE_MASK = (1 << 21) - 1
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

# Where a fingerprint starts, so that several sets of strings can share one table
BEGINS_WORD = 0
GOES_ON = 0x2FED_CBA9_8765_4321
ADDED = 0x3141_5926_5358_9793
MERGE = 0x2718_2818_2845_9045

# The methods
WORDPIECE = 0
UNIGRAM = 1
BYTE_PAIRS = 2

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

VALUE_BITS = 22
PREFIX_ONLY = (1 << VALUE_BITS) - 1  # the value of a string that is no piece, but begins one
MISSING = -1
HINT_BITS = 20  # of a fingerprint. There is a bit for each of their values, and those stay in the cache
MAX_MERGED_BYTES = 1_024  # merging takes time in the square of a word's length

_MULTIPLIER = np.uint64(0x9E37_79B9_7F4A_7C15)  # 2⁶⁴ over the golden ratio
_BLANK = 0x20
_APOSTROPHE = 0x27
_NO_RANK = 1 << 30


@inline
def _extend(fingerprint: int, symbol: int) -> int:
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
def _find(slots: Array, fingerprint: int) -> int:
    """Return a fingerprint's value, or `MISSING`."""
    entry: int = pointer(slots)[_slot_of(slots, fingerprint)]
    return entry & PREFIX_ONLY if entry != 0 else MISSING


@inline
def _hint_of(fingerprint: int) -> int:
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
            fingerprint = _extend(fingerprint, text[position])
            slot = _slot_of(slots, fingerprint)
            if position == starts[i + 1] - 1:
                slots[slot] = fingerprint << VALUE_BITS | values[i]
                hint = _hint_of(fingerprint)
                hints[hint >> 6] |= 1 << (hint & 63)
            elif with_prefixes and slots[slot] == 0:
                slots[slot] = fingerprint << VALUE_BITS | PREFIX_ONLY


@kernel
def insert_merges(pairs: Array, slots: Array) -> None:
    """Put pairs of ids into the hash table, each with its place in the list, which is its rank."""
    for rank in range(len(pairs)):
        fingerprint = _pair_fingerprint(pairs[rank, 0], pairs[rank, 1])
        slots[_slot_of(slots, fingerprint)] = fingerprint << VALUE_BITS | rank


@inline
def _pair_fingerprint(left: int, right: int) -> int:
    return _mix(_mix(MERGE, left), right)


@inline
def _normalize(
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
                fingerprint = _extend(fingerprint, symbols[position])
                value = _find(slots, fingerprint)
                if value == MISSING:
                    break
                if value != PREFIX_ONLY:
                    return True
    return False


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
        fingerprint = _extend(fingerprint, symbols[position])
        words[2 * found] = fingerprint
        words[2 * found + 1] = position + 1
        found += is_last & (kind != SPACE)
        fingerprint &= is_last - 1  # all its bits are kept, or none: which is BEGINS_WORD
    return found


@inline
def _wordpiece(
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
        piece = lone_ids[code] if is_lone else _find(slots, words[2 * word])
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
            fingerprint = _extend(fingerprint, word[start + i])
            prefixes[2 * candidates] = fingerprint
            prefixes[2 * candidates + 1] = i + 1
            hint = _hint_of(fingerprint)
            candidates += pointer(hints)[hint >> 6] >> (hint & 63) & 1
        piece = MISSING
        while candidates > 0 and piece == MISSING:
            candidates -= 1
            piece = _find(slots, prefixes[2 * candidates])
        if piece == MISSING:
            break
        ids[found] = piece
        found += 1
        start += prefixes[2 * candidates + 1]
    if start == length:
        return found
    ids[0] = options[UNKNOWN_ID]
    return 1


@inline
def _tidy_spaces(symbols: Pointer, count: int, options: Array) -> tuple[int, int]:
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
    if options[PREPENDS_SPACE] and start < count and symbols[start] & CODE_MASK != _BLANK:
        start -= 1
        symbols[start] = SPACE | _BLANK
    return start, count


@inline
def _unigram(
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
    start, count = _tidy_spaces(symbols, count, options)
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
            fingerprint = _extend(fingerprint, word[end - 1])
            value = _find(slots, fingerprint)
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


@inline
def _byte_pairs(
    symbols: Pointer, count: int, slots: Array, options: Array, made_ids: Array, scratch: Pointer, ids: Pointer
) -> int:
    """Write the ids of a text's pieces by byte-level BPE (Radford et al. 2019). Return their number, or `MISSING`.

    `made_ids` has the id of each of the 256 bytes, and then that of each merge's result.
    """
    start, count = _tidy_spaces(symbols, count, options)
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
    if first == _BLANK and symbols[1] & KIND_MASK > SPACE:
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
    rank = _find(slots, _pair_fingerprint(left, right))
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
        count = _normalize(own_text, lengths[i], pointer(characters), pointer(expansions), slots, own_symbols)
        if count == MISSING:
            pass
        elif options[METHOD] == WORDPIECE:
            count = _wordpiece(own_symbols, count, slots, hints, options, made_ids, pointer(scratch), own_ids)
        elif options[METHOD] == UNIGRAM:
            count = _unigram(own_symbols, count, slots, options, scores, pointer(scratch), pointer(best), own_ids)
        else:
            count = _byte_pairs(own_symbols, count, slots, options, made_ids, pointer(scratch), own_ids)
        counts[i] = count
        left += count == MISSING
        found += max(count, 0)
        start += lengths[i]
    return left
