"""Turning passages into token ids.

A pre-token is a run of bytes between ASCII spaces, such as `"Well,`. Compiled code numbers the pre-tokens with a hash
table. The tokenizer sees each one only when it is new, and the words that it finds there are cached. So there is one
tokenizer, in Python, and reading still runs at compiled speed. Token lists and integers go the same way, each with a
cache of its own in which a pre-token is a word.

A passage takes three steps. Only the second, whose work follows the vocabulary, must take the passages in order.

1. `Encoder.look_up` finds the pre-tokens that are known.
2. `Encoder.complete` adds the others, and so numbers the new words.
3. `Coded.to_ids` replaces the pre-tokens by their words.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.hyphens import find_compounds
from wordvane.corpus.pretoken_cache import Bytes, Coded, LookedUp, PretokenCache
from wordvane.corpus.pretoken_cache import Ids as Ids
from wordvane.errors import InputError
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION, SLACK, UNIT_END, Splitting, byte_set
from wordvane.sources.passages import Passage, Sequences
from wordvane.text.tokenizer import Tokenizer, find_words_and_breaks

_NO_BYTES = byte_set(b"")
_SPACES = byte_set(b"\0\t\n ")
_OPENERS = byte_set(b'"([')
_CLOSERS = byte_set(b',.;:!?")]')
_VERBATIM = Splitting(byte_set(b"\0\t\n"), _NO_BYTES, _NO_BYTES, folds_case=False)  # a list's token may hold spaces

_PADDING = b" " * SLACK
_MAX_JOINED_BYTES = 1 << 28  # of a passage's tokens, which 32-bit integers must index
_INTEGER_SPELLING = np.dtype([("value", np.int64), ("line feed", np.uint8)])


class Encoder:
    """Numbers words in order of first appearance.

    Attributes:
        word_ids: The id of each word so far. Looking up a new word gives it the next id.
        compounds: The pre-tokens with a hyphen, by which hyphens at the ends of lines are judged.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.word_ids: defaultdict[Any, int] = defaultdict(count().__next__)
        self.compounds: set[str] = set()
        self._tokenizer = tokenizer
        self._texts = PretokenCache(_splitting_for(tokenizer), self._ids_of_pretokens)
        self._strings = PretokenCache(_VERBATIM, self._ids_of_strings)
        self._integers = PretokenCache(_VERBATIM, self._ids_of_integers)

    def look_up(self, passage: Passage) -> LookedUp | Sequences:
        """Take the first step, on any thread. Token lists that compiled code cannot take come back as they are."""
        if not isinstance(passage, Sequences):
            return self._texts.look_up(_as_padded(block.spaced_out() for block in passage))
        found = self._look_up_matrix(passage.lists) if isinstance(passage.lists, np.ndarray) else None
        found = found or self._look_up_strings(passage.lists) or self._look_up_integers(passage.lists)
        if found is None:
            return passage
        return found._replace(is_unfinished=passage.is_unfinished)

    def complete(self, found: LookedUp | Sequences) -> Coded | Ids:
        """Take the second step. Afterwards, all the passage's words are in `word_ids`."""
        if isinstance(found, LookedUp):
            return found.cache.complete(found)
        ids: list[int] = []
        for tokens in found.lists.tolist() if isinstance(found.lists, np.ndarray) else found.lists:
            try:
                ids += map(self.word_ids.__getitem__, tokens)
            except TypeError:  # it is not hashable
                raise InputError(
                    f"A token list holds something that is not a token: {tokens!r:.80}. Tokens are strings or "
                    "integers; flatten documents that are lists of sentences."
                ) from None
            ids.append(DOCUMENT_END)
        return np.array(ids[: len(ids) - found.is_unfinished], np.int32)

    def _look_up_strings(self, lists: Any) -> LookedUp | None:
        """Look up token lists as one text, with tabs between the tokens. Return None unless that keeps them intact."""
        try:
            text = "\0".join([*map("\t".join, lists), ""]).encode("utf-8", "surrogatepass")
        except TypeError:  # not all are strings
            return None
        if len(text) > _MAX_JOINED_BYTES:
            return None
        found = self._strings.look_up(np.frombuffer(text + _PADDING, np.uint8))
        lengths = list(map(len, lists))
        tokens = sum(lengths)
        none_holds_separator = found.separators == tokens + lengths.count(0)
        none_is_empty = len(found.codes) == tokens + len(lists)
        return found if none_holds_separator and none_is_empty else None

    def _look_up_integers(self, lists: Any) -> LookedUp | None:
        """Look up token lists of Python's integers. Return None if one is of another type, or needs over 64 bits."""
        if set(map(type, chain.from_iterable(lists))) != {int}:
            return None
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        with suppress(OverflowError):
            return self._look_up_values(np.fromiter(chain.from_iterable(lists), np.int64, lengths.sum()), lengths)
        return None

    def _look_up_matrix(self, matrix: NDArray[Any]) -> LookedUp | None:
        """Look up an array whose rows are documents. Return None if a signed integer cannot hold one of its values."""
        if matrix.dtype.kind == "u" and matrix.max(initial=0) > np.iinfo(np.int64).max:
            return None
        return self._look_up_values(matrix, np.full(len(matrix), matrix.shape[1], np.int64))

    def _look_up_values(self, values: NDArray[Any], lengths: NDArray[np.int64]) -> LookedUp:
        """Look up documents of these lengths, whose integers lie end to end."""
        padded = np.empty(values.size + SLACK // 8, np.int64)
        padded[: values.size].reshape(values.shape)[:] = values
        padded.flags.writeable = False
        return self._integers.look_up(padded.view(np.uint8), lengths)

    def _ids_of_pretokens(self, spellings: Bytes) -> Ids:
        """Return the words and marks of pre-tokens that stand one to a line, from a single call of the tokenizer."""
        text = spellings.tobytes().decode("utf-8", "surrogatepass")
        self.compounds |= find_compounds(text, self._tokenizer)
        words = find_words_and_breaks(self._tokenizer, text)
        word_ids = self.word_ids
        ids = [UNIT_END if word == "\n" else word_ids[word] if word else PUNCTUATION for word in words]
        return np.fromiter(ids, np.int32, len(ids))

    def _ids_of_strings(self, spellings: Bytes) -> Ids:
        """Return the ids of tokens that stand one to a line, each with a UNIT_END after it."""
        return self._ids_with_ends(spellings[:-1].tobytes().decode("utf-8", "surrogatepass").split("\n"))

    def _ids_of_integers(self, spellings: Bytes) -> Ids:
        """Do likewise for integers."""
        return self._ids_with_ends(spellings.view(_INTEGER_SPELLING)["value"].tolist())

    def _ids_with_ends(self, words: list[Any]) -> Ids:
        """Return the id of each word, and a UNIT_END after it."""
        ids = np.full(2 * len(words), UNIT_END, np.int32)
        ids[::2] = np.fromiter(map(self.word_ids.__getitem__, words), np.int32, len(words))
        return ids


def _as_padded(blocks: Iterable[bytes]) -> Bytes:
    """Return the blocks as one text, with a space after each and SLACK bytes at the end."""
    return np.frombuffer(b" ".join([*blocks, _PADDING]), np.uint8)


def _splitting_for(tokenizer: Tokenizer) -> Splitting:
    """Return how to cut text into pre-tokens.

    Most distinct pre-tokens of prose are a known word with a capital or a comma. Where the tokenizer is sure to drop
    those, compiled code does so first, which spares the tokenizer over half of its work.
    """
    drops_punctuation = tokenizer.kind == "words" and tokenizer.rules >= 2
    if not drops_punctuation:
        return Splitting(_SPACES, _NO_BYTES, _NO_BYTES, folds_case=False)
    return Splitting(_SPACES, _OPENERS, _CLOSERS, folds_case=tokenizer.fold("AI") == "ai")  # Turkish has ı for I
