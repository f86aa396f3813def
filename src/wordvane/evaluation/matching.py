"""Finding the words of an evaluation set in a model's vocabulary."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, count, filterfalse
from operator import ne
from typing import cast

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats, Index
from wordvane.text.letter_case import caseless, is_capitalized_form
from wordvane.text.vocabulary import Key


class Matcher:
    """Finds a set's words among a model's first ones. As in gensim, the first spelling in any case stands for all.

    Args:
        model: The model whose words and vectors are looked up.
        restrict: How many of its first words count; None for all.
        match_case: Whether to tell `Paris` from `paris`.
        compose: Whether a subword model may make vectors for unseen words.

    Attributes:
        index: The vectors of the words that count, among which analogies are answered.
    """

    def __init__(self, model: Embeddings, restrict: int | None, match_case: bool, compose: bool) -> None:
        self._model = model
        self._match_case = match_case
        self._compose = compose
        self.index = Index(model.vectors[:restrict])
        self._words = model.data.vocabulary.words[:restrict]
        self._spellings = _Spellings(model, self._words, match_case)
        self._found: dict[str, list[int]] = {}

    def rows(self, word: str) -> list[int]:
        """Return the rows of the word's spellings, in the model's order; none if it is unknown."""
        rows = self._found.get(word)
        if rows is None:
            rows = self._find(word)
            self._found[word] = rows
        return rows

    def table_of(self, words: Sequence[str]) -> tuple[Floats, NDArray[np.bool_]]:
        """Return a row for each word, which is zeros if it has no vector, and whether each has one.

        Only unseen words are composed, and not known ones that `restrict` cuts off.
        """
        first_rows = np.array([rows[0] if rows else -1 for rows in map(self.rows, words)], np.intp)
        has_vector = first_rows >= 0
        vectors = self.index.vectors[first_rows]
        vectors[~has_vector] = 0
        if self._compose:
            places = {words[place]: place for place in np.flatnonzero(~has_vector).tolist()}
            for word, vector in self._model.composed(list(places)).items():
                vectors[places[str(word)]] = vector
                has_vector[places[str(word)]] = True
        return vectors, has_vector

    def vectors_of(self, words: Iterable[str]) -> dict[Key, Floats]:
        """Return the vectors of those words that have one."""
        distinct = list(dict.fromkeys(words))
        vectors, has_vector = self.table_of(distinct)
        return dict(compress(zip(distinct, vectors, strict=True), has_vector))

    def intersection(self, matchers: Sequence["Matcher"]) -> "Matcher":
        """Return a matcher of only those words that all of `matchers` know too. It composes nothing."""
        first_spellings = (str(self._words[self.rows(str(word))[0]]) for word in self._words)
        is_common = [all(matcher.rows(word) for matcher in matchers) for word in first_spellings]
        common_words = list(compress(self._words, is_common))
        model = Embeddings(common_words, self.index.vectors[is_common], tokenizer=self._model.tokenizer)
        return Matcher(model, restrict=None, match_case=self._match_case, compose=False)

    def _find(self, word: str) -> list[int]:
        """Look for the word as it is, then as the tokenizer folds it, then by its capitals."""
        rows = self._spellings.rows(word)
        if rows or (word.isascii() and word.isalpha() and word.islower()):  # such a word has no other form
            return rows
        if self._model.tokenizer:
            rows = self._spellings.rows(self._model.tokenizer.fold(word))
        if not rows and not self._match_case:
            rows = self._rows_by_capitals(word)
        return rows

    def _rows_by_capitals(self, word: str) -> list[int]:
        """Return the rows of the spellings that differ from the word only by being, or not being, in capitals.

        Lower case does not lead back from all capitals: STRASSE may be straße, and IRMAK may be ırmak.
        """
        capitals = word.upper()
        candidates = self._spellings.rows(capitals) + self._irregular_rows.get(caseless(capitals), [])
        return sorted(row for row in candidates if is_capitalized_form(word, str(self._words[row])))

    @cached_property
    def _irregular_rows(self) -> dict[str, list[int]]:
        """The rows of the words that come back from capitals as another spelling, under that spelling."""
        irregular = defaultdict[str, list[int]](list)
        keys = list(dict.fromkeys(filterfalse(str.isascii, self._spellings.keys)))
        from_capitals = _caseless_all(list(map(str.upper, keys)))
        for key, spelling in zip(keys, from_capitals, strict=True):
            if spelling != key:
                irregular[spelling] += self._spellings.rows(key)
        return irregular


def _caseless_all(words: Sequence[Key]) -> Sequence[str]:
    """Return each word in lower case, or the very same list if all are so already."""
    try:
        text = "\0".join(cast(Sequence[str], words))
    except TypeError:  # some are items' ids
        return [caseless(str(word)) for word in words]
    lower_text = caseless(text)
    if lower_text == text:
        return cast(Sequence[str], words)
    lower_words = lower_text.split("\0")
    return lower_words if len(lower_words) == len(words) else [caseless(str(word)) for word in words]


class _Spellings:
    """The rows of a model's first words, by a key that all spellings of a word have in common.

    A word that is its own key is found in the model's vocabulary, so a model in lower case needs no table of its own.

    Attributes:
        keys: The key of each row.
    """

    def __init__(self, model: Embeddings, words: Sequence[Key], match_case: bool) -> None:
        self._exact_rows = model.data.vocabulary._rows
        self._match_case = match_case
        self.keys = list(map(str, words)) if match_case else _caseless_all(words)

        rows = [] if self.keys is words else list(compress(count(), map(ne, self.keys, words)))
        keys = list(map(self.keys.__getitem__, rows))
        self._last_rows = dict(zip(keys, rows, strict=True))
        self._earlier_rows = defaultdict[str, list[int]](list)
        for row in compress(rows, map(ne, rows, map(self._last_rows.get, keys))):
            self._earlier_rows[self.keys[row]].append(row)

    def rows(self, word: str) -> list[int]:
        """Return the rows of all spellings that count as this word, in order."""
        key = word if self._match_case else caseless(word)
        exact_row = self._exact_rows.get(key)
        rows = [exact_row] if exact_row is not None and exact_row < len(self.keys) else []
        if key in self._last_rows:
            rows = sorted([*rows, *self._earlier_rows.get(key, ()), self._last_rows[key]])
        return rows
