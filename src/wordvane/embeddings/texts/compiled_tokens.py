"""The table of tokens that the kernel of `kernels/pooling.py` reads: an entry for each id, and the extra vectors.

The ids of the vocabulary's words are their rows. The next id stands for every token that adds nothing to a text, and
other tokens are numbered as they come. Under most rules a word's entry points into the model's own vectors. Any other
vector, such as an unseen word's, is copied from the token's record (`rules.py`).
"""

from collections import deque
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from wordvane.corpus.pretoken_cache import Ids, at_least
from wordvane.embeddings.finding import UNKNOWN
from wordvane.embeddings.search import RowNumbers
from wordvane.embeddings.texts.rules import KNOWN, WEIGHT, WITH_VECTOR, Rule
from wordvane.kernels.pooling import ENTRY, FIRST_ENTRY
from wordvane.text.splitter import Splitter
from wordvane.text.vocabulary import Key

_RECORDS_AT_A_TIME = 2_048  # whose arrays stay in the cache
_BLANK = np.array((0, 0, 0, 1, 0, 0), ENTRY)  # of a token that has no vector


class TokenTable:
    """Numbers tokens, and fills in their entries.

    One thread at a time may number tokens, and meanwhile another may fill in entries, while any number read them.

    Its arrays have room to spare, and are replaced when they grow. An entry is written after its vector, so a reader
    that takes `entries` first and then `extra_vectors` finds all that it needs.

    Attributes:
        entries: As the kernel takes them.
        extra_vectors: Likewise.
        hashes: For each id, what a rule with n-grams of words needs of its token.
        reserved: The ids of tokens that are no keys, and must keep the id that they have been given.
        finds_only_by_folding: Whether a word that is no key, and that folding leaves as it is, is surely unknown.
        blank_id: That of every unknown token, or None if each has its own.
    """

    def __init__(self, splitter: Splitter, rule: Rule) -> None:
        self._rule = rule
        self._rows = splitter.rows
        self._words = len(rule.vectors)
        self._next_id = self._words + 1
        self._entered_ids = self._next_id  # that have entries, if only blank ones
        self._undescribed: deque[tuple[Ids, list[Key]]] = deque()
        self._extra_rows = 0
        self._vector_bytes: int = rule.vectors[0].nbytes
        self._is_by_spelling = rule.has_word_ngrams or bool(splitter.phrases)  # then "King" must not pass for "king"
        self.reserved: dict[Any, int] = {}
        self.finds_only_by_folding = not (self._is_by_spelling or rule.has_other_names)
        self.blank_id = None if self._is_by_spelling or rule.counts_unknown_tokens() else self._words
        self.extra_vectors = np.empty((1, rule.dim), np.float32)
        self.hashes = np.zeros(self._words + 1 if rule.has_word_ngrams else 0, np.int64)

        self.entries = np.zeros(FIRST_ENTRY + self._next_id, ENTRY)
        self.entries[-1] = _BLANK
        factors = rule.row_factors()
        self._has_all_rows = factors is not None and not rule.has_word_ngrams
        self._is_missing = np.zeros(0 if self._has_all_rows else self._words + 2, bool)
        self._is_missing[1:-1] = True  # at row + 1, so that the marks and all later ids are clipped to a False
        if factors is not None and self._has_all_rows:
            entries = self.entries[FIRST_ENTRY:-1]
            entries["row"] = np.arange(self._words)
            entries["scale"], entries["weight"] = factors
            for flag in ("is_token", "is_known", "has_vector"):
                entries[flag] = 1

    @property
    def size(self) -> int:
        """The bytes of all that has been added."""
        return (self._next_id - self._words) * ENTRY.itemsize + self._extra_rows * self._vector_bytes

    def number(self, tokens: list[Key], doubtful: RowNumbers | None = None) -> Ids:
        """Return the ids of distinct tokens. One that is no key may get a new id each time that it is asked for.

        If the places of the `doubtful` ones are given, all others are known to be unknown.
        """
        ids = np.full(len(tokens), UNKNOWN, np.int32)
        if doubtful is None:
            ids[:] = self._find(tokens)
        else:
            ids[doubtful] = self._find(list(map(tokens.__getitem__, doubtful.tolist())))
        unknown = np.flatnonzero(ids == UNKNOWN)
        if self.blank_id is not None:
            ids[unknown] = self.blank_id
            return ids
        ids[unknown] = self.new_ids(len(unknown))
        self._undescribed.append((ids[unknown], list(map(tokens.__getitem__, unknown.tolist()))))
        return ids

    def _find(self, tokens: list[Key]) -> RowNumbers:
        """Return the id that each token has already, or UNKNOWN."""
        if self._is_by_spelling:
            return np.fromiter(map(self._rows.get, tokens, map(self.reserved.get, tokens, repeat(UNKNOWN))), np.intp)
        return self._rule.finder.find_all(tokens)

    def new_ids(self, count: int) -> Ids:
        """Return so many new ids, of tokens that have no vectors yet."""
        first = self._next_id
        self._next_id += count
        return np.arange(first, self._next_id, dtype=np.int32)

    def missing_rows(self, ids: Ids) -> Ids:
        """Return the words among the ids that have no entries yet. Those come late if the rule changes the vectors."""
        return ids[:0] if self._has_all_rows else ids[self._is_missing.take(ids + 1, mode="clip")]

    def fill_in(self, rows: Ids) -> None:
        """Fill in the entries of all tokens that have been numbered, and of these words, if another thread has not."""
        undescribed = [self._undescribed.popleft() for _ in range(len(self._undescribed))]
        self._add_blanks(self._next_id)  # which is beyond all their ids, since it is read after them
        for ids, tokens in undescribed:
            self._describe(ids, tokens, None if self._is_by_spelling else np.full(len(ids), UNKNOWN))
        if len(rows):
            self._add_rows(rows)

    def _add_blanks(self, stop: int) -> None:
        """Give blank entries to the ids below `stop` that have none."""
        entries = at_least(self.entries, FIRST_ENTRY + stop)
        entries[FIRST_ENTRY + self._entered_ids : FIRST_ENTRY + stop] = _BLANK
        self.entries = entries
        self._entered_ids = stop
        if self._rule.has_word_ngrams:
            self.hashes = at_least(self.hashes, stop)

    def _add_rows(self, rows: Ids) -> None:
        """Fill in the entries of those of these words that still have none."""
        rows = np.sort(self.missing_rows(rows))
        rows = rows[np.diff(rows, prepend=-1) > 0]
        self._describe(rows, list(map(self._rule.words.__getitem__, rows.tolist())), rows.astype(np.intp))
        self._is_missing[rows + 1] = False

    def _describe(self, ids: Ids, tokens: Sequence[Key], rows: RowNumbers | None) -> None:
        """Fill in the entries of tokens from their records. Their rows are found here if they are not given."""
        dim = self._rule.dim
        for start in range(0, len(ids), _RECORDS_AT_A_TIME):
            block = slice(start, start + _RECORDS_AT_A_TIME)
            places, values = self._rule.records(tokens[block], None if rows is None else rows[block])
            first = self._extra_rows
            self._extra_rows += len(places)
            if self._extra_rows > len(self.extra_vectors):
                larger = np.empty((8 * self._extra_rows, dim), np.float32)  # untouched pages cost nothing
                larger[:first] = self.extra_vectors[:first]
                self.extra_vectors = larger
            self.extra_vectors[first : self._extra_rows] = values[:, :dim]

            entries = np.empty(len(places), ENTRY)
            entries["row"] = np.arange(self._words + first, self._words + self._extra_rows)
            entries["scale"] = 1  # a record's vector is weighted already
            entries["weight"] = values[:, dim + WEIGHT]
            entries["is_token"] = 1
            entries["is_known"] = values[:, dim + KNOWN]
            entries["has_vector"] = values[:, dim + WITH_VECTOR]
            self.entries[FIRST_ENTRY + ids[block][places]] = entries
            if self._rule.has_word_ngrams:
                self.hashes[ids[block]] = self._rule.hashes(tokens[block])
