"""The words that a search chooses from: all of a model's, or those that are given as `among`."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wordvane._util.frozen import FrozenList
from wordvane.embeddings.finding import UNKNOWN
from wordvane.embeddings.lookup import Hits, Lookup, as_query_list
from wordvane.embeddings.search import Floats, Index, RowNumbers
from wordvane.text.vocabulary import Key

# What one term of a query turned out to be: a known word's row, an unseen word, or None for a vector.
Term = int | str | None

# A list's vectors are copied side by side if they are few. Otherwise all are scored, and the others are ruled out.
_MAX_COPIED_SHARE = 0.8
_MAX_COPIED_BYTES = 24_000_000

_MAX_LISTS_KEPT = 16
_MAX_BYTES_KEPT = 32_000_000  # beside the latest list's
_BYTES_FOR_EACH_WORD = 64  # in Python's lists, roughly


@dataclass(frozen=True)
class Candidates:
    """The words that a search chooses from.

    Attributes:
        index: The vectors to score: the whole vocabulary's, or copies of some rows followed by unseen words' vectors.
        words: The word at each position of the index.
        offsets: What is added to the score at each position, if anything. -inf rules a word out.
        rows: The rows that were copied, in ascending order.
        unseen: The position of each unseen word, by its folded spelling.
    """

    index: Index
    words: Sequence[Key]
    offsets: Floats | None = None
    rows: list[int] | None = None
    unseen: dict[str, int] = field(default_factory=dict)

    def positions_of(self, terms: Sequence[Term], fold: Callable[[str], str] = str) -> list[int]:
        """Return where a query's own words are in the index, if they are there. `fold` spells the unseen ones."""
        rows = [term for term in terms if isinstance(term, int)]
        if self.rows is None:
            return rows
        positions = []
        for row in rows:
            position = bisect_left(self.rows, row)
            if position < len(self.rows) and self.rows[position] == row:
                positions.append(position)
        folded = [fold(term) for term in terms if isinstance(term, str)]
        return positions + [self.unseen[word] for word in folded if word in self.unseen]

    def as_hits(self, pairs: Iterable[tuple[Key, float]], terms: list[Term]) -> Hits:
        """Return a query's words and scores as a result, which notes the unseen words among them and its terms."""
        hits = Hits(pairs)
        composed: list[Key] = [term for term in terms if isinstance(term, str)]
        if self.unseen:
            composed += [word for word, _ in hits if word in self._unseen_spellings]
        return Hits(hits, composed) if composed else hits

    @cached_property
    def _unseen_spellings(self) -> set[Key]:
        return {self.words[position] for position in self.unseen.values()}

    def only(self, rows: RowNumbers) -> "Candidates":
        """Return the candidates that have these rows, of a whole vocabulary's. The rows may recur, in any order."""
        is_chosen = np.zeros(len(self.words), bool)
        is_chosen[rows] = True
        rows = np.flatnonzero(is_chosen)
        if len(rows) == len(self.words):
            return self
        copied_bytes = len(rows) * self.index.vectors[0].nbytes
        if len(rows) <= _MAX_COPIED_SHARE * len(self.words) and copied_bytes <= _MAX_COPIED_BYTES:
            return self.copies_of(rows)
        offsets = np.where(is_chosen, np.float32(0) if self.offsets is None else self.offsets, np.float32(-np.inf))
        return Candidates(self.index, self.words, offsets)

    def copies_of(self, rows: RowNumbers) -> "Candidates":
        """Return candidates with copies of these rows, which are distinct and in ascending order."""
        row_list = rows.tolist()
        index = Index(self.index.vectors.take(rows, axis=0))
        offsets = None if self.offsets is None else self.offsets[rows]
        return Candidates(index, [self.words[row] for row in row_list], offsets, row_list)

    @property
    def size(self) -> int:
        """The bytes of the arrays that these have beside the model's."""
        if self.rows is not None:
            return self.index.vectors.nbytes
        return 0 if self.offsets is None else self.offsets.nbytes


def choose_candidates(model: Lookup, everything: Candidates, spellings: list[Any]) -> Candidates:
    """Return the candidates that a list names. Of several spellings of an unseen word, the first counts.

    Raises:
        UnknownWordError: If a word has no vector.
    """
    all_rows = model._finder.find_all(spellings)
    unknown = [spellings[i] for i in np.flatnonzero(all_rows == UNKNOWN).tolist()]
    rows = all_rows[all_rows != UNKNOWN]
    if not unknown:
        return everything.only(rows)

    unseen_vectors = model[unknown]
    first_places: dict[str, int] = {}
    for place, word in enumerate(unknown):
        first_places.setdefault(model._fold(word), place)
    places = list(first_places.values())
    known = everything.copies_of(np.unique(rows))
    vectors = np.vstack([known.index.vectors, unseen_vectors[places]])
    words = [*known.words, *(unknown[place] for place in places)]
    positions = {folded: position for position, folded in enumerate(first_places, len(known.words))}
    return Candidates(Index(vectors), words, rows=known.rows, unseen=positions)


class _Entry(NamedTuple):
    spellings: list[Any]
    unchanging: object  # the user's own collection if it cannot change, so that it is known without a comparison
    candidates: Candidates
    zeros_and_ones: list[int]  # the places of the ids 0 and 1, which False and True equal although they are no ids

    def lists(self, spellings: list[Any]) -> bool:
        """Return whether these are the same words, in the same order."""
        if self.spellings != spellings:
            return False
        return not any(isinstance(spellings[place], bool | np.bool_) for place in self.zeros_and_ones)


def _places_of_zeros_and_ones(spellings: list[Any]) -> list[int]:
    """Return where a list has the number 0 or 1."""
    if set(map(type, spellings)) == {str}:  # which spares a list of words the loop
        return []
    numbers = (int, float, np.number)
    return [place for place, word in enumerate(spellings) if isinstance(word, numbers) and word in (0, 1)]


class RecentCandidates:
    """The candidates of the latest lists. Looking a word up takes several times as long as scoring its vector.

    A list is known by its content, so one that its owner has changed is looked up anew. Threads may share this.
    """

    def __init__(self) -> None:
        self._recent: list[_Entry] = []  # the latest first. It is replaced, and never changed

    def find(self, among: Iterable[Key], choose: Callable[[list[Any]], Candidates]) -> Candidates:
        """Return what `choose` gives for a list of the words. It must be the same function for every call."""
        for entry in self._recent:
            if entry.unchanging is among:
                return entry.candidates
        spellings = among if isinstance(among, list) else as_query_list(among)
        with suppress(ValueError, TypeError):  # it holds an array, or something else that is no word. See below
            for entry in self._recent:
                if entry.lists(spellings):
                    return entry.candidates

        candidates = choose(spellings)  # which raises for what is no word
        unchanging = among if isinstance(among, tuple | frozenset | FrozenList) else None
        kept = [_Entry(list(spellings), unchanging, candidates, _places_of_zeros_and_ones(spellings))]
        size = 0
        for entry in self._recent[: _MAX_LISTS_KEPT - 1]:
            size += entry.candidates.size + _BYTES_FOR_EACH_WORD * len(entry.spellings)
            if size <= _MAX_BYTES_KEPT:
                kept.append(entry)
        self._recent = kept
        return candidates

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it empty."""
        return type(self), ()
