"""A word's context as a vector of three parts, each of the word vectors' dimension.

1. The window: the words nearby, of which the nearer count more.
2. The global context: all words of the sentence or document, as in Huang et al. 2012. Both weigh words by their idf.
3. The fillers: the mean of the words that stand between such neighbours elsewhere. This tells `hard to say` from
   `hard rock`, where no topic does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats, normalized
from wordvane.senses.settings import Settings
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.uses import Tokens, Use
from wordvane.text.vocabulary import Key, Vocabulary, as_key

Longs = NDArray[np.int64]

PARTS = 3  # of a context
REACH = 100  # of the global context, in words on each side
OFFSETS = (-2, -1, 1, 2)  # of the neighbours that suggest fillers

_FILLER_WEIGHT = 0.8
_MAX_WORD_LENGTH = 30  # characters, for a bound on how much of a long text is split into words


def row_of(vocabulary: Vocabulary, word: Key) -> int:
    """Return the word's row, or one past the last row if it is unknown. An id may be a string or an integer."""
    row = vocabulary.find(as_key(vocabulary, word))
    return len(vocabulary.words) if row is None else row


def require_row(vocabulary: Vocabulary, word: Key) -> int:
    """Return the word's row as `row_of` does, but raise `UnknownWordError` if it is unknown."""
    row = row_of(vocabulary, word)
    return row if row < len(vocabulary.words) else vocabulary.row(word)


def vectors_at(table: Floats, rows: Sequence[int]) -> Floats:
    """Return those rows of the table, with zeros for the row that `row_of` gives an unknown word."""
    row_array = np.array(rows, np.int64)
    is_known = row_array < len(table)
    vectors: Floats = table.take(row_array, axis=0, mode="clip") * is_known[:, None]
    return vectors


def _words_between(vocabulary: Vocabulary, text: str, start: int, end: int) -> list[Key]:
    """Return the words in those characters of a text. Of a list of tokens, only the unknown ones are split further."""
    tokenizer = vocabulary.tokenizer or Tokenizer()  # another tool's model meets raw text too
    if not isinstance(text, Tokens):
        return vocabulary.split(text[max(0, start) : end], tokenizer)
    words = []
    for token, (token_start, _) in zip(text.tokens, text.spans, strict=True):
        if start <= token_start < end:
            words += [token] if token in vocabulary else vocabulary.split(str(token), tokenizer)
    return vocabulary.split(words)


def rows_around(vocabulary: Vocabulary, use: Use) -> tuple[Longs, int]:
    """Return the rows of the use's word and of the words within reach of it, and the word's position among them."""
    characters = REACH * _MAX_WORD_LENGTH
    before = _words_between(vocabulary, use.text, use.start - characters, use.start)[-REACH:]
    after = _words_between(vocabulary, use.text, use.end, use.end + characters)[:REACH]
    rows = np.array([row_of(vocabulary, word) for word in (*before, use.word, *after)])
    return rows, len(before)


class Contexts(NamedTuple):
    """The tables from which a context's vector is made."""

    weighted: Floats  # (words, dim): each word's vector, at the length of its idf
    fillers: Floats  # (offsets, commonest words, dim): the fillers that a neighbour at that offset suggests
    settings: Settings

    @property
    def dim(self) -> int:
        """How many numbers a whole context has."""
        return PARTS * int(self.weighted.shape[1])

    @property
    def nearness(self) -> Floats:
        """The weight of a word in the window at each distance from 1. It falls linearly."""
        return np.linspace(1, 0, self.settings.window, endpoint=False, dtype=np.float32)

    @property
    def lengths(self) -> Floats:
        """The lengths to which the three parts are scaled."""
        return np.array([1, self.settings.global_weight, _FILLER_WEIGHT], np.float32)

    def describe(self, rows: Longs, centre: int) -> Floats:
        """Return the context of the word at `centre` among those rows. The kernel `describe` does it for a corpus."""
        distances = np.abs(np.arange(len(rows)) - centre)
        is_counted = (rows < len(self.weighted)) & (rows != rows[centre]) & (distances <= REACH)
        vectors = self.weighted[rows[is_counted]]
        weight_by_distance = np.append(self.nearness, np.zeros(REACH, np.float32))
        window = weight_by_distance[distances[is_counted] - 1] @ vectors
        global_context = vectors.sum(axis=0)

        fillers = np.zeros(self.weighted.shape[1], np.float32)
        for table, offset in zip(self.fillers, OFFSETS, strict=True):
            neighbour = centre + offset
            if 0 <= neighbour < len(rows) and rows[neighbour] < len(table):
                fillers += table[rows[neighbour]]

        parts = normalized(np.stack([window, global_context, fillers]))
        return (parts * self.lengths[:, None]).ravel()
