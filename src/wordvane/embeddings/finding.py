"""Finding the rows of words quickly, one at a time or many at once.

`Vocabulary.find` has the whole rule. These are shortcuts that give the same answers for the commonest queries.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, repeat
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np

from wordvane.embeddings.search import RowNumbers
from wordvane.text.vocabulary import Vocabulary, other_form

UNKNOWN = -1  # in place of a row

# A dict takes True and 1.0 for the key 1, so only keys of exactly these types may be looked up without a check.
_PLAIN_KEY_TYPES = frozenset({str, int})
_ASCII_OR_COMMON_HAN = "[\x00-\x7f\u4e00-\u9fff]*"  # Unicode's normalization changes none of these
_AFTER_DIGITS = ":"  # a string that may spell an integer, and so find an id, sorts before this
_WORDS_FOLDED_TOGETHER = 64  # if a longer list has a word that takes the slow way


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
        has_other_names = bool(tokenizer and (tokenizer.whole_words or tokenizer.aliases or tokenizer.stop_words))
        self._is_folding_enough = not has_other_names and not vocabulary.phrases and not vocabulary.pieces

    @cached_property
    def _lowers_ascii(self) -> bool:
        """Whether folding ASCII is `str.lower`. It is not if the case is kept, or in Turkish."""
        return self._tokenizer is not None and self._tokenizer.fold(ascii_uppercase) == ascii_lowercase

    @cached_property
    def _folds_by_lowering(self) -> Callable[[str], object]:
        """A quick test of a text beyond ASCII, which it passes only if folding it is `str.lower`."""
        if self._tokenizer is None or self._tokenizer.simplify or not self._lowers_ascii:
            return re.compile("").fullmatch
        return re.compile(_ASCII_OR_COMMON_HAN).fullmatch

    def fold(self, word: str) -> str:
        """Return the word as the tokenizer would have spelled it in the corpus."""
        if self._tokenizer is None:
            return word
        if self._lowers_ascii if word.isascii() else self._folds_by_lowering(word):
            return word.lower()
        return self._tokenizer.fold(word)

    def fold_all(self, words: list[str]) -> list[str]:
        """Return the words folded. That may be the same list, if folding changes none of them."""
        if self._tokenizer is None:
            return words
        text = "".join(words)
        if self._lowers_ascii if text.isascii() else self._folds_by_lowering(text):
            return words if text.lower() == text else list(map(str.lower, words))
        if len(words) <= _WORDS_FOLDED_TOGETHER:
            return list(map(self.fold, words))
        starts = range(0, len(words), _WORDS_FOLDED_TOGETHER)
        return list(chain.from_iterable(self.fold_all(words[i : i + _WORDS_FOLDED_TOGETHER]) for i in starts))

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
        if self._tokenizer is None:
            return None
        if word.isascii() and self._lowers_ascii:  # as in `fold`, but without the cost of a call
            return self.rows.get(word.lower())
        return self.rows.get(self.fold(word))

    def find_all(self, words: Sequence[Any]) -> RowNumbers:
        """Return each word's row, or `UNKNOWN` if it has none or is no key."""
        types = set(map(type, words))
        if not types <= _PLAIN_KEY_TYPES:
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
