"""Finding the rows of words quickly, one at a time or many at once.

`Vocabulary.find` has the whole rule: a word as it is, then as an integer or its digits, then folded, by its alias, or
as a phrase. Two shortcuts give the same answers sooner, and every other query is left to it:

- Without aliases, phrases and the like, a string that cannot be a number is found as it is, or folded, or not at all.
- Most tokenizers fold ASCII and common Chinese characters just as `str.lower` does.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from wordvane._util.patterns import compile_once
from wordvane.embeddings.search import RowNumbers
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import PLAIN_KEY_TYPES, Vocabulary, other_form

UNKNOWN = -1  # in place of a row

_ASCII_OR_COMMON_HAN = "[\x00-\x7f\u4e00-\u9fff]*"  # Unicode's normalization changes none of these
_AFTER_DIGITS = ":"  # a string that may spell an integer, and so find an id, sorts before this
_MAX_FOUND_ONE_BY_ONE = 8  # for so few words, that is quicker


def _has_other_names(vocabulary: Vocabulary) -> bool:
    """Return whether a word may be found by more than folding it."""
    tokenizer = vocabulary.tokenizer
    has_word_lists = tokenizer and (tokenizer.whole_words or tokenizer.aliases or tokenizer.stop_words)
    return bool(has_word_lists or vocabulary.phrases or vocabulary.pieces)


def _only_lowers(tokenizer: Tokenizer) -> bool:
    """Return whether a tokenizer for prose folds ASCII and common Chinese characters as `str.lower` does."""
    return not tokenizer.keep_case and not tokenizer.simplify and tokenizer.language != "turkish"


class WordFinder:
    """Finds words in a vocabulary, and folds them as its tokenizer does.

    Attributes:
        rows: The row of each exact key.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.rows = vocabulary._rows
        self._vocabulary = vocabulary
        tokenizer = vocabulary.tokenizer
        self._tokenizer = tokenizer if tokenizer and tokenizer.is_for_prose else None  # if it folds at all
        self._lowers = self._tokenizer is not None and _only_lowers(self._tokenizer)
        self._is_folding_enough = not _has_other_names(vocabulary)

    def _folds_by_lowering(self, text: str) -> bool:
        """Return whether a quick test shows that folding a text is `str.lower`."""
        return self._lowers and (text.isascii() or compile_once(_ASCII_OR_COMMON_HAN).fullmatch(text) is not None)

    def fold(self, word: str) -> str:
        """Return the word as the tokenizer would have spelled it in the corpus."""
        if self._tokenizer is None:
            return word
        return word.lower() if self._folds_by_lowering(word) else self._tokenizer.fold(word)

    def fold_all(self, words: list[str]) -> list[str]:
        """Return the words folded. That may be the same list, if folding changes none of them."""
        if self._tokenizer is None:
            return words
        text = "".join(words)
        if self._folds_by_lowering(text):
            return words if text.lower() == text else list(map(str.lower, words))
        folded = self._tokenizer.fold("\n".join(words)).split("\n")  # no rule of folding looks beyond a line
        return folded if len(folded) == len(words) else list(map(self.fold, words))

    def find(self, word: Any) -> int | None:
        """Return a word's row, or None if it has none or is no key."""
        if type(word) is str:
            row = self.rows.get(word)
            return self.find_inexact(word) if row is None else row
        if type(word) is int:
            row = self.rows.get(word)
            return self.rows.get(other_form(word) or word) if row is None else row
        return self._vocabulary.find(word)

    def find_inexact(self, word: str) -> int | None:
        """Return the row of a string that is not a key as it stands, or None."""
        if not self._is_folding_enough or word < _AFTER_DIGITS:
            return self._vocabulary.find(word)
        if self._lowers and word.isascii():  # the commonest case is spared a call
            return self.rows.get(word.lower())
        return None if self._tokenizer is None else self.rows.get(self.fold(word))

    def find_all(self, words: Sequence[Any]) -> RowNumbers:
        """Return each word's row, or `UNKNOWN` if it has none or is no key."""
        if len(words) <= _MAX_FOUND_ONE_BY_ONE:
            return self._find_each(words)
        types = set(map(type, words))
        if not types <= PLAIN_KEY_TYPES:
            return self._find_each(words)
        rows = self._exact_rows(words)
        missed = (rows == UNKNOWN).nonzero()[0]
        if not len(missed):
            return rows
        missed_words = list(words) if len(missed) == len(words) else [words[i] for i in missed.tolist()]
        if int in types or not self._is_folding_enough:
            rows[missed] = self._find_each(missed_words)
            return rows
        if (folded := self.fold_all(missed_words)) != missed_words:
            rows[missed] = self._exact_rows(folded)
        if min(missed_words) < _AFTER_DIGITS:  # "301" finds 301
            numbers = [i for i, word in enumerate(missed_words) if word < _AFTER_DIGITS]
            rows[missed[numbers]] = self._find_each([missed_words[i] for i in numbers])
        return rows

    def _exact_rows(self, keys: Sequence[Any]) -> RowNumbers:
        return np.fromiter(map(self.rows.get, keys, repeat(UNKNOWN)), np.intp, len(keys))

    def _find_each(self, words: Sequence[Any]) -> RowNumbers:
        return np.array([UNKNOWN if row is None else row for row in map(self.find, words)], np.intp)
