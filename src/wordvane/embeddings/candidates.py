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
from wordvane.embeddings.search import Floats, Index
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
        offsets: What rules out some of the whole vocabulary: -inf for those words, and 0 for the others.
        rows: The rows that were copied, in ascending order.
        unseen: The position of each unseen word, by its folded spelling.
    """

    index: Index
    words: Sequence[Key]
    offsets: Floats | None = None
    rows: list[int] | None = None
    unseen: dict[str, int] = field(default_factory=dict)

    def positions_of(self, terms: list[Term], fold: Callable[[str], str]) -> list[int]:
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
    unseen_vectors = model[unknown]
    first_places: dict[str, int] = {}
    for place, word in enumerate(unknown):
        first_places.setdefault(model._fold(word), place)

    is_chosen = np.zeros(len(model), bool)
    is_chosen[all_rows[all_rows != UNKNOWN]] = True
    rows = np.flatnonzero(is_chosen)
    is_few = len(rows) <= _MAX_COPIED_SHARE * len(model) and 4 * model.dim * len(rows) <= _MAX_COPIED_BYTES
    if not unknown and len(rows) == len(model):
        return everything
    if not unknown and not is_few:
        offsets = np.where(is_chosen, np.float32(0), np.float32(-np.inf))
        return Candidates(everything.index, everything.words, offsets=offsets)

    vectors = model.vectors.take(rows, axis=0)
    places = list(first_places.values())
    if places:
        vectors = np.vstack([vectors, unseen_vectors[places]])
    row_list = rows.tolist()
    words = [everything.words[row] for row in row_list] + [unknown[place] for place in places]
    positions = {folded: position for position, folded in enumerate(first_places, len(rows))}
    return Candidates(Index(vectors), words, rows=row_list, unseen=positions)


class _Entry(NamedTuple):
    spellings: list[Any]
    unchanging: object  # the user's own collection if it cannot change, so that it is known without a comparison
    candidates: Candidates


class RecentCandidates:
    """The candidates of the latest lists. Looking a word up takes several times as long as scoring its vector.

    A list is known by its content, so one that its owner has changed is looked up anew. Threads may share this.
    """

    def __init__(self) -> None:
        self._recent: list[_Entry] = []  # the latest first. It is replaced, and never changed

    def find(self, model: Lookup, everything: Candidates, among: Iterable[Key]) -> Candidates:
        """Return what `choose_candidates` does."""
        for entry in self._recent:
            if entry.unchanging is among:
                return entry.candidates
        spellings = among if isinstance(among, list) else as_query_list(among)
        with suppress(ValueError, TypeError):  # it holds an array, or something else that is no word. See below
            for entry in self._recent:
                if entry.spellings == spellings:
                    return entry.candidates

        candidates = choose_candidates(model, everything, spellings)  # which raises for what is no word
        unchanging = among if isinstance(among, tuple | frozenset | FrozenList) else None
        kept = [_Entry(list(spellings), unchanging, candidates)]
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
