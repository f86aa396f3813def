"""Turning passages into token ids.

A pre-token is a run of bytes between ASCII spaces, such as `"Well,`. Compiled code numbers the pre-tokens with a hash
table. The tokenizer sees each one only when it is new, and the words that it finds there are cached. So there is one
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
from wordvane.kernels.pretokens import DOCUMENT_END, SLACK, PretokenTable, expand_pretokens, number_pretokens
from wordvane.sources.passages import Passage
from wordvane.text.layout import MAX_RUN_LENGTH
from wordvane.text.tokenizer import Tokenizer, find_words_and_newlines

Ids = NDArray[np.int32]
MakeIds = Callable[[], Ids]  # the last step of encoding, put off so that another thread can take it

_BUFFER_SIZE = 1 << 19  # bytes of text, or tokens of lists, that are collected and then encoded together
_TABLE_SLOTS = 1 << 21  # the table is only a cache: when it is half full, it starts again
_SEPARATOR = re.compile(b"[\0\t\n ]")


class Encoder:
    """Numbers words in order of first appearance.

    Attributes:
        word_ids: The id of each word so far. Looking up a new word gives it the next id.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.word_ids: defaultdict[Any, int] = defaultdict(count().__next__)
        self._clear_cache()

    def encode(self, passages: Iterable[Passage]) -> Iterator[MakeIds]:
        """Yield functions that give the passages' ids, in order. Their words are in `word_ids` by then."""
        # Texts wait in one buffer and token lists in the other. To keep the order, only one is in use at a time.
        text = bytearray()
        token_ids: list[int] = []
        for passage in passages:
            if text and (len(text) >= _BUFFER_SIZE or not isinstance(passage, str)):
                yield from self._encode_text(text)
                text = bytearray()
            if token_ids and (len(token_ids) >= _BUFFER_SIZE or isinstance(passage, str)):
                yield partial(np.array, token_ids, np.int32)
                token_ids = []
            if isinstance(passage, str):
                text += passage.encode("utf-8", "surrogatepass")
                text += b" "
                continue
            try:
                token_ids += map(self.word_ids.__getitem__, passage)
            except TypeError:  # it is not hashable
                raise InputError(
                    f"A token list holds something that is not a token: {passage!r:.80}. Tokens are strings or "
                    "integers; flatten documents that are lists of sentences."
                ) from None
            token_ids.append(DOCUMENT_END)
        yield from self._encode_text(text)
        yield partial(np.array, token_ids, np.int32)

    def _clear_cache(self) -> None:
        """Forget all pre-tokens. The arrays are new ones, as another thread may still be reading the old."""
        slots = np.zeros((_TABLE_SLOTS, 2), np.int64)
        spellings = np.empty(16 * MAX_RUN_LENGTH, np.uint8)  # untouched pages cost nothing
        spelling_starts = np.zeros(_TABLE_SLOTS + 1, np.int32)
        self._table = PretokenTable(slots, spellings, spelling_starts)
        self._known_pretokens = 0
        # Pre-token n stands for the words _expansions[_expansion_starts[n]:_expansion_starts[n + 1]].
        self._expansion_starts = np.zeros(_TABLE_SLOTS + 1, np.int32)
        self._expansions = np.empty(1 << 16, np.int32)

    def _encode_text(self, text: bytearray) -> Iterator[MakeIds]:
        """Encode UTF-8 text, in slices that end on a separator and hold few enough pre-tokens for the table."""
        length = len(text)
        text += b" " * SLACK
        start = 0
        while start < length:
            separator = _SEPARATOR.search(text, min(start + _TABLE_SLOTS // 2, length - 1))
            assert separator  # the text ends in spaces
            stop = separator.end()
            yield self._encode_slice(np.frombuffer(text, np.uint8)[start:stop])
            start = stop

    def _encode_slice(self, text: NDArray[np.uint8]) -> MakeIds:
        """Number the slice's pre-tokens, tokenize the new ones, and return the function that expands them to ids."""
        spelling_capacity = len(self._table.spellings)
        spelling_bytes = self._table.starts[self._known_pretokens]
        if self._known_pretokens > _TABLE_SLOTS // 2 or spelling_bytes + len(text) > spelling_capacity:
            self._clear_cache()
        if len(text) > spelling_capacity:
            raise InputError(f"The corpus has a word of {len(text):,} bytes. Is it text?")

        pretokens = np.empty(len(text), np.int32)
        scratch = np.empty(len(text) + 2, np.int32)
        size, now_known = number_pretokens(pretokens, scratch, text, self._table, self._known_pretokens)
        self._tokenize_new_pretokens(self._known_pretokens, now_known)
        self._known_pretokens = now_known
        return partial(_expand, pretokens[:size], self._expansion_starts, self._expansions, len(text))

    def _tokenize_new_pretokens(self, start: int, stop: int) -> None:
        """Cache the words of the pre-tokens start:stop.

        The table holds their spellings one to a line, so a single call of the tokenizer does for all of them.
        """
        spellings = self._table.spellings[self._table.starts[start] : self._table.starts[stop]]
        words = find_words_and_newlines(self._tokenizer, spellings.tobytes().decode("utf-8", "surrogatepass"))
        word_ids = self.word_ids
        ids = np.array([-1 if word == "\n" else word_ids[word] for word in words], np.int32)

        newlines = np.flatnonzero(ids < 0)
        words_before_newline = newlines - np.arange(len(newlines))
        used = self._expansion_starts[start]
        self._expansion_starts[start + 1 : stop + 1] = used + words_before_newline
        needed = self._expansion_starts[stop]
        if needed > len(self._expansions):
            self._expansions = np.resize(self._expansions, 2 * needed)
        self._expansions[used:needed] = ids[ids >= 0]


def _expand(pretokens: Ids, expansion_starts: Ids, expansions: Ids, capacity: int) -> Ids:
    """Replace each pre-token by the ids of its words.

    `capacity` is a guess at their number. It can be too low, as a ligature can stand for more words than it has bytes.
    """
    ids = np.empty(capacity, np.int32)
    size = expand_pretokens(ids, pretokens, expansion_starts, expansions)
    if size > capacity:
        return _expand(pretokens, expansion_starts, expansions, size)
    return ids[:size]
