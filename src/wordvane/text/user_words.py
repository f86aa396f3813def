"""Finding the user's own words in a text, whatever characters they have."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from wordvane.text.chinese import find_han, needs_spaces
from wordvane.text.code_points import CODE_BITS, SPACE, CharacterTable, Codes, to_codes
from wordvane.text.plain_form import plain_form

# The kinds of character
_SYMBOL = 1  # or a space
_LETTER = 2  # or a digit, of a script that has spaces between its words
_HAN = 3
_UNSPACED_LETTER = 4  # of another script that has none

_THAI_AND_LAO = ("\u0e00", "\u0eff")


def _kind_of(character: str) -> int:
    """Return which of the four kinds a character is."""
    if find_han(character) >= 0:
        return _HAN
    if unicodedata.category(character)[0] not in "LNM" and character != "_":
        return _SYMBOL
    if needs_spaces(character) or _THAI_AND_LAO[0] <= character <= _THAI_AND_LAO[1]:
        return _UNSPACED_LETTER
    return _LETTER


def _caseless_code(character: str) -> int:
    """Return a code that a letter shares with its other cases, and a mark with those that get typed for it."""
    if character in "•‧・∙":  # between the parts of a foreign name
        return ord("·")
    if character == "\t":
        return SPACE
    return ord(character.upper().lower()[0] if len(character.upper()) == 1 else character.lower()[0])


_kinds = CharacterTable(lambda characters: list(map(_kind_of, characters)))
_caseless = CharacterTable(lambda characters: list(map(_caseless_code, characters)))


def _find_joiners(plain: Codes, kinds: Codes) -> NDArray[np.intp]:
    """Return the positions of the marks that lie within a word, as in `U.S.S.R.`, `ai@x.com`, `R&D` and `1,000`."""
    between_letters = np.flatnonzero((kinds[:-2] == _LETTER) & (kinds[1:-1] == _SYMBOL) & (kinds[2:] == _LETTER)) + 1
    marks = plain[between_letters]
    joins = np.logical_or.reduce([marks == ord(mark) for mark in ".@&'\u2019"])
    beside = plain[[between_letters - 1, between_letters + 1]]
    between_digits = ((beside >= ord("0")) & (beside <= ord("9"))).all(axis=0)
    joiners: NDArray[np.intp] = between_letters[joins | (between_digits & (marks == ord(",")))]
    return joiners


class UserWords:
    """A set of words to be found in texts, in any case and width, and in simplified or traditional characters.

    The words make a trie, which is walked from every position of a text at once, a level at a time.
    """

    def __init__(self, words: Iterable[str]) -> None:
        spellings = [" ".join(word.split()) for word in words]
        plain, _ = plain_form(to_codes("\n".join(spellings)))
        codes = _caseless(plain)
        lengths = np.array(list(map(len, spellings)), np.int64)
        starts = np.cumsum(lengths + 1) - (lengths + 1)

        self._starts_word = np.zeros(1 << CODE_BITS, bool)  # for each code point; untouched pages cost nothing
        self._starts_word[codes[starts[lengths > 0]]] = True

        # An edge is its parent's number and its character, in one integer. A node's number is its edge's index.
        self._edges: list[NDArray[np.int64]] = []  # of each level, sorted
        self._ends_word: list[NDArray[np.bool_]] = []  # for each node of each level
        nodes = np.zeros(len(spellings), np.int64)
        for depth in range(lengths.max(initial=0)):
            goes_on = lengths > depth
            starts = starts[goes_on]
            lengths = lengths[goes_on]
            edges, nodes = np.unique(nodes[goes_on] << CODE_BITS | codes[starts + depth], return_inverse=True)
            ends_word = np.zeros(len(edges), bool)
            ends_word[nodes[lengths == depth + 1]] = True
            self._edges.append(edges)
            self._ends_word.append(ends_word)

    def find(self, plain: Codes, *, is_raw: bool) -> list[tuple[int, int]]:
        """Return the start and end of each word in a text's plain form. Of two that overlap, the first wins.

        Of two that start together, the longer wins. None starts or ends within a word of letters, so `AI` is not
        found in `said` or `www.ai.com`; nor between two Chinese characters, unless the text is raw.
        """
        if not self._edges:
            return []
        kinds = _kinds(plain)
        is_letter = (kinds == _LETTER) if is_raw else (kinds != _SYMBOL)
        may_cut = np.ones(len(plain) + 1, bool)
        may_cut[1:-1] = ~(is_letter[:-1] & is_letter[1:])
        joiners = _find_joiners(plain, kinds)
        may_cut[joiners] = False
        may_cut[joiners + 1] = False

        codes = np.append(_caseless(plain), np.uint32(0))  # no edge has a 0, so every walk stops there
        starts = np.flatnonzero(may_cut & self._starts_word.take(codes))
        nodes = np.zeros(len(starts), np.int64)
        longest = np.zeros(len(codes), np.int32)  # the length of the longest word that starts at each position
        for depth, (edges, ends_word) in enumerate(zip(self._edges, self._ends_word, strict=True)):
            wanted = nodes << CODE_BITS | codes[starts + depth]
            nodes = np.searchsorted(edges, wanted).clip(max=len(edges) - 1)
            exists = edges[nodes] == wanted
            starts = starts[exists]
            nodes = nodes[exists]
            if not len(starts):
                break
            longest[starts[ends_word[nodes] & may_cut[starts + depth + 1]]] = depth + 1

        spans = []
        end = 0
        starts = np.flatnonzero(longest)
        for start, length in zip(starts.tolist(), longest[starts].tolist(), strict=True):
            if start >= end:
                end = start + length
                spans.append((start, end))
        return spans


@lru_cache(maxsize=4)
def get_user_words(words: tuple[str, ...]) -> UserWords:
    """Return the words ready to be searched for. Learning and then cutting share them, as many take a while."""
    return UserWords(words)
