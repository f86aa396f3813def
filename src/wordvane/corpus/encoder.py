"""Passages to token ids.

Compiled code numbers the pieces between spaces. The tokenizer sees only pieces that are new, so there is one
tokenizer, in Python, and reading still runs at compiled speed.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import InputError
from wordvane.kernels.pieces import DOCUMENT_END, SLACK, PieceTable, expand_pieces, number_pieces
from wordvane.sources.passages import Passage
from wordvane.text.layout import LONGEST_RUN
from wordvane.text.tokenizer import Tokenizer

Ids = NDArray[np.int32]
Batch = Callable[[], Ids]  # the last step, which another thread may take

_BATCH = 1 << 19  # bytes, or tokens of lists, handled at a time
_SLOTS = 1 << 21  # the table is a cache: when it fills up, it starts again
_SEPARATOR = re.compile(b"[\0\t\n ]")


class Encoder:
    """Numbers words in order of first appearance."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.numbers: defaultdict[Any, int] = defaultdict(count().__next__)
        self._forget_pieces()

    def encode(self, passages: Iterable[Passage]) -> Iterator[Batch]:
        text, tokens = bytearray(), list[int]()
        for passage in passages:
            if text and (len(text) >= _BATCH or not isinstance(passage, str)):
                yield from self._encode_text(text)
                text = bytearray()
            if tokens and (len(tokens) >= _BATCH or isinstance(passage, str)):
                yield partial(np.array, tokens, np.int32)
                tokens = []
            if isinstance(passage, str):
                text += passage.encode("utf-8", "surrogatepass")
                text += b" "
                continue
            try:
                tokens += map(self.numbers.__getitem__, passage)
            except TypeError:
                raise InputError(
                    f"A token list holds something that is not a token: {passage!r:.80}. Tokens are strings or "
                    "integers; flatten documents that are lists of sentences."
                ) from None
            tokens.append(DOCUMENT_END)
        yield from self._encode_text(text)
        yield partial(np.array, tokens, np.int32)

    def _forget_pieces(self) -> None:
        spellings = np.empty(16 * LONGEST_RUN, np.uint8)  # untouched pages cost nothing
        self._table = PieceTable(np.zeros((_SLOTS, 2), np.int64), spellings, np.zeros(_SLOTS + 1, np.int32))
        self._pieces = 0
        # Piece n is the words _words[_starts[n]:_starts[n + 1]].
        self._starts, self._words = np.zeros(_SLOTS + 1, np.int32), np.empty(1 << 16, np.int32)

    def _encode_text(self, text: bytearray) -> Iterator[Batch]:
        """In slices that end on a separator and hold few enough pieces for the table."""
        start, end = 0, len(text)
        text += b" " * SLACK
        while start < end:
            stop = _SEPARATOR.search(text, min(start + _SLOTS // 2, end - 1)).end()  # type: ignore[union-attr]
            yield self._encode_slice(np.frombuffer(text, np.uint8)[start:stop])
            start = stop

    def _encode_slice(self, text: NDArray[np.uint8]) -> Batch:
        if self._pieces > _SLOTS // 2 or self._table.starts[self._pieces] + len(text) > len(self._table.spellings):
            self._forget_pieces()
        if len(text) > len(self._table.spellings):
            raise InputError(f"The corpus has a word of {len(text):,} bytes. Is it text?")
        numbers, bounds = np.empty(len(text), np.int32), np.empty(len(text) + 2, np.int32)
        size, pieces = number_pieces(numbers, bounds, text, self._table, self._pieces)
        self._learn_pieces(pieces)
        return partial(_expand, numbers[:size], self._starts, self._words, len(text))

    def _learn_pieces(self, pieces: int) -> None:
        spelt = self._table.spellings[self._table.starts[self._pieces] : self._table.starts[pieces]]
        found = self._tokenizer.words_and_newlines(spelt.tobytes().decode("utf-8", "surrogatepass"))
        numbers = self.numbers
        ids = np.array([-1 if word == "\n" else numbers[word] for word in found], np.int32)
        ends, used = np.flatnonzero(ids < 0), self._starts[self._pieces]
        self._starts[self._pieces + 1 : pieces + 1] = used + ends - np.arange(len(ends))
        self._pieces, needed = pieces, self._starts[pieces]
        if needed > len(self._words):
            self._words = np.resize(self._words, 2 * needed)
        self._words[used:needed] = ids[ids >= 0]


def _expand(numbers: Ids, starts: Ids, words: Ids, room: int) -> Ids:
    """`room` is a guess at the length: a ligature can stand for more words than it has bytes."""
    ids = np.empty(room, np.int32)
    size = expand_pieces(ids, numbers, starts, words)
    return ids[:size] if size <= room else _expand(numbers, starts, words, size)
