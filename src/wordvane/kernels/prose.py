"""Finding another tool's keys in prose. `text/prose_splitter.py` has the rule, and is the plain form of these kernels.

They write words as `simple_words.write_words` does: with a tab after each, and a line feed after each pre-token's.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.pretokens import SLACK, UNIT_END, Keys, byte_set, case_bits_of, find_as_written
from wordvane.kernels.vector import Pointer, advance, load_int64, pointer, store_int64

FORMS = 4  # of a part: as written, plain, in lower case, and simplified
SPELLINGS = FORMS + 1  # the last is its tokens if it is no key, with tabs between them

# A part's flags. Bit n of them says that form n differs from the one before, which form 0 always does.
IS_WORD = 1 << FORMS
IS_UNSPACED = 2 << FORMS

_MULTIPLIER = -0x61C8864680B583EB  # 2⁶⁴ over the golden ratio, as a signed integer

_TAB = 9
_LINE_FEED = 10
_IS_LETTER = byte_set(bytes(byte for byte in range(128) if chr(byte).isalpha()))
_AS_WRITTEN, _LOWER, _CAPITALIZED, _UPPER = range(4)
_NO_KEY = -1


class Parts(NamedTuple):
    """The words, marks and unspaced characters that pre-tokens are cut into."""

    spellings: NDArray[np.uint8]  # each with a line feed after it, and then SLACK bytes
    starts: NDArray[np.int32]  # spelling n of part p begins at starts[p * SPELLINGS + n]
    flags: NDArray[np.uint8]


class Costs(NamedTuple):
    """What each token of a split costs, and which keys are worth looking for."""

    key: float
    rarities: NDArray[np.float64]  # what each key costs besides, by its number
    unknown_word: float
    unknown_mark: float
    max_parts: int  # in one key
    prefixes: NDArray[np.uint8]  # a power of two of bits. Each start of a key and its line feed sets one, by its hash


class Splits(NamedTuple):
    """Scratch space. The first three have an item for each part and mark, about the best split from there on."""

    costs: NDArray[np.float64]
    keys: NDArray[np.int32]  # the number of its first token
    stops: NDArray[np.int32]  # the part after that token
    window: NDArray[np.uint8]  # room for the longest key, and SLACK


@kernel
def measure_keys(costs: Costs, keys: Keys, cost_of_rarity: float) -> None:
    """Fill in the rarities, and the prefixes, which start as zeros."""
    starts = keys.table.starts
    for number in range(len(keys.rows)):
        costs.rarities[number] = cost_of_rarity * math.log(keys.rows[number] + 1)
        hashed = 0
        for position in range(starts[number], starts[number + 1]):
            hashed = _hash_on(hashed, keys.table.spellings[position])
            bit = _bit_of(hashed, costs.prefixes)
            costs.prefixes[bit >> 3] |= 1 << (bit & 7)


@kernel
def write_plain_words(
    words: Any, others: Any, is_plain: Any, pretokens: Any, keys: Keys, is_closer: Any, lowers_unknown: bool
) -> tuple[int, int]:
    """Write the words of the pre-tokens that are keys, ASCII keys in another case, or letters and perhaps a closer.

    The rest are copied to `others`. Returns how many bytes were written to each.

    Args:
        words: With room for twice `pretokens`, and SLACK.
        others: With room for `pretokens`, SLACK included.
        is_plain: Another result, with an item for each pre-token.
        pretokens: Each is followed by a line feed, and the last by SLACK bytes.
        keys: The vocabulary.
        is_closer: A `byte_set`.
        lowers_unknown: Whether a word that is no key is written in lower case.
    """
    written = 0
    set_aside = 0
    start = 0
    for i in range(len(is_plain)):
        pretoken = advance(pointer(pretokens), start)
        length = 0
        letters = 0
        all_bits = 0
        while pretoken[length] != _LINE_FEED:
            letters += _IS_LETTER[pretoken[length]]
            all_bits |= pretoken[length]
            length += 1
        start += length + 1

        word = advance(pointer(words), written)
        has_closer = letters == length - 1 > 0 and is_closer[pretoken[letters]] == 1
        is_plain[i] = True
        if _write_key(word, pretoken, length, _UPPER if all_bits < 0x80 else _AS_WRITTEN, keys):
            written += length
        elif letters == length or has_closer:
            if not (has_closer and _write_key(word, pretoken, letters, _UPPER, keys)):
                _write_in_case(word, pretoken, letters, _LOWER if lowers_unknown else _AS_WRITTEN)
            written += letters
            if has_closer and _is_key(advance(pretoken, letters), 1, keys):
                words[written] = _TAB
                words[written + 1] = pretoken[letters]
                written += 2
        else:
            is_plain[i] = False
            set_aside += _copy(advance(pointer(others), set_aside), pretoken, length + 1)
            continue
        words[written] = _LINE_FEED
        written += 1
    return written, set_aside


@inline
def _write_key(word: Pointer, pretoken: Pointer, length: int, last_case: int, keys: Keys) -> bool:
    """Write a pre-token in one case after another until that gives a key, and return whether any did."""
    for case in range(last_case + 1):
        _write_in_case(word, pretoken, length, case)
        if _is_key(word, length, keys):
            return True
    return False


@inline
def _write_in_case(word: Pointer, pretoken: Pointer, length: int, case: int) -> None:
    """Copy a pre-token, with its letters in that case. Unless it stays as written, it is all ASCII."""
    for i in range(0, length, 8):
        eight_bytes = load_int64(advance(pretoken, i))
        case_bits = case_bits_of(eight_bytes) * (case != _AS_WRITTEN)
        capitals = case_bits if case == _UPPER else case_bits & (0xFF * (case == _CAPITALIZED and i == 0))
        store_int64(advance(word, i), (eight_bytes | case_bits) - capitals)


@inline
def _is_key(word: Pointer, length: int, keys: Keys) -> bool:
    return find_as_written(word, length, keys.table, len(keys.rows)) >= 0


@kernel
def write_cheapest_splits(words: Any, splits: Splits, text: Any, parts: Parts, keys: Keys, costs: Costs) -> int:
    """Write the tokens of the cheapest split of each pre-token, and return how many bytes they take.

    `text` has the numbers of the parts, with UNIT_END after each pre-token's. No token spans any other mark.
    `words` has room for all the spellings of those parts, a byte for each mark, and SLACK.
    """
    for start in range(len(text) - 1, -1, -1):  # the Viterbi algorithm, from the right
        splits.costs[start] = 0
        splits.keys[start] = _NO_KEY
        splits.stops[start] = start + 1
        if text[start] >= 0:
            _choose_first_token(splits, start, text, parts, keys, costs)

    target = pointer(words)
    written = 0
    start = 0
    while start < len(text):
        part = text[start]
        key = splits.keys[start]
        stop = splits.stops[start]
        ending = _LINE_FEED if part == UNIT_END else _TAB
        if key != _NO_KEY:
            written += _copy_line(advance(target, written), keys.table.spellings, keys.table.starts, key)
        elif part >= 0:
            written += _copy_line(advance(target, written), parts.spellings, parts.starts, part * SPELLINGS + FORMS)
            if _is_unknown_character(start, text, splits, parts) and _is_unknown_character(stop, text, splits, parts):
                start = stop  # those in a row count as one word
                continue
        target[written] = ending
        written += 1
        start = stop
    return written


@inline
def _choose_first_token(splits: Splits, start: int, text: Any, parts: Parts, keys: Keys, costs: Costs) -> None:
    """Find the best split from the part at `start`, given those from all later parts."""
    window = pointer(splits.window)
    best = splits.costs[start + 1] + (costs.unknown_word if parts.flags[text[start]] & IS_WORD else costs.unknown_mark)
    found = 0  # a bit for each number of parts that has a key. The first form to have one wins
    seen_flags = 1
    for form in range(FORMS):
        if not (seen_flags >> form) & 1:  # it is the same as the one before, as far as that was followed
            continue
        size = 0
        hashed = 0
        changes = 0
        for count in range(1, costs.max_parts + 1):
            part = text[start + count - 1]
            if part < 0:
                break
            seen_flags |= parts.flags[part]
            changes |= parts.flags[part]
            spelling = advance(pointer(parts.starts), part * SPELLINGS + form)
            letters = advance(pointer(parts.spellings), spelling[0])
            length = spelling[1] - spelling[0] - 1
            for i in range(length):
                hashed = _hash_on(hashed, letters[i])
            if size + length > len(splits.window) - SLACK or (size + length and not _may_start_key(hashed, costs)):
                break
            size += _copy(advance(window, size), letters, length)
            is_new = (changes >> form) & 1 and not (found >> count) & 1
            if not is_new or not _may_start_key(_hash_on(hashed, _LINE_FEED), costs):
                continue
            key = find_as_written(window, size, keys.table, len(keys.rows))
            if key >= 0:
                found |= 1 << count
                cost = splits.costs[start + count] + costs.key + costs.rarities[key]
                if cost < best or splits.keys[start] == _NO_KEY:
                    best = cost
                    splits.keys[start] = key
                    splits.stops[start] = start + count
    splits.costs[start] = best


@inline
def _is_unknown_character(place: int, text: Any, splits: Splits, parts: Parts) -> bool:
    """Return whether a character of a script without spaces stands there, and no key begins with it."""
    return bool(text[place] >= 0 and splits.keys[place] == _NO_KEY and parts.flags[text[place]] & IS_UNSPACED)


@inline
def _hash_on(hashed: int, byte: int) -> int:
    """Return the hash of some bytes and one more."""
    return (hashed ^ byte) * _MULTIPLIER


@inline
def _bit_of(hashed: int, prefixes: Any) -> int:
    """Return which bit of `Costs.prefixes` stands for the bytes with this hash."""
    return (hashed >> 32) & (8 * len(prefixes) - 1)


@inline
def _may_start_key(hashed: int, costs: Costs) -> bool:
    """Return False if no key starts with the bytes that have this hash. That spares most searches of the table."""
    bit = _bit_of(hashed, costs.prefixes)
    return bool((pointer(costs.prefixes)[bit >> 3] >> (bit & 7)) & 1)


@inline
def _copy_line(target: Pointer, lines: Any, starts: Any, line: int) -> int:
    """Copy a line without its line feed, and return its length."""
    return _copy(target, advance(pointer(lines), starts[line]), starts[line + 1] - starts[line] - 1)


@inline
def _copy(target: Pointer, source: Pointer, length: int) -> int:
    """Copy so many bytes, and return that number. Up to 8 more are read and written, which is quicker."""
    store_int64(target, load_int64(source))
    copied = 8
    while copied < length:
        store_int64(advance(target, copied), load_int64(advance(source, copied)))
        copied += 8
    return length
