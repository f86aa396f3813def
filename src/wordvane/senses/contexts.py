"""A word's context as a vector, in three parts of the word vectors' dimension.

The window: the words nearby, the nearer the more. The global context: all words of the sentence or document, as in
Huang et al. 2012. Both weigh words by idf. The fillers: the mean of the words that stand between such neighbours
elsewhere, which tells `hard to say` from `hard rock` where no topic does.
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

REACH = 100  # of the global context, in words on each side
OFFSETS = (-2, -1, 1, 2)  # of the neighbours that suggest fillers

_FILLER_WEIGHT = 0.8
_LONGEST_WORD = 30  # characters, for a bound on how much of a long text is cut into words


def row_of(vocabulary: Vocabulary, word: Key) -> int:
    """One past the last for an unknown word. An id may be given as a string or as an integer."""
    row = vocabulary.find(as_key(vocabulary, word))
    return len(vocabulary.words) if row is None else row


def vectors_at(table: Floats, rows: Sequence[int]) -> Floats:
    """Zeros for the row of an unknown word."""
    places = np.array(rows, np.int64)
    vectors: Floats = table.take(places, axis=0, mode="clip") * (places < len(table))[:, None]
    return vectors


def rows_around(vocabulary: Vocabulary, use: Use) -> tuple[NDArray[np.int64], int]:
    """The rows of the use's word and of those within reach, and the word's place among them."""
    text, tokenizer = use.text, vocabulary.tokenizer or Tokenizer()  # another tool's model meets raw text too

    def words(start: int, end: int) -> list[Key]:
        if not isinstance(text, Tokens):
            return vocabulary.split(text[max(0, start) : end], tokenizer)
        tokens = (token for token, span in zip(text.tokens, text.spans, strict=True) if start <= span[0] < end)
        return vocabulary.split(
            [
                word
                for token in tokens
                for word in ([token] if token in vocabulary else vocabulary.split(str(token), tokenizer))
            ]
        )

    span = REACH * _LONGEST_WORD
    before, after = words(use.start - span, use.start)[-REACH:], words(use.end, use.end + span)[:REACH]
    return np.array([row_of(vocabulary, word) for word in (*before, use.word, *after)]), len(before)


class Contexts(NamedTuple):
    weighted: Floats  # (words, dim): each word's vector, at the length of its idf
    fillers: Floats  # (offsets, commonest words, dim)
    settings: Settings

    @property
    def nearness(self) -> Floats:
        return np.linspace(1, 0, self.settings.window, endpoint=False, dtype=np.float32)

    @property
    def lengths(self) -> Floats:
        return np.array([1, self.settings.global_weight, _FILLER_WEIGHT], np.float32)

    def describe(self, rows: NDArray[np.int64], at: int) -> Floats:
        """(3 × dim,) for the word at `at`. The kernel `describe` does the same for a corpus."""
        distances = np.abs(np.arange(len(rows)) - at)
        counted = (rows < len(self.weighted)) & (rows != rows[at]) & (distances <= REACH)
        vectors, nearness = self.weighted[rows[counted]], np.append(self.nearness, np.zeros(REACH, np.float32))
        filler = np.zeros(self.weighted.shape[1], np.float32)
        for table, offset in zip(self.fillers, OFFSETS, strict=True):
            if 0 <= at + offset < len(rows) and rows[at + offset] < len(table):
                filler += table[rows[at + offset]]
        parts = np.stack([nearness[distances[counted] - 1] @ vectors, vectors.sum(axis=0), filler])
        return (normalized(parts) * self.lengths[:, None]).ravel()
