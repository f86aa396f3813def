"""Turning passages into token ids.

A pre-token is a run of bytes between ASCII spaces, such as `"Well,`. Compiled code numbers the pre-tokens with a hash
table. The tokenizer sees each one only when it is new, and the words that it finds there are cached. So there is one
tokenizer, in Python, and reading still runs at compiled speed. It is even spared the simplest pre-tokens, such as that
one. Token lists and integers go the same way, each with a cache of its own in which a pre-token is a word.

A passage takes three steps. Only the second, whose work follows the vocabulary, must take the passages in order.

1. `Encoder.look_up` finds the pre-tokens that are known.
2. `Encoder.complete` adds the others, and so numbers the new words.
3. `Coded.to_ids` replaces the pre-tokens by their words.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.hyphens import find_compounds
from wordvane.corpus.pretoken_cache import Bytes, Coded, LookedUp, PretokenCache
from wordvane.corpus.pretoken_cache import Ids as Ids
from wordvane.corpus.word_ids import WordIds
from wordvane.errors import InputError
from wordvane.kernels import simple_words
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION, SLACK, UNIT_END, Splitting, byte_set
from wordvane.sources.passages import Passage
from wordvane.sources.sampling import Sequences
from wordvane.text.tokenizer import Tokenizer, find_words_and_breaks

_NO_BYTES = byte_set(b"")
_SPACES = byte_set(b"\0\t\n ")
_OPENERS = byte_set(b'"([')
_CLOSERS = byte_set(b',.;:!?")]')
AT_SPACES = Splitting(_SPACES, _NO_BYTES, _NO_BYTES, folds_case=False)
VERBATIM = Splitting(byte_set(b"\0\t\n"), _NO_BYTES, _NO_BYTES, folds_case=False)  # a list's token may hold spaces

_PADDING = b" " * SLACK
_MAX_JOINED_BYTES = 1 << 28  # of a passage's tokens, which 32-bit integers must index
_INTEGER_SPELLING = np.dtype([("value", np.int64), ("line feed", np.uint8)])
_MAX_UNSEARCHED_BYTES = 1 << 23  # of pre-tokens that may have a hyphen


class Compounds:
    """The pre-tokens that have a hyphen. Few corpora need them, so they are picked out as late as memory allows."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._found: set[str] = set()
        self._unsearched = bytearray()

    def add_from(self, pretokens: Bytes) -> None:
        """Add those among these pre-tokens, which stand one to a line."""
        self._unsearched += pretokens.data
        if len(self._unsearched) > _MAX_UNSEARCHED_BYTES:
            self._search()

    def _search(self) -> None:
        self._found |= find_compounds(self._unsearched.decode("utf-8", "surrogatepass"), self._tokenizer)
        self._unsearched.clear()

    def __iter__(self) -> Iterator[str]:
        self._search()
        return iter(self._found)


class ListEncoder(ABC):
    """Looks up the tokens of lists, and the integers of arrays. A subclass gives the new ones their ids."""

    def __init__(self) -> None:
        self._strings = PretokenCache(VERBATIM, self._ids_of_strings)
        self._integers = PretokenCache(VERBATIM, self._ids_of_integers)

    def look_up_lists(self, passage: Sequences) -> LookedUp | Sequences:
        """Take the first step, on any thread. Token lists that compiled code cannot take come back as they are."""
        found = self._look_up_matrix(passage.lists) if isinstance(passage.lists, np.ndarray) else None
        found = found or self._look_up_strings(passage.lists) or self._look_up_integers(passage.lists)
        if found is None:
            return passage
        return found._replace(is_unfinished=passage.is_unfinished)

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

    def _ids_with_simple_words(
        self, pretokens: Bytes, splitting: Splitting, keeps_chinese: bool, tokenize: Callable[[str], list[str]]
    ) -> Ids:
        """Return the ids and marks of pre-tokens that stand one to a line. `tokenize` gets all but simple ones."""
        others = np.empty_like(pretokens)
        size = simple_words.set_aside(others, pretokens, splitting, keeps_chinese)
        words = tokenize(decode(others[:size])) if size else []
        tokenized = np.frombuffer("\t".join(words).encode("utf-8", "surrogatepass"), np.uint8)
        text = np.empty(2 * len(pretokens) + len(tokenized) + SLACK, np.uint8)
        size = simple_words.write_words(text, pretokens, tokenized, splitting, keeps_chinese)
        text.flags.writeable = False
        return self._ids_of_tabbed_words(text[: size + SLACK])

    def _ids_of_tabbed_words(self, text: Bytes) -> Ids:
        """Return the ids and marks of a padded text in the form that `simple_words.write_words` writes."""
        ids = self._strings.complete(self._strings.look_up(text)).to_ids()
        ids[ids == DOCUMENT_END] = PUNCTUATION  # both are written as a NUL
        return ids

    @abstractmethod
    def _ids_of_words(self, words: list[Any], are_new: bool) -> Ids:
        """Return the ids of distinct words. They `are_new` if none can have come this way before."""

    def _ids_of_strings(self, spellings: Bytes) -> Ids:
        """Return the ids of words that stand one to a line."""
        words = decode(spellings[:-1]).split("\n")
        return self._ids_of_words(words, are_new=not self._strings.has_forgotten)

    def _ids_of_integers(self, spellings: Bytes) -> Ids:
        """Do likewise for integers."""
        words = spellings.view(_INTEGER_SPELLING)["value"].tolist()
        return self._ids_of_words(words, are_new=not self._integers.has_forgotten)


class Encoder(ListEncoder):
    """Numbers the words of texts and of lists in order of first appearance.

    Attributes:
        word_ids: The words so far.
        compounds: The pre-tokens with a hyphen, by which hyphens at the ends of lines are judged.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.word_ids = WordIds()
        self.compounds = Compounds(tokenizer)
        self._tokenizer = tokenizer
        self._splitting = splitting_for(tokenizer)
        self._texts = PretokenCache(self._splitting or AT_SPACES, self._ids_of_pretokens)

    def look_up(self, passage: Passage) -> LookedUp | Sequences:
        """Take the first step, on any thread. Token lists that compiled code cannot take come back as they are."""
        if isinstance(passage, Sequences):
            return self.look_up_lists(passage)
        return self._texts.look_up(as_padded(block.spaced_out() for block in passage))

    def complete(self, found: LookedUp | Sequences) -> Coded | Ids:
        """Take the second step. Afterwards, all the passage's words are in `word_ids`."""
        if isinstance(found, LookedUp):
            return found.cache.complete(found)
        id_of = self.word_ids.dictionary()
        ids: list[int] = []
        for tokens in found.lists.tolist() if isinstance(found.lists, np.ndarray) else found.lists:
            try:
                ids += map(id_of.__getitem__, tokens)
            except TypeError:  # it is not hashable
                raise InputError(
                    f"A token list holds something that is not a token: {tokens!r:.80}. Tokens are strings or "
                    "integers; flatten documents that are lists of sentences."
                ) from None
            ids.append(DOCUMENT_END)
        return np.array(ids[: len(ids) - found.is_unfinished], np.int32)

    def _ids_of_words(self, words: list[Any], are_new: bool) -> Ids:
        return self.word_ids.add(words, are_new=are_new)

    def _ids_of_pretokens(self, pretokens: Bytes) -> Ids:
        """Return the words and marks of pre-tokens that stand one to a line, from a single call of the tokenizer."""
        self.compounds.add_from(pretokens)
        if self._splitting is None or self._tokenizer.replacements:
            id_of = self.word_ids.dictionary()
            words = find_words_and_breaks(self._tokenizer, decode(pretokens))
            marked = [UNIT_END if word == "\n" else id_of[word] if word else PUNCTUATION for word in words]
            return np.fromiter(marked, np.int32, len(marked))
        tokenize = partial(find_words_and_breaks, self._tokenizer)
        return self._ids_with_simple_words(pretokens, self._splitting, not self._tokenizer.simplify, tokenize)


def decode(spellings: Bytes) -> str:
    """Return the text of an array of UTF-8, which may have lone surrogates, as a string from Python may."""
    return spellings.tobytes().decode("utf-8", "surrogatepass")


def encode(text: str) -> Bytes:
    """Return the UTF-8 of a text, and then SLACK bytes."""
    return np.frombuffer(text.encode("utf-8", "surrogatepass") + _PADDING, np.uint8)


def as_padded(blocks: Iterable[bytes]) -> Bytes:
    """Return the blocks as one text, with a space after each and SLACK bytes at the end."""
    return np.frombuffer(b" ".join([*blocks, _PADDING]), np.uint8)


def splitting_for(tokenizer: Tokenizer) -> Splitting | None:
    """Return how compiled code is to trim and fold simple pre-tokens, or None if the tokenizer would do otherwise."""
    folded = tokenizer.fold("AI")
    if not tokenizer.is_for_prose or tokenizer.rules < 2 or folded not in ("AI", "ai"):  # Turkish has ı for I
        return None
    return Splitting(_SPACES, _OPENERS, _CLOSERS, folds_case=folded == "ai")
