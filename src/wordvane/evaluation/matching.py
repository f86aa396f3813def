"""Finding the words of an evaluation set in a model's vocabulary."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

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
        self._rows_by_key: defaultdict[str, list[int]] = defaultdict(list)
        for row, word in enumerate(model.words[:restrict]):
            self._rows_by_key[self._key(str(word))].append(row)

    def rows(self, word: str) -> list[int]:
        """Return the rows of the word's spellings, in the model's order; none if it is unknown."""
        rows = self._rows_by_key.get(self._key(word))
        if not rows and self._model.tokenizer:
            rows = self._rows_by_key.get(self._key(self._model.tokenizer.fold(word)))
        if not rows and not self._match_case:
            rows = self._rows_by_capitals(word)
        return rows or []

    def vectors_of(self, words: Iterable[str]) -> dict[Key, Floats]:
        """Return the vectors of those words that have one.

        Only unseen words are composed, and not known ones that `restrict` cuts off.
        """
        rows_by_word = {word: self.rows(word) for word in words}
        vectors: dict[Key, Floats] = {}
        if self._compose:
            vectors |= self._model.composed([word for word, rows in rows_by_word.items() if not rows])
        vectors |= {word: self.index.vectors[rows[0]] for word, rows in rows_by_word.items() if rows}
        return vectors

    def intersection(self, matchers: Sequence["Matcher"]) -> "Matcher":
        """Return a matcher of only those words that all of `matchers` know too. It composes nothing."""
        words = self._model.words
        common_rows = []
        for rows in self._rows_by_key.values():
            word = str(words[rows[0]])
            if all(matcher.rows(word) for matcher in matchers):
                common_rows += rows
        common_rows.sort()
        common_words = [words[row] for row in common_rows]
        model = Embeddings(common_words, self.index.vectors[common_rows], tokenizer=self._model.tokenizer)
        return Matcher(model, restrict=None, match_case=self._match_case, compose=False)

    def _key(self, word: str) -> str:
        """Return what all spellings that count as this word have in common."""
        return word if self._match_case else caseless(word)

    def _rows_by_capitals(self, word: str) -> list[int]:
        """Return the rows of the spellings that differ from the word only by being, or not being, in capitals.

        Lower case does not lead back from all capitals: STRASSE may be straße, and IRMAK may be ırmak.
        """
        key = caseless(word.upper())
        candidates = self._rows_by_key.get(key, []) + self._irregular_rows.get(key, [])
        return sorted(row for row in candidates if is_capitalized_form(word, str(self._model.words[row])))

    @cached_property
    def _irregular_rows(self) -> dict[str, list[int]]:
        """The rows of the words that come back from capitals as another spelling, under that spelling."""
        irregular = defaultdict[str, list[int]](list)
        for key, rows in self._rows_by_key.items():
            if key.isascii():
                continue
            from_capitals = caseless(key.upper())
            if from_capitals != key:
                irregular[from_capitals] += rows
        return irregular
