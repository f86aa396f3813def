"""The words of a corpus that is being read, numbered in order of first appearance."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np

from wordvane.corpus.pretoken_cache import Ids


class WordIds:
    """Gives each new word the next id.

    Nearly always, a compiled table has already shown that a word is new. So there is only a list of them, until a word
    has to be looked up here. A dictionary of a large vocabulary would be a good part of the time for reading.
    """

    def __init__(self) -> None:
        self._words: list[Any] = []
        self._id_of: defaultdict[Any, int] | None = None

    def __len__(self) -> int:
        return len(self._words if self._id_of is None else self._id_of)

    @property
    def has_dictionary(self) -> bool:
        """Whether `dictionary` has been asked for."""
        return self._id_of is not None

    def words(self) -> list[Any]:
        """Return the words, in the order of their ids."""
        return self._words if self._id_of is None else list(self._id_of)

    def dictionary(self) -> defaultdict[Any, int]:
        """Return the id of each word. Looking up a new word there adds it."""
        if self._id_of is None:
            self._id_of = defaultdict(count(len(self._words)).__next__, zip(self._words, count()))
        return self._id_of

    def add(self, words: list[Any], *, are_new: bool) -> Ids:
        """Return the ids of distinct words. They `are_new` if none can have come before, but through `dictionary`."""
        if are_new and self._id_of is None:
            self._words += words
            return np.arange(len(self._words) - len(words), len(self._words), dtype=np.int32)
        return np.fromiter(map(self.dictionary().__getitem__, words), np.int32, len(words))
