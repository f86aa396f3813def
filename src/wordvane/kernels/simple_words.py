"""Finding the words of simple pre-tokens, which spares the tokenizer most of an English vocabulary.

A *simple* pre-token is runs of ASCII letters and digits with single hyphens between them, perhaps after openers and
before closers, as `("well-known",` is. Its words are those runs. With `keeps_chinese`, a pre-token of only the usual
Chinese characters, U+4E00 to U+9FFF, is simple too, and is one word. All others are set aside for the tokenizer.

The kernels take pre-tokens that are each followed by a line feed.
"""

from typing import Any

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.pretokens import Keys, Splitting, byte_set, find_as_written
from wordvane.kernels.vector import advance, pointer

UNDECIDED = -1  # in place of an id

_NUL = 0
_TAB = 9
_LINE_FEED = 10
_HYPHEN = ord("-")
_FIRST_CHINESE_LEAD = 0xE4  # in UTF-8, U+4E00 is E4 B8 80, and U+9FFF is E9 BF BF
_CASE_BIT = 0x20  # it is set in small letters, and in digits too
_IS_ALPHANUMERIC = byte_set(bytes(byte for byte in range(128) if chr(byte).isalnum()))
_IS_NEVER_FOLDED = byte_set(bytes(byte for byte in range(ord("!"), ord("~") + 1) if not chr(byte).isupper()))


@kernel
def set_aside(others: Any, pretokens: Any, splitting: Splitting, keeps_chinese: bool) -> int:
    """Copy the pre-tokens that are not simple to `others`, and return how many bytes they take."""
    written = 0
    start = 0
    while start < len(pretokens):
        is_simple, end = _scan(pretokens, start, splitting, keeps_chinese)
        if not is_simple:
            for position in range(start, end + 1):
                others[written] = pretokens[position]
                written += 1
        start = end + 1
    return written


@kernel
def write_words(words: Any, pretokens: Any, tokenized: Any, splitting: Splitting, keeps_chinese: bool) -> int:
    """Write the words of each pre-token and then a line feed, and return how many bytes that takes.

    In `words`, a tab or that line feed follows each word, and a NUL stands for punctuation. It needs room for
    twice `pretokens`, and `tokenized`. That has the tokenizer's result for those that were set aside, with a tab
    after each item: a word, nothing for punctuation, or the line feed that ends a pre-token.
    """
    written = 0
    taken = 0  # from `tokenized`
    start = 0
    while start < len(pretokens):
        is_simple, end = _scan(pretokens, start, splitting, keeps_chinese)
        if is_simple and pretokens[start] >= _FIRST_CHINESE_LEAD:
            for position in range(start, end):
                words[written] = pretokens[position]
                written += 1
        elif is_simple:
            for position in range(start, end):
                byte = pretokens[position]
                if _IS_ALPHANUMERIC[byte]:
                    words[written] = byte | (_CASE_BIT * splitting.folds_case)
                    written += 1
                    if not _IS_ALPHANUMERIC[pretokens[position + 1]]:
                        words[written] = _TAB
                        written += 1
                elif byte != _HYPHEN:
                    words[written] = _NUL
                    written += 1
        else:
            is_item_start = True
            while tokenized[taken] != _LINE_FEED:
                is_tab = tokenized[taken] == _TAB
                words[written] = _NUL if is_tab and is_item_start else tokenized[taken]
                written += 1
                taken += 1
                is_item_start = is_tab
            taken += 2  # the line feed and its tab
        words[written] = _LINE_FEED
        written += 1
        start = end + 1
    return written


@kernel
def find_keys(ids: Any, others: Any, words: Any, keys: Keys, unknown_id: int) -> int:
    """Write the row of each word that is a key, and `unknown_id` for any other that no folding would change.

    Those have only the usual Chinese characters, and ASCII without capitals or spaces. The rest are UNDECIDED.
    Words with negative ids are copied to `others`, and the result is how many bytes they take. SLACK bytes follow the
    words.
    """
    written = 0
    start = 0
    for i in range(len(ids)):
        end = start
        while _IS_NEVER_FOLDED[words[end]] or _is_chinese(words, end):
            end += 1 if words[end] < _FIRST_CHINESE_LEAD else 3
        ids[i] = unknown_id if words[end] == _LINE_FEED else UNDECIDED
        while words[end] != _LINE_FEED:
            end += 1
        number = find_as_written(advance(pointer(words), start), end - start, keys.table, len(keys.rows))
        if number >= 0:
            ids[i] = keys.rows[number]
        if ids[i] < 0:
            for position in range(start, end + 1):
                others[written] = words[position]
                written += 1
        start = end + 1
    return written


@inline
def _scan(pretokens: Any, start: int, splitting: Splitting, keeps_chinese: bool) -> tuple[bool, int]:
    """Return whether the pre-token that begins here is simple, and the position of the line feed after it."""
    position = start
    while keeps_chinese and _is_chinese(pretokens, position):
        position += 3
    if position > start and pretokens[position] == _LINE_FEED:
        return True, position

    position = start
    while splitting.is_opener[pretokens[position]]:
        position += 1
    first = position
    while _IS_ALPHANUMERIC[pretokens[position]]:
        position += 1
        if pretokens[position] == _HYPHEN and _IS_ALPHANUMERIC[pretokens[position + 1]]:
            position += 1
    has_word = position > first
    while splitting.is_closer[pretokens[position]]:
        position += 1
    is_simple = has_word and pretokens[position] == _LINE_FEED
    while pretokens[position] != _LINE_FEED:
        position += 1
    return is_simple, position


@inline
def _is_chinese(pretokens: Any, position: int) -> bool:
    """Return whether the three bytes of one of the usual Chinese characters begin here."""
    lead = pretokens[position]
    return bool(_FIRST_CHINESE_LEAD < lead <= 0xE9 or (lead == _FIRST_CHINESE_LEAD and pretokens[position + 1] >= 0xB8))
